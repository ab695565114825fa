"""Checks of what t-tests and analysis of variance assume: normality and equal variances."""

from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats
from leaderboard.stats.results import HypothesisTest
from leaderboard.stats.samples import (
    Sample,
    as_groups,
    as_values,
    check_finite,
    check_positive,
    check_varies,
    without_rounding_error,
)

_SHAPIRO_MOST = 5000
_LILLIEFORS_DRAWS = 9999
_LILLIEFORS_LARGEST_DRAW = 1000


def shapiro_wilk_test(sample: Sample, *, alpha: float = 0.05) -> HypothesisTest:
    from scipy.stats import shapiro

    values = as_values(sample, least=3)
    check_varies(values)
    if len(values) > _SHAPIRO_MOST:
        raise InputError(
            f"Shapiro-Wilk's p is known only up to {_SHAPIRO_MOST:,} values. "
            "Use the Kolmogorov-Smirnov test."
        )
    # SciPy takes a very small range for none at all; the test itself ignores the scale.
    result = shapiro(values / np.ptp(values))
    return _normality("Shapiro-Wilk test", "normal", "W", result.statistic, result.pvalue, alpha)


def kolmogorov_smirnov_test(
    sample: Sample, *, mean: float | None = None, sd: float | None = None, alpha: float = 0.05
) -> HypothesisTest:
    """Against the normal distribution with this `mean` and `sd`, or else with the sample's own."""
    from scipy.stats import kstest, norm

    values = as_values(sample, least=4)
    if mean is None and sd is None:
        check_varies(values)
        distance = float(_distance_from_fitted_normal(values))
        p = _lilliefors_p(distance, len(values))
        return _normality("Kolmogorov-Smirnov test (Lilliefors)", "normal", "D", distance, p, alpha)
    if mean is None or sd is None:
        raise InputError("Give both mean and sd, or neither to estimate them from the sample.")
    check_finite(mean, "mean")
    check_positive(sd, "sd")
    result = kstest(values, norm(mean, sd).cdf)
    shape = f"normal with mean {mean:g} and sd {sd:g}"
    return _normality("Kolmogorov-Smirnov test", shape, "D", result.statistic, result.pvalue, alpha)


def _distance_from_fitted_normal(samples: Floats) -> Any:
    from scipy.stats import ks_1samp, norm, zscore

    standardised = zscore(samples, axis=-1, ddof=1)
    return ks_1samp(standardised, norm.cdf, axis=-1, method="asymp").statistic


def _lilliefors_p(distance: float, n: int) -> float:
    """A normal fitted to the sample lies too close for the usual table, so p is simulated."""
    size = min(n, _LILLIEFORS_LARGEST_DRAW)
    # RandomState is the generator whose stream NumPy has frozen, so p never changes.
    draws = np.random.RandomState(0).standard_normal((_LILLIEFORS_DRAWS, size))
    # In large samples the distribution of sqrt(n) D no longer depends on n.
    null = _distance_from_fitted_normal(draws) * (size / n) ** 0.5
    return float((1 + np.sum(null >= distance)) / (_LILLIEFORS_DRAWS + 1))


def _normality(
    title: str, shape: str, name: str, statistic: float, p: float, alpha: float
) -> HypothesisTest:
    at_floor = p == 1 / (_LILLIEFORS_DRAWS + 1)
    return HypothesisTest(
        title=title,
        null_hypothesis=f"the population is {shape}",
        alternative_hypothesis=f"the population is not {shape}",
        alpha=alpha,
        statistic_name=name,
        statistic=float(statistic),
        p=float(p),
        notices=("This is the smallest p that the simulation can give.",) if at_floor else (),
    )


def levene_test(*samples: Sample, alpha: float = 0.05) -> HypothesisTest:
    """Centred on the medians (Brown-Forsythe), which holds up where the data are not normal."""
    from scipy.stats import levene

    groups = as_groups(samples)
    distances = [without_rounding_error(np.abs(g - np.median(g)), g) for g in groups]
    if not any(np.ptp(group) for group in distances):
        raise InputError("Levene's test needs values at different distances from their median.")
    df = (len(groups) - 1, sum(map(len, groups)) - len(groups))
    return _equal_variances("Levene's test (on medians)", "W", levene(*groups), df, alpha)


def bartlett_test(*samples: Sample, alpha: float = 0.05) -> HypothesisTest:
    from scipy.stats import bartlett

    groups = as_groups(samples)
    for number, group in enumerate(groups, 1):
        check_varies(group, f"sample {number}")
    title = "Bartlett's test (for normal populations)"
    return _equal_variances(title, "chi-square", bartlett(*groups), (len(groups) - 1,), alpha)


def _equal_variances(
    title: str, name: str, result: Any, df: tuple[int, ...], alpha: float
) -> HypothesisTest:
    return HypothesisTest(
        title=title,
        null_hypothesis="all population variances are equal",
        alternative_hypothesis="at least two population variances differ",
        alpha=alpha,
        statistic_name=name,
        statistic=float(result.statistic),
        df=df,
        p=float(result.pvalue),
    )
