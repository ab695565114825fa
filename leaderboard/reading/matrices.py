"""A row of numbers per item: in a column for each class or target, or as a list in one cell."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.lists import split_list
from leaderboard.formats.names import without_role
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Table, mostly, spell
from leaderboard.inference.arrays import Booleans, Floats
from leaderboard.reading.columns import Columns
from leaderboard.reading.labels import label_finder, natural_order, numbered
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import LARGEST_NUMBER, TableReader

_ROUNDING = 0.005  # Of a probability with two decimals.


def add_up_to_one(matrix: Floats) -> bool:
    slack = min(_ROUNDING * matrix.shape[1], 0.1) + 1e-9
    return bool((matrix >= 0).all() and (np.abs(matrix.sum(axis=1) - 1) <= slack).all())


def holds_numbers(columns: Columns, at: int) -> bool:
    return mostly(is_number, columns.sample(at))


def holds_lists(columns: Columns, at: int) -> bool:
    lists = list(map(_entries, columns.sample(at, 20)))
    return mostly(lambda each: len(each) > 1 and is_number(each[0]), lists)


def class_name(column: str) -> str:
    """`cat` for `prob_cat`, and for JSON's {"soft_label": {"cat": 0.2}}."""
    return without_role(re.sub(r"^[^\W\d]\w*\.", "", column))


def named_columns(reader: TableReader, names: tuple[str, ...]) -> list[int]:
    """A column of numbers for each of the names, in their order; else none."""
    if reader.value_column is not None:
        return []
    columns, finder = reader.columns, label_finder(names)
    if not (found := columns.of_labels(names)):
        codes = [(finder.find(class_name(columns.names[at])), at) for at in columns.free]
        known = [(code, at) for code, at in codes if code is not None]
        found = dict(known) if len(known) == len(names) else {}
    chosen = [found[code] for code in sorted(found) if holds_numbers(columns, found[code])]
    return chosen if len(chosen) == len(names) else []


def unnamed_columns(reader: TableReader) -> list[int]:
    """The columns of lists; or several of numbers, which have no names or are only numbered."""
    columns = reader.columns
    among = columns.free if reader.value_column is None else [reader.value_column]
    if lists := [at for at in among if holds_lists(columns, at)]:
        named = columns.having("prediction", "probability", among=lists)
        return named if named and not columns.could_be_gold(named[0]) else lists
    free = columns.without_index(among)
    names = tuple(class_name(columns.names[at]) for at in free)
    is_unnamed = not any(columns.names) or names == numbered(len(free))
    is_matrix = len(free) > 1 and is_unnamed and all(holds_numbers(columns, at) for at in free)
    return free if is_matrix else []


def sample_matrix(table: Table, chosen: Sequence[int], most: int = 100) -> Floats:
    """Some rows, to judge the columns by before they are read. NaN for what is no number."""
    cells = zip(*(table.sample(at, most) for at in chosen), strict=True)
    rows = [list(chain(*(_entries(cell) or [cell] for cell in row))) for row in cells]
    rows = [row for row in rows if len(row) == len(rows[0])]
    numbers = (f"{cell[:-1]}e-2" if cell.endswith("%") else cell for cell in chain(*rows))
    return read_numbers(Strings.of(numbers)).values.reshape(len(rows), -1)


def read_matrix(reader: TableReader, chosen: list[int]) -> Floats:
    """From columns that one of the functions above has found."""
    columns = reader.columns
    if not holds_lists(columns, chosen[0]):
        matrix = np.column_stack([reader.cells_of(columns.claim(at)).numbers() for at in chosen])
        reader.problems.refuse_if_any()
        return matrix
    reader.value_column = columns.only(chosen, reader.what, reader.option)
    cells = reader.cells_of(reader.value_column)
    rows = list(map(_entries, reader.table.values(cells.column)))
    sizes = np.array(list(map(len, rows)))
    width = int(np.bincount(sizes[sizes > 1]).argmax())
    remedy = f"Give each item a list of {width} finite numbers."
    cells.refuse(sizes != width, lambda cell: f"{quoted(cell)} is no list of {width}", remedy)
    reader.problems.refuse_if_any()
    matrix = read_numbers(Strings.of(chain(*rows))).values.reshape(-1, width)
    is_faulty = ~np.all(np.abs(matrix) <= LARGEST_NUMBER, axis=1)
    cells.refuse(is_faulty, lambda cell: f"{quoted(cell)} is not all finite numbers", remedy)
    reader.problems.refuse_if_any()
    return matrix


def read_unnamed(
    reader: TableReader,
    chosen: list[int],
    names: tuple[str, ...],
    options: ReadingOptions | None = None,
) -> Floats:
    """In the order of `names`. Zero-shot classifiers list those beside each item's numbers."""
    matrix, finder = read_matrix(reader, chosen), label_finder(names)

    def order(cell: Any) -> list[int]:
        codes = [code for name in _entries(cell) if (code := finder.find(name)) is not None]
        return codes if sorted(codes) == list(range(matrix.shape[1])) else []

    for at in reader.columns.free:
        if matrix.shape[1] == len(names) and order(reader.columns.sample(at)[0]):
            orders = list(map(order, reader.table.values(reader.columns.claim(at))))
            reader.cells_of(at).refuse(
                np.array([not each for each in orders]),
                lambda cell: f"{quoted(cell)} does not list every class",
                f"Beside each item's numbers, list each of {listed(names)} once.",
            )
            reader.problems.refuse_if_any()
            return np.take_along_axis(matrix, np.argsort(orders), axis=1)
    reader.table.notices.extend(note_order(reader.table.name, matrix, names, options))
    return matrix


def could_be_confidence(scores: Floats) -> bool:
    """Of two classes, the likelier has half or more: as a share, a percentage or a logarithm."""
    ranges = ((0.5, 1), (50, 100), (np.log(0.5), 0))
    return any(low <= scores.min() and scores.max() <= high for low, high in ranges)


def no_threshold_gives(is_one: Booleans, scores: Floats) -> bool:
    """Whether two classes overlap in their scores, so that they were not cut from them."""
    one, other = scores[is_one], scores[~is_one]
    return bool(len(one) and len(other) and one.min() < other.max() and other.min() < one.max())


def note_order(
    name: str, matrix: Floats, names: tuple[str, ...], options: ReadingOptions | None = None
) -> tuple[str, ...]:
    """For numbers without names. `options` where the names are classes, which it may order."""
    check_width(name, matrix.shape[1], names, could_lack=options is not None)
    is_ours = options and not options.labels and names == natural_order(names)
    is_sorted = all(map(is_number, names)) or list(names) == sorted(names)
    if is_ours and not is_sorted and np.ptp(matrix, axis=1).any():
        raise InputError(
            f"{name}: its numbers could be in the order {listed(names)} or, as libraries sort, "
            f"{listed(sorted(names))}. Name each column after its class, or give --labels."
        )
    if names == numbered(len(names)):
        return ()
    return (f"{name}: {describe_order(names)}.",)


def describe_order(names: tuple[str, ...]) -> str:
    return f"its numbers have no names, so they were read in the order {listed(names)}"


def labels_by_position(name: str, width: int, declared: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a gold whose numbers have no names."""
    LABELS.check(width, name)
    check_width(name, width, labels := declared or numbered(width))
    return labels


def check_width(name: str, width: int, names: tuple[str, ...], could_lack: bool = False) -> None:
    """`could_lack` says that there may be classes of which the gold has no item."""
    if width != len(names):
        more = " Whoever provides the gold lists classes that it lacks with --labels."
        raise InputError(
            f"{name}: each item has {width} numbers, not {len(names)}. Give one for each "
            f"of {listed(names)}.{more if could_lack and width > len(names) else ''}"
        )


def check_no_class_is_left(reader: TableReader, matrix: Floats) -> None:
    """Without the column of a class that the gold lacks, the others would look better."""
    columns = reader.columns
    left = columns.without_index(columns.having(None, "probability", "label"))
    left = [at for at in left if holds_numbers(columns, at)]
    if left and not add_up_to_one(matrix):
        raise InputError(
            f"{reader.table.name}: {reader.table.titles(left)} could be a further class, as the "
            "others do not add up to 1. Remove it, or have the gold list it with --labels."
        )


def _entries(value: Any) -> list[str]:
    """Of a list, or of one that is printed in a cell."""
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(spell, value))
    return (split_list(value) if isinstance(value, str) else None) or []
