"""One row's report, and any two rows side by side."""

from flask import Blueprint, render_template, request

from leaderboard.errors import InputError
from leaderboard.evaluation.second_opinions import CAVEAT
from leaderboard.reports.charts.breakdowns import breakdown_charts
from leaderboard.reports.charts.scores import slice_charts
from leaderboard.services.analyses.reports import read_pair, read_report
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import SealedError
from leaderboard.web.board_context import find_whereabouts
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.boards import sealed

blueprint = Blueprint("systems", __name__, url_prefix="/b/<benchmark>/<dataset>")
blueprint.register_error_handler(SealedError, sealed)


@blueprint.get("/systems/<int(signed=True):row_id>")
def report(benchmark: str, dataset: str, row_id: int) -> str:
    here = find_whereabouts(benchmark, dataset)
    report = read_report(current_database(), current_viewer(), here.address, row_id)
    return render_template(
        "boards/system.html",
        here=here.at(report.board),
        report=report,
        breakdowns=breakdown_charts(report.details or {}),
        slices=slice_charts(report.board, report.row, report.slices),
    )


@blueprint.get("/compare")
def compare(benchmark: str, dataset: str) -> tuple[str, int]:
    here = find_whereabouts(benchmark, dataset)
    database, viewer = current_database(), current_viewer()
    a, b = request.args.get("a", type=int), request.args.get("b", type=int)
    pair, error = None, None
    if a is not None and b is not None:
        try:
            pair = read_pair(database, viewer, here.address, a, b)
        except InputError as refusal:
            error = str(refusal)
    board = pair.board if pair else read_board(database, viewer, here.address)
    page = render_template(
        "boards/pair.html",
        here=here.at(board),
        board=board,
        chosen=(a, b),
        pair=pair,
        error=error,
        caveat=CAVEAT,
    )
    return page, 422 if error else 200
