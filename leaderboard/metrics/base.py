"""What a metric is: a score of sums, a value with each item's influence, or just a function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from leaderboard.inference.arrays import Booleans, Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import PROPORTION, Limits, Scale
from leaderboard.reading.gold import Gold


@dataclass(frozen=True, kw_only=True)
class _Described:
    title: str
    # Every choice that moves the score, such as "average:macro|labels:4". Never gold values.
    signature: str = ""
    scale: Scale = PROPORTION
    higher_is_better: bool = True
    # Take fewer degrees of freedom for the score's interval when a few units dominate its error.
    heavy_tailed: bool = False
    # Given the predictions as they are read, raises InputError if it could not score them.
    check: Callable[[Items], object] | None = None


@dataclass(frozen=True, kw_only=True)
class AdditiveMetric(_Described):
    """A score of summed statistics."""

    # (gold values, predictions, blocks) to one row per block. Metrics whose `statistics` compare
    # equal share one call.
    statistics: Callable[[Items, Items, Blocks], Floats]
    # Totals along the last axis to a score, over any leading axes; NaN where it is undefined.
    score: Callable[[Floats], Floats]
    # False where swapping two systems' predictions is no test of the metric, as for correlations.
    swappable: bool = True
    # Only for a plain share of items: which of them count. That allows the exact methods.
    hits: Callable[[Items, Items], Booleans] | None = None
    # (gold values, label shares, blocks) to the statistics that guessing at random expects.
    expected: Callable[[Items, Floats, Blocks], Floats] | None = None
    # Only for macro averages: (totals, quantile) to the combined limits of the classes.
    class_limits: Callable[[Floats, float], Limits] | None = None
    # Totals to warnings about this score. They are shown only to those who may see the gold.
    cautions: Callable[[Floats], list[str]] | None = None


@dataclass(frozen=True, kw_only=True)
class InfluenceMetric(_Described):
    """A score that does not add up, such as an area under a curve or a rank correlation."""

    # (gold values, predictions) to the score and each item's influence on it. Influences sum to
    # zero, and the sum of their squares estimates the score's variance.
    influence: Callable[[Items, Items], tuple[float, Floats]]
    # Gold values to the number of items that a perfect score rests on, if not all of them.
    support: Callable[[Items], int] | None = None


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(_Described):
    """A score of which nothing is known. Its error comes from calling it on subsets."""

    # (gold values, predictions) to the score, or to something that holds it. It raises InputError
    # for what it cannot score. Metrics whose `function` compare equal share its calls.
    function: Callable[[Items, Items], Any]
    score: Callable[[Any], float] = float  # From what `function` returns; NaN where undefined.
    # It matches the items anew, perhaps not as we do. Subsets then score far from the whole.
    may_mismatch: bool = False


@dataclass(frozen=True, kw_only=True)
class MeanOfParts(_Described):
    """The unweighted mean of other metrics' scores, on the whole or on each slice of a column."""

    # Either all of them are functions or none is, as their errors are of different kinds.
    parts: tuple[AdditiveMetric | InfluenceMetric | FunctionMetric, ...]
    by: str | None = None


BoundMetric = AdditiveMetric | InfluenceMetric | FunctionMetric | MeanOfParts


@dataclass(frozen=True)
class Option:
    """An option of a metric. `parse` raises ValueError, saying what it expects."""

    summary: str
    parse: Callable[[str], Any] = str


def parse_cutoff(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text[:12]) <= 10**9:
        raise ValueError("give a whole number from 1.")
    return int(text)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"choose from {', '.join(choices)}.")
        return text

    return parse


DIRECTION = Option("Whether `higher` or `lower` is better.", one_of("higher", "lower"))


@dataclass(frozen=True)
class MetricDefinition:
    """A registry entry. `build(gold, reading_options, **options)` binds it to a split.

    The cut-off of `name@k` arrives as the option `k`, and `class` as `class_`.
    """

    name: str
    summary: str
    build: Callable[..., BoundMetric]
    options: Mapping[str, Option] = field(default_factory=dict)
    # It builds an `item_share`. Reports have no gold to build it with, and go by this.
    is_share: bool = False


PlainItems = Callable[[Gold, Items], Iterable[tuple[Any, Any]]]


class TaskMetrics(Protocol):
    """What looking up a metric needs of a task."""

    @property
    def name(self) -> str: ...
    @property
    def metrics(self) -> tuple[MetricDefinition, ...]: ...
    @property
    def plain_items(self) -> PlainItems | None: ...
    @property
    def any_metric(self) -> Callable[[str], MetricDefinition] | None: ...
    @property
    def perfect(self) -> Callable[[Gold], Items] | None: ...


def mean_score(totals: Floats) -> Floats:
    """The score of statistics that are a sum and a count."""
    mean: Floats = totals[..., 0] / totals[..., 1]
    return mean


def sum_and_count(
    values: Callable[[Items, Items], Items],
) -> Callable[[Items, Items, Blocks], Floats]:
    """The statistics of a mean over items. `values` takes the gold values and the predictions."""
    return lambda gold, predictions, blocks: np.column_stack(
        [blocks.sum(values(gold, predictions)), blocks.sizes]
    )


def item_share(
    title: str, hits: Callable[[Items, Items], Booleans], **described: Any
) -> AdditiveMetric:
    """The share of items for which `hits` holds, such as accuracy."""
    return AdditiveMetric(
        title=title, statistics=sum_and_count(hits), score=mean_score, hits=hits, **described
    )


def join_signature(*parts: str) -> str:
    return "|".join(filter(None, parts))


# Gold values and predictions, to another form of them, such as their likeliest classes.
_View = Callable[[Items, Items], tuple[Items, Items]]


@dataclass(frozen=True)
class _Viewed:
    """A class, so that metrics with equal statistics and views still share one call."""

    function: Callable[..., Any]
    view: _View

    def __call__(self, gold: Items, predictions: Items, *more: Any) -> Any:
        return self.function(*self.view(gold, predictions), *more)


def viewed(metric: AdditiveMetric, view: _View) -> AdditiveMetric:
    hits = metric.hits and _Viewed(metric.hits, view)
    return replace(metric, statistics=_Viewed(metric.statistics, view), hits=hits)
