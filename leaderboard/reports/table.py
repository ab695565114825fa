"""A table of plain text, which each format escapes and lays out, and its usual columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from leaderboard.evaluation.schema import Interval
from leaderboard.reports.numbers import write_interval, write_level, write_score


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False  # Set flush right, and never wrapped.


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # The unrounded number, which CSV writes in place of the text.
    bold: bool = False
    marks: str = ""  # A superscript, which the caption explains.


Filled = tuple[Column, list[Cell]]


@dataclass(frozen=True)
class TextTable:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    # How many of the first columns name a row. A terminal repeats them beside further columns.
    naming: int = 1
    across_a_page: int | None = None  # Where it is set, LaTeX continues further columns below.

    @classmethod
    def of_columns(cls, filled: Sequence[Filled], caption: str = "") -> "TextTable":
        """A table built column by column, without those in which no row has anything to say."""
        kept = [
            (column, cells)
            for column, cells in filled
            if not cells or any(cell.text for cell in cells)
        ]
        rows = list(zip(*(cells for _, cells in kept), strict=True))
        return cls([column for column, _ in kept], rows, caption)


# A verdict speaks of the system that the rows are compared with; a mark speaks of its own row.
SIGNIFICANCE_MARKS = {"better": "−", "worse": "+"}


def text_column(title: str, texts: Iterable[str | None]) -> Filled:
    return Column(title), [Cell(text or "") for text in texts]


def number_column(
    title: str, values: Iterable[float | None], write: Callable[[float], str] = "{:,}".format
) -> Filled:
    cells = [Cell() if value is None else Cell(write(value), value) for value in values]
    return Column(title, numeric=True), cells


def score_column(title: str, values: Iterable[float | None], decimals: int) -> Filled:
    return number_column(title, values, lambda value: write_score(value, decimals))


def interval_columns(
    intervals: Sequence[Interval | None],
    alpha: float,
    decimals: int,
    *,
    raw: bool,
    signed: bool = False,
) -> list[Filled]:
    title = f"{write_level(alpha)} CI"
    if not raw:
        texts = (
            write_interval(each, decimals, signed=signed) if each else "" for each in intervals
        )
        return [(Column(title, numeric=True), [Cell(text) for text in texts])]
    return [
        number_column(f"{title} low", (each["low"] if each else None for each in intervals)),
        number_column(f"{title} high", (each["high"] if each else None for each in intervals)),
    ]
