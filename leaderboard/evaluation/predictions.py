"""One file's predictions, and how the files of a run's folds come together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.inference.arrays import Booleans, Integers, Items
from leaderboard.reading.gold import Gold


@dataclass(frozen=True, eq=False)
class Predictions:
    """`items` says which of the gold's items a single fold's values are for."""

    values: Items
    notices: tuple[str, ...] = ()
    items: Integers | None = None
    repeat: int = 0

    def carried_over(self, origins: Integers, old_items: int) -> "Predictions":
        """For a corrected gold, whose items stood at `origins` among the old ones."""
        if self.items is None:
            return replace(self, values=self.values[origins])
        row_of_old = np.full(old_items, -1)
        row_of_old[self.items] = np.arange(len(self.items))
        rows = row_of_old[origins]
        return replace(self, values=self.values[rows[rows >= 0]], items=np.flatnonzero(rows >= 0))


@dataclass(frozen=True, eq=False)
class Run:
    """A value for every item; where folds are missing, `covered` marks the real ones."""

    values: Items
    repeat: int = 0
    covered: Booleans | None = None

    def take(self, items: Integers) -> "Run":
        return Run(
            self.values[items], self.repeat, None if self.covered is None else self.covered[items]
        )


def assemble(files: Sequence[Predictions], items: int) -> Run:
    """Join the files of one run. Where they overlap, the later one counts."""
    last = files[-1]
    if last.items is None:
        return Run(last.values, last.repeat)
    values = np.resize(
        np.concatenate([f.values[:1] for f in files])[:1], (items, *last.values.shape[1:])
    )
    covered = np.zeros(items, dtype=bool)
    for file in files:
        where = slice(None) if file.items is None else file.items
        values[where], covered[where] = file.values, True
    return Run(values, last.repeat, None if covered.all() else covered)


def repeat_index(gold: Gold, repeat: int | str | None) -> int:
    """Which fold column a file belongs to. People count repeats from 1."""
    repeats = len(gold.folds)
    if not repeats or (repeat is None and repeats == 1):
        return 0
    if not str(repeat).isdecimal() or not 1 <= int(str(repeat)) <= repeats:
        raise InputError(
            f"This split's cross-validation has repeats 1 to {repeats}. "
            "Say with `repeat` which of them the file belongs to."
        )
    return int(str(repeat)) - 1


def fold_items(gold: Gold, repeat: int, fold: int | str) -> Integers:
    if not gold.folds:
        raise InputError(
            f"The file is for fold {fold}, but this split has no folds. "
            "Leave the fold out, or give the split a `fold_column`."
        )
    column = gold.folds[repeat]
    if str(fold) not in column.names:
        raise InputError(
            f"This split has no fold {str(fold)!r}. {suggest(str(fold), column.names)}"
        )
    return np.flatnonzero(column.codes == column.names.index(str(fold)))


def expected_items(gold: Gold, repeat: int, fold: int | str | None) -> str:
    """For a refusal under cross-validation, where a file may merely be for other items."""
    if fold is None:
        return "It was read as predicting all folds. If it predicts one, say which with `fold`."
    of_repeat = f" of repeat {repeat + 1}" if len(gold.folds) > 1 else ""
    return f"It was read as predicting fold {fold}{of_repeat}, so the gold is only that fold's."
