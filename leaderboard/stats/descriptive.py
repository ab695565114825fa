"""Centre, spread, z-scores, Cohen's d, and intervals for one proportion or one mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from leaderboard.errors import InputError
from leaderboard.stats.results import Result, write
from leaderboard.stats.samples import (
    Sample,
    as_proportion,
    as_values,
    check_choice,
    check_finite,
    check_fraction,
    check_positive,
    moments,
    paired_differences,
    summarise,
)

ProportionMethod = Literal["wilson", "exact", "normal"]
_PROPORTION_METHODS = {"wilson": "Wilson", "exact": "Exact (Clopper-Pearson)", "normal": "Normal"}
# The usual rule for trusting a normal approximation: this many items right, and this many wrong.
_ENOUGH_FOR_NORMAL = 10


@dataclass(frozen=True, kw_only=True)
class Description(Result):
    n: int
    mean: float
    median: float
    modes: tuple[float, ...]  # Empty where no value repeats.
    minimum: float
    maximum: float
    range: float
    quartiles: tuple[float, ...]
    variance: float  # Divisor n - 1.
    sd: float
    population_variance: float  # Divisor n.
    population_sd: float
    standard_error: float


@dataclass(frozen=True, kw_only=True)
class ZScores(Result):
    mean: float
    sd: float
    values: tuple[float, ...]
    z: tuple[float, ...]
    below: tuple[float, ...]  # The share of a normal population below each value.
    above: tuple[float, ...]

    def __str__(self) -> str:
        rows = zip(self.values, self.z, self.below, self.above, strict=True)
        cells = [("value", "z", "normal below", "normal above"), *rows]
        heading = f"{self.title} for mean {write(self.mean)} and sd {write(self.sd)}"
        return "\n".join([heading, *("".join(f"{write(c):>14}" for c in row) for row in cells)])


@dataclass(frozen=True, kw_only=True)
class EffectSize(Result):
    difference: float
    sd: float
    d: float


def describe(sample: Sample) -> Description:
    values = as_values(sample)
    mean, sd, n = moments(values)
    distinct, counts = np.unique(values, return_counts=True)
    return Description(
        title="Descriptive statistics",
        n=n,
        mean=mean,
        median=float(np.median(values)),
        modes=tuple(distinct[(counts == counts.max()) & (counts > 1)].tolist()),
        minimum=float(values.min()),
        maximum=float(values.max()),
        range=float(np.ptp(values)),
        quartiles=tuple(np.quantile(values, [0.25, 0.5, 0.75]).tolist()),
        variance=sd**2,
        sd=sd,
        population_variance=sd**2 * (n - 1) / n,
        population_sd=sd * ((n - 1) / n) ** 0.5,
        standard_error=sd / n**0.5,
    )


def z_scores(sample: Sample, *, mean: float | None = None, sd: float | None = None) -> ZScores:
    """Each value's distance from the mean in standard deviations: the sample's, unless given."""
    values = as_values(sample, least=1)
    mean = float(values.mean()) if mean is None else mean
    sd = summarise(values).sd if sd is None else sd
    check_finite(mean, "mean")
    check_positive(sd, "sd")
    z = (values - mean) / sd
    return ZScores(
        title="z-scores",
        mean=mean,
        sd=sd,
        values=tuple(values.tolist()),
        z=tuple(z.tolist()),
        below=tuple(ndtr(z).tolist()),
        above=tuple(ndtr(-z).tolist()),
    )


def cohens_d(first: Sample, second: Sample | float, *, paired: bool = False) -> EffectSize:
    """First minus second, in standard deviations. `second` is a sample or a fixed mean."""
    if paired:
        differences = summarise(paired_differences(first, second), "the differences")
        difference, sd, scale = differences.mean, differences.sd, "the sd of the differences"
    elif isinstance(second, int | float | np.number):
        check_finite(float(second), "the fixed mean")
        sample = summarise(first)
        difference, sd, scale = sample.mean - float(second), sample.sd, "the sample's sd"
    else:
        mean_1, sd_1, n_1 = moments(first, "sample 1")
        mean_2, sd_2, n_2 = moments(second, "sample 2")
        if not (sd_1 or sd_2):
            raise InputError("Neither sample varies, so there is no spread to use.")
        pooled_variance = ((n_1 - 1) * sd_1**2 + (n_2 - 1) * sd_2**2) / (n_1 + n_2 - 2)
        difference, sd, scale = mean_1 - mean_2, pooled_variance**0.5, "the pooled sd"
    return EffectSize(
        title=f"Cohen's d, by {scale}", difference=difference, sd=sd, d=difference / sd
    )


@dataclass(frozen=True, kw_only=True)
class ConfidenceInterval(Result):
    value: float
    standard_error: float
    confidence: float
    low: float
    high: float


def proportion_interval(
    correct: int, n: int, *, method: ProportionMethod = "wilson", alpha: float = 0.05
) -> ConfidenceInterval:
    from scipy.stats import binomtest

    correct, n = as_proportion(correct, n)
    check_choice(method, "method", list(_PROPORTION_METHODS))
    check_fraction(alpha, "alpha")
    value = correct / n
    error = (value * (1 - value) / n) ** 0.5
    notices = []
    if method == "normal":
        margin = -ndtri(alpha / 2) * error
        low, high = max(value - margin, 0), min(value + margin, 1)
        if min(correct, n - correct) < _ENOUGH_FOR_NORMAL:
            notices.append("So near 0 or 1 the normal interval is unreliable. Use Wilson's.")
    else:
        low, high = binomtest(correct, n).proportion_ci(1 - alpha, method)
    return ConfidenceInterval(
        title=f"{_PROPORTION_METHODS[method]} interval for a proportion",
        value=value,
        standard_error=error,
        confidence=1 - alpha,
        low=float(low),
        high=float(high),
        notices=tuple(notices),
    )


def mean_interval(
    sample: Sample, *, sd: float | None = None, alpha: float = 0.05
) -> ConfidenceInterval:
    """Student's t interval, or the z interval where the population's `sd` is known."""
    check_fraction(alpha, "alpha")
    if sd is None:
        summary = summarise(sample)
        name, mean, error = "t", summary.mean, summary.standard_error
        quantile = -stdtrit(summary.n - 1, alpha / 2)
    else:
        check_positive(sd, "sd")
        mean, _, n = moments(sample, least=1)
        name, error, quantile = "z", sd / n**0.5, -ndtri(alpha / 2)
    return ConfidenceInterval(
        title=f"{name} interval for a mean",
        value=mean,
        standard_error=error,
        confidence=1 - alpha,
        low=float(mean - quantile * error),
        high=float(mean + quantile * error),
    )
