"""A split's items with their gold values, as every task holds and reads them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import name_key
from leaderboard.formats.numbers import read_numbers
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import File, Source
from leaderboard.formats.strings import Ids, OptionalIds, Strings
from leaderboard.formats.table import ColumnKey, Expectation, Table
from leaderboard.formats.text import read_text
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.annotators import consensus, find_annotators, is_pattern, read_annotations
from leaderboard.reading.columns import Columns, GoldLayout
from leaderboard.reading.labels import implied_labels, natural_order
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import RowKeys, check_distinct, gold_keys
from leaderboard.reading.values import Cells, TableReader, asked_ids, objects, with_selection

_PARTS = ("public", "private", "ignored")


@dataclass(frozen=True)
class GoldFiles:
    gold: Source
    inputs: Source | None = None
    references: tuple[Source, ...] = ()
    carried: File | None = None  # What a correction takes over from the earlier gold.
    scorer: File | None = None  # A scoring program's folder, as a zip.


@dataclass(frozen=True, eq=False)
class Categories:
    """A column with few distinct values: a code per item into `names`, in natural order."""

    codes: Integers
    names: tuple[str, ...]

    def take(self, items: Integers) -> "Categories":
        return Categories(self.codes[items], self.names)


@dataclass(frozen=True, eq=False)
class Gold:
    """`values` is the task's own; where it holds label codes, they index `labels`."""

    name: str
    values: Items
    ids: Ids | None = None
    labels: tuple[str, ...] = ()
    groups: Ids | None = None
    folds: tuple[Categories, ...] = ()  # One per repeat.
    slices: Mapping[str, Categories] = field(default_factory=dict)
    parts: Categories | None = None  # From a Usage column: "public", "private" or "ignored".
    texts: Items | None = None  # Each item's input, where the files give it.
    notices: tuple[str, ...] = ()
    keys: RowKeys | None = None
    layout: GoldLayout = field(default_factory=GoldLayout)
    annotations: Floats | None = None  # Items by annotators, coded as `values`; NaN for none.

    def __len__(self) -> int:
        return len(self.values)

    def item_name(self, item: int) -> str:
        return self.ids[item] if self.ids is not None else str(item + 1)

    def label(self, code: int) -> str | None:
        """None for the code of an unknown label."""
        return self.labels[code] if code < len(self.labels) else None

    def take(self, items: Integers) -> "Gold":
        return replace(
            self,
            values=self.values[items],
            ids=None if self.ids is None else self.ids.take(items),
            groups=None if self.groups is None else self.groups.take(items),
            folds=tuple(repeat.take(items) for repeat in self.folds),
            slices={name: column.take(items) for name, column in self.slices.items()},
            parts=None if self.parts is None else self.parts.take(items),
            texts=None if self.texts is None else self.texts[items],
            keys=None if self.keys is None else self.keys.take(items),
            annotations=None if self.annotations is None else self.annotations[items],
        )


def gold_expectation(expect: Expectation, options: ReadingOptions) -> Expectation:
    asked = (
        asked_ids(options),
        *(options.gold_columns or [options.gold_column]),
        options.group_column,
        *(each for each in options.annotator_column if not is_pattern(each)),
    )
    named = [c for c in (*asked, *options.fold_column, *options.slice_column) if c is not None]
    return replace(with_selection(expect, options), columns=(*expect.columns, *named))


class GoldReader(TableReader):
    """Reads all of a gold but its values: ids, groups, folds, slices, parts and texts.

    A task opens it, reads the values from the column that it chooses, and finishes with them.
    """

    what, option = "gold values", "--gold-column"

    def __init__(
        self,
        table: Table,
        options: ReadingOptions,
        expect: Expectation,
        inputs: Source | None = None,
        has_values: bool = True,
    ) -> None:
        # Where rows were gathered into items, the task has read its values from the rows.
        is_one = not (table.is_gathered or options.gold_columns)
        super().__init__(table, expect, options.gold_column if is_one else None)
        self.value_columns = [self.columns.named(c, self.option) for c in options.gold_columns]
        if len(set(self.value_columns)) < len(self.value_columns):
            raise InputError(f"{table.name}: {self.option} names a column twice. Give it once.")
        self.inputs, self.options = inputs, options
        self._annotators = find_annotators(table, options.annotator_column)
        if self._annotators and self.value_columns:
            raise InputError(f"{table.name}: annotators go with one gold column, not several.")
        for at in self._annotators:
            self.columns.claim(at)
        has_values = has_values and not self._annotators
        self._groups = None
        self._id_name, self._passed_over = "", list[int]()
        if options.group_column is not None:
            self._groups = Ids.of(self._filled(options.group_column, "--group-column"))
        self._folds = [categories(self._filled(c, "--fold-column")) for c in options.fold_column]
        if not self._folds:
            self._notice_unused_folds()
        self._slices = dict(map(self._read_slices, options.slice_column))
        self._parts = self._read_parts()
        self.ids = self._read_ids(
            has_values and self.value_column is None and not self.value_columns
        )

    @classmethod
    def open(
        cls, files: GoldFiles, options: ReadingOptions, expect: Expectation, has_values: bool = True
    ) -> "GoldReader":
        expect = gold_expectation(expect, options)
        return cls(open_table(files.gold, expect), options, expect, files.inputs, has_values)

    def cells(self) -> Cells:
        """The values, where each is a cell."""
        is_open = self.value_column is None
        column = self.choose(Columns.gold_values)
        if not is_open:
            return self.cells_of(column)
        self._passed_over = others = self.columns.passed_over(column)
        self._check_first_zero()
        if others and not self.columns.is_plainly_named(column):
            self.table.note(
                f"took the gold values from column {self.table.title(column)}, "
                f"not {self.table.titles(others)}; --gold-column names another"
            )
        return self.cells_of(column)

    @property
    def has_only_annotators(self) -> bool:
        """Whether no column is left that could be the gold."""
        columns = self.columns
        others = set(columns.without_index()) - set(columns.having("id"))
        is_left = not all(map(columns.is_text, others))
        return bool(self._annotators) and self.value_column is None and not is_left

    def annotators_labels(self) -> tuple[str, ...]:
        cells = (cell for at in self._annotators for cell in self._scored[0].columns[at])
        return implied_labels(Counter(cells), self.table.name, self.table.note)

    def finish_by_consensus(self, labels: tuple[str, ...] = ()) -> Gold:
        table = self._scored[0]
        annotations = read_annotations(table, self._annotators, labels, self.problems)
        return self.finish(consensus(self.table, annotations, labels), labels)

    def cells_of(self, column: int) -> Cells:
        table, ids = self._scored
        return Cells(table, column, self.problems, ids)

    @cached_property
    def is_ignored(self) -> Booleans:
        """For each row, whether its Usage leaves it out while others are scored."""
        parts = self._parts
        if parts is None or "ignored" not in parts.names or len(parts.names) == 1:
            return np.zeros(len(self.table), bool)
        return np.asarray(parts.codes == parts.names.index("ignored"))

    @cached_property
    def _scored(self) -> tuple[Table, Ids | None]:
        """An ignored row may hold anything, so it borrows the values of a row that is scored."""
        is_ignored, rows = self.is_ignored, np.arange(len(self.table))
        if not is_ignored.any():
            return self.table, self.ids
        rows[is_ignored] = np.resize(rows[~is_ignored], int(is_ignored.sum()))
        return self.table.take(rows), self.ids and self.ids.take(rows)

    def _check_first_zero(self) -> None:
        """pandas heads an unnamed column with 0, which only stands out if no value is 0."""
        table = self.table
        if table.header or table.delimiter is None or len(table.columns) > 1 or len(table) <= 10:
            return
        if table.line_word == "item" or table.columns[0][0] != "0":
            return
        below = np.nan_to_num(read_numbers(table.columns[0][1:]).values)
        counts_on = below.min() == 1 and len(np.unique(below)) == len(below)
        doubt = (
            "0 could be the header that pandas writes. If it is, delete it in every file; if it is "
            "a value, give --gold-column 1"
        )
        if below.all() and not (counts_on or (below % 1).any() or self.options.labels):
            raise InputError(f"{table.name}, {table.place(0)}: the only {doubt}.")
        table.note(f"read {table.place(0)} as an item, but its {doubt}")

    def finish(
        self, values: Items, labels: tuple[str, ...] = (), texts: Sequence[str] | None = None
    ) -> Gold:
        """`texts` are the items' inputs. Where each value is a cell, they are found here."""
        self.problems.refuse_if_any()
        texts = self._read_texts() if self.expect.is_cell else texts
        annotations = None
        if self._annotators:
            annotations = read_annotations(self._scored[0], self._annotators, labels, self.problems)
        names = self.table.names
        has_keys = self.ids is None and not self.expect.is_nested
        return Gold(
            self.table.name,
            values,
            self.ids,
            labels,
            self._groups,
            tuple(self._folds),
            self._slices,
            self._parts,
            objects(texts) if texts is not None and any(texts) else None,
            self.notices(),
            gold_keys(self.columns, self.value_column) if has_keys else None,
            annotations=annotations,
            layout=GoldLayout(
                names,
                self._id_name,
                "" if self.value_column is None or self.table.bare else names[self.value_column],
                tuple(filter(None, (names[at] for at in self._passed_over))),
                self.gaps(),
            ),
        )

    def _read_ids(self, values_needed: bool) -> Ids | None:
        option = asked_ids(self.options)
        is_settled = self.table.is_gathered and self.table.declared["id"] is not None
        if option is None or self.table.bare or is_settled:
            column = self.columns.gold_ids(values_needed)
        else:
            column = self.columns.named(option, "--id-column")
        if column is None:
            if not self._are_texts_distinct(values_needed):
                self._group_by_repeats(self.columns.having("id"))
            return None
        cells, self._id_name = self.single_cells(column), self.table.names[column]
        is_numbered = self.columns.is_index(column) and all(map(str.isdecimal, cells.sample()))
        ids = OptionalIds.of(cells) if is_numbered else Ids.of(cells)
        if (self.options.by_line or is_numbered) and len(ids.repeats()):
            self._group_by_repeats([column])
            return None
        check_distinct(ids, self.table, self.problems)
        return ids

    def _are_texts_distinct(self, values_needed: bool) -> bool:
        """Then each row is an item of its own, and `doc_id` only says where it comes from."""
        texts = self.columns.having("text") if values_needed else []
        return any(not len(self.table.columns[at].repeats()) for at in texts)

    def _group_by_repeats(self, columns: list[int]) -> None:
        """Rows that share an id are not independent, so they are resampled together."""
        # Row numbers start again where files were joined.
        columns = self.columns.without_index(columns)
        if not columns or self._groups is not None or self.expect.is_nested:
            return
        ids = Ids.of(map("|".join, zip(*(self.table.columns[at] for at in columns), strict=True)))
        if 0 < len(ids.repeats()) < len(ids) - 1:
            self._groups = ids
            self.table.note(
                f"the ids in {self.table.titles(columns)} repeat, so rows that share one count as "
                "one group; --group-column or further --id-column say otherwise"
            )

    def _read_slices(self, column: ColumnKey) -> tuple[str, Categories]:
        at = self.table.require(column, "--slice-column")
        # The labels themselves may be the slices.
        if len(self.columns.free) > 1 and self.columns.having("gold", "label", "score") != [at]:
            self.columns.claim(at)
        return self.table.names[at] or f"column {at + 1}", categories(self.single_cells(at))

    def _notice_unused_folds(self) -> None:
        """Out-of-fold predictions that pass for one model's get a test that is too bold."""
        names = (self.columns.names[at] for at in self.columns.free)
        if unused := [name for name in names if re.fullmatch(r"fold\d*", name_key(name))]:
            self.table.note(
                f"the folds in {listed(unused, 3)} are not used. "
                "To score it by cross-validation, give --fold-column"
            )

    def _filled(self, column: ColumnKey, option: str) -> Strings:
        at = self.table.require(column, option)
        # An item may be its own group or fold.
        ids = self.columns.called(["id"]) if self.expect.is_cell else self.columns.having("id")
        if at not in ids:
            self.columns.claim(at)
        cells = self.single_cells(at)
        self.problems.add_each(
            np.flatnonzero(cells.sizes == 0),
            lambda row: (self.table.place(row), f"column {self.table.title(at)} is empty."),
            f"Fill in the column that {option} names for every item.",
        )
        return cells

    def _read_parts(self) -> Categories | None:
        """Kaggle's Usage column. One of that name with none of its values is something else."""
        found = self.columns.called(["usage"])
        # A harness logs its `usage` of tokens, which is no concern of ours.
        if not found or isinstance(self.table.values(found[0])[0], dict):
            return None
        cells = self.single_cells(found[0])
        codes, distinct = cells.factorise()
        words = [name_key(word).removesuffix("test") for word in distinct]
        is_known = np.isin(words, _PARTS)
        if not is_known.any():
            return None
        self.columns.claim(found[0])
        self.problems.add_each(
            np.flatnonzero(~is_known[codes]),
            lambda row: (self.table.place(row), f"the usage is {quoted(cells[row])}."),
            "Each usage must be Public, Private or Ignored.",
        )
        return _recoded(codes, words)

    def _read_texts(self) -> Strings | None:
        """Texts only illustrate reports, so inputs that do not fit are no reason to refuse."""
        if self.inputs is not None:
            try:
                return self._texts_of_inputs(self.inputs)
            except InputError:
                self.table.notices.append(
                    f"{self.inputs.name}: found no text for each item of {self.table.name}, so "
                    "reports do not quote it."
                )
        return _text_column(self.columns)

    def _texts_of_inputs(self, inputs: Source) -> Strings:
        if isinstance(inputs, File) and self.ids is None:
            lines = read_text(inputs).removesuffix("\n").split("\n")
            if len(lines) == len(self.table) and not lines[0].startswith("{"):
                return Strings.of(lines)
        expect = with_selection(Expectation(ids=self.ids), self.options)
        columns = Columns(open_table(inputs, expect), expect)
        at = None if self.ids is None else columns.prediction_ids(asked_ids(self.options))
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


def categories(cells: Strings) -> Categories:
    codes, distinct = cells.factorise()
    return _recoded(codes, [name.strip() or "(empty)" for name in distinct])


def _recoded(codes: Items, names: list[str]) -> Categories:
    ordered = natural_order(names)
    positions = {name: at for at, name in enumerate(ordered)}
    return Categories(np.array([positions[name] for name in names])[codes], ordered)
