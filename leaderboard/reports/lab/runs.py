"""A list of runs, as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from leaderboard.reports.excerpt import write_params
from leaderboard.reports.lab.columns import number_column, score_column, text_column
from leaderboard.reports.table import TextTable

_DECIMALS = 4
_STATES = ("hidden", "superseded", "withdrawn", "sealed")


def runs_table(runs: Sequence[Mapping[str, Any]], raw: bool = False) -> TextTable:
    """Of submissions as the API gives them. Columns that no run fills are left out."""

    def each(key: str) -> list[Any]:
        return [run[key] for run in runs]

    scores = [own or {} for own in each("scores")]
    metrics = dict.fromkeys(key for own in scores for key in own)
    columns = [
        number_column("Id", each("id"), str),
        text_column("System", each("system")),
        text_column("Team", each("team")),
        text_column("Split", each("split")),
        number_column("Seed", each("seed"), str),
        text_column("Fold", each("fold")),
        number_column("Repeat", each("repeat"), str),
        text_column("Params", map(write_params, each("params"))),
        *(score_column(key, (own.get(key) for own in scores), _DECIMALS) for key in metrics),
        text_column("State", (", ".join(states_of(run)) for run in runs)),
        text_column("Tags", map(", ".join, each("tags"))),
        number_column("Seconds", each("run_seconds"), "{:,.1f}".format),
        number_column("MB", each("memory_mb"), "{:,.0f}".format),
    ]
    if raw:
        wordy = ("phase", "curve", "note", "link", "commit", "received")
        columns += [text_column(key.capitalize(), each(key)) for key in wordy]
    return TextTable.of_columns(columns)


def states_of(run: Mapping[str, Any]) -> list[str]:
    """Whatever keeps a run from being an ordinary part of its row."""
    states = [state for state in _STATES if run[state]]
    return [
        *([] if run["status"] == "scored" else [run["status"]]),
        *states,
        *(["curve"] if run["curve"] else []),
    ]
