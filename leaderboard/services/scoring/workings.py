"""A split's results and comparisons: loaded where they are stored, computed where they are not."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from leaderboard.evaluation import METHOD_VERSION, RunStats, ScoredRow
from leaderboard.evaluation.schema import Row
from leaderboard.services.scoring.config import Run
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.storage.database import Database
from leaderboard.storage.models.results import StoredResult, StoredRow

Item = TypeVar("Item")
_KEYS_PER_QUERY = 2000  # Well below either database's limit on parameters.


@dataclass
class Workings:
    """What it has computed it keeps, so that an attempt that lost a race is cheap to repeat."""

    database: Database
    split_id: int | None  # None: take nothing from the database.
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    placings: dict[str, ScoredRow] = field(default_factory=dict)

    def measure(self, scorer: SplitScorer, run: Run) -> None:
        basis = scorer.basis
        if all(basis.result_key(run, part) in self.results for part in basis.parts):
            return
        for part, measurement in scorer.measure(run).items():
            self.results[basis.result_key(run, part)] = {
                "gold_version": basis.gold_version,
                "method_version": METHOD_VERSION,
                "scores": measurement.values,
                "measurement": measurement.to_bytes(),
            }

    def measurements(
        self, scorer: SplitScorer, runs: Sequence[Run], part: str | None
    ) -> list[RunStats]:
        keys = [scorer.basis.result_key(run, part) for run in runs]
        wanted = [key for key in keys if key not in self.results]
        stored = dict(self._stored(StoredResult, wanted, StoredResult.measurement))
        for run, key in zip(runs, keys, strict=True):
            if key not in stored:
                self.measure(scorer, run)
                stored[key] = self.results[key]["measurement"]
        return [RunStats.from_bytes(stored[key]) for key in keys]

    def load_placings(self, keys: Sequence[str]) -> None:
        wanted = [key for key in keys if key not in self.placings]
        for key, row, profile in self._stored(StoredRow, wanted, StoredRow.row, StoredRow.profile):
            self.placings[key] = ScoredRow(cast(Row, row), profile)

    def _stored(
        self, table: type[StoredResult | StoredRow], keys: Sequence[str], *columns: Any
    ) -> list[Any]:
        if self.split_id is None or not keys:
            return []
        query = select(table.key, *columns).filter_by(split_id=self.split_id)
        with self.database.read() as session:
            return [
                tuple(row)
                for some in in_batches(keys, _KEYS_PER_QUERY)
                for row in session.execute(query.where(table.key.in_(some)))
            ]


def stored_keys(session: Session, table: type[StoredResult | StoredRow], split_id: int) -> set[str]:
    return set(session.scalars(select(table.key).filter_by(split_id=split_id)))


def store_rows(
    session: Session,
    table: type[StoredResult | StoredRow],
    split_id: int,
    rows: Mapping[str, Mapping[str, Any]],
    keep_only: Set[str] | None = None,
) -> None:
    """Add the rows that are new, and drop all but `keep_only`. The split must be locked."""
    stored = stored_keys(session, table, split_id)
    new = rows.keys() - stored
    if keep_only is not None:
        new &= keep_only
        for some in in_batches(list(stored - keep_only), _KEYS_PER_QUERY):
            session.execute(delete(table).filter_by(split_id=split_id).where(table.key.in_(some)))
    if new:
        session.execute(insert(table), [{"split_id": split_id, "key": k, **rows[k]} for k in new])


def in_batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
