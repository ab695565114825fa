"""Puts a prediction file's rows in the gold's order, or says why they do not fit."""

import re
from collections.abc import Callable

import numpy as np

from leaderboard.formats.ids import Ids
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.inference.arrays import Integers
from leaderboard.reading.labels import label_key

Place = Callable[[int], int | str]

_MOST_COMPARED = 10_000
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+[1-9]\d")
_ROUNDED_REMEDY = (
    "A spreadsheet has rounded long ids, and their digits are lost. Write the file again from "
    "your program, or import the id column as text."
)


def match_ids(ids: Ids, gold_ids: Ids, place: Place, problems: Problems) -> Integers:
    """For each gold item, its row among `ids`. Repeated, unknown and missing ids are problems."""
    positions = ids.positions_in(gold_ids)
    rows = np.full(len(gold_ids) + 1, -1)  # Unknown ids land in the extra last place.
    rows[positions] = np.arange(len(ids))
    rows = rows[:-1]
    if len(ids) == len(gold_ids) and (rows >= 0).all():
        return rows
    unknown, missing = np.flatnonzero(positions < 0), in_plain_order(gold_ids.take(rows < 0))
    cause = _cause(ids.take(unknown[:5]), missing[:_MOST_COMPARED])
    problems.add_each(
        unknown,
        lambda row: (place(row), f"the id {quoted(ids[row])} is not in the gold."),
        cause or "Use the ids of this split exactly as they were given, and no others.",
    )
    repeats = ids.repeats()
    _add_repeats(ids, repeats[positions[repeats] >= 0], place, problems)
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


def check_distinct(ids: Ids, place: Place, problems: Problems) -> None:
    """The gold's own ids: each present, and none twice."""
    problems.add_each(
        np.flatnonzero(ids.sizes == 0),
        lambda row: (place(row), "the id is empty."),
        "Give every item an id.",
    )
    if rounded := next(filter(_ROUNDED.fullmatch, ids.sample()), None):
        problems.add(None, f"{quoted(rounded)} is no longer an id.", _ROUNDED_REMEDY)
    repeats = ids.repeats()
    _add_repeats(ids, repeats[ids.sizes[repeats] > 0], place, problems)


def _add_repeats(ids: Ids, repeats: Integers, place: Place, problems: Problems) -> None:
    def describe(row: int) -> tuple[int | str, str]:
        first = place(int(np.argmax(ids.hashes == ids.hashes[row])))
        where = f"line {first}" if isinstance(first, int) else first
        return place(row), f"the id {quoted(ids[row])} is repeated from {where}."

    problems.add_each(repeats, describe, "Keep one row for each id.")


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
