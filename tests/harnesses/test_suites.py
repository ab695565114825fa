"""Folders of logs: as suites, in `compare`, on stored boards, and as the guide uses them."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest

import leaderboard
from leaderboard.formats.folders import files_in, read_folder
from leaderboard.formats.harnesses.folders import read_path
from leaderboard.services.benchmarks.load import Archive
from tests.harnesses import logs
from tests.outside import ROOT
from tests.tasks.tables import refusal

OURS = {"law": [1] * 36 + [0] * 4, "maths": [1] * 5 + [0] * 5}
THEIRS = {"law": [1] * 20 + [0] * 20, "maths": [1] * 2 + [0] * 8}


@pytest.fixture(autouse=True)
def _two_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logs.lm_eval_folder("ours", "org/new", **OURS)
    logs.lm_eval_folder("theirs", "org/old", **THEIRS)


def values(board, metric="mean"):
    return {row["name"]: row["scores"][metric]["value"] for row in board["rows"]}


def test_a_folder_or_its_zip_is_one_suite(run_compare):
    shutil.make_archive("packed", "zip", ".", "ours")
    for ours in ("ours/", "packed.zip"):
        metrics = ("--metric", "mean", "--metric", "mean(by=subtask)")
        board = run_compare("--logs", ours, "--baseline", "theirs", *metrics)
        assert board["items"] == 50
        assert values(board) == pytest.approx({"org/new": 0.82, "org/old": 0.44})
        assert values(board, "mean(by=subtask)") == pytest.approx({"org/new": 0.7, "org/old": 0.35})
        assert board["rows"][0]["comparisons"][0]["verdict"] == "better"


def test_entries_that_clearly_differ_by_subtask_are_ranked_apart(run_compare):
    board = run_compare("--logs", "ours", "theirs", "--metric", "mean(by=subtask)")
    assert [row["name"] for row in board["rows"]] == ["org/new", "org/old"]


def test_a_folder_of_several_models_gives_a_row_for_each(run_compare):
    for name in ("ours", "theirs"):
        shutil.copytree(name, "all", dirs_exist_ok=True)
    for baseline in ("org/old=all", "all/org__old"):
        board = run_compare("--logs", "all", "--baseline", baseline)
        kinds = {row["name"]: row["kind"] for row in board["rows"]}
        assert kinds == {"org/new": "entry", "org/old": "standard"}


def test_logs_of_one_model_are_named_by_their_paths_or_are_its_runs(run_compare):
    logs.lm_eval_folder("again", "org/new", **THEIRS)
    assert values(run_compare("--logs", "ours", "again")).keys() == {"ours", "again"}
    assert values(run_compare("--logs", "x=ours", "x=again")) == {"x": pytest.approx(0.63)}


def test_a_run_that_lacks_items_gets_the_blame():
    logs.lm_eval_folder("short", "org/short", law=OURS["law"], maths=[0])
    systems = {"short": "short", "ours": "ours"}
    assert "short: no prediction for the id 'maths|1'" in refusal(
        leaderboard.compare, None, systems
    )
    assert leaderboard.compare(None, systems, extra="ignore").to_dict()["items"] == 41
    assert values(leaderboard.compare(None, systems, missing="wrong").to_dict())["short"] == 0.72


def test_one_log_is_not_mistaken_for_a_suite():
    law = logs.lm_eval_folder("law", "org/law", law=OURS["law"])
    assert "--where subtask=" in refusal(leaderboard.compare, law, {"s": "ours"}, task="graded")
    board = leaderboard.compare(law, {"s": "ours"}, task="graded", where="subtask=law")
    assert values(board.to_dict()) == {"s": 0.9}


def test_subtasks_may_have_different_main_grades():
    name = f"ours/org__new/samples_sums_{logs.DATE}.jsonl"
    logs.write(name, logs.lm_eval_records("sums", [0] * 32, metric="exact_match"))
    assert values(leaderboard.compare(None, {"s": "ours"}).to_dict()) == {"s": 0.5}
    message = refusal(leaderboard.compare, None, {"s": "ours"}, metrics="mean(column=acc)")
    assert "'acc' is missing for 32 items" in message


def test_folders_that_are_no_suite_are_refused():
    logs.write("empty/results.json", {"results": {}})
    assert "--log_samples" in refusal(leaderboard.compare, None, {"s": "empty"})
    for name in "ab":
        logs.write(f"twice/{name}.json", logs.inspect_log("CI"))
    assert "logs of the same task" in refusal(leaderboard.compare, None, {"s": "twice"})
    logs.write("ours/log.json", logs.inspect_log("CI"))
    assert "both Inspect and lm-eval" in refusal(leaderboard.compare, None, {"s": "ours"})


def test_only_a_folders_logs_are_sent_and_always_as_the_same_bytes():
    before = read_path("ours")
    logs.write("ours/secrets.json", {"key": "k"})
    logs.lm_eval_folder("ours", "org/new", **OURS)
    assert read_path("ours") == before


def test_an_uploaded_benchmark_names_a_folder_as_one_on_disk_does():
    logs.write("ours/secrets.json", {"key": "k"})
    upload = Archive(files_in(read_folder(".")))
    assert upload.read("ours/") == read_path("ours")


def test_a_stored_board_equals_compare(settings, run, run_compare):
    run("add", "evals", "--task", "graded", "--gold", "theirs", "--baseline", "theirs")
    run("submit", "evals", "ours")
    stored = json.loads(run("show", "evals", "--format", "json"))
    direct = run_compare("--logs", "ours", "--baseline", "theirs")
    assert [(row["name"], row["scores"]) for row in stored["rows"]] == [
        (row["name"], row["scores"]) for row in direct["rows"]
    ]

    run("add", "evals", "--metric", "mean", "--metric", "mean(column=length, direction=lower)")
    with leaderboard.connect() as site:
        lengths = values(site.board("evals").to_dict(), "mean(column=length,direction=lower)")
        assert lengths["org/new"] == pytest.approx(np.mean([*range(10, 50), *range(10, 20)]))
        assert site.submit("evals", "ours")["retry"]
        logs.lm_eval_folder("other", "org/x", law=OURS["law"], maths=OURS["maths"])
        path = logs.Path(f"other/org__x/samples_maths_{logs.DATE}.jsonl")
        logs.write(path, logs.lm_eval_records("physics", OURS["maths"]))
        assert "questions differ" in refusal(site.submit, "evals", "other")


def test_a_long_table_is_submitted_as_a_row_for_each_system(settings, run):
    rows = [f"{m},q{n},{int(n < k)}" for m, k in {"a": 1, "b": 2, "c": 3}.items() for n in range(4)]
    logs.write("long.csv", "\n".join(["model,id,score", *rows]).encode())
    gold = ("--task", "graded", "--gold", "long.csv", "--system-column", "model")
    run("add", "evals", *gold, "--baseline", "a=long.csv")
    run("submit", "evals", "long.csv", "--system", "b")
    assert values(json.loads(run("show", "evals", "--format", "json"))) == {"a": 0.25, "b": 0.5}

    logs.write("gold.csv", b"id\nq0\nq1\nq2\nq3\n")
    run("add", "plain", "--task", "graded", "--gold", "gold.csv")
    run("submit", "plain", "long.csv", "--system-column", "model")
    assert values(json.loads(run("show", "plain", "--format", "json"))) == {
        "a": 0.25,
        "b": 0.5,
        "c": 0.75,
    }


def test_the_guide_leads_from_a_folder_to_a_table(settings, run):
    guide, printed = (ROOT / "docs" / "harness-logs.md").read_text(encoding="utf-8"), []
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", guide, re.DOTALL):
        if language == "python":
            exec(block, script := {})
            assert values(script["board"].to_dict()) == {"Ours": 0.82, "Theirs": 0.44}
        else:
            printed += [run(*shlex.split(line)[1:]) for line in block.splitlines()]
    first, table, _, _, stored, methods = printed
    assert "org/new" in first and "maths" in first
    assert re.search(r"Ours & .*0\.700.*0\.820", table), table
    assert re.search(r"org/new & .*0\.700", stored), stored
    assert "95%" in methods
