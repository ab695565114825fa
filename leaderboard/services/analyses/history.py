"""How the best score on a board came about."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter

from sqlalchemy import select

from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reports.excerpt import row_label
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.core.phases import phases_of
from leaderboard.services.scoring.snapshot import ScoredFile
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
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
    is_whole: bool  # False where other teams' earlier leaders may be left out.


def read_progress(database: Database, viewer: Viewer, address: Address) -> Progress:
    opened = open_board(database, viewer, address)
    board, metric = opened.board, opened.board["metrics"][0]
    files = {row.info.id: row for row in opened.builder.rows}
    rows = {row["id"]: row for row in board["rows"] if row["rank"] and row["id"] in files}
    replaced = _replaced_rows(opened)
    others = {id_ for id_ in replaced if not opened.role.answers_for(files[id_].info.team_id)}
    tells_leaders = _tells_earlier_leaders(opened)
    rows |= {id_: row for id_, row in replaced.items() if tells_leaders or id_ not in others}
    scores = [
        (max(each.received_at for each in files[id_].files), id_, row["scores"][metric]["value"])
        for id_, row in rows.items()
    ]
    scores += [
        (each.received_at, each.row_id, value) for each, value in _earlier_scores(opened, rows)
    ]
    direction = 1 if board["definitions"][metric]["higher_is_better"] else -1
    best, shown = -math.inf, []
    for at, id_, score in sorted(scores, key=itemgetter(0)):
        if score is not None and ((is_record := direction * score > best) or id_ not in others):
            shown.append((at, rows[id_], score, is_record))
            best = max(best, direction * score)
    namesakes = defaultdict(list)
    for _, row, *_ in shown:
        namesakes[row["name"]].append(row)
    points = [
        ProgressPoint(
            at, row["id"], row_label(row, namesakes[row["name"]]), row["team"], score, led
        )
        for at, row, score, led in shown
    ]
    is_whole = tells_leaders or opened.role.is_organiser or opened.builder.counts == "all"
    return Progress(board, points, is_whole)


def _replaced_rows(opened: OpenBoard) -> dict[int, Row]:
    """The entries that another of their team's has taken off the board."""
    builder, on_board = opened.builder, {row["id"] for row in opened.board["rows"]}
    off = [row for row in builder.rows if row.info.kind == "entry" and row.info.id not in on_board]
    off = [row for row in off if opened.address.track in (None, row.info.track)]
    off = [row for row in off if not row.info.team_unofficial]
    scored = builder.scored_rows(off, opened.address.part)
    return {each.row["id"]: each.row for each in scored if not each.row["unranked"]}


def _tells_earlier_leaders(opened: OpenBoard) -> bool:
    """A replaced system is its team's own business, but for one that everyone saw in the lead."""
    if opened.phase_id is None or opened.address.part == "private":
        return False
    with opened.database.read() as session:
        phases = phases_of(session.get_one(Split, opened.split_id))
        [phase] = [each for each in phases if each.id == opened.phase_id]
        so_far = [each for each in phases if each.opens_at <= phase.opens_at]
        was_open = all(each.feedback == "board" for each in so_far)
        return was_open and phase.counts != "selected"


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
