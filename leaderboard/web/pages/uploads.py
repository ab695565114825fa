"""Creating or changing a benchmark from a zip: upload, preview, confirm."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from leaderboard.services.organisers import uploads
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.forms import field, form_page
from leaderboard.web.pages.transfers import sent_file

blueprint = Blueprint("uploads", __name__)


@blueprint.route("/upload", methods=["GET", "POST"])
@blueprint.route("/b/<benchmark>/-/organise/upload", methods=["GET", "POST"])
def upload(benchmark: str | None = None) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    uploads.require_uploader(database, viewer, benchmark)

    def act() -> ResponseReturnValue:
        if "draft" in request.form:
            outcome = uploads.confirm_upload(database, viewer, field("draft"))
            return render_template("organisers/outcome.html", outcome=outcome)
        preview = uploads.preview_upload(
            database,
            viewer,
            sent_file("file"),
            benchmark=benchmark,
            reason=field("reason"),
            is_correction="correction" in request.form,
        )
        return render_template(
            "organisers/outcome.html", outcome=preview.outcome, draft=preview.draft
        )

    return form_page("organisers/upload.html", act, name=benchmark)
