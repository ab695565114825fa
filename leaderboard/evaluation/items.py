"""The items on which two runs differ."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.schema import ChangedItem, ItemChanges
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions

Change = Literal["fixed", "broken", "both-wrong"]


@dataclass(frozen=True, eq=False)
class Differences:
    test_set: TestSet
    options: ReadingOptions
    system: Predictions
    baseline: Predictions
    qualities: Floats  # Of the two runs, item by item; higher is better.

    def positions(self, change: Change) -> Integers:
        """The largest changes first."""
        if change == "both-wrong":
            return self._both_wrong()
        gain = (self.qualities[0] - self.qualities[1]) * (1 if change == "fixed" else -1)
        items = np.flatnonzero(gain > 0)
        return items[np.argsort(-gain[items], kind="stable")]

    def describe(self, item: int) -> ChangedItem:
        gold = self.test_set.gold
        system, baseline = self._answers(item)
        return ChangedItem(
            id=gold.item_name(item),
            text=None if gold.texts is None else str(gold.texts[item]),
            gold=self.test_set.task.show_gold(gold, item),
            system=system,
            baseline=baseline,
        )

    def summarise(self, limit: int) -> ItemChanges:
        fixed, broken, wrong = map(self.positions, ("fixed", "broken", "both-wrong"))  # type: ignore[arg-type]
        return ItemChanges(
            fixed=len(fixed),
            broken=len(broken),
            both_wrong=len(wrong),
            fixed_items=list(map(self.describe, fixed[:limit].tolist())),
            broken_items=list(map(self.describe, broken[:limit].tolist())),
            both_wrong_items=list(map(self.describe, wrong[:limit].tolist())),
        )

    def _both_wrong(self) -> Integers:
        """Equally far from the gold, with different answers."""
        task, gold = self.test_set.task, self.test_set.gold
        if task.perfect is None:
            return np.array([], dtype=int)
        best = task.item_quality(gold, task.perfect(gold))
        ours, theirs = self.qualities
        tied = np.flatnonzero((ours == theirs) & (ours < best)).tolist()
        return np.array([item for item in tied if len(set(self._answers(item))) > 1], dtype=int)

    def _answers(self, item: int) -> tuple[str, str]:
        show, gold = self.test_set.task.show_prediction, self.test_set.gold
        return show(gold, self.system.values, item), show(gold, self.baseline.values, item)
