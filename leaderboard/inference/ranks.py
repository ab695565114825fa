"""Who beats whom, the ranks that each system could hold, and what the board can detect."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from leaderboard.inference.arrays import Booleans, Floats, Integers
from leaderboard.inference.distributions import normal_quantile
from leaderboard.inference.estimates import Pairs

POWER = 0.8
_BLOCKS_AT_ONCE = 32


def fewest_differing(tail: float) -> int:
    """How many units must differ before all of them agreeing is as rare as `tail`."""
    return math.ceil(-math.log2(tail))


def separations(pairs: Pairs, signatures: Integers, alpha: float) -> Integers:
    """1 where the row scores significantly above the column, -1 below, else 0.

    `signatures` has a row per system, equal in the blocks where two systems did the same.
    """
    rows, columns = np.nonzero(
        np.triu(np.abs(pairs.difference) > normal_quantile(alpha / 2) * pairs.error, 1)
    )
    enough = _differ_enough(signatures, rows, columns, fewest_differing(alpha / 2))
    rows, columns = rows[enough], columns[enough]
    with np.errstate(divide="ignore"):
        t = np.abs(pairs.difference[rows, columns]) / pairs.error[rows, columns]
    p = np.ones_like(pairs.difference)
    p[rows, columns] = p[columns, rows] = _tails(t, pairs.freedom[rows, columns], alpha / len(p))
    signs: Integers = (np.sign(pairs.difference) * holm_within_rows(p, alpha)).astype(np.int8)
    return signs


def _tails(t: Floats, freedom: Floats, always_rejected: float) -> Floats:
    """Two-sided p, but 0 below `always_rejected`, which spares most of a large board's t tails."""
    # A suite's difference has all but endless freedom. Less only leaves more cases open.
    whole = np.minimum(freedom, 10_000).astype(np.intp)
    beyond = -special.stdtrit(np.arange(1, whole.max(initial=1) + 1), always_rejected / 2)
    open_cases = t <= beyond[whole - 1]
    p = np.zeros_like(t)
    p[open_cases] = 2 * special.stdtr(freedom[open_cases], -t[open_cases])
    return p


def _differ_enough(
    signatures: Integers, rows: Integers, columns: Integers, needed: int
) -> Booleans:
    counts = np.zeros(len(rows), dtype=np.intp)
    undecided = np.arange(len(rows))
    # Nearly every pair is settled by the first few blocks.
    for start in range(0, signatures.shape[1], _BLOCKS_AT_ONCE):
        some = np.ascontiguousarray(signatures[:, start : start + _BLOCKS_AT_ONCE])
        counts[undecided] += np.count_nonzero(some[rows[undecided]] != some[columns[undecided]], 1)
        undecided = undecided[counts[undecided] < needed]
        if not len(undecided):
            break
    return counts >= needed


def rank_ranges(beats: Integers) -> Integers:
    """Each row's best and worst plausible rank, from who significantly beats whom."""
    return np.column_stack([1 + (beats < 0).sum(axis=1), len(beats) - (beats > 0).sum(axis=1)])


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


def holm_within_rows(p: Floats, alpha: float) -> Booleans:
    """Which tests reject when each row of a square matrix, less its diagonal of 1s, is a family."""
    ordered = np.sort(p, axis=1)
    still_open = np.maximum(np.arange(len(p) - 1, -1, -1), 1)
    first_kept = np.argmax(ordered * still_open > alpha, axis=1)
    rejected: Booleans = p < ordered[np.arange(len(p)), first_kept][:, None]
    return rejected
