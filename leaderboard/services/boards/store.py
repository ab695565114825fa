"""Brings a split's boards up to date, and swaps them in all at once.

Nothing is computed under a lock. Whoever finds, when storing, that the split has moved on meanwhile
reads it again and computes only what is still missing; so one of any racers always gets through.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.reports.numbers import write_score
from leaderboard.services.boards.builder import BoardBuilder
from leaderboard.services.core.cache import digest
from leaderboard.services.scoring.config import Run, ScoringConfig
from leaderboard.services.scoring.scorer import SplitScorer, Workings, store_rows, stored_keys
from leaderboard.services.scoring.snapshot import SplitSnapshot, read_snapshot
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Phase, Split
from leaderboard.storage.models.submissions import StoredBoard, StoredResult, StoredRow, Submission

Transaction = Callable[[], AbstractContextManager[Session]]

# Whoever changed a split refreshes it. After this long, readers assume that it died trying.
_PATIENCE = timedelta(minutes=1)


class _OvertakenError(Exception):
    """The split changed while its boards were being computed."""


@dataclass
class BoardUpdate:
    """A split's boards as they should be. Those that are stored already are only named."""

    ledger: SplitSnapshot
    new: list[StoredBoard] = field(default_factory=list)
    board_keys: set[str] = field(default_factory=set)
    result_keys: set[str] = field(default_factory=set)
    comparison_keys: set[str] = field(default_factory=set)


def mark_changed(session: Session, splits: Iterable[Split]) -> list[int]:
    """Call this with any change that can move a board, and `refresh_standings` after the commit."""
    split_ids = sorted(split.id for split in splits)
    for split_id in split_ids:  # One by one and in order, so that two callers cannot deadlock.
        raised = update(Split).values(revision=Split.revision + 1, changed_at=now())
        session.execute(raised.filter_by(id=split_id))
    return split_ids


def refresh_boards(database: Database, split_ids: Iterable[int]) -> None:
    for split_id in split_ids:
        rank_split(database, split_id, database.write)


def is_neglected(split: Split) -> bool:
    """Whether a reader had better refresh it, as after a crash or an upgrade of the method."""
    if split.ranked_revision == split.revision:
        return split.ranked_basis != ScoringConfig.of(split).key
    return now() - split.changed_at > _PATIENCE


def rank_split(
    database: Database, split_id: int, transaction: Transaction, scoring: int | None = None
) -> None:
    """`scoring` is a submission that becomes scored in the transaction that ranks it."""
    workings = Workings(database, split_id)
    while True:
        with database.read() as session:
            split = session.get(Split, split_id)
            if split is None:
                return
            ledger = read_snapshot(session, split, also=scoring)
            results = stored_keys(session, StoredResult, split_id)
            boards = set(session.scalars(select(StoredBoard.key).filter_by(split_id=split_id)))
        draft = draft_boards(workings, ledger, results, boards, scoring)
        with suppress(_OvertakenError), transaction() as session:
            _store(session, workings, draft, scoring)
            return


def draft_boards(
    workings: Workings,
    ledger: SplitSnapshot,
    results: set[str],
    boards: set[str],
    scoring: int | None = None,
) -> BoardUpdate:
    """`results` and `boards` are the keys of those that need not be computed."""
    basis = ledger.basis
    unreadable = _measure_files(workings, ledger, results, scoring)
    ledger = replace(ledger, filed=[each for each in ledger.filed if each.id not in unreadable])
    draft = BoardUpdate(ledger)
    runs: list[Run] = [(each.file,) for each in ledger.filed]
    for phase_id in ledger.counts:
        rows = BoardBuilder(workings, ledger, phase_id)
        runs += [run for lane in rows.lanes for run in lane.runs if len(run) > 1]
        for part in basis.parts:
            draft.comparison_keys |= {rows.comparison_key(lane, part) for lane in rows.lanes}
            key = digest(ledger.split_id, phase_id, part, rows.key, unreadable)
            draft.board_keys.add(key)
            if key not in boards:
                draft.new.append(_stored_board(rows, part, key, unreadable))
    draft.result_keys = {basis.result_key(run, part) for run in runs for part in basis.parts}
    return draft


def _measure_files(
    workings: Workings, ledger: SplitSnapshot, stored: set[str], scoring: int | None
) -> list[int]:
    """Returns the older files that can no longer be read. They must not hold up all the others."""
    basis, unreadable = ledger.basis, []
    scorer = SplitScorer(workings.database, basis)
    for each in ledger.filed:
        if basis.result_key((each.file,), basis.parts[0]) not in stored:
            try:
                workings.measure(scorer, (each.file,))
            except InputError:
                if each.id == scoring:
                    raise
                unreadable.append(each.id)
    return unreadable


def _stored_board(
    rows: BoardBuilder, part: str | None, key: str, unreadable: list[int]
) -> StoredBoard:
    rows.placings(rows.lanes, part)  # Rows that do not count have reports too.
    board = rows.board(part)
    board["notices"] += [
        f"Submission {id_} can no longer be read, and is left out." for id_ in unreadable
    ]
    return StoredBoard(
        split_id=rows.ledger.split_id,
        phase_id=rows.phase_id,
        part=part,
        key=key,
        row_ids=[row["id"] for row in board["rows"]],
        board=board,
    )


def _store(session: Session, workings: Workings, draft: BoardUpdate, scoring: int | None) -> None:
    ledger = draft.ledger
    # The submission is locked before the split, as by whoever withdraws or hides it.
    if scoring is not None:
        scored = update(Submission).values(status="scored", error=None)
        session.execute(scored.filter_by(id=scoring))
    split = session.get(Split, ledger.split_id, with_for_update={"key_share": True})
    if split is None or split.revision != ledger.revision:
        raise _OvertakenError
    # Raised here too, so that of two who read the same state only one stores.
    split.revision = split.ranked_revision = split.revision + 1
    split.ranked_basis = ledger.basis.key
    placings = {key: {"row": p.row, "profile": p.profile} for key, p in workings.placings.items()}
    store_rows(session, StoredResult, split.id, workings.results, draft.result_keys)
    store_rows(session, StoredRow, split.id, placings, draft.comparison_keys)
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

    def describe(self) -> str:
        board = ", ".join(filter(None, [f"{self.dataset}/{self.split}", self.phase, self.part]))
        entry = f"{self.name} of {self.team}" if self.team else self.name
        ranks = f"{self.old_rank or 'unranked'} to {self.new_rank or 'unranked'}"
        scores = f"{write_score(self.old_score, 4)} to {write_score(self.new_score, 4)}"
        return f"{board}: {entry}, rank {ranks} (score {scores})"


# Each entry by its board and id, as if it had just come from nowhere to its place.
Ranks = dict[tuple[object, ...], RankChange]


def read_ranks(database: Database, split_ids: Iterable[int]) -> Ranks:
    ranks: Ranks = {}
    with database.read() as session:
        standings = (
            select(StoredBoard).where(StoredBoard.split_id.in_(split_ids)).order_by(StoredBoard.id)
        )
        for standing in session.scalars(standings).all():
            split = session.get_one(Split, standing.split_id)
            phase = session.get_one(Phase, standing.phase_id).name if standing.phase_id else None
            place = (split.dataset.name, split.name, phase, standing.part)
            metric = standing.board["metrics"][0]
            for row in standing.board["rows"]:
                if row["kind"] == "entry":
                    score = row["scores"][metric]["value"]
                    ranks[*place, row["id"]] = RankChange(
                        *place, row["name"], row["team"], new_rank=row["rank"], new_score=score
                    )
    return ranks


def rank_changes(before: Ranks, after: Ranks) -> list[RankChange]:
    changes = []
    for key, entry in (after | {k: v for k, v in before.items() if k not in after}).items():
        change = entry if key in after else replace(entry, new_rank=None, new_score=None)
        if old := before.get(key):
            change = replace(change, old_rank=old.new_rank, old_score=old.new_score)
        if change.old_rank != change.new_rank:
            changes.append(change)
    return changes
