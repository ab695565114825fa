"""The one way from a source to a table."""

from collections.abc import Callable
from dataclasses import replace

from leaderboard.formats import (
    binary,
    conll,
    conllu,
    delimited,
    json,
    lines,
    transcripts,
    trec,
    xlsx,
)
from leaderboard.formats.selection import keep_where, with_joined_ids
from leaderboard.formats.sources import Source, Values
from leaderboard.formats.table import Expectation, Table
from leaderboard.formats.text import Content

# A format gives a table, or None for bytes that are not its own.
Format = Callable[[Content, Expectation], Table | None]

# Tried in order. Those that are not text come first: asking for `Content.text` refuses binary data.
FORMATS: tuple[Format, ...] = (
    binary.read_npy,
    binary.read_parquet,
    xlsx.read,
    json.read,
    conll.read,
    conllu.read,
    trec.read,
    transcripts.read,
    lines.read,
)


def open_table(source: Source, expect: Expectation, skip_lines: int = 0) -> Table:
    table = keep_where(_read(source, expect, skip_lines), expect.where)
    if expect.id_parts:
        return with_joined_ids(table, expect.id_parts, is_gold=expect.items is None)
    return table


def _read(source: Source, expect: Expectation, skip_lines: int) -> Table:
    if isinstance(source, Values) and isinstance(source.values, Table):
        return replace(source.values, notices=list(source.values.notices))
    if isinstance(source, Values):
        return json.read_values(source, expect)
    content = Content(source, skip_lines)
    for read in FORMATS:
        if (table := read(content, expect)) is not None:
            break
    else:
        table = delimited.read(content, expect)  # Any text is some table.
    table.notices[:] = dict.fromkeys([*content.notices, *table.notices])
    return json.with_lists(table) if expect.is_nested and table.delimiter is not None else table
