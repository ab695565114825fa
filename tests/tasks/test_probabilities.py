"""A row of numbers per item: probabilities, the same under classification, and several targets."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cityblock, sqeuclidean
from sklearn import metrics

import leaderboard
from leaderboard.formats.sources import File
from tests.tasks.tables import refusal, scores
from tests.tasks.texts import Split

RNG = np.random.default_rng(0)
CLASSES = ["cat", "dog", "owl"]
CODES = RNG.integers(3, size=40)
LABELS = [CLASSES[code] for code in CODES]
ROWS = RNG.dirichlet([1, 1, 1], 40)
SOFT = RNG.dirichlet([1, 1, 1], 40)
IDS = [f"x{n}" for n in range(40)]
GOLD = dict(zip(IDS, LABELS, strict=True))
FRAME = pd.DataFrame(ROWS, pd.Index(IDS, name="id"), CLASSES)


def compare(gold, system, names, task="probabilities", **options):
    systems = {"s": system}
    return leaderboard.compare(gold, systems, task=task, metrics=names, resamples=99, **options)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_metrics_equal_scikit_learns():
    tied = np.round(ROWS * 4) + (np.arange(3) > 0)  # With ties, and with zeros.
    rows = tied / tied.sum(axis=1, keepdims=True)
    expected = {
        "log_loss": metrics.log_loss(CODES, rows),
        "brier": metrics.brier_score_loss(CODES, rows),
        "manhattan": np.mean(list(map(cityblock, np.eye(3)[CODES], rows))),
        "roc_auc": metrics.roc_auc_score(CODES, rows, multi_class="ovr"),
        "accuracy": metrics.accuracy_score(CODES, rows.argmax(axis=1)),
        "accuracy@2": metrics.top_k_accuracy_score(CODES, rows, k=2),
        "macro_f1": metrics.f1_score(CODES, rows.argmax(axis=1), average="macro"),
    }
    board = compare(LABELS, tied, list(expected))
    assert scores(board, "s") == pytest.approx(expected)
    assert scores(board, "Uniform")["log_loss"] == pytest.approx(np.log(3))
    entropy = stats.entropy(np.bincount(CODES))
    assert scores(board, "Training shares")["log_loss"] == pytest.approx(entropy)
    assert list(scores(board, "Perfect score").values()) == [0, 0, 0, 1, 1, 1, 1]


def test_a_function_of_scikit_learn_gets_the_matrix():
    log_loss = leaderboard.Metric(name="theirs", function=metrics.log_loss, higher_is_better=False)
    found = scores(compare(LABELS, ROWS, ["log_loss", log_loss]), "s")
    assert found["theirs"] == pytest.approx(found["log_loss"])


@pytest.mark.parametrize(
    ("gold", "options"),
    [
        (SOFT * 50, {}),
        (File("g", npy(SOFT)), {}),
        (pd.DataFrame(SOFT, columns=CLASSES), {}),
        (pd.DataFrame(SOFT[:, ::-1], columns=CLASSES[::-1]), {"labels": CLASSES}),
        ([{"soft_label": dict(zip(CLASSES, row, strict=True))} for row in SOFT.tolist()], {}),
        ([{"text": "a b c", "distribution": row} for row in SOFT.tolist()], {}),
        (pd.DataFrame(SOFT, columns=CLASSES).assign(label=LABELS), {"gold_column": CLASSES}),
    ],
)
def test_the_gold_may_be_a_distribution(gold, options):
    expected = {
        "log_loss": np.mean(stats.entropy(SOFT, axis=1) + stats.entropy(SOFT, ROWS, axis=1)),
        "brier": np.mean(list(map(sqeuclidean, SOFT, ROWS))),
        "manhattan": np.mean(list(map(cityblock, SOFT, ROWS))),
        "accuracy": np.mean(SOFT.argmax(axis=1) == ROWS.argmax(axis=1)),
    }
    assert scores(compare(gold, ROWS, list(expected), **options), "s") == pytest.approx(expected)


def lines(field, values):
    return "".join(json.dumps({"id": i, field: v}) + "\n" for i, v in zip(IDS, values, strict=True))


BY_ID = {
    "named": FRAME.iloc[::-1, ::-1].to_csv(),
    "prefixed": FRAME.add_prefix("prob_").assign(confidence=ROWS.max(axis=1)).to_csv(),
    "numbered": FRAME.set_axis(range(3), axis=1).to_csv(),
    "p0": FRAME.set_axis(["p0", "p1", "p2"], axis=1).to_csv(),
    "no header": FRAME.to_csv(header=False, sep="\t"),
    "decimal commas": FRAME.to_csv(sep=";", decimal=","),
    "frame": FRAME,
    "map": dict(zip(IDS, ROWS, strict=True)),
    "lists": lines("probs", ROWS.tolist()),
    "objects": lines("soft_label", FRAME.to_dict("records")),
    "printed": pd.DataFrame({"id": IDS, "p": map(str, ROWS.tolist())}).to_csv(index=False),
}
BY_POSITION = {
    "array": ROWS,
    "lists": ROWS.tolist(),
    "npy": npy(ROWS),
    "savetxt": "".join(" ".join(f"{p:.18e}" for p in row) + "\n" for row in ROWS),
    "pandas": pd.DataFrame(ROWS).to_csv(index=False),
    "with its index": pd.DataFrame(ROWS).to_csv(),
    "named": FRAME.to_csv(index=False),
}


@pytest.mark.parametrize(
    ("gold", "system"),
    [pytest.param(GOLD, given, id=f"{name} by id") for name, given in BY_ID.items()]
    + [pytest.param(LABELS, given, id=name) for name, given in BY_POSITION.items()],
)
def test_every_form_of_a_matrix(gold, system):
    assert Split("probabilities", gold).read(system).values == pytest.approx(ROWS)
    read = Split("classification", gold).read(system)
    assert read.values.tolist() == ROWS.argmax(axis=1).tolist()
    assert "likeliest class" in "".join(read.notices)


def test_labels_beside_probabilities_are_what_classification_reads():
    both = FRAME.assign(prediction=LABELS).to_csv()
    assert Split("classification", GOLD).score(both, "accuracy") == 1
    assert Split("classification", [0, 1, 1]).score("1\t0.9\n1\t0.6\n1\t0.7\n", "accuracy") == 2 / 3
    assert Split("classification", LABELS).read(np.log(ROWS)).values[0] == ROWS[0].argmax()


def test_one_number_is_the_probability_of_the_positive_class():
    read = Split("probabilities", ["ham", "spam"], positive="ham").read([0.25, 0.5])
    assert read.values.tolist() == [[0.25, 0.75], [0.5, 0.5]]
    assert Split("probabilities", [0, 1]).read("0.25\n1\n").values[:, 1].tolist() == [0.25, 1]
    assert "--positive" in refusal(Split("probabilities", ["ham", "spam"]).read, [0.25, 0.5])
    assert "--task scoring" in refusal(Split("probabilities", [0, 1]).read, [0.25, 2.5])


@pytest.mark.parametrize(
    ("gold", "system", "mention"),
    [
        (LABELS, np.log(ROWS), "softmax"),
        (LABELS, ROWS * (np.arange(40) > 0)[:, None], "item 1: all are 0"),
        (LABELS, np.hstack([ROWS, ROWS]) / 2, "6 numbers, not 3"),
        (LABELS, LABELS, "no probabilities"),
        (GOLD, FRAME.drop(columns="dog").to_csv(), "no probabilities for 'dog'"),
        (GOLD, (FRAME / 2).assign(elk=0.5).to_csv(), "'elk' could be a further class"),
        (GOLD, lines("probs", [[0.5, 0.5], *ROWS[1:].tolist()]), "line 1"),
        (GOLD, lines("probs", [[0.5, 0.5, None], *ROWS[1:].tolist()]), "line 1"),
        (GOLD, FRAME.assign(cat=[np.nan, *ROWS[1:, 0]]).to_csv(), "line 2"),
        (["Zebra", "ant", "bee"], ROWS[:3], "could be in the order"),
    ],
)
def test_what_is_no_row_of_probabilities_is_refused(gold, system, mention):
    assert mention in refusal(Split("probabilities", gold).read, system)


def test_pandas_numbers_above_a_gold_are_no_item():
    try:
        gold = Split("probabilities", pd.DataFrame(SOFT).to_csv(index=False)).gold
    except leaderboard.InputError as error:
        assert "header" in str(error)
    else:
        assert gold.values == pytest.approx(SOFT)


def test_a_missing_row_is_the_worst_or_uniform():
    names, known = ["brier", "accuracy@2"], dict(zip(IDS[1:], np.eye(3)[CODES[1:]], strict=True))
    found = scores(compare(GOLD, known, names, missing="wrong"), "s")
    assert found == pytest.approx({"brier": 2 / 40, "accuracy@2": 39 / 40})
    found = scores(compare(GOLD, known, names, missing="uniform"), "s")
    assert found["brier"] == pytest.approx(2 / 3 / 40)


TARGETS = ["valence", "arousal"]
TRUE = RNG.normal(size=(40, 2)) * [1, 5]
GUESSED = TRUE + RNG.normal(size=(40, 2))
TRUE_FRAME = pd.DataFrame(TRUE, FRAME.index, TARGETS).assign(length=CODES)
GUESSED_FRAME = pd.DataFrame(GUESSED, FRAME.index, TARGETS)


def test_several_targets_are_scored_as_the_mean_over_columns():
    expected = {
        "rmse": metrics.root_mean_squared_error(TRUE, GUESSED),
        "mae": metrics.mean_absolute_error(TRUE, GUESSED),
        "r2": metrics.r2_score(TRUE, GUESSED),
        "pearson": stats.pearsonr(TRUE, GUESSED).statistic.mean(),
        "spearman": np.mean([r for r, _ in map(stats.spearmanr, TRUE.T, GUESSED.T)]),
    }
    board = compare(TRUE_FRAME, GUESSED_FRAME, list(expected), "regression", gold_column=TARGETS)
    assert scores(board, "s") == pytest.approx(expected)
    assert scores(board, "Mean")["rmse"] == pytest.approx(TRUE.std(axis=0).mean())
    assert scores(compare(TRUE, GUESSED, list(expected), "regression"), "s") == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    "system",
    [
        GUESSED_FRAME.iloc[::-1, ::-1].to_csv(),
        TRUE_FRAME.join(GUESSED_FRAME.add_prefix("pred_")).to_csv(),
        lines("prediction", GUESSED.tolist()),
    ],
)
def test_forms_of_several_targets(system):
    split = Split("regression", TRUE_FRAME.to_csv(), gold_column=TARGETS)
    assert split.read(system).values == pytest.approx(GUESSED)


def test_faults_with_several_targets():
    split = Split("regression", TRUE_FRAME, gold_column=TARGETS)
    assert "'arousal'" in refusal(split.read, GUESSED_FRAME[["valence"]].to_csv())
    assert "twice" in refusal(Split, "regression", TRUE_FRAME, gold_column=["valence"] * 2)
    options = {"gold_column": TARGETS, "missing": 0}
    board = compare(TRUE_FRAME, TRUE_FRAME[1:], ["mae"], "regression", **options)
    assert scores(board, "s")["mae"] == pytest.approx(np.abs(TRUE[0]).mean() / 40)


def test_other_tasks_take_one_gold_column():
    assert "one gold_column" in refusal(Split, "classification", TRUE_FRAME, gold_column=TARGETS)
