"""The files that a benchmark hands out."""

from flask import Blueprint, Response, render_template

from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.boards.frozen import list_frozen
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.transfers import attachment

blueprint = Blueprint("downloads", __name__, url_prefix="/b/<benchmark>/-/downloads")


@blueprint.get("")
def files(benchmark: str) -> str:
    database, viewer = current_database(), current_viewer()
    return render_template(
        "submissions/downloads.html",
        benchmark=describe_benchmark(database, viewer, benchmark),
        offers=list_downloads(database, viewer, benchmark),
        frozen=list_frozen(database, viewer, benchmark),
    )


@blueprint.get("/<path:name>")
def file(benchmark: str, name: str) -> Response:
    return attachment(read_download(current_database(), current_viewer(), benchmark, name))
