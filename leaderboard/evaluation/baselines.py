"""The rows that every board gets without being given them: trivial baselines and the ceiling."""

import numpy as np

from leaderboard.evaluation.contenders import Contender
from leaderboard.evaluation.measurement import Measurement
from leaderboard.evaluation.measuring import measure, measure_guess
from leaderboard.evaluation.predictions import Predictions, Run, assemble
from leaderboard.evaluation.sample import Sample
from leaderboard.formats.options import ReadingOptions
from leaderboard.inference.arrays import Integers
from leaderboard.reading.gold import Gold
from leaderboard.tasks.base import AutomaticBaseline, Task

# The items that one fit predicts, or None for all, and the baselines from that fit.
Fit = tuple[Integers | None, list[AutomaticBaseline]]


def automatic_baselines(
    task: Task, sample: Sample, train: Gold | None, options: ReadingOptions
) -> list[Contender]:
    fits = [_fit(task, sample, repeat, train, options) for repeat in _repeats(sample)]
    contenders = []
    for position, baseline in enumerate(fits[0][0][1]):
        runs = [_measure(sample, pieces, position, repeat) for repeat, pieces in enumerate(fits)]
        if runs[0].guessed and runs[0].values[sample.design.primary] is None:
            continue  # This metric does not say what a guess is expected to score.
        notices, gold_notices = [], []
        if baseline.learnt and not sample.folds and train is None:
            notices.append("Fitted on this split's own gold, as there is no training split.")
            gold_notices.append(f"It {baseline.learnt}.")
        contenders.append(
            Contender(
                0,
                baseline.name,
                baseline.kind,
                runs=runs,
                automatic=True,
                notices=notices,
                gold_notices=gold_notices,
            )
        )
    return contenders


def perfect_row(task: Task, sample: Sample) -> Contender | None:
    """None where the metric has no best value, as with grades made elsewhere."""
    if task.perfect is None:
        return None
    values = task.perfect(sample.gold)
    runs = [measure(sample, Run(values, repeat)) for repeat in _repeats(sample)]
    if runs[0].values[sample.design.primary] is None:
        return None
    return Contender(0, "Perfect score", "upper-bound", runs=runs, automatic=True)


def _repeats(sample: Sample) -> range:
    return range(max(len(sample.gold.folds), 1))


def _fit(
    task: Task, sample: Sample, repeat: int, train: Gold | None, options: ReadingOptions
) -> list[Fit]:
    gold = sample.gold
    if not sample.folds:
        # Also under leave-one-out, where the other items' majority is anti-correlated with the
        # one left out, and would score 0 on balanced data.
        return [(None, task.baselines(gold, gold if train is None else train, options))]
    folds, fits = sample.folds[repeat], list[Fit]()
    for fold in range(folds.count):
        held_out, others = (
            np.flatnonzero(folds.of_item == fold),
            np.flatnonzero(folds.of_item != fold),
        )
        fits.append((held_out, task.baselines(gold.take(held_out), gold.take(others), options)))
    return fits


def _measure(sample: Sample, fits: list[Fit], position: int, repeat: int) -> Measurement:
    pieces = [(items, baselines[position]) for items, baselines in fits]
    if guesses := [(items, piece.shares) for items, piece in pieces if piece.shares is not None]:
        return measure_guess(sample, guesses, repeat)
    files = [
        Predictions(piece.predictions, items=items, repeat=repeat)
        for items, piece in pieces
        if piece.predictions is not None
    ]
    return measure(sample, assemble(files, len(sample.gold)))
