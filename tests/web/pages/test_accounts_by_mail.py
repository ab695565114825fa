"""Reset by mail, against a real SMTP server on loopback."""

import re
import threading
from dataclasses import replace
from email import message_from_bytes, policy
from urllib.parse import quote

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from leaderboard.errors import InputError
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import ANONYMOUS
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from tests.people import PASSWORD
from tests.servers import free_port
from tests.services.factories import add, join
from tests.web.fixtures import log_in_as, make_app

PUBLIC_URL = "https://boards.example.org"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.append((envelope.rcpt_tos, message))
        return "250 OK"


@pytest.fixture
def smtp():
    """smtp(**options) starts a server, and gives its port and its inbox."""
    servers = []

    def start(**options):
        server = Controller(Inbox(), "127.0.0.1", free_port(), server_hostname="test", **options)
        server.start()
        servers.append(server)
        return server.port, server.handler

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def inbox_and_port(smtp):
    port, inbox = smtp()
    return inbox, port


@pytest.fixture
def inbox(inbox_and_port):
    return inbox_and_port[0]


@pytest.fixture
def database(settings, inbox_and_port):
    smtp_url = f"smtp://127.0.0.1:{inbox_and_port[1]}"
    with Database.open(replace(settings, smtp_url=smtp_url, public_url=PUBLIC_URL)) as database:
        yield database


def ask(client, who, **options):
    """Ask for a reset, and wait until whatever was to be sent has been."""
    response = client.post("/reset", data={"who": who}, **options)
    wait_for_mail()
    return response


def wait_for_mail():
    for thread in threading.enumerate():
        if thread.name == "mail":
            thread.join()


def test_the_mailed_link_sets_a_new_password(database, client, inbox):
    create_user(database, "Zoë", "forgotten words", email="zoe@example.org")
    ask(client, " ZOE@example.org ")
    [(recipients, message)] = inbox
    assert recipients == ["zoe@example.org"]
    assert message["From"] == "leaderboard@boards.example.org"
    assert '"Zoë"' in message.get_content()
    path = re.search(rf"{PUBLIC_URL}(/reset/\w+)", message.get_content())[1]
    assert 'value="zoe@example.org"' in client.get(path).text
    assert client.post(path, data={"password": PASSWORD}).status_code == 303
    assert client.post("/login", data={"name": "zoë", "password": PASSWORD}).status_code == 303
    assert client.get(path).status_code == 404


def test_the_link_ignores_the_host_that_was_asked_for(database, app, inbox):
    create_user(database, "ada", email="ada@example.org")
    app.config["WTF_CSRF_ENABLED"] = False  # The test client keeps its cookie for one host.
    ask(app.test_client(), "ada", headers={"Host": "other.test", "X-Forwarded-Host": "other.test"})
    [(_, message)] = inbox
    assert f"{PUBLIC_URL}/reset/" in message.get_content()
    assert "other.test" not in message.as_string()


def test_a_name_stays_out_of_the_headers(database, client, inbox):
    create_user(database, "ada\r\nBcc: eve@example.org", email="ada@example.org")
    ask(client, "ada@example.org")
    [(recipients, message)] = inbox
    assert recipients == ["ada@example.org"]
    assert "eve" not in repr(message.items())


def test_the_answer_does_not_say_who_has_an_account(database, client, inbox):
    create_user(database, "ada", email="ada@example.org")
    create_user(database, "bo")
    pages = {
        client.get(ask(client, who).location).text.count("on its way")
        for who in ("ada", "bo", "cy")
    }
    assert pages == {1}
    assert len(inbox) == 1


def test_nobody_is_flooded(database, client, inbox):
    create_user(database, "ada", email="ada@example.org")
    statuses = [ask(client, "ada").status_code for _ in range(21)]
    assert statuses == [303] * 20 + [429]
    assert len(inbox) == 5


def test_a_mail_server_that_is_down_is_logged_and_not_shown(settings, caplog):
    down = replace(settings, smtp_url=f"smtp://127.0.0.1:{free_port()}", public_url=PUBLIC_URL)
    with Database.open(down) as database:
        create_user(database, "ada", email="ada@example.org")
        assert ask(log_in_as(make_app(database), ANONYMOUS), "ada").status_code == 303
    assert "Could not send mail" in caplog.text


@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
@pytest.mark.parametrize(
    ("scheme", "option"), [("smtps", "ssl_context"), ("smtp+starttls", "tls_context")]
)
@pytest.mark.parametrize("password", ["p@ss", "Zażółć €"])
def test_the_password_goes_only_to_a_trusted_server(
    smtp, certificate, monkeypatch, scheme, option, password
):
    path, context = certificate
    seen = []

    def authenticate(_server, _session, _envelope, _mechanism, credentials):
        seen.append(tuple(credentials))
        return AuthResult(success=credentials.password == password.encode(), handled=False)

    port, inbox = smtp(authenticator=authenticate, auth_require_tls=False, **{option: context})
    url = f"{scheme}://me:{quote(password)}@127.0.0.1:{port}"
    mailer = Mailer.from_settings(Settings(smtp_url=url, public_url=PUBLIC_URL))
    mailer.send("ada@example.org", "Subject", "Text")
    assert (seen, inbox) == ([], [])
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    mailer.send("ada@example.org", "Subject", "Text")
    assert seen == [(b"me", password.encode())]
    assert not replace(mailer, password=f"{password}?").send("ada@example.org", "Subject", "Text")
    assert len(inbox) == 1


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"public_url": None}, "LEADERBOARD_PUBLIC_URL"),
        ({"public_url": "example.org"}, "LEADERBOARD_PUBLIC_URL"),
        ({"smtp_url": "me:secret@127.0.0.1"}, "LEADERBOARD_SMTP_URL"),
        ({"smtp_url": "smtp://me:secret@127.0.0.1:port"}, "LEADERBOARD_SMTP_URL"),
        ({"mail_from": "a@example.org\nBcc: b@example.org"}, "LEADERBOARD_MAIL_FROM"),
    ],
)
def test_unusable_settings_stop_the_start(database, changes, named):
    database.settings = replace(database.settings, **changes)
    with pytest.raises(InputError, match=named) as refusal:
        make_app(database)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(("change", "word"), [("decline", "declined"), ("admit", "approved")])
def test_an_applicant_is_mailed_the_answer(database, client_for, inbox, change, word):
    add(database, top='sign_up = "approval"')
    ada = create_user(database, "ada", email="ada@example.org")
    join_benchmark(database, ada, benchmark="task")
    organiser = client_for(join(database, "olga", organiser=True))
    organiser.post(f"/b/task/-/people/{ada.user_id}", data={"change": change})
    wait_for_mail()
    [(recipients, message)] = inbox
    assert (recipients, word in message["Subject"]) == (["ada@example.org"], True)
    assert f"{PUBLIC_URL}/b/task" in message.get_content()
