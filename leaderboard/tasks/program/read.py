"""Finds the items of a reference, and which of an entry's rows are theirs. It repairs nothing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.folders import files_in
from leaderboard.formats.limits import check_values, count_values
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import counted, listed
from leaderboard.formats.sources import File, Source, to_file
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Integers
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.tasks.program.files import FileRows, FileSet, has_blocks, split_rows
from leaderboard.tasks.program.run import Program, sandbox

_USED_OPTIONS = {"id_column", "group_column", "by_line"}
_MOST_UNMATCHED = 0.1  # Of the reference's rows, as in a list of labels beside the gold.


@dataclass(frozen=True, eq=False)
class _ReferenceFile:
    name: str
    table: FileRows
    items: Integers
    blocks: bool
    read: Gold | None  # Its ids, groups and parts, where our own reader finds the same rows.


@dataclass(frozen=True, eq=False, kw_only=True)
class ProgramGold(Gold):
    program: Program
    tables: Sequence[_ReferenceFile]


def read_reference(files: GoldFiles, options: ReadingOptions) -> ProgramGold:
    if files.scorer is None:
        raise InputError("The task program needs a scoring program. Name its folder as `scorer`.")
    if unused := sorted(set(options.given()) - _USED_OPTIONS):
        raise InputError(
            f"A scoring program reads its own files, so {unused[0]} does not apply. Leave it out."
        )
    source = to_file(files.gold)
    members = files_in(source)
    tables = list(_reference_files(members, options))
    size = max((int(each.items[-1]) + 1 for each in tables), default=1)
    reference = FileSet(members, size, {each.name: (each.table, each.items) for each in tables})
    only = tables[0].read if len(tables) == 1 else None
    if only is None and (
        options.group_column is not None or any(t.read and t.read.parts for t in tables)
    ):
        raise InputError(
            f"{source.name}: groups and a Usage column need a reference that is one table, with a "
            "row for each item. Join its files, or do without."
        )
    taken = f"took the rows of {listed(each.name for each in tables)} as the items"
    notices = [f"{source.name}: {taken if tables else 'has no rows, so scores get no intervals'}."]
    if sandbox() is None:
        notices.append(
            "Bubblewrap is not installed or cannot run here, so the scoring program can use the "
            "network and every file that this account can."
        )
    return ProgramGold(
        source.name,
        reference.items(),
        ids=only.ids if only else None,
        groups=only.groups if only else None,
        parts=only.parts if only else None,
        notices=tuple(notices),
        program=Program.of(files.scorer),
        tables=tables,
    )


def _reference_files(
    members: Mapping[str, bytes], options: ReadingOptions
) -> Iterator[_ReferenceFile]:
    """Files with equally many rows are taken to run in parallel, and lose the same rows."""
    first_items: dict[int, int] = {}
    for name, data in sorted(members.items()):
        table, read = split_rows(name, data, blocks=None), None
        if table is None:
            continue
        try:
            opened = GoldReader.open(GoldFiles(File(name, data)), options, Expectation(), False)
            read = opened.finish(np.zeros(len(opened.table)))
        except InputError:
            if options.given():
                raise
        if read and table.has_lines and len(table.rows) == len(read) + 1:
            table = table.below_header()
        if (count := len(table.rows)) > 1:
            first = first_items.setdefault(count, sum(first_items))
            read = read if read and len(read) == count else None
            yield _ReferenceFile(name, table, first + np.arange(count), has_blocks(data), read)


def read_entry(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    assert isinstance(gold, ProgramGold)
    file = to_file(source)
    members = files_in(file)
    check_values(sum(count_values(d) for d in members.values() if b"\0" not in d), file.name)
    matches = {name: _match(name, data, gold.tables, options) for name, data in members.items()}
    tables = {name: (found.table, found.items) for name, found in matches.items() if found}
    is_matched = np.zeros(len(gold), bool)
    for found in filter(None, matches.values()):
        is_matched[found.reference.items] = True
    entry = FileSet(members, len(gold), tables, unmatched=np.flatnonzero(~is_matched))
    if len(entry.unmatched) <= _MOST_UNMATCHED * len(gold):
        notices = [
            f"{name}: matched with {found.reference.name} by {found.way}, for the intervals."
            for name, found in matches.items()
            if found
        ]
        return Predictions(entry.items(), tuple(notices))
    if gold.parts is not None:
        raise InputError(
            f"{file.name}: this split is scored in parts, so it needs a file with a row for each "
            f"of the {counted(len(gold), 'item')}, by id or by line. Check for missing rows."
        )
    why = "Its rows could not be matched with the reference's, by id or by line"
    entry = replace(entry, tables={}, uncut=why if gold.tables else "The reference has no rows")
    return Predictions(entry.items(), (f"{file.name}: {entry.uncut}, so it gets no interval.",))


@dataclass(frozen=True, eq=False)
class _Match:
    reference: _ReferenceFile
    table: FileRows
    items: Integers
    way: str


def _match(
    name: str, data: bytes, references: Sequence[_ReferenceFile], options: ReadingOptions
) -> _Match | None:
    ways = {each.blocks for each in references}
    tables = {blocks: split_rows(name, data, blocks) for blocks in ways}
    usable = [(each, table) for each in references if (table := tables[each.blocks])]
    usable.sort(key=lambda pair: pair[0].name != name)
    by_id = [] if options.by_line else [_by_id(File(name, data), *pair) for pair in usable]
    if found := list(filter(None, by_id)):
        return max(found, key=_overlap)
    for header in (False, True):
        for reference, table in usable:
            if len(table.rows) - header == len(reference.items) and (table.has_lines or not header):
                rows = table.below_header() if header else table
                return _Match(reference, rows, reference.items, "line")
    return None


def _by_id(file: File, reference: _ReferenceFile, table: FileRows) -> _Match | None:
    """The column with most of the ids. An item may have several rows or none, as programs allow."""
    if reference.read is None or (ids := reference.read.ids) is None:
        return None
    item_of = dict(zip(ids, reference.items.tolist(), strict=True))
    with suppress(InputError):
        read = open_table(file, Expectation(ids=ids))
        if table.has_lines and len(table.rows) == len(read) + 1:
            table = table.below_header()
        cells = max(read.columns, key=lambda column: len(item_of.keys() & set(column)))
        if len(read) == len(table.rows) and 2 * len(item_of.keys() & set(cells)) > len(item_of):
            return _Match(reference, table, np.array([item_of.get(c, -1) for c in cells]), "id")
    return None


def _overlap(match: _Match) -> float:
    shared = len(np.unique(match.items[match.items >= 0]))
    return shared / (len(match.reference.items) + int((match.items < 0).sum()))
