"""The same jobs on Celery. A message is only a nudge with a job's id: the table is the truth.

So a message that comes twice finds nothing to claim, and one that never comes is sent again.
"""

import logging
import os
import secrets
import socket
import threading
import warnings
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from leaderboard.errors import InputError, UnavailableError
from leaderboard.jobs.worker import JobProcess, in_background, repeat
from leaderboard.services.queue.jobs import (
    claim_job,
    has_waiting_job,
    mark_sent,
    requeue_expired,
    survey_waiting,
)
from leaderboard.settings import Settings
from leaderboard.storage.database import Database

try:
    import redis
    from celery import Celery
    from celery.exceptions import SecurityWarning
    from celery.signals import worker_shutting_down
    from kombu.exceptions import OperationalError
except ImportError as error:
    raise InputError(
        "LEADERBOARD_BROKER_URL needs Celery. Install this package with the extra [celery]."
    ) from error

log = logging.getLogger(__name__)

QUEUE = "leaderboard"
_TASK = "leaderboard.run_job"
_SCHEMES = ("redis://", "rediss://", "redis+socket://")


def check_broker_url(settings: Settings) -> None:
    if not _is_redis_url(settings.broker_url or ""):
        raise InputError(
            "LEADERBOARD_BROKER_URL is not a Redis address. Write it as redis://HOST:6379/0, "
            "and percent-encode a password."
        )


def _is_redis_url(url: str) -> bool:
    """A bare / in a password makes its start the port, which Celery's errors would then quote."""
    try:
        parts = urlsplit(url)
        is_cut_short = parts.port is not None and "@" in url and "@" not in parts.netloc
    except ValueError:
        return False
    return url.startswith(_SCHEMES) and not is_cut_short


def _verifying(url: str) -> str:
    """Celery accepts any certificate unless told otherwise."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required&ssl_check_hostname=true"


def make_celery(settings: Settings) -> Any:
    check_broker_url(settings)
    # They are meant for another program on this machine, and Celery would prefer them to ours.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        os.environ.pop(name, None)
    app = Celery("leaderboard", broker=_verifying(settings.broker_url or ""), set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        # A message that a busy worker holds in reserve is one that an idle worker cannot have.
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 30},
    )
    return app


def send_jobs(database: Database, stopping: threading.Event) -> None:
    """Tell the broker of committed jobs, and again of those that it seems to have lost."""
    app = make_celery(database.settings)

    def send_due() -> bool:
        requeue_expired(database)
        if has_waiting_job(database):
            try:
                _send_due(app, database)
            except (OperationalError, redis.RedisError) as error:
                raise UnavailableError(
                    f"The broker cannot be reached, so jobs wait in the database. {error}"
                ) from error
        return False

    repeat(send_due, stopping)


def _send_due(app: Any, database: Database) -> None:
    waiting = survey_waiting(database)
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        held = connection.default_channel.queue_declare(QUEUE).message_count
        # In a queue that is merely long, old messages are still there and need no copies.
        due = waiting.unsent + (waiting.overdue if held < waiting.sent else [])
        # Marked first: otherwise a job that was claimed and requeued meanwhile would seem sent.
        mark_sent(database, due)
        for job_id in due:
            app.send_task(_TASK, [job_id], connection=connection, retry=False)


def consume_jobs(database: Database) -> None:
    """Be a Celery worker until stopped, running one job at a time in a scoring child."""
    app = make_celery(database.settings)
    with (
        in_background(database, [send_jobs]) as stopping,
        closing(JobProcess(database, stopping)) as process,
    ):

        def run_job(job_id: int) -> None:
            try:
                process.prepare()
                if not stopping.is_set() and (claim := claim_job(database, job_id)):
                    process.run(claim)
            except UnavailableError as error:
                log.warning("%s", error)

        # Celery would wait for a running job, however long it takes.
        worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
        app.task(run_job, name=_TASK)
        # Its warning to root names an option of the `celery` command, which ours lacks.
        warnings.simplefilter("ignore", SecurityWarning)
        worker = app.Worker(
            hostname=f"{secrets.token_hex(4)}@{socket.gethostname()}",
            # The scoring child gives the isolation that a pool of processes would.
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        log.info("Waiting for jobs from the broker")
        worker.start()
