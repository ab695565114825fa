"""What a gold's annotators say of its ceiling: their score against each other, and their alpha."""

import math
from dataclasses import replace

import numpy as np

from leaderboard.evaluation.gold import TestSet, digest
from leaderboard.evaluation.measure import MetricStats, RunStats, finite
from leaderboard.evaluation.schema import Interval
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.strings import Strings
from leaderboard.inference.agreement import (
    HeldOut,
    Level,
    against_majority,
    against_mean,
    krippendorff_alpha,
)
from leaderboard.inference.arrays import Floats
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.estimates import Estimate
from leaderboard.inference.padding import pad_mean
from leaderboard.inference.resampling import Jackknife, jackknife, pool_influences
from leaderboard.inference.scales import AGREEMENT
from leaderboard.metrics.base import AdditiveMetric, BoundMetric, InfluenceMetric
from leaderboard.reading.gold import Gold

_MOST_NOMINAL_NUMBERS = 100


def shared_items(gold: Gold) -> Gold | None:
    """Those with at least two annotations, if there are any."""
    if gold.annotations is None:
        return None
    items = np.flatnonzero((~np.isnan(gold.annotations)).sum(axis=1) > 1)
    return gold.take(items) if len(items) else None


def describe_ceiling(gold: Gold) -> list[str]:
    """Its notices. They count no items, since a sealed board shows them too."""
    others = "majority" if gold.labels else "mean"
    return [
        f"Each is scored against the {others} of the others, on items that have several, and no "
        "entry is tested against that. The interval describes these annotators. An equally good "
        "outsider, held against them all, would score a little better."
    ]


@np.errstate(all="ignore")
def measure_annotators(test_set: TestSet) -> list[RunStats]:
    """Each annotation against its item's others, once for each repeat of the folds."""
    gold, blocks = test_set.gold, test_set.blocks
    if gold.annotations is None or shared_items(gold) is None:
        return []
    held = (against_majority if gold.labels else against_mean)(gold.annotations)
    runs = []
    for repeat in test_set.repeats:
        metrics = {}
        for key, metric in test_set.metrics.items():
            metrics[key] = _measure(metric, held, blocks)
            if test_set.folds:
                scores = _score_folds(metric, held, test_set.folds[repeat])
                metrics[key] = replace(metrics[key], fold_scores=scores)
        signatures = np.ones(blocks.count, np.uint32)
        runs.append(RunStats(metrics, signatures, digest(gold.annotations), repeat, guessed=True))
    return runs


def _measure(metric: BoundMetric, held: HeldOut, blocks: Blocks) -> MetricStats:
    if isinstance(metric, InfluenceMetric):  # It takes no weights, so annotations count alike.
        of_annotation = Blocks(blocks.of_item[held.items], blocks.count, blocks.units)
        return MetricStats(pool_influences(*metric.influence(held.others, held.own), of_annotation))
    if not isinstance(metric, AdditiveMetric):
        return MetricStats(Jackknife(math.nan, np.zeros(blocks.count)))
    statistics = _statistics(metric, held, blocks)
    whole = jackknife(statistics, metric.score)
    stats = MetricStats(whole, totals=statistics.sum(axis=0))
    if not metric.hits:
        return stats
    items, item = np.unique(held.items, return_inverse=True)
    credit = np.bincount(item, held.weights * metric.hits(held.others, held.own)).astype(float)
    is_grouped = blocks.units < len(blocks.of_item)
    units = len(np.unique(blocks.of_item[items])) if is_grouped else len(items)
    padded = pad_mean(credit, float(whole.deviations @ whole.deviations), units, (0, 1))
    return replace(stats, padded=np.array(padded))


def _statistics(metric: AdditiveMetric, held: HeldOut, blocks: Blocks) -> Floats:
    """A metric knows no weights, so it counts a block's annotations of each weight apart."""
    weights, kind = np.unique(held.weights, return_inverse=True)
    cells, cell = np.unique(blocks.of_item[held.items] * len(weights) + kind, return_inverse=True)
    counted = metric.statistics(held.others, held.own, Blocks(cell, len(cells), blocks.units))
    block, kind = np.divmod(cells, len(weights))
    return Blocks(block, blocks.count, blocks.units).sum(counted * weights[kind, None])


def _score_folds(metric: BoundMetric, held: HeldOut, folds: Blocks) -> Floats:
    if isinstance(metric, AdditiveMetric):
        return metric.score(_statistics(metric, held, folds))
    scores = np.full(folds.count, math.nan)
    for fold in np.unique(folds.of_item[held.items]) if isinstance(metric, InfluenceMetric) else ():
        inside = HeldOut(*(each[folds.of_item[held.items] == fold] for each in held))
        scores[fold] = _measure(metric, inside, folds).jackknife.value
    return scores


def agreement(test_set: TestSet, is_ordered: bool = False) -> dict[Level, Interval]:
    """Krippendorff's alpha at each level that the annotations allow."""
    gold = shared_items(test_set.gold)
    if gold is None or gold.annotations is None:
        return {}
    blocks, found = replace(test_set, gold=gold).blocks, dict[Level, Interval]()
    for level, annotations in _levels(gold.annotations, gold.labels, is_ordered).items():
        whole = krippendorff_alpha(annotations, level, blocks)
        spread = Estimate(whole.value, whole.deviations).spread()
        quantile, limits = spread.quantile(test_set.design.alpha / 2), None
        if math.isfinite(whole.value):
            limits = AGREEMENT.interval(whole.value, spread.error, quantile, blocks.units)
        low, high = limits or (None, None)
        found[level] = Interval(value=finite(whole.value), low=low, high=high)
    return found


def _levels(annotations: Floats, labels: tuple[str, ...], is_ordered: bool) -> dict[Level, Floats]:
    """Only numbers have distances, and only few are categories. Text has the order it was given."""
    if not all(map(is_number, labels)):
        if is_ordered:
            return {"nominal": annotations, "ordinal": annotations}
        return {"nominal": annotations}
    if not labels:
        is_few = len(np.unique(annotations)) <= _MOST_NOMINAL_NUMBERS
        nominal: dict[Level, Floats] = {"nominal": annotations} if is_few else {}
        return nominal | {"ordinal": annotations, "interval": annotations}
    values = np.append(read_numbers(Strings.of(labels)).values, math.nan)
    numbers = values[np.nan_to_num(annotations, nan=-1).astype(np.intp)]
    return {"nominal": annotations, "ordinal": numbers, "interval": numbers}
