"""The parts, groups, folds and slices that a corrected gold takes over from an earlier one.

They are kept in a JSON file beside the gold's own: for each, a name and a cell per item.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from leaderboard.formats.sources import File
from leaderboard.formats.strings import Ids, Strings
from leaderboard.formats.table import ColumnKey, NoColumnError
from leaderboard.inference.arrays import Items
from leaderboard.reading.gold import Categories, Gold, GoldFiles, categories
from leaderboard.reading.options import ReadingOptions

_ReadGold = Callable[[GoldFiles, ReadingOptions], Gold]
# A column's job, and the name or position that the options give it.
Key = tuple[str, ColumnKey | None]
_PARTS: Key = ("parts", None)


def design_columns(gold: Gold, options: ReadingOptions) -> dict[Key, tuple[str, Items]]:
    """Those that the gold has, each with its title and its cells."""

    def cells(column: Categories) -> Items:
        return np.array(column.names, object)[column.codes]

    found: dict[Key, tuple[str, Items]] = {}
    if gold.parts is not None:
        found[_PARTS] = "Usage", cells(gold.parts)
    if gold.groups is not None:
        found["groups", options.group_column] = "", np.array(list(gold.groups), object)
    for column, folds in zip(options.fold_column, gold.folds, strict=False):
        found["folds", column] = "", cells(folds)
    for column, (title, slices) in zip(options.slice_column, gold.slices.items(), strict=False):
        found["slices", column] = title, cells(slices)
    return found


def read_omitting(
    read: _ReadGold, files: GoldFiles, options: ReadingOptions, known: Collection[Key]
) -> tuple[Gold, list[Key]]:
    """The gold as far as its own file goes, and which of the `known` columns it omits."""
    omitted: list[Key] = []
    while True:
        try:
            gold = read(files, _without(options, omitted))
            break
        except NoColumnError as error:
            lacking = [k for k in known if k[1] == error.column and k in _asked(options)]
            if set(lacking) <= set(omitted):
                raise
            omitted += lacking
    # No option names these two: a Usage column, and the documents that a format marks.
    unnamed = {_PARTS: gold.parts, ("groups", None): gold.groups or options.group_column}
    return gold, omitted + [key for key in known if unnamed.get(key, key) is None]


def write_carried(columns: dict[Key, tuple[str, Items]]) -> File:
    records = [
        {"job": job, "column": column, "title": title, "cells": cells.tolist()}
        for (job, column), (title, cells) in columns.items()
    ]
    return File("carried-over.json", json.dumps(records).encode())


def read_with_carried(read: _ReadGold, files: GoldFiles, options: ReadingOptions) -> Gold:
    if files.carried is None:
        return read(files, options)
    carried = {(each["job"], each["column"]): each for each in json.loads(files.carried.data)}
    gold = read(files, _without(options, carried))
    cells = {key: Strings.of(each["cells"]) for key, each in carried.items()}
    folds, slices = list(gold.folds), list(gold.slices.items())
    for at, column in enumerate(options.fold_column):
        if ("folds", column) in cells:
            folds.insert(at, categories(cells["folds", column]))
    for at, column in enumerate(options.slice_column):
        if (key := ("slices", column)) in cells:
            slices.insert(at, (carried[key]["title"], categories(cells[key])))
    groups = cells.get(("groups", options.group_column))
    return replace(
        gold,
        parts=categories(cells[_PARTS]) if _PARTS in cells else gold.parts,
        groups=gold.groups if groups is None else Ids.of(groups),
        folds=tuple(folds),
        slices=dict(slices),
    )


def _asked(options: ReadingOptions) -> list[Key]:
    return [
        ("groups", options.group_column),
        *(("folds", column) for column in options.fold_column),
        *(("slices", column) for column in options.slice_column),
    ]


def _without(options: ReadingOptions, keys: Collection[Key]) -> ReadingOptions:
    return replace(
        options,
        group_column=None if ("groups", options.group_column) in keys else options.group_column,
        fold_column=tuple(each for each in options.fold_column if ("folds", each) not in keys),
        slice_column=tuple(each for each in options.slice_column if ("slices", each) not in keys),
    )
