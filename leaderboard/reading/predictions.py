"""A prediction table, and how its rows line up with the gold's items.

Nothing here looks at a gold value, so no refusal or notice can give one away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import find_key, is_surely_gold
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Ids, OptionalIds
from leaderboard.formats.table import Expectation, Table
from leaderboard.inference.arrays import Booleans, Hashes, Integers, Items
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import (
    in_plain_order,
    is_counting,
    is_out_of_order,
    match_ids,
    order_by_content,
    predicted_keys,
    renamed_keys,
)
from leaderboard.reading.systems import keep_system, system_column
from leaderboard.reading.values import Candidates, Cells, TableReader, asked_ids, with_selection

_Entry = TypeVar("_Entry")
_UNITS = {"text": "segment", "tags": "sentence", "tree": "sentence"}


@dataclass(frozen=True, eq=False)
class Predictions:
    """Predictions in the gold's order, and the repairs that reading them took.

    An unknown label that counts as wrong has the code `len(gold.labels)`. Objects in `values`
    are arrays, strings, numbers or tuples of them, so that equal predictions hash alike.
    """

    values: Items
    notices: tuple[str, ...] = ()
    items: Integers | None = None  # Which of the gold's, where the values are for some folds only.
    repeat: int = 0  # Of the cross-validation.
    reading: str = ""  # One line: which columns were taken, and how rows were matched.
    filled: int = 0  # How many items of the whole file had no prediction.

    def take(self, items: Integers) -> "Predictions":
        """For a gold of just these items, in this order."""
        if self.items is None:
            return replace(self, values=self.values[items])
        row_of_item = np.full(max(items.max(initial=0), self.items.max(initial=0)) + 1, -1)
        row_of_item[self.items] = np.arange(len(self.items))
        rows = row_of_item[items]
        covered = np.flatnonzero(rows >= 0)
        is_whole = len(covered) == len(items)
        return replace(self, values=self.values[rows[covered]], items=None if is_whole else covered)


def prediction_expectation(expect: Expectation, gold: Gold, options: ReadingOptions) -> Expectation:
    named = (at for at in (options.prediction_column, options.system_column) if at is not None)
    ids = None if options.by_line else gold.ids
    expect = with_selection(expect, options)
    return replace(expect, ids=ids, items=len(gold), columns=(*expect.columns, *named))


class PredictionReader(TableReader):
    """Matches rows to items. A task reads a value for each row, and finishes with them.

    With `by_content`, the task lines up a file whose ids do not, as by its tokens. Where it finds
    no such content, it calls `check_count` and `check_order`.

    Where the options allow items without a prediction, `gold` holds only the others.
    """

    what, option = "predictions", "--prediction-column"

    def __init__(
        self,
        table: Table,
        gold: Gold,
        options: ReadingOptions,
        expect: Expectation,
        by_content: bool = False,
    ) -> None:
        super().__init__(
            table, expect, None if table.is_gathered else options.prediction_column, gold.layout
        )
        self.gold, self.options = gold, options
        if (systems := system_column(table, options)) is not None:
            self.columns.claim(systems)
        self._rows: Integers | None = None  # Each gold item's row, if not the same.
        self._items: Integers | None = None  # Which of the whole gold's are in `self.gold`.
        self._matched = "by position"
        self._had_job = set(range(len(table.columns))) - {*self.columns.free, self.value_column}
        if gold.ids is not None and not options.by_line:
            self._match_by_id(gold.ids)
        if self.ids is None and not by_content:
            self._match_by_position()

    @classmethod
    def open(
        cls, source: Source, gold: Gold, options: ReadingOptions, expect: Expectation
    ) -> "PredictionReader":
        expect = prediction_expectation(expect, gold, options)
        table = keep_system(open_table(source, expect, options.skip_lines), options)
        return cls(table, gold, options, expect)

    def cells(self) -> Cells:
        """The values, where each is a cell."""
        return self.cells_of(self.choose(Columns.predicted_values))

    def choose(self, candidates: Candidates) -> int:
        is_open = self.value_column is None
        column, kind = super().choose(candidates), self.expect.kind
        layout, name = self.gold.layout, self.table.names[column]
        if is_open and not self.table.bare and find_key([name], layout.passed_over):
            raise InputError(
                f"{self.table.name}: it predicts {quoted(name)}, but the gold values were taken "
                f"from the gold's column {quoted(layout.value_name)}. Whoever provides the gold "
                "settles which is meant with --gold-column."
            )
        if is_open and self.option == PredictionReader.option:
            self.check_not_gold(column)
        if self.options.missing != "refuse" and not self.expect.is_nested:
            if kind in ("label", "number"):
                is_given = self.table.columns[column].sizes > 0
            else:  # An empty text or set is a prediction.
                is_given = np.array([value is not None for value in self.table.values(column)])
            if is_given.any() and not is_given.all():
                self._keep(self._in_order(is_given))
        return column

    def check_not_gold(self, column: int) -> None:
        """People do copy the gold's header. Under another name for gold, it is likely the gold."""
        name = self.table.names[column]
        doubt = f"column {quoted(name)} is named as the gold"
        if not is_surely_gold(name):
            return
        if not self.columns.is_named_like_golds(column):
            remedy = f"If it holds the predictions, rename it, or name it with {self.option}."
            raise self.doubted(column, f"{doubt}. {remedy}")
        self.table.note(f"{doubt}, and was read as the predictions")

    def ordered(self, entries: Sequence[_Entry]) -> list[_Entry]:
        """One entry for each row, in the gold's order."""
        self.problems.refuse_if_any()
        return list(entries) if self._rows is None else [entries[r] for r in self._rows.tolist()]

    def check_count(self) -> None:
        if self.ids is None:
            table, unit = self.table, _UNITS.get(self.expect.kind)
            hints = list(table.notices)
            if len(table) == len(self.gold) + 1 and not table.header and table.columns[0][0] == "0":
                hints.append("Its first line, 0, looks like the header that pandas writes.")
            _check_count(table.name, len(table), self.gold, unit, hints)

    def check_order(self, is_shown: bool = False) -> None:
        """Rows that are matched by position may have ids that speak against it."""
        if self.gold.ids is not None and not self.options.by_line:
            return
        has_room = len(self.columns.free) > (self.value_column is None)
        if has_room and (column := self.columns.own_ids()) is not None:
            self._had_job.add(column)
            if self._rows is None:
                self._check_order_of_ids(column, is_shown)

    def finish(self, values: Items) -> Predictions:
        self.problems.refuse_if_any()
        free, chosen = self.columns.free, self.value_column
        if free and self.options.prediction_column is None and not self.expect.is_nested:
            read = "" if chosen is None else f"read column {self.table.title(chosen)} and "
            self.table.note(f"{read}ignored {_columns(self.table, free)}")
        return self.result(self._in_order(values))

    def result(self, ordered: Items, content: str | None = None) -> Predictions:
        """From values in the gold's order. `content` is what lined up a file that has no ids."""
        table, matched = self.table, self._matched
        taken = sorted(set(range(len(table.columns))) - {*self.columns.free, *self._had_job})
        columns = "as they stand" if table.bare or not taken else f"from {_columns(table, taken)}"
        if content and self.ids is None:
            matched = f"by {content}"
        reading = describe_reading(table.name, columns, matched)
        return Predictions(ordered, self.notices(), self._items, reading=reading)

    def _in_order(self, values: Items) -> Items:
        return values if self._rows is None else values[self._rows]

    def _keep(self, is_predicted: Booleans) -> None:
        """Narrow the gold to these of its items, and a table of plain cells to their rows."""
        self.problems.refuse_if_any()
        kept = np.flatnonzero(is_predicted)
        self._rows = kept if self._rows is None else self._rows[kept]
        if len(kept) < len(self.gold):
            self.gold = self.gold.take(kept)
            self._items = kept if self._items is None else self._items[kept]
        if len(kept) < len(self.table) and not self.expect.is_nested:
            rows, self._rows = np.unique(self._rows, return_inverse=True)
            self.table, free = self.table.take(rows), self.columns.free
            self.ids = None if self.ids is None else self.ids.take(rows)
            self.columns = Columns(self.table, self.expect, self.gold.layout)
            self.columns.free = free

    def _match_by_id(self, gold_ids: Ids) -> None:
        column = self.columns.prediction_ids(asked_ids(self.options), self.value_column is None)
        if column is None:
            return
        self.ids = ids = Ids.of(self.single_cells(column))
        self._rows = match_ids(ids, gold_ids, self.table, self.problems, self.options)
        self._had_job.add(column)
        is_own = not self.table.bare and column < self.table.own_width
        named = list(self.table.id_parts) or [column] * is_own
        self._matched = f"by the ids in {_columns(self.table, named)}" if named else "by id"
        found = self._rows[self._rows >= 0]
        is_named = self.table.names[column] == self.options.id_column
        may_count = self.columns.may_only_count(column) and not is_named
        if may_count and is_counting(ids) and (np.diff(found) < 0).any():
            self.problems.add(
                None,
                f"column {self.table.title(column)} could be ids or only row numbers, and the "
                "gold's ids are in another order.",
                "Write the ids in a column called 'id'.",
            )
        if not self.problems.count and not len(ids) == len(found) == len(gold_ids):
            if extra := len(ids) - len(found):
                self.table.note(f"ignored {counted(extra, 'row')} whose id the gold lacks")
            self._keep(self._rows >= 0)

    def _match_by_position(self) -> None:
        self.table.notices.extend(_check_ids_may_lack(self.table.name, self.gold, self.options))
        self.check_count()
        self._check_gaps()
        has_keys = self.gold.ids is None and not self.options.by_line
        self.check_order(is_shown=has_keys and (self._follow_keys() or self._check_renamed_keys()))

    def _check_gaps(self) -> None:
        """A blank line in each file may be an item without a value. Skipping both shifts rows."""
        mine, theirs = set(self.gaps()), set(self.gold.layout.gaps)
        if mine and theirs and mine != theirs:
            self.problems.add(
                self.table.place(min(mine - theirs or mine)),
                "a blank line stands above, and the gold has its own at another place.",
                "Give every item a value on a line of its own, and leave no line blank.",
            )

    def _check_renamed_keys(self) -> bool:
        """Whether the gold's columns, under other names, show the rows to be in its order."""
        keys = self.gold.keys
        if keys is None or self._rows is not None or self.problems.count:
            return False
        if (mine := renamed_keys(self.columns, keys)) is None:
            return False
        if _is_shuffle(mine, keys.hashes):
            self.problems.add(
                self.table.place(int(np.argmax(mine != keys.hashes))),
                f"columns like the gold's {listed(keys.names)} show the rows in another order.",
                "Give those columns the gold's names, or keep the order of the items.",
            )
        return np.array_equal(mine, keys.hashes)

    def _check_order_of_ids(self, column: int, is_shown: bool) -> None:
        """`is_shown` says that other columns have shown the order to be the gold's."""
        ids = Ids.of(self.single_cells(column))
        if self.options.by_line:
            if self.gold.ids is not None and not ids.equals(self.gold.ids).all():
                self.table.note("its ids differ from the gold's; rows were matched by position")
            return
        if self.columns.numbers_the_rows(column):
            is_shuffled = not is_counting(ids)
        else:  # pandas leaves its index, unsorted, on a sample of rows.
            is_shuffled = not (is_shown or self.columns.is_index(column)) and is_out_of_order(ids)
        if is_shuffled:
            self.problems.add(
                None,
                "its rows are numbered out of order, and the gold has no ids to match them by.",
                "Sort the rows into the gold's order; if they are in it, drop the numbers. "
                "On the dataset, --by-line takes them as they stand.",
            )
        self.table.note("the gold has no ids, so rows were matched by position")

    def _follow_keys(self) -> bool:
        """Where the gold has no ids, columns that both files have can show the order."""
        keys, texts = self.gold.keys, self.gold.texts
        mine = None if keys is None else predicted_keys(self.columns, keys.names)
        if keys is not None and mine is not None:
            # A few cells may have been rewritten, so most of them out of place is proof enough.
            is_moved = np.isin(mine, keys.hashes) & (mine != keys.hashes)
            if 2 * is_moved.sum() > len(mine) or _is_shuffle(mine, keys.hashes):
                self._unshuffle(mine, keys.hashes, listed(keys.names))
            return bool(2 * (mine == keys.hashes).sum() > len(mine))
        if texts is None or self.table.bare:
            return False
        theirs = Ids.of(texts).hashes
        for column in self.columns.free:
            if self.columns.is_text(column) or self.expect.knows(self.table.names[column]):
                mine = self.table.columns[column].hashes
                if np.array_equal(mine, theirs):
                    return True
                if _is_shuffle(mine, theirs):
                    self._unshuffle(mine, theirs, "their texts")
                    break
        return False

    def _unshuffle(self, mine: Hashes, theirs: Hashes, evidence: str) -> None:
        rows = order_by_content(mine.tolist(), theirs.tolist())
        # Two texts made from one input are alike for scoring. Two labels given to it are not.
        is_settled = self.expect.kind == "text" or len(np.unique(mine)) == len(mine)
        if rows is not None and is_settled:
            self._rows, self._matched = np.array(rows), f"by {evidence}"
            self.table.note(f"put the rows in the gold's order, by {evidence}")
            return
        self.problems.add(
            self.table.place(int(np.argmax(mine != theirs))),
            f"by {evidence}, the rows are in another order than the gold's, which has no ids.",
            "Keep the order of the items as they were given.",
        )


def describe_reading(name: str, columns: str, matched: str) -> str:
    return f"{name}: took the predictions {columns}, and matched them {matched}."


def _columns(table: Table, columns: Sequence[int]) -> str:
    return f"column{'s' * (len(columns) > 1)} {table.titles(columns)}"


def _is_shuffle(mine: Hashes, theirs: Hashes) -> bool:
    return bool((mine != theirs).any()) and np.array_equal(np.sort(mine), np.sort(theirs))


def by_position(
    values: Items, source: Source, gold: Gold, options: ReadingOptions, *notices: str
) -> Predictions:
    """The predictions of a plain array, which needs no table."""
    notices = _check_ids_may_lack(source.name, gold, options) + notices
    _check_count(source.name, len(values), gold)
    reading = describe_reading(source.name, "as they stand", "by position")
    return Predictions(values, notices, reading=reading)


def _check_ids_may_lack(name: str, gold: Gold, options: ReadingOptions) -> tuple[str, ...]:
    """Refuse predictions without ids, unless their positions can stand for the gold's items."""
    if gold.ids is None or options.by_line:
        return ()
    if isinstance(gold.ids, OptionalIds):
        return (f"{name}: it has no index, so rows were matched by position.",)
    first = quoted(in_plain_order(gold.ids)[0])
    if isinstance(options.id_column, tuple):
        raise InputError(
            f"{name}: an id is made of the columns {listed(map(str, options.id_column))}. "
            f"Give each of them, or one column 'id' with ids such as {first}."
        )
    raise InputError(
        f"{name}: found no column with the gold's ids, such as {first}. "
        "Give each prediction its id (from Python, in a dict or a Series). If the rows are "
        "in the gold's order, --by-line on the dataset matches them by position."
    )


def _check_count(
    name: str, rows: int, gold: Gold, unit: str | None = None, repairs: Sequence[str] = ()
) -> None:
    if rows != len(gold):
        extra = " If the first lines are not predictions, drop them with --skip-lines."
        if gold.layout.gaps:
            extra = " The gold has blank lines, which are no items: leave out their predictions."
        mismatch = (
            f"{name}: {counted(rows, unit or 'prediction')} for the gold's "
            f"{counted(len(gold), unit or 'item')}. Rows are matched by position, so give exactly "
            f"one for each {unit or 'item'}.{extra if rows > len(gold) else ''}"
        )
        raise InputError("\n".join([mismatch, *repairs]))
