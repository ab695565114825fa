"""How the best score on a board came about."""

import math
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.scoring.snapshot import ScoredFile
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import StoredResult


@dataclass(frozen=True)
class ProgressPoint:
    at: datetime
    row_id: int
    name: str
    team: str | None
    score: float
    record: bool = False  # Better than every earlier point.


@dataclass(frozen=True)
class Progress:
    board: BoardData
    points: list[ProgressPoint]  # In order of time.


def read_progress(database: Database, viewer: Viewer, address: Address) -> Progress:
    opened = open_board(database, viewer, address)
    board, metric = opened.board, opened.board["metrics"][0]
    rows = {row["id"]: row for row in board["rows"] if row["rank"] is not None}
    points = [
        _point(datetime.fromisoformat(row["submitted"]), row, row["scores"][metric]["value"])
        for row in rows.values()
    ]
    points += [
        _point(f.received_at, rows[f.row_id], score) for f, score in _earlier_scores(opened, rows)
    ]
    direction = 1 if board["definitions"][metric]["higher_is_better"] else -1
    best, marked = -math.inf, []
    for point in sorted((each for each in points if each), key=lambda each: each.at):
        marked.append(replace(point, record=direction * point.score > best))
        best = max(best, direction * point.score)
    return Progress(board, marked)


def _point(at: datetime, row: Row, score: float | None) -> ProgressPoint | None:
    return None if score is None else ProgressPoint(at, row["id"], row["name"], row["team"], score)


def _earlier_scores(
    opened: OpenBoard, rows: dict[int, Row]
) -> list[tuple[ScoredFile, float | None]]:
    """Superseded files of rows that are one file. One lucky seed of several was never a score."""
    config, part = opened.builder.snapshot.config, opened.address.part
    only = {row.info.id: row.files[0] for row in opened.builder.rows if len(row.files) == 1}
    earlier = [
        each
        for each in opened.builder.snapshot.files
        if each.row_id in rows and each.row_id in only and each.phase_id == opened.phase_id
        if each.id != only[each.row_id].id and each.seed == only[each.row_id].seed
        if not (each.withdrawn or each.hidden or each.curve or each.file.fold)
    ]
    with opened.database.read() as session:
        query = select(StoredResult.key, StoredResult.scores).filter_by(split_id=opened.split_id)
        scores = dict(session.execute(query).all())
    found = ((each, scores.get(config.result_key((each.file,), part), {})) for each in earlier)
    return [(each, values.get(config.design.primary)) for each, values in found]
