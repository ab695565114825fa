"""A dependency tree per sentence, scored as in the CoNLL 2018 shared task."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from leaderboard.formats.conllu import Tree
from leaderboard.inference.arrays import Floats, Items
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, mean_score
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import TASK_OPTIONS, ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.parsing.read import (
    NO_HEAD,
    Attachments,
    read_gold,
    read_predictions,
    unattached,
    word_forms,
)

Word = tuple[str, int | None, str | None]


def _universal(relation: str) -> str:
    return relation.partition(":")[0]


def _counts(gold: Items, predicted: Items, *, labelled: bool) -> Floats:
    """Per sentence: the words attached rightly, and the mean of the two sides' word counts."""
    rows = []
    for tree, system in zip(gold, predicted, strict=True):
        arcs = zip(tree.heads, system.heads, tree.relations, system.relations, strict=True)
        right = sum(
            head == guess and (not labelled or _universal(relation) == _universal(label))
            for head, guess, relation, label in arcs
        )
        rows.append((right, (len(tree.heads) + system.words) / 2))
    return np.array(rows)


def _attachment_score(_gold: Gold, _: ReadingOptions, *, labelled: bool) -> AdditiveMetric:
    return AdditiveMetric(
        title="LAS" if labelled else "UAS",
        signature="rules:conll18|punctuation:counted" + "|subtypes:ignored" * labelled,
        statistics=lambda gold, predicted, blocks: blocks.sum(
            _counts(gold, predicted, labelled=labelled)
        ),
        score=mean_score,
    )


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    neighbours: dict[int, Counter[str]] = {1: Counter(), -1: Counter()}
    for tree in train.values:
        for word, (head, relation) in enumerate(zip(tree.heads, tree.relations, strict=True), 1):
            if head and head - word in neighbours:
                neighbours[head - word][_universal(relation)] += 1
    step = max(neighbours, key=lambda step: neighbours[step].total())
    relation = max(sorted(neighbours[step]), key=neighbours[step].__getitem__, default="dep")
    chains = (_chain(len(tree.heads), step, relation) for tree in gold.values)
    learnt = f"attaches each word to the {'next' if step > 0 else 'previous'} as {relation!r}"
    return [AutomaticBaseline("Neighbouring word", "trivial", objects(chains), learnt=learnt)]


def _chain(words: int, step: int, relation: str) -> Attachments:
    heads = tuple((word + step) % (words + 1) for word in range(1, words + 1))
    return Attachments(heads, tuple(relation if head else "root" for head in heads), words)


def _words(tree: Tree, arcs: Tree | Attachments) -> list[Word]:
    return [
        (form, None if head == NO_HEAD else head, relation or None)
        for form, head, relation in zip(word_forms(tree), arcs.heads, arcs.relations, strict=True)
    ]


def _plain_items(gold: Gold, predicted: Items) -> Iterator[tuple[list[Word], list[Word]]]:
    for tree, system in zip(gold.values, predicted, strict=True):
        yield _words(tree, tree), _words(tree, system)


def _show(words: Iterable[Word]) -> str:
    return " ".join(
        f"{form}/{'?' if head is None else head}/{relation or '?'}".lstrip("/")
        for form, head, relation in words
    )


def _distribution(gold: Gold) -> dict[str, int]:
    relations = Counter(_universal(label) for tree in gold.values for label in tree.relations)
    return dict(relations.most_common())


TASK = Task(
    name="parsing",
    summary="A dependency tree per sentence, on the gold's words or on a system's own.",
    unit="sentence",
    metrics=(
        MetricDefinition(
            "las",
            "F1 of words with the right head and relation, ignoring relation subtypes.",
            partial(_attachment_score, labelled=True),
        ),
        MetricDefinition(
            "uas", "F1 of words with the right head.", partial(_attachment_score, labelled=False)
        ),
    ),
    default_metric="las",
    refuses=("gold_column", "prediction_column", *TASK_OPTIONS),
    gold_reader=read_gold,
    read_predictions=read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: objects(unattached(len(tree.heads)) for tree in gold.values),
    filler=None,
    restore=lambda values, _: objects(Attachments(*each) for each in values),
    baselines_summary=(
        "each word attached to its neighbour, on the side and with the relation that are most "
        "frequent in training"
    ),
    item_quality=lambda gold, predicted: mean_score(_counts(gold.values, predicted, labelled=True)),
    show_gold=lambda gold, item: _show(_words(gold.values[item], gold.values[item])),
    show_prediction=lambda gold, predicted, item: _show(_words(gold.values[item], predicted[item])),
    distribution=_distribution,
    perfect=lambda gold: objects(
        Attachments(tree.heads, tree.relations, len(tree.heads)) for tree in gold.values
    ),
    plain_items=_plain_items,
)
