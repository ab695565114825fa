"""The record of a benchmark: what its organisers did, and the boards that they froze."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from leaderboard.storage.models.base import Base, now


class AuditEvent(Base):
    """Written in the transaction of the action that it records, and never changed."""

    __tablename__ = "audit_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"), index=True)
    # A name and not a key, since whoever acts on the command line needs no account.
    actor: Mapped[str]
    action: Mapped[str]
    reason: Mapped[str]
    detail: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class FrozenBoard(Base):
    """A copy of a board that no later entry, correction or release of this program changes."""

    __tablename__ = "frozen_boards"
    __table_args__ = (UniqueConstraint("benchmark_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"))
    name: Mapped[str]
    board: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Draft(Base):
    """An uploaded zip between its preview and the organiser's confirmation.

    It is no blob, because one that is never confirmed has to go again.
    """

    __tablename__ = "drafts"

    # Random, so that the key of a deleted draft never comes to mean another.
    key: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    file_name: Mapped[str]
    data: Mapped[bytes] = mapped_column(deferred=True)
    reason: Mapped[str]
    is_correction: Mapped[bool]
    revision: Mapped[int]  # Of the benchmark, when the preview was made.
    created_at: Mapped[datetime] = mapped_column(default=now)
