"""`average(of=A|B|C)`: the plain mean of other metrics, of whatever kind."""

import math
from collections.abc import Mapping

import numpy as np

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import one_block
from leaderboard.inference.scales import Scale
from leaderboard.metrics.base import (
    AdditiveMetric,
    BoundMetric,
    FunctionMetric,
    InfluenceMetric,
    MeanOfParts,
)

_LONGEST_TITLE = 40


def average(named: Mapping[str, BoundMetric]) -> MeanOfParts:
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
        signature="|".join(dict.fromkeys(filter(None, (part.signature for part in parts)))),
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
