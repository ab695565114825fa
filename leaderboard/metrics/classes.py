"""The metrics of every task that counts classes: precision, recall, F and agreement.

Counts are laid out as [true positives | predicted | gold] on the last axis.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import AGREEMENT, Limits, wilson
from leaderboard.metrics.base import (
    AdditiveMetric,
    MetricDefinition,
    Option,
    join_signature,
    one_of,
)
from leaderboard.reading.gold import Gold
from leaderboard.reading.labels import find_label
from leaderboard.reading.options import ReadingOptions

Average = Literal["macro", "micro", "weighted"]
Classes = tuple[int, ...] | None

# F-beta is TP / (w·predicted + (1 - w)·gold) with w = 1 / (1 + beta²). Precision and recall are
# its two extremes.
PRECISION = 1.0
RECALL = 0.0
F1 = 0.5


def split_counts(totals: Floats, classes: Classes = None) -> tuple[Floats, Floats, Floats]:
    size = totals.shape[-1] // 3
    hits, predicted, gold = (totals[..., at * size : (at + 1) * size] for at in range(3))
    if classes is None:
        return hits, predicted, gold
    return hits[..., classes], predicted[..., classes], gold[..., classes]


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """0 where the denominator is 0, given that the numerator is then 0 too."""
    quotient: Floats = numerator / np.maximum(denominator, 1e-30)
    return quotient


def f_measure(hits: Floats, predicted: Floats, gold: Floats, weight: float) -> Floats:
    return ratio(hits, weight * predicted + (1 - weight) * gold)


@dataclass(frozen=True)
class ClassAverage:
    """Precision, recall or F-beta, averaged over the chosen classes."""

    average: Average
    weight: float
    classes: Classes = None

    def __call__(self, totals: Floats) -> Floats:
        hits, predicted, gold = split_counts(totals, self.classes)
        if self.average == "micro":
            return f_measure(hits.sum(-1), predicted.sum(-1), gold.sum(-1), self.weight)
        scores = f_measure(hits, predicted, gold, self.weight)
        if self.average == "weighted":
            return ratio((scores * gold).sum(-1), gold.sum(-1))
        # A class without gold items scores 0, so only the divisor needs to leave it out.
        return ratio(scores.sum(-1), (gold > 0).sum(-1))

    def limits(self, totals: Floats, quantile: float) -> Limits:
        """For a macro average: each class's Wilson limits, combined in quadrature."""
        hits, predicted, gold = (counts.tolist() for counts in split_counts(totals, self.classes))
        below, above = [], []
        for class_hits, class_predicted, class_gold in zip(hits, predicted, gold, strict=True):
            if class_gold > 0:
                size = self.weight * class_predicted + (1 - self.weight) * class_gold
                score = class_hits / size if size else 0.0
                low, high = self._class_limits(class_hits, size, quantile)
                below.append(score - low)
                above.append(high - score)
        value, count = float(self(totals)), max(len(below), 1)
        return value - math.hypot(*below) / count, value + math.hypot(*above) / count

    def _class_limits(self, hits: float, size: float, quantile: float) -> Limits:
        if not size:
            return 0.0, 1.0
        if self.weight in (PRECISION, RECALL):
            return wilson(hits / size, size, quantile)
        # F is no proportion, but J = TP / (TP + FP + FN) is, and F = 2J / (1 + J).
        union = 2 * size - hits
        low, high = wilson(min(hits / union, 1.0), union, quantile)
        return 2 * low / (1 + low), 2 * high / (1 + high)


@dataclass(frozen=True)
class HarmonicMacro:
    """The F of macro precision and macro recall, which some papers also call macro-F1."""

    weight: float
    classes: Classes = None

    def __call__(self, totals: Floats) -> Floats:
        precision, recall = (average(totals) for average in self._sides())
        return f_measure(precision * recall, recall, precision, self.weight)

    def limits(self, totals: Floats, quantile: float) -> Limits:
        precision, recall = (np.array(side.limits(totals, quantile)) for side in self._sides())
        low, high = f_measure(precision * recall, recall, precision, self.weight)
        return float(low), float(high)

    def _sides(self) -> list[ClassAverage]:
        return [ClassAverage("macro", weight, self.classes) for weight in (PRECISION, RECALL)]


def matthews(totals: Floats) -> Floats:
    hits, predicted, gold = split_counts(totals.astype(np.float64, copy=False))
    items = gold.sum(-1)
    unknown = items - predicted.sum(-1)  # Labels outside the set, where those count as wrong.
    predicted_spread = items**2 - (predicted**2).sum(-1) - unknown**2
    spread = np.sqrt(np.maximum(predicted_spread * (items**2 - (gold**2).sum(-1)), 0))
    return _beyond_chance(hits, predicted, gold, spread)


def cohen_kappa(totals: Floats) -> Floats:
    hits, predicted, gold = split_counts(totals.astype(np.float64, copy=False))
    return _beyond_chance(hits, predicted, gold, gold.sum(-1) ** 2 - (predicted * gold).sum(-1))


def _beyond_chance(hits: Floats, predicted: Floats, gold: Floats, most: Floats) -> Floats:
    agreement = hits.sum(-1) * gold.sum(-1)
    excess = agreement - (predicted * gold).sum(-1)
    # Expected counts are not whole, so a guess's excess of exactly 0 comes out as rounding noise.
    return ratio(np.where((np.abs(excess) > 1e-13 * agreement) & (most > 0), excess, 0), most)


@dataclass(frozen=True)
class ClassCounter:
    """How a task gets [true positives | predicted | gold] per block, a column per label in each."""

    statistics: Callable[[Items, Items, Blocks], Floats]
    expected: Callable[[Items, Floats, Blocks], Floats] | None = None
    signature: str = ""


# (gold, reading options, **the task's own metric options) to its way of counting.
ClassCounterFor = Callable[..., ClassCounter]


def _positive_number(text: str) -> float:
    if not 1e-6 <= float(text) <= 1e6:
        raise ValueError("give a number above 0, such as 2 or 0.5.")
    return float(text)


_BETA = {"beta": Option("How many times recall counts as much as precision.", _positive_number)}
_CLASSES = {"classes": Option("The classes to average over, as a|b.")}
_CLASS = {"class": Option("The class to score.")}
_FORM = {
    "form": Option(
        "`harmonic` gives the F1 of macro precision and macro recall.", one_of("mean", "harmonic")
    )
}
_MEASURES = {"precision": "precision", "recall": "recall", "f1": "F1"}
_AVERAGES: dict[Average, str] = {
    "macro": "The mean of each class's {}, over the classes with gold items.",
    "micro": "The {} of all classes' counts added up.",
    "weighted": "The mean of each class's {}, weighted by its gold items.",
}


def averaged_metrics(
    counter_for: ClassCounterFor, own_options: Mapping[str, Option] | None = None
) -> tuple[MetricDefinition, ...]:
    """macro_, micro_ and weighted_ precision, recall and f1."""
    return tuple(
        MetricDefinition(
            f"{average}_{measure}",
            summary.format(_MEASURES[measure]),
            partial(_build, counter_for, measure, average=average),
            _CLASSES
            | (_BETA if measure == "f1" else {})
            | (_FORM if (average, measure) == ("macro", "f1") else {})
            | dict(own_options or {}),
        )
        for average, summary in _AVERAGES.items()
        for measure in _MEASURES
    )


def one_class_metrics(
    counter_for: ClassCounterFor,
    own_options: Mapping[str, Option] | None = None,
    *,
    pool: bool = False,
) -> tuple[MetricDefinition, ...]:
    """precision, recall and f1. Without `class=`: of the positive class, or with `pool` of all."""
    default = "all classes pooled" if pool else "the positive class"
    return tuple(
        MetricDefinition(
            measure,
            f"The {word} of one class; by default of {default}.",
            partial(_build if pool else _build_for_positive, counter_for, measure),
            _CLASS
            | (_CLASSES if pool else {})
            | (_BETA if measure == "f1" else {})
            | dict(own_options or {}),
        )
        for measure, word in _MEASURES.items()
    )


def agreement_metrics(counter_for: ClassCounterFor) -> tuple[MetricDefinition, ...]:
    """mcc and cohen_kappa, for tasks with exactly one label per item or token."""

    def define(
        name: str, title: str, summary: str, score: Callable[[Floats], Floats]
    ) -> MetricDefinition:
        def build(gold: Gold, options: ReadingOptions) -> AdditiveMetric:
            counter = counter_for(gold, options)
            return AdditiveMetric(
                title=title,
                signature=join_signature(_label_signature(gold.labels), counter.signature),
                scale=AGREEMENT,
                statistics=counter.statistics,
                expected=counter.expected,
                score=score,
            )

        return MetricDefinition(name, summary, build)

    return (
        define("mcc", "MCC", "Matthews' correlation; 0 for a constant prediction.", matthews),
        define("cohen_kappa", "Cohen's κ", "Agreement with the gold beyond chance.", cohen_kappa),
    )


def label_code(label: str, gold: Gold) -> int:
    """The code of a label that a metric or an option names."""
    code = find_label(label, gold.labels)
    if code is None:
        raise InputError(f"{gold.name} has no class {label!r}. {suggest(label, gold.labels)}")
    return code


def _build_for_positive(
    counter_for: ClassCounterFor, measure: str, gold: Gold, options: ReadingOptions, **given: Any
) -> AdditiveMetric:
    if "class_" not in given:
        yes_or_no = [label.lower() for label in gold.labels] in (["0", "1"], ["false", "true"])
        if options.positive is None and not yes_or_no:
            raise InputError(
                f"{measure} needs a class. Write {measure}(class=LABEL), set `positive`, "
                f"or average over the classes with macro_{measure}."
            )
        given["class_"] = gold.labels[1] if options.positive is None else options.positive
    return _build(counter_for, measure, gold, options, **given)


def _build(
    counter_for: ClassCounterFor,
    measure: str,
    gold: Gold,
    options: ReadingOptions,
    *,
    average: Average | None = None,
    class_: str | None = None,
    classes: str | None = None,
    beta: float = 1.0,
    form: str = "mean",
    **own_options: Any,
) -> AdditiveMetric:
    counter = counter_for(gold, options, **own_options)
    named = ([class_] if class_ else []) + (classes.split("|") if classes else [])
    chosen = tuple(sorted({label_code(label, gold) for label in named})) or None
    labels = gold.labels if chosen is None else tuple(gold.labels[code] for code in chosen)
    weight = {"precision": PRECISION, "recall": RECALL, "f1": 1 / (1 + beta**2)}[measure]
    score: ClassAverage | HarmonicMacro = ClassAverage(average or "micro", weight, chosen)
    title = f"F{beta:g}" if measure == "f1" else measure
    title = f"{average}-{title}" if average else title
    if form == "harmonic":
        score, title = HarmonicMacro(weight, chosen), f"harmonic {title}"
    return AdditiveMetric(
        title=title[0].upper() + title[1:] + (f" ({_some(labels)})" if chosen else ""),
        signature=join_signature(
            f"average:{average or ('none' if len(labels) == 1 else 'micro')}",
            "form:harmonic" if form == "harmonic" else "",
            f"beta:{beta:g}" if beta != 1 else "",
            _label_signature(labels),
            counter.signature,
        ),
        statistics=counter.statistics,
        expected=counter.expected,
        score=score,
        class_limits=score.limits if average == "macro" else None,
        cautions=partial(
            _zero_divisions,
            labels,
            chosen,
            PRECISION if form == "harmonic" else weight,
            pooled=average in ("micro", None),
        ),
    )


def _zero_divisions(
    labels: tuple[str, ...], chosen: Classes, weight: float, totals: Floats, *, pooled: bool
) -> list[str]:
    _, predicted, gold = split_counts(totals, chosen)
    size = weight * predicted + (1 - weight) * gold
    undefined = np.full(len(labels), not size.any()) if pooled else (size == 0) & (gold > 0)
    if not undefined.any():
        return []
    cause = "Nothing is predicted as" if math.isclose(weight, 1) else "The gold has no item of"
    names = _some(tuple(labels[code] for code in np.flatnonzero(undefined)))
    return [f"{cause} {names}, so that score is a division by zero and counts as 0."]


def _label_signature(labels: tuple[str, ...]) -> str:
    return f"labels:{','.join(labels)}" if len(labels) <= 8 else f"labels:{len(labels)}"


def _some(labels: tuple[str, ...]) -> str:
    return ", ".join(labels[:4]) + (f" and {len(labels) - 4} more" if len(labels) > 4 else "")
