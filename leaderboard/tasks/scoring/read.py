"""Reads binary gold, and a score for the positive class."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats
from leaderboard.metrics.classes import label_code
from leaderboard.reading.arrays import array_numbers
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import find_label, label_key, natural_order
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    Predictions,
    PredictionTable,
    by_position,
)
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
_PAIR = re.compile(r"\[\s*([\d.eE+-]+)[,\s]+([\d.eE+-]+)\s*\]")
_ROUNDING = 0.011  # Of two probabilities with two decimals each.


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The labels are the negative and then the positive, so a value of 1 is a positive item."""
    gold = classification.read_gold(files, options)
    keys = set(map(label_key, gold.labels))
    plain: tuple[str, ...] = next(
        (pair for pair in _PLAIN_PAIRS if keys <= set(map(label_key, pair))), ()
    )
    if len(gold.labels) == 1:
        absent = tuple(label for label in plain if label_key(label) not in keys)
        gold = replace(gold, labels=gold.labels + absent)
    if len(gold.labels) != 2:
        raise InputError(
            f"{gold.name}: scoring needs two labels, and the gold has {listed(gold.labels)}. "
            "List the two with --labels, or use --task classification."
        )
    if options.positive is None and not plain:
        raise InputError(
            f"{gold.name}: cannot tell which of {listed(gold.labels)} a high score stands for. "
            "Name it with --positive."
        )
    if label_code(plain[1] if options.positive is None else options.positive, gold) == 1:
        return gold
    return replace(gold, values=1 - gold.values, labels=gold.labels[::-1])


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if (scores := array_numbers(source)) is not None:
        return by_position(scores, source, gold, options)

    def is_label(cell: str) -> bool:
        return find_label(cell, gold.labels) is not None

    expect = Expectation("number", lambda cell: is_number(cell) or is_label(cell))
    table = PredictionTable.open(source, gold, options, expect)
    if table.value_column is None:
        table.value_column = _column_of_positive(table)
    if (paired := _positive_of_pairs(table)) is not None:
        return table.finish(paired)
    is_chosen = table.value_column is not None
    cells = table.cells_of(table.choose(lambda columns: columns.predicted_values(scores=True)))
    sample = cells.strings.sample()
    if not any(map(is_number, sample)) and any(map(is_label, sample)):
        cells.table.note(
            f"it has labels, not scores, so {quoted(gold.labels[1])} counts 1 and others 0"
        )
        return table.finish(cells.labels(gold.labels).astype(float))
    scores = cells.numbers()
    if not is_chosen:
        _check_not_confidence(table, scores)
    return table.finish(scores)


def _column_of_positive(table: PredictionTable) -> int | None:
    """Where there is a column for each class, as `predict_proba` gives."""
    columns, labels = table.columns, table.gold.labels
    named = columns.of_labels(labels)
    if len(named) == 2 and not _add_up_to_one(table, named.values()):
        raise InputError(
            f"{table.table.name}: the columns of the two classes do not add up to 1, so neither "
            "ranks the items alone. Give probabilities, or the difference of the two logits."
        )
    if 1 in named:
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


def _positive_of_pairs(table: PredictionTable) -> Floats | None:
    """The positive class's part of cells such as [0.2, 0.8], in the sorted order of classes."""
    columns, labels = table.columns, table.gold.labels
    among = columns.free if table.value_column is None else [table.value_column]
    paired = [at for at in among if all(map(_PAIR.fullmatch, columns.sample(at)))]
    if len(paired) != 1:
        return None
    cells = table.cells_of(paired[0])
    pairs = [_PAIR.fullmatch(cell) for cell in cells.strings]
    both = [
        read_numbers(Strings.of(pair[side] if pair else "" for pair in pairs)).values
        for side in (1, 2)
    ]
    cells.refuse(
        ~np.isclose(both[0] + both[1], 1, atol=_ROUNDING),
        lambda cell: f"{quoted(cell)} is not two probabilities that add up to 1",
        f"Give probabilities, or one score for {quoted(labels[1])}.",
    )
    cells.table.note(f"read each pair as the probabilities of {listed(natural_order(labels))}")
    table.value_column = columns.claim(paired[0])
    return both[natural_order(labels).index(labels[1])]


def _add_up_to_one(table: PredictionTable, columns: Iterable[int]) -> bool:
    first, second = (read_numbers(table.table.columns[at]).values for at in columns)
    return bool(np.allclose(first + second, 1, atol=_ROUNDING))


def _check_not_confidence(table: PredictionTable, scores: Floats) -> None:
    """Many libraries give the probability of whichever label they predict, beside that label."""
    if not 0.5 <= scores.min() <= scores.max() <= 1:
        return
    for column in table.columns.having("label", "prediction", None):
        codes, decisions = table.table.columns[column].factorise()
        is_decision = all(
            find_label(label, table.gold.labels) is not None for label in decisions[:3]
        )
        if len(decisions) == 2 and is_decision:
            one, other = scores[codes == 0], scores[codes == 1]
            if one.min() < other.max() and other.min() < one.max():
                raise InputError(
                    f"{table.table.name}: no score is below 0.5, so they look like the confidence "
                    f"in the label of column {table.table.title(column)}. Give the probability of "
                    f"{quoted(table.gold.labels[1])}; if they are that already, name their column "
                    "with --prediction-column."
                )
