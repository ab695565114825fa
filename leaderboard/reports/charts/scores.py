"""Charts of scores and their differences."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from leaderboard.evaluation.rows import FLOOR_KINDS
from leaderboard.evaluation.schema import BoardData, Comparison, Interval, Row, SliceScore
from leaderboard.formats.problems import counted
from leaderboard.reports.charts.canvas import ChartTable, linear_axis, time_axis
from leaderboard.reports.charts.plane import DataPoint, Plane, Series
from leaderboard.reports.charts.strips import Mark, Strip, Strips, interval_chart
from leaderboard.reports.excerpt import row_labels
from leaderboard.reports.methods import describe_sample
from leaderboard.reports.numbers import (
    best_score,
    decimals_for,
    write_difference,
    write_interval,
    write_level,
    write_score,
)
from leaderboard.tasks.registry import TASKS, get_task

_MOST_SPECKS = 500


def metric_title(board: BoardData, metric: str | None = None) -> str:
    """A metric's title as the start of a heading."""
    title = board["definitions"][metric or board["metrics"][0]]["title"]
    return title[0].upper() + title[1:] if title.split()[0].islower() else title


def metric_meaning(board: BoardData, metric: str) -> str:
    """A built-in metric in plain words. An option may change it, and then the signature tells."""
    if board["task"] not in TASKS or "averaged" in board or "(" in metric:
        return ""
    name = metric.partition("@")[0]
    return next((each.summary for each in get_task(board["task"]).metrics if each.name == name), "")


def board_chart(board: BoardData, rows: Sequence[Row], metric: str, decimals: int) -> Strips:
    labels = row_labels(rows, board["rows"])
    strips = [
        replace(
            _strip(labels[row["id"]], row["scores"][metric], decimals),
            tone="entry" if row["kind"] == "entry" else "baseline",
            may_fall_off=row["kind"] in FLOOR_KINDS or _is_below_floor(board, row),
        )
        for row in rows
    ]
    place = [board.get("dataset"), board.get("split"), board.get("phase"), board.get("part")]
    where = f" on {', '.join(filter(None, place))}" if any(place) else ""
    return interval_chart(
        f"{metric_title(board, metric)}{where}",
        strips,
        head=("System", metric_title(board, metric)),
        description=f"{write_level(board['alpha'])} confidence intervals, "
        f"{describe_sample(board)}. {_direction(board, metric)} Hollow dots are baselines.",
        marks=_bounds(board, metric),
    )


def forest_chart(
    board: BoardData, comparisons: Sequence[tuple[str, Comparison]], title: str
) -> Strips:
    decimals = decimals_for(board)
    strips = []
    for label, comparison in comparisons:
        difference, verdict = comparison["difference"], comparison["verdict"]
        interval = write_interval(difference, decimals, signed=True)
        text = f"{write_difference(difference['value'], decimals)} {interval} {verdict}"
        remote = comparison["kind"] in FLOOR_KINDS
        strips.append(Strip(label, **difference, text=text, tone=verdict, may_fall_off=remote))
    return interval_chart(
        title,
        strips,
        head=("Against", "Difference"),
        description=f"{metric_title(board)}: differences with {write_level(board['alpha'])} "
        f"confidence intervals. {_direction(board)}",
        marks=[Mark(0, "no difference")],
    )


def slice_charts(board: BoardData, row: Row, slices: Sequence[SliceScore]) -> list[Strips]:
    """One chart for each column that the items are sliced by."""
    decimals, whole = decimals_for(board), row["scores"][board["metrics"][0]]["value"]
    columns: dict[str, list[Strip]] = {}
    for each in slices:
        label = f"{each['slice']} ({counted(each['items'], 'item')})"
        columns.setdefault(each["column"], []).append(_strip(label, each["score"], decimals))
    return [
        interval_chart(
            f"{metric_title(board)} by {column}",
            strips,
            head=("Slice", metric_title(board)),
            description=f"{write_level(board['alpha'])} confidence intervals. {_direction(board)}",
            marks=[] if whole is None else [Mark(whole, "all items")],
        )
        for column, strips in columns.items()
    ]


def progress_chart(board: BoardData, scores: Sequence[tuple[datetime, str, float, bool]]) -> Plane:
    """`scores` holds, oldest first: when, who, the score, and whether it was the best so far."""
    points = [
        (DataPoint(at.timestamp(), score, label=name), best) for at, name, score, best in scores
    ]
    records = [point for point, best in points if best]
    others = [DataPoint(point.x, point.y) for point, best in points if not best]
    x, decimals = time_axis(at for at, *_ in scores), decimals_for(board)
    ends = [*(point.x for point in records[1:]), x.high]
    steps = [
        DataPoint(at, point.y)
        for point, end in zip(records, ends, strict=True)
        for at in (point.x, end)
    ]
    floor = [] if board["floor"] is None else [board["floor"]]
    series = [
        Series("Best so far", steps, "curve"),
        Series("A new best", records[::-1], "dots", tone=0),
        Series("Other entries", others[:: len(others) // _MOST_SPECKS + 1], "cloud", tone=3),
    ]
    rows: list[tuple[str, ...]] = [
        (name, f"{at:%Y-%m-%d %H:%M}", write_score(score, decimals))
        for at, name, score, best in scores
        if best
    ]
    return Plane(
        title="Best score over time",
        description=f"{_direction(board)} A new best score need not be a significant gain.",
        x_title="Received (UTC)",
        y_title=metric_title(board),
        x=x,
        y=linear_axis([*(point.y for point, _ in points), *floor]),
        series=[each for each in series if each.points],
        guides=[Series("floor", [DataPoint(x.low, y), DataPoint(x.high, y)]) for y in floor],
        numbers=ChartTable(("New best", "Received (UTC)", metric_title(board)), rows),
    )


def _is_below_floor(board: BoardData, row: Row) -> bool:
    """One broken entry, with an error of millions, must not flatten everyone's intervals."""
    metric, floor = board["metrics"][0], board["floor"]
    value = row["scores"][metric]["value"]
    if value is None or floor is None:
        return False
    return value < floor if board["definitions"][metric]["higher_is_better"] else value > floor


def _bounds(board: BoardData, metric: str) -> list[Mark]:
    floor, ceiling = board["floor"], board["ceiling"]
    if metric != board["metrics"][0]:
        floor = _best(board, metric, FLOOR_KINDS)
        ceiling = _best(board, metric, ("upper-bound",))
    marks = [] if floor is None else [Mark(floor, "floor", may_fall_off=True)]
    return marks if ceiling is None else [*marks, Mark(ceiling, "ceiling")]


def _best(board: BoardData, metric: str, kinds: tuple[str, ...]) -> float | None:
    values = [row["scores"][metric]["value"] for row in board["rows"] if row["kind"] in kinds]
    return best_score(board, metric, values)


def _strip(label: str, score: Interval, decimals: int) -> Strip:
    text = f"{write_score(score['value'], decimals)} {write_interval(score, decimals)}".strip()
    return Strip(label, score["value"], score["low"], score["high"], text)


def _direction(board: BoardData, metric: str | None = None) -> str:
    higher = board["definitions"][metric or board["metrics"][0]]["higher_is_better"]
    return f"{'Higher' if higher else 'Lower'} is better."
