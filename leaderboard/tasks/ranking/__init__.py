"""A ranked list of documents per query, scored as by `trec_eval -c`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats, Items
from leaderboard.metrics.base import (
    AdditiveMetric,
    MetricDefinition,
    Option,
    mean_score,
    parse_cutoff,
    sum_and_count,
)
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import TASK_OPTIONS, ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import Task
from leaderboard.tasks.ranking.read import Relevant, read_gold, read_predictions

_SHOWN = 10
_NO_HITS = "It scores 0 on every query. Check that it writes document ids as the judgements do."

# The relevant documents that a run retrieved, as (rank from 1, grade).
Hits = Sequence[tuple[int, int]]
# (hits, the grades of all relevant documents from the highest, cut-off) to a query's score.
Measure = Callable[[Hits, Sequence[int], int | None], float]


def _ndcg(hits: Hits, grades: Sequence[int], k: int | None) -> float:
    return _discounted(hits) / _discounted(enumerate(grades[:k], start=1))


def _discounted(hits: Iterable[tuple[int, int]]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in hits)


def _average_precision(hits: Hits, grades: Sequence[int], _: int | None) -> float:
    return sum(found / rank for found, (rank, _) in enumerate(hits, start=1)) / len(grades)


def _reciprocal_rank(hits: Hits, _grades: Sequence[int], _: int | None) -> float:
    return 1 / hits[0][0]


def _precision(hits: Hits, _: Sequence[int], k: int | None) -> float:
    return len(hits) / (k or 1)


def _recall(hits: Hits, grades: Sequence[int], _: int | None) -> float:
    return len(hits) / len(grades)


def _per_query(measure: Measure, k: int | None, gold: Items, rankings: Items) -> Floats:
    scores = []
    for relevant, ranking in zip(gold, rankings, strict=True):
        grades = dict(zip(*relevant, strict=True))
        hits = [(rank, grades[d]) for rank, d in enumerate(ranking[:k], start=1) if d in grades]
        scores.append(measure(hits, relevant.grades, k) if hits else 0.0)
    return np.array(scores)


def _build(
    title: str, measure: Measure, _gold: Gold, _: ReadingOptions, k: int | None = None
) -> AdditiveMetric:
    if k is None and measure in (_precision, _recall):
        raise InputError(f"{title} needs a cut-off. Write, say, {title.lower()}@10.")
    relevance = "gain:grade" if measure is _ndcg else "relevant:1+"
    return AdditiveMetric(
        title=f"{title}@{k}" if k else title,
        signature=f"cutoff:{k or 'none'}|{relevance}|queries:judged|ties:document-descending",
        statistics=sum_and_count(partial(_per_query, measure, k)),
        score=mean_score,
        cautions=lambda totals: [] if totals[0] else [_NO_HITS],
    )


def _define(name: str, title: str, measure: Measure, summary: str) -> MetricDefinition:
    cutoff = Option("Count only the first k documents of each query.", parse_cutoff)
    return MetricDefinition(name, summary, partial(_build, title, measure), {"k": cutoff})


def _show(documents: Sequence[str]) -> str:
    more = f" and {len(documents) - _SHOWN:,} more" if len(documents) > _SHOWN else ""
    return ", ".join(documents[:_SHOWN]) + more or "(none)"


def _grades(relevant: Relevant) -> dict[str, int]:
    return dict(zip(relevant.documents, relevant.grades, strict=True))


def _distribution(gold: Gold) -> dict[str, int]:
    grades = Counter(grade for relevant in gold.values for grade in relevant.grades)
    return {f"grade {grade}": grades[grade] for grade in sorted(grades)}


TASK = Task(
    name="ranking",
    summary="A ranked list of documents per query.",
    unit="query",
    metrics=(
        _define("ndcg", "nDCG", _ndcg, "Grades discounted by log2(rank + 1), over the ideal's."),
        _define("map", "MAP", _average_precision, "Mean average precision."),
        _define("mrr", "MRR", _reciprocal_rank, "Mean of 1 / the first relevant rank."),
        _define("precision", "Precision", _precision, "Relevant share of the first k. Needs k."),
        _define("recall", "Recall", _recall, "Share of the relevant in the first k. Needs k."),
    ),
    default_metric="ndcg@10",
    refuses=("by_line", *TASK_OPTIONS),
    gold_reader=read_gold,
    read_predictions=read_predictions,
    wrong=lambda gold, *_: objects([()] * len(gold)),
    filler=None,
    item_quality=lambda gold, rankings: _per_query(_ndcg, 10, gold.values, rankings),
    show_gold=lambda gold, item: _show(gold.values[item].documents),
    show_prediction=lambda _, rankings, item: _show(rankings[item]),
    distribution=_distribution,
    perfect=lambda gold: objects(relevant.documents for relevant in gold.values),
    plain_items=lambda gold, rankings: zip(
        map(_grades, gold.values), map(list, rankings), strict=True
    ),
)
