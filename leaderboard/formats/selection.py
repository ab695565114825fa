"""What options do to any table before a task sees it: keep some rows, and join an id's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import find_key
from leaderboard.formats.problems import counted, listed
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import ColumnKey, Condition, Table, TypedColumns, joined_name, spell
from leaderboard.inference.arrays import Booleans

_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\|"})


def keep_where(table: Table, conditions: Iterable[Condition]) -> Table:
    """A field is a column, or what a comment says of a whole sentence."""
    for condition in conditions:
        if (cells := _cells_of(table, condition.field)) is None:
            continue
        kept = _meets(cells, condition)
        if not kept.any():
            raise InputError(
                f"{table.name}: no row has {condition}. Its values there are "
                f"{listed(sorted(set(cells)))}. Check that this is the right file."
            )
        table.note(f"kept {int(kept.sum()):,} of {counted(len(table), 'row')}, where {condition}")
        table = table.take(np.flatnonzero(kept))
    return table


def check_fields_found(conditions: Iterable[Condition], notices: Sequence[str]) -> None:
    """`notices` are those of all files. A misspelt field would leave every row in."""
    for condition in conditions:
        if not any(notice.endswith(f", where {condition}.") for notice in notices):
            raise InputError(
                f"where is {condition}, but no file has a field {condition.field!r}. "
                "Check its spelling, or leave the condition out."
            )


def _cells_of(table: Table, field: str) -> Strings | None:
    if key := find_key({key: None for said in table.settings for key in said}, [field]):
        cells = [""] * len(table)
        for rows, said in zip(table.blocks, table.settings, strict=True):
            for row in rows:
                cells[row] = spell(said.get(key))
        return Strings.of(cells)
    at = None if table.bare or not find_key(table.names, [field]) else table.find(field)
    return None if at is None else table.columns[at]


def _meets(cells: Strings, condition: Condition) -> Booleans:
    def plain(text: str) -> str:  # Python and JSON spell truth values differently.
        return text.lower() if text.lower() in ("true", "false") else text.strip()

    codes, distinct = cells.factorise()
    values = set(map(plain, condition.values))
    return np.array([(plain(cell) in values) == condition.is_equal for cell in distinct])[codes]


def with_joined_ids(table: Table, parts: Sequence[ColumnKey], is_gold: bool) -> Table:
    """One more column, such as `doc7|3`. Predictions may have their ids in that form already."""
    if is_gold and not table.bare:
        columns = [table.require(part, "--id-column") for part in parts]
    else:
        columns = [at for at in map(table.find, parts) if at is not None]
        if table.bare or not len(columns) == len(parts) < len(table.columns):
            return table
    rows = zip(*(_escaped(table.columns[at]) for at in columns), strict=True)
    ids = Strings.of(["|".join(row) if any(row) else "" for row in rows])
    values = [*map(table.values, range(len(table.columns))), ids]
    return replace(
        table,
        header=(*table.names, joined_name(parts)),
        columns=TypedColumns(values),
        declared={**table.declared, "id": len(values) - 1},
        appended=table.appended + 1,
        id_parts=tuple(columns),
    )


def _escaped(cells: Strings) -> Iterable[str]:
    is_plain = b"|" not in cells.buffer and b"\\" not in cells.buffer
    return cells if is_plain else (cell.translate(_ESCAPES) for cell in cells)
