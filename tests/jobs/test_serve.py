"""`serve` and `worker` as real processes."""

import os
import signal
import socket
from dataclasses import replace
from urllib.parse import quote

import httpx
import psutil
import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.errors import InputError
from leaderboard.storage.database import Database
from tests.jobs.contest import HAZARDOUS, Contest
from tests.outside import oracle
from tests.processes import PATIENCE_SECONDS, wait_until
from tests.servers import free_port, outage

SERVE = ("-m", "leaderboard", "serve", "--port", "0")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def get(url):
    return httpx.get(url, timeout=PATIENCE_SECONDS, trust_env=False)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix_only
@pytest.mark.slow
def test_a_stuck_job_blocks_no_page_and_a_restart_takes_it_up(contest, hazard, start):
    hazard.begin("hang")
    server = start(*SERVE)
    answer = contest.post(server.url, 1)
    assert answer.status_code == 202
    child = hazard.victim()
    assert get(f"{server.url}/b/cup/words").status_code == 200
    assert get(f"{server.url}/healthz").json()["queue"]["running"] == 1

    assert server.stop() == 0
    assert has_ended(child)
    assert [(job.status, job.deaths) for job in contest.jobs()] == [("queued", 0)]
    assert f"[{answer.headers['X-Request-ID']}] POST /api/v1/" in server.output
    assert contest.token not in server.output
    assert "Traceback" not in server.output

    hazard.end()
    worker = start("-m", "leaderboard", "worker")
    assert contest.outcome(answer.json()["id"])["status"] == "scored"
    assert worker.stop() == 0


@pytest.mark.slow
def test_the_child_dies_with_its_parent(contest, hazard, start):
    hazard.begin("hang")
    contest.admit(1)
    worker = start("-m", "leaderboard", "worker")
    child = hazard.victim()
    child.parent().kill()
    assert wait_until(lambda: has_ended(child), "the child to end")
    worker.kill()


SERVE_ON_A_FULL_DISK = """
import resource, leaderboard.cli
# No file may grow past this, which a program cannot tell from a full disk.
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
leaderboard.cli.main(["serve", "--port", "0"])
"""


@posix_only
@pytest.mark.slow
def test_uploads_without_room_are_refused_in_words_and_leave_nothing(contest, start):
    server = start("-c", SERVE_ON_A_FULL_DISK, LEADERBOARD_WORKERS="0", LEADERBOARD_MAX_FILE_MB="2")
    for size, status, words in (
        (515_000, 503, "disk"),  # The server holds this in memory, and Werkzeug needs a file.
        (1_000_000, 503, "disk is full"),
        (8_000_000, 413, "over the limit of 2 MB"),
    ):
        answer = contest.post(server.url, 1, b"x" * size)
        assert answer.status_code == status
        assert words in answer.json()["error"]["message"]
    assert contest.jobs() == []
    assert get(f"{server.url}/healthz").status_code == 200


def test_a_busy_port_is_named_with_a_remedy(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port)])
    assert result.exit_code == 1
    assert f"Port {port} is in use on 127.0.0.1" in result.stderr
    assert "--port" in result.stderr


@pytest.mark.servers
@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["worker"]])
def test_a_broker_that_is_not_redis_is_refused(command, settings, start):
    oracle("celery")
    process = start("-m", "leaderboard", *command, LEADERBOARD_BROKER_URL="hunter2")
    assert process.popen.wait(PATIENCE_SECONDS) == 1
    assert "Write it as redis://" in process.output
    assert "hunter2" not in process.output


@pytest.mark.servers
@pytest.mark.parametrize("password", ["hunter/2", "hunter#2", "123/hunter"])
def test_a_broker_password_that_breaks_its_url_is_refused_unquoted(password, settings):
    from leaderboard.jobs.broker import check_broker_url

    with pytest.raises(InputError, match="percent-encode") as refusal:
        check_broker_url(replace(settings, broker_url=f"redis://:{password}@cache:6379/0"))
    assert "hunter" not in str(refusal.value)
    for url in (f"redis://:{quote(password, safe='')}@cache:6379/0", "redis+socket:///a@b/c"):
        check_broker_url(replace(settings, broker_url=url))


@pytest.mark.servers
def test_server_and_worker_outlast_an_outage_of_postgresql(
    postgresql, settings, hazard, start, tmp_path
):
    settings = replace(settings, database_url=postgresql.create_database(), lease_seconds=2)
    with Database.open(settings) as database:
        contest = Contest(database, tmp_path, metric=HAZARDOUS)
        hazard.begin("hang")
        server = start(*SERVE, **settings.to_environment())
        accepted = contest.post(server.url, 1).json()
        hazard.victim()
        with outage(postgresql):
            hazard.end()
            server.wait_for("WARNING.*database is unavailable")
            refused, health = contest.post(server.url, 2), get(f"{server.url}/healthz")
            page = get(f"{server.url}/b/cup/words")
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "unavailable")
        assert (health.status_code, health.json()["database"]) == (503, "unavailable")
        assert page.status_code == 503
        assert contest.outcome(accepted["id"])["status"] == "scored"
        assert len(contest.jobs()) == 1
        assert "Traceback" not in server.output


@pytest.mark.servers
def test_an_upload_during_an_outage_of_redis_is_accepted_and_scored_after(contest, redis, start):
    server = start(*SERVE, LEADERBOARD_BROKER_URL=redis.url)
    worker = start("-m", "leaderboard", "worker", LEADERBOARD_BROKER_URL=redis.url)
    assert contest.outcome(contest.post(server.url, 1).json()["id"])["status"] == "scored"
    with outage(redis):
        answer = contest.post(server.url, 2)
        assert answer.status_code == 202
        server.wait_for("broker cannot be reached")
        assert contest.submission(answer.json()["id"])["status"] == "queued"
    assert contest.outcome(answer.json()["id"])["status"] == "scored"
    assert (server.stop(), worker.stop()) == (0, 0)


@pytest.mark.servers
@pytest.mark.parametrize("request_to_stop", [signal.SIGTERM, signal.SIGINT])
def test_a_celery_worker_that_is_stopped_hands_its_job_back(
    request_to_stop, contest, hazard, redis, start
):
    hazard.begin("hang")
    contest.admit(1)
    worker = start("-m", "leaderboard", "worker", LEADERBOARD_BROKER_URL=redis.url)
    child = hazard.victim()
    worker.popen.send_signal(request_to_stop)
    assert worker.popen.wait(PATIENCE_SECONDS) == 0
    assert has_ended(child)
    assert [(job.status, job.deaths) for job in contest.jobs()] == [("queued", 0)]
    assert "Traceback" not in worker.output


@pytest.mark.servers
def test_the_broker_is_ours_and_its_certificate_is_checked(
    settings, redis, certificate, monkeypatch
):
    from leaderboard.jobs.broker import make_celery

    def connect(url):
        app = make_celery(replace(settings, broker_url=url))
        with app.connection_for_write() as writing, app.connection_for_read() as reading:
            return [each.ensure_connection(max_retries=0).port for each in (writing, reading)]

    path, port = certificate[0], free_port()
    redis.stop()
    redis.start(
        *("--bind", "127.0.0.1", "--tls-port", str(port), "--tls-auth-clients", "no"),
        *("--tls-cert-file", path, "--tls-key-file", path.with_name("key.pem")),
    )
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, "memory://")
    for query in (f"ssl_ca_certs={path}", "ssl_cert_reqs=none"):
        assert connect(f"rediss://127.0.0.1:{port}/0?{query}") == [port, port]
    for url in (f"rediss://127.0.0.1:{port}/0", f"rediss://localhost:{port}?ssl_ca_certs={path}"):
        with pytest.raises(oracle("kombu.exceptions").OperationalError, match="verify failed"):
            connect(url)
