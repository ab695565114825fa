"""What a task supplies: readers, metrics, automatic baselines and views of its items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import counted
from leaderboard.formats.sources import Source, Values
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.metrics.base import MetricDefinition, PlainItems
from leaderboard.metrics.details import Details
from leaderboard.reading.carried import read_with_carried
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import TASK_OPTIONS, ReadingOptions
from leaderboard.reading.predictions import Predictions

UNKNOWN_LABEL = "(unknown label)"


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
    # For a task whose metrics are named elsewhere: any name to its metric.
    any_metric: Callable[[str], MetricDefinition] | None = None
    default_metric: str
    # Of the options that not every task has a use for, those that this one uses. Another gets a
    # notice, or a refusal where ignoring it would leave its user trusting some other score.
    uses: tuple[str, ...] = ()
    refuses: tuple[str, ...] = ()
    gold_reader: Callable[[GoldFiles, ReadingOptions], Gold]
    read_predictions: Callable[[Source, Gold, ReadingOptions], Predictions]
    # (gold, training data, options). The training data is the gold itself where there is no other.
    baselines: Callable[[Gold, Gold, ReadingOptions], list[AutomaticBaseline]] = lambda *_: []
    baselines_summary: str = "none"
    # How good each item's prediction is, higher being better: finds items fixed and broken.
    item_quality: Callable[[Gold, Items], Floats]
    # One item's gold value, and one item's prediction, as a reader would write them.
    show_gold: Callable[[Gold, int], str]
    show_prediction: Callable[[Gold, Items, int], str]
    details: Callable[[Gold, Items, ReadingOptions], Details] = lambda *_: Details()
    # Gold counts by label, or by range of values.
    distribution: Callable[[Gold], dict[str, int]] = lambda _: {}
    # For `missing`: (some items, the predictions that the file has, options) to a wrong one for
    # each; and (some items, a value) to predictions as Python gives them. None: there are none.
    wrong: Callable[[Gold, Predictions, ReadingOptions], Items] | None = None
    filler: Callable[[Gold, str], list[Any]] | None = lambda gold, value: [value] * len(gold)
    # For a stored reading: its values, in which named tuples are plain ones, and the code that each
    # of its labels has today, that of an unknown label last; to values as the reader gives them.
    restore: Callable[[Items, Integers], Items] = lambda values, _: values
    # The predictions that reach the ceiling; None where there is no such thing.
    perfect: Callable[[Gold], Items] | None = lambda gold: gold.values
    # For plug-ins: a (gold value, prediction) pair per item in plain Python, where the values are
    # not simply label codes or numbers.
    plain_items: PlainItems | None = None

    def read_gold(self, files: GoldFiles, options: ReadingOptions) -> Gold:
        given = [*options.given(), *["references"] * bool(files.references)]
        if options.gold_columns and "gold_columns" not in self.uses:
            raise InputError(
                f"The task {self.name} takes one gold_column. Several are for regression's targets "
                "and the classes of probabilities."
            )
        for name in filter(self.refuses.__contains__, given):
            if name == "references":
                raise InputError(
                    f"Further references are for generation, not {self.name}. Leave them out."
                )
            raise InputError(
                f"The option {name} does not apply to the task {self.name}. Leave it out."
            )
        if "annotator_column" not in self.uses:
            options = replace(options, annotator_column=())
        gold = read_with_carried(self.gold_reader, files, options)
        in_vain = [
            f"The option {name} does not apply to the task {self.name}, and was ignored."
            for name in given
            if name in TASK_OPTIONS and name not in self.uses
        ]
        return replace(gold, notices=(*in_vain, *gold.notices))

    def read(self, source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
        """A prediction for every item, those that the file lacks being filled in."""
        read = self.read_predictions(source, gold, options)
        if read.items is None:
            return read
        absent = np.delete(np.arange(len(gold)), read.items)
        values = np.concatenate([read.values, self._fill(gold.take(absent), read, options)])
        how = "counted as wrong" if options.missing == "wrong" else f"given {options.missing!r}"
        return replace(
            read,
            values=values[np.argsort(np.concatenate([read.items, absent]))],
            notices=(*read.notices, f"{source.name}: {describe_filled(len(absent), how)}"),
            items=None,
            filled=len(absent),
        )

    def check_missing(self, gold: Gold, options: ReadingOptions) -> None:
        """So that whoever sets the option hears of its fault, and not a participant."""
        rule = options.missing
        if rule == "wrong" and self.wrong is None:
            raise InputError(
                f"missing is wrong, but under {self.name} no prediction is simply wrong. "
                "Give a value to fill in, such as 0."
            )
        if rule not in ("refuse", "wrong"):
            self._fill(gold.take(np.arange(1)), Predictions(gold.values), options)

    def _fill(self, absent: Gold, read: Predictions, options: ReadingOptions) -> Items:
        # Where an item has several named values, only the task knows how to fill them all.
        if self.wrong and (options.missing == "wrong" or read.values.dtype.names):
            return self.wrong(absent, read, options)
        if self.filler is None:
            raise InputError(f"Under {self.name}, missing takes no value. Choose refuse or wrong.")
        values = Values("The option missing", self.filler(absent, options.missing))
        plain = ReadingOptions(by_line=True, threshold=options.threshold)
        return self.read_predictions(values, absent, plain).values


def describe_filled(count: int, how: str = "filled in") -> str:
    return (
        f"{counted(count, 'item')} had no prediction, and {'were' if count > 1 else 'was'} {how}."
    )
