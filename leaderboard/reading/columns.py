"""Decides which column holds the ids and which the values. Where two could, it refuses."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.header import is_prose, share_distinct
from leaderboard.formats.names import Role, is_row_index, name_key, role_of, without_role
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import quoted
from leaderboard.formats.table import Column, Expectation, Table
from leaderboard.reading.labels import label_finder

# Names that are as often given to row numbers as to ids.
_COUNTERS = ("index", "idx", "row")
# Names that say whether an answer was right as often as what the right answer is.
_VERDICTS = ("correct", "iscorrect", "istrue")
_PLAINEST = ("label", "labels", "y", "score")


class Columns:
    """A table's columns that have no job yet."""

    def __init__(self, table: Table, expect: Expectation) -> None:
        self.table, self.expect = table, expect
        self.names = table.names
        self.roles = [role_of(name) for name in self.names]
        self.free = [at for at, name in enumerate(self.names) if name or not table.is_empty(at)]
        self.free = self.free or [0]
        self.sample = cache(table.sample)

    def claim(self, column: int) -> int:
        if column in self.free:
            self.free.remove(column)
        return column

    def named(self, column: Column, option: str) -> int:
        return self.claim(self.table.require(column, option))

    def having(self, *roles: Role | None, among: Sequence[int] | None = None) -> list[int]:
        return [at for at in (self.free if among is None else among) if self.roles[at] in roles]

    def called(self, names: Iterable[str]) -> list[int]:
        """The columns with one of these whole names, in the order of the names."""
        keys = dict.fromkeys(map(name_key, names))
        return [at for key in keys for at in self.free if name_key(self.names[at]) == key]

    def is_index(self, column: int) -> bool:
        is_headed = self.table.header is not None and not self.table.is_gathered
        return is_headed and is_row_index(self.names[column])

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
                    raise self._ambiguity([found[code], at], what, "a name of its own")
                if code is not None:
                    found[code] = at
        return found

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
        others = [at for at in self.having(None, "other") if at not in indexes]
        if len(self.free) - len(indexes) > values_needed:
            values = [at for at in self.free if values_needed and self.holds_values(at)]
            for at in others[:1] if self.table.header else others:
                is_distinct = self._repeats(at) <= (slack if at == 0 and slack > 0.1 else 0)
                if is_distinct and self._could_be_ids(at) and values != [at]:
                    return [at]
        return indexes

    def prediction_ids(self, option: Column | None, values_needed: bool = True) -> int | None:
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
        return self.claim(found[0]) if found else None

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
            or [at for at in others if self.names[at] and not self.is_index(at)]
            or plainly
            or named
            or others
            or [at for at in first if self._could_be_ids(at) and not self.holds_values(at)]
        )

    def gold_values(self) -> list[int]:
        """Those that could best be meant, where each value is a cell."""
        columns = [at for at in self.free if not self.is_index(at)] or self.free
        if self.expect.kind == "number":
            columns = [at for at in columns if self.holds_values(at)] or columns
            usual = self.having("score", "label", among=columns)
        else:
            usual = self.having("label", among=columns) or self.having("score", among=columns)
        unnamed = [at for at in self.having(None, among=columns) if not self.is_text(at)]
        gold = [at for at in self.having("gold", among=columns) if not is_prose(self.sample(at))]
        if usual and all(name_key(self.names[at]) in _VERDICTS for at in gold):
            gold = [] if self.having("prediction") else gold + usual
        return gold or usual or self.having("gold", among=columns) or unnamed or columns

    def passed_over(self, chosen: int) -> list[int]:
        """Other columns that could hold the gold, where the chosen one's name leaves a doubt."""
        if self.roles[chosen] == "gold" or name_key(self.names[chosen]) in _PLAINEST:
            return []
        others = [at for at in self.having(None, "label", "score") if not self.is_index(at)]
        if self.expect.kind == "number":
            return list(filter(self.holds_values, others))
        return [at for at in others if share_distinct(self.sample(at)) <= 0.5]

    def predicted_values(self, scores: bool = False) -> list[int]:
        """`scores` prefers probabilities to the labels that were cut from them."""
        columns = [at for at in self.free if not self.is_index(at)] or self.free
        if len(columns) <= 1:
            return columns
        rivals = [at for at in columns if self._may_be_output(at)]
        columns = [at for at in columns if self.roles[at] not in ("id", "gold", "other")] or columns
        fitting = [at for at in columns if self.holds_values(at)]
        if scores:
            graded = [at for at in fitting if self._has_fractions(at)]
            if graded := graded or self.having("score", among=fitting):
                columns = fitting = graded
        if predicted := self.having("prediction", among=columns):
            chosen = [at for at in predicted if at in fitting] or predicted
        elif self.expect.kind == "number":
            chosen = self._numbers_among(fitting, scores)
        else:
            chosen = self.having("label", None, among=fitting) + rivals
            chosen = chosen or self.having("label", among=columns)
        return chosen or fitting or self.having("label", "score", among=columns) or columns

    def _may_be_output(self, column: int) -> bool:
        """Labels under a name such as `result` or `run1`. Those under `label` may be the gold."""
        if self.expect.kind != "label" or self.roles[column] not in ("score", "text", "other"):
            return False
        is_count = any(map(is_number, self.sample(column)))
        is_outcome = name_key(self.names[column]) in ("result", "value")
        return self.holds_values(column) and (is_outcome or not is_count)

    def _numbers_among(self, fitting: list[int], scores: bool) -> list[int]:
        named, unnamed = (
            self.having("score", "label", among=fitting),
            self.having(None, among=fitting),
        )
        if scores or not self.having("score", among=named):
            named += self.having("probability", among=fitting)
        if scores:
            named = self.having("score", "probability", among=named) or named
        # Whole numbers beside a named column of fractions, or beside no name at all, are counts.
        fractions = [at for at in unnamed if self._has_fractions(at)]
        if (scores and self.having("score", among=named)) or any(map(self._has_fractions, named)):
            return named + fractions
        return named + [at for at in unnamed if not self.numbers_the_rows(at)]

    def only(self, columns: list[int], what: str, option: str) -> int:
        if not columns:
            raise InputError(f"{self.table.name}: no column is left for the {what}. Add one.")
        if any(not self._are_equal(at, columns[0]) for at in columns[1:]):
            raise self._ambiguity(columns, what, option)
        return self.claim(columns[0])

    def _ambiguity(self, columns: list[int], what: str, option: str) -> InputError:
        return InputError(
            f"{self.table.name}: cannot tell which column holds the {what}: "
            f"{self.table.titles(columns)}. Name it with {option}, or remove the others."
        )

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

    def _has_fractions(self, column: int) -> bool:
        numbers = read_numbers(self.table.columns[column].sample(1000)).values
        return bool((numbers[np.isfinite(numbers)] % 1).any())

    def numbers_the_rows(self, column: int) -> bool:
        """Whether the column counts from 0 or 1, in any order."""
        if len(self.table) < 3 or not all(map(str.isdecimal, self.sample(column))):
            return False
        numbers = np.sort(read_numbers(self.table.columns[column]).values)
        return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _is_prediction(name: str) -> bool:
    return role_of(name) == "prediction" and without_role(name) != name
