"""A row's scores with their intervals."""

import math

import numpy as np

from leaderboard.evaluation.contenders import Entrant
from leaderboard.evaluation.measurement import Measured, finite
from leaderboard.evaluation.shapes import Score
from leaderboard.inference.bootstrap import percentile_limits
from leaderboard.inference.estimates import Estimate
from leaderboard.inference.scales import Limits, wilson
from leaderboard.inference.student import Spread, normal_quantile
from leaderboard.metrics.base import AdditiveMetric, BoundMetric


def describe_score(entrant: Entrant, key: str) -> Score:
    low, high = score_limits(entrant, key, entrant.sample.design.alpha / 2) or (None, None)
    score = Score(value=finite(entrant.value(key)), low=finite(low), high=finite(high))
    estimate = entrant.estimates[key]
    if estimate is None:
        return score
    if estimate.over_folds:
        score["fold_mean"] = score["value"]
        score["pooled"] = finite(
            np.mean([run.metrics[key].jackknife.value for run in entrant.runs])
        )
    if (sd := finite(_deviation_over_runs(entrant, key, estimate))) is not None:
        score["sd"] = sd
        score["test_set_error"] = finite(math.sqrt(estimate.test_set_variance)) or 0.0
    return score


def _deviation_over_runs(entrant: Entrant, key: str, estimate: Estimate) -> float | None:
    if min(map(len, entrant.repeats)) < 2:
        return None
    if not estimate.over_folds:
        return math.sqrt(estimate.run_variance)
    by_repeat = (
        np.array([run.metrics[key].fold_scores for run in runs]) for runs in entrant.repeats
    )
    return math.sqrt(np.mean([scores.mean(axis=1).var(ddof=1) for scores in by_repeat]))


def score_spread(estimate: Estimate, metric: BoundMetric) -> Spread:
    return estimate.spread(metric.heavy_tailed, logarithmic=metric.scale.shape == "log")


def score_limits(entrant: Entrant, key: str, tail: float) -> Limits | None:
    """Each limit is missed with probability `tail`. None is ever invented for a bare number."""
    sample, estimate, run = entrant.sample, entrant.estimates[key], entrant.only_run(key)
    metric = sample.metrics[key]
    if estimate is None or entrant.contender.is_perfect:
        return None
    drawn = run and run.draws is not None and percentile_limits(run.draws, estimate.value, tail)
    if drawn:
        return drawn
    plain_share = isinstance(metric, AdditiveMetric) and metric.hits and sample.items_are_units
    if run and plain_share and not entrant.guessed:
        return wilson(estimate.value, len(sample.gold), normal_quantile(tail))
    spread = score_spread(estimate, metric)
    quantile, support = spread.quantile(tail), sample.support(metric)
    limits = metric.scale.interval(estimate.value, spread.error, quantile, support)
    if not isinstance(metric, AdditiveMetric) or not metric.class_limits or estimate.over_folds:
        return limits

    # A macro average is biased when classes are small, and its jackknife overlooks a class
    # that happens to be all right or all wrong.
    runs: list[Measured] = [each.metrics[key] for each in entrant.runs]
    corrected = min(max(estimate.value - np.mean([each.jackknife.bias for each in runs]), 0.0), 1.0)
    by_class = [metric.class_limits(r.totals, quantile) for r in runs if r.totals is not None]
    candidates = [
        limits,
        metric.scale.interval(float(corrected), spread.error, quantile, support),
        tuple(np.mean(by_class, axis=0).tolist()),
    ]
    ends = [end for candidate in candidates if candidate for end in candidate]
    return max(min(ends), 0.0), min(max(ends), 1.0)
