"""The worker that needs no broker: it takes its jobs straight from the job table."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from leaderboard.errors import UnavailableError
from leaderboard.jobs.process import JobProcess
from leaderboard.services.queue.jobs import (
    claim_job,
    has_waiting_job,
    requeue_expired,
)
from leaderboard.storage.database import Database

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_OUTAGE_SECONDS = 3

Loop = Callable[[Database, threading.Event], None]


def score_jobs(database: Database, stopping: threading.Event) -> None:
    with closing(JobProcess(database, stopping)) as scorer:

        def score_next() -> bool:
            requeue_expired(database)
            if not has_waiting_job(database):
                return False
            scorer.prepare()
            if not stopping.is_set() and (claim := claim_job(database)):
                scorer.run(claim)
            return True

        repeat(score_next, stopping)


def repeat(step: Callable[[], bool], stopping: threading.Event) -> None:
    """Take steps until told to stop, resting after one that found nothing to do.

    No error ends this: a server that accepts uploads and has lost its worker strands them.
    """
    while not stopping.is_set():
        try:
            pause = 0 if step() else _POLL_SECONDS
        except UnavailableError as error:
            log.warning("%s", error)
            pause = _OUTAGE_SECONDS
        except Exception:
            log.exception("The worker met an error, and carries on")
            pause = _OUTAGE_SECONDS
        stopping.wait(pause)


@contextmanager
def in_background(database: Database, loops: list[Loop]) -> Iterator[threading.Event]:
    """Run each loop in a thread. On the way out, tell them to stop and wait until they have."""
    stopping = threading.Event()
    threads = [
        threading.Thread(target=loop, args=(database, stopping), name="worker", daemon=True)
        for loop in loops
    ]
    for thread in threads:
        thread.start()
    try:
        yield stopping
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
