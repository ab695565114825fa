import json

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.boards import row, score, write_table
from tests.outside import real_set

REAL_SETS = [
    "conll17-pt", "conll18-ko-kaist", "dslml2024-en", "pan20-verification", "semeval2018-task12",
    "trec-eval-test", "trec-robust03", "tweeteval-emoji", "tweeteval-emotion", "wmt22-de-en",
    "wmt22-qe-da-en-cs", "wnut17",
]  # fmt: skip


def run(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)


def board(*arguments):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    for name, labels in {
        "gold": "aabb",
        "svm": "aaab",
        "lr=0.1": "abab",
        "other/svm": "aabb",
    }.items():
        write_table(tmp_path / f"{name}.csv", id="wxyz", label=labels)


@pytest.mark.parametrize("name", REAL_SETS)
def test_every_real_system_matches_its_reference_scorer(name):
    folder, expected = real_set(name)
    systems = expected["systems"]
    metrics = next(iter(systems.values()))["scores"]
    found = board(
        folder / expected["gold"],
        *(f"{system}={folder / each['file']}" for system, each in systems.items()),
        *(f"--metric={metric}" for metric in metrics),
        *(["--train", folder / expected["train"]] if expected["train"] else []),
        *("--task", expected["task"], *expected["options"]),
    )
    assert found["items"] == expected["items"]
    for system, each in systems.items():
        assert row(found, system)["rank_range"]
        for metric, value in each["scores"].items():
            assert score(found, system, metric)["value"] == pytest.approx(value, abs=1e-9)
            assert (
                score(found, system, metric)["low"] < value < score(found, system, metric)["high"]
            )


def test_rows_are_named_by_name_or_stem_and_a_shared_name_means_runs(files):
    found = board(
        "gold.csv",
        "lr=0.1.csv",
        "c=1=svm.csv",
        "two=svm.csv",
        "two=other/svm.csv",
        "--metric=accuracy",
    )
    entries = {
        r["name"]: (r["runs"], score(found, r["name"])["value"]) for r in found["rows"] if r["rank"]
    }
    assert entries == {"lr=0.1": (1, 0.5), "c=1": (1, 0.75), "two": (2, 0.875)}


def test_every_kind_of_baseline_has_a_flag(files):
    found = board(
        *("gold.csv", "a=svm.csv", "--baseline", "b=svm.csv", "--sota", "c=svm.csv"),
        *("--upper-bound", "d=gold.csv", "--reported", "e=0.6", "--target", "f=0.9"),
    )
    kinds = ["entry", "standard", "state-of-the-art", "upper-bound", "state-of-the-art", "target"]
    assert [row(found, name)["kind"] for name in "abcdef"] == kinds


def test_notices_go_to_standard_error(files):
    result = run("gold.csv", "svm.csv")
    assert "svm" in result.stdout
    assert "only 4 items" in result.stderr
    assert "only 4 items" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["svm.csv", "other/svm.csv"], "both be named 'svm'"),
        (["a=absent.csv"], "absent.csv: cannot be read"),
        (["svm.csv", "--reported", "0.7"], "NAME=0.78"),
        (["svm.csv", "--labels", "a,c"], "'b'"),
    ],
)
def test_a_refusal_exits_non_zero_with_its_cause(files, arguments, words):
    result = run("gold.csv", *arguments)
    assert result.exit_code != 0
    assert words in result.stderr
    assert not result.stdout
