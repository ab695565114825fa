"""Plain functions as metrics, whose errors come from subsets."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import leaderboard
from leaderboard.metrics.plugins import names_code
from leaderboard.reports.methods import methods_sentence
from tests.tasks.tables import refusal

sk = pytest.importorskip("sklearn.metrics")
RNG = np.random.default_rng(0)
GOLD = RNG.integers(2, size=200)
GOOD, POOR = (np.where(RNG.random(200) < kept, GOLD, 1 - GOLD) for kept in (0.9, 0.6))


def agreement(gold, predictions):
    return np.mean(gold == predictions)


def rows(metric, gold=GOLD, systems=None, **options):
    board = leaderboard.compare(gold, systems or {"good": GOOD}, metrics=[metric], **options)
    found = board.to_dict()
    key = found["metrics"][0]
    return {row["name"]: row | row["scores"][key] | {"board": found} for row in found["rows"]}


def test_the_error_is_that_of_eight_partitions_into_five_groups():
    seen = []

    def mean(gold, predictions):
        seen.append(set(gold))
        return predictions.mean()

    gold, values = np.arange(100.0), RNG.normal(size=100)
    found = rows(mean, gold, {"s": values}, task="regression")["s"]
    subsets = [each for each in seen if len(each) < 100][:40]
    scores = np.array([values[sorted(map(int, each))].mean() for each in subsets]).reshape(8, 5)
    for start in range(0, 40, 5):
        left_out = [item for each in subsets[start : start + 5] for item in set(gold) - each]
        assert sorted(left_out) == gold.tolist()
    error = np.sqrt(np.square(scores - scores.mean(axis=1, keepdims=True)).sum() / 10)
    assert (found["low"], found["high"]) == pytest.approx(
        stats.t.interval(0.95, 10, values.mean(), error)
    )
    assert error == pytest.approx(stats.sem(values), rel=0.3)
    assert "for test sets of this size" in methods_sentence(found["board"])


def test_a_function_gets_verdicts_and_rank_ranges():
    nearly = np.concatenate([1 - GOLD[:5], GOLD[5:]])
    systems = {"good": GOOD, "poor": POOR, "right": GOLD}
    found = rows(agreement, systems=systems, baselines={"nearly": nearly})
    assert [found[name]["rank_range"] for name in systems] == [[2, 2], [3, 3], [1, 1]]
    verdicts = {name: found[name]["comparisons"][0]["verdict"] for name in systems}
    assert verdicts == {"good": "worse", "poor": "worse", "right": "inconclusive"}  # Five differ.


@pytest.mark.parametrize(
    ("task", "function", "gold", "system"),
    [
        ("classification", sk.f1_score, GOLD, GOOD),
        ("scoring", sk.roc_auc_score, GOLD, GOOD + RNG.random(200)),
        ("regression", sk.explained_variance_score, GOLD + 0.5, GOOD + 0.25),
        (
            "multilabel",
            partial(sk.jaccard_score, average="micro"),
            np.c_[GOLD, POOR, GOOD],
            np.c_[GOOD, POOR, GOLD],
        ),
    ],
)
def test_scikit_learns_functions_are_metrics(task, function, gold, system):
    found = rows(function, gold, {"s": system}, task=task)["s"]
    assert found["low"] < found["value"] == pytest.approx(function(gold, system))


def test_the_direction_is_checked_against_the_perfect_prediction():
    name, options = "sklearn.metrics:max_error", {"task": "regression"}
    assert "(direction=lower)" in refusal(rows, name, **options)
    assert "(direction=higher)" in refusal(rows, f"{__name__}:agreement(direction=lower)")
    board = rows(f"{name}(direction=lower)", **options)["good"]["board"]
    assert board["rows"][0]["name"] == "Perfect score"


def test_a_function_that_refuses_a_subset_gets_no_interval_and_no_verdict():
    def whole_only(gold, predictions):
        assert len(gold) == len(GOLD)
        return agreement(gold, predictions)

    metric = leaderboard.Metric(name="whole", function=whole_only, minimum=0, maximum=1)
    found = rows(metric, systems={"right": GOLD, "poor": POOR}, targets={"half": 0.5})
    right = found["right"]
    assert (right["value"], right["low"], right["rank"], right["rank_range"]) == (
        1,
        None,
        1,
        [1, 2],
    )
    assert {(each["verdict"], each["p"]) for each in right["comparisons"]} == {
        ("inconclusive", None)
    }
    assert "could not be scored on subsets" in right["notices"][0]


def test_a_score_that_grows_with_the_test_set_gets_a_notice():
    assert "of this size" in rows(lambda a, b: (a == b).sum())["good"]["notices"][0]
    assert not rows(agreement)["good"]["notices"]


def test_groups_are_left_out_whole():
    sizes = set()
    rows(lambda gold, _: sizes.add(len(gold)) or 0, groups=np.arange(200) // 25)
    assert sizes == {150, 175, 200}


def test_a_function_of_texts_counts_the_items_that_differ():
    def same(references, texts):
        return np.mean([text in each for each, text in zip(references, texts, strict=True)])

    gold = [f"text {number}" for number in range(60)]
    other = {"other": ["x"] * 12 + gold[12:]}
    found = rows(same, gold, {"s": gold}, baselines=other, task="generation")["s"]
    assert "only 12" in found["comparisons"][0]["notices"][0]


@pytest.mark.parametrize(
    ("function", "mention"),
    [(lambda gold, _: {}[gold[0]], "raised KeyError"), (lambda *_: (1, 2), "returned a tuple")],
)
def test_a_faulty_function_is_refused(function, mention):
    assert mention in refusal(rows, function)


def test_code_is_found_among_the_metrics_of_an_average():
    hidden = ["average(of=a:b|c)", "average(of = f1(class=x)|a:b)", "a(k=1,of=a(of=b:c))"]
    assert all(map(names_code, hidden))
    assert not names_code("average(of=f1(class=a:b)|accuracy)")
