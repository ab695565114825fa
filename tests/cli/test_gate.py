import click
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import leaderboard
from leaderboard.cli import main
from leaderboard.cli.gate import Gate
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.submissions.queries import get_submission
from tests.boards import row, write_table
from tests.services.analyses.project import ITEMS, SEALED_PHASE, TEST, Project, dataset

WRONG = {"gold": (), "old": range(20), "better": range(5), "near": range(2, 23), "bad": range(35)}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, wrong in WRONG.items():
        labels = ["ab"[(n + (n in wrong)) % 2] for n in range(ITEMS)]
        write_table(tmp_path / f"{name}.csv", id=[f"x{n}" for n in range(ITEMS)], label=labels)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("metric", ["accuracy", "error_rate"])
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("bad.csv --fail-if worse", 3),
        ("near.csv --fail-if worse", 0),
        ("near.csv bad.csv --fail-if worse", 3),
        ("near.csv --fail-if worse --margin 0.02", 3),
        ("near.csv --fail-if worse --margin 0.08", 0),
        ("new=old.csv --fail-if worse --margin 0.01", 3),  # 100 items cannot show that.
        ("new=old.csv --fail-if worse --margin 0.03", 0),
        ("near.csv --fail-if not-better", 3),
        ("better.csv --fail-if not-better --upper-bound gold.csv", 0),
        ("better.csv --fail-if not-better --margin 0.05", 0),
        ("better.csv --fail-if not-better --margin 0.14", 3),
        ("bad.csv --fail-if worse --one-sided", 1),
        ("near.csv --margin 0.1", 2),
        ("near.csv --fail-if worse --margin nan", 2),
    ],
)
def test_compare_exits_by_the_gate(metric, arguments, status):
    result = run(f"compare gold.csv {arguments} --baseline old.csv --metric {metric}")
    assert result.exit_code == status, result.output
    assert ("Gate failed for" in result.stderr) == (status == 3)


def test_the_bound_is_one_sided_at_alpha():
    rng = np.random.default_rng(0)
    gold, new, old = rng.normal(size=(3, 200))
    board = leaderboard.compare(
        gold, {"new": new}, baselines={"old": old}, task="regression", metrics="mae", resamples=99
    )
    [found] = [c for c in row(board.to_dict(), "new")["comparisons"] if c["baseline"] == "old"]
    test = stats.ttest_rel(abs(gold - old), abs(gold - new), alternative="greater")
    # Ours has fewer degrees of freedom.
    assert found["least_gain"] == pytest.approx(test.confidence_interval().low, rel=0.02)


def test_submit_judges_its_own_row_and_ignores_ablations(database):
    project = Project.described(database)
    project.submit("old", WRONG["old"], kind="standard")
    project.submit("part", (), kind="ablation")
    assert run("submit lab bad.csv --fail-if worse").exit_code == 3
    assert run("submit lab better.csv --fail-if not-better --margin 0.05").exit_code == 0
    assert run("submit lab better.csv --fail-if worse --check").exit_code == 2
    assert run("submit lab near.csv --fail-if worse --kind standard").exit_code == 1
    assert row(read_board(database, LOCAL_ADMIN, TEST), "bad")["rank"] == 2


def test_a_sealed_result_exits_with_4(database):
    project = Project.described(database, dataset("d1"), SEALED_PHASE)
    ada = project.member("ada")
    answer = get_submission(database, ada, project.submit("bad", WRONG["bad"], by=ada))
    with pytest.raises(click.exceptions.Exit) as stop:
        Gate("worse").enforce_submitted([answer])
    assert stop.value.exit_code == 4
