"""What every format is read into, and what a task can tell the format beforehand."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.formats.limits import ITEMS, check_cells, check_columns
from leaderboard.formats.names import find_key, name_key, role_of
from leaderboard.formats.problems import counted, quoted
from leaderboard.formats.sources import not_plain, plain
from leaderboard.formats.strings import Ids, Strings
from leaderboard.inference.arrays import Floats, Integers

# A name, a position from 1, or a position from the end (-1); positions may come as text.
ColumnKey = str | int
# What an item's value is.
ValueKind = Literal[
    "label", "labels", "number", "anything", "text", "tags", "tree", "ranking", "record"
]
ColumnJob = Literal["id", "sample", "value"]

# The last column of JSON records under the kind "record": each of them whole.
WHOLE_RECORD = "(record)"
_JSON = json.JSONEncoder(ensure_ascii=False, default=plain)


class NoColumnError(InputError):
    """The table lacks a column that an option names."""

    def __init__(self, message: str, column: ColumnKey = "") -> None:
        super().__init__(message)
        self.column = column


@dataclass(frozen=True)
class Condition:
    """A row's field is one of these values, or none of them."""

    field: str
    is_equal: bool
    values: tuple[str, ...]

    def __str__(self) -> str:
        each = (f"{self.field}{'=' if self.is_equal else '!='}{value}" for value in self.values)
        return (" or " if self.is_equal else " and ").join(each)


@dataclass(frozen=True, eq=False)
class Expectation:
    """Public facts that help to tell a format, a header from data, and a delimiter from text."""

    kind: ValueKind = "anything"
    # Whether a cell could be an item's value, where that is known.
    is_value: Callable[[str], bool] | None = None
    # Of the gold, when predictions are read. `ids` only if rows are matched by them.
    ids: Ids | None = None
    items: int | None = None
    # The columns that options ask for, and the task's own names for columns.
    columns: tuple[ColumnKey, ...] = ()
    names: tuple[str, ...] = ()
    # The rows to keep, and the columns that together are the id.
    where: tuple[Condition, ...] = ()
    id_parts: tuple[ColumnKey, ...] = ()
    # For column files: (a row, the next rows, whether the cell of a column recurs anywhere below)
    # to how many columns the row names; 0 for no header.
    count_names: Callable[[list[str], list[list[str]], Callable[[int], bool]], int] = lambda *_: 0

    @property
    def is_cell(self) -> bool:
        """Whether a value is short and plain, so that a list of them may be a row."""
        return self.kind in ("label", "labels", "number", "anything")

    @property
    def is_nested(self) -> bool:
        """Whether a value is itself made of lists and objects."""
        return self.kind in ("tags", "tree", "ranking", "record")

    def count_ids(self, cells: Sequence[str]) -> int:
        """How many different ids of the gold are among the cells."""
        if self.ids is None:
            return 0
        return int((Ids.of(set(cells)).positions_in(self.ids) >= 0).sum())

    def share_of_values(self, cells: Sequence[str]) -> float:
        if self.is_value is None or not cells:
            return 0.0
        verdicts = {cell: self.is_value(cell) for cell in set(cells)}
        return sum(verdicts[cell] for cell in cells) / len(cells)

    def knows(self, name: str) -> bool:
        """Whether the task or an option gives this name to a column."""
        columns = (*self.columns, *self.id_parts, *(each.field for each in self.where))
        asked = (str(column) for column in columns if position_of(column) is None)
        return find_key([name], (*self.names, *asked)) is not None

    def is_name(self, cell: str) -> bool:
        return role_of(cell) is not None or self.knows(cell)


class Number(str):
    """A JSON number: surely a number, yet spelt as written, for it may be an id or a label."""

    __slots__ = ()


class TypedColumns(Sequence[Strings]):
    """Columns of numbers, lists or any values. Each is spelt out only if its text is asked for."""

    def __init__(self, values: Sequence[Sequence[Any]]) -> None:
        self.values = values
        self._texts: dict[int, Strings] = {}

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: Any) -> Any:
        if at not in self._texts:
            values = self.values[at]
            is_text = isinstance(values, Strings) or set(map(type, values)) <= {str, Number}
            self._texts[at] = Strings.of(values if is_text else map(spell, values))
        return self._texts[at]


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` has each cell as text, empty where it is missing; `values` has it as it came."""

    name: str
    header: tuple[str, ...] | None
    columns: Sequence[Strings]
    lines: Integers  # Each row's number, in `number_word`s.
    line_word: str = "line"  # Or "row", "item"; "id" names a row by its first cell.
    notices: list[str] = field(default_factory=list)
    # A plain list of values, or a map from id to value: it has no columns for options to name.
    bare: bool = False
    delimiter: str | None = None
    # The columns whose job the format knows. None says that no column has that job.
    declared: Mapping[ColumnJob, int | None] = field(default_factory=dict)
    # Where an item takes several rows: those of each item, and what is said of it beside them.
    blocks: Sequence[Sequence[int]] = ()
    settings: Sequence[Mapping[str, Any]] = ()
    is_gathered: bool = False
    appended: int = 0  # This many last columns are not the file's, so they have no position.
    id_parts: tuple[int, ...] = ()  # The columns that the last one joins.

    @classmethod
    def of(cls, name: str, columns: Mapping[Any, Sequence[Any]], **details: Any) -> "Table":
        """Without `lines`, the rows are items, numbered from 1."""
        rows = len(next(iter(columns.values()), ()))
        if not rows:
            raise no_items(name)
        ITEMS.check(rows, name)
        check_columns(len(columns), name)
        header = tuple(Strings.of(map(str, columns)))
        if "lines" not in details:
            details |= {"lines": np.arange(1, rows + 1), "line_word": "item"}
        return cls(name, header, TypedColumns(list(columns.values())), **details)

    def __len__(self) -> int:
        return len(self.values(0))

    @property
    def names(self) -> tuple[str, ...]:
        return self.header or ("",) * len(self.columns)

    @property
    def own_width(self) -> int:
        return len(self.columns) - self.appended

    @property
    def number_word(self) -> str:
        return "item" if self.line_word == "id" else self.line_word

    def values(self, column: int) -> Sequence[Any]:
        columns = self.columns
        return columns.values[column] if isinstance(columns, TypedColumns) else columns[column]

    def record(self, row: int) -> dict[str, Any]:
        return {name: self.values(at)[row] for at, name in enumerate(self.names) if name}

    def sample(self, column: int, most: int = 100) -> list[str]:
        """Cells spread evenly over the column."""
        values = self.values(column)
        return [spell(values[row]) for row in range(0, len(values), len(values) // most + 1)]

    def is_empty(self, column: int) -> bool:
        values = self.values(column)
        if isinstance(values, Strings):
            return not values.sizes.any()
        return not any(spell(values[row]) for row in range(len(values)))

    def nested_columns(self) -> list[int]:
        """Those that open with a list or an object."""
        return [
            at for at in range(len(self.columns)) if isinstance(self.values(at)[0], list | dict)
        ]

    def numbers(self, column: int) -> Floats | None:
        """The column, if the format held all of it as numbers."""
        values = self.values(column)
        if not isinstance(values, Strings) and set(map(type, values)) <= {Number, float, int}:
            with suppress(OverflowError):
                return np.fromiter(map(float, values), float, len(values))
        return None

    def gather(
        self,
        blocks: Sequence[Sequence[int]],
        settings: Sequence[Mapping[str, Any]] = (),
        ids: Sequence[str] | None = None,
    ) -> "Table":
        """A row for each block of rows, in which each cell is the list of the block's cells."""
        if not len(blocks):
            raise no_items(self.name)
        said = columns_of(settings, self.name)
        more = [*said.values(), *([] if ids is None else [ids])]
        own = [_Gathered(self.values(at), blocks) for at in range(len(self.columns))]
        # A setting is nearer to its item than a column of the same name.
        names = ["" if name in said else name for name in self.names]
        return Table(
            self.name,
            (*names, *said, *[""] * (ids is not None)),
            TypedColumns([*own, *more]),
            self.lines[[rows[0] for rows in blocks]],
            self.number_word,
            self.notices,
            declared={"id": None if ids is None else len(own) + len(said)},
            is_gathered=True,
            appended=self.appended + len(more),
            id_parts=self.id_parts,
        )

    def take(self, rows: Sequence[int] | Integers) -> "Table":
        kept = np.asarray(rows, np.intp)
        columns = [
            cells.take(kept) if isinstance(cells, Strings) else [cells[r] for r in kept.tolist()]
            for cells in map(self.values, range(len(self.columns)))
        ]
        table = replace(self, columns=TypedColumns(columns), lines=self.lines[kept])
        if self.blocks:
            new = {row: at for at, row in enumerate(kept.tolist())}
            blocks = [[new[row] for row in block if row in new] for block in self.blocks]
            settings = [said for said, block in zip(self.settings, blocks, strict=False) if block]
            table = replace(table, blocks=list(filter(None, blocks)), settings=settings)
        return table

    def note(self, repair: str) -> None:
        self.notices.append(f"{self.name}: {repair}.")

    def place(self, row: int) -> str:
        if self.line_word == "id":
            return f"id {quoted(self.columns[0][row])}"
        return f"{self.line_word} {self.lines[row]}"

    def title(self, column: int) -> str:
        """A column as messages name it."""
        return quoted(self.names[column]) if self.names[column] else str(column + 1)

    def titles(self, columns: Sequence[int]) -> str:
        return ", ".join(map(self.title, columns[:8])) + (", ..." if len(columns) > 8 else "")

    def called(self, names: Iterable[str], among: Iterable[int] | None = None) -> int | None:
        """The column with the first of these names that any has."""
        key = find_key(self.names if among is None else (self.names[at] for at in among), names)
        return None if key is None else self.names.index(key)

    def find(self, column: ColumnKey) -> int | None:
        """The column at a position, or else of a name. An exact name comes before a similar one."""
        position, width = position_of(column), self.own_width
        if position is not None and 0 < abs(position) <= width:
            return position - 1 if position > 0 else width + position
        for spelling in (str, name_key):
            names = [spelling(name) for name in self.header or ()]
            if names.count(spelling(str(column))) > 1:
                raise InputError(
                    f"{self.name}: several columns are called {quoted(str(column))}. "
                    "Rename one, or give its position."
                )
            if spelling(str(column)) in names:
                return names.index(spelling(str(column)))
        return None

    def require(self, column: ColumnKey, option: str) -> int:
        found = self.find(column)
        if found is not None:
            return found
        if position_of(column) is not None:
            remedy = f"There are {counted(self.own_width, 'column')}, numbered from 1."
        elif not any(self.names):
            remedy = "The file has no header: add one, or give a position from 1."
        else:
            remedy = suggest(str(column), (quoted(name)[1:-1] for name in self.names if name))
        fault = f"{self.name}: no column {quoted(str(column))} for {option}. {remedy}"
        raise NoColumnError(fault, column)


@dataclass(frozen=True, eq=False)
class _Gathered(Sequence[list[Any]]):
    cells: Sequence[Any]
    blocks: Sequence[Sequence[int]]

    def __len__(self) -> int:
        return len(self.blocks)

    def __getitem__(self, item: Any) -> Any:
        return [self.cells[row] for row in self.blocks[item]]

    def __iter__(self) -> Iterator[list[Any]]:
        cells = list(self.cells)
        return ([cells[row] for row in rows] for rows in self.blocks)


def columns_of(records: Sequence[Mapping[Any, Any]], name: str) -> dict[Any, list[Any]]:
    """A column for each key, with None where a record lacks it."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_columns(len(keys), name)
    check_cells(len(keys) * len(records), name)
    return {key: [record.get(key) for record in records] for key in keys}


def mostly(test: Callable[[Any], object], cells: Collection[Any]) -> bool:
    """Whether it holds for more than half."""
    return 2 * sum(map(bool, map(test, cells))) > len(cells)


def spell(value: Any) -> str:
    """As a file would hold the value. None and NaN are missing, so they give an empty cell."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, list | tuple | dict):
        try:
            return _JSON.encode(value)
        except (RecursionError, TypeError, ValueError) as error:
            raise not_plain("A value", error) from None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return spell(plain(value))


def joined_name(parts: Sequence[ColumnKey]) -> str:
    return "|".join(map(str, parts))


def position_of(column: ColumnKey) -> int | None:
    text = str(column).strip()
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else None


def no_items(name: str) -> InputError:
    return InputError(f"{name}: there are no items in it. Check that it was written completely.")
