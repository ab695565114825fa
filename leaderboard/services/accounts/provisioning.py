"""Accounts and roles that an administrator sets up for others, without their asking."""

from dataclasses import dataclass

from leaderboard.errors import ConflictError
from leaderboard.services.accounts.members import enrol
from leaderboard.services.accounts.passwords import hash_password, random_password
from leaderboard.services.accounts.users import add_user, user_named
from leaderboard.services.core.access import Viewer, require_admin
from leaderboard.services.core.names import clean_name
from leaderboard.storage.database import Database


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
            changes.append(enrol(session, viewer, benchmark, user, team, organiser))
    return Provided(changes, None if existing else password)
