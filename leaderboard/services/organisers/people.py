"""A benchmark's people as organisers and administrators manage them, with the audit log."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError, suggest
from leaderboard.services.accounts.credentials import hash_password, random_password
from leaderboard.services.accounts.membership import benchmark_named
from leaderboard.services.accounts.users import add_user, require_named, user_named
from leaderboard.services.core import teams
from leaderboard.services.core.access import (
    Viewer,
    find_membership,
    require_admin,
    require_organiser,
)
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_name
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Benchmark
from leaderboard.storage.models.people import Membership, MemberStatus, User

# What each change leaves behind, as (status, is_organiser), and the statuses it applies to.
CHANGES: dict[str, tuple[MemberStatus, bool, tuple[MemberStatus, ...]]] = {
    "admit": ("active", False, ("pending", "declined", "removed")),
    "decline": ("declined", False, ("pending",)),
    "remove": ("removed", False, ("active", "pending")),
    "appoint": ("active", True, ("active",)),
    "dismiss": ("active", False, ("active",)),
}


@dataclass(frozen=True)
class Member:
    user_id: int
    name: str
    email: str | None
    team: str
    status: MemberStatus
    is_organiser: bool
    joined_at: datetime
    terms_accepted_at: datetime | None


@dataclass(frozen=True)
class People:
    benchmark_title: str
    sign_up: str
    members: list[Member]  # Those who wait come first.
    invitation: str | None  # The secret of the benchmark's link, once one has been made.


def list_people(database: Database, viewer: Viewer, benchmark_name: str) -> People:
    with database.read() as session:
        benchmark = benchmark_named(session, benchmark_name)
        require_organiser(session, viewer, benchmark.id)
        memberships = session.scalars(
            select(Membership)
            .filter_by(benchmark_id=benchmark.id)
            .options(joinedload(Membership.user), joinedload(Membership.team))
        )
        members = sorted(map(_member, memberships), key=_reading_order)
        invitation = teams.find_invitation(session, benchmark.id, None)
        secret = invitation.secret if invitation else None
        return People(benchmark.title, benchmark.sign_up, members, secret)


def read_member(database: Database, viewer: Viewer, benchmark_name: str, user_id: int) -> Member:
    with database.read() as session:
        benchmark = benchmark_named(session, benchmark_name)
        require_organiser(session, viewer, benchmark.id)
        return _member(_require_membership(session, user_id, benchmark))


def change_member(
    database: Database, viewer: Viewer, benchmark_name: str, user_id: int, change: str, reason: str
) -> str:
    """Apply one of `CHANGES` to someone who asked to join. Returns what happened, in words."""
    with database.write() as session:
        benchmark = _lock_as_organiser(session, viewer, benchmark_name)
        if change not in CHANGES:
            raise InputError(f"There is no change {change!r}. {suggest(change, CHANGES)}")
        membership = _require_membership(session, user_id, benchmark)
        if user_id == viewer.user_id and not viewer.is_admin:
            raise ForbiddenError("You cannot change your own role. Ask another organiser.")
        status, is_organiser, applies_to = CHANGES[change]
        if membership.status not in applies_to:
            raise ConflictError(f"{_describe(membership)} Reload the list of people.")
        membership.status, membership.is_organiser = status, is_organiser
        if status != "active":
            teams.renew_invitation(session, benchmark.id, membership.team_id)
        record_event(session, viewer, benchmark.id, change, reason, _describe(membership))
        return _describe(membership)


def renew_benchmark_invitation(database: Database, viewer: Viewer, benchmark_name: str) -> None:
    with database.write() as session:
        benchmark = _lock_as_organiser(session, viewer, benchmark_name)
        teams.renew_invitation(session, benchmark.id, None)
        record_event(session, viewer, benchmark.id, "invite", detail="Made a new invitation link.")


def enrol_user(
    database: Database,
    viewer: Viewer,
    benchmark_name: str,
    user_name: str,
    team: str | None = None,
    organiser: bool = False,
) -> None:
    """Put someone into a benchmark without their asking, and into `team`, which is made if new."""
    # Not for organisers: they can reset their members' passwords, so must not pick their members.
    require_admin(viewer)
    with database.write() as session:
        _enrol(session, viewer, benchmark_name, require_named(session, user_name), team, organiser)


def _enrol(
    session: Session,
    viewer: Viewer,
    benchmark_name: str,
    user: User,
    team_name: str | None,
    organiser: bool,
) -> str:
    benchmark = _lock_as_organiser(session, viewer, benchmark_name)
    team = None
    if team_name is not None:
        name = clean_name(team_name, "team name")
        team = teams.team_named(session, benchmark.id, name)
        team = team or teams.add_team(session, benchmark.id, name)
    membership = find_membership(session, user.id, benchmark.id)
    if membership is None:
        team = team or teams.add_team_of_one(session, benchmark.id, user.name)
        membership = Membership(user=user, benchmark_id=benchmark.id, team=team, is_organiser=False)
        session.add(membership)
    elif team:
        teams.change_team(session, membership, team)
    membership.status = "active"
    membership.is_organiser |= organiser
    record_event(session, viewer, benchmark.id, "enrol", detail=_describe(membership))
    return _describe(membership)


def _lock_as_organiser(session: Session, viewer: Viewer, name: str) -> Benchmark:
    benchmark = benchmark_named(session, name)
    teams.lock_people(session, benchmark.id)
    require_organiser(session, viewer, benchmark.id)
    return benchmark


def _require_membership(session: Session, user_id: int, benchmark: Benchmark) -> Membership:
    membership = find_membership(session, user_id, benchmark.id)
    if membership is None:
        raise NotFoundError("That person has not joined this benchmark.")
    return membership


def _describe(membership: Membership) -> str:
    role = "is an organiser" if membership.is_organiser else "is a participant"
    states = {"active": role, "pending": "waits for approval"}
    state = states.get(membership.status, f"is {membership.status}")
    return f"{membership.user.name} (team {membership.team.name}) {state}."


def _member(membership: Membership) -> Member:
    return Member(
        user_id=membership.user_id,
        name=membership.user.name,
        email=membership.user.email,
        team=membership.team.name,
        status=membership.status,
        is_organiser=membership.is_organiser,
        joined_at=membership.joined_at,
        terms_accepted_at=membership.terms_accepted_at,
    )


def _reading_order(member: Member) -> tuple[int, bool, str, str]:
    place = ("pending", "active", "declined", "removed").index(member.status)
    return place, not member.is_organiser, member.team.casefold(), member.name.casefold()


@dataclass(frozen=True)
class Provided:
    changes: list[str]
    password: str | None  # Only of a new account.


def provide_user(
    database: Database,
    viewer: Viewer,
    name: str,
    *,
    admin: bool = False,
    benchmark: str | None = None,
    team: str | None = None,
    organiser: bool = False,
) -> Provided:
    """Make the account if it is new, and give it the roles. All of that happens, or none."""
    require_admin(viewer)
    name, password = clean_name(name, "user name"), random_password()
    password_hash = hash_password(password)
    with database.write() as session:
        existing = user_named(session, name)
        if existing and not admin and benchmark is None:
            raise ConflictError(
                f"There is a user {existing.name!r} already. "
                "Choose another name, or give them a role with --admin or --join."
            )
        user = existing or add_user(session, name, password_hash, None, admin)
        # Anyone may have signed up under this name, so say whose account gains the role.
        changes = [
            f"{user.name} has an account already, made on {user.created_at:%Y-%m-%d}."
            if existing
            else f"Made the account {user.name}."
        ]
        if admin:
            user.is_admin = True
            changes.append(f"{user.name} is an administrator.")
        if benchmark is not None:
            changes.append(_enrol(session, viewer, benchmark, user, team, organiser))
    return Provided(changes, None if existing else password)
