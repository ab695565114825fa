"""A grade per item that was made elsewhere: by people, a judge model or an evaluation harness."""

import re
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import counted
from leaderboard.formats.sources import Values
from leaderboard.inference.arrays import Floats, Items
from leaderboard.metrics.base import DIRECTION, MetricDefinition, Option
from leaderboard.metrics.means import ItemMean, item_mean
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import GRADE_OPTIONS, ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.tasks.base import Task
from leaderboard.tasks.graded.read import read_gold, read_grades
from leaderboard.tasks.graded.values import grade, main_means, names_of, range_of

# A cost has no upper end, even where every item's happens to be below 1.
_COST = re.compile(r"cost|price|usd|tokens|time|seconds|latency", re.IGNORECASE)


def _mean(
    gold: Gold, _: ReadingOptions, column: str | None = None, direction: str = "higher"
) -> ItemMean:
    is_cost = bool(column and _COST.search(column))
    bounds = None if is_cost else range_of(gold) or (0.0, 1.0)

    def values(_: Items, grades: Items) -> Floats:
        summary = grade(grades, column)
        means: Floats = summary["mean"]
        if direction == "higher" or not (is_filled := summary["samples"] == 0).any():
            return means
        # An item without a grade must not be the cheapest.
        return np.where(is_filled, max(means.max(), bounds[1] if bounds else -np.inf), means)

    # The dataset's range is surely that of the main grade. Another may lie outside it.
    certain = range_of(gold) if column is None else None
    metric = item_mean(
        column or "Mean",
        values,
        certain,
        higher_is_better=direction == "higher",
        check=lambda grades: grade(grades, column),
    )
    return replace(metric, bounds=bounds)


def _pass_at(_: Gold, __: ReadingOptions, k: int = 1, column: str | None = None) -> ItemMean:
    def values(_: Items | None, grades: Items) -> Floats:
        summary = grade(grades, column)
        samples, passes = summary["samples"].astype(float), summary["passes"].astype(float)
        if others := int((passes < 0).sum()):
            raise InputError(
                f"pass@{k} needs grades of pass or fail, and those of {counted(others, 'item')} "
                "are neither. Use the metric mean, or name another grade with column=."
            )
        if few := int(((samples > 0) & (samples < k)).sum()):
            raise InputError(
                f"pass@{k} needs {k} samples of every item, and {few:,} of them have as few as "
                f"{samples[samples > 0].min():.0f}. Draw more samples, or lower k."
            )
        # The chance that k samples, drawn without replacement, all fail (Chen et al. 2021).
        all_fail = np.ones(len(summary))
        for drawn in range(k):
            all_fail *= np.maximum(samples - passes - drawn, 0) / np.maximum(samples - drawn, 1)
        return np.where(samples > 0, 1 - all_fail, summary["mean"])

    title = f"pass@{k}" + (f" ({column})" if column else "")
    return item_mean(title, values, check=lambda grades: values(None, grades))


def _fill(absent: Gold, read: Predictions, options: ReadingOptions) -> Items:
    """The lowest of a grade's range, if it keeps to one; else the lowest that the run got."""
    values = np.zeros(len(absent), read.values.dtype)
    low, high = range_of(absent) or (0.0, 1.0)
    for name in names_of(values):
        means = read.values[name]["mean"]
        lowest = low if ((means >= low) & (means <= high)).all() else means.min()
        filled = lowest if options.missing == "wrong" else _filler(absent, options)
        values[name] = filled, 0, 0 if filled in (0, 1) else -1
    return values


def _filler(gold: Gold, options: ReadingOptions) -> float:
    given = Values("The option missing", [options.missing])
    one = replace(gold.take(np.arange(1)), ids=None, keys=None, texts=None)
    return float(main_means(read_grades(given, one, ReadingOptions()).values)[0])


def _samples(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 100_000:
        raise ValueError("give a number of samples, from 1.")
    return int(text)


_SAMPLES = Option("How many samples an item may take. Default: 1.", _samples)
_COLUMN = Option("The grade, by the name of its column. Default: the main one.")
_DIRECTION = Option(
    "`lower` where less is better, as for costs. Default: `higher`.", DIRECTION.parse
)

TASK = Task(
    name="graded",
    summary="A grade per item that was made elsewhere; the gold only lists the items.",
    metrics=(
        MetricDefinition(
            "mean",
            "The mean over items of each item's mean over its samples.",
            _mean,
            {"column": _COLUMN, "direction": _DIRECTION},
        ),
        MetricDefinition(
            "pass",
            "The chance that one of k samples of an item passes, by the unbiased estimator.",
            _pass_at,
            {"k": _SAMPLES, "column": _COLUMN},
        ),
    ),
    default_metric="mean",
    uses=GRADE_OPTIONS,
    gold_reader=read_gold,
    read_predictions=read_grades,
    item_quality=lambda _, grades: main_means(grades),
    show_gold=lambda *_: "",
    show_prediction=lambda _, grades, item: f"{main_means(grades)[item]:.6g}",
    wrong=_fill,
    perfect=None,
    plain_items=lambda _, grades: ((None, mean) for mean in grade(grades)["mean"].tolist()),
)
