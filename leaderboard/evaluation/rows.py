"""What stands on a board: a system's runs or only a number, and its scores with intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import MetricStats, RunStats, finite
from leaderboard.evaluation.schema import IntervalMethod, Kind, Score
from leaderboard.inference.arrays import Integers
from leaderboard.inference.distributions import Spread, normal_quantile
from leaderboard.inference.estimates import Estimate, mean_of_folds, mean_of_runs
from leaderboard.inference.padding import Padded, bounded_limits, padded_limits
from leaderboard.inference.resampling import percentile_limits
from leaderboard.inference.scales import Limits, wilson
from leaderboard.metrics.base import AdditiveMetric, BoundMetric, MeanOfParts

FLOOR_KINDS = ("trivial", "majority")
UNOFFICIAL = "An organiser marked it unofficial."
OUT_OF_COMPETITION = "It is out of competition."
CONTRASTIVE = "It is a contrastive system."
UNOFFICIAL_TEAM = "An organiser marked its team unofficial."


@dataclass(frozen=True, eq=False)
class Candidate:
    """A row before it is scored: a system's runs, or only numbers."""

    id: int
    name: str
    kind: Kind = "entry"
    team: str | None = None
    runs: Sequence[RunStats] = ()
    # By metric, and used only where there are no runs.
    reported: Mapping[str, float] = field(default_factory=dict)
    standard_errors: Mapping[str, float] = field(default_factory=dict)
    source: str | None = None
    automatic: bool = False
    unranked: str | None = None
    notices: Sequence[str] = ()
    gold_notices: Sequence[str] = ()

    @property
    def is_perfect(self) -> bool:
        """Whether this is the gold itself or its annotators, which no entry is tested against."""
        return self.automatic and self.kind == "upper-bound"


@dataclass(frozen=True, eq=False)
class PooledRuns:
    """A candidate's runs taken together, on one test set."""

    test_set: TestSet
    candidate: Candidate

    @cached_property
    def repeats(self) -> list[list[RunStats]]:
        """The runs of each repeat; one list without cross-validation."""
        runs = self.candidate.runs
        return [[run for run in runs if run.repeat == r] for r in self.test_set.repeats]

    @cached_property
    def runs(self) -> Sequence[RunStats]:
        """Copies of one run say nothing about seeds, so they count as that one run."""
        runs = self.candidate.runs
        return (
            runs[:1] if not self.test_set.folds and len({run.digest for run in runs}) == 1 else runs
        )

    @cached_property
    def missing(self) -> str | None:
        """Which folds or repeats are still to come."""
        for number, runs in enumerate(self.repeats if self.runs else [], start=1):
            of_repeat = f" of repeat {number}" if len(self.repeats) > 1 else ""
            if not runs:
                return f"All folds{of_repeat} are missing."
            if folds := next((run.missing_folds for run in runs if run.missing_folds), ()):
                more = f" and {len(folds) - 5} more" if len(folds) > 5 else ""
                return f"Folds{of_repeat} are missing: {', '.join(folds[:5])}{more}."
        return None

    def value(self, key: str) -> float:
        if not self.runs:
            return self.candidate.reported.get(key, math.nan)
        estimate = self.estimates[key]
        if estimate is None and self.missing:
            return float(np.mean([run.metrics[key].jackknife.value for run in self.runs]))
        return math.nan if estimate is None else estimate.value

    @cached_property
    def estimates(self) -> dict[str, Estimate | None]:
        """None where there is only a number, a fold is missing or the metric is undefined."""
        return {key: self._estimate(key) for key in self.test_set.metrics}

    @property
    def estimate(self) -> Estimate | None:
        return self.estimates[self.test_set.design.primary]

    def only_run(self, key: str) -> MetricStats | None:
        """The run that the exact and resampling methods need, if there is just one."""
        return (
            self.runs[0].metrics[key] if len(self.runs) == 1 and not self.test_set.folds else None
        )

    def padded(self, key: str) -> Padded | None:
        """For a mean that is padded in every run. Folds have an error of their own."""
        each = [padded for run in self.runs if (padded := run.metrics[key].padded) is not None]
        if not each or len(each) < len(self.runs) or self.test_set.folds:
            return None
        return Padded(*np.mean(each, axis=0).tolist())

    def interval_method(self, key: str) -> IntervalMethod | None:
        if (padded := self.padded(key)) is None:
            return None
        if (run := self.only_run(key)) and run.hits is not None:
            return "wilson"
        return "bounded" if padded.is_bounded else "padded"

    @cached_property
    def signatures(self) -> Integers:
        each = np.array([run.signatures for run in self.runs])
        agree = (each == each[0]).all(axis=0)
        combined: Integers = np.where(agree, each[0], each.sum(axis=0, dtype=np.uint32))
        return combined

    @property
    def guessed(self) -> bool:
        return any(run.guessed for run in self.runs)

    def _estimate(self, key: str) -> Estimate | None:
        if not self.runs or self.missing:
            return None
        stats = [run.metrics[key] for run in self.runs]
        if not all(math.isfinite(each.jackknife.value) for each in stats):
            return None
        if not self.test_set.folds:
            trained = self.candidate.kind not in (*FLOOR_KINDS, "upper-bound")
            jackknives = [each.jackknife for each in stats]
            estimate = mean_of_runs(jackknives, trained, self.test_set.subset_freedom(key))
            padded = self.padded(key)
            is_sliced = isinstance(self.test_set.metrics[key], MeanOfParts)
            return replace(estimate, padding=padded.padding) if padded and is_sliced else estimate
        by_repeat = [
            np.array([run.metrics[key].fold_scores for run in runs]) for runs in self.repeats
        ]
        if not all(np.isfinite(scores).all() for scores in by_repeat):
            return None
        return mean_of_folds([scores.mean(axis=0) for scores in by_repeat])


def describe_score(pooled: PooledRuns, key: str) -> Score:
    low, high = score_limits(pooled, key, pooled.test_set.design.alpha / 2) or (None, None)
    score = Score(value=finite(pooled.value(key)), low=finite(low), high=finite(high))
    estimate = pooled.estimates[key]
    if estimate is None:
        return score
    if estimate.over_folds:
        score["fold_mean"] = score["value"]
        score["pooled"] = finite(np.mean([run.metrics[key].jackknife.value for run in pooled.runs]))
    if (sd := finite(_deviation_over_runs(pooled, key, estimate))) is not None:
        score["sd"] = sd
        if estimate.has_error:
            score["test_set_error"] = finite(math.sqrt(estimate.test_set_variance)) or 0.0
    return score


def _deviation_over_runs(pooled: PooledRuns, key: str, estimate: Estimate) -> float | None:
    if min(map(len, pooled.repeats)) < 2:
        return None
    if not estimate.over_folds:
        return math.sqrt(estimate.run_variance)
    by_repeat = (
        np.array([run.metrics[key].fold_scores for run in runs]) for runs in pooled.repeats
    )
    return math.sqrt(np.mean([scores.mean(axis=1).var(ddof=1) for scores in by_repeat]))


def score_spread(estimate: Estimate, metric: BoundMetric) -> Spread:
    return estimate.spread(metric.heavy_tailed, logarithmic=metric.scale.shape == "log")


def score_limits(pooled: PooledRuns, key: str, tail: float) -> Limits | None:
    """Each limit is missed with probability `tail`. None is ever invented for a bare number."""
    test_set, estimate, run = pooled.test_set, pooled.estimates[key], pooled.only_run(key)
    metric = test_set.metrics[key]
    if (
        estimate is None
        or not estimate.has_error
        or (pooled.candidate.is_perfect and not pooled.guessed)
    ):
        return None
    drawn = run and run.draws is not None and percentile_limits(run.draws, estimate.value, tail)
    if drawn:
        return drawn
    plain_share = isinstance(metric, AdditiveMetric) and metric.hits and test_set.items_are_units
    if run and plain_share and not pooled.guessed:
        return wilson(estimate.value, len(test_set.gold), normal_quantile(tail))
    padded = pooled.padded(key)
    if padded and padded.is_bounded:
        return bounded_limits(estimate, padded, tail)
    spread = score_spread(estimate, metric)
    quantile, support = spread.quantile(tail), test_set.support(metric)
    if padded:
        bias = float(np.mean([each.metrics[key].jackknife.bias for each in pooled.runs]))
        return padded_limits(estimate.value, bias, spread, tail, padded.size, metric.scale)
    limits = metric.scale.interval(estimate.value, spread.error, quantile, support)
    if not isinstance(metric, AdditiveMetric) or not metric.class_limits or estimate.over_folds:
        return limits

    # A macro average is biased when classes are small, and its jackknife overlooks a class
    # that happens to be all right or all wrong.
    runs: list[MetricStats] = [each.metrics[key] for each in pooled.runs]
    corrected = min(max(estimate.value - np.mean([each.jackknife.bias for each in runs]), 0.0), 1.0)
    by_class = [metric.class_limits(r.totals, quantile) for r in runs if r.totals is not None]
    intervals = [
        limits,
        metric.scale.interval(float(corrected), spread.error, quantile, support),
        tuple(np.mean(by_class, axis=0).tolist()),
    ]
    ends = [end for interval in intervals if interval for end in interval]
    return max(min(ends), 0.0), min(max(ends), 1.0)
