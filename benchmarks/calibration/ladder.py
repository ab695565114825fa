"""A team that knows nothing, and overfits a test set of coin flips by the scores that it sees."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.designs import Outcome
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import read_golds
from leaderboard.evaluation.ladder import Ladder
from leaderboard.formats.sources import as_source
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions

ITEMS, SUBMISSIONS, FLIPPED = 2000, 1000, 10


def overfitting(rng: Generator) -> Outcome:
    """It flips a few items of its shown best, and keeps the change if it sees a gain."""
    gold, options = rng.integers(2, size=ITEMS), ReadingOptions()
    files = GoldFiles(as_source(gold, "gold"))
    [read] = read_golds("classification", {"test": (files, options)}).values()
    evaluation = Evaluation(Design(metrics=("accuracy",)), read, options)
    ladder = Ladder(evaluation.test_set)
    on_ladder = seeing_all = rng.integers(2, size=ITEMS)
    for _ in range(SUBMISSIONS):
        flips = np.isin(np.arange(ITEMS), rng.choice(ITEMS, FLIPPED, replace=False))
        if ladder.climbs(evaluation.measure(evaluation.read(as_source(on_ladder ^ flips, "run")))):
            on_ladder = on_ladder ^ flips
        if np.mean(seeing_all[flips] != gold[flips]) > 0.5:
            seeing_all = seeing_all ^ flips
    return {
        "accuracy reached": float(np.mean(on_ladder == gold)),
        "control: every score shown": float(np.mean(seeing_all == gold)),
    }
