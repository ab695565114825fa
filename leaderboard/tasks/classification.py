"""One label per item."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leaderboard.formats.options import ReadingOptions
from leaderboard.inference.arrays import Booleans, Floats, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, item_share
from leaderboard.metrics.classes import (
    ClassCounter,
    agreement_metrics,
    averaged_metrics,
    label_code,
    one_class_metrics,
)
from leaderboard.metrics.details import Details, confusion_matrix, score_classes
from leaderboard.reading.gold import Gold
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.tabular import read_label_gold, read_label_predictions

_FEW_LABELS = 8


@dataclass(frozen=True)
class LabelCounts:
    """[true positives | predicted | gold] per block, from one label code per item."""

    labels: int

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        known, codes = self.labels, self.labels + 1  # The last code is an unknown label.
        if known <= _FEW_LABELS:
            # A confusion matrix per block takes one pass over the items instead of three.
            cells = blocks.tally(gold * codes + predicted, known * codes).reshape(-1, known, codes)
            hits = np.einsum("bkk->bk", cells[:, :, :known])
            return np.hstack([hits, cells.sum(axis=1)[:, :known], cells.sum(axis=2)])
        right = np.flatnonzero(gold == predicted)
        hits = blocks.tally(gold[right], known, right)
        return np.hstack(
            [hits, blocks.tally(predicted, codes)[:, :known], blocks.tally(gold, known)]
        )

    def expected(self, gold: Items, shares: Floats, blocks: Blocks) -> Floats:
        in_gold = blocks.tally(gold, self.labels)
        return np.hstack([in_gold * shares, np.outer(blocks.sizes, shares), in_gold])


def _counter(gold: Gold, _: ReadingOptions) -> ClassCounter:
    counts = LabelCounts(len(gold.labels))
    return ClassCounter(counts, counts.expected)


def _share_metric(
    title: str, hits: Callable[[Items, Items], Booleans], higher_is_better: bool
) -> Callable[..., AdditiveMetric]:
    def expected(gold: Items, shares: Floats, blocks: Blocks) -> Floats:
        chances = shares if higher_is_better else 1 - shares
        return np.column_stack([blocks.sum(chances[gold]), blocks.sizes])

    return lambda *_: item_share(title, hits, higher_is_better=higher_is_better, expected=expected)


def _label_counts(gold: Gold) -> Floats:
    return np.bincount(gold.values, minlength=len(gold.labels)).astype(float)


def _baselines(gold: Gold, train: Gold, options: ReadingOptions) -> list[AutomaticBaseline]:
    counts = _label_counts(train)
    majority = int(counts.argmax())
    baselines = [
        AutomaticBaseline(
            "Majority class",
            "majority",
            predictions=np.full(len(gold), majority),
            learnt=f"predicts {gold.labels[majority]!r}",
        ),
        AutomaticBaseline(
            "Uniform random", "trivial", shares=np.full(len(counts), 1 / len(counts))
        ),
        AutomaticBaseline(
            "Random by shares",
            "trivial",
            shares=counts / counts.sum(),
            learnt="guesses each label as often as it occurs",
        ),
    ]
    if options.positive is not None:
        always = np.full(len(gold), label_code(options.positive, gold))
        baselines.append(AutomaticBaseline("Always positive", "trivial", predictions=always))
    return baselines


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    totals = LabelCounts(len(gold.labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(
        classes=score_classes(gold.labels, totals),
        confusion=confusion_matrix(gold.labels, gold.values, predicted),
    )


def _show(gold: Gold, codes: Items, item: int) -> str:
    code = int(codes[item])
    return gold.labels[code] if code < len(gold.labels) else "(unknown label)"


TASK = Task(
    name="classification",
    summary="One label per item.",
    metrics=(
        MetricDefinition(
            "accuracy",
            "The share of items with the right label.",
            _share_metric("Accuracy", np.equal, higher_is_better=True),
            is_share=True,
        ),
        MetricDefinition(
            "error_rate",
            "The share of items with a wrong label.",
            _share_metric("Error rate", np.not_equal, higher_is_better=False),
            is_share=True,
        ),
        *averaged_metrics(_counter),
        *one_class_metrics(_counter),
        *agreement_metrics(_counter),
    ),
    default_metric="macro_f1",
    read_gold=read_label_gold,
    read_predictions=read_label_predictions,
    baselines=_baselines,
    baselines_summary=(
        "majority class; uniform random; random by training shares; "
        "always positive, where a positive class is set"
    ),
    item_quality=lambda gold, predicted, _: (gold.values == predicted).astype(float),
    show_gold=lambda gold, item: _show(gold, gold.values, item),
    show_prediction=_show,
    details=_details,
    distribution=lambda gold: dict(zip(gold.labels, map(int, _label_counts(gold)), strict=True)),
)
