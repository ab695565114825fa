"""Bounded grades, means over slices, and datasets that show no variation. All are simulated.

System b is as good as a, and c is worse. Each control is the textbook's interval on the same data.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import special

from benchmarks.calibration.designs import Outcome, claimed, covers
from benchmarks.calibration.population import Column, Found, score, versus
from benchmarks.calibration.preread import read_split
from leaderboard.evaluation.board import ScoredRow
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.overall import overall_board
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import as_source
from leaderboard.formats.strings import Ids
from leaderboard.reading.gold import Categories

SUITE = (1, 3, 5, 8, 12, 20, 30, 45, 70, 100, 150, 230)
SLICES = (10, 20, 40, 80, 150)
# As an ablation, c is in a family of its own, and leaves the test against b uncorrected.
_ROWS = (Candidate(1, "a"), Candidate(2, "b", "standard"), Candidate(3, "c", "ablation"))


@cache
def _split(task: str, metric: str, sizes: tuple[int, ...], group: int = 1) -> Evaluation:
    """Slices of these sizes, with golds of 0 and 1 in turn."""
    items, codes = np.arange(sum(sizes)), np.repeat(np.arange(len(sizes)), sizes)
    plain = read_split(items % 2, task)
    gold = replace(
        plain.gold,
        slices={"slice": Categories(codes, tuple(map(str, range(len(sizes)))))},
        groups=Ids.of([str(item // group) for item in items]) if group > 1 else None,
    )
    return Evaluation(replace(plain.design, metrics=[metric]), gold, plain.options, None, False)


def _scored(split: Evaluation, systems: Column, tested: bool = True) -> list[ScoredRow]:
    rows = [
        replace(row, runs=[split.measure(split.read(as_source(system, row.name)))])
        for row, system in zip(_ROWS, systems, strict=True)
    ]
    return split.score_rows(rows, rows[1:] if tested else [])


def _outcome(found: Found, truth: float, lead: float) -> Outcome:
    return {
        "false verdicts": claimed(found),
        "score coverage": covers(score(found, "a"), truth),
        "difference coverage": covers(versus(found, "a", "c")["difference"], lead),
    }


def _judged(split: Evaluation, systems: Column, truth: float, lead: float) -> Outcome:
    rows = [scored.row for scored in _scored(split, systems)]
    return _outcome({"metrics": split.design.metrics, "rows": rows}, truth, lead)


def _t_covers(values: Column, truth: float) -> bool:
    margin = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / len(values) ** 0.5
    return bool(abs(values.mean() - truth) <= margin)


def _added_covers(parts: list[Column], truth: float) -> bool:
    """The mean of the parts' means, with their variances added."""
    error = math.sqrt(sum(part.var() / max(len(part) - 1, 1) for part in parts))
    return bool(abs(sum(part.mean() for part in parts) - truth * len(parts)) <= 1.96 * error)


def rare_passes(rng: Generator) -> Outcome:
    grades = (rng.random((3, 30)) < [[0.05], [0.05], [0.02]]) * 1.0
    outcome = _judged(_split("graded", "mean", (30,)), grades, 0.05, 0.03)
    covered = outcome.pop("difference coverage")
    return outcome | {
        # Two runs with the same grades are called identical, which is no interval.
        "difference coverage": covered if (grades[0] != grades[2]).any() else None,
        "difference, all": covered,
        "control: t": _t_covers(grades[0], 0.05),
    }


def judge_scores(rng: Generator, group: int = 1) -> Outcome:
    """Eights and nines of ten, and 3% of units with ones; c gets fewer nines. On 0 to 1."""
    marks = 8 + (rng.random((3, 30 * group)) < [[0.5], [0.5], [0.3]])
    failed = np.repeat(rng.random((3, 30)) < 0.03, group, axis=1)
    grades, truth = np.where(failed, 0, (marks - 1) / 9), 0.97 * 7.5 / 9
    outcome = _judged(_split("graded", "mean", (30 * group,), group), grades, truth, 0.97 * 0.2 / 9)
    return outcome | {"control: t": _t_covers(grades[0].reshape(30, -1).mean(axis=1), truth)}


def suite(rng: Generator, by_items: bool = False) -> Outcome:
    """Each repetition has other pass rates. Systems share an item's luck half of the time."""
    rates = rng.beta(3, 1, len(SUITE))
    luck = np.where(
        rng.random((3, sum(SUITE))) < 0.5, rng.random(sum(SUITE)), rng.random((3, sum(SUITE)))
    )
    grades = (luck < np.repeat(rates, SUITE) * [[1], [1], [0.9]]) * 1.0
    truth = float(np.average(rates, weights=SUITE if by_items else None))
    split = _split("graded", "mean" if by_items else "mean(by=slice)", SUITE)
    outcome = _judged(split, grades, truth, truth / 10)
    if not by_items:
        parts = np.split(grades[0], np.cumsum(SUITE)[:-1])
        outcome["control: variances added"] = _added_covers(parts, truth)
    return outcome


def _labels(rng: Generator, gold: Column, skill: Column) -> Column:
    return np.where(rng.random(skill.shape) < skill, gold, 1 - gold)


def _scores(rng: Generator, gold: Column, skill: Column) -> Column:
    return special.expit(gold * 2**0.5 * special.ndtri(skill) + rng.normal(size=skill.shape))


def _numbers(rng: Generator, gold: Column, skill: Column) -> Column:
    return gold + rng.normal(size=skill.shape) * (1 - skill)


# Each system's true score on a slice is its skill there, or for RMSE 1 less that.
SYSTEMS: dict[str, tuple[str, Callable[[Generator, Column, Column], Column]]] = {
    "macro_f1": ("classification", _labels),
    "roc_auc": ("scoring", _scores),
    "rmse": ("regression", _numbers),
}


def sliced(rng: Generator, metric: str) -> Outcome:
    """The smallest slice is often perfect. The control takes each slice's own jackknife."""
    task, predict = SYSTEMS[metric]
    skills = np.r_[0.97, rng.uniform(0.85, 0.99, len(SLICES) - 1)] - [[0], [0], [0.05]]
    split = _split(task, f"{metric}(by=slice)", SLICES)
    systems = predict(rng, np.arange(sum(SLICES)) % 2, np.repeat(skills, SLICES, axis=1))
    a, _, c = (1 - skills if metric == "rmse" else skills).mean(axis=1)
    own = split.measure(split.read(as_source(systems[0], "a"))).metrics[split.design.primary]
    added = abs(own.jackknife.value - a) <= 1.96 * np.linalg.norm(own.jackknife.deviations)
    return _judged(split, systems, a, a - c) | {"control: variances added": bool(added)}


def odd_datasets(rng: Generator, task: str, metric: str) -> Outcome:
    """Datasets of 1, 30 and 200 items, of which the second is nearly always right."""
    boards, scored, errors = {}, {}, []
    chances = np.array([[0.3, 0.02, 0.3], [0.3, 0.02, 0.3], [0.4, 0.04, 0.4]])
    for size, chance in zip((1, 30, 200), chances.T, strict=True):
        split, wrong = (
            _split(task, metric, (size,)),
            (rng.random((3, size)) < chance[:, None]) * 1.0,
        )
        rows = _scored(
            split, wrong + (np.arange(size) % 2 if task == "regression" else 0), tested=False
        )
        boards[str(size)] = split.board(rows)
        scored[str(size)] = {each.row["id"]: each for each in rows}
        errors.append(wrong[0])
    a, _, c = chances.mean(axis=1)
    outcome = _outcome(dict(overall_board(boards, scored, shared_items=False)), a, a - c)
    return outcome | {"control: variances added": _added_covers(errors, a)}
