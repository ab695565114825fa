from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from leaderboard.inference import ranks
from leaderboard.inference.estimates import Estimate, mean_of_pairs, pair_up
from leaderboard.inference.ranks import (
    PairTests,
    competition_ranks,
    fewest_differing,
    holm,
    separations,
)


def estimates(seed, count=12, blocks=60, scale=1.0):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(4, (count, blocks)) + np.linspace(0, 1.5, count)[:, None]
    centred = (values - values.mean(axis=1, keepdims=True)) / np.sqrt(blocks * (blocks - 1))
    return values, [
        Estimate(scale * v.mean(), scale * c) for v, c in zip(values, centred, strict=True)
    ]


def mixed(seed):
    """Thirty, of which some have several runs and two are the same."""
    _, systems = estimates(seed, 29)
    systems[::4] = [replace(each, runs=3, run_variance=0.01) for each in systems[::4]]
    return [*systems, systems[1]]


def among(members, systems, known=None, asked=None, signatures=None):
    if signatures is None:
        signatures = np.arange(len(systems) * 60).reshape(-1, 60)

    def pairing(rows, columns):
        if asked is not None:
            asked.update(rows)
        pairs = pair_up([systems[i] for i in rows], [systems[i] for i in columns])
        return pairs, (signatures[rows], signatures[columns])

    return (known or PairTests()).among({i: i for i in members}, pairing, 0.05)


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


def test_some_rows_and_columns_are_those_of_the_square():
    systems = mixed(0)
    whole, some = pair_up(systems), pair_up(systems[3:9], systems[7:])
    for name in ("difference", "error"):
        assert getattr(some, name) == pytest.approx(getattr(whole, name)[3:9, 7:], rel=1e-12)
    varies = some.error > 0
    assert some.freedom[varies] == pytest.approx(whole.freedom[3:9, 7:][varies], rel=1e-12)


@pytest.mark.slow
def test_holm_equals_statsmodels():
    p = np.round(np.random.default_rng(0).random((9, 9)) ** 6, 3) + 1e-5
    np.fill_diagonal(p, 1)
    rejected = separations((0.05 / p).astype(int))
    for index, family in enumerate(p):
        decisions, adjusted, *_ = multipletests(np.delete(family, index), 0.05, "holm")
        assert holm(np.delete(family, index)) == pytest.approx(adjusted)
        assert list(np.delete(rejected[index], index)) == list(decisions)


@pytest.mark.parametrize(("at_once", "remembered"), [(400, 2048), (7, 2048), (7, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_rank_ranges_are_holm_on_each_rows_t_tests(monkeypatch, seed, at_once, remembered):
    monkeypatch.setattr(ranks, "_SYSTEMS_AT_ONCE", at_once)
    monkeypatch.setattr(ranks, "MOST_REMEMBERED", remembered)
    systems = mixed(seed)
    pairs, count = pair_up(systems), len(systems)
    tests = among(range(count), systems)
    found = separations(tests.strengths)
    assert 0 < np.count_nonzero(found) < count * (count - 1)
    for index, (best, worst) in enumerate(tests.rank_ranges(-1)):
        others = np.delete(np.arange(count), index)
        t = pairs.difference[index, others] / np.maximum(pairs.error[index, others], 1e-300)
        rejected = holm(2 * stats.t.sf(abs(t), pairs.freedom[index, others])) <= 0.05
        assert list(found[index, others]) == list(np.sign(t) * rejected)
        assert (best, worst) == (1 + rejected[t > 0].sum(), count - rejected[t < 0].sum())


@pytest.mark.parametrize("scale", [1.0, 1e-100, 1e100])
@pytest.mark.parametrize("count", [2, 3, 4, 30])
def test_the_middle_errors_give_the_median_of_those_that_vary(count, scale):
    _, systems = estimates(0, count, scale=scale)
    systems += [systems[0], Estimate(0, np.full(60, np.nan))]
    errors = pair_up(systems).error[np.triu_indices(len(systems), 1)]
    middle = among(range(len(systems)), systems).middle_errors()
    assert middle.mean() / np.median(errors[errors > 0]) == pytest.approx(1, abs=2**-22)
    assert not len(among([0, count], systems).middle_errors())


def test_as_systems_come_and_go_only_new_pairs_are_tested(monkeypatch):
    monkeypatch.setattr(ranks, "_SYSTEMS_AT_ONCE", 7)
    systems, rng, tests = mixed(0), np.random.default_rng(0), PairTests()
    for size in (1, 9, 25, 30, 30, 12, 2, 28):
        members, asked = rng.permutation(30)[:size].tolist(), set()
        new = set(members) - set(tests.keys)
        tests = among(members, systems, tests, asked)
        fresh = among(tests.keys, systems)
        assert (asked, sorted(tests.keys)) == (new, sorted(members))
        assert np.array_equal(tests.strengths, fresh.strengths)
        assert np.array_equal(tests.errors, fresh.errors)


@pytest.mark.parametrize(("differing", "separated"), [(5, 0), (6, 1)])
def test_too_few_differing_blocks_separate_nothing(differing, separated):
    systems = [Estimate(1, np.zeros(200)), Estimate(0, np.zeros(200))]
    signatures = np.zeros((2, 200), dtype=np.uint32)
    signatures[0, np.arange(differing) * 37] = 1
    tests = among([0, 1], systems, signatures=signatures)
    assert separations(tests.strengths)[0, 1] == separated
    assert (fewest_differing(0.025), fewest_differing(0.05)) == (6, 5)


def test_equal_scores_share_a_rank():
    assert competition_ranks(np.array([0.9, 0.1 + 0.2, 0.3, -1.0])).tolist() == [1, 2, 2, 4]
