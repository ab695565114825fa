"""What is asked of stored runs beyond the board.

Each module named here has an `ANALYSIS`, from which its command, page, API route and Python call
are made. They load when first used, so that `leaderboard --help` does not wait for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leaderboard.errors import InputError, suggest

if TYPE_CHECKING:
    from leaderboard.services.analyses.base import Analysis

# In the order of their tabs.
NAMES = [
    "pair",
    "items",
    "runs",
    "ablation",
    "slices",
    "curves",
    "efficiency",
    "agreement",
    "across",
    "overview",
]


def get_analysis(name: str) -> "Analysis[Any, Any]":
    if name not in NAMES:
        raise InputError(f"There is no analysis {name!r}. {suggest(str(name), NAMES)}")
    analysis: Analysis[Any, Any] = import_module(f"{__name__}.{name}").ANALYSIS
    return analysis


def all_analyses() -> "list[Analysis[Any, Any]]":
    return [get_analysis(name) for name in NAMES]
