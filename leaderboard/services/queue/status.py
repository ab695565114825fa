"""The queue as a benchmark's organisers see it, and retrying what failed."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case, func, select

from leaderboard.errors import ConflictError, NotFoundError
from leaderboard.services.core.access import (
    Viewer,
    open_as_organiser,
)
from leaderboard.services.core.audit import record_event
from leaderboard.services.queue.health import check_queue
from leaderboard.services.queue.jobs import move_job
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.site import Job, JobStatus

_PAGE_SIZE = 100
# What needs an organiser comes first.
_ORDER = (JobStatus.FAILED, JobStatus.RUNNING, JobStatus.QUEUED, JobStatus.DONE)


@dataclass(frozen=True)
class JobInfo:
    id: int
    subject_id: int
    status: str
    attempts: int
    reason: str | None
    queued_at: datetime
    seconds: float | None


@dataclass(frozen=True)
class Queue:
    title: str
    counts: dict[str, int]
    stalled: bool
    jobs: list[JobInfo]
    page: int
    pages: int


def read_queue(database: Database, viewer: Viewer, benchmark_name: str, page: int = 1) -> Queue:
    with database.read() as session:
        benchmark = open_as_organiser(session, viewer, benchmark_name).benchmark
        ours = Job.benchmark_id == benchmark.id
        tally = select(Job.status, func.count()).where(ours).group_by(Job.status)
        counts: dict[str, int] = dict.fromkeys(_ORDER, 0)
        counts.update(session.execute(tally).all())
        pages = max(1, -(-sum(counts.values()) // _PAGE_SIZE))
        page = min(max(page, 1), pages)
        urgency = case(*((Job.status == status, place) for place, status in enumerate(_ORDER)))
        listed = select(Job).where(ours).order_by(urgency, Job.id.desc())
        jobs = session.scalars(listed.offset((page - 1) * _PAGE_SIZE).limit(_PAGE_SIZE)).all()
        stalled = check_queue(session, database.settings.lease_seconds).stalled
        return Queue(benchmark.title, counts, stalled, list(map(_describe, jobs)), page, pages)


def retry_job(database: Database, viewer: Viewer, benchmark_name: str, job_id: int) -> None:
    """Queue a failed job again. Its submission keeps the time at which it was received."""
    with database.write() as session:
        benchmark = open_as_organiser(session, viewer, benchmark_name).benchmark
        wanted = select(Job).filter_by(id=job_id, benchmark_id=benchmark.id)
        job = session.scalar(wanted.with_for_update())
        if job is None:
            raise NotFoundError(f"{benchmark.name} has no job {job_id}. Choose one from its queue.")
        if job.status != JobStatus.FAILED:
            raise ConflictError(f"Job {job_id} is {job.status}. Only a failed job can be retried.")
        detail = f"Job {job.id} (submission {job.subject_id}) had failed: {job.reason}"
        record_event(session, viewer, benchmark.id, "retry", detail=detail)
        job.deaths, job.queued_at = 0, now()
        move_job(session, job, JobStatus.QUEUED)


def _describe(job: Job) -> JobInfo:
    took = job.finished_at - job.started_at if job.finished_at and job.started_at else None
    return JobInfo(
        job.id,
        job.subject_id,
        job.status,
        job.attempts,
        job.reason,
        job.queued_at,
        None if took is None else took.total_seconds(),
    )
