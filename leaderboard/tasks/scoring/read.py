"""Reads binary gold, and a score for the positive class."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError
from leaderboard.formats.lists import split_list
from leaderboard.formats.names import words_of
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats
from leaderboard.metrics.classes import label_code
from leaderboard.reading.arrays import array_numbers
from leaderboard.reading.columns import Columns, choices
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import find_label, label_key, natural_order
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    Predictions,
    PredictionTable,
    by_position,
)
from leaderboard.reading.values import Cells
from leaderboard.tasks import classification

# Negative, then positive.
_PLAIN_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("neg", "pos"),
    ("negative", "positive"),
)
_ROUNDING = 0.011  # Of two probabilities with two decimals each.


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The labels are the negative and then the positive, so a value of 1 is a positive item."""
    gold = classification.read_gold(files, options)
    if len(gold.labels) == 1:
        key = label_key(gold.labels[0])
        absent = tuple(label for label in _plain_pair(gold) if label_key(label) != key)
        gold = replace(gold, labels=gold.labels + absent)
    if len(gold.labels) != 2:
        raise InputError(
            f"{gold.name}: scoring needs two labels, and the gold has {listed(gold.labels)}. "
            "List the two with --labels, or use --task classification."
        )
    if positive_code(gold, options) == 1:
        return gold
    return replace(gold, values=1 - gold.values, labels=gold.labels[::-1])


def positive_code(gold: Gold, options: ReadingOptions) -> int:
    """Of the gold's two labels, the one that a high score stands for."""
    plain = _plain_pair(gold)
    if options.positive is None and not plain:
        raise InputError(
            f"{gold.name}: cannot tell which of {listed(gold.labels)} a high score stands for. "
            "Name it with --positive."
        )
    return label_code(plain[1] if options.positive is None else options.positive, gold)


def _plain_pair(gold: Gold) -> tuple[str, ...]:
    keys = set(map(label_key, gold.labels))
    return next((pair for pair in _PLAIN_PAIRS if keys <= set(map(label_key, pair))), ())


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if (scores := array_numbers(source)) is not None:
        return by_position(scores, source, gold, options)

    def is_label(cell: str) -> bool:
        return find_label(cell, gold.labels) is not None

    expect = Expectation("number", lambda cell: is_number(cell) or is_label(cell))
    table = PredictionTable.open(source, gold, options, expect)
    if table.value_column is None:
        table.value_column = _column_of_positive(table)
    is_chosen = table.value_column is not None
    cells = table.cells_of(table.choose(partial(_score_columns, labels=gold.labels)))
    if _holds_pairs(table.columns, cells.column):
        return table.finish(_positive_of_pairs(cells, gold.labels))
    sample = cells.strings.sample()
    if not any(map(is_number, sample)) and any(map(is_label, sample)):
        cells.table.note(
            f"it has labels, not scores, so {quoted(gold.labels[1])} counts 1 and others 0"
        )
        return table.finish(cells.labels(gold.labels).astype(float))
    scores = cells.numbers()
    if not is_chosen:
        _check_not_confidence(table, cells.column, scores)
    return table.finish(scores)


def _score_columns(columns: Columns, labels: tuple[str, ...]) -> list[int]:
    """Scores come before the decisions that were cut from them, or the gold left beside them."""
    free = [at for at in columns.free if columns.roles[at] not in ("id", "gold", "other")]
    if pairs := [at for at in free if _holds_pairs(columns, at)]:
        are_shares = [
            at for at in pairs if np.allclose(sum(_pairs(columns.sample(at))), 1, atol=_ROUNDING)
        ]
        if are_shares:
            return are_shares
    fitting = [at for at in free if columns.holds_values(at) and not columns.is_index(at)]
    named = columns.having("score", "probability", among=fitting)
    scores = list(filter(columns.has_fractions, fitting)) or [
        at for at in named if any(find_label(c, labels) is None for c in columns.sample(at))
    ]
    if not scores:
        found = columns.having("score", among=fitting) or columns.predicted_values()
        return sorted({*found, *pairs, *filter(partial(_holds_unread_scores, columns), free)})
    predicted = columns.having("prediction", among=fitting)
    if set(predicted) & set(scores):
        return [at for at in predicted if at in scores]
    # Nothing says that `latency` is more of a score than the `prediction` beside it.
    return scores if set(named) & set(scores) else sorted(predicted + scores)


def _holds_unread_scores(columns: Columns, at: int) -> bool:
    cells = columns.sample(at)
    return all(cell.endswith("%") or (cell[-1:] in "])}" and "." in cell) for cell in cells)


def _column_of_positive(table: PredictionTable) -> int | None:
    """Where there is a column for each class, as `predict_proba` gives."""
    columns, labels = table.columns, table.gold.labels
    names = (labels, *_PLAIN_PAIRS[-2:])  # Whatever the labels, `p_neg` is the negative's.
    named = next(filter(None, map(columns.of_labels, names)), {})
    if len(named) == 2 and not _add_up_to_one(table, named.values()):
        raise InputError(
            f"{table.table.name}: the columns of the two classes do not add up to 1, so neither "
            "ranks the items alone. Give probabilities, or the difference of the two logits."
        )
    others = set(columns.wholly("prediction", "score", "probability")) - set(named.values())
    if len(named) == 2 or (1 in named and not any(map(columns.has_fractions, others))):
        return columns.claim(named[1])
    if 0 in named and len(columns.free) == 1 and columns.roles[named[0]] == "probability":
        raise InputError(
            f"{table.table.name}: column {table.table.title(named[0])} scores the negative "
            f"class. Give the score of {quoted(labels[1])}."
        )
    if (
        table.table.header is None
        and len(columns.free) == 2
        and _add_up_to_one(table, columns.free)
    ):
        # Libraries order their classes by sorting them.
        return columns.claim(columns.free[natural_order(labels).index(labels[1])])
    return None


def _holds_pairs(columns: Columns, at: int) -> bool:
    entries = (split_list(cell[:200]) or () for cell in columns.sample(at))
    return all(len(pair) == 2 and all(map(is_number, pair)) for pair in entries)


def _pairs(cells: Iterable[str]) -> list[Floats]:
    pairs = [pair if len(pair := split_list(cell) or []) == 2 else ["", ""] for cell in cells]
    return [read_numbers(Strings.of(side)).values for side in zip(*pairs, strict=True)]


def _positive_of_pairs(cells: Cells, labels: tuple[str, ...]) -> Floats:
    """The positive class's part of cells such as [0.2, 0.8], in the sorted order of classes."""
    both = _pairs(cells.strings)
    cells.refuse(
        ~np.isclose(both[0] + both[1], 1, atol=_ROUNDING),
        lambda cell: f"{quoted(cell)} is not two probabilities that add up to 1",
        f"Give probabilities, or one score for {quoted(labels[1])}.",
    )
    cells.table.note(f"read each pair as the probabilities of {listed(natural_order(labels))}")
    return both[natural_order(labels).index(labels[1])]


def _add_up_to_one(table: PredictionTable, columns: Iterable[int]) -> bool:
    first, second = (read_numbers(table.table.columns[at]).values for at in columns)
    return bool(np.allclose(first + second, 1, atol=_ROUNDING))


def _check_not_confidence(table: PredictionTable, chosen: int, scores: Floats) -> None:
    """Many libraries give the probability of whichever label they predict, beside that label."""
    columns, (negative, positive) = table.columns, table.gold.labels
    is_high = any(top / 2 <= scores.min() <= scores.max() <= top for top in (1, 100))
    is_high = is_high or bool(np.log(0.5) <= scores.min() <= scores.max() <= 0)  # Its logarithm.
    is_called = not {"confidence", "conf"}.isdisjoint(words_of(columns.names[chosen]))
    for column in (
        columns.having("label", "prediction", "score", None) if is_high or is_called else ()
    ):
        codes, decisions = table.table.columns[column].factorise()
        if len(decisions) == 2:  # No threshold on these scores gives these decisions.
            one, other = scores[codes == 0], scores[codes == 1]
            is_confidence = one.min() < other.max() and other.min() < one.max()
        else:
            is_confidence = is_high and list(decisions) == [negative]
        if is_confidence:
            raise AmbiguousColumnError(
                f"{table.table.name}: the scores look like the confidence in the label of column "
                f"{table.table.title(column)}. Give the probability of {quoted(positive)}; if "
                "they are that already, name their column with --prediction-column.",
                table.option,
                choices(table.table, [chosen]),
            )
