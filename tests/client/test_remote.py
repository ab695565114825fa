"""The client against real servers on loopback."""

import json
import socket
import threading
from contextlib import closing

import pytest
from click.testing import CliRunner
from werkzeug import Request, Response
from werkzeug.utils import redirect

import leaderboard
from leaderboard import errors
from leaderboard.cli import main
from leaderboard.client import remote
from leaderboard.client import remote as transport
from leaderboard.client.remote import RemoteSite
from leaderboard.formats.sources import File
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.address import Address
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.queries import get_submission, list_submissions
from leaderboard.services.submissions.upload import Upload
from tests.browser import serving
from tests.people import member_of
from tests.services import factories
from tests.web.small_task import add_task, answers

TASK = Address("task")


@pytest.fixture
def ada(database):
    return member_of(database, add_task(database), "ada")


@pytest.fixture
def token(database, ada):
    return create_token(database, ada)


@pytest.fixture
def scoring_app(app, database):
    """The application, scoring what is queued whenever a client has asked about it once."""

    def application(environ, start_response):
        reply = app(environ, start_response)
        if "/submissions/" in environ["PATH_INFO"]:
            complete_jobs(database)
        return reply

    return application


def upload(data=None, **details):
    return Upload(File("run.csv", answers(2) if data is None else data), "svm", **details)


def submit_through(application, token, sent=None):
    with serving(application) as url, closing(RemoteSite(url, token)) as site:
        return site.submit(TASK, sent or upload())


def test_connect_works_against_leaderboard_serve(server, token, database, ada):
    site = leaderboard.connect(f"{server.url}/", token=token)
    predictions = {f"i{item}": "a" for item in range(8)}
    site.submit("task", predictions, system="constant", seed=1, params={"lr": 3e-5})
    board = site.board("task/words", split="dev").to_dict()
    assert board == read_board(database, ada, Address("task", split="dev"))
    [entry] = [row for row in board["rows"] if row["kind"] == "entry"]
    assert (entry["scores"]["accuracy"]["value"], entry["params"]) == (0.5, {"lr": 3e-5})


def test_all_that_is_said_about_a_file_arrives(scoring_app, token, database, ada):
    details = {
        "seed": 0,
        "params": {"lr": 0.1 + 0.2, "layers": [1, 2], "name": "007"},
        "note": 'two\nlines, "é"',
        "link": "https://example.org/a?b=c",
        "commit": "abc123",
        "run_seconds": 0.0,
        "memory_mb": 1.5,
    }
    file = File('résultats "1".csv', b"a title\n" + answers(2))
    layout = {"skip_lines": 1, "prediction_column": -1}
    sent = Upload(file, "système", tags=("a,b", "c"), **layout, **details)
    submission = submit_through(scoring_app, token, sent)
    assert submission == get_submission(database, ada, submission["id"])
    expected = {**details, "file_name": file.name, "system": "système", "tags": ["a,b", "c"]}
    assert {key: submission[key] for key in expected} == expected
    assert submission["scores"] == {"accuracy": 0.75}


def test_refusals_are_the_errors_of_a_local_site(live_url, token):
    with closing(RemoteSite(live_url, token)) as site:
        assert site.check(TASK, upload())["status"] == "valid"
        with pytest.raises(errors.InputError, match=r"run\.csv"):
            site.submit(TASK, upload(b"id,label\ni0,a\n"))
        with pytest.raises(errors.NotFoundError, match="Did you mean 'words'"):
            site.board(Address("task", "words?"))
        with pytest.raises(errors.ForbiddenError) as refusal:
            site.board(Address("task", split="test"))
        assert refusal.value.code == "sealed"
    with closing(RemoteSite(live_url)) as site:
        assert site.board(TASK)["split"] == "dev"
        with pytest.raises(errors.UnauthenticatedError, match="LEADERBOARD_TOKEN"):
            site.submit(TASK, upload())


def test_an_upload_whose_answer_is_lost_is_one_submission(scoring_app, token, database, ada):
    posts = []

    def losing_first_answer(environ, start_response):
        if environ["REQUEST_METHOD"] == "POST":
            posts.append(environ["CONTENT_LENGTH"])
            if len(posts) == 1:
                list(scoring_app(environ, lambda *_: None))
                environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
                raise ConnectionResetError
        return scoring_app(environ, start_response)

    submission = submit_through(losing_first_answer, token)
    assert (submission["status"], len(posts), len(set(posts))) == ("scored", 2, 1)
    assert list_submissions(database, ada, TASK).total == 1


def failing_polls(application, count):
    left = threading.Semaphore(count)

    def gateway(environ, start_response):
        if "/submissions/" in environ["PATH_INFO"] and left.acquire(blocking=False):
            return Response("<h1>Bad Gateway</h1>", 502)(environ, start_response)
        return application(environ, start_response)

    return gateway


def test_waiting_outlasts_a_restart(scoring_app, token):
    assert submit_through(failing_polls(scoring_app, 3), token)["status"] == "scored"


def test_giving_up_says_that_the_file_is_safe(scoring_app, token, monkeypatch):
    monkeypatch.setattr(remote, "RESTART_SECONDS", 0.1)
    with pytest.raises(errors.UnavailableError, match=r"accepted .*/submissions/1\b"):
        submit_through(failing_polls(scoring_app, 1000), token)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (redirect("/moved/api/v1/benchmarks/task", 307), "points to /moved. If you trust"),
        (Response("<html>Welcome</html>"), "not as a Leaderboard would"),
        (Response("[]", 404), "not as a Leaderboard would"),
        (Response("Too large", 413), "proxy"),
    ],
)
def test_an_answer_from_something_else_is_explained(reply, said):
    with pytest.raises(errors.LeaderboardError, match=said):
        submit_through(reply, "lb_0")


def test_a_server_that_is_down_is_named_without_secrets(monkeypatch):
    monkeypatch.setattr(transport, "PATIENCE_SECONDS", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}"
        site = RemoteSite(f"http://me:secret@{place}", "lb_secret")
        with closing(site), pytest.raises(errors.UnavailableError, match=place) as refusal:
            site.board(TASK)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("127.0.0.1:8000", None),
        ("http://", None),
        ("http://127.0.0.1:x", None),
        ("http://127.0.0.1", "é\nb"),
    ],
)
def test_an_unusable_address_or_token_is_refused_at_once(url, token):
    with pytest.raises(errors.InputError):
        RemoteSite(url, token)


def test_progress_shows_on_a_terminal_only(scoring_app, token, capsys, monkeypatch):
    submit_through(scoring_app, token)
    assert "Sending" not in "".join(capsys.readouterr())
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    submit_through(scoring_app, token, Upload(File("[bold]\x1b]0;x.csv", answers(1)), "svm"))
    printed = capsys.readouterr()
    assert printed.out == ""
    assert all(text in printed.err for text in ("Sending [bold]", "100%", "Waiting in the queue"))
    assert "\x1b]" not in printed.err


def test_submit_names_the_part_and_says_what_is_left(scoring_app, database, tmp_path):
    rules = factories.phase(feedback="own", quota="{ total = 5, daily = 2 }")
    factories.add(database, rules, gold=factories.GOLD_WITH_PARTS)
    token = create_token(database, factories.join(database, "ada"))
    (tmp_path / "bert.csv").write_bytes(factories.answers(15))
    with serving(scoring_app) as url:
        run = CliRunner(env={"LEADERBOARD_URL": url, "LEADERBOARD_TOKEN": token})
        result = run.invoke(main, ["submit", "task", str(tmp_path / "bert.csv")])
    assert "accuracy 0.7500 on the public part." in result.stdout
    assert "left to your team: 4 in all, and 1 until the daily quota resets at 2" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_a_pattern_of_datasets_works_with_the_shorter_replies_of_the_first_release(
    scoring_app, token, tmp_path, flags
):
    @Request.application
    def released(request):
        reply = Response.from_app(scoring_app, request.environ | {"HTTP_ACCEPT_ENCODING": ""})
        newer = {"reading", *("benchmark", "dataset") * request.path.endswith("/check")}
        reply.data = json.dumps({k: v for k, v in reply.json.items() if k not in newer})
        return reply

    (tmp_path / "words.csv").write_bytes(answers(2))
    command = ["submit", "task", f"{tmp_path}/{{dataset}}.csv", "--system=svm", "--split=dev"]
    with serving(released) as url:
        variables = {"LEADERBOARD_URL": url, "LEADERBOARD_TOKEN": token}
        result = CliRunner().invoke(main, command + flags, env=variables, catch_exceptions=False)
    assert (result.exit_code, "words" in result.stdout) == (0, True)
