"""Stored files in, the pure evaluation's answers out. Never call this in a write transaction."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.evaluation.board import PairMemory, ScoredRow
from leaderboard.evaluation.design import METHOD_VERSION, Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import as_admitted, read_gold_again
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.schema import Row
from leaderboard.formats.limits import Room, within
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.predictions import Predictions
from leaderboard.services.core.cache import Recent
from leaderboard.services.scoring.config import Run, RunFile, ScoringConfig, StoredGold
from leaderboard.services.scoring.kept import LastResults
from leaderboard.services.scoring.readings import PARSED, Readings
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import StoredResult, StoredRow
from leaderboard.tasks.program.run import limited_by

Item = TypeVar("Item")

_KEYS_PER_QUERY = 2000  # Well below either database's limit on parameters.
_MOST_LAST_ROWS = 4096  # They take about 25 kB each.
_GOLDS: Recent[Gold] = Recent(8)
_EVALUATIONS: Recent[Evaluation] = Recent(8)
_LAST_ROWS: Recent[dict[str, ScoredRow]] = Recent(4)  # By split, as it was last ranked here.
_PAIRS: Recent[PairMemory] = Recent(8)


class UnreadableGoldError(InputError):
    """Its words are public, so they quote nothing of the gold."""


@dataclass(frozen=True)
class SplitScorer:
    """Loads a split's results and scored rows where they are stored, and computes the others.

    It keeps both by their keys, so that an attempt that lost a race is cheap to repeat.
    """

    database: Database
    config: ScoringConfig
    split_id: int | None = None  # None: take no result from the database.
    unstored: Mapping[str, bytes] = field(default_factory=dict)  # By blob, and not yet admitted.
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    rows: dict[str, ScoredRow] = field(default_factory=dict)
    readings: dict[str, dict[str, object]] = field(default_factory=dict)  # Not stored yet.
    ranked_id: int | None = None  # Without `split_id`: the split whose last results may stand in.
    room: Room | None = None  # For an upload. It binds no gold, and no file that is stored.

    def evaluation(self, part: str | None = None) -> Evaluation:
        def make() -> Evaluation:
            if part is not None:
                return self.evaluation().part(part)
            config = self.config
            train = self.gold(config.train) if config.train else None
            _check_plugins(config.design)
            return Evaluation(config.design, self.gold(config.gold), config.gold.options, train)

        return _EVALUATIONS.get((self.config.key, self.config.gold.fingerprint, part), make)

    def gold(self, stored: StoredGold) -> Gold:
        task = self.config.design.task

        def make() -> Gold:
            files = [(role, self._file(name, blob)) for role, name, blob in stored.files]
            return read_gold_again(task, gold_files(files), stored.options, stored.fingerprint)

        try:
            return _GOLDS.get((task, stored.key, stored.fingerprint), make)
        except InputError as error:
            if stored != self.config.gold and stored != self.config.train:
                return self.gold(self.config.gold)  # It was added again, for this very reason.
            raise UnreadableGoldError(
                "This version cannot read the stored gold as it is, so nothing is scored. "
                "An organiser can add the benchmark again, which says what it needs."
            ) from error

    def read(self, file: RunFile) -> Predictions:
        evaluation = self.evaluation()
        admitted = (
            evaluation.gold if file.admitted == self.config.gold else self.gold(file.admitted)
        )
        load = partial(self._file, file.name, file.blob)
        readings = Readings(self.database, self.readings)
        with within(self.room):
            return readings.predictions(evaluation, file, admitted, load)

    def fit(self, file: RunFile, golds: Mapping[int, StoredGold]) -> tuple[int, Predictions]:
        """The first of `admissible_golds` that the file fits, and what it is read as.

        Participants may still hold the inputs that were handed out before a correction.
        """
        current, *earlier = golds
        try:
            return current, self.read(file)
        except InputError:
            dropped = f"{file.name}: ignored the items that a correction has dropped."
            for version_id in earlier:
                then = replace(self, config=replace(self.config, gold=golds[version_id]))
                with suppress(InputError):
                    as_admitted(self.gold(golds[version_id]), self.gold(self.config.gold))
                    read = then.read(replace(file, admitted=golds[version_id]))
                    return version_id, replace(read, notices=(*read.notices, dropped))
            raise

    def measure(self, run: Run) -> None:
        """Add the run's result on every part to `results`."""
        if not self._has(run):
            self._add(run, self._measured([self.read(file) for file in run]))

    def remeasure(self, run: Run, strict: bool = False) -> None:
        """As `measure`, for a run that stands on a board, and must stay there whatever happens.

        If `strict`, a metric may still refuse what was read.
        """
        if self._has(run):
            return None
        evaluation, fresh, read = self.evaluation(), {}, None
        keys = {file.reading_key(self.config.design.task) for file in run}
        try:
            read = [self.read(file) for file in run]
            fresh = self._measured(read)
        except InputError:
            if strict and read:
                raise
        split_id = self.ranked_id or self.split_id
        if split_id is None or (fresh and not keys & self.readings.keys()):
            return self._add(run, fresh) if fresh else self.measure(run)
        last = LastResults(self.database, split_id, self.config, run)
        if not fresh or any(last.contradict(evaluation, *each) for each in fresh.items()):
            fresh = {part: last.keep(evaluation, part) for part in self.config.parts}
            for key in keys:
                self.readings.pop(key, None)
        return self._add(run, fresh)

    def _has(self, run: Run) -> bool:
        return all(self.config.result_key(run, part) in self.results for part in self.config.parts)

    def _measured(self, files: Sequence[Predictions]) -> dict[str | None, RunStats]:
        measured = {}
        for part in self.config.parts:
            # Under the job's time, so that a slow program loses its interval and not its score.
            with limited_by(self.database.settings, share=0.9 / len(self.config.parts)):
                measured[part] = self.evaluation(part).measure(*files)
        return measured

    def _add(self, run: Run, measured: Mapping[str | None, RunStats]) -> None:
        for part, stats in measured.items():
            self.results[self.config.result_key(run, part)] = {
                "gold_version": self.config.gold_version,
                "method_version": METHOD_VERSION,
                "scores": stats.values,
                "measurement": stats.to_bytes(),
            }

    def run_stats(self, runs: Sequence[Run], part: str | None) -> list[RunStats]:
        keys = [self.config.result_key(run, part) for run in runs]
        wanted = [key for key in keys if key not in self.results]
        stored = dict(self._stored(StoredResult, wanted, StoredResult.measurement))
        for run, key in zip(runs, keys, strict=True):
            if key not in stored:
                self.remeasure(run)
                stored[key] = self.results[key]["measurement"]
        return [RunStats.from_bytes(stored[key]) for key in keys]

    def load_rows(self, keys: Sequence[str]) -> None:
        """Add those that are stored to `rows`."""
        last = self._last_rows()
        self.rows.update({key: row for key in keys if (row := last.get(key))})
        wanted = [key for key in keys if key not in self.rows]
        for key, row, profile in self._stored(StoredRow, wanted, StoredRow.row, StoredRow.profile):
            self.rows[key] = ScoredRow(cast(Row, row), profile)

    def remember_rows(self, stored: Set[str]) -> None:
        """Spare the next ranking from loading these again."""
        last = self._last_rows()
        rows = last | self.rows if len(stored) <= _MOST_LAST_ROWS else {}
        last.clear()
        last.update({key: row for key, row in rows.items() if key in stored})

    def pair_memory(self, *view: Hashable) -> PairMemory:
        """`view` tells the split's boards apart, so that each finds most of its rows again."""
        if self.split_id is None:
            return PairMemory()
        return _PAIRS.get((self.config.key, *view), PairMemory)

    def _last_rows(self) -> dict[str, ScoredRow]:
        if self.split_id is None:
            return {}
        return _LAST_ROWS.get((self.database, self.split_id), dict)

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
    return GoldFiles(
        by_role["gold"],
        by_role.get("inputs"),
        references,
        by_role.get("carried"),
        scorer=by_role.get("scorer"),
    )


def remember_gold(task: str, stored: StoredGold, gold: Gold) -> None:
    """Spare the next scorer from reading what the caller has just read."""
    _GOLDS.get((task, stored.key, stored.fingerprint), lambda: gold)


def clear_caches() -> None:
    for cache in (_GOLDS, _EVALUATIONS, _LAST_ROWS, _PAIRS, PARSED):
        cache.clear()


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


def admissible_golds(split: Split) -> dict[int, StoredGold]:
    """By version: the current gold, then the earlier ones that had more items, newest first."""
    by_size = {each.items: each for each in split.versions if each.items > split.gold.items}
    return {each.id: StoredGold.of(each) for each in [split.gold, *reversed(by_size.values())]}
