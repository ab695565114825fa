"""What belongs to the site as a whole: the files' contents, its secrets and its queue of jobs."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from leaderboard.storage.models.base import Base, now


class Blob(Base):
    __tablename__ = "blobs"

    # Hash and size are those of the original bytes; `data` is compressed with zlib.
    sha256: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int]
    data: Mapped[bytes] = mapped_column(deferred=True)


class Secret(Base):
    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class SentForm(Base):
    """A form that a browser sent, so that sending it again gets the same answer."""

    __tablename__ = "sent_forms"

    key: Mapped[str] = mapped_column(primary_key=True)
    answer: Mapped[bytes | None]  # Encrypted. None while the form is being acted on.
    # The browser whose next form ends this record, if one does.
    last_of: Mapped[str | None] = mapped_column(index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "id"), Index(None, "kind", "subject_id"))

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    # The row to work on. Which table it is in depends on the kind.
    subject_id: Mapped[int]
    benchmark_id: Mapped[int] = mapped_column(index=True)
    status: Mapped[str] = mapped_column(default=JobStatus.QUEUED)
    # Grows with every claim and is never reset: only the holder of the latest one may write.
    attempts: Mapped[int] = mapped_column(default=0)
    # Attempts that ended with the worker's death, since the job was queued or retried.
    deaths: Mapped[int] = mapped_column(default=0)
    reason: Mapped[str | None]
    progress: Mapped[int | None]  # Per cent, where scoring takes many calls.
    # What a scoring program printed. It may hold gold.
    output: Mapped[str | None] = mapped_column(deferred=True)
    queued_at: Mapped[datetime] = mapped_column(default=now)
    sent_at: Mapped[datetime | None]
    started_at: Mapped[datetime | None]
    leased_until: Mapped[datetime | None] = mapped_column(index=True)
    finished_at: Mapped[datetime | None]
