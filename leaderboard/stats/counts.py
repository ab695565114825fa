"""Tests on counts: one proportion, two separate ones, two paired ones, and tables."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats
from leaderboard.stats.results import Alternative, HypothesisTest, choose_tail, hypotheses, normal_p
from leaderboard.stats.samples import (
    as_count,
    as_proportion,
    as_values,
    check_choice,
    check_fraction,
)

ProportionTest = Literal["exact", "normal"]
McNemarMethod = Literal["exact", "mid-p", "chi-square", "corrected"]

_SMALL_EXPECTED_COUNT = 5
_MCNEMAR_TITLES = {
    "exact": "Exact McNemar test",
    "mid-p": "McNemar's mid-p test",
    "chi-square": "McNemar's chi-square test",
    "corrected": "McNemar's chi-square test with continuity correction",
}


def binomial_test(
    correct: int,
    n: int,
    against: float = 0.5,
    *,
    method: ProportionTest = "exact",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """Is the true proportion `against`? The "normal" method is the z-test of a proportion."""
    from scipy.stats import binom

    correct, n = as_proportion(correct, n)
    check_fraction(against, "against")
    check_choice(method, "method", get_args(ProportionTest))
    exact = method == "exact"
    z = (correct - n * against) / (n * against * (1 - against)) ** 0.5
    tails = binom.cdf(correct, n, against), binom.sf(correct - 1, n, against)
    return HypothesisTest(
        title="Exact binomial test" if exact else "z-test of a proportion",
        **hypotheses("the true proportion", against, alternative),
        alpha=alpha,
        statistic_name="correct" if exact else "z",
        statistic=correct if exact else z,
        p=choose_tail(*tails, alternative) if exact else normal_p(z, alternative),
        details={"proportion": correct / n},
        notices=() if exact else _small_counts(n * min(against, 1 - against)),
    )


def two_proportion_test(
    first: tuple[int, int],
    second: tuple[int, int],
    *,
    method: ProportionTest = "normal",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """Two (correct, n) from separate items: the pooled z-test, or Fisher's "exact" test."""
    from scipy.stats import fisher_exact

    (correct_1, n_1), (correct_2, n_2) = as_proportion(*first), as_proportion(*second)
    check_choice(method, "method", get_args(ProportionTest))
    claims = hypotheses("the first true proportion", "the second", alternative)
    difference = correct_1 / n_1 - correct_2 / n_2
    pooled = (correct_1 + correct_2) / (n_1 + n_2)
    exact = method == "exact"
    if exact:
        table = [[correct_1, n_1 - correct_1], [correct_2, n_2 - correct_2]]
        statistic, p = difference, float(fisher_exact(table, alternative=alternative).pvalue)
    else:
        error = (pooled * (1 - pooled) * (1 / n_1 + 1 / n_2)) ** 0.5
        statistic = difference / error if error else 0.0
        p = normal_p(statistic, alternative)
    return HypothesisTest(
        title="Fisher's exact test" if exact else "Two-proportion z-test",
        **claims,
        alpha=alpha,
        statistic_name="difference" if exact else "z",
        statistic=statistic,
        p=p,
        details={"first": correct_1 / n_1, "second": correct_2 / n_2},
        notices=() if exact else _small_counts(min(n_1, n_2) * min(pooled, 1 - pooled)),
    )


def mcnemar_test(
    only_first: int,
    only_second: int,
    *,
    method: McNemarMethod = "exact",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """Two systems on the same items, from how many items each alone gets right."""
    from scipy.stats import binom

    wins, losses = as_count(only_first, "only_first"), as_count(only_second, "only_second")
    check_choice(method, "method", get_args(McNemarMethod))
    differing = wins + losses
    exact = method in ("exact", "mid-p")
    if not differing:
        statistic, p = 0.0, 1.0
    elif exact:
        excess = binom.pmf(wins, differing, 0.5) / 2 if method == "mid-p" else 0
        less, greater = binom.cdf([wins, losses], differing, 0.5) - excess
        statistic, p = wins, choose_tail(less, greater, alternative)
    else:
        lead = max(abs(wins - losses) - (method == "corrected"), 0)
        z = float(np.sign(wins - losses)) * lead / differing**0.5
        statistic, p = z**2, normal_p(z, alternative)
    return HypothesisTest(
        title=_MCNEMAR_TITLES[method],
        **hypotheses("the first system's true accuracy", "the second's", alternative),
        alpha=alpha,
        statistic_name="only first correct" if exact else "chi-square",
        statistic=statistic,
        df=() if exact else (1,),
        p=p,
        details={"differing_items": differing} | ({"odds_ratio": wins / losses} if losses else {}),
        notices=() if exact else _small_counts(differing / 2),
    )


def chi_square_test(
    *rows: ArrayLike, expected: ArrayLike | None = None, alpha: float = 0.05
) -> HypothesisTest:
    """Several rows of counts: independence. One row: its fit to `expected` shares, else equal."""
    counts = _as_table(rows)
    if len(counts) == 1:
        title = "Chi-square test of fit"
        null, claim = "the true shares are as expected", "the true shares are not as expected"
        fitted, df = counts.sum() * _as_shares(expected, counts.size), counts.size - 1
    elif expected is not None:
        raise InputError("Expected shares go with one row of counts, not with a table.")
    else:
        title = "Chi-square test of independence"
        null, claim = "rows and columns are independent", "rows and columns are related"
        fitted = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if not fitted.all():
        raise InputError("A whole row or column of the table is 0. Leave it out.")
    statistic = float(np.sum((counts - fitted) ** 2 / fitted))
    return HypothesisTest(
        title=title,
        null_hypothesis=null,
        alternative_hypothesis=claim,
        alpha=alpha,
        statistic_name="chi-square",
        statistic=statistic,
        df=(df,),
        p=float(chdtrc(df, statistic)),
        notices=_small_counts(fitted.min()),
    )


def _as_table(rows: tuple[ArrayLike, ...]) -> Floats:
    table = [as_values(row, f"row {number}") for number, row in enumerate(rows, 1)]
    if len({len(row) for row in table}) != 1:
        raise InputError("Give one or more rows of counts, all of the same length.")
    counts = np.stack(table)
    if (counts < 0).any() or (counts % 1).any() or not counts.any():
        raise InputError("Chi-square needs counts: whole numbers from 0, not all 0, and no shares.")
    return counts


def _as_shares(expected: ArrayLike | None, size: int) -> Floats:
    shares = np.ones(size) if expected is None else as_values(expected, "the expected shares")
    if len(shares) != size or (shares <= 0).any():
        raise InputError(f"Give {size} expected shares or counts, each above 0.")
    return shares / float(shares.sum())


def _small_counts(smallest_expected: float) -> tuple[str, ...]:
    if smallest_expected >= _SMALL_EXPECTED_COUNT:
        return ()
    return (f"An expected count is below {_SMALL_EXPECTED_COUNT}, so p is a rough approximation.",)
