"""Plug-ins and rows of numbers on a stored board."""

import csv
import io
import json

import pytest

import leaderboard
from leaderboard.errors import InputError
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.submissions.eligibility import list_allowances
from tests.services.factories import GOLD, ITEMS, board, join, phase, row_named, submit


def add(database, folder, keys, gold=GOLD, correction=None):
    text = f'name = "task"\n[datasets.pets]\n{keys}\nsplits.test = {{ gold = "gold.csv" }}\n'
    (folder / "gold.csv").write_bytes(gold)
    (folder / "benchmark.toml").write_text(text + phase(quota="{ total = 1 }"))
    apply_plan(database, LOCAL_ADMIN, load_plan_file(folder / "benchmark.toml"), correction)


def value(database):
    data = board(database)
    return row_named(data, "bert")["scores"][data["metrics"][0]]["value"]


def says_why(prediction):
    if not prediction.get("why"):
        raise leaderboard.InputError("Say why.")


REASONED = leaderboard.Metric(
    name="reasoned", statistics=lambda gold, given: gold["label"] == given["label"], check=says_why
)


def test_a_checks_refusal_reaches_the_submitter_and_costs_no_quota(database, tmp_path):
    add(database, tmp_path, f'task = "records"\nmetrics = ["{__name__}:REASONED"]')
    ada = join(database, "ada")
    items = [{"id": f"i{n}", "label": "cat", "why": "fur" * (n != 3)} for n in range(ITEMS)]
    with pytest.raises(InputError, match=r"id 'i3': Say why\."):
        submit(database, json.dumps(items).encode(), viewer=ada)
    assert list_allowances(database, ada, "task")[0].total_left == 1
    items[3]["why"] = "purrs"
    submit(database, json.dumps(items).encode(), viewer=ada)
    assert value(database) == 0.5


def test_probabilities_follow_their_classes_through_a_correction(database, tmp_path):
    keys = 'task = "probabilities"\nmetrics = ["manhattan"]'
    add(database, tmp_path, keys)
    submit(database, b"id,dog,cat\n" + b"".join(b"i%d,0.25,0.75\n" % n for n in range(ITEMS)))
    assert value(database) == pytest.approx((0.5 + 1.5) / 2)
    add(database, tmp_path, keys, GOLD.replace(b"i0,cat", b"i0,ant"), "One was an ant.")
    assert value(database) == pytest.approx((19 * 0.5 + 2 + 20 * 1.5) / ITEMS)


def test_several_targets(database, tmp_path):
    rows = b"".join(b"i%d,%d,%d\n" % (n, n, -n) for n in range(ITEMS))
    keys = 'task = "regression"\nmetrics = ["mae"]\ngold_column = ["up", "down"]'
    add(database, tmp_path, keys, b"id,up,down\n" + rows)
    submit(database, b"id,down,up\n" + rows)
    assert value(database) == pytest.approx(ITEMS - 1)
    keys = keys.replace('"up", "down"', '"down", "up"')
    add(database, tmp_path, keys, b"id,up,down\n" + rows, "In the paper's order.")
    assert value(database) == pytest.approx(ITEMS - 1)


def test_csv_names_a_plug_in_by_its_name():
    metric = "sklearn.metrics:balanced_accuracy_score"
    found = leaderboard.compare([0, 1] * 5, {"s": [1] * 10}, metrics=[metric, "f1"], resamples=99)
    header = next(csv.reader(io.StringIO(found.to_csv())))
    assert {"balanced_accuracy_score", "balanced_accuracy_score low", "f1"} <= set(header)
    assert metric not in "".join(header)
