"""Charts with two axes: lines with bands, curves, steps, and scatters with their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from leaderboard.reports.charts.canvas import (
    Axis,
    ChartTable,
    linear_axis,
    parameter_axis,
    shorten,
    text_width,
)

_NARROWEST = 280  # Pixels across a chart on a phone. What fits there fits anywhere.
_HALF_HEIGHT = 6
_RADIUS = 4
# From the dot to the near end of its label, in order of preference.
_OFFSETS = ((-6, -10), (6, -10), (6, 11), (-6, 11), (-8, 0), (8, 0))


@dataclass(frozen=True)
class Label:
    text: str
    share: float
    dx: int
    y: float


class _Box(NamedTuple):
    left: float
    right: float
    middle: float

    def meets(self, other: "_Box") -> bool:
        beside = self.right <= other.left or other.right <= self.left
        return not beside and abs(self.middle - other.middle) < 2 * _HALF_HEIGHT - 1


def place_labels(dots: Sequence[tuple[str, float, float]]) -> list[Label]:
    """`dots` holds a name, a share across and a pixel down. A name without room is left out."""
    taken = [_Box(x * _NARROWEST - _RADIUS, x * _NARROWEST + _RADIUS, y) for _, x, y in dots]
    labels = []
    for name, share, y in dots:
        text = shorten(name, 20)
        for dx, dy in _OFFSETS:
            width = text_width([text])
            left = share * _NARROWEST + dx - (width if dx < 0 else 0)
            box = _Box(left, left + width, y + dy)
            if box.left >= 0 and box.right <= _NARROWEST + 20 and not any(map(box.meets, taken)):
                taken.append(box)
                labels.append(Label(text, share, dx, y + dy))
                break
    return labels


@dataclass(frozen=True)
class DataPoint:
    x: float
    y: float
    low: float | None = None
    high: float | None = None
    label: str = ""
    left: float | None = None  # With `right`, the limits of x.
    right: float | None = None


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[DataPoint]
    # A "line" marks its points and a "curve" does not. A "cloud" is many faint dots.
    shape: Literal["line", "curve", "dots", "cloud"] = "line"
    dashed: bool = False
    tone: int | None = None  # Which of the four inks; by default, the next.


@dataclass(frozen=True, kw_only=True)
class Plane:
    kind: ClassVar[str] = "plane"
    margins: ClassVar[tuple[int, int]] = (44, 20)
    top: ClassVar[int] = 30

    title: str
    description: str
    x_title: str
    y_title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    guides: Sequence[Series] = ()  # Faint curves to read by, named at their last point.
    numbers: ChartTable | None = None
    square: bool = False
    column: int | None = None  # A width that all must fit in.

    @property
    def width(self) -> int:
        if self.column:
            return self.column - sum(self.margins)
        return 360 if self.square else 640

    @property
    def bottom(self) -> int:
        return self.top + (190 if self.column else 320 if self.square else 280)

    @property
    def height(self) -> int:
        return self.bottom + 50 + (20 * len(self.series) if len(self.series) > 1 else 0)

    def down(self, value: float) -> float:
        """The pixel row of a value on the upright axis."""
        return round(self.bottom - self.y.at(value) * (self.bottom - self.top), 1)

    def path(self, series: Series) -> list[tuple[float, float]]:
        return [(self.x.at(point.x), self.down(point.y)) for point in series.points]

    def band(self, series: Series) -> list[tuple[float, float]]:
        """The outline of a series' band: out along its top, and back along its bottom."""
        spans = [
            (self.x.at(point.x), self.down(point.high), self.down(point.low))
            for point in series.points
            if point.low is not None and point.high is not None
        ]
        return [(x, top) for x, top, _ in spans] + [(x, foot) for x, _, foot in spans[::-1]]

    def labels(self, series: Series) -> list[Label]:
        """The labels that find room beside their dots. Earlier points choose first."""
        return place_labels(
            [(p.label, self.x.at(p.x), self.down(p.y)) for p in series.points if p.label]
        )


def line_chart(
    title: str, series: Sequence[Series], *, x_title: str, y_title: str, description: str
) -> Plane:
    """Scores over a numeric parameter, with a band wherever points have `low` and `high`."""
    points = [point for line in series for point in line.points]
    rows: list[tuple[str, ...]] = [
        (line.name, f"{point.x:,g}", *map(_figure, (point.y, point.low, point.high)))
        for line in series
        for point in line.points
    ]
    return Plane(
        title=title,
        description=description,
        x_title=x_title,
        y_title=y_title,
        x=parameter_axis(point.x for point in points),
        y=linear_axis(value for point in points for value in (point.y, point.low, point.high)),
        series=series,
        numbers=ChartTable(("Line", x_title, y_title, "Band from", "Band to"), rows),
    )


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:#.4g}"
