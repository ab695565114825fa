"""Passwords, and the random secrets that stand for a user: log-ins, API tokens and reset links."""

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session, joinedload
from werkzeug.security import check_password_hash, generate_password_hash

from leaderboard.errors import InputError, NotFoundError, UnauthenticatedError
from leaderboard.services.core.access import Viewer, require_user
from leaderboard.services.core.names import clean_name
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Credential, CredentialKind, User, new_secret

MIN_PASSWORD_LENGTH = 8
_MAX_PASSWORD_LENGTH = 1000
HASH_METHOD = "scrypt"


def hash_password(password: str) -> str:
    """Slow on purpose, so never call it inside a write transaction."""
    if not MIN_PASSWORD_LENGTH <= len(password) <= _MAX_PASSWORD_LENGTH:
        raise InputError(
            f"A password needs {MIN_PASSWORD_LENGTH} to {_MAX_PASSWORD_LENGTH:,} characters, "
            f"and this one has {len(password):,}. A few unrelated words make a good one."
        )
    return generate_password_hash(_normalise(password), HASH_METHOD)


def matches_hash(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        # Take as long as for a wrong password, or the delay would tell which names exist.
        generate_password_hash(_normalise(password), HASH_METHOD)
        return False
    return check_password_hash(password_hash, _normalise(password))


def random_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(3))


def _normalise(password: str) -> str:
    # Keyboards differ in how they compose the same accented letter.
    return unicodedata.normalize("NFKC", password)


def issue_credential(
    session: Session,
    user_id: int,
    kind: CredentialKind,
    *,
    lifetime: timedelta | None = None,
    label: str = "",
    issuer_id: int | None = None,
) -> str:
    """A new secret. This is the only time that it can be read."""
    session.execute(
        delete(Credential).filter_by(user_id=user_id).where(Credential.expires_at < now())
    )
    # The prefix lets people, and scanners for leaked secrets, recognise a token.
    secret = f"lb_{new_secret()}" if kind == "token" else new_secret()
    session.add(
        Credential(
            user_id=user_id,
            kind=kind,
            digest=digest_of(secret),
            label=label,
            issuer_id=issuer_id,
            expires_at=None if lifetime is None else now() + lifetime,
        )
    )
    return secret


def find_credential(session: Session, kind: CredentialKind, secret: str) -> Credential | None:
    return session.scalar(
        select(Credential)
        .filter_by(kind=kind, digest=digest_of(secret))
        .where(or_(Credential.expires_at.is_(None), Credential.expires_at > now()))
        .options(joinedload(Credential.user))
    )


def revoke_credentials(session: Session, user_id: int, *kinds: CredentialKind) -> None:
    session.execute(delete(Credential).filter_by(user_id=user_id).where(Credential.kind.in_(kinds)))


def viewer_for(user: User) -> Viewer:
    return Viewer(user.id, user.name, user.is_admin)


def digest_of(secret: str) -> str:
    # Unlike a password, 192 random bits need neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class TokenInfo:
    id: int
    label: str
    created_at: datetime


def create_token(database: Database, viewer: Viewer, label: str = "") -> str:
    user_id = require_user(viewer)
    label = clean_name(label, "label") if label.strip() else ""
    with database.write() as session:
        return issue_credential(session, user_id, "token", label=label)


def authenticate_token(database: Database, secret: str) -> Viewer:
    with database.read() as session:
        token = find_credential(session, "token", secret)
        if token is None:
            raise UnauthenticatedError(
                "This API token is unknown or was revoked. Make a new one on your account page."
            )
        return viewer_for(token.user)


def list_tokens(database: Database, viewer: Viewer) -> list[TokenInfo]:
    mine = select(Credential).filter_by(user_id=require_user(viewer), kind="token")
    with database.read() as session:
        tokens = session.scalars(mine.order_by(Credential.id))
        return [TokenInfo(token.id, token.label, token.created_at) for token in tokens]


def revoke_token(database: Database, viewer: Viewer, token_id: int) -> None:
    mine = select(Credential).filter_by(user_id=require_user(viewer), kind="token", id=token_id)
    with database.write() as session:
        token = session.scalar(mine)
        if token is None:
            raise NotFoundError("You have no such token. It may have been revoked already.")
        session.delete(token)
