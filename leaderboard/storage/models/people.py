"""Accounts, their credentials, and who takes part in which benchmark."""

import secrets
from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship, validates

from leaderboard.storage.models.base import Base, now

MemberStatus = Literal["active", "pending", "declined", "removed"]
CredentialKind = Literal["login", "token", "reset", "used reset", "confirmation"]


def new_secret() -> str:
    """192 random bits, in hexadecimal so that a double click selects all of it."""
    return secrets.token_hex(24)


class User(Base):
    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    # The name folded, so that "Ada" and "ada" cannot be two people.
    name_key: Mapped[str] = mapped_column(unique=True)
    # Unconfirmed, so not unique: nobody can block an address by claiming it first.
    email: Mapped[str | None] = mapped_column(index=True)
    # The same address, once its owner has shown that they read it.
    confirmed_email: Mapped[str | None] = mapped_column(index=True, unique=True)
    password_hash: Mapped[str | None]
    # Who they are to an OpenID Connect provider: its issuer, a space, and their subject.
    identity: Mapped[str | None] = mapped_column(index=True, unique=True)
    is_admin: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    @validates("email")
    def _unconfirm_another(self, _key: str, email: str | None) -> str | None:
        if email != self.confirmed_email:
            self.confirmed_email = None
        return email


class Team(Base):
    __tablename__ = "teams"
    __table_args__ = (UniqueConstraint("benchmark_id", "name_key"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"))
    name: Mapped[str]
    name_key: Mapped[str]
    unofficial: Mapped[bool] = mapped_column(default=False, server_default=false())


class Membership(Base):
    """One person in one benchmark. Someone who takes part alone is a team of one."""

    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("user_id", "benchmark_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"), index=True)
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), index=True)
    is_organiser: Mapped[bool] = mapped_column(default=False)
    # A removed member keeps this row, or they could come back as a team with a fresh quota.
    status: Mapped[MemberStatus] = mapped_column(String, default="active")
    joined_at: Mapped[datetime] = mapped_column(default=now)
    terms_accepted_at: Mapped[datetime | None]

    user: Mapped[User] = relationship()
    team: Mapped[Team] = relationship()


class Invitation(Base):
    """A link into a benchmark or one of its teams. Not hashed, as it is shown again and again."""

    __tablename__ = "invitations"

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"), index=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"), unique=True)
    secret: Mapped[str] = mapped_column(unique=True, default=new_secret)


class Credential(Base):
    """A secret that stands for a user: a browser's log-in, an API token or a mailed link."""

    __tablename__ = "credentials"

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[CredentialKind] = mapped_column(String)
    # Only the SHA-256 is kept, so a leaked backup lets nobody in.
    digest: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str] = mapped_column(default="")
    # Who handed a reset link over. None if it went by mail or came from the command line.
    issuer_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(foreign_keys=[user_id])


class Attempt(Base):
    """A recent try at something rate-limited. Kept here so that all web processes count as one."""

    __tablename__ = "attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)
