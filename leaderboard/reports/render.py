"""A board, or any table, in each of the output formats."""

import json
from collections.abc import Sequence

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.csv import board_as_csv, table_as_csv
from leaderboard.reports.excerpt import choose
from leaderboard.reports.grid import Screen
from leaderboard.reports.latex import table_as_latex
from leaderboard.reports.markdown import table_as_markdown
from leaderboard.reports.paper import paper_table
from leaderboard.reports.table import Table
from leaderboard.reports.terminal import board_as_text, table_as_text

FORMATS = ("table", "json", "csv", "markdown", "latex", "html")
TABLE_FORMATS = ("table", "csv", "markdown", "latex")
EXTENSIONS = dict(zip(FORMATS, ("txt", "json", "csv", "md", "tex", "html"), strict=True))


def render(
    board: BoardData,
    format: str,
    *,
    rows: Sequence[str | int] | None = None,
    metrics: Sequence[str] | None = None,
    width: int = 80,
    encoding: str = "utf-8",
) -> str:
    """The board as text that ends in a line feed. `width` and `encoding` are a terminal's."""
    _check(format, FORMATS)
    excerpt = choose(board, rows, metrics)
    match format:
        case "table":
            return board_as_text(excerpt, Screen(width, encoding))
        case "json":
            return json.dumps(excerpt.as_board(), indent=2, allow_nan=False) + "\n"
        case "csv":
            return board_as_csv(excerpt)
        case "html":
            # Jinja takes longer to import than a small board takes to score.
            from leaderboard.reports.html import render_html

            return render_html(excerpt)
        case _:
            return render_table(paper_table(excerpt), format)


def render_table(table: Table, format: str, *, width: int = 80, encoding: str = "utf-8") -> str:
    _check(format, TABLE_FORMATS)
    if format == "table":
        return table_as_text(table, Screen(width, encoding))
    writers = {"csv": table_as_csv, "markdown": table_as_markdown, "latex": table_as_latex}
    return writers[format](table)


def _check(format: str, known: Sequence[str]) -> None:
    if format not in known:
        raise InputError(f"There is no format {format!r} for this. {suggest(format, known)}")
