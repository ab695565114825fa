"""A score's error from its block statistics: by the jackknife, or on request by the bootstrap."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import Limits

Scorer = Callable[[Floats], Floats]
_CELLS_AT_ONCE = 2**16  # Small enough for the processor's cache.
_RESAMPLES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Jackknife:
    """`deviations` has one entry per block. They sum to zero, and their squares to the variance."""

    value: float
    deviations: Floats
    bias: float = 0.0


def jackknife(statistics: Floats, score: Scorer) -> Jackknife:
    """Score the totals, and the totals without each block in turn."""
    blocks, width = statistics.shape
    totals = statistics.sum(axis=0, dtype=np.float64)
    value = float(score(totals))
    if blocks < 2 or not math.isfinite(value):
        return Jackknife(value, np.zeros(blocks))
    step = max(1, _CELLS_AT_ONCE // width)
    left_out = np.concatenate(
        [score(totals - statistics[start : start + step]) for start in range(0, blocks, step)]
    )
    # A score that hangs on one block has no error that we could estimate, and rounding noise
    # must not pass for variation.
    if not np.isfinite(left_out).all() or np.ptp(left_out) <= 1e-13 * abs(value):
        return Jackknife(value, np.zeros(blocks))
    centre = float(left_out.mean())
    deviations = (centre - left_out) * math.sqrt((blocks - 1) / blocks)
    return Jackknife(value, deviations, bias=(blocks - 1) * (centre - value))


def pool_influences(value: float, influences: Floats, blocks: Blocks) -> Jackknife:
    """The same vector for a metric that does not add up, from each item's influence."""
    if blocks.count < 2 or not math.isfinite(value) or np.abs(influences).max() < 1e-15:
        return Jackknife(value, np.zeros(blocks.count))
    items = len(influences)
    # Centred sums over a few large blocks lose more variance than centred items do.
    correction = math.sqrt(blocks.count / (blocks.count - 1) * (items - 1) / items)
    return Jackknife(value, blocks.sum(influences)[:, 0] * correction)


def draw_weights(blocks: int, resamples: int, seed: int) -> Integers:
    """How often each resample draws each block. Systems that share these weights are paired."""
    generator = np.random.PCG64(seed).jumped()
    weights = np.empty((resamples, blocks), dtype=np.uint8)
    for row in weights:
        drawn = generator.random_raw(blocks) % np.uint64(blocks)
        row[:] = np.bincount(drawn.astype(np.intp), minlength=blocks)
    return weights


def resample_scores(statistics: Floats, score: Scorer, weights: Integers) -> Floats:
    precise = statistics.astype(np.float64)
    starts = range(0, len(weights), _RESAMPLES_AT_ONCE)
    return np.concatenate([score(weights[s : s + _RESAMPLES_AT_ONCE] @ precise) for s in starts])


def percentile_limits(draws: Floats, value: float, tail: float) -> Limits | None:
    """None where the draws do not vary. A biased metric's limits stretch to hold its value."""
    defined = draws[np.isfinite(draws)]
    if not len(defined):
        return None
    low, high = map(float, np.quantile(defined, [tail, 1 - tail]))
    return (min(low, value), max(high, value)) if high - low > 1e-13 * abs(value) else None
