"""A prediction table, and how its rows line up with the gold's items.

Nothing here looks at a gold value, so no refusal or notice can give one away.
"""

from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.ids import Ids, OptionalIds
from leaderboard.formats.options import ReadingOptions
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.formats.tables import read_table
from leaderboard.inference.arrays import Hashes, Integers, Items
from leaderboard.reading.gold import Gold
from leaderboard.tasks.alignment import in_plain_order, match_ids
from leaderboard.tasks.base import Reading
from leaderboard.tasks.tabular_cells import Cells
from leaderboard.tasks.tabular_columns import Columns, is_counting
from leaderboard.tasks.tabular_keys import predicted_keys, rows_by_keys


class PredictionTable:
    """Open it, read the values from `cells()` or from `columns`, and `finish` with them."""

    def __init__(
        self, source: Source, gold: Gold, options: ReadingOptions, expect: Expectation
    ) -> None:
        self.gold, self.options = gold, options
        gold_ids = None if options.by_line else gold.ids
        named = () if options.prediction_column is None else (options.prediction_column,)
        expect = replace(expect, ids=gold_ids, items=len(gold), columns=named)
        self.table = read_table(source, expect, options.skip_lines)
        self.columns = Columns(self.table, expect)
        self.problems = Problems(self.table.name)
        self.notices = list(self.table.notices)
        self.value_column: int | None = None
        if named and not self.table.bare:
            self.value_column = self.columns.named(named[0], "--prediction-column")
        self.ids: Ids | None = None
        self._rows: Integers | None = None  # Each gold item's row, if not the same.
        if gold_ids is None:
            self._match_by_position()
        else:
            self._rows = self._match_by_id(gold_ids)

    def cells(self, column: int | None = None, scores: bool = False) -> Cells:
        if column is None:
            if self.value_column is None:
                self.value_column = self._choose_values(scores)
            column = self.value_column
        return Cells(self.table.columns[column], self.table, self.ids, self.problems, self.notices)

    def finish(self, values: Items) -> Reading:
        self.problems.refuse_if_any()
        if self.columns.free and self.options.prediction_column is None:
            ignored = self.table.titles(self.columns.free)
            chosen = self.value_column
            read = "" if chosen is None else f"read column {self.table.title(chosen)} and "
            self._note(f"{read}ignored column{'s' * (len(self.columns.free) > 1)} {ignored}")
        ordered = values if self._rows is None else values[self._rows]
        return Reading(ordered, tuple(dict.fromkeys(self.notices)))

    def _choose_values(self, scores: bool) -> int:
        try:
            return self.columns.predicted_values(scores)
        except InputError:
            self.problems.refuse_if_any()  # Rows that do not fit are the plainer fault.
            raise

    def _match_by_id(self, gold_ids: Ids) -> Integers | None:
        column = self.columns.prediction_ids(self.options.id_column, self.value_column is None)
        if column is None:
            self.notices += check_positions(self.table.name, len(self.table), self.gold, False)
            return None
        self.ids = Ids.of(self.table.columns[column])
        rows = match_ids(self.ids, gold_ids, self.table.place, self.problems)
        if self.columns.is_index(column) and is_counting(self.ids) and (np.diff(rows) < 0).any():
            self.problems.add(
                None,
                "the unnamed first column could be ids or only row numbers, and the gold's ids "
                "are in another order.",
                "Write the ids in a column called 'id'.",
            )
        return rows

    def _match_by_position(self) -> None:
        if len(self.table) != len(self.gold):
            mismatch = _count_mismatch(self.table.name, len(self.table), len(self.gold))
            raise InputError("\n".join([mismatch, *self.notices]))
        if not self.options.by_line:
            self._follow_keys()
        if len(self.columns.free) <= (self.value_column is None):
            return
        indexes = [at for at in self.columns.free if self.columns.is_index(at)]
        keys = self.columns.having("id") or indexes
        if not keys and not self.table.header and self.columns.numbers_the_rows(0):
            keys = [0] if 0 in self.columns.free else []
        if keys:
            column = self.columns.claim(keys[0])
            if self._rows is None:
                self._check_order_of_ids(column)

    def _check_order_of_ids(self, column: int) -> None:
        ids = Ids.of(self.table.columns[column])
        if self.options.by_line:
            if self.gold.ids is not None and not ids.equals(self.gold.ids).all():
                self._note("its ids differ from the gold's; rows were matched by position")
            return
        if self.columns.numbers_the_rows(column) and not is_counting(ids):
            self.problems.add(
                None,
                "its rows are numbered out of order, and the gold has no ids to match them by.",
                "Sort the rows into the gold's order; if they are in it, drop the numbers.",
            )
        self._note("the gold has no ids, so rows were matched by position")

    def _follow_keys(self) -> None:
        """Where the gold has no ids, columns that the two files share can show a shuffle."""
        keys, texts = self.gold.keys, self.gold.texts
        mine = None if keys is None else predicted_keys(self.columns, keys.names)
        if keys is not None and mine is not None:
            # A few cells may have been rewritten, so most of them out of place is proof enough.
            is_moved = np.isin(mine, keys.hashes) & (mine != keys.hashes)
            if 2 * is_moved.sum() > len(mine) or _is_shuffle(mine, keys.hashes):
                self._unshuffle(mine, keys.hashes, listed(keys.names))
        elif texts is not None:
            for column in filter(self.columns.is_text, self.columns.free):
                mine, theirs = self.table.columns[column].hashes, Ids.of(texts).hashes
                if _is_shuffle(mine, theirs):
                    self._unshuffle(mine, theirs, "their texts")

    def _unshuffle(self, mine: Hashes, theirs: Hashes, evidence: str) -> None:
        self._rows = rows_by_keys(mine, theirs)
        if self._rows is not None:
            self._note(f"put the rows in the gold's order, by {evidence}")
            return
        self.problems.add(
            self.table.place(int(np.argmax(mine != theirs))),
            f"by {evidence}, the rows are in another order than the gold's, which has no ids.",
            "Keep the order of the items as they were given.",
        )

    def _note(self, repair: str) -> None:
        self.notices.append(f"{self.table.name}: {repair}.")


def _is_shuffle(mine: Hashes, theirs: Hashes) -> bool:
    return bool((mine != theirs).any()) and np.array_equal(np.sort(mine), np.sort(theirs))


def check_positions(name: str, rows: int, gold: Gold, by_line: bool) -> tuple[str, ...]:
    """Refuse predictions without ids, unless their positions can stand for the gold's items."""
    needs_ids = gold.ids is not None and not by_line
    if gold.ids is not None and needs_ids and not isinstance(gold.ids, OptionalIds):
        first = in_plain_order(gold.ids)[0]
        raise InputError(
            f"{name}: found no column with the gold's ids, such as {quoted(first)}. "
            "Give each prediction its id (from Python, in a dict or a Series). If the rows are "
            "in the gold's order, --by-line on the dataset matches them by position."
        )
    if rows != len(gold):
        raise InputError(_count_mismatch(name, rows, len(gold)))
    return (f"{name}: it has no index, so rows were matched by position.",) if needs_ids else ()


def _count_mismatch(name: str, rows: int, items: int) -> str:
    extra = " If the first lines are not predictions, drop them with --skip-lines."
    return (
        f"{name}: {counted(rows, 'prediction')} for the gold's {counted(items, 'item')}. Rows are "
        f"matched by position, so give exactly one for each item.{extra if rows > items else ''}"
    )
