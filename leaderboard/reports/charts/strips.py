"""Charts of one strip per row on a shared axis: interval plots, forest plots and bars."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from textwrap import wrap
from typing import ClassVar

from leaderboard.reports.charts.canvas import Axis, linear_axis, shorten, text_width

_LONGEST_LABEL = 44
_LINE, _LONGEST_WRAPPED = 22, 80  # In characters, where labels wrap.
_DIGIT_SPACE = "\u2007"


@dataclass(frozen=True)
class Strip:
    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    text: str = ""  # The same in figures.
    # "entry", "baseline", or a verdict: "better", "worse", "inconclusive", "identical".
    tone: str = "entry"
    may_fall_off: bool = False  # If it is far from the rest, an arrow points to it instead.

    @property
    def values(self) -> list[float]:
        return [value for value in (self.value, self.low, self.high) if value is not None]


@dataclass(frozen=True)
class Mark:
    """An upright line through all strips, such as the floor or no difference."""

    value: float
    label: str
    may_fall_off: bool = False


@dataclass(frozen=True, kw_only=True)
class Strips:
    kind: ClassVar[str] = "strips"
    top: ClassVar[int] = 36

    title: str
    description: str
    head: tuple[str, str]  # What the labels are, and what the figures are.
    axis: Axis
    strips: Sequence[Strip]
    marks: Sequence[Mark] = ()
    bars: bool = False
    column: int | None = None  # A width that all must fit in. Labels then wrap, and figures go.

    @property
    def width(self) -> int:
        return self.column - sum(self.margins) if self.column else 400

    @property
    def pitch(self) -> int:
        return 8 + 13 * max(map(len, self.labels), default=1) if self.column else 24

    @property
    def height(self) -> int:
        return self.top + self.pitch * len(self.strips)

    @property
    def labels(self) -> list[list[str]]:
        """The lines of each."""
        if self.column:
            return [wrap(shorten(strip.label, _LONGEST_WRAPPED), _LINE) for strip in self.strips]
        return [[shorten(strip.label, _LONGEST_LABEL)] for strip in self.strips]

    @property
    def margins(self) -> tuple[int, int]:
        left = text_width(line for lines in self.labels for line in lines) + 20
        if self.column:
            return min(left, self.column * 3 // 5), 20
        return left, text_width(strip.text for strip in self.strips) + 24

    def whisker(self, strip: Strip) -> tuple[float, float] | None:
        """Where an interval starts and ends. A one-sided one runs to the end of the axis."""
        if strip.low is None and strip.high is None:
            return None
        return (
            0.0 if strip.low is None else self.axis.at(strip.low),
            1.0 if strip.high is None else self.axis.at(strip.high),
        )

    def arrow(self, shown: Strip | Mark) -> str:
        """What stands for a value beyond an end of the axis."""
        if not shown.may_fall_off or shown.value is None:
            return ""
        return "←" if shown.value < self.axis.low else "→" if shown.value > self.axis.high else ""

    def anchor(self, mark: Mark) -> str:
        """Which way a mark's label runs: inwards at the ends, and away from a close neighbour."""
        here = self.axis.at(mark.value)
        for other in self.marks:
            if other is not mark and abs(self.axis.at(other.value) - here) < 0.25:
                return "end" if (mark.value, mark.label) < (other.value, other.label) else "start"
        return "start" if here < 0.08 else "end" if here > 0.92 else "middle"


def interval_chart(
    title: str,
    strips: Sequence[Strip],
    *,
    head: tuple[str, str],
    description: str,
    marks: Sequence[Mark] = (),
) -> Strips:
    axis = fitted_axis(strips, marks, steps=6)
    return Strips(
        title=title, description=description, head=head, axis=axis, strips=strips, marks=marks
    )


def bar_chart(title: str, counts: Sequence[tuple[str, int]], *, head: tuple[str, str]) -> Strips:
    """Counts, each with its share of their sum."""
    total = sum(count for _, count in counts)
    strips = [
        Strip(label, count, text=f"{count:,} {count / (total or 1):{_DIGIT_SPACE}>6.1%}")
        for label, count in counts
    ]
    return Strips(
        title=title,
        description=f"Counts, and their shares of {total:,}.",
        head=head,
        axis=Axis(0, max((count for _, count in counts), default=0) or 1, ticks=()),
        strips=strips,
        bars=True,
    )


def fitted_axis(strips: Sequence[Strip], marks: Sequence[Mark], steps: int) -> Axis:
    return linear_axis(_worth_showing(strips, marks), steps=steps, tight=True)


def _worth_showing(strips: Sequence[Strip], marks: Sequence[Mark]) -> list[float]:
    """The values that the axis must hold: all, unless remote ones would shrink the intervals."""
    kept = [strip for strip in strips if not strip.may_fall_off]
    values = [value for strip in kept for value in strip.values]
    values += [mark.value for mark in marks if not mark.may_fall_off]
    optional = [strip.values for strip in strips if strip.may_fall_off]
    optional += [[mark.value] for mark in marks if mark.may_fall_off]
    widths = [_extent(strip.values) for strip in kept if len(strip.values) == 3]
    longest = max(15 * median(widths), 1.5 * _extent(values)) if widths else math.inf
    shown = [each for each in optional if each and _extent(values + each) <= longest]
    return values + [value for each in shown for value in each]


def _extent(values: Sequence[float]) -> float:
    return max(values) - min(values)
