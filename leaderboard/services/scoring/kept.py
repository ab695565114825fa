"""What stands in for the result of a stored run that cannot be scored as it was admitted.

The first format stored no readings, so its files depend on readers that have changed since.
"""

import math
from dataclasses import replace

import numpy as np
from sqlalchemy import select

from leaderboard.evaluation.design import METHOD_VERSION
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import fingerprint
from leaderboard.evaluation.measure import MetricStats, RunStats
from leaderboard.inference.resampling import Jackknife
from leaderboard.services.scoring.config import Run, ScoringConfig, result_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import StoredResult


class LastResults:
    """A run's results as its split was last ranked, by part."""

    def __init__(self, database: Database, split_id: int, config: ScoringConfig, run: Run) -> None:
        self.config = config
        with database.read() as session:
            split = session.get_one(Split, split_id)
            ranked, self._fingerprint = split.ranked_config, split.gold.fingerprint
            parts = {result_key(ranked or "", run, part): part for part in config.parts}
            query = select(StoredResult.key, StoredResult.measurement).filter_by(split_id=split_id)
            found = session.execute(query.where(StoredResult.key.in_(parts))).all()
        self.stats = {parts[key]: RunStats.from_bytes(data) for key, data in found}
        self._is_same_config = ranked in {*map(config.key_under, range(1, METHOD_VERSION + 1))}

    def contradict(self, evaluation: Evaluation, part: str | None, fresh: RunStats) -> bool:
        """Whether today's readers take the files for other predictions than were admitted."""
        last = self.stats.get(part)
        if last is None or last.kept:
            return last is not None
        if last.digest == fresh.digest or not self._is_same_test(evaluation):
            return False
        pairs = ((score, fresh.values.get(key)) for key, score in last.values.items())
        return any(not math.isclose(a or 0, b or 0, rel_tol=1e-6, abs_tol=1e-9) for a, b in pairs)

    def keep(self, evaluation: Evaluation, part: str | None) -> RunStats:
        """The last statistics while they hold. Once outdated, only the last scores."""
        last = self.stats.get(part)
        is_whole = last is not None and last.kept != "outdated" and self._is_same_test(evaluation)
        if last is not None and is_whole and _has_todays_layout(last, evaluation):
            return replace(last, kept="current")
        scores = {} if last is None else {k: m.jackknife.value for k, m in last.metrics.items()}
        metrics = {
            key: MetricStats(Jackknife(scores.get(key, math.nan), np.zeros(0)))
            for key in self.config.design.metrics
        }
        return RunStats(metrics, np.zeros(0, np.uint32), "", kept="outdated")

    def _is_same_test(self, evaluation: Evaluation) -> bool:
        return self._is_same_config and fingerprint(evaluation.gold) == self._fingerprint


def _has_todays_layout(last: RunStats, evaluation: Evaluation) -> bool:
    """Another method may count other things. An automatic row shows what today's does."""

    def layout(stats: RunStats) -> object:
        return {key: np.shape(each.totals) for key, each in stats.metrics.items()}  # type: ignore[arg-type]

    runs = (run for row, _ in evaluation.automatic_rows() for run in row.runs if not run.guessed)
    return layout(last) in map(layout, runs)
