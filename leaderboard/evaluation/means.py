"""Measures the metrics that are means: of a value per item, and of scores on slices or metrics."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.gold import TestSet
from leaderboard.formats.problems import listed
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.padding import Padded, pad_mean, pad_slices
from leaderboard.inference.resampling import Jackknife, jackknife, pool_influences
from leaderboard.inference.scales import Limits
from leaderboard.inference.subsets import draw_subsets, pool_subsets
from leaderboard.metrics.base import (
    AdditiveMetric,
    BoundMetric,
    FunctionMetric,
    InfluenceMetric,
    MeanOfParts,
)
from leaderboard.metrics.means import ItemMean

HEAVY_UNIT = 0.05


@dataclass(frozen=True, eq=False)
class RunInputs:
    """What metrics need of one run. A random guess has only its expected statistics."""

    statistics: Callable[[AdditiveMetric, Blocks], Floats]
    predictions: Items | None = None
    # The values of a mean or a share, with their bounds, if they all lie within those.
    bounded: Callable[[BoundMetric], tuple[Floats, Limits] | None] = lambda _: None


def within_bounds(metric: ItemMean, values: Floats) -> tuple[Floats, Limits] | None:
    bounds = metric.bounds
    inside = bounds is not None and bounds[0] <= values.min() and values.max() <= bounds[1]
    return (values, bounds) if bounds and inside else None


@dataclass(frozen=True, eq=False)
class _Slices:
    """Each slice's share of each block is a cell, so that all are counted in one pass."""

    codes: Integers
    blocks: Blocks

    @cached_property
    def cells(self) -> Blocks:
        keys, cell_of_item = np.unique(
            self.codes.astype(np.int64) * self.blocks.count + self.blocks.of_item,
            return_inverse=True,
        )
        return Blocks(cell_of_item, len(keys), self.blocks.units)

    @cached_property
    def items(self) -> list[Integers]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.codes[order])) + 1)

    def __iter__(self) -> Iterator[tuple[Integers, slice]]:
        """Each slice's items and cells."""
        for items in self.items:
            cells = self.cells.of_item[items]
            yield items, slice(int(cells.min()), int(cells.max()) + 1)

    def to_blocks(self, by_cell: Floats) -> Floats:
        block_of_cell = np.empty(self.cells.count, np.intp)
        block_of_cell[self.cells.of_item] = self.blocks.of_item
        return np.bincount(block_of_cell, by_cell, self.blocks.count).astype(float)


def mean_of_parts(
    test_set: TestSet, metric: MeanOfParts, run: RunInputs
) -> tuple[Jackknife, Padded | None]:
    """The mean over its parts and slices. Only a mean over slices is padded."""
    slices = _Slices(_codes(test_set, metric), test_set.blocks)
    scores = [_score_slices(test_set, part, slices, run) for part in metric.parts]
    by_slice = [_mean(*each) for each in zip(*scores, strict=True)]
    value = float(np.mean([each.value for each in by_slice]))
    bias = float(np.mean([each.bias for each in by_slice]))
    sizes = np.array([_units(test_set, items) for items in slices.items])
    bounded = run.bounded(metric.parts[0]) if metric.by and len(metric.parts) == 1 else None
    # The padding stands in for what the jackknife adds to a plain mean's variance.
    factors = np.sqrt(1 - 1 / sizes) if bounded else np.ones(len(sizes))
    vectors = [each.deviations * f / len(sizes) for each, f in zip(by_slice, factors, strict=True)]
    deviations = (
        np.sum(vectors, axis=0)
        if isinstance(metric.parts[0], FunctionMetric)
        else slices.to_blocks(np.concatenate(vectors))
    )
    whole, variance = Jackknife(value, deviations, bias), float(deviations @ deviations)
    if metric.by is None:
        return whole, None
    if bounded and test_set.items_are_units:  # Exact, however items were pooled into blocks.
        variance = sum(bounded[0][at].var() / len(at) for at in slices.items) / len(sizes) ** 2
    bounds = bounded[1] if bounded else None
    return whole, pad_slices(by_slice, sizes, variance, bounds, metric.scale)


def score_folds(test_set: TestSet, metric: MeanOfParts, run: RunInputs, folds: Blocks) -> Floats:
    """On each fold, the mean over the slices that it has."""
    codes = _codes(test_set, metric)
    count = int(codes.max()) + 1
    slices = _Slices(folds.of_item * count + codes, folds)
    values = [_values(test_set, part, slices, run) for part in metric.parts]
    fold_of_slice = [folds.of_item[items[0]] for items in slices.items]
    scores: Floats = np.bincount(fold_of_slice, np.mean(values, axis=0)) / np.bincount(
        fold_of_slice
    )
    return scores


def pad_item_mean(
    test_set: TestSet, metric: ItemMean, run: RunInputs, whole: Jackknife
) -> Padded | None:
    if (bounded := run.bounded(metric)) is None:
        return None
    variance = float(whole.deviations @ whole.deviations)
    return pad_mean(bounded[0], variance, test_set.blocks.units, bounded[1])


def weight_notices(test_set: TestSet) -> list[str]:
    """They tell the sizes of slices, so they are as secret as the gold."""
    notices = []
    for metric in test_set.metrics.values():
        if isinstance(metric, MeanOfParts) and metric.by:
            column = test_set.gold.slices[metric.by]
            sizes = np.bincount(column.codes)
            weights = 1 / (sizes[column.codes] * np.count_nonzero(sizes))
            heavy = (test_set.blocks.sum(weights)[:, 0] > HEAVY_UNIT + 1e-12)[
                test_set.blocks.of_item
            ]
            if heavy.any():
                names = [column.names[code] for code in np.unique(column.codes[heavy])]
                notices.append(
                    f"In the mean over {metric.by}, one {test_set.unit} carries over "
                    f"{HEAVY_UNIT:.0%} of the weight, so intervals are approximate. "
                    f"These slices are small: {listed(names)}."
                )
    return list(dict.fromkeys(notices))


def _codes(test_set: TestSet, metric: MeanOfParts) -> Integers:
    gold = test_set.gold
    return gold.slices[metric.by].codes if metric.by else np.zeros(len(gold), np.intp)


def _units(test_set: TestSet, items: Integers) -> int:
    groups = test_set.gold.groups
    return len(items) if groups is None else len(np.unique(groups.hashes[items]))


def _mean(*parts: Jackknife) -> Jackknife:
    return Jackknife(
        sum(part.value for part in parts) / len(parts),
        np.mean([part.deviations for part in parts], axis=0),
        sum(part.bias for part in parts) / len(parts),
    )


def _values(test_set: TestSet, metric: BoundMetric, slices: _Slices, run: RunInputs) -> list[float]:
    if not isinstance(metric, FunctionMetric):
        return [each.value for each in _score_slices(test_set, metric, slices, run)]
    gold, predictions = test_set.gold.values, run.predictions
    assert predictions is not None
    return [metric.score(metric.function(gold[at], predictions[at])) for at in slices.items]


def _score_slices(
    test_set: TestSet, metric: BoundMetric, slices: _Slices, run: RunInputs
) -> list[Jackknife]:
    """Deviations are by the slice's cells or, for a function, by the test set's subsets."""
    if isinstance(metric, AdditiveMetric):
        statistics = run.statistics(metric, slices.cells)
        return [jackknife(statistics[cells], metric.score) for _, cells in slices]
    gold, predictions = test_set.gold.values, run.predictions
    assert predictions is not None
    if isinstance(metric, InfluenceMetric):
        return [
            pool_influences(
                *metric.influence(gold[items], predictions[items]),
                Blocks(slices.cells.of_item[items] - cells.start, cells.stop - cells.start, 0),
            )
            for items, cells in slices
        ]
    assert isinstance(metric, FunctionMetric)
    wholes, rows = _values(test_set, metric, slices, run), []
    for subset in draw_subsets(test_set.blocks, test_set.seed):
        kept, row = np.zeros(len(gold), bool), np.full(len(wholes), math.nan)
        kept[subset] = True
        with suppress(InputError):
            # A slice that a subset leaves out altogether keeps its score.
            row[:] = [
                metric.score(metric.function(gold[at], predictions[at]))
                if len(at := items[kept[items]])
                else whole
                for items, whole in zip(slices.items, wholes, strict=True)
            ]
        rows.append(row)
    by_slice = np.reshape(rows, (-1, len(wholes))).T
    return [pool_subsets(*each) for each in zip(wholes, by_slice, strict=True)]
