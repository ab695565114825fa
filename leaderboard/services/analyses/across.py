"""The same systems on all of a benchmark's datasets: a verdict on each, and an overview."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from typing_extensions import TypedDict

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.analyses import overview_of_ranks, rank_within_datasets
from leaderboard.evaluation.overall import Match, match_rows
from leaderboard.evaluation.schema import (
    BoardData,
    Comparison,
    Row,
)
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.methods import describe_sample, describe_tests
from leaderboard.reports.numbers import MISSING, decimals_for, write_p, write_score
from leaderboard.reports.table import (
    SIGNIFICANCE_MARKS,
    Cell,
    Column,
    Filled,
    TextTable,
    number_column,
    score_column,
    text_column,
)
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    is_testable,
    parameter,
    trained_rows,
)
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_USUAL_SPLIT = "test"


class AcrossParameters(BoardParameters):
    """Systems across a benchmark's datasets, with Friedman's test."""

    against: Annotated[
        str | None,
        parameter("The system to test the others against. Default: the best.", metavar="NAME"),
    ] = None


class DatasetResult(TypedDict):
    value: float | None
    comparison: Comparison | None  # The reference system minus this one.


class SystemAcross(TypedDict):
    name: str  # With its team and params.
    results: dict[str, DatasetResult]  # By dataset, where the system has a score.
    mean_rank: float | None  # Among the systems that have a score on every dataset.


class DatasetColumn(TypedDict):
    name: str
    board: BoardData


class Across(TypedDict):
    datasets: list[DatasetColumn]
    reference: str | None
    systems: list[SystemAcross]
    overview: dict[str, Any] | None  # Friedman's test, as `HypothesisTest.to_dict()` gives it.
    notices: list[str]


def read_across(
    database: Database, viewer: Viewer, address: Address, asked: AcrossParameters
) -> Across:
    """Each system is tested against one, by default that with the best mean rank."""
    opened = (open_board(database, viewer, each) for each in _addresses(database, viewer, address))
    boards = {each.board["dataset"]: each for each in opened}
    rows = {name: found for name, each in boards.items() if (found := _rows(each))}
    if len(rows) < 2:
        notice = f"This needs runs on at least two datasets of {address.benchmark}."
        return Across(datasets=[], reference=None, systems=[], overview=None, notices=[notice])
    columns = [
        DatasetColumn(name=name, board={**boards[name].board, "rows": rows[name]}) for name in rows
    ]
    matched = [(_describe(match, boards), match) for match in match_rows(rows)]
    overview, notices = _rank([system for system, _ in matched], columns)
    matched.sort(key=lambda each: (each[0]["mean_rank"] or np.inf, -len(each[1]), each[0]["name"]))

    names = [system["name"] for system, _ in matched]
    reference = asked.against or names[0]
    if reference not in names:
        raise InputError(f"No system is called {reference!r}. {suggest(reference, names)}")
    if not asked.against and len(names) > 2 and matched[0][0]["mean_rank"]:
        notices.append(
            f"{reference} was picked for its scores, which flatters its p-values. "
            "For a claim, test against a system that you chose beforehand."
        )
    for dataset, own in matched[names.index(reference)][1].items():
        board = boards[dataset]
        others = [each for each in matched if each[1].get(dataset, own) is not own]
        candidates = [board.candidate(match[dataset]["id"]) for _, match in others]
        comparisons = board.evaluation.contrast(board.candidate(own["id"]), candidates)
        for (system, _), comparison in zip(others, comparisons, strict=True):
            system["results"][dataset]["comparison"] = comparison
    systems = [system for system, _ in matched]
    return Across(
        datasets=columns, reference=reference, systems=systems, overview=overview, notices=notices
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
                addresses.append(replace(address, dataset=dataset.name, split=own))
        return addresses


def _rows(opened: OpenBoard) -> list[Row]:
    return [
        row
        for row in trained_rows(opened.board)
        if row["kind"] != "upper-bound"
        and not row["unranked"]
        and (row["rank"] is not None or is_testable(opened, row))
    ]


def _describe(match: Match, boards: dict[str, OpenBoard]) -> SystemAcross:
    results = {}
    for dataset, row in match.items():
        value = row["scores"][boards[dataset].board["metrics"][0]]["value"]
        results[dataset] = DatasetResult(value=value, comparison=None)
    name = " / ".join(filter(None, [row["team"], row_label(row)]))
    return SystemAcross(name=name, results=results, mean_rank=None)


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


def across_table(across: Across, raw: bool = False) -> TextTable:
    systems = across["systems"]
    columns = [text_column("System", (system["name"] for system in systems))]
    for dataset in across["datasets"]:
        columns.append(_scores(across, dataset))
        if raw:
            columns += _verdicts(across, dataset["name"])
    columns.append(score_column("Mean rank", (system["mean_rank"] for system in systems), 2))
    return TextTable.of_columns(columns, _caption(across))


def _scores(across: Across, dataset: DatasetColumn) -> Filled:
    board = dataset["board"]
    decimals = decimals_for(board)
    best = write_score(board["rows"][0]["scores"][board["metrics"][0]]["value"], decimals)
    cells = []
    for system in across["systems"]:
        if (result := system["results"].get(dataset["name"])) is None:
            cells.append(Cell(MISSING))
            continue
        text, comparison = write_score(result["value"], decimals), result["comparison"]
        marks = SIGNIFICANCE_MARKS.get(comparison["verdict"], "") if comparison else ""
        cells.append(Cell(text, result["value"], text == best, marks))
    return Column(dataset["name"], numeric=True), cells


def _verdicts(across: Across, dataset: str) -> list[Filled]:
    results = (system["results"].get(dataset) for system in across["systems"])
    found = [result["comparison"] if result else None for result in results]
    return [
        number_column(f"{dataset}: p", (each["p_adjusted"] if each else None for each in found)),
        text_column(
            f"{dataset}: {across['reference']} is",
            (each["verdict"] if each else None for each in found),
        ),
    ]


def _caption(across: Across) -> str:
    boards = {dataset["name"]: dataset["board"] for dataset in across["datasets"]}
    scores = "; ".join(
        f"{name}: {board['definitions'][board['metrics'][0]]['title']}, {describe_sample(board)}"
        for name, board in boards.items()
    )
    tests = dict.fromkeys(
        describe_tests(board, found)
        for name, board in boards.items()
        if (
            found := [
                c
                for s in across["systems"]
                if name in s["results"] and (c := s["results"][name]["comparison"])
            ]
        )
    )
    sentences = [f"Best on each dataset in bold ({scores})."]
    if tests:
        sentences.append(
            f"Superscripts: significantly worse (−) or better (+) than {across['reference']} "
            f"on that dataset, by {' or '.join(tests)}."
        )
    if overview := across["overview"]:
        df = "".join(f"({each:g})" for each in overview["df"])
        sentences.append(
            f"{overview['title']} over {len(boards)} datasets: {overview['statistic_name']}{df} = "
            f"{overview['statistic']:.3g}, {write_p(overview['p'])}. {overview['decision']}"
        )
    return " ".join(sentences)


ANALYSIS = Analysis(
    name="across",
    title="Systems across datasets",
    of_benchmark=True,
    parameters=AcrossParameters,
    function=read_across,
    table=across_table,
)
