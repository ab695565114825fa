"""A score per item that was made elsewhere: by people, a judge model or an evaluation harness."""

from dataclasses import replace

import numpy as np

from leaderboard.formats.sources import Source
from leaderboard.formats.strings import OptionalIds
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import UNBOUNDED
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, mean_score
from leaderboard.reading.arrays import array_numbers
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldFiles, GoldTable
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    Predictions,
    PredictionTable,
    by_position,
)
from leaderboard.reading.values import NUMBERS
from leaderboard.tasks.base import Task

_VERDICTS = ("correct", "iscorrect", "passed", "acc", "accuracy", "exactmatch", "em")
_OTHER_MEASURES = ("accnorm", "f1", "pass", "resolved", "success")


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The gold only lists the items, so its values are all 0."""
    table = GoldTable.open(files, options, Expectation(), has_values=False)
    gold = table.finish(np.zeros(len(table.table)))
    if gold.ids is not None and table.table.header is None and len(table.table.columns) == 1:
        return replace(gold, ids=OptionalIds.of(gold.ids))
    return gold


def _read_grades(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if (grades := array_numbers(source)) is not None:
        return by_position(grades, source, gold, options)
    table = PredictionTable.open(source, gold, options, NUMBERS)
    return table.finish(table.cells_of(table.choose(_grade_columns)).numbers())


def _grade_columns(columns: Columns) -> list[int]:
    """A harness also logs the system's answer and the right one, and those are no grades."""
    named = sorted({*columns.called(_VERDICTS), *columns.having("score")})
    named = list(filter(columns.holds_values, named)) or named
    return named or sorted(columns.called(_OTHER_MEASURES)) or columns.predicted_values()


def _sums(_: Items, grades: Items, blocks: Blocks) -> Floats:
    return np.column_stack([blocks.sum(grades), blocks.sizes])


_MEAN = AdditiveMetric(
    title="Mean", scale=UNBOUNDED, heavy_tailed=True, statistics=_sums, score=mean_score
)

TASK = Task(
    name="graded",
    summary="A score per item that was made elsewhere; the gold only lists the items.",
    metrics=(MetricDefinition("mean", "The mean of the items' scores.", lambda *_: _MEAN),),
    default_metric="mean",
    gold_reader=_read_gold,
    read_predictions=_read_grades,
    baselines=lambda *_: [],
    baselines_summary="none",
    item_quality=lambda _, grades, __: grades,
    show_gold=lambda *_: "",
    show_prediction=lambda _, grades, item: f"{grades[item]:.6g}",
    perfect=None,
    plain_items=lambda _, grades: ((None, grade) for grade in grades.tolist()),
)
