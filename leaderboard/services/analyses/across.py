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
from leaderboard.evaluation.selection import first_risk_notice
from leaderboard.reports.charts.scores import forest_chart
from leaderboard.reports.charts.strips import Strips
from leaderboard.reports.excerpt import is_called, row_label, write_label, write_params
from leaderboard.reports.methods import describe_sample, describe_tests
from leaderboard.reports.numbers import MISSING, decimals_for, write_p, write_score
from leaderboard.reports.selection import describe_selection, label_across_datasets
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
from leaderboard.services.boards.queries import OpenBoard, open_board, view_notices
from leaderboard.services.core.access import LOCAL_ADMIN, Viewer, open_benchmark
from leaderboard.services.core.address import TRAINING_SPLIT, Address
from leaderboard.storage.database import Database

_USUAL_SPLIT = "test"
MOST_TESTS = 1200  # On a server.


class AcrossParameters(BoardParameters):
    """Systems across a benchmark's datasets, with Friedman's test."""

    against: Annotated[
        str | None,
        parameter("The system to test the others against. Default: the best.", metavar="NAME"),
    ] = None
    rows: Annotated[tuple[str, ...], parameter("Only this system. May repeat.", "row", "NAME")] = ()


class DatasetResult(TypedDict):
    value: float | None
    sd: float | None  # Over runs.
    params: dict[str, Any]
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
    opened = (
        _first_with_runs(database, viewer, each) for each in _addresses(database, viewer, address)
    )
    boards = {each.board["dataset"]: each for each in opened}
    rows = _only({name: _rows(each) for name, each in boards.items()}, asked.rows)
    if len(rows) < 2:
        notice = f"This needs runs on at least two datasets of {address.benchmark}."
        return Across(datasets=[], reference=None, systems=[], overview=None, notices=[notice])
    columns = [
        DatasetColumn(name=name, board={**boards[name].board, "rows": rows[name]}) for name in rows
    ]
    matched = [(_describe(match, boards), match) for match in match_rows(rows)]
    overview, notices = _rank([system for system, _ in matched], columns)
    notices += view_notices(boards.values())
    notices += first_risk_notice(each["board"] for each in columns)
    if len({each["board"]["split"] for each in columns}) > 1:
        splits = ", ".join(f"{each['board']['split']} of {each['name']}" for each in columns)
        notices.append(f"The runs are on different splits: {splits}. --split chooses one.")
    matched.sort(key=lambda each: (each[0]["mean_rank"] or np.inf, -len(each[1]), each[0]["name"]))

    names = [system["name"] for system, _ in matched]
    # Released scripts name a team's system as "TEAM / NAME".
    team, _, system_name = (asked.against or "").partition(" / ")
    spelt = write_label(system_name, {}, team)
    reference = spelt if spelt in names else asked.against or names[0]
    if reference not in names:
        raise InputError(f"No system is called {reference!r}. {suggest(reference, names)}")
    if not asked.against and len(names) > 2 and matched[0][0]["mean_rank"]:
        notices.append(
            f"{reference} was picked for its scores, which flatters its p-values. "
            "For a claim, test against a system that you chose beforehand."
        )
    own_rows = matched[names.index(reference)][1]
    most = max(1, MOST_TESTS // len(columns))
    if len(matched) - 1 > most and viewer != LOCAL_ADMIN:
        shown = {reference, *[name for name in names if name != reference][:most]}
        matched = [each for each in matched if each[0]["name"] in shown]
        notices.append(
            f"These are {reference} and the best {most} of {len(names) - 1:,} other systems, since "
            f"a server makes at most {MOST_TESTS:,} tests at once. --row chooses others."
        )
    for dataset, own in own_rows.items():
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


def _addresses(database: Database, viewer: Viewer, address: Address) -> list[list[Address]]:
    """For each dataset that has the split and phase asked for, where to look for runs."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        split = address.split or (access.phase(address.phase).split if address.phase else None)
        addresses = []
        for dataset in access.benchmark.datasets:
            names = [each.name for each in dataset.splits]
            tried: list[str | None]
            if split:
                tried = [split] if split in names else []
            elif access.benchmark.phases:
                tried = [_USUAL_SPLIT if _USUAL_SPLIT in names else None]
            else:
                names.sort(key=lambda name: name != _USUAL_SPLIT)
                tried = [name for name in names if name not in (TRAINING_SPLIT, address.select_on)]
            if tried:
                addresses.append([replace(address, dataset=dataset.name, split=s) for s in tried])
        return addresses


def _first_with_runs(database: Database, viewer: Viewer, addresses: list[Address]) -> OpenBoard:
    """Failing a split with entries, the first: baselines may be all that there is."""
    boards = []
    for address in addresses:
        boards.append(open_board(database, viewer, address))
        if any(row["kind"] == "entry" for row in _rows(boards[-1])):
            return boards[-1]
    return next(filter(_rows, boards), boards[0])


def _only(rows: dict[str, list[Row]], wanted: Sequence[str]) -> dict[str, list[Row]]:
    """A system may be absent from some datasets, but not from all."""

    def is_meant(row: Row, name: str) -> bool:
        return name in (row["name"], label_across_datasets(row)) or is_called(row, name)

    every = [row for each in rows.values() for row in each]
    for name in wanted:
        if not any(is_meant(row, name) for row in every):
            known = dict.fromkeys(map(row_label, every))
            raise InputError(f"No system is called {name!r}. {suggest(name, known)}")
    kept = {
        dataset: [row for row in each if not wanted or any(is_meant(row, n) for n in wanted)]
        for dataset, each in rows.items()
    }
    return {dataset: each for dataset, each in kept.items() if each}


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
        score = row["scores"][boards[dataset].board["metrics"][0]]
        results[dataset] = DatasetResult(
            value=score["value"], sd=score.get("sd"), params=row.get("params", {}), comparison=None
        )
    return SystemAcross(name=label_across_datasets(row), results=results, mean_rank=None)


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
        if raw and "select_on" in dataset["board"]:
            results = (system["results"].get(dataset["name"]) for system in systems)
            params = (write_params(each["params"]) if each else None for each in results)
            columns.append(text_column(f"{dataset['name']}: params", params))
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
        sd = "" if result.get("sd") is None else f" ± {write_score(result['sd'], decimals)}"
        cells.append(Cell(text + sd, result["value"], text == best, marks))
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
        + f" of {board['split']}" * (board["split"] != _USUAL_SPLIT)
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
    if any(each.get("sd") is not None for s in across["systems"] for each in s["results"].values()):
        sentences.append("Several runs are given as mean ± standard deviation.")
    if boards:
        rows = [row for board in boards.values() for row in board["rows"]]
        sentences += describe_selection(next(iter(boards.values())), rows, several=True)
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


def _charts(across: Across) -> list[Strips]:
    charts = []
    for dataset in across["datasets"]:
        name = dataset["name"]
        rows = [
            (system["name"], comparison)
            for system in across["systems"]
            if name in system["results"] and (comparison := system["results"][name]["comparison"])
        ]
        if rows:
            title = f"On {name}: {across['reference']} minus each system"
            charts.append(forest_chart(dataset["board"], rows, title))
    return charts


ANALYSIS = Analysis(
    name="across",
    title="Systems across datasets",
    of_benchmark=True,
    parameters=AcrossParameters,
    function=read_across,
    table=across_table,
    charts=_charts,
)
