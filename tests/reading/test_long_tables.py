"""One table with the predictions of several systems, under every task with a row per item."""

import json

import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.formats.sources import File
from tests.tasks.tables import refusal

CASES = {
    "classification": ("label", ["cat", "dog"], "label", ["cat", "dog"]),
    "multilabel": ("labels", ["cat;dog", "dog"], "labels", ["cat;dog", "dog"]),
    "scoring": ("label", ["0", "1"], "score", ["0.2", "0.7"]),
    "probabilities": ("label", ["cat", "dog"], "cat,dog", ["0.8,0.2", "0.3,0.7"]),
    "regression": ("value", ["1", "4"], "prediction", ["1.5", "3"]),
    "generation": ("reference", ["a cat", "the dog"], "prediction", ["a cat", "one dog"]),
    "records": ("label", ["cat", "dog"], "label", ["cat", "dog"]),
}


def table(header, rows):
    return File("table.csv", "\n".join([header, *rows]).encode())


def files(task):
    """The gold, each system's own file, and the long table of both."""
    gold_column, golds, column, values = CASES[task]
    gold = table(f"id,{gold_column}", [f"q{n},{golds[n % 2]}" for n in range(8)])
    rows = {
        name: [f"q{n},{values[(n + (n < wrong)) % 2]}" for n in range(8)]
        for name, wrong in (("big", 1), ("small", 3))
    }
    own = {name: table(f"id,{column}", each) for name, each in rows.items()}
    long = sorted(f"{row},{name}" for name, each in rows.items() for row in each)
    return gold, own, table(f"id,{column},model", long)


def scores(board):
    rows = board.to_dict()["rows"]
    return {row["name"]: row["scores"] for row in rows if not row["automatic"]}


@pytest.mark.parametrize("task", CASES)
def test_a_long_table_gives_what_a_file_for_each_system_does(task):
    gold, own, long = files(task)
    options = {"task": task, "resamples": 99}
    expected = scores(leaderboard.compare(gold, own, **options))
    assert expected["big"] != expected["small"]
    found = leaderboard.compare(gold, {"all": long}, system_column="model", **options)
    assert scores(found) == expected
    assert "ignored" not in json.dumps(found.to_dict()["notices"])


def test_a_baseline_takes_its_system_out_of_the_table(tmp_path):
    gold, _, long = files("classification")
    (path := tmp_path / "long.csv").write_bytes(long.data)
    board = leaderboard.compare(
        gold, {"all": path}, baselines={"small": path}, system_column="model"
    ).to_dict()
    kinds = {row["name"]: row["kind"] for row in board["rows"] if not row["automatic"]}
    assert kinds == {"big": "entry", "small": "standard"}


def test_a_stored_board_takes_the_rows_of_the_named_system(settings, tmp_path, monkeypatch):
    gold, own, long = files("classification")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.csv").write_bytes(gold.data)
    (tmp_path / "long.csv").write_bytes(long.data)
    for command in ("add pets --gold gold.csv", "submit pets long.csv --system-column model"):
        result = CliRunner().invoke(main, command.split())
        assert result.exit_code == 0, result.output
    with leaderboard.connect() as site:
        assert scores(site.board("pets")) == scores(leaderboard.compare(gold, own))
        said = refusal(site.submit, "pets", "long.csv", system="huge", system_column="model")
    assert "holds 2 systems" in said
