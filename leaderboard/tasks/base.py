"""What a task supplies: readers, metrics, automatic baselines and views of its items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats, Items
from leaderboard.metrics.base import MetricDefinition, PlainItems
from leaderboard.metrics.details import Details
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions


@dataclass(frozen=True, eq=False)
class AutomaticBaseline:
    """Either fixed `predictions`, or the label `shares` of a guess at random."""

    name: str
    kind: Literal["trivial", "majority"]
    predictions: Items | None = None
    shares: Floats | None = None
    # What it learnt, such as "predicts 'none'"; empty where it needs no training data.
    learnt: str = ""


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    summary: str
    unit: str = "item"
    metrics: tuple[MetricDefinition, ...]
    default_metric: str
    read_gold: Callable[[GoldFiles, ReadingOptions], Gold]
    read_predictions: Callable[[Source, Gold, ReadingOptions], Predictions]
    # (gold, training data, options). The training data is the gold itself where there is no other.
    baselines: Callable[[Gold, Gold, ReadingOptions], list[AutomaticBaseline]]
    baselines_summary: str
    # How good each item's prediction is, higher being better: finds items fixed and broken.
    item_quality: Callable[[Gold, Items, ReadingOptions], Floats]
    # One item's gold value, and one item's prediction, as a reader would write them.
    show_gold: Callable[[Gold, int], str]
    show_prediction: Callable[[Gold, Items, int], str]
    details: Callable[[Gold, Items, ReadingOptions], Details] = lambda *_: Details()
    # Gold counts by label, or by range of values.
    distribution: Callable[[Gold], dict[str, int]] = lambda _: {}
    # The predictions that reach the ceiling; None where there is no such thing.
    perfect: Callable[[Gold], Items] | None = lambda gold: gold.values
    # For plug-ins: a (gold value, prediction) pair per item in plain Python, where the values are
    # not simply label codes or numbers.
    plain_items: PlainItems | None = None
