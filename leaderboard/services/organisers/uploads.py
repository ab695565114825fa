"""A benchmark as one zip, or a corrected gold: previewed first, and applied once confirmed."""

import posixpath
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import delete

from leaderboard.errors import ConflictError, InputError
from leaderboard.formats.folders import unzip
from leaderboard.formats.problems import listed
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import Outcome, apply_plan, preview_plan
from leaderboard.services.benchmarks.edit import plan_correction
from leaderboard.services.benchmarks.load import BUNDLE_FILE, Archive, load_plan
from leaderboard.services.benchmarks.plans import Plan
from leaderboard.services.core.access import Viewer, open_as_organiser, require_admin
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import require_reason
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Draft

USUAL_NAME = "benchmark.toml"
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
    plan = _load_zip(archive)
    if benchmark is not None and plan.name != benchmark:
        raise InputError(
            f"{archive.name} describes the benchmark {plan.name!r}, not {benchmark!r}. "
            "Check the `name` in its benchmark file."
        )
    if is_correction:
        require_reason(reason)
    draft = Draft(reason=reason, is_correction=is_correction)
    return _preview(database, viewer, plan, archive, draft)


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
        plan = _load_zip(file)
    correction = draft.reason if draft.is_correction else None
    outcome = apply_plan(database, viewer, plan, correction, draft.reason, draft.revision, unseal)
    with database.write() as session:
        session.execute(delete(Draft).filter_by(key=key))
    return outcome


def _load_zip(archive: File) -> Plan:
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
    folder, name = posixpath.split(_find_benchmark_file(archive.name, list(files)))
    members = Archive(files, folder)
    return load_plan(members.read(name), members)


def _find_benchmark_file(archive_name: str, names: list[str]) -> str:
    shown = [name for name in names if not posixpath.basename(name).startswith(".")]
    candidates = [name for name in shown if name.lower().endswith(".toml")]
    if not candidates:
        raise InputError(
            f"{archive_name} holds no .toml file. Zip the folder with the benchmark file and its "
            "data; `leaderboard init` writes one to start from."
        )
    candidates = [
        name for name in candidates if posixpath.basename(name) == USUAL_NAME
    ] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{archive_name} holds several benchmark files ({listed(candidates)}). "
            f"Name exactly one of them {USUAL_NAME}."
        )
    return candidates[0]
