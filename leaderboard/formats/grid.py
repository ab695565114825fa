"""Cuts delimited text into cells with NumPy: where each starts and ends, not a string for each.

No library serves. The csv module makes an object of every cell, which takes nine times as long
and would put a million-row submission behind a plain script. pyarrow is nearly as quick as this,
but importing it adds a fifth to a small command, and it has no place for rows of unequal width,
runs of spaces, or the line of each row, on which titles, footers and every refusal depend.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from leaderboard.formats.limits import ITEMS, LINE_SIZE, MEGABYTE, check_columns, check_values
from leaderboard.formats.strings import PADDING, Strings, batches
from leaderboard.inference.arrays import Booleans, Integers

# Two delimiters that are not one character: any run of spaces and tabs, and none at all.
SPACES, WHOLE_LINE = " ", "\n"

_NEWLINE, _QUOTE = ord("\n"), ord('"')
_IS_BLANK = np.isin(np.arange(256), list(b" \t"))
_ROOM_FOR_HEADINGS = 1000
# What `str.split` takes for a space beyond ASCII, in UTF-8.
_WIDE_SPACE = (
    rb"\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80"
)
_WIDE_SPACE_STARTS = (b"\xc2", b"\xe1\x9a", b"\xe2\x80", b"\xe2\x81", b"\xe3\x80")


@dataclass(frozen=True, eq=False)
class Grid:
    """All cells in reading order. Rows may differ in width."""

    delimiter: str
    cells: Strings
    firsts: Integers  # Each row's first cell.
    widths: Integers
    lines: Integers
    trimmed: bool  # Whether any cell had spaces around it.

    def __len__(self) -> int:
        return len(self.firsts)

    def row(self, row: int | np.integer) -> list[str]:
        """A row's cells, without the empty ones at its end."""
        cells = self.whole_row(row)
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def whole_row(self, row: int | np.integer) -> list[str]:
        return list(self.cells[self.firsts[row] : self.firsts[row] + self.widths[row]])

    def with_rows(self, rows: Mapping[int, list[str]]) -> "Grid":
        """Other cells in place of some rows'. They stand last, out of reading order."""
        if not rows:
            return self
        old, new = self.cells, Strings.of(chain.from_iterable(rows.values()))
        starts = np.concatenate([old.starts, new.starts + len(old.buffer)])
        cells = Strings(old.buffer + new.buffer, starts, np.concatenate([old.sizes, new.sizes]))
        at, firsts, widths = list(rows), self.firsts.copy(), self.widths.copy()
        widths[at] = list(map(len, rows.values()))
        firsts[at] = len(old) + np.cumsum(widths[at]) - widths[at]
        return replace(self, cells=cells, firsts=firsts, widths=widths)

    def is_blank(self) -> Booleans:
        blank: Booleans = self.cells.sizes[self.firsts] == 0
        if blank.any():
            blank = np.maximum.reduceat(self.cells.sizes, self.firsts) == 0
        return blank

    def filled_beyond(self, rows: Integers, width: int) -> Integers:
        """Of rows with more than `width` cells, those whose further cells are not all empty."""
        if not len(rows):
            return rows
        filled, firsts = np.cumsum(self.cells.sizes), self.firsts[rows]
        return rows[filled[firsts + self.widths[rows] - 1] > filled[firsts + width - 1]]

    def column(self, rows: Integers, position: int, to_line_end: bool = False) -> Strings:
        """Empty where a row is too short."""
        firsts, lasts = self.firsts[rows], self.widths[rows] - 1
        column = self.cells.take(firsts + np.minimum(lasts, position))
        if to_line_end:
            last = self.cells.take(firsts + lasts)
            column.sizes = last.starts + last.sizes - column.starts
        column.sizes[lasts < position] = 0
        return column

    def columns(self, rows: Integers, width: int) -> list[Strings]:
        count = len(rows) * width
        if (self.widths[rows] == width).all() and (
            self.firsts[rows] == np.arange(0, count, width)
        ).all():
            return [self.cells[at:count:width] for at in range(width)]  # Views: nothing is copied.
        return [self.column(rows, at) for at in range(width)]


def check_lines(data: bytes, name: str) -> None:
    """Refuse too many lines, or too long a one, before any memory is spent on them."""
    lines = data.count(b"\n") - _ROOM_FOR_HEADINGS
    # Every other line may be blank, or go on with a quoted cell.
    if lines > 2 * ITEMS.most or (lines > ITEMS.most and not (b'"' in data or b"\n\n" in data)):
        raise ITEMS.refusal(name)
    start, most = 0, LINE_SIZE.most
    while len(data) - start > most:
        start = data.rfind(b"\n", start, start + most + 1) + 1
        if not start:
            raise LINE_SIZE.refusal(name)


def cut(data: bytes, delimiter: str, name: str, first_line: int = 1) -> Grid:
    buffer = b"".join([data, b"" if data.endswith(b"\n") else b"\n", PADDING])
    text = np.frombuffer(buffer, np.uint8)
    opens, closes = _quoted_cells(buffer, delimiter)
    ends, row_ends = _separators(text, delimiter, opens, closes, name)
    starts = np.insert(ends[:-1] + 1, 0, 0)
    firsts = np.insert(row_ends[:-1] + 1, 0, 0)
    if len(opens):
        lines = np.searchsorted(np.flatnonzero(text == _NEWLINE), starts[firsts]) + first_line
    else:
        lines = np.arange(first_line, first_line + len(firsts), dtype=firsts.dtype)
    padded = b" " in data or (delimiter != "\t" and b"\t" in data)
    trimmed = padded and _trim(text, starts, ends)
    if len(opens):
        quoted = np.searchsorted(ends, closes, side="right")
        starts[quoted], ends[quoted] = opens + 1, closes
        if len(escapes := _escaping_quotes(text, opens, closes)):
            buffer = np.delete(text, escapes).tobytes()
            starts -= np.searchsorted(escapes, starts)
            ends -= np.searchsorted(escapes, ends)
    ends -= starts
    widths = row_ends + 1 - firsts
    if delimiter == SPACES:  # Spaces at the end of a line start no cell.
        widths -= (ends[row_ends] == 0) & (widths > 1)
        trimmed = False
    return Grid(delimiter, Strings(buffer, starts, ends), firsts, widths, lines, trimmed)


def cut_words(
    data: bytes,
    name: str,
    split: Callable[[str], list[str]],
    first_line: int = 1,
    every_line: bool = False,
) -> Grid:
    """Each line's words, of which a blank line has none. Quotes are text.

    `split` gets the lines whose words are in doubt: those with tabs that do not stand alone
    between all words, and those with other kinds of space. Or it gets `every_line`.
    """
    ITEMS.check(data.count(b"\n"), name)
    buffer = b"".join([b"\n", data, b"" if data.endswith(b"\n") else b"\n", PADDING])
    text = np.frombuffer(buffer, np.uint8)[: -len(PADDING)]
    offsets = np.int32 if len(text) < 2**31 else np.int64
    places, kinds = [], []
    for batch in batches(len(text), MEGABYTE // 4):
        found = np.flatnonzero(text[batch] <= ord(" "))
        places.append((found + batch.start).astype(offsets))
        kinds.append(text[batch].take(found))
    gaps, marks = np.concatenate(places), np.concatenate(kinds)
    sizes = np.diff(gaps) - 1
    ends, has_word = np.flatnonzero(marks == _NEWLINE), sizes > 0

    def per_line(found: Booleans) -> Integers:
        return np.diff(np.searchsorted(np.flatnonzero(found), ends))

    widths: Integers = (np.diff(ends) - per_line(~has_word)).astype(offsets)
    wide_spaces = 0 if data.isascii() else sum(map(data.count, _WIDE_SPACE_STARTS))
    check_values(int(widths.sum()) + wide_spaces, name)
    cells = Strings(buffer, gaps[:-1] + 1, sizes)
    cells = cells if has_word.all() else cells.take(has_word)
    lines = np.arange(first_line, first_line + len(widths))
    grid = Grid(SPACES, cells, np.cumsum(widths) - widths, widths, lines, trimmed=False)
    is_odd = per_line((marks != ord(" ")) & (marks != _NEWLINE)) > 0
    if is_odd.any():
        tabs = per_line(marks == ord("\t"))
        is_odd &= (tabs != widths - 1) | (tabs != np.diff(ends) - 1)
    edges = gaps[ends]
    if not data.isascii():
        wide = [found.start() for found in re.finditer(_WIDE_SPACE, buffer)]
        is_odd[np.searchsorted(edges, wide) - 1] = True
    odd = np.flatnonzero(is_odd | every_line)
    texts = Strings(buffer, edges[odd] + 1, edges[odd + 1] - edges[odd] - 1)
    return grid.with_rows(dict(zip(odd.tolist(), map(split, texts), strict=True)))


def _separators(
    text: Integers, delimiter: str, opens: Integers, closes: Integers, name: str
) -> tuple[Integers, Integers]:
    """Where each cell ends, and which cells end a row."""
    offsets = np.int32 if len(text) < 2**31 else np.int64
    ends, row_ends = [], []
    cells, last_row_end = 0, -1
    for batch in batches(len(text), MEGABYTE):
        part = text[batch]
        marks = _IS_BLANK[part] if delimiter == SPACES else part == ord(delimiter)
        found = np.flatnonzero(marks | (part == _NEWLINE)) + batch.start
        if delimiter == SPACES:
            before = text[found - 1]
            is_first = ~_IS_BLANK[before] & (before != _NEWLINE) & (found > 0)
            found = found[is_first | (text[found] == _NEWLINE)]
        if len(opens):
            found = found[~_is_inside(found, opens, closes)]
        rows = np.flatnonzero(text[found] == _NEWLINE) + cells
        cells += len(found)
        check_values(cells, name)
        check_columns(int(np.diff(rows, prepend=last_row_end, append=cells).max()), name)
        last_row_end = int(rows[-1]) if len(rows) else last_row_end
        ends.append(found.astype(offsets))
        row_ends.append(rows.astype(offsets))
    return np.concatenate(ends), np.concatenate(row_ends)


def _quoted_cells(buffer: bytes, delimiter: str) -> tuple[Integers, Integers]:
    """The opening and closing quotes of well-formed quoted cells. Other quotes are text."""
    if b'"' not in buffer:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    edge = rb" \t\n" if delimiter == SPACES else re.escape(delimiter.encode()) + rb"\n"
    gap = b"" if delimiter == SPACES else b" *+"
    cell = re.compile(rb'(?<![^%b])%b("[^"]*+(?:""[^"]*+)*+")%b(?=[%b])' % (edge, gap, gap, edge))
    spans = np.fromiter(chain.from_iterable(m.span(1) for m in cell.finditer(buffer)), np.intp)
    opens, closes = spans[::2], spans[1::2] - 1
    if delimiter in ",;":  # Whatever writes CSV quotes properly. Much that writes TSV does not.
        return opens, closes
    real = ~_joins_whole_rows(np.frombuffer(buffer, np.uint8), delimiter, opens, closes)
    return opens[real], closes[real]


def _joins_whole_rows(
    text: Integers, delimiter: str, opens: Integers, closes: Integers
) -> Booleans:
    """Two stray quotes can look like one cell of many lines. Each of those lines is a full row."""
    newlines = np.flatnonzero(text == _NEWLINE)
    first, last = np.searchsorted(newlines, opens), np.searchsorted(newlines, closes)
    several: Booleans = first < last
    if not several.any() or delimiter == WHOLE_LINE:
        return several
    delimiters = np.diff(
        np.searchsorted(np.flatnonzero(text == ord(delimiter)), newlines), prepend=0
    )
    usual = np.bincount(delimiters, delimiters > 0).argmax()
    odd_lines = np.insert(np.cumsum(delimiters != usual), 0, 0)
    several &= odd_lines[last + 1] == odd_lines[first]
    return several


def _is_inside(positions: Integers, opens: Integers, closes: Integers) -> Booleans:
    latest = np.searchsorted(opens, positions) - 1
    return (latest >= 0) & (positions < closes[latest])


def _escaping_quotes(text: Integers, opens: Integers, closes: Integers) -> Integers:
    quotes = np.flatnonzero(text == _QUOTE)
    return quotes[_is_inside(quotes, opens, closes)][::2]


def _trim(text: Integers, starts: Integers, ends: Integers) -> bool:
    """Move the edges of cells past the spaces around them, and say whether there were any."""
    padded = np.flatnonzero((_IS_BLANK[text[starts]] | _IS_BLANK[text[ends - 1]]) & (starts < ends))
    cells = padded
    for _ in range(16):
        starts[cells] += _IS_BLANK[text[starts[cells]]]
        ends[cells] -= _IS_BLANK[text[ends[cells] - 1]] & (starts[cells] < ends[cells])
        is_padded = _IS_BLANK[text[starts[cells]]] | _IS_BLANK[text[ends[cells] - 1]]
        cells = cells[is_padded & (starts[cells] < ends[cells])]
    for cell in cells:
        content = text[starts[cell] : ends[cell]].tobytes().rstrip(b" \t")
        ends[cell] = starts[cell] + len(content)
        starts[cell] = ends[cell] - len(content.lstrip(b" \t"))
    return bool((starts[padded] < ends[padded]).any())
