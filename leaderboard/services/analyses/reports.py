"""What lies behind one row of a board."""

from dataclasses import dataclass

from sqlalchemy import select

from leaderboard.evaluation.schema import (
    BoardData,
    Row,
    SliceScore,
)
from leaderboard.evaluation.slices import list_slices
from leaderboard.metrics.details import Details
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.queries import describe_submissions
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import Submission

_MOST_SLICES = 50  # Of each column.


@dataclass(frozen=True)
class Report:
    board: BoardData  # Under `own` feedback, only this row and the baselines.
    row: Row
    runs: list[SubmissionData]  # Oldest first, superseded ones included.
    details: Details | None  # Of the first run.
    slices: list[SliceScore]
    all_slices: int  # How many there are, with those too small to be among `slices`.
    counts: bool  # False for a row that is known not to stand for its team.
    whole_board: bool


def read_report(database: Database, viewer: Viewer, address: Address, row_id: int) -> Report:
    opened = open_board(database, viewer, address, own=True)
    row, board = opened.row(row_id), opened.board
    is_listed = any(other["id"] == row_id for other in board["rows"])
    if not opened.is_whole and not is_listed:
        board = {**board, "rows": [row, *board["rows"]]}
    details, slices, all_slices = None, [], 0
    if opened.sees_gold and row["runs"] and not row["automatic"]:
        evaluation = opened.evaluation
        runs = opened.predictions(row_id, most_runs=None if evaluation.gold.slices else 1)
        details = evaluation.details(*runs[0]) if runs else None
        slices = evaluation.slices(runs, list_slices(evaluation.test_set, _MOST_SLICES))
        all_slices = len(list_slices(evaluation.test_set)) if runs else 0
    runs_data = _submissions_of(database, viewer, opened, row)
    return Report(
        board, row, runs_data, details, slices, all_slices, opened.counts(row_id), opened.is_whole
    )


def _submissions_of(
    database: Database, viewer: Viewer, opened: OpenBoard, row: Row
) -> list[SubmissionData]:
    query = select(Submission).filter_by(split_id=opened.split_id, variant_id=row["id"], curve=None)
    if row["kind"] == "entry":
        carried = [file.id for file in opened.row_files(row["id"]).files]
        query = query.where((Submission.phase_id == opened.phase_id) | Submission.id.in_(carried))
    with database.read() as session:
        access = open_benchmark(session, viewer, opened.address.benchmark)
        submissions = session.scalars(query.order_by(Submission.received_at, Submission.id)).all()
        return describe_submissions(access, submissions, opened.address.part)
