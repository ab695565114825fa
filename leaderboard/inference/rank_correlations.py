"""Spearman's and Kendall's correlations, each with its items' influence values."""

import math

import numpy as np

from leaderboard.inference.arrays import Floats, Integers


def spearman(first: Floats, second: Floats) -> tuple[float, Floats]:
    items = len(first)
    x, y = _Ranking(first), _Ranking(second)
    u, w = x.centred_ranks(), y.centred_ranks()
    u_variance, w_variance = float(u @ u) / items, float(w @ w) / items
    if not (u_variance and w_variance):
        return math.nan, np.zeros(items)
    spread = math.sqrt(u_variance * w_variance)
    rho = float(u @ w) / items / spread
    # An item counts twice: through its own ranks, and by lifting the ranks of those above it.
    on_covariance = u * w + x.mean_above(w) + y.mean_above(u)
    on_spread = (u * u + 2 * x.mean_above(u)) / u_variance
    on_spread += (w * w + 2 * y.mean_above(w)) / w_variance
    influences = on_covariance / spread - rho / 2 * on_spread
    return rho, (influences - influences.mean()) / max(items - 2, 1)


def kendall(first: Floats, second: Floats) -> tuple[float, Floats]:
    """Tau-b, in O(n log n)."""
    items = len(first)
    x, y = _Ranking(first), _Ranking(second)
    joint = x.level * len(y.sizes) + y.level
    x_untied, y_untied = items - x.ties(), items - y.ties()
    x_pairs, y_pairs = float(x_untied.sum()), float(y_untied.sum())
    if not (x_pairs and y_pairs):
        return math.nan, np.zeros(items)
    order = np.argsort(joint)
    discordant = np.empty(items, dtype=np.intp)
    discordant[order] = _inversions(y.level[order])
    agreement = x_untied + y_untied - items + _Ranking(joint).ties() - 2 * discordant
    spread = math.sqrt(x_pairs * y_pairs)
    tau = float(agreement.sum()) / spread
    influences = 2 * agreement / spread - tau * (x_untied / x_pairs + y_untied / y_pairs)
    return tau, influences * math.sqrt(items * (items - 1)) / max(items - 2, 1)


class _Ranking:
    def __init__(self, values: Floats | Integers) -> None:
        _, self.level, self.sizes = np.unique(values, return_inverse=True, return_counts=True)

    def ties(self) -> Integers:
        """For each item, how many share its value, itself included."""
        return self.sizes[self.level]

    def centred_ranks(self) -> Floats:
        middles: Floats = (np.cumsum(self.sizes) - self.sizes / 2) / len(self.level) - 0.5
        return middles[self.level]

    def mean_above(self, weights: Floats) -> Floats:
        """For each item, the weight ranked above it, ties counting half, over the item count."""
        at_level = np.bincount(self.level, weights)
        above: Floats = at_level.sum() - np.cumsum(at_level) + at_level / 2
        return above[self.level] / len(self.level)


def _inversions(values: Integers) -> Integers:
    """For each position, the larger values before it plus the smaller values after it."""
    positions = np.arange(len(values))
    ranks = np.empty_like(positions)
    ranks[np.argsort(values, kind="stable")] = positions
    # A radix sort from the highest bit: an element with the bit clear overtakes exactly those
    # before it in its bucket that have the bit set, and these are the larger ones.
    current, overtaken = ranks.copy(), np.zeros_like(positions)
    for bit in reversed(range(len(values).bit_length())):
        is_set = (current >> bit) & 1
        bucket = current >> (bit + 1) << (bit + 1)
        set_before = np.cumsum(is_set) - is_set - bucket // 2
        target = np.where(is_set, bucket + (1 << bit) + set_before, positions - set_before)
        current[target], overtaken[target] = current.copy(), overtaken + set_before * (1 - is_set)
    inversions: Integers = 2 * overtaken[ranks] + ranks - positions
    return inversions
