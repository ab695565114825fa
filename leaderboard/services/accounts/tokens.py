"""API tokens: shown once, stored hashed, and valid until revoked."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from leaderboard.errors import NotFoundError, UnauthenticatedError
from leaderboard.services.accounts.credentials import find_credential, issue_credential, viewer_for
from leaderboard.services.core.access import Viewer, require_user
from leaderboard.services.core.names import clean_name
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import Credential


@dataclass(frozen=True)
class Token:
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


def list_tokens(database: Database, viewer: Viewer) -> list[Token]:
    mine = select(Credential).filter_by(user_id=require_user(viewer), kind="token")
    with database.read() as session:
        tokens = session.scalars(mine.order_by(Credential.id))
        return [Token(token.id, token.label, token.created_at) for token in tokens]


def revoke_token(database: Database, viewer: Viewer, token_id: int) -> None:
    mine = select(Credential).filter_by(user_id=require_user(viewer), kind="token", id=token_id)
    with database.write() as session:
        token = session.scalar(mine)
        if token is None:
            raise NotFoundError("You have no such token. It may have been revoked already.")
        session.delete(token)
