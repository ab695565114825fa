"""What is derived from submissions, and can always be computed again.

Results and comparisons are keyed by a digest of all that they depend on. A stored one is therefore
never out of date, only no longer asked for, and storing one twice changes nothing.
"""

from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from leaderboard.storage.models.base import Base


class StoredResult(Base):
    """The scores of one file, or of the fold files of one run, on one part of a split."""

    __tablename__ = "results"

    split_id: Mapped[int] = mapped_column(
        ForeignKey("splits.id", ondelete="CASCADE"), primary_key=True
    )
    key: Mapped[str] = mapped_column(primary_key=True)
    gold_version: Mapped[int]
    method_version: Mapped[int]
    scores: Mapped[dict[str, float | None]] = mapped_column(JSON)
    measurement: Mapped[bytes] = mapped_column(deferred=True)


class StoredRow(Base):
    """One row's intervals and its tests against every baseline: an `evaluation.Placing`."""

    __tablename__ = "comparisons"

    split_id: Mapped[int] = mapped_column(
        ForeignKey("splits.id", ondelete="CASCADE"), primary_key=True
    )
    key: Mapped[str] = mapped_column(primary_key=True)
    row: Mapped[dict[str, Any]]
    profile: Mapped[bytes]


class StoredBoard(Base):
    """A whole ranked board, so that it is replaced all at once."""

    __tablename__ = "standings"

    id: Mapped[int] = mapped_column(primary_key=True)
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id", ondelete="CASCADE"), index=True)
    phase_id: Mapped[int | None] = mapped_column(ForeignKey("phases.id", ondelete="CASCADE"))
    part: Mapped[str | None]
    key: Mapped[str]
    row_ids: Mapped[list[Any]]  # Who is on it, for those who need not load it.
    board: Mapped[dict[str, Any]] = mapped_column(deferred=True)
