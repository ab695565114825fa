import numpy as np
import pytest
from scipy.stats import binomtest, friedmanchisquare
from statsmodels.stats.multitest import multipletests

from leaderboard.errors import InputError
from leaderboard.services.analyses.ablation import ablation_table
from leaderboard.services.analyses.across import across_table
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN, SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.edit import rename_system
from tests.services.analyses.project import SEALED_PHASE, TEST, Project, analyse, dataset

LAB = Address("lab")


def test_an_ablation_table_is_one_family_of_tests(database):
    lab = Project.described(database)
    lab.submit("full", range(10))
    lab.submit("no-context", range(2, 30), kind="ablation")
    lab.submit("no-dropout", range(3, 16), kind="ablation")
    lab.submit("unrelated", range(50))
    found = analyse("ablation", database, ANONYMOUS, TEST, "full")
    contrasts = found["contrasts"]
    counts = [(each["row"]["name"], each["fixed"], each["broken"]) for each in contrasts]
    assert counts == [("no-dropout", 6, 3), ("no-context", 20, 2)]
    holm = multipletests([binomtest(6, 9).pvalue, binomtest(20, 22).pvalue], method="holm")[1]
    assert [each["comparison"]["p_adjusted"] for each in contrasts] == pytest.approx(holm)

    table = ablation_table(found)
    scores = [(row[1].text, row[1].bold, row[1].marks, row[2].text) for row in table.rows]
    assert scores == [
        ("0.900", True, "", ""),
        ("0.870", False, "", "+0.030"),
        ("0.720", False, "−", "+0.180"),
    ]
    assert all(words in table.caption for words in ("exact McNemar", "Holm", "n = 100 items"))


@pytest.mark.parametrize("name", ["ablation", "slices"])
def test_a_server_analyses_only_so_many_rows(database, monkeypatch, name):
    monkeypatch.setattr(f"leaderboard.services.analyses.{name}.MOST_ROWS", 1)
    lab = Project.described(database)
    for system in "abc":
        lab.submit(system, range(10))
    full = {"full": "a"} if name == "ablation" else {}
    with pytest.raises(InputError, match="That is 2 rows, and a server analyses at most 1 "):
        analyse(name, database, ANONYMOUS, TEST, rows=["b", "c"], **full)
    for viewer, rows in [(ANONYMOUS, ["b"]), (LOCAL_ADMIN, ["b", "c"])]:
        found = analyse(name, database, viewer, TEST, rows=rows, **full)
        assert len(found.get("contrasts") or found["rows"]) == len(rows)


def test_rows_are_told_apart_by_their_params(database):
    lab = Project.described(database)
    for rate in (1, 2):
        lab.submit("bert", range(10 * rate), params={"lr": rate})
    with pytest.raises(InputError, match="2 rows are called 'bert'"):
        analyse("ablation", database, LOCAL_ADMIN, TEST, "bert")
    (contrast,) = analyse("ablation", database, LOCAL_ADMIN, TEST, "bert (lr=1)", "bert")[
        "contrasts"
    ]
    assert contrast["comparison"]["difference"]["value"] == pytest.approx(0.1)


def test_rows_that_cannot_be_tested_are_refused_or_left_out(database):
    goal = (
        '[[datasets.d1.baselines]]\nname = "goal"\nkind = "target"\nreported.test.accuracy = 0.5\n'
    )
    lab = Project.described(database, dataset("d1", split='fold_column = "fold"'), goal)
    lab.submit("full", range(12))
    lab.submit("halfway", range(30), kind="ablation", fold="0", items=range(0, 100, 5))
    found = analyse("ablation", database, LOCAL_ADMIN, TEST, "full", "halfway", "goal")
    assert [each["row"]["name"] for each in found["contrasts"]] == ["goal"]
    assert "halfway" in found["notices"][0]
    for name in ("goal", "halfway"):
        with pytest.raises(InputError, match="cannot be the full system"):
            analyse("ablation", database, LOCAL_ADMIN, TEST, name, rows=["full"])


def test_slices_are_means_over_seeds(database):
    lab = Project.described(database)
    lab.submit("bert", range(45, 60), seed=1)
    lab.submit("bert", range(45, 70), seed=2)
    (row,) = analyse("slices", database, ANONYMOUS, TEST)["rows"]
    scores = {each["slice"]: each["score"]["value"] for each in row["slices"]}
    assert scores == pytest.approx({"first": 0.9, "second": 0.7})


def test_slices_have_paired_differences_from_the_baselines(database):
    lab = Project.described(database)
    lab.submit("bert", range(45, 60))
    lab.submit("svm", range(30, 55), kind="standard")
    bert, _ = analyse("slices", database, ANONYMOUS, TEST)["rows"]
    leads = [each["differences"][0]["difference"]["value"] for each in bert["slices"]]
    assert leads == pytest.approx([0.3, -0.1])


def test_slices_and_item_counts_follow_gold_access(database):
    lab = Project.described(database, dataset("d1", split='slice_column = "half"'))
    lab.submit("full", range(10))
    lab.submit("less", range(30), kind="ablation")
    assert analyse("slices", database, ANONYMOUS, TEST)["rows"] == []
    (contrast,) = analyse("ablation", database, ANONYMOUS, TEST, "full")["contrasts"]
    assert (contrast["fixed"], contrast["broken"]) == (None, None)


def test_a_learning_curve_stays_off_the_board(database):
    lab = Project.described(database)
    for size, seed, errors in [(100, 1, 99), (100, 1, 10), (100, 2, 20), (20, 1, 40)]:
        lab.submit("bert", range(errors), seed=seed, params={"size": size}, curve="size")
    lab.submit("bert", range(1), split="train", params={"size": 20}, curve="size")
    lab.submit("bert", range(2), params={"size": 20, "lr": 2}, curve="size")
    curves = analyse("curves", database, ANONYMOUS, LAB)["curves"]
    points = {(each["split"], *each["params"]): each["points"] for each in curves}
    assert set(points) == {("test",), ("train",), ("test", "lr")}
    few, many = points["test",]
    assert (few["x"], few["mean"], few["sd"]) == (20, 0.6, None)
    expected = {
        "x": 100,
        "mean": 0.85,
        "sd": 0.05 * 2**0.5,
        "lowest": 0.8,
        "highest": 0.9,
        "seeds": 2,
    }
    assert many == pytest.approx(expected)
    assert lab.accuracies() == {}


def test_sealed_scores_reach_no_analysis(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"), SEALED_PHASE)
    member = lab.member("one")
    lab.submit("bert", range(10), by=member, params={"size": 1}, curve="size")
    assert analyse("curves", database, member, LAB)["curves"] == []
    assert analyse("curves", database, LOCAL_ADMIN, LAB)["curves"]
    for name in ("slices", "across"):
        with pytest.raises(SealedError):
            analyse(name, database, member, TEST)


ERRORS = {"a": [5, 8, 10, 4, 12], "b": [9, 30, 10, 7, 11], "c": [25, 31, 20, 6, 40]}


def across_five(database, systems):
    # Lower is better on one of them, which must not turn its ranks upside down.
    metrics = ["accuracy", "error_rate", "accuracy", "accuracy", "accuracy"]
    lab = Project.described(database, *(dataset(f"d{n}", m) for n, m in enumerate(metrics, 1)))
    for system in systems:
        for number, errors in enumerate(ERRORS[system], 1):
            lab.submit(system, range(errors), dataset=f"d{number}")
    return lab


@pytest.mark.slow
def test_systems_across_datasets(database, monkeypatch):
    across_five(database, "abc").submit("partial", range(1))
    found = analyse("across", database, ANONYMOUS, LAB)
    ranks = {system["name"]: system["mean_rank"] for system in found["systems"]}
    assert ranks == pytest.approx({"a": 1.3, "b": 1.9, "c": 2.8, "partial": None})
    assert found["overview"]["p"] == pytest.approx(friedmanchisquare(*ERRORS.values()).pvalue)
    marks = np.array([[cell.marks for cell in row[1:6]] for row in across_table(found).rows])
    assert marks[1:3].tolist() == [["", "−", "", "", ""], ["−", "−", "−", "", "−"]]
    against_c = analyse("across", database, ANONYMOUS, LAB, against="c")["systems"][0]
    assert against_c["results"]["d2"]["comparison"]["verdict"] == "worse"

    monkeypatch.setattr("leaderboard.services.analyses.across.MOST_TESTS", 5)
    cut = analyse("across", database, ANONYMOUS, LAB, against="c")
    assert {each["name"]: each["mean_rank"] for each in cut["systems"]} == {
        name: ranks[name] for name in "ac"
    }
    assert "c and the best 1 of 3 other systems" in cut["notices"][-1]
    assert len(analyse("across", database, LOCAL_ADMIN, LAB)["systems"]) == 4


def test_across_datasets_a_teams_system_is_named_as_everywhere(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    for member in (lab.member("blue"), lab.member("green")):
        for where in ("d1", "d2"):
            lab.submit("bert", range(10), by=member, dataset=where)
    for against in ("bert of green", "green / bert"):
        found = analyse("across", database, LOCAL_ADMIN, LAB, against=against)
        assert [each["name"] for each in found["systems"]] == ["bert of blue", "bert of green"]
        assert found["reference"] == "bert of green"


def test_two_systems_get_the_sign_test(database):
    across_five(database, "ab")
    overview = analyse("across", database, ANONYMOUS, LAB)["overview"]
    assert (overview["title"], overview["p"]) == ("Sign test", binomtest(3, 4).pvalue)


def test_without_mean_ranks_the_reference_is_the_system_on_most_datasets(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    for system, where in [("a", "d1"), ("b", "d2"), ("z", "d1"), ("z", "d2")]:
        lab.submit(system, range(10), dataset=where)

    found = analyse("across", database, ANONYMOUS, LAB)

    assert found["reference"] == "z"
    assert not any("picked for its scores" in notice for notice in found["notices"])


def test_an_ablation_names_its_full_system_or_the_table_says_that_it_guesses(database):
    less = """[[datasets.d1.baselines]]
name = "less"
kind = "ablation"
reported.test.accuracy = 0.5
"""
    lab = Project.described(database, dataset("d1"), less)
    lab.submit("best", range(5))
    lab.submit("full", range(10))
    assert (
        "best is a guess" in ablation_table(analyse("ablation", database, ANONYMOUS, TEST)).caption
    )
    Project.described(database, dataset("d1"), f'{less}ablation_of = "full"\n')
    found = analyse("ablation", database, ANONYMOUS, TEST)
    assert (found["full"]["name"], found["notices"]) == ("full", [])
    assert analyse("ablation", database, ANONYMOUS, TEST, "best")["contrasts"] == []


def test_a_submitted_ablation_follows_its_full_system_through_a_rename(database):
    lab = Project.described(database)
    lab.submit("best", range(5))
    lab.submit("full", range(10))
    lab.submit("less", range(20), ablation_of="full")
    rename_system(database, LOCAL_ADMIN, TEST, "full", "whole")
    found = analyse("ablation", database, ANONYMOUS, TEST)
    assert (found["full"]["name"], found["is_guess"]) == ("whole", False)


def test_a_team_that_renames_its_system_of_the_same_name_leaves_the_ablations_alone(database):
    lab = Project.described(database)
    lab.submit("full", range(10))
    lab.submit("less", range(20), ablation_of="full")
    lab.submit("full", range(5), by=(ada := lab.member("ada")))
    rename_system(database, ada, TEST, "full", "mine")
    found = analyse("ablation", database, ANONYMOUS, TEST)
    assert (found["full"]["name"], found["is_guess"]) == ("full", False)
