"""Brings a split's boards up to date, and swaps them in all at once.

Nothing is computed under a lock. Whoever finds, when storing, that the split has moved on meanwhile
reads it again and computes only what is still missing; so one of any racers always gets through.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import cast

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from leaderboard.evaluation.rows import CONTRASTIVE
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.excerpt import write_label
from leaderboard.reports.numbers import write_score
from leaderboard.services.boards.builder import BoardBuilder
from leaderboard.services.boards.ladder import judge_new_files
from leaderboard.services.core.cache import Recent, digest
from leaderboard.services.scoring.config import ScoringConfig
from leaderboard.services.scoring.readings import store_readings
from leaderboard.services.scoring.scorer import (
    SplitScorer,
    UnreadableGoldError,
    store_rows,
    stored_keys,
)
from leaderboard.services.scoring.snapshot import SplitSnapshot, read_snapshot
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Phase, Split
from leaderboard.storage.models.submissions import StoredBoard, StoredResult, StoredRow, Submission

Transaction = Callable[[], AbstractContextManager[Session]]

# Decoding a board of a thousand rows takes longer than drawing a page of it.
BOARDS: Recent[BoardData] = Recent(16)
# Whoever changed a split refreshes it. After this long, readers assume that it died trying.
_PATIENCE = timedelta(minutes=1)


class _OvertakenError(Exception):
    """The split changed while its boards were being computed."""


@dataclass
class BoardDraft:
    """A split's boards as they should be. Those that are stored already are only named."""

    snapshot: SplitSnapshot
    new: list[StoredBoard] = field(default_factory=list)
    board_keys: set[str] = field(default_factory=set)
    result_keys: set[str] = field(default_factory=set)
    comparison_keys: set[str] = field(default_factory=set)
    climbed: dict[int, bool] = field(default_factory=dict)  # By file, where newly judged.


def mark_changed(session: Session, splits: Iterable[Split]) -> list[int]:
    """Call this with any change that can move a board, and `refresh_boards` after the commit."""
    split_ids = sorted(split.id for split in splits)
    for split_id in split_ids:  # One by one and in order, so that two callers cannot deadlock.
        raised = update(Split).values(revision=Split.revision + 1, changed_at=now())
        session.execute(raised.filter_by(id=split_id))
    return split_ids


def refresh_boards(database: Database, split_ids: Iterable[int]) -> None:
    for split_id in split_ids:
        try:
            rank_split(database, split_id, database.write)
        except UnreadableGoldError:  # The change stands. Readers need not wait for this refresh.
            with database.write() as session:
                given_up = update(Split).values(changed_at=now() - _PATIENCE)
                session.execute(given_up.filter_by(id=split_id))


def is_neglected(split: Split) -> bool:
    """Whether a reader had better refresh it, as after a crash or an upgrade of the method."""
    if split.ranked_revision == split.revision:
        return split.ranked_config != ScoringConfig.of(split).key
    return now() - split.changed_at > _PATIENCE


def rank_split(
    database: Database, split_id: int, transaction: Transaction, scoring: int | None = None
) -> None:
    """`scoring` is a submission that becomes scored in the transaction that ranks it."""
    scorer = None
    while True:
        with database.read() as session:
            split = session.get(Split, split_id)
            if split is None:
                return
            snapshot = read_snapshot(session, split, also=scoring)
            results = stored_keys(session, StoredResult, split_id)
            boards = set(session.scalars(select(StoredBoard.key).filter_by(split_id=split_id)))
        # A second attempt keeps what the first has computed.
        scorer = replace(
            scorer or SplitScorer(database, snapshot.config, split_id), config=snapshot.config
        )
        draft = draft_boards(scorer, snapshot, results, boards, scoring)
        with suppress(_OvertakenError):
            with transaction() as session:
                _store(session, scorer, draft, scoring)
            scorer.remember_rows(draft.comparison_keys)
            for stored in draft.new:
                decoded(stored)
            return


def decoded(stored: StoredBoard) -> BoardData:
    return BOARDS.get(stored.key, lambda: cast(BoardData, stored.board))


def draft_boards(
    scorer: SplitScorer,
    snapshot: SplitSnapshot,
    results: set[str],
    boards: set[str],
    scoring: int | None = None,
) -> BoardDraft:
    """`results` and `boards` are the keys of those that need not be computed."""
    config = snapshot.config
    result_keys = set()
    for each in snapshot.files:
        keys = [config.result_key((each.file,), part) for part in config.parts]
        result_keys.update(keys)
        if keys[0] not in results:
            (scorer.measure if each.id == scoring else scorer.remeasure)((each.file,))
    draft = BoardDraft(snapshot, result_keys=result_keys, climbed=judge_new_files(scorer, snapshot))
    for phase_id in snapshot.phases:
        builder = BoardBuilder(scorer, snapshot, phase_id)
        joined = [run for row in builder.rows for run in row.runs if len(run) > 1]
        for part in config.parts:
            draft.result_keys |= {config.result_key(run, part) for run in joined}
            draft.comparison_keys |= {builder.comparison_key(row, part) for row in builder.rows}
            key = digest(snapshot.split_id, phase_id, part, builder.key)
            draft.board_keys.add(key)
            if key not in boards:
                draft.new.append(_stored_board(builder, part, key))
    return draft


def _stored_board(builder: BoardBuilder, part: str | None, key: str) -> StoredBoard:
    builder.score(builder.rows, part)  # Rows that do not count have reports too.
    board = builder.board(part)
    return StoredBoard(
        split_id=builder.snapshot.split_id,
        phase_id=builder.phase_id,
        part=part,
        key=key,
        row_ids=[row["id"] for row in board["rows"]],
        contrastive_ids=[row.info.id for row in builder.counting if row.aside == CONTRASTIVE],
        board=board,
    )


def _store(session: Session, scorer: SplitScorer, draft: BoardDraft, scoring: int | None) -> None:
    snapshot = draft.snapshot
    # The submission is locked before the split, as by whoever withdraws or hides it.
    if scoring is not None:
        scored = update(Submission).values(status="scored", error=None)
        session.execute(scored.filter_by(id=scoring))
    split = session.get(Split, snapshot.split_id, with_for_update={"key_share": True})
    if split is None or split.revision != snapshot.revision:
        raise _OvertakenError
    # Raised here too, so that of two who read the same state only one stores.
    split.revision = split.ranked_revision = split.revision + 1
    split.ranked_config = snapshot.config.key
    for file_id, climbed in draft.climbed.items():
        session.execute(update(Submission).values(climbed=climbed).filter_by(id=file_id))
    rows = {key: {"row": each.row, "profile": each.profile} for key, each in scorer.rows.items()}
    store_readings(session, scorer.readings)
    store_rows(session, StoredResult, split.id, scorer.results, draft.result_keys)
    store_rows(session, StoredRow, split.id, rows, draft.comparison_keys)
    outdated = delete(StoredBoard).filter_by(split_id=split.id)
    session.execute(outdated.where(StoredBoard.key.not_in(draft.board_keys)))
    session.add_all(draft.new)


@dataclass(frozen=True)
class RankChange:
    dataset: str
    split: str
    phase: str | None
    part: str | None
    name: str
    team: str | None
    old_rank: int | None = None
    new_rank: int | None = None
    old_score: float | None = None
    new_score: float | None = None
    params: Mapping[str, object] = field(default_factory=dict)

    def describe(self) -> str:
        board = ", ".join(filter(None, [f"{self.dataset}/{self.split}", self.phase, self.part]))
        entry = write_label(self.name, self.params, self.team)
        ranks = f"{self.old_rank or 'unranked'} to {self.new_rank or 'unranked'}"
        scores = f"{write_score(self.old_score, 4)} to {write_score(self.new_score, 4)}"
        return f"{board}: {entry}, rank {ranks} (score {scores})"


# Each entry by its board and id, as if it had just come from nowhere to its place.
Ranks = dict[tuple[object, ...], RankChange]


def read_ranks(database: Database, split_ids: Iterable[int]) -> Ranks:
    ranks: Ranks = {}
    with database.read() as session:
        boards = (
            select(StoredBoard).where(StoredBoard.split_id.in_(split_ids)).order_by(StoredBoard.id)
        )
        for stored in session.scalars(boards).all():
            split = session.get_one(Split, stored.split_id)
            phase = session.get_one(Phase, stored.phase_id).name if stored.phase_id else None
            ranks |= ranks_on(stored, split.dataset.name, split.name, phase)
    return ranks


def ranks_on(stored: StoredBoard, dataset: str, split: str, phase: str | None) -> Ranks:
    place, metric = (dataset, split, phase, stored.part), stored.board["metrics"][0]
    return {
        (*place, row["id"]): RankChange(
            *place,
            row["name"],
            row["team"],
            new_rank=row["rank"],
            new_score=row["scores"][metric]["value"],
            params=row.get("params", {}),
        )
        for row in stored.board["rows"]
        if row["kind"] == "entry"
    }


def rank_changes(before: Ranks, after: Ranks) -> list[RankChange]:
    changes = []
    for key, entry in (after | {k: v for k, v in before.items() if k not in after}).items():
        change = entry if key in after else replace(entry, new_rank=None, new_score=None)
        if old := before.get(key):
            change = replace(change, old_rank=old.new_rank, old_score=old.new_score)
        if change.old_rank != change.new_rank:
            changes.append(change)
    return changes
