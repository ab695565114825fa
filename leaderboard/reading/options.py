"""How to read a dataset's files. The same words are flags, benchmark-file keys and keywords."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal

from leaderboard.errors import InputError, suggest
from leaderboard.formats.table import Column

# What a submission may say about its own file.
LAYOUT_OPTIONS = ("id_column", "prediction_column", "skip_lines")
LABEL_OPTIONS = ("labels", "positive", "threshold", "unknown_labels")
# What only some tasks have a use for. Every task uses the rest, unless it refuses them.
TASK_OPTIONS = (*LABEL_OPTIONS, "references")


@dataclass(frozen=True)
class ReadingOptions:
    id_column: Column | None = None
    gold_column: Column | None = None
    prediction_column: Column | None = None
    by_line: bool = False
    skip_lines: int = 0
    group_column: Column | None = None
    fold_column: tuple[Column, ...] = ()
    slice_column: tuple[Column, ...] = ()
    labels: tuple[str, ...] = ()
    positive: str | None = None
    threshold: float | None = None
    unknown_labels: Literal["refuse", "wrong"] = "refuse"

    def __post_init__(self) -> None:
        if not isinstance(self.skip_lines, int) or self.skip_lines < 0:
            raise InputError(f"skip_lines is {self.skip_lines!r}. Give a number of lines.")
        if self.unknown_labels not in ("refuse", "wrong"):
            raise InputError(f"unknown_labels is {self.unknown_labels!r}. Choose refuse or wrong.")
        threshold = 0.0 if self.threshold is None else self.threshold
        if not isinstance(threshold, Real) or not math.isfinite(threshold):
            raise InputError(f"threshold is {self.threshold!r}. Give a number, such as 0.5.")

    def given(self) -> list[str]:
        """The names of those that are not at their defaults."""
        return [field.name for field in fields(self) if getattr(self, field.name) != field.default]

    @classmethod
    def from_keywords(cls, **given: Any) -> "ReadingOptions":
        """As people pass them: None for unset, one column for a list, numbers for labels."""
        known = [field.name for field in fields(cls)]
        for name in given.keys() - known:
            raise InputError(f"There is no option {name!r}. {suggest(name, known)}")
        options = {name: value for name, value in given.items() if value is not None}
        for name in options.keys() & {"fold_column", "slice_column", "labels"}:
            value = options[name]
            several = isinstance(value, Iterable) and not isinstance(value, str)
            options[name] = tuple(value) if several else (value,)
        if "labels" in options:
            options["labels"] = tuple(map(str, options["labels"]))
        if "positive" in options:
            options["positive"] = str(options["positive"])
        return cls(**options)
