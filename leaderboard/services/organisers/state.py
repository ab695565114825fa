"""What the organisers' page shows: a benchmark's activity, and what there is to act on."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import func, select

from leaderboard.formats.problems import counted
from leaderboard.services.boards.frozen import failed_files
from leaderboard.services.core.access import Viewer, open_as_organiser
from leaderboard.services.core.address import name_board
from leaderboard.services.core.location import Place
from leaderboard.services.core.phases import (
    board_phases,
    find_zone,
)
from leaderboard.services.organisers.actions import kept_sealed
from leaderboard.services.submissions.refusals import CAUSES
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, Extension, Phase
from leaderboard.storage.models.people import Membership, Team
from leaderboard.storage.models.site import Job, JobStatus
from leaderboard.storage.models.submissions import RefusalCount, Submission, System, Variant

_DAYS_SHOWN = 14
_REFUSALS_SHOWN = 5


@dataclass(frozen=True)
class Deadline:
    phase: str
    at: datetime
    zone: str
    left: str


@dataclass(frozen=True)
class Activity:
    teams: int  # With an active member who is no organiser.
    submitting: int
    submissions: int
    per_day: dict[date, int]
    zone: str  # That of the days.
    deadline: Deadline | None
    applicants: int
    failed_jobs: int
    refusals: list[tuple[str, int]]


def read_activity(database: Database, viewer: Viewer, name: str) -> Activity:
    with database.read() as session:
        access = open_as_organiser(session, viewer, name)
        ours, phases = access.benchmark.id, access.benchmark.phases
        members = session.scalars(select(Membership).filter_by(benchmark_id=ours)).all()
        entries = (
            select(System.team_id, Submission.received_at)
            .join_from(Submission, Variant)
            .join(System)
            .join(Dataset)
            .where(Dataset.benchmark_id == ours, ~System.baseline.has())
        )
        sent = session.execute(entries).all()
        failed = select(func.count(Job.id)).filter_by(benchmark_id=ours, status=JobStatus.FAILED)
        refused = select(RefusalCount).filter_by(benchmark_id=ours)
        refused = refused.order_by(RefusalCount.files.desc(), RefusalCount.cause)
        teams = {m.team_id for m in members if m.status == "active" and not m.is_organiser}
        zone = phases[-1].zone if phases else "UTC"
        clock = find_zone(zone)
        days = Counter(at.astimezone(clock).date() for _, at in sent)
        today = access.at.astimezone(clock).date()
        shown = (today - timedelta(days=back) for back in reversed(range(_DAYS_SHOWN)))
        return Activity(
            teams=len(teams),
            submitting=len(teams & {team for team, _ in sent}),
            submissions=len(sent),
            per_day={day: days[day] for day in shown},
            zone=zone,
            deadline=_next_deadline(phases, access.at),
            applicants=sum(member.status == "pending" for member in members),
            failed_jobs=session.scalar(failed) or 0,
            refusals=[
                (CAUSES[each.cause].title, each.files)
                for each in session.scalars(refused.limit(_REFUSALS_SHOWN))
            ],
        )


def _next_deadline(phases: list[Phase], now: datetime) -> Deadline | None:
    coming = [(p.closes_at, p.name, p.zone) for p in phases if p.closes_at and p.closes_at > now]
    if not coming:
        return None
    at, name, zone = min(coming)
    return Deadline(name, at, zone, _in_words(at - now))


def _in_words(span: timedelta) -> str:
    """Rounded down, so that it never promises more time than there is."""
    for unit, length in (("day", timedelta(days=1)), ("hour", timedelta(hours=1))):
        if span >= 2 * length:
            return counted(span // length, unit)
    return counted(span // timedelta(minutes=1), "minute")


@dataclass(frozen=True)
class EntryInfo:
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
    entries: list[EntryInfo]
    extensions: list[Grant]
    blocked: list[str]  # Why releasing a phase would leave its boards sealed.
    failed: list[str]  # The files that a frozen board would lack.
    unofficial_teams: list[str]


def read_desk(database: Database, viewer: Viewer, benchmark: str) -> Desk:
    with database.read() as session:
        access = open_as_organiser(session, viewer, benchmark)
        ours, phases = access.benchmark.id, access.benchmark.phases
        due = [each for each in phases if each.opens_at <= access.at and not each.released_at]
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
            [EntryInfo(*row) for row in session.execute(entries)],
            [Grant(*row) for row in session.execute(extensions)],
            [why for phase in due if (why := kept_sealed(access, phase))],
            [
                f"{name_board(Place(split, phase, None).address)}: {file}"
                for split in access.benchmark.splits
                for phase in board_phases(split)
                for file in failed_files(session, split, phase)
            ],
            list(session.scalars(teams.where(Team.unofficial))),
        )
