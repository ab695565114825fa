"""What a participant can see of their own team, and do to it."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ForbiddenError
from leaderboard.services.accounts.membership import benchmark_named
from leaderboard.services.boards.standings import mark_changed, refresh_standings
from leaderboard.services.core import teams
from leaderboard.services.core.access import Viewer, find_membership, require_user
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import name_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Benchmark
from leaderboard.storage.models.people import Membership, MemberStatus, Team, User


@dataclass(frozen=True)
class Teammate:
    name: str
    status: MemberStatus


@dataclass(frozen=True)
class OwnTeam:
    name: str
    benchmark_title: str
    members: list[Teammate]
    invitation: str  # The secret of its link.
    has_submitted: bool


@dataclass(frozen=True)
class Participation:
    benchmark: str
    title: str
    team: str
    status: MemberStatus
    is_organiser: bool


def list_participations(database: Database, viewer: Viewer) -> list[Participation]:
    query = (
        select(
            Benchmark.name, Benchmark.title, Team.name, Membership.status, Membership.is_organiser
        )
        .select_from(Membership)
        .join(Benchmark, Benchmark.id == Membership.benchmark_id)
        .join(Membership.team)
        .where(Membership.user_id == require_user(viewer), Membership.status != "removed")
        .order_by(Benchmark.name)
    )
    with database.read() as session:
        return [Participation(*row) for row in session.execute(query)]


def read_team(database: Database, viewer: Viewer, benchmark_name: str) -> OwnTeam:
    with database.read() as session:
        benchmark = benchmark_named(session, benchmark_name)
        team = _own_membership(session, viewer, benchmark).team
        members = session.execute(
            select(User.name, Membership.status)
            .join(Membership.user)
            .where(Membership.team_id == team.id, Membership.status != "removed")
            .order_by(Membership.id)
        )
        return OwnTeam(
            name=team.name,
            benchmark_title=benchmark.title,
            members=[Teammate(*member) for member in members],
            invitation=teams.invitation_of(session, team),
            has_submitted=teams.has_submitted(session, team),
        )


def rename_team(database: Database, viewer: Viewer, benchmark_name: str, name: str) -> None:
    with database.write() as session:
        benchmark, membership = _lock_own(session, viewer, benchmark_name)
        team = membership.team
        name = teams.free_name(session, benchmark.id, name, own=team)
        if name == team.name:
            return
        record_event(
            session, viewer, benchmark.id, "rename team", detail=f"{team.name} is now {name}."
        )
        team.name, team.name_key = name, name_key(name)
        splits = [split for dataset in benchmark.datasets for split in dataset.splits]
        changed = mark_changed(session, splits if teams.has_submitted(session, team) else [])
    refresh_standings(database, changed)


def leave_team(database: Database, viewer: Viewer, benchmark_name: str) -> None:
    """Go on as a team of one."""
    with database.write() as session:
        benchmark, membership = _lock_own(session, viewer, benchmark_name)
        alone = teams.add_team_of_one(session, benchmark.id, viewer.name)
        teams.change_team(session, membership, alone)


def renew_team_invitation(database: Database, viewer: Viewer, benchmark_name: str) -> None:
    with database.write() as session:
        benchmark, membership = _lock_own(session, viewer, benchmark_name)
        teams.renew_invitation(session, benchmark.id, membership.team_id)


def _lock_own(session: Session, viewer: Viewer, name: str) -> tuple[Benchmark, Membership]:
    benchmark = benchmark_named(session, name)
    teams.lock_people(session, benchmark.id)
    return benchmark, _own_membership(session, viewer, benchmark)


def _own_membership(session: Session, viewer: Viewer, benchmark: Benchmark) -> Membership:
    membership = find_membership(session, require_user(viewer), benchmark.id)
    if membership is None or membership.status != "active":
        raise ForbiddenError("You have no team here. Join the benchmark first.")
    return membership
