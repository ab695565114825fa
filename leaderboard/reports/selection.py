"""What a caption says of configurations that were chosen, and of a leader that was picked."""

from collections import defaultdict
from collections.abc import Sequence

from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reports.excerpt import row_label, write_label
from leaderboard.reports.numbers import decimals_for, write_interval, write_level


def label_across_datasets(row: Row) -> str:
    """Selected params may differ by dataset, so they are no part of it."""
    return write_label(row["name"], {} if "best_of" in row else row.get("params", {}), row["team"])


def describe_selection(board: BoardData, rows: Sequence[Row], several: bool = False) -> list[str]:
    """With `several`, the rows are of several datasets."""
    if "select_on" not in board:
        return []
    sizes: defaultdict[str, set[int]] = defaultdict(set)
    for row in rows:
        each_dataset = row.get("best_of_by_dataset", {}).values()
        sizes[row["name"]].update(each_dataset or [row.get("best_of", 1)])
    counts = "; ".join(
        f"{name}: best of {'up to ' * (len(each) > 1)}{max(each)}"
        for name, each in sizes.items()
        if max(each) > 1
    )
    where = " of each dataset" if several or "averaged" in board else ""
    return [
        f"Each system's configuration was selected on the {board['select_on']} split{where} "
        f"({counts or 'none of those shown had several to choose from'})."
    ]


def describe_leader(board: BoardData, rows: Sequence[Row]) -> list[str]:
    leader = next((row for row in rows if "picked" in row), None)
    if leader is None:
        return []
    picked = leader["picked"]
    return [
        f"Allowing for its being picked as the best of {picked['among']:,} entries (Bonferroni), "
        f"the {write_level(board['alpha'])} interval of {row_label(leader, board['rows'])} is "
        f"{write_interval(picked, decimals_for(board))}."
    ]


def describe_choices(board: BoardData, rows: Sequence[Row]) -> list[str]:
    return [*describe_selection(board, rows), *describe_leader(board, rows)]
