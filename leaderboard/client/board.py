"""A board in a script or a notebook."""

import copy
import sys
from collections.abc import Sequence

from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.excerpt import choose
from leaderboard.reports.methods import methods_sentence
from leaderboard.reports.notices import all_notices
from leaderboard.reports.render import board_as_fragment, render
from leaderboard.reports.terminal import Screen, board_as_text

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

    def to_markdown(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """A table with the best in bold, significance marks and a caption."""
        return render(self._data, "markdown", rows=rows, metrics=metrics)

    def to_latex(self, *, rows: Rows = None, metrics: Metrics = None) -> str:
        """A booktabs table with the best in bold, significance marks and a caption."""
        return render(self._data, "latex", rows=rows, metrics=metrics)

    def methods(self) -> str:
        """How the intervals and verdicts were made, for a paper's methods section."""
        return methods_sentence(self._data)

    def __repr__(self) -> str:
        screen = Screen(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")
        lines = [board_as_text(choose(self._data), screen)]
        for notice in all_notices(self._data):
            lines += screen.paragraph(notice, bullet="Notice: ")
        return "\n".join(lines).rstrip("\n")

    def _repr_html_(self) -> str:
        return board_as_fragment(choose(self._data))
