"""The human ceiling and Krippendorff's alpha."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, f1_score, root_mean_squared_error

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError
from tests.outside import real_set

RANDOM = np.random.default_rng(2)
GOLD = RANDOM.integers(3, size=60)
GIVEN = np.where(RANDOM.random((60, 5)) < 0.6, GOLD[:, None], RANDOM.integers(3, size=(60, 5)))
GIVEN = np.where(RANDOM.random((60, 5)) < [1, 0.6, 0.6, 0.6, 0.4], GIVEN, np.nan)
FRAME = pd.DataFrame({"id": range(60), "label": GOLD, "k": np.arange(60) % 4}).join(
    pd.DataFrame(GIVEN, columns=[f"rater {n}" for n in range(5)]).astype("Int64")
)
HELD_OUT = [
    (own, np.delete(row, at), len(row))
    for row in (row[~np.isnan(row)] for row in GIVEN)
    for at, own in enumerate(row)
    if len(row) > 1
]


@pytest.fixture
def gold(tmp_path):
    FRAME.to_csv(tmp_path / "gold.csv", index=False)
    return tmp_path / "gold.csv"


def ceiling(gold, **options):
    board = leaderboard.compare(
        gold, {"a": dict(enumerate(GOLD))}, annotator_column="rater *", **options
    ).to_dict()
    (row,) = (row for row in board["rows"] if row["kind"] == "upper-bound")
    first = row["scores"][board["metrics"][0]]
    assert first["low"] < board["ceiling"] == first["value"] < first["high"]
    assert "outsider" in row["notices"][0]
    return [score["value"] for score in row["scores"].values()]


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_each_annotator_is_scored_against_the_majority_of_the_others(gold):
    triples = []
    for own, others, count in HELD_OUT:
        votes = Counter(others)
        tied = [label for label in votes if votes[label] == max(votes.values())]
        triples += [(label, own, 1 / count / len(tied)) for label in tied]
    true, said, weights = zip(*triples, strict=True)
    expected = [
        accuracy_score(true, said, sample_weight=weights),
        f1_score(true, said, sample_weight=weights, average="macro"),
    ]
    assert ceiling(gold, metrics=["accuracy", "macro_f1"], train=GOLD) == pytest.approx(expected)
    assert ceiling(gold, metrics="accuracy", fold_column="k") == pytest.approx(expected[:1], 0.02)


def test_numbers_are_scored_against_the_mean_of_the_others(gold):
    true, said, weights = zip(*((o.mean(), own, 1 / n) for own, o, n in HELD_OUT), strict=True)
    expected = [
        root_mean_squared_error(true, said, sample_weight=weights),
        spearmanr(true, said)[0],
    ]
    assert ceiling(gold, task="regression", metrics=["rmse", "spearman"]) == pytest.approx(expected)


def test_faults_name_their_place(gold):
    with pytest.raises(InputError, match="no column fits"):
        leaderboard.compare(gold, {"a": dict(enumerate(GOLD))}, annotator_column="judge*")
    gold.write_text(gold.read_text() + "60,1,0,1,maybe,,,\n")
    with pytest.raises(InputError, match=r"(?s)line 62.*maybe.*Leave a cell blank"):
        ceiling(gold)


def test_a_stored_board_has_the_ceiling_and_agreement_follows_gold_access(gold, client):
    for name, access in (("open", "everyone"), ("shut", "organisers")):
        (gold.parent / "b.toml").write_text(
            f'name = "{name}"\nvisibility = "public"\n[datasets.d]\nmetrics = ["accuracy"]\n'
            'annotator_column = "rater *"\n'
            f'splits.test = {{ gold = "gold.csv", gold_access = "{access}" }}\n'
        )
        run("add", gold.parent / "b.toml")
        board = json.loads(run("show", name, "--format", "json"))
        assert [board["ceiling"]] == ceiling(gold, metrics="accuracy")
        assert "Annotators" in client.get(f"/b/{name}/d").text
        assert "Annotators" in client.get(f"/b/{name}/d/systems/-1").text
        found = json.loads(run("analyse", "agreement", name, "--format", "json"))["agreement"]
        alpha = f"{found[0]['value']:.3f}"
        download = f"/b/{name}/d/agreement?format=latex"
        assert (download in client.get(f"/b/{name}/d/data").text) == (name == "open")
        for page in (f"/b/{name}/d/data", f"/b/{name}/d/agreement", download):
            assert (alpha in client.get(page).text) == (name == "open")
        reply = client.get(f"/api/v1/benchmarks/{name}/analyses/agreement").json
        assert reply["agreement"] == (found if name == "open" else [])


def test_text_labels_have_an_ordinal_alpha_in_the_order_that_labels_gives(gold, settings):
    def alphas(name, *options):
        run("add", name, "--gold", gold, "--annotator-column", "rater *", *options)
        found = json.loads(run("analyse", "agreement", name, "--format", "json"))["agreement"]
        return {each["level"]: each["value"] for each in found}

    numbers = alphas("numbers")
    words = {0: "low", 1: "mid", 2: "high"}
    columns = {name: FRAME[name].map(words) for name in FRAME.columns.drop(["id", "k"])}
    FRAME.assign(**columns).to_csv(gold, index=False)
    assert alphas("unlisted") == pytest.approx({"nominal": numbers["nominal"]})
    del numbers["interval"]
    assert alphas("listed", "--labels", "low,mid,high") == pytest.approx(numbers)
    assert "ordinal" not in run("analyse", "agreement", "unlisted")
    assert run("analyse", "agreement", "listed").count("ordinal") == 2


@pytest.mark.slow
def test_alpha_is_that_of_the_reference_package(settings):
    folder, expected = real_set("annotators-brighter-arq", "real-metrics")
    columns = [
        "--id-column",
        "text_id",
        "--id-column",
        "emotion",
        "--annotator-column",
        "Annotator-*",
    ]
    run("add", "arq", "--gold", folder / expected["gold"], *columns)
    found = json.loads(run("analyse", "agreement", "arq", "--format", "json"))["agreement"]
    assert [each["level"] for each in found] == ["nominal", "ordinal", "interval"]
    for each in found:
        reference = expected["reference"]["krippendorff_alpha"][each["level"]]
        assert each["low"] < each["value"] == pytest.approx(reference, abs=1e-9)
        assert (each["items"], each["annotators"]) == (11418, 9)
