"""A frozen board at its permanent address."""

from flask import Blueprint, Response, render_template, request

from leaderboard.formats.sources import File
from leaderboard.reports.render import EXTENSIONS, render
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.boards.frozen import read_frozen
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.transfers import attachment

blueprint = Blueprint("frozen", __name__)


@blueprint.get("/b/<benchmark>/-/frozen/<name>")
def board(benchmark: str, name: str) -> str | Response:
    database, viewer = current_database(), current_viewer()
    frozen = read_frozen(database, viewer, benchmark, name)
    if format := request.args.get("format"):
        content = render(frozen.board, format).encode()
        return attachment(File(f"{benchmark}-{name}.{EXTENSIONS[format]}", content))
    info = describe_benchmark(database, viewer, benchmark)
    return render_template("organisers/frozen.html", benchmark=info, frozen=frozen)
