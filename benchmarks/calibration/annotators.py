"""The human ceiling and Krippendorff's alpha, with 3 to 6 of 10 simulated annotators an item."""

from functools import cache

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.designs import Outcome, covers
from leaderboard.evaluation.annotators import agreement
from leaderboard.evaluation.baselines import perfect_row
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.rows import PooledRuns, describe_score
from leaderboard.inference.scales import wilson
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions

_LABELS = ("0", "1", "2", "3")


def _draw(rng: Generator, size: int) -> Gold:
    latent = rng.normal(1.2, 1.0, (size, 1)) + np.linspace(-0.2, 0.2, 10)
    given = np.clip(np.rint(latent + rng.normal(0, 0.5, (size, 10))), 0, 3)
    given[rng.random((size, 10)).argsort(axis=1) >= rng.integers(3, 7, (size, 1))] = np.nan
    majority = (given[..., None] == np.arange(4)).sum(axis=1).argmax(axis=1)
    return Gold("gold", majority, labels=_LABELS, annotations=given)


def _measure(gold: Gold) -> dict[str, dict[str, float]]:
    test_set = Evaluation(Design(metrics=["accuracy", "macro_f1"]), gold, ReadingOptions()).test_set
    row = PooledRuns(test_set, perfect_row(test_set))
    return {key: describe_score(row, key) for key in test_set.metrics} | agreement(test_set)


@cache
def _truth() -> dict[str, float]:
    found = _measure(_draw(np.random.default_rng(0), 200_000))
    return {name: each["value"] for name, each in found.items()}


def sampled(size: int, rng: Generator) -> Outcome:
    gold, truth = _draw(rng, size), _truth()
    found, each = _measure(gold), (~np.isnan(gold.annotations)).sum(axis=1)
    count, pairs = each.sum(), each @ (each - 1)
    low, high = wilson((gold.annotations == gold.values[:, None]).sum() / count, size, 1.96)
    least, most = wilson((found["nominal"]["value"] + 1) / 2, pairs, 1.96)
    return {
        "score coverage": covers(found["accuracy"], truth["accuracy"]),
        "macro-F1": covers(found["macro_f1"], truth["macro_f1"]),
        **{f"{n} alpha": covers(found[n], truth[n]) for n in ("nominal", "ordinal", "interval")},
        "control: against the gold": low <= truth["accuracy"] <= high,
        "control: pairs as independent": least <= (truth["nominal"] + 1) / 2 <= most,
    }
