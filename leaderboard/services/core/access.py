"""Who is asking, and what they are to a benchmark: organiser, member or outsider."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from leaderboard.errors import ForbiddenError, UnauthenticatedError
from leaderboard.storage.models.people import Membership


@dataclass(frozen=True)
class Viewer:
    user_id: int | None
    name: str
    is_admin: bool = False


ANONYMOUS = Viewer(None, "anonymous")
# Whoever can open the database is an administrator, with or without an account.
LOCAL_ADMIN = Viewer(None, "command line", is_admin=True)


@dataclass(frozen=True)
class Role:
    """An administrator is an organiser of everything, and an organiser is a member."""

    is_organiser: bool = False
    is_member: bool = False
    team_id: int | None = None
    team_name: str | None = None
    is_pending: bool = False  # Asked to join, and waits for approval.
    has_accepted_terms: bool = False  # As they stand now.


def role_in(session: Session, viewer: Viewer, benchmark_id: int) -> Role:
    membership = find_membership(session, viewer.user_id, benchmark_id)
    if membership is not None and membership.status == "active":
        is_organiser = viewer.is_admin or membership.is_organiser
        team, has_accepted = membership.team, membership.terms_accepted_at is not None
        return Role(is_organiser, True, team.id, team.name, has_accepted_terms=has_accepted)
    if viewer.is_admin:
        return Role(is_organiser=True, is_member=True)
    return Role(is_pending=membership is not None and membership.status == "pending")


def find_membership(session: Session, user_id: int | None, benchmark_id: int) -> Membership | None:
    if user_id is None:
        return None
    return session.scalar(
        select(Membership)
        .filter_by(user_id=user_id, benchmark_id=benchmark_id)
        .options(joinedload(Membership.team))
    )


def require_user(viewer: Viewer) -> int:
    """The id of the viewer's account."""
    if viewer.user_id is None:
        raise UnauthenticatedError("Log in first, or send an API token.")
    return viewer.user_id


def require_organiser(session: Session, viewer: Viewer, benchmark_id: int) -> Role:
    role = role_in(session, viewer, benchmark_id)
    if not role.is_organiser:
        require_user(viewer)
        raise ForbiddenError("Only an organiser of this benchmark may do that.")
    return role


def require_admin(viewer: Viewer) -> None:
    if not viewer.is_admin:
        require_user(viewer)
        raise ForbiddenError("Only an administrator of this site may do that.")
