"""Metrics that are means: of a value per item, or of another metric over a column's slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import UNBOUNDED, Limits, Scale
from leaderboard.metrics.base import AdditiveMetric, BoundMetric, MeanOfParts, mean_score
from leaderboard.reading.gold import Gold


@dataclass(frozen=True, kw_only=True)
class ItemMean(AdditiveMetric):
    """The mean of a value per item."""

    values: Callable[[Items, Items], Floats]
    # A run whose values all lie between these gets the bounded interval.
    bounds: Limits | None


def item_mean(
    title: str,
    values: Callable[[Items, Items], Floats],
    bounds: Limits | Literal["observed"] | None = (0.0, 1.0),
    **described: Any,
) -> ItemMean:
    """`values` takes the gold values and the predictions.

    Bounds of "observed" are 0 to 1 for a run whose every value lies there, and none for another.
    """

    def statistics(gold: Items, predictions: Items, blocks: Blocks) -> Floats:
        return np.column_stack([blocks.sum(values(gold, predictions)), blocks.sizes])

    scale = Scale("wilson", *bounds) if isinstance(bounds, tuple) else UNBOUNDED
    return ItemMean(
        title=title,
        statistics=statistics,
        score=mean_score,
        values=values,
        bounds=(0.0, 1.0) if bounds == "observed" else bounds,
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
