"""Reads binary gold, and a score for the positive class."""

from dataclasses import replace
from functools import partial

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import is_confidence
from leaderboard.formats.numbers import is_number
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats
from leaderboard.metrics.classes import label_code
from leaderboard.reading import matrices
from leaderboard.reading.arrays import array_numbers
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import PLAIN_PAIRS, find_label, label_key, natural_order, plain_pair
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions, by_position
from leaderboard.tasks import classification

_ROUNDING = 0.011  # Of two probabilities with two decimals each.


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The labels are the negative and then the positive, so a value of 1 is a positive item."""
    gold = classification.read_gold(files, options)
    if len(gold.labels) == 1:
        key = label_key(gold.labels[0])
        absent = tuple(label for label in plain_pair(gold.labels) if label_key(label) != key)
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
    plain = plain_pair(gold.labels)
    if options.positive is None and not plain:
        raise InputError(
            f"{gold.name}: cannot tell which of {listed(gold.labels)} a high score stands for. "
            "Name it with --positive."
        )
    return label_code(plain[1] if options.positive is None else options.positive, gold)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if (scores := array_numbers(source)) is not None:
        return by_position(scores, source, gold, options)

    def is_label(cell: str) -> bool:
        return find_label(cell, gold.labels) is not None

    expect = Expectation("number", lambda cell: is_number(cell) or is_label(cell))
    reader = PredictionReader.open(source, gold, options, expect)
    if reader.value_column is None:
        reader.value_column = _column_of_positive(reader)
    is_chosen = reader.value_column is not None
    cells = reader.cells_of(reader.choose(partial(_score_columns, labels=gold.labels)))
    if _holds_pairs(reader.columns, cells.column):
        return reader.finish(_positive_of_pairs(reader, cells.column))
    sample = cells.strings.sample()
    if not any(map(is_number, sample)) and any(map(is_label, sample)):
        cells.table.note(
            f"it has labels, not scores, so {quoted(gold.labels[1])} counts 1 and others 0"
        )
        return reader.finish(cells.labels(gold.labels).astype(float))
    scores = cells.numbers()
    if not is_chosen:
        _check_not_confidence(reader, cells.column, scores)
    return reader.finish(scores)


def _score_columns(columns: Columns, labels: tuple[str, ...]) -> list[int]:
    """Scores come before the decisions that were cut from them, or the gold left beside them."""
    free = [at for at in columns.free if columns.roles[at] not in ("id", "gold", "other")]
    pairs = [at for at in free if _holds_pairs(columns, at)]
    if are_shares := [at for at in pairs if _add_up_to_one(columns, [at])]:
        return are_shares
    fitting = list(filter(columns.holds_values, columns.without_index(free)))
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


def _column_of_positive(reader: PredictionReader) -> int | None:
    """Where there is a column for each class, as `predict_proba` gives."""
    columns, labels = reader.columns, reader.gold.labels
    names = (labels, *PLAIN_PAIRS[-2:])  # Whatever the labels, `p_neg` is the negative's.
    named = next(filter(None, map(columns.of_labels, names)), {})
    if len(named) == 1:  # `y_true` is the gold, and no score of the class "true".
        named = {
            c: at
            for c, at in named.items()
            if columns.roles[at] != "gold" or columns.has_fractions(at)
        }
    if len(named) == 2 and not _add_up_to_one(columns, list(named.values())):
        raise InputError(
            f"{reader.table.name}: the columns of the two classes do not add up to 1, so neither "
            "ranks the items alone. Give probabilities, or the difference of the two logits."
        )
    others = set(columns.wholly("prediction", "score", "probability")) - set(named.values())
    if len(named) == 2 or (1 in named and not any(map(columns.has_fractions, others))):
        return columns.claim(named[1])
    if 0 in named and len(columns.free) == 1 and columns.roles[named[0]] == "probability":
        raise InputError(
            f"{reader.table.name}: column {reader.table.title(named[0])} scores the negative "
            f"class. Give the score of {quoted(labels[1])}."
        )
    if not reader.table.header and len(columns.free) == 2 and _add_up_to_one(columns, columns.free):
        # Libraries order their classes by sorting them.
        return columns.claim(columns.free[natural_order(labels).index(labels[1])])
    return None


def _holds_pairs(columns: Columns, at: int) -> bool:
    is_list = matrices.holds_lists(columns, at)
    return is_list and matrices.sample_matrix(columns.table, [at]).shape[1] == 2


def _positive_of_pairs(reader: PredictionReader, column: int) -> Floats:
    """The positive class's part of cells such as [0.2, 0.8]. Libraries sort their classes."""
    order, positive = natural_order(reader.gold.labels), reader.gold.labels[1]
    pairs = matrices.read_unnamed(reader, [column], order)
    reader.cells_of(column).refuse(
        ~np.isclose(pairs.sum(axis=1), 1, atol=_ROUNDING),
        lambda cell: f"{quoted(cell)} is not two probabilities that add up to 1",
        f"Give probabilities, or one score for {quoted(positive)}.",
    )
    reader.table.note(f"read the probability of {quoted(positive)} from each pair")
    return pairs[:, order.index(positive)]


def _add_up_to_one(columns: Columns, chosen: list[int]) -> bool:
    sums = matrices.sample_matrix(columns.table, chosen, 1000).sum(axis=1)
    return bool(np.allclose(sums, 1, atol=_ROUNDING))


def _check_not_confidence(reader: PredictionReader, chosen: int, scores: Floats) -> None:
    """Many libraries give the probability of whichever label they predict, beside that label."""
    columns, (negative, positive) = reader.columns, reader.gold.labels
    is_high = matrices.could_be_confidence(scores)
    if not (is_high or is_confidence(columns.names[chosen])):
        return
    for column in columns.having("label", "prediction", "score", None):
        codes, decisions = reader.table.columns[column].factorise()
        are_uncut = len(decisions) == 2 and matrices.no_threshold_gives(codes == 1, scores)
        if are_uncut or (is_high and len(decisions) == 1 and decisions[0] == negative):
            doubt = (
                "the scores look like the confidence in the label of column "
                f"{reader.table.title(column)}. Give the probability of {quoted(positive)}; if "
                f"they are that already, name their column with {reader.option}."
            )
            raise reader.doubted(chosen, doubt)
