import pytest

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from leaderboard.services.analyses.runs import RunFilter, list_runs
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.edit import hide_runs, hide_system, rename_system
from tests.services.analyses.project import SEALED_PHASE, TEST, Project, analyse, dataset


def listed(database, viewer=LOCAL_ADMIN, **wanted):
    return {run["id"] for run in analyse("runs", database, viewer, TEST, **wanted)["runs"]}


def test_filters(database):
    lab = Project.described(database)
    old = lab.submit("bert-base", range(20), tags=("neural",), params={"lr": 0.1})
    base = lab.submit("bert-base", range(10), tags=("neural", "final"), params={"lr": 0.1})
    large = lab.submit("bert-large", range(5), tags=("neural",), params={"lr": 1.0})
    svm = lab.submit("svm [rbf]", range(30))
    assert listed(database) == {base, large, svm}
    assert listed(database, everything=True) == {old, base, large, svm}
    assert listed(database, system="bert-*") == {base, large}
    assert listed(database, system="svm [rbf]") == {svm}
    assert listed(database, tags=["neural", "final"]) == {base}
    assert listed(database, params={"lr": 1}) == {large}


def test_a_hidden_run_leaves_its_row_until_it_is_shown_again(database):
    lab = Project.described(database)
    lab.submit("bert", range(10), seed=1)
    diverged = lab.submit("bert", range(50), seed=2)
    hide_runs(database, LOCAL_ADMIN, TEST, [diverged])
    assert lab.accuracies() == {"bert": 0.9}
    assert diverged not in listed(database, ANONYMOUS, everything=True)
    hide_runs(database, LOCAL_ADMIN, TEST, [diverged], hidden=False)
    assert lab.accuracies() == {"bert": 0.7}


def test_hiding_and_renaming_a_system(database):
    lab = Project.described(database)
    lab.submit("bert", range(10))
    svm = lab.submit("svm", range(30), kind="standard")
    rename_system(database, LOCAL_ADMIN, TEST, "bert", "  BERT  base ")
    hide_system(database, LOCAL_ADMIN, TEST, "svm")
    assert lab.accuracies() == {"BERT base": 0.9}
    with pytest.raises(ConflictError, match="already has"):
        rename_system(database, LOCAL_ADMIN, TEST, "BERT base", "svm")
    hide_runs(database, LOCAL_ADMIN, TEST, [svm], hidden=False)
    assert lab.accuracies() == {"BERT base": 0.9, "svm": 0.7}


def test_one_unknown_id_hides_nothing(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    here, elsewhere = lab.submit("bert", range(10)), lab.submit("bert", range(10), dataset="d2")
    with pytest.raises(NotFoundError, match=f"no run {elsewhere}"):
        hide_runs(database, LOCAL_ADMIN, TEST, [here, elsewhere])
    assert lab.accuracies() == {"bert": 0.9}


def test_members_rename_and_hide_only_their_own_systems(database):
    lab = Project.described(database)
    one, two = lab.member("one"), lab.member("two")
    lab.submit("bert", range(10), by=one)
    theirs = lab.submit("bert", range(20), by=two)
    with pytest.raises(InputError, match="Say which team"):
        hide_system(database, LOCAL_ADMIN, TEST, "bert")
    with pytest.raises(NotFoundError):
        hide_system(database, one, TEST, "bert", team="two")
    with pytest.raises(NotFoundError):
        hide_runs(database, one, TEST, [theirs])
    rename_system(database, one, TEST, "bert", "mine")
    assert lab.accuracies() == {"mine": 0.9, "bert": 0.8}


def test_a_competitor_can_neither_hide_a_bad_seed_nor_list_sealed_runs(database):
    lab = Project.described(database, dataset("d1"), SEALED_PHASE)
    one, two = lab.member("one"), lab.member("two")
    run = lab.submit("bert", range(10), by=one)
    with pytest.raises(ForbiddenError):
        hide_runs(database, one, TEST, [run])
    assert listed(database, two, everything=True) == set()
    assert [r["scores"] for r in list_runs(database, one, Address("lab"), RunFilter())] == [None]


def test_a_declared_baseline_is_renamed_where_it_is_declared(database):
    declared = '[[datasets.d1.baselines]]\nname = "svm"\npredictions = { test = "gold.csv" }\n'
    Project.described(database, dataset("d1"), declared)
    with pytest.raises(ConflictError, match="Rename it there"):
        rename_system(database, LOCAL_ADMIN, TEST, "svm", "other")
