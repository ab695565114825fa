"""Any scoring program on Codabench's contract. Its metrics are the keys of the scores it writes."""

import json
import math
import re
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, NotRequired, TypedDict

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Items
from leaderboard.inference.scales import UNBOUNDED
from leaderboard.metrics.base import DIRECTION, FunctionMetric, MetricDefinition
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.base import Task
from leaderboard.tasks.program.files import kept_by
from leaderboard.tasks.program.read import ProgramGold, read_entry, read_reference
from leaderboard.tasks.program.run import Program

# What a bundle's leaderboard says of each metric. It lies among the program's files, to be hashed.
COLUMNS_FILE = "leaderboard-columns.json"
COMPUTATIONS: dict[str, Callable[[list[float]], float]] = {
    "avg": statistics.fmean,
    "sum": sum,
    "min": min,
    "max": max,
}


class ScoreColumn(TypedDict):
    title: str
    higher_is_better: bool
    computation: NotRequired[str]
    of: NotRequired[list[str]]


def metric_name(key: str) -> str:
    """A key such as "F1 (macro)" as a metric can be named: F1_macro."""
    return "_".join(re.findall(r"[\w.-]+", key))


@dataclass(frozen=True)
class _Call:
    """Equal for all metrics of one program, which therefore share its runs."""

    program: Program

    def __call__(self, gold: Items, predictions: Items) -> dict[str, Any]:
        entry, in_entry, in_reference = predictions[0].among, kept_by(predictions), kept_by(gold)
        if entry.uncut and not in_entry.all():
            raise InputError(f"{entry.uncut}.")
        if len(in_reference) == entry.size:  # Otherwise a correction has dropped items since.
            in_reference[entry.unmatched] = True
        scores = self.program.run(gold[0].among.keeping(in_reference), entry.keeping(in_entry))
        return {metric_name(key): value for key, value in scores.items()}


def _score(name: str, columns: Mapping[str, ScoreColumn], scores: Mapping[str, Any]) -> float:
    if name in columns and "of" in columns[name]:
        parts = [_score(each, columns, scores) for each in columns[name]["of"]]
        compute = COMPUTATIONS[columns[name]["computation"]]
        return compute(parts) if all(map(math.isfinite, parts)) else math.nan
    # The tasks of a bundle share its columns, and each may fill only some.
    if name not in scores and not (name in columns and columns.keys() & scores.keys()):
        raise InputError(
            f"The scoring program wrote no score {name!r}. The metrics must be keys of its "
            "scores, which organisers can see in its output."
        )
    try:
        return float(scores.get(name, math.nan))
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _bind(
    name: str, gold: ProgramGold, _: ReadingOptions, direction: str | None = None
) -> FunctionMetric:
    columns: dict[str, ScoreColumn] = json.loads(gold.program.files.get(COLUMNS_FILE, "{}"))
    column = columns.get(name, ScoreColumn(title=name, higher_is_better=True))
    return FunctionMetric(
        title=column["title"],
        signature=f"program:{gold.program.version}",
        scale=UNBOUNDED,
        higher_is_better=direction == "higher" if direction else column["higher_is_better"],
        function=_Call(gold.program),
        score=partial(_score, name, columns),
        may_mismatch=True,
    )


def _no_qualities(*_: object) -> NoReturn:
    raise InputError("A scoring program scores whole files, so single items cannot be compared.")


TASK = Task(
    name="program",
    summary="Whatever a scoring program reads.",
    metrics=(),
    any_metric=lambda name: MetricDefinition(
        name, "A score of the program.", partial(_bind, name), {"direction": DIRECTION}
    ),
    default_metric="score",
    refuses=("references",),
    gold_reader=read_reference,
    read_predictions=read_entry,
    item_quality=_no_qualities,
    show_gold=lambda gold, item: gold.values[item].text.decode(errors="replace"),
    show_prediction=lambda _, values, item: values[item].text.decode(errors="replace"),
    perfect=None,
)
