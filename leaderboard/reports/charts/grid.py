"""Charts of square cells: the confusion matrix, and the map of who beats whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from leaderboard.metrics.details import Confusion
from leaderboard.reports.charts.canvas import ChartTable, shorten, text_width

_LONGEST_LABEL = 26
_SHADES = 5
_OUTCOMES = {1: ("▲", "better"), -1: ("▼", "worse"), 0: ("", "shade-0")}


@dataclass(frozen=True)
class Square:
    text: str
    tone: str


@dataclass(frozen=True, kw_only=True)
class Heatmap:
    kind: ClassVar[str] = "grid"
    margins: ClassVar[tuple[int, int]] = (0, 0)

    title: str
    description: str
    names: Sequence[str]  # Of the rows, and of the columns.
    cells: list[list[Square]]
    side: int
    numbers: ChartTable

    @property
    def labels(self) -> list[str]:
        return [shorten(name, _LONGEST_LABEL) for name in self.names]

    @property
    def slanted(self) -> bool:
        return text_width(self.labels) > self.side

    @property
    def left(self) -> int:
        return text_width(self.labels) + 10

    @property
    def top(self) -> int:
        return round(text_width(self.labels) * 0.71) + 16 if self.slanted else 24

    @property
    def width(self) -> int:
        overhang = round(text_width(self.labels[-3:]) * 0.71) if self.slanted else 0
        return self.left + self.side * len(self.names) + overhang

    @property
    def height(self) -> int:
        return self.top + self.side * len(self.names)


def confusion_chart(confusion: Confusion) -> Heatmap:
    labels, counts = confusion["labels"], confusion["counts"]
    figures = [[f"{count:,}" for count in row] for row in counts]
    cells = [
        [Square(f"{count:,}" if count else "", _shade(count, sum(row))) for count in row]
        for row in counts
    ]
    widest = text_width(figure for row in figures for figure in row)
    return Heatmap(
        title="Confusion matrix",
        description="Gold labels in rows, predictions in columns, shaded by share of the row.",
        names=labels,
        cells=cells,
        side=max(widest + 6, min(64, 240 // len(labels)), 28),
        numbers=ChartTable(
            ("Gold", *labels), [(label, *row) for label, row in zip(labels, figures, strict=True)]
        ),
    )


def significance_chart(names: Sequence[str], outcomes: Sequence[Sequence[int]]) -> Heatmap:
    """`outcomes` has 1 where the row beats the column, -1 where it loses, else 0."""
    cells = [
        [
            Square("", "blank") if row == column else Square(*_OUTCOMES[outcome])
            for column, outcome in enumerate(against)
        ]
        for row, against in enumerate(outcomes)
    ]
    rows: list[tuple[str, ...]] = [
        (name, _those(names, against, 1), _those(names, against, -1))
        for name, against in zip(names, outcomes, strict=True)
    ]
    return Heatmap(
        title="Who beats whom",
        description="▲ the row beats the column, ▼ it loses, grey: the data do not separate them.",
        names=names,
        cells=cells,
        side=max(22, min(44, 480 // len(names))),
        numbers=ChartTable(("System", "Beats", "Loses to"), rows, wordy=True),
    )


def _shade(count: int, total: int) -> str:
    return f"shade-{min(_SHADES, 1 + count * _SHADES // total) if count else 0}"


def _those(names: Sequence[str], outcomes: Sequence[int], wanted: int) -> str:
    found = [name for name, outcome in zip(names, outcomes, strict=True) if outcome == wanted]
    return ", ".join(found) or "none"
