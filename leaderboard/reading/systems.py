"""Files that hold several systems: a long table, or the logs of several models."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.harnesses.folders import LogFolder, no_logs
from leaderboard.formats.harnesses.suite import MODEL, LogTable, read_suite
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.selection import keep_where
from leaderboard.formats.sources import File, Source, Values, as_source, is_folder
from leaderboard.formats.table import ColumnKey, Table, position_of
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import NUMBERS, conditions


def open_grades(given: object, name: str, options: ReadingOptions) -> Source:
    """As `as_source`. But logs and long tables are read here, once, and only their table kept."""
    asked = _named_columns(options)
    # Columns have positions only in a plain table, so a log is then read as one.
    wants_logs = is_folder(given) or all(position_of(column) is None for column in asked)
    if isinstance(given, str | os.PathLike | File) and wants_logs:
        folder = LogFolder.of(given) if isinstance(given, File) else LogFolder.on_disk(given)
        if (suite := read_suite(folder, list(map(str, asked)))) is not None:
            return Values(suite.name, suite)
        if folder.file is None:
            raise no_logs(str(given))
        given = folder.file
    source = as_source(given, name)
    if options.system_column is None or is_opened(source):
        return source
    expect = replace(NUMBERS, columns=asked)
    return Values(source.name, open_table(source, expect, options.skip_lines))


def is_opened(source: Source) -> bool:
    return isinstance(source, Values) and isinstance(source.values, Table)


def systems_in(source: Source, options: ReadingOptions) -> list[str]:
    """Those that an opened source names."""
    if not (isinstance(source, Values) and is_opened(source)):
        return []
    table = keep_where(replace(source.values, notices=[]), conditions(options))
    at = system_column(table, options)
    return [] if at is None else list(dict.fromkeys(filter(None, table.columns[at])))


def system_column(table: Table, options: ReadingOptions) -> int | None:
    at = None if options.system_column is None else table.find(options.system_column)
    return table.column(MODEL) if at is None and isinstance(table, LogTable) else at


def keep_system(table: Table, options: ReadingOptions) -> Table:
    """The rows of `options.system`, where there are several systems' rows."""
    if (at := system_column(table, options)) is None:
        return table
    codes, distinct = table.columns[at].factorise()
    if len(systems := list(distinct)) == 1:
        return table
    if "" in systems:
        place = table.place(int(np.argmax(codes == systems.index(""))))
        raise InputError(f"{table.name}, {place}: no system is named. Name one in every row.")
    if options.system not in systems:
        raise InputError(
            f"{table.name}: it holds {len(systems):,} systems ({listed(sorted(systems))}), and "
            f"none is {quoted(str(options.system))}. Name the row after the one that is meant."
        )
    return table.take(np.flatnonzero(codes == systems.index(options.system)))


def _named_columns(options: ReadingOptions) -> tuple[ColumnKey, ...]:
    ids = options.id_column if isinstance(options.id_column, tuple) else (options.id_column,)
    named: Sequence[ColumnKey | None] = [
        *ids,
        *(options.prediction_column, options.group_column),
        *(options.sample_column, options.system_column),
        *options.fold_column,
        *options.slice_column,
        *(each.field for each in conditions(options)),
    ]
    return tuple(column for column in named if column is not None)
