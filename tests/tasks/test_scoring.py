import numpy as np
import pytest

import leaderboard
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.scoring import TASK
from leaderboard.tasks.scoring.curves import average_precision, roc_auc
from tests.outside import oracle, real_set
from tests.tasks.tables import read, read_gold, refusal, scores

GOLD = "id,label\na1,no\na2,yes\na3,yes\na4,no\n"
SCORES = [0.25, 0.75, 0.375, 0.125]


def simulated(seed, size):
    """With ties for even seeds."""
    generator = np.random.default_rng(seed)
    gold = (np.arange(size) % 3 == 0).astype(int)
    values = 1 / (1 + np.exp(0.7 - gold - generator.normal(size=size)))
    return gold, values.round(1) if seed % 2 == 0 else values


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_scikit_learns(seed):
    metrics = oracle("sklearn.metrics")
    gold, values = simulated(seed, 20 + 900 * seed)
    expected = {
        "roc_auc": metrics.roc_auc_score(gold, values),
        "average_precision": metrics.average_precision_score(gold, values),
        "brier": metrics.brier_score_loss(gold, values),
        "accuracy": metrics.accuracy_score(gold, values >= 0.4),
        "f1": metrics.f1_score(gold, values >= 0.4),
        "macro_f1": metrics.f1_score(gold, values >= 0.4, average="macro"),
        "mcc": metrics.matthews_corrcoef(gold, values >= 0.4),
        "recall(threshold=0.7)": metrics.recall_score(gold, values >= 0.7),
    }
    board = leaderboard.compare(
        gold, {"s": values}, task="scoring", metrics=list(expected), threshold=0.4
    )
    assert scores(board, "s") == pytest.approx(expected, abs=1e-9)
    chance, share = scores(board, "Chance"), gold.mean()
    assert list(chance.values())[:3] == pytest.approx([0.5, share, share * (1 - share)])


@pytest.mark.parametrize("seed", range(2))
def test_influences_on_the_auc_give_delongs_variance(seed):
    gold, values = simulated(seed, 60)
    wins = (np.sign(values[gold == 1, None] - values[gold == 0]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    influences = roc_auc(gold, values)[1]
    assert [influences.sum(), influences @ influences] == pytest.approx([0, variance])


@pytest.mark.parametrize("seed", range(2))
def test_influences_on_average_precision_are_the_jackknifes(seed):
    score = oracle("sklearn.metrics").average_precision_score
    gold, values = simulated(seed, 25)
    left_out = np.array([score(np.delete(gold, i), np.delete(values, i)) for i in range(25)])
    expected = (left_out.mean() - left_out) * np.sqrt(24 / 25)
    assert average_precision(gold, values)[1] == pytest.approx(expected)


def test_curves_are_thinned_and_keep_their_area():
    values_of_gold, values = simulated(1, 5000)
    details = TASK.details(read_gold(values_of_gold, "scoring"), values, ReadingOptions())
    false_rate, true_rate = np.array(details["roc"]).T
    assert len(false_rate) <= 301
    assert (details["roc"][0], details["roc"][-1]) == ([0, 0], [1, 1])
    area = roc_auc(values_of_gold, values)[0]
    assert np.trapezoid(true_rate, false_rate) == pytest.approx(area, abs=1e-3)
    assert details["precision_recall"][-1] == pytest.approx([1, values_of_gold.mean()])


def test_logits_have_no_brier_score_and_the_ceiling_holds_at_any_threshold():
    board = leaderboard.compare(
        [0, 1, 1, 0],
        {"s": [-2, 3, -1, -4]},
        task="scoring",
        metrics=["accuracy", "brier"],
        threshold=0,
    )
    assert scores(board, "s") == {"accuracy": 0.75, "brier": None}
    assert scores(board, "Perfect score") == {"accuracy": 1, "brier": 0}


def test_the_positive_class():
    assert read_gold(["Yes", "No"], "scoring").labels == ("No", "Yes")
    assert read_gold([1, 1], "scoring").labels == ("0", "1")
    assert "--positive" in refusal(read_gold, ["spam", "ham"], "scoring")
    assert "two labels" in refusal(read_gold, [0, 1, 2], "scoring")
    board = leaderboard.compare(
        ["spam", "ham"], {"s": [0.2, 0.9]}, task="scoring", positive="ham", train=["spam", "ham"]
    )
    assert scores(board, "s") == {"roc_auc": 1}


def table(header, form):
    rows = (
        form.format(p=p, q=1 - p, most=max(p, 1 - p), label="yes" if p > 0.5 else "no")
        for p in SCORES
    )
    return header + "".join(f"a{n},{row}\n" for n, row in enumerate(rows, 1))


@pytest.mark.parametrize(
    "text",
    [
        table("id,label,probability\n", "{label},{p}"),
        table("id,prediction,score\n", "0,{p}"),
        table("id,gold,bert\n", "1,{p}"),
        table("id,yes,no\n", "{p},{q}"),
        table("id,prob_no,prob_yes\n", "{q},{p}"),
        table("", "{label},{p}"),
        table("", "{q},{p}"),
    ],
)
def test_the_score_of_the_positive_class_is_found(text):
    values, notices = read(GOLD, text, "scoring")
    assert values == SCORES
    assert "ignored column" in notices[-1]


def test_an_array_from_predict_proba():
    both = np.column_stack([1 - np.array(SCORES), SCORES])
    assert read([0, 1, 1, 0], both, "scoring")[0] == SCORES
    assert read([0, 1, 1, 0], both, "scoring", positive=0)[0] == both[:, 0].tolist()


def test_the_confidence_in_a_predicted_label_is_not_taken_for_a_probability():
    text = table("id,label,score\n", "{label},{most}")
    assert "confidence" in refusal(read, GOLD, text, "scoring")
    assert read(GOLD, text, "scoring", prediction_column="score")[0][0] == 0.75


def test_one_of_two_logits_is_not_taken_for_the_score():
    assert "difference" in refusal(read, [0, 1], "logit_0,logit_1\n9,8\n-3,1\n", "scoring")


def test_labels_alone_count_as_zero_and_one():
    values, notices = read(GOLD, table("id,label\n", "{label}"), "scoring")
    assert values == [0, 1, 0, 0]
    assert "not scores" in notices[0]


def test_the_real_authorship_verification_task():
    folder, facts = real_set("pan20-verification")
    board = leaderboard.compare(
        folder / facts["gold"],
        {name: folder / system["file"] for name, system in facts["systems"].items()},
        task="scoring",
        gold_column="same",
        prediction_column="value",
    )
    for name, system in facts["systems"].items():
        assert scores(board, name) == pytest.approx(system["scores"], abs=1e-9)
