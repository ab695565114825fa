"""Whether a file fits a split: its gold now, or its gold before a correction dropped items."""

from contextlib import suppress
from dataclasses import dataclass, replace

from leaderboard.errors import InputError
from leaderboard.services.scoring.config import RunFile, ScoringConfig, StoredGold
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split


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
