"""Systems and their uploaded files, which are the truth, and the results derived from them.

Results and rows are keyed by a digest of all that they depend on. A stored one is therefore
never out of date, only no longer asked for, and storing one twice changes nothing.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ColumnElement, ForeignKey, Index, UniqueConstraint, false, func, text
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leaderboard.storage.models.base import Base, now
from leaderboard.storage.models.benchmarks import Dataset, GoldVersion, Phase, Split


class System(Base):
    __tablename__ = "systems"
    __table_args__ = (
        UniqueConstraint("dataset_id", "team_id", "name"),
        # SQL takes no two NULLs for equal, so systems without a team need an index of their own.
        Index(
            "uq_systems_without_team",
            "dataset_id",
            "name",
            unique=True,
            sqlite_where=text("team_id IS NULL"),
            postgresql_where=text("team_id IS NULL"),
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    name: Mapped[str]
    hidden: Mapped[bool] = mapped_column(default=False)
    unofficial: Mapped[bool] = mapped_column(default=False)  # Shown, but without a rank.
    fields: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    created_at: Mapped[datetime] = mapped_column(default=now)

    dataset: Mapped[Dataset] = relationship()
    baseline: Mapped["Baseline | None"] = relationship(cascade="all, delete-orphan")

    @property
    def kind(self) -> str:
        return self.baseline.kind if self.baseline else "entry"


class Baseline(Base):
    """What makes a system a baseline. Its runs stand on the boards of every phase."""

    __tablename__ = "baselines"

    system_id: Mapped[int] = mapped_column(
        ForeignKey("systems.id", ondelete="CASCADE"), primary_key=True
    )
    kind: Mapped[str]
    source: Mapped[str | None]
    # Split to metric to number.
    reported: Mapped[dict[str, dict[str, float]]] = mapped_column(JSON, default=dict)
    standard_errors: Mapped[dict[str, dict[str, float]]] = mapped_column(JSON, default=dict)
    declared: Mapped[bool] = mapped_column(default=False)  # By the benchmark file.
    ablation_of: Mapped[str | None]  # The name of the full system, as a board writes it.


class Variant(Base):
    """A system with one set of params: one row of a board, whose id this is."""

    __tablename__ = "variants"
    __table_args__ = (UniqueConstraint("system_id", "params_key"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    system_id: Mapped[int] = mapped_column(ForeignKey("systems.id", ondelete="CASCADE"))
    params: Mapped[dict[str, Any]] = mapped_column(default=dict)
    params_key: Mapped[str]  # A digest, since JSON columns cannot be compared.

    system: Mapped[System] = relationship()


class Submission(Base):
    __tablename__ = "submissions"

    id: Mapped[int] = mapped_column(primary_key=True)
    variant_id: Mapped[int] = mapped_column(
        ForeignKey("variants.id", ondelete="CASCADE"), index=True
    )
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id"), index=True)
    phase_id: Mapped[int | None] = mapped_column(ForeignKey("phases.id"))
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    received_at: Mapped[datetime] = mapped_column(default=now)

    resent_at: Mapped[datetime | None]  # When a retry or a selection made it the last again.
    file_name: Mapped[str]
    blob: Mapped[str] = mapped_column(ForeignKey("blobs.sha256"))
    # The gold and the reading options that the file was admitted under.
    gold_version_id: Mapped[int] = mapped_column(ForeignKey("gold_versions.id"))
    layout: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notices: Mapped[list[str]] = mapped_column(default=list)  # The repairs of reading it.

    seed: Mapped[int | None]
    fold: Mapped[str | None]
    repeat: Mapped[int | None]
    curve: Mapped[str | None]  # The param that a learning curve varies; such runs make no row.

    tags: Mapped[list[str]] = mapped_column(default=list)
    note: Mapped[str | None]
    link: Mapped[str | None]
    commit: Mapped[str | None]
    run_seconds: Mapped[float | None]
    memory_mb: Mapped[float | None]

    status: Mapped[str] = mapped_column(default="queued")  # Or "running", "scored" or "failed".
    error: Mapped[str | None]
    declared: Mapped[bool] = mapped_column(default=False)  # A baseline's run, from `add`.
    # An organiser's own entry in a phase, and not one sent for a team.
    by_organiser: Mapped[bool] = mapped_column(default=False, server_default=false())
    hidden: Mapped[bool] = mapped_column(default=False)
    withdrawn_at: Mapped[datetime | None]
    # Whether the ladder shows its score. Decided once: a second try would tell the team more.
    climbed: Mapped[bool | None]

    variant: Mapped[Variant] = relationship()
    split: Mapped[Split] = relationship()
    phase: Mapped[Phase | None] = relationship()
    gold_version: Mapped[GoldVersion] = relationship()

    @hybrid_property
    def sent_at(self) -> datetime:
        """Decides which file is the last. Quotas and deadlines go by `received_at`."""
        return self.resent_at or self.received_at

    @sent_at.inplace.expression
    @classmethod
    def _sent_at(cls) -> ColumnElement[datetime]:
        return func.coalesce(cls.resent_at, cls.received_at)


class Selection(Base):
    """A row that a team chose to stand for it in its system's track, which may yet change."""

    __tablename__ = "selections"

    phase_id: Mapped[int] = mapped_column(
        ForeignKey("phases.id", ondelete="CASCADE"), primary_key=True
    )
    dataset_id: Mapped[int] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True
    )
    team_id: Mapped[int] = mapped_column(
        ForeignKey("teams.id", ondelete="CASCADE"), primary_key=True
    )
    variant_id: Mapped[int] = mapped_column(
        ForeignKey("variants.id", ondelete="CASCADE"), primary_key=True
    )


class RefusalCount(Base):
    """How many files of participants were refused for one cause. Nothing of a file is kept."""

    __tablename__ = "refusal_counts"

    benchmark_id: Mapped[int] = mapped_column(
        ForeignKey("benchmarks.id", ondelete="CASCADE"), primary_key=True
    )
    cause: Mapped[str] = mapped_column(primary_key=True)
    files: Mapped[int]


class StoredReading(Base):
    """What a file meant when it was admitted. Unlike a result, it is never made again."""

    __tablename__ = "readings"

    key: Mapped[str] = mapped_column(primary_key=True)
    blob: Mapped[str] = mapped_column(ForeignKey("blobs.sha256", ondelete="CASCADE"), index=True)
    line: Mapped[str]  # Which columns were taken, and how rows were matched.
    data: Mapped[bytes] = mapped_column(deferred=True)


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
    """One row's intervals and its tests against every baseline: a `ScoredRow`."""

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
    contrastive_ids: Mapped[list[Any] | None]  # Those of them that do not stand for their team.
    board: Mapped[dict[str, Any]] = mapped_column(deferred=True)
