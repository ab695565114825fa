"""Score against cost, and the systems that nothing beats on both."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from statistics import fmean
from typing import Annotated, Any

from typing_extensions import TypedDict

from leaderboard import stats
from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import BoardData, Interval, Row
from leaderboard.formats.problems import listed
from leaderboard.metrics.names import metric_key
from leaderboard.reports.charts.canvas import ChartTable, cost_axis, linear_axis
from leaderboard.reports.charts.plane import DataPoint, Plane, Series
from leaderboard.reports.excerpt import row_label, row_labels
from leaderboard.reports.numbers import decimals_for, write_level
from leaderboard.reports.selection import describe_selection
from leaderboard.reports.table import TextTable, interval_columns, score_column, text_column
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    Rows,
    find_rows,
    parameter,
)
from leaderboard.services.analyses.runs import RunFilter, list_runs
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

# What submitters state of a file: its title, and how the files of one run's folds combine.
_STATED: dict[str, tuple[str, Callable[[list[float]], float]]] = {
    "run_seconds": ("Seconds", sum),
    "memory_mb": ("Memory in MB", max),
}
Costs = dict[int, Interval]  # By row id.


class EfficiencyParameters(BoardParameters):
    """Score against run time, memory or another metric, and who is unbeaten on both."""

    by: Annotated[
        str | None,
        parameter(
            "run_seconds, memory_mb or one of the board's metrics. Default: the first cost known.",
            metavar="COST",
            title="Cost",
            examples=["run_seconds"],
        ),
    ] = None
    rows: Rows = ()


class CostedRow(TypedDict):
    row: Row
    cost: Interval
    beaten_by: int | None  # The id of the best row that is no worse on both, and better on one.


class Efficiency(TypedDict):
    board: BoardData
    by: str
    rows: list[CostedRow]  # Cheapest first.
    notices: list[str]


def read_efficiency(
    database: Database, viewer: Viewer, address: Address, asked: EfficiencyParameters
) -> Efficiency:
    opened = open_board(database, viewer, address)
    board = opened.board
    chosen = find_rows(board, asked.rows) if asked.rows else board["rows"]
    systems = [row for row in chosen if _competes(board, row)]
    by, costs = _choose_cost(board, _read_costs(opened, viewer, systems), asked.by)
    rows, notices = [row for row in systems if row["id"] in costs], []
    if not rows:
        notices.append(
            f"No ranked system has a value for {by}. Submit runs with --run-seconds or "
            "--memory-mb, or name a metric of the board with --by."
        )
    elif lacking := [row_label(row, board["rows"]) for row in systems if row["id"] not in costs]:
        notices.append(f"Left out, with no value for {by}: {listed(lacking)}.")
    if rows and _direction(board, by) > 0:
        notices.append(f"Higher counts as better for {by}, as it does on the board.")
    return Efficiency(board=board, by=by, rows=_compare(board, rows, by, costs), notices=notices)


def _competes(board: BoardData, row: Row) -> bool:
    is_system = not row["automatic"] and row["kind"] not in ("upper-bound", "target")
    return is_system and not row["unranked"] and _score(board, row)["value"] is not None


def _score(board: BoardData, row: Row) -> Interval:
    return row["scores"][board["metrics"][0]]


def _direction(board: BoardData, key: str) -> int:
    return 1 if key not in _STATED and board["definitions"][key]["higher_is_better"] else -1


def _read_costs(opened: OpenBoard, viewer: Viewer, rows: Sequence[Row]) -> dict[str, Costs]:
    """For everything that may serve as a cost. Stated ones are of the files that a row rests on."""
    board, costs = opened.board, {name: Costs() for name in _STATED}
    files = list_runs(opened.database, viewer, opened.address, RunFilter(), everything=True)
    stated: dict[int, Mapping[str, Any]] = {file["id"]: file for file in files}
    for row in rows:
        runs = defaultdict(list)
        for each in opened.row_files(row["id"]).files:
            runs[each.seed, each.file.repeat].append(stated.get(each.id, {}))
        for name, (_, combine) in _STATED.items():
            amounts: list[list[Any]] = [[file.get(name) for file in run] for run in runs.values()]
            if known := [float(combine(run)) for run in amounts if None not in run]:
                costs[name][row["id"]] = _over_runs(known, board["alpha"])
    for key in board["metrics"][1:]:
        scores = {row["id"]: row["scores"][key] for row in rows}
        costs[key] = {id_: score for id_, score in scores.items() if score["value"] is not None}
    return costs


def _over_runs(amounts: Sequence[float], alpha: float) -> Interval:
    try:
        mean = stats.mean_interval(amounts, alpha=alpha)
    except InputError:  # One run, or equal ones, show no spread.
        return Interval(value=fmean(amounts), low=None, high=None)
    return Interval(value=mean.value, low=max(mean.low, 0.0), high=mean.high)


def _choose_cost(board: BoardData, costs: dict[str, Costs], by: str | None) -> tuple[str, Costs]:
    known = (key for key, each in costs.items() if each and _direction(board, key) < 0)
    key = metric_key(by) if by else next(known, "run_seconds")
    if key == board["metrics"][0]:
        raise InputError(f"{key} is the score itself. Choose a cost: {', '.join(costs)}.")
    if key not in costs:
        raise InputError(f"This board has no cost {key!r}. {suggest(key, costs)}")
    return key, costs[key]


def _compare(board: BoardData, rows: Sequence[Row], by: str, costs: Costs) -> list[CostedRow]:
    def merit(key: str, interval: Interval) -> float:
        # As on a board, values that differ only by rounding error are equal.
        return _direction(board, key) * float(f"{interval['value']:.12g}")

    merits = {
        row["id"]: (merit(by, costs[row["id"]]), merit(board["metrics"][0], _score(board, row)))
        for row in rows
    }
    costed: list[CostedRow] = []
    best: int | None = None  # The best score so far, at its lowest cost.
    for row in sorted(rows, key=lambda row: merits[row["id"]], reverse=True):
        own = merits[row["id"]]
        if best is None or own[1] > merits[best][1]:
            best = row["id"]
        beaten_by = None if merits[best] == own else best
        costed.append(CostedRow(row=row, cost=costs[row["id"]], beaten_by=beaten_by))
    return costed


def efficiency_table(found: Efficiency, raw: bool = False) -> TextTable:
    board, by, costed = found["board"], found["by"], found["rows"]
    (title, cost_title), alpha = _titles(found), board["alpha"]
    names = row_labels(board["rows"], board["rows"])
    costs = [each["cost"] for each in costed]
    small = any(0 < (cost["value"] or 0) < 1 for cost in costs)
    columns = [text_column("System", (names[each["row"]["id"]] for each in costed))]
    for name, intervals, decimals in (
        (title, [_score(board, each["row"]) for each in costed], decimals_for(board)),
        (cost_title, costs, (3 if small else 1) if by in _STATED else decimals_for(board, by)),
    ):
        columns.append(score_column(name, (each["value"] for each in intervals), decimals))
        limits = interval_columns(intervals, alpha, decimals, raw=raw)
        columns += [
            (replace(c, title=f"{name} {c.title}") if raw else c, cells) for c, cells in limits
        ]
    beaten = [each["beaten_by"] for each in costed]
    columns.append(text_column("Frontier", ("yes" if by_id is None else "no" for by_id in beaten)))
    columns.append(
        text_column("Beaten by", (None if id_ is None else names[id_] for id_ in beaten))
    )
    stated = (
        " Costs are as submitters stated them: the mean over runs, with a t interval if they vary."
    )
    caption = (
        f"{title} against {cost_title}. On the frontier are the systems that no other matches on "
        "both and beats on one. That goes by the estimates, and is no test."
    )
    caption += stated if by in _STATED else ""
    selection = describe_selection(board, [each["row"] for each in costed])
    return TextTable.of_columns(columns, " ".join([caption, *selection]))


def _titles(found: Efficiency) -> tuple[str, str]:
    board, by = found["board"], found["by"]
    title = board["definitions"][board["metrics"][0]]["title"]
    cost = _STATED[by][0] if by in _STATED else board["definitions"][by]["title"]
    return title, by if cost == title else cost


def _charts(found: Efficiency) -> list[Plane]:
    board, (title, cost_title) = found["board"], _titles(found)
    unbeaten, beaten = list[DataPoint](), list[DataPoint]()
    for each in found["rows"]:
        score, cost = _score(board, each["row"]), each["cost"]
        point = DataPoint(
            cost["value"] or 0.0, score["value"] or 0.0, score["low"], score["high"],
            row_label(each["row"], board["rows"]), cost["low"], cost["high"],
        )  # fmt: skip
        (unbeaten if each["beaten_by"] is None else beaten).append(point)
    # Steps, since no system stands between two of them.
    steps = [DataPoint(b.x, p.y) for a, b in pairwise(unbeaten) for p in (a, b)]
    points, table = unbeaten + beaten, efficiency_table(found)
    series = [Series("On the frontier", unbeaten, "dots"), Series("Beaten on both", beaten, "dots")]
    chart = Plane(
        title=f"{title} against {cost_title}",
        description=f"With {write_level(board['alpha'])} intervals. The dashed steps give the "
        "best score at each cost.",
        x_title=cost_title,
        y_title=title,
        x=cost_axis([p.x for p in points], [end for p in points for end in (p.left, p.right)]),
        y=linear_axis(value for p in points for value in (p.y, p.low, p.high)),
        series=[each for each in series if each.points],
        guides=[Series("", [*unbeaten[:1], *steps])],
        numbers=ChartTable(
            tuple(column.title for column in table.columns),
            [tuple(cell.text for cell in row) for row in table.rows],
        ),
    )
    return [chart] if points else []


ANALYSIS = Analysis(
    name="efficiency",
    title="Efficiency",
    parameters=EfficiencyParameters,
    function=read_efficiency,
    table=efficiency_table,
    charts=_charts,
    has_tab=attrgetter("has_costs"),
)
