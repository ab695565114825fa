"""Which rows of a table are samples of one item."""

from dataclasses import dataclass, replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.harnesses.suite import QUESTION, SUBTASK, LogTable
from leaderboard.formats.problems import Problems, listed, quoted
from leaderboard.formats.selection import with_joined_ids
from leaderboard.formats.strings import Ids
from leaderboard.formats.table import Expectation, Table
from leaderboard.inference.arrays import Hashes, Integers
from leaderboard.reading.columns import Columns
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.systems import system_column
from leaderboard.reading.values import asked_ids


@dataclass(frozen=True, eq=False)
class Samples:
    rows: Table
    items: Table  # The first row of each item, in their order.
    item_of_row: Integers
    ids: Ids | None = None  # Of `items`, where rows were gathered by them.
    claimed: tuple[int, ...] = ()  # The columns that tell samples and systems apart.

    def questions(self) -> Hashes | None:
        """A hash of each item's question, or 0 where its log does not say."""
        if not isinstance(log := self.items, LogTable):
            return None
        asked = log.columns[log.column(QUESTION)]
        return np.where(asked.sizes > 0, asked.hashes, np.uint64(0))


def gather_samples(table: Table, options: ReadingOptions, expect: Expectation) -> Samples:
    sample = None if options.sample_column is None else table.find(options.sample_column)
    claimed = tuple(at for at in (sample, system_column(table, options)) if at is not None)
    if not claimed:
        return Samples(table, table, np.arange(len(table)))
    table = _with_ids(table, options, expect, claimed)
    cells = Ids.of(table.columns[table.declared["id"] or 0])
    _, firsts, codes = np.unique(cells.factorise()[0], return_index=True, return_inverse=True)
    item_of_row = np.argsort(np.argsort(firsts))[codes]
    if not isinstance(table, LogTable):
        _refuse_repeats(table, cells, item_of_row, claimed)
    firsts = np.sort(firsts)
    items = table if len(firsts) == len(table) else table.take(firsts)
    return Samples(table, items, item_of_row, cells.take(firsts), claimed)


def is_suite(log: LogTable) -> bool:
    return len(set(log.values(log.column(SUBTASK)))) > 1


def check_one_grading(log: LogTable) -> None:
    """Two filters, or two judges, grade the same answers. Their mean is no score of either."""
    if (field := log.harness.grading) is None:
        return
    seen: dict[str, dict[str, None]] = {}
    columns = (log.values(log.column(name)) for name in (SUBTASK, field))
    for subtask, grading in dict.fromkeys(zip(*columns, strict=True)):
        if grading:  # AlpacaEval names no annotator where both answers are the same.
            seen.setdefault(subtask, {})[grading] = None
    for subtask, (first, *others) in seen.items():
        if others:
            where = f"{quoted(subtask)} is" if is_suite(log) else "it is"
            keep = f"{field}!={others[0]}" if is_suite(log) else f"{field}={first}"
            raise InputError(
                f"{log.name}: {where} graded once for each {field} ({listed([first, *others])}), "
                f"and those are never averaged. Keep one, as with --where {quoted(keep, 200)}."
            )


def _with_ids(
    table: Table, options: ReadingOptions, expect: Expectation, claimed: tuple[int, ...]
) -> Table:
    """With a declared column of ids, which no rule for a table's distinct ids would find."""
    asked = asked_ids(options)
    at = None if asked is None else table.find(asked)
    if isinstance(table, LogTable) and not table.id_parts:
        parts = [table.names[at]] if at is not None else list(table.harness.id_fields)
        # One log may be held against the gold of a whole suite.
        in_suite = with_joined_ids(table, [SUBTASK, *parts], is_gold=True)
        if expect.count_ids(in_suite.columns[len(table.columns)]):
            return in_suite
        if is_suite(table) and expect.ids is not None:
            subtasks = listed(dict.fromkeys(table.values(table.column(SUBTASK))))
            raise InputError(
                f"{table.name}: it is a suite of {subtasks}, and the gold is not that suite. "
                "Keep the subtask that is meant, with --where subtask=NAME."
            )
        if is_suite(table):
            return in_suite
        if len(parts) > 1:
            return with_joined_ids(table, parts, is_gold=True)
        at = table.column(parts[0])
    if at is None and asked is not None and expect.items is None:
        at = table.require(asked, "--id-column")
    if at is None:
        columns = Columns(table, expect)
        named = columns.called(["id"]) or columns.having("id")
        found = [each for each in named if each not in claimed]
        if len(found) != 1:
            raise InputError(
                f"{table.name}: an item takes several rows here, so it needs an id. "
                "Name the column of ids with --id-column, once for each of its parts."
            )
        at = found[0]
    return replace(table, declared={**table.declared, "id": at})


def _refuse_repeats(
    table: Table, ids: Ids, item_of_row: Integers, claimed: tuple[int, ...]
) -> None:
    keys = np.column_stack([item_of_row, *(table.columns[at].factorise()[0] for at in claimed)])
    _, firsts = np.unique(keys, axis=0, return_index=True)
    problems = Problems(table.name)
    problems.add_each(
        np.delete(np.arange(len(table)), firsts),
        lambda row: (
            table.place(row),
            f"the id {quoted(ids[row])} is repeated with the same {table.titles(claimed)}.",
        ),
        "Keep one row for each. Samples of an item need --sample-column, and differ in it.",
    )
    problems.refuse_if_any()
