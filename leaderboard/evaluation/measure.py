"""Scores one run on every metric, into statistics whose size is independent of the run's."""

import io
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, SupportsFloat

import numpy as np

from leaderboard.evaluation.gold import TestSet, block_signatures, digest
from leaderboard.evaluation.predictions import Run
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.bootstrap import resample_scores
from leaderboard.inference.jackknife import Jackknife, jackknife, pool_influences
from leaderboard.metrics.base import AdditiveMetric, InfluenceMetric

_ARRAYS = ("totals", "statistics", "hits", "fold_scores", "draws")


@dataclass(frozen=True, eq=False)
class MetricStats:
    """One metric of one run."""

    jackknife: Jackknife
    totals: Floats | None = None
    statistics: Floats | None = None  # Per block; kept for the metric that is tested.
    hits: Integers | None = None  # Likewise: a bit per item, packed, for a plain share of items.
    fold_scores: Floats | None = None
    draws: Floats | None = None  # Bootstrap scores.


@dataclass(frozen=True, eq=False)
class RunStats:
    metrics: Mapping[str, MetricStats]
    signatures: Integers
    digest: str
    repeat: int = 0
    missing_folds: tuple[str, ...] = ()
    guessed: bool = False  # The expectation of a random guess, which has no blocks to swap.
    cautions: tuple[str, ...] = ()

    @property
    def values(self) -> dict[str, float | None]:
        return {key: finite(measured.jackknife.value) for key, measured in self.metrics.items()}

    def to_bytes(self) -> bytes:
        header = {
            "metrics": {
                key: [m.jackknife.value, m.jackknife.bias] for key, m in self.metrics.items()
            },
            "digest": self.digest,
            "repeat": self.repeat,
            "missing_folds": self.missing_folds,
            "guessed": self.guessed,
            "cautions": self.cautions,
        }
        arrays: dict[str, Any] = {
            "header": json.dumps(header).encode(),
            "signatures": self.signatures,
        }
        for index, measured in enumerate(self.metrics.values()):
            arrays[f"{index}.deviations"] = measured.jackknife.deviations
            for name in _ARRAYS:
                if (array := getattr(measured, name)) is not None:
                    arrays[f"{index}.{name}"] = array
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "RunStats":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            metrics = {
                key: MetricStats(
                    Jackknife(value, arrays[f"{index}.deviations"], bias),
                    **{name: arrays.get(f"{index}.{name}") for name in _ARRAYS},
                )
                for index, (key, (value, bias)) in enumerate(header["metrics"].items())
            }
            return cls(
                metrics,
                arrays["signatures"],
                header["digest"],
                header["repeat"],
                tuple(header["missing_folds"]),
                header["guessed"],
                tuple(header["cautions"]),
            )


def finite(value: SupportsFloat | None) -> float | None:
    """What is undefined is null in a board, never NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


# Items, or None for all, and the label shares by which they are guessed.
Guess = tuple[Integers | None, Floats]


@np.errstate(all="ignore")
def measure(sample: TestSet, run: Run) -> RunStats:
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
    return RunStats(
        metrics,
        _signatures(sample, run.values, metrics[key]),
        digest(run.values),
        run.repeat,
        cautions=_cautions(sample, metrics),
    )


@np.errstate(all="ignore")
def measure_guess(sample: TestSet, guesses: Sequence[Guess], repeat: int) -> RunStats:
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
    return RunStats(
        metrics, signatures, digest([shares for _, shares in guesses]), repeat, guessed=True
    )


def _by_totals(
    sample: TestSet,
    key: str,
    metric: AdditiveMetric,
    statistics: Callable[[AdditiveMetric, Blocks], Floats],
    repeat: int,
) -> MetricStats:
    per_block = statistics(metric, sample.blocks)
    per_fold = statistics(metric, sample.folds[repeat]) if sample.folds else None
    bootstrap = sample.design.interval == "bootstrap"
    return MetricStats(
        jackknife(per_block, metric.score),
        totals=per_block.sum(axis=0, dtype=np.float64),
        statistics=per_block if key == sample.design.primary else None,
        fold_scores=None if per_fold is None else metric.score(per_fold.astype(np.float64)),
        draws=resample_scores(per_block, metric.score, sample.bootstrap_weights)
        if bootstrap
        else None,
    )


def _by_influence(sample: TestSet, metric: InfluenceMetric, run: Run) -> MetricStats:
    gold = sample.gold.values
    measured = MetricStats(pool_influences(*metric.influence(gold, run.values), sample.blocks))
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


def _undefined(sample: TestSet) -> MetricStats:
    return MetricStats(Jackknife(math.nan, np.zeros(sample.blocks.count)))


def _measure_incomplete(sample: TestSet, run: Run, covered: Integers) -> RunStats:
    """Scores on the folds so far. They can be shown, but not ranked or tested."""
    column = sample.gold.folds[run.repeat]
    missing = tuple(column.names[code] for code in np.unique(np.delete(column.codes, covered)))
    if not len(covered):
        metrics = dict.fromkeys(sample.metrics, _undefined(sample))
        return RunStats(metrics, np.zeros(0, np.uint32), "", run.repeat, missing)
    so_far = replace(sample, gold=replace(sample.gold.take(covered), folds=()))
    return replace(measure(so_far, run.take(covered)), missing_folds=missing)


def _signatures(sample: TestSet, values: Items, primary: MetricStats) -> Integers:
    metric = sample.primary
    local = isinstance(metric, AdditiveMetric) and (metric.swappable or values.dtype == object)
    if local and primary.statistics is not None:
        return block_signatures(primary.statistics)
    # A correlation's statistics change in every block when a single prediction does.
    return block_signatures(sample.blocks.sum(values, values * values))


def _cautions(sample: TestSet, metrics: dict[str, MetricStats]) -> tuple[str, ...]:
    found: list[str] = []
    for key, metric in sample.metrics.items():
        totals = metrics[key].totals
        if isinstance(metric, AdditiveMetric) and metric.cautions and totals is not None:
            found += metric.cautions(totals)
    return tuple(dict.fromkeys(found))
