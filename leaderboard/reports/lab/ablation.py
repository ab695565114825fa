"""An ablation table: a full system, and how far each variant falls from it."""

from collections.abc import Sequence
from dataclasses import replace

from leaderboard.evaluation.lab_shapes import Ablation
from leaderboard.evaluation.schema import Comparison
from leaderboard.reports import paper
from leaderboard.reports.excerpt import Excerpt, choose, row_label
from leaderboard.reports.lab.columns import (
    SIGNIFICANCE_MARKS,
    interval_columns,
    number_column,
    score_column,
    text_column,
)
from leaderboard.reports.methods import describe_sample, describe_tests
from leaderboard.reports.numbers import decimals_for, write_difference, write_p
from leaderboard.reports.table import Cell, Column, Filled, TextTable


def ablation_table(ablation: Ablation, metrics: Sequence[str] = (), raw: bool = False) -> TextTable:
    board, contrasts = ablation["board"], ablation["contrasts"]
    rows = [ablation["full"], *(each["row"] for each in contrasts)]
    excerpt = Excerpt(board, rows, choose(board, metrics=metrics or board["metrics"][:1]).metrics)
    comparisons = [None, *(each["comparison"] for each in contrasts)]
    differences = [each["difference"] if each else None for each in comparisons]
    decimals = decimals_for(board)
    columns = [
        text_column("System", map(row_label, rows)),
        paper.team_column(excerpt),
        *(column for key in excerpt.metrics for column in _scores(excerpt, key, comparisons, raw)),
        number_column(
            "Difference",
            (each["value"] if each else None for each in differences),
            lambda value: write_difference(value, decimals),
        ),
        *interval_columns(differences, board["alpha"], decimals, raw=raw, signed=True),
        (Column("p", numeric=True), [_p_cell(each) for each in comparisons]),
        score_column("d", (each["effect_size"] if each else None for each in comparisons), 2),
        number_column("Fixed", [None, *(each["fixed"] for each in contrasts)]),
        number_column("Broken", [None, *(each["broken"] for each in contrasts)]),
    ]
    if raw:
        columns.append(
            text_column("Test", (each["test"] if each else None for each in comparisons))
        )
        columns.append(
            text_column(
                "Verdict on the first row",
                (each["verdict"] if each else None for each in comparisons),
            )
        )
    return TextTable.of_columns(columns, _caption(ablation))


def _scores(
    excerpt: Excerpt, metric: str, comparisons: Sequence[Comparison | None], raw: bool
) -> list[Filled]:
    column, cells = paper.score_column(excerpt, metric)
    tested = metric == excerpt.primary
    marks = (
        SIGNIFICANCE_MARKS.get(each["verdict"], "") if each and tested else ""
        for each in comparisons
    )
    marked = [replace(cell, marks=mark) for cell, mark in zip(cells, marks, strict=True)]
    spreads = number_column(
        f"{column.title} sd", (row["scores"][metric].get("sd") for row in excerpt.rows)
    )
    return [(column, marked), spreads] if raw else [(column, marked)]


def _p_cell(comparison: Comparison | None) -> Cell:
    if comparison is None:
        return Cell()
    p = comparison["p_adjusted"]
    return Cell(write_p(p, comparison["p_at_most"], bare=True), p)


def _caption(ablation: Ablation) -> str:
    board, contrasts, full = ablation["board"], ablation["contrasts"], row_label(ablation["full"])
    title = board["definitions"][board["metrics"][0]]["title"]
    tests = describe_tests(board, (each["comparison"] for each in contrasts))
    better = "" if board["method"]["one_sided"] else " or better (+)"
    several = any(
        row["runs"] > 1 for row in [ablation["full"], *(each["row"] for each in contrasts)]
    )
    sentences = [
        f"Difference in {title}: {full} minus each row, on {describe_sample(board)}.",
        f"Superscripts: significantly worse (−){better} than {full}, by {tests}; p is corrected.",
        "Best in bold.",
    ]
    if not board["definitions"][board["metrics"][0]]["higher_is_better"]:
        sentences.append(f"Lower is better for {title}.")
    if several:
        sentences.append("Several runs are given as mean ± standard deviation.")
    if any(each["comparison"]["effect_size"] is not None for each in contrasts):
        sentences.append("d is Cohen's d for pairs.")
    if any(each["fixed"] is not None for each in contrasts):
        repeated = (board["method"]["repeats"] or 1) > 1
        first = ", in the first run of each" if several or repeated else ""
        sentences.append(f"Fixed and broken: items on which {full} does better, and worse{first}.")
    return " ".join(sentences)


def ablation_notices(ablation: Ablation) -> list[str]:
    return ablation["notices"] + [
        f"{row_label(each['row'])}: {notice}"
        for each in ablation["contrasts"]
        for notice in each["comparison"]["notices"]
    ]
