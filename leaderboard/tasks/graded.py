"""A score per item that was made elsewhere: by people, a judge model or an evaluation harness."""

from dataclasses import replace

import numpy as np

from leaderboard.formats.ids import OptionalIds
from leaderboard.formats.names import name_key
from leaderboard.formats.options import ReadingOptions
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import UNBOUNDED
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, mean_score
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.tasks.base import Reading, Task
from leaderboard.tasks.tabular import NUMBERS
from leaderboard.tasks.tabular_arrays import array_numbers
from leaderboard.tasks.tabular_columns import Columns
from leaderboard.tasks.tabular_gold import GoldTable
from leaderboard.tasks.tabular_predictions import PredictionTable, check_positions

_VERDICTS = ("correct", "iscorrect", "passed", "acc", "accuracy", "exactmatch", "em")
_OTHER_MEASURES = ("accnorm", "f1", "pass", "resolved", "success")


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The gold only lists the items, so its values are all 0."""
    table = GoldTable(files, options, Expectation(), has_values=False)
    gold = table.finish(np.zeros(len(table.table)))
    if gold.ids is not None and table.table.header is None and len(table.table.columns) == 1:
        return replace(gold, ids=OptionalIds.of(gold.ids))
    return gold


def _read_grades(source: Source, gold: Gold, options: ReadingOptions) -> Reading:
    if (grades := array_numbers(source)) is not None:
        return Reading(grades, check_positions(source.name, len(grades), gold, options.by_line))
    table = PredictionTable(source, gold, options, NUMBERS)
    if table.value_column is None:
        # A harness also logs the system's answer and the right one, and those are no grades.
        columns = table.columns
        named = sorted({*_called(columns, _VERDICTS), *columns.having("score")})
        named = list(filter(columns.holds_values, named)) or named
        if named := named or _called(columns, _OTHER_MEASURES):
            table.value_column = columns.only(named, "grades", "--prediction-column")
    return table.finish(table.cells().numbers())


def _called(columns: Columns, names: tuple[str, ...]) -> list[int]:
    return [at for at in columns.free if name_key(columns.names[at]) in names]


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
    read_gold=_read_gold,
    read_predictions=_read_grades,
    baselines=lambda *_: [],
    baselines_summary="none",
    item_quality=lambda _, grades, __: grades,
    show_gold=lambda *_: "",
    show_prediction=lambda _, grades, item: f"{grades[item]:.6g}",
    perfect=None,
    plain_items=lambda _, grades: ((None, grade) for grade in grades.tolist()),
)
