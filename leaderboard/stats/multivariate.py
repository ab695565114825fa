"""Groups whose subjects each have several values: MANOVA, and Box's test of what it assumes."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh
from scipy.special import chdtrc, fdtrc

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats
from leaderboard.stats.results import HypothesisTest
from leaderboard.stats.samples import as_values, check_choice

ManovaMethod = Literal["pillai", "wilks"]
_STATISTICS = {"pillai": "Pillai's trace", "wilks": "Wilks's lambda"}


def manova(
    *groups: ArrayLike, method: ManovaMethod = "pillai", alpha: float = 0.05
) -> HypothesisTest:
    """One-way MANOVA. Each group has a row per subject, and a column per variable."""
    check_choice(method, "method", list(_STATISTICS))
    tables = _as_tables(groups)
    within = _scatter([table - table.mean(axis=0) for table in tables], "the groups")
    centred = np.concatenate(tables) - np.concatenate(tables).mean(axis=0)
    roots = np.maximum(eigvalsh(centred.T @ centred - within, within), 0)
    p, q, error = len(within), len(tables) - 1, len(centred) - len(tables)
    if method == "pillai":
        value, s = float(np.sum(roots / (1 + roots))), min(p, q)
        df: tuple[float, float] = (s * max(p, q), s * (error - p + s))
        ratio = value / (s - value) if value < s else math.inf
    else:  # Rao's approximation.
        value = float(np.prod(1 / (1 + roots)))
        t = math.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1
        df = (p * q, (error - (p - q + 1) / 2) * t - (p * q - 2) / 2)
        ratio = value ** (-1 / t) - 1
    f = ratio * df[1] / df[0]
    return HypothesisTest(
        title=f"One-way MANOVA, by {_STATISTICS[method]}",
        null_hypothesis="all populations have the same mean on every variable",
        alternative_hypothesis="at least two populations differ in the mean of some variable",
        alpha=alpha,
        statistic_name="F",
        statistic=f,
        df=df,
        p=float(fdtrc(*df, f)),
        details={"trace" if method == "pillai" else "lambda": value},
        notices=("This assumes normal populations with equal covariance matrices.",),
    )


def box_m_test(*groups: ArrayLike, alpha: float = 0.05) -> HypothesisTest:
    """Whether groups, given as for `manova`, have one covariance matrix."""
    tables = _as_tables(groups)
    scatters = np.array(
        [_scatter([each - each.mean(axis=0)], f"group {n}") for n, each in enumerate(tables, 1)]
    )
    freedom, p, q = np.array([len(each) - 1 for each in tables]), len(scatters[0]), len(tables) - 1
    pooled = np.linalg.slogdet(scatters.sum(axis=0) / freedom.sum()).logabsdet
    own = np.linalg.slogdet(scatters / freedom[:, None, None]).logabsdet
    m = max(float(freedom @ (pooled - own)), 0.0)
    excess = float(np.sum(1 / freedom) - 1 / freedom.sum())
    statistic = m * (1 - excess * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q))
    df = q * p * (p + 1) // 2
    return HypothesisTest(
        title="Box's M test (for normal populations)",
        null_hypothesis="all population covariance matrices are equal",
        alternative_hypothesis="at least two population covariance matrices differ",
        alpha=alpha,
        statistic_name="chi-square",
        statistic=statistic,
        df=(df,),
        p=float(chdtrc(df, statistic)),
        details={"M": m},
        notices=("Heavy tails also make it reject, and it needs about 20 subjects a group.",),
    )


def _as_tables(groups: Sequence[ArrayLike]) -> list[Floats]:
    if len(groups) < 2:
        raise InputError(f"This needs at least 2 groups; it got {len(groups)}.")
    tables: list[Floats] = []
    for number, group in enumerate(groups, 1):
        cells = np.asarray(group, dtype=object)
        if cells.ndim != 2 or not cells.size:
            raise InputError(f"Give group {number} as one row of numbers for each subject.")
        tables.append(as_values(cells.ravel(), f"group {number}", 1).reshape(cells.shape))
    if len({table.shape[1] for table in tables}) > 1:
        widths = ", ".join(str(table.shape[1]) for table in tables)
        raise InputError(f"Every group needs the same variables, but they have {widths}.")
    # Neither test depends on the variables' units, so the check of rank must not either.
    spans = np.ptp(np.concatenate(tables), axis=0)
    return [(table - tables[0][0]) / np.where(spans > 0, spans, 1) for table in tables]


def _scatter(centred: Sequence[Floats], name: str) -> Floats:
    rows = np.concatenate(centred)
    if np.linalg.matrix_rank(rows, tol=1e-7) < rows.shape[1]:
        raise InputError(
            f"Within {name}, a variable is constant or follows from the others. "
            "Leave one out, or give more subjects than variables."
        )
    return rows.T @ rows
