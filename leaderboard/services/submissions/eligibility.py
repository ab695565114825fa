"""Whether this sender may submit at this time: for which team, split and phase, and how often."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.errors import ForbiddenError, InputError, QuotaError
from leaderboard.services.core.access import (
    Access,
    Viewer,
    open_benchmark,
    require_confirmed,
    require_user,
)
from leaderboard.services.core.address import Address
from leaderboard.services.core.location import find_phase, likely_splits, only_split
from leaderboard.services.core.names import clean_name
from leaderboard.services.core.phases import (
    day_around,
    deadline_of,
    find_extension,
    open_phases,
    phases_of,
    write_time,
)
from leaderboard.services.core.systems import find_system
from leaderboard.services.core.teams import find_team
from leaderboard.services.submissions.fields import check_fields
from leaderboard.services.submissions.schema import QuotaData
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, Phase, Split
from leaderboard.storage.models.submissions import Submission, System, Variant


class ClosedError(ForbiddenError):
    code = "closed"


@dataclass(frozen=True)
class Destination:
    """Where a file would go."""

    split: Split
    team_id: int | None
    name: str
    system: System | None  # None until its first file.
    kind: str


def find_destination(access: Access, address: Address, upload: Upload, at: datetime) -> Destination:
    require_membership(access)
    dataset, name = access.dataset(address.dataset), clean_name(upload.system, "system's name")
    team_id = _team_of(access, dataset, name, upload)
    system = find_system(access.session, dataset, team_id, name)
    kind = upload.kind or (system.kind if system else "entry")
    if not access.role.is_organiser and (kind != "entry" or (system and system.baseline)):
        raise ForbiddenError(
            "Only an organiser may submit a baseline. Leave the kind out, and use a name that "
            "none of your team's baselines has."
        )
    if kind == "target":
        raise InputError("A target is a fixed number, not a file. Add it with `leaderboard add`.")
    address = replace(
        address, split=upload.split or address.split, phase=upload.phase or address.phase
    )
    splits = likely_splits(access, address, team_id, at)
    if len(splits) > 1 and not access.role.is_organiser:
        # With every phase shut, it is no use asking which split was meant.
        phases = [phase for split in splits for phase in phases_of(split)]
        if phases and not any(open_phases(access.session, s, team_id, at) for s in splits):
            raise _closed(access, phases, team_id, at)
    check_fields(access, system, kind, upload.fields)
    return Destination(only_split(splits), team_id, name, system, kind)


def find_open_phase(
    access: Access, destination: Destination, named: str | None, at: datetime
) -> Phase | None:
    """None for a baseline, which stands outside phases, and for a split that has none."""
    split, is_organiser = destination.split, access.role.is_organiser
    phases = [find_phase(access, split, named)] if named else phases_of(split)
    if destination.kind != "entry" or not access.benchmark.phases or (is_organiser and not phases):
        return None
    if not phases:
        raise ClosedError(f"The split {split.name} has no phase, so only organisers submit to it.")
    if is_organiser and named:
        return phases[0]
    for phase in open_phases(access.session, split, destination.team_id, at):
        if phase in phases:
            return phase
    raise _closed(access, phases, destination.team_id, at)


def require_membership(access: Access) -> None:
    if access.role.is_member:
        require_confirmed(access.session, access.viewer, access.benchmark)
        return
    require_user(access.viewer)
    name = access.benchmark.name
    if access.role.is_pending:
        raise ForbiddenError(f"Your request to join {name} is waiting for an organiser's approval.")
    terms = " and accept its terms" if access.benchmark.terms else ""
    raise ForbiddenError(f"You are not a member of {name}. Join it on its page{terms} first.")


def _team_of(access: Access, dataset: Dataset, name: str, upload: Upload) -> int | None:
    session, role = access.session, access.role
    if upload.team is not None and upload.team != role.team_name:
        if not role.is_organiser:
            raise ForbiddenError("Only an organiser may submit for another team.")
        return find_team(session, access.benchmark.id, upload.team).id
    if (
        role.is_organiser
        and not upload.team
        and not find_system(session, dataset, role.team_id, name)
    ):
        # Baselines belong to the benchmark, not to the team of whichever organiser sent them.
        shared = find_system(session, dataset, None, name)
        if upload.kind not in (None, "entry") or (shared and shared.baseline):
            return None
    return role.team_id


def _closed(access: Access, phases: list[Phase], team_id: int | None, at: datetime) -> ClosedError:
    facts = []
    ended = [
        (deadline, phase)
        for phase in phases
        if (deadline := deadline_of(phase, find_extension(access.session, phase, team_id)))
        and deadline <= at
    ]
    if ended:
        deadline, phase = max(ended, key=lambda pair: pair[0])
        facts.append(f"The phase {phase.name} closed at {write_time(deadline, phase.zone)}.")
    if upcoming := [phase for phase in phases if at < phase.opens_at]:
        phase = min(upcoming, key=lambda phase: phase.opens_at)
        facts.append(f"The phase {phase.name} opens at {write_time(phase.opens_at, phase.zone)}.")
    if access.role.is_organiser:
        facts.append("As an organiser, name the phase (--phase) to submit to it anyway.")
    elif not upcoming:
        facts.append("Only an organiser can extend your deadline.")
    return ClosedError(" ".join(facts))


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
        for split in access.benchmark.splits:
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
