"""A column's cells as numbers or label codes, with each fault named by its line and id."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.lists import quoted_list
from leaderboard.formats.numbers import could_be_grouped, is_number, read_numbers, unwrap
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.strings import Ids, Strings
from leaderboard.formats.table import ColumnKey, Condition, Expectation, Table, joined_name, spell
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.columns import Columns, GoldLayout, choices
from leaderboard.reading.labels import LabelFinder, label_finder
from leaderboard.reading.options import CONDITION, ReadingOptions

# Sums of squares of larger numbers, and products of those sums, overflow.
LARGEST_NUMBER = 1e60

NUMBERS = Expectation("number", is_number)

# The columns that could best be meant as the values. A task may have its own way to tell.
Candidates = Callable[[Columns], list[int]]


@dataclass(frozen=True, eq=False)
class Cells:
    table: Table
    column: int
    problems: Problems
    ids: Ids | None = None

    @property
    def strings(self) -> Strings:
        return self.table.columns[self.column]

    def numbers(self) -> Floats:
        typed = self.table.numbers(self.column)
        if typed is not None and (np.abs(typed) <= LARGEST_NUMBER).all():
            return typed
        # What groups thousands with points parts no cells of text with commas or spaces.
        may_group = self.table.delimiter not in (",", " ") or self.table.line_word != "line"
        values, ambiguous, repairs = read_numbers(self.strings, may_group)
        self._refuse_empty()
        self.refuse(
            ~(np.abs(values) <= LARGEST_NUMBER) & (self.strings.sizes > 0),
            lambda cell: f"{quoted(cell)} is not a finite number of a usable size",
            "Give each item one plain number, such as 0.25 or -3e-4.",
        )
        self.refuse(
            ambiguous,
            lambda cell: f"{quoted(cell)} could have a decimal mark or a separator of thousands",
            "Write numbers with a decimal point and without separators of thousands.",
        )
        for repair in repairs:
            self.table.note(repair)
        # Spreadsheets that write semicolons are those that group thousands with points.
        if self.table.delimiter == ";" and could_be_grouped(self.strings):
            self.table.note("read points as decimal marks; if they group thousands, remove them")
        return values

    def spellings(self, bounded: bool = True) -> tuple[Integers, list[str]]:
        """A code per cell into the distinct cells, which are the same in any order of rows."""
        codes, distinct = self._factorised
        if bounded and len(distinct) > 2 * LABELS.most:  # Room for a second spelling of each.
            raise LABELS.refusal(self.table.name)
        return codes, list(distinct)

    def counts(self, bounded: bool = True) -> Counter[str]:
        codes, spellings = self.spellings(bounded)
        return Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))

    def labels(self, labels: tuple[str, ...], unknown_is_wrong: bool = False) -> Integers:
        codes, spellings = self.spellings(bounded=not unknown_is_wrong)
        self._refuse_empty()
        found = np.array(self.find_labels(spellings, labels))
        is_unknown = (found == len(labels)) & np.array(list(map(bool, spellings)))
        if is_unknown.any():
            self.report_unknown(
                is_unknown[codes], lambda row: quoted(self.strings[row]), labels, unknown_is_wrong
            )
        return found[codes]

    def find_labels(self, spellings: Sequence[str], labels: tuple[str, ...]) -> list[int]:
        """Each spelling's code, or `len(labels)`. Notes those that were not written exactly."""
        finder = label_finder(labels)
        codes = [find_spelling(spelling, finder) for spelling in spellings]
        repaired = sorted(
            f"{quoted(spelling)} as {quoted(labels[code])}"
            for spelling, code in zip(spellings, codes, strict=True)
            if code is not None and spelling != labels[code]
        )
        if repaired:
            self.table.note(f"read {', '.join(repaired[:5])}{', ...' if len(repaired) > 5 else ''}")
        return [len(labels) if code is None else code for code in codes]

    def report_unknown(
        self, rows: Booleans, show: Callable[[int], str], labels: tuple[str, ...], is_wrong: bool
    ) -> None:
        if is_wrong:
            first = show(int(rows.argmax()))
            unknown = counted(int(rows.sum()), "unknown label")
            self.table.note(f"counted {unknown} as wrong, such as {first}")
            return
        self._refuse_rows(
            rows,
            lambda row: f"{show(row)} is not a known label",
            f"Use only these labels: {listed(labels, 20)}. Whoever provides the gold can allow "
            "others (--labels), or count them as errors (--unknown-labels wrong).",
        )

    def refuse(self, rows: Booleans, fault: Callable[[str], str], remedy: str) -> None:
        self._refuse_rows(rows, lambda row: fault(self.strings[row]), remedy)

    def _refuse_rows(self, rows: Booleans, fault: Callable[[int], str], remedy: str) -> None:
        def describe(row: int) -> tuple[str, str]:
            item = "" if self.ids is None else f" (id {quoted(self.ids[row])})"
            return self.table.place(row), f"{fault(row)}{item}."

        self.problems.add_each(np.flatnonzero(rows), describe, remedy)

    @cached_property
    def _factorised(self) -> tuple[Integers, Strings]:
        return self.strings.factorise()

    def _refuse_empty(self) -> None:
        self.refuse(
            self.strings.sizes == 0,
            lambda _: "the value is missing",
            "Give every item a value: this cell is empty or null.",
        )


def conditions(options: ReadingOptions) -> tuple[Condition, ...]:
    """Several values that one field should equal are alternatives."""
    values: dict[tuple[str, bool], list[str]] = {}
    for found in filter(None, map(CONDITION.fullmatch, options.where)):
        values.setdefault((found[1], found[2] != "!="), []).append(found[3])
    return tuple(Condition(*key, tuple(each)) for key, each in values.items())


def with_selection(expect: Expectation, options: ReadingOptions) -> Expectation:
    parts = options.id_column if isinstance(options.id_column, tuple) else ()
    return replace(expect, where=conditions(options), id_parts=parts)


def asked_ids(options: ReadingOptions) -> ColumnKey | None:
    """The column that `id_column` names, in a table that was opened `with_selection`."""
    asked = options.id_column
    return joined_name(asked) if isinstance(asked, tuple) else asked


class TableReader:
    """What reading a gold and reading predictions share: the choice of the column of values."""

    what: str
    option: str

    def __init__(
        self,
        table: Table,
        expect: Expectation,
        asked: ColumnKey | None,
        gold: GoldLayout | None = None,
    ) -> None:
        self.table, self.expect = table, expect
        self.columns = Columns(table, expect, gold)
        self.problems = Problems(table.name)
        self.ids: Ids | None = None
        # What all rows were chosen to share says nothing about any of them.
        shared = (each.field for each in expect.where if each.is_equal and len(each.values) == 1)
        for column in (*table.id_parts, *self.columns.called(shared)):
            self.columns.claim(column)
        self.value_column = table.declared.get("value")
        if asked is not None and not table.bare:
            self.value_column = table.require(asked, self.option)
        if self.value_column is not None:
            self.columns.claim(self.value_column)

    def choose(self, candidates: Candidates) -> int:
        """The option's column, else the format's, else the only candidate. Two are refused."""
        if self.value_column is None and self.table.bare:
            self.value_column = self.columns.claim(len(self.table.columns) - 1)
        if self.value_column is None:
            try:
                found = candidates(self.columns)
                self.value_column = self.columns.only(found, self.what, self.option)
            except InputError:
                self.problems.refuse_if_any()  # Rows that do not fit are the plainer fault.
                raise
        return self.value_column

    def choose_list(self, candidates: Candidates) -> int:
        """As `choose`, where each value is a list. It says so if it passes over other lists."""
        is_open = self.value_column is None
        column = self.choose(candidates)
        others = set(self.table.nested_columns()) & set(self.columns.free)
        if is_open and others - set(self.columns.called(["tokens", "words"])):
            self.table.note(
                f"took the {self.what} from column {self.table.title(column)}; "
                f"{self.option} names another"
            )
        return column

    def doubted(self, column: int, doubt: str) -> InputError:
        """A refusal of the column that was chosen, which naming it would settle."""
        message = f"{self.table.name}: {doubt}"
        return AmbiguousColumnError(message, self.option, choices(self.table, [column]))

    def cells_of(self, column: int) -> Cells:
        return Cells(self.table, column, self.problems, self.ids)

    def single_cells(self, column: int) -> Strings:
        """One text for each row. An item of several rows has a list, whose cells must agree."""
        values = self.table.values(column)
        # Where values are cells, a list is one too: a pair of texts may name a group.
        is_text = self.expect.is_cell or isinstance(values, Strings)
        if is_text or not any(isinstance(v, list | dict) for v in values):
            return self.table.columns[column]
        found = [set(map(spell, v if isinstance(v, list | dict) else [v])) - {""} for v in values]
        title = self.table.title(column)
        self.problems.add_each(
            np.flatnonzero([len(cells) > 1 for cells in found]),
            lambda row: (self.table.place(row), f"column {title} has several values."),
            "Name a column that has one value for each item.",
        )
        return Strings.of(min(cells, default="") for cells in found)

    def gaps(self) -> tuple[int, ...]:
        """The rows that follow a skipped line, where that line may stand for an item."""
        table = self.table
        is_row = len(table.columns) == 1 or (self.expect.kind == "number" and not table.header)
        if table.delimiter is None or not is_row:
            return ()
        return tuple((np.flatnonzero(np.diff(table.lines) > 1) + 1).tolist())

    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.table.notices))


def objects(values: Iterable[Any]) -> Items:
    """One entry per item, even where the entries are sequences of equal length."""
    return np.fromiter(values, object)


def shared_objects(values: Items) -> tuple[Integers, list[Any]]:
    """A code per item into the array's objects, each once. Equal items are mostly one object."""
    addresses, codes = np.unique(np.frombuffer(values.tobytes(), np.intp), return_inverse=True)
    examples = np.empty(len(addresses), np.intp)
    examples[codes] = np.arange(len(values))
    return codes, values[examples].tolist()


def positions_of(stretches: Integers, lengths: Integers) -> Integers:
    """Where the members of these stretches lie, if stretches of all `lengths` lie end to end."""
    sizes = lengths[stretches]
    shifts = np.repeat(np.cumsum(lengths)[stretches] - np.cumsum(sizes), sizes)
    return np.arange(len(shifts)) + shifts


def find_spelling(cell: str, finder: LabelFinder) -> int | None:
    code = finder.find(cell)
    return finder.find(single_value(cell)) if code is None else code


def single_value(cell: str) -> str:
    """The cell, or what is in it if it is a list of one."""
    entries = quoted_list(cell) if cell.startswith('["') and len(cell) < 1000 else None
    return entries[0] if entries and len(entries) == 1 else unwrap(cell)
