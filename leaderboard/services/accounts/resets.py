"""Setting a forgotten password, by a link that comes by mail or is handed over."""

import threading
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ForbiddenError, NotFoundError, QuotaError
from leaderboard.services.accounts.credentials import (
    find_credential,
    issue_credential,
    revoke_credentials,
    viewer_for,
)
from leaderboard.services.accounts.logins import open_login
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.accounts.passwords import hash_password, random_password
from leaderboard.services.accounts.throttle import Limit, count_attempt
from leaderboard.services.accounts.users import Account, account_of, require_named
from leaderboard.services.core.access import Viewer, require_admin, require_user, role_in
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_email, name_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import Membership, User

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
    count_attempt(database, "requests for a reset", Limit(f"reset-from {address}", 20, 60))
    matches = (User.name_key == name_key(who)) | (User.email == name_key(who))
    with database.read() as session:
        found = session.execute(
            select(User.id, User.name, User.email).where(matches).order_by(User.id)
        ).all()
    for user_id, name, email in found:
        if email is None:
            continue
        try:
            count_attempt(database, "mails", Limit(f"mail-to {email}", 5, 60))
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
    user.password_hash = password_hash
    revoke_credentials(session, user.id, "login", "token", "reset")


def _owner_of(session: Session, secret: str) -> User:
    link = find_credential(session, "reset", secret)
    if link is not None:
        issuer = None if link.issuer_id is None else session.get_one(User, link.issuer_id)
        # Asked again now: since the link was made, its owner may have gained what its maker lacks.
        if issuer is None or _may_reset(session, viewer_for(issuer), link.user):
            return link.user
    raise NotFoundError("This link has expired or was used already. Ask for a new one.")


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
