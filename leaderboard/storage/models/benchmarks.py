"""A benchmark: its datasets, fixed splits, phases and downloads, and its organisers' record."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leaderboard.storage.models.base import Base, now
from leaderboard.storage.models.people import new_secret


class Benchmark(Base):
    __tablename__ = "benchmarks"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    description: Mapped[str] = mapped_column(default="")  # Markdown.
    terms: Mapped[str] = mapped_column(default="")  # Markdown; empty where there are none.
    logo: Mapped[str | None] = mapped_column(deferred=True)  # A data URL.
    pages: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # Title to Markdown.
    images: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # Path to data URL.
    require_confirmed_email: Mapped[bool] = mapped_column(default=False, server_default=false())
    visibility: Mapped[str] = mapped_column(default="public")  # Or "members".
    sign_up: Mapped[str] = mapped_column(default="open")  # Or "invitation" or "approval".
    overall: Mapped[dict[str, Any]] = mapped_column(default=dict)  # An `Averaging` by board.
    # What is asked with each system: the keys of each of the benchmark file's `fields`.
    fields: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    # Counts applied changes, so that two organisers cannot overwrite each other unawares.
    revision: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)

    datasets: Mapped[list["Dataset"]] = relationship(
        back_populates="benchmark", order_by="Dataset.position", cascade="all, delete-orphan"
    )
    phases: Mapped[list["Phase"]] = relationship(
        order_by="Phase.opens_at", cascade="all, delete-orphan"
    )
    downloads: Mapped[list["Download"]] = relationship(
        order_by="Download.position", cascade="all, delete-orphan"
    )

    @property
    def splits(self) -> list["Split"]:
        return [split for dataset in self.datasets for split in dataset.splits]


class Dataset(Base):
    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("benchmark_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id", ondelete="CASCADE"))
    name: Mapped[str]
    title: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    position: Mapped[int] = mapped_column(default=0)
    design: Mapped[dict[str, Any]]  # The fields of `evaluation.Design`.
    file: Mapped[str | None]  # Where its predictions lie in an entry's zip.

    benchmark: Mapped[Benchmark] = relationship(back_populates="datasets")
    splits: Mapped[list["Split"]] = relationship(
        back_populates="dataset", order_by="Split.position", cascade="all, delete-orphan"
    )


class Split(Base):
    __tablename__ = "splits"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    name: Mapped[str]
    position: Mapped[int] = mapped_column(default=0)
    gold_access: Mapped[str] = mapped_column(default="organisers")
    # Every change that can move a board raises `revision`; the boards show `ranked_revision`.
    revision: Mapped[int] = mapped_column(default=1)
    ranked_revision: Mapped[int] = mapped_column(default=0)
    # A digest of the gold, metrics and method that they rest on.
    ranked_config: Mapped[str | None] = mapped_column("ranked_basis")
    changed_at: Mapped[datetime] = mapped_column(default=now)

    dataset: Mapped[Dataset] = relationship(back_populates="splits")
    versions: Mapped[list["GoldVersion"]] = relationship(
        order_by="GoldVersion.id", cascade="all, delete-orphan"
    )

    @property
    def gold(self) -> "GoldVersion":
        return self.versions[-1]


class GoldVersion(Base):
    """A split's files and how they are read. Never changed, as submissions point to it."""

    __tablename__ = "gold_versions"

    id: Mapped[int] = mapped_column(primary_key=True)
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id", ondelete="CASCADE"), index=True)
    number: Mapped[int]  # Only a correction raises it, not a change of options or file format.
    fingerprint: Mapped[str]
    # [{"role": "gold" | "inputs" | "reference" | "carried", "name": ..., "blob": ...}]
    files: Mapped[list[Any]]
    options: Mapped[dict[str, Any]]  # The `ReadingOptions` that the organiser gave.
    labels: Mapped[list[str]]  # The label set of all the dataset's splits.
    items: Mapped[int]
    parts: Mapped[list[str]] = mapped_column(default=list)
    correction: Mapped[str | None]  # The reason, where this version is one.
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def answer_blobs(self) -> set[str]:
        """Of the files that may give the answers away, which are all but the inputs."""
        return {file["blob"] for file in self.files if file["role"] != "inputs"}


class Phase(Base):
    __tablename__ = "phases"
    __table_args__ = (UniqueConstraint("benchmark_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id", ondelete="CASCADE"))
    name: Mapped[str]
    split: Mapped[str]
    datasets: Mapped[list[str]]  # Always spelt out.
    opens_at: Mapped[datetime]
    closes_at: Mapped[datetime | None]
    zone: Mapped[str]  # As the organiser wrote it. Daily quotas reset at its midnight.
    total_quota: Mapped[int | None]
    daily_quota: Mapped[int | None]
    feedback: Mapped[str]
    counts: Mapped[str]
    contrastive: Mapped[int] = mapped_column(default=0, server_default="0")
    anonymous: Mapped[bool] = mapped_column(default=False, server_default=false())
    carry_over: Mapped[str | None]  # The name of an earlier phase.
    salt: Mapped[str] = mapped_column(default=new_secret, server_default="")  # Of its pseudonyms.
    released_at: Mapped[datetime | None]


class Extension(Base):
    """One team's later deadline, or files on top of its total and daily quotas, in a phase."""

    __tablename__ = "extensions"

    phase_id: Mapped[int] = mapped_column(
        ForeignKey("phases.id", ondelete="CASCADE"), primary_key=True
    )
    team_id: Mapped[int] = mapped_column(
        ForeignKey("teams.id", ondelete="CASCADE"), primary_key=True
    )
    closes_at: Mapped[datetime | None]
    extra_quota: Mapped[int] = mapped_column(default=0)


class Download(Base):
    __tablename__ = "downloads"
    __table_args__ = (UniqueConstraint("benchmark_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id", ondelete="CASCADE"))
    name: Mapped[str]  # The file's name.
    title: Mapped[str]
    position: Mapped[int] = mapped_column(default=0)
    blob: Mapped[str] = mapped_column(ForeignKey("blobs.sha256"))
    size: Mapped[int]
    access: Mapped[str] = mapped_column(default="members")  # Or "everyone".
    phase: Mapped[str | None]  # The name of the phase that it opens with.


class Announcement(Base):
    __tablename__ = "announcements"

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(
        ForeignKey("benchmarks.id", ondelete="CASCADE"), index=True
    )
    text: Mapped[str]  # Markdown.
    created_at: Mapped[datetime] = mapped_column(default=now)


class AuditEvent(Base):
    """Written in the transaction of its action, and changed only to take out a deleted name."""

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
    """An uploaded zip or gold between its preview and the organiser's confirmation.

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
    split: Mapped[str | None]  # Where the file is a corrected gold: BENCHMARK/DATASET/SPLIT.
    revision: Mapped[int]  # Of the benchmark, when the preview was made.
    created_at: Mapped[datetime] = mapped_column(default=now)
