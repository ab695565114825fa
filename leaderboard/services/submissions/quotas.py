"""How many files a team has left. Every admitted file counts, unless we failed to score it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.errors import QuotaError
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.phases import (
    day_around,
    deadline_of,
    find_extension,
    open_phases,
    write_time,
)
from leaderboard.services.core.visibility import Access, open_benchmark
from leaderboard.services.submissions.schema import QuotaData
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Phase, Split
from leaderboard.storage.models.submissions import Submission, System, Variant


@dataclass(frozen=True)
class Allowance:
    """None stands for no limit."""

    dataset: str
    split: str
    phase: str | None = None
    closes_at: datetime | None = None
    used: int = 0
    total_left: int | None = None
    daily_left: int | None = None
    resets_at: datetime | None = None


def list_allowances(database: Database, viewer: Viewer, benchmark: str) -> list[Allowance]:
    """Where the viewer may submit now, and how often."""
    with database.read() as session:
        access = open_benchmark(session, viewer, benchmark)
        if not access.role.is_member:
            return []
        team_id, allowances = access.role.team_id, []
        for split in (split for dataset in access.benchmark.datasets for split in dataset.splits):
            phases = open_phases(session, split, team_id, access.at)
            allowances += [allowance_of(session, split, p, team_id, access.at) for p in phases]
            if not access.benchmark.phases:
                allowances.append(Allowance(split.dataset.name, split.name))
        return allowances


def allowance_of(
    session: Session, split: Split, phase: Phase, team_id: int | None, at: datetime
) -> Allowance:
    extension = find_extension(session, phase, team_id)
    extra = extension.extra_quota if extension else 0
    midnight, next_midnight = day_around(at, phase.zone)
    is_today = (Submission.received_at >= midnight) & (Submission.received_at < next_midnight)
    used, today = session.execute(
        select(func.count(), func.count().filter(is_today))
        .select_from(Submission)
        .join(Variant)
        .join(System)
        .where(Submission.split_id == split.id, Submission.phase_id == phase.id)
        .where(System.team_id == team_id, Submission.status != "failed")
    ).one()

    def left(quota: int | None, spent: int) -> int | None:
        return None if quota is None else max(quota + extra - spent, 0)

    return Allowance(
        dataset=split.dataset.name,
        split=split.name,
        phase=phase.name,
        closes_at=deadline_of(phase, extension),
        used=used,
        total_left=left(phase.total_quota, used),
        daily_left=left(phase.daily_quota, today),
        resets_at=None if phase.daily_quota is None else next_midnight,
    )


def describe_quota(access: Access, submission: Submission) -> QuotaData | None:
    """What is left to the viewer where they sent this file, if they may send more there."""
    session, team_id = access.session, access.role.team_id
    split, phase = submission.split, submission.phase
    is_bound = access.owns(submission.variant.system) and not access.role.is_organiser
    if not (is_bound and phase and phase in open_phases(session, split, team_id, access.at)):
        return None
    left = allowance_of(session, split, phase, team_id, access.at)
    resets_at = left.resets_at.isoformat() if left.resets_at else None
    return QuotaData(total_left=left.total_left, daily_left=left.daily_left, resets_at=resets_at)


def require_quota(
    session: Session, split: Split, phase: Phase, team_id: int | None, at: datetime
) -> None:
    allowance = allowance_of(session, split, phase, team_id, at)
    where = f"for {allowance.dataset} in the phase {phase.name}"
    if allowance.total_left == 0:
        raise QuotaError(
            f"Your team has used its whole quota {where} ({allowance.used} submitted). "
            "Only an organiser can extend it."
        )
    if allowance.daily_left == 0 and allowance.resets_at:
        raise QuotaError(
            f"Your team has used today's quota {where}. "
            f"It resets at {write_time(allowance.resets_at, phase.zone)}."
        )
