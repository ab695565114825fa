"""Items that are more than a cell, such as sentences and rankings, and the sources they come in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, NamedTuple

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.archives import is_workbook, unpack
from leaderboard.formats.json import _OPENING, parse
from leaderboard.formats.limits import ITEMS, check_columns
from leaderboard.formats.names import find_key, name_key, role_of
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import File, Source, Values, to_file
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Column, Expectation, Table, no_items
from leaderboard.formats.text import Content

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz|\.zip)?$", re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_WRAPPERS = (
    "data items records examples results predictions references sentences documents qrels run"
)


class Text(NamedTuple):
    name: str
    text: str
    notices: tuple[str, ...] = ()


class Records(NamedTuple):
    values: list[Any]
    lines: list[int]


def looks_like_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_text(file: File) -> Text:
    content = Content(file)
    return Text(file.name, content.whole_text.decode(), tuple(content.notices))


class Entry(NamedTuple):
    """One item as the file gives it. `fields` holds whatever else is said of it, by name."""

    place: int | str
    value: Any
    id: str | None = None
    fields: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class Entries:
    name: str
    entries: list[Entry]
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.entries:
            raise no_items(self.name)

    @property
    def has_ids(self) -> bool:
        return self.entries[0].id is not None

    def note(self, repair: str) -> None:
        self.notices.append(f"{self.name}: {repair}.")

    def field_names(self) -> list[str]:
        """The names of all fields, in the order in which they first occur."""
        keys = list(dict.fromkeys(key for entry in self.entries for key in entry.fields))
        check_columns(len(keys), self.name)
        return keys

    def key(self, column: Column, option: str) -> str:
        keys = self.field_names()
        return keys[require_column(self.name, keys, column, option)]

    def only(self, choices: Sequence[str], what: str, option: str, *, had_rivals: bool) -> str:
        """The one field that is left to hold `what`. A choice among rivals gets a notice."""
        if len(choices) != 1:
            raise InputError(
                f"{self.name}: cannot tell which of {listed(self.field_names() or choices)} holds "
                f"the {what}. Name it with {option}."
            )
        if had_rivals:
            self.note(f"took the {what} from {quoted(choices[0])}; {option} names another")
        return choices[0]

    def with_values(self, values: Iterable[Any]) -> "Entries":
        pairs = zip(self.entries, values, strict=True)
        return replace(self, entries=[entry._replace(value=value) for entry, value in pairs])


@dataclass(frozen=True, eq=False)
class Lines:
    """Plain text. `first` is the number in the file of the first line kept."""

    name: str
    lines: list[str]
    first: int
    notices: list[str]

    def note(self, repair: str) -> None:
        self.notices.append(f"{self.name}: {repair}.")


def open_source(
    source: Source, skip_lines: int = 0, record_keys: Iterable[str] = ()
) -> Entries | Lines | Table:
    """JSON as entries, with numbers as they are written; a workbook as a table; else lines.

    An object with one of `record_keys` is a single item, not a map from ids to items.
    """
    if isinstance(source, Values):
        # Going through the bytes that `submit` sends gives both ways in one reading.
        text = read_text(to_file(source))._replace(name=source.name)
        return _entries(text, Records(*parse(text.text, text.name)), record_keys)
    file, notices = unpack(source)
    if is_workbook(file):
        return open_table(source, Expectation(), skip_lines)
    text = read_text(file)
    ITEMS.check(text.text.count("\n"), text.name)
    lines = text.text.removesuffix("\n").split("\n") if text.text else []
    if len(lines) == 1 and looks_like_json(text.text):
        skip_lines = 0  # Values sent from Python, whatever the dataset says about its files.
    kept = Lines(text.name, lines[skip_lines:], skip_lines + 1, [*notices, *text.notices])
    kept = _unfenced(kept)
    return _as_json(kept, record_keys) or kept


def _unfenced(lines: Lines) -> Lines:
    """Without the Markdown fence around a file that was pasted from a chat or a page."""
    filled = [at for at, line in enumerate(lines.lines) if line.strip()]
    fences = [at for at in filled if _FENCE.fullmatch(lines.lines[at])]
    if len(filled) < 3 or fences != [filled[0], filled[-1]]:
        return lines
    lines.note("skipped the code fence around it")
    start, end = fences[0] + 1, fences[1]
    return replace(lines, lines=lines.lines[start:end], first=lines.first + start)


def _as_json(lines: Lines, record_keys: Iterable[str]) -> Entries | None:
    start = next((at for at, line in enumerate(lines.lines) if not _is_remark(line)), 0)
    body = "\n".join(lines.lines[start:]).lstrip(" \t")
    is_named = bool(_JSON_NAME.search(lines.name)) and body.startswith(("[", "{", '"'))
    if not (is_named or looks_like_json(body[:4096])):
        return None
    text = Text(lines.name, "\n" * (lines.first - 1 + start) + body, tuple(lines.notices))
    try:
        records = Records(*parse(text.text, text.name))
    except InputError as error:
        # A sentence may well open with "[1]" or "{}".
        if is_named or isinstance(error, TooLargeError) or re.match(r"""[\[\s]*\{\s*["']""", body):
            raise
        return None
    entries = _entries(text, records, record_keys)
    if any(map(str.strip, lines.lines[:start])):
        entries.note("skipped the lines above the JSON")
    return entries


def _is_remark(line: str) -> bool:
    return not line.strip() or line.startswith(("#", "//"))


def _entries(text: Text, records: Records, record_keys: Iterable[str]) -> Entries:
    items: Iterable[tuple[int | str, Any, str | None]]
    document = _unwrapped(records.values[0]) if len(records.values) == 1 else None
    if isinstance(document, list):
        items = ((f"item {at}", value, None) for at, value in enumerate(document, start=1))
    elif isinstance(document, dict) and not _is_record(document, record_keys):
        items = ((f"id {quoted(id_)}", value, id_) for id_, value in document.items())
    else:
        items = ((line, v, None) for line, v in zip(records.lines, records.values, strict=True))
    entries = [
        Entry(place, value, id_, value if isinstance(value, dict) else {})
        for place, value, id_ in items
    ]
    return Entries(text.name, entries, list(text.notices))


def _unwrapped(document: Any) -> Any:
    """The items of a document such as {"model": "x", "predictions": [...]}."""
    if isinstance(document, dict) and "id" not in document:
        holders = [key for key, value in document.items() if isinstance(value, list | dict)]
        if len(holders) == 1 and name_key(holders[0]) in _WRAPPERS.split():
            return document[holders[0]]
    return document


def _is_record(document: dict[str, Any], record_keys: Iterable[str]) -> bool:
    return find_key(document, ("id", *record_keys)) is not None


def table_entries(table: Table) -> Entries:
    """A record for each row."""
    keys = _keys(table.header or [""] * len(table.columns))
    rows = (dict(zip(keys, cells, strict=True)) for cells in zip(*table.columns, strict=True))
    entries = [Entry(table.place(at), row, None, row) for at, row in enumerate(rows)]
    return Entries(table.name, entries, list(table.notices))


def shared_fields(header: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, Any]:
    """The fields of an item that takes several rows. A column that varies gives a list."""
    columns = ([*dict.fromkeys(filter(None, cells))][:2] for cells in zip(*rows, strict=False))
    values = (cells if len(cells) > 1 else "".join(cells) for cells in columns)
    return dict(zip(_keys(header), values, strict=False))


def _keys(header: Sequence[str]) -> list[str]:
    """A column without a name of its own goes by its position."""
    counts = Counter(header)
    return [name if name and counts[name] == 1 else str(at) for at, name in enumerate(header, 1)]


def lines_as_table(lines: Lines, expect: Expectation) -> Table:
    text = "\n" * (lines.first - 1) + "\n".join(lines.lines) + "\n"
    table = open_table(File(lines.name, text.encode()), expect, lines.first - 1)
    return replace(table, notices=[*lines.notices, *table.notices])


def identify(entries: Entries, id_column: Column | None) -> Entries:
    """Take the records' ids from the field that the option names, or from one named like ids."""
    keys = entries.field_names()
    if not keys or (entries.has_ids and id_column is None):
        return entries
    key = _id_key(entries) if id_column is None else entries.key(id_column, "--id-column")
    if key is None:
        return entries
    problems = Problems(entries.name)
    for entry in entries.entries:
        if not isinstance(entry.fields.get(key), str):
            problems.add(entry.place, f"no id in {quoted(key)}.", "Give every item one id.")
    problems.refuse_if_any()
    return replace(entries, entries=[e._replace(id=e.fields[key]) for e in entries.entries])


def _id_key(entries: Entries) -> str | None:
    named = [key for key in entries.field_names() if role_of(key) == "id"]
    # A `doc_id` that repeats says where an item comes from, not which one it is.
    distinct = (
        key
        for key in named
        if all(isinstance(entry.fields.get(key), str) for entry in entries.entries)
        and len({entry.fields[key] for entry in entries.entries}) == len(entries.entries)
    )
    return find_key(named, ["id"]) or next(distinct, None)


def find_column(name: str, header: Sequence[str], column: Column) -> int | None:
    return _headed(name, header).find(column)


def require_column(name: str, header: Sequence[str], column: Column, option: str) -> int:
    return _headed(name, header).require(column, option)


def _headed(name: str, header: Sequence[str]) -> Table:
    return Table(name, tuple(header) if any(header) else None, [Strings.of([])] * len(header))


def note_skipped(lines: Lines, numbers: Sequence[int], kind: str) -> None:
    if numbers:
        first = quoted(lines.lines[numbers[0] - lines.first], 40)
        lines.note(f"skipped {counted(len(numbers), kind)}, from line {numbers[0]} ({first})")
