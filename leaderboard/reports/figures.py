"""Charts as a figure for one column of a paper, in SVG or PDF."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from leaderboard.errors import InputError
from leaderboard.reports.charts.plane import Plane
from leaderboard.reports.charts.scores import board_chart
from leaderboard.reports.charts.strips import Strips, fitted_axis
from leaderboard.reports.excerpt import Excerpt
from leaderboard.reports.numbers import decimals_for
from leaderboard.reports.selection import describe_selection

FIGURE_FORMATS = ("svg", "pdf")
# At this many units across the column, the charts' type of 12 and 11 is 8 and 7.4 points.
_UNITS, _POINTS = 350, 234
_MOST_ROWS_IN_A_NOTEBOOK = 60

Charts = Sequence[Plane | Strips]


def board_figure(excerpt: Excerpt) -> Charts:
    """A chart for each metric that was chosen, or else for the first."""
    board, is_chosen = excerpt.board, len(excerpt.rows) < len(excerpt.board["rows"])
    metrics = excerpt.metrics if excerpt.metrics != board["metrics"] else [excerpt.primary]
    charts = []
    for metric in metrics:
        # The perfect score is no finding, and would squeeze everything else.
        rows = [
            row
            for row in excerpt.rows
            if is_chosen
            or not (row["automatic"] and row["kind"] == "upper-bound")
            or row["scores"][metric]["low"] is not None
        ]
        chart = board_chart(board, rows, metric, decimals_for(board, metric))
        description = " ".join([chart.description, *describe_selection(board, rows)])
        chart = replace(chart, description=description)
        strips = [replace(each, may_fall_off=False) for each in chart.strips]
        marks = [replace(mark, may_fall_off=True) for mark in chart.marks]
        charts.append(replace(chart, strips=strips if is_chosen else chart.strips, marks=marks))
    return charts


def draw_figure(charts: Charts, format: str = "svg") -> bytes:
    """One below the other."""
    # Jinja takes longer to import than a small board takes to score.
    from leaderboard.reports.templates import render_figure

    if not charts:
        raise InputError("There is no chart of this. Choose a format for its table, such as latex.")
    svg = render_figure([_narrow(chart) for chart in charts], _UNITS, _POINTS)
    if format == "svg":
        return svg.encode()
    from vl_convert import svg_to_pdf

    # The converter takes a pixel for a point.
    return svg_to_pdf(svg.replace('pt"', '"', 2))


def figure_as_fragment(charts: Charts) -> str:
    """As an image, which keeps its styles from the rest of a notebook."""
    rows = sum(len(chart.strips) for chart in charts if isinstance(chart, Strips))
    if not charts or rows > _MOST_ROWS_IN_A_NOTEBOOK:
        return ""
    address = f"data:image/svg+xml;base64,{b64encode(draw_figure(charts)).decode()}"
    return f'<img width="420" alt="{escape(charts[0].title)}" src="{address}">'


def _narrow(chart: Plane | Strips) -> Plane | Strips:
    if isinstance(chart, Plane):
        return replace(chart, column=_UNITS)
    marks = [mark for mark in chart.marks if not mark.may_fall_off]
    return replace(chart, column=_UNITS, axis=fitted_axis(chart.strips, marks, steps=5))
