"""Stored files in, the pure evaluation's answers out. Never call this in a write transaction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from leaderboard.errors import ConflictError
from leaderboard.evaluation import (
    Candidate,
    Design,
    Evaluation,
    Predictions,
    RunStats,
    ScoredRow,
    read_golds,
)
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.services.core.cache import Recent
from leaderboard.services.scoring.config import Run, RunFile, ScoringConfig, StoredGold
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database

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


def forget_readings() -> None:
    for cache in (_GOLDS, _EVALUATIONS, _AUTOMATIC, _PREDICTIONS):
        cache.clear()
