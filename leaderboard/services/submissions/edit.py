"""Withdrawing and selecting files, and renaming and hiding systems. Nothing is ever deleted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError, suggest
from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core.access import Access, Role, Viewer, open_benchmark, require_user
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_name
from leaderboard.services.core.phases import find_extension, is_open
from leaderboard.services.core.systems import lock_dataset
from leaderboard.services.core.teams import find_team
from leaderboard.services.submissions.eligibility import ClosedError
from leaderboard.services.submissions.queries import open_submission
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import Selection, Submission, System


def withdraw_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """The file is kept and still counts against the quota. One that it superseded stands again."""
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        if submission.withdrawn_at is None:
            submission.withdrawn_at = access.at
            _record_choice(access, submission, "withdraw", reason)
        changed = mark_changed(session, [submission.split])
    refresh_boards(database, changed)


def select_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """Let the submission's row, with all its runs, stand for its team."""
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        phase, system = submission.phase, submission.variant.system
        if phase is None or phase.counts != "selected" or system.team_id is None:
            raise ConflictError("Teams do not select here: the phase decides which system counts.")
        if submission.withdrawn_at or submission.status == "failed" or submission.curve:
            raise ConflictError(f"Submission {submission.id} makes no row. Select another one.")
        selection = Selection(
            phase_id=phase.id,
            dataset_id=system.dataset_id,
            team_id=system.team_id,
            variant_id=submission.variant_id,
        )
        session.merge(selection)
        _record_choice(access, submission, "select", reason)
        changed = mark_changed(session, [submission.split])
    refresh_boards(database, changed)


def _open_for_change(
    session: Session, viewer: Viewer, submission_id: int
) -> tuple[Access, Submission]:
    """After the deadline only organisers may, or a team could choose with hindsight."""
    access, submission = open_submission(session, viewer, submission_id)
    phase, system = submission.phase, submission.variant.system
    lock_dataset(session, system.dataset_id)
    if access.role.is_organiser:
        return access, submission
    require_user(viewer)
    if not access.owns(system) or system.baseline:
        raise ForbiddenError("Only its team and the organisers may change an entry.")
    if phase and not is_open(phase, access.at, find_extension(session, phase, system.team_id)):
        raise ClosedError(f"The phase {phase.name} has closed. Ask an organiser to do this.")
    return access, submission


def _record_choice(access: Access, submission: Submission, action: str, reason: str) -> None:
    detail = f"Submission {submission.id}: {submission.variant.system.name}."
    record_event(access.session, access.viewer, access.benchmark.id, action, reason, detail)


def may_tidy(role: Role, has_phases: bool) -> bool:
    """In a competition a team could otherwise hide its worst seeds, even after the deadline."""
    return role.is_organiser or (role.is_member and not has_phases)


def rename_system(
    database: Database,
    viewer: Viewer,
    address: Address,
    name: str,
    new_name: str,
    team: str | None = None,
) -> None:
    new_name = clean_name(new_name, "system name")
    with _tidying(database, viewer, address) as (access, dataset):
        system = _find_system(access, dataset, name, team)
        if system.baseline and system.baseline.declared:
            raise ConflictError(
                f"The baseline {name!r} is named where the benchmark is described, and adding "
                "that again would bring it back. Rename it there."
            )
        taken = select(System).filter_by(
            dataset_id=dataset.id, team_id=system.team_id, name=new_name
        )
        if access.session.scalar(taken) not in (None, system):
            raise ConflictError(
                f"{dataset.name} already has a system {new_name!r}. Choose another name."
            )
        system.name = new_name
        _record(access, "rename", f"Renamed the system {name} of {dataset.name} to {new_name}.")


def hide_system(
    database: Database,
    viewer: Viewer,
    address: Address,
    name: str,
    team: str | None = None,
    *,
    hidden: bool = True,
) -> None:
    with _tidying(database, viewer, address) as (access, dataset):
        _find_system(access, dataset, name, team).hidden = hidden
        _record(access, "hide" if hidden else "unhide", f"The system {name} of {dataset.name}.")


def hide_runs(
    database: Database, viewer: Viewer, address: Address, ids: Sequence[int], *, hidden: bool = True
) -> None:
    with _tidying(database, viewer, address) as (access, dataset):
        for run_id in ids:
            _, run = open_submission(access.session, viewer, run_id)
            if run.split.dataset_id != dataset.id or not access.answers_for(run.variant.system):
                raise NotFoundError(
                    f"You have no run {run_id} on {dataset.name}. The list of runs shows their ids."
                )
            run.hidden = hidden
            if not hidden:  # Or the run would stay out of sight with its system.
                run.variant.system.hidden = False
            _record(
                access, "hide" if hidden else "unhide", f"Submission {run_id} to {dataset.name}."
            )


@contextmanager
def _tidying(
    database: Database, viewer: Viewer, address: Address
) -> Iterator[tuple[Access, Dataset]]:
    with database.write() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        if not may_tidy(access.role, bool(access.benchmark.phases)):
            require_user(viewer)
            raise ForbiddenError(
                "Only organisers may rename or hide, or a system's team where there are no phases."
            )
        dataset = access.dataset(address.dataset)
        # Marking first locks the splits, so that two renames cannot both find a name free.
        split_ids = mark_changed(session, dataset.splits)
        yield access, dataset
    refresh_boards(database, split_ids)


def _find_system(access: Access, dataset: Dataset, name: str, team: str | None) -> System:
    query = select(System).filter_by(dataset_id=dataset.id)
    if team is not None:
        query = query.filter_by(team_id=find_team(access.session, access.benchmark.id, team).id)
    own = [system for system in access.session.scalars(query) if access.answers_for(system)]
    named = [system for system in own if system.name == name]
    if not named:
        remedy = suggest(name, (system.name for system in own))
        raise NotFoundError(f"You have no system {name!r} on {dataset.name}. {remedy}")
    if len(named) == 1:
        return named[0]
    # Without a team, the name means the system that has none.
    if teamless := next((system for system in named if system.team_id is None), None):
        return teamless
    raise InputError(f"{len(named)} teams have a system {name!r}. Say which team (--team).")


def _record(access: Access, action: str, detail: str) -> None:
    record_event(access.session, access.viewer, access.benchmark.id, action, detail=detail)
