"""What tests/test_lab_guide.py leaves out: the other formats, and refusals."""

import csv
import json
import shlex

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.services.analyses.project import Project


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def lab(database):
    lab = Project.described(database)
    lab.submit("full", range(10))
    lab.submit("less", range(2, 30))
    return lab


def test_a_pair_as_csv_and_json(lab):
    _, row = csv.DictReader(run("analyse pair lab full less --format csv").stdout.splitlines())
    assert float(row["95% CI low"]) < float(row["Difference"]) == pytest.approx(0.18)
    assert (row["Fixed"], row["Broken"]) == ("20", "2")
    assert row["Verdict on the first row"] == "better"
    pair = json.loads(run("analyse pair lab full less --format json").stdout)
    assert [item["id"] for item in pair["changes"]["broken_items"]] == ["x0", "x1"]
    assert pair["second_opinions"][0]["p"] == pytest.approx(float(row["p"]))


def test_an_ablation_table_of_chosen_rows_and_metrics(lab):
    table = run("analyse ablation lab full --row less --metric macro_f1 --format markdown").stdout
    assert "Macro-F1" in table
    assert "**0.900**" in table


def test_refusals(lab):
    for line, words in {
        "analyse pair lab ful less": "Did you mean 'full'",
        "analyse ablation lab full": "--kind ablation",
        "analyse curves lab": "--curve size",
        "analyse curves lab --metric mcc": "no metric 'mcc'",
        "analyse across lab": "at least two datasets",
        "runs hide lab": "either --system or --id",
        "runs rename lab full less": "already has a system",
        "runs list lab --param lr": "NAME=VALUE",
    }.items():
        result = run(line)
        assert result.exit_code != 0, line
        assert words in result.stderr


def test_efficiency_names_what_beats_a_system(lab):
    for name, wrong, seconds in (("quick", 20, 1), ("slow", 25, 9)):
        lab.submit(name, range(wrong), run_seconds=seconds)
    _, quick, slow = run("analyse efficiency lab --by run_seconds --format csv").stdout.splitlines()
    assert quick.startswith("quick,0.8,")
    assert slow.startswith("slow,0.75,") and "quick" in slow
    assert "run_seconds" in run("analyse efficiency lab --by os:getcwd").output
