"""Setting a forgotten password: by a link that is mailed or handed over, or by an administrator."""

import threading
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from leaderboard.errors import ForbiddenError, NotFoundError, QuotaError
from leaderboard.services.accounts.credentials import (
    digest_of,
    find_credential,
    hash_password,
    issue_credential,
    random_password,
    revoke_credentials,
    viewer_for,
)
from leaderboard.services.accounts.logins import open_login, users_called
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.accounts.users import Account, account_of, require_named
from leaderboard.services.core.access import Viewer, require_admin, require_user, role_in
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_email
from leaderboard.services.core.throttle import RateLimit, count_attempt
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import Credential, Membership, User

_SUBJECT = "Reset your Leaderboard password"
_MAIL = """\
Someone asked to reset the password of the Leaderboard account "{name}".

To choose a new one, open this link within an hour. It works once.

{link}

If you did not ask for this, ignore this mail. The password stays as it is.
"""


def mail_reset_links(
    database: Database, mailer: Mailer, who: str, ip: str, link_to: Callable[[str], str]
) -> None:
    """Mail a link for each account with this name or mail address. Says nothing of the outcome."""
    count_attempt(database, "requests for a reset", RateLimit(f"reset-from {ip}", 20, 60))
    with database.read() as session:
        # A mistyped address must not open an account that needs no password to be entered.
        found = [
            (user.id, user.name, user.confirmed_email if user.identity else user.email)
            for user in users_called(session, who)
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
        return open_login(session, user.id)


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
