"""JSON documents and Python values as a table: lists, records, maps, and pandas' orients."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats import squad
from leaderboard.formats.delimited import table_of_rows
from leaderboard.formats.header import shape_of
from leaderboard.formats.names import name_key, role_of
from leaderboard.formats.table import WHOLE_RECORD, Expectation, Table, columns_of, spell

_SEQUENCES = (list, tuple, np.ndarray)


_WRAPPERS = {"data", "results", "items", "rows", "records", "examples", "samples", "annotations"}
# These as often hold something about the items, so they wrap them only where nothing else could.
_LONE_WRAPPERS = {"predictions", "references", "sentences", "documents", "qrels", "run"}

_Columns = dict[str, Sequence[Any]]


def table_of_document(document: Any, name: str, expect: Expectation) -> Table:
    if not isinstance(document, dict):
        return table_of_items(document if isinstance(document, list) else [document], name, expect)
    if _is_series(document):
        ids = list(map(spell, document["index"]))
        return table_of_map(ids, document["data"], name, expect, numbered=True)
    if (columns := _split_orient(document) or _column_orient(document, expect)) is not None:
        return Table.of(name, columns)
    if (key := _wrapped_key(document, expect)) is not None:
        table = table_of_document(document[key], name, expect)
        if len(document) > 1 and "schema" not in document:
            table.note(f"read the items under {key[:60]!r} and skipped the other keys")
        return table
    if _is_record(document, expect):
        return table_of_items([document], name, expect)
    return table_of_map(list(document), list(document.values()), name, expect)


def table_of_items(items: Sequence[Any], name: str, expect: Expectation) -> Table:
    if expect.kind == "text" and squad.holds_questions(items):
        table = Table.of(name, _fields(squad.questions(items, name), name, expect))
        is_gold = expect.items is None and "answers" in table.names
        return replace(table, declared={"value": table.names.index("answers")} if is_gold else {})
    # A tree or a ranking may be an object in one item, and a list in the next.
    if _holds_records(items) and not (expect.is_nested and list in set(map(type, items))):
        _check_records(items, name)
        keys = [str(key) for item in items[:50] for key in item]
        if len(keys) == len(items[:50]) and len(set(keys)) > max(len(keys) // 2, 1):
            # Each record is one entry of a map from id to value.
            ids = [str(key) for item in items for key in item]
            return table_of_map(ids, [v for item in items for v in item.values()], name, expect)
        return Table.of(name, _fields(items, name, expect))
    if _holds_rows(items, expect):
        return replace(table_of_rows(items, name, expect), line_word="item")
    return replace(Table.of(name, {"value": items}), header=None, bare=True)


def table_of_map(
    ids: list[str], values: Sequence[Any], name: str, expect: Expectation, numbered: bool = False
) -> Table:
    """`numbered` ids are an unnamed integer index, which may be no more than row numbers."""
    # An object's keys may be data, as documents or mentions are, and too many for columns.
    is_asked = expect.columns or expect.where or expect.id_parts
    is_whole = expect.kind == "ranking" or (expect.kind == "record" and not is_asked)
    is_bare = is_whole or not _holds_records(values)
    if is_bare:
        fields: _Columns = {"value": values}
    else:
        _check_records(values, name)
        fields = _fields(values, name, expect)
        is_counting = expect.is_cell and ids == list(map(str, range(len(ids))))
        numbered = numbered or is_counting or "id" in map(name_key, fields)
    table = Table.of(name, {"" if numbered else "id": ids} | fields, bare=is_bare)
    if expect.is_cell:
        return table
    return replace(
        table, line_word="id" if len(set(ids)) == len(ids) else "item", declared={"id": 0}
    )


def _is_record(document: dict[str, Any], expect: Expectation) -> bool:
    """Whether the object is a single item, and not a map from ids to items."""
    if expect.is_cell:
        return "id" in document and len(document) > 1 and all(map(expect.is_name, document))
    return any(name_key(key) == "id" or expect.knows(key) for key in islice(document, 100))


def _is_series(document: dict[str, Any]) -> bool:
    """Values under a numbered index, as `submit` sends them."""
    index, data = document.get("index"), document.get("data")
    are_even = isinstance(index, list) and isinstance(data, list) and len(index) == len(data)
    return len(document) == 2 and are_even


def _split_orient(document: dict[str, Any]) -> _Columns | None:
    rows, names = document.get("data"), document.get("columns")
    if not isinstance(rows, list) or not document.keys() <= {"data", "columns", "index", "name"}:
        return None
    index = document.get("index")
    columns: _Columns = {"": index} if isinstance(index, list) and len(index) == len(rows) else {}
    if not isinstance(names, list):
        return columns | {str(document.get("name") or "value"): rows} if columns else None
    if any(not isinstance(row, list) or len(row) != len(names) for row in rows):
        return None
    if len(set(map(str, names))) < len(names):
        return None
    return columns | {str(name): [row[at] for row in rows] for at, name in enumerate(names)}


def _column_orient(document: dict[str, Any], expect: Expectation) -> _Columns | None:
    """Columns under their names: each a list, or a map from the row's index."""
    parts = list(document.values())
    if not parts or expect.count_ids(list(document)[:50]):
        return None
    if not (expect.is_cell or _has_column_of_items(document, expect)):
        return None
    names = [key for key in document if expect.is_name(key) and shape_of(key) == "word"]
    is_named = 2 * len(names) >= len(parts) or any(role_of(key) == "id" for key in names)
    if all(isinstance(part, _SEQUENCES) for part in parts):
        is_even = len({len(part) for part in parts}) == 1
        return document if is_named and is_even and len(parts) > 1 else None
    if not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return None
    index = list(parts[0])
    keys = [str(key) for key in index[:50]]
    is_indexed = all(shape_of(key) != "word" for key in keys) and all(
        shape_of(key) == "word" for key in document
    )
    if not (is_named or is_indexed or expect.count_ids(keys)) or _holds_records(parts[0].values()):
        return None
    return {"": index} | {name: [part[key] for key in index] for name, part in document.items()}


def _holds_records(items: Iterable[Any]) -> bool:
    return isinstance(next(iter(items), None), dict)


def _has_column_of_items(document: dict[str, Any], expect: Expectation) -> bool:
    """Where values are lists, a single record and a map from ids look like columns too."""
    return "id" in document or (not expect.is_nested and all(map(expect.is_name, document)))


def _wrapped_key(document: dict[str, Any], expect: Expectation) -> str | None:
    """The key of the items in a document such as {"model": "x", "predictions": [...]}."""
    if len(document) > 20 or expect.count_ids(list(document)):
        return None
    holders = {k: v for k, v in document.items() if isinstance(v, (dict, *_SEQUENCES)) and len(v)}
    of_records = [k for k, v in holders.items() if isinstance(v, list) and _holds_records(v)]
    wrappers = _WRAPPERS | _LONE_WRAPPERS if len(holders) == 1 or of_records else _WRAPPERS
    named = [key for key in holders if name_key(key) in wrappers]
    if expect.is_nested:  # One item's tags, spans or hits look like a list of items.
        is_item = "id" in document or ("text" in document and any(map(expect.knows, named)))
        named = [] if is_item else named
        of_records = [key for key in of_records if key in named]
    else:
        roles = ("gold", "prediction", "label", "score")
        named += [
            k for k in holders.keys() - named if role_of(k) in roles and shape_of(k) == "word"
        ]
    if len(of_records) == 1:
        return of_records[0]
    is_map = len(holders) == len(document) > 2 or "id" in document
    return named[0] if len(named) == 1 and not is_map else None


def _check_records(items: Sequence[Any], name: str) -> None:
    for at, item in enumerate(items):
        if not isinstance(item, dict):
            raise InputError(
                f"{name}, item {at + 1}: not an object like the first. Give all items one form."
            )


def _holds_rows(items: Sequence[Any], expect: Expectation) -> bool:
    """Whether inner lists are rows, such as [id, value], and not values themselves."""
    if not (expect.is_cell and len(items)):
        return False
    are_lists = all(isinstance(item, _SEQUENCES) and len(item) > 1 for item in items)
    return are_lists and (expect.kind != "labels" or isinstance(items[-1][-1], (set, *_SEQUENCES)))


def _fields(records: Sequence[Any], name: str, expect: Expectation, prefix: str = "") -> _Columns:
    """A column per key. The keys of an inner object make columns too, such as "output.label"."""
    columns: _Columns = {}
    for key, values in columns_of(records, name).items():
        is_inner = not (prefix or expect.is_nested) and all(
            value is None or isinstance(value, dict) for value in values
        )
        if not (is_inner and any(values)):
            columns[f"{prefix}{key}"] = values
            continue
        inner = _fields([value or {} for value in values], name, expect, f"{key}.")
        # SQuAD gives each answer's text with its place.
        is_answer = expect.kind == "text" and f"{key}.text" in inner
        columns |= {str(key): inner[f"{key}.text"]} if is_answer else inner
    return columns | {WHOLE_RECORD: records} if expect.kind == "record" else columns
