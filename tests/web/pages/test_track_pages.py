"""Fields and tracks by form, API and command."""

import io
import json

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.evaluation.rows import UNOFFICIAL_TEAM
from tests.services.boards.test_tracks import FIELDS, OPEN, ranks
from tests.services.factories import add, answers, join, phase, submit


@pytest.fixture
def ada(database):
    add(database, FIELDS + phase(feedback="board"))
    submit(database, 38, "large", join(database, "bob"), fields=OPEN)
    return join(database, "ada")


def test_the_form_asks_and_only_a_web_address_becomes_a_link(ada, client_for, api_for):
    browser, form = client_for(ada), "/b/task/pets/submit"
    assert 'name="field.data"' in browser.get(form).text
    typed = {"system": "small", "field.data": "closed", "field.paper": "javascript:<b>"}
    file = io.BytesIO(answers(30)), "run.csv"
    page = browser.post(form, data={**typed, "target": "test/final", "file": file}).location
    assert "<dd>javascript:&lt;b&gt;</dd>" in browser.get(page).text

    browser.post(f"{page}/notes", data={"field.data": "closed", "field.paper": "https://a.example"})
    assert 'href="https://a.example"' in browser.get(page).text
    edited = api_for(ada).post(f"/api/v1{page}/notes", json={"fields": {"paper": ""}})
    assert edited.json["fields"] == {"data": "closed"}


def test_a_track_is_chosen_alike_on_the_page_by_the_api_and_by_show(database, ada, client):
    submit(database, 30, "small", ada, fields={"data": "closed"})
    page = client.get("/b/task/pets?track=closed").text
    assert "large" not in page
    assert "track=closed&amp;format=latex" in page
    assert "track=open" in page
    shown = CliRunner().invoke(main, ["show", "task", "--track", "closed", "--format", "json"])
    board = client.get("/api/v1/benchmarks/task/datasets/pets/board?track=closed").json
    for each in (board, json.loads(shown.stdout)):
        assert [(row["name"], row["rank"]) for row in each["rows"] if row["rank"]] == [("small", 1)]


def test_a_team_is_marked_by_command_and_by_form(database, ada, client_for):
    CliRunner().invoke(
        main, ["organise", "unofficial", "task", "--team", "bob", "--reason", "Late"]
    )
    assert ranks(database) == {"large": UNOFFICIAL_TEAM}
    form = {"entry": "team:bob", "state": "official", "reason": "A slip"}
    olga = client_for(join(database, "olga", organiser=True))
    olga.post("/b/task/-/organise/unofficial", data=form)
    assert ranks(database) == {"large": 1}
