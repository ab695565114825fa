"""`add`, `submit` and `show` together, held against `compare` and against published results."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.services.accounts.credentials import create_token
from tests.outside import real_set, require
from tests.services.factories import GOLD, ITEMS, add, answers, join, label, phase, set_phase

STORED_ONLY = {
    "id",
    "baseline_id",
    "system_id",
    "params",
    "tags",
    "attempts",
    "submitted",
    "notices",
}
STORED_ONLY |= {"benchmark", "dataset", "split", "phase", "part", "gold_version"}
# How files were read is in a receipt, and on a board only for `compare`.
NOT_SHARED = STORED_ONLY | {"readings"}


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result


def as_json(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def shared_part(data):
    if isinstance(data, dict):
        return {key: shared_part(value) for key, value in data.items() if key not in NOT_SHARED}
    return [shared_part(each) for each in data] if isinstance(data, list) else data


def entries(*arguments):
    return [row for row in as_json("show", *arguments)["rows"] if row["kind"] == "entry"]


@pytest.fixture(autouse=True)
def write(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, data):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)

    write("gold.csv", GOLD)
    return write


@pytest.mark.slow
def test_semeval_2018_gets_its_official_ranks(client):
    folder, expected = real_set("semeval2018-task12")
    run("add", "arct", "--gold", folder / expected["gold"], "--metric", "accuracy")
    for name, system in expected["systems"].items():
        submission = as_json("submit", "arct", folder / system["file"], "--system", name)
        assert submission["scores"]["accuracy"] == pytest.approx(
            system["scores"]["accuracy"], abs=1e-9
        )
    run("runs", "hide", "arct", "--system", "rgtjf")

    rows = entries("arct")
    official = {
        name: s["published"]["rank"] for name, s in expected["systems"].items() if name != "rgtjf"
    }
    assert {row["name"]: row["rank"] for row in rows} == official
    page = client.get("/b/arct/arct").text
    for row in rows:
        score = row["scores"]["accuracy"]
        assert score["low"] < score["value"] < score["high"]
        assert row["rank_range"][0] <= row["rank"] <= row["rank_range"][1]
        assert {"Majority class", "Uniform random"} <= {c["baseline"] for c in row["comparisons"]}
        assert row["name"] in page


@pytest.mark.parametrize(
    "name",
    ["dslml2024-en", "trec-eval-test", "tweeteval-emoji", "tweeteval-emotion", "wmt22-qe-da-en-cs"],
)
def test_a_stored_board_of_real_systems_is_that_of_compare(name):
    folder, expected = real_set(name)
    (first, entry), *others = [(n, folder / s["file"]) for n, s in expected["systems"].items()]
    options = ["--task", expected["task"], *expected["options"], "--resamples", 999]
    options += ["--train", folder / expected["train"]] if expected["train"] else []
    options += ["--baseline", "{}={}".format(*others[0])] if others else []
    run("add", "real", "--gold", folder / expected["gold"], *options)
    run("submit", "real", entry, "--system", first)
    stored = as_json("show", "real")
    assert shared_part(stored) == shared_part(
        as_json("compare", folder / expected["gold"], f"{first}={entry}", *options)
    )
    metric = stored["metrics"][0]
    assert entries("real")[0]["scores"][metric]["value"] == pytest.approx(
        expected["systems"][first]["scores"][metric], abs=1e-9
    )


def simulated(task, noise, seed):
    """The gold, where there is no noise."""
    generator, lines = np.random.default_rng(seed), []
    for i in range(ITEMS):
        draw = generator.random()
        tag, word, end = label(i, draw >= noise), i % 4 + 1, "\n" * (i % 4 == 3)
        line = {
            "tagging": f"w{i}\t{tag}{end}",
            "spans": f"w{i}\tB-{tag}{end}",
            "parsing": f"{word}\tw{i}\t_\t_\t_\t_\t{word - 1}\t{tag}\t_\t_{end}",
            "generation": f"the {tag} sat on mat {i}",
            "scoring": f"i{i},{i % 2 * (1 - 2 * noise) + 2 * noise * draw**0.5:g}",
            "graded": f"i{i},{draw - noise:.3f}",
        }[task]
        lines.append(line + "\n")
    return "id,value\n" * (task in ("scoring", "graded")) + "".join(lines)


@pytest.mark.parametrize("task", ["tagging", "spans", "parsing", "generation", "scoring", "graded"])
def test_the_other_tasks_with_several_runs_are_as_in_compare(task, write):
    for seed, (name, noise) in enumerate({"g": 0, "1": 0.1, "2": 0.2, "svm": 0.4}.items()):
        write(f"{name}.txt", simulated(task, noise, seed).encode())
    options = [
        "--task",
        task,
        "--baseline",
        "svm.txt",
        "--reported",
        "paper=0.5",
        "--target",
        "goal=0.4",
    ]
    run("add", "lab", "--gold", "g.txt", *options)
    run("submit", "lab", "{seed}.txt", "--system", "net")
    direct = as_json("compare", "g.txt", "net=1.txt", "net=2.txt", *options)
    assert shared_part(as_json("show", "lab")) == shared_part(direct)


def test_repeated_cross_validation_by_fold_files_is_as_in_compare(write):
    folds = {1: lambda i: i // 10, 2: lambda i: i // 2 % 4}
    lines = "".join(f"i{i},{label(i)},{folds[1](i)},{folds[2](i)}\n" for i in range(ITEMS))
    write("gold.csv", f"id,label,f1,f2\n{lines}".encode())
    for repeat, right in [(1, 33), (2, 29)]:
        write(f"whole-{repeat}.csv", answers(right))
        write(f"svm-{repeat}.csv", answers(right - 8))
        for fold in range(4):
            items = [i for i in range(ITEMS) if folds[repeat](i) == fold]
            write(f"runs/net/{repeat}-{fold}.csv", answers(right, items))
    options = ["--fold-column", "f1", "--fold-column", "f2"]
    options += ["--baseline", "svm=svm-1.csv", "--baseline", "svm=svm-2.csv"]
    run("add", "lab", "--gold", "gold.csv", *options)
    run("submit", "lab", "runs/{system}/{repeat}-{fold}.csv")
    direct = as_json("compare", "gold.csv", "net=whole-1.csv", "net=whole-2.csv", *options)
    assert shared_part(as_json("show", "lab")) == shared_part(direct)


def test_a_pattern_names_systems_seeds_and_params(write):
    for name in (
        "my-net/lr3e-5-1",
        "my-net/lr3e-5-2",
        "my-net/lr0.1-1",
        "svm/lr1-7",
        "svm/lr1-best",
    ):
        write(f"runs/{name}.csv", answers(len(name) + int(name[-1].isdigit() and name[-1])))
    write("runs/svm/lr1-8.csv", answers(3, range(3)))
    run("add", "lab", "--gold", "gold.csv")
    pattern = "runs/{system}/lr{lr}-{seed}.csv"
    result = run("submit", "lab", pattern, "--tag", "sweep", fails=True)
    assert "lr1-best.csv does not fit" in result.stderr
    assert "lr1-8.csv" in result.stderr and "1 of 5 could not be scored" in result.stderr
    found = {(r["name"], r["params"]["lr"], r["runs"], *r["tags"]) for r in entries("lab")}
    assert found == {
        ("my-net", 3e-5, 2, "sweep"),
        ("my-net", 0.1, 1, "sweep"),
        ("svm", 1, 1, "sweep"),
    }
    write("runs/svm/lr1-8.csv", answers(3))
    assert [each["retry"] for each in as_json("submit", "lab", pattern)] == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["submit", "lab", "gold.csv", "./b.csv", "--system", "x"], "would be the same run"),
        (["submit", "lab", "{system}.csv", "--system", "x"], "Both the pattern and a flag"),
        (["submit", "lab", "{size}.csv"], "Name the system of b.csv"),
        (["submit", "lab", "none/{seed}.csv"], "No file matches"),
        (["submit", "lab", "gone.csv"], "gone.csv: cannot be read"),
        (["submit", "lab", "gold.csv", "--param", "lr"], "NAME=VALUE"),
        (["submit", "labs", "gold.csv"], "Did you mean 'lab'"),
        (["show", "lab", "--split", "tset"], "Did you mean 'test'"),
        (["show", "lab", "--part", "private"], "no part 'private'"),
        (["show", "lab/overall"], "no overall board"),
        (["add", "new"], "--gold FILE"),
        (["add", "new", "--metric", "accuracy"], "--gold FILE"),
        (["add", "my lab", "--gold", "gold.csv"], "cannot be a name"),
        (["add", "lab", "--gold", "b.csv"], "--correction"),
        (["add", "lab", "--target", "goal=nan"], "nan"),
        (["add", "x.toml", "--alpha", "0.1"], "Put them in the file"),
    ],
)
def test_refusals(arguments, words, write):
    write("b.csv", answers(30))
    run("add", "lab", "--gold", "gold.csv")
    assert words in run(*arguments, fails=True).stderr
    assert entries("lab") == []


def test_add_without_a_file_builds_on_what_is_there(write):
    write("dev.csv", answers(ITEMS, range(20)))
    write("svm.csv", answers(20))
    write("bert.csv", answers(30))
    run("add", "lab", "--gold", "gold.csv", "--metric", "accuracy", "--alpha", "0.01")
    assert "valid" in run("submit", "lab", "bert.csv", "--check").stdout
    assert (
        "Submission 1 scored: bert on test, accuracy 0.7500"
        in run("submit", "lab", "bert.csv").stdout
    )
    run("add", "lab", "--baseline", "svm.csv")
    assert "20 ids" in run("add", "lab", "--gold", "dev.csv", "--split", "validation").stderr
    assert "test, validation" in run("show", "lab", fails=True).stderr
    data = as_json("show", "lab", "--split", "test", "--row", "bert", "--row", "svm")
    assert (data["metrics"], data["alpha"], [r["name"] for r in data["rows"]]) == (
        ["accuracy"],
        0.01,
        ["bert", "svm"],
    )
    run("submit", "lab", "gold.csv", "--split", "test")
    correction = ["add", "lab", "--gold", "bert.csv", "--correction", "Relabelled"]
    assert "Would change" in run(*correction, "--check").stdout
    assert "bert, rank 2 to 1 (score 0.7500 to 1.0000)" in run(*correction).stdout


def test_a_training_script_logs_with_one_call():
    run("add", "lab", "--gold", "gold.csv", "--metric", "accuracy")
    predictions = {f"i{i}": label(i, i < 30) for i in range(ITEMS)}
    keys = {"system": "bert", "seed": np.int64(1), "params": {"lr": np.float32(0.5)}, "tags": "a"}
    with leaderboard.connect() as site:
        assert site.submit("lab", predictions, **keys, check=True).status == "valid"
        submission = site.submit("lab", predictions, **keys, run_seconds=12, note="First")
        assert (submission.status, submission.row["rank"], submission["params"]) == (
            "scored",
            1,
            {"lr": 0.5},
        )
        assert site.submit("lab", predictions, **keys).id == submission.id
        assert site.board("lab").to_dict() == as_json("show", "lab")
        with pytest.raises(leaderboard.InputError, match="Name the system"):
            site.submit("lab", predictions)


def test_the_git_commit_is_recorded(write):
    def git(*arguments):
        identity = [
            "-c",
            "user.name=x",
            "-c",
            "user.email=x@example.org",
            "-c",
            "commit.gpgsign=false",
        ]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    require(shutil.which("git"), "git is not installed")
    run("add", "lab", "--gold", "gold.csv")
    write("train.py", b"")
    git("init", "-q"), git("add", "train.py"), git("commit", "-qm", "Start")
    assert as_json("submit", "lab", "gold.csv", "--seed", 1)["commit"] == git("rev-parse", "HEAD")
    write("train.py", b"changed")
    assert as_json("submit", "lab", "gold.csv", "--seed", 2)["commit"].endswith("-dirty")
    assert as_json("submit", "lab", "gold.csv", "--seed", 3, "--commit", "")["commit"] is None


@pytest.mark.slow
def test_submit_against_a_server_prints_what_the_phase_allows(write, database, server, monkeypatch):
    add(database, phase())
    monkeypatch.setenv("LEADERBOARD_TOKEN", create_token(database, join(database, "ada")))
    monkeypatch.setenv("LEADERBOARD_URL", server.url)
    write("bert.csv", answers(30))
    for feedback, shown in [("none", False), ("own", True), ("board", True)]:
        set_phase(database, feedback=feedback)
        output = run("submit", "task", "bert.csv").stdout
        assert ("0.75" in output, "Majority class" in output, "sealed" in output) == (
            shown,
            shown,
            not shown,
        )
        run("show", "task", fails=feedback != "board")
