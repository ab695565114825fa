"""Binary gold, and a real-valued score for the positive class."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.metrics.base import (
    AdditiveMetric,
    InfluenceMetric,
    MetricDefinition,
    Option,
    join_signature,
    mean_score,
    viewed,
)
from leaderboard.metrics.details import Details
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks import classification
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.scoring import curves, read

_THRESHOLD = 0.5


def _decide(scores: Items, threshold: float | None) -> Items:
    """Scores to label codes. The perfect row predicts the codes themselves, at any threshold."""
    if scores.dtype.kind != "f":
        return scores
    return (scores >= (_THRESHOLD if threshold is None else threshold)).astype(np.intp)


@dataclass(frozen=True)
class _Cut:
    """A class, so that metrics with the same counts and threshold compare equal and share them."""

    threshold: float

    def __call__(self, gold: Items, scores: Items) -> tuple[Items, Items]:
        return gold, _decide(scores, self.threshold)


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError("give a number, such as 0.5.")
    return float(text)


def _at_threshold(definition: MetricDefinition) -> MetricDefinition:
    option = Option("Scores from this one up count as positive; by default 0.5.", _finite)
    return replace(
        definition,
        build=partial(_build_at_threshold, definition),
        options={**definition.options, "threshold": option},
    )


def _build_at_threshold(
    definition: MetricDefinition, gold: Gold, options: ReadingOptions, **given: Any
) -> AdditiveMetric:
    threshold = given.pop(
        "threshold", _THRESHOLD if options.threshold is None else options.threshold
    )
    metric = definition.build(gold, replace(options, positive=gold.labels[1]), **given)
    assert isinstance(metric, AdditiveMetric)
    signature = join_signature(metric.signature, _signature(gold), f"threshold:{threshold:g}")
    return replace(viewed(metric, _Cut(threshold)), signature=signature)


def _signature(gold: Gold) -> str:
    return f"positive:{gold.labels[1]}"


def _rarer_class(gold: Items) -> int:
    return min(int(gold.sum()), int(len(gold) - gold.sum()))


def _area(
    title: str, influence: Callable[[Items, Items], tuple[float, Floats]]
) -> Callable[..., InfluenceMetric]:
    return lambda gold, _: InfluenceMetric(
        title=title, signature=_signature(gold), influence=influence, support=_rarer_class
    )


def _brier_statistics(gold: Items, scores: Items, blocks: Blocks) -> Floats:
    is_no_probability = (scores < -1e-6) | (scores > 1 + 1e-6)
    squared_errors, outside = blocks.sum((scores - gold) ** 2, is_no_probability).T
    return np.column_stack([squared_errors, blocks.sizes, outside])


def _brier(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
    undefined = "Some scores lie outside 0 to 1, so the Brier score is undefined."
    return AdditiveMetric(
        title="Brier score",
        signature=_signature(gold),
        higher_is_better=False,
        heavy_tailed=True,
        statistics=_brier_statistics,
        score=lambda totals: np.where(totals[..., 2] > 0.5, np.nan, mean_score(totals)),
        cautions=lambda totals: [undefined] if totals[2] else [],
    )


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    share = float(train.values.mean())
    learnt = f"gives every item the share of positives, {share:.4g}"
    return [AutomaticBaseline("Chance", "trivial", np.full(len(gold), share), learnt=learnt)]


def _details(gold: Gold, scores: Items, options: ReadingOptions) -> Details:
    details = classification.TASK.details(gold, _decide(scores, options.threshold), options)
    if _rarer_class(gold.values):
        details["roc"], details["precision_recall"] = curves.curves(gold.values, scores)
    return details


TASK = Task(
    name="scoring",
    summary="Binary gold, and a real-valued score for the positive class.",
    metrics=(
        MetricDefinition(
            "roc_auc",
            "The chance that a positive item scores above a negative one; a tie counts half.",
            _area("ROC AUC", curves.roc_auc),
        ),
        MetricDefinition(
            "average_precision",
            "The mean, over the positive items, of the precision at their score; not interpolated.",
            _area("Average precision", curves.average_precision),
        ),
        MetricDefinition(
            "brier",
            "The mean squared error of probabilities; undefined for scores outside 0 to 1.",
            _brier,
        ),
        *map(_at_threshold, classification.TASK.metrics),
    ),
    default_metric="roc_auc",
    uses=("labels", "positive", "threshold", "system_column"),
    gold_reader=read.read_gold,
    read_predictions=read.read_predictions,
    baselines=_baselines,
    baselines_summary="chance: the share of positives as every item's score",
    item_quality=lambda gold, scores: curves.placements(gold.values, scores),
    show_gold=classification.TASK.show_gold,
    show_prediction=lambda _, scores, item: f"{scores[item]:.6g}",
    details=_details,
    distribution=classification.TASK.distribution,
    # The perfect row's label codes are the scores 0 and 1.
    plain_items=lambda gold, scores: zip(
        map(gold.labels.__getitem__, gold.values), map(float, scores), strict=True
    ),
)
