"""The API's routes. A list comes a page at a time, each saying where the next one is."""

from collections.abc import Sequence
from dataclasses import asdict
from urllib.parse import quote, urlencode

from apiflask import APIBlueprint, FileSchema
from flask import Response, jsonify, make_response, request, url_for
from pydantic import BaseModel

from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.services.accounts.membership import join_benchmark, list_participations
from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.benchmarks.summary import describe_benchmark, list_benchmarks
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.address import Address
from leaderboard.services.submissions import edit, queries
from leaderboard.services.submissions.admission import admit_submission, check_submission
from leaderboard.services.submissions.eligibility import list_allowances
from leaderboard.services.submissions.entries import admit_entry, check_entry
from leaderboard.services.submissions.queries import download_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.web.api import schemas
from leaderboard.web.api.schemas import PageQuery
from leaderboard.web.context import current_database, current_viewer, received_at
from leaderboard.web.pages.forms import attachment

benchmark_routes = APIBlueprint("api_benchmarks", __name__, tag="Benchmarks")


@benchmark_routes.get("/me")
@benchmark_routes.output(schemas.Caller)
def get_caller() -> object:
    """Whose token this is"""
    viewer = current_viewer()
    benchmarks = list_participations(current_database(), viewer)
    return {"name": viewer.name, "is_admin": viewer.is_admin, "benchmarks": benchmarks}


@benchmark_routes.get("/benchmarks")
@benchmark_routes.input(schemas.PageQuery, location="query", arg_name="query")
@benchmark_routes.output(schemas.BenchmarkPage)
def get_benchmarks(query: schemas.PageQuery) -> object:
    """The benchmarks that the caller may see"""
    return page_of(list_benchmarks(current_database(), current_viewer()), query)


@benchmark_routes.get("/benchmarks/<benchmark>")
@benchmark_routes.output(schemas.BenchmarkReply)
def get_benchmark(benchmark: str) -> object:
    """A benchmark's datasets, splits, phases and terms"""
    return describe_benchmark(current_database(), current_viewer(), benchmark)


@benchmark_routes.post("/benchmarks/<benchmark>/join")
@benchmark_routes.input(schemas.JoinRequest, location="json_or_form", arg_name="body")
@benchmark_routes.output(schemas.RoleReply)
def join(benchmark: str, body: schemas.JoinRequest) -> object:
    """Join a benchmark, or ask to"""
    return join_benchmark(
        current_database(),
        current_viewer(),
        benchmark=benchmark,
        team_name=body.team,
        accepts_terms=body.accept_terms,
    )


@benchmark_routes.get("/benchmarks/<benchmark>/quotas")
@benchmark_routes.input(schemas.PageQuery, location="query", arg_name="query")
@benchmark_routes.output(schemas.QuotaPage)
def get_quotas(benchmark: str, query: schemas.PageQuery) -> object:
    """Where the caller may submit now, and how often"""
    return page_of(list_allowances(current_database(), current_viewer(), benchmark), query)


@benchmark_routes.get("/benchmarks/<benchmark>/datasets/<dataset>/board")
@benchmark_routes.input(schemas.BoardQuery, location="query", arg_name="query")
@benchmark_routes.output(schemas.BoardReply)
def get_board(benchmark: str, dataset: str, query: schemas.BoardQuery) -> Response:
    """A board

    403 while it is sealed for the caller. The dataset `overall` is the board of the datasets' mean.
    With `offset` or `limit`, `rows` is cut, and the reply has `total` and `next` like any page.
    """
    address = Address(
        benchmark, dataset, query.split, query.phase, query.part, query.track, query.select_on
    )
    board = read_board(current_database(), current_viewer(), address)
    if not query.offset and query.limit is None:
        return jsonify(board)
    total = len(board["rows"])
    end = query.offset + (query.limit or total)
    rows = board["rows"][query.offset : end]
    return jsonify({**board, "rows": rows, "total": total, "next": next_page(end, total)})


submission_routes = APIBlueprint("api_submissions", __name__, tag="Submissions")

_DATASET = "/benchmarks/<benchmark>/datasets/<dataset>"


@submission_routes.post(f"{_DATASET}/submissions")
@submission_routes.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@submission_routes.output(schemas.ReceiptReply, status_code=202)
def submit(benchmark: str, dataset: str, form: BaseModel) -> object:
    """Submit a prediction file

    Safe to send again: a retry costs no quota. Until the deadline it makes the file the last.
    """
    address = Address(benchmark, dataset)
    receipt = admit_submission(
        current_database(), current_viewer(), address, _upload(form), received_at()
    )
    found = queries.get_submission(current_database(), current_viewer(), receipt.id)
    reply = asdict(receipt) | {"stands": found["stands"], "standing": found["standing"]}
    return reply, {"Location": url_for(".get_submission", submission_id=receipt.id)}


@submission_routes.post(f"{_DATASET}/check")
@submission_routes.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@submission_routes.output(schemas.Check)
def check(benchmark: str, dataset: str, form: BaseModel) -> Response:
    """Check a prediction file, at no cost in quota"""
    address = Address(benchmark, dataset)
    return jsonify(check_submission(current_database(), current_viewer(), address, _upload(form)))


@submission_routes.post("/benchmarks/<benchmark>/submissions")
@submission_routes.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@submission_routes.output(schemas.Entry, status_code=202)
def submit_zip(benchmark: str, form: BaseModel) -> Response:
    """Submit one zip for any of the datasets

    It is taken whole or not at all, and leaves the datasets that it lacks as they are.
    """
    database, viewer = current_database(), current_viewer()
    entry = admit_entry(database, viewer, Address(benchmark), _upload(form), received_at())
    return make_response(jsonify(entry), 202)


@submission_routes.post("/benchmarks/<benchmark>/check")
@submission_routes.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@submission_routes.output(schemas.EntryCheck)
def check_zip(benchmark: str, form: BaseModel) -> Response:
    """Check such a zip, at no cost in quota"""
    address = Address(benchmark)
    return jsonify(check_entry(current_database(), current_viewer(), address, _upload(form)))


@submission_routes.get(f"{_DATASET}/submissions")
@submission_routes.input(schemas.SubmissionsQuery, location="query", arg_name="query")
@submission_routes.output(schemas.SubmissionPage)
def get_submissions(benchmark: str, dataset: str, query: schemas.SubmissionsQuery) -> Response:
    """The submissions that the caller may see, newest first"""
    found = queries.list_submissions(
        current_database(),
        current_viewer(),
        Address(benchmark, dataset, query.split, query.phase),
        mine=query.mine,
        offset=query.offset,
        limit=query.limit,
    )
    return jsonify(page(found.submissions, found.total, query))


@submission_routes.post(f"{_DATASET}/runs/rename")
@submission_routes.input(schemas.RenameRequest, location="json_or_form", arg_name="body")
@submission_routes.output(schemas.Done)
def rename_system(benchmark: str, dataset: str, body: schemas.RenameRequest) -> object:
    """Give a system another name, on every split"""
    where = current_database(), current_viewer(), Address(benchmark, dataset)
    edit.rename_system(*where, body.system, body.new_name, body.team)
    return schemas.Done()


@submission_routes.post(f"{_DATASET}/runs/hide")
@submission_routes.input(schemas.HideRequest, location="json_or_form", arg_name="body")
@submission_routes.output(schemas.Done)
def hide(benchmark: str, dataset: str, body: schemas.HideRequest) -> object:
    """Take a system or some runs off boards and analyses. Their files are kept"""
    where = current_database(), current_viewer(), Address(benchmark, dataset)
    edit.hide(*where, body.system, body.ids, body.team, body.undo)
    return schemas.Done()


@submission_routes.get("/submissions/<int:submission_id>")
@submission_routes.output(schemas.SubmissionReply)
def get_submission(submission_id: int) -> Response:
    """A submission's status, and what the caller may see of its result"""
    return _submission(submission_id)


@submission_routes.post("/submissions/<int:submission_id>/withdraw")
@submission_routes.output(schemas.SubmissionReply)
def withdraw(submission_id: int) -> Response:
    """Take a submission off the board. Its quota is not refunded"""
    edit.withdraw_submission(current_database(), current_viewer(), submission_id)
    return _submission(submission_id)


@submission_routes.post("/submissions/<int:submission_id>/select")
@submission_routes.output(schemas.SubmissionReply)
def select(submission_id: int) -> Response:
    """Let this submission's row stand for the team"""
    edit.select_submission(current_database(), current_viewer(), submission_id)
    return _submission(submission_id)


@submission_routes.post("/submissions/<int:submission_id>/notes")
@submission_routes.input(schemas.NotesRequest, location="json_or_form", arg_name="body")
@submission_routes.output(schemas.SubmissionReply)
def annotate(submission_id: int, body: schemas.NotesRequest) -> Response:
    """Change a submission's note or link, or its system's fields"""
    database, viewer = current_database(), current_viewer()
    edit.annotate_submission(database, viewer, submission_id, body.note, body.link, body.fields)
    return _submission(submission_id)


def _submission(submission_id: int) -> Response:
    return jsonify(queries.get_submission(current_database(), current_viewer(), submission_id))


def _upload(form: BaseModel) -> Upload:
    for name in (*request.files, *request.form):
        if (count := len(request.files.getlist(name)) + len(request.form.getlist(name))) > 1:
            raise InputError(f"{name} is given {count} times. Give it once per request.")
    given = {name: value for name, value in form if value is not None}
    file = given.pop("file")
    return Upload.from_texts(File(file.filename, file.read()), given)


file_routes = APIBlueprint("api_downloads", __name__, tag="Files")
_BYTES = "application/octet-stream"


@file_routes.get("/benchmarks/<benchmark>/downloads")
@file_routes.input(schemas.PageQuery, location="query", arg_name="query")
@file_routes.output(schemas.DownloadPage)
def get_downloads(benchmark: str, query: schemas.PageQuery) -> object:
    """The files that a benchmark hands out"""
    return page_of(list_downloads(current_database(), current_viewer(), benchmark), query)


@file_routes.get("/benchmarks/<benchmark>/downloads/<path:name>")
@file_routes.output(FileSchema(), content_type=_BYTES)
def get_download(benchmark: str, name: str) -> Response:
    """One of those files, once its phase has opened"""
    return attachment(read_download(current_database(), current_viewer(), benchmark, name))


@file_routes.get("/submissions/<int:submission_id>/file")
@file_routes.output(FileSchema(), content_type=_BYTES)
def get_submitted_file(submission_id: int) -> Response:
    """A submission's bytes, for its team and the organisers"""
    return attachment(download_submission(current_database(), current_viewer(), submission_id))


def page_of(everything: Sequence[object], query: PageQuery) -> dict[str, object]:
    return page(everything[query.offset : query.offset + query.limit], len(everything), query)


def page(results: Sequence[object], total: int, query: PageQuery) -> dict[str, object]:
    return {
        "results": results,
        "total": total,
        "next": next_page(query.offset + query.limit, total),
    }


def next_page(offset: int, total: int) -> str | None:
    if offset >= total:
        return None
    arguments = urlencode({**request.args.to_dict(), "offset": offset})
    return f"{quote(request.script_root + request.path)}?{arguments}"
