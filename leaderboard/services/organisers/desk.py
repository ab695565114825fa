"""What an organiser needs to see before acting."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from leaderboard.services.core.access import Viewer
from leaderboard.services.core.audit import open_as_organiser
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, Extension, Phase
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.submissions import System


@dataclass(frozen=True)
class Entry:
    id: int
    dataset: str
    system: str
    team: str | None
    unofficial: bool


@dataclass(frozen=True)
class Grant:
    phase: str
    team: str
    closes_at: datetime | None
    zone: str
    extra_files: int


@dataclass(frozen=True)
class Desk:
    teams: list[str]
    entries: list[Entry]
    extensions: list[Grant]


def read_desk(database: Database, viewer: Viewer, benchmark: str) -> Desk:
    with database.read() as session:
        ours = open_as_organiser(session, viewer, benchmark).benchmark.id
        teams = select(Team.name).filter_by(benchmark_id=ours).order_by(Team.name_key)
        entries = (
            select(System.id, Dataset.name, System.name, Team.name, System.unofficial)
            .join(System.dataset)
            .outerjoin(Team, Team.id == System.team_id)
            .where(Dataset.benchmark_id == ours, ~System.baseline.has())
            .order_by(Dataset.position, Team.name_key, System.name)
        )
        extensions = (
            select(Phase.name, Team.name, Extension.closes_at, Phase.zone, Extension.extra_quota)
            .select_from(Extension)
            .join(Phase)
            .join(Team, Team.id == Extension.team_id)
            .where(Phase.benchmark_id == ours)
            .order_by(Phase.opens_at, Team.name_key)
        )
        return Desk(
            list(session.scalars(teams)),
            [Entry(*row) for row in session.execute(entries)],
            [Grant(*row) for row in session.execute(extensions)],
        )
