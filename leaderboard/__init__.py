"""Say which system is really better: intervals, significance tests and rank ranges."""

from importlib import import_module
from typing import TYPE_CHECKING

from leaderboard.errors import InputError, LeaderboardError

if TYPE_CHECKING:
    from leaderboard.client.board import Board
    from leaderboard.client.compare import compare
    from leaderboard.client.site import connect
    from leaderboard.client.systems import Runs
    from leaderboard.metrics.plugins import Metric

__all__ = ["Board", "InputError", "LeaderboardError", "Metric", "Runs", "compare", "connect"]

# Loaded on first use, so that `leaderboard --help` does not wait for NumPy.
_HOMES = {
    "Board": "leaderboard.client.board",
    "Metric": "leaderboard.metrics.plugins",
    "Runs": "leaderboard.client.systems",
    "compare": "leaderboard.client.compare",
    "connect": "leaderboard.client.site",
}


def __getattr__(name: str) -> object:
    if name == "stats":
        return import_module("leaderboard.stats")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'leaderboard' has no attribute {name!r}")
