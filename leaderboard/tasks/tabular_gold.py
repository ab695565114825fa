"""Everything in a gold table but its values: ids, groups, folds, slices, parts and texts."""

import re
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.ids import Ids, OptionalIds
from leaderboard.formats.names import name_key
from leaderboard.formats.options import Column, ReadingOptions
from leaderboard.formats.problems import Problems, listed, quoted
from leaderboard.formats.sources import File, Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation
from leaderboard.formats.tables import read_table
from leaderboard.formats.text import read_text
from leaderboard.inference.arrays import Integers, Items
from leaderboard.reading.gold import Categories, Gold, GoldFiles
from leaderboard.reading.labels import natural_order
from leaderboard.tasks.alignment import Place, check_distinct
from leaderboard.tasks.tabular_cells import Cells
from leaderboard.tasks.tabular_columns import Columns
from leaderboard.tasks.tabular_keys import gold_keys

_PARTS = ("public", "private", "ignored")


@dataclass(frozen=True, eq=False)
class _Extras:
    groups: Ids | None
    folds: tuple[Categories, ...]
    slices: dict[str, Categories]
    parts: Categories | None


class GoldTable:
    """Open it, read the values from `cells()` or from `columns`, and `finish` with them."""

    def __init__(
        self,
        files: GoldFiles,
        options: ReadingOptions,
        expect: Expectation,
        has_values: bool = True,
    ) -> None:
        asked = (options.id_column, options.gold_column, options.group_column)
        named = [c for c in (*asked, *options.fold_column, *options.slice_column) if c is not None]
        expect = replace(expect, columns=tuple(named))
        self.inputs, self.options = files.inputs, options
        self.table = read_table(files.gold, expect)
        self.columns = Columns(self.table, expect)
        self.problems = Problems(self.table.name)
        self.notices = list(self.table.notices)
        self.value_column: int | None = None
        if options.gold_column is not None and not self.table.bare:
            self.value_column = self.columns.named(options.gold_column, "--gold-column")
        self._extras = self._read_extras()
        self.ids = self._read_ids(has_values and self.value_column is None)

    def cells(self, column: int | None = None) -> Cells:
        if column is None:
            if self.value_column is None:
                self.value_column = self._choose_values()
            column = self.value_column
        return Cells(self.table.columns[column], self.table, self.ids, self.problems, self.notices)

    def finish(self, values: Items, labels: tuple[str, ...] = ()) -> Gold:
        self.problems.refuse_if_any()
        texts, extras = self._read_texts(), self._extras
        return Gold(
            self.table.name,
            values,
            self.ids,
            labels,
            extras.groups,
            extras.folds,
            extras.slices,
            extras.parts,
            texts,
            tuple(dict.fromkeys(self.notices)),
            gold_keys(self.columns, self.value_column) if self.ids is None else None,
        )

    def _choose_values(self) -> int:
        column = self.columns.gold_values()
        if others := self.columns.passed_over(column):
            self.notices.append(
                f"{self.table.name}: took the gold values from column {self.table.title(column)}, "
                f"not {self.table.titles(others)}; --gold-column names another."
            )
        return column

    def _read_ids(self, values_needed: bool) -> Ids | None:
        option = self.options.id_column
        if option is not None and not self.table.bare:
            column: int | None = self.columns.named(option, "--id-column")
        else:
            column = self.columns.gold_ids(values_needed)
        if column is None:
            return None
        cells = self.table.columns[column]
        is_numbered = self.columns.is_index(column) and all(map(str.isdecimal, cells.sample()))
        ids = OptionalIds.of(cells) if is_numbered else Ids.of(cells)
        if (self.options.by_line or is_numbered) and len(ids.repeats()):
            return None
        check_distinct(ids, self.table.place, self.problems)
        return ids

    def _read_extras(self) -> _Extras:
        options = self.options
        groups = None
        if options.group_column is not None:
            groups = Ids.of(self._filled(options.group_column, "--group-column"))
        folds = tuple(categories(self._filled(c, "--fold-column")) for c in options.fold_column)
        if not folds:
            self._notice_unused_folds()
        slices = {}
        for column in options.slice_column:
            at = self.table.require(column, "--slice-column")
            if len(self.columns.free) > 1:  # The labels themselves may be the slices.
                self._claim_unless_values(at)
            slices[self.columns.names[at] or f"column {at + 1}"] = categories(
                self.table.columns[at]
            )
        return _Extras(groups, folds, slices, self._read_parts())

    def _notice_unused_folds(self) -> None:
        """Out-of-fold predictions that pass for one model's get a test that is too bold."""
        names = (self.columns.names[at] for at in self.columns.free)
        if unused := [name for name in names if re.fullmatch(r"fold\d*", name_key(name))]:
            self.notices.append(
                f"{self.table.name}: the folds in {listed(unused, 3)} are not used. "
                "To score it by cross-validation, give --fold-column."
            )

    def _claim_unless_values(self, column: int) -> None:
        if self.columns.having("gold", "label", "score") != [column]:
            self.columns.claim(column)

    def _filled(self, column: Column, option: str) -> Strings:
        at = self.table.require(column, option)
        if name_key(self.columns.names[at]) != "id":  # An item may be its own group or fold.
            self.columns.claim(at)
        self.problems.add_each(
            np.flatnonzero(self.table.columns[at].sizes == 0),
            lambda row: (self.table.place(row), f"column {self.table.title(at)} is empty."),
            f"Fill in the column that {option} names for every item.",
        )
        return self.table.columns[at]

    def _read_parts(self) -> Categories | None:
        found = [at for at in self.columns.free if name_key(self.columns.names[at]) == "usage"]
        if not found:
            return None
        parts = read_parts(self.table.columns[found[0]], self.table.place, self.problems)
        if parts is not None:
            self.columns.claim(found[0])
        return parts

    def _read_texts(self) -> Items | None:
        """Texts only illustrate reports, so inputs that do not fit are no reason to refuse."""
        texts = _text_column(self.columns)
        if self.inputs is not None:
            try:
                texts = self._texts_of_inputs(self.inputs)
            except InputError:
                self.notices.append(
                    f"{self.inputs.name}: found no text for each item of {self.table.name}, so "
                    "reports do not quote it."
                )
        return None if texts is None else np.fromiter(texts, object, len(texts))

    def _texts_of_inputs(self, inputs: Source) -> Strings:
        if isinstance(inputs, File) and self.ids is None:
            lines = read_text(inputs).text.removesuffix("\n").split("\n")
            if len(lines) == len(self.table) and not lines[0].startswith("{"):
                return Strings.of(lines)
        expect = Expectation(ids=self.ids)
        columns = Columns(read_table(inputs, expect), expect)
        at = None if self.ids is None else columns.prediction_ids(self.options.id_column)
        texts = _text_column(columns)
        if texts is None and len(columns.free) == 1:
            texts = columns.table.columns[columns.free[0]]
        rows: Integers = np.arange(len(columns.table))
        if self.ids is not None and at is not None:
            rows = self.ids.positions_in(Ids.of(columns.table.columns[at]))
        if texts is None or len(rows) != len(self.table) or (rows < 0).any():
            raise InputError(inputs.name)
        return texts.take(rows)


def _text_column(columns: Columns) -> Strings | None:
    found = columns.having("text") or [at for at in columns.free if columns.is_text(at)]
    return columns.table.columns[found[0]] if found else None


def read_parts(cells: Strings, place: Place, problems: Problems) -> Categories | None:
    """Kaggle's Usage column. One of that name with none of its values is something else."""
    codes, distinct = cells.factorise()
    words = [name_key(word).removesuffix("test") for word in distinct]
    is_known = np.isin(words, _PARTS)
    if not is_known.any():
        return None
    problems.add_each(
        np.flatnonzero(~is_known[codes]),
        lambda row: (place(row), f"the usage is {quoted(cells[row])}."),
        "Each usage must be Public, Private or Ignored.",
    )
    return _recoded(codes, words)


def categories(cells: Strings) -> Categories:
    codes, distinct = cells.factorise()
    return _recoded(codes, [name.strip() or "(empty)" for name in distinct])


def _recoded(codes: Items, names: list[str]) -> Categories:
    ordered = natural_order(names)
    positions = {name: at for at, name in enumerate(ordered)}
    return Categories(np.array([positions[name] for name in names])[codes], ordered)
