"""A dataset's runs, narrowed to those that someone is looking for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.queries import list_submissions
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.storage.database import Database


@dataclass(frozen=True)
class RunFilter:
    system: str | None = None  # A name, or a pattern such as "bert-*".
    tags: Sequence[str] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    everything: bool = False  # Also hidden, superseded and withdrawn runs.

    def keeps(self, run: SubmissionData) -> bool:
        set_aside = run["hidden"] or run["superseded"] or run["withdrawn"]
        return (
            (self.everything or not set_aside)
            and (
                self.system in (None, run["system"])
                or fnmatchcase(run["system"], self.system or "")
            )
            and set(self.tags) <= set(run["tags"])
            and all(run["params"].get(name) == value for name, value in self.params.items())
        )


def list_runs(
    database: Database, viewer: Viewer, address: Address, wanted: RunFilter
) -> list[SubmissionData]:
    """Newest first, and of every split unless the address names one."""
    listing = list_submissions(database, viewer, address, limit=None)
    return [run for run in listing.submissions if wanted.keeps(run)]
