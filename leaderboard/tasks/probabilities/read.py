"""Reads a label or a distribution as the gold, and a row of class probabilities as a prediction."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.problems import Problems, listed
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats
from leaderboard.reading import matrices
from leaderboard.reading.arrays import array_labels, array_matrix, is_plain
from leaderboard.reading.gold import Gold, GoldFiles, GoldTable
from leaderboard.reading.labels import declared_labels, find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions, PredictionTable, by_position
from leaderboard.reading.values import NUMBERS
from leaderboard.tasks import classification
from leaderboard.tasks.scoring import read as scoring


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The values are label codes, or a row of shares per item."""
    name = files.gold.name
    labels = declared_labels(options.labels, name)
    if is_plain(files, options) and options.gold_column is None:
        if (matrix := array_matrix(files.gold)) is not None:
            labels = _classes_by_position(matrix, labels, name)
            return Gold(name, _shares(matrix, _item, Problems(name)), labels=labels)
        if coded := array_labels(files.gold, labels):
            return _with_classes(Gold(name, coded[0], labels=coded[1]))
    table = GoldTable.open(files, options, classification.expect_labels(labels))
    if named := table.value_columns or _columns_of_classes(table):
        matrix, labels = _read_named(table, named, labels)
    elif unnamed := _unnamed_distribution(table):
        matrix = matrices.read_matrix(table, unnamed)
        labels = _classes_by_position(matrix, labels, name)
        _check_no_header(matrix, name)
    else:
        return _with_classes(classification.read_labels(table, labels))
    return table.finish(_shares(matrix, table.table.place, table.problems), labels)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    name, labels = source.name, gold.labels
    if (matrix := array_matrix(source)) is not None:
        notices = matrices.note_order(name, matrix, labels, options) + _note_sums(name, matrix)
        return by_position(_shares(matrix, _item, Problems(name)), source, gold, options, *notices)
    table = PredictionTable.open(source, gold, options, replace(NUMBERS, names=labels))
    if named := matrices.named_columns(table, labels):
        matrix = matrices.read_matrix(table, named)
        matrices.check_no_class_is_left(table, matrix)
    elif unnamed := matrices.unnamed_columns(table):
        matrix = matrices.read_unnamed(table, unnamed, labels, options)
    elif len(labels) == 2:
        return _read_binary(source, gold, options)
    else:
        found = table.columns.of_labels(labels)
        absent = [label for code, label in enumerate(labels) if code not in found] or labels
        raise InputError(
            f"{name}: found no probabilities for {listed(absent)}. Give each class a column of "
            "numbers that is named after it, or each item a list of them."
        )
    table.table.notices.extend(_note_sums(name, matrix))
    return table.finish(_shares(matrix, table.table.place, table.problems))


def _with_classes(gold: Gold) -> Gold:
    if len(gold.labels) < 2:
        raise InputError(f"{gold.name}: it has only one label. List all classes with --labels.")
    return gold


def _columns_of_classes(table: GoldTable) -> list[int]:
    """Several columns of numbers, where no other column could hold a label."""
    columns = table.columns
    if table.value_column is not None or not table.table.header:
        return []
    rest = [at for at in columns.free if columns.roles[at] not in ("id", "other")]
    unnamed = list(filter(columns.is_index, rest))
    rest = [at for at in rest if not (at in unnamed or columns.is_text(at))]
    could_be_labels = [
        at
        for at in rest
        if not matrices.holds_numbers(columns, at)
        or (columns.roles[at] and matrices.class_name(columns.names[at]) == columns.names[at])
    ]
    if len(rest) < 2 or could_be_labels:
        return []
    for at in filter(columns.has_fractions, unnamed):
        raise InputError(f"{table.table.name}: column {at + 1} has no name. Name its class.")
    return rest


def _read_named(
    table: GoldTable, named: list[int], labels: tuple[str, ...]
) -> tuple[Floats, tuple[str, ...]]:
    name = table.table.name
    titles = [table.columns.names[at] or str(at + 1) for at in named]
    own = tuple(matrices.class_name(title) or title for title in titles)
    labels = labels or declared_labels(own, name)
    codes = [find_label(label, own) for label in labels]
    if len(own) != len(labels) or set(codes) != set(range(len(own))):
        raise InputError(
            f"{name}: its classes are {listed(own)}, not {listed(labels)}. Give it a column for "
            "each of the labels."
        )
    named = [named[code] for code in codes if code is not None]
    table.table.note(f"read {table.table.titles(named)} as each item's distribution over classes")
    return matrices.read_matrix(table, named), labels


def _unnamed_distribution(table: GoldTable) -> list[int]:
    """Lists give way to a column that is named as the labels."""
    found = matrices.unnamed_columns(table)
    is_open = table.value_column is None
    return [] if is_open and set(table.columns.having("label", "gold")) - set(found) else found


def _check_no_header(matrix: Floats, name: str) -> None:
    """pandas heads a matrix 0, 1, 2, which would pass for an item's counts."""
    counts_up = matrix.shape[1] > 2 and (matrix[0] == np.arange(matrix.shape[1])).all()
    if counts_up and len(matrix) > 1 and matrices.add_up_to_one(matrix[1:]):
        raise InputError(
            f"{name}: its first row counts from 0, so it could be a header or an item. Remove a "
            "header, or name its columns p0, p1 and so on."
        )


def _classes_by_position(matrix: Floats, labels: tuple[str, ...], name: str) -> tuple[str, ...]:
    LABELS.check(matrix.shape[1], name)
    labels = labels or tuple(map(str, range(matrix.shape[1])))
    matrices.note_order(name, matrix, labels)
    return labels


def _read_binary(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    """One number per item: the probability of the positive class."""
    positive = scoring.positive_code(gold, options)
    sides = gold.labels if positive else gold.labels[::-1]
    read = scoring.read_predictions(source, replace(gold, labels=sides), options)
    if not 0 <= read.values.min() <= read.values.max() <= 1:
        raise InputError(
            f"{source.name}: it has one number per item, and not all are from 0 to 1. Give the "
            f"probability of {sides[1]!r}, or use --task scoring."
        )
    matrix = np.column_stack([1 - read.values, read.values])
    notice = f"{source.name}: read each number as the probability of {sides[1]!r}."
    return replace(
        read, values=matrix if positive else matrix[:, ::-1], notices=(*read.notices, notice)
    )


def _note_sums(name: str, matrix: Floats) -> tuple[str, ...]:
    return () if matrices.add_up_to_one(matrix) else (f"{name}: divided each row by its sum.",)


def _shares(matrix: Floats, place: Callable[[int], str], problems: Problems) -> Floats:
    sums = matrix.sum(axis=1, keepdims=True)
    problems.add_each(
        np.flatnonzero((matrix < 0).any(axis=1) | (sums[:, 0] == 0)),
        lambda row: (place(row), "a number is negative." if matrix[row].any() else "all are 0."),
        "Give each item probabilities or counts. Put logits and logarithms through a softmax.",
    )
    problems.refuse_if_any()
    shares: Floats = matrix / sums
    return shares


def _item(row: int) -> str:
    return f"item {row + 1}"
