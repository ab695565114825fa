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
