"""A worker: it takes jobs from the table, and runs each in a child held to its limits."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from queue import Empty, SimpleQueue

import psutil

from leaderboard.errors import UnavailableError
from leaderboard.services.queue.jobs import (
    Claim,
    claim_job,
    fail_job,
    has_waiting_job,
    release_job,
    report_death,
    requeue_expired,
)
from leaderboard.services.queue.runner import holding, out_of_memory
from leaderboard.settings import Settings
from leaderboard.storage.database import Database

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_OUTAGE_SECONDS = 3
_WATCH_SECONDS = 0.05
# How long a running job may go on after the worker was asked to stop.
_GRACE_SECONDS = 5
# One thread each, so that a job cannot take every core from the pages.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

Loop = Callable[[Database, threading.Event], None]


def score_jobs(database: Database, stopping: threading.Event) -> None:
    with closing(JobProcess(database, stopping)) as process:

        def score_next() -> bool:
            requeue_expired(database)
            if not has_waiting_job(database):
                return False
            process.prepare()
            if not stopping.is_set() and (claim := claim_job(database)):
                process.run(claim)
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


class _Child:
    """A running `leaderboard.jobs.child`."""

    def __init__(self, settings: Settings) -> None:
        # With our import path and no other (-P), it finds the same code and plug-ins as we do.
        import_path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "leaderboard.jobs.child"],
                env={**_ONE_THREAD, **os.environ, **import_path},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        except OSError as error:
            raise UnavailableError(
                f"No scoring process could be started, so jobs wait: {error.strerror}. Check the "
                "machine's free memory and its limits on processes and open files."
            ) from error
        # Known once it is ready. On Windows, Popen has only the environment's launcher.
        self._process: psutil.Process | None = None
        self.answers: SimpleQueue[str] = SimpleQueue()
        self.ready = threading.Event()
        threading.Thread(target=self._listen, name="child", daemon=True).start()
        self.send(settings.to_environment())

    def _listen(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as lines, suppress(psutil.Error):
            if pid := lines.readline():
                self._process = psutil.Process(int(pid))
                self.ready.set()
            for line in lines:
                self.answers.put(line)
        self.answers.put("")
        self.ready.set()

    def send(self, order: object) -> None:
        assert self._popen.stdin
        # If it is dead, the end of its answers says so.
        with suppress(OSError):
            print(json.dumps(order), file=self._popen.stdin, flush=True)

    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def megabytes(self) -> float:
        with suppress(psutil.Error):
            return self._process.memory_info().rss / 2**20 if self._process else 0
        return 0

    def kill(self) -> None:
        assert self._popen.stdin
        # A scoring program would outlive it.
        with suppress(psutil.Error):
            for each in self._process.children(recursive=True) if self._process else ():
                each.kill()
        self._popen.kill()
        self._popen.wait()
        with suppress(OSError):
            self._popen.stdin.close()


class JobProcess:
    """For one thread. Whatever becomes of the child, the job's row says what happened."""

    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._settings = database, database.settings
        self._stopping = stopping
        self._child: _Child | None = None
        # Only a head start. If it fails, `prepare` tries again and says why.
        with suppress(UnavailableError):
            self._child = _Child(self._settings)

    def prepare(self) -> None:
        """Have a child ready before a job is claimed, so that its start counts against no limit."""
        child = self._child
        # What earlier jobs left in its memory must not fail the next one.
        if not (
            child and child.is_alive() and child.megabytes() <= self._settings.job_memory_mb / 2
        ):
            self.close()
            child = self._child = _Child(self._settings)
        while not (child.ready.wait(_WATCH_SECONDS) or self._stopping.is_set()):
            pass

    def run(self, claim: Claim) -> None:
        assert self._child, "prepare comes first"
        name = f"Job {claim.job_id} (submission {claim.submission_id}, attempt {claim.attempt})"
        log.info("%s started", name)
        began = time.monotonic()
        with holding(self._database, claim):
            self._child.send(asdict(claim))
            self._watch(self._child, claim)
        log.info("%s ended after %.2f s", name, time.monotonic() - began)

    def close(self) -> None:
        if self._child:
            self._child.kill()

    def _watch(self, child: _Child, claim: Claim) -> None:
        began = wanted = time.monotonic()
        while True:
            with suppress(Empty):
                return self._settle(child, claim, child.answers.get(timeout=_WATCH_SECONDS))
            moment = time.monotonic()
            if reason := self._exceeded_limit(child, moment - began):
                child.kill()
                return fail_job(self._database, claim, reason)
            if not self._stopping.is_set():
                wanted = moment
            elif moment - wanted > _GRACE_SECONDS:
                child.kill()
                return release_job(self._database, claim)

    def _settle(self, child: _Child, claim: Claim, answer: str) -> None:
        if not answer:
            log.warning("The process that ran job %d died", claim.job_id)
            child.kill()
            report_death(self._database, claim)
        elif outage := json.loads(answer):
            raise UnavailableError(outage)

    def _exceeded_limit(self, child: _Child, seconds: float) -> str | None:
        if seconds > self._settings.job_seconds:
            return (
                f"Scoring took longer than the limit of {self._settings.job_seconds:g} s. An "
                "organiser can retry it after raising LEADERBOARD_JOB_SECONDS."
            )
        if child.megabytes() > self._settings.job_memory_mb:
            return out_of_memory(self._settings)
        return None
