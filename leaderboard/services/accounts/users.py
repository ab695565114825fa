"""Accounts: making them, finding them, and appointing administrators."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, ForbiddenError, NotFoundError
from leaderboard.services.accounts.credentials import hash_password, viewer_for
from leaderboard.services.core.access import (
    ANONYMOUS,
    LOCAL_ADMIN,
    Viewer,
    require_admin,
    require_user,
)
from leaderboard.services.core.names import clean_email, clean_name, name_key
from leaderboard.services.core.throttle import RateLimit, count_attempt
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import User

DELETED_USER = "deleted user"
# The audit log calls viewers without an account by these names.
_RESERVED = {name_key(ANONYMOUS.name), name_key(LOCAL_ADMIN.name), DELETED_USER}


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    email: str | None
    is_admin: bool
    created_at: datetime
    is_confirmed: bool  # The mail address.
    has_password: bool
    has_identity: bool


def create_user(
    database: Database,
    name: str,
    password: str | None = None,
    *,
    email: str | None = None,
    is_admin: bool = False,
) -> Viewer:
    """Without a password, the account works by token, or after a reset."""
    name, email = clean_name(name, "user name"), clean_email(email)
    password_hash = None if password is None else hash_password(password)
    with database.write() as session:
        return viewer_for(add_user(session, name, password_hash, email, is_admin))


def add_user(
    session: Session, name: str, password_hash: str | None, email: str | None, is_admin: bool
) -> User:
    taken = ConflictError(f"The name {name!r} is taken. Choose another.")
    if name_key(name) in _RESERVED:
        raise taken
    user = User(
        name=name,
        name_key=name_key(name),
        email=email,
        password_hash=password_hash,
        is_admin=is_admin,
    )
    session.add(user)
    try:
        session.flush()
    except IntegrityError as error:
        raise taken from error
    return user


def sign_up(database: Database, name: str, password: str, email: str, ip: str) -> Viewer:
    """Make an account for a visitor. By itself it gives access to nothing."""
    # Generous, because a whole class may sign up from behind one address.
    count_attempt(database, "sign-ups from your network", RateLimit(f"sign-up {ip}", 200, 60))
    return create_user(database, name, password, email=email)


def find_user(database: Database, name: str) -> Viewer:
    with database.read() as session:
        return viewer_for(require_named(session, name))


def user_named(session: Session, name: str) -> User | None:
    return session.scalar(select(User).filter_by(name_key=name_key(name)))


def is_name_free(session: Session, name: str) -> bool:
    return name_key(name) not in _RESERVED and user_named(session, name) is None


def require_named(session: Session, name: str) -> User:
    user = user_named(session, name)
    if user is None:
        raise NotFoundError(
            f"There is no user {name!r}. Make the account with `leaderboard user add`."
        )
    return user


def read_account(database: Database, viewer: Viewer) -> Account:
    with database.read() as session:
        return account_of(session.get_one(User, require_user(viewer)))


def list_accounts(database: Database, viewer: Viewer, search: str = "") -> list[Account]:
    require_admin(viewer)
    key = name_key(search)
    matches = User.name_key.contains(key, autoescape=True) | User.email.contains(
        key, autoescape=True
    )
    with database.read() as session:
        users = session.scalars(select(User).where(matches).order_by(User.name_key))
        return [account_of(user) for user in users]


def set_admin(database: Database, viewer: Viewer, user_id: int, is_admin: bool) -> None:
    require_admin(viewer)
    if user_id == viewer.user_id:
        raise ForbiddenError("You cannot change your own role. Ask another administrator.")
    with database.write() as session:
        user = session.get(User, user_id)
        if user is None:
            raise NotFoundError(f"There is no user number {user_id}.")
        user.is_admin = is_admin


def account_of(user: User) -> Account:
    return Account(
        user.id,
        user.name,
        user.email,
        user.is_admin,
        user.created_at,
        is_confirmed=user.confirmed_email is not None,
        has_password=user.password_hash is not None,
        has_identity=user.identity is not None,
    )
