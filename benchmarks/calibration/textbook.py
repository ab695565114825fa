"""The textbook tests of several effects at once, on simulated noise."""

from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.stats import f_oneway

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
    }
