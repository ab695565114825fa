"""The paired randomisation test: swap blocks between two systems and score them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.resampling import Scorer

MOST_ENUMERATED = 13
_RESAMPLES_AT_ONCE = 256  # A multiple of 64, the bits in one raw draw.
_CELLS_AT_ONCE = 2**18
_SPARSE_BELOW = 0.08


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
        step = max(1, _CELLS_AT_ONCE // len(self.first))
        count = 0
        for start in range(0, moved.shape[1], step):
            some = moved[:, start : start + step]
            shift = np.zeros((len(self.first), some.shape[1]))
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
    """Single precision where sums stay exact in it, and a sparse matrix where most are zero."""
    exact = np.abs(moves).sum(axis=1).max() < 2**24 and np.array_equal(moves, np.rint(moves))
    moves = np.ascontiguousarray(moves, dtype=np.float32 if exact else np.float64)
    if len(moves) < 100 or np.count_nonzero(moves) > _SPARSE_BELOW * moves.size:
        return moves
    from scipy import sparse  # Slow to import, and only many classes need it.

    return sparse.csr_array(moves)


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
        if len(waiting) * product.size >= _CELLS_AT_ONCE:
            yield np.hstack(waiting) if len(waiting) > 1 else product
            waiting = []
    if waiting:
        yield np.hstack(waiting)
