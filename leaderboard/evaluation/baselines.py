"""What entries are held against: the rows that options name, and the automatic ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.annotators import describe_ceiling, measure_annotators
from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import RunStats, join_folds, measure, measure_guess
from leaderboard.evaluation.rows import Candidate
from leaderboard.evaluation.schema import Kind
from leaderboard.inference.arrays import Integers
from leaderboard.metrics.names import metric_key, parse_metric
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.tasks.base import AutomaticBaseline

_FILE_OPTIONS: dict[str, Kind] = {
    "systems": "entry",
    "baselines": "standard",
    "sota": "state-of-the-art",
    "upper_bound": "upper-bound",
}
_NUMBER_OPTIONS: dict[str, Kind] = {"reported": "state-of-the-art", "targets": "target"}
# Automatic rows are stored in no table, so their ids count down from here.
_PERFECT_ID = -1


@dataclass(frozen=True)
class GivenRow:
    """A row as an option names it: with predictions that are not read yet, or with numbers."""

    name: str
    kind: Kind
    predictions: Any = None
    reported: dict[str, float] | None = None


def given_rows(
    options: Mapping[str, Any], primary: str, clean_name: Callable[[Any], str] = str
) -> list[GivenRow]:
    """From the options that `compare` and `add` share. A bare number is of the `primary` metric."""
    rows: dict[str, GivenRow] = {}
    for option, kind in (_FILE_OPTIONS | _NUMBER_OPTIONS).items():
        is_number = option in _NUMBER_OPTIONS
        if not isinstance(named := options.get(option, {}), Mapping):
            what = "score" if is_number else "predictions"
            raise InputError(f'Name each row with a dict, as in {{"my system": {what}}}.')
        for key, given in named.items():
            if (name := clean_name(key)) in rows:
                raise InputError(f"Two rows are named {name!r}. Rename one of them.")
            rows[name] = (
                GivenRow(name, kind, reported=_scores(name, given, primary))
                if is_number
                else GivenRow(name, kind, given)
            )
    return list(rows.values())


def _scores(name: str, given: Any, primary: str) -> dict[str, float]:
    scores = given if isinstance(given, Mapping) else {primary: given}
    try:
        return {metric_key(metric): float(score) for metric, score in scores.items()}
    except (TypeError, ValueError):
        raise InputError(f"{name}: {given!r} is not a score. Give a number.") from None


# The items that one fit predicts, or None for all, and the baselines from that fit.
Fit = tuple[Integers | None, list[AutomaticBaseline]]


def automatic_baselines(
    test_set: TestSet, train: Gold | None, options: ReadingOptions
) -> list[Candidate]:
    fits = [_fit(test_set, repeat, train, options) for repeat in test_set.repeats]
    candidates: list[Candidate] = []
    for position, baseline in enumerate(fits[0][0][1]):
        runs = [_measure(test_set, pieces, position, repeat) for repeat, pieces in enumerate(fits)]
        if runs[0].guessed and runs[0].values[test_set.design.primary] is None:
            continue  # This metric does not say what a guess is expected to score.
        notices, gold_notices = [], []
        if baseline.learnt and not test_set.folds and train is None:
            notices.append("Fitted on this split's own gold, as there is no training split.")
            gold_notices.append(f"It {baseline.learnt}.")
        candidates.append(
            Candidate(
                _PERFECT_ID - 1 - len(candidates),
                baseline.name,
                baseline.kind,
                runs=runs,
                automatic=True,
                notices=notices,
                gold_notices=gold_notices,
            )
        )
    return candidates


def automatic_predictions(
    test_set: TestSet, train: Gold | None, options: ReadingOptions, name: str
) -> Predictions | None:
    """Of the automatic baseline of this name, in the first repeat, if it makes any."""
    files = [
        Predictions(each.predictions, items=items)
        for items, baselines in _fit(test_set, 0, train, options)
        for each in baselines
        if each.name == name and each.predictions is not None
    ]
    return join_folds(files, len(test_set.gold)) if files else None


def perfect_row(test_set: TestSet) -> Candidate | None:
    """The annotators, or else the gold itself. None where the metric has no best value."""
    runs, notices = measure_annotators(test_set), list[str]()
    if runs and runs[0].values[test_set.design.primary] is not None:
        about = describe_ceiling(test_set.gold)
        return Candidate(
            _PERFECT_ID, "Annotators", "upper-bound", runs=runs, automatic=True, notices=about
        )
    if runs:
        notices.append(f"The annotators have no {test_set.primary.title} against each other.")
    if test_set.task.perfect is None:
        return None
    values = test_set.task.perfect(test_set.gold)
    runs = [measure(test_set, Predictions(values, repeat=repeat)) for repeat in test_set.repeats]
    if runs[0].values[test_set.design.primary] is None:
        return None
    return Candidate(
        _PERFECT_ID, "Perfect score", "upper-bound", runs=runs, automatic=True, notices=notices
    )


def _fit(test_set: TestSet, repeat: int, train: Gold | None, options: ReadingOptions) -> list[Fit]:
    # A board ranked by one class's score has that class as its positive one.
    positive = options.positive or parse_metric(test_set.design.primary).options.get("class")
    options = replace(options, positive=positive)
    gold, task = test_set.gold, test_set.task
    if not test_set.folds:
        # Also under leave-one-out, where the other items' majority is anti-correlated with the
        # one left out, and would score 0 on balanced data.
        return [(None, task.baselines(gold, gold if train is None else train, options))]
    folds, fits = test_set.folds[repeat], list[Fit]()
    for fold in range(folds.count):
        held_out, others = (
            np.flatnonzero(folds.of_item == fold),
            np.flatnonzero(folds.of_item != fold),
        )
        fits.append((held_out, task.baselines(gold.take(held_out), gold.take(others), options)))
    return fits


def _measure(test_set: TestSet, fits: list[Fit], position: int, repeat: int) -> RunStats:
    pieces = [(items, baselines[position]) for items, baselines in fits]
    if guesses := [(items, piece.shares) for items, piece in pieces if piece.shares is not None]:
        return measure_guess(test_set, guesses, repeat)
    files = [
        Predictions(piece.predictions, items=items, repeat=repeat)
        for items, piece in pieces
        if piece.predictions is not None
    ]
    return measure(test_set, join_folds(files, len(test_set.gold)))
