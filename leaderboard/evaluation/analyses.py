"""Beyond the board: the textbook's tests, and ranks across datasets."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from leaderboard import stats
from leaderboard.errors import InputError
from leaderboard.evaluation.schema import SecondOpinion
from leaderboard.inference.arrays import Floats

CAVEAT = (
    "These two-sided textbook tests look at one run of each system, item by item. They allow for "
    "no groups, folds, seeds or multiple comparisons, and they never decide the verdict."
)
Test = Callable[..., stats.HypothesisTest]
FEWEST_DATASETS = 5


def second_opinions(pair: Floats, has_labels: bool, alpha: float) -> list[SecondOpinion]:
    """The textbook's tests on two runs' qualities per item, never in place of the board's own."""
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if (pair[0] == pair[1]).all():
        return []
    right_or_wrong = has_labels and np.isin(pair, (0, 1)).all()
    tests = _tests_of_hits(*pair) if right_or_wrong else _tests_of_scores(*pair)
    opinions = []
    for on, test in tests:
        # A test whose conditions these items do not meet has no opinion.
        with suppress(InputError):
            opinions.append(_as_opinion(on, test(alpha=alpha)))
    return opinions


def _tests_of_hits(first: Floats, second: Floats) -> list[tuple[str, Test]]:
    mcnemar = partial(stats.mcnemar_test, int((first > second).sum()), int((first < second).sum()))
    shares = [(int(hits.sum()), len(hits)) for hits in (first, second)]
    on = "items right or wrong"
    return [
        (on, mcnemar),
        (on, partial(mcnemar, method="chi-square")),
        (on, partial(stats.paired_t_test, first, second)),
        (
            "the two accuracies, as if from separate items",
            partial(stats.two_proportion_test, *shares),
        ),
    ]


def _tests_of_scores(first: Floats, second: Floats) -> list[tuple[str, Test]]:
    on = "each item's score, higher being better"
    return [
        (on, partial(stats.paired_t_test, first, second)),
        (on, partial(stats.wilcoxon_test, first, second)),
        ("the items' differences", partial(stats.shapiro_wilk_test, first - second)),
    ]


def _as_opinion(on: str, result: stats.HypothesisTest) -> SecondOpinion:
    return SecondOpinion(
        test=result.title,
        on=on,
        null_hypothesis=result.null_hypothesis,
        statistic=result.written_statistic,
        p=result.p,
        decision=result.decision,
        notices=list(result.notices),
    )


def rank_within_datasets(merits: Floats) -> Floats:
    """Systems in rows and datasets in columns, higher being better. Ties share their mean rank."""
    from scipy.stats import rankdata

    # As on a board, scores that differ only by rounding error are equal.
    rounded = np.vectorize(lambda merit: float(f"{merit:.12g}"))(merits)
    return np.asarray(rankdata(-rounded, axis=0))


def overview_of_ranks(ranks: Floats, alpha: float) -> stats.HypothesisTest:
    """Friedman's test; for two systems, the sign test that it comes down to."""
    systems, datasets = ranks.shape
    if datasets < FEWEST_DATASETS:
        raise InputError(
            f"Friedman's test is shown from {FEWEST_DATASETS} datasets; here there are {datasets}."
        )
    if not np.ptp(ranks):
        raise InputError("The systems tie on every dataset, so there is nothing to test.")
    if systems > 2:
        return stats.friedman_test(*ranks, alpha=alpha)
    wins, losses = int((ranks[0] < ranks[1]).sum()), int((ranks[0] > ranks[1]).sum())
    return stats.HypothesisTest(
        title="Sign test",
        null_hypothesis="each system is equally likely to score better on a dataset",
        alternative_hypothesis="one system scores better on most datasets",
        alpha=alpha,
        statistic_name="datasets won by the better",
        statistic=max(wins, losses),
        p=stats.binomial_test(wins, wins + losses).p,
    )
