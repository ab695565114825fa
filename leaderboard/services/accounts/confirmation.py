"""Confirming a mail address by a link that is sent to it."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError, NotFoundError
from leaderboard.services.accounts.credentials import find_credential, issue_credential
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.core.access import Viewer, require_user
from leaderboard.services.core.throttle import RateLimit, count_attempt
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import User

_SUBJECT = "Confirm your mail address for Leaderboard"
_MAIL = """\
The Leaderboard account "{name}" gave this address as its own.

To confirm it, open this link within a day, logged in to that account.

{link}

If the account is not yours, ignore this mail.
"""


def mail_confirmation(database: Database, viewer: Viewer, link_to: Callable[[str], str]) -> str:
    """Returns the address that the link went to."""
    with database.read() as session:
        user = session.get_one(User, require_user(viewer))
        user_id, email = user.id, user.email
    mailer = Mailer.from_settings(database.settings)
    if mailer is None:
        raise InputError("This site sends no mail, so it cannot confirm an address.")
    if email is None:
        raise InputError("Your account has no mail address. Give one first.")
    count_attempt(
        database,
        "mails",
        RateLimit(f"confirm-to {email}", 5, 60),
        RateLimit(f"confirm-by {viewer.name}", 10, 60),
    )
    with database.write() as session:
        secret = issue_credential(
            session, user_id, "confirmation", lifetime=timedelta(days=1), label=email
        )
    if not mailer.send(email, _SUBJECT, _MAIL.format(name=viewer.name, link=link_to(secret))):
        raise InputError(f"The mail to {email} could not be sent. Check the address, or try later.")
    return email


def confirm_email(database: Database, viewer: Viewer, secret: str) -> None:
    """Needs the log-in too, or a careless click would confirm one's address for a stranger."""
    with database.write() as session:
        user = session.get_one(User, require_user(viewer), with_for_update=True)
        link = find_credential(session, "confirmation", secret)
        if link is None or (link.user_id, link.label) != (user.id, user.email):
            raise NotFoundError(
                "This link has expired, or is for another account or address. "
                "Ask for a new one on your account page."
            )
        if confirmed_owner(session, link.label) not in (None, user):
            raise ConflictError(
                "Another account has confirmed this address. Log in to that one, or give another."
            )
        user.confirmed_email = user.email


def confirmed_owner(session: Session, email: str) -> User | None:
    return session.scalar(select(User).filter_by(confirmed_email=email))
