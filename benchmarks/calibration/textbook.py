"""The textbook tests of several effects at once and of paired numbers, on simulated noise."""

from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.stats import bartlett, f_oneway

from benchmarks.calibration.designs import Outcome
from leaderboard import stats

_GRID = np.array(list(product(range(3), range(2), range(2), range(5))))


def without_effects(rng: Generator) -> Outcome:
    values = rng.normal(size=(len(_GRID), 4))
    effects = stats.factorial_anova(values[:, 0], dict(zip("abc", _GRID.T, strict=False))).effects
    groups = np.split(values, 3)
    return {
        "false verdicts": any(effect.reject for effect in effects),
        "MANOVA": stats.manova(*groups).reject,
        "Box's M": stats.box_m_test(*groups).reject,
        "control: effects uncorrected": any(effect.p <= 0.05 for effect in effects),
        "control: an ANOVA each": bool((f_oneway(*groups).pvalue <= 0.05).any()),
        "control: Bartlett's test each": bool((bartlett(*groups).pvalue <= 0.05).any()),
    }


def pairs(rng: Generator) -> Outcome:
    """The noise is independent of x. The correlation of y with x, and its slope, are both 0.8."""
    x, noise = rng.normal(size=(2, 10))
    y = 0.8 * x + 0.6 * noise
    flat, line = stats.regression(x, noise), stats.regression(x, y).details
    pearson = stats.correlation_test(x, y)
    r = pearson.statistic
    return {
        "false verdicts": flat.reject,
        "Pearson": stats.correlation_test(x, noise).reject,
        "Spearman": stats.correlation_test(x, noise, method="spearman").reject,
        "Kendall": stats.correlation_test(x, noise, method="kendall").reject,
        "slope covered": line["low"] <= 0.8 <= line["high"],
        "r covered": pearson.details["low"] <= 0.8 <= pearson.details["high"],
        "control: z for t": abs(flat.statistic) > 1.96,
        "control: r ± 1.96 errors": abs(r - 0.8) <= 1.96 * (1 - r**2) / len(x) ** 0.5,
    }
