"""Correlation, regression, factorial ANOVA, MANOVA and Box's M, on simulated data."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats as scipy
from statsmodels.formula.api import ols
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats import multivariate
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

import leaderboard
from leaderboard import stats
from leaderboard.cli import main
from leaderboard.errors import InputError

RANDOM = np.random.default_rng(1)
DATA = pd.DataFrame(
    {"a": RANDOM.choice(list("pqrs"), 90), "b": RANDOM.integers(2, size=90)}
    | dict(zip("xyz", RANDOM.normal(size=(3, 90)), strict=True))
)
DATA["y"] += DATA.b + DATA.x / 3
GROUPS = [group[["x", "y", "z"]] for _, group in DATA.groupby("a")]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("t.csv", index=False)

    def run(line):
        result = CliRunner().invoke(main, ["stats", *line.split(), "--format", "json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def test_correlations(run):
    found = run("correlation t.csv:x t.csv:y --alternative greater")
    for ours, test in zip(found, (scipy.pearsonr, scipy.spearmanr, scipy.kendalltau), strict=True):
        theirs = test(DATA.x, DATA.y, alternative="greater")
        assert (ours["statistic"], ours["p"]) == pytest.approx(tuple(theirs))


@pytest.mark.parametrize(
    ("ranks", "alternative", "p", "error"),
    [
        ("1,2,3,4", "two-sided", 2 / 24, 1e-9),  # The t approximation gives 0.
        ("2,1,3,4,5", "greater", 5 / 120, 1e-9),  # The order itself, and four swaps of neighbours.
        ("6,2,3,4,5,1,8,7,10,9", "two-sided", 0.0390, 0.008),  # Counted over all 10! orders.
    ],
)
def test_spearman_of_few_pairs_counts_the_orders(run, ranks, alternative, p, error):
    places = ",".join(map(str, range(1, ranks.count(",") + 2)))
    _, found, _ = run(f"correlation {places} {ranks} --alternative {alternative}")
    assert found["p"] == pytest.approx(p, abs=error)


def test_regression(run):
    (ours,), theirs = run("regression t.csv:x t.csv:y"), ols("y ~ x", DATA).fit()
    assert (ours["statistic"], ours["p"]) == pytest.approx((theirs.tvalues.x, theirs.pvalues.x))
    expected = [*theirs.params, theirs.bse.x, *theirs.conf_int().loc["x"], theirs.rsquared]
    assert list(ours["details"].values()) == pytest.approx([*expected, theirs.scale**0.5])


@pytest.mark.parametrize(("flag", "sign"), [("", "*"), ("--order 1", "+")])
def test_unbalanced_factorial(run, flag, sign):
    (ours,) = run(f"factorial t.csv --value y --factor a --factor b {flag}")
    theirs = anova_lm(ols(f"y ~ C(a) {sign} C(b)", DATA).fit(), typ=2).to_numpy()[:-1]
    keys = ("sum_of_squares", "df", "f", "p", "p_adjusted")
    expected = np.column_stack([theirs, multipletests(theirs[:, 3], method="holm")[1]])
    assert np.array([[e[key] for key in keys] for e in ours["effects"]]) == pytest.approx(expected)
    assert ours["decision"].startswith("The data indicate an effect of: b.")


def test_manova_and_box_m(run):
    columns = "t.csv --group a --value x --value y --value z"
    table = MANOVA.from_formula("x + y + z ~ a", DATA).mv_test().results["a"]["stat"]
    names = ("Pillai's trace", "Wilks' lambda")
    for ours, name in zip(run(f"manova {columns}"), names, strict=True):
        numbers = [*ours["details"].values(), *ours["df"], ours["statistic"], ours["p"]]
        assert numbers == pytest.approx(list(table.loc[name]))
    theirs = multivariate.test_cov_oneway([g.cov().values for g in GROUPS], list(map(len, GROUPS)))
    (ours,) = run(f"box-m {columns}")
    assert ours["statistic"] == pytest.approx(theirs.statistic_chi2)
    assert ours["p"] == pytest.approx(theirs.pvalue_chi2) == stats.box_m_test(*GROUPS).p


def test_a_grid_of_runs_says_which_params_matter(run, settings):
    gold = np.arange(100) % 2
    pd.DataFrame({"label": gold}).to_csv("gold.csv", index=False)
    assert CliRunner().invoke(main, ["add", "grid", "--gold", "gold.csv"]).exit_code == 0
    with leaderboard.connect() as site:
        for c, gamma, wrong in [
            (1, 1, 40),
            (1, 2, 42),
            (2, 1, 22),
            (2, 2, 20),
            (3, 1, 9),
            (3, 2, 9),
        ]:
            predictions = np.where(np.arange(100) < wrong, 1 - gold, gold)
            params = {"C": c, "gamma": gamma, "kernel": "rbf"}
            site.submit("grid", predictions, system="svm", params=params, commit="")
        assert "an effect of: C. Too little" in str(stats.grid_anova(site.runs("grid")))
    (found,) = run("factorial grid --system svm")
    assert {e["name"]: e["reject"] for e in found["effects"]} == {"C": True, "gamma": False}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stats.correlation_test([1, 2, 3], [2, 2, 2]), "no spread"),
        (lambda: stats.regression([1, 2, 3], [0.1, 0.2, 0.3]), "on the line"),
        (lambda: stats.factorial_anova([1, 2, 4], {"a": "xy"}), "2 entries for 3"),
        (lambda: stats.factorial_anova([1, 2, 4], {"a": "xyz"}), "no spread"),
        (lambda: stats.factorial_anova([1, 2, 4, 7], {"a": "xxyy", "b": "ppqq"}), "together"),
        (lambda: stats.manova([[1, 2], [2, 4]], [[3, 6], [5, 10]]), "follows from"),
        (lambda: stats.box_m_test([1, 2], [3, 4]), "one row of numbers"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()
