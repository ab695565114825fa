"""Who beats whom, the ranks that each system could hold, and what the board can detect."""

import math
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from leaderboard.inference.arrays import Booleans, Floats, Integers
from leaderboard.inference.distributions import normal_quantile
from leaderboard.inference.estimates import Pairs

POWER = 0.8
MOST_REMEMBERED = 2048  # Systems, whose pairs then take 17 MB.
_SYSTEMS_AT_ONCE = 320
_BLOCKS_AT_ONCE = 32
# Without its sign and these bits, an error takes four bytes, on any scale and to seven digits.
_DROPPED_BITS = 31

# Of the rows and of the columns: equal in the blocks where two systems did the same.
Signatures = tuple[Integers, Integers]
# The pairs of some systems with others, which are given by number.
Pairing = Callable[[Sequence[int], Sequence[int]], tuple[Pairs, Signatures]]


def fewest_differing(tail: float) -> int:
    """How many units must differ before all of them agreeing is as rare as `tail`."""
    return math.ceil(-math.log2(tail))


@dataclass(frozen=True, eq=False)
class PairTests:
    """The t tests of all pairs of systems, in eight bytes a pair.

    A test's strength is the size of the largest family in which it rejects: alpha / p, rounded
    down. That is all that Holm's correction asks, and it stays true when other systems come or go.
    """

    keys: Sequence[Hashable] = ()
    # Square, and negative where the row scores below the column.
    strengths: Integers = field(default_factory=lambda: np.zeros((0, 0), np.int16))
    # Row by row, what lies below the diagonal.
    errors: Integers = field(default_factory=lambda: np.zeros(0, np.uint32))

    def among(self, systems: Mapping[Hashable, int], pairing: Pairing, alpha: float) -> "PairTests":
        """Those of `systems`, whose values `pairing` takes. Only pairs of a new key are tested."""
        count = len(systems)
        stays = np.array([key in systems for key in self.keys], bool) & (count <= MOST_REMEMBERED)
        known = [key for key, is_staying in zip(self.keys, stays, strict=True) if is_staying]
        keys = list(dict.fromkeys([*known, *systems]))
        members, strongest = [systems[key] for key in keys], max(count, MOST_REMEMBERED)
        strengths = np.zeros((count, count), np.min_scalar_type(-strongest - 1))
        errors = np.zeros(math.comb(count, 2), np.uint32)
        strengths[: len(known), : len(known)] = self.strengths[stays].compress(stays, axis=1)
        both_stay = np.outer(stays, stays)[np.tri(len(stays), k=-1, dtype=bool)]
        errors[: math.comb(len(known), 2)] = self.errors[both_stay]
        for new in _slices(len(known), count, _SYSTEMS_AT_ONCE):
            rows = members[new]
            strip = np.zeros((len(rows), new.stop), np.uint32)
            # A few new rows spend their time in reading the others, which should stay in cache.
            width = max(len(rows), _SYSTEMS_AT_ONCE // 3)
            for old in (*_slices(0, new.start, width), new):
                pairs, signatures = pairing(rows, rows if old is new else members[old])
                found = _strengths(pairs, signatures, alpha, strongest, below_diagonal=old is new)
                strengths[new, old] += found
                strengths[old, new] -= found.T
                strip[:, old] = _shorten(pairs.error)
            below = np.tri(len(rows), new.stop, k=new.start - 1, dtype=bool)
            errors[math.comb(new.start, 2) : math.comb(new.stop, 2)] = strip[below]
        return PairTests(keys, strengths, errors)

    def rank_ranges(self, direction: int) -> Integers:
        """Each one's best and worst plausible rank, from who significantly beats whom."""
        ranges = np.zeros((len(self.keys), 2), np.intp)
        for some in _slices(0, len(ranges), _SYSTEMS_AT_ONCE):
            beats = direction * separations(self.strengths[some])
            ranges[some, 0] = 1 + np.count_nonzero(beats < 0, axis=1)
            ranges[some, 1] = len(ranges) - np.count_nonzero(beats > 0, axis=1)
        return ranges

    def middle_errors(self) -> Floats:
        """The two whose mean is the median of those that are finite and not 0."""
        if not (varying := int(np.count_nonzero(self.errors))):
            return np.zeros(0)
        # Bisection needs no copy of them.
        middle = [
            bisect_right(range(2**32), place, key=lambda e: int(np.count_nonzero(self.errors <= e)))
            for place in len(self.errors) - varying + np.array([varying - 1, varying]) // 2
        ]
        return (np.array(middle, np.uint64) << _DROPPED_BITS).view(np.float64)


def _slices(start: int, stop: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def _shorten(errors: Floats) -> Integers:
    bits = np.where(np.isfinite(errors), errors, 0.0).view(np.uint64)
    return ((bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS).astype(np.uint32)


def _strengths(
    pairs: Pairs, signatures: Signatures, alpha: float, strongest: int, below_diagonal: bool
) -> Integers:
    may_reject = np.abs(pairs.difference) > normal_quantile(alpha / 2) * pairs.error
    rows, columns = np.nonzero(np.tril(may_reject, -1) if below_diagonal else may_reject)
    enough = _differ_enough(signatures, rows, columns, fewest_differing(alpha / 2))
    at = rows[enough], columns[enough]
    strengths = np.zeros(may_reject.shape, np.int32)
    with np.errstate(divide="ignore", over="ignore"):
        t = np.abs(pairs.difference[at]) / pairs.error[at]
        p = _tails(t, pairs.freedom[at], alpha / strongest)
        strengths[at] = np.copysign(np.minimum(alpha / p, strongest), pairs.difference[at])
    return strengths


def _tails(t: Floats, freedom: Floats, always_rejected: float) -> Floats:
    """Two-sided p, but 0 below `always_rejected`, which spares most of a large board's t tails."""
    # With the freedom rounded down to a power of two, a few quantiles serve all.
    beyond = -special.stdtrit(2.0 ** np.arange(11), always_rejected / 2)
    open_cases = t <= beyond[np.log2(np.clip(freedom, 1, 2**10)).astype(np.intp)]
    p = np.zeros_like(t)
    p[open_cases] = 2 * special.stdtr(freedom[open_cases], -t[open_cases])
    return p


def _differ_enough(
    signatures: Signatures, rows: Integers, columns: Integers, needed: int
) -> Booleans:
    counts = np.zeros(len(rows), dtype=np.intp)
    undecided = np.arange(len(rows))
    # Nearly every pair is settled by the first few blocks.
    for start in range(0, signatures[0].shape[1], _BLOCKS_AT_ONCE):
        ours, theirs = (each[:, start : start + _BLOCKS_AT_ONCE].copy() for each in signatures)
        differs = ours[rows[undecided]] != theirs[columns[undecided]]
        counts[undecided] += np.count_nonzero(differs, axis=1)
        undecided = undecided[counts[undecided] < needed]
        if not len(undecided):
            break
    return counts >= needed


def separations(strengths: Integers) -> Integers:
    """1 where the row scores significantly above the column, -1 below, else 0.

    Each row of strengths, less the 0 that it has with itself, is one Holm family.
    """
    sizes = np.abs(strengths, dtype=np.int32)
    ordered = np.sort(sizes, axis=1)[:, ::-1]
    still_open = np.maximum(np.arange(sizes.shape[1] - 1, -1, -1), 1)
    first_kept = ordered[np.arange(len(sizes)), np.argmax(ordered < still_open, axis=1)]
    signs: Integers = np.sign(strengths) * (sizes > first_kept[:, None])
    return signs


def competition_ranks(merit: Floats) -> Integers:
    """Ranks with the highest first, where equal scores share one: 1, 2, 2, 4."""
    # Sums taken in another order may differ in the last bits.
    just_above = merit + 1e-12 * np.abs(merit)
    return 1 + len(merit) - np.searchsorted(np.sort(merit), just_above, side="right")


def detectable_difference(errors: Floats, alpha: float) -> float | None:
    """The true difference that a typical pair's test finds four times out of five."""
    varying = errors[(errors > 0) & np.isfinite(errors)]
    if not len(varying):
        return None
    return (normal_quantile(alpha / 2) + normal_quantile(1 - POWER)) * float(np.median(varying))


def holm(p_values: ArrayLike) -> Floats:
    """Adjusted p-values of one family."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1.0)
    return adjusted
