"""A job's way through the table: queued, leased, and finished exactly once, or back, or failed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.site import Job, JobStatus
from leaderboard.storage.models.submissions import Submission

log = logging.getLogger(__name__)

_BATCH = 500


@dataclass(frozen=True)
class Claim:
    """One attempt at a job. It counts for as long as no newer attempt has been made."""

    job_id: int
    attempt: int
    submission_id: int


class LeaseLostError(Exception):
    """The job has passed to another worker, so this one's results must be dropped."""


def enqueue(session: Session, submission_id: int, benchmark_id: int) -> int:
    """Promise its scoring in the caller's transaction: both are stored, or neither."""
    job = Job(kind="score", subject_id=submission_id, benchmark_id=benchmark_id)
    session.add(job)
    session.flush()
    return job.id


def find_job(session: Session, submission_id: int) -> int | None:
    return session.scalar(select(Job.id).filter_by(kind="score", subject_id=submission_id))


def _lock_claimed(session: Session, claim: Claim) -> Job | None:
    """The job, locked, if this claim still holds it."""
    held = select(Job).filter_by(id=claim.job_id, attempts=claim.attempt, status=JobStatus.RUNNING)
    return session.scalar(held.with_for_update())


@contextmanager
def finishing(database: Database, claim: Claim) -> Iterator[Session]:
    """The write transaction that stores a job's results and marks it done, or does neither."""
    with database.write() as session:
        job = _lock_claimed(session, claim)
        if job is None:
            raise LeaseLostError
        yield session
        job.status, job.finished_at, job.reason = JobStatus.DONE, now(), None


def has_waiting_job(database: Database) -> bool:
    """Idle workers ask several times a second, and should not take the write lock to do so."""
    with database.read() as session:
        return (
            session.scalar(select(Job.id).filter_by(status=JobStatus.QUEUED).limit(1)) is not None
        )


def claim_job(database: Database, job_id: int | None = None) -> Claim | None:
    """Lease the given job, or else the oldest. None if it is not waiting for a worker."""
    waiting = select(Job).filter_by(status=JobStatus.QUEUED).order_by(Job.id).limit(1)
    if job_id is not None:
        waiting = waiting.filter_by(id=job_id)
    with database.write() as session:
        job = session.scalar(waiting.with_for_update(skip_locked=job_id is None))
        if job is None:
            return None
        job.attempts += 1
        job.progress = job.output = None
        job.started_at, job.leased_until = now(), _lease_end(database)
        move_job(session, job, JobStatus.RUNNING)
        return Claim(job.id, job.attempts, job.subject_id)


def renew_lease(database: Database, claim: Claim) -> None:
    note_on_job(database, claim, leased_until=_lease_end(database))


def note_on_job(database: Database, claim: Claim, **columns: object) -> None:
    held = update(Job).filter_by(id=claim.job_id, attempts=claim.attempt)
    with database.write() as session:
        session.execute(held.values(**columns))


def release_job(database: Database, claim: Claim) -> None:
    """Hand a job back through no fault of its own, as when the server stops."""
    with database.write() as session:
        if job := _lock_claimed(session, claim):
            move_job(session, job, JobStatus.QUEUED)


def fail_job(database: Database, claim: Claim, reason: str) -> None:
    with database.write() as session:
        if job := _lock_claimed(session, claim):
            move_job(session, job, JobStatus.FAILED, reason)


def report_death(database: Database, claim: Claim) -> None:
    """The process that ran this attempt is known to be gone."""
    with database.write() as session:
        if job := _lock_claimed(session, claim):
            _count_death(session, job, database.settings.job_attempts)


def requeue_expired(database: Database) -> None:
    """Take back the jobs whose workers have stopped renewing their leases."""
    expired = select(Job).where(Job.status == JobStatus.RUNNING, Job.leased_until < now())
    with database.read() as session:
        if session.scalar(expired.limit(1)) is None:
            return
    with database.write() as session:
        for job in session.scalars(expired.with_for_update(skip_locked=True)).all():
            _count_death(session, job, database.settings.job_attempts)


def move_job(session: Session, job: Job, status: JobStatus, reason: str | None = None) -> None:
    """The submission follows. Once it has failed, it does not count against its team's quota."""
    job.status, job.reason, job.sent_at = status, reason, None
    job.finished_at = now() if status == JobStatus.FAILED else None
    if reason:
        log.warning("Job %d failed: %s", job.id, reason)
    submission = update(Submission).filter_by(id=job.subject_id)
    session.execute(submission.values(status=status, error=reason))


def _count_death(session: Session, job: Job, allowed: int) -> None:
    job.deaths += 1
    if job.deaths < allowed:
        move_job(session, job, JobStatus.QUEUED)
        return
    reason = (
        f"The process that scored this died on each of {job.deaths} attempts, perhaps for lack "
        "of memory. An organiser can retry it."
    )
    move_job(session, job, JobStatus.FAILED, reason)


def _lease_end(database: Database) -> datetime:
    return now() + timedelta(seconds=database.settings.lease_seconds)


@dataclass(frozen=True)
class Waiting:
    unsent: list[int]
    # How many were sent, and those among them that nobody has claimed within a lease.
    sent: int
    overdue: list[int]


def survey_waiting(database: Database) -> Waiting:
    waiting = select(Job.id, Job.sent_at).filter_by(status=JobStatus.QUEUED).order_by(Job.id)
    with database.read() as session:
        jobs = session.execute(waiting).all()
    long_ago = now() - timedelta(seconds=database.settings.lease_seconds)
    unsent = [job.id for job in jobs if job.sent_at is None]
    overdue = [job.id for job in jobs if job.sent_at and job.sent_at < long_ago]
    return Waiting(unsent[:_BATCH], len(jobs) - len(unsent), overdue[:_BATCH])


def mark_sent(database: Database, job_ids: list[int]) -> None:
    if not job_ids:
        return
    # Rows that a worker is claiming are passed over, so that neither waits for the other.
    free = select(Job.id).where(Job.id.in_(job_ids)).with_for_update(skip_locked=True)
    with database.write() as session:
        session.execute(update(Job).where(Job.id.in_(free)).values(sent_at=now()))
