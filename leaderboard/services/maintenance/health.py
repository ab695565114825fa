"""What a monitor may know without logging in: whether database and queue are working."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.errors import UnavailableError
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.jobs import Job, JobStatus

# A lost worker's job is taken over after one lease, and a lost message sent again after another.
_LEASES_OF_SILENCE = 3


@dataclass(frozen=True)
class QueueHealth:
    queued: int
    running: int
    failed: int
    oldest_seconds: int
    # Jobs are open, yet no worker has shown a sign of life for a while.
    stalled: bool


@dataclass(frozen=True)
class Health:
    status: Literal["ok", "stalled", "unavailable"]
    database: Literal["ok", "unavailable"]
    queue: QueueHealth | None


def check_health(database: Database) -> Health:
    try:
        with database.read() as session:
            queue = check_queue(session, database.settings.lease_seconds)
    except UnavailableError:
        return Health("unavailable", "unavailable", None)
    return Health("stalled" if queue.stalled else "ok", "ok", queue)


def check_queue(session: Session, lease_seconds: float) -> QueueHealth:
    def count(status: JobStatus) -> int:
        return session.scalar(select(func.count()).where(Job.status == status)) or 0

    is_open = Job.status.in_((JobStatus.QUEUED, JobStatus.RUNNING))
    oldest = session.scalar(select(func.min(Job.queued_at)).where(is_open)) or now()
    last_lease = session.scalar(select(func.max(Job.leased_until))) or oldest
    silence = now() - max(oldest, last_lease)
    return QueueHealth(
        queued=count(JobStatus.QUEUED),
        running=count(JobStatus.RUNNING),
        failed=count(JobStatus.FAILED),
        oldest_seconds=round((now() - oldest).total_seconds()),
        stalled=silence > timedelta(seconds=_LEASES_OF_SILENCE * lease_seconds),
    )
