"""TREC's judgements and runs: a document on each line, in columns without a header."""

import re
from dataclasses import replace
from io import BytesIO
from itertools import islice

import numpy as np

from leaderboard.formats.grid import Grid, cut_words
from leaderboard.formats.names import find_key
from leaderboard.formats.numbers import is_number
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation, Table
from leaderboard.formats.text import Content
from leaderboard.inference.arrays import Integers

# Terrier writes both `docno`, the document's name, and `docid`, its number in an index.
DOCUMENT_NAMES = (
    *("docno", "doc_id", "document_id", "corpus_id", "passage_id", "pid"),
    *("doc", "document", "item_id"),
)
_ROW = re.compile(r'\s*[^\s,;"]+\s+[Qq]?[\d.]+\s+\S+\s+[-+]?\d')
_MOST_TITLE_LINES = 3
_SCORE_COLUMN = 5  # Anything may follow it.


def read(content: Content, expect: Expectation) -> Table | None:
    if expect.kind != "ranking" or (start := _first_row(content.text)) is None:
        return None
    grid = cut_words(content.text, content.name, _split, content.first)
    content.note_skipped(grid.lines[np.flatnonzero(grid.widths[:start])].tolist(), "title line")
    rows = np.flatnonzero(grid.widths[start:]) + start
    comments = [
        at
        for at in rows[grid.column(rows, 0).start_with("#")].tolist()
        if content.lazy_lines[at][0] == "#"
        and not (len(cells := grid.row(at)) > 3 and cells[1].upper() in ("Q0", "0"))
    ]
    content.note_skipped(grid.lines[comments].tolist(), "comment line")
    return _table(content.name, grid, np.delete(rows, np.searchsorted(rows, comments)))


def table_of_words(name: str, cells: Strings, lines: Integers) -> Table:
    """From one column, whose cells are whole rows."""
    text = "".join(" ".join(cell.split()) + "\n" for cell in cells).encode()
    return _table(
        name, replace(cut_words(text, name, str.split), lines=lines), np.arange(len(lines))
    )


def _split(line: str) -> list[str]:
    """Between tabs, a document's id may hold spaces."""
    tabbed = [cell for cell in map(str.strip, line.split("\t")) if cell] if " " in line else []
    return tabbed if len(tabbed) > 3 and all(map(is_number, tabbed[3:5])) else line.split()


def _table(name: str, grid: Grid, rows: Integers) -> Table:
    """As wide as the first row. Up to a run's score, every other row must be so too."""
    widths = grid.widths[rows]
    width = min(int(widths[0]), _SCORE_COLUMN + 1)
    problems = Problems(name)
    problems.add_each(
        rows[(widths != width) & (np.minimum(widths, width) < _SCORE_COLUMN)],
        lambda at: (f"line {grid.lines[at]}", f"{quoted(' '.join(grid.row(at)))} does not fit."),
        "Give every row the same columns.",
    )
    problems.refuse_if_any()
    return Table(name, None, grid.columns(rows, width), grid.lines[rows])


def _first_row(text: bytes) -> int | None:
    """Where rows in TREC's layout start, if there is no header, nor more than a title above."""
    lines = enumerate(map(bytes.decode, BytesIO(text)))
    filled = ((at, line) for at, line in lines if line.strip() and line[0] != "#")
    for seen, (at, line) in enumerate(islice(filled, _MOST_TITLE_LINES + 1)):
        if _ROW.match(line):
            # Below other lines, only a 0 or Q0 shows that those were no rows of a table.
            return (at if line.split()[1] in ("0", "Q0") else None) if seen else 0
        words = re.split(r"[\s,;]+", line.strip())
        if find_key(words, DOCUMENT_NAMES) or {"0", "Q0", "q0"} & set(words[:2]):
            break
    return None
