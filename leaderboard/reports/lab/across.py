"""Systems across datasets, as a table."""

from leaderboard.evaluation.lab_shapes import Across, DatasetColumn
from leaderboard.reports.lab.columns import (
    SIGNIFICANCE_MARKS,
    number_column,
    score_column,
    text_column,
)
from leaderboard.reports.methods import describe_sample, describe_tests
from leaderboard.reports.numbers import MISSING, decimals_for, write_p, write_score
from leaderboard.reports.table import Cell, Column, Filled, TextTable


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
