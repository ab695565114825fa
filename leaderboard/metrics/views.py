"""A metric applied to another form of the values, such as their likeliest class or each column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.metrics.base import AdditiveMetric, BoundMetric, InfluenceMetric

# Gold values and predictions, to those that the metric takes.
View = Callable[[Items, Items], tuple[Items, Items]]


@dataclass(frozen=True)
class _Viewed:
    """A class, so that metrics with equal statistics and views still share one call."""

    function: Callable[..., Any]
    view: View

    def __call__(self, gold: Items, predictions: Items, *more: Any) -> Any:
        return self.function(*self.view(gold, predictions), *more)


def viewed(metric: AdditiveMetric, view: View) -> AdditiveMetric:
    hits = metric.hits and _Viewed(metric.hits, view)
    return replace(metric, statistics=_Viewed(metric.statistics, view), hits=hits)


def mean_over_columns(metrics: Sequence[BoundMetric]) -> BoundMetric:
    """One metric, as bound to each column of the values. It stays of its kind, and so keeps its
    test and can be averaged in its turn."""
    first, count = metrics[0], len(metrics)
    additive = [metric for metric in metrics if isinstance(metric, AdditiveMetric)]

    def statistics(gold: Items, predictions: Items, blocks: Blocks) -> Floats:
        columns = zip(additive, gold.T, predictions.T, strict=True)
        return np.hstack([metric.statistics(x, y, blocks) for metric, x, y in columns])

    def score(totals: Floats) -> Floats:
        width = totals.shape[-1] // count
        return np.asarray(
            additive[0].score(totals.reshape(*totals.shape[:-1], count, width)).mean(-1)
        )

    def influence(gold: Items, predictions: Items) -> tuple[float, Floats]:
        assert isinstance(first, InfluenceMetric)
        values, influences = zip(*map(first.influence, gold.T, predictions.T), strict=True)
        return float(np.mean(values)), np.mean(influences, axis=0)

    if isinstance(first, InfluenceMetric):
        return replace(first, influence=influence)
    return replace(additive[0], statistics=statistics, score=score)
