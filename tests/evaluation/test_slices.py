import csv

import numpy as np
import pytest
from scipy import stats

import leaderboard
from leaderboard.formats.sources import File
from leaderboard.reports.render import FORMATS, render

SUBTASK = np.repeat(np.arange(57), 20)
A, B = np.random.default_rng(0).random((2, len(SUBTASK))) < [[0.8], [0.5]]
B[:20] = A[:20]
GOLD = File("gold.csv", ("label,subtask\n" + "".join(f"1,s{n}\n" for n in SUBTASK)).encode())
OPTIONS = {"slice_column": "subtask", "labels": [0, 1], "metrics": "accuracy(by=subtask)"}


@pytest.fixture(scope="module")
def board():
    rows = {"baselines": {"theirs": B * 1}, "reported": {"paper": 0.5}}
    return leaderboard.compare(GOLD, {"ours": A * 1}, **rows, **OPTIONS).to_dict()


def slices_of(board):
    return next(row["slices"] for row in board["rows"] if row["name"] == "ours")


def test_every_subtask_has_its_score_and_paired_difference(board):
    assert [each["slice"] for each in slices_of(board)] == [f"s{n}" for n in range(57)]
    for number, each in enumerate(slices_of(board)):
        a, b = A[number == SUBTASK], B[number == SUBTASK]
        wilson = stats.binomtest(a.sum(), 20).proportion_ci(method="wilson")
        assert (each["score"]["low"], each["score"]["high"]) == pytest.approx(wilson)
        [against] = each["differences"]
        difference = against["difference"]
        assert difference["value"] == pytest.approx(a.mean() - b.mean())
        assert difference["low"] < difference["value"] < difference["high"]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_shows_the_slices(board, format):
    assert "s56" in render(board, format)


def test_csv_keeps_one_line_a_row(board):
    lines = list(csv.DictReader(render(board, "csv").splitlines()))
    assert len(lines) == len(board["rows"])
    ours = next(line for line in lines if line["name"] == "ours")
    assert float(ours["subtask=s56"]) == A[-20:].mean()
    assert float(ours["subtask=s56 vs theirs"]) == pytest.approx(A[-20:].mean() - B[-20:].mean())


def test_a_notice_says_when_slices_are_left_out():
    gold = File(
        "gold.csv", ("label,word\n" + "".join(f"{n % 2},w{n}\n" for n in range(201))).encode()
    )
    found = leaderboard.compare(gold, {"ours": [0] * 201}, slice_column="word").to_dict()
    assert len(slices_of(found)) == 200
    assert "Of the 201 slices of word, only the 200 largest are listed." in found["notices"]
