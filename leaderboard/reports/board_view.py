"""A board as a page shows it: searched, filtered, sorted and cut into pages."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from leaderboard.evaluation.schema import BoardData, Comparison, Row
from leaderboard.reports.charts.scores import board_chart
from leaderboard.reports.charts.strips import Strips
from leaderboard.reports.excerpt import choose, matches_search, row_labels
from leaderboard.reports.numbers import decimals_for, write_difference, write_interval, write_p

PAGE_SIZE = 50
# Room beside the plot, in columns of figures. A verdict in words takes two; else it is a shape.
_SPARE_COLUMNS = 9
_SENTENCES = {
    "better": "{} is better than {}",
    "worse": "{} is worse than {}",
    "inconclusive": "These data do not show whether {} is better than {}",
    "identical": "{} and {} make identical predictions",
}


@dataclass(frozen=True)
class Choices:
    """What a reader asked for. The defaults give the whole board in its own order."""

    sort: str | None = None
    search: str = ""
    show: Literal["all", "entries", "baselines"] = "all"
    tag: str | None = None
    page: int | None = None

    def admits(self, row: Row) -> bool:
        if self.show != "all" and (row["kind"] == "entry") != (self.show == "entries"):
            return False
        if self.tag and self.tag not in row.get("tags", ()):
            return False
        return not self.search or matches_search(
            self.search, row["name"], row.get("params", {}), row["team"], row.get("tags", ())
        )


class WrittenVerdict(NamedTuple):
    """A comparison in words. A page has hundreds, and a template is slow to work them out."""

    word: str
    sentence: str
    difference: str
    interval: str
    p: str
    test: str
    notices: list[str]


def write_verdict(system: str, other: str, word: str) -> str:
    return _SENTENCES[word].format(system, other)


@dataclass(frozen=True)
class BoardView:
    board: BoardData
    choices: Choices = Choices()

    @cached_property
    def metric(self) -> str:
        """The metric that orders the rows and is plotted."""
        return choose(self.board, metrics=self.choices.sort).metrics[0]

    @cached_property
    def other_metrics(self) -> list[str]:
        return [metric for metric in self.board["metrics"] if metric != self.metric]

    @cached_property
    def decimals(self) -> dict[str, int]:
        return {metric: decimals_for(self.board, metric) for metric in self.board["metrics"]}

    @cached_property
    def matches(self) -> list[Row]:
        rows = [row for row in self.board["rows"] if self.choices.admits(row)]
        return rows if self.metric == self.board["metrics"][0] else sorted(rows, key=self._order)

    @property
    def pages(self) -> int:
        return max(1, math.ceil(len(self.matches) / PAGE_SIZE)) if self.choices.page else 1

    @property
    def page(self) -> int:
        """A page past the end, as from an old link, gives the last one."""
        return min(self.choices.page or 1, self.pages)

    @cached_property
    def rows(self) -> list[Row]:
        if self.choices.page is None:
            return self.matches
        return self.matches[(self.page - 1) * PAGE_SIZE : self.page * PAGE_SIZE]

    @cached_property
    def chart(self) -> Strips:
        return board_chart(self.board, self.rows, self.metric, self.decimals[self.metric])

    @cached_property
    def letters(self) -> dict[int, str]:
        """Each baseline's letter: the same on every page, and in every other format."""
        return choose(self.board).letters

    @cached_property
    def baselines(self) -> list[Row]:
        """The rows that head a column of verdicts."""
        return [row for row in self.board["rows"] if row["id"] in self.letters]

    def verdicts(self, row: Row) -> list[tuple[int, str, WrittenVerdict | None]]:
        """For each of those columns: its baseline's id and letter, and the row's verdict."""
        label = self.labels[row["id"]]
        found = {each["baseline_id"]: self._verdict(label, each) for each in row["comparisons"]}
        return [(id_, letter, found.get(id_)) for id_, letter in self.letters.items()]

    def _verdict(self, label: str, comparison: Comparison) -> WrittenVerdict:
        word, difference = comparison["verdict"], comparison["difference"]
        decimals = self.decimals[self.board["metrics"][0]]
        return WrittenVerdict(
            word,
            write_verdict(label, self.labels.get(comparison["baseline_id"], ""), word),
            write_difference(difference["value"], decimals),
            write_interval(difference, decimals, signed=True) or "none",
            write_p(comparison["p_adjusted"], comparison["p_at_most"], bare=True),
            comparison["test"],
            comparison["notices"],
        )

    @cached_property
    def labels(self) -> dict[int, str]:
        """Of the rows that are shown, and of the baselines."""
        return row_labels([*self.rows, *self.baselines], self.board["rows"])

    @property
    def has_identical(self) -> bool:
        return any(
            each["verdict"] == "identical" for row in self.rows for each in row["comparisons"]
        )

    @property
    def wordy(self) -> bool:
        figures = len(self.other_metrics) + self.shows_attempts
        return 2 * len(self.baselines) + figures <= _SPARE_COLUMNS

    @cached_property
    def tags(self) -> list[str]:
        return sorted({tag for row in self.board["rows"] for tag in row.get("tags", ())})

    @cached_property
    def shows_attempts(self) -> bool:
        return any(row["team"] and row.get("attempts") for row in self.board["rows"])

    def _order(self, row: Row) -> float:
        value = row["scores"][self.metric]["value"]
        if value is None:
            return math.inf
        return -value if self.board["definitions"][self.metric]["higher_is_better"] else value
