"""Scores one run on every metric, into statistics whose size is independent of the run's."""

import io
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal, SupportsFloat

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.gold import TestSet, digest
from leaderboard.evaluation.means import (
    RunInputs,
    mean_of_parts,
    pad_item_mean,
    score_folds,
    within_bounds,
)
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.resampling import Jackknife, jackknife, pool_influences, resample_scores
from leaderboard.inference.scales import Limits
from leaderboard.inference.subsets import draw_subsets, pool_subsets, subset_count
from leaderboard.metrics.base import (
    AdditiveMetric,
    BoundMetric,
    FunctionMetric,
    InfluenceMetric,
    MeanOfParts,
)
from leaderboard.metrics.means import ItemMean
from leaderboard.progress import report_progress
from leaderboard.reading.predictions import Predictions

_SELDOM_SET = ("filled", "kept")
_ARRAYS = ("totals", "statistics", "hits", "fold_scores", "draws", "padded")


@dataclass(frozen=True, eq=False)
class MetricStats:
    """One metric of one run."""

    jackknife: Jackknife
    totals: Floats | None = None
    statistics: Floats | None = None  # Per block; kept for the metric that is tested.
    hits: Integers | None = None  # Likewise: a bit per item, packed, for a plain share of items.
    fold_scores: Floats | None = None
    draws: Floats | None = None  # Bootstrap scores.
    padded: Floats | None = None  # The fields of `Padded`, for a bounded mean or one over slices.


@dataclass(frozen=True, eq=False)
class RunStats:
    """All that a board needs of one run. Its bytes are stored, so their layout is fixed."""

    metrics: Mapping[str, MetricStats]
    signatures: Integers
    digest: str
    repeat: int = 0
    missing_folds: tuple[str, ...] = ()
    guessed: bool = False  # The expectation of a random guess, which has no blocks to swap.
    cautions: tuple[str, ...] = ()
    filled: int = 0  # Items without a prediction. Of the whole files, as parts may be secret.
    # Taken over from the last scoring, since the files cannot be read as they were admitted.
    kept: Literal["current", "outdated"] | None = None
    alone: str = ""  # Why the first metric could not be scored on subsets, where that is known.

    @property
    def values(self) -> dict[str, float | None]:
        return {key: finite(stats.jackknife.value) for key, stats in self.metrics.items()}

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
            **{name: getattr(self, name) for name in _SELDOM_SET if getattr(self, name)},
            **({"alone": self.alone} if self.alone else {}),
        }
        arrays: dict[str, Any] = {
            "header": json.dumps(header).encode(),
            "signatures": self.signatures,
        }
        for index, stats in enumerate(self.metrics.values()):
            arrays[f"{index}.deviations"] = stats.jackknife.deviations
            for name in _ARRAYS:
                if (array := getattr(stats, name)) is not None:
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
                **{name: header[name] for name in _SELDOM_SET if name in header},
                alone=header.get("alone", ""),
            )


def finite(value: SupportsFloat | None) -> float | None:
    """What is undefined is null in a board, never NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


def join_folds(files: Sequence[Predictions], items: int) -> Predictions:
    """The files of one run as one. Where they overlap, the later one counts."""
    if files[-1].items is None:
        return files[-1]
    latest_first = files[::-1]
    predicted = [np.arange(items) if file.items is None else file.items for file in latest_first]
    covered, rows = np.unique(np.concatenate(predicted), return_index=True)
    values = np.concatenate([file.values for file in latest_first])[rows]
    some, filled = None if len(covered) == items else covered, sum(file.filled for file in files)
    return replace(files[-1], values=values, items=some, filled=filled)


# Items, or None for all, and the label shares by which they are guessed.
Guess = tuple[Integers | None, Floats]


@np.errstate(all="ignore")
def measure(test_set: TestSet, run: Predictions) -> RunStats:
    if run.items is not None:
        return _measure_incomplete(test_set, run, run.items)
    gold, counted = test_set.gold.values, {}
    calls = cache(partial(_call, test_set, run))
    values = cache(lambda of_items: np.asarray(of_items(gold, run.values), float))

    def bounded(metric: BoundMetric) -> tuple[Floats, Limits] | None:
        if isinstance(metric, ItemMean):
            return within_bounds(metric, values(metric.values))
        hits = metric.hits if isinstance(metric, AdditiveMetric) else None
        return (values(hits), (0.0, 1.0)) if hits else None

    def statistics(metric: AdditiveMetric, blocks: Blocks) -> Floats:
        if isinstance(metric, ItemMean):  # Its values may be dear, and are needed again.
            return np.column_stack([blocks.sum(values(metric.values)), blocks.sizes])
        if (metric.statistics, blocks) not in counted:
            counted[metric.statistics, blocks] = metric.statistics(gold, run.values, blocks)
        return counted[metric.statistics, blocks]

    inputs = RunInputs(statistics, run.values, bounded)
    metrics = {
        key: _by_totals(test_set, key, metric, inputs, run.repeat)
        if isinstance(metric, AdditiveMetric)
        else _by_subsets(test_set, metric, calls(metric.function))
        if isinstance(metric, FunctionMetric)
        else _by_parts(test_set, metric, inputs, run.repeat)
        if isinstance(metric, MeanOfParts)
        else _by_influence(test_set, metric, run)
        for key, metric in test_set.metrics.items()
    }
    primary, key = test_set.primary, test_set.design.primary
    graded = bounded(primary) if test_set.items_are_units else None
    if graded and graded[1] == (0, 1) and ((hits := graded[0] == 1) == graded[0]).all():
        metrics[key] = replace(metrics[key], hits=np.packbits(hits))
    return RunStats(
        metrics,
        _signatures(test_set, run.values, statistics),
        digest(run.values),
        run.repeat,
        cautions=_cautions(test_set, metrics),
        filled=run.filled,
        alone=_why_alone(primary, calls(primary.function))
        if isinstance(primary, FunctionMetric)
        else "",
    )


@np.errstate(all="ignore")
def measure_guess(test_set: TestSet, guesses: Sequence[Guess], repeat: int) -> RunStats:
    """What guessing at random scores in expectation, never in one lucky or unlucky draw."""

    def statistics(metric: AdditiveMetric, blocks: Blocks) -> Floats:
        assert metric.expected
        pieces = [(slice(None) if items is None else items, shares) for items, shares in guesses]
        total: Floats = np.add.reduce(
            [
                metric.expected(
                    test_set.gold.values[at], shares, replace(blocks, of_item=blocks.of_item[at])
                )
                for at, shares in pieces
            ]
        )
        return total

    inputs, metrics = RunInputs(statistics), dict.fromkeys(test_set.metrics, _undefined(test_set))
    for key, metric in test_set.metrics.items():
        if all(isinstance(part, AdditiveMetric) and part.expected for part in _parts(metric)):
            if isinstance(metric, MeanOfParts):
                metrics[key] = _by_parts(test_set, metric, inputs, repeat)
            elif isinstance(metric, AdditiveMetric):
                stats = _by_totals(test_set, key, metric, inputs, repeat)
                metrics[key] = replace(stats, statistics=None)
    signatures = np.ones(test_set.blocks.count, np.uint32)
    return RunStats(
        metrics, signatures, digest([shares for _, shares in guesses]), repeat, guessed=True
    )


def _by_totals(
    test_set: TestSet, key: str, metric: AdditiveMetric, run: RunInputs, repeat: int
) -> MetricStats:
    per_block = run.statistics(metric, test_set.blocks)
    per_fold = run.statistics(metric, test_set.folds[repeat]) if test_set.folds else None
    bootstrap = test_set.design.interval == "bootstrap"
    whole = jackknife(per_block, metric.score)
    padded = pad_item_mean(test_set, metric, run, whole) if isinstance(metric, ItemMean) else None
    return MetricStats(
        whole,
        padded=None if padded is None else np.array(padded),
        totals=per_block.sum(axis=0, dtype=np.float64),
        statistics=per_block if key == test_set.design.primary else None,
        fold_scores=None if per_fold is None else metric.score(per_fold.astype(np.float64)),
        draws=resample_scores(per_block, metric.score, test_set.bootstrap_weights)
        if bootstrap
        else None,
    )


def _by_influence(test_set: TestSet, metric: InfluenceMetric, run: Predictions) -> MetricStats:
    gold = test_set.gold.values
    stats = MetricStats(pool_influences(*metric.influence(gold, run.values), test_set.blocks))
    if test_set.folds:
        folds = test_set.folds[run.repeat]
        members = (folds.of_item == fold for fold in range(folds.count))
        scores = np.array([metric.influence(gold[at], run.values[at])[0] for at in members])
        stats = replace(stats, fold_scores=scores)
    return _with_draws(test_set, metric, stats)


def _by_parts(test_set: TestSet, metric: MeanOfParts, run: RunInputs, repeat: int) -> MetricStats:
    whole, padded = mean_of_parts(test_set, metric, run)
    folds = test_set.folds[repeat] if test_set.folds else None
    stats = MetricStats(
        whole,
        fold_scores=score_folds(test_set, metric, run, folds) if folds else None,
        # A guess's expectation has no luck to allow for.
        padded=None if padded is None or run.predictions is None else np.array(padded),
    )
    is_function = isinstance(metric.parts[0], FunctionMetric)
    return stats if is_function else _with_draws(test_set, metric, stats)


def _parts(metric: BoundMetric) -> Sequence[BoundMetric]:
    return metric.parts if isinstance(metric, MeanOfParts) else [metric]


def _with_draws(test_set: TestSet, metric: BoundMetric, stats: MetricStats) -> MetricStats:
    if test_set.design.interval == "bootstrap":
        # To first order, a resample moves the score by the sum of its blocks' influences.
        influences = stats.jackknife.deviations[:, None]
        moves = resample_scores(influences, lambda total: total[..., 0], test_set.bootstrap_weights)
        draws = np.clip(stats.jackknife.value + moves, metric.scale.minimum, metric.scale.maximum)
        stats = replace(stats, draws=draws)
    return stats


@dataclass(frozen=True)
class _Returned:
    """By a function: for all items, for each subset until it refused one, and for each fold."""

    whole: Any
    subsets: list[Any]
    folds: list[Any]
    refusal: str


def _call(
    test_set: TestSet, run: Predictions, function: Callable[[Items, Items], Any]
) -> _Returned:
    gold, blocks, subsets = test_set.gold.values, test_set.blocks, list[Any]()
    whole, calls = function(gold, run.values), subset_count(blocks) + 1
    refusal = ""
    try:
        for at in draw_subsets(blocks, test_set.seed):
            report_progress(len(subsets) + 1, calls)
            subsets.append(function(gold[at], run.values[at]))
    except InputError as error:
        refusal = str(error)
    report_progress(calls, calls)
    folds = test_set.folds[run.repeat] if test_set.folds else None
    members = [folds.of_item == fold for fold in range(folds.count)] if folds else []
    return _Returned(
        whole, subsets, [function(gold[at], run.values[at]) for at in members], refusal
    )


def _by_subsets(test_set: TestSet, metric: FunctionMetric, returned: _Returned) -> MetricStats:
    subsets = [] if _why_alone(metric, returned) else returned.subsets
    scores = np.full(subset_count(test_set.blocks), math.nan)
    scores[: len(subsets)] = list(map(metric.score, subsets))
    return MetricStats(
        pool_subsets(metric.score(returned.whole), scores),
        fold_scores=np.array(list(map(metric.score, returned.folds))) if returned.folds else None,
    )


def _why_alone(metric: FunctionMetric, returned: _Returned) -> str:
    whole = metric.score(returned.whole)
    try:
        scores = [metric.score(each) for each in returned.subsets]
    except InputError as error:
        return str(error)
    if returned.refusal or not scores:
        return returned.refusal
    if not all(map(math.isfinite, scores)):
        return "Its score is undefined on some of them."
    rounding = 1e-9 * abs(whole)
    if metric.may_mismatch and not min(scores) - rounding <= whole <= max(scores) + rounding:
        return (
            "They all score higher than the whole, or all lower, so the program counts rows, or "
            "matches them in a way of its own."
        )
    return ""


def _undefined(test_set: TestSet) -> MetricStats:
    return MetricStats(Jackknife(math.nan, np.zeros(test_set.blocks.count)))


def _measure_incomplete(test_set: TestSet, run: Predictions, covered: Integers) -> RunStats:
    """Scores on the folds so far. They can be shown, but not ranked or tested."""
    column = test_set.gold.folds[run.repeat]
    missing = tuple(column.names[code] for code in np.unique(np.delete(column.codes, covered)))
    if not len(covered):
        metrics = dict.fromkeys(test_set.metrics, _undefined(test_set))
        return RunStats(metrics, np.zeros(0, np.uint32), "", run.repeat, missing)
    so_far = replace(test_set, gold=replace(test_set.gold.take(covered), folds=()))
    return replace(measure(so_far, replace(run, items=None)), missing_folds=missing)


def _signatures(
    test_set: TestSet, values: Items, statistics: Callable[[AdditiveMetric, Blocks], Floats]
) -> Integers:
    parts = _parts(test_set.primary)
    local = [
        statistics(metric, test_set.blocks)
        for metric in parts
        if isinstance(metric, AdditiveMetric) and (metric.swappable or values.dtype == object)
    ]
    if len(local) == len(parts):
        return _block_signatures(np.hstack(local))
    if values.dtype == object:
        values = np.array([int(digest(value)[:5], 16) for value in values], dtype=float)
    # A correlation's statistics change in every block when a single prediction does.
    return _block_signatures(test_set.blocks.sum(values, values * values))


def _block_signatures(statistics: Floats) -> Integers:
    """A small number per block, equal for two systems where their statistics are."""
    weights = np.random.PCG64(0).random_raw(statistics.shape[1]) >> np.uint64(40)
    mixed = np.einsum("bk,k->b", statistics, weights + 1.0).view(np.uint64)
    signatures: Integers = (mixed ^ (mixed >> np.uint64(32))).astype(np.uint32)
    return signatures


def _cautions(test_set: TestSet, metrics: dict[str, MetricStats]) -> tuple[str, ...]:
    found: list[str] = []
    for key, metric in test_set.metrics.items():
        totals = metrics[key].totals
        if isinstance(metric, AdditiveMetric) and metric.cautions and totals is not None:
            found += metric.cautions(totals)
    return tuple(dict.fromkeys(found))
