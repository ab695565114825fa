"""Benchmarks, their boards, and taking part in them."""

from apiflask import APIBlueprint
from flask import Response, jsonify

from leaderboard.services.accounts.membership import join_benchmark, list_participations
from leaderboard.services.benchmarks.summary import describe_benchmark, list_benchmarks
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.eligibility import list_allowances
from leaderboard.web.api import schemas
from leaderboard.web.api.paging import next_page, page_of
from leaderboard.web.context import current_database, current_viewer

blueprint = APIBlueprint("api_benchmarks", __name__, tag="Benchmarks")


@blueprint.get("/me")
@blueprint.output(schemas.Caller)
def get_caller() -> object:
    """Whose token this is"""
    viewer = current_viewer()
    benchmarks = list_participations(current_database(), viewer)
    return {"name": viewer.name, "is_admin": viewer.is_admin, "benchmarks": benchmarks}


@blueprint.get("/benchmarks")
@blueprint.input(schemas.PageQuery, location="query", arg_name="query")
@blueprint.output(schemas.BenchmarkPage)
def get_benchmarks(query: schemas.PageQuery) -> object:
    """The benchmarks that the caller may see"""
    return page_of(list_benchmarks(current_database(), current_viewer()), query)


@blueprint.get("/benchmarks/<benchmark>")
@blueprint.output(schemas.Benchmark)
def get_benchmark(benchmark: str) -> object:
    """A benchmark's datasets, splits, phases and terms"""
    return describe_benchmark(current_database(), current_viewer(), benchmark)


@blueprint.post("/benchmarks/<benchmark>/join")
@blueprint.input(schemas.JoinRequest, location="json_or_form", arg_name="body")
@blueprint.output(schemas.Role)
def join(benchmark: str, body: schemas.JoinRequest) -> object:
    """Join a benchmark, or ask to"""
    return join_benchmark(
        current_database(),
        current_viewer(),
        benchmark=benchmark,
        team_name=body.team,
        accepts_terms=body.accept_terms,
    )


@blueprint.get("/benchmarks/<benchmark>/quotas")
@blueprint.input(schemas.PageQuery, location="query", arg_name="query")
@blueprint.output(schemas.QuotaPage)
def get_quotas(benchmark: str, query: schemas.PageQuery) -> object:
    """Where the caller may submit now, and how often"""
    return page_of(list_allowances(current_database(), current_viewer(), benchmark), query)


@blueprint.get("/benchmarks/<benchmark>/datasets/<dataset>/board")
@blueprint.input(schemas.BoardQuery, location="query", arg_name="query")
@blueprint.output(schemas.Board)
def get_board(benchmark: str, dataset: str, query: schemas.BoardQuery) -> Response:
    """A board

    403 while it is sealed for the caller. The dataset `overall` is the board of the datasets' mean.
    With `offset` or `limit`, `rows` is cut, and the reply has `total` and `next` like any page.
    """
    address = Address(benchmark, dataset, query.split, query.phase, query.part)
    board = read_board(current_database(), current_viewer(), address)
    if not query.offset and query.limit is None:
        return jsonify(board)
    total = len(board["rows"])
    end = query.offset + (query.limit or total)
    rows = board["rows"][query.offset : end]
    return jsonify({**board, "rows": rows, "total": total, "next": next_page(end, total)})
