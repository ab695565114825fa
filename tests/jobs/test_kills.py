"""Whatever is killed, and whenever, each acknowledged upload is scored exactly once."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import httpx
import psutil
import pytest
from sqlalchemy import select, text

from leaderboard.services.maintenance.verify import find_faults
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import Submission
from tests.jobs.contest import HAZARDOUS, Contest
from tests.outside import oracle
from tests.processes import wait_until

pytestmark = pytest.mark.servers

UPLOADS, KILLS = 200, 20
# Leases are short so that the tests are. On a busy machine even a live worker may then lose one,
# which has to be harmless, but must not add up to a failed job.
IMPATIENT = {"lease_seconds": 2, "job_attempts": 1000}

_TRIGGERS = {
    "sqlite": [
        "CREATE TRIGGER tally AFTER UPDATE OF status ON jobs WHEN new.status = 'done' "
        "AND new.kind = 'score' BEGIN INSERT INTO scorings VALUES (new.subject_id); END"
    ],
    "postgresql": [
        "CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN INSERT INTO scorings VALUES (new.subject_id); RETURN NULL; END'",
        "CREATE TRIGGER tally AFTER UPDATE OF status ON jobs FOR EACH ROW "
        "WHEN (new.status = 'done' AND new.kind = 'score') EXECUTE FUNCTION tally()",
    ],
}


def tally_scorings(database):
    """Have the database itself note every commit of a submission's results."""
    with database.write() as session:
        session.execute(text("CREATE TABLE scorings (submission_id INTEGER)"))
        for statement in _TRIGGERS[database.engine.name]:
            session.execute(text(statement))


def upload_until_acknowledged(contest, current_url, number):
    """As a participant would: try again until the server has said yes."""

    def attempt():
        with suppress(httpx.TransportError):
            answer = contest.post(current_url(), number)
            assert answer.status_code == 202, answer.text
            return answer.json()["id"]

    return wait_until(attempt, f"upload {number} to be acknowledged")


def findings(board):
    """What a board says of each system. Ids and times depend on the order of arrival."""
    keys = ("scores", "rank", "rank_range", "comparisons")
    return {row["name"]: {key: row[key] for key in keys} for row in board["rows"]}


def undisturbed_findings(folder, metric):
    with Database.open(Settings(folder / "undisturbed")) as database:
        contest = Contest(database, folder, metric)
        for number in range(UPLOADS):
            contest.admit(number)
        complete_jobs(database)
        return findings(contest.board())


def assert_scored_once(contest, acknowledged, expected):
    assert len(set(acknowledged)) == UPLOADS
    contest.wait_for_queue()
    for number, submission_id in enumerate(acknowledged):
        submission = contest.submission(submission_id)
        assert (submission["system"], submission["status"]) == (f"system-{number}", "scored")
    with contest.database.read() as session:
        assert sorted(session.scalars(select(Submission.id))) == sorted(acknowledged)
        scorings = Counter(session.scalars(text("SELECT submission_id FROM scorings")))
    assert scorings == Counter(acknowledged)
    assert findings(contest.board()) == expected
    assert list(find_faults(contest.database)) == []


class Site:
    """A server with two workers, which is started again whenever it has been killed."""

    def __init__(self, start, settings):
        variables = replace(settings, workers=2, **IMPATIENT).to_environment()
        self._start = lambda: start("-m", "leaderboard", "serve", "--port", "0", **variables)
        self._restart()

    def _restart(self):
        self.server = self._start()
        self.url = self.server.url

    def kill(self, victim):
        process = psutil.Process(self.server.popen.pid)
        if victim == "workers":
            for child in process.children():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            return
        # Nothing may call the dead server's port, which another program could now be given.
        self.url = None
        if victim == "server":
            process.kill()
        else:
            self.server.kill()
        self._restart()


def test_twenty_kills_during_two_hundred_uploads(database, settings, start, tmp_path):
    seed = random.randrange(2**32)
    print(f"The moments of the kills come from seed {seed}")
    chance = random.Random(seed)
    contest = Contest(database, tmp_path)
    tally_scorings(database)
    site, numbers, uploads = Site(start, settings), iter(range(UPLOADS)), []
    victims = ["server", "workers", "both", "both"] * (KILLS // 4)
    chance.shuffle(victims)
    send = partial(
        upload_until_acknowledged, contest, lambda: wait_until(lambda: site.url, "a site")
    )

    with ThreadPoolExecutor(4) as clients:

        def upload(count):
            for _ in range(count):
                uploads.append(clients.submit(send, next(numbers)))

        for victim in victims:
            # Paced by progress and not by the clock, so that on any machine the kill finds
            # workers that have started, jobs running and uploads on their way.
            done = contest.count_jobs("done")
            upload(1)
            wait_until(lambda done=done: contest.count_jobs("done") > done, "a job to end")
            upload(UPLOADS // KILLS - 1)
            time.sleep(chance.uniform(0, 0.4))
            site.kill(victim)
        acknowledged = [each.result() for each in uploads]

    assert_scored_once(contest, acknowledged, undisturbed_findings(tmp_path, "macro_f1"))
    interrupted = sum(job.deaths for job in contest.jobs())
    print(f"{interrupted} attempts were cut short")
    assert interrupted > 0


def test_celery_workers_one_killed_mid_job_and_redis_emptied(
    postgresql, redis, settings, hazard, start, tmp_path
):
    from leaderboard.jobs.broker import QUEUE

    oracle("gunicorn")
    expected = undisturbed_findings(tmp_path, HAZARDOUS)
    settings = replace(
        settings,
        database_url=postgresql.create_database(),
        broker_url=redis.url,
        **IMPATIENT,
    )
    variables = settings.to_environment()
    broker = oracle("redis").Redis(unix_socket_path=str(redis.socket))

    with Database.open(settings) as database, ThreadPoolExecutor(4) as clients:
        contest = Contest(database, tmp_path, HAZARDOUS)
        tally_scorings(database)
        gunicorn = ("-m", "gunicorn", "--bind", "127.0.0.1:0", "--workers", "2", "--threads", "4")
        # On a busy machine, starting can take longer than gunicorn allows by default.
        gunicorn += ("--timeout", "0", "--no-control-socket")
        web = start(*gunicorn, "leaderboard.wsgi:app", **variables)
        workers = [start("-m", "leaderboard", "worker", **variables) for _ in range(2)]

        def upload(numbers):
            send = partial(upload_until_acknowledged, contest, lambda: web.url)
            return list(clients.map(send, numbers))

        acknowledged = upload(range(50))
        contest.wait_for_queue()

        # Both workers are now held in the middle of a job, while messages pile up behind them.
        hazard.begin("hang")
        acknowledged += upload(range(50, 150))
        wait_until(lambda: len(hazard.victims()) == 2, "both workers to be busy")
        wait_until(lambda: all(job.sent_at for job in contest.jobs(status="queued")), "messages")
        assert broker.llen(QUEUE) >= 90
        workers[0].kill()
        broker.flushall()
        hazard.end()
        acknowledged += upload(range(150, UPLOADS))

        assert_scored_once(contest, acknowledged, expected)
        assert any(job.deaths for job in contest.jobs())
        assert workers[1].stop() == 0
        assert "Traceback" not in workers[1].output
