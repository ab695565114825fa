"""Finding or making the system and the row that a file belongs to."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.services.core.cache import digest
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import System, Variant


def lock_dataset(session: Session, dataset_id: int) -> None:
    """Take turns over a dataset's systems and quotas. SQLite's one writer has its turn already."""
    session.execute(select(Dataset.id).filter_by(id=dataset_id).with_for_update(key_share=True))


def find_system(
    session: Session, dataset: Dataset, team_id: int | None, name: str
) -> System | None:
    return session.scalar(
        select(System).filter_by(dataset_id=dataset.id, team_id=team_id, name=name)
    )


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
