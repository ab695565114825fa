"""The rows and metrics of a board that someone chose to show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import BoardData, Row


@dataclass(frozen=True)
class Excerpt:
    """Choosing hides rows and columns; ranks and corrections stay those of the whole board."""

    board: BoardData
    rows: list[Row]
    metrics: list[str]

    @property
    def primary(self) -> str:
        return self.board["metrics"][0]

    @cached_property
    def letters(self) -> dict[int, str]:
        """A letter for each shown baseline that a shown entry was tested against, by row id."""
        if self.primary not in self.metrics:
            return {}
        tested = {each["baseline_id"] for row in self.rows for each in row["comparisons"]}
        ids = [row["id"] for row in self.rows if row["id"] in tested]
        return {row_id: _letter(index) for index, row_id in enumerate(ids)}

    def as_board(self) -> BoardData:
        """The same shape as the whole. It keeps the metric that its ranks rest on."""
        metrics = list(dict.fromkeys([self.primary, *self.metrics]))
        board = self.board.copy()
        board["metrics"] = metrics
        board["definitions"] = {key: board["definitions"][key] for key in metrics}
        board["rows"] = [row.copy() for row in self.rows]
        for row in board["rows"]:
            row["scores"] = {key: row["scores"][key] for key in metrics}
        return board


def choose(
    board: BoardData,
    rows: Sequence[str | int] | None = None,
    metrics: Sequence[str] | None = None,
) -> Excerpt:
    """Rows by name or id, in the board's order; metrics in the order given. Default: all."""
    return Excerpt(
        board,
        _choose_rows(board, [rows] if isinstance(rows, str) else rows),
        _choose_metrics(board, [metrics] if isinstance(metrics, str) else metrics),
    )


def row_label(row: Row, among: Iterable[Row] = ()) -> str:
    """The one way to name a row: with its params, and its team if another of `among` has its name.

    Only a table that shows the team anyway leaves `among` out.
    """
    name, team = row["name"], row.get("team")
    is_shared = team and any(each["name"] == name and each["team"] != team for each in among)
    return write_label(name, row.get("params", {}), team if is_shared else None)


def row_labels(rows: Sequence[Row], among: Iterable[Row]) -> dict[int, str]:
    """`row_label` by id, in one pass over `among`."""
    namesakes: dict[str, list[Row]] = {row["name"]: [] for row in rows}
    for each in among:
        if each["name"] in namesakes:
            namesakes[each["name"]].append(each)
    return {row["id"]: row_label(row, namesakes[row["name"]]) for row in rows}


def write_label(name: str, params: Mapping[str, object], team: str | None) -> str:
    label = f"{name} ({write_params(params)})" if params else name
    return f"{label} of {team}" if team else label


def is_called(row: Row, name: str) -> bool:
    """Whether `name` is what `row_label` may write for the row."""
    label = row_label(row)
    return name == label or (row["team"] is not None and name == f"{label} of {row['team']}")


def matches_search(
    search: str, name: str, params: Mapping[str, object], team: str | None, tags: Iterable[str]
) -> bool:
    """Whether each word is somewhere in these, in any case."""
    text = " ".join([name, f"({write_params(params)})" * bool(params), team or "", *tags])
    return all(word in text.casefold() for word in search.casefold().split())


def write_params(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sorted(params.items()))


def _choose_rows(board: BoardData, wanted: Sequence[str | int] | None) -> list[Row]:
    if not wanted:
        return board["rows"]
    chosen: set[int] = set()
    for name in map(str, wanted):
        found = [row["id"] for row in board["rows"] if name == row["name"] or is_called(row, name)]
        found = found or [row["id"] for row in board["rows"] if name == str(row["id"])]
        if not found:
            remedy = suggest(name, (row_label(row, board["rows"]) for row in board["rows"]))
            raise InputError(f"The board has no row {name!r}. {remedy}")
        chosen.update(found)
    return [row for row in board["rows"] if row["id"] in chosen]


def _choose_metrics(board: BoardData, wanted: Sequence[str] | None) -> list[str]:
    keys = {key.replace(" ", ""): key for key in board["metrics"]}
    chosen = []
    for name in wanted or board["metrics"]:
        if name.replace(" ", "") not in keys:
            raise InputError(f"The board has no metric {name!r}. {suggest(name, keys.values())}")
        chosen.append(keys[name.replace(" ", "")])
    return list(dict.fromkeys(chosen))


def _letter(index: int) -> str:
    """a to z, then a2 to z2, and so on: a run of them needs no separator."""
    lap, place = divmod(index, len(ascii_lowercase))
    return ascii_lowercase[place] + (str(lap + 1) if lap else "")
