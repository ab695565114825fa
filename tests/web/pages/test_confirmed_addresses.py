"""Confirming an address through a real SMTP server, and benchmarks that require it."""

import re
from dataclasses import replace

import pytest

from leaderboard.errors import ForbiddenError
from leaderboard.services.accounts.users import create_user, find_user, read_account
from tests.people import PASSWORD
from tests.services.factories import add, join, submit
from tests.web.pages.test_accounts_by_mail import smtp  # noqa: F401


@pytest.fixture
def last_link(database, smtp):  # noqa: F811
    port, inbox = smtp()
    mail = {"smtp_url": f"smtp://127.0.0.1:{port}", "public_url": "http://localhost"}
    database.settings = replace(database.settings, **mail)
    return lambda: re.search(r"/account/confirm/\w+", inbox[-1][1].get_content())[0]


def is_confirmed(database, name):
    return read_account(database, find_user(database, name)).is_confirmed


def test_a_benchmark_may_require_it_to_join_and_to_submit(database, client, last_link):
    add(database, top="require_confirmed_email = true")
    assert "an account with a confirmed mail address" in client.get("/b/task/-/join").text
    client.post("/signup", data={"name": "ada", "password": PASSWORD, "email": "ada@example.org"})
    offer = client.get("/b/task/-/join").text
    assert ("Confirm yours" in offer, 'name="team"' in offer) == (True, False)
    refusal = client.post("/b/task/-/join")
    assert (refusal.status_code, "confirmed mail address" in refusal.text) == (403, True)
    assert client.post(last_link()).status_code == 303
    assert 'name="team"' in client.get("/b/task/-/join").text
    assert "Go on to the benchmark" in client.post("/b/task/-/join", follow_redirects=True).text
    submit(database, 30, viewer=find_user(database, "ada"))

    client.post("/account/email", data={"password": PASSWORD, "email": "new@example.org"})
    with pytest.raises(ForbiddenError, match="confirmed mail address"):
        submit(database, 31, viewer=find_user(database, "ada"))
    submit(database, 32, viewer=join(database, "olga", organiser=True))


def test_a_link_holds_for_one_account_and_one_address(database, client, client_for, last_link):
    ada = client_for(create_user(database, "ada", PASSWORD, email="ada@example.org"))
    eve = client_for(create_user(database, "eve", PASSWORD, email="ada@example.org"))
    eve.post("/account/confirm")
    eves = last_link()
    assert "/login" in client.post(eves).location
    assert ada.post(eves).status_code == 404
    ada.post("/account/confirm")
    assert ada.post(last_link()).status_code == 303
    assert eve.post(eves).status_code == 409
    eve.post("/account/email", data={"password": PASSWORD, "email": "chair@example.org"})
    assert eve.post(eves).status_code == 404
    assert (is_confirmed(database, "ada"), is_confirmed(database, "eve")) == (True, False)


def test_nobody_is_flooded(database, client_for, last_link):
    ada = client_for(create_user(database, "ada", email="ada@example.org"))
    assert [ada.post("/account/confirm").status_code for _ in range(6)] == [303] * 5 + [429]


def test_a_link_opened_again_says_that_it_has_worked(database, client_for, last_link):
    ada = client_for(create_user(database, "ada", PASSWORD, email="ada@example.org"))
    ada.post("/account/confirm")
    assert ">Confirm</button>" in ada.get(last_link()).text
    ada.post(last_link())
    again = ada.get(last_link()).text
    assert ("confirmed already" in again, ">Confirm</button>" in again) == (True, False)
