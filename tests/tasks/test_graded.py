import json
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import leaderboard
from leaderboard.formats.sources import File
from tests.outside import ROOT
from tests.tasks.tables import read, read_gold, refusal, scores

MISREAD = json.loads((ROOT / "tests" / "data" / "misread-files.json").read_text(encoding="utf-8"))
WRONG_COLUMN = [case for case in MISREAD if case["kind"] == "graded-wrong-column"]
GRADES = "id,score\nq3,1\nq1,0.5\nq2,0\n"


@pytest.mark.parametrize(
    "gold",
    [
        "q1\nq2\nq3\n",
        "id\nq1\nq2\nq3\n",
        "id,question,answer\nq1,Why?,a\nq2,How?,b\nq3,Who?,a\n",
        '{"id": "q1"}\n{"id": "q2"}\n{"id": "q3"}\n',
        ["q1", "q2", "q3"],
        {"q1": "a", "q2": "b", "q3": "a"},
    ],
)
def test_the_gold_lists_the_items(gold):
    assert read(gold, GRADES, "graded") == ([0.5, 0, 1], ())
    assert "'q2'" in refusal(read, gold, GRADES.replace("q2,0\n", ""), "graded")


@pytest.mark.parametrize("gold", ["Why is it so?\nHow, and by whom?\nWho was it?\n", range(3)])
def test_items_without_ids_are_matched_by_position(gold):
    assert read(gold, "1\n0\n0.5\n", "graded")[0] == [1, 0, 0.5]


def test_a_repeated_id_is_refused():
    assert "repeated" in refusal(read_gold, "q1\nq2\nq3\nq1\n", "graded")


def test_a_harness_log_gives_its_verdicts_and_not_its_answers():
    log = "id,prediction,gold,correct\nq1,42,42,True\nq2,7,8,False\n"
    assert read(["q1", "q2"], log, "graded")[0] == [1, 0]


def test_the_mean_and_its_interval_are_students():
    grades = np.random.default_rng(0).integers(1, 6, 500).astype(float)
    (row,) = leaderboard.compare(range(500), {"s": grades}, task="graded").to_dict()["rows"]
    score = row["scores"]["mean"]
    assert score["value"] == pytest.approx(grades.mean(), abs=1e-12)
    expected = stats.ttest_1samp(grades, 0).confidence_interval()
    assert (score["low"], score["high"]) == pytest.approx(expected, abs=1e-3)


def means(table, *metrics, **options):
    file = File("grades.csv", table.encode())
    board = leaderboard.compare(None, {"s": file}, metrics=metrics, **options).to_dict()
    return {row["name"]: [s["value"] for s in row["scores"].values()] for row in board["rows"]}


@pytest.mark.parametrize("case", WRONG_COLUMN, ids=lambda case: case["id"])
def test_an_answer_or_a_count_is_not_taken_for_the_grade(case):
    gold, file = (File(case[k]["name"], case[k]["text"].encode()) for k in ("gold", "predictions"))
    if case["id"] == "graded-judge-output-tokens":
        message = refusal(leaderboard.compare, gold, {"s": file}, task="graded")
        assert "'judge', 'output_tokens'" in message
    else:
        board = leaderboard.compare(gold, {"s": file}, task="graded")
        assert scores(board, "s")["mean"] == pytest.approx(case["expect"]["value"])


@pytest.mark.parametrize("words", [("correct", "incorrect"), ("PASS", "Fail"), ("C", "I")])
def test_words_are_grades(words):
    table = "id,verdict\nq1,{0}\nq2,{1}\nq3,{0}\nq4,{0}\n".format(*words)
    assert means(table) == {"s": [0.75]}
    assert "line 6: 'maybe' is not a grade" in refusal(means, table + "q5,maybe\n")


def test_pass_at_k_is_the_share_of_k_samples_with_a_pass():
    items = [[1, 0, 0, 0, 0], [0, 0, 0], [1, 1, 0, 0], [1, 1, 1]]
    rows = [f"q{n},{at},{x}" for n, item in enumerate(items) for at, x in enumerate(item)]
    table = "\n".join(["id,try,passed", *sorted(rows, key=lambda row: row[3])])
    expected = [
        np.mean([np.mean([any(some) for some in combinations(item, k)]) for item in items])
        for k in (1, 1, 2, 3)
    ]
    found = means(table, "mean", "pass@1", "pass@2", "pass@3", sample_column="try")
    assert found["s"] == pytest.approx(expected)
    assert "as few as 3" in refusal(means, table, "pass@4", sample_column="try")
    assert "pass or fail" in refusal(means, table + "\nq1,9,0.5", "pass@2", sample_column="try")
    assert "repeated" in refusal(means, table + "\nq1,0,1", sample_column="try")
    assert "repeated" in refusal(means, table)


def test_several_grades_are_metrics_of_one_board():
    gold, metrics = ["a", "b"], ["mean(column=cost, direction=lower)", "mean(column=judge)"]
    files = {
        "dear": File("dear.csv", b"id,judge,cost\na,5,0.5\nb,4,0.7\n"),
        "cheap": File("cheap.csv", b"id,cost,judge\nb,0.1,2\na,0.3,3\n"),
    }
    board = leaderboard.compare(gold, files, task="graded", metrics=metrics)
    assert board.to_dict()["rows"][0]["name"] == "cheap"
    assert list(scores(board, "cheap").values()) == pytest.approx([0.2, 2.5])
    message = refusal(leaderboard.compare, gold, files, task="graded", metrics="mean(column=juge)")
    assert message == "dear.csv: it has no grade 'juge'. Did you mean 'judge'?"


def test_an_item_that_is_filled_in_is_never_the_cheapest():
    file = File("a.csv", b"id,score,tokens\na,1,10\nb,1,40\n")
    metrics = ["mean", "mean(column=tokens, direction=lower)"]
    board = leaderboard.compare(
        list("abc"), {"s": file}, task="graded", metrics=metrics, missing="wrong"
    )
    assert list(scores(board, "s").values()) == pytest.approx([2 / 3, 30])


def test_a_long_table_gives_a_row_for_each_system():
    table = (
        "model,id,n,score\na,q1,1,1\nb,q2,1,0\na,q2,1,0\nb,q1,1,0\na,q1,2,0\nb,q1,2,1\nb,q1,3,1\n"
    )
    found = means(table, system_column="model", sample_column="n")
    assert found == {"a": [0.25], "b": [pytest.approx(1 / 3)]}


def test_pass_fail_grades_get_wilsons_interval():
    (row,) = leaderboard.compare(range(30), {"s": [1] + [0] * 29}, task="graded").to_dict()["rows"]
    expected = stats.binomtest(1, 30).proportion_ci(method="wilson")
    assert (row["scores"]["mean"]["low"], row["scores"]["mean"]["high"]) == pytest.approx(expected)


def test_a_range_bounds_the_interval_and_the_grades():
    options = {"task": "graded", "grade_range": "1:10"}
    (row,) = leaderboard.compare(range(30), {"s": [10] * 29 + [1]}, **options).to_dict()["rows"]
    expected = 1 + 9 * np.array(stats.binomtest(29, 30).proportion_ci(method="wilson"))
    assert (row["scores"]["mean"]["low"], row["scores"]["mean"]["high"]) == pytest.approx(expected)
    assert "'11' is outside" in refusal(leaderboard.compare, range(2), {"s": [2, 11]}, **options)
    assert "LOW:HIGH" in refusal(leaderboard.compare, range(2), {"s": [2, 3]}, grade_range="5:1")
