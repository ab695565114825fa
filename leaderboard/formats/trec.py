"""TREC's judgements and runs: a document on each line, in columns without a header."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from leaderboard.formats.names import find_key
from leaderboard.formats.numbers import is_number
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.table import Expectation, Table
from leaderboard.formats.text import Content

# Terrier writes both `docno`, the document's name, and `docid`, its number in an index.
DOCUMENT_NAMES = (
    *("docno", "doc_id", "document_id", "corpus_id", "passage_id", "pid"),
    *("doc", "document", "item_id"),
)
_ROW = re.compile(r'\s*[^\s,;"]+\s+[Qq]?[\d.]+\s+\S+\s+[-+]?\d')
_MOST_TITLE_LINES = 3
_SCORE_COLUMN = 5  # Anything may follow it.


def read(content: Content, expect: Expectation) -> Table | None:
    if expect.kind != "ranking" or (start := _first_row(content.lines)) is None:
        return None
    rows: list[Sequence[str]] = []
    numbers, comments = [], []
    titles = [at for at, line in enumerate(content.lines[:start], content.first) if line.strip()]
    content.note_skipped(titles, "title line")
    for number, line in enumerate(content.lines[start:], content.first + start):
        cells = line.split()
        if " " in line and line.count("\t") >= 3:  # A document's id may hold spaces.
            tabbed = [cell for cell in map(str.strip, line.split("\t")) if cell]
            cells = tabbed if len(tabbed) > 3 and all(map(is_number, tabbed[3:5])) else cells
        if line.startswith("#") and not (len(cells) > 3 and cells[1].upper() in ("Q0", "0")):
            comments.append(number)
        elif cells:
            rows.append(tuple(cells))  # The garbage collector soon stops visiting tuples.
            numbers.append(number)
    content.note_skipped(comments, "comment line")
    return table_of_words(content.name, rows, numbers)


def table_of_words(name: str, rows: list[Sequence[str]], lines: Sequence[int]) -> Table:
    """As wide as the first row. Up to a run's score, every other row must be so too."""
    width = min(len(rows[0]), _SCORE_COLUMN + 1)
    problems = Problems(name)
    for at in [at for at, row in enumerate(rows) if len(row) != width]:
        if min(len(rows[at]), width) < _SCORE_COLUMN:
            remedy = "Give every row the same columns."
            problems.add(lines[at], f"{quoted(' '.join(rows[at]))} does not fit.", remedy)
        rows[at] = [*rows[at], ""][:width]
    problems.refuse_if_any()
    return Table.of_rows(name, (), rows, lines=np.array(lines))


def _first_row(lines: Sequence[str]) -> int | None:
    """Where rows in TREC's layout start, if there is no header, nor more than a title above."""
    filled = (at for at, line in enumerate(lines) if line.strip() and line[0] != "#")
    for seen, at in enumerate(islice(filled, _MOST_TITLE_LINES + 1)):
        if _ROW.match(lines[at]):
            # Below other lines, only a 0 or Q0 shows that those were no rows of a table.
            return (at if lines[at].split()[1] in ("0", "Q0") else None) if seen else 0
        words = re.split(r"[\s,;]+", lines[at].strip())
        if find_key(words, DOCUMENT_NAMES) or {"0", "Q0", "q0"} & set(words[:2]):
            break
    return None
