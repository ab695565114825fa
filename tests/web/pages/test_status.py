import logging
import os
import shutil
import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from sqlalchemy import make_url, select, text, update

from leaderboard.errors import UnavailableError
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.queue.jobs import claim_job, fail_job
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import AuditEvent
from leaderboard.storage.models.site import Job
from tests.browser import assert_well_made, serving
from tests.jobs.contest import Contest
from tests.outside import require
from tests.processes import wait_until
from tests.servers import relaying
from tests.web.fixtures import log_in_as, make_app

QUEUE = "/b/cup/-/queue"


@pytest.fixture
def contest(database, tmp_path):
    return Contest(database, tmp_path)


@pytest.fixture
def organiser(contest, database, client_for):
    viewer = create_user(database, "organiser")
    enrol_user(database, LOCAL_ADMIN, "cup", "organiser", organiser=True)
    return client_for(viewer)


@pytest.fixture
def failed(contest, database):
    receipt = contest.admit(1)
    fail_job(database, claim_job(database), "It ran <out> of time.")
    return receipt


def test_health_counts_the_queue(contest, failed, database, client):
    for number in (2, 3, 4):
        contest.admit(number)
    claim_job(database)
    health = client.get("/healthz").json
    assert health["queue"].pop("oldest_seconds") >= 0
    queue = {"queued": 2, "running": 1, "failed": 1, "stalled": False}
    assert health == {"status": "ok", "database": "ok", "queue": queue}


def test_a_queue_without_workers_is_stalled_but_a_long_one_is_not(contest, database, organiser):
    contest.admit(1)
    contest.admit(2)
    with database.write() as session:
        session.execute(update(Job).values(queued_at=now() - timedelta(hours=1), leased_until=None))
    answer = organiser.get("/healthz")
    assert (answer.status_code, answer.json["status"]) == (200, "stalled")
    assert "No worker is taking jobs" in organiser.get(QUEUE).text
    claim_job(database)
    assert organiser.get("/healthz").json["status"] == "ok"


def test_an_organiser_sees_why_a_job_failed_and_retries_it(contest, failed, database, organiser):
    assert "It ran &lt;out&gt; of time." in organiser.get(QUEUE).text
    page = organiser.post(f"{QUEUE}/{failed.job_id}/retry", follow_redirects=True)
    assert "is queued again" in page.text
    assert "Refresh" in page.headers
    assert organiser.post(f"{QUEUE}/{failed.job_id}/retry").status_code == 409

    complete_jobs(database)
    submission = contest.submission(failed.id)
    assert (submission["status"], submission["error"]) == ("scored", None)
    with database.read() as session:
        assert session.scalars(select(AuditEvent.actor).filter_by(action="retry")).one()


def test_the_queue_is_for_that_benchmarks_organisers(
    contest, failed, database, organiser, client_for
):
    member = client_for(contest.member)
    assert member.get(QUEUE).status_code == 403
    assert member.post(f"{QUEUE}/{failed.job_id}/retry").status_code == 403
    with database.write() as session:
        session.get(Job, failed.job_id).benchmark_id += 1
    assert "of time" not in organiser.get(QUEUE).text
    assert organiser.post(f"{QUEUE}/{failed.job_id}/retry").status_code == 404


def test_a_request_is_logged_under_its_id_and_without_its_query(client, caplog):
    with caplog.at_level(logging.INFO, "leaderboard"):
        first = client.get("/nothing%0Ahere?token=hunter2")
    assert caplog.messages[-1].startswith("GET /nothing%0Ahere 404")
    assert "hunter2" not in caplog.text

    def id_for(given):
        return client.get("/healthz", headers={"X-Request-ID": given}).headers["X-Request-ID"]

    assert id_for("from-the-proxy") == "from-the-proxy"
    assert id_for("] forged [") not in ("] forged [", first.headers["X-Request-ID"])


@pytest.mark.browser
def test_the_queue_page_is_accessible_and_fits_a_phone(failed, organiser, app, page):
    with serving(app) as url:
        cookie = organiser.get_cookie("leaderboard")
        page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": url}])
        page.goto(url + QUEUE)
        assert page.get_by_role("button", name="Retry").is_visible()
        assert_well_made(page)


@pytest.mark.servers
def test_health_answers_while_postgresql_is_silent_or_full(postgresql, tmp_path, monkeypatch):
    name, flowing = make_url(postgresql.create_database()).database, threading.Event()
    flowing.set()
    with relaying(postgresql.connect, flowing) as port:
        url = f"postgresql://postgres@127.0.0.1:{port}/{name}"
        with Database.open(Settings(tmp_path, url)) as database:
            client = log_in_as(make_app(database), create_user(database, "ada"))
            flowing.clear()
            with monkeypatch.context() as patch:
                patch.setattr("leaderboard.services.queue.health._PATIENCE_SECONDS", 0.2)
                answers = [client.get("/healthz") for _ in range(5)]
            assert {(a.status_code, a.json["status"]) for a in answers} == {(503, "unavailable")}
            assert database.engine.pool.checkedout() <= 1
            flowing.set()
            wait_until(lambda: client.get("/healthz").status_code == 200, "health to return")

            with pytest.raises(UnavailableError), database.write() as session:
                session.execute(text("DO $$ BEGIN RAISE disk_full; END $$"))
            answer = client.get("/healthz")
            assert (answer.status_code, answer.json["status"]) == (503, "full")


ON_A_SMALL_DISK = """
import contextlib, pathlib, sys
from leaderboard.wsgi import app

def report():
    answer = app.test_client().get("/healthz")
    print(answer.status_code, answer.json["status"])

filler = pathlib.Path(sys.argv[1], "filler")
report()
with contextlib.suppress(OSError):
    filler.write_bytes(bytes(10_000_000))
report()
filler.unlink()
report()
"""


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["LEADERBOARD_HOME", "TMPDIR"])
def test_health_tells_of_a_full_disk_until_there_is_room(variable, tmp_path):
    require(shutil.which("bwrap"), "bubblewrap is not installed")
    (disk := tmp_path / "disk").mkdir()
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "5000000", "--tmpfs", disk]
    printed = subprocess.check_output(
        [*small_disk, sys.executable, "-c", ON_A_SMALL_DISK, disk],
        env=os.environ | {"LEADERBOARD_HOME": str(tmp_path), variable: str(disk)},
        text=True,
    )
    assert printed.splitlines() == ["200 ok", "503 full", "200 ok"]
