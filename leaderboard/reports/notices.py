"""A board's notices in one list, with those of its rows and comparisons."""

from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.excerpt import row_label

_MOST_NAMES = 3


def all_notices(board: BoardData) -> list[str]:
    """Each text stands once, after the names of the rows that it concerns."""
    concerned: dict[str, list[str]] = {}
    labels = {row["id"]: row_label(row) for row in board["rows"]}
    for row in board["rows"]:
        for text in row["notices"]:
            concerned.setdefault(text, []).append(row_label(row))
        for comparison in row["comparisons"]:
            baseline = labels.get(comparison["baseline_id"], comparison["baseline"])
            for text in comparison["notices"]:
                concerned.setdefault(text, []).append(f"{row_label(row)} vs {baseline}")
    of_rows = [f"{first_few(names)}: {text}" for text, names in concerned.items()]
    return list(dict.fromkeys([*board["notices"], *of_rows]))


def first_few(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
