"""Blocks, the jackknife and influence values, against their definitions."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from leaderboard.formats.strings import Ids
from leaderboard.inference.blocks import blocks_by_hash, blocks_by_position
from leaderboard.inference.rank_correlations import kendall, spearman
from leaderboard.inference.resampling import jackknife
from leaderboard.inference.scales import CORRELATION, ERROR, EXPLAINED, PROPORTION, wilson
from leaderboard.metrics.base import mean_score


def test_blocks_are_of_near_equal_size_and_ignore_row_order():
    ids = Ids.of([f"item{i}" for i in range(5000)])
    order = np.random.default_rng(0).permutation(5000)
    blocks = blocks_by_hash(ids.hashes)
    assert np.array_equal(blocks_by_hash(ids.take(order).hashes).of_item, blocks.of_item[order])
    for each in (blocks, blocks_by_position(5000, seed=1)):
        assert (each.count, each.units, set(each.sizes)) == (2048, 5000, {2, 3})


def test_pooling_keeps_the_error_of_a_mean_even_in_sorted_data():
    values = np.sort(np.random.default_rng(0).normal(size=50_000))
    blocks = blocks_by_position(len(values), seed=1)
    pooled = jackknife(np.column_stack([blocks.sum(values), blocks.sizes]), mean_score)
    assert np.linalg.norm(pooled.deviations) == pytest.approx(stats.sem(values), rel=0.05)


def test_the_jackknife_finds_the_bias_of_the_plug_in_variance():
    values = np.random.default_rng(0).normal(size=25)
    result = jackknife(
        np.column_stack([np.ones(25), values, values**2]),
        lambda t: t[..., 2] / t[..., 0] - (t[..., 1] / t[..., 0]) ** 2,
    )
    assert result.value - result.bias == pytest.approx(values.var(ddof=1))


@pytest.mark.parametrize(
    ("ours", "theirs"), [(spearman, stats.spearmanr), (kendall, stats.kendalltau)]
)
@pytest.mark.parametrize("decimals", [0, 6])
def test_influences_match_leaving_each_item_out(ours, theirs, decimals):
    rng = np.random.default_rng(0)
    x = rng.normal(size=150)
    x, y = np.round(2 * x, decimals), np.round(2 * (x + rng.normal(size=150)), decimals)
    value, influences = ours(x, y)
    left_out = np.array([theirs(np.delete(x, i), np.delete(y, i)).statistic for i in range(150)])
    expected = (left_out.mean() - left_out) * np.sqrt(149 / 150)
    assert value == pytest.approx(theirs(x, y).statistic, abs=1e-12)
    assert np.linalg.norm(influences - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("correct", [0, 1, 17, 40])
def test_wilson_equals_statsmodels(correct):
    expected = proportion_confint(correct, 40, method="wilson")
    assert wilson(correct / 40, 40, stats.norm.ppf(0.975)) == pytest.approx(expected, abs=1e-12)


def test_each_scale_is_its_textbook_transformation():
    assert ERROR.interval(2.0, 0.2, 2, 99) == pytest.approx(
        np.exp(np.log(2) + np.array([-0.2, 0.2]))
    )
    assert EXPLAINED.interval(0.5, 0.05, 2, 99) == pytest.approx(1 - 0.5 * np.exp([0.2, -0.2]))
    fisher = np.tanh(np.arctanh(0.6) + np.array([-0.2, 0.2]))
    assert CORRELATION.interval(0.6, 0.064, 2, 99) == pytest.approx(fisher)
    assert PROPORTION.interval(0.8, 0.04, 2, 7) == pytest.approx(wilson(0.8, 100, 2))
