"""One table of teams by datasets, as a shared task's overview paper has it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from typing_extensions import TypedDict

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.overall import Match, match_entries, standing_team
from leaderboard.evaluation.schema import Averaging, BoardData, Kind, Row, Score
from leaderboard.evaluation.selection import first_risk_notice
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.methods import describe_averaging
from leaderboard.reports.numbers import MISSING, decimals_for, write_rank_range, write_score
from leaderboard.reports.selection import describe_selection, label_across_datasets
from leaderboard.reports.summary import first_few
from leaderboard.reports.table import (
    Cell,
    Column,
    Filled,
    TextTable,
    interval_columns,
    number_column,
    text_column,
)
from leaderboard.services.analyses.base import Analysis, BoardParameters, parameter
from leaderboard.services.boards.queries import (
    average_boards,
    locate_together,
    open_board,
    view_notices,
)
from leaderboard.services.core.access import Access, Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_ACROSS_A_PAGE = 12  # Columns that LaTeX can set side by side, and still be read.


class OverviewParameters(BoardParameters):
    """Every team's score on every dataset, and on the overall boards."""

    board: Annotated[
        str | None,
        parameter("Only this overall board and its datasets. Default: all.", metavar="NAME"),
    ] = None


class OverviewColumn(TypedDict):
    name: str  # Of a dataset or an overall board.
    is_overall: bool
    place: str  # Its split, phase and part.
    metric: str  # The title.
    higher_is_better: bool
    alpha: float
    decimals: int
    remarks: list[str]


class OverviewCell(TypedDict):
    system: str
    score: Score
    rank: int | None
    rank_range: list[int] | None


class OverviewLine(TypedDict):
    name: str  # The team; with the system, where that does not stand for the team.
    kind: Kind
    cells: dict[str, OverviewCell]  # By column, where it has a score.


class Overview(TypedDict):
    columns: list[OverviewColumn]
    lines: list[OverviewLine]
    notices: list[str]


def read_overview(
    database: Database, viewer: Viewer, address: Address, asked: OverviewParameters
) -> Overview:
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        datasets, overall = _choose(access, address, asked.board)
        addresses = locate_together(access, address, datasets)
    opened = {str(each.dataset): open_board(database, viewer, each) for each in addresses}
    means = {
        name: average_boards(name, each, [opened[dataset] for dataset in each["datasets"]])
        for name, each in overall.items()
    }
    boards = means | {name: each.board for name, each in opened.items()}
    by_team = all(each.builder.counts != "all" for each in opened.values())
    matches = match_entries({name: each.board["rows"] for name, each in opened.items()}, by_team)
    owners = {(name, row["id"]): match for match in matches for name, row in match.items()}
    for name, board in means.items():
        for row in board["rows"]:
            for place in row["row_ids"].items():
                owners[place][name] = row
    lines = [
        _line(match, boards, by_team)
        for match in matches
        if not any(row["automatic"] and row["kind"] == "upper-bound" for row in match.values())
    ]
    lines = [line for line in lines if line["cells"]]

    def order(line: OverviewLine) -> tuple[bool, float, str]:
        """By rank where there is one ranking of all, and otherwise by name."""
        mean = line["cells"].get(next(iter(means))) if len(means) == 1 else None
        rank = mean["rank"] if mean else None
        return line["kind"] != "entry", rank or float("inf"), line["name"].casefold()

    notices = [*view_notices(opened.values()), *first_risk_notice(boards.values())]
    return Overview(
        columns=[_column(name, board) for name, board in boards.items()],
        lines=sorted(lines, key=order),
        notices=notices if lines else [f"{address.benchmark} has no scores yet."],
    )


def _choose(
    access: Access, address: Address, name: str | None
) -> tuple[list[str], dict[str, Averaging]]:
    """The datasets that have the split and phase asked for, and the overall boards of those."""
    overall: dict[str, Averaging] = access.benchmark.overall
    if name is not None:
        if name not in overall:
            raise InputError(f"There is no overall board {name!r}. {suggest(name, overall)}")
        return overall[name]["datasets"], {name: overall[name]}
    every = access.benchmark.datasets
    phase = access.phase(address.phase) if address.phase else None
    datasets = [
        dataset.name
        for dataset in every
        if address.split in (None, *(split.name for split in dataset.splits))
        if phase is None or dataset.name in phase.datasets
    ] or [every[0].name]  # Its refusal names the splits that there are.
    return datasets, {n: b for n, b in overall.items() if set(b["datasets"]) <= set(datasets)}


def _column(name: str, board: BoardData) -> OverviewColumn:
    definition = board["definitions"][board["metrics"][0]]
    track = f"track {board['track']}" if "track" in board else None
    return OverviewColumn(
        name=name,
        is_overall="averaged" in board,
        place=", ".join(filter(None, [board["split"], board["phase"], board["part"], track])),
        metric=definition["title"],
        higher_is_better=definition["higher_is_better"],
        alpha=board["alpha"],
        decimals=decimals_for(board),
        remarks=[*describe_averaging(board), *describe_selection(board, board["rows"])],
    )


def _line(match: Match, boards: Mapping[str, BoardData], by_team: bool) -> OverviewLine:
    cells = {
        name: OverviewCell(
            system=row_label(row), score=score, rank=row["rank"], rank_range=row["rank_range"]
        )
        for name, row in match.items()
        if (score := row["scores"][boards[name]["metrics"][0]])["value"] is not None
    }
    first: Row = next(iter(match.values()))
    name = standing_team(first, by_team) or label_across_datasets(first)
    if "track" in first and "track" not in boards[next(iter(match))]:
        name += f" [{first['track']}]"
    return OverviewLine(name=name, kind=first["kind"], cells=cells)


def overview_table(overview: Overview, raw: bool = False) -> TextTable:
    lines, columns = overview["lines"], overview["columns"]
    filled = [text_column("Team or system", (line["name"] for line in lines))]
    if raw:
        filled.append(text_column("Kind", (line["kind"] for line in lines)))
    for column in columns:
        name = column["name"]
        cells = [line["cells"].get(name) for line in lines]
        scores = [_cell(column, line) for line in lines]
        filled.append((Column(name, numeric=True), scores))
        if raw:
            intervals = [cell["score"] if cell else None for cell in cells]
            more = interval_columns(intervals, column["alpha"], column["decimals"], raw=True)
            more.append(number_column("rank", (cell["rank"] if cell else None for cell in cells)))
            filled += [(replace(own, title=f"{name}: {own.title}"), them) for own, them in more]
        elif column["is_overall"] and sum(each["is_overall"] for each in columns) == 1:
            filled.append(_ranks(cells))
    return replace(TextTable.of_columns(filled, _caption(overview)), across_a_page=_ACROSS_A_PAGE)


def _cell(column: OverviewColumn, line: OverviewLine) -> Cell:
    if (cell := line["cells"].get(column["name"])) is None:
        return Cell(MISSING)
    value, rank, span = cell["score"]["value"], cell["rank"], cell["rank_range"]
    marks = "*" if span and span[0] == 1 and rank != 1 else ""
    marks += "u" if line["kind"] == "entry" and rank is None else ""
    return Cell(write_score(value, column["decimals"]), value, rank == 1, marks)


def _ranks(cells: list[OverviewCell | None]) -> Filled:
    def write(cell: OverviewCell | None) -> Cell:
        if cell is None or cell["rank"] is None:
            return Cell()
        rank, span = str(cell["rank"]), write_rank_range(cell["rank_range"])
        return Cell(rank if span in ("", rank) else f"{rank} ({span})")

    return Column("Rank", numeric=True), list(map(write, cells))


def _caption(overview: Overview) -> str:
    kinds: dict[str, list[str]] = {}
    for column in overview["columns"]:
        lower = "" if column["higher_is_better"] else ", lower is better"
        place = f" ({column['place']})" if column["place"] else ""
        said = " ".join([f"{column['metric']}{place}{lower}.", *column["remarks"]])
        kinds.setdefault(said, []).append(column["name"])
    sentences = [f"{first_few(names)}: {said}" for said, names in kinds.items()]
    sentences.append(
        "Bold: ranked first. *: could be first, as Holm-corrected paired comparisons with the "
        f"column's other entries do not rule that out. {MISSING}: no score."
    )
    if any("u" in _cell(c, line).marks for c in overview["columns"] for line in overview["lines"]):
        sentences.append("u: unranked.")
    return " ".join(sentences)


ANALYSIS = Analysis(
    name="overview",
    title="Teams by datasets",
    of_benchmark=True,
    parameters=OverviewParameters,
    function=read_overview,
    table=overview_table,
)
