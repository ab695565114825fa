"""Whether this sender may submit at this time, and for which team, split and phase."""

from dataclasses import dataclass, replace
from datetime import datetime

from leaderboard.errors import ForbiddenError, InputError
from leaderboard.services.core.access import require_user
from leaderboard.services.core.address import Address
from leaderboard.services.core.location import find_phase, likely_splits, only_split
from leaderboard.services.core.names import clean_name
from leaderboard.services.core.phases import (
    deadline_of,
    find_extension,
    open_phases,
    phases_of,
    write_time,
)
from leaderboard.services.core.systems import find_system
from leaderboard.services.core.teams import find_team
from leaderboard.services.core.visibility import Access
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.models.benchmarks import Dataset, Phase, Split
from leaderboard.storage.models.submissions import System


class ClosedError(ForbiddenError):
    code = "closed"


@dataclass(frozen=True)
class Entry:
    """Where a file would go."""

    split: Split
    team_id: int | None
    name: str
    system: System | None  # None until its first file.
    kind: str


def find_entry(access: Access, address: Address, upload: Upload, at: datetime) -> Entry:
    _require_membership(access)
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
    return Entry(only_split(splits), team_id, name, system, kind)


def find_open_phase(access: Access, entry: Entry, named: str | None, at: datetime) -> Phase | None:
    """None for a baseline, which stands outside phases, and for a split that has none."""
    split, is_organiser = entry.split, access.role.is_organiser
    phases = [find_phase(access, split, named)] if named else phases_of(split)
    if entry.kind != "entry" or not access.benchmark.phases or (is_organiser and not phases):
        return None
    if not phases:
        raise ClosedError(f"The split {split.name} has no phase, so only organisers submit to it.")
    if is_organiser and named:
        return phases[0]
    for phase in open_phases(access.session, split, entry.team_id, at):
        if phase in phases:
            return phase
    raise _closed(access, phases, entry.team_id, at)


def _require_membership(access: Access) -> None:
    if access.role.is_member:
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
