"""The breakdowns of one run that its report shows. All of them reveal something of the gold."""

from typing import TypedDict

import numpy as np

from leaderboard.inference.arrays import Floats, Integers
from leaderboard.metrics.classes import F1, PRECISION, RECALL, f_measure, split_counts

MOST_CONFUSED_LABELS = 24


class ClassScores(TypedDict):
    label: str
    support: int
    precision: float
    recall: float
    f1: float


class Confusion(TypedDict):
    """Gold labels in rows. With many labels, the last row and column pool the rarest."""

    labels: list[str]
    counts: list[list[int]]


class SpanErrors(TypedDict):
    correct: int
    wrong_type: int
    wrong_boundary: int
    wrong_type_and_boundary: int
    missed: int
    spurious: int


class Details(TypedDict, total=False):
    """Curves and scatters are [x, y] points, thinned to a few hundred."""

    classes: list[ClassScores]
    confusion: Confusion
    roc: list[list[float]]  # False positive rate, true positive rate.
    precision_recall: list[list[float]]  # Recall, precision.
    scatter: list[list[float]]  # Gold, predicted.
    span_errors: SpanErrors


def score_classes(labels: tuple[str, ...], totals: Floats) -> list[ClassScores]:
    """From [true positives | predicted | gold] totals; leaves out labels that never occur."""
    hits, predicted, gold = split_counts(totals.astype(np.float64))
    precision, recall, f1 = (f_measure(hits, predicted, gold, w) for w in (PRECISION, RECALL, F1))
    return [
        ClassScores(
            label=labels[code],
            support=int(gold[code]),
            precision=float(precision[code]),
            recall=float(recall[code]),
            f1=float(f1[code]),
        )
        for code in np.flatnonzero(gold + predicted)
    ]


def confusion_matrix(labels: tuple[str, ...], gold: Integers, predicted: Integers) -> Confusion:
    commonest = np.argsort(-np.bincount(gold, minlength=len(labels)), kind="stable")
    kept = np.sort(commonest[:MOST_CONFUSED_LABELS])
    position = np.full(len(labels) + 1, len(kept))
    position[kept] = np.arange(len(kept))
    names = [labels[code] for code in kept] + ["(other)"]
    cells = position[gold] * len(names) + position[predicted]
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
    shown = len(names) if counts[-1].any() or counts[:, -1].any() else len(kept)
    return Confusion(labels=names[:shown], counts=counts[:shown, :shown].tolist())
