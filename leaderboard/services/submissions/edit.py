"""Renaming a system, and hiding systems or runs from boards. Nothing is ever deleted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError, suggest
from leaderboard.services.boards.standings import mark_changed, refresh_standings
from leaderboard.services.core.access import Role, Viewer, require_user
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import clean_name
from leaderboard.services.core.teams import find_team
from leaderboard.services.core.visibility import Access, open_benchmark
from leaderboard.services.submissions.listing import open_submission
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import System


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
    refresh_standings(database, split_ids)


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
