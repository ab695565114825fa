"""Logging in and out, changing a password, and setting a forgotten one by a link."""

import threading
from collections.abc import Callable, Sequence
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from leaderboard.errors import ForbiddenError, InputError, NotFoundError, QuotaError
from leaderboard.services.accounts.credentials import (
    digest_of,
    find_credential,
    hash_password,
    issue_credential,
    matches_hash,
    random_password,
    revoke_credentials,
    viewer_for,
)
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.accounts.users import Account, account_of, require_named, user_named
from leaderboard.services.core.access import ANONYMOUS, Viewer, require_admin, require_user, role_in
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_email, name_key
from leaderboard.services.core.throttle import RateLimit, count_attempt, forgive_attempt
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import Credential, Membership, User

LOGIN_LIFETIME = timedelta(days=30)
_MOST_NAMESAKES = 5  # Each costs a slow hash.
_WRONG_LOGIN = "The name or the password is wrong."
_WRONG_PASSWORD = "That is not your current password."


def log_in(database: Database, name: str, password: str, address: str) -> str:
    """The secret for a browser's cookie. `name` may be a mail address, which accounts can share."""
    with database.read() as session:
        names = [user.name for user in _users_called(session, name)][:_MOST_NAMESAKES] or [name]
    refusals = []
    for each in names:
        try:
            # Each counts its own guesses, or one's own account would excuse those at another.
            checked = _check_password(database, each, password, address, _WRONG_LOGIN)
        except (InputError, QuotaError) as refusal:
            refusals.append(refusal)
        else:
            with database.write() as session:
                return _open_login(session, _lock_unchanged(session, checked).id)
    raise refusals[0]


def _users_called(session: Session, who: str) -> Sequence[User]:
    """The one of this name, then those with this mail address."""
    is_named = User.name_key == name_key(who)
    matches = select(User).where(is_named | (User.email == name_key(who)))
    return session.scalars(matches.order_by(is_named.desc(), User.id)).all()


def start_login(database: Database, viewer: Viewer) -> str:
    """Log in someone who has just proved who they are in another way."""
    with database.write() as session:
        return _open_login(session, require_user(viewer))


def _open_login(session: Session, user_id: int) -> str:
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
        return _open_login(session, user.id)


def change_email(
    database: Database, viewer: Viewer, password: str, email: str, address: str
) -> None:
    """Needs the password, because whoever sets the address can reset the account."""
    checked = prove_owner(database, viewer, password, address)
    with database.write() as session:
        user = _lock_unchanged(session, checked)
        user.email = clean_email(email)
        revoke_credentials(session, user.id, "reset")


def prove_owner(
    database: Database, viewer: Viewer, password: str, address: str
) -> tuple[int, str | None]:
    """As `_check_password`. An account that single sign-on made has none to ask for."""
    with database.read() as session:
        user = session.get_one(User, require_user(viewer))
        if user.identity and user.password_hash is None:
            return user.id, None
    return _check_password(database, viewer.name, password, address, _WRONG_PASSWORD)


def _check_password(
    database: Database, name: str, password: str, address: str, refusal: str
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
        RateLimit(f"guess {address} {key}", most=5, minutes=15),
        RateLimit(f"guess-at {key}", most=30, minutes=15),
        RateLimit(f"guess-from {address}", most=100, minutes=15),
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


_SUBJECT = "Reset your Leaderboard password"
_MAIL = """\
Someone asked to reset the password of the Leaderboard account "{name}".

To choose a new one, open this link within an hour. It works once.

{link}

If you did not ask for this, ignore this mail. The password stays as it is.
"""


def mail_reset_links(
    database: Database, mailer: Mailer, who: str, address: str, link_to: Callable[[str], str]
) -> None:
    """Mail a link for each account with this name or mail address. Says nothing of the outcome."""
    count_attempt(database, "requests for a reset", RateLimit(f"reset-from {address}", 20, 60))
    with database.read() as session:
        # A mistyped address must not open an account that needs no password to be entered.
        found = [
            (user.id, user.name, user.confirmed_email if user.identity else user.email)
            for user in _users_called(session, who)
        ]
    for user_id, name, email in found:
        if email is None:
            continue
        try:
            count_attempt(database, "mails", RateLimit(f"mail-to {email}", 5, 60))
        except QuotaError:
            continue
        with database.write() as session:
            secret = issue_credential(session, user_id, "reset", lifetime=timedelta(hours=1))
        body = _MAIL.format(name=name, link=link_to(secret))
        # A slow mail server must not hold up the page.
        threading.Thread(target=mailer.send, args=(email, _SUBJECT, body), name="mail").start()


def hand_over_reset_link(database: Database, viewer: Viewer, user_id: int) -> tuple[Account, str]:
    """Whose link it is, and its secret. It replaces their earlier links."""
    issuer_id = require_user(viewer)
    with database.write() as session:
        user = session.get(User, user_id)
        if user is None or not _may_reset(session, viewer, user):
            raise ForbiddenError(
                "An organiser can reset only participants who take part in nothing but that "
                "organiser's benchmarks, and nobody can reset themselves. Ask an administrator."
            )
        revoke_credentials(session, user.id, "reset")
        detail = f"Made a link that resets the password of {user.name}."
        for membership in _memberships(session, user):
            record_event(session, viewer, membership.benchmark_id, "reset password", detail=detail)
        secret = issue_credential(
            session, user.id, "reset", lifetime=timedelta(days=1), issuer_id=issuer_id
        )
        return account_of(user), secret


def read_reset_link(database: Database, secret: str) -> Account:
    with database.read() as session:
        return account_of(_owner_of(session, secret))


def reset_password(database: Database, secret: str, password: str, email: str) -> str:
    """Returns a log-in. The mail address is set too, lest an intruder's stay on as a way back."""
    user_id = read_reset_link(database, secret).id
    password_hash, checked_email = hash_password(password), clean_email(email)
    with database.write() as session:
        # With the lock held, the second of two simultaneous uses finds the link gone.
        session.get_one(User, user_id, with_for_update=True)
        user = _owner_of(session, secret)
        user.email = checked_email
        used = update(Credential).values(kind="used reset", expires_at=None)
        session.execute(used.filter_by(digest=digest_of(secret)))
        _replace_password(session, user, password_hash)
        return _open_login(session, user.id)


def reset_to_random_password(database: Database, viewer: Viewer, name: str) -> str:
    require_admin(viewer)
    password = random_password()
    password_hash = hash_password(password)
    with database.write() as session:
        _replace_password(session, require_named(session, name), password_hash)
    return password


def _replace_password(session: Session, user: User, password_hash: str) -> None:
    """A reset is also the remedy for a stolen account, so nothing made before it lasts."""
    user.password_hash, user.identity = password_hash, None
    revoke_credentials(session, user.id, "login", "token", "reset")


def _owner_of(session: Session, secret: str) -> User:
    link = find_credential(session, "reset", secret)
    if link is not None:
        issuer = None if link.issuer_id is None else session.get_one(User, link.issuer_id)
        # Asked again now: since the link was made, its owner may have gained what its maker lacks.
        if issuer is None or _may_reset(session, viewer_for(issuer), link.user):
            return link.user
    if find_credential(session, "used reset", secret):
        raise NotFoundError("This link was used already, and works only once.")
    raise NotFoundError("This link has expired, or a newer one has replaced it.")


def _may_reset(session: Session, issuer: Viewer, user: User) -> bool:
    """Whoever holds the link can become `user`, which must open nothing new to them."""
    if user.id == issuer.user_id:
        return False  # Or an unattended browser could change the password without knowing it.
    if issuer.is_admin:
        return True
    memberships = _memberships(session, user)
    return (
        not user.is_admin
        and any(membership.status == "active" for membership in memberships)
        and not any(membership.is_organiser for membership in memberships)
        and all(role_in(session, issuer, each.benchmark_id).is_organiser for each in memberships)
    )


def _memberships(session: Session, user: User) -> list[Membership]:
    return list(session.scalars(select(Membership).filter_by(user_id=user.id)))
