"""The same systems on all of a benchmark's datasets: a verdict on each, and an overview."""

from collections.abc import Sequence

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.analyses import overview_of_ranks, rank_within_datasets
from leaderboard.evaluation.lab_shapes import Across, DatasetColumn, DatasetResult, SystemAcross
from leaderboard.evaluation.schema import Row
from leaderboard.reports.excerpt import row_label
from leaderboard.services.analyses.rows import is_testable, trained_rows
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_USUAL_SPLIT = "test"


def read_across(
    database: Database, viewer: Viewer, address: Address, reference: str | None = None
) -> Across:
    """Each system is tested against `reference`, by default the one with the best mean rank."""
    boards = [open_board(database, viewer, each) for each in _addresses(database, viewer, address)]
    boards = [opened for opened in boards if _rows(opened)]
    if len(boards) < 2:
        notice = f"This needs runs on at least two datasets of {address.benchmark}."
        return Across(datasets=[], reference=None, systems=[], overview=None, notices=[notice])
    columns = [_column(opened) for opened in boards]
    systems = _gather(boards)
    overview, notices = _rank(list(systems.values()), columns)
    ordered = sorted(systems.values(), key=lambda s: (s["mean_rank"] or np.inf, s["name"]))
    if reference is not None and reference not in systems:
        raise InputError(f"No system is called {reference!r}. {suggest(reference, systems)}")
    chosen = systems[reference] if reference else ordered[0]
    if not reference and len(ordered) > 2:
        notices.append(
            f"{chosen['name']} was picked for its scores, which flatters its p-values. "
            "For a claim, test against a system that you chose beforehand."
        )
    for opened in boards:
        _compare(opened, chosen["name"], systems)
    return Across(
        datasets=columns,
        reference=chosen["name"],
        systems=ordered,
        overview=overview,
        notices=notices,
    )


def _addresses(database: Database, viewer: Viewer, address: Address) -> list[Address]:
    """Of the datasets that have the split and phase asked for."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        split = address.split or (access.phase(address.phase).split if address.phase else None)
        addresses = []
        for dataset in access.benchmark.datasets:
            names = [each.name for each in dataset.splits]
            own = split or (_USUAL_SPLIT if _USUAL_SPLIT in names else None)
            if own is None or own in names:
                addresses.append(
                    Address(address.benchmark, dataset.name, own, address.phase, address.part)
                )
        return addresses


def _rows(opened: OpenBoard) -> dict[str, Row]:
    """By the name that stands for the same system on every dataset."""
    return {
        " / ".join(filter(None, [row["team"], row_label(row)])): row
        for row in trained_rows(opened.board)
        if row["kind"] != "upper-bound"
        and not row["unranked"]
        and (row["rank"] is not None or is_testable(opened, row))
    }


def _column(opened: OpenBoard) -> DatasetColumn:
    return DatasetColumn(
        name=opened.board["dataset"], board={**opened.board, "rows": list(_rows(opened).values())}
    )


def _gather(boards: Sequence[OpenBoard]) -> dict[str, SystemAcross]:
    systems: dict[str, SystemAcross] = {}
    for opened in boards:
        for name, row in _rows(opened).items():
            system = systems.setdefault(name, SystemAcross(name=name, results={}, mean_rank=None))
            value = row["scores"][opened.board["metrics"][0]]["value"]
            system["results"][opened.board["dataset"]] = DatasetResult(value=value, comparison=None)
    return systems


def _rank(
    systems: Sequence[SystemAcross], columns: Sequence[DatasetColumn]
) -> tuple[dict[str, object] | None, list[str]]:
    """Fills in the mean ranks; gives their test, and notices."""
    complete = [system for system in systems if len(system["results"]) == len(columns)]
    notices = []
    if len(complete) < len(systems):
        notices.append("Only systems with a score on every dataset have a mean rank.")
    if len(complete) < 2:
        return None, notices
    boards = [column["board"] for column in columns]
    directions = [
        1 if b["definitions"][b["metrics"][0]]["higher_is_better"] else -1 for b in boards
    ]
    values = [[system["results"][c["name"]]["value"] for c in columns] for system in complete]
    ranks = rank_within_datasets(np.array(values) * directions)
    for system, own in zip(complete, ranks, strict=True):
        system["mean_rank"] = float(own.mean())
    try:
        return overview_of_ranks(ranks, min(board["alpha"] for board in boards)).to_dict(), notices
    except InputError as reason:
        return None, [*notices, str(reason)]


def _compare(opened: OpenBoard, reference: str, systems: dict[str, SystemAcross]) -> None:
    rows = _rows(opened)
    if own := rows.pop(reference, None):
        others = [opened.candidate(row["id"]) for row in rows.values()]
        comparisons = opened.evaluation.contrast(opened.candidate(own["id"]), others)
        for name, comparison in zip(rows, comparisons, strict=True):
            systems[name]["results"][opened.board["dataset"]]["comparison"] = comparison
