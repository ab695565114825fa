"""Intervals for means whose variance is padded, so that it cannot vanish by chance.

A few grades, or a small slice, may all happen to be equal. The padding is what one more unit at
half the range from the mean would add to the sum of squares.
"""

import math
from typing import NamedTuple

import numpy as np

from leaderboard.inference.arrays import Floats
from leaderboard.inference.distributions import Spread, satterthwaite
from leaderboard.inference.estimates import Estimate
from leaderboard.inference.scales import Limits, wilson


class Padded(NamedTuple):
    """What one run's interval rests on. It is stored as an array, in this order."""

    minimum: float
    maximum: float
    variance: float  # Over the test set, without the padding.
    padding: float
    size: float  # The effective number of units: no bounded mean varies more than their share.


def pad_mean(values: Floats, jackknife_variance: float, units: int, bounds: Limits) -> Padded:
    """For the mean of `values`, which come in `units` independent groups."""
    variance = (
        float(np.var(values)) / units
        if units == len(values)
        else jackknife_variance * (units - 1) / units
    )
    return Padded(*bounds, variance, ((bounds[1] - bounds[0]) / (2 * units)) ** 2, units)


def bounded_limits(estimate: Estimate, padded: Padded, tail: float) -> Limits:
    """Wilson's interval on the size at which a share would vary as this mean does."""
    span = padded.maximum - padded.minimum
    share = min(max((estimate.value - padded.minimum) / span, 0.0), 1.0)
    most = share * (1 - share) * span**2
    by_items = padded.variance if estimate.runs == 1 else estimate.test_set_variance
    variance, freedom = satterthwaite(
        (min(by_items + padded.padding, most / padded.size), math.inf),
        (estimate.run_variance / estimate.runs, estimate.runs - 1),
    )
    spread = Spread(math.sqrt(variance), float(freedom) if estimate.run_variance else math.inf)
    size = float(most / variance) if most else padded.size
    low, high = wilson(share, size, spread.quantile(tail))
    return (
        min(padded.minimum + span * low, estimate.value),
        max(padded.minimum + span * high, estimate.value),
    )
