"""Where a system does well or badly: by slice, and item by item against another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import measure
from leaderboard.evaluation.predictions import Run
from leaderboard.evaluation.rows import Candidate, PooledRuns, describe_score
from leaderboard.evaluation.schema import ChangedItem, ItemChanges, SliceScore
from leaderboard.inference.arrays import Floats
from leaderboard.reading.gold import Gold
from leaderboard.tasks.base import Task

MOST_SLICES = 50


def score_slices(sample: TestSet, runs: Sequence[Run]) -> list[SliceScore]:
    """The primary metric on each column's largest slices. Folds are pooled."""
    key = sample.design.primary
    complete = [Run(run.values) for run in runs if run.covered is None]
    pooled = replace(sample, metrics={key: sample.primary}, gold=replace(sample.gold, folds=()))
    scores = []
    for name, column in sample.gold.slices.items() if complete else ():
        sizes = np.bincount(column.codes)
        for code in np.sort(
            np.argsort(-sizes, kind="stable")[: min(MOST_SLICES, np.count_nonzero(sizes))]
        ):
            items = np.flatnonzero(column.codes == code)
            part = pooled.take(items)
            contender = Candidate(0, "", runs=[measure(part, run.take(items)) for run in complete])
            score = describe_score(PooledRuns(part, contender), key)
            scores.append(
                SliceScore(column=name, slice=column.names[code], items=len(items), score=score)
            )
    return scores


def changed_items(
    task: Task, gold: Gold, gain: Floats, system: Run, baseline: Run, limit: int
) -> ItemChanges:
    """`gain` is the system's quality per item less the baseline's. Lists the largest changes."""

    def largest(change: Floats) -> list[ChangedItem]:
        items = np.flatnonzero(change > 0)
        return [
            ChangedItem(
                id=gold.item_name(item),
                text=None if gold.texts is None else str(gold.texts[item]),
                gold=task.show_gold(gold, item),
                system=task.show_prediction(gold, system.values, item),
                baseline=task.show_prediction(gold, baseline.values, item),
            )
            for item in items[np.argsort(-change[items], kind="stable")[:limit]].tolist()
        ]

    return ItemChanges(
        fixed=int((gain > 0).sum()),
        broken=int((gain < 0).sum()),
        fixed_items=largest(gain),
        broken_items=largest(-gain),
    )
