"""A double click or a reload acts once, and gets the first one's answer."""

import html
import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from leaderboard.bundled import TEMPLATES
from leaderboard.services.accounts import credentials, resets
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.audit import read_log
from leaderboard.services.organisers.state import read_desk
from leaderboard.storage.models.site import SentForm
from leaderboard.web import resends
from tests.hosting import cup_files, labels, zipped
from tests.people import PASSWORD


class Form:
    """One form as a browser loaded it."""

    def __init__(self, client, page, action=None, text=None, **fields):
        forms = re.findall(r"<form method=\"post\".*?</form>", text or client.get(page).text, re.S)
        form = next(
            f for f in forms if (f'action="{action}"' in f if action else "action=" not in f)
        )
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
        self.fields = {name: html.unescape(value) for name, value in hidden} | fields
        self.client, self.action = client, action or page
        self.cookie = client.get_cookie("leaderboard").value

    def send(self, client=None, **changes):
        data = {
            name: (io.BytesIO(value), "file.zip" if value[:2] == b"PK" else "run.csv")
            if isinstance(value, bytes)
            else value
            for name, value in (self.fields | changes).items()
        }
        return (client or self.client).open(self.action, method="POST", data=data)

    def twin(self):
        """The same browser, before any answer has arrived."""
        client = self.client.application.test_client()
        client.set_cookie("leaderboard", self.cookie)
        return client


def test_every_form_is_made_by_the_one_macro():
    posting = [f.name for f in TEMPLATES.rglob("*.html") if 'method="post"' in f.read_text("utf-8")]
    assert posting == ["forms.html"]


def test_simultaneous_clicks_grant_one_extension(cup, client_for):
    fields = {"team": "Ants", "phase": "evaluation", "extra_files": "2", "reason": "Outage"}
    form = Form(client_for(cup.olga), "/b/cup/-/organise/extend", **fields)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(form.send, [form.twin() for _ in range(4)]))
    assert {(each.status_code, each.location) for each in answers} == {(303, "/b/cup/-/organise")}
    assert [each.extra_files for each in read_desk(cup.database, cup.olga, "cup").extensions] == [2]


def test_a_reload_shows_the_same_token_to_that_log_in_alone(database, client_for):
    ada = create_user(database, "ada")
    form = Form(client_for(ada), "/account", "/account/tokens", label="laptop")
    first = form.send()
    Form(form.client, "/account", "/account/tokens", label="desktop").send()
    again = form.send()
    assert (again.text, again.status_code, again.cache_control.no_store) == (first.text, 201, True)
    assert len(credentials.list_tokens(database, ada)) == 2
    token = re.search(rb"lb_[\w-]{20,}", first.data)[0]
    with database.read() as session:
        assert not any(token in each for each in session.scalars(select(SentForm.answer)))
    form.client.post("/logout")
    assert form.send().status_code == 400


def test_a_reset_link_survives_a_reload_and_says_when_it_is_used(cup, client_for, client):
    user = cup.ann.user_id
    handed = Form(client_for(cup.olga), f"/b/cup/-/people/{user}", f"/users/{user}/reset")
    [link] = {re.search(r"/reset/\w+", handed.send().text)[0] for _ in range(2)}
    form = Form(client, link, password=PASSWORD)
    for browser in (client, form.twin(), client):
        assert "Your password is set" in browser.get(form.send(browser).location).text
    used = client.get(link)
    assert used.status_code == 404
    assert all(words in used.text for words in ("was used already", "Ask an organiser"))
    assert "has expired" in client.get("/reset/unknown").text


def test_signing_up_twice_welcomes_whether_or_not_the_cookie_arrived(client):
    form = Form(client, "/signup", name="ada", password=PASSWORD)
    for browser in (client, client, form.twin()):
        assert browser.get(form.send(browser).location).text.count("Welcome, ada") == 1
        assert browser.get("/account").status_code == 200
    assert form.send(client.application.test_client()).status_code == 400


def test_creating_a_benchmark_twice_reports_success(database, client_for):
    root = client_for(create_user(database, "root", is_admin=True))
    preview = Form(root, "/upload", file=zipped(cup_files())).send()
    confirm = Form(root, "/upload", text=preview.text)
    assert ["Created cup" in confirm.send().text for _ in range(2)] == [True, True]


def test_other_content_a_refusal_and_a_later_return_to_the_form_all_act(cup, client_for):
    form = Form(client_for(cup.ann), "/b/cup/reviews/submit", system="a", file=labels())
    assert form.send(file=b"id,label\n").status_code == 422
    with cup.database.read() as session:
        assert not session.scalars(select(SentForm)).all()
    first, second = form.send(), form.send(file=labels(wrong=[1]))
    assert first.location != second.location
    assert "submitted before" in form.client.get(form.send().location).text


def test_a_slow_form_is_said_to_be_under_way(database, client_for, monkeypatch):
    form = Form(client_for(create_user(database, "ada")), "/account", "/account/tokens")
    began, go_on = threading.Event(), threading.Event()

    def slowly(*_):
        began.set()
        go_on.wait(10)
        return "lb_slow"

    monkeypatch.setattr(credentials, "create_token", slowly)
    monkeypatch.setattr(resends, "_PATIENCE_SECONDS", 0.1)
    with ThreadPoolExecutor() as pool:
        pool.submit(form.send, form.twin())
        began.wait(10)
        assert "still being worked on" in form.send().text
        go_on.set()
    assert "lb_slow" in form.send().text


def test_a_mistake_on_runs_returns_to_the_form_and_names_no_flag(cup, client_for):
    for team in (cup.ann, cup.bob):
        cup.submit(team, "bert")
    typed = {"action": "rename", "system": "bert", "new_name": "roberta"}
    answer = client_for(cup.olga).post("/b/cup/reviews/runs", data=typed)
    assert (answer.status_code, "--team" in answer.text) == (422, False)
    assert all(words in answer.text for words in ("Say which team.", 'value="roberta"'))


def test_a_lone_buttons_refusal_is_told_on_its_own_page(cup, client_for):
    cup.submit(cup.ann, "bert")
    ann, page = client_for(cup.ann), "/b/cup/-/team"
    answer = ann.post(f"{page}/leave", headers={"Referer": f"http://localhost{page}"})
    assert answer.location == page
    assert "which has submitted" in ann.get(page).text


@pytest.mark.parametrize("who", ["ada", "Ada@Example.org"])
def test_logging_in_by_name_or_mail_and_a_reset_lifts_the_lock(database, client, who):
    create_user(database, "other", "another password", email="ada@example.org")
    ada = create_user(database, "ada", PASSWORD, email="ada@example.org")
    root = create_user(database, "root", is_admin=True)

    def log_in(password):
        return client.post("/login", data={"name": who, "password": password}).status_code

    assert log_in(PASSWORD) == 303
    assert "<h1>ada</h1>" in client.get("/account").text
    assert [log_in("guess") for _ in range(6)][-1] == log_in(PASSWORD) == 429
    secret = resets.hand_over_reset_link(database, root, ada.user_id)[1]
    resets.reset_password(database, secret, "battery staple", "ada@example.org")
    assert log_in("battery staple") == 303


def test_a_double_click_on_export_downloads_twice_and_is_logged_once(cup, client_for):
    def exports():
        return [e.action for e in read_log(cup.database, cup.olga, "cup").events].count("export")

    page = "/b/cup/-/organise/export"
    form = Form(client_for(cup.olga), page, reason="Archive")
    for _ in range(2):
        with form.send() as answer:
            assert answer.data[:2] == b"PK"
    assert exports() == 1
    Form(form.client, page, reason="Archive").send().close()
    assert exports() == 2
