"""Scores one run on every metric."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leaderboard.evaluation.digests import block_signatures, digest
from leaderboard.evaluation.measurement import Measured, Measurement
from leaderboard.evaluation.predictions import Run
from leaderboard.evaluation.sample import Sample
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.bootstrap import resample_scores
from leaderboard.inference.jackknife import Jackknife, jackknife, pool_influences
from leaderboard.metrics.base import AdditiveMetric, InfluenceMetric

# Items, or None for all, and the label shares by which they are guessed.
Guess = tuple[Integers | None, Floats]


@np.errstate(all="ignore")
def measure(sample: Sample, run: Run) -> Measurement:
    if run.covered is not None and not run.covered.all():
        return _measure_incomplete(sample, run, np.flatnonzero(run.covered))
    gold, counted = sample.gold.values, {}

    def statistics(metric: AdditiveMetric, blocks: Blocks) -> Floats:
        if (metric.statistics, blocks) not in counted:
            counted[metric.statistics, blocks] = metric.statistics(gold, run.values, blocks)
        return counted[metric.statistics, blocks]

    metrics = {
        key: _by_totals(sample, key, metric, statistics, run.repeat)
        if isinstance(metric, AdditiveMetric)
        else _by_influence(sample, metric, run)
        for key, metric in sample.metrics.items()
    }
    primary, key = sample.primary, sample.design.primary
    if isinstance(primary, AdditiveMetric) and primary.hits and sample.items_are_units:
        metrics[key] = replace(metrics[key], hits=np.packbits(primary.hits(gold, run.values)))
    return Measurement(
        metrics,
        _signatures(sample, run.values, metrics[key]),
        digest(run.values),
        run.repeat,
        cautions=_cautions(sample, metrics),
    )


@np.errstate(all="ignore")
def measure_guess(sample: Sample, guesses: Sequence[Guess], repeat: int) -> Measurement:
    """What guessing at random scores in expectation, never in one lucky or unlucky draw."""

    def statistics(metric: AdditiveMetric, blocks: Blocks) -> Floats:
        assert metric.expected
        pieces = [(slice(None) if items is None else items, shares) for items, shares in guesses]
        total: Floats = np.add.reduce(
            [
                metric.expected(
                    sample.gold.values[at], shares, replace(blocks, of_item=blocks.of_item[at])
                )
                for at, shares in pieces
            ]
        )
        return total

    metrics = {
        key: replace(_by_totals(sample, key, metric, statistics, repeat), statistics=None)
        if isinstance(metric, AdditiveMetric) and metric.expected
        else _undefined(sample)
        for key, metric in sample.metrics.items()
    }
    signatures = np.ones(sample.blocks.count, np.uint32)
    return Measurement(
        metrics, signatures, digest([shares for _, shares in guesses]), repeat, guessed=True
    )


def _by_totals(
    sample: Sample,
    key: str,
    metric: AdditiveMetric,
    statistics: Callable[[AdditiveMetric, Blocks], Floats],
    repeat: int,
) -> Measured:
    per_block = statistics(metric, sample.blocks)
    per_fold = statistics(metric, sample.folds[repeat]) if sample.folds else None
    bootstrap = sample.design.interval == "bootstrap"
    return Measured(
        jackknife(per_block, metric.score),
        totals=per_block.sum(axis=0, dtype=np.float64),
        statistics=per_block if key == sample.design.primary else None,
        fold_scores=None if per_fold is None else metric.score(per_fold.astype(np.float64)),
        draws=resample_scores(per_block, metric.score, sample.bootstrap_weights)
        if bootstrap
        else None,
    )


def _by_influence(sample: Sample, metric: InfluenceMetric, run: Run) -> Measured:
    gold = sample.gold.values
    measured = Measured(pool_influences(*metric.influence(gold, run.values), sample.blocks))
    if sample.folds:
        folds = sample.folds[run.repeat]
        members = (folds.of_item == fold for fold in range(folds.count))
        scores = np.array([metric.influence(gold[at], run.values[at])[0] for at in members])
        measured = replace(measured, fold_scores=scores)
    if sample.design.interval == "bootstrap":
        # To first order, a resample moves the score by the sum of its blocks' influences.
        influences = measured.jackknife.deviations[:, None]
        moves = resample_scores(influences, lambda total: total[..., 0], sample.bootstrap_weights)
        draws = np.clip(
            measured.jackknife.value + moves, metric.scale.minimum, metric.scale.maximum
        )
        measured = replace(measured, draws=draws)
    return measured


def _undefined(sample: Sample) -> Measured:
    return Measured(Jackknife(math.nan, np.zeros(sample.blocks.count)))


def _measure_incomplete(sample: Sample, run: Run, covered: Integers) -> Measurement:
    """Scores on the folds so far. They can be shown, but not ranked or tested."""
    column = sample.gold.folds[run.repeat]
    missing = tuple(column.names[code] for code in np.unique(np.delete(column.codes, covered)))
    if not len(covered):
        metrics = dict.fromkeys(sample.metrics, _undefined(sample))
        return Measurement(metrics, np.zeros(0, np.uint32), "", run.repeat, missing)
    so_far = replace(sample, gold=replace(sample.gold.take(covered), folds=()))
    return replace(measure(so_far, run.take(covered)), missing_folds=missing)


def _signatures(sample: Sample, values: Items, primary: Measured) -> Integers:
    metric = sample.primary
    local = isinstance(metric, AdditiveMetric) and (metric.swappable or values.dtype == object)
    if local and primary.statistics is not None:
        return block_signatures(primary.statistics)
    # A correlation's statistics change in every block when a single prediction does.
    return block_signatures(sample.blocks.sum(values, values * values))


def _cautions(sample: Sample, metrics: dict[str, Measured]) -> tuple[str, ...]:
    found: list[str] = []
    for key, metric in sample.metrics.items():
        totals = metrics[key].totals
        if isinstance(metric, AdditiveMetric) and metric.cautions and totals is not None:
            found += metric.cautions(totals)
    return tuple(dict.fromkeys(found))
