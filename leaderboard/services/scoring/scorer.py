"""Stored files in, the pure evaluation's answers out. Never call this in a write transaction."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.evaluation import (
    METHOD_VERSION,
    Candidate,
    Design,
    Evaluation,
    Predictions,
    RunStats,
    ScoredRow,
    read_golds,
)
from leaderboard.evaluation.schema import Row
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.services.core.cache import Recent
from leaderboard.services.scoring.config import Run, RunFile, ScoringConfig, StoredGold
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import StoredResult, StoredRow

_GOLDS: Recent[Gold] = Recent(8)
_EVALUATIONS: Recent[Evaluation] = Recent(8)
_AUTOMATIC: Recent[list[tuple[Candidate, ScoredRow]]] = Recent(8)
# Admission reads a file to check it. Where the same process scores it, that reading serves again.
_PREDICTIONS: Recent[Predictions] = Recent(4)


@dataclass(frozen=True)
class SplitScorer:
    database: Database
    basis: ScoringConfig
    unstored: Mapping[str, bytes] = field(default_factory=dict)  # By blob, and not yet admitted.

    def evaluation(self, part: str | None = None) -> Evaluation:
        def make() -> Evaluation:
            if part is not None:
                return self.evaluation().part(part)
            basis = self.basis
            train = self.gold(basis.train) if basis.train else None
            _check_plugins(basis.design)
            return Evaluation(basis.design, self.gold(basis.gold), basis.gold.options, train)

        return _EVALUATIONS.get((self.basis.key, part), make)

    def gold(self, stored: StoredGold) -> Gold:
        task = self.basis.design.task

        def make() -> Gold:
            files = [(role, self._file(name, blob)) for role, name, blob in stored.files]
            return read_golds(task, {"": (gold_files(files), stored.options)})[""]

        return _GOLDS.get((task, stored.key), make)

    def read(self, file: RunFile) -> Predictions:
        def make() -> Predictions:
            is_current = file.admitted == self.basis.gold
            return self.evaluation().read(
                self._file(file.name, file.blob),
                layout=dict(file.layout),
                fold=file.fold,
                repeat=file.repeat,
                admitted=None if is_current else self.gold(file.admitted),
            )

        return _PREDICTIONS.get((self.basis.key, file.key), make)

    def measure(self, run: Run) -> dict[str | None, RunStats]:
        """On every part."""
        predictions = [self.read(file) for file in run]
        return {part: self.evaluation(part).measure(*predictions) for part in self.basis.parts}

    def automatic_rows(self, part: str | None) -> list[tuple[Candidate, ScoredRow]]:
        """The perfect row and the automatic baselines. Being in no table, their ids are < 0."""

        def make() -> list[tuple[Candidate, ScoredRow]]:
            evaluation = self.evaluation(part)
            rows = enumerate([evaluation.perfect(), *evaluation.automatic_baselines()], start=1)
            contenders = [replace(row, id=-number) for number, row in rows if row]
            return list(zip(contenders, evaluation.place(contenders, []), strict=True))

        return _AUTOMATIC.get((self.basis.key, part), make)

    def _file(self, name: str, blob: str) -> File:
        if blob in self.unstored:
            return File(name, self.unstored[blob])
        with self.database.read() as session:
            return File(name, load_blob(session, blob))


def _check_plugins(design: Design) -> None:
    """Scores by two definitions of a metric must never meet on one board."""
    installed = design.with_installed_plugins().plugins
    if changed := [each for each in installed if each not in design.plugins]:
        raise ConflictError(
            f"{' and '.join(changed)} is installed, but the board was scored with "
            f"{' and '.join(design.plugins)}. An administrator can add the benchmark again, which "
            "rescores it, or put the earlier version back."
        )


def gold_files(files: list[tuple[str, File]]) -> GoldFiles:
    by_role = dict(files)
    references = tuple(file for role, file in files if role == "reference")
    return GoldFiles(by_role["gold"], by_role.get("inputs"), references)


def remember_gold(task: str, stored: StoredGold, gold: Gold) -> None:
    """Spare the next scorer from reading what the caller has just read."""
    _GOLDS.get((task, stored.key), lambda: gold)


def clear_caches() -> None:
    for cache in (_GOLDS, _EVALUATIONS, _AUTOMATIC, _PREDICTIONS):
        cache.clear()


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


@dataclass(frozen=True)
class Reading:
    gold_version_id: int  # Of the gold that the file fits.
    notices: list[str]


@dataclass(frozen=True)
class Reader:
    """Made inside a transaction, and used outside it."""

    database: Database
    basis: ScoringConfig
    gold_version_id: int
    fuller: dict[int, StoredGold]  # The earlier versions that had more items, newest first.

    @classmethod
    def of(cls, database: Database, split: Split) -> "Reader":
        by_size = {each.items: each for each in split.versions if each.items > split.gold.items}
        fuller = {each.id: StoredGold.of(each) for each in reversed(by_size.values())}
        return cls(database, ScoringConfig.of(split), split.gold.id, fuller)

    def read(self, file: RunFile, data: bytes) -> Reading:
        """Participants may still hold the inputs that were handed out before a correction."""
        try:
            return Reading(self.gold_version_id, self._notices(self.basis, file, data))
        except InputError:
            dropped = f"{file.name}: ignored the items that a correction has dropped."
            for version_id, gold in self.fuller.items():
                with suppress(InputError):
                    then = replace(self.basis, gold=gold), replace(file, admitted=gold)
                    return Reading(version_id, [*self._notices(*then, data), dropped])
            raise

    def _notices(self, basis: ScoringConfig, file: RunFile, data: bytes) -> list[str]:
        return list(SplitScorer(self.database, basis, {file.blob: data}).read(file).notices)
