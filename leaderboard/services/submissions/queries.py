"""Submissions as one viewer may see them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from leaderboard.errors import ForbiddenError, NotFoundError
from leaderboard.formats.sources import File
from leaderboard.services.boards.builder import current
from leaderboard.services.boards.queries import open_board
from leaderboard.services.core.access import (
    Access,
    SealedError,
    Viewer,
    find_access,
    open_benchmark,
    require_user,
)
from leaderboard.services.core.address import Address
from leaderboard.services.core.fields import answers_to
from leaderboard.services.core.location import find_split, usual_part
from leaderboard.services.core.phases import marks_of
from leaderboard.services.queue.jobs import find_job
from leaderboard.services.scoring.config import ScoringConfig
from leaderboard.services.scoring.snapshot import read_scored_files, run_file_of
from leaderboard.services.submissions.eligibility import describe_quota
from leaderboard.services.submissions.schema import StandingFile, SubmissionData
from leaderboard.services.submissions.standing import Standings
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.people import Team, User
from leaderboard.storage.models.site import Job
from leaderboard.storage.models.submissions import (
    Selection,
    StoredReading,
    StoredResult,
    Submission,
    System,
    Variant,
)

_MAX_ID = 2**63


@dataclass(frozen=True)
class SubmissionList:
    submissions: list[SubmissionData]
    total: int


def open_submission(
    session: Session, viewer: Viewer, submission_id: int
) -> tuple[Access, Submission]:
    """One that the viewer may not see is refused just as one that does not exist."""
    submission = session.get(Submission, submission_id) if 0 < submission_id < _MAX_ID else None
    access = submission and find_access(session, viewer, submission.split.dataset.benchmark)
    if submission and access and access.sees_submission(submission):
        return access, submission
    if not viewer.is_admin:
        require_user(viewer)
    raise NotFoundError(f"There is no submission {submission_id} that you may see.")


def get_submission(database: Database, viewer: Viewer, submission_id: int) -> SubmissionData:
    with database.read() as session:
        access, submission = open_submission(session, viewer, submission_id)
        describer = _Describer(access, [submission], None)
        data = describer.describe(submission)
        data["standing"] = describer.standing_beside(submission)
        data["quota"] = describe_quota(access, submission)
        if job_id := find_job(session, submission.id):
            job = session.get_one(Job, job_id)
            data["progress"] = job.progress if submission.status == "running" else None
            data["output"] = job.output if access.role.is_organiser else None
        if access.answers_for(submission.variant.system):
            key = run_file_of(submission).reading_key(submission.split.dataset.design["task"])
            data["reading"] = session.scalar(select(StoredReading.line).filter_by(key=key)) or None
    if data["scores"] is not None and data["curve"] is None:
        address = Address(
            data["benchmark"], data["dataset"], data["split"], data["phase"], data["part"]
        )
        # It has no row once it is withdrawn, and a baseline's latest board may still be sealed.
        with suppress(NotFoundError, SealedError):
            data["row"] = open_board(database, viewer, address, own=True).row(data["row_id"])
    return data


def list_submissions(
    database: Database,
    viewer: Viewer,
    address: Address,
    mine: bool = False,
    offset: int = 0,
    limit: int | None = 50,
    ids: Sequence[int] | None = None,
) -> SubmissionList:
    """Newest first, which is the one order that says nothing about scores."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        if address.dataset:
            datasets = [access.dataset(address.dataset)]
        else:
            access.load_splits()
            datasets = access.benchmark.datasets
        splits = [split for dataset in datasets for split in dataset.splits]
        if address.split is not None:
            splits = [s for s in splits if s.name == address.split] or [
                find_split(datasets[0], address.split)
            ]
        query = (
            select(Submission)
            .where(Submission.split_id.in_([split.id for split in splits]))
            .options(
                joinedload(Submission.variant)
                .joinedload(Variant.system)
                .joinedload(System.baseline)
            )
            .order_by(Submission.received_at.desc(), Submission.id.desc())
        )
        if address.phase is not None:
            query = query.filter_by(phase_id=access.phase(address.phase).id)
        if ids is not None:
            query = query.where(Submission.id.in_([each for each in ids if 0 < each < _MAX_ID]))
        if mine and not access.role.is_member:
            return SubmissionList([], 0)
        if mine:
            query = query.join(Variant).join(System).where(System.team_id == access.role.team_id)
        visible = [each for each in session.scalars(query) if access.sees_submission(each)]
        page = visible[offset:][:limit]
        return SubmissionList(describe_submissions(access, page, address.part), len(visible))


def download_submission(database: Database, viewer: Viewer, submission_id: int) -> File:
    with database.read() as session:
        access, submission = open_submission(session, viewer, submission_id)
        if not access.answers_for(submission.variant.system):
            require_user(viewer)
            raise ForbiddenError("Only its team and the organisers may download a submission.")
        return File(submission.file_name, load_blob(session, submission.blob))


def describe_submissions(
    access: Access, submissions: Sequence[Submission], part: str | None = None
) -> list[SubmissionData]:
    """Those that the viewer may see, with the scores that the viewer may see."""
    visible = [each for each in submissions if access.sees_submission(each)]
    describer = _Describer(access, visible, part)
    return [describer.describe(each) for each in visible]


@dataclass(frozen=True)
class _Describer:
    """Asks the database once for what all the submissions need."""

    access: Access
    submissions: list[Submission]
    part: str | None

    def describe(self, submission: Submission) -> SubmissionData:
        system, split = submission.variant.system, submission.split
        is_own, part = self.access.answers_for(system), self._part_of(submission)
        sealed = not self.access.sees_score(submission, part)
        is_ladder = self.access.feedback(split, submission.phase, part) == "ladder"
        is_scored, is_withdrawn = submission.status == "scored", submission.withdrawn_at is not None
        is_superseded = is_scored and not is_withdrawn and submission.id not in self._current
        is_selected = (submission.phase_id, submission.variant_id) in self._selected
        standing = self._standings.beside(submission)
        is_pending = submission.status in ("queued", "running") and not is_withdrawn
        return SubmissionData(
            id=submission.id,
            status=submission.status,
            error=submission.error if is_own else None,
            progress=None,
            output=None,
            benchmark=self.access.benchmark.name,
            dataset=split.dataset.name,
            split=split.name,
            phase=submission.phase.name if submission.phase else None,
            system=system.name,
            team=self._teams.get(system.team_id),
            kind=system.kind,
            row_id=submission.variant_id,
            user=self._users.get(submission.user_id) if is_own else None,
            file_name=submission.file_name,
            received=submission.received_at.isoformat(),
            seed=submission.seed,
            fold=submission.fold,
            repeat=submission.repeat,
            params=submission.variant.params,
            fields=answers_to(self.access.benchmark.fields, system.fields),
            tags=submission.tags,
            note=submission.note,
            link=submission.link,
            commit=submission.commit,
            run_seconds=submission.run_seconds,
            memory_mb=submission.memory_mb,
            curve=submission.curve,
            reading=None,
            notices=submission.notices if is_own else [],
            superseded=is_superseded,
            withdrawn=is_withdrawn,
            marks=list(marks_of(self.access.session, submission)),
            hidden=submission.hidden or system.hidden,
            selected=is_own and is_selected and (is_pending or submission.id in self._current),
            stands=standing.includes(submission) if standing and not is_pending else None,
            standing=None,
            sealed=sealed,
            withheld=is_scored and sealed and is_ladder,
            part=part,
            scores=self._scores.get(self._key_of(submission)) if is_scored and not sealed else None,
            row=None,
            quota=None,
            retry=False,
        )

    def standing_beside(self, submission: Submission) -> list[StandingFile] | None:
        standing = self._standings.beside(submission)
        if standing is None or standing.files is None:
            return None
        return [
            StandingFile(id=each.id, system=each.variant.system.name, file_name=each.file_name)
            for each in standing.files
        ]

    @cached_property
    def _standings(self) -> Standings:
        return Standings(self.access)

    def _part_of(self, submission: Submission) -> str | None:
        if self.part in submission.split.gold.parts:
            return self.part
        return usual_part(submission.split, submission.phase)

    def _key_of(self, submission: Submission) -> str:
        run = (run_file_of(submission),)
        return self._configs[submission.split].result_key(run, self._part_of(submission))

    @cached_property
    def _configs(self) -> dict[Split, ScoringConfig]:
        return {
            split: ScoringConfig.of(split) for split in {each.split for each in self.submissions}
        }

    @cached_property
    def _scores(self) -> dict[str, dict[str, float | None]]:
        query = select(StoredResult.key, StoredResult.scores)
        query = query.where(StoredResult.split_id.in_([split.id for split in self._configs]))
        if len(self.submissions) == 1:
            query = query.filter_by(key=self._key_of(self.submissions[0]))
        return dict(self.access.session.execute(query).all())

    @cached_property
    def _current(self) -> set[int]:
        baselines = {each.variant_id for each in self.submissions if each.variant.system.baseline}
        rows = defaultdict(list)
        for split in self._configs:
            for each in read_scored_files(
                self.access.session, split, rows={s.variant_id for s in self.submissions}
            ):
                phase_id = None if each.row_id in baselines else each.phase_id
                rows[split.id, each.row_id, phase_id].append(each)
        return {each.id for files in rows.values() for each in current(files)}

    @cached_property
    def _selected(self) -> set[tuple[int | None, int]]:
        phase_ids = [phase.id for phase in self.access.benchmark.phases]
        query = select(Selection.phase_id, Selection.variant_id).where(
            Selection.phase_id.in_(phase_ids)
        )
        return {(phase, row) for phase, row in self.access.session.execute(query)}

    @cached_property
    def _teams(self) -> dict[int | None, str]:
        query = select(Team.id, Team.name).filter_by(benchmark_id=self.access.benchmark.id)
        return dict(self.access.session.execute(query).all())

    @cached_property
    def _users(self) -> dict[int | None, str]:
        query = select(User.id, User.name).where(User.id.in_({s.user_id for s in self.submissions}))
        return dict(self.access.session.execute(query).all())
