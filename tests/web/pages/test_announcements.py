"""Announcements, on the site and through a real SMTP server on loopback."""

import threading
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.audit import read_log
from leaderboard.services.organisers.people import change_member
from tests.people import bare_benchmark, member_of, organiser_of
from tests.web.pages.test_accounts_by_mail import PUBLIC_URL, free_port, smtp  # noqa: F401

FORM = "/b/task/-/organise/announce"


@pytest.fixture
def olga(database, client_for):
    return client_for(organiser_of(database, bare_benchmark(database)))


@pytest.fixture
def members(database, olga):
    for name in ("ann", "bob", "gone"):
        viewer = create_user(database, name, email=f"{name}@example.org")
        join_benchmark(database, viewer, benchmark="task")
    change_member(database, LOCAL_ADMIN, "task", viewer.user_id, "remove", "")
    create_user(database, "outsider", email="outsider@example.org")


def test_they_stand_dated_and_inert_newest_first(database, olga, client):
    for text in ("First", "**Second** <script>x</script>"):
        assert olga.post(FORM, data={"text": text}).status_code == 303
    page = client.get("/b/task").text
    assert page.index("<strong>Second</strong> &lt;script&gt;") < page.index("First")
    assert f'datetime="{datetime.now(UTC):%Y-%m-}' in page
    assert olga.post(f"{FORM}/1/retract").status_code == 303
    assert "First" not in client.get("/b/task").text
    actions = [event.action for event in read_log(database, LOCAL_ADMIN, "task").events]
    assert actions[:3] == ["retract announcement", "announce", "announce"]


def test_only_its_organisers_announce_or_retract(database, olga, client_for):
    assert olga.post(FORM, data={"text": " "}).status_code == 422
    olga.post(FORM, data={"text": "Ours"})
    ann = client_for(member_of(database, "task", "ann"))
    assert ann.post(FORM, data={"text": "Hello"}).status_code == 403
    other = client_for(organiser_of(database, bare_benchmark(database, "other"), "otto"))
    assert other.post("/b/other/-/organise/announce/1/retract").status_code == 404


def test_each_member_gets_a_mail_of_their_own(database, olga, members, smtp):  # noqa: F811
    port, inbox = smtp()
    mail = {"smtp_url": f"smtp://127.0.0.1:{port}", "public_url": "http://localhost"}
    database.settings = replace(database.settings, **mail)
    olga.post(FORM, data={"text": "The test set is out."})
    for thread in threading.enumerate():
        if thread.name == "mail":
            thread.join()
    assert [to for to, _ in inbox] == [["ann@example.org"], ["bob@example.org"]]
    assert inbox[0][1].get_content().startswith("The test set is out.")


def test_the_command_says_how_many_mails_were_taken(members, smtp, client):  # noqa: F811
    def announce(port):
        mail = {"LEADERBOARD_SMTP_URL": f"smtp://127.0.0.1:{port}"}
        environment = mail | {"LEADERBOARD_PUBLIC_URL": PUBLIC_URL} if port else {}
        return CliRunner().invoke(main, ["organise", "announce", "task", "Hi"], env=environment)

    port, inbox = smtp()
    assert "no mail" in announce(None).output
    assert "0 of 2" in announce(free_port()).output
    assert "2 of 2" in announce(port).output
    assert f"{PUBLIC_URL}/b/task" in inbox[0][1].get_content()
    assert client.get("/b/task").text.count("<p>Hi</p>") == 3
