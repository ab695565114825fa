"""Puts a prediction file's rows in the gold's order, by ids or by what else the two share."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from leaderboard.formats.names import name_key
from leaderboard.formats.numbers import read_numbers
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.strings import Ids
from leaderboard.formats.table import Table
from leaderboard.inference.arrays import Hashes, Integers
from leaderboard.reading.columns import Columns
from leaderboard.reading.labels import label_key
from leaderboard.reading.options import ReadingOptions

_MOST_COMPARED = 10_000
_MOST_COLUMNS = 4
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NUMBERED = re.compile(r"(.*?)(\d{1,40})(\.[A-Za-z]\w{0,4}|\D*)")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+[1-9]\d")
_ROUNDED_REMEDY = (
    "A spreadsheet has rounded long ids, and their digits are lost. Write the file again from "
    "your program, or import the id column as text."
)


def match_ids(
    ids: Ids, gold_ids: Ids, table: Table, problems: Problems, options: ReadingOptions
) -> Integers:
    """For each gold item, its row among `ids`, or -1.

    Repeated ids are problems, and so are unknown and missing ones unless `options` allow them.
    """
    positions = ids.positions_in(gold_ids)
    rows = np.full(len(gold_ids) + 1, -1)  # Unknown ids land in the extra last place.
    rows[positions] = np.arange(len(ids))
    rows = rows[:-1]
    if len(ids) == len(gold_ids) and (rows >= 0).all():
        return rows
    unknown, missing = np.flatnonzero(positions < 0), in_plain_order(gold_ids.take(rows < 0))
    cause = _cause(ids.take(unknown[:5]), missing[:_MOST_COMPARED])
    # Ids that were damaged, or that are all another split's, are no spare rows.
    if not cause and len(unknown) < len(ids):
        unknown = unknown if options.extra == "refuse" else unknown[:0]
        missing = missing if options.missing == "refuse" else []
    problems.add_each(
        unknown,
        lambda row: (table.place(row), f"the id {quoted(ids[row])} is not in the gold."),
        cause or "Use the ids of this split exactly as they were given, and no others.",
    )
    repeats = ids.repeats()
    _add_repeats(ids, repeats[positions[repeats] >= 0], table, problems)
    problems.add_each(
        np.arange(len(missing)),
        lambda at: (None, f"no prediction for the id {quoted(missing[at])}."),
        f"Give one row to each of the gold's {counted(len(gold_ids), 'item')}; "
        f"{len(missing):,} had none.",
    )
    return rows


def in_plain_order(gold_ids: Ids) -> list[str]:
    """For naming items in a refusal. The gold's own order is secret: it may be sorted by label."""
    return sorted(sorted(gold_ids), key=len)


def check_distinct(ids: Ids, table: Table, problems: Problems) -> None:
    """The gold's own ids: each present, and none twice."""
    problems.add_each(
        np.flatnonzero(ids.sizes == 0),
        lambda row: (table.place(row), "the id is empty."),
        "Give every item an id.",
    )
    if rounded := next(filter(_ROUNDED.fullmatch, ids.sample()), None):
        problems.add(None, f"{quoted(rounded)} is no longer an id.", _ROUNDED_REMEDY)
    repeats = ids.repeats()
    _add_repeats(ids, repeats[ids.sizes[repeats] > 0], table, problems)


def _add_repeats(ids: Ids, repeats: Integers, table: Table, problems: Problems) -> None:
    def describe(row: int) -> tuple[str, str]:
        first = table.place(int(np.argmax(ids.hashes == ids.hashes[row])))
        return table.place(row), f"the id {quoted(ids[row])} is repeated from {first}."

    problems.add_each(repeats, describe, "Keep one row for each id.")


def is_counting(ids: Ids) -> bool:
    """Whether the ids count up from 0 or 1, in order."""
    return ids[0] in ("0", "1") and bool((np.diff(read_numbers(ids).values) == 1).all())


def is_out_of_order(ids: Ids) -> bool:
    """Whether the ids differ only in a number, as fairseq's H-7 do, which does not rise."""
    parts = [_NUMBERED.fullmatch(id_[-200:]) for id_ in ids.sample(_MOST_COMPARED)]
    numbers = [int(part[2]) for part in parts if part]
    is_series = len(set(numbers)) == len(parts) and len({(p[1], p[3]) for p in parts if p}) == 1
    return is_series and any(one > other for one, other in pairwise(numbers))


def _cause(unknown: Ids, missing: list[str]) -> str:
    """How ids were probably damaged. They are never repaired, as two ids may differ by no more."""
    if any(map(_ROUNDED.fullmatch, unknown)):
        return _ROUNDED_REMEDY
    alike = {label_key(id_): id_ for id_ in missing} if len(unknown) else {}
    for id_ in unknown:
        if (meant := alike.get(label_key(id_))) is not None:
            lost_zeros = meant.lstrip("0") == id_
            return (
                f"Ids are text and must match exactly: {quoted(id_)} is not {quoted(meant)}. "
                + ("Leading zeros were dropped. " if lost_zeros else "")
                + "Read and write the id column as text, without changing it."
            )
    return ""


@dataclass(frozen=True, eq=False)
class RowKeys:
    """Columns that together tell apart the rows of a gold without ids, and a hash per row."""

    names: tuple[str, ...]
    hashes: Hashes
    contents: tuple[int, ...]  # Of each column in any order, to know it under another name.

    def take(self, items: Integers) -> "RowKeys":
        return replace(self, hashes=self.hashes[items])


def gold_keys(columns: Columns, value_column: int | None) -> RowKeys | None:
    """The fewest named columns that tell most rows apart, such as two words, or user and film."""
    # What follows the values, or is named like them, may be as secret as they are.
    end = len(columns.names) if value_column is None else value_column
    public = [at for at in columns.having(None, "id", "text", "other") if at < end]
    public = [at for at in public if columns.names[at]]
    public.sort(key=lambda at: -len(set(columns.sample(at))))
    for count in range(1, min(len(public), _MOST_COLUMNS) + 1):
        hashes = _joined(columns, public[:count])
        if len(np.unique(hashes)) > 0.9 * len(hashes):
            names = tuple(columns.names[at] for at in public[:count])
            return RowKeys(names, hashes, tuple(_content(columns, at) for at in public[:count]))
    return None


def predicted_keys(columns: Columns, names: Sequence[str]) -> Hashes | None:
    """Of the columns with these names, if the file has them all."""
    found = {name_key(name): at for at, name in enumerate(columns.names)}
    if not all(name_key(name) in found for name in names):
        return None
    return _joined(columns, [found[name_key(name)] for name in names])


def renamed_keys(columns: Columns, keys: RowKeys) -> Hashes | None:
    """Of the columns that hold the same cells as the gold's do, if the file has them all."""
    contents, chosen = {at: _content(columns, at) for at in range(len(columns.names))}, list[int]()
    for content in keys.contents:
        chosen += [at for at in contents if contents[at] == content and at not in chosen][:1]
    return _joined(columns, chosen) if len(chosen) == len(keys.contents) else None


def _content(columns: Columns, at: int) -> int:
    return int(columns.table.columns[at].hashes.sum())


def order_by_content(given: Sequence[Any], wanted: Sequence[Any]) -> list[int] | None:
    """For each wanted item the position of its equal, if the two differ only in order."""
    positions: dict[Any, list[int]] = {}
    for position in reversed(range(len(given))):
        positions.setdefault(given[position], []).append(position)
    order = [positions[item].pop() for item in wanted if positions.get(item)]
    is_shuffle = len(order) == len(wanted) == len(given) and order != sorted(order)
    return order if is_shuffle else None


def lengths_show_order(lengths: Sequence[int]) -> bool:
    """Whether sentences differ enough in length that a shuffle of them would not fit."""
    return 2 * max(Counter(lengths).values()) < len(lengths)


def _joined(columns: Columns, chosen: Sequence[int]) -> Hashes:
    hashes = np.zeros(len(columns.table), np.uint64)
    for at in chosen:
        hashes = hashes * _ODD + columns.table.columns[at].hashes
    return hashes
