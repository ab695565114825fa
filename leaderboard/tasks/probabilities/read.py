"""Reads a label or a distribution as the gold, and a row of class probabilities as a prediction."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, listed
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats
from leaderboard.reading import matrices
from leaderboard.reading.arrays import array_labels, array_matrix, is_plain
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.labels import declared_labels, find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions, by_position
from leaderboard.reading.values import NUMBERS
from leaderboard.tasks import classification
from leaderboard.tasks.scoring import read as scoring


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The values are label codes, or a row of shares per item."""
    name = files.gold.name
    labels = declared_labels(options.labels, name)
    if is_plain(files, options) and options.gold_column is None:
        if (matrix := array_matrix(files.gold)) is not None:
            labels = matrices.labels_by_position(name, matrix.shape[1], labels)
            return Gold(name, _shares(matrix, _item, Problems(name)), labels=labels)
        if coded := array_labels(files.gold, labels):
            return _with_classes(Gold(name, coded[0], labels=coded[1]))
    reader = GoldReader.open(files, options, classification.expect_labels(labels))
    if named := reader.value_columns or _columns_of_classes(reader):
        matrix, labels = _read_named(reader, named, labels)
    elif unnamed := _unnamed_distribution(reader):
        matrix = matrices.read_matrix(reader, unnamed)
        labels = matrices.labels_by_position(name, matrix.shape[1], labels)
        _check_no_header(matrix, name)
    else:
        return _with_classes(classification.read_labels(reader, labels))
    return reader.finish(_shares(matrix, reader.table.place, reader.problems), labels)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    name, labels = source.name, gold.labels
    if (matrix := array_matrix(source)) is not None:
        notices = matrices.note_order(name, matrix, labels, options) + _note_sums(name, matrix)
        return by_position(_shares(matrix, _item, Problems(name)), source, gold, options, *notices)
    reader = PredictionReader.open(source, gold, options, replace(NUMBERS, names=labels))
    if named := matrices.named_columns(reader, labels):
        matrix = matrices.read_matrix(reader, named)
        matrices.check_no_class_is_left(reader, matrix)
    elif unnamed := matrices.unnamed_columns(reader):
        matrix = matrices.read_unnamed(reader, unnamed, labels, options)
    elif len(labels) == 2:
        return _read_binary(source, gold, options)
    else:
        found = reader.columns.of_labels(labels)
        absent = [label for code, label in enumerate(labels) if code not in found] or labels
        raise InputError(
            f"{name}: found no probabilities for {listed(absent)}. Give each class a column of "
            "numbers that is named after it, or each item a list of them."
        )
    reader.table.notices.extend(_note_sums(name, matrix))
    return reader.finish(_shares(matrix, reader.table.place, reader.problems))


def _with_classes(gold: Gold) -> Gold:
    if len(gold.labels) < 2:
        raise InputError(f"{gold.name}: it has only one label. List all classes with --labels.")
    return gold


def _columns_of_classes(reader: GoldReader) -> list[int]:
    """Several columns of numbers, where no other column could hold a label."""
    columns = reader.columns
    if reader.value_column is not None or not reader.table.header:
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
        raise InputError(f"{reader.table.name}: column {at + 1} has no name. Name its class.")
    return rest


def _read_named(
    reader: GoldReader, named: list[int], labels: tuple[str, ...]
) -> tuple[Floats, tuple[str, ...]]:
    name = reader.table.name
    titles = [reader.columns.names[at] or str(at + 1) for at in named]
    own = tuple(matrices.class_name(title) or title for title in titles)
    labels = labels or declared_labels(own, name)
    codes = [find_label(label, own) for label in labels]
    if len(own) != len(labels) or set(codes) != set(range(len(own))):
        raise InputError(
            f"{name}: its classes are {listed(own)}, not {listed(labels)}. Give it a column for "
            "each of the labels."
        )
    named = [named[code] for code in codes if code is not None]
    reader.table.note(f"read {reader.table.titles(named)} as each item's distribution over classes")
    return matrices.read_matrix(reader, named), labels


def _unnamed_distribution(reader: GoldReader) -> list[int]:
    """Lists give way to a column that is named as the labels."""
    found = matrices.unnamed_columns(reader)
    is_open = reader.value_column is None
    return [] if is_open and set(reader.columns.having("label", "gold")) - set(found) else found


def _check_no_header(matrix: Floats, name: str) -> None:
    """pandas heads a matrix 0, 1, 2, which would pass for an item's counts."""
    counts_up = matrix.shape[1] > 2 and (matrix[0] == np.arange(matrix.shape[1])).all()
    if counts_up and len(matrix) > 1 and matrices.add_up_to_one(matrix[1:]):
        raise InputError(
            f"{name}: its first row counts from 0, so it could be a header or an item. Remove a "
            "header, or name its columns p0, p1 and so on."
        )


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
