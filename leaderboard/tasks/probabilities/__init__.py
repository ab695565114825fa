"""A row of class probabilities per item, against a label or a distribution."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.inference.scales import ERROR
from leaderboard.metrics.base import (
    AdditiveMetric,
    InfluenceMetric,
    MetricDefinition,
    Option,
    item_share,
    parse_cutoff,
    viewed,
)
from leaderboard.metrics.means import item_mean
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks import classification
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.probabilities import read
from leaderboard.tasks.scoring import curves

_SMALLEST = float(np.finfo(float).eps)  # Where scikit-learn clips a probability of 0.
_SHOWN = 3


def _likeliest(values: Items) -> Integers:
    """Of classes that tie, the first."""
    return values if values.ndim == 1 else values.argmax(axis=1)


def _rows(values: Items, classes: int) -> Floats:
    return values if values.ndim == 2 else (values[:, None] == np.arange(classes)).astype(float)


def _as_labels(gold: Gold) -> Gold:
    return replace(gold, values=_likeliest(gold.values))


def _decisions(gold: Items, predicted: Items) -> tuple[Items, Items]:
    return _likeliest(gold), _likeliest(predicted)


def _log_losses(gold: Items, predicted: Items) -> Floats:
    if gold.ndim == 1:
        return np.asarray(-np.log(np.maximum(predicted[np.arange(len(gold)), gold], _SMALLEST)) + 0)
    return np.asarray(-(gold * np.log(np.maximum(predicted, _SMALLEST))).sum(axis=1) + 0)


def _distances(power: int, gold: Items, predicted: Items) -> Floats:
    gaps = np.abs(predicted - _rows(gold, predicted.shape[1]))
    return np.asarray(np.minimum((gaps**power).sum(axis=1), 2.0))


def _loss(name: str, summary: str, title: str, values: Any, **more: Any) -> MetricDefinition:
    def build(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
        form = "label" if gold.values.ndim == 1 else "distribution"
        signature = f"classes:{len(gold.labels)}|gold:{form}"
        return item_mean(title, values, higher_is_better=False, signature=signature, **more)

    return MetricDefinition(name, summary, build)


def _one_against_rest(gold: Items, predicted: Items) -> tuple[float, Floats]:
    labels = _likeliest(gold)
    present = np.unique(labels)
    if len(present) < 2:
        return math.nan, np.zeros(len(labels))
    area, influences = 0.0, np.zeros(len(labels))
    # With two classes both areas are the same, but for the rounding of 1 - p.
    scored = present[1:] if predicted.shape[1] == 2 else present
    for code in scored:
        own, moves = curves.roc_auc((labels == code).astype(np.intp), predicted[:, code])
        area, influences = area + own, influences + moves
    return area / len(scored), influences / len(scored)


_ROC_AUC = InfluenceMetric(
    title="ROC AUC",
    signature="average:macro|classes:one against the rest",
    influence=_one_against_rest,
    support=lambda gold: len(gold) - int(np.bincount(_likeliest(gold)).max()),
)


def _is_among_first(k: int, gold: Items, predicted: Items) -> Booleans:
    """Of classes that tie, scikit-learn ranks the last first."""
    labels = _likeliest(gold)[:, None]
    own = np.take_along_axis(predicted, labels, axis=1)
    is_ahead = (predicted > own) | ((predicted == own) & (np.arange(predicted.shape[1]) > labels))
    return np.asarray(is_ahead.sum(axis=1) < k)


def _build_on_likeliest(
    definition: MetricDefinition, gold: Gold, options: ReadingOptions, k: int = 1, **given: Any
) -> AdditiveMetric:
    if k > 1:
        return item_share(f"Accuracy@{k}", partial(_is_among_first, k))
    metric = definition.build(_as_labels(gold), options, **given)
    assert isinstance(metric, AdditiveMetric)
    return replace(viewed(metric, _decisions), expected=None)


def _on_likeliest(definition: MetricDefinition) -> MetricDefinition:
    options: dict[str, Option] = dict(definition.options)
    if definition.name == "accuracy":
        options["k"] = Option("Any of the k likeliest classes counts as right.", parse_cutoff)
    return replace(definition, build=partial(_build_on_likeliest, definition), options=options)


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    classes = len(gold.labels)
    shares = _rows(train.values, classes).mean(axis=0)
    return [
        AutomaticBaseline("Uniform", "trivial", np.full((len(gold), classes), 1 / classes)),
        AutomaticBaseline(
            "Training shares",
            "majority",
            np.tile(shares, (len(gold), 1)),
            learnt="gives each class its share of the items",
        ),
    ]


def _wrong(gold: Gold, *_: object) -> Items:
    """Sure of the least likely class, and with the likeliest in last place."""
    rows = _rows(gold.values, len(gold.labels))
    is_right = _rows(_likeliest(rows), rows.shape[1])
    wrong = _rows((rows + is_right).argmin(axis=1), rows.shape[1])
    return wrong + _SMALLEST * (1 - wrong - is_right)


def _filler(gold: Gold, value: str) -> list[Any]:
    if value != "uniform":
        raise InputError(f"missing is {value!r}. Choose refuse, wrong or uniform.")
    return [dict.fromkeys(gold.labels, 1 / len(gold.labels))] * len(gold)


def _show(gold: Gold, values: Items, item: int) -> str:
    if values.ndim == 1:
        return gold.labels[int(values[item])]
    codes = np.argsort(-values[item], kind="stable")[:_SHOWN]
    return ", ".join(f"{gold.labels[code]} {values[item, code]:.3g}" for code in codes)


def _restore(rows: Items, codes: Integers) -> Items:
    """A class that came later has no probability, and one that is gone takes its own along."""
    moved = np.zeros((len(rows), codes[-1] + 1))
    moved[:, codes[:-1]] = rows
    return moved[:, :-1].copy()


TASK = Task(
    name="probabilities",
    summary="A row of class probabilities per item, against a label or a distribution.",
    metrics=(
        _loss(
            "log_loss",
            "The mean cross-entropy in nats. A probability of 0 counts as 2.2e-16.",
            "Log loss",
            _log_losses,
            bounds=None,
            scale=ERROR,
            heavy_tailed=True,
        ),
        _loss(
            "brier",
            "The squared errors summed over the classes, then averaged over items; 0 to 2.",
            "Brier score",
            partial(_distances, 2),
            bounds=(0.0, 2.0),
        ),
        _loss(
            "manhattan",
            "The absolute errors summed over the classes, then averaged over items; 0 to 2.",
            "Manhattan distance",
            partial(_distances, 1),
            bounds=(0.0, 2.0),
        ),
        MetricDefinition(
            "roc_auc",
            "The mean of each class's area against the rest, over the classes with gold items. "
            "From here down, a distribution stands for its likeliest class.",
            lambda *_: _ROC_AUC,
        ),
        *map(_on_likeliest, classification.TASK.metrics),
    ),
    default_metric="log_loss",
    uses=("labels", "positive", "gold_columns", "system_column"),
    gold_reader=read.read_gold,
    read_predictions=read.read_predictions,
    baselines=_baselines,
    baselines_summary="uniform; each class's share of the training items",
    item_quality=lambda gold, predicted: -_log_losses(gold.values, predicted),
    show_gold=lambda gold, item: _show(gold, gold.values, item),
    show_prediction=_show,
    details=lambda gold, predicted, options: classification.TASK.details(
        _as_labels(gold), _likeliest(predicted), options
    ),
    distribution=lambda gold: classification.TASK.distribution(_as_labels(gold)),
    wrong=_wrong,
    restore=_restore,
    filler=_filler,
    perfect=lambda gold: _rows(gold.values, len(gold.labels)),
)
