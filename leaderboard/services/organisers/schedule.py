"""Changes to a phase that has been announced: more for one team, and the release for all."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.formats.problems import counted
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.audit import open_as_organiser, record_event, require_reason
from leaderboard.services.core.phases import find_extension, is_open, parse_time, write_time
from leaderboard.services.core.teams import find_team
from leaderboard.services.core.visibility import Access
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Extension, Phase

MOST_EXTRA_FILES = 100_000


def release_phase(
    database: Database, viewer: Viewer, benchmark: str, phase_name: str, reason: str = ""
) -> str:
    """Unseal a phase's results for good. Returns what was done, in a sentence."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        phase = _lock_phase(session, access, phase_name)
        if phase.released_at is not None:
            return f"The phase {phase.name} was released at {write_time(phase.released_at)}."
        if access.at < phase.opens_at:
            opens = write_time(phase.opens_at, phase.zone)
            raise ConflictError(f"The phase {phase.name} opens at {opens}. Release it after that.")
        phase.released_at = access.at
        done = f"Released the phase {phase.name}."
        if ended := _end_extensions(session, phase, access.at):
            done += f" That ends {counted(ended, 'extended deadline')}."
        if is_open(phase, access.at):
            done += " It has not closed, so it still takes submissions and shows their scores."
        record_event(session, viewer, access.benchmark.id, "release", reason, done)
        return done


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
    """Give one team a later deadline, or files on top of what it has, or both."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        require_reason(reason)
        if closes is None and extra_files is None:
            raise InputError("Give a later deadline, a number of extra files, or both.")
        phase = _lock_phase(session, access, phase_name)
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
        record_event(session, viewer, access.benchmark.id, "extend", reason, done)
        return done


def _lock_phase(session: Session, access: Access, name: str) -> Phase:
    """Two organisers who act at once must each see what the other did."""
    phase = access.phase(name)
    session.refresh(phase, with_for_update=True)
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
    if not 1 <= count <= MOST_EXTRA_FILES:
        raise InputError(f"Cannot add {count} files. Give a number from 1 to {MOST_EXTRA_FILES:,}.")
    extension.extra_quota += count
    return counted(count, "extra file")


def _move_deadline(phase: Phase, extension: Extension, closes: str) -> str:
    if phase.closes_at is None:
        raise InputError(f"The phase {phase.name} has no deadline, so no team needs a later one.")
    closes_at = parse_time(closes)
    # Measured against the phase's own deadline, so that a mistyped extension can be taken back.
    if closes_at < phase.closes_at:
        usual = write_time(phase.closes_at, phase.zone)
        raise InputError(f"{closes} is before everyone's deadline, {usual}. Give a later time.")
    extension.closes_at = closes_at
    return f"time until {write_time(closes_at, phase.zone)}"
