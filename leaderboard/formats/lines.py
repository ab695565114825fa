"""Plain text with a segment on each line, and what tells it from a table of texts."""

import json
import re
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.lists import quoted_list
from leaderboard.formats.names import name_key
from leaderboard.formats.problems import counted
from leaderboard.formats.table import Expectation, Table, mostly
from leaderboard.formats.text import Content

_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz|\.zip)?$", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|mteval|dataset|(ref|src|tst)set)\b")
_KEYED_ROW = re.compile(r"(?=[^\s,;|]{0,99}\d)[^\s,;|]{1,100}[,;|](?![\s\d|])")
_NUMBERED_LINE = re.compile(r"[\[(]?(\d{1,9})[.:)\]]? ")
_MOST_TITLE_LINES = 3
_ENOUGH_IDS = 5


def read(content: Content, expect: Expectation) -> Table | None:
    if expect.kind != "text":
        return None
    if b"\r" in content.data:
        given, content = content, Content(content.file, content.skip_lines, of_segments=True)
        content.notices = given.notices
    texts = _json_strings(content)
    if texts is None:
        if expect.columns or _is_table(content, expect):
            return None
        _check_is_plain(content)
        texts = _without_blank_end(content, expect.items)
    lines = np.arange(len(texts)) + content.first
    return replace(Table.of(content.name, {"": texts}, lines=lines, bare=True), header=None)


def _json_strings(content: Content) -> list[str] | None:
    """JSON Lines of bare strings, which no single line tells from a quotation."""
    lines = content.lines
    are_quoted = len(lines) > 1 and all(line[:1] == '"' == line[-1:] for line in lines)
    if not are_quoted or _TABLE_NAME.search(content.name):
        return None
    try:
        texts = [json.loads(line, strict=False) for line in lines]
    except ValueError:
        return None
    content.note("every line is in quotes, so each was read as a JSON string")
    return texts


def _without_blank_end(content: Content, items: int | None) -> list[str]:
    texts = [line if line.strip() else "" for line in content.lines]
    filled = len(texts)
    while filled and not texts[filled - 1]:
        filled -= 1
    # With an empty line further up, that one may be the extra, and all below it shifted.
    if filled == len(texts) or not (items is None or (filled == items and all(texts[:filled]))):
        return texts
    content.note(f"skipped {counted(len(texts) - filled, 'blank line')} at the end")
    return texts[:filled]


def _check_is_plain(content: Content) -> None:
    """Markup that was scored as words would raise every score."""
    name, lines = content.name, content.lines
    if lines and all(re.match(r"\d+ \|\|\| |.* \|\|\| -?[\d.]+$", line) for line in lines if line):
        raise InputError(
            f"{name}: with '|||' between its fields, this is a list of best translations. Write "
            "only the text of each segment's best, on a line of its own."
        )
    if len(lines) > 1 and all(line.startswith("['") and quoted_list(line) for line in lines):
        raise InputError(f"{name}: each line is a printed list. Write only the text that is in it.")
    numbers = [int(found[1]) for line in lines if (found := _NUMBERED_LINE.match(line))]
    is_counted = sorted(numbers) in (list(range(first, first + len(lines))) for first in (0, 1))
    if len(lines) >= _ENOUGH_IDS and is_counted:
        raise InputError(
            f"{name}: the lines are numbered. Put a tab after each number; if they are words of "
            "the texts, give the texts as a JSON list."
        )
    if lines and _MARKUP.match(lines[0]) and any("<seg" in line for line in lines):
        raise InputError(
            f"{name}: this is SGML or XML. Write the text of each <seg> on a line of its own."
        )


def _is_table(content: Content, expect: Expectation) -> bool:
    """Commas and quotes are ordinary in a sentence, so content alone seldom shows a table."""
    filled = [line for line in content.lines if line.strip()]
    cells = _cells(filled[0]) if filled else []
    named = [_is_name(cell, expect) for cell in cells]
    is_headed = any(_is_header(line, expect) for line in filled[:_MOST_TITLE_LINES])
    if is_headed or (all(named) and len(named) > 1):
        return True
    is_one_over = len(filled) - 1 == expect.items
    if is_one_over and (named == [True] or cells == ["", "0"]):  # The second is a pandas Series.
        return True
    if filled and all("\t" in line.strip(" ") for line in filled):
        return True
    if not _TABLE_NAME.search(content.name):
        return _are_keyed_rows(filled)
    # One unquoted sentence per line is plain text under any name.
    firsts = [re.split("[\t,;]", line)[0] for line in filled]
    has_ids = mostly(lambda cell: " " not in cell, firsts) and firsts != filled
    is_quoted = all(line[0] == '"' == line[-1] for line in filled if "," in line) and any(
        "," in line for line in filled
    )
    return has_ids or is_quoted or any(named) or cells == ["0"] or expect.ids is not None


def _are_keyed_rows(lines: list[str]) -> bool:
    """Most have their own id, then a comma that neither a space nor a digit follows."""
    ids = {found[0] for line in lines if (found := _KEYED_ROW.match(line))}
    is_quoted = any(re.search('[,;]".*"$', line[-1000:]) for line in lines[:_ENOUGH_IDS])
    return 2 * len(ids) > len(lines) >= (2 if is_quoted else _ENOUGH_IDS)


def _cells(line: str) -> list[str]:
    return [cell.strip('" ') for cell in re.split("[\t,;]", line)]


def _is_name(cell: str, expect: Expectation) -> bool:
    return name_key(cell) == "id" or expect.knows(cell)


def _is_header(line: str, expect: Expectation) -> bool:
    """Names of columns, of which one is known. A sentence would have spaces."""
    cells = _cells(line[:1000])
    are_names = " " not in line and all(re.fullmatch(r"[\w-]*", cell) for cell in cells)
    return len(cells) > 1 and are_names and any(_is_name(cell, expect) for cell in cells)
