"""A board for the terminal: what it shows, the ranked table, and how to read it."""

from collections import defaultdict
from dataclasses import replace

from leaderboard.evaluation.schema import Row, Verdict
from leaderboard.reports import paper
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.grid import Screen
from leaderboard.reports.methods import describe_scores, describe_tests
from leaderboard.reports.notices import first_few
from leaderboard.reports.numbers import decimals_for, write_score
from leaderboard.reports.summary import summarise
from leaderboard.reports.table import Cell, Column, Filled, Table

_SIGNS: dict[Verdict, str] = {"better": "+", "worse": "-", "inconclusive": "?", "identical": "="}
_SPACED_VERDICTS = 6
_VERDICTS_PER_COLUMN = 26


def table_as_text(table: Table, screen: Screen) -> str:
    caption = ["", *screen.paragraph(table.caption)] if table.caption else []
    return "\n".join([*screen.table(table), *caption]) + "\n"


def board_as_text(excerpt: Excerpt, screen: Screen) -> str:
    table = Table.of_columns(_columns(excerpt))
    names = next(index for index, column in enumerate(table.columns) if column.title == "System")
    sections = [
        screen.paragraph(summarise(excerpt.board)),
        screen.table(table, key=names) if excerpt.rows else [],
        screen.paragraph(_legend(excerpt)),
        [line for reason in _unranked(excerpt) for line in screen.paragraph(reason)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _columns(excerpt: Excerpt) -> list[Filled]:
    """In order of importance, since the last may have to move to a second block."""
    columns = [paper.rank_column(excerpt), _name_column(excerpt)]
    if excerpt.primary in excerpt.metrics:
        columns += [_score_column(excerpt, excerpt.primary), paper.interval_column(excerpt)]
    baselines = list(excerpt.letters)
    for start in range(0, len(baselines), _VERDICTS_PER_COLUMN):
        columns.append(_verdict_column(excerpt, baselines[start : start + _VERDICTS_PER_COLUMN]))
    columns += [_score_column(excerpt, key) for key in excerpt.metrics if key != excerpt.primary]
    if _pooling_matters(excerpt):
        columns.append(_pooled_column(excerpt))
    runs = [Cell(str(row["runs"]) if row["runs"] > 1 else "") for row in excerpt.rows]
    attempts = [Cell(str(row.get("attempts") or "") if row["team"] else "") for row in excerpt.rows]
    return [*columns, (Column("Runs", True), runs), (Column("Attempts", True), attempts)]


def _name_column(excerpt: Excerpt) -> Filled:
    column, cells = paper.name_column(excerpt)
    return column, [
        Cell(f"{row['team']}: {cell.text}") if row["team"] not in (None, row["name"]) else cell
        for row, cell in zip(excerpt.rows, cells, strict=True)
    ]


def _score_column(excerpt: Excerpt, metric: str) -> Filled:
    column, cells = paper.score_column(excerpt, metric)
    return column, [replace(cell, marks="") for cell in cells]


def _pooling_matters(excerpt: Excerpt) -> bool:
    """Whether scoring all folds together would print other numbers than their mean."""
    decimals = decimals_for(excerpt.board)
    return excerpt.primary in excerpt.metrics and any(
        write_score(score["pooled"], decimals) != write_score(score["value"], decimals)
        for score in (row["scores"][excerpt.primary] for row in excerpt.rows)
        if "pooled" in score
    )


def _pooled_column(excerpt: Excerpt) -> Filled:
    decimals = decimals_for(excerpt.board)
    scores = (row["scores"][excerpt.primary].get("pooled") for row in excerpt.rows)
    cells = [Cell("" if score is None else write_score(score, decimals)) for score in scores]
    return Column("Pooled", numeric=True), cells


def _verdict_column(excerpt: Excerpt, baselines: list[int]) -> Filled:
    """One sign under each baseline's letter."""
    letters = [excerpt.letters[baseline] for baseline in baselines]
    gap = " " if len(letters) <= _SPACED_VERDICTS else ""

    def signs(row: Row) -> str:
        found = {each["baseline_id"]: _SIGNS[each["verdict"]] for each in row["comparisons"]}
        pairs = zip(baselines, letters, strict=True)
        return gap.join(found.get(baseline, ".").ljust(len(name), ".") for baseline, name in pairs)

    cells = [Cell(signs(row) if row["comparisons"] else "") for row in excerpt.rows]
    return Column(gap.join(letters), numeric=True), cells


def _legend(excerpt: Excerpt) -> str:
    board = excerpt.board
    sentences = [f"Ranked by {describe_scores(board)}."]
    if board["method"]["folds"] and excerpt.primary in excerpt.metrics:
        pooled = "are under Pooled" if _pooling_matters(excerpt) else "are the same"
        sentences.append(f"Scores are means over folds; those of all folds together {pooled}.")
    if not board["definitions"][excerpt.primary]["higher_is_better"]:
        sentences.append("Lower is better.")
    if any(row["rank_range"] and len(set(row["rank_range"])) > 1 for row in excerpt.rows):
        sentences.append("In brackets: the range of ranks that the data allow.")
    if any("sd" in row["scores"][key] for row in excerpt.rows for key in excerpt.metrics):
        sentences.append("After ±: the standard deviation over runs.")
    if excerpt.letters:
        comparisons = [each for row in excerpt.rows for each in row["comparisons"]]
        used = {each["verdict"] for each in comparisons}
        signs = ", ".join(f"{sign} {word}" for word, sign in _SIGNS.items() if word in used)
        sentences.append(
            f"Against each lettered baseline: {signs}, by {describe_tests(board, comparisons)}."
        )
    return " ".join(sentences)


def _unranked(excerpt: Excerpt) -> list[str]:
    """Why a row has no rank, said once for all the rows that it concerns."""
    names = defaultdict(list)
    for row in excerpt.rows:
        if row["unranked"]:
            names[row["unranked"]].append(row_label(row))
    return [f"Unranked ({first_few(rows)}): {reason}" for reason, rows in names.items()]
