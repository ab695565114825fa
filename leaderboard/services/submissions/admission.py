"""The one way in for a prediction file, from page, API and command alike."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core.access import Access, Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_event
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
class Admission:
    """An upload that was allowed and has been read, but is not stored yet."""

    viewer: Viewer
    address: Address
    upload: Upload
    at: datetime
    dataset_id: int
    blob: PackedBlob
    file: RunFile
    scorer: SplitScorer
    gold_version_id: int
    notices: list[str]


@dataclass(frozen=True)
class _Ruling:
    access: Access
    destination: Destination
    phase: Phase | None
    file: RunFile
    earlier: Submission | None  # What this upload is a retry of.


def check_submission(
    database: Database, viewer: Viewer, address: Address, upload: Upload
) -> CheckData:
    """Refuses all that admission would, except a spent quota. Stores nothing."""
    count_check(database, viewer, address)
    return check_file(database, viewer, address, upload)


@worded_for_sender
def check_file(database: Database, viewer: Viewer, address: Address, upload: Upload) -> CheckData:
    blob = blob_key(upload.file.data)
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        destination = find_destination(access, address, upload, access.at)
        phase = find_open_phase(access, destination, upload.phase or address.phase, access.at)
        file = _run_file(destination.split, upload, blob)
        dataset, golds = destination.split.dataset.name, admissible_golds(destination.split)
        scorer = _scorer(database, session, destination.split, upload, blob)
    _, read = scorer.fit(file, golds)
    return CheckData(
        status="valid",
        benchmark=address.benchmark,
        dataset=dataset,
        split=destination.split.name,
        phase=phase.name if phase else None,
        reading=read.reading,
        notices=[*read.notices, *upload.notices],
    )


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
    with counting_refusal(database, viewer, address):
        return _admit(database, viewer, address, upload, received_at or now())


@worded_for_sender
def _admit(
    database: Database, viewer: Viewer, address: Address, upload: Upload, at: datetime
) -> Receipt:
    admission = prepare_admission(database, viewer, address, upload, at)
    with database.write() as session:
        lock_datasets(session, admission.dataset_id)
        receipt, changed = store_admission(session, admission)
    refresh_boards(database, changed)
    return receipt


def prepare_admission(
    database: Database, viewer: Viewer, address: Address, upload: Upload, at: datetime
) -> Admission:
    """The slow half, which stores nothing."""
    blob = blob_key(upload.file.data)
    # The rules are asked twice: first so that a refusal costs no parsing, then under the lock.
    with database.read() as session:
        ruling = _rule(session, viewer, address, upload, blob, at)
        split = ruling.destination.split
        scorer, golds = _scorer(database, session, split, upload, blob), admissible_golds(split)
        address = Address(address.benchmark, split.dataset.name, split.name, address.phase)
    if ruling.earlier:
        gold_version_id, notices = ruling.earlier.gold_version_id, ruling.earlier.notices
    else:
        gold_version_id, read = scorer.fit(ruling.file, golds)
        notices = [*read.notices, *upload.notices]
    return Admission(
        viewer,
        address,
        upload,
        at,
        split.dataset_id,
        pack_blob(upload.file.data, upload.file.name),
        ruling.file,
        scorer,
        gold_version_id,
        notices,
    )


def store_admission(session: Session, admission: Admission) -> tuple[Receipt, list[int]]:
    """Under the dataset's lock. Also returns the splits whose boards are due."""
    upload, blob, at = admission.upload, admission.blob, admission.at
    ruling = _rule(session, admission.viewer, admission.address, upload, blob.sha256, at)
    destination = ruling.destination
    system = ensure_system(
        session, destination.split.dataset, destination.team_id, destination.name
    )
    notices = [
        *admission.notices,
        *_other_rows_change_kind(session, system, destination.kind, upload),
    ]
    changed = _give_kind(ruling.access, destination.split.dataset, system, destination.kind)
    changed = sorted({*changed, *set_fields(ruling.access, system, upload.fields)})
    if upload.ablation_of and system.baseline:
        system.baseline.ablation_of = upload.ablation_of.strip()
    if earlier := ruling.earlier:
        changed = sorted({*changed, *_resend(ruling, earlier, upload, at)})
        receipt = Receipt(earlier.id, earlier.status, find_job(session, earlier.id), retry=True)
    else:
        store_blob(session, blob)
        store_readings(session, admission.scorer.readings)
        submission = _submission(upload, admission.file, received_at=at, notices=notices)
        submission.gold_version_id = admission.gold_version_id
        receipt = _add_submission(ruling, system, upload, submission)
    return receipt, changed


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


def _rule(
    session: Session, viewer: Viewer, address: Address, upload: Upload, blob: str, at: datetime
) -> _Ruling:
    access = open_benchmark(session, viewer, address.benchmark)
    destination = find_destination(access, address, upload, at)
    file = _run_file(destination.split, upload, blob)
    try:
        phase = find_open_phase(access, destination, upload.phase or address.phase, at)
    except ClosedError:
        # The answer to an upload in the last second may have been lost on its way.
        if earlier := _find_earlier(session, destination, upload, file, None):
            return _Ruling(access, destination, earlier.phase, file, earlier)
        raise
    earlier = _find_earlier(session, destination, upload, file, phase)
    if phase and not earlier and not access.role.is_organiser:
        require_quota(session, destination.split, phase, destination.team_id, at)
    return _Ruling(access, destination, phase, file, earlier)


def _scorer(
    database: Database, session: Session, split: Split, upload: Upload, blob: str
) -> SplitScorer:
    config, room = ScoringConfig.of(split), room_of(session, split)
    return SplitScorer(database, config, unstored={blob: upload.file.data}, room=room)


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
    record_event(access.session, access.viewer, dataset.benchmark_id, "set kind", detail=detail)
    return mark_changed(access.session, dataset.splits)


def _submission(
    upload: Upload, file: RunFile, received_at: datetime, notices: list[str]
) -> Submission:
    return Submission(
        received_at=received_at,
        file_name=file.name,
        blob=file.blob,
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


def _add_submission(
    ruling: _Ruling, system: System, upload: Upload, submission: Submission
) -> Receipt:
    access, destination = ruling.access, ruling.destination
    session, benchmark_id = access.session, access.benchmark.id
    submission.variant_id = ensure_variant(session, system, upload.params).id
    submission.split_id = destination.split.id
    submission.phase_id = ruling.phase.id if ruling.phase else None
    submission.user_id = access.viewer.user_id
    is_own = destination.team_id in (None, access.role.team_id)
    submission.by_organiser = is_own and access.role.is_organiser and ruling.phase is not None
    session.add(submission)
    session.flush()
    if ruling.phase and submission.by_organiser:
        marks = " ".join(marks_of(session, submission))
        detail = f"Submission {submission.id}: {system.name} in {ruling.phase.name}, {marks}."
        record_event(session, access.viewer, benchmark_id, "submit", upload.reason, detail)
    elif not is_own:
        team = session.get_one(Team, destination.team_id)
        detail = f"Submission {submission.id}: {system.name} of {team.name}."
        record_event(
            session, access.viewer, benchmark_id, "submit for a team", upload.reason, detail
        )
    return Receipt(submission.id, submission.status, enqueue(session, submission.id, benchmark_id))
