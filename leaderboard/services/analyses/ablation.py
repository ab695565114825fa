"""One full system against several variants, as one family of tests."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Annotated, NotRequired

from sqlalchemy import select
from typing_extensions import TypedDict

from leaderboard.errors import InputError
from leaderboard.evaluation.schema import (
    BoardData,
    Comparison,
    Row,
)
from leaderboard.formats.problems import counted
from leaderboard.reports import paper
from leaderboard.reports.charts.scores import forest_chart
from leaderboard.reports.charts.strips import Strips
from leaderboard.reports.excerpt import Excerpt, choose, is_called, row_label
from leaderboard.reports.methods import describe_sample, describe_tests
from leaderboard.reports.numbers import decimals_for, write_difference, write_p
from leaderboard.reports.selection import describe_selection
from leaderboard.reports.summary import first_few
from leaderboard.reports.table import (
    SIGNIFICANCE_MARKS,
    Cell,
    Column,
    Filled,
    TextTable,
    interval_columns,
    number_column,
    score_column,
    text_column,
)
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    RowName,
    Rows,
    find_row,
    find_rows,
    first_run,
    is_testable,
    limit_rows,
    parameter,
    trained_rows,
)
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import Baseline

MOST_ROWS = 100
_NOTHING = (
    "There is nothing to compare. Choose rows with --row, "
    "or submit a system with one part taken out, using --kind ablation."
)


class AblationParameters(BoardParameters):
    """The FULL system against its ablations, or against chosen rows."""

    full: Annotated[
        RowName | None,
        parameter(
            "The full system. Default: the one that the ablations name, else a guess.",
            metavar="ROW",
            positional=True,
            title="Full system",
        ),
    ] = None
    rows: Rows = ()
    metrics: Annotated[
        tuple[str, ...], parameter("A metric to show. May repeat.", "metric", "METRIC")
    ] = ()


class Contrast(TypedDict):
    """One row against the full system. Difference, verdict and counts speak of the full system."""

    row: Row
    comparison: Comparison
    fixed: int | None  # None for those who may not see the gold, and for a bare number.
    broken: int | None


class Ablation(TypedDict):
    board: BoardData
    full: Row | None  # None on a board without entries.
    is_guess: NotRequired[bool]  # Nobody named the full system.
    other_full_rows: NotRequired[list[int]]  # Those that other ablations name.
    contrasts: list[Contrast]
    metrics: list[str]  # Those that the table shows.
    notices: list[str]


def read_ablation(
    database: Database, viewer: Viewer, address: Address, asked: AblationParameters
) -> Ablation:
    """By default, the full system is compared with the rows of the kind "ablation"."""
    opened = open_board(database, viewer, address)
    board = opened.board
    metrics = choose(board, metrics=asked.metrics or board["metrics"][:1]).metrics
    named, notices = _named_systems(opened)
    fulls = {ids[0] for ids in named.values() if len(ids) == 1}
    meant = fulls or {each for ids in named.values() for each in ids}
    full = _likely_full_system(board, meant) if asked.full is None else asked.full
    is_guess = asked.full is None and full not in fulls
    if full is None:
        return Ablation(board=board, full=None, contrasts=[], metrics=metrics, notices=[_NOTHING])
    whole = find_row(opened, full)
    if not (whole["runs"] and is_testable(opened, whole)):
        raise InputError(
            f"{row_label(whole, board['rows'])} cannot be the full system: that needs a score "
            "from predictions for every item. Choose another row."
        )
    variants = find_rows(board, asked.rows) if asked.rows else _ablations_of(whole, board, named)
    wanted = [row for row in variants if row["id"] != whole["id"]]
    limit_rows(viewer, wanted, MOST_ROWS)
    others = [row for row in wanted if is_testable(opened, row)]
    notices += [
        f"{row_label(row, board['rows'])} has no complete score, and is left out."
        for row in wanted
        if row not in others
    ]
    evaluation = opened.evaluation
    comparisons = evaluation.contrast(
        opened.candidate(whole["id"]), [opened.candidate(row["id"]) for row in others]
    )
    own_run, contrasts = first_run(opened, whole), []
    for row, comparison in zip(others, comparisons, strict=True):
        contrast = Contrast(row=row, comparison=comparison, fixed=None, broken=None)
        if own_run is not None and (run := first_run(opened, row)) is not None:
            differences = evaluation.differences(own_run, run)
            contrast["fixed"] = len(differences.positions("fixed"))
            contrast["broken"] = len(differences.positions("broken"))
        contrasts.append(contrast)
    if not contrasts:
        notices.append(_NOTHING)
    elif is_guess:
        notices.append(f"{_guess(whole, board)} An ablation names its own with --ablation-of.")
    if elsewhere := [row for row in board["rows"] if row["id"] in fulls and row is not whole]:
        names = first_few([row_label(row, board["rows"]) for row in elsewhere])
        notices.append(f"Other ablations are of {names}.")
    return Ablation(
        board=board,
        full=whole,
        is_guess=is_guess,
        other_full_rows=[row["id"] for row in elsewhere],
        contrasts=contrasts,
        metrics=metrics,
        notices=notices,
    )


def _guess(whole: Row, board: BoardData) -> str:
    return f"No full system was named, so {row_label(whole, board['rows'])} is a guess."


def _named_systems(opened: OpenBoard) -> tuple[dict[int, list[int]], list[str]]:
    """For each ablation that names its full system, the rows of that name. And notices."""
    rows = opened.board["rows"]
    ablations = [row for row in rows if row["kind"] == "ablation"]
    query = select(Baseline.system_id, Baseline.ablation_of).where(
        Baseline.system_id.in_([row["system_id"] for row in ablations])
    )
    with opened.database.read() as session:
        names = dict(session.execute(query).all())
    named, notices = {}, []
    for ablation in ablations:
        if name := names.get(ablation["system_id"]):
            found = [row["id"] for row in rows if is_called(row, name)]
            named[ablation["id"]] = found or [row["id"] for row in rows if row["name"] == name]
            if (count := len(named[ablation["id"]])) != 1:
                notices.append(
                    f"{row_label(ablation, rows)} is an ablation of {name!r}, and this board has "
                    f"{counted(count, 'row')} of that name."
                )
    return named, notices


def _likely_full_system(board: BoardData, among: Collection[int]) -> int | None:
    """The best of `among`, or else the best entry of those tagged most like the ablations."""
    ablations = [row for row in board["rows"] if row["kind"] == "ablation"]
    tags = {tag for row in ablations for tag in row.get("tags", ())}
    rows = [row for row in trained_rows(board) if row["id"] in among]
    rows = rows or [row for row in trained_rows(board) if row["rank"]]
    likeness = {row["id"]: len(tags.intersection(row.get("tags", ()))) for row in rows}
    return max(likeness, key=likeness.__getitem__, default=None)


def _ablations_of(whole: Row, board: BoardData, named: dict[int, list[int]]) -> list[Row]:
    """Those that name it, and those that name no row of the board."""
    return [
        row
        for row in board["rows"]
        if row["kind"] == "ablation" and whole["id"] in (named.get(row["id"]) or [whole["id"]])
    ]


def ablation_table(ablation: Ablation, raw: bool = False) -> TextTable:
    board, contrasts = ablation["board"], ablation["contrasts"]
    if not (ablation["full"] and contrasts):
        return TextTable([], [])
    rows = [ablation["full"], *(each["row"] for each in contrasts)]
    excerpt = Excerpt(board, rows, ablation["metrics"])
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
    guess = f" {_guess(rows[0], board)}" if ablation.get("is_guess") else ""
    return TextTable.of_columns(columns, _caption(board, rows[0], contrasts) + guess)


def _scores(
    excerpt: Excerpt, metric: str, comparisons: Sequence[Comparison | None], raw: bool
) -> list[Filled]:
    column, cells = paper.metric_column(excerpt, metric)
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


def _caption(board: BoardData, whole: Row, contrasts: Sequence[Contrast]) -> str:
    full = row_label(whole, board["rows"])
    title = board["definitions"][board["metrics"][0]]["title"]
    tests = describe_tests(board, (each["comparison"] for each in contrasts))
    better = "" if board["method"]["one_sided"] else " or better (+)"
    several = any(row["runs"] > 1 for row in [whole, *(each["row"] for each in contrasts)])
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
    sentences += describe_selection(board, [whole, *(each["row"] for each in contrasts)])
    return " ".join(sentences)


def ablation_notices(ablation: Ablation) -> list[str]:
    return ablation["notices"] + [
        f"{row_label(each['row'], ablation['board']['rows'])}: {notice}"
        for each in ablation["contrasts"]
        for notice in each["comparison"]["notices"]
    ]


def ablation_charts(ablation: Ablation) -> list[Strips]:
    board, full = ablation["board"], ablation["full"]
    rows = [(row_label(c["row"], board["rows"]), c["comparison"]) for c in ablation["contrasts"]]
    if not (full and rows):
        return []
    other = rows[0][0] if len(rows) == 1 else "each variant"
    return [forest_chart(board, rows, f"{row_label(full, board['rows'])} minus {other}")]


ANALYSIS = Analysis(
    name="ablation",
    title="Ablations",
    parameters=AblationParameters,
    function=read_ablation,
    table=ablation_table,
    charts=ablation_charts,
    notices=ablation_notices,
    has_tab=attrgetter("has_ablations"),
)
