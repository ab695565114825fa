"""Intervals for means whose variance is padded, so that it cannot vanish by chance.

A few grades, or a small slice, may all happen to be equal. The padding is what one more unit at
half the range from the mean would add to the sum of squares.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.inference.arrays import Floats
from leaderboard.inference.distributions import Spread, satterthwaite
from leaderboard.inference.estimates import Estimate
from leaderboard.inference.resampling import Jackknife
from leaderboard.inference.scales import Limits, Scale, wilson


class Padded(NamedTuple):
    """What one run's interval rests on. It is stored as an array, in this order."""

    minimum: float  # Both are infinite unless the score is a mean of bounded values.
    maximum: float
    variance: float  # Over the test set, without the padding.
    padding: float
    size: float  # The effective number of units: no bounded mean varies more than their share.

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.maximum - self.minimum)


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


def padded_limits(
    value: float, bias: float, spread: Spread, tail: float, size: float, scale: Scale
) -> Limits | None:
    """Around the score and around it less its `bias`, which small slices do not average out."""
    corrected = min(max(value - bias, scale.minimum), scale.maximum)
    ends = [
        end
        for centre in (value, corrected)
        for end in scale.interval(centre, spread.error, spread.quantile(tail), math.ceil(size))
        or ()
    ]
    return (min(*ends, value), max(*ends, value)) if ends else None


def pad_slices(
    slices: Sequence[Jackknife], sizes: Floats, variance: float, bounds: Limits | None, scale: Scale
) -> Padded:
    """For the unweighted mean of scores on slices of these `sizes`, in units.

    `bounds` are given only where each score is itself a mean of bounded values.
    """
    low, high = bounds or (scale.minimum, scale.maximum)
    square = ((high - low) / 2) ** 2
    if math.isinf(square):
        # Without a range, the added unit is as far from its slice's score as a usual one is.
        variances = np.array([each.deviations @ each.deviations for each in slices])
        square = float(variances * sizes @ (sizes - 1) / max((sizes - 1).sum(), 1))
        square = square or float(np.var([each.value for each in slices]))
    return Padded(
        *(bounds or (-math.inf, math.inf)),
        variance,
        padding=square * float(np.mean(1 / sizes**2)) / len(sizes),
        size=len(sizes) / float(np.mean(1 / sizes)),
    )
