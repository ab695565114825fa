"""CSV, TSV, space-separated and one-value-per-line text, as a table."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from leaderboard.errors import TooLargeError
from leaderboard.formats.dialect import find_delimiter
from leaderboard.formats.grid import SPACES, WHOLE_LINE, Grid, check_lines, cut
from leaderboard.formats.header import Headings, RowSample
from leaderboard.formats.limits import ITEMS
from leaderboard.formats.names import role_of
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation, Number, Table, TypedColumns, no_items, spell
from leaderboard.formats.text import Content
from leaderboard.inference.arrays import Integers

_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\n', re.IGNORECASE)
_MOST_FOOTER_ROWS = 5
# Spark puts a backslash before a quote. A cell that goes on after one cannot be of RFC 4180.
_BACKSLASHED = re.compile(rb'(?<![^,;\t\n])"[^"\n]*+(?<=\\)"[^",;\t\n]')
_QUOTED_CELL = re.compile(rb'(?<![^,;\t\n])"(?:[^"\\]|\\.)*+"(?![^,;\t\n])', re.DOTALL)
_PRINTED_ARRAY = re.compile(
    rb"(^|[\t ,;])(?:\w{1,20}\()?\[([^\[\]\"\n]*+)\](?:[^()\"\n]{0,100}+\))?,?$", re.MULTILINE
)
_ESCAPE = re.compile(rb'\\(["\\])')


def read(content: Content, expect: Expectation) -> Table:
    return _read_text(content.text, content.name, expect, content.first)


def _read_text(
    data: bytes, name: str, expect: Expectation, first_line: int, delimiter: str | None = None
) -> Table:
    check_lines(data, name)
    if hint := _EXCEL_HINT.match(data):
        data, delimiter, first_line = data[hint.end() :], hint[1].decode(), first_line + 1
    if b'\\"' in data and _BACKSLASHED.search(data):
        data = _QUOTED_CELL.sub(lambda cell: _ESCAPE.sub(_unescaped, cell[0]), data)
    if expect.kind in ("labels", "number") and _end_in_arrays(data):
        data = _PRINTED_ARRAY.sub(rb'\1"[\2]"', data)
    grid = cut(data, delimiter or find_delimiter(data, name, expect), name, first_line)
    if grid.delimiter == "\t":
        grid = _with_spaces_for_tabs(grid, data, name) or grid
    table = _Reader(grid, name, expect).read()
    return _unpacked_rows(table, expect) or table


def _unpacked_rows(table: Table, expect: Expectation) -> Table | None:
    """A spreadsheet that expects another delimiter puts each whole row into one cell."""
    if table.header is None or len(table.columns) > 1:
        return None
    for delimiter in ",;":
        names = table.header[0].split(delimiter)
        if sum(expect.is_name(name.strip('"')) for name in names) > 1:
            data = "\n".join([*table.header, *table.columns[0]]).encode()
            grid = cut(data, delimiter, table.name, int(table.lines[0]) - 1)
            rows = _Reader(grid, table.name, expect).read()
            notice = f"{table.name}: each row was one cell, and was split at {delimiter!r}."
            return replace(rows, notices=[*table.notices, notice, *rows.notices])
    return None


def _end_in_arrays(data: bytes) -> bool:
    """Whether the rows end in one such as [0 1 1], whose commas and spaces part no columns."""
    rows = data[:100_000].split(b"\n", 12)[1:-1]
    return any(rows) and all(_PRINTED_ARRAY.search(row) for row in rows if row)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return b'""' if escape[1] == b'"' else escape[1]


def table_of_rows(
    rows: Sequence[Sequence[Any]], name: str, expect: Expectation, first_line: int = 1
) -> Table:
    """Rows of cells, whose header is found as in text. Columns of numbers keep their type."""
    texts = [list(map(spell, row)) for row in rows]
    table = _read_text(_as_csv(texts), name, expect, first_line, ",")
    starts = np.cumsum([first_line, *(1 + "".join(row).count("\n") for row in texts)])
    kept = [rows[at] for at in np.searchsorted(starts, table.lines).tolist()]
    columns: list[Sequence[Any]] = list(table.columns)
    for at in range(len(columns)):
        if all(len(row) > at and type(row[at]) in (Number, float, int) for row in kept):
            columns[at] = [row[at] for row in kept]
    return replace(table, columns=TypedColumns(columns))


def _as_csv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def _with_spaces_for_tabs(tabs: Grid, data: bytes, name: str) -> Grid | None:
    """The file cut at any white space, if that mends rows typed with spaces and spoils none."""
    width = np.bincount(tabs.widths).argmax()
    fits = tabs.widths == width
    if fits.all() or b" " not in data or data.count(b" ") > 50 * len(tabs):
        return None
    with suppress(TooLargeError):
        spaces = cut(data, SPACES, name, int(tabs.lines[0]))
        if len(spaces) == len(tabs):
            now_fits = spaces.widths == width
            is_mended = (now_fits & ~fits)[fits.argmax() + 1 :].any()
            return spaces if is_mended and now_fits[fits].all() else None
    return None


class _Reader:
    """Narrows `rows` down to the data, noting each thing that it leaves out."""

    def __init__(self, grid: Grid, name: str, expect: Expectation) -> None:
        self.grid, self.name, self.expect = grid, name, expect
        self.blank = grid.is_blank()
        self.rows: Integers = np.flatnonzero(~self.blank)
        if not len(self.rows):
            raise no_items(name)
        self.sample = RowSample(grid, self.rows)
        self.headings = Headings(self.sample, expect)
        self.header: list[str] | None = None
        self.top = 0  # The first row below all headings.
        self.notices = ["removed spaces around values"] if grid.trimmed else []

    def read(self) -> Table:
        self._drop_footer()
        self._drop_headings()
        self._drop_remarks()
        width, spills = self._layout()
        self._settle_blank_rows(width)
        if not len(self.rows):
            raise no_items(self.name)
        ITEMS.check(len(self.rows), self.name)
        spills = self._check_widths(width, spills)
        columns = [
            self.grid.column(self.rows, at, spills and at == width - 1) for at in range(width)
        ]
        header = None if self.header is None else tuple(name.strip() for name in self.header)
        notices = [f"{self.name}: {notice}." for notice in self.notices]
        lines, delimiter = self.grid.lines[self.rows], self.grid.delimiter
        return Table(self.name, header, columns, lines, notices=notices, delimiter=delimiter)

    def _drop_footer(self) -> None:
        kept = len(self.rows)
        while kept > max(len(self.rows) - _MOST_FOOTER_ROWS, 2):
            row = self.grid.row(self.rows[kept - 1])
            if not (self.headings.is_footer(row) or self.headings.is_comment(row)):
                break
            kept -= 1
        self._note("below the data", self.rows[kept:])
        self.rows = self.rows[:kept]

    def _drop_headings(self) -> None:
        header, first = self.headings.find(len(self.rows))
        if header is None and first:
            self.header = self.headings.commented_header(self.sample.rows[first - 1])
        above = self.rows[: first - (self.header is not None)]
        self._note("above the data", above[np.arange(len(above)) != header])
        if header is not None:
            self.header = self.sample.rows[header]
            if len(self.header) == 1 and not self.expect.is_name(self.header[0]):
                self.notices.append(f"read {quoted(self.header[0])} as a header, not as an item")
        if 0 < first <= len(self.rows):
            self.top = int(self.rows[first - 1]) + 1
        self.rows = self.rows[first:]

    def _drop_remarks(self) -> None:
        """Comments among the data, and the header again where files were joined."""
        suspects = self._possible_remarks()
        if remarks := [at for at in suspects if self._is_remark(self.rows[at])]:
            self._note("of comment or repeated header", self.rows[remarks])
            self.rows = np.delete(self.rows, remarks)

    def _possible_remarks(self) -> Integers:
        """A quick sieve by each row's first bytes, so that few need a closer look."""
        firsts = self.grid.column(self.rows, 0)
        beginnings = firsts.words(8).view(np.uint8)
        is_odd = self.grid.widths[self.rows] != self.sample.width
        is_suspect = (beginnings[:, 0] == ord("#")) & (is_odd | (beginnings[:, 1] <= ord(" ")))
        is_suspect[:1] = True  # Perhaps a rule under the header.
        if self.header is not None:
            name = Strings.of(self.header[:1])
            alike = np.flatnonzero(
                (firsts.sizes == name.sizes) & (beginnings[:, 0] == name.buffer[0])
            )
            is_suspect[alike] |= firsts.take(alike).hashes == name.hashes
        return np.flatnonzero(is_suspect)

    def _is_remark(self, row: np.integer) -> bool:
        cells = self.grid.row(row)
        return cells == self.header or self.headings.is_comment(cells)

    def _layout(self) -> tuple[int, bool]:
        """The number of columns, and whether the last one runs to the end of the line."""
        delimiter, kind = self.grid.delimiter, self.expect.kind
        if self.header is None:
            widths = self.grid.widths[self.rows[: len(self.sample.rows)]]
            is_ragged = self.sample.share_regular < 0.9 or self.sample.width == 2
            is_open = kind == "labels" or (delimiter == SPACES and kind == "label")
            if is_open and is_ragged and self.sample.width > 1 and len(set(widths)) > 1:
                return 2, True
            return self.sample.width, False
        if self._has_row_names(len(self.header)):
            self.header = ["", *self.header]
        last = role_of(self.header[-1])
        spills = (
            (delimiter == SPACES and len(self.header) == 2 and kind == "label")
            or (
                kind == "labels"
                and len(self.header) <= 2
                and last in ("label", "gold", "prediction")
            )
            or (last == "text" and delimiter == "\t")
        )
        return len(self.header), spills

    def _has_row_names(self, named: int) -> bool:
        """R's write.table starts each row with a quoted number that has no name in the header."""
        if not len(self.rows) or (self.grid.widths[self.rows] != named + 1).any():
            return False
        # With commas, the extra cell could as well be the fraction of a decimal comma.
        if self.grid.delimiter == "," and self.sample.columns[-1].shape == "number":
            return False
        names = self.grid.column(self.rows[:20], 0)
        return names.buffer[names.starts[0] - 1] == ord('"') and all(map(str.isdecimal, names))

    def _settle_blank_rows(self, width: int) -> None:
        """In a file of one label set per line, a blank line is the empty set."""
        blank = np.flatnonzero(self.blank[self.top :]) + self.top
        if not len(blank):
            return
        if self.expect.kind == "labels" and width == 1 and len(self.rows) != self.expect.items:
            self.rows = np.sort(np.concatenate([self.rows, blank]))
            if self.expect.items and self.blank[self.rows[self.expect.items :]].all():
                self.rows = self.rows[: self.expect.items]
        elif len(self.rows) and (inner := int((blank < self.rows[-1]).sum())):
            self.notices.append(f"skipped {counted(inner, 'blank row')}")

    def _check_widths(self, width: int, spills: bool) -> bool:
        """Refuse rows whose cells may have slipped a column. Says whether any row spills."""
        widths = self.grid.widths[self.rows]
        long = self.grid.filled_beyond(self.rows[widths > width], width)
        last_is_optional = width == 2 or (self.header and role_of(self.header[-1]) == "text")
        short = self.rows[widths < width - bool(last_is_optional)]
        problems = Problems(self.name)
        problems.add_each(
            short if spills else np.union1d(short, long),
            lambda row: (
                int(self.grid.lines[row]),
                f"{counted(int(self.grid.widths[row]), 'cell')} where the table has {width}, in "
                f"{quoted(self._text(row))}.",
            ),
            "Give every row the same columns. Put double quotes around a value that holds the "
            "delimiter, such as a decimal comma, and close every quote.",
        )
        problems.refuse_if_any()
        if len(long):
            self.notices.append("read the rest of each line as its last column")
        return bool(len(long))

    def _note(self, kind: str, rows: Integers) -> None:
        if len(rows):
            self.notices.append(
                f"skipped {counted(len(rows), 'line')} {kind}, from line "
                f"{self.grid.lines[rows[0]]} ({quoted(self._text(int(rows[0])), 40)})"
            )

    def _text(self, row: int) -> str:
        return self.grid.delimiter.replace(WHOLE_LINE, "").join(self.grid.row(row))
