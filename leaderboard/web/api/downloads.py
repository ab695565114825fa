"""Files for participants: what the organisers hand out, and their own submissions."""

from apiflask import APIBlueprint, FileSchema
from flask import Response

from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.submissions.queries import download_submission
from leaderboard.web.api import schemas
from leaderboard.web.api.paging import page_of
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.transfers import attachment

blueprint = APIBlueprint("api_downloads", __name__, tag="Files")

_BYTES = "application/octet-stream"


@blueprint.get("/benchmarks/<benchmark>/downloads")
@blueprint.input(schemas.PageQuery, location="query", arg_name="query")
@blueprint.output(schemas.DownloadPage)
def get_downloads(benchmark: str, query: schemas.PageQuery) -> object:
    """The files that a benchmark hands out"""
    return page_of(list_downloads(current_database(), current_viewer(), benchmark), query)


@blueprint.get("/benchmarks/<benchmark>/downloads/<path:name>")
@blueprint.output(FileSchema(), content_type=_BYTES)
def get_download(benchmark: str, name: str) -> Response:
    """One of those files, once its phase has opened"""
    return attachment(read_download(current_database(), current_viewer(), benchmark, name))


@blueprint.get("/submissions/<int:submission_id>/file")
@blueprint.output(FileSchema(), content_type=_BYTES)
def get_submitted_file(submission_id: int) -> Response:
    """A submission's bytes, for its team and the organisers"""
    return attachment(download_submission(current_database(), current_viewer(), submission_id))
