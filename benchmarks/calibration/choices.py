"""Selection on another split, a leader's corrected interval, and gates with a margin."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.designs import Outcome, covers
from benchmarks.calibration.population import row, versus
from benchmarks.calibration.preread import read_split
from leaderboard.cli.gate import Gate
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.rows import Candidate
from leaderboard.evaluation.selection import choose_configurations
from leaderboard.reading.predictions import Predictions

ACCURACY = 0.7


@cache
def _split(items: int, metric: str) -> Evaluation:
    split = read_split(np.arange(items) % 2)
    design = replace(split.design, metrics=(metric,))
    return Evaluation(design, split.gold, split.options, automatic=False)


def _board(baseline: Any, systems: dict[str, Any], metric: str = "accuracy") -> Any:
    split = _split(len(baseline), metric)
    rows = [
        Candidate(n, name, "entry" if n else "standard", runs=[split.measure(Predictions(codes))])
        for n, (name, codes) in enumerate({"b": baseline, **systems}.items())
    ]
    return split.board(split.score_rows(rows, rows[:1]))


def _tied(rng: Generator, entries: int, items: int) -> Any:
    """The board of configurations of one system, each in truth as good as the baseline b."""
    gold, ease = np.arange(items) % 2, rng.beta(2.1, 0.9, items)
    baseline, *runs = np.where(rng.random((entries + 1, items)) < ease, gold, 1 - gold)
    found = _board(baseline, {str(number): run for number, run in enumerate(runs)})
    for each in found["rows"]:
        if each["kind"] == "entry":
            each["system_id"] = 0
    return found | {"split": "any"}


def selection(rng: Generator) -> Outcome:
    validation, test = _tied(rng, 20, 200), _tied(rng, 20, 200)
    [chosen] = choose_configurations(test, validation).best_of
    selected = next(each for each in test["rows"] if each["id"] == chosen)
    leader = next(each for each in test["rows"] if each["rank"] == 1)
    return {
        "false verdicts": versus(test, selected["name"], "b")["verdict"] in ("better", "worse"),
        "score coverage": covers(selected["scores"]["accuracy"], ACCURACY),
        "control: false verdicts, chosen on test": versus(test, leader["name"], "b")["verdict"]
        == "better",
    }


def leader(rng: Generator) -> Outcome:
    best = next(each for each in _tied(rng, 20, 200)["rows"] if each["rank"] == 1)
    return {
        "score coverage": covers(best["picked"], ACCURACY),
        "control: plain interval": covers(best["scores"]["accuracy"], ACCURACY),
    }


def gate(items: int, margin: float, gained: float, metric: str, rng: Generator) -> Outcome:
    """The change is worse by exactly the margin, so every pass is false."""
    gold, kind = np.arange(items) % 2, rng.random(items)
    old, new = kind >= gained, (kind < gained) | (kind >= 2 * gained + margin)
    first, second = (np.where(right, gold, 1 - gold) for right in (new, old))
    entry: Any = row(_board(second, {"a": first}, metric), "a")
    return {
        "false passes": not Gate("worse", margin).faults(entry),
        "control: without a margin": not Gate("worse").faults(entry),
    }
