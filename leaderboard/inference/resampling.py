"""From block statistics: the jackknife, the bootstrap and the paired randomisation test."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import Limits

Scorer = Callable[[Floats], Floats]
_JACKKNIFE_CELLS = 2**16  # At once: small enough for the processor's cache.
_SWAP_CELLS = 2**17
_RESAMPLES_AT_ONCE = 256  # A multiple of 64, the bits in one raw draw.
MOST_ENUMERATED = 13
_SPARSE_BELOW = 0.08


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
    step = max(1, _JACKKNIFE_CELLS // width)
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


@dataclass(frozen=True)
class SwapResult:
    p: float
    enumerated: bool
    # No resample was as extreme, so the true p may be anything smaller.
    at_most: bool = False


class _Pair:
    """Two systems' totals, and what each block would move from the first to the second."""

    def __init__(self, first: Floats, second: Floats, score: Scorer, side: int) -> None:
        self.score, self.side = score, side
        self.first = first.sum(axis=0, dtype=np.float64)
        self.second = second.sum(axis=0, dtype=np.float64)
        moves = first - second
        changed = moves != 0
        self.blocks = np.flatnonzero(changed.any(axis=1))
        self.columns = np.flatnonzero(changed.any(axis=0))
        self.moves = moves[:, self.columns]
        scores = float(score(self.first)), float(score(self.second))
        # Without this tolerance, rounding drops exact ties and p comes out too small.
        self.threshold = self._extremity(scores[0] - scores[1]) - 1e-12 * max(map(abs, scores))

    def _extremity(self, difference: Any) -> Any:
        return self.side * difference if self.side else abs(difference)

    def count_extreme(self, moved: Floats) -> int:
        """`moved` has a row per changed statistic and a column per resample."""
        step = max(1, _SWAP_CELLS // len(self.first))
        count = 0
        for start in range(0, moved.shape[1], step):
            some = moved[:, start : start + step]
            shift = np.zeros((len(self.first), some.shape[1]), some.dtype)
            shift[self.columns] = some
            swapped = self.score(self.first - shift.T) - self.score(self.second + shift.T)
            # Counted this way round, an undefined score is extreme, which errs towards a larger p.
            count += len(swapped) - int(np.count_nonzero(self._extremity(swapped) < self.threshold))
        return count


def swap_tests(
    system: Floats, others: Sequence[Floats], score: Scorer, *, side: int, resamples: int, seed: int
) -> list[SwapResult]:
    """Test one system's block statistics against each of the others'.

    `side` is 0 for two-sided, else the sign of the difference looked for. A result depends only
    on its own pair and the seed, though all pairs share one matrix product.
    """
    pairs = [_Pair(system, other, score, side) for other in others]
    sampled = [pair for pair in pairs if len(pair.blocks) > MOST_ENUMERATED]
    counts = dict(zip(sampled, _count_sampled(sampled, resamples, seed), strict=True))
    return [
        SwapResult((1 + counts[pair]) / (resamples + 1), False, at_most=counts[pair] == 0)
        if pair in counts
        else SwapResult(_enumerate(pair), True)
        for pair in pairs
    ]


def _enumerate(pair: _Pair) -> float:
    ways: int = 2 ** len(pair.blocks)
    swaps = (np.arange(ways) >> np.arange(len(pair.blocks))[:, None]) & 1
    return pair.count_extreme(pair.moves[pair.blocks].T.astype(np.float64) @ swaps) / ways


def _count_sampled(pairs: Sequence[_Pair], resamples: int, seed: int) -> list[int]:
    if not pairs:
        return []
    blocks = np.unique(np.concatenate([pair.blocks for pair in pairs]))
    moves = _fastest_form(np.concatenate([pair.moves[blocks].T for pair in pairs]))
    ends = np.cumsum([len(pair.columns) for pair in pairs])
    products = (
        moves @ swaps.astype(moves.dtype)
        for swaps in _random_swaps(len(pairs[0].moves), blocks, resamples, seed)
    )
    counts = [0] * len(pairs)
    for moved in _in_batches(products):
        for index, (pair, own) in enumerate(zip(pairs, np.split(moved, ends[:-1]), strict=True)):
            counts[index] += pair.count_extreme(own)
    return counts


def _fastest_form(moves: Floats) -> Any:
    """The smallest type in which sums stay exact, and a sparse matrix where most are zero."""
    is_whole = np.array_equal(moves, np.rint(moves))
    largest = np.abs(moves).sum(axis=1).max() if is_whole else math.inf
    kind = np.float32 if largest < 2**24 else np.float64
    if len(moves) < 100 or np.count_nonzero(is_set := moves != 0) > _SPARSE_BELOW * moves.size:
        return np.ascontiguousarray(moves, kind)
    from scipy import sparse  # Slow to import, and only many classes need it.

    cells = np.divmod(np.flatnonzero(is_set), moves.shape[1])
    values = moves[cells].astype(np.int16 if largest < 2**15 else kind)
    return sparse.csr_array((values, cells), moves.shape)


def _random_swaps(count: int, blocks: Integers, resamples: int, seed: int) -> Iterator[Integers]:
    """0/1 matrices of `blocks` by resamples, from raw bits, which no NumPy release changes."""
    generator = np.random.PCG64(seed)
    for start in range(0, resamples, _RESAMPLES_AT_ONCE):
        words = generator.random_raw((count, _RESAMPLES_AT_ONCE // 64))[blocks]
        octets = words.astype("<u8", copy=False).view(np.uint8)
        yield np.unpackbits(octets, axis=1)[:, : resamples - start]


def _in_batches(products: Iterator[Floats]) -> Iterator[Floats]:
    """Join small products side by side, as scoring many resamples at once is quicker."""
    waiting: list[Floats] = []
    for product in products:
        waiting.append(product)
        if len(waiting) * product.size >= _SWAP_CELLS:
            yield np.hstack(waiting) if len(waiting) > 1 else product
            waiting = []
    if waiting:
        yield np.hstack(waiting)
