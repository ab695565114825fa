"""Any number of labels per item. An item's value is a sorted tuple of label codes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.metrics.base import MetricDefinition, item_share
from leaderboard.metrics.classes import ClassCounter, averaged_metrics, one_class_metrics
from leaderboard.metrics.details import Details, score_classes
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import LABEL_OPTIONS, ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import UNKNOWN_LABEL, AutomaticBaseline, Task
from leaderboard.tasks.multilabel import read
from leaderboard.tasks.multilabel.sets import as_sets, flatten

_Labelled = tuple[Integers, Integers]  # Items, and a label code of each.


@dataclass(frozen=True)
class SetCounts:
    """[true positives | predicted | gold] per block, for the label codes below `labels`."""

    labels: int

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        in_gold, guessed = flatten(gold), flatten(predicted)
        counted = (_shared(in_gold, guessed), guessed, in_gold)
        return np.hstack(
            [
                blocks.tally(codes, self.labels + 1, items)[:, : self.labels]
                for items, codes in counted
            ]
        )


def _shared(one: _Labelled, other: _Labelled) -> _Labelled:
    step = int(max(one[1].max(initial=0), other[1].max(initial=0))) + 1
    mine, theirs = (items * step + codes for items, codes in (one, other))  # Both are in order.
    is_shared = np.append(theirs, -1)[np.searchsorted(theirs, mine)] == mine
    return one[0][is_shared], one[1][is_shared]


def _counter(gold: Gold, options: ReadingOptions) -> ClassCounter:
    # Unknown labels get a column without gold items, where they count as false positives.
    return ClassCounter(SetCounts(len(gold.labels) + (options.unknown_labels == "wrong")))


def _is_exact(gold: Items, predicted: Items) -> Booleans:
    exact: Booleans = gold == predicted
    return exact


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    counts = Counter(train.values.tolist())
    commonest = min(counts, key=lambda codes: (-counts[codes], codes))
    return [
        AutomaticBaseline(
            "Most frequent set",
            "majority",
            as_sets([commonest]).repeat(len(gold)),
            learnt=f"predicts {_show(gold, commonest)}",
        ),
        AutomaticBaseline(
            "All labels", "trivial", as_sets([range(len(gold.labels))]).repeat(len(gold))
        ),
    ]


def _item_f1(gold: Gold, predicted: Items) -> Floats:
    in_gold, guessed = flatten(gold.values), flatten(predicted)
    hits, *sizes = (
        np.bincount(items, minlength=len(gold))
        for items, _ in (_shared(in_gold, guessed), in_gold, guessed)
    )
    size = sizes[0] + sizes[1]
    return np.where(size > 0, 2 * hits / np.maximum(size, 1), 1.0)


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    totals = SetCounts(len(gold.labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(classes=score_classes(gold.labels, totals))


def _distribution(gold: Gold) -> dict[str, int]:
    counts = np.bincount(flatten(gold.values)[1], minlength=len(gold.labels))
    return dict(zip(gold.labels, counts.tolist(), strict=True))


def _names(gold: Gold, codes: tuple[int, ...]) -> list[str]:
    return [gold.label(code) or UNKNOWN_LABEL for code in codes]


def _show(gold: Gold, codes: tuple[int, ...]) -> str:
    return ", ".join(_names(gold, codes)) or "(no label)"


def _plain_items(gold: Gold, predicted: Items) -> Iterable[tuple[set[str], set[str]]]:
    for truth, guess in zip(gold.values, predicted, strict=True):
        yield set(_names(gold, truth)), set(_names(gold, guess))


TASK = Task(
    name="multilabel",
    summary="Any number of labels per item.",
    metrics=(
        MetricDefinition(
            "accuracy",
            "The share of items with exactly the right set of labels.",
            lambda *_: item_share("Exact-set accuracy", _is_exact, signature="match:exact set"),
            is_share=True,
        ),
        *averaged_metrics(_counter),
        *one_class_metrics(_counter, pool=True),
    ),
    default_metric="micro_f1",
    uses=(*LABEL_OPTIONS, "system_column"),
    gold_reader=read.read_gold,
    read_predictions=read.read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: objects([(len(gold.labels),)] * len(gold)),
    restore=lambda sets, codes: as_sets(map(codes.item, each) for each in sets),
    baselines_summary="the most frequent set of labels; all labels",
    item_quality=_item_f1,
    show_gold=lambda gold, item: _show(gold, gold.values[item]),
    show_prediction=lambda gold, predicted, item: _show(gold, predicted[item]),
    details=_details,
    distribution=_distribution,
    plain_items=_plain_items,
)
