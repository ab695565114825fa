"""The error of a score that can only be called: a jackknife over a few large groups, repeated."""

import math
from collections.abc import Iterator

import numpy as np

from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.resampling import Jackknife

# Leaving out a fifth at a time holds for a median too, where leaving out a little does not.
PARTITIONS, GROUPS = 8, 5


def subset_count(blocks: Blocks) -> int:
    return PARTITIONS * min(GROUPS, blocks.count) if blocks.count > 1 else 0


def subset_freedom(blocks: Blocks) -> int:
    """The error of a median rests on the units near it, whose number grows as a square root."""
    return max(min(PARTITIONS * (GROUPS - 1), math.isqrt(blocks.units)), 1)


def draw_subsets(blocks: Blocks, seed: int) -> Iterator[Integers]:
    """The items that remain without each group of each partition, the same for every system."""
    generator, groups = np.random.PCG64(seed).jumped(2), subset_count(blocks) // PARTITIONS
    for _ in range(PARTITIONS if groups else 0):
        # Raw bits, because NumPy may change its shuffles between releases.
        group_of_item = (np.argsort(generator.random_raw(blocks.count)) % groups)[blocks.of_item]
        for group in range(groups):
            yield np.flatnonzero(group_of_item != group)


def pool_subsets(value: float, scores: Floats) -> Jackknife:
    """From the score on each of `draw_subsets`. If one is undefined, so is every deviation."""
    if not len(scores) or not np.isfinite(scores).all():
        return Jackknife(value, np.full(max(len(scores), 1), math.nan))
    if np.ptp(scores) <= 1e-13 * abs(value):  # Rounding noise must not pass for variation.
        scores = np.full_like(scores, scores[0])
    by_partition = scores.reshape(PARTITIONS, -1) - scores[0]
    groups = by_partition.shape[1]
    centred = by_partition.mean(axis=1, keepdims=True) - by_partition
    return Jackknife(
        value,
        centred.ravel() * math.sqrt((groups - 1) / groups / PARTITIONS),
        bias=(groups - 1) * (float(scores.mean()) - value),
    )
