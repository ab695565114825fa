"""Tests on one or two samples: z and t for means, Wilcoxon and Mann-Whitney for ranks."""

import numpy as np

from leaderboard.errors import InputError
from leaderboard.stats.descriptive import cohens_d
from leaderboard.stats.results import (
    Alternative,
    HypothesisTest,
    critical_value,
    hypotheses,
    normal_p,
    student_p,
)
from leaderboard.stats.samples import (
    Sample,
    Summary,
    as_groups,
    as_values,
    check_finite,
    check_fraction,
    check_positive,
    moments,
    paired_differences,
    summarise,
    without_rounding_error,
)

_NOT_A_MEAN = "A rank test is no test of the mean: it can reject where the means are equal."


def z_test(
    sample: Sample,
    against: float,
    *,
    sd: float,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """Is the mean `against`, where the population's `sd` is known?"""
    check_finite(against, "against")
    check_positive(sd, "sd")
    check_fraction(alpha, "alpha")
    mean, _, n = moments(sample, least=1)
    error = sd / n**0.5
    z = (mean - against) / error
    return HypothesisTest(
        title="z-test",
        **hypotheses("the population mean", against, alternative),
        alpha=alpha,
        statistic_name="z",
        statistic=z,
        p=normal_p(z, alternative),
        details={
            "mean": mean,
            "standard_error": error,
            "critical_value": critical_value(alpha, alternative),
        },
    )


def one_sample_t_test(
    sample: Sample, against: float, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> HypothesisTest:
    check_finite(against, "against")
    title, subject = "One-sample t-test", "the population mean"
    return _t_test_of_mean(title, subject, summarise(sample), against, alternative, alpha)


def paired_t_test(
    first: Sample, second: Sample, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> HypothesisTest:
    differences = summarise(paired_differences(first, second), "the differences")
    title, subject = "Paired t-test", "the mean of first minus second"
    return _t_test_of_mean(title, subject, differences, 0, alternative, alpha)


def _t_test_of_mean(
    title: str, subject: str, sample: Summary, against: float, side: Alternative, alpha: float
) -> HypothesisTest:
    check_fraction(alpha, "alpha")
    t, df = (sample.mean - against) / sample.standard_error, sample.n - 1
    return HypothesisTest(
        title=title,
        **hypotheses(subject, against, side),
        alpha=alpha,
        statistic_name="t",
        statistic=t,
        df=(df,),
        p=student_p(t, df, side),
        details={
            "mean": sample.mean,
            "standard_error": sample.standard_error,
            "cohens_d": cohens_d(sample, against).d,
            "critical_value": critical_value(alpha, side, df),
        },
    )


def independent_t_test(
    first: Sample,
    second: Sample,
    *,
    equal_variances: bool = False,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """Welch's test, or Student's where the variances may be taken as equal."""
    check_fraction(alpha, "alpha")
    one, two = moments(first, "sample 1"), moments(second, "sample 2")
    effect = cohens_d(first, second)
    sizes = np.array([one[2], two[2]])
    variances = np.square(effect.sd if equal_variances else [one[1], two[1]]) / sizes
    error = float(variances.sum() ** 0.5)
    satterthwaite = 1 / np.sum((variances / variances.sum()) ** 2 / (sizes - 1))
    df = float(sizes.sum() - 2 if equal_variances else satterthwaite)
    t = effect.difference / error
    return HypothesisTest(
        title=f"Independent t-test ({'Student' if equal_variances else 'Welch'})",
        **hypotheses("the first population's mean", "the second's", alternative),
        alpha=alpha,
        statistic_name="t",
        statistic=t,
        df=(df,),
        p=student_p(t, df, alternative),
        details={
            "difference": effect.difference,
            "standard_error": error,
            "cohens_d": effect.d,
            "critical_value": critical_value(alpha, alternative, df),
        },
    )


def wilcoxon_test(
    first: Sample,
    second: Sample | float,
    *,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> HypothesisTest:
    """The signed-rank test. `second` is a paired sample or a fixed value. Zeros are dropped."""
    from scipy.stats import wilcoxon

    if isinstance(second, int | float | np.number):
        check_finite(float(second), "against")
        values = as_values(first)
        differences = without_rounding_error(values - float(second), values)
        claims = hypotheses("the population's centre of symmetry", float(second), alternative)
    else:
        differences = paired_differences(first, second)
        claims = hypotheses("the centre of symmetry of first minus second", 0, alternative)
    differences = differences[differences != 0]
    if not len(differences):
        raise InputError("Every difference is 0, so there is nothing to rank.")
    result = wilcoxon(differences, alternative=alternative)
    return HypothesisTest(
        title="Wilcoxon signed-rank test",
        **claims,
        alpha=alpha,
        statistic_name="W",
        statistic=float(result.statistic),
        p=float(result.pvalue),
        details={"nonzero_differences": len(differences)},
        notices=(_NOT_A_MEAN,),
    )


def mann_whitney_test(
    first: Sample, second: Sample, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> HypothesisTest:
    from scipy.stats import mannwhitneyu

    one, two = as_groups([first, second], least=1)
    claims = hypotheses("the chance that a first value exceeds a second", 0.5, alternative)
    result = mannwhitneyu(one, two, alternative=alternative)
    return HypothesisTest(
        title="Mann-Whitney U test",
        **claims,
        alpha=alpha,
        statistic_name="U",
        statistic=float(result.statistic),
        p=float(result.pvalue),
        details={"share_of_pairs_won": float(result.statistic) / (len(one) * len(two))},
        notices=(_NOT_A_MEAN,),
    )
