"""Bounded means, means over slices, and the mean over datasets, against their formulas."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

import leaderboard
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.overall import overall_board
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import File, as_source
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reports.methods import describe_scores

Z = stats.norm.ppf(0.975)


def gold_file(**columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return File("gold.csv", "\n".join(",".join(map(str, line)) for line in lines).encode())


def compare(columns, a, b, **options):
    board = leaderboard.compare(gold_file(**columns), {"a": a}, baselines={"b": b}, **options)
    row = next(row for row in board.to_dict()["rows"] if row["name"] == "a")
    against = next(each for each in row["comparisons"] if each["baseline"] == "b")
    return board, next(iter(row["scores"].values())), against


def limits(interval):
    return pytest.approx((interval["low"], interval["high"]), abs=1e-7)


def wilson(mean, variance, floor):
    size = max(floor, mean * (1 - mean) / variance)
    return proportion_confint(mean * size, size, method="wilson")


def graded(a, b, **columns):
    options = {"slice_column": "task", "metrics": "mean(by=task)"} if "task" in columns else {}
    options |= {"group_column": "doc"} if "doc" in columns else {}
    columns = {"id": [f"q{item}" for item in range(len(a))], **columns}
    return compare(columns, a, b, task="graded", by_line=True, **options)


def test_pass_fail_grades_get_wilson_and_mcnemar():
    a, b = np.arange(30) < 1, np.arange(30) > 20
    board, score, against = graded(a * 1.0, b * 1.0)
    assert proportion_confint(1, 30, method="wilson") == limits(score)
    assert against["test"] == "exact McNemar"
    assert against["p"] == pytest.approx(stats.binomtest(1, 10).pvalue)
    assert "95% Wilson confidence intervals." in board.methods()


@pytest.mark.parametrize("size", [30, 3000])
def test_bounded_grades_get_wilson_on_their_effective_size(size):
    a, b = np.random.default_rng(0).beta(8, 2, (2, size))
    board, score, against = graded(a, b)
    assert wilson(a.mean(), (size * a.var() + 0.25) / size**2, size) == limits(score)
    assert against["test"] == "paired randomisation"
    assert "on the effective sample size" in board.methods()


def test_equal_grades_keep_an_interval():
    _, score, _ = graded(np.full(30, 0.8), np.zeros(30))
    assert wilson(0.8, 0.25 / 900, 30) == limits(score)


def test_grouped_grades_rest_on_their_groups():
    a, b = (np.random.default_rng(0).random((2, 60)) < 0.7) * 1.0
    _, score, against = graded(a, b, doc=np.arange(60) // 3)
    means = a.reshape(20, 3).mean(axis=1)
    assert wilson(a.mean(), means.var() / 20 + 1 / 1600, 20) == limits(score)
    assert "McNemar" not in against["test"]


def test_a_mean_over_subtasks_weighs_them_alike():
    sizes = np.array([1, 4, 30, 200])
    task = np.repeat(np.arange(4), sizes)
    a, b = (np.random.default_rng(0).random((2, 235)) < [[0.8], [0.6]]) * 1.0
    a[task == 1] = 1
    board, score, against = graded(a, b, task=task)

    def mean_and_variance(values, padding):
        parts = [values[task == each] for each in range(4)]
        variance = sum((len(x) * x.var() + padding) / len(x) ** 2 for x in parts) / 16
        return np.mean([x.mean() for x in parts]), variance

    mean, variance = mean_and_variance(a, 0.25)
    assert score["value"] == pytest.approx(mean)
    assert wilson(mean, variance, 16 / (1 / sizes).sum()) == limits(score)
    lead, variance = mean_and_variance(a - b, 1)
    assert (lead - Z * variance**0.5, lead + Z * variance**0.5) == limits(against["difference"])
    assert against["p"] == pytest.approx(2 * stats.norm.sf(abs(lead) / variance**0.5))
    assert any(
        "over 5% of the weight" in n and "'0', '1'." in n for n in board.to_dict()["notices"]
    )
    assert "Every task has the same weight" in board.methods()


def test_one_item_cannot_separate_ranks():
    task = [0] + [1] * 200
    b = np.arange(201) % 2 * 1.0
    a = np.r_[1, b[1:-20], 1 - b[-20:]]
    gold = gold_file(id=range(201), task=task)
    options = {
        "task": "graded",
        "by_line": True,
        "slice_column": "task",
        "metrics": "mean(by=task)",
    }
    rows = leaderboard.compare(gold, {"a": a, "b": b}, **options).to_dict()["rows"]
    assert [row["rank_range"] for row in rows] == [[1, 2], [1, 2]]


def plain_accuracy(gold, predictions):
    return float(np.mean(np.array(gold) == np.array(predictions)))


HITS = leaderboard.Metric(name="hits", statistics=lambda gold, given: gold == given)


@pytest.mark.parametrize(
    ("task", "metric", "oracle"),
    [
        ("classification", "accuracy", sk.accuracy_score),
        ("classification", "macro_f1", lambda g, p: sk.f1_score(g, p, average="macro")),
        ("classification", f"{__name__}:HITS", sk.accuracy_score),
        ("classification", f"{__name__}:plain_accuracy", sk.accuracy_score),
        ("scoring", "roc_auc", sk.roc_auc_score),
        ("regression", "rmse", sk.root_mean_squared_error),
        ("regression", "spearman", lambda g, p: stats.spearmanr(g, p).statistic),
    ],
)
@pytest.mark.parametrize("design", ["plain", "bootstrap", "folds"])
def test_any_metric_can_be_averaged_over_slices(task, metric, oracle, design):
    rng = np.random.default_rng(0)
    gold, lang = np.arange(160) % 2, np.repeat(["de", "en", "fi"], [24, 96, 40])
    fold = np.arange(160) // 2 % 4
    a, b = (0.3 + 0.4 * gold + rng.normal(0, 0.3, (2, 160))).clip(0, 1)
    a[lang == "de"] = gold[lang == "de"]  # A perfect slice.
    if task == "classification":
        a, b = a.round().astype(int), b.round().astype(int)
    options = {
        "plain": {},
        "bootstrap": {"interval": "bootstrap", "resamples": 99},
        "folds": {"fold_column": "part"},
    }[design]
    _, score, against = compare(
        {"label": gold, "lang": lang, "part": fold}, a, b, task=task, gold_column="label",
        slice_column="lang", metrics=f"{metric}(by=lang)", **options,
    )  # fmt: skip
    cells = np.char.add(lang, (fold * (design == "folds")).astype(str))
    expected = np.mean([oracle(gold[cells == c], a[cells == c]) for c in set(cells)])
    assert score["value"] == pytest.approx(expected)
    assert score["low"] < expected < score["high"]
    assert against["difference"]["low"] < against["difference"]["value"]


def test_a_guess_is_expected_to_score_its_chance_on_each_slice():
    gold = np.arange(60) % 3
    board, *_ = compare(
        {"label": gold, "lang": np.arange(60) < 12}, gold, gold[::-1],
        slice_column="lang", metrics="accuracy(by=lang)",
    )  # fmt: skip
    row = next(row for row in board.to_dict()["rows"] if row["name"] == "Uniform random")
    assert row["scores"]["accuracy(by=lang)"]["value"] == pytest.approx(1 / 3)


def test_by_needs_a_slice_column():
    with pytest.raises(leaderboard.InputError, match=r"by=lang needs .*--slice-column"):
        leaderboard.compare([0, 1], {"a": [0, 1]}, metrics="accuracy(by=lang)")


def overall(task, metric, datasets):
    """Each dataset is a gold with the predictions of a and b. Runs pass through their bytes."""
    boards, scored = {}, {}
    for name, (gold, *systems) in enumerate(datasets):
        split = Evaluation(Design(task, [metric]), Gold("g", gold), ReadingOptions(), None, False)
        runs = (split.measure(split.read(as_source(x, "system"))) for x in systems)
        a, b = ([RunStats.from_bytes(run.to_bytes())] for run in runs)
        rows = split.score_rows(
            [Candidate(1, "a", runs=a), Candidate(2, "b", "standard", runs=b)], []
        )
        boards[str(name)] = split.board(rows)
        scored[str(name)] = {each.row["id"]: each for each in rows}
    board = overall_board(boards, scored, shared_items=False)
    return board, next(row for row in board["rows"] if row["name"] == "a")


@pytest.mark.parametrize(("task", "metric"), [("graded", "mean"), ("regression", "mae")])
@pytest.mark.parametrize("odd", ["perfect", "one item"])
def test_the_mean_over_datasets_keeps_its_interval(task, metric, odd):
    usual = (np.zeros(100), *np.random.default_rng(0).random((2, 100)))
    size, best = 50 if odd == "perfect" else 1, float(task == "graded")
    a = np.full(size, best if odd == "perfect" else 0.9)
    board, row = overall(task, metric, [usual, (np.zeros(size), a, np.full(size, 0.5))])
    alone = overall(task, metric, [usual])[1]["scores"][metric]
    score = row["scores"][metric]
    assert score["high"] - score["low"] > (alone["high"] - alone["low"]) / 2
    assert (row["comparisons"][0]["verdict"] == "inconclusive") == (odd == "one item")
    assert "Mean Mean" not in describe_scores(board)


def test_a_caption_claims_no_intervals_where_there_are_none():
    board, row = overall("regression", "mae", [(np.arange(9.0),) * 3] * 2)
    assert row["scores"]["mae"]["low"] is None
    assert "interval" not in describe_scores(board)
