"""A board, the other views of a dataset, and one row's report."""

from io import BytesIO
from typing import Literal

from flask import Blueprint, Response, make_response, render_template, request, send_file

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.board_view import BoardView, Choices
from leaderboard.reports.charts.breakdowns import breakdown_charts
from leaderboard.reports.charts.grid import significance_chart
from leaderboard.reports.charts.scores import progress_chart, slice_charts
from leaderboard.reports.charts.strips import bar_chart
from leaderboard.reports.escaping import for_file_name
from leaderboard.reports.excerpt import choose, row_label
from leaderboard.reports.figures import FIGURE_FORMATS, board_figure, draw_figure
from leaderboard.reports.render import EXTENSIONS, render
from leaderboard.reports.selection import describe_choices
from leaderboard.reports.templates import render_svg
from leaderboard.services.analyses import get_analysis
from leaderboard.services.analyses.history import read_progress
from leaderboard.services.analyses.reports import read_report
from leaderboard.services.benchmarks.summary import describe_data
from leaderboard.services.boards.queries import read_board, read_significance
from leaderboard.services.core.access import SealedError
from leaderboard.services.submissions.queries import list_submissions
from leaderboard.web.board_context import BoardContext, find_board_context
from leaderboard.web.context import current_database, current_viewer

blueprint = Blueprint("boards", __name__, url_prefix="/b/<benchmark>/<dataset>")

MOST_FIGURE_ROWS = 250
_SHOWN: dict[str, Literal["all", "entries", "baselines"]] = {
    "all": "all",
    "entries": "entries",
    "baselines": "baselines",
}


@blueprint.get("")
def board(benchmark: str, dataset: str) -> str | Response:
    here = find_board_context(benchmark, dataset)
    board = read_board(current_database(), current_viewer(), here.address)
    if format := request.args.get("format"):
        return _download(board, format)
    view = BoardView(board, _choices())
    return render_template(
        "boards/board.html", here=here.at(board), view=view, describe_choices=describe_choices
    )


@blueprint.get("/significance")
def significance(benchmark: str, dataset: str) -> str:
    here = in_dataset(benchmark, dataset)
    board, outcomes = read_significance(current_database(), current_viewer(), here.address)
    names = [row_label(row, board["rows"]) for row in board["rows"]]
    chart = significance_chart(names, outcomes) if len(names) > 1 else None
    return render_template(
        "boards/significance.html", here=here.at(board), board=board, chart=chart
    )


@blueprint.get("/progress")
def progress(benchmark: str, dataset: str) -> str:
    here = in_dataset(benchmark, dataset)
    history = read_progress(current_database(), current_viewer(), here.address)
    scores = [(point.at, point.name, point.score, point.record) for point in history.points]
    chart = progress_chart(history.board, scores) if scores else None
    return render_template(
        "boards/progress.html", here=here.at(history.board), chart=chart, history=history
    )


@blueprint.get("/data")
def data(benchmark: str, dataset: str) -> str:
    here = in_dataset(benchmark, dataset)
    info = describe_data(current_database(), current_viewer(), here.address)
    charts = [
        bar_chart(
            f"Gold in {split.name}",
            list(counts.items()),
            head=("Label" if info.labels else "Value", "Count"),
        )
        for split in info.splits
        if (counts := split.distribution)
    ]
    analysis = get_analysis("agreement")
    found = analysis.run(current_database(), current_viewer(), here.address, analysis.parameters())
    agreement = analysis.table(found, False)
    return render_template(
        "boards/data.html", here=here, info=info, distributions=charts, agreement=agreement
    )


@blueprint.errorhandler(SealedError)
def sealed(error: SealedError) -> Response:
    """Still a page of the dataset, with the way to its other boards and one's own results."""
    path = request.view_args or {}
    here = find_board_context(path["benchmark"], path["dataset"])
    own = []
    if here.dataset and here.benchmark.role.team_id is not None:
        listing = list_submissions(current_database(), current_viewer(), here.address, mine=True)
        own = [each for each in listing.submissions if each["scores"]]
    page = render_template("boards/sealed.html", here=here, reason=str(error), own=own)
    return make_response(page, 403)


def in_dataset(benchmark: str, dataset: str) -> BoardContext:
    here = find_board_context(benchmark, dataset)
    if here.dataset is None:
        raise NotFoundError("The overall board has no such view. Each of its datasets has one.")
    return here


def _choices() -> Choices:
    show = request.args.get("show") or "all"
    if show not in _SHOWN:
        raise InputError(f"There are no rows of the kind {show!r}. {suggest(show, _SHOWN)}")
    return Choices(
        sort=request.args.get("sort") or None,
        search=request.args.get("q", "").strip(),
        show=_SHOWN[show],
        tag=request.args.get("tag") or None,
        page=max(1, request.args.get("page", 1, type=int)),
    )


def _download(board: BoardData, format: str) -> Response:
    if format == "plot":  # Of the rows that the page shows.
        content, format = render_svg(BoardView(board, _choices()).chart).encode(), "svg"
    elif format in FIGURE_FORMATS:
        excerpt = choose(board, request.args.getlist("row"))
        if len(excerpt.rows) > MOST_FIGURE_ROWS:
            raise InputError(
                f"A server draws a figure of at most {MOST_FIGURE_ROWS} rows. Choose some by "
                "adding &row=NAME to the address, or use `leaderboard show`."
            )
        content = draw_figure(board_figure(excerpt), format)
    else:
        content = render(board, format).encode()
    words = (board.get(key) for key in ("benchmark", "dataset", "split", "phase", "part", "track"))
    name = "-".join(str(word) for word in words if word)
    file_name = for_file_name(f"{name}.{EXTENSIONS.get(format, format)}")
    return send_file(BytesIO(content), as_attachment=True, download_name=file_name)


system_pages = Blueprint("systems", __name__, url_prefix="/b/<benchmark>/<dataset>")
system_pages.register_error_handler(SealedError, sealed)


@system_pages.get("/systems/<int(signed=True):row_id>")
def report(benchmark: str, dataset: str, row_id: int) -> str:
    here = find_board_context(benchmark, dataset)
    report = read_report(current_database(), current_viewer(), here.address, row_id)
    return render_template(
        "boards/system.html",
        here=here.at(report.board),
        report=report,
        breakdowns=breakdown_charts(report.details or {}),
        slices=slice_charts(report.board, report.row, report.slices),
    )
