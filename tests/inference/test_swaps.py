import numpy as np
import pytest
from scipy import stats

from leaderboard.inference.resampling import swap_tests
from leaderboard.metrics.base import mean_score


def mean_statistics(values):
    return np.column_stack([values, np.ones(len(values))])


def swap_test(first, second, score=mean_score, side=0, resamples=9999):
    return swap_tests(first, [second], score, side=side, resamples=resamples, seed=1)[0]


@pytest.mark.parametrize(("side", "alternative"), [(0, "two-sided"), (1, "greater"), (-1, "less")])
def test_enumeration_equals_scipy_even_with_ties(side, alternative):
    first, second = np.round(np.random.default_rng(3).random((2, 12)), 1)
    expected = stats.permutation_test(
        (first, second),
        lambda a, b, axis: (a - b).mean(axis),
        permutation_type="samples",
        n_resamples=np.inf,
        alternative=alternative,
    )
    result = swap_test(mean_statistics(first), mean_statistics(second), side=side)
    assert result.enumerated
    assert result.p == pytest.approx(expected.pvalue, abs=1e-12)


def test_sampling_approaches_the_exact_sign_test():
    first = np.repeat([1.0, 0.0, 1.0], [60, 42, 300])
    second = np.repeat([0.0, 1.0, 1.0], [60, 42, 300])
    result = swap_test(mean_statistics(first), mean_statistics(second), resamples=99_999)
    assert not result.enumerated
    assert result.p == pytest.approx(stats.binomtest(60, 102).pvalue, abs=0.003)


def test_the_smallest_p_is_a_bound_and_never_zero():
    result = swap_test(mean_statistics(np.ones(80)), mean_statistics(np.zeros(80)))
    assert (result.p, result.at_most) == (0.0001, True)


@pytest.mark.parametrize("density", [0.02, 0.9])
def test_a_result_does_not_depend_on_the_other_pairs_or_the_kind_of_product(density):
    rng = np.random.default_rng(0)
    system, other = (rng.random((2, 300, 120)) < 0.02).astype(np.float32)
    third = (rng.random((300, 120)) < density) * np.float32(0.3)

    def score(totals):
        return np.sqrt(np.abs(totals)).mean(axis=-1)

    together = swap_tests(system, [third, other], score, side=0, resamples=9999, seed=1)
    assert 0.01 < together[1].p < 0.99
    assert together[1] == swap_test(system, other, score) == swap_test(other, system, score)


@pytest.mark.parametrize("scale", [2**-3, 2**12, 2**23])
def test_large_counts_do_not_overflow_a_sparse_product(scale):
    first, second = (np.random.default_rng(0).random((2, 3000, 120)) < 0.02).astype(float)

    def score(totals):
        return totals[..., :60].sum(axis=-1)

    expected = swap_test(first, second, score, resamples=999)
    assert 0.01 < expected.p < 0.99
    assert swap_test(first * scale, second * scale, score, resamples=999) == expected
