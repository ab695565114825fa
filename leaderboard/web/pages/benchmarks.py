"""The front page, the guide, and a benchmark's page, downloads and frozen boards."""

from datetime import datetime

from flask import Blueprint, Response, render_template, request

from leaderboard.errors import NotFoundError
from leaderboard.evaluation.schema import BoardData
from leaderboard.formats.sources import File
from leaderboard.reports.charts.strips import Mark, Strip, interval_chart
from leaderboard.reports.render import EXTENSIONS, render
from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.benchmarks.front import read_front
from leaderboard.services.benchmarks.summary import (
    BenchmarkInfo,
    DatasetInfo,
    describe_benchmark,
    list_benchmarks,
    official_phase,
)
from leaderboard.services.boards.frozen import list_frozen, read_frozen
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.core.phases import find_zone, write_time
from leaderboard.services.organisers.announcements import list_announcements
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.markdown import first_paragraph, render_markdown
from leaderboard.web.pages.forms import attachment

blueprint = Blueprint("benchmarks", __name__)
blueprint.add_app_template_filter(render_markdown, "markdown")
blueprint.add_app_template_filter(first_paragraph)
blueprint.add_app_template_filter(write_time)

_EXAMPLE = interval_chart(
    "An invented example",
    [
        Strip("A, rank 1", 0.86, 0.82, 0.89, "0.86 [0.82, 0.89]"),
        Strip("B, rank 2, could be 2–3", 0.74, 0.70, 0.78, "0.74 [0.70, 0.78]"),
        Strip("C, rank 3, could be 2–3", 0.73, 0.68, 0.77, "0.73 [0.68, 0.77]"),
        Strip("Majority class", 0.55, 0.50, 0.60, "0.55 [0.50, 0.60]", "baseline"),
    ],
    head=("System", "Accuracy"),
    description="An invented example. A is ahead. B and C could change places on other items.",
    marks=[Mark(0.55, "floor"), Mark(0.95, "ceiling")],
)


@blueprint.app_template_filter()
def in_zone(moment: datetime, zone: str) -> datetime:
    return moment.astimezone(find_zone(zone))


@blueprint.get("/")
def index() -> str:
    benchmarks = list_benchmarks(current_database(), current_viewer())
    return render_template("boards/index.html", benchmarks=benchmarks)


@blueprint.get("/b/<benchmark>")
def benchmark(benchmark: str) -> str:
    info = describe_benchmark(current_database(), current_viewer(), benchmark)
    previewed = [] if info.has_many_datasets else info.datasets
    previews = [(dataset, _preview(info, dataset)) for dataset in previewed]
    return render_template(
        "boards/benchmark.html",
        front=read_front(current_database(), current_viewer(), benchmark),
        announcements=list_announcements(current_database(), current_viewer(), benchmark),
        benchmark=info,
        previews=previews,
    )


@blueprint.get("/b/<benchmark>/-/pages/<int:number>")
def page(benchmark: str, number: int) -> str:
    database, viewer = current_database(), current_viewer()
    front = read_front(database, viewer, benchmark)
    if not 1 <= number <= len(front.pages):
        raise NotFoundError(f"{benchmark} has no page {number}. Its own page lists them.")
    info, title = describe_benchmark(database, viewer, benchmark), list(front.pages)[number - 1]
    return render_template("boards/page.html", benchmark=info, front=front, title=title)


@blueprint.get("/how-to-read")
def guide() -> str:
    return render_template("boards/guide.html", example=_EXAMPLE)


def _preview(benchmark: BenchmarkInfo, dataset: DatasetInfo) -> BoardData | SealedError:
    address = Address(benchmark.name, dataset.name, dataset.usual_split)
    if official := official_phase(benchmark, [dataset.name]):
        address = Address(benchmark.name, dataset.name, official.split, official.name)
    try:
        return read_board(current_database(), current_viewer(), address)
    except SealedError as sealed:
        return sealed


download_pages = Blueprint("downloads", __name__, url_prefix="/b/<benchmark>/-/downloads")


@download_pages.get("")
def files(benchmark: str) -> str:
    database, viewer = current_database(), current_viewer()
    return render_template(
        "submissions/downloads.html",
        benchmark=describe_benchmark(database, viewer, benchmark),
        offers=list_downloads(database, viewer, benchmark),
        frozen=list_frozen(database, viewer, benchmark),
    )


@download_pages.get("/<path:name>")
def file(benchmark: str, name: str) -> Response:
    return attachment(read_download(current_database(), current_viewer(), benchmark, name))


frozen_pages = Blueprint("frozen", __name__)


@frozen_pages.get("/b/<benchmark>/-/frozen/<name>")
def board(benchmark: str, name: str) -> str | Response:
    database, viewer = current_database(), current_viewer()
    frozen = read_frozen(database, viewer, benchmark, name)
    if format := request.args.get("format"):
        content = render(frozen.board, format).encode()
        return attachment(File(f"{benchmark}-{name}.{EXTENSIONS[format]}", content))
    info = describe_benchmark(database, viewer, benchmark)
    return render_template("organisers/frozen.html", benchmark=info, frozen=frozen)
