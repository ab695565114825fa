"""A board or an analysis in a script or a notebook."""

import copy
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leaderboard.errors import LeaderboardError
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.excerpt import choose
from leaderboard.reports.figures import board_figure, draw_figure, figure_as_fragment
from leaderboard.reports.methods import methods_sentence
from leaderboard.reports.render import (
    board_as_fragment,
    board_records,
    cell_value,
    render,
    table_as_fragment,
)
from leaderboard.reports.summary import all_notices
from leaderboard.reports.terminal import Screen, board_as_text

if TYPE_CHECKING:
    from leaderboard.services.analyses.base import Analysis

Rows = Sequence[str | int] | None
Metrics = Sequence[str] | None


class Board:
    """Ranked systems with their intervals and verdicts.

    The exports take `rows` (names or ids) and `metrics` to show only those. Ranks and
    corrections stay those of the whole board.
    """

    def __init__(self, data: BoardData) -> None:
        self._data = data

    def to_dict(self) -> BoardData:
        """The board as plain data, in the shape of `--format json`."""
        return copy.deepcopy(self._data)

    def to_csv(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """Unrounded scores, intervals and comparisons, one line a row."""
        return render(self._data, "csv", rows=rows, metrics=metrics)

    def to_pandas(self, *, rows: Rows = None, metrics: Metrics = None) -> Any:
        """A DataFrame with the columns of `to_csv()`, and one for each param beside the name."""
        excerpt = choose(self._data, rows, metrics)
        header, *records = board_records(excerpt)
        frame = _pandas().DataFrame(records, columns=header)
        frame["name"] = [row["name"] for row in excerpt.rows]
        params = [row.get("params", {}) for row in excerpt.rows]
        for name in sorted({name for each in params for name in each}, reverse=True):
            title = f"param {name}" if name in header else name
            frame.insert(header.index("name") + 1, title, [each.get(name) for each in params])
        return frame

    def to_markdown(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """A table with the best in bold, significance marks and a caption."""
        return render(self._data, "markdown", rows=rows, metrics=metrics)

    def to_latex(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """A booktabs table with the best in bold, significance marks and a caption."""
        return render(self._data, "latex", rows=rows, metrics=metrics)

    def to_svg(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """Scores and intervals as a figure for one column of a paper."""
        return draw_figure(board_figure(choose(self._data, rows, metrics))).decode()

    def methods(self) -> str:
        """How the intervals and verdicts were made, for a paper's methods section."""
        return methods_sentence(self._data)

    def __repr__(self) -> str:
        read = self._data.get("readings", ())
        lines = [line for each in read for line in _screen().paragraph(each, bullet="Read ")]
        text = "\n".join([board_as_text(choose(self._data), _screen()), *lines])
        return _with_notices(text, all_notices(self._data))

    def _repr_html_(self) -> str:
        excerpt = choose(self._data)
        return board_as_fragment(excerpt) + figure_as_fragment(board_figure(excerpt))


class AnalysisResult:
    """What an analysis found, or a list of runs. It prints as its table."""

    def __init__(self, analysis: "Analysis[Any, Any]", data: dict[str, Any]) -> None:
        self._analysis, self._data = analysis, data

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain data in the shape of the API's reply."""
        return copy.deepcopy(self._data)

    def to_pandas(self) -> Any:
        """A DataFrame with the columns of `to_csv()`."""
        table = self._analysis.table(self._data, True)
        records = [[cell_value(cell) if cell.text else None for cell in row] for row in table.rows]
        return _pandas().DataFrame(records, columns=[column.title for column in table.columns])

    def to_csv(self) -> str:
        """The table with a column for every number, unrounded."""
        return self._analysis.render(self._data, "csv")

    def to_markdown(self) -> str:
        return self._analysis.render(self._data, "markdown")

    def to_latex(self) -> str:
        return self._analysis.render(self._data, "latex")

    def to_svg(self) -> str:
        """Its charts as a figure for one column of a paper."""
        return self._analysis.draw(self._data, "svg").decode()

    def __repr__(self) -> str:
        text = self._analysis.render(self._data, "table", encoding=_screen().encoding)
        return _with_notices(text, self._analysis.notices(self._data))

    def _repr_html_(self) -> str:
        table = self._analysis.table(self._data, False)
        text = table_as_fragment(table, self._analysis.title, self._analysis.notices(self._data))
        return text + figure_as_fragment(self._analysis.charts(self._data))


def _pandas() -> Any:
    try:
        return import_module("pandas")
    except ImportError:
        raise LeaderboardError("to_pandas() needs pandas: pip install pandas") from None


def _screen() -> Screen:
    return Screen(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")


def _with_notices(text: str, notices: Sequence[str]) -> str:
    lines = (line for notice in notices for line in _screen().paragraph(notice, bullet="Notice: "))
    return "\n".join([text, *lines]).rstrip("\n")
