"""A benchmark as one zip, or a corrected gold: previewed first, and applied once confirmed."""

import posixpath
import re
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import delete

from leaderboard.errors import ConflictError, InputError
from leaderboard.formats.folders import unzip
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import Outcome, StaleError, apply_plan, preview_plan
from leaderboard.services.benchmarks.document import Document
from leaderboard.services.benchmarks.edit import plan_correction
from leaderboard.services.benchmarks.load import (
    BUNDLE_FILE,
    USUAL_NAME,
    Approved,
    Archive,
    load_table,
    open_archive,
)
from leaderboard.services.benchmarks.plans import Plan
from leaderboard.services.core.access import (
    Viewer,
    find_benchmark,
    open_as_organiser,
    require_admin,
    require_organiser,
)
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import require_reason
from leaderboard.services.scoring.config import design_of
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Draft

_DRAFT_LIFE = timedelta(days=1)


@dataclass(frozen=True)
class Preview:
    draft: str
    outcome: Outcome


def require_uploader(database: Database, viewer: Viewer, benchmark: str | None) -> None:
    """An organiser may change their own benchmark; only an administrator may upload any."""
    if benchmark is None:
        require_admin(viewer)
    else:
        with database.read() as session:
            open_as_organiser(session, viewer, benchmark)


def preview_upload(
    database: Database,
    viewer: Viewer,
    archive: File,
    *,
    benchmark: str | None = None,
    reason: str = "",
    is_correction: bool = False,
) -> Preview:
    """Check the whole zip, say what it would change, and keep it for `confirm_upload`."""
    require_uploader(database, viewer, benchmark)
    plan = _load_zip(database, viewer, archive, benchmark)
    if benchmark is not None and plan.name != benchmark:
        raise InputError(
            f"{archive.name} describes the benchmark {plan.name!r}, not {benchmark!r}. "
            "Check the `name` in its benchmark file."
        )
    if is_correction:
        require_reason(reason)
    draft = Draft(reason=reason, is_correction=is_correction)
    return _preview(database, viewer, plan, archive, draft)


def preview_document(
    database: Database, viewer: Viewer, document: Document, reason: str
) -> Preview:
    """What a form wrote goes the way of an uploaded zip."""
    name = document.keys["name"] if document.revision else None
    try:
        preview = preview_upload(database, viewer, document.zipped(), benchmark=name, reason=reason)
    except InputError as error:
        raise error.reworded(re.sub(rf"(?m)^{USUAL_NAME}[,:] ", "", str(error))) from None
    if preview.outcome.revision != document.revision:
        raise StaleError(document.keys["name"])
    return preview


def preview_correction(
    database: Database, viewer: Viewer, address: Address, gold: File, reason: str
) -> Preview:
    """Say what a split's corrected gold would change, and keep it for `confirm_upload`."""
    plan = plan_correction(database, viewer, address, gold)
    require_reason(reason)
    split = f"{address.benchmark}/{address.dataset}/{address.split}"
    draft = Draft(reason=reason, is_correction=True, split=split)
    return _preview(database, viewer, plan, gold, draft)


def _preview(database: Database, viewer: Viewer, plan: Plan, file: File, draft: Draft) -> Preview:
    outcome = preview_plan(database, viewer, plan, draft.reason if draft.is_correction else None)
    if outcome.changes and not outcome.created:
        require_reason(draft.reason)
    draft.key, draft.user_id, draft.revision = uuid4().hex, viewer.user_id, outcome.revision
    draft.file_name, draft.data = file.name, file.data
    with database.write() as session:
        # One draft a person, so that previews cannot fill the disk.
        is_stale = (Draft.user_id == viewer.user_id) | (Draft.created_at < now() - _DRAFT_LIFE)
        session.execute(delete(Draft).where(is_stale))
        session.add(draft)
    return Preview(draft.key, outcome)


def confirm_upload(database: Database, viewer: Viewer, key: str, unseal: bool = False) -> Outcome:
    with database.read() as session:
        draft = session.get(Draft, key) if key.isalnum() else None
        if draft is None or draft.user_id != viewer.user_id:
            raise ConflictError("This preview was applied or replaced. Upload the file again.")
        file = File(draft.file_name, draft.data)
    if draft.split:
        plan = plan_correction(database, viewer, Address(*draft.split.split("/")), file)
    else:
        plan = _load_zip(database, viewer, file)
    correction = draft.reason if draft.is_correction else None
    outcome = apply_plan(database, viewer, plan, correction, draft.reason, draft.revision, unseal)
    with database.write() as session:
        session.execute(delete(Draft).filter_by(key=key))
    return outcome


def _load_zip(
    database: Database, viewer: Viewer, archive: File, benchmark: str | None = None
) -> Plan:
    if not archive.data.startswith(b"PK"):
        raise InputError(
            f"{archive.name} is no zip. Zip the benchmark file together with its data."
        )
    files = unzip(archive)
    if BUNDLE_FILE in map(posixpath.basename, files):
        raise InputError(
            f"{archive.name} is a Codabench bundle, which holds a program to run. Only "
            "`leaderboard add` on the server may add one; ask an administrator."
        )
    table, name, source = open_archive(archive.name, Archive(files))
    return load_table(
        table, name, source, _approved_code(database, viewer, benchmark or table.name)
    )


def _approved_code(database: Database, viewer: Viewer, name: str) -> Approved:
    approved: dict[str, list[str | File]] = {}
    with database.read() as session:
        if (benchmark := find_benchmark(session, name)) is None:
            return approved
        require_organiser(session, viewer, benchmark.id)
        for dataset in benchmark.datasets:
            files = (file for split in dataset.splits for file in split.gold.files)
            programs = {(file["name"], file["blob"]) for file in files if file["role"] == "scorer"}
            approved[dataset.name] = [
                *design_of(dataset).metrics,
                *(File(file_name, load_blob(session, blob)) for file_name, blob in programs),
            ]
    return approved
