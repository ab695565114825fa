"""Raw records for plug-ins, a plug-in's check of predictions, and averages of metrics."""

import json

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import leaderboard
from leaderboard.metrics.names import metric_key
from tests.tasks.tables import refusal, scores, source


def compare(gold, system, *metrics, task="records", **options):
    systems = {"s": source(system, "pred")}
    return leaderboard.compare(
        source(gold, "gold"), systems, task=task, metrics=list(metrics), resamples=99, **options
    )


def score(board):
    (row,) = (row for row in board.to_dict()["rows"] if row["name"] == "s")
    return next(iter(row["scores"].values()))


def seen(gold, system, **options):
    pairs = []
    spy = leaderboard.Metric(name="spy", statistics=lambda *pair: pairs.append(pair) or 0)
    compare(gold, system, spy, **options)
    return pairs


CLAIMS = [
    {"id": 7, "label": "yes", "evidence": [["page", 0]], "weight": 0.5, "more": {"a": None}},
    {"id": 8, "label": "no", "evidence": []},
]
LINES = "".join(json.dumps(claim) + "\n" for claim in CLAIMS)


@pytest.mark.parametrize("gold", [CLAIMS, LINES, json.dumps({"data": CLAIMS})])
def test_a_plug_in_gets_each_record_as_the_file_has_it(gold):
    assert repr(seen(gold, CLAIMS[::-1])) == repr([(claim, claim) for claim in CLAIMS])


def test_maps_tables_and_named_fields():
    clusters = {"d1": {"m1": 0, "m2": 0}, "d2": {"m3": 1}}
    assert seen(clusters, {"d2": [], "d1": 3}) == [({"m1": 0, "m2": 0}, 3), ({"m3": 1}, [])]
    table = 'id,label,evidence\n8,no,"[1, 2]"\n7,007,[]\n'
    assert seen(LINES, table)[0][1] == {"id": "7", "label": "007", "evidence": []}
    assert seen(LINES, table, gold_column="label", prediction_column="evidence") == [
        ("yes", []),
        ("no", [1, 2]),
    ]
    assert seen([[1], [2, 3]], ["a", None]) == [([1], "a"), ([2, 3], None)]
    assert seen(LINES, CLAIMS[:1], missing="wrong")[1] == (CLAIMS[1], None)
    assert "'8'" in refusal(seen, LINES, CLAIMS[:1])


def test_a_plug_in_cannot_spoil_the_records():
    greedy = leaderboard.Metric(name="greedy", statistics=lambda gold, _: len(gold.pop("label")))
    found = scores(compare(CLAIMS, CLAIMS, greedy, "exact_match"), "s")
    assert found == {"greedy": 2.5, "exact_match": 1}


def at_most_one(prediction):
    if len(prediction["evidence"]) > 1:
        raise leaderboard.InputError("Give at most one piece of evidence.")


RIGHT = leaderboard.Metric(
    name="right",
    statistics=lambda gold, prediction: bool(prediction) and gold["label"] == prediction["label"],
    check=at_most_one,
)


@pytest.mark.parametrize("metrics", [[RIGHT], ["average(of=exact_match|right)", RIGHT]])
def test_a_check_refuses_a_file_in_its_own_words(metrics):
    long = [CLAIMS[0], CLAIMS[1] | {"evidence": [1, 2]}]
    message = refusal(compare, CLAIMS, long, *metrics)
    assert message == "pred, id '8': Give at most one piece of evidence."
    assert "KeyError: 'evidence'" in refusal(compare, CLAIMS, [{"id": 7}, {"id": 8}], *metrics)
    # It sees neither the gold nor what is filled in.
    assert score(compare(long, CLAIMS[:1], *metrics, missing="wrong"))["value"] == 0.5


def test_a_checks_refusal_hides_the_order_of_the_gold():
    bare = [{"id": 7}, {"id": 8}]
    assert refusal(compare, CLAIMS, bare, RIGHT) == refusal(compare, CLAIMS[::-1], bare, RIGHT)


RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=120)
SCORES = 1 / (1 + np.exp(1 - 2 * TRUTH - RNG.normal(size=120)))


def mean_of_both(truth, given):
    return (roc_auc_score(truth, given) + f1_score(truth, given >= 0.4)) / 2


def test_an_average_has_the_error_of_the_plain_jackknife():
    found = score(compare(TRUTH, SCORES, "average(of=roc_auc|f1(threshold=0.4))", task="scoring"))
    left_out = [mean_of_both(np.delete(TRUTH, at), np.delete(SCORES, at)) for at in range(120)]
    assert found["value"] == pytest.approx(mean_of_both(TRUTH, SCORES))
    error = np.std(left_out) * np.sqrt(119)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.98 * error, rel=0.03)


def test_an_average_takes_functions_beside_other_metrics():
    name = "average(of=sklearn.metrics:roc_auc_score|f1(threshold=0.4))"
    found = score(compare(TRUTH, SCORES, name, task="scoring"))
    assert found["low"] < found["value"] == pytest.approx(mean_of_both(TRUTH, SCORES))


def test_the_parts_of_an_average_keep_their_options():
    written = "average( of = f1(class=a, beta=2) | macro_f1(classes=a | b), by=x )"
    assert metric_key(written) == "average(by=x,of=f1(beta=2,class=a)|macro_f1(classes=a|b))"


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("average", "two or more"),
        ("average(of=wer)", "two or more"),
        ("average(of=wer|wer)", "each once"),
        ("average(of=wer|rouge_1)", "lower is better only for wer"),
        ("average(of=chrf|rouge_1)", "differ in scale"),
        ("average(of=rouge_1|rogue_2)", "rouge_2"),
        ("average(of=wer|average(of=wer|cer))", "in one average"),
        ("average(of=wer|)", "Cannot read"),
    ],
)
def test_an_average_that_says_nothing_is_refused(name, mention):
    assert mention in refusal(compare, ["a b"], ["a c"], name, task="generation")


def test_a_plug_in_keeps_a_name_that_a_built_in_metric_also_has():
    own = leaderboard.Metric(name="wer", statistics=lambda *_: 7)
    assert score(compare(["a b"], ["a c"], own, task="generation"))["value"] == 7


def test_a_scoring_plug_in_gets_numbers_from_the_perfect_row_too():
    gap = leaderboard.Metric(name="gap", statistics=lambda gold, p: 1 - abs((gold == "1") - p))
    assert scores(compare(TRUTH, SCORES, gap, task="scoring"), "Perfect score") == {"gap": 1}
