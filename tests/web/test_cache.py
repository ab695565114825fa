"""Answers are kept, but never past a change, and never for the wrong reader."""

import gzip
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from flask import template_rendered

from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.announcements import announce
from leaderboard.services.submissions import edit
from leaderboard.storage.database import Database
from leaderboard.storage.models import base
from leaderboard.web import cache
from leaderboard.web.context import STEP_ASIDE
from leaderboard.web.pages import boards
from tests.processes import wait_until
from tests.services.factories import add, join, phase, release, submit
from tests.web.fixtures import make_app

BOARD = "/b/task/pets"
API_BOARD = "/api/v1/benchmarks/task/datasets/pets/board"
GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture
def drawn(app):
    """The names of the templates rendered so far."""
    names = []
    with template_rendered.connected_to(lambda _, template, **__: names.append(template.name), app):
        yield names


@pytest.fixture
def elsewhere(settings):
    """The same site through other connections, as a command or a worker has."""
    with Database.open(settings) as database:
        yield database


def test_a_page_is_drawn_once_and_shows_another_processs_change_at_once(client, drawn, elsewhere):
    add(elsewhere)
    sent = submit(elsewhere, 30, "bert")
    first, again = client.get(BOARD), client.get(BOARD)
    assert "bert" in first.text and again.data == first.data and len(drawn) == 1
    assert set(again.vary) == {"Cookie", "Accept-Encoding"}
    assert again.headers["Cache-Control"] == "private, no-cache"
    assert "Set-Cookie" not in again.headers

    held = {"If-None-Match": first.headers["ETag"]}
    unchanged = client.get(BOARD, headers=held)
    assert (unchanged.status_code, unchanged.data) == (304, b"")
    assert make_app(elsewhere).test_client().get(BOARD, headers=held).status_code == 304

    assert "bert" in client.get(API_BOARD).text
    edit.hide_system(elsewhere, LOCAL_ADMIN, Address("task", "pets"), "bert", None, hidden=True)
    changed = client.get(BOARD, headers=held)
    assert changed.status_code == 200
    assert "bert" not in changed.text + client.get(API_BOARD).text
    edit.hide_system(elsewhere, LOCAL_ADMIN, Address("task", "pets"), "bert", None, hidden=False)

    client.get("/b/task"), client.get(f"/submissions/{sent['id']}")
    announce(elsewhere, LOCAL_ADMIN, "task", "Fresh news")
    assert "Fresh news" in client.get("/b/task").text
    edit.annotate_submission(elsewhere, LOCAL_ADMIN, sent["id"], "A new note", None, None)
    assert "A new note" in client.get(f"/submissions/{sent['id']}").text


@pytest.mark.parametrize("address", [BOARD, API_BOARD, f"{BOARD}?format=csv"])
def test_headers_do_not_tell_a_drawn_answer_from_a_kept_one(client, elsewhere, address):
    add(elsewhere)
    submit(elsewhere, 30, "bert")
    drawn, kept = (client.get(address, headers={"X-Request-ID": "same"}) for _ in range(2))
    assert drawn.status_code == 200
    assert list(drawn.headers) == list(kept.headers)


def test_a_release_shows_at_once_and_sealed_files_move_nothing(client, drawn, elsewhere):
    add(elsewhere, phase(feedback="none"))
    ada = join(elsewhere, "ada")
    pages = [BOARD, "/b/task", "/"]
    assert [client.get(page).status_code for page in pages] == [403, 200, 200]
    submit(elsewhere, 30, "bert", ada)
    assert [client.get(page).status_code for page in pages] == [403, 200, 200]
    assert len(drawn) == len(pages)
    release(elsewhere)
    assert "bert" in client.get(BOARD).text


def test_a_phase_opens_and_closes_by_the_clock_alone(client, database, monkeypatch):
    start = datetime.fromisoformat("2030-01-01 00:00:01+00:00")

    class Clock(datetime):
        seconds = 0

        @classmethod
        def now(cls, tz=None):
            return start + timedelta(seconds=cls.seconds)

    monkeypatch.setattr(base, "datetime", Clock)
    times = {"opens": "2030-01-01 00:00:02 UTC", "closes": "2030-01-01 00:00:04 UTC"}
    add(database, phase(feedback="board", **times))
    seen = []
    for Clock.seconds in (0, 1, 2, 3):
        seen.append((client.get(BOARD).status_code, "final is open" in client.get("/").text))
    assert seen == [(403, False), (200, True), (200, True), (200, False)]


def test_a_page_drawn_across_a_change_is_not_kept(client, database, monkeypatch):
    add(database, phase(feedback="board") + phase("later", 2, 3, feedback="none"))
    submit(database, 30, "bert", join(database, "ada"))

    def hide(hidden):
        edit.hide_system(
            database, LOCAL_ADMIN, Address("task", "pets"), "bert", "ada", hidden=hidden
        )

    hide(True)
    with monkeypatch.context() as patch:
        read = boards.read_board
        patch.setattr(boards, "read_board", lambda *given: hide(False) or read(*given))
        assert "bert" in client.get(BOARD).text
    hide(True)
    assert "bert" not in client.get(BOARD).text


def test_a_team_shares_a_page_but_not_its_forms_or_messages(database, client, client_for, drawn):
    add(database, phase(feedback="none"))
    ada, bob = (client_for(join(database, name, "Owls")) for name in ("ada", "bob"))
    organiser = client_for(join(database, "olga", organiser=True))
    assert organiser.get(BOARD).status_code == 200
    pages = [each.get(BOARD) for each in (ada, bob, bob, client)]
    assert {page.status_code for page in pages} == {403} and len(drawn) == 3
    forms = [dict(re.findall(r'name="(\w+)" value="([^"]+)"', page.text)) for page in pages]
    assert len({form["form_id"] for form in forms[:3]}) == 3 and not forms[3]

    with ada.session_transaction() as session:
        session["_flashes"] = [("success", "Only for Ada")]
    assert ["Only for Ada" in each.get(BOARD).text for each in (ada, ada, bob)] == [1, 0, 0]
    assert bob.post("/logout", data=forms[0]).status_code == 400
    assert bob.post("/logout", data=forms[1]).status_code == 303


def test_each_prefix_has_its_own_links(database, client):
    add(database)
    for prefix in ("", "/one", "/two", ""):
        page = client.get("/", base_url=f"http://localhost{prefix}")
        assert f'href="{prefix}/b/task"' in page.text


def test_the_least_recently_read_make_room(database, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 12_000)
    app, drawn = make_app(database), []
    with template_rendered.connected_to(lambda *_, **__: drawn.append(1), app):
        for number in (*range(10), 9, 0):
            app.test_client().get(f"/?{number}")
    assert len(drawn) == 11


def test_pages_are_compressed_unless_another_site_could_probe_a_secret(
    database, client, client_for
):
    add(database)
    for address in (BOARD, API_BOARD, f"{BOARD}?format=csv"):
        packed, plain = client.get(address, headers=GZIP), client.get(address)
        assert gzip.decompress(packed.data) == plain.data
        assert (packed.content_encoding, plain.content_encoding) == ("gzip", None)
        assert packed.content_length == len(packed.data)
    assert not client.get(BOARD, headers={"Accept-Encoding": "gzip;q=0"}).content_encoding

    ada = client_for(join(database, "ada"))
    for reader, address in [(ada, BOARD), (ada, "/account"), (client, "/login")]:
        for origin, encoding in [("same-origin", "gzip"), ("cross-site", None), ("", None)]:
            answer = reader.get(address, headers={**GZIP, "Sec-Fetch-Site": origin})
            assert answer.content_encoding == encoding


@pytest.fixture
def stuck(database, monkeypatch):
    """Significance maps wait for `go`."""
    add(database)
    stuck, read = threading.Event(), boards.read_significance
    stuck.go, stuck.calls = threading.Event(), []

    def slowly(*given):
        stuck.calls.append(stuck.set())
        assert stuck.go.wait(50)
        return read(*given)

    monkeypatch.setattr(boards, "read_significance", slowly)
    yield stuck
    stuck.go.set()


def test_dear_work_is_done_once_and_leaves_a_thread_free(app, stuck):
    def read(address=f"{BOARD}/significance"):
        return app.test_client().get(address)

    with ThreadPoolExecutor(cache.MOST_THREADS + 1) as pool:
        readers = [pool.submit(read) for _ in range(cache.MOST_THREADS + 1)]
        # Only a thread that was turned away can take this.
        assert pool.submit(read, BOARD).result(40).status_code == 200
        stuck.go.set()
    *served, refused = sorted((each.result() for each in readers), key=lambda r: r.status_code)
    assert {each.status_code for each in served} == {200} and len(stuck.calls) == 1
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert refused.headers["Refresh"] == "2" and "busy" in refused.text


def test_any_number_may_wait_where_waiting_holds_no_thread(app, stuck):
    waiting, count = [], 2 * cache.MOST_THREADS
    environ = {STEP_ASIDE: lambda: waiting.append(1)}
    with ThreadPoolExecutor(count) as pool:
        readers = [
            pool.submit(app.test_client().get, f"{BOARD}/significance", environ_base=environ)
            for _ in range(count)
        ]
        wait_until(lambda: len(waiting) == count - 1, "all but the first to step aside")
        stuck.go.set()
    assert {each.result().status_code for each in readers} == {200} and len(stuck.calls) == 1
