"""The ROC and precision-recall curves, their areas, and each item's influence on those."""

import math
from dataclasses import dataclass

import numpy as np

from leaderboard.inference.arrays import Floats, Integers, Items

_MOST_POINTS = 300


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct scores from the highest down. Tied items share a level."""

    of_item: Integers
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, gold: Items, scores: Items) -> "Levels":
        distinct, of_item = np.unique(-scores, return_inverse=True)
        positives = np.bincount(of_item, gold, len(distinct)).astype(float)
        return cls(of_item, positives, np.bincount(of_item) - positives)


def placements(gold: Items, scores: Items) -> Floats:
    """The share of the other class that each item is rightly ordered against."""
    levels = Levels.of(gold, scores)
    negatives_above, positives_above = (
        (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
        for counts in (levels.negatives, levels.positives)
    )
    return np.where(gold, 1 - negatives_above[levels.of_item], positives_above[levels.of_item])


def roc_auc(gold: Items, scores: Items) -> tuple[float, Floats]:
    """The squares of the influences add up to the variance of DeLong et al. (1988)."""
    positives = int(gold.sum())
    if positives in (0, len(gold)):
        return math.nan, np.zeros(len(gold))
    shares = placements(gold, scores)
    area = float(shares[gold == 1].mean())
    peers = np.where(gold, positives, len(gold) - positives).astype(float)
    return area, (shares - area) / np.sqrt(np.maximum(peers * (peers - 1), 1))


def average_precision(gold: Items, scores: Items) -> tuple[float, Floats]:
    """Influences come from the exact jackknife, which running sums give for all items at once."""
    levels = Levels.of(gold, scores)
    here, positives = levels.positives, levels.positives.sum()
    if not positives:
        return math.nan, np.zeros(len(gold))
    found = np.cumsum(here)
    retrieved = found + np.cumsum(levels.negatives)
    terms = here * found / retrieved
    value = float(terms.sum() / positives)
    # Leaving an item out changes the precision at its own level and below, and at none above.
    above, fewer = np.cumsum(terms) - terms, np.maximum(retrieved - 1, 1)
    without_negative = (above + _sums_from(here * found / fewer)) / positives
    lowered = (found - 1) / fewer
    without_positive = (above + _sums_from(here * lowered) - lowered) / max(positives - 1, 1)
    if positives == 1:
        without_positive[:] = value
    left_out = np.where(gold, without_positive[levels.of_item], without_negative[levels.of_item])
    influences = (left_out.mean() - left_out) * math.sqrt(1 - 1 / len(gold))
    return value, influences if value < 1 else np.zeros(len(gold))


def curves(gold: Items, scores: Items) -> tuple[list[list[float]], list[list[float]]]:
    """Points of the ROC curve and of the precision-recall curve. The gold has both classes."""
    levels = Levels.of(gold, scores)
    found, false_alarms = np.cumsum(levels.positives), np.cumsum(levels.negatives)
    recall, false_rate = found / found[-1], false_alarms / false_alarms[-1]
    shown = np.arange(len(found))
    if len(shown) > _MOST_POINTS:
        # Evenly along the curve, so that its steep start keeps its shape.
        travelled = recall + false_rate
        shown = np.unique(np.searchsorted(travelled, np.linspace(0, 2, _MOST_POINTS)))
    precision = found / (found + false_alarms)
    roc = np.column_stack([false_rate, recall])[shown]
    return [[0.0, 0.0], *roc.tolist()], np.column_stack([recall, precision])[shown].tolist()


def _sums_from(terms: Floats) -> Floats:
    return np.cumsum(terms[::-1])[::-1]
