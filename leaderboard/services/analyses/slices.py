"""Several systems' scores on each slice of a split."""

from collections.abc import Sequence

from leaderboard.evaluation.lab_shapes import SlicedRow, Slices
from leaderboard.reports.excerpt import choose
from leaderboard.services.analyses.rows import trained_rows
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

# Slices are scored on request, from the prediction files.
_USUAL_ROWS = 10


def read_slices(
    database: Database, viewer: Viewer, address: Address, rows: Sequence[str | int] = ()
) -> Slices:
    """Of `rows`, or else of the best few."""
    opened = open_board(database, viewer, address)
    board = opened.board
    if obstacle := _obstacle(opened):
        return Slices(board=board, rows=[], notices=[obstacle])
    candidates = choose(board, rows).rows if rows else trained_rows(board)
    chosen = candidates if rows else candidates[:_USUAL_ROWS]
    sliced = [
        SlicedRow(row=row, slices=slices)
        for row in chosen
        if (slices := opened.evaluation.slices(opened.predictions(row["id"])))
    ]
    notices = [] if sliced else ["No row has predictions for every item, which slices need."]
    if len(chosen) < len(candidates):
        notices.append(f"These are the best {len(chosen)} of {len(candidates)} rows.")
    return Slices(board=board, rows=sliced, notices=notices)


def _obstacle(opened: OpenBoard) -> str | None:
    split = opened.address.split
    if not opened.sees_gold:
        return f"Scores by slice are only for those who may see the gold of {split}."
    if not opened.evaluation.gold.slices:
        return f"The split {split} has no slices. Name a column of its gold as its slice_column."
    return None
