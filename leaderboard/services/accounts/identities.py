"""Which account someone gets whom an OpenID Connect provider vouches for.

An address leads to an existing account only if both the provider and this site have confirmed it.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.services.accounts.confirmation import confirmed_owner
from leaderboard.services.accounts.credentials import viewer_for
from leaderboard.services.accounts.users import add_user, is_name_free
from leaderboard.services.core.access import Viewer, require_user
from leaderboard.services.core.names import MAX_NAME_LENGTH, clean_email, clean_name, numbered
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import User

Claims = Mapping[str, Any]  # Of an ID token that has been validated.


def sign_in(database: Database, claims: Claims) -> Viewer:
    email = _verified_email(claims)
    with database.write() as session:
        user, owner = _known(session, claims), confirmed_owner(session, email) if email else None
        # An owner whom this provider knows as somebody else had the address before this person.
        if user is None and owner and not (owner.identity or "").startswith(f"{claims['iss']} "):
            user = owner
        user = user or add_user(session, _free_name(session, claims), None, None, False)
        user.identity = _identity(claims)
        if email and owner is None and user.email in (None, email):
            user.email = user.confirmed_email = email
        return viewer_for(user)


def connect_identity(database: Database, viewer: Viewer, claims: Claims) -> None:
    """For someone who has just proved that they own both."""
    with database.write() as session:
        user = session.get_one(User, require_user(viewer))
        if _known(session, claims) not in (None, user):
            raise ConflictError(
                "That sign-in belongs to another account here. Log in to it, and delete it first."
            )
        user.identity = _identity(claims)


def _identity(claims: Claims) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _known(session: Session, claims: Claims) -> User | None:
    return session.scalar(select(User).filter_by(identity=_identity(claims)))


def _verified_email(claims: Claims) -> str | None:
    """An unverified one is not even kept: its true owner could have the password reset."""
    email = claims.get("email")
    # Lowering a letter from outside ASCII can give somebody else's address.
    if claims.get("email_verified") is True and isinstance(email, str) and email.isascii():
        with suppress(InputError):
            return clean_email(email)
    return None


def _free_name(session: Session, claims: Claims) -> str:
    # Names are public, and some providers give a mail address as one.
    given = str(claims.get("preferred_username") or claims.get("name") or "").partition("@")[0]
    try:
        wanted = clean_name(given[: MAX_NAME_LENGTH - 8], "user name")
    except InputError:
        wanted = "user"
    return next(name for name in numbered(wanted) if is_name_free(session, name))
