"""One simulated experiment per design, in which the null hypothesis holds unless it says not.

Each returns what happened under our method and, as a control, under the naive one.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

import leaderboard
from benchmarks.calibration.population import Column, Found, board, row, score, versus
from benchmarks.calibration.preread import read_split
from benchmarks.calibration.simulated import noisy
from leaderboard.evaluation.overall import overall_board
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import File, as_source

Outcome = dict[str, float | None]


def claimed(found: Found, baseline: str = "b") -> bool:
    return versus(found, "a", baseline)["verdict"] in ("better", "worse")


def covers(interval: Found, truth: float) -> bool:
    return bool(interval["low"] is not None and interval["low"] <= truth <= interval["high"])


def _right_where(gold: Column, right: Any) -> Column:
    return np.where(right, gold, 1 - gold)


def _pair(gold: Any, first: Any, second: Any, metrics: str = "accuracy", **options: Any) -> Found:
    return board(gold, {"a": first}, baselines={"b": second}, metrics=metrics, **options)


def opposite_errors(rng: Generator) -> Outcome:
    """Precision 0.9 with recall 0.6, against the reverse: equal F1, but not interchangeable."""
    gold = (rng.random(500) < 0.3).astype(int)
    first, second = (
        (rng.random(500) < np.where(gold, recall, 0.3 * recall * (1 / precision - 1) / 0.7)).astype(
            int
        )
        for precision, recall in ((0.9, 0.6), (0.6, 0.9))
    )
    return {"false verdicts": claimed(_pair(gold, first, second, "f1(class=1)"))}


def power(rng: Generator) -> Outcome:
    """Right on 4% and wrong on 2% where the baseline is not."""
    gold, case = rng.integers(2, size=1000), rng.choice(4, 1000, p=[0.87, 0.04, 0.02, 0.07])
    first, second = (_right_where(gold, np.isin(case, right)) for right in ([0, 1], [0, 2]))
    return {
        f"power, {metric}": versus(_pair(gold, first, second, metric), "a", "b")["verdict"]
        == "better"
        for metric in ("accuracy", "macro_f1")
    }


def groups(rng: Generator) -> Outcome:
    """50 documents of 20 items; each system has its own luck with each document."""
    document, gold = np.repeat(np.arange(50), 20), rng.integers(4, size=1000)
    first, second = (noisy(rng, gold, rng.beta(2, 1, 50)[document], 4) for _ in range(2))
    grouped = _pair(gold, first, second, "macro_f1", groups=document)
    return {
        "false verdicts": claimed(grouped),
        "score coverage": covers(score(grouped, "a"), 0.75),
        "control: groups ignored": claimed(_pair(gold, first, second, "macro_f1")),
    }


def runs(rng: Generator) -> Outcome:
    """Two methods of the same mean accuracy, whose seeds move it by 2.5 points."""
    gold, hardness = rng.integers(2, size=2000), rng.random(2000)
    first, second = (
        [
            _right_where(gold, np.where(rng.random(2000) < 0.8, hardness, rng.random(2000)) < level)
            for level in rng.normal(0.8, 0.025, 3)
        ]
        for _ in range(2)
    )
    several = _pair(gold, leaderboard.Runs(first), leaderboard.Runs(second))
    return {
        "false verdicts": claimed(several),
        "score coverage": covers(score(several, "a"), 0.8),
        "false verdicts, three runs against one": claimed(
            _pair(gold, leaderboard.Runs(first), second[0])
        ),
        "false verdicts, three runs against a reported one": claimed(
            board(
                gold,
                {"a": leaderboard.Runs(first)},
                reported={"b": (second[0] == gold).mean()},
                metrics="accuracy",
            )
        ),
        "control: one run each": claimed(_pair(gold, first[0], second[0])),
    }


def cross_validation(rng: Generator) -> Outcome:
    """10 × 10 folds of nearest-centroid classifiers, trained on equally informative features."""
    gold = rng.permutation(300) % 2
    folds = np.array([rng.permutation(300) % 10 for _ in range(10)])
    systems = [
        np.array([_out_of_fold(features, gold, repeat) for repeat in folds])
        for features in rng.normal(size=(2, 300, 10)) + 0.4 * gold[:, None]
    ]
    names = [f"r{repeat}" for repeat in range(10)]
    lines = [
        ",".join(["label", *names]),
        *(",".join(map(str, r)) for r in zip(gold, *folds, strict=True)),
    ]
    first, second = map(leaderboard.Runs, systems)
    found = _pair(File("gold.csv", "\n".join(lines).encode()), first, second, fold_column=names)
    lead = (systems[0] == gold) * 1.0 - (systems[1] == gold)
    by_fold = [lead[r, folds[r] == fold].mean() for r in range(10) for fold in range(10)]
    return {
        "false verdicts": claimed(found),
        "control: plain t": stats.ttest_1samp(by_fold, 0).pvalue <= 0.05,
    }


def _out_of_fold(features: Column, gold: Column, folds: Column) -> Column:
    predicted = np.empty_like(gold)
    for fold in range(10):
        held = folds == fold
        centres = np.array([features[~held & (gold == label)].mean(axis=0) for label in (0, 1)])
        predicted[held] = ((features[held, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return predicted


def numbers(rng: Generator) -> Outcome:
    """A true accuracy and macro-F1 of 0.7, against that target and an equal system's score."""
    gold = rng.integers(4, size=500)
    system, other = (noisy(rng, gold, 0.6, 4) for _ in range(2))
    measured = {"b": float((other == gold).mean())}

    def against(metric: str = "accuracy", **number: Any) -> bool:
        return claimed(board(gold, {"a": system}, metrics=metric, **number))

    return {
        "false verdicts, target accuracy": against(targets={"b": 0.7}),
        "false verdicts, target macro-F1": against("macro_f1", targets={"b": 0.7}),
        "false verdicts, reported score": against(reported=measured),
        "control: reported score taken as fixed": against(targets=measured),
    }


def guessing(rng: Generator) -> Outcome:
    """A system that guesses. Judged by the unadjusted p, as other baselines share its family."""
    gold, system = rng.choice(4, 500, p=[0.4, 0.3, 0.2, 0.1]), rng.integers(4, size=500)
    return {
        f"p ≤ 0.05, {metric}": versus(
            board(gold, {"a": system}, metrics=metric), "a", "Uniform random"
        )["p"]
        <= 0.05
        for metric in ("accuracy", "macro_f1")
    }


def rank_ranges(rng: Generator) -> Outcome:
    """20 systems, a fifth of a point apart; system 0 is truly first."""
    gold, hardness = rng.integers(2, size=1000), rng.random(1000)
    systems = {
        str(place): _right_where(
            gold, np.where(rng.random(1000) < 0.7, hardness, rng.random(1000)) < 0.8 - place / 500
        )
        for place in range(20)
    }
    found = board(gold, systems, metrics="accuracy")
    ranges = [row(found, name)["rank_range"] for name in systems]
    return {
        **{
            f"worst row's coverage #{place}": low <= place + 1 <= high
            for place, (low, high) in enumerate(ranges)
        },
        "control: the leader's plain rank is right": row(found, "0")["rank"] == 1,
    }


def overall(rng: Generator, shared_items: bool) -> Outcome:
    """The mean macro-F1 of three datasets. `compare` has no such board, so this calls the core."""
    boards, scored, rows = {}, {}, [Candidate(1, "a"), Candidate(2, "b", "standard")]
    luck = rng.random((2, 200))
    for name, kept in {"x": 0.4, "y": 0.6, "z": 0.8}.items():
        gold = rng.integers(4, size=200)
        split = read_split(gold)
        luck = luck if shared_items else rng.random((2, 200))
        systems = np.where(luck < kept, gold, (gold + rng.integers(1, 4, (2, 200))) % 4)
        measured = [
            Candidate(
                each.id,
                each.name,
                each.kind,
                runs=[split.measure(split.read(as_source(system, each.name)))],
            )
            for each, system in zip(rows, systems, strict=True)
        ]
        own = split.score_rows(measured, [])
        boards[name], scored[name] = split.board(own), {each.row["id"]: each for each in own}
    found = dict(overall_board(boards, scored, shared_items))
    outcome: Outcome = {
        "false verdicts": claimed(found),
        "score coverage": covers(score(found, "a"), 0.6),
    }
    if shared_items:
        outcome["control: sharing ignored"] = claimed(dict(overall_board(boards, scored, False)))
    return outcome
