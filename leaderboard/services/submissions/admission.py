"""The one way in for a prediction file, from page, API and command alike."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core.access import Access, Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_act
from leaderboard.services.core.phases import marks_of, open_phases
from leaderboard.services.core.systems import (
    ensure_system,
    ensure_variant,
    find_variant,
    lock_datasets,
)
from leaderboard.services.queue.jobs import enqueue, find_job
from leaderboard.services.queue.runner import complete_job
from leaderboard.services.scoring.config import (
    RunFile,
    ScoringConfig,
    StoredGold,
    design_of,
    system_layout,
)
from leaderboard.services.scoring.readings import store_readings
from leaderboard.services.scoring.scorer import SplitScorer, admissible_golds
from leaderboard.services.scoring.snapshot import run_file_of
from leaderboard.services.submissions.eligibility import (
    ClosedError,
    Destination,
    find_destination,
    find_open_phase,
    require_quota,
)
from leaderboard.services.submissions.fields import set_fields
from leaderboard.services.submissions.queries import get_submission
from leaderboard.services.submissions.rates import count_check, counting_refusal
from leaderboard.services.submissions.refusals import worded_for_sender
from leaderboard.services.submissions.room import room_of
from leaderboard.services.submissions.schema import CheckData, SubmissionData
from leaderboard.services.submissions.standing import make_last
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.blobs import PackedBlob, blob_key, pack_blob, store_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Dataset, Phase, Split
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.submissions import Baseline, Submission, System, Variant


@dataclass(frozen=True)
class Receipt:
    id: int
    status: str
    job_id: int | None  # None for a retry of a file that never needed one.
    retry: bool = False


@dataclass(frozen=True)
class Permit:
    """An upload that the rules allow, with all that it takes to read it outside a transaction."""

    address: Address  # With its dataset and split spelt out.
    upload: Upload
    at: datetime
    dataset_id: int
    phase: str | None
    file: RunFile
    earlier: Submission | None  # What this upload is a retry of.
    scorer: SplitScorer
    golds: dict[int, StoredGold]


@dataclass(frozen=True)
class Admission:
    """An upload that has been read, but is not stored yet."""

    permit: Permit
    blob: PackedBlob
    gold_version_id: int
    notices: list[str]


@dataclass(frozen=True)
class _Ruling:
    access: Access
    destination: Destination
    phase: Phase | None
    file: RunFile
    earlier: Submission | None


def check_submission(
    database: Database, viewer: Viewer, address: Address, upload: Upload
) -> CheckData:
    """Refuses all that admission would, except a spent quota. Stores nothing."""
    count_check(database, viewer, address)
    with worded_for_sender(database, viewer, address, upload):
        with database.read() as session:
            access = open_benchmark(session, viewer, address.benchmark)
            permit = permit_upload(database, access, address, upload, access.at, is_check=True)
        return check_file(permit)


def admit_submission(
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
    received_at: datetime | None = None,
) -> Receipt:
    """Store the file and the promise to score it, or refuse and store nothing.

    `received_at` decides the phase and the quota's day, however long the rest takes.
    """
    at = received_at or now()
    with (
        counting_refusal(database, viewer, address),
        worded_for_sender(database, viewer, address, upload),
    ):
        # The rules are asked twice: first so that a refusal costs no parsing, then under the lock.
        with database.read() as session:
            access = open_benchmark(session, viewer, address.benchmark)
            permit = permit_upload(database, access, address, upload, at)
        admission = prepare_admission(permit)
        with database.write() as session:
            lock_datasets(session, permit.dataset_id)
            access = open_benchmark(session, viewer, address.benchmark)
            receipt, changed = store_admission(access, admission)
        refresh_boards(database, changed)
    return receipt


def submit_and_score(
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
    received_at: datetime | None = None,
) -> SubmissionData:
    """Admit a file and run its job in this process."""
    receipt = admit_submission(database, viewer, address, upload, received_at)
    if receipt.job_id is not None:
        complete_job(database, receipt.job_id)
    return {**get_submission(database, viewer, receipt.id), "retry": receipt.retry}


def permit_upload(
    database: Database,
    access: Access,
    address: Address,
    upload: Upload,
    at: datetime,
    is_check: bool = False,
) -> Permit:
    blob = blob_key(upload.file.data)
    ruling = _rule(access, address, upload, blob, at, is_check)
    split = ruling.destination.split
    config, room = ScoringConfig.of(split), room_of(access.session, split)
    return Permit(
        address=Address(address.benchmark, split.dataset.name, split.name, address.phase),
        upload=upload,
        at=at,
        dataset_id=split.dataset_id,
        phase=ruling.phase.name if ruling.phase else None,
        file=ruling.file,
        earlier=ruling.earlier,
        scorer=SplitScorer(database, config, unstored={blob: upload.file.data}, room=room),
        golds=admissible_golds(split),
    )


def check_file(permit: Permit) -> CheckData:
    _, read = permit.scorer.fit(permit.file, permit.golds)
    return CheckData(
        status="valid",
        benchmark=permit.address.benchmark,
        dataset=str(permit.address.dataset),
        split=str(permit.address.split),
        phase=permit.phase,
        reading=read.reading,
        notices=[*read.notices, *permit.upload.notices],
    )


def prepare_admission(permit: Permit) -> Admission:
    """The slow half, which stores nothing."""
    upload = permit.upload
    if permit.earlier:
        gold_version_id, notices = permit.earlier.gold_version_id, permit.earlier.notices
    else:
        gold_version_id, read = permit.scorer.fit(permit.file, permit.golds)
        notices = [*read.notices, *upload.notices]
    return Admission(
        permit, pack_blob(upload.file.data, upload.file.name), gold_version_id, notices
    )


def store_admission(access: Access, admission: Admission) -> tuple[Receipt, list[int]]:
    """`access` was opened under the dataset's lock. Also returns the splits that are due."""
    session, permit = access.session, admission.permit
    ruling = _rule(access, permit.address, permit.upload, admission.blob.sha256, permit.at)
    upload, destination = permit.upload, ruling.destination
    dataset = destination.split.dataset
    system = ensure_system(session, dataset, destination.team_id, destination.name)
    notices = admission.notices + _other_rows_change_kind(session, system, destination.kind, upload)
    changed = set(_give_kind(access, dataset, system, destination.kind))
    changed.update(set_fields(access, system, upload.fields))
    if upload.ablation_of and system.baseline:
        system.baseline.ablation_of = upload.ablation_of.strip()
    if earlier := ruling.earlier:
        changed.update(_resend(ruling, earlier, upload, permit.at))
        receipt = Receipt(earlier.id, earlier.status, find_job(session, earlier.id), retry=True)
    else:
        store_blob(session, admission.blob)
        store_readings(session, permit.scorer.readings)
        receipt = _add_submission(ruling, system, admission, notices)
    return receipt, sorted(changed)


def _rule(
    access: Access,
    address: Address,
    upload: Upload,
    blob: str,
    at: datetime,
    is_check: bool = False,
) -> _Ruling:
    """A check is never a retry, and needs no quota."""
    session, destination = access.session, find_destination(access, address, upload, at)
    file = _run_file(destination.split, upload, blob)
    try:
        phase = find_open_phase(access, destination, upload.phase or address.phase, at)
    except ClosedError:
        # The answer to an upload in the last second may have been lost on its way.
        if not is_check and (earlier := _find_earlier(session, destination, upload, file, None)):
            return _Ruling(access, destination, earlier.phase, file, earlier)
        raise
    if is_check:
        return _Ruling(access, destination, phase, file, None)
    earlier = _find_earlier(session, destination, upload, file, phase)
    if phase and not earlier and not access.role.is_organiser:
        require_quota(session, destination.split, phase, destination.team_id, at)
    return _Ruling(access, destination, phase, file, earlier)


def _run_file(split: Split, upload: Upload, blob: str) -> RunFile:
    gold = StoredGold.of(split.gold)
    column = upload.layout.get("system_column", gold.options.system_column)
    layout = upload.layout | system_layout(design_of(split.dataset), upload.system, column)
    return gold.admit(upload.file.name, blob, layout, upload.fold, upload.repeat)


def _find_earlier(
    session: Session, destination: Destination, upload: Upload, file: RunFile, phase: Phase | None
) -> Submission | None:
    """The same file of the same run in this phase. Without a phase, only the run's latest is."""
    variant = (
        find_variant(session, destination.system, upload.params) if destination.system else None
    )
    if variant is None:
        return None
    of_run = (
        select(Submission)
        .filter_by(variant_id=variant.id, split_id=destination.split.id, withdrawn_at=None)
        .filter_by(seed=upload.seed, repeat=file.repeat, curve=upload.curve)
        .where(Submission.status != "failed")
        .order_by(Submission.sent_at.desc(), Submission.id.desc())
    )
    if phase is not None:
        of_run = of_run.filter_by(phase_id=phase.id)
    if file.fold is not None:
        of_run = of_run.where((Submission.fold == file.fold) | Submission.fold.is_(None))
    sent = (file.blob, file.fold, file.layout)
    files = session.scalars(of_run if phase else of_run.limit(1)).all()
    return next((f for f in files if (f.blob, f.fold, run_file_of(f).layout) == sent), None)


def _resend(ruling: _Ruling, earlier: Submission, upload: Upload, at: datetime) -> list[int]:
    """A retry's note and link are kept. Until the deadline, its file is the team's last again."""
    session, destination = ruling.access.session, ruling.destination
    earlier.note, earlier.link = upload.note or earlier.note, upload.link or earlier.link
    is_in_time = earlier.phase in open_phases(session, destination.split, destination.team_id, at)
    return make_last(session, earlier, at) if is_in_time else []


def _other_rows_change_kind(
    session: Session, system: System, kind: str, upload: Upload
) -> list[str]:
    if kind == system.kind:
        return []
    rows = session.scalars(select(Variant).filter_by(system_id=system.id))
    if not set(rows) - {find_variant(session, system, upload.params)}:
        return []
    return [
        f"A kind belongs to the whole system, so the rows of {system.name} with other params are "
        f"now of the kind {kind} too. To undo that, submit one again with --kind {system.kind}."
    ]


def _give_kind(access: Access, dataset: Dataset, system: System, kind: str) -> list[int]:
    """Returns the splits whose boards this changes."""
    if kind == system.kind:
        return []
    if kind == "entry":
        system.baseline = None
    else:
        system.baseline = system.baseline or Baseline(kind=kind)
        system.baseline.kind = kind
    detail = f"{system.name} on {dataset.name} is now of the kind {kind}."
    record_act(access, "set kind", detail)
    return mark_changed(access.session, dataset.splits)


def _add_submission(
    ruling: _Ruling, system: System, admission: Admission, notices: list[str]
) -> Receipt:
    access, destination, phase = ruling.access, ruling.destination, ruling.phase
    session, upload, file = access.session, admission.permit.upload, admission.permit.file
    is_own = destination.team_id in (None, access.role.team_id)
    submission = Submission(
        variant_id=ensure_variant(session, system, upload.params).id,
        split_id=destination.split.id,
        phase_id=phase.id if phase else None,
        user_id=access.viewer.user_id,
        by_organiser=is_own and access.role.is_organiser and phase is not None,
        received_at=admission.permit.at,
        file_name=file.name,
        blob=file.blob,
        gold_version_id=admission.gold_version_id,
        layout=file.layout,
        notices=notices,
        seed=upload.seed,
        fold=file.fold,
        repeat=file.repeat,
        curve=upload.curve,
        tags=sorted({tag.strip() for tag in upload.tags} - {""}),
        note=upload.note or None,
        link=upload.link or None,
        commit=upload.commit or None,
        run_seconds=upload.run_seconds,
        memory_mb=upload.memory_mb,
    )
    session.add(submission)
    session.flush()
    named = f"Submission {submission.id}: {system.name}"
    if phase and submission.by_organiser:
        marks = " ".join(marks_of(session, submission))
        record_act(access, "submit", f"{named} in {phase.name}, {marks}.", upload.reason)
    elif not is_own:
        team = session.get_one(Team, destination.team_id)
        record_act(access, "submit for a team", f"{named} of {team.name}.", upload.reason)
    job_id = enqueue(session, submission.id, access.benchmark.id)
    return Receipt(submission.id, submission.status, job_id)
