"""JSON and JSON Lines, told apart by content; and Python values, read as their JSON would be."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.documents import table_of_document, table_of_items, table_of_map
from leaderboard.formats.limits import ITEMS, JSON_DEPTH
from leaderboard.formats.lists import split_list
from leaderboard.formats.problems import MOST_SHOWN, Problems, quoted
from leaderboard.formats.sources import Values, not_plain, to_file
from leaderboard.formats.strings import batches
from leaderboard.formats.table import Expectation, Number, Table, TypedColumns, mostly
from leaderboard.formats.text import Content

_OPENING = re.compile(
    r"""\s*(\{\s*(["'}]|$)|\[\s*([\]\[{"]|(-?\d[\d.eE+-]*|true|false|null|NaN)\s*[,\]]))"""
)
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz|\.zip)?$", re.IGNORECASE)
OPENING_REMARKS = re.compile(rb"(?:\s*+(?:#|//|```)[^\n]*+\n){0,100}")
CLOSING_FENCE = re.compile(rb"\n```\s*\Z")
_OPENING_OBJECT = re.compile(r"""[\[\s]*\{\s*["']""")
# A first line such as `["joy"]<TAB>text`, or `[]` above Python's `['joy']`.
_LIST_IN_A_CELL = re.compile(r"\[[^\[\]{\n]*\][^\n]*\n\s*\S")
_NESTED_CELL = re.compile(r"""(?:^|[\t,;])[ "]*+(?:\[(?:[\]\["'{(]|\d+[, ])|\{["'])""")
_INNER_LIST = re.compile(r"\{|\[\s*[\[({]")
_GAP = re.compile(r"[\s,]*+")
_GAP_AFTER_VALUE = re.compile(r"[ \t]*+,?[ \t]*+(?=\n|\{|\Z)[\s,]*+")
_REMEDY = "Write one JSON document, or one JSON value on each line, with double quotes."
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",:'))
_MEASURED_AT_ONCE = 2**17


class _RepeatedKeyError(ValueError):
    pass


def read(content: Content, expect: Expectation) -> Table | None:
    text, name = content.text, content.name
    start = remarks.end() if (remarks := OPENING_REMARKS.match(text)) else 0
    opening = text[start : start + 4096].decode(errors="ignore")
    # Running text may open like anything, so there the file's name counts too.
    is_named = not expect.is_cell and bool(_JSON_NAME.search(name))
    if not (_OPENING.match(opening) or (is_named and opening.lstrip()[:1] in ("[", "{", '"'))):
        return None
    body = (CLOSING_FENCE.sub(b"", text[start:]) if start else text).decode()
    try:
        values, lines = parse(body, name, content.first + text.count(b"\n", 0, start))
    except InputError as error:
        # A cell may hold a list, and a sentence may well open with "[1]" or "{}".
        is_other = (
            _LIST_IN_A_CELL.match(body) if expect.is_cell else not _OPENING_OBJECT.match(body)
        )
        if is_other and not (is_named or isinstance(error, TooLargeError)):
            return None
        raise
    if start:
        content.note("skipped the lines above the JSON")
    if len(values) == 1:
        return table_of_document(values[0], name, expect)
    table = table_of_items(values, name, expect)
    has_all_lines = len(table) == len(lines)
    return replace(table, lines=np.array(lines), line_word="line") if has_all_lines else table


def read_values(source: Values, expect: Expectation) -> Table:
    name, ids = source.name, source.ids
    values = source.values.tolist() if isinstance(source.values, np.ndarray) else source.values
    if not expect.is_cell:  # Inner tuples, arrays and numbers become what `submit` would send.
        (values,), _ = parse(to_file(Values(name, values)).data.decode(), name)
    try:
        if ids is None:
            return table_of_items(values, name, expect)
        if not source.numbered and len(set(ids)) == len(values):  # It may be a dict of columns.
            return table_of_document(dict(zip(ids, values, strict=True)), name, expect)
        return table_of_map(ids, values, name, expect, source.numbered)
    except (RecursionError, TypeError, ValueError) as error:
        raise not_plain(name, error) from None


def has_list_per_row(
    content: Content, is_list: Callable[[str], object] = _NESTED_CELL.search
) -> bool:
    """Whether the text is a table with a row per item, in most of which `is_list` finds a list."""
    lines = [line.strip(" \t,;") for line in content.lazy_lines[:200]]
    breaks = sum(bool(below and not line) for line, below in pairwise(lines))
    rows = list(filter(None, lines))[-20:]
    # More blank lines than stray ones divide the sentences of a column file.
    return breaks < 3 and mostly(is_list, rows)


def with_lists(table: Table) -> Table:
    """A table of text, with the values of any column that holds lists or objects."""
    columns: list[Sequence[Any]] = list(table.columns)
    for at, cells in enumerate(table.columns):
        sample = cells.sample()
        is_bracketed = mostly(lambda cell: cell.startswith(("[", "{")), sample)
        if is_bracketed and any(map(_NESTED_CELL.match, sample)):
            values, _ = parse("\n".join(map(_as_json, cells)), table.name, int(table.lines[0]))
            columns[at] = values if len(values) == len(cells) else cells
    return replace(table, columns=TypedColumns(columns))


def _as_json(cell: str) -> str:
    """pandas writes a list as Python prints it."""
    is_printed = "'" in cell[:10] or not ("," in cell or '"' in cell)
    entries = split_list(cell) if is_printed and not _INNER_LIST.match(cell) else None
    return (cell or "null") if entries is None else json.dumps(entries)


def parse(source: str, name: str, first_line: int = 1) -> tuple[list[Any], list[int]]:
    """The top-level values with their lines: one for a document, one per line for JSON Lines."""
    keys = _check_limits(source, name)
    if records := _flat_records(source, keys):
        return records, list(range(first_line, first_line + len(records)))
    decoder = json.JSONDecoder(
        parse_float=Number, parse_int=Number, object_pairs_hook=_object, strict=False
    )
    problems = Problems(name)
    values: list[Any] = []
    lines: list[int] = []
    line, counted_to = first_line, 0
    gap = _GAP.match(source)
    while gap and (position := gap.end()) < len(source):
        line += source.count("\n", counted_to, position)
        counted_to = position
        try:
            value, end = decoder.raw_decode(source, position)
        except ValueError as error:
            problems.add(*_describe(error, line, first_line, bool(values)), _REMEDY)
            # Only in JSON Lines does the next line make a fresh start.
            end = source.find("\n", position)
            if end < 0 or not values or problems.count == MOST_SHOWN:
                break
            gap = _GAP.match(source, end)
        else:
            values.append(value)
            lines.append(line)
            if not (gap := _GAP_AFTER_VALUE.match(source, end)):
                problems.add(line, f"{quoted(source[end : end + 20])} follows the JSON.", _REMEDY)
    problems.refuse_if_any()
    ITEMS.check(len(values), name)
    return values, lines


def _flat_records(source: str, keys: int) -> list[Any]:
    """Faultless JSON Lines without inner objects, parsed as one list in a quarter of the time."""
    lines = source.count("\n", 0, -1) + 1
    if lines == 1 or source.count("{") != lines or source.count("}\n{") != lines - 1:
        return []
    listed = "[" + source.replace("}\n{", "},\n{") + "]"
    with suppress(ValueError):
        records: list[Any] = json.loads(listed, parse_float=Number, parse_int=Number)
        # A key that is repeated would be one too few.
        if list(map(type, records)) == [dict] * lines and sum(map(len, records)) == keys:
            return records
    return []


def _describe(error: ValueError, line: int, first: int, by_line: bool) -> tuple[int | None, str]:
    if isinstance(error, json.JSONDecodeError):
        return (line if by_line else error.lineno + first - 1), f"not valid JSON ({error.msg})."
    if isinstance(error, _RepeatedKeyError):
        return (line if by_line else None), f"the key {error} is repeated; give it once."
    return line, "a number has too many digits."


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python's own reader would keep the last of a repeated key without a word."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _RepeatedKeyError(quoted(Counter(key for key, _ in pairs).most_common(1)[0][0]))
    return found


def _check_limits(text: str, name: str) -> int:
    """Measure depth and length by punctuation, before any object is built. Counts the keys too."""
    source = text.replace("\\\\", "").replace('\\"', "")
    depth = quotes = commas = records = keys = 0
    for batch in batches(len(source), _MEASURED_AT_ONCE):
        marks = np.frombuffer(source[batch].encode().translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        marks = marks[(np.logical_xor.accumulate(is_quote) == quotes % 2) & ~is_quote]
        quotes += int(np.count_nonzero(is_quote))
        keys += int(np.count_nonzero(marks == ord(":")))
        steps = _STEPS[marks]
        depths = depth + np.cumsum(steps)
        depth += int(steps.sum())
        JSON_DEPTH.check(int(depths.max(initial=0)), name)
        records += int(((depths == 0) & (steps < 0)).sum())
        if not records:
            commas += int(((depths == 1) & (marks == ord(","))).sum())
        ITEMS.check(max(records, commas), name)
    return keys
