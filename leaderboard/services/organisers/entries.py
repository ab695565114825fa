"""Entries that stand on the board without a rank: late, say, or an organiser's own."""

from sqlalchemy import select

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.services.boards.standings import mark_changed, refresh_standings
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import open_as_organiser, record_event, require_reason
from leaderboard.services.core.teams import find_team
from leaderboard.services.core.visibility import Access
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import System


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
        system = _find_entry(access, dataset, system_name, team_name)
        state = "unofficial" if unofficial else "official"
        entry = f"{system.name} of {team_name}" if team_name else system.name
        if system.unofficial == unofficial:
            return f"{entry} is {state} already."
        system.unofficial = unofficial
        done = f"Marked {entry} as {state} on {dataset.name}."
        record_event(session, viewer, access.benchmark.id, f"mark {state}", reason, done)
        split_ids = mark_changed(session, dataset.splits)
    refresh_standings(database, split_ids)
    return done


def _find_entry(access: Access, dataset: Dataset, name: str, team_name: str | None) -> System:
    query = select(System).filter_by(dataset_id=dataset.id).where(~System.baseline.has())
    if team_name is not None:
        query = query.filter_by(
            team_id=find_team(access.session, dataset.benchmark_id, team_name).id
        )
    entries = access.session.scalars(query).all()
    named = [entry for entry in entries if entry.name == name]
    if not named:
        remedy = suggest(name, [entry.name for entry in entries])
        raise NotFoundError(f"{dataset.name} has no entry {name!r}. {remedy}")
    if len(named) == 1:
        return named[0]
    for entry in named:
        if entry.team_id is None:  # There is no other way to name this one.
            return entry
    raise InputError(f"{len(named)} teams have a system named {name!r}. Say which (--team).")
