"""What the built-in server does with slow, idle and oversized requests."""

import http.client
import json
import os
import socket
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from urllib.parse import urlsplit

import psutil
import pytest

from leaderboard.web.server import THREADS, UPLOAD_THREADS
from tests.processes import PATIENCE_SECONDS, Process, wait_until

LIMIT = 2_000_000
ECHO = f"""
import io, os, pathlib, signal, time, flask
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.web.context import STEP_ASIDE, received_at
from leaderboard.web.server import address_of, listen, serve_app

app = flask.Flask("echo")
app.extensions["database"] = Database(Settings())  # For its settings. It is never opened.
app.config["MAX_CONTENT_LENGTH"] = {LIMIT}

@app.route("/echo/<path:path>", methods=["GET", "POST"])
def echo(path):
    request = flask.request
    return dict(
        path=path, query=request.args, size=len(request.get_data()), at=received_at().timestamp(),
        forwarded=request.headers.get("X-Forwarded-For"), visitor=request.remote_addr,
    )

@app.route("/hold", methods=["GET", "POST"])
def hold():
    if "aside" in flask.request.args:
        flask.request.environ[STEP_ASIDE]()
    os.write(1, b"held\\n")
    while not pathlib.Path(flask.request.args["until"]).exists():
        time.sleep(0.01)
    return ""

@app.get("/healthz")
def health():
    return "well"

@app.get("/unchanged")
def unchanged():
    return "", 304

@app.get("/large")
def large():
    return flask.send_file(io.BytesIO(b"x" * 30_000_000), "text/plain")

listener = listen("127.0.0.1", 0)
print(address_of(listener), flush=True)
signal.signal(signal.SIGTERM, lambda *_: None)
serve_app(app, listener)
"""


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    process = Process(["-c", ECHO], {}, tmp_path_factory.mktemp("echo") / "log")
    yield process
    process.kill()
    assert "Traceback" not in process.output


@pytest.fixture
def begin():
    """begin(server, method, path, Header=value) sends the head of a request."""
    with ExitStack() as stack:

        def begin(server, method, path, **headers):
            place = urlsplit(server.url).netloc
            connection = http.client.HTTPConnection(place, timeout=PATIENCE_SECONDS)
            stack.enter_context(closing(connection)).putrequest(method, path)
            for name, value in headers.items():
                connection.putheader(name, value)
            connection.endheaders()
            return connection

        yield begin


def length(size):
    return {"Content-Length": size}


def reply(connection):
    return json.load(connection.getresponse())


def moment():
    return datetime.now(UTC).timestamp()


def test_busy_threads_delay_neither_an_uploads_time_nor_a_monitor(echo, begin, tmp_path):
    earlier = echo.output.count("held")
    for _ in range(THREADS):
        begin(echo, "GET", f"/hold?until={(tmp_path / 'free').as_posix()}")
    wait_until(lambda: echo.output.count("held") == earlier + THREADS, "every thread to be held")
    upload = begin(echo, "POST", "/echo/x", **length(LIMIT))
    upload.send(b"x" * (LIMIT - 1))
    time.sleep(0.1)
    last_byte = moment()
    upload.send(b"x")
    assert begin(echo, "GET", "/healthz").getresponse().read() == b"well"
    time.sleep(1)
    freed = moment()
    (tmp_path / "free").touch()
    answer = reply(upload)
    assert answer["size"] == LIMIT
    assert last_byte <= answer["at"] < freed


def test_uploads_leave_the_readers_their_threads(echo, begin, tmp_path):
    path, earlier = f"/hold?until={(tmp_path / 'free').as_posix()}", echo.output.count("held")
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    uploads = [begin(echo, "POST", path, **form) for _ in range(2 * THREADS)]
    wait_until(lambda: echo.output.count("held") >= earlier + UPLOAD_THREADS, "uploads to be held")
    assert reply(begin(echo, "GET", "/echo/x"))["path"] == "x"
    assert echo.output.count("held") == earlier + UPLOAD_THREADS
    (tmp_path / "free").touch()
    assert {each.getresponse().status for each in uploads} == {200}


def test_requests_that_step_aside_hold_no_thread(echo, begin, tmp_path):
    path, earlier = f"/hold?aside&until={(tmp_path / 'free').as_posix()}", echo.output.count("held")
    held = [begin(echo, "GET", path) for _ in range(2 * THREADS)]
    wait_until(lambda: echo.output.count("held") == earlier + len(held), "all to be held")
    assert reply(begin(echo, "GET", "/echo/x"))["path"] == "x"
    (tmp_path / "free").touch()
    assert {each.getresponse().status for each in held} == {200}


def test_idle_and_slow_visitors_hold_no_thread(echo, begin):
    for _ in range(THREADS + 1):
        reply(begin(echo, "GET", "/echo/idle"))
        begin(echo, "POST", "/echo/slow", **length(10))
    downloads = [begin(echo, "GET", "/large").getresponse() for _ in range(THREADS + 1)]
    visitor = begin(echo, "GET", "/echo/next")
    visitor.sock.settimeout(30)  # The others would be given up only later.
    assert reply(visitor)["path"] == "next"
    assert len(downloads[0].read()) == 30_000_000


def test_path_query_and_headers_arrive_as_sent(echo, begin):
    headers = {"X-Forwarded-For": "proxy's", "X_Forwarded_For": "visitor's"}
    answer = reply(begin(echo, "GET", "/echo/%C5%81ukasz%20%25/b?q=%C3%A9", **headers))
    assert (answer["path"], answer["query"]) == ("Łukasz %/b", {"q": "é"})
    assert (answer["forwarded"], answer["visitor"]) == ("proxy's", "127.0.0.1")


@pytest.mark.parametrize(("size", "status"), [(LIMIT, 200), (LIMIT + 1, 413)])
def test_the_limit_holds_for_a_body_in_chunks(size, status, echo, begin):
    upload = begin(echo, "POST", "/echo/x", **{"Transfer-Encoding": "chunked"})
    upload.send(b"%x\r\n%b\r\n0\r\n\r\n" % (size, b"x" * size))
    answer = upload.getresponse()
    assert answer.status == status
    assert status == 413 or json.load(answer)["size"] == size


def test_a_body_far_over_the_limit_is_refused_unread(echo, begin):
    answer = begin(echo, "POST", "/echo/x", **length(100 * LIMIT)).getresponse()
    assert (answer.status, answer.will_close) == (413, True)


def test_a_reply_without_a_type_is_given_none(echo, begin):
    answer = begin(echo, "GET", "/unchanged").getresponse()
    assert (answer.status, answer.getheader("Content-Type")) == (304, None)


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), PATIENCE_SECONDS)


def open_connections(server):
    found = psutil.Process(server.popen.pid).net_connections()
    return sum(each.status != psutil.CONN_LISTEN for each in found)


@pytest.mark.slow
def test_a_visitor_who_asks_nothing_or_reads_nothing_is_dropped(start, begin, tmp_path):
    server = start("-c", f"import leaderboard.web.server as s; s._SILENCE_SECONDS = 2\n{ECHO}")
    patient = begin(server, "GET", f"/hold?until={(tmp_path / 'free').as_posix()}")
    begin(server, "GET", "/large").getresponse()
    answered = begin(server, "GET", "/echo/x")
    reply(answered)
    answered.send(b"G")
    with connect(server) as silent, connect(server) as dribbling:
        dribbling.sendall(b"GET /")
        with pytest.raises(ConnectionError):
            wait_until(lambda: dribbling.sendall(b"x"), "a head without end to be dropped", 60)
        assert silent.recv(1) == b""
        wait_until(lambda: open_connections(server) == 1, "all but the patient one to be dropped")
    (tmp_path / "free").touch()
    assert patient.getresponse().status == 200
    assert "Traceback" not in server.output


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits")
@pytest.mark.parametrize(("hard_limit", "kept"), [(256, 64), (1024, 256)])
def test_idle_connections_give_way_before_open_files_run_out(hard_limit, kept, start, begin):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, {hard_limit}))"
    server = start("-c", f"{limit}\n{ECHO}")
    upload = begin(server, "POST", "/echo/x", **length(LIMIT))
    upload.send(b"x" * (LIMIT - 1))
    reply(begin(server, "GET", "/echo/the-upload-has-begun"))
    with ExitStack() as crowd:
        for _ in range(40):
            for _ in range(10):
                crowd.enter_context(connect(server))
            assert reply(begin(server, "GET", "/echo/next"))["path"] == "next"
        # Those that were answered are closed after a while in any case.
        assert kept * 0.8 < open_connections(server) <= kept
    upload.send(b"x")
    assert reply(upload)["size"] == LIMIT
    assert "Traceback" not in server.output


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_stopping_waits_for_an_upload_in_transit_but_not_for_ever(start, begin, tmp_path):
    server = start("-c", ECHO)
    url = server.url
    upload, stalled = (begin(server, "POST", "/echo/x", **length(4)) for _ in range(2))
    upload.send(b"xx")
    stuck = begin(server, "GET", f"/hold?until={tmp_path / 'never'}")
    server.wait_for("held")
    server.popen.terminate()
    wait_until(lambda: not is_listening(url), "the server to stop listening")
    upload.send(b"xx")
    assert reply(upload)["size"] == 4
    assert (stalled.getresponse().status, stuck.getresponse().status) == (503, 503)
    assert server.popen.wait(PATIENCE_SECONDS) == 0
    assert "Traceback" not in server.output
