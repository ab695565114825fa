"""One number per item, or one for each of several targets, which the gold's labels name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import listed
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.rank_correlations import kendall, spearman
from leaderboard.inference.scales import AGREEMENT, CORRELATION, ERROR, EXPLAINED
from leaderboard.metrics.base import (
    AdditiveMetric,
    BoundMetric,
    InfluenceMetric,
    MetricDefinition,
    join_signature,
    mean_score,
    sum_and_count,
)
from leaderboard.metrics.details import Details
from leaderboard.metrics.means import mean_over_columns
from leaderboard.reading import matrices
from leaderboard.reading.arrays import array_matrix, array_numbers, is_plain
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.labels import declared_labels, numbered
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions, by_position
from leaderboard.reading.values import NUMBERS
from leaderboard.tasks.base import AutomaticBaseline, Task

_MOST_POINTS = 500
_MOST_BARS = 12


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    if is_plain(files, options) and (numbers := array_numbers(files.gold)) is not None:
        return Gold(files.gold.name, numbers)
    # A first column of whole numbers may be the ids.
    matrix = array_matrix(files.gold) if is_plain(files, options) else None
    if matrix is not None and options.gold_column is None and (matrix[:, 0] % 1).any():
        return Gold(files.gold.name, matrix, labels=numbered(matrix.shape[1]))
    reader = GoldReader.open(files, options, NUMBERS)
    if reader.value_columns:
        names = (reader.columns.names[at] or f"column {at + 1}" for at in reader.value_columns)
        targets = declared_labels(tuple(names), reader.table.name)
        return reader.finish(matrices.read_matrix(reader, reader.value_columns), targets)
    if reader.has_only_annotators:
        return reader.finish_by_consensus()
    return reader.finish(reader.cells().numbers())


def _read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if gold.labels:
        return _read_targets(source, gold, options)
    if (numbers := array_numbers(source)) is not None:
        return by_position(numbers, source, gold, options)
    reader = PredictionReader.open(source, gold, options, NUMBERS)
    return reader.finish(reader.cells().numbers())


def _read_targets(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    name, targets = source.name, gold.labels
    if (matrix := array_matrix(source)) is not None and matrix.shape[1] == len(targets):
        notices = matrices.note_order(name, matrix, targets)
        return by_position(matrix, source, gold, options, *notices)
    reader = PredictionReader.open(source, gold, options, replace(NUMBERS, names=targets))
    if named := matrices.named_columns(reader, targets):
        return reader.finish(matrices.read_matrix(reader, named))
    if not (unnamed := matrices.unnamed_columns(reader)):
        raise InputError(
            f"{name}: there are several targets. Give a column of numbers to each of "
            f"{listed(targets)}, named after it; or give each item a list of them."
        )
    return reader.finish(matrices.read_unnamed(reader, unnamed, targets))


_squared_errors = sum_and_count(lambda gold, predicted: (predicted - gold) ** 2)
_absolute_errors = sum_and_count(lambda gold, predicted: np.abs(predicted - gold))


def _root_mean(totals: Floats) -> Floats:
    root: Floats = np.sqrt(np.maximum(mean_score(totals), 0))
    return root


def _moments(x: Items, y: Items, blocks: Blocks) -> Floats:
    return np.column_stack([blocks.sizes, blocks.sum(x, y, x * x, y * y, x * y, (x - y) ** 2)])


def _own_moments(gold: Items, predicted: Items, blocks: Blocks) -> Floats:
    # Centring keeps the digits that squaring would lose; the median makes a constant exactly 0.
    return _moments(gold - np.median(gold), predicted - np.median(predicted), blocks)


def _gold_centred_moments(gold: Items, predicted: Items, blocks: Blocks) -> Floats:
    """Centred alike for every system, so that their blocks can be swapped."""
    centre = np.median(gold)
    return _moments(gold - centre, predicted - centre, blocks)


def _rounded_moments(gold: Items, predicted: Items, blocks: Blocks) -> Floats:
    return _gold_centred_moments(gold, np.rint(predicted), blocks)


def _positive(spread: Floats, scale: Floats) -> Floats:
    """A sum of squares, or NaN where only rounding keeps it from 0."""
    return np.where(spread > 1e-12 * scale, spread, np.nan)


def _pearson(totals: Floats) -> Floats:
    n, x, y, xx, yy, xy, _ = np.moveaxis(totals, -1, 0)
    spread = np.sqrt(_positive(xx - x * x / n, xx)) * np.sqrt(_positive(yy - y * y / n, yy))
    r: Floats = np.clip((xy - x * y / n) / spread, -1, 1)
    return r


def _r2(totals: Floats) -> Floats:
    n, x, _, xx, _, _, squared_error = np.moveaxis(totals, -1, 0)
    r2: Floats = 1 - squared_error / _positive(xx - x * x / n, xx)
    return r2


def _quadratic_kappa(totals: Floats) -> Floats:
    n, x, y, xx, yy, _, squared_error = np.moveaxis(totals, -1, 0)
    kappa: Floats = 1 - squared_error / _positive(xx + yy - 2 * x * y / n, xx + yy)
    return kappa


def _qwk(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
    whole_grades = np.array_equal(gold.values, np.rint(gold.values))
    return AdditiveMetric(
        title="Quadratic weighted κ",
        signature=f"predictions:{'rounded' if whole_grades else 'unrounded'}",
        scale=AGREEMENT,
        statistics=_rounded_moments if whole_grades else _gold_centred_moments,
        score=_quadratic_kappa,
    )


def _fixed(name: str, summary: str, metric: AdditiveMetric | InfluenceMetric) -> MetricDefinition:
    return MetricDefinition(name, summary, lambda *_: metric)


_error: Callable[..., AdditiveMetric] = partial(
    AdditiveMetric, scale=ERROR, higher_is_better=False, heavy_tailed=True
)

_METRICS = (
    _fixed(
        "rmse",
        "The root of the mean squared error.",
        _error(title="RMSE", statistics=_squared_errors, score=_root_mean),
    ),
    _fixed(
        "mae",
        "The mean absolute error.",
        _error(title="MAE", statistics=_absolute_errors, score=mean_score),
    ),
    _fixed(
        "mse",
        "The mean squared error.",
        _error(title="MSE", statistics=_squared_errors, score=mean_score),
    ),
    _fixed(
        "pearson",
        "The linear correlation with the gold; undefined for a constant prediction.",
        AdditiveMetric(
            title="Pearson's r",
            scale=CORRELATION,
            heavy_tailed=True,
            statistics=_own_moments,
            score=_pearson,
            swappable=False,
        ),
    ),
    _fixed(
        "spearman",
        "The correlation of ranks, with ties given their mean rank.",
        InfluenceMetric(title="Spearman's ρ", scale=CORRELATION, influence=spearman),
    ),
    _fixed(
        "kendall",
        "Pairs in the right order less pairs in the wrong one, allowing for ties (tau-b).",
        InfluenceMetric(
            title="Kendall's τ", signature="variant:b", scale=CORRELATION, influence=kendall
        ),
    ),
    _fixed(
        "r2",
        "The share of the gold's variance that the predictions explain; may be negative.",
        AdditiveMetric(
            title="R²",
            scale=EXPLAINED,
            heavy_tailed=True,
            statistics=_gold_centred_moments,
            score=_r2,
        ),
    ),
    MetricDefinition(
        "qwk",
        "Cohen's kappa weighted by the squared distance between grades. Where the gold is whole "
        "numbers, predictions are rounded to the nearest (a half to the even one).",
        _qwk,
    ),
)


def _build_over_targets(
    definition: MetricDefinition, gold: Gold, options: ReadingOptions
) -> BoundMetric:
    """The mean of the metric over the columns, if there are several."""
    if not gold.labels:
        return definition.build(gold, options)
    each = [definition.build(replace(gold, values=column), options) for column in gold.values.T]
    mean = mean_over_columns(each)
    return replace(mean, signature=join_signature(mean.signature, f"targets:{len(each)}"))


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    centres = {"Mean": np.mean(train.values, axis=0), "Median": np.median(train.values, axis=0)}
    return [
        AutomaticBaseline(
            name, "trivial", np.full(gold.values.shape, centre), learnt=f"predicts {_show(centre)}"
        )
        for name, centre in centres.items()
    ]


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    points = np.column_stack([gold.values.ravel(), predicted.ravel()])
    shown = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).astype(int)
    return Details(scatter=points[shown].tolist())


def _quality(gold: Gold, predicted: Items) -> Floats:
    return np.asarray(-np.abs(predicted - gold.values).reshape(len(gold), -1).mean(axis=1))


def _restore(numbers: Items, codes: Integers) -> Items:
    """Targets may have changed places. One that came later leaves the score undefined."""
    if numbers.ndim == 1 and not codes[-1]:
        return numbers
    moved = np.full((len(numbers), codes[-1] + 1), np.nan)
    if numbers.ndim == 2:
        moved[:, codes[:-1]] = numbers
    return moved[:, :-1] if codes[-1] else np.full(len(numbers), np.nan)


def _show(numbers: Floats) -> str:
    return ", ".join(f"{number:.6g}" for number in np.ravel(numbers))


def _distribution(gold: Gold) -> dict[str, int]:
    if gold.labels:
        return {}
    values, counts = np.unique(gold.values, return_counts=True)
    if len(values) <= _MOST_BARS:
        return {f"{value:.10g}": int(count) for value, count in zip(values, counts, strict=True)}
    edges = np.linspace(values[0], values[-1], _MOST_BARS + 1)
    counts, _ = np.histogram(gold.values, edges)
    # As few digits as keep the edges apart.
    digits = next((d for d in range(3, 17) if len({f"{e:.{d}g}" for e in edges}) == len(edges)), 17)
    return {
        f"{low:.{digits}g} to {high:.{digits}g}": int(count)
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    }


TASK = Task(
    name="regression",
    summary="One number per item. With several targets, each metric is its mean over them.",
    metrics=tuple(replace(m, build=partial(_build_over_targets, m)) for m in _METRICS),
    default_metric="rmse",
    uses=("annotator_column", "gold_columns", "system_column"),
    gold_reader=_read_gold,
    read_predictions=_read_predictions,
    baselines=_baselines,
    baselines_summary="mean; median",
    item_quality=_quality,
    show_gold=lambda gold, item: _show(gold.values[item]),
    show_prediction=lambda _, predicted, item: _show(predicted[item]),
    filler=lambda gold, value: [[value] * len(gold.labels) or value] * len(gold),
    restore=_restore,
    details=_details,
    distribution=_distribution,
)
