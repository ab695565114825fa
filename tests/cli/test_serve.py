import re

import httpx
import pytest

from leaderboard.cli.serve import demo_settings
from leaderboard.services.benchmarks.summary import list_benchmarks
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.audit import read_log
from leaderboard.storage.database import Database
from tests.outside import worked_example

WITHOUT_SCIKIT_LEARN = (
    "import sys; sys.modules['sklearn'] = None; from leaderboard.cli import main; main()"
)


def start_demo(start):
    demo = start("-c", WITHOUT_SCIKIT_LEARN, "demo", "--port", "0")
    return demo, demo.wait_for(r"  participant +(\S+)\s")[1]


def log_in(site, password):
    token = re.search(r'name="csrf_token" value="([^"]+)"', site.get("/login").text)[1]
    form = {"name": "participant", "password": password, "csrf_token": token}
    return site.post("/login", data=form).is_redirect


def rows(site, address, **query):
    board = site.get(f"/b/{address}", params={"format": "json", **query}).json()
    return {row["name"]: row for row in board["rows"]}


def check_textbook_boards(site):
    evidence = rows(site, "evidence/editorials")
    scores, expected = (
        evidence["Textbook classifier"]["scores"],
        worked_example("evidence-confusion-matrix")[1],
    )
    assert {key: score["value"] for key, score in scores.items()} == pytest.approx(
        {key: expected[key] for key in ("accuracy", "macro_f1")}
    )
    assert len({row["kind"] for row in evidence.values()}) == 8
    for name in ("1", "2", "3"):
        rmse = rows(site, "essays/grades")[f"grader-{name}"]["scores"]["rmse"]["value"]
        assert rmse == pytest.approx(worked_example(f"essay-grading-{name}")[1]["rmse"])


def check_lab(site):
    assert rows(site, "digits/digits", split="test")["network"]["runs"] == 5
    folded = rows(site, "digits/digits", split="cross-validation")["svm"]
    assert folded["comparisons"][0]["test"] == "corrected resampled t"
    for page, words in {
        "digits/digits/ablation": "Is network better",
        "digits/digits?split=test&select_on=validation": "decision-tree: best of 6",
        "digits/digits/slices": "ink: heavy",
        "digits/digits/curves": "network, train",
        "classics/-/across": "Friedman test",
        "emotions/-/overview": "Wren (simulated)",
    }.items():
        assert words in site.get(f"/b/{page}").text


def check_competition(site):
    teams = [row["team"] for row in rows(site, "reviews/sentiment").values() if row["team"]]
    assert len(teams) == 5
    assert all("simulated" in team for team in teams)
    assert site.get("/b/reviews/sentiment?part=private").status_code == 403


@pytest.mark.slow
def test_the_demo_runs_twice_and_leaves_the_project_alone(database, start):
    first, old_password = start_demo(start)
    with httpx.Client(base_url=first.url, timeout=120) as site:
        check_textbook_boards(site)
        check_lab(site)
        check_competition(site)
        runs = site.get("/b/digits/digits/runs?format=csv&all=on").text
    first.stop()

    second, password = start_demo(start)
    with httpx.Client(base_url=second.url, timeout=120) as site:
        assert site.get("/b/digits/digits/runs?format=csv&all=on").text == runs
        assert not log_in(site, old_password)
        assert log_in(site, password)
        assert 'type="file"' in site.get("/b/reviews/sentiment/submit").text
    assert list_benchmarks(database, LOCAL_ADMIN) == []
    with Database.open(demo_settings()) as demo:
        log = [event.detail for event in read_log(demo, LOCAL_ADMIN, "reviews").events]
    assert len(log) == len(set(log)) > 5


def test_the_demo_takes_nothing_from_a_real_site(tmp_path, monkeypatch):
    (tmp_path / ".leaderboard").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEADERBOARD_DATABASE_URL", "sqlite:///real.db")
    monkeypatch.setenv("LEADERBOARD_SECRET_KEY", "the real site's")
    settings = demo_settings()
    assert settings.home == tmp_path / ".leaderboard-demo"
    assert (settings.database_url, settings.secret_key) == (None, None)
