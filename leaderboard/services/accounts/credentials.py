"""Random secrets that stand for a user. Log-ins, API tokens and reset links are all one."""

import hashlib
from datetime import timedelta

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session, joinedload

from leaderboard.services.core.access import Viewer
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Credential, CredentialKind, User, new_secret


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
