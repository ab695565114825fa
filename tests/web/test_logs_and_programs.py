"""Harness logs and scoring programs as participants meet them, and what outlasts a site."""

import io
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.formats.harnesses.folders import read_path
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.maintenance.backups import restore_backup, write_backup
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.upload import Upload
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from tests.harnesses import logs
from tests.programs import ACCURACY, GOLD, answers, entry, write
from tests.services.factories import TASK, board, join, row_named


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def score(database, name, **place):
    found = board(database, **place)
    return row_named(found, name)["scores"][found["metrics"][0]]


def send_both_ways(database, api_for, client_for, name, data):
    ann = join(database, "ann", "Ants")
    for client, path, system, status in (
        (api_for(ann), "/api/v1/benchmarks/task/datasets/main/submissions", "api", 202),
        (client_for(ann), "/b/task/main/submit", "form", 303),
    ):
        answer = client.post(path, data={"file": (io.BytesIO(data), name), "system": system})
        assert answer.status_code == status, answer.text
    complete_jobs(database)
    return [score(database, system)["value"] for system in ("api", "form")]


def test_a_zip_of_a_suite_is_uploaded(database, api_for, client_for):
    logs.lm_eval_folder("old", "org/old", law=[1, 0, 0, 0], maths=[0, 0])
    logs.lm_eval_folder("new", "org/new", law=[1, 1, 1, 0], maths=[1, 0])
    run("add task/main --task graded --gold old --metric mean(by=subtask)")
    sent = send_both_ways(database, api_for, client_for, "new.zip", read_path("new").data)
    assert sent == [0.625, 0.625]


def test_an_inspect_log_is_uploaded(database, api_for, client_for):
    logs.write("old.json", logs.inspect_log("CIII"))
    run("add task/main --task graded --gold old.json")
    log = logs.inspect_archive(logs.inspect_log("CCPI"), zstandard=True)
    assert send_both_ways(database, api_for, client_for, "new.eval", log) == [0.625, 0.625]


@pytest.fixture
def program(database):
    write(Path("scorer"), ACCURACY)
    write(Path(), {"ref/gold.csv": GOLD, "ours/answer.csv": answers(6)})
    run("add task/main --gold ref --scorer scorer --metric accuracy")
    shutil.rmtree("scorer")


@pytest.mark.slow
def test_a_worker_runs_the_program_and_keeps_its_output_from_the_team(
    database, program, server, client_for, api_for
):
    ann, olga = join(database, "ann", "Ants"), join(database, "olga", organiser=True)
    write(Path("broken"), {"answer.csv": "1,crash\n"})
    with leaderboard.connect(server.url, token=create_token(database, ann)) as site:
        scored = site.submit("task", "ours")
        with pytest.warns(UserWarning, match="exit status 3"):
            failed = site.submit("task", "broken")
    found = score(database, "ours")
    assert found["low"] < found["value"] == 0.9 < found["high"]
    for sent in (scored, failed):
        assert "heron" not in str(sent)
        for open_as, root in ((client_for, ""), (api_for, "/api/v1")):
            own, organisers = (open_as(v).get(f"{root}/submissions/{sent.id}") for v in (ann, olga))
            assert (own.status_code, "heron" in own.text) == (200, False)
            assert "heron" in organisers.text
    assert "heron" not in client_for(ann).get("/b/task/-/submissions").text


@pytest.mark.slow
def test_a_restored_site_has_the_program(database, program, tmp_path):
    write_backup(database, tmp_path / "site.backup")
    clear_caches()
    restore_backup(elsewhere := Settings(tmp_path / "elsewhere"), tmp_path / "site.backup")
    with Database.open(elsewhere) as restored:
        sent = submit_and_score(restored, LOCAL_ADMIN, TASK, Upload(entry(answers(15)), "ours"))
    assert sent["scores"] == {"accuracy": 0.75}


def share_right(gold, predictions):
    return (gold == predictions).mean()


def test_a_function_has_its_interval_and_verdict_on_an_overall_board(database):
    tables = "".join(
        f'[datasets.{name}]\nmetrics = ["{__name__}:share_right"]\nunknown_labels = "wrong"\n'
        'splits.test.gold = "gold.csv"\n'
        'baselines = [{ name = "rules", predictions = { test = "rules.csv" } }]\n'
        for name in "ab"
    )
    text = f'name = "task"\n{tables}[overall]\ndatasets = ["a", "b"]\n'
    files = {"gold.csv": GOLD, "rules.csv": answers(30), "a.csv": answers(6), "b.csv": answers(12)}
    write(Path(), files | {"benchmark.toml": text})
    run("add benchmark.toml")
    for name in "ab":
        run(f"submit task/{name} {name}.csv --system ours")
    mean, *own = (score(database, "ours", dataset=name) for name in ("overall", "a", "b"))
    for key in ("value", "low", "high"):  # The datasets share their items, so margins add.
        assert mean[key] == pytest.approx(sum(each[key] for each in own) / 2)
    comparisons = row_named(board(database, dataset="overall"), "ours")["comparisons"]
    assert {each["baseline"]: each["verdict"] for each in comparisons}["rules"] == "better"
