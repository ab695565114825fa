"""Metrics from outside the package, starting from the documented example."""

import re
import sys
from importlib import import_module

import pytest

import leaderboard
from leaderboard.metrics.plugins import names_code
from tests.outside import ROOT
from tests.tasks.tables import refusal, scores

GOLD = ["spam", "ham", "ham", "spam"] * 25
CAREFUL = ["spam", "ham", "ham", "ham"] * 10 + GOLD[40:]
RASH = ["spam"] * 40 + GOLD[40:]


@pytest.fixture
def example(tmp_path, monkeypatch):
    """The page's module, installed with the page's entry point."""
    page = (ROOT / "docs" / "custom-metrics.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    (tmp_path / "spam_metrics.py").write_text(blocks["python"])
    package = tmp_path / "spam_metrics-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: spam-metrics\nVersion: 1\n")
    points = blocks["toml"].replace("project.entry-points.", "").replace('"', "")
    (package / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("spam_metrics").relative_cost
    del sys.modules["spam_metrics"]


def compare(metric, gold=GOLD, system=CAREFUL, **options):
    return leaderboard.compare(gold, {"s": system}, metrics=[metric], resamples=999, **options)


def row(board):
    return next(row for row in board.to_dict()["rows"] if row["name"] == "s")


@pytest.mark.parametrize("name", [None, "spam_metrics:relative_cost", "relative_cost"])
def test_the_documented_example_gets_an_interval_and_a_verdict(example, name):
    found = row(compare(name or example, baselines={"rash": RASH}))
    score = found["scores"][name or "relative_cost"]
    assert 0 < score["low"] < score["value"] == pytest.approx(10 / 50)
    assert {c["baseline"]: c["verdict"] for c in found["comparisons"]}["rash"] == "better"


def test_a_plug_in_agrees_with_the_built_in_metric_that_it_repeats():
    gold, system = [1.0, 2.0, 4.0, 8.0] * 10, [1.5, 2.0, 3.0, 9.5] * 10
    own = leaderboard.Metric(name="own", statistics=lambda a, b: abs(a - b), minimum=0)
    ours, theirs = (row(compare(m, gold, system, task="regression")) for m in (own, "mae"))
    for key in ("value", "low", "high"):
        assert ours["scores"]["own"][key] == pytest.approx(theirs["scores"]["mae"][key], rel=0.01)


@pytest.mark.parametrize(
    ("task", "gold", "system", "given"),
    [
        ("classification", [1, 2], [2, 2], ("1", "2")),
        ("multilabel", [["a", "b"], ["a"]], [["b"], []], ({"a", "b"}, {"b"})),
        ("scoring", [0, 1], [0.25, 0.5], ("0", 0.25)),
        ("tagging", [["A", "B"]], [["B", "B"]], (["A", "B"], ["B", "B"])),
        ("spans", [[(0, 2, "X")]], [[]], ([(0, 2, "X")], [])),
        (
            "parsing",
            [[("ab", 0, "root")]],
            [[("a", 0, "root"), ("b", 1, "x")]],
            ([("ab", 0, "root")], [("ab", None, None)]),
        ),
        ("ranking", {"q": {"d": 2}}, {"q": ["e", "d"]}, ({"d": 2}, ["e", "d"])),
        ("generation", ["a b"], ["a"], (["a b"], "a")),
        ("graded", {"a": "x", "b": "y"}, {"a": 0.5, "b": 1.0}, (None, 0.5)),
    ],
)
def test_statistics_sees_plain_values(task, gold, system, given):
    metric = leaderboard.Metric(name="seen", statistics=lambda *pair: pair == given)
    assert scores(compare(metric, gold, system, task=task), "s") == {"seen": 1 / len(gold)}


@pytest.mark.parametrize(
    ("fields", "mention"),
    [
        ({"statistics": lambda gold, _: {}[gold]}, "statistics raised KeyError"),
        ({"statistics": lambda gold, _: [1] * len(gold)}, "equally many finite numbers"),
        ({"statistics": lambda *_: None}, "equally many finite numbers"),
        ({"statistics": lambda *_: (1, 2)}, "Give a score function"),
        ({"score": lambda a, b: a / b}, "take the 1 totals"),
        ({"maximum": 0.5}, "outside"),
        ({"tasks": ["spans"]}, "is for spans"),
        ({"name": "accuracy"}, "already named"),
        ({"name": "My metric"}, "cannot name a metric"),
    ],
)
def test_a_faulty_plug_in_is_refused_without_quoting_the_gold(fields, mention):
    fields = {"name": "mine", "statistics": lambda *_: 1} | fields
    message = refusal(lambda: compare(leaderboard.Metric(**fields)))
    assert mention in message
    assert "spam" not in message


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("no_such_module:cost", "PYTHONPATH"),
        ("math:nothing", "AttributeError"),
        ("math:pi", "is a float"),
        ("math:", "module:object"),
    ],
)
def test_a_name_that_finds_no_metric_is_refused(name, mention):
    assert mention in refusal(compare, name)


def test_an_object_is_known_only_to_the_call_that_was_given_it():
    compare(leaderboard.Metric(name="mine", statistics=lambda *_: 1))
    assert "no metric 'mine'" in refusal(compare, "mine")


def test_only_a_module_and_object_name_code():
    assert all(map(names_code, ["os:system", " a.b:c (x=1)", "a:b@3"]))
    assert not any(map(names_code, ["ndcg@10", "f1(class=a:b)", "relative_cost"]))
