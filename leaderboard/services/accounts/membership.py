"""A participant's own acts: joining a benchmark, and seeing and changing their team."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core import teams
from leaderboard.services.core.access import (
    Role,
    Viewer,
    find_benchmark,
    find_membership,
    needs_confirmation,
    require_confirmed,
    require_user,
    role_in,
)
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import name_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Benchmark
from leaderboard.storage.models.people import Invitation, Membership, MemberStatus, Team, User


@dataclass(frozen=True)
class Offer:
    """What someone is told before they join."""

    benchmark: str
    title: str
    terms: str  # Markdown; empty where there are none.
    team: str | None  # The team that invites.
    needs_approval: bool
    needs_confirmation: bool  # Of a mail address.
    role: Role


@dataclass(frozen=True)
class _Way:
    """One way into a benchmark."""

    benchmark: Benchmark
    team: Team | None
    status: MemberStatus  # Of whoever takes it.


def read_offer(
    database: Database, viewer: Viewer, *, benchmark: str = "", invitation: str | None = None
) -> Offer:
    """The offer of a benchmark by its name, or that of an invitation by its secret."""
    with database.read() as session:
        way = _find_way(session, viewer, benchmark, invitation)
        return Offer(
            benchmark=way.benchmark.name,
            title=way.benchmark.title,
            terms=way.benchmark.terms,
            team=way.team.name if way.team else None,
            needs_approval=way.status == "pending",
            needs_confirmation=needs_confirmation(session, viewer, way.benchmark),
            role=role_in(session, viewer, way.benchmark.id),
        )


def join_benchmark(
    database: Database,
    viewer: Viewer,
    *,
    benchmark: str = "",
    invitation: str | None = None,
    team_name: str = "",
    accepts_terms: bool = False,
) -> Role:
    """Take up an offer. A member may do so again, to change team or to accept new terms."""
    user_id = require_user(viewer)
    with database.write() as session:
        benchmark_id = _find_way(session, viewer, benchmark, invitation).benchmark.id
        teams.lock_people(session, benchmark_id)
        # The inviting team may have dissolved while this waited for the lock.
        way = _find_way(session, viewer, benchmark, invitation)
        if membership := find_membership(session, user_id, benchmark_id):
            _rejoin(session, membership, way, team_name)
            if accepts_terms and way.benchmark.terms:
                membership.terms_accepted_at = membership.terms_accepted_at or now()
        else:
            session.add(_new_membership(session, viewer, way, team_name, accepts_terms))
        session.flush()
        return role_in(session, viewer, benchmark_id)


def benchmark_named(session: Session, name: str) -> Benchmark:
    benchmark = find_benchmark(session, name)
    if benchmark is None:
        raise NotFoundError(f"There is no benchmark {name!r}.")
    return benchmark


def _find_way(session: Session, viewer: Viewer, name: str, secret: str | None) -> _Way:
    if secret is None:
        return _way_by_name(session, viewer, name)
    invitation = session.scalar(select(Invitation).filter_by(secret=secret))
    if invitation is None:
        raise NotFoundError("This invitation is unknown or was replaced. Ask for a new link.")
    benchmark = session.get_one(Benchmark, invitation.benchmark_id)
    if invitation.team_id is None:
        return _Way(benchmark, None, "active")
    # Only an organiser's invitation stands in for an organiser's approval.
    return _Way(benchmark, session.get_one(Team, invitation.team_id), _status(benchmark, viewer))


def _way_by_name(session: Session, viewer: Viewer, name: str) -> _Way:
    benchmark = benchmark_named(session, name)
    if benchmark.visibility != "public":
        require_user(viewer)
    if benchmark.sign_up == "invitation" and not role_in(session, viewer, benchmark.id).is_member:
        raise ForbiddenError(
            "This benchmark is joined by invitation. Ask an organiser or your team for a link."
        )
    return _Way(benchmark, None, _status(benchmark, viewer))


def _status(benchmark: Benchmark, viewer: Viewer) -> MemberStatus:
    return "pending" if benchmark.sign_up == "approval" and not viewer.is_admin else "active"


def _new_membership(
    session: Session, viewer: Viewer, way: _Way, team_name: str, accepts_terms: bool
) -> Membership:
    benchmark = way.benchmark
    require_confirmed(session, viewer, benchmark)
    if benchmark.terms and not accepts_terms:
        raise InputError("To take part, accept the terms.")
    if way.team:
        team = way.team
    elif team_name.strip():
        name = teams.free_name(session, benchmark.id, team_name)
        team = teams.add_team(session, benchmark.id, name)
    else:
        team = teams.add_team_of_one(session, benchmark.id, viewer.name)
    return Membership(
        user_id=viewer.user_id,
        benchmark_id=benchmark.id,
        team=team,
        status=way.status,
        terms_accepted_at=now() if benchmark.terms else None,
    )


def _rejoin(session: Session, membership: Membership, way: _Way, team_name: str) -> None:
    if membership.status == "declined":
        raise ForbiddenError("An organiser declined your request to join, and can undo that.")
    if membership.status == "removed":
        raise ForbiddenError("An organiser removed you from this benchmark, and can undo that.")
    if way.team:
        teams.change_team(session, membership, way.team)
    elif team_name.strip() and (
        teams.team_named(session, way.benchmark.id, team_name) is not membership.team
    ):
        raise ConflictError(
            f"You are in the team {membership.team.name!r} already, and a person has one team. "
            "Rename or leave it on its page."
        )
    if way.status == "active":
        membership.status = "active"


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
            .where(Membership.team_id == team.id, Membership.status.in_(("active", "pending")))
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
        splits = benchmark.splits if teams.has_submitted(session, team) else []
        changed = mark_changed(session, splits)
    refresh_boards(database, changed)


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
