"""Two variables measured on the same subjects: their correlation, and the line through them."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats
from leaderboard.stats.results import Alternative, HypothesisTest, hypotheses
from leaderboard.stats.samples import (
    Sample,
    as_paired,
    as_values,
    check_choice,
    check_fraction,
    check_varies,
    without_rounding_error,
)

CorrelationMethod = Literal["pearson", "spearman", "kendall"]
_COEFFICIENTS = {"pearson": "r", "spearman": "rho", "kendall": "tau"}
_FEW_PAIRS = 10


def correlation_test(
    first: Sample,
    second: Sample,
    *,
    method: CorrelationMethod = "pearson",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """The statistic is the coefficient itself. Kendall's is tau-b."""
    from scipy.stats import kendalltau, pearsonr, spearmanr

    check_choice(method, "method", list(_COEFFICIENTS))
    check_fraction(alpha, "alpha")
    claims = hypotheses("the population's correlation", 0, alternative)
    x, y = _as_pairs(first, second)
    test = {"pearson": pearsonr, "spearman": spearmanr, "kendall": kendalltau}[method]
    result = test(x, y, alternative=alternative)
    found = HypothesisTest(
        title=f"Test of {method.capitalize()}'s correlation",
        **claims,
        alpha=alpha,
        statistic_name=_COEFFICIENTS[method],
        statistic=float(result.statistic),
        df=() if method == "kendall" else (len(x) - 2,),
        p=float(result.pvalue),
    )
    if method == "pearson":
        low, high = result.confidence_interval(1 - alpha)
        return replace(found, details={"low": float(low), "high": float(high)})
    if method == "spearman" and len(x) <= _FEW_PAIRS:
        notice = (
            f"With so few pairs, p comes from permuting the ranks. The t approximation, which "
            f"rejects too often here, gives {found.p:.4g}."
        )
        return replace(found, p=_permuted_p(x, y, alternative), df=(), notices=(notice,))
    return found


def _permuted_p(x: Floats, y: Floats, alternative: Alternative) -> float:
    """Exact up to 7 pairs, and from 9,999 of the orders above that."""
    from scipy.stats import PermutationMethod, pearsonr, rankdata

    # Sorted and seeded, so that the same pairs in any order give the same p.
    order = np.lexsort((y, x))
    ranks = rankdata([x[order], y[order]], axis=1)
    method = PermutationMethod(rng=np.random.default_rng(0))
    return float(pearsonr(*ranks, alternative=alternative, method=method).pvalue)


def regression(
    x: Sample, y: Sample, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> HypothesisTest:
    """The least-squares line of `y` on `x`, with the test and two-sided interval of its slope."""
    from scipy.stats import linregress

    check_fraction(alpha, "alpha")
    claims = hypotheses("the population's slope", 0, alternative)
    xs, ys = _as_pairs(x, y)
    line, df = linregress(xs, ys, alternative=alternative), len(xs) - 2
    residuals = ys - line.intercept - line.slope * xs
    if not (line.stderr and without_rounding_error(residuals, ys).any()):
        raise InputError(
            f"Every point lies on the line with slope {line.slope:g} and intercept "
            f"{line.intercept:g}, so there is no spread to use."
        )
    margin = -stdtrit(df, alpha / 2) * line.stderr
    details = {
        "intercept": line.intercept,
        "slope": line.slope,
        "standard_error": line.stderr,
        "low": line.slope - margin,
        "high": line.slope + margin,
        "r_squared": line.rvalue**2,
        "residual_sd": np.sqrt(residuals @ residuals / df),
    }
    return HypothesisTest(
        title="Bivariate regression",
        **claims,
        alpha=alpha,
        statistic_name="t",
        statistic=float(line.slope / line.stderr),
        df=(df,),
        p=float(line.pvalue),
        details={name: float(value) for name, value in details.items()},
        notices=("This assumes a straight line, and independent errors with one variance.",),
    )


def _as_pairs(first: Sample, second: Sample) -> Floats:
    pairs = as_paired([as_values(first, "sample 1", least=3), second])
    for number, values in enumerate(pairs, 1):
        check_varies(values, f"sample {number}")
    return pairs
