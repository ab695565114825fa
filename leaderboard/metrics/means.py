"""Metrics that are means: of a value per item, over slices or columns, or of other metrics."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.inference.scales import UNBOUNDED, Limits, Scale
from leaderboard.metrics.base import (
    AdditiveMetric,
    BoundMetric,
    FunctionMetric,
    InfluenceMetric,
    MeanOfParts,
    join_signature,
    mean_score,
    sum_and_count,
)
from leaderboard.reading.gold import Gold

_LONGEST_TITLE = 40


@dataclass(frozen=True, kw_only=True)
class ItemMean(AdditiveMetric):
    """The mean of a value per item."""

    values: Callable[[Items, Items], Floats]
    # A run whose values all lie between these gets the bounded interval.
    bounds: Limits | None


def item_mean(
    title: str,
    values: Callable[[Items, Items], Floats],
    bounds: Limits | None = (0.0, 1.0),
    **described: Any,
) -> ItemMean:
    """`values` takes the gold values and the predictions."""
    scale = Scale("wilson", *bounds) if bounds else UNBOUNDED
    return ItemMean(
        title=title,
        statistics=sum_and_count(values),
        score=mean_score,
        values=values,
        bounds=bounds,
        **{"scale": scale, "heavy_tailed": scale is UNBOUNDED, **described},
    )


def mean_over_slices(metric: BoundMetric, column: str, gold: Gold) -> MeanOfParts:
    """`NAME(by=COLUMN)`: every slice counts alike, whatever its size."""
    if column not in gold.slices:
        known = f" {suggest(column, gold.slices)}" if gold.slices else ""
        raise InputError(
            f"by={column} needs that slice column, which {gold.name} does not have. "
            f"Name it with --slice-column, or slice_column in a benchmark file.{known}"
        )
    return MeanOfParts(
        title=f"{metric.title} by {column}",
        signature=metric.signature,
        scale=metric.scale,
        higher_is_better=metric.higher_is_better,
        heavy_tailed=metric.heavy_tailed,
        parts=metric.parts if isinstance(metric, MeanOfParts) else (metric,),
        by=column,
    )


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


def average(named: Mapping[str, BoundMetric]) -> MeanOfParts:
    """`average(of=A|B|C)`: the plain mean of other metrics, of whatever kind."""
    parts = []
    for name, metric in named.items():
        if isinstance(metric, MeanOfParts):
            raise InputError(
                f"average cannot take {name}, which is a mean over slices. "
                "Write average(of=A|B, by=COLUMN)."
            )
        parts.append(metric)
    if len({part.higher_is_better for part in parts}) > 1:
        errors = " and ".join(name for name, part in named.items() if not part.higher_is_better)
        raise InputError(
            f"average: lower is better only for {errors}, so the mean says nothing. "
            "Average metrics of one direction."
        )
    if len({part.scale.maximum for part in parts} - {math.inf}) > 1:
        raise InputError(
            f"average: {' and '.join(named)} differ in scale, so one would outweigh the rest. "
            "Average metrics with the same maximum."
        )
    title = f"Average of {', '.join(part.title for part in parts)}"
    has_function = any(isinstance(part, FunctionMetric) for part in parts)
    return MeanOfParts(
        title=title if len(title) <= _LONGEST_TITLE else f"Average of {len(parts)}",
        signature=join_signature(*dict.fromkeys(part.signature for part in parts)),
        scale=_scale([part.scale for part in parts]),
        higher_is_better=parts[0].higher_is_better,
        heavy_tailed=any(part.heavy_tailed for part in parts),
        parts=tuple(map(_as_function, parts) if has_function else parts),
    )


def _scale(scales: list[Scale]) -> Scale:
    if len(set(scales)) == 1:
        return scales[0]
    low, high = np.mean([(scale.minimum, scale.maximum) for scale in scales], axis=0).tolist()
    return Scale.between(low, high)


def _as_function(metric: AdditiveMetric | InfluenceMetric | FunctionMetric) -> FunctionMetric:
    """So that its error comes from the same subsets as that of the function beside it."""
    if isinstance(metric, FunctionMetric):
        return metric

    def score(gold: Items, predictions: Items) -> float:
        if not isinstance(metric, AdditiveMetric):
            return metric.influence(gold, predictions)[0]
        totals: Floats = metric.statistics(gold, predictions, one_block(len(gold)))
        return float(metric.score(totals.astype(np.float64))[0])

    return FunctionMetric(title=metric.title, scale=metric.scale, function=score)
