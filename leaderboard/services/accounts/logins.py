"""Logging in and out, and the changes to an account that need its password."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError, QuotaError
from leaderboard.services.accounts.credentials import (
    find_credential,
    hash_password,
    issue_credential,
    matches_hash,
    revoke_credentials,
    viewer_for,
)
from leaderboard.services.accounts.users import user_named
from leaderboard.services.core.access import ANONYMOUS, Viewer, require_user
from leaderboard.services.core.names import clean_email, name_key
from leaderboard.services.core.throttle import RateLimit, count_attempt, forgive_attempt
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import User

LOGIN_LIFETIME = timedelta(days=30)
_MOST_NAMESAKES = 5  # Each costs a slow hash.
_WRONG_LOGIN = "The name or the password is wrong."
_WRONG_PASSWORD = "That is not your current password."


def log_in(database: Database, name: str, password: str, ip: str) -> str:
    """The secret for a browser's cookie. `name` may be a mail address, which accounts can share."""
    with database.read() as session:
        names = [user.name for user in users_called(session, name)][:_MOST_NAMESAKES] or [name]
    refusals = []
    for each in names:
        try:
            # Each counts its own guesses, or one's own account would excuse those at another.
            checked = _check_password(database, each, password, ip, _WRONG_LOGIN)
        except (InputError, QuotaError) as refusal:
            refusals.append(refusal)
        else:
            with database.write() as session:
                return open_login(session, _lock_unchanged(session, checked).id)
    raise refusals[0]


def users_called(session: Session, who: str) -> Sequence[User]:
    """The one of this name, then those with this mail address."""
    is_named = User.name_key == name_key(who)
    matches = select(User).where(is_named | (User.email == name_key(who)))
    return session.scalars(matches.order_by(is_named.desc(), User.id)).all()


def start_login(database: Database, viewer: Viewer) -> str:
    """Log in someone who has just proved who they are in another way."""
    with database.write() as session:
        return open_login(session, require_user(viewer))


def open_login(session: Session, user_id: int) -> str:
    return issue_credential(session, user_id, "login", lifetime=LOGIN_LIFETIME)


def find_login(database: Database, secret: str) -> Viewer:
    with database.read() as session:
        login = find_credential(session, "login", secret)
        return ANONYMOUS if login is None else viewer_for(login.user)


def log_out(database: Database, secret: str) -> None:
    with database.write() as session:
        if login := find_credential(session, "login", secret):
            session.delete(login)


def change_password(database: Database, viewer: Viewer, old: str, new: str, ip: str) -> str:
    """Logs every browser out. Returns a new log-in for the one that asked."""
    require_user(viewer)
    checked = _check_password(database, viewer.name, old, ip, _WRONG_PASSWORD)
    password_hash = hash_password(new)
    with database.write() as session:
        user = _lock_unchanged(session, checked)
        user.password_hash = password_hash
        revoke_credentials(session, user.id, "login", "reset")
        return open_login(session, user.id)


def change_email(database: Database, viewer: Viewer, password: str, email: str, ip: str) -> None:
    """Needs the password, because whoever sets the address can reset the account."""
    checked = prove_owner(database, viewer, password, ip)
    with database.write() as session:
        user = _lock_unchanged(session, checked)
        user.email = clean_email(email)
        revoke_credentials(session, user.id, "reset")


def prove_owner(
    database: Database, viewer: Viewer, password: str, ip: str
) -> tuple[int, str | None]:
    """As `_check_password`. An account that single sign-on made has none to ask for."""
    with database.read() as session:
        user = session.get_one(User, require_user(viewer))
        if user.identity and user.password_hash is None:
            return user.id, None
    return _check_password(database, viewer.name, password, ip, _WRONG_PASSWORD)


def _check_password(
    database: Database, name: str, password: str, ip: str, refusal: str
) -> tuple[int, str | None]:
    """The user's id, and the hash that the password matched."""
    with database.read() as session:
        user = user_named(session, name)
        user_id, password_hash = (user.id, user.password_hash) if user else (None, None)
    # Guesses are at one password, so a reset lifts the lock.
    key = f"{name_key(name)} {password_hash}"
    attempt = count_attempt(
        database,
        "wrong passwords",
        # The tight limit is per address, so that a rival's guesses do not lock the owner out.
        RateLimit(f"guess {ip} {key}", most=5, minutes=15),
        RateLimit(f"guess-at {key}", most=30, minutes=15),
        RateLimit(f"guess-from {ip}", most=100, minutes=15),
    )
    if not matches_hash(password, password_hash) or user_id is None:
        raise InputError(refusal)
    forgive_attempt(database, attempt)
    return user_id, password_hash


def _lock_unchanged(session: Session, checked: tuple[int, str | None]) -> User:
    """A reset may land while the old password is being checked, and must win."""
    user_id, password_hash = checked
    user = session.get_one(User, user_id, with_for_update=True)
    if user.password_hash != password_hash:
        raise InputError("The password has just been changed. Use the new one.")
    return user
