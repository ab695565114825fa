"""Tails and quantiles of Student's t, the normal and the binomial, and degrees of freedom."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from leaderboard.inference.arrays import Floats

SMALLEST_P = 1e-300  # A p is never 0, even where its tail underflows.


@dataclass(frozen=True)
class Spread:
    """A standard error with its degrees of freedom."""

    error: float
    freedom: float = math.inf

    def quantile(self, tail: float) -> float:
        """The multiple of the error that is exceeded with probability `tail`."""
        if self.error == 0 or math.isinf(self.freedom):
            return normal_quantile(tail)
        return -float(special.stdtrit(self.freedom, tail))

    def tail(self, distance: float) -> float:
        """The probability of exceeding `distance`."""
        return max(float(special.stdtr(self.freedom, -distance / self.error)), SMALLEST_P)


def normal_quantile(tail: float) -> float:
    return -float(special.ndtri(tail))


def tail_freedom(squares: ArrayLike, fourth_powers: ArrayLike, most: float) -> Floats:
    """(Σv²)² / Σv⁴: about the number of blocks that really carry the variance."""
    with np.errstate(divide="ignore", invalid="ignore"):
        carrying = np.square(squares) / fourth_powers
    freedom: Floats = np.fmax(np.fmin(carrying, most), 1.0)
    return freedom


def satterthwaite(*components: tuple[ArrayLike, ArrayLike]) -> tuple[Floats, Floats]:
    """The sum of independent (variance, degrees of freedom) pairs, as such a pair."""
    total = sum((np.asarray(variance) for variance, _ in components), np.zeros(()))
    divisor = np.where(total > 0, total, 1.0)
    inverse = sum(
        (
            np.square(variance / divisor) / np.maximum(freedom, 1)
            for variance, freedom in components
        ),
        np.zeros(()),
    )
    return total, 1 / np.where(inverse > 0, inverse, 1.0)


def binomial_tail(successes: int, trials: int, chance: float) -> float:
    """The probability of at least `successes`. With chance 1/2, that is McNemar's exact test."""
    if successes <= 0:
        return 1.0
    return max(float(special.betainc(successes, trials - successes + 1, chance)), SMALLEST_P)
