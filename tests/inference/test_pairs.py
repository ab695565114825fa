import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from leaderboard.inference.estimates import Estimate, mean_of_pairs, pair_up
from leaderboard.inference.ranks import (
    competition_ranks,
    fewest_differing,
    holm,
    holm_within_rows,
    separations,
)


def estimates(seed, count=12, blocks=60, scale=1.0):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(4, (count, blocks)) + np.linspace(0, 1.5, count)[:, None]
    centred = (values - values.mean(axis=1, keepdims=True)) / np.sqrt(blocks * (blocks - 1))
    return values, [
        Estimate(scale * v.mean(), scale * c) for v, c in zip(values, centred, strict=True)
    ]


@pytest.mark.parametrize("scale", [1.0, 1e-100, 1e100])
def test_matrix_products_equal_the_definitions(scale):
    values, systems = estimates(0, scale=scale)
    pairs = pair_up(systems)
    for i, j in [(0, 1), (7, 3), (11, 0)]:
        difference = values[i] - values[j]
        centred = difference - difference.mean()
        assert pairs.error[i, j] / scale == pytest.approx(stats.sem(difference))
        assert pairs.freedom[i, j] == pytest.approx((centred**2).sum() ** 2 / (centred**4).sum())
    assert not pairs.error.diagonal().any()


def test_without_item_variance_several_runs_give_welchs_test():
    first, second = [0.71, 0.74, 0.69, 0.73], [0.66, 0.70, 0.61]
    pairs = pair_up(
        [Estimate(np.mean(r), np.zeros(50), len(r), np.var(r, ddof=1)) for r in (first, second)]
    )
    welch = stats.ttest_ind(first, second, equal_var=False)
    assert pairs.difference[0, 1] / pairs.error[0, 1] == pytest.approx(welch.statistic)
    assert pairs.freedom[0, 1] == pytest.approx(welch.df)


@pytest.mark.parametrize(("trained", "variance"), [(True, 0.04 / 4 + 0.04), (False, 0.04 / 4)])
def test_only_a_trained_system_borrows_the_run_variance(trained, variance):
    pairs = pair_up([Estimate(1, np.zeros(9), 4, 0.04), Estimate(0, np.zeros(9), trained=trained)])
    assert pairs.error[0, 1] == pairs.error[1, 0] == pytest.approx(np.sqrt(variance))
    assert pairs.freedom[0, 1] == pytest.approx(3)


def test_over_datasets_variances_add_or_errors_do():
    first, second = pair_up(estimates(1)[1]), pair_up(estimates(2)[1])
    a, b = first.error[0, 1], second.error[0, 1]
    assert mean_of_pairs([first, second], False).error[0, 1] == pytest.approx(np.hypot(a, b) / 2)
    assert mean_of_pairs([first, second], True).error[0, 1] == pytest.approx((a + b) / 2)


def test_holm_equals_statsmodels():
    p = np.round(np.random.default_rng(0).random((9, 9)) ** 6, 3)
    np.fill_diagonal(p, 1)
    rejected = holm_within_rows(p, 0.05)
    for index, family in enumerate(p[:4]):
        decisions, adjusted, *_ = multipletests(np.delete(family, index), 0.05, "holm")
        assert holm(np.delete(family, index)) == pytest.approx(adjusted)
        assert list(np.delete(rejected[index], index)) == list(decisions)


@pytest.mark.parametrize("seed", range(5))
def test_separations_are_holm_on_each_rows_t_tests(seed):
    _, systems = estimates(seed)
    pairs = pair_up(systems)
    found = separations(pairs, np.arange(12 * 60).reshape(12, 60), 0.05)
    assert 0 < np.count_nonzero(found) < 132
    for index in range(12):
        others = np.delete(np.arange(12), index)
        t = pairs.difference[index, others] / pairs.error[index, others]
        rejected = holm(2 * stats.t.sf(abs(t), pairs.freedom[index, others])) <= 0.05
        assert list(found[index, others]) == list(np.sign(t) * rejected)


@pytest.mark.parametrize(("differing", "separated"), [(5, 0), (6, 1)])
def test_too_few_differing_blocks_separate_nothing(differing, separated):
    pairs = pair_up([Estimate(1, np.zeros(200)), Estimate(0, np.zeros(200))])
    signatures = np.zeros((2, 200), dtype=np.uint32)
    signatures[0, np.arange(differing) * 37] = 1
    assert separations(pairs, signatures, 0.05)[0, 1] == separated
    assert (fewest_differing(0.025), fewest_differing(0.05)) == (6, 5)


def test_equal_scores_share_a_rank():
    assert competition_ranks(np.array([0.9, 0.1 + 0.2, 0.3, -1.0])).tolist() == [1, 2, 2, 4]
