"""How to read a dataset's files.

Each field is a flag, a key of the benchmark file and a keyword of `compare`. The command line is
made from this module, so it imports nothing slow.
"""

# ruff: noqa: RUF009 - `_option` gives a field.

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from leaderboard.errors import InputError, suggest

if TYPE_CHECKING:
    from leaderboard.formats.table import ColumnKey

# What a submission may say about its own file.
LAYOUT_OPTIONS = ("id_column", "prediction_column", "skip_lines")
LABEL_OPTIONS = ("labels", "positive", "threshold", "unknown_labels")
# What only some tasks have a use for. Every task uses the rest, unless it refuses them.
GRADE_OPTIONS = ("sample_column", "system_column", "grade_range")
TASK_OPTIONS = (*LABEL_OPTIONS, *GRADE_OPTIONS, "annotator_column", "references")
CONDITION = re.compile(r"\s*([^=]*?[^=!\s])\s*(!=|==?)\s*(.*?)\s*")


@dataclass(frozen=True)
class ReadingOption:
    default: Any
    help: str
    metavar: str | None = "COLUMN"
    kind: type = str  # Or bool, float, or int for a count.
    choices: tuple[str, ...] = ()
    # Several values make a tuple. One alone does only where the default is a tuple.
    repeats: bool = False

    def tidy(self, value: Any) -> Any:
        """As people pass it: one value for a list, a list of one, a number for a label."""
        if isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        values = tuple(value) if self.repeats and is_several else (value,)
        if self.kind is str and self.metavar != "COLUMN":
            values = tuple(map(str, values))
        if len(values) == 1 and not isinstance(self.default, tuple):
            return values[0]
        return values or self.default


def _option(default: Any, help: str, metavar: str | None = "COLUMN", **more: Any) -> Any:
    return field(
        default=default, metadata={"option": ReadingOption(default, help, metavar, **more)}
    )


@dataclass(frozen=True)
class ReadingOptions:
    id_column: ColumnKey | tuple[ColumnKey, ...] | None = _option(
        None, "A name, or a position such as 1 or -1. Several together are the id.", repeats=True
    )
    # A column. Only a task that uses `gold_columns` is ever given several.
    gold_column: Any = _option(
        None, "The gold values' column. Repeat it for several targets or classes.", repeats=True
    )
    prediction_column: ColumnKey | None = _option(None, "The predictions' column.")
    by_line: bool = _option(False, "Match rows by position, not by id.", None, kind=bool)
    skip_lines: int = _option(0, "Lines to drop at the top of each prediction file.", "N", kind=int)
    group_column: ColumnKey | None = _option(
        None, "Items that belong together, such as a document."
    )
    fold_column: tuple[ColumnKey, ...] = _option(
        (), "The cross-validation fold; once per repeat.", repeats=True
    )
    slice_column: tuple[ColumnKey, ...] = _option(
        (), "A column to break scores down by.", repeats=True
    )
    labels: tuple[str, ...] = _option(
        (), "The label set. Repeat the flag if a label has a comma.", "A,B,...", repeats=True
    )
    positive: str | None = _option(None, "The positive class.", "LABEL")
    threshold: float | None = _option(
        None, "The cut-off that turns scores into classes.", None, kind=float
    )
    unknown_labels: Literal["refuse", "wrong"] = _option(
        "refuse",
        "What to do with a predicted label outside the set.",
        None,
        choices=("refuse", "wrong"),
    )
    where: tuple[str, ...] = _option(
        (),
        "Keep only these rows, in each file that has the field; != drops them. May repeat.",
        "FIELD=VALUE",
        repeats=True,
    )
    missing: str = _option(
        "refuse", "An item without a prediction: refuse, wrong, or a value to fill in.", "RULE"
    )
    extra: Literal["refuse", "ignore"] = _option(
        "refuse", "An id that the gold lacks.", None, choices=("refuse", "ignore")
    )
    sample_column: ColumnKey | None = _option(None, "Tells several samples of one item apart.")
    system_column: ColumnKey | None = _option(
        None, "Names each row's system, in a table of several."
    )
    grade_range: str | None = _option(None, "The lowest and highest grade.", "LOW:HIGH")
    annotator_column: tuple[ColumnKey, ...] = _option(
        (), "One annotator's labels. Repeat it, or give a pattern: 'Annotator-*'.", repeats=True
    )
    # No option, but the name of the row that is read. It picks from a file of several systems.
    system: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.skip_lines, int) or self.skip_lines < 0:
            raise InputError(f"skip_lines is {self.skip_lines!r}. Give a number of lines.")
        for name, option in OPTIONS.items():
            if option.choices and (value := getattr(self, name)) not in option.choices:
                raise InputError(f"{name} is {value!r}. Choose {' or '.join(option.choices)}.")
        for condition in self.where:
            if not CONDITION.fullmatch(condition):
                raise InputError(f"where is {condition!r}. Write FIELD=VALUE or FIELD!=VALUE.")
        if isinstance(self.id_column, list):  # As JSON gives it back.
            object.__setattr__(self, "id_column", tuple(self.id_column))
        threshold = 0.0 if self.threshold is None else self.threshold
        if not isinstance(threshold, Real) or not math.isfinite(threshold):
            raise InputError(f"threshold is {self.threshold!r}. Give a number, such as 0.5.")
        if self.grade_range is not None:
            _parse_range(self.grade_range)

    @property
    def grade_limits(self) -> tuple[float, float] | None:
        return None if self.grade_range is None else _parse_range(self.grade_range)

    @property
    def gold_columns(self) -> tuple[ColumnKey, ...]:
        """Empty unless there are several."""
        return tuple(self.gold_column) if isinstance(self.gold_column, tuple | list) else ()

    def given(self) -> list[str]:
        """The names of those that are not at their defaults."""
        return [name for name, option in OPTIONS.items() if getattr(self, name) != option.default]

    def for_another_split(self) -> ReadingOptions:
        """Folds, slices and annotators are a split's own."""
        return replace(self, fold_column=(), slice_column=(), annotator_column=())

    @classmethod
    def from_keywords(cls, **given: Any) -> ReadingOptions:
        """None leaves an option unset."""
        if given.get("system", "") is None:  # As `asdict` gives it.
            del given["system"]
        for name in given.keys() - OPTIONS.keys():
            raise InputError(f"There is no option {name!r}. {suggest(name, OPTIONS)}")
        return cls(**{n: OPTIONS[n].tidy(value) for n, value in given.items() if value is not None})


OPTIONS: dict[str, ReadingOption] = {
    each.name: each.metadata["option"] for each in fields(ReadingOptions) if each.metadata
}


def _parse_range(text: str) -> tuple[float, float]:
    """Python's pair, such as (1, 10), does too."""
    with suppress(ValueError):
        low, high = map(float, re.split("[:,]", text.strip("()[]")))
        if -math.inf < low < high < math.inf:
            return low, high
    raise InputError(f"grade_range is {text!r}. Write LOW:HIGH, such as 1:10.")
