"""A set of gold items made ready for scoring: its blocks, folds and seed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leaderboard.evaluation.design import Design
from leaderboard.inference.arrays import Integers
from leaderboard.inference.blocks import Blocks, blocks_by_hash, blocks_by_position
from leaderboard.inference.bootstrap import draw_weights
from leaderboard.metrics.base import BoundMetric, InfluenceMetric
from leaderboard.reading.gold import Gold


@dataclass(frozen=True, eq=False)
class Sample:
    design: Design
    metrics: Mapping[str, BoundMetric]
    gold: Gold

    @property
    def primary(self) -> BoundMetric:
        return self.metrics[self.design.primary]

    @property
    def direction(self) -> int:
        return 1 if self.primary.higher_is_better else -1

    @cached_property
    def seed(self) -> int:
        """Fixed by which items there are, and so by neither their order nor their gold values."""
        return len(self.gold) if self.gold.ids is None else int(self.gold.ids.hashes.sum())

    @cached_property
    def blocks(self) -> Blocks:
        units = self.gold.groups if self.gold.groups is not None else self.gold.ids
        if units is None:
            return blocks_by_position(len(self.gold), self.seed)
        return blocks_by_hash(units.hashes)

    @property
    def items_are_units(self) -> bool:
        return self.blocks.units == len(self.gold)

    @cached_property
    def folds(self) -> tuple[Blocks, ...]:
        """Each repeat's folds as blocks. Empty under leave-one-out, which is tested by item."""
        repeats = []
        for column in self.gold.folds:
            present, fold_of_item = np.unique(column.codes, return_inverse=True)
            if not 1 < len(present) < self.blocks.units:
                return ()
            repeats.append(Blocks(fold_of_item, len(present), len(present)))
        return tuple(repeats)

    @cached_property
    def bootstrap_weights(self) -> Integers:
        return draw_weights(self.blocks.count, self.design.resamples, self.seed)

    def support(self, metric: BoundMetric) -> int:
        """How many independent units a perfect or zero score rests on."""
        if isinstance(metric, InfluenceMetric) and metric.support:
            return max(min(metric.support(self.gold.values), self.blocks.units), 1)
        return self.blocks.units

    def take(self, items: Integers) -> "Sample":
        return replace(self, gold=self.gold.take(items))
