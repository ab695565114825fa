"""Whose rank a rescore moved. It asks no policy, so it is for organisers only."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlalchemy import select

from leaderboard.reports.numbers import write_score
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Phase, Split
from leaderboard.storage.models.results import StoredBoard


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
