"""Logging in and out, and the changes that need the password again."""

from datetime import timedelta

from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.services.accounts.credentials import (
    find_credential,
    issue_credential,
    revoke_credentials,
    viewer_for,
)
from leaderboard.services.accounts.passwords import hash_password, matches_hash
from leaderboard.services.accounts.throttle import Limit, count_attempt, forgive_attempt
from leaderboard.services.accounts.users import user_named
from leaderboard.services.core.access import ANONYMOUS, Viewer, require_user
from leaderboard.services.core.names import clean_email, name_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import User

LOGIN_LIFETIME = timedelta(days=30)
_WRONG_LOGIN = "The name or the password is wrong."
_WRONG_PASSWORD = "That is not your current password."


def log_in(database: Database, name: str, password: str, address: str) -> str:
    """The secret for a browser's cookie."""
    checked = _check_password(database, name, password, address, _WRONG_LOGIN)
    with database.write() as session:
        return open_login(session, _lock_unchanged(session, checked).id)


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


def change_password(database: Database, viewer: Viewer, old: str, new: str, address: str) -> str:
    """Logs every browser out. Returns a new log-in for the one that asked."""
    require_user(viewer)
    checked = _check_password(database, viewer.name, old, address, _WRONG_PASSWORD)
    password_hash = hash_password(new)
    with database.write() as session:
        user = _lock_unchanged(session, checked)
        user.password_hash = password_hash
        revoke_credentials(session, user.id, "login", "reset")
        return open_login(session, user.id)


def change_email(
    database: Database, viewer: Viewer, password: str, email: str, address: str
) -> None:
    """Needs the password, because whoever sets the address can reset the account."""
    require_user(viewer)
    checked = _check_password(database, viewer.name, password, address, _WRONG_PASSWORD)
    with database.write() as session:
        user = _lock_unchanged(session, checked)
        user.email = clean_email(email)
        revoke_credentials(session, user.id, "reset")


def _check_password(
    database: Database, name: str, password: str, address: str, refusal: str
) -> tuple[int, str | None]:
    """The user's id, and the hash that the password matched."""
    key = name_key(name)
    attempt = count_attempt(
        database,
        "wrong passwords",
        # The tight limit is per address, so that a rival's guesses do not lock the owner out.
        Limit(f"guess {address} {key}", most=5, minutes=15),
        Limit(f"guess-at {key}", most=30, minutes=15),
        Limit(f"guess-from {address}", most=100, minutes=15),
    )
    with database.read() as session:
        user = user_named(session, name)
        user_id, password_hash = (user.id, user.password_hash) if user else (None, None)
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
