"""A participant's pages: sending a file, and what became of each."""

import math
import re
from datetime import datetime
from functools import cache
from typing import Any

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leaderboard.errors import AmbiguousColumnError, ForbiddenError, NotFoundError
from leaderboard.formats.problems import counted, listed
from leaderboard.reading.options import LAYOUT_OPTIONS
from leaderboard.services.benchmarks.summary import BenchmarkInfo, DatasetInfo, describe_benchmark
from leaderboard.services.boards.queries import open_board
from leaderboard.services.core.access import require_user
from leaderboard.services.core.address import TRAINING_SPLIT, Address
from leaderboard.services.core.audit import require_reason
from leaderboard.services.organisers.state import read_desk
from leaderboard.services.submissions import edit, queries
from leaderboard.services.submissions.admission import admit_submission, check_submission
from leaderboard.services.submissions.eligibility import Allowance, list_allowances
from leaderboard.services.submissions.entries import admit_entry, check_entry, list_slots
from leaderboard.services.submissions.held import held_file, hold_file
from leaderboard.services.submissions.schema import (
    WITHHELD,
    EntryData,
    SubmissionData,
    write_standing,
)
from leaderboard.services.submissions.upload import Section, Upload, UploadFields, parse_params
from leaderboard.web.board_context import find_board_context
from leaderboard.web.context import (
    current_database,
    current_viewer,
    external_url,
    received_at,
    refreshing,
)
from leaderboard.web.errors import MISTAKES, for_page, status_of
from leaderboard.web.pages.forms import (
    attachment,
    field,
    form_page,
    page_number,
    sent_file,
    success,
)

blueprint = Blueprint("submissions", __name__)
blueprint.add_app_template_filter(datetime.fromisoformat, "as_time")
blueprint.add_app_template_global(write_standing)
blueprint.context_processor(lambda: {"WITHHELD": WITHHELD})

Target = tuple[str, str | None]  # A split, and its phase.

PAGE_SIZE = 50
_PENDING = ("queued", "running")
_schema = cache(UploadFields.model_json_schema)


@blueprint.route("/b/<benchmark>/<dataset>/submit", methods=["GET", "POST"])
@blueprint.route("/b/<benchmark>/-/submit", methods=["GET", "POST"], endpoint="submit_zip")
def submit(benchmark: str, dataset: str | None = None) -> ResponseReturnValue:
    """Without a dataset, it takes one zip for any of them."""
    database, viewer = current_database(), current_viewer()
    here = find_board_context(benchmark, dataset) if dataset else None
    info = here.benchmark if here else describe_benchmark(database, viewer, benchmark)
    require_user(viewer)
    if here and here.dataset is None:
        raise NotFoundError("The overall board takes no files. Submit to each of its datasets.")
    datasets = {each.name: each for each in info.datasets if dataset in (None, each.name)}
    is_organiser = info.role.is_organiser
    allowances = [
        each for each in list_allowances(database, viewer, benchmark) if each.dataset in datasets
    ]
    targets = [(each.split, each.phase) for each in allowances]
    if is_organiser:
        targets += [target for each in datasets.values() for target in _every_target(info, each)]
    context = {
        "benchmark": info,
        "dataset": here and here.dataset,
        "slots": [] if here else list_slots(database, viewer, benchmark),
        "site": external_url("benchmarks.index").rstrip("/"),
        "allowances": allowances,
        "targets": _as_choices(targets),
        "command_flags": _flags_for(targets, allowances),
        "desk": read_desk(database, viewer, benchmark) if is_organiser else None,
        "controls": _controls,
    }

    def act() -> ResponseReturnValue:
        upload = _upload()
        try:
            return send(upload)
        except MISTAKES as error:
            is_choice = isinstance(error, AmbiguousColumnError) and error.option in LAYOUT_OPTIONS
            if not (is_choice or field("held")):
                raise
            page = render_template(
                "submissions/submit.html",
                error=for_page(error),
                choice=error if is_choice else None,
                held=hold_file(database, viewer, upload.file),
                sent=upload,
                **context,
            )
            return page, status_of(error)

    def send(upload: Upload) -> ResponseReturnValue:
        address = Address(benchmark, dataset)
        if "check" in request.form:
            checked = (check_submission if dataset else check_entry)(
                database, viewer, address, upload
            )
            held = hold_file(database, viewer, upload.file) if field("held") else None
            return render_template(
                "submissions/submit.html", checked=checked, held=held, sent=upload, **context
            )
        if upload.team:
            require_reason(upload.reason)
        if not dataset:
            return _to_receipt(
                benchmark, admit_entry(database, viewer, address, upload, received_at())
            )
        receipt = admit_submission(database, viewer, address, upload, received_at())
        if receipt.retry:
            flash("This very file was submitted before. It cost no quota.", "success")
        return redirect(url_for(".submission", submission_id=receipt.id), 303)

    return form_page("submissions/submit.html", act, **context)


def _to_receipt(benchmark: str, entry: EntryData[SubmissionData]) -> ResponseReturnValue:
    files = entry["submissions"]
    if again := sum(each["retry"] for each in files):
        flash(
            f"Sent before, and so at no cost in quota: {again} of {counted(len(files), 'file')}.",
            "success",
        )
    if again == len(files) and entry["unmatched"]:  # Otherwise the new submissions name them.
        flash(f"These match no dataset and are left out: {listed(entry['unmatched'])}.")
    ids = "-".join(str(each["id"]) for each in files)
    return redirect(url_for(".receipt", benchmark=benchmark, ids=ids), 303)


@blueprint.get("/b/<benchmark>/-/receipt")
def receipt(benchmark: str) -> Response:
    """Of the files that came in one zip."""
    database, viewer = current_database(), current_viewer()
    info = describe_benchmark(database, viewer, benchmark)
    require_user(viewer)
    ids = [int(each) for each in re.findall("[0-9]{1,20}", request.args.get("ids", ""))]
    found = queries.list_submissions(database, viewer, Address(benchmark), limit=None, ids=ids)
    if not found.submissions:
        raise NotFoundError("This receipt has no submission that you may see.")
    pending = sum(each["status"] in _PENDING for each in found.submissions)
    page = render_template(
        "submissions/receipt.html",
        benchmark=info,
        submissions=found.submissions[::-1],
        pending=pending,
    )
    return refreshing(page, while_=pending > 0)


@blueprint.get("/b/<benchmark>/-/submissions")
def mine(benchmark: str) -> Response:
    """A team's own; for organisers, everyone's."""
    database, viewer = current_database(), current_viewer()
    info = describe_benchmark(database, viewer, benchmark)
    require_user(viewer)
    if not info.role.is_member:
        raise ForbiddenError(f"You are not a member of {benchmark}. Join it on its page first.")
    number = page_number()
    found = queries.list_submissions(
        database,
        viewer,
        Address(benchmark),
        mine=not info.role.is_organiser,
        offset=(number - 1) * PAGE_SIZE,
        limit=PAGE_SIZE,
    )
    pending = any(each["status"] in _PENDING for each in found.submissions)
    page = render_template(
        "submissions/submissions.html",
        benchmark=info,
        allowances=list_allowances(database, viewer, benchmark),
        submissions=found.submissions,
        number=number,
        pages=math.ceil(found.total / PAGE_SIZE),
        pending=pending,
    )
    return refreshing(page, while_=pending)


@blueprint.get("/submissions/<int:submission_id>")
def submission(submission_id: int) -> Response:
    context = _context_of(submission_id)
    page = render_template("submissions/submission.html", **context)
    return refreshing(page, while_=context["pending"])


@blueprint.post("/submissions/<int:submission_id>/notes")
def annotate(submission_id: int) -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        note, link = field("note").strip(), field("link").strip()
        edit.annotate_submission(
            current_database(), current_viewer(), submission_id, note, link, _fields()
        )
        return success("The note and link are saved.", ".submission", submission_id=submission_id)

    return form_page("submissions/submission.html", act, **_context_of(submission_id))


def _context_of(submission_id: int) -> dict[str, Any]:
    database, viewer = current_database(), current_viewer()
    found = queries.get_submission(database, viewer, submission_id)
    address = Address(
        found["benchmark"], found["dataset"], found["split"], found["phase"], found["part"]
    )
    board = open_board(database, viewer, address, own=True).board if found["row"] else None
    return {
        "benchmark": describe_benchmark(database, viewer, found["benchmark"]),
        "submission": found,
        "board": board,
        "allowances": list_allowances(database, viewer, address.benchmark),
        "pending": found["status"] in _PENDING,
    }


@blueprint.get("/submissions/<int:submission_id>/file")
def file(submission_id: int) -> Response:
    return attachment(
        queries.download_submission(current_database(), current_viewer(), submission_id)
    )


@blueprint.post("/submissions/<int:submission_id>/withdraw")
def withdraw(submission_id: int) -> ResponseReturnValue:
    edit.withdraw_submission(current_database(), current_viewer(), submission_id, field("reason"))
    return success("The submission is withdrawn.", ".submission", submission_id=submission_id)


@blueprint.post("/submissions/<int:submission_id>/select")
def select(submission_id: int) -> ResponseReturnValue:
    edit.select_submission(current_database(), current_viewer(), submission_id, field("reason"))
    return success("The selection is saved.", ".submission", submission_id=submission_id)


def _every_target(benchmark: BenchmarkInfo, dataset: DatasetInfo) -> list[Target]:
    phases = [phase for phase in benchmark.phases if dataset.name in phase.datasets]
    in_phases: list[Target] = [(phase.split, phase.name) for phase in phases]
    others = [split.name for split in dataset.splits if split.name not in dict(in_phases)]
    return in_phases + [(split, None) for split in others]


def _as_choices(targets: list[Target]) -> list[tuple[str, str]]:
    """Each once, and the training split last, since it is seldom the one meant."""
    ordered = sorted(dict.fromkeys(targets), key=lambda target: target[0] == TRAINING_SPLIT)
    return [
        (f"{split}/{phase}", f"{split}, in the phase {phase}") if phase else (split, split)
        for split, phase in ordered
    ]


def _flags_for(targets: list[Target], allowances: list[Allowance]) -> str:
    """What `submit` must be told to reach the form's first choice."""
    usual = {each.split for each in allowances if each.phase or each.split != TRAINING_SPLIT}
    if not targets or len(usual) == 1:
        return ""
    split, phase = min(targets, key=lambda target: target[0] == TRAINING_SPLIT)
    is_closed = phase and not allowances
    return f" --split {split}" + (f" --phase {phase}" if is_closed else "")


def _controls(section: Section) -> list[dict[str, Any]]:
    """What the template needs to draw each field: its part of the JSON schema, and its name."""
    properties = _schema()["properties"]
    return [
        {"name": name, **properties[name], **properties[name].get("anyOf", [{}])[0]}
        for name in UploadFields.in_section(section)
    ]


def _fields() -> dict[str, str]:
    boxes = (name for name in request.form if name.startswith("field."))
    return {name.removeprefix("field."): field(name).strip() for name in boxes}


def _upload() -> Upload:
    texts: dict[str, Any] = {name: field(name).strip() for name in UploadFields.model_fields}
    texts["split"], _, texts["phase"] = field("target").partition("/")
    for name, text in texts.items():
        if Upload.container(name) is dict:
            texts[name] = parse_params(filter(str.strip, text.splitlines()))
        elif Upload.container(name) is tuple:
            texts[name] = tuple(filter(str.strip, text.split(",")))
    # A box that is left empty keeps what the system has.
    texts["fields"] = {name: text for name, text in _fields().items() if text}
    if field("held") and not request.files.get("file"):
        file = held_file(current_database(), current_viewer(), field("held"))
        return Upload.from_texts(file, texts)
    return Upload.from_texts(sent_file("file"), texts)
