"""Where a gold has no ids, other columns may still tell its rows apart, and so reveal a shuffle."""

from collections.abc import Sequence

import numpy as np

from leaderboard.formats.names import name_key
from leaderboard.inference.arrays import Hashes, Integers
from leaderboard.reading.gold import RowKeys
from leaderboard.tasks.tabular_columns import Columns

_MOST_COLUMNS = 4
_ODD = np.uint64(0x9E3779B97F4A7C15)


def gold_keys(columns: Columns, value_column: int | None) -> RowKeys | None:
    """The fewest named columns that tell most rows apart, such as two words, or user and film."""
    # What follows the values, or is named like them, may be as secret as they are.
    end = len(columns.names) if value_column is None else value_column
    public = [at for at in columns.having(None, "id", "text", "other") if at < end]
    public = [at for at in public if columns.names[at]]
    public.sort(key=lambda at: -len(set(columns.samples[at])))
    for count in range(1, min(len(public), _MOST_COLUMNS) + 1):
        hashes = _joined(columns, public[:count])
        if len(np.unique(hashes)) > 0.9 * len(hashes):
            return RowKeys(tuple(columns.names[at] for at in public[:count]), hashes)
    return None


def predicted_keys(columns: Columns, names: Sequence[str]) -> Hashes | None:
    """Of the columns with these names, if the file has them all."""
    found = {name_key(name): at for at, name in enumerate(columns.names)}
    if not all(name_key(name) in found for name in names):
        return None
    return _joined(columns, [found[name_key(name)] for name in names])


def rows_by_keys(mine: Hashes, theirs: Hashes) -> Integers | None:
    """For each of their rows the one of mine with its key, if the keys settle that."""
    my_order, their_order = np.argsort(mine), np.argsort(theirs)
    ordered = mine[my_order]
    if not np.array_equal(ordered, theirs[their_order]) or (ordered[1:] == ordered[:-1]).any():
        return None
    rows = np.empty(len(mine), np.intp)
    rows[their_order] = my_order
    return rows


def _joined(columns: Columns, chosen: Sequence[int]) -> Hashes:
    hashes = np.zeros(len(columns.table), np.uint64)
    for at in chosen:
        hashes = hashes * _ODD + columns.table.columns[at].hashes
    return hashes
