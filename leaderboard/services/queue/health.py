"""Whether the site works, answered in good time even by a site that does not."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.errors import UnavailableError
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.site import Job, JobStatus

_PATIENCE_SECONDS = 5.0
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


@dataclass(frozen=True)
class Health:
    status: Literal["ok", "stalled", "full", "unavailable"]
    database: Literal["ok", "unavailable"]
    queue: QueueHealth | None


class HealthCheck:
    """No driver gives up on a server that is frozen, so the database is asked in a thread.

    There is one such thread at a time, and whoever asks meanwhile shares its answer and deadline.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._latest: tuple[Future[Health], float] | None = None

    def run(self) -> Health:
        with self._lock:
            if self._latest is None or self._latest[0].done():
                answer: Future[Health] = Future()
                threading.Thread(target=self._ask, args=[answer], daemon=True).start()
                self._latest = answer, time.monotonic() + _PATIENCE_SECONDS
            answer, deadline = self._latest
        try:
            return answer.result(deadline - time.monotonic())
        except (TimeoutError, UnavailableError):
            return Health("unavailable", "unavailable", None)

    def _ask(self, answer: Future[Health]) -> None:
        try:
            with self._database.read() as session:
                queue = check_queue(session, self._database.settings.lease_seconds)
            if self._database.is_full():
                answer.set_result(Health("full", "ok", queue))
            else:
                answer.set_result(Health("stalled" if queue.stalled else "ok", "ok", queue))
        except Exception as error:
            answer.set_exception(error)
