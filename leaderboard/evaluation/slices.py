"""The first metric on each slice of a test set, with paired differences from the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import RunStats, measure
from leaderboard.evaluation.rows import Candidate, PooledRuns, describe_score
from leaderboard.evaluation.schema import SliceDifference, SliceScore
from leaderboard.evaluation.significance import PairTester
from leaderboard.inference.arrays import Integers
from leaderboard.metrics.base import MeanOfParts
from leaderboard.reading.predictions import Predictions

MOST_SLICES = 200  # Of each column: its largest.
SliceKey = tuple[str, int]  # A column, and the code of one of its values.
SlicedRun = list[RunStats]  # One for each slice; none for a run that lacks folds.


def list_slices(test_set: TestSet, most: int | None = None) -> list[SliceKey]:
    """Every slice that has items, or the `most` largest of each column."""
    keys = []
    for name, column in test_set.gold.slices.items():
        sizes = np.bincount(column.codes)
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)][:most]
        keys += [(name, code) for code in sorted(largest.tolist())]
    return keys


@dataclass(frozen=True, eq=False)
class _Slice:
    column: str
    name: str
    items: Integers
    test_set: TestSet


@dataclass(frozen=True, eq=False)
class SliceScorer:
    """Folds are pooled, and every interval is two-sided."""

    test_set: TestSet
    chosen: Sequence[SliceKey] | None = None  # In place of the largest.

    @property
    def notices(self) -> list[str]:
        return [
            f"Of the {count:,} slices of {name}, only the {MOST_SLICES} largest are listed."
            for name, column in self.test_set.gold.slices.items()
            if (count := len(np.unique(column.codes))) > MOST_SLICES
        ]

    def measure(self, run: Predictions) -> SlicedRun:
        if run.items is not None:
            return []
        return [measure(s.test_set, Predictions(run.values[s.items])) for s in self._slices]

    @np.errstate(all="ignore")
    def score(
        self, rows: Sequence[tuple[Candidate, Sequence[SlicedRun]]]
    ) -> dict[int, list[SliceScore]]:
        """By row id. Each entry is set against each of the other rows that is no entry."""
        measured = [(row, whole) for row, runs in rows if (whole := list(filter(None, runs)))]
        scores: dict[int, list[SliceScore]] = {row.id: [] for row, _ in measured}
        for index, part in enumerate(self._slices):
            pooled = [
                PooledRuns(part.test_set, replace(row, runs=[run[index] for run in runs]))
                for row, runs in measured
            ]
            baselines = [each for each in pooled if each.candidate.kind != "entry"]
            for each in pooled:
                score = SliceScore(
                    column=part.column,
                    slice=part.name,
                    items=len(part.items),
                    score=describe_score(each, part.test_set.design.primary),
                )
                if baselines and each.candidate.kind == "entry":
                    score["differences"] = [_difference(each, other) for other in baselines]
                scores[each.candidate.id].append(score)
        return scores

    @cached_property
    def _slices(self) -> list[_Slice]:
        whole, slices = self.test_set, []
        design, gold = replace(whole.design, one_sided=False), replace(whole.gold, folds=())
        for name, code in self.chosen or list_slices(whole, MOST_SLICES):
            metric, column = whole.primary, gold.slices[name]
            if isinstance(metric, MeanOfParts) and metric.by == name:
                metric = metric.parts[0] if len(metric.parts) == 1 else replace(metric, by=None)
            items = np.flatnonzero(column.codes == code)
            part = TestSet(design, {design.primary: metric}, gold.take(items))
            slices.append(_Slice(name, column.names[code], items, part))
        return slices


def _difference(system: PooledRuns, baseline: PooledRuns) -> SliceDifference:
    return SliceDifference(
        baseline=baseline.candidate.name,
        baseline_id=baseline.candidate.id,
        difference=PairTester(system).difference(baseline),
    )
