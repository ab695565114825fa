"""What the site believes of the proxy, the server and the machine that it runs on."""

import http.client
import mimetypes
import os
import re
import shutil
import signal
import ssl
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import httpx
import psutil
import pytest
from sqlalchemy import select

from leaderboard.storage.models.submissions import Submission
from leaderboard.web.context import received_at
from tests.jobs.contest import UPLOAD_PATH, Contest, predictions
from tests.outside import ROOT, oracle, require
from tests.processes import PATIENCE_SECONDS, wait_until
from tests.servers import free_port
from tests.web.fixtures import make_app

MANUAL = (ROOT / "docs" / "operating.md").read_text(encoding="utf-8")
HEADER = "X-Received-At"


@pytest.mark.parametrize(
    ("named", "text", "believed"),
    [
        (HEADER, "{early:.3f}", True),
        (HEADER.lower(), "t={early:.3f}", True),
        (None, "{early:.3f}", False),
        ("X-Request-Start", "{early:.3f}", False),
        (HEADER, "{late:.3f}", False),
        (HEADER, "{early:.0f}000", False),
        (HEADER, "{early:.3f}, {early:.3f}", False),
        (HEADER, "0", False),
        (HEADER, "nan", False),
    ],
)
def test_a_proxys_time_counts_only_from_the_named_header(named, text, believed, database, app):
    database.settings = replace(database.settings, received_at_header=named)
    began = datetime.now(UTC)
    early, late = began.timestamp() - 8, began.timestamp() + 600
    with app.test_request_context(headers={HEADER: text.format(early=early, late=late)}):
        moment = received_at()
    if believed:
        assert moment.timestamp() == pytest.approx(early, abs=0.001)
    else:
        assert began <= moment <= datetime.now(UTC)


def test_static_files_keep_their_types_whatever_the_machine_says(database):
    kinds = {"site.css": "text/css", "local-time.js": "javascript", "icon.svg": "image/svg+xml"}
    for suffix in (".css", ".js", ".svg"):
        mimetypes.add_type("text/plain", suffix)  # As Python does for each entry of the registry.
    client = make_app(database).test_client()
    for name, kind in kinds.items():
        with client.get(f"/static/{name}") as answer:
            assert answer.mimetype.endswith(kind)


@pytest.fixture
def gunicorn(database, start):
    oracle("gunicorn")
    # On a busy machine, starting can take longer than gunicorn allows by default.
    options = ("--bind", "127.0.0.1:0", "--threads", "4", "--timeout", "0", "--no-control-socket")
    return lambda **settings: start("-m", "gunicorn", *options, "leaderboard.wsgi:app", **settings)


@pytest.mark.servers
def test_gunicorn_does_not_make_a_visitor_a_trusted_proxy(gunicorn):
    url = f"{gunicorn().url}/login"
    for header in ({"X-Forwarded-Proto": "https"}, {"X-Forwarded-Ssl": "on"}):
        answer = httpx.get(url, headers=header, timeout=PATIENCE_SECONDS, trust_env=False)
        assert "Strict-Transport-Security" not in answer.headers
        assert "Secure" not in answer.headers["Set-Cookie"]


@pytest.fixture
def recipe(gunicorn, certificate, tmp_path):
    """The port of nginx, and the gunicorn behind it, both set up as the manual says."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    require(nginx, "nginx is not installed")
    block, exports = re.search(r"```nginx\n(.*?)```\s+```sh\n(.*?)```", MANUAL, re.DOTALL).groups()
    web, port = gunicorn(**dict(re.findall(r"(LEADERBOARD_\w+)=(\S+)", exports))), free_port()
    for theirs, ours in (
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("/etc/ssl/board.example.org.crt", certificate[0]),
        ("/etc/ssl/private/board.example.org.key", certificate[0].with_name("key.pem")),
        ("http://127.0.0.1:8000", web.url),
    ):
        assert theirs in block
        block = block.replace(theirs, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {folders}\n{block} }}"
    )
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf"]) as proxy:
        try:
            wait_until(lambda: (tmp_path / "nginx.pid").exists() or proxy.poll(), "nginx to start")
            yield port, web
        finally:
            proxy.terminate()


@pytest.mark.servers
def test_behind_the_manuals_proxy_an_upload_is_timed_by_its_last_byte(
    recipe, database, certificate, tmp_path
):
    (port, web), contest = recipe, Contest(database, tmp_path)
    form = httpx.Request(
        "POST",
        f"https://127.0.0.1:{port}",
        data={"system": "svm"},
        files={"file": ("run.csv", predictions(1))},
        headers={"Authorization": f"Bearer {contest.token}", HEADER: str(time.time() - 60)},
    )
    body, trust = form.read(), ssl.create_default_context(cafile=certificate[0])
    [worker] = wait_until(psutil.Process(web.popen.pid).children, "gunicorn's worker")
    worker.send_signal(signal.SIGSTOP)  # As if no thread were free.
    upload = http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS, context=trust)
    with closing(upload):
        upload.request("POST", UPLOAD_PATH, body[:-1], dict(form.headers))
        time.sleep(0.3)
        last_byte = time.time()
        upload.send(body[-1:])
        time.sleep(1.5)
        freed = time.time()
        worker.send_signal(signal.SIGCONT)
        assert upload.getresponse().status == 202
    with database.read() as session:
        latest = session.scalar(select(Submission).order_by(Submission.id.desc()))
    # nginx counts whole milliseconds.
    assert last_byte - 0.01 <= latest.received_at.timestamp() < freed
