"""Learning curves: a score over a numeric parameter, from the runs submitted for one."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from statistics import fmean, stdev
from typing import Annotated, Any

from typing_extensions import TypedDict

from leaderboard.errors import InputError, suggest
from leaderboard.formats.problems import counted
from leaderboard.metrics.names import metric_key
from leaderboard.reports.charts.plane import DataPoint, Plane, Series, line_chart
from leaderboard.reports.excerpt import write_label
from leaderboard.reports.table import TextTable, number_column, score_column, text_column
from leaderboard.services.analyses.base import (
    Analysis,
    parameter,
)
from leaderboard.services.analyses.runs import RunFilter, list_runs
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.scoring.config import ScoringConfig, design_of
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.storage.database import Database

Files = list[SubmissionData]


class CurvesParameters(RunFilter):
    """Learning curves, from the runs submitted with --curve."""

    metric: Annotated[
        str | None, parameter("One of the dataset's metrics. Default: its first.", metavar="METRIC")
    ] = None


class CurvePoint(TypedDict):
    x: float
    mean: float
    sd: float | None  # Over seeds, as are the two below.
    lowest: float
    highest: float
    seeds: int


class Curve(TypedDict):
    parameter: str
    system: str
    team: str | None
    params: dict[str, Any]  # Those that stay fixed along the curve.
    split: str
    phase: str | None
    points: list[CurvePoint]


class Curves(TypedDict):
    metric: str
    curves: list[Curve]
    notices: list[str]


def read_curves(
    database: Database, viewer: Viewer, address: Address, asked: CurvesParameters
) -> Curves:
    """One curve per parameter, system, setting of its other params, and split."""
    with database.read() as session:
        dataset = open_benchmark(session, viewer, address.benchmark).dataset(address.dataset)
        metrics = design_of(dataset).metrics
        configs = {split.name: ScoringConfig.of(split) for split in dataset.splits}
    key = metric_key(asked.metric) if asked.metric else metrics[0]
    if key not in metrics:
        raise InputError(f"{dataset.name} has no metric {key!r}. {suggest(key, metrics)}")
    curves: dict[str, tuple[Curve, Files]] = {}
    for run in list_runs(database, viewer, Address(address.benchmark, dataset.name), asked):
        if run["curve"] is not None and (run["scores"] or {}).get(key) is not None:
            curve = _curve_of(run, run["curve"])
            curves.setdefault(json.dumps(curve), (curve, []))[1].append(run)
    notices = []
    for _, (curve, runs) in sorted(curves.items()):
        folds = _folds_to_average(database, configs[curve["split"]], runs)
        for x, seeds in sorted(_by_value_and_seed(runs, curve["parameter"]).items()):
            whole = [files for files in seeds.values() if _has_every_fold(files, folds)]
            if whole:
                curve["points"].append(_point(x, whole, key))
            if len(whole) < len(seeds):
                notices.append(
                    f"{_system(curve)} on {curve['split']} at {curve['parameter']}={x}: left out "
                    f"{counted(len(seeds) - len(whole), 'seed')} with folds missing."
                )
    drawn = [curve for _, (curve, _) in sorted(curves.items()) if curve["points"]]
    if not drawn:
        notices.append(
            "No learning curve matches. Submit its runs with, say, --curve size --param size=100."
        )
    return Curves(metric=key, curves=drawn, notices=notices)


def _folds_to_average(
    database: Database, config: ScoringConfig, runs: Files
) -> Sequence[Sequence[str]]:
    if not config.gold.options.fold_column:
        return ()
    evaluation = SplitScorer(database, config).evaluation()
    by_fold = next((run for run in runs if run["fold"] is not None), None)
    if by_fold and not evaluation.test_set.folds:
        raise InputError(
            f"Submission {by_fold['id']} is one fold of a leave-one-out split, and the mean of "
            "such scores is not the split's score. Submit each point of a curve as one whole file."
        )
    return evaluation.folds


def _curve_of(run: SubmissionData, parameter: str) -> Curve:
    return Curve(
        parameter=parameter,
        system=run["system"],
        team=run["team"],
        params={name: value for name, value in sorted(run["params"].items()) if name != parameter},
        split=run["split"],
        phase=run["phase"],
        points=[],
    )


def _by_value_and_seed(runs: Files, parameter: str) -> dict[float, dict[int | None, Files]]:
    grouped: defaultdict[float, dict[int | None, Files]] = defaultdict(dict)
    for run in runs:
        grouped[run["params"][parameter]].setdefault(run["seed"], []).append(run)
    return grouped


def _has_every_fold(files: Files, folds: Sequence[Sequence[str]]) -> bool:
    """Otherwise the points of one curve would rest on different items."""
    given = {(file["repeat"] or 1, file["fold"]) for file in files}
    return all(
        (repeat, None) in given or (repeat, fold) in given
        for repeat, names in enumerate(folds, start=1)
        for fold in names
    )


def _point(x: float, seeds: Sequence[Files], metric: str) -> CurvePoint:
    """A seed's folds and repeats are averaged first, so that the spread is that of seeds."""
    scores = [fmean((file["scores"] or {})[metric] or 0.0 for file in files) for files in seeds]
    return CurvePoint(
        x=x,
        mean=fmean(scores),
        sd=stdev(scores) if len(scores) > 1 else None,
        lowest=min(scores),
        highest=max(scores),
        seeds=len(scores),
    )


_DECIMALS = 3
_TONES = 4


def curves_table(curves: Curves, raw: bool = False) -> TextTable:
    lines = [(curve, point) for curve in curves["curves"] for point in curve["points"]]
    columns = [
        text_column("System", (_system(curve) for curve, _ in lines)),
        text_column("Split", (_split(curve) for curve, _ in lines)),
        text_column("Parameter", (curve["parameter"] for curve, _ in lines)),
        number_column("Value", (point["x"] for _, point in lines)),
        score_column(curves["metric"], (point["mean"] for _, point in lines), _DECIMALS),
        score_column("sd", (point["sd"] for _, point in lines), _DECIMALS),
        number_column("Seeds", (point["seeds"] for _, point in lines)),
    ]
    if raw:
        columns.append(number_column("Lowest", (point["lowest"] for _, point in lines)))
        columns.append(number_column("Highest", (point["highest"] for _, point in lines)))
    caption = f"Mean {curves['metric']} over seeds at each point, with its standard deviation."
    return TextTable.of_columns(columns, caption)


def _charts(curves: Curves) -> list[Plane]:
    """Systems that vary the same parameter share a chart, as far as there are colours for."""
    charts = []
    for varied, group in groupby(curves["curves"], key=lambda curve: curve["parameter"]):
        over_parameter = list(group)
        systems = list(dict.fromkeys(map(_system, over_parameter)))
        for start in range(0, len(systems), _TONES):
            shown = systems[start : start + _TONES]
            series = [
                _series(curve, tone=shown.index(_system(curve)))
                for curve in over_parameter
                if _system(curve) in shown
            ]
            alone = f": {series[0].name}" if len(series) == 1 else ""  # It has no legend.
            chart = line_chart(
                f"Learning curve over {varied}{alone}",
                series,
                x_title=varied,
                y_title=curves["metric"],
                description="Means over seeds, in bands from the lowest seed to the highest.",
            )
            charts.append(chart)
    return charts


def _series(curve: Curve, tone: int) -> Series:
    points = [DataPoint(p["x"], p["mean"], p["lowest"], p["highest"]) for p in curve["points"]]
    name = f"{_system(curve)}, {_split(curve)}"
    return Series(name, points, dashed=curve["split"].startswith("train"), tone=tone)


def _system(curve: Curve) -> str:
    return write_label(curve["system"], curve["params"], curve["team"])


def _split(curve: Curve) -> str:
    return f"{curve['split']} ({curve['phase']})" if curve["phase"] else curve["split"]


ANALYSIS = Analysis(
    name="curves",
    title="Learning curves",
    parameters=CurvesParameters,
    function=read_curves,
    table=curves_table,
    charts=_charts,
    has_tab=attrgetter("has_curves"),
)
