"""Running one claimed job, so that however it ends, the job table says so."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import select

from leaderboard.errors import LeaderboardError, UnavailableError
from leaderboard.progress import Watcher, watching
from leaderboard.services.boards.store import rank_split
from leaderboard.services.queue.jobs import (
    Claim,
    LeaseLostError,
    claim_job,
    fail_job,
    finishing,
    note_on_job,
    release_job,
    renew_lease,
    requeue_expired,
)
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.site import Job, JobStatus
from leaderboard.storage.models.submissions import Submission

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RENEWALS_PER_LEASE = 4
_PROGRESS_SECONDS = 1


class _JobWatcher(Watcher):
    """Writes to the job's row, from which its submission's page is made."""

    def __init__(self, database: Database, claim: Claim) -> None:
        super().__init__()
        self._note, self._last = partial(note_on_job, database, claim), time.monotonic()

    def progress(self, done: int, total: int) -> None:
        if time.monotonic() - self._last > _PROGRESS_SECONDS:
            self._note(progress=100 * done // total)
            self._last = time.monotonic()

    def hear(self, text: str, failed: bool) -> None:
        before = self.output
        super().hear(text, failed)
        if self.output != before:
            self._note(output=self.output)


def run_job(database: Database, claim: Claim) -> None:
    """Score the submission, or fail it with a reason. Only a database's outage leaves it open."""
    try:
        with database.read() as session:
            split_id = session.get_one(Submission, claim.submission_id).split_id
        finish = partial(finishing, database, claim)
        with watching(_JobWatcher(database, claim)):
            rank_split(database, split_id, finish, scoring=claim.submission_id)
    except LeaseLostError:
        log.warning("Job %d passed to another worker; this attempt is dropped", claim.job_id)
    except UnavailableError:
        raise
    except LeaderboardError as error:
        fail_job(database, claim, str(error))
    except MemoryError:
        fail_job(database, claim, out_of_memory(database.settings))
    except Exception as error:
        log.exception("Job %d met an error", claim.job_id)
        # The error's own words stay in the log, since they may quote hidden gold.
        reason = (
            f"Scoring stopped with an internal error ({type(error).__name__}). The log has the "
            f"details under job {claim.job_id}, and an organiser can retry it."
        )
        fail_job(database, claim, reason)


def out_of_memory(settings: Settings) -> str:
    return (
        f"Scoring ran out of memory (the limit is {settings.job_memory_mb} MB). An organiser "
        "can retry it after raising LEADERBOARD_JOB_MEMORY_MB."
    )


def complete_job(database: Database, job_id: int) -> None:
    """Run a job in this process, or wait for the worker that has it, until it is done or failed.

    No child is started, because a spawned one would import the caller's training script again.
    """
    while _is_open(database, job_id):
        if claim := claim_job(database, job_id):
            _run_here(database, claim)
        else:
            time.sleep(_POLL_SECONDS)
            requeue_expired(database)


def complete_jobs(database: Database) -> None:
    """Run everything that waits in this process."""
    requeue_expired(database)
    while claim := claim_job(database):
        _run_here(database, claim)


@contextmanager
def holding(database: Database, claim: Claim) -> Iterator[None]:
    """Keep the lease alive meanwhile. On Ctrl-C or an outage, hand the job back at once."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(database.settings.lease_seconds / _RENEWALS_PER_LEASE):
            with suppress(UnavailableError):
                renew_lease(database, claim)

    renewer = threading.Thread(target=renew, name="lease", daemon=True)
    renewer.start()
    try:
        yield
    except BaseException:
        # If even this fails, the lease runs out and has the same effect.
        with suppress(UnavailableError):
            release_job(database, claim)
        raise
    finally:
        over.set()
        renewer.join()


def _run_here(database: Database, claim: Claim) -> None:
    with holding(database, claim):
        run_job(database, claim)


def _is_open(database: Database, job_id: int) -> bool:
    with database.read() as session:
        status = session.scalar(select(Job.status).filter_by(id=job_id))
    return status in (JobStatus.QUEUED, JobStatus.RUNNING)
