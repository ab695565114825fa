"""Metrics that are means: of a value per item, or of another metric over a column's slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import UNBOUNDED, Limits, Scale
from leaderboard.metrics.base import AdditiveMetric, mean_score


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
