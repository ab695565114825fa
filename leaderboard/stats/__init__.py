"""Textbook statistics on plain numbers: a thin layer over SciPy that explains its results."""

from leaderboard.stats.assumptions import (
    bartlett_test,
    kolmogorov_smirnov_test,
    levene_test,
    shapiro_wilk_test,
)
from leaderboard.stats.correlation import correlation_test, regression
from leaderboard.stats.counts import (
    binomial_test,
    chi_square_test,
    mcnemar_test,
    two_proportion_test,
)
from leaderboard.stats.descriptive import (
    cohens_d,
    describe,
    mean_interval,
    proportion_interval,
    z_scores,
)
from leaderboard.stats.factorial import factorial_anova, grid_anova
from leaderboard.stats.groups import (
    anova,
    friedman_test,
    kruskal_wallis_test,
    repeated_measures_anova,
)
from leaderboard.stats.means import (
    independent_t_test,
    mann_whitney_test,
    one_sample_t_test,
    paired_t_test,
    wilcoxon_test,
    z_test,
)
from leaderboard.stats.multivariate import box_m_test, manova
from leaderboard.stats.planning import correct_needed, items_needed
from leaderboard.stats.results import HypothesisTest
from leaderboard.stats.samples import Summary

__all__ = [
    "HypothesisTest",
    "Summary",
    "anova",
    "bartlett_test",
    "binomial_test",
    "box_m_test",
    "chi_square_test",
    "cohens_d",
    "correct_needed",
    "correlation_test",
    "describe",
    "factorial_anova",
    "friedman_test",
    "grid_anova",
    "independent_t_test",
    "items_needed",
    "kolmogorov_smirnov_test",
    "kruskal_wallis_test",
    "levene_test",
    "mann_whitney_test",
    "manova",
    "mcnemar_test",
    "mean_interval",
    "one_sample_t_test",
    "paired_t_test",
    "proportion_interval",
    "regression",
    "repeated_measures_anova",
    "shapiro_wilk_test",
    "two_proportion_test",
    "wilcoxon_test",
    "z_scores",
    "z_test",
]
