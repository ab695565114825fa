"""Metrics given as plain functions, whose errors come from subsets."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import stats

import leaderboard
from benchmarks.calibration import simulated
from benchmarks.calibration.designs import Outcome, claimed, covers
from benchmarks.calibration.population import Column, Population, score, versus


def median_error(gold: Column, predictions: Column) -> float:
    errors = np.sort(np.abs(gold - predictions))
    return float(errors[(len(errors) - 1) // 2] + errors[len(errors) // 2]) / 2


def macro_f1(gold: Column, predictions: Column) -> float:
    hits, true, said = (
        np.bincount(codes, minlength=4) for codes in (gold[gold == predictions], gold, predictions)
    )
    return float(np.mean(2 * hits / np.maximum(true + said, 1)))


_METRICS: dict[str, tuple[Callable[[Generator], Population], leaderboard.Metric]] = {
    "median error": (
        simulated.regression,
        leaderboard.Metric(name="own", function=median_error, higher_is_better=False),
    ),
    "macro-F1": (simulated.classification, leaderboard.Metric(name="own", function=macro_f1)),
}


@cache
def _population(name: str) -> Population:
    source, metric = _METRICS[name]
    population = source(np.random.default_rng(0))
    population.options["metrics"] = metric
    return population


def sampled(name: str, size: int, rng: Generator) -> Outcome:
    population = _population(name)
    (value, lead), drawn = population.truth, population.draw(rng, size)
    found = population.compare(*drawn)
    outcome: Outcome = {
        "false verdicts": claimed(population.compare(*population.draw_interchangeable(rng, size))),
        "score coverage": covers(score(found, "a"), value),
        "difference coverage": covers(versus(found, "a", "b")["difference"], lead),
    }
    if name == "median error":
        outcome["control: one item left out"] = _plain_jackknife_covers(*drawn[:2], value)
    return outcome


def _plain_jackknife_covers(gold: Column, predictions: Column, truth: float) -> bool:
    items = len(gold)
    others = np.tile(np.abs(gold - predictions), (items, 1))[~np.eye(items, dtype=bool)]
    error = np.median(others.reshape(items, -1), axis=1).std() * np.sqrt(items - 1)
    margin = stats.t.ppf(0.975, items - 1) * error
    return bool(abs(median_error(gold, predictions) - truth) <= margin)
