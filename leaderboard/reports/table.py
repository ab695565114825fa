"""A table of plain text, which each format escapes and lays out in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass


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
