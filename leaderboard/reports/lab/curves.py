"""Learning curves, as a table and as one chart per parameter."""

from itertools import groupby

from leaderboard.evaluation.lab_shapes import Curve, Curves
from leaderboard.reports.charts.plane import DataPoint, Plane, Series, line_chart
from leaderboard.reports.excerpt import write_params
from leaderboard.reports.lab.columns import number_column, score_column, text_column
from leaderboard.reports.table import TextTable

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


def curve_charts(curves: Curves) -> list[Plane]:
    """Systems that vary the same parameter share a chart, as far as there are colours for."""
    charts = []
    for parameter, group in groupby(curves["curves"], key=lambda curve: curve["parameter"]):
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
                f"Learning curve over {parameter}{alone}",
                series,
                x_title=parameter,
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
    name = " / ".join(filter(None, [curve["team"], curve["system"]]))
    return f"{name} ({write_params(curve['params'])})" if curve["params"] else name


def _split(curve: Curve) -> str:
    return f"{curve['split']} ({curve['phase']})" if curve["phase"] else curve["split"]
