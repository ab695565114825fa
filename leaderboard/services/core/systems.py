"""Finding or making the system and the row that a file belongs to."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.services.core.access import Access
from leaderboard.services.core.cache import digest
from leaderboard.services.core.teams import find_team
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import System, Variant


def lock_datasets(session: Session, *ids: int) -> None:
    """Take turns over their systems and quotas. SQLite's one writer has its turn already."""
    # In order, so that two callers cannot deadlock.
    wanted = select(Dataset.id).where(Dataset.id.in_(ids)).order_by(Dataset.id)
    session.execute(wanted.with_for_update(key_share=True))


def find_system(
    session: Session, dataset: Dataset, team_id: int | None, name: str
) -> System | None:
    return session.scalar(
        select(System).filter_by(dataset_id=dataset.id, team_id=team_id, name=name)
    )


def choose_system(
    access: Access,
    dataset: Dataset,
    name: str,
    team: str | None,
    among: Callable[[System], bool],
    refusal: str,
) -> System:
    """The system that someone means by a name. Without a team, that which has none comes first."""
    query = select(System).filter_by(dataset_id=dataset.id).options(joinedload(System.baseline))
    if team is not None:
        query = query.filter_by(team_id=find_team(access.session, dataset.benchmark_id, team).id)
    systems = list(filter(among, access.session.scalars(query.order_by(System.id))))
    named = [system for system in systems if system.name == name]
    if not named:
        raise NotFoundError(f"{refusal} {suggest(name, (system.name for system in systems))}")
    meant = [system for system in named if system.team_id is None] or named
    if len(meant) > 1:
        raise InputError(f"{len(named)} teams have a system {name!r}. Say which team (--team).")
    return meant[0]


def find_variant(session: Session, system: System, params: Mapping[str, Any]) -> Variant | None:
    key = digest(canonical_params(params))
    return session.scalar(select(Variant).filter_by(system_id=system.id, params_key=key))


def ensure_system(session: Session, dataset: Dataset, team_id: int | None, name: str) -> System:
    system = find_system(session, dataset, team_id, name)
    if system is None:
        system = System(dataset_id=dataset.id, team_id=team_id, name=name)
        session.add(system)
        session.flush()
    return system


def ensure_variant(session: Session, system: System, params: Mapping[str, Any]) -> Variant:
    variant = find_variant(session, system, params)
    if variant is None:
        params = canonical_params(params)
        variant = Variant(system=system, params=params, params_key=digest(params))
        session.add(variant)
        session.flush()
    return variant


def canonical_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """Sorted, and with 1.0 as 1, so that one setting makes one row however it was written."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    return dict(sorted(json.loads(json.dumps(dict(params)), parse_float=number).items()))
