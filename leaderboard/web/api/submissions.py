"""Sending prediction files, and following them."""

from apiflask import APIBlueprint
from flask import Response, jsonify, request, url_for

from leaderboard.errors import InputError
from leaderboard.formats.options import LAYOUT_OPTIONS
from leaderboard.formats.sources import File
from leaderboard.services.core.address import Address
from leaderboard.services.submissions import edit, queries
from leaderboard.services.submissions.admission import admit_submission, check_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.web.api import schemas
from leaderboard.web.api.paging import page
from leaderboard.web.context import current_database, current_viewer, received_at

blueprint = APIBlueprint("api_submissions", __name__, tag="Submissions")

_DATASET = "/benchmarks/<benchmark>/datasets/<dataset>"


@blueprint.post(f"{_DATASET}/submissions")
@blueprint.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@blueprint.output(schemas.Receipt, status_code=202)
@blueprint.doc(responses={413: "The file is too large", 429: "The team's quota is spent"})
def submit(benchmark: str, dataset: str, form: schemas.UploadForm) -> object:
    """Submit a prediction file

    Safe to send again: the same bytes as the run's latest file change nothing and cost no quota.
    """
    address = Address(benchmark, dataset)
    receipt = admit_submission(
        current_database(), current_viewer(), address, _upload(form), received_at()
    )
    return receipt, {"Location": url_for(".get_submission", submission_id=receipt.id)}


@blueprint.post(f"{_DATASET}/check")
@blueprint.input(schemas.UploadForm, location="form_and_files", arg_name="form")
@blueprint.output(schemas.Check)
def check(benchmark: str, dataset: str, form: schemas.UploadForm) -> Response:
    """Check a prediction file, at no cost in quota"""
    address = Address(benchmark, dataset)
    return jsonify(check_submission(current_database(), current_viewer(), address, _upload(form)))


@blueprint.get(f"{_DATASET}/submissions")
@blueprint.input(schemas.SubmissionsQuery, location="query", arg_name="query")
@blueprint.output(schemas.SubmissionPage)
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


@blueprint.get("/submissions/<int:submission_id>")
@blueprint.output(schemas.Submission)
def get_submission(submission_id: int) -> Response:
    """A submission's status, and what the caller may see of its result"""
    return _submission(submission_id)


@blueprint.post("/submissions/<int:submission_id>/withdraw")
@blueprint.output(schemas.Submission)
def withdraw(submission_id: int) -> Response:
    """Take a submission off the board. Its quota is not refunded"""
    edit.withdraw_submission(current_database(), current_viewer(), submission_id)
    return _submission(submission_id)


@blueprint.post("/submissions/<int:submission_id>/select")
@blueprint.output(schemas.Submission)
def select(submission_id: int) -> Response:
    """Let this submission's row stand for the team"""
    edit.select_submission(current_database(), current_viewer(), submission_id)
    return _submission(submission_id)


def _submission(submission_id: int) -> Response:
    return jsonify(queries.get_submission(current_database(), current_viewer(), submission_id))


def _upload(form: schemas.UploadForm) -> Upload:
    for name in (*request.files, *request.form):
        if (count := len(request.files.getlist(name)) + len(request.form.getlist(name))) > 1:
            raise InputError(f"{name} is given {count} times. Give it once per request.")
    # A form cannot leave a field out, only empty.
    given = {name: value for name, value in form if value not in (None, "") or name == "system"}
    file = given.pop("file")
    layout = {name: given.pop(name) for name in LAYOUT_OPTIONS if name in given}
    tags = tuple(given.pop("tags", ()))
    return Upload(File(file.filename, file.read()), layout=layout, tags=tags, **given)
