"""The scripts that people write instead: intervals for five systems, and four paired tests."""

import csv
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.data import Labels

_BATCH = 2**18  # Draws: few enough to stay in the cache.


def _batches(count: int, width: int, least: int = 1) -> list[int]:
    most = max(_BATCH // max(width, 1), least)
    return [min(most, count - done) for done in range(0, count, most)]


def numpy_script(gold: Labels, systems: list[Labels], resamples: int) -> tuple[Any, list[float]]:
    """A bootstrap, and a swap test of only the items that differ: a matrix product per batch."""
    from scipy import sparse

    rng, classes, items = np.random.default_rng(0), int(gold.max()) + 1, len(gold)

    def indicators(codes: Labels, rows: int) -> Any:
        ones = np.ones(len(codes), np.float32)
        return sparse.csc_array((ones, codes, np.arange(len(codes) + 1)), (rows, len(codes)))

    def macro_f1(counts: Any, support: Any) -> Any:
        wrong, right = counts[0::2], counts[1::2]
        return (2 * right / np.maximum(wrong + right + support, 1)).mean(axis=0)

    def coins(rows: int, columns: int) -> Any:
        drawn = np.frombuffer(rng.bytes(rows * columns // 8 + 1), np.uint8)
        return np.unpackbits(drawn, count=rows * columns).reshape(rows, columns)

    # Each class's wrong and right predictions. The gold's counts are shared.
    cells = [2 * system + (system == gold) for system in systems]
    marks = [indicators(each, 2 * classes) for each in cells]
    # Items on which gold and systems agree are of one kind, so one bincount serves them all.
    joint = np.ravel_multi_index([gold, *systems], [classes] * (len(systems) + 1))
    _, examples, kinds = np.unique(joint, return_index=True, return_inverse=True)
    kinds = kinds.astype(np.min_scalar_type(len(examples)))
    stacked, scores = sparse.vstack([*marks, indicators(gold, classes)], "csc")[:, examples], []
    for size in _batches(resamples, len(examples), least=16):
        shapes = [(rows, items) for rows in _batches(size, items)]
        drawn = chain.from_iterable(kinds.take(rng.integers(items, size=s)) for s in shapes)
        weights = [np.bincount(each, minlength=len(examples)) for each in drawn]
        counts = stacked @ np.array(weights, np.float32).T
        *own, support = np.split(counts, 2 * classes * np.arange(1, len(systems) + 1))
        scores.append([macro_f1(each, support) for each in own])
    intervals = np.quantile(np.hstack(scores), [0.025, 0.975], axis=1)

    p_values, support = [], np.bincount(gold)[:, None]
    first, *others = (np.bincount(each, minlength=2 * classes)[:, None] for each in cells)
    for baseline, mark, second in zip(cells[1:], marks[1:], others, strict=True):
        moves = (marks[0] - mark)[:, cells[0] != baseline]
        observed, extreme = macro_f1(first, support) - macro_f1(second, support), 1
        for size in _batches(resamples, moves.shape[1], least=16):
            moved = moves @ coins(moves.shape[1], size)
            leads = macro_f1(first - moved, support) - macro_f1(second + moved, support)
            extreme += (np.abs(leads) >= np.abs(observed) - 1e-12).sum()
        p_values.append(extreme / (resamples + 1))
    return intervals, p_values


def scipy_script(gold: Labels, systems: list[Labels], resamples: int) -> None:
    from scipy import stats
    from sklearn.metrics import f1_score

    def macro_f1(truth: Labels, predicted: Labels) -> float:
        return float(f1_score(truth, predicted, average="macro"))

    def lead(first: Labels, second: Labels) -> float:
        return macro_f1(gold, first) - macro_f1(gold, second)

    for system in systems:
        stats.bootstrap(
            (gold, system), macro_f1, paired=True, n_resamples=resamples, method="percentile"
        )
    for baseline in systems[1:]:
        stats.permutation_test(
            (systems[0], baseline), lead, permutation_type="samples", n_resamples=resamples
        )


def read_and_align(gold: Path, predictions: Path) -> tuple[list[str], list[str]]:
    with predictions.open(newline="") as file:
        predicted = dict(csv.reader(file))  # type: ignore[arg-type]
    truth, aligned = [], []
    with gold.open(newline="") as file:
        for item, label in csv.reader(file):
            truth.append(label)
            aligned.append(predicted[item])
    return truth, aligned
