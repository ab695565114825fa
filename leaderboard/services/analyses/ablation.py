"""An ablation table: one full system against several variants, as one family of tests."""

from collections.abc import Sequence

from leaderboard.errors import InputError
from leaderboard.evaluation.lab_shapes import Ablation, Contrast, TwoRows
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reports.excerpt import choose, row_label
from leaderboard.services.analyses.reports import read_pair
from leaderboard.services.analyses.rows import find_row, is_testable, trained_rows
from leaderboard.services.boards.queries import open_board, read_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database


def read_ablation(
    database: Database,
    viewer: Viewer,
    address: Address,
    full: str | int,
    rows: Sequence[str | int] = (),
) -> Ablation:
    """`rows` are compared with `full`; by default, those of the kind "ablation"."""
    opened = open_board(database, viewer, address)
    whole = find_row(opened.board, full)
    if not (whole["runs"] and is_testable(opened, whole)):
        raise InputError(
            f"{row_label(whole)} cannot be the full system: that needs a score from predictions "
            "for every item. Choose another row."
        )
    wanted = [row for row in _variants(opened.board, rows) if row["id"] != whole["id"]]
    others = [row for row in wanted if is_testable(opened, row)]
    notices = [
        f"{row_label(row)} has no complete score, and is left out."
        for row in wanted
        if row not in others
    ]
    evaluation = opened.evaluation
    comparisons = evaluation.contrast(
        opened.candidate(whole["id"]), [opened.candidate(row["id"]) for row in others]
    )
    own_runs = opened.predictions(whole["id"], most_runs=1) if opened.sees_gold else []
    contrasts = []
    for row, comparison in zip(others, comparisons, strict=True):
        contrast = Contrast(row=row, comparison=comparison, fixed=None, broken=None)
        if own_runs and (runs := opened.predictions(row["id"], most_runs=1)):
            changes = evaluation.changes(own_runs[0], runs[0], limit=0)
            contrast["fixed"], contrast["broken"] = changes["fixed"], changes["broken"]
        contrasts.append(contrast)
    return Ablation(board=opened.board, full=whole, contrasts=contrasts, notices=notices)


def read_two(
    database: Database, viewer: Viewer, address: Address, system: str, baseline: str
) -> TwoRows:
    """The comparison page's findings, for rows given by name and in an ablation table's shape."""
    board = read_board(database, viewer, address)
    pair = read_pair(
        database, viewer, address, find_row(board, system)["id"], find_row(board, baseline)["id"]
    )
    fixed, broken = (
        (pair.changes["fixed"], pair.changes["broken"]) if pair.changes else (None, None)
    )
    return TwoRows(
        board=pair.board,
        full=pair.system,
        contrasts=[
            Contrast(row=pair.baseline, comparison=pair.comparison, fixed=fixed, broken=broken)
        ],
        notices=[],
        changes=pair.changes,
        second_opinions=pair.second_opinions,
    )


def likely_full_system(board: BoardData) -> int | None:
    """A form's first guess: the id of the best entry among those tagged most like the ablations."""
    tags = {tag for row in _variants(board, ()) for tag in row.get("tags", ())}
    entries = [row for row in trained_rows(board) if row["rank"]]
    likeness = {row["id"]: len(tags.intersection(row.get("tags", ()))) for row in entries}
    return max(likeness, key=likeness.__getitem__, default=None)


def _variants(board: BoardData, names: Sequence[str | int]) -> list[Row]:
    if names:
        return choose(board, names).rows
    return [row for row in board["rows"] if row["kind"] == "ablation"]
