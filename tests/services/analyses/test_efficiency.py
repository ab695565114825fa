import pytest
from scipy import stats

from leaderboard.errors import InputError
from leaderboard.reports.templates import render_svg
from leaderboard.services.analyses.efficiency import ANALYSIS
from leaderboard.services.core.access import ANONYMOUS, SealedError
from tests.services.analyses.project import SEALED_PHASE, TEST, Project, analyse, dataset


def beaten(found):
    names = {row["id"]: row["name"] for row in found["board"]["rows"]}
    return [(each["row"]["name"], names.get(each["beaten_by"])) for each in found["rows"]]


def test_the_frontier_holds_those_that_nothing_beats_on_both(database):
    lab = Project.described(database)
    for name, wrong, seconds in [
        ("tiny", 30, 0), ("small", 20, 2), ("twin", 20, 2), ("worse", 25, 2), ("slower", 20, 50),
        ("large", 5, 900),
    ]:  # fmt: skip
        lab.submit(name, range(wrong), run_seconds=seconds)
    lab.submit("untimed", range(1))
    found = analyse("efficiency", database, ANONYMOUS, TEST)
    assert beaten(found) == [
        ("tiny", None), ("small", None), ("twin", None), ("worse", "small"), ("slower", "small"),
        ("large", None),
    ]  # fmt: skip
    assert found["notices"] == ["Left out, with no value for run_seconds: 'untimed'."]
    header, first, *_ = ANALYSIS.render(found, "csv").splitlines()
    assert header.startswith("System,Accuracy,Accuracy 95% CI low,Accuracy 95% CI high,Seconds")
    assert first.startswith("tiny,0.7,")
    [chart] = ANALYSIS.charts(found)
    assert render_svg(chart).count('class="whisker"') == 6


def test_a_cost_is_the_mean_over_the_runs_that_count(database):
    lab = Project.described(database)
    lab.submit("bert", range(50), seed=0, run_seconds=999)  # Superseded.
    for seed, seconds in enumerate([10, 11, 15]):
        lab.submit("bert", range(10 + seed), seed=seed, run_seconds=seconds)
    [row] = analyse("efficiency", database, ANONYMOUS, TEST, by="run_seconds")["rows"]
    low, high = stats.ttest_1samp([10, 11, 15], 0).confidence_interval()
    assert row["cost"] == pytest.approx({"value": 12, "low": low, "high": high})


def test_folds_add_their_time_and_share_their_memory(database):
    lab = Project.described(database, dataset("d1", split='fold_column = "fold"'))
    for fold in range(5):
        items = range(fold, 100, 5)
        lab.submit("svm", range(9), items=items, fold=fold, run_seconds=2, memory_mb=100 + fold)
    for by, cost in {"run_seconds": 10, "memory_mb": 104}.items():
        [row] = analyse("efficiency", database, ANONYMOUS, TEST, by=by)["rows"]
        assert row["cost"]["value"] == cost


def test_a_metric_is_a_cost_in_its_own_direction(database):
    table = dataset("d1", "recall(class=a)").replace("macro_f1", "error_rate")
    lab = Project.described(database, table)
    lab.submit("finds", range(1, 60, 2))
    lab.submit("careful", range(0, 20, 2))
    lab.submit("poor", range(40))
    found = analyse("efficiency", database, ANONYMOUS, TEST)
    assert found["by"] == "error_rate"
    assert beaten(found) == [("careful", None), ("finds", None), ("poor", "finds")]
    assert found["rows"][0]["cost"]["low"] < 0.1 < found["rows"][0]["cost"]["high"]
    none = analyse("efficiency", database, ANONYMOUS, TEST, by="memory_mb")
    assert none["rows"] == []
    assert "--memory-mb" in none["notices"][0]
    for by, message in {"seconds": "run_seconds", "recall(class=a)": "the score itself"}.items():
        with pytest.raises(InputError, match=message):
            analyse("efficiency", database, ANONYMOUS, TEST, by=by)


def test_a_sealed_board_shows_no_costs(database):
    lab = Project.described(database, dataset("d1"), SEALED_PHASE)
    lab.submit("bert", range(10), by=lab.member("ann"), run_seconds=3)
    with pytest.raises(SealedError):
        analyse("efficiency", database, ANONYMOUS, TEST)


def test_the_tab_comes_with_the_first_cost(database, client):
    lab = Project.described(database)
    lab.submit("bert", range(10))
    assert "Efficiency" not in client.get("/b/lab/d1").text
    lab.submit("svm", range(20), memory_mb=300)
    assert "Efficiency" in client.get("/b/lab/d1").text
    assert "Accuracy against Memory in MB" in client.get("/b/lab/d1/efficiency").text
