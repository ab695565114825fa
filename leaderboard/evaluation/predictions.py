"""One file's predictions, and how the files of a run's folds come together."""

from dataclasses import dataclass, replace

import numpy as np

from leaderboard.inference.arrays import Integers, Items


@dataclass(frozen=True, eq=False)
class Predictions:
    """`items` says which of the gold's items a single fold's values are for."""

    values: Items
    notices: tuple[str, ...] = ()
    items: Integers | None = None
    repeat: int = 0

    def take(self, items: Integers) -> "Predictions":
        """For a gold of just these items, in this order."""
        if self.items is None:
            return replace(self, values=self.values[items])
        row_of_item = np.full(max(items.max(initial=0), self.items.max(initial=0)) + 1, -1)
        row_of_item[self.items] = np.arange(len(self.items))
        rows = row_of_item[items]
        covered = np.flatnonzero(rows >= 0)
        is_whole = len(covered) == len(items)
        return replace(self, values=self.values[rows[covered]], items=None if is_whole else covered)
