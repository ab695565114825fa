import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from statsmodels.stats.proportion import proportion_confint

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN, SealedError
from leaderboard.services.submissions.queries import get_submission
from tests.boards import row
from tests.services.analyses.project import TEST, Project, dataset

VALIDATION = 'splits.validation = { gold = "gold.csv" }\n'
SELECTED = replace(TEST, select_on="validation")


def grid(project, errors, system="svm", **about):
    """`errors` has, by the param c, how many there are on validation and on test."""
    for c, counts in errors.items():
        for split, count in zip(("validation", "test"), counts, strict=True):
            if count is not None:
                project.submit(system, range(count), split=split, params={"c": c}, **about)


def run(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


@pytest.fixture
def project(database):
    tables = [dataset(name) + VALIDATION for name in ("d1", "d2")]
    return Project.described(database, *tables, '[overall]\ndatasets = ["d1", "d2"]\n')


def test_validation_chooses_entries_and_baselines_alike(project, database, client):
    grid(project, {1: (30, 5), 2: (10, 18), 3: (10, 9), 4: (40, None)})
    grid(project, {1: (20, 20), 2: (25, 1)}, "old", kind="standard")
    project.submit("lone", range(30))

    board = read_board(database, LOCAL_ADMIN, SELECTED)
    found = {r["name"]: (r["params"], r["best_of"]) for r in board["rows"] if not r["automatic"]}
    assert found == {"svm": ({"c": 2}, 4), "old": ({"c": 1}, 2), "lone": ({}, 1)}
    against = [c for c in row(board, "svm")["comparisons"] if c["baseline"] == "old"]
    assert [c["difference"]["value"] for c in against] == [pytest.approx(0.02)]
    assert (row(board, "svm")["rank"], row(board, "lone")["rank"]) == (1, 2)

    assert "several configurations of svm (3), old (2)" in run("show lab --split test")
    for form in ("--format latex", "--methods", ""):
        said = run(f"show lab --split test --select-on validation {form}")
        assert "svm: best of 4" in said
        assert "several configurations" not in said
    assert read_board(database, LOCAL_ADMIN, replace(SELECTED, split=None)) == board
    assert "select_on=validation" in client.get("/b/lab/d1?split=test").text
    page = client.get("/b/lab/d1?split=test&select_on=validation").text
    assert "svm: best of 4" in page
    assert "c=3" not in page
    assert "c=2" in run("analyse pair lab svm old --split test --select-on validation")
    with pytest.raises(InputError, match="another split"):
        read_board(database, LOCAL_ADMIN, replace(TEST, select_on="test"))


def test_pages_name_no_flag_and_drop_the_selection_with_the_split(project, client):
    grid(project, {1: (30, 5), 2: (10, 18)})
    assert "select on another split.</li>" in client.get("/b/lab/d1?split=test").text
    assert 'href="/b/lab/d1/data"' in client.get("/b/lab/d1?split=validation&select_on=test").text


def test_captions_and_figures_say_what_was_selected(project):
    grid(project, {1: (30, 5), 2: (10, 18)}, run_seconds=1)
    project.submit("lone", range(30))
    pair, ablation = "analyse pair lab svm lone", "analyse ablation lab svm --row lone"
    tables = (pair, ablation, "analyse slices lab", "analyse efficiency lab")
    for line in (*(f"{each} --format latex" for each in tables), "show lab --format svg"):
        assert "svm: best of 2" in run(f"{line} --split test --select-on validation"), line
    assert "best of 2" not in run("show lab --format svg --split test")


def test_what_cannot_be_chosen_is_said(project, database):
    grid(project, {1: (5, None), 2: (10, 18), 3: (None, 1)})
    grid(project, {1: (None, 5), 2: (None, 6)}, "untuned")
    board = read_board(database, LOCAL_ADMIN, SELECTED)
    assert [(r["params"], r["best_of"]) for r in board["rows"] if r["rank"]] == [({"c": 2}, 1)]
    for words in ("has no run on test", "1 could not be chosen", "untuned is left out"):
        assert words in " ".join(board["notices"])


def test_params_may_differ_by_dataset(project, database, client):
    grid(project, {1: (10, 20), 2: (30, 1)})
    grid(project, {1: (30, 1), 2: (10, 10)}, dataset="d2")
    for name in ("d1", "d2"):
        project.submit("lone", range(40), dataset=name)
        project.submit("other", range(45), dataset=name)

    svm = row(read_board(database, LOCAL_ADMIN, replace(SELECTED, dataset="overall")), "svm")
    assert svm["scores"]["accuracy"]["value"] == pytest.approx(0.85)
    assert (svm["params"], svm["params_by_dataset"]) == ({}, {"d1": {"c": 1}, "d2": {"c": 2}})
    assert "svm: best of 2" in client.get("/b/lab/overall?select_on=validation").text
    assert "svm: best of 2" in client.get("/b/lab/-/across?select_on=validation").text
    table = run("analyse across lab --select-on validation --row svm --row lone --format markdown")
    assert "| svm | **0.800** | **0.900** |" in table
    assert "svm: best of 2" in table
    assert "other" not in table

    overview = run("analyse overview lab --select-on validation --format markdown")
    assert "| svm | **0.850** |" in overview
    assert "svm: best of 2" in overview
    assert "several configurations" not in overview
    assert "several configurations of svm (2)" in run("analyse overview lab")


def test_across_finds_the_split_that_has_runs(project):
    for name in ("d1", "d2"):
        project.submit("svm", range(10), dataset=name, split="validation")
    found = json.loads(run("analyse across lab --format json"))
    assert [each["board"]["split"] for each in found["datasets"]] == ["validation"] * 2


def test_a_sealed_split_chooses_nothing(database):
    phases = "".join(
        f'[[phases]]\nname = "{split}"\nsplit = "{split}"\nopens = "2020-01-01 00:00 UTC"\n'
        f'feedback = "{feedback}"\ncounts = "all"\n'
        for split, feedback in (("test", "board"), ("validation", "own"))
    )
    project = Project.described(database, dataset("d1") + VALIDATION, phases)
    ada = project.member("ada")
    grid(project, {1: (30, 5), 2: (10, 18)}, by=ada)
    assert row(read_board(database, LOCAL_ADMIN, SELECTED), "svm")["params"] == {"c": 2}
    with pytest.raises(SealedError):
        read_board(database, ada, SELECTED)


def test_a_seed_among_the_params_gets_a_notice(project, database):
    submission = get_submission(database, LOCAL_ADMIN, project.submit("a", (), params={"seed": 1}))
    assert "--seed" in submission["notices"][0]


@pytest.mark.parametrize(("metric", "count"), [("accuracy", 170), ("error_rate", 30)])
def test_a_crowded_boards_leader_has_a_corrected_interval(metric, count):
    gold = np.arange(200) % 2
    systems = {f"s{n}": np.where(np.arange(200) < 30 + n, 1 - gold, gold) for n in range(12)}
    board = leaderboard.compare(gold, systems, metrics=metric)
    plain, wide = (proportion_confint(count, 200, a, "wilson") for a in (0.05, 0.05 / 12))
    expected = (wide[0], plain[1]) if metric == "accuracy" else (plain[0], wide[1])
    [picked] = [each["picked"] for each in board.to_dict()["rows"] if "picked" in each]
    assert (picked["low"], picked["high"]) == pytest.approx(expected)
    assert "best of 12 entries" in board.methods()
    assert "best of" not in leaderboard.compare(gold, {"s": systems["s0"]}).methods()
