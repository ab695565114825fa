"""Picking a board's rows by what someone calls them."""

from leaderboard.errors import InputError
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reports.excerpt import choose, row_label
from leaderboard.services.boards.queries import OpenBoard


def find_row(board: BoardData, name: str | int) -> Row:
    """By name, by name with params as the board writes it, or by id."""
    if isinstance(name, int) and (found := [row for row in board["rows"] if row["id"] == name]):
        return found[0]
    found = choose(board, [name]).rows
    exact = [row for row in found if row_label(row) == name] or found
    if len(exact) > 1:
        choices = "; ".join(f"{row_label(row)!r} has the id {row['id']}" for row in exact[:8])
        raise InputError(
            f"{len(exact)} rows are called {name!r}. Give one in full, or its id: {choices}."
        )
    return exact[0]


def is_testable(opened: OpenBoard, row: Row) -> bool:
    """Whether the row has a score, and not just one from the folds that have come so far."""
    has_score = row["scores"][opened.board["metrics"][0]]["value"] is not None
    return has_score and (not row["runs"] or bool(opened.scored_row(row["id"]).profile))


def trained_rows(board: BoardData) -> list[Row]:
    """Those that someone submitted predictions for."""
    return [row for row in board["rows"] if row["runs"] and not row["automatic"]]
