"""Decides which column holds the ids and which the values. Where two could, it refuses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError
from leaderboard.formats.header import is_prose, shape_of, share_distinct
from leaderboard.formats.lists import split_list
from leaderboard.formats.names import (
    Role,
    find_key,
    hints_at_output,
    is_confidence,
    is_row_index,
    is_surely_gold,
    name_key,
    role_of,
    whole_role,
    without_role,
    words_of,
)
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import quoted
from leaderboard.formats.table import ColumnKey, Expectation, Table, position_of
from leaderboard.reading.labels import label_finder, plain_pair

# Names that are as often given to row numbers as to ids.
_COUNTERS = ("index", "idx", "row")
_PLAINEST = ("label", "labels", "score")
_CLASS_NAME = re.compile(r"(label|class)[ _]?\d+|__label__\S+", re.IGNORECASE)
# One number among words or units, perhaps with its scale. A date or a file's name is none.
_WORDED_NUMBER = re.compile(
    r"\D{0,40}(?<![\w./:#-])-?\d+([.,]\d+)*( ?(/|out of) ?\d+)?(?!\.\w)\D{0,40}"
)


@dataclass(frozen=True)
class GoldLayout:
    """What predictions may be read by: how the gold's file is laid out, and none of its values."""

    names: tuple[str, ...] = ()
    id_name: str = ""
    value_name: str = ""
    passed_over: tuple[str, ...] = ()  # Columns that could as well have held the values.
    gaps: tuple[int, ...] = ()  # The rows that follow a blank line, in a file of one column.
    id_forms: frozenset[str] = frozenset()  # Of ranking's documents, whatever their grades.


class Columns:
    """A table's columns that have no job yet."""

    def __init__(self, table: Table, expect: Expectation, gold: GoldLayout | None = None) -> None:
        self.table, self.expect, self.gold = table, expect, gold or GoldLayout()
        self.names = table.names
        nouns = [name for name in expect.names if role_of(name) != "other"] + [self.gold.value_name]
        self.whole_roles = [whole_role(name, filter(None, nouns)) for name in self.names]
        self.roles = list(map(_role, self.names, self.whole_roles))
        self.free = [at for at, name in enumerate(self.names) if name or not table.is_empty(at)]
        self.free = self.free or [0]
        self.sample = cache(table.sample)

    def claim(self, column: int) -> int:
        if column in self.free:
            self.free.remove(column)
        return column

    def named(self, column: ColumnKey, option: str) -> int:
        return self.claim(self.table.require(column, option))

    def having(self, *roles: Role | None, among: Sequence[int] | None = None) -> list[int]:
        return [at for at in (self.free if among is None else among) if self.roles[at] in roles]

    def wholly(self, *roles: Role, among: Sequence[int] | None = None) -> list[int]:
        """Those whose whole name has one of the roles. One word may only rule a column out."""
        return [
            at for at in (self.free if among is None else among) if self.whole_roles[at] in roles
        ]

    def called(self, names: Iterable[str]) -> list[int]:
        """The columns with one of these whole names, in the order of the names."""
        keys = dict.fromkeys(map(name_key, names))
        return [at for key in keys for at in self.free if name_key(self.names[at]) == key]

    def is_index(self, column: int) -> bool:
        is_headed = self.table.header is not None and not self.table.is_gathered
        return is_headed and is_row_index(self.names[column])

    def without_index(self, among: Sequence[int] | None = None) -> list[int]:
        return [at for at in (self.free if among is None else among) if not self.is_index(at)]

    def may_only_count(self, column: int) -> bool:
        """Whether its name would suit row numbers, and is not that of the gold's ids."""
        key = name_key(self.names[column])
        is_vague = key in _COUNTERS or bool(self.names[column] and self.roles[column] != "id")
        return self.is_index(column) or (is_vague and key != name_key(self.gold.id_name))

    def is_text(self, column: int) -> bool:
        if self.roles[column] is not None:
            return self.roles[column] == "text"
        return is_prose(self.sample(column))

    def of_labels(self, labels: tuple[str, ...]) -> dict[int, int]:
        """For each label code, the column named after it: `joy`, `prob_joy` or `scores.joy`."""
        finder, found = label_finder(labels), dict[int, int]()
        # Beside `pred_joy`, a column `joy` is the gold that was left in the file.
        is_output = self.expect.items is not None
        predicted = [at for at in self.free if is_output and _is_prediction(self.names[at])]
        for simplify, among in (
            (without_role, predicted),
            (str, self.free),
            (without_role, self.free),
        ):
            named = [(finder.find(simplify(self.names[at])), at) for at in among if self.names[at]]
            taken = set(found.values())
            named = [(code, at) for code, at in named if code not in found and at not in taken]
            for code, at in named:
                if code in found:
                    what = f"label {quoted(labels[code])}"
                    raise InputError(
                        _doubt(self.table, [found[code], at], what, "a name of its own")
                    )
                if code is not None:
                    found[code] = at
        return found

    def score_lists(self, labels: int) -> list[int]:
        """The columns whose every cell is a list with a number for each label."""

        def is_vector(cell: str) -> bool:
            entries = split_list(cell) or ()
            return len(entries) == labels > 1 and all(map(is_number, entries))

        unexplained = self.having(None, "score", "probability")
        return [at for at in unexplained if all(map(is_vector, self.sample(at)))]

    def gold_ids(self, values_needed: bool) -> int | None:
        """The column named as ids; else the first whose cells are all different."""
        if "id" in self.table.declared:
            return self._declared_ids()
        if len(self.free) <= values_needed:
            return None
        named = sorted(self.having("id"), key=lambda at: name_key(self.names[at]) in _COUNTERS)
        found = self.called(["id"]) or [at for at in named if self._is_key(at)]
        found = found or self._likely_ids(named, values_needed)
        return self.claim(found[0]) if found else None

    def _likely_ids(self, named: list[int], values_needed: bool) -> list[int]:
        if not self.expect.is_cell:  # Texts differ from each other as ids do.
            return [0] if self._opens_with_ids() else []
        # A few repeats are a fault in the ids. Many mean a column of groups, such as `doc_id`.
        slack = 0.34 if len(self.free) == 1 + values_needed else 0.1
        if named := [at for at in named if self._repeats(at) <= slack]:
            return named
        indexes = [at for at in self.free if self.is_index(at)]
        others = self.without_index(self.having(None, "other"))
        if len(self.free) - len(indexes) > values_needed:
            values = [at for at in self.free if values_needed and self.holds_values(at)]
            for at in others[:1] if self.table.header else others:
                is_distinct = self._repeats(at) <= (slack if at == 0 and slack > 0.1 else 0)
                if is_distinct and self._could_be_ids(at) and values != [at]:
                    return [at]
        return indexes

    def prediction_ids(self, option: ColumnKey | None, values_needed: bool = True) -> int | None:
        """The column that holds the gold's ids. The option may describe only the gold's file."""
        given = None if option is None or self.table.bare else self.table.find(option)
        if "id" in self.table.declared and given is None:
            return self._declared_ids()
        if len(self.free) <= values_needed:
            return None
        found = {at: self.expect.count_ids(self.sample(at)) for at in self.free}
        if given in found and self.names[given] and found[given] == max(found.values()) > 0:
            return self.claim(given)
        if "id" in self.table.declared:
            return self._declared_ids()
        pool = self._id_candidates([at for at in found if 2 * found[at] > len(self.sample(at))])
        most = max((found[at] for at in pool), default=0)
        best = [at for at in pool if found[at] == most]
        if given in best:
            return self.claim(given)
        if most and len(self.free) > 2:
            return self.only(best, "ids", "--id-column")
        return self.claim(best[0]) if best else None

    def own_ids(self) -> int | None:
        """The column that names or numbers a file's rows, where the gold's ids cannot show it."""
        if "id" in self.table.declared:
            return self._declared_ids()
        found = self.called(["id"]) or self.having("id") or list(filter(self.is_index, self.free))
        is_first = 0 in self.free and not self.table.header
        if not found and is_first and (self._opens_with_ids() or self.numbers_the_rows(0)):
            found = [0]
        if not found and 0 in self.having(None) and self.expect.is_cell:
            is_numbered = len(self.table) > 10 and self.numbers_the_rows(0)
            found = [0] if is_numbered or self._are_codes(0) else []
        return self.claim(found[0]) if found else None

    def _are_codes(self, column: int) -> bool:
        cells = self.sample(column)
        are_distinct = share_distinct(cells) == 1 and not self.holds_values(column)
        return are_distinct and all(shape_of(cell) == "code" for cell in cells)

    def _declared_ids(self) -> int | None:
        column = self.table.declared["id"]
        return None if column is None else self.claim(column)

    def _opens_with_ids(self) -> bool:
        """In a table of texts without a header: a first column of codes, or words before prose."""
        if self.expect.kind != "text" or self.table.header or len(self.names) == 1:
            return False
        firsts, lasts = self.sample(0, 200), self.sample(-1, 200)
        are_codes = all(re.search(r"\d", cell) for cell in firsts)
        return not any(" " in c for c in firsts) and (are_codes or any(" " in c for c in lasts))

    def _is_key(self, column: int) -> bool:
        is_plain = self.expect.is_cell or all(
            isinstance(cell, str) and cell for cell in self.table.values(column)
        )
        return is_plain and not self._repeats(column)

    def _id_candidates(self, matching: list[int]) -> list[int]:
        """Row numbers come last, so that they never stand in for an id column with wrong ids."""
        named = self.having("id")
        plainly = self.called(["id"])
        others = self.having(None, "text", "gold", "other", among=matching)
        first = [] if self.expect.is_nested else self.having(None)[:1]
        if self.expect.kind == "text":
            first = [0] if self._opens_with_ids() else []
        return (
            [at for at in plainly if at in matching]
            or [at for at in named if at in matching and name_key(self.names[at]) not in _COUNTERS]
            or [at for at in self.without_index(others) if self.names[at]]
            or plainly
            or named
            or others
            or [at for at in first if self._could_be_ids(at) and not self.holds_values(at)]
        )

    def gold_values(self) -> list[int]:
        """Those that could best be meant, where each value is a cell."""
        columns = self.without_index() or self.free
        tiers: list[tuple[Role, ...]] = [("label",), ("score",)]
        if self.expect.kind == "number":
            columns = [at for at in columns if self.holds_values(at)] or columns
            tiers = [("label", "score")]
        named = [self.wholly(*t, among=columns) or self.having(*t, among=columns) for t in tiers]
        usual = next(filter(None, named), [])
        gold = [at for at in self.wholly("gold", among=columns) if not is_prose(self.sample(at))]
        # `correct` says whether an answer was right as often as what the right answer is.
        if usual and gold == self.called(["correct"]):
            gold = [] if self.having("prediction") else gold + usual
        rest = [
            at
            for at in self.having(None, "gold", among=columns)
            if not self.is_text(at) and role_of(self.names[at]) != "prediction"
        ]
        return gold or usual or rest or columns

    def passed_over(self, chosen: int) -> list[int]:
        """Other columns that could hold the gold, unless the chosen one's name leaves no doubt."""
        if is_surely_gold(self.names[chosen]):
            return []
        others = self.without_index(self.having(None, "label", "score"))
        if self.expect.kind == "number":
            return list(filter(self.holds_values, others))
        return [at for at in others if share_distinct(self.sample(at)) <= 0.5]

    def is_plainly_named(self, column: int) -> bool:
        return self.whole_roles[column] == "gold" or name_key(self.names[column]) in _PLAINEST

    def predicted_values(self) -> list[int]:
        """The columns named as predictions; else every one that could be the answer."""
        columns = self.without_index() or self.free
        if len(columns) <= 1:
            return columns
        if named := self.having("prediction", among=columns):
            return list(filter(self.holds_values, named)) or named
        open_ = [at for at in columns if not self._has_another_job(at)] or columns
        fitting = list(filter(self.holds_values, open_))
        # A confidence stands beside an answer, and is the answer only for want of another.
        fitting = [at for at in fitting if not self._is_confidence(at)] or fitting
        if any(map(self.could_be_gold, fitting)):
            raw = [at for at in open_ if at not in fitting and self._competes(at, fitting[0])]
            return sorted({*fitting, *raw})
        return fitting or self.having("label", "score", among=open_) or open_

    def _is_confidence(self, column: int) -> bool:
        """Where the answer is itself a number, a probability could as well be that."""
        is_called = is_confidence(self.names[column])
        return self.roles[column] == "probability" and (is_called or self.expect.kind != "number")

    def _competes(self, column: int, answer: int) -> bool:
        """Whether it could be the system's answer in another form, and is not `answer` again."""
        cells, answers = self.sample(column), self.sample(answer)
        names, classes = {cell.rstrip(".") for cell in cells}, len(set(answers))
        numbers = list(map(str, range(classes + 1)))
        if classes > 2:
            are_codes = names in map(set, (numbers[:-1], numbers[1:], ascii_uppercase[:classes]))
        else:
            are_codes = len(names) > 1 and bool(plain_pair(names))
        are_classes = are_codes or all(map(_CLASS_NAME.fullmatch, cells))
        if self.roles[column] == "text" or not are_classes:
            return self.is_raw_output(column)
        is_same = len(set(zip(cells, answers, strict=True))) == len(names) == classes
        return self.is_new(column) and not is_same

    def is_new(self, column: int) -> bool:
        """Whether the gold's file lacks it, so that it is no feature of the items."""
        return not (self.is_index(column) or find_key([self.names[column]], self.gold.names))

    def could_be_gold(self, column: int) -> bool:
        """Whether, by its name, a column of a prediction file could be the gold left in it."""
        return self.roles[column] in ("label", "score") or self.is_named_like_golds(column)

    def is_named_like_golds(self, column: int) -> bool:
        name = self.names[column]
        return bool(name) and name_key(name) == name_key(self.gold.value_name)

    def is_raw_output(self, column: int) -> bool:
        """Whether a column that the gold lacks could be the answer, in a form that is not read."""
        name, cells = self.names[column], self.sample(column)
        if not self.is_new(column) or self.roles[column] == "probability":
            return False
        if hints_at_output(name) or self.roles[column] == "text":
            return hints_at_output(name)
        if self.expect.kind == "number":
            worded = list(filter(_WORDED_NUMBER.fullmatch, cells))
            return 2 * len(worded) > len(cells) and len(set(worded)) > 1
        texts = (re.findall(r"\w+", cell[:1000]) for cell in cells)
        mentions = sum(self.expect.share_of_values(words) > 0 for words in texts)
        is_wording = any(" " in cell for cell in cells) or not re.search(r"\d", "".join(cells))
        return is_wording and mentions > (0.9 if is_prose(cells) else 0.25) * len(cells)

    def _has_another_job(self, column: int) -> bool:
        role, name = self.roles[column], self.names[column]
        if role != "gold" and self.is_named_like_golds(column):
            return False
        if role in ("id", "gold") or not self.holds_values(column):
            return role in ("id", "gold", "other")
        if not any(map(is_number, self.sample(column))):
            return False  # Labels are an answer under any name.
        if self.has_fractions(column):
            return role == "other" and words_of(name)[-1] in ("time", "weight", "timestamp")
        features = self.gold.names[: (*self.gold.names, "").index(self.gold.value_name)]
        is_count = role is None and (find_key([name], features) or self.numbers_the_rows(column))
        return role in ("other", "text") or bool(is_count and self.expect.kind == "number")

    def only(self, columns: list[int], what: str, option: str) -> int:
        if not columns:
            raise InputError(f"{self.table.name}: no column is left for the {what}. Add one.")
        if any(not self._are_equal(at, columns[0]) for at in columns[1:]):
            raise ambiguity(self.table, columns, what, option)
        return self.claim(columns[0])

    def _are_equal(self, one: int, other: int) -> bool:
        return bool(self.table.columns[one].equals(self.table.columns[other]).all())

    def _repeats(self, column: int) -> float:
        if share_distinct(self.sample(column)) < 0.5:
            return 1.0
        return len(self.table.columns[column].repeats()) / len(self.table)

    def _could_be_ids(self, column: int) -> bool:
        cells = self.sample(column)
        has_fractions = all(map(is_number, cells)) and any(re.search("[.,]", c) for c in cells)
        return not has_fractions and not self.is_text(column) and share_distinct(cells) > 0.5

    def holds_values(self, column: int) -> bool:
        return self.expect.share_of_values(self.sample(column)) >= 0.5

    def has_fractions(self, column: int) -> bool:
        numbers = read_numbers(self.table.columns[column].sample(1000)).values
        return bool((numbers[np.isfinite(numbers)] % 1).any())

    def numbers_the_rows(self, column: int) -> bool:
        """Whether the column counts from 0 or 1, in any order."""
        if len(self.table) < 3 or not all(map(str.isdecimal, self.sample(column))):
            return False
        numbers = np.sort(read_numbers(self.table.columns[column]).values)
        return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def ambiguity(table: Table, columns: Sequence[int], what: str, option: str) -> InputError:
    """A refusal that offers the columns to choose from."""
    return AmbiguousColumnError(
        _doubt(table, columns, what, option), option, choices(table, columns)
    )


def choices(table: Table, columns: Sequence[int]) -> list[str]:
    """The columns as an option would name them."""
    names = table.names
    is_clear = [names.count(name) == 1 and name and position_of(name) is None for name in names]
    return [names[at] if is_clear[at] else str(at + 1) for at in columns]


def _doubt(table: Table, columns: Sequence[int], what: str, option: str) -> str:
    return (
        f"{table.name}: cannot tell which column holds the {what}: {table.titles(columns)}. "
        f"Name it with {option}, or remove the others."
    )


def _role(name: str, whole: Role | None) -> Role | None:
    """One word makes no prediction of `pred_std`, and a number makes `run1` a system."""
    role = whole or role_of(name)
    if role == "prediction" and not whole:
        return "text" if role_of(words_of(name)[-1]) == "text" else None
    is_system = role == "other" and re.search(r"(run|team|seed|epoch)\W?_?\d", name.lower())
    return None if is_system else role


def _is_prediction(name: str) -> bool:
    return role_of(name) == "prediction" and without_role(name) != name
