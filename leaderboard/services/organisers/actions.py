"""An organiser's acts on a running benchmark: release, extensions and unofficial entries."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.formats.problems import counted
from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core.access import Access, Viewer, open_as_organiser
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_act, require_reason
from leaderboard.services.core.phases import (
    find_extension,
    is_open,
    parse_time,
    phases_of,
    unreleased_up_to,
    write_time,
)
from leaderboard.services.core.systems import choose_system
from leaderboard.services.core.teams import find_team
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Extension, Phase, Split

MOST_EXTRA_FILES = 100_000


def release_phase(
    database: Database,
    viewer: Viewer,
    benchmark: str,
    phase_name: str,
    reason: str = "",
    anyway: bool = False,
) -> str:
    """Unseal a phase's results for good. Returns what was done, in a sentence."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        phase = _lock_phase(access, phase_name)
        if phase.released_at is not None:
            return f"The phase {phase.name} was released at {write_time(phase.released_at)}."
        if access.at < phase.opens_at:
            opens = write_time(phase.opens_at, phase.zone)
            raise ConflictError(f"The phase {phase.name} opens at {opens}. Release it after that.")
        why = kept_sealed(access, phase)
        if why and not anyway:
            raise ConflictError(f"{why} Release that first, or release this anyway (--anyway).")
        phase.released_at = access.at
        done = f"Released the phase {phase.name}." + (f" {why}" if why else "")
        if ended := _end_extensions(session, phase, access.at):
            done += f" That ends {counted(ended, 'extended deadline')}."
        if is_open(phase, access.at):
            done += " It has not closed, so it still takes submissions and shows their scores."
        record_act(access, "release", done, reason)
        return done


def kept_sealed(access: Access, phase: Phase) -> str | None:
    """Which earlier phases would keep a board of this one sealed after its release."""
    earlier = [
        other.name
        for split in _splits_of(access, phase)
        for other in unreleased_up_to(split, phase)
        if other is not phase and (split.gold.parts or other.feedback != "board")
    ]
    if not earlier:
        return None
    names = list(dict.fromkeys(earlier))
    which = f"phases {' and '.join(names)} are" if len(names) > 1 else f"phase {names[0]} is"
    return f"The results of {phase.name} stay sealed until the {which} released too."


def _splits_of(access: Access, phase: Phase) -> list[Split]:
    return [split for split in access.benchmark.splits if phase in phases_of(split)]


def extend_phase(
    database: Database,
    viewer: Viewer,
    benchmark: str,
    phase_name: str,
    team_name: str,
    *,
    closes: str | None = None,
    extra_files: int | None = None,
    reason: str,
) -> str:
    """Give one team a later deadline, or files on top of what it has, or take some of that back."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        require_reason(reason)
        if closes is None and extra_files is None:
            raise InputError("Give a later deadline, a number of extra files, or both.")
        phase = _lock_phase(access, phase_name)
        if phase.released_at is not None:
            raise ConflictError(
                f"The phase {phase.name} is released, so its results are known. "
                "Add a later phase for further entries."
            )
        team = find_team(session, access.benchmark.id, team_name)
        extension = find_extension(session, phase, team.id)
        extension = extension or Extension(phase_id=phase.id, team_id=team.id, extra_quota=0)
        grants = []
        if extra_files is not None:
            grants.append(_add_files(phase, extension, extra_files))
        if closes is not None:
            grants.append(_move_deadline(phase, extension, closes))
        session.add(extension)
        done = f"Gave {team.name} {' and '.join(grants)} in the phase {phase.name}."
        record_act(access, "extend", done, reason)
        # A team's deadline decides which of its files are marked as late.
        split_ids = mark_changed(session, _splits_of(access, phase) if closes else [])
    refresh_boards(database, split_ids)
    return done


def _lock_phase(access: Access, name: str) -> Phase:
    """Two organisers who act at once must each see what the other did."""
    phase = access.phase(name)
    access.session.refresh(phase, with_for_update=True)
    return phase


def _end_extensions(session: Session, phase: Phase, at: datetime) -> int:
    """Or one team could go on submitting, with everyone's results in view."""
    running = select(Extension).filter_by(phase_id=phase.id).where(Extension.closes_at > at)
    extensions = session.scalars(running).all()
    for extension in extensions:
        extension.closes_at = at
    return len(extensions)


def _add_files(phase: Phase, extension: Extension, count: int) -> str:
    if phase.total_quota is None and phase.daily_quota is None:
        raise InputError(f"The phase {phase.name} has no quota, so no team needs extra files.")
    granted = extension.extra_quota
    if not count or not -granted <= count <= MOST_EXTRA_FILES:
        back = f", or from -1 to -{granted} to take files back" if granted else ""
        raise InputError(
            f"Cannot add {count} files. Give a number from 1 to {MOST_EXTRA_FILES:,}{back}."
        )
    extension.extra_quota += count
    given = counted(count, "extra file") if count > 0 else f"{counted(-count, 'file')} fewer"
    return f"{given} ({extension.extra_quota} extra in all)" if granted else given


def _move_deadline(phase: Phase, extension: Extension, closes: str) -> str:
    if phase.closes_at is None:
        raise InputError(f"The phase {phase.name} has no deadline, so no team needs a later one.")
    closes_at = parse_time(closes)
    # Measured against the phase's own deadline, so that a mistyped extension can be taken back.
    if closes_at < phase.closes_at:
        usual = write_time(phase.closes_at, phase.zone)
        raise InputError(
            f"{closes} is before everyone's deadline, {usual}. Give a later time, or that one to "
            "take an extension back."
        )
    extension.closes_at = closes_at
    return f"time until {write_time(closes_at, phase.zone)}"


def mark_team(
    database: Database,
    viewer: Viewer,
    benchmark: str,
    team_name: str,
    *,
    unofficial: bool,
    reason: str,
) -> str:
    """Like `mark_entry`, for all that a team has sent and will send, to any dataset."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        require_reason(reason)
        team = find_team(session, access.benchmark.id, team_name)
        state = "unofficial" if unofficial else "official"
        if team.unofficial == unofficial:
            return f"The team {team.name} is {state} already."
        team.unofficial = unofficial
        done = f"Marked the team {team.name} as {state}."
        record_act(access, f"mark {state}", done, reason)
        split_ids = mark_changed(session, access.benchmark.splits)
    refresh_boards(database, split_ids)
    return done


def mark_entry(
    database: Database,
    viewer: Viewer,
    address: Address,
    system_name: str,
    team_name: str | None,
    *,
    unofficial: bool,
    reason: str,
) -> str:
    """Make an entry unofficial, or official again. Returns what was done, in a sentence."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, address.benchmark)
        require_reason(reason)
        dataset = access.dataset(address.dataset)
        refusal = f"{dataset.name} has no entry {system_name!r}."
        system = choose_system(
            access, dataset, system_name, team_name, lambda each: not each.baseline, refusal
        )
        state = "unofficial" if unofficial else "official"
        entry = f"{system.name} of {team_name}" if team_name else system.name
        if system.unofficial == unofficial:
            return f"{entry} is {state} already."
        system.unofficial = unofficial
        done = f"Marked {entry} as {state} on {dataset.name}."
        record_act(access, f"mark {state}", done, reason)
        split_ids = mark_changed(session, dataset.splits)
    refresh_boards(database, split_ids)
    return done
