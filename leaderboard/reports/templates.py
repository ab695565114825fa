"""What templates may call, on a page and offline, and the files that are drawn with them."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from textwrap import wrap

from jinja2 import Environment, FileSystemLoader

from leaderboard.bundled import TEMPLATES
from leaderboard.formats.problems import counted
from leaderboard.reports import methods, numbers
from leaderboard.reports.board_view import BoardView, write_verdict
from leaderboard.reports.charts.canvas import Canvas, shorten, text_width, valid_xml
from leaderboard.reports.charts.grid import Heatmap
from leaderboard.reports.charts.plane import Plane
from leaderboard.reports.charts.scores import forest_chart, metric_meaning, metric_title
from leaderboard.reports.charts.strips import Strips
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.slices import slice_tables
from leaderboard.reports.summary import against_baselines, summary_parts

Chart = Heatmap | Plane | Strips

STYLESHEETS = ("theme.css", "site.css", "board.css", "charts.css")
_STATIC = Path(__file__).parent.parent / "web" / "static"


def equip(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals.update(
        STYLESHEETS=STYLESHEETS,
        BoardView=BoardView,
        Canvas=Canvas,
        against_baselines=against_baselines,
        chart_address=_chart_address,
        chart_file_name=_chart_file_name,
        counted=counted,
        forest_chart=forest_chart,
        methods=methods,
        metric_meaning=metric_meaning,
        metric_title=metric_title,
        numbers=numbers,
        row_label=row_label,
        shorten=shorten,
        summary_parts=summary_parts,
        text_width=text_width,
        write_verdict=write_verdict,
    )


@cache
def offline_environment() -> Environment:
    """The templates without a web application around them."""
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    equip(environment)
    return environment


def read_stylesheet(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def render_svg(chart: Chart) -> str:
    """A chart as a file that needs nothing else."""
    template = offline_environment().get_template("charts/standalone.svg")
    return valid_xml(template.render(chart=chart, styles=_chart_styles()))


def render_figure(charts: Sequence[Chart], units: int, points: int) -> str:
    template = offline_environment().get_template("charts/figure.svg")
    sizes = {"units": units, "points": points}
    return (
        valid_xml(template.render(sizes, charts=charts, styles=_chart_styles(), wrap=wrap)) + "\n"
    )


@cache
def _chart_styles() -> str:
    """The chart styles with the light colours filled in: drawing programs know no variables."""
    light = read_stylesheet("theme.css").partition("@media")[0]
    values = dict(re.findall(r"(--[\w-]+): ([^;]+);", light))
    rules = re.sub(r"/\*.*?\*/", "", read_stylesheet("charts.css"))
    return re.sub(r"var\((--[\w-]+)\)", lambda match: values[match[1]], rules)


def _chart_address(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{b64encode(render_svg(chart).encode()).decode()}"


def _chart_file_name(chart: Chart) -> str:
    words = re.findall(r"[a-z0-9]+", chart.title.lower())
    return f"{'-'.join(words)[:60] or 'chart'}.svg"


def render_html(excerpt: Excerpt) -> str:
    styles = "\n".join(map(read_stylesheet, STYLESHEETS))
    template = offline_environment().get_template("report.html")
    return (
        template.render(
            board=excerpt.as_board(),
            whole=excerpt.board,
            slices=slice_tables(excerpt),
            styles=styles,
        ).strip()
        + "\n"
    )
