"""Label sets given as one number per label: 0 and 1, or probabilities."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.names import name_key, role_of
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.strings import Strings
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldTable
from leaderboard.reading.labels import declared_labels
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionTable
from leaderboard.reading.values import Cells
from leaderboard.tasks.multilabel.sets import sets_of_matrix

_THRESHOLD = 0.5
_NO_LABELS = ("fold", "split", "seed", "run", "weight")


def as_vectors(sets: list[list[str]]) -> Floats | None:
    """The cells as rows of numbers, if that is what all of them are."""
    width = len(sets[0])
    if width < 2 or any(len(found) != width for found in sets) or not is_number(sets[0][0]):
        return None
    numbers = read_numbers(Strings.of(chain.from_iterable(sets))).values
    return numbers.reshape(-1, width) if np.isfinite(numbers).all() else None


def sets_of_vectors(
    vectors: Floats, codes: Integers, cells: Cells, labels: tuple[str, ...], options: ReadingOptions
) -> Items:
    _note_order(cells, labels)
    is_outside = (vectors.min(axis=1) < 0) | (vectors.max(axis=1) > 1)
    return sets_of_matrix(_cut(vectors, is_outside[codes], cells, options))[codes]


def labels_by_position(count: int, labels: tuple[str, ...], name: str) -> tuple[str, ...]:
    LABELS.check(count, name)
    if labels and len(labels) != count:
        raise InputError(
            f"{name}: each item has {count} numbers, but there are {len(labels)} labels. Give one "
            f"number for each of {listed(labels)}, or name the labels."
        )
    return labels or tuple(map(str, range(count)))


def _note_order(cells: Cells, labels: tuple[str, ...]) -> None:
    # With only the labels 0 and 1, the numbers might have been meant as those labels.
    if len(labels) == 2 or labels != tuple(map(str, range(len(labels)))):
        cells.table.note(
            f"its numbers have no names, so they were read in the order {listed(labels)}"
        )


def _cut(numbers: Floats, is_outside: Booleans, cells: Cells, options: ReadingOptions) -> Booleans:
    if options.threshold is not None:
        # Zeros and ones are decisions already, whatever the scale of other files' scores.
        return numbers == 1 if np.isin(numbers, (0, 1)).all() else numbers >= options.threshold
    cells.refuse(
        is_outside,
        lambda cell: f"{quoted(cell)} is outside 0 to 1",
        "Give 0 or 1, or a probability. Other scores need a --threshold.",
    )
    if ((numbers > 0) & (numbers < 1)).any():
        cells.table.note(f"counted probabilities from {_THRESHOLD} up as labels")
    return numbers >= _THRESHOLD


def _read_columns(columns: Sequence[Cells | None], rows: int, options: ReadingOptions) -> Items:
    """One column of numbers per label code. None is a label that no item has."""
    matrix = np.zeros((rows, len(columns)), bool, order="F")
    for code, cells in enumerate(columns):
        if cells is not None:
            numbers = cells.numbers()
            matrix[:, code] = _cut(numbers, (numbers < 0) | (numbers > 1), cells, options)
    return sets_of_matrix(matrix)


def columns_of_numbers(columns: Columns) -> list[int]:
    """The columns of 0/1 or probabilities, unless another column is named as the labels."""
    found = [at for at in columns.free if _holds_indicators(columns, at)]
    is_named = set(columns.having("label", "gold", "prediction")) - set(found)
    return found if len(found) > 1 and not is_named else []


def _holds_indicators(columns: Columns, at: int) -> bool:
    if name_key(columns.names[at]) in _NO_LABELS or columns.is_index(at):
        return False
    cells = columns.table.columns[at].sample(100)
    numbers = read_numbers(cells).values[cells.sizes > 0]
    # A few other values are faults to refuse, not a reason to overlook the label.
    return bool(
        np.isfinite(numbers).sum() * 2 > len(numbers) and (np.abs(numbers) <= 1).mean() > 0.3
    )


def read_wide_gold(
    table: GoldTable, wide: list[int], labels: tuple[str, ...], options: ReadingOptions
) -> Gold:
    """The labels keep the order of their columns."""
    if table.table.header is None:
        labels = labels_by_position(len(wide), labels, table.table.name)
        column_of = dict(enumerate(wide))
    else:
        names = [table.columns.names[at] for at in wide]
        outer = names[0].partition(".")[0] + "."  # From JSON such as {"labels": {"joy": 1}}.
        if role_of(outer) and all(name.startswith(outer) for name in names):
            names = [name.removeprefix(outer) for name in names]
        labels = labels or declared_labels(
            tuple(dict.fromkeys(filter(None, names))), table.table.name
        )
        column_of = table.columns.of_labels(labels)
        if others := [at for at in wide if at not in column_of.values()]:
            table.table.note(f"ignored {table.table.titles(others)}")
    if not column_of:
        raise InputError(f"{table.table.name}: no column is named as one of {listed(labels)}.")
    cells = [
        table.cells_of(table.columns.claim(column_of[code])) if code in column_of else None
        for code in range(len(labels))
    ]
    return table.finish(_read_columns(cells, len(table.table), options), labels)


def read_wide_predictions(table: PredictionTable) -> Items | None:
    columns, labels = table.columns, table.gold.labels
    numeric = columns_of_numbers(columns)
    column_of = columns.of_labels(labels)
    if not numeric and set(columns.having("prediction")) - set(column_of.values()):
        return None  # The columns named as labels are then the gold, left in the file.
    if table.table.header is None and numeric:
        labels_by_position(len(columns.free), labels, table.table.name)
        column_of = dict(enumerate(columns.free))
        _note_order(table.cells_of(numeric[0]), labels)
    elif not numeric and (len(column_of) < len(labels) or len(labels) == 1):
        return None
    if absent := [label for code, label in enumerate(labels) if code not in column_of]:
        raise InputError(
            f"{table.table.name}: no column for {listed(absent)}. Give one column to each label, "
            "named after it; or one column of labels, named 'labels'."
        )
    cells = [table.cells_of(columns.claim(column_of[code])) for code in range(len(labels))]
    copies = columns.of_labels(labels).values()
    for at in set(numeric) & set(columns.having(None)) - set(copies):
        if (
            np.isin(marks := read_numbers(table.table.columns[at]).values, (0, 1)).all()
            and marks.any()
        ):
            table.problems.add(
                None,
                f"column {table.table.title(at)} is not a known label.",
                f"The labels are {listed(labels, 20)}. Remove other columns of 0 and 1.",
            )
    return _read_columns(cells, len(table.table), table.options)
