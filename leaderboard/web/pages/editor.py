"""Forms that write a benchmark file, which is then previewed and applied as an uploaded one is."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError
from leaderboard.services.benchmarks.apply import StaleError
from leaderboard.services.benchmarks.document import Document, download_benchmark, read_document
from leaderboard.services.core.access import require_admin
from leaderboard.services.organisers import first_steps, sections
from leaderboard.services.organisers.sections import Section, groups_of
from leaderboard.services.organisers.uploads import confirm_upload, preview_document
from leaderboard.tasks.registry import TASKS
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.errors import for_page
from leaderboard.web.pages.forms import attachment, field, form_page, sent_file

blueprint = Blueprint("editor", __name__)

_FORM = ["GET", "POST"]


@blueprint.route("/new", methods=_FORM)
def new() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    require_admin(viewer)

    def act() -> ResponseReturnValue:
        practice = {"dev": sent_file("dev")} if request.files.get("dev") else {}
        golds, name = practice | {"test": sent_file("test")}, field("name").strip()
        return _to_settings(
            first_steps.start_document(database, viewer, name, field("task"), golds)
        )

    return form_page("organisers/new.html", act, tasks=list(TASKS))


@blueprint.route("/new/<ticket>", methods=_FORM)
def settings(ticket: str) -> ResponseReturnValue:
    require_admin(current_viewer())
    if "draft" in request.form:
        return confirm()
    document = first_steps.held_document(current_database(), current_viewer(), ticket)
    shown = [
        sections.scoring(document.keys["name"]),
        sections.phases(document.keys),
        sections.ABOUT,
    ]
    try:
        samples, unread = first_steps.sample_golds(document), None
    except InputError as error:
        samples, unread = [], for_page(error)

    def act() -> ResponseReturnValue:
        filled = _filled_in(document, shown)
        return _to_settings(filled) if "again" in request.form else _preview(filled)

    return form_page(
        "organisers/settings.html",
        act,
        name=document.keys["name"],
        task=first_steps.task_of(document),
        samples=samples,
        unread=unread,
        sections=[list(groups_of(document, section)) for section in shown],
    )


@blueprint.route("/b/<benchmark>/-/organise/edit/<part>", methods=_FORM)
@blueprint.route("/b/<benchmark>/-/organise/edit/<part>/<dataset>", methods=_FORM)
def edit(benchmark: str, part: str, dataset: str | None = None) -> ResponseReturnValue:
    document = read_document(current_database(), current_viewer(), benchmark)
    datasets = list(document.keys["datasets"])
    known = sections.sections_of(document.keys, dataset or datasets[0])
    section = known.get(part) or abort(404)

    def act() -> ResponseReturnValue:
        if "draft" in request.form:
            return confirm()
        if field("revision") != str(document.revision):
            raise StaleError(benchmark)
        return _preview(_filled_in(document, [section]))

    return form_page(
        "organisers/edit.html",
        act,
        document=document,
        part=part,
        parts=known,
        dataset=dataset or datasets[0],
        groups=list(groups_of(document, section)),
    )


@blueprint.post("/b/<benchmark>/-/organise/download")
def download(benchmark: str) -> Response:
    return attachment(download_benchmark(current_database(), current_viewer(), benchmark))


def confirm() -> str:
    unseal = "unseal" in request.form
    outcome = confirm_upload(current_database(), current_viewer(), field("draft"), unseal)
    return render_template("organisers/outcome.html", outcome=outcome)


def _filled_in(document: Document, shown: Sequence[Section]) -> Document:
    """A copy, since a refused form is shown again over the document as it was."""
    filled = replace(document, keys=deepcopy(document.keys), files=dict(document.files))
    files = {name: sent_file(name) for name, sent in request.files.items() if sent}
    for section in shown:
        sections.fill_in(filled, section, request.form, files)
    return filled


def _preview(document: Document) -> str:
    preview = preview_document(current_database(), current_viewer(), document, field("reason"))
    return render_template("organisers/outcome.html", **vars(preview))


def _to_settings(document: Document) -> ResponseReturnValue:
    ticket = first_steps.hold_document(current_database(), current_viewer(), document)
    return redirect(url_for(".settings", ticket=ticket), 303)
