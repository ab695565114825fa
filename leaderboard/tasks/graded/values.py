"""A run's grades as one array: for each item and each grade, what its samples came to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError, suggest
from leaderboard.formats.names import find_key
from leaderboard.formats.problems import counted, listed, quoted
from leaderboard.inference.arrays import Floats, Hashes, Integers, Items
from leaderboard.inference.scales import Limits
from leaderboard.reading.gold import Gold

# `passes` is -1 unless every sample is 0 or 1. An item that was filled in has no samples.
SUMMARY = np.dtype([("mean", "<f8"), ("samples", "<f4"), ("passes", "<f4")])
# The first field is the main grade. It has this name, and no values, where that is in doubt.
UNCHOSEN = "?"


@dataclass(frozen=True, eq=False)
class GradedGold(Gold):
    grade_range: Limits | None = None  # The option's, else that of the gold's harness.
    questions: Hashes | None = None  # Of a log: a hash for each item, or 0 where it does not say.

    def take(self, items: Integers) -> Gold:
        taken = cast(GradedGold, super().take(items))
        return replace(taken, questions=None if self.questions is None else self.questions[items])


def range_of(gold: Gold) -> Limits | None:
    return gold.grade_range if isinstance(gold, GradedGold) else None


def summarise(grades: Mapping[str, Floats], item_of_row: Integers, items: int) -> Items:
    """From a value for each sample, NaN where it has none."""
    values = np.empty(items, [(name, SUMMARY) for name in grades])
    for name, samples in grades.items():
        is_given = ~np.isnan(samples)
        at, given, summary = item_of_row[is_given], samples[is_given], values[name]
        counts, sums = np.bincount(at, minlength=items), np.bincount(at, given, items)
        is_binary = np.bincount(at, (given != 0) & (given != 1), items) == 0
        summary["mean"] = np.where(counts, sums / np.maximum(counts, 1), np.nan)
        summary["samples"], summary["passes"] = counts, np.where(is_binary, sums, -1)
    return values


def names_of(values: Items) -> tuple[str, ...]:
    return values.dtype.names or ()


def grade(values: Items, column: str | None = None) -> Items:
    """The summaries of one grade, by default the main one. Every item must have it."""
    names = [name for name in names_of(values) if name != UNCHOSEN]
    if column is None and names_of(values)[0] == UNCHOSEN:
        raise AmbiguousColumnError(
            f"cannot tell which column holds the grades: {listed(names)}. "
            "Name it with --prediction-column, or in the metric, as mean(column=NAME).",
            "--prediction-column",
            names,
        )
    name = names[0] if column is None else column if column in names else find_key(names, [column])
    if name is None:
        raise InputError(f"it has no grade {quoted(str(column))}. {suggest(str(column), names)}")
    if gaps := int(np.isnan(values[name]["mean"]).sum()):
        raise InputError(
            f"the grade {quoted(name)} is missing for {counted(gaps, 'item')}. "
            "Give it a number for every item, or keep the items that have it with --where."
        )
    return values[name]


def main_means(values: Items) -> Floats:
    """For views of single items, which show the first grade that there is."""
    means: Floats = values[next(name for name in names_of(values) if name != UNCHOSEN)]["mean"]
    return means
