"""The organisers' desk, and one small form for each thing that they can do."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import TypeVar

from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError
from leaderboard.services.benchmarks import edit
from leaderboard.services.benchmarks.summary import describe_benchmark, every_board
from leaderboard.services.boards.frozen import freeze_board, list_frozen
from leaderboard.services.core.address import Address, name_board
from leaderboard.services.core.audit import read_log, require_reason
from leaderboard.services.organisers import actions, uploads
from leaderboard.services.organisers.actions import mark_entry, mark_team
from leaderboard.services.organisers.export import export_benchmark
from leaderboard.services.organisers.state import read_activity, read_desk
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.editor import confirm
from leaderboard.web.pages.forms import (
    field,
    form_page,
    page_number,
    sent_file,
    success,
    whole_number,
)
from leaderboard.web.resends import is_resent

blueprint = Blueprint("organisers", __name__, url_prefix="/b/<benchmark>/-/organise")

Choice = TypeVar("Choice")

EVENTS_PER_PAGE = 50
_FORM = ["GET", "POST"]


@blueprint.get("")
def desk(benchmark: str) -> str:
    database, viewer, number = current_database(), current_viewer(), page_number()
    log = read_log(database, viewer, benchmark, (number - 1) * EVENTS_PER_PAGE, EVENTS_PER_PAGE)
    return render_template(
        "organisers/desk.html",
        benchmark=describe_benchmark(database, viewer, benchmark),
        desk=read_desk(database, viewer, benchmark),
        activity=read_activity(database, viewer, benchmark),
        frozen=list_frozen(database, viewer, benchmark),
        events=log.events,
        number=number,
        pages=math.ceil(log.total / EVENTS_PER_PAGE),
    )


@blueprint.route("/release", methods=_FORM)
def release(benchmark: str) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        require_reason(field("reason"))
        done = actions.release_phase(
            current_database(),
            current_viewer(),
            benchmark,
            field("phase"),
            field("reason"),
            anyway="anyway" in request.form,
        )
        return success(done, ".desk", benchmark=benchmark)

    return _form("release", benchmark, act)


@blueprint.route("/extend", methods=_FORM)
def extend(benchmark: str) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        done = actions.extend_phase(
            current_database(),
            current_viewer(),
            benchmark,
            field("phase"),
            field("team"),
            closes=field("closes").strip() or None,
            extra_files=whole_number("extra_files", "number of extra files"),
            reason=field("reason"),
        )
        return success(done, ".desk", benchmark=benchmark)

    return _form("extend", benchmark, act)


@blueprint.route("/unofficial", methods=_FORM)
def unofficial(benchmark: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        unofficial, reason = field("state") != "official", field("reason")
        if field("entry").startswith("team:"):
            team = field("entry").removeprefix("team:")
            done = mark_team(
                database, viewer, benchmark, team, unofficial=unofficial, reason=reason
            )
            return success(done, ".desk", benchmark=benchmark)
        entries = {str(entry.id): entry for entry in read_desk(database, viewer, benchmark).entries}
        entry = _chosen("entry", entries)
        done = mark_entry(
            database,
            viewer,
            Address(benchmark, entry.dataset),
            entry.system,
            entry.team,
            unofficial=unofficial,
            reason=reason,
        )
        return success(done, ".desk", benchmark=benchmark)

    return _form("unofficial", benchmark, act)


@blueprint.route("/correct", methods=_FORM)
def correct(benchmark: str) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        if "draft" in request.form:
            return confirm()
        dataset, _, split = field("split").partition("/")
        address, gold = Address(benchmark, dataset, split), sent_file("file")
        preview = uploads.preview_correction(
            current_database(), current_viewer(), address, gold, field("reason")
        )
        return render_template("organisers/outcome.html", **vars(preview))

    return _form("correct", benchmark, act)


@blueprint.route("/metric", methods=_FORM)
def metric(benchmark: str) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        require_reason(field("reason"))
        address = Address(benchmark, field("dataset"))
        outcome = edit.add_metric(
            current_database(), current_viewer(), address, field("metric"), field("reason")
        )
        return render_template("organisers/outcome.html", outcome=outcome)

    return _form("metric", benchmark, act)


@blueprint.route("/freeze", methods=_FORM)
def freeze(benchmark: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    info = describe_benchmark(database, viewer, benchmark)
    boards = {name_board(address): address for address in every_board(info)}

    def act() -> ResponseReturnValue:
        name, anyway = field("name").strip(), "anyway" in request.form
        freeze_board(database, viewer, _chosen("board", boards), name, field("reason"), anyway)
        return success(
            "The board is frozen. This page’s address is permanent.",
            "frozen.board",
            benchmark=benchmark,
            name=name,
        )

    return _form("freeze", benchmark, act, boards=list(boards))


@blueprint.route("/export", methods=_FORM)
def export(benchmark: str) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        with ExitStack() as on_failure:
            archive = on_failure.enter_context(TemporaryFile())
            database, viewer = current_database(), current_viewer()
            export_benchmark(database, viewer, benchmark, archive, field("reason"), is_resent())
            on_failure.pop_all()  # From here on, the response closes the file.
        archive.seek(0)
        return send_file(archive, as_attachment=True, download_name=f"{benchmark}-export.zip")

    return _form("export", benchmark, act)


def _form(
    name: str, benchmark: str, act: Callable[[], ResponseReturnValue], **context: object
) -> ResponseReturnValue:
    """Reading the desk refuses anyone but an organiser, before the form is looked at."""
    database, viewer = current_database(), current_viewer()
    found = read_desk(database, viewer, benchmark)
    info = describe_benchmark(database, viewer, benchmark)
    return form_page(f"organisers/{name}.html", act, benchmark=info, desk=found, **context)


def _chosen(name: str, choices: Mapping[str, Choice]) -> Choice:
    if field(name) not in choices:
        raise InputError(f"That {name} is not in the list. Choose one that is.")
    return choices[field(name)]


upload_pages = Blueprint("uploads", __name__)


@upload_pages.route("/upload", methods=["GET", "POST"])
@upload_pages.route("/b/<benchmark>/-/organise/upload", methods=["GET", "POST"])
def upload(benchmark: str | None = None) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    uploads.require_uploader(database, viewer, benchmark)

    def act() -> ResponseReturnValue:
        if "draft" in request.form:
            return confirm()
        preview = uploads.preview_upload(
            database,
            viewer,
            sent_file("file"),
            benchmark=benchmark,
            reason=field("reason"),
            is_correction="correction" in request.form,
        )
        return render_template("organisers/outcome.html", **vars(preview))

    return form_page("organisers/upload.html", act, name=benchmark)
