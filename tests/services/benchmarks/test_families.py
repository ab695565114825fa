"""`for_each`, patterns of datasets, and named overall boards."""

import math

import numpy as np
import pytest
from scipy import stats

from leaderboard.errors import InputError
from leaderboard.reports.methods import methods_sentence
from leaderboard.services.benchmarks.summary import describe_benchmark, every_board
from leaderboard.services.boards.frozen import freeze_board, read_frozen
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.core.address import Address
from tests.services.factories import (
    GOLD,
    add,
    answers,
    board,
    phase,
    plan,
    row_named,
    submit,
)

FAMILY = """
[datasets."a-{lang}"]
for_each = { lang = ["eng", "deu"] }
title = "In {lang}, by $F_{1}$"
file = "track_a/pred_{lang}.csv"
metrics = ["accuracy"]
splits.test = { gold = "{lang}.csv" }
"""
OTHERS = range(100, 220)
FILES = {"eng": GOLD, "deu": answers(OTHERS, OTHERS)}


def test_a_family_is_filled_in_and_a_plain_table_overrides_one_member():
    own = '[datasets.a-deu]\nmetrics = ["macro_f1"]\nsplits.test.gold_access = "everyone"\n'
    made = plan(FAMILY + own + phase() + 'datasets = ["a-*"]', **FILES)
    _, eng, deu = made.datasets
    assert (eng.name, eng.title, eng.file) == (
        "a-eng",
        "In eng, by $F_{1}$",
        "track_a/pred_eng.csv",
    )
    assert (eng.design.primary, eng.split("test").gold_access) == ("accuracy", "organisers")
    assert (deu.design.primary, deu.split("test").gold_access) == ("macro_f1", "everyone")
    assert deu.split("test").gold.data == FILES["deu"]
    assert made.frame.phases[0].datasets == ["a-eng", "a-deu"]


def test_several_names_make_every_combination():
    family = '[datasets."{t}{n}"]\nfor_each = { t = ["a", "b"], n = [1, 2] }\n'
    made = plan(family + 'splits.test.gold = "gold.csv"')
    assert [each.name for each in made.datasets] == ["pets", "a1", "a2", "b1", "b2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FAMILY.replace('"a-{lang}"', "a"), r"Put \{lang\} in it"),
        (FAMILY.replace('"deu"', '"eng"'), "a-eng is made twice"),
        (FAMILY.replace('["eng", "deu"]', '"eng"'), "needs lists of names"),
        (FAMILY.replace('["eng", "deu"]', str(list(range(1000)))), "more than 1,000"),
        (FAMILY.replace("pred_{lang}", "pred"), "2 datasets' files are named"),
        (FAMILY.replace("track_a", ".."), "not inside a zip"),
        (FAMILY + '[overall.x]\ndatasets = ["b-*"]', r"no dataset 'b-\*'"),
        (FAMILY + '[overall.pets]\ndatasets = ["a-*"]', "a dataset has the same name"),
        (FAMILY + '[overall]\ndatasets = ["a-*"]\nweight = "items"', "overall: .*'weights'"),
    ],
    ids=lambda value: value[:20] if len(value) < 50 else "",
)
def test_a_slip_is_named(text, message):
    with pytest.raises(InputError, match=message):
        plan(text, **FILES)


def test_zero_is_refused_where_it_would_be_the_best_score(database):
    errors = FAMILY.replace('metrics = ["accuracy"]', 'task = "regression"\nmetrics = ["mae"]')
    numbers = dict.fromkeys(FILES, b"id,label\na,1\nb,2\nc,4\n")
    with pytest.raises(InputError, match="a zero would reward"):
        add(database, errors + '[overall.a]\ndatasets = ["a-*"]\nabsent = "zero"', **numbers)


def test_named_boards_weigh_and_fill_as_declared_and_are_frozen_and_listed(database):
    boards = """
    [overall]
    datasets = ["a-*"]
    [overall.sized]
    datasets = ["a-*"]
    weights = "items"
    absent = "zero"
    """
    add(database, FAMILY + boards, **FILES)
    submit(database, 30, "both", address=Address("task", "a-eng"))
    submit(database, answers(range(100, 160), OTHERS), "both", address=Address("task", "a-deu"))
    submit(database, 36, "one", address=Address("task", "a-eng"))

    plain, sized = board(database, dataset="overall"), board(database, dataset="sized")
    assert row_named(plain, "both")["scores"]["accuracy"]["value"] == (0.75 + 0.5) / 2
    assert row_named(plain, "one")["unranked"] == "It has no score on a-deu."
    both, one = row_named(sized, "both"), row_named(sized, "one")
    assert (both["rank_range"], one["rank_range"]) == ([1, 1], [2, 2])
    assert both["scores"]["accuracy"]["value"] == pytest.approx(90 / 160)
    eng, deu = (stats.binomtest(*n).proportion_ci(method="wilson") for n in ((30, 40), (60, 120)))
    margin = math.hypot((0.75 - eng.low) / 4, (0.5 - deu.low) * 3 / 4)
    assert both["scores"]["accuracy"]["low"] == pytest.approx(90 / 160 - margin)
    alone = stats.binomtest(36, 40).proportion_ci(method="wilson")
    expected = {"value": 0.9 / 4, "low": alone.low / 4, "high": alone.high / 4}
    assert one["scores"]["accuracy"] == pytest.approx(expected)

    # The majority class is right on every other item. Where `one` is absent, only it varies.
    [majority] = [each for each in one["comparisons"] if each["kind"] == "majority"]
    items = np.arange(120)
    errors = stats.sem((items[:40] < 36) * 1 - items[:40] % 2), stats.sem(items % 2)
    difference = majority["difference"]
    assert difference["value"] == pytest.approx(0.9 / 4 - 0.5)
    assert (difference["high"] - difference["value"]) == pytest.approx(
        1.975 * math.hypot(errors[0] / 4, errors[1] * 3 / 4), rel=0.01
    )
    assert "weighted by its number of items. An entry scores 0" in methods_sentence(sized)

    freeze_board(database, LOCAL_ADMIN, Address("task", "sized"), "paper", "Paper")
    assert read_frozen(database, ANONYMOUS, "task", "paper").board["rows"] == sized["rows"]
    info = describe_benchmark(database, ANONYMOUS, "task")
    assert info.overall == ["a-eng", "a-deu"]
    assert [each.dataset for each in every_board(info)][-2:] == ["overall", "sized"]
    changed = add(database, FAMILY + boards.replace('"items"', '"equal"'), **FILES)
    assert changed.changes == ["overall board sized: weights changed from items to equal"]
    assert "weights" not in board(database, dataset="sized")
