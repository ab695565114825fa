"""Several systems' scores on each slice of a split."""

from operator import attrgetter

from typing_extensions import TypedDict

from leaderboard.evaluation.rows import Candidate
from leaderboard.evaluation.schema import (
    BoardData,
    Row,
    SliceScore,
)
from leaderboard.evaluation.slices import list_slices
from leaderboard.formats.problems import counted
from leaderboard.reports.charts.strips import Strip, Strips, interval_chart
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.numbers import decimals_for, write_interval, write_level, write_score
from leaderboard.reports.slices import Scored, group_by_slice, slice_name, slices_table
from leaderboard.reports.table import (
    TextTable,
)
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    Page,
    Rows,
    find_rows,
    limit_rows,
    one_page,
    trained_rows,
)
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

# Slices are scored on request, from the prediction files.
_USUAL_ROWS = 10
MOST_ROWS = 25
_PAGE_SIZE = 12


class SlicesParameters(BoardParameters):
    """Scores on each slice, of chosen rows or of the best ten."""

    rows: Rows = ()
    page: Page = None


class SlicedRow(TypedDict):
    row: Row
    slices: list[SliceScore]


class Slices(TypedDict):
    board: BoardData
    rows: list[SlicedRow]
    page: int
    pages: int
    notices: list[str]


def read_slices(
    database: Database, viewer: Viewer, address: Address, asked: SlicesParameters
) -> Slices:
    opened = open_board(database, viewer, address)
    board = opened.board
    if obstacle := _obstacle(opened):
        return Slices(board=board, rows=[], page=1, pages=1, notices=[obstacle])
    candidates = find_rows(board, asked.rows) if asked.rows else trained_rows(board)
    chosen = candidates if asked.rows else candidates[:_USUAL_ROWS]
    limit_rows(viewer, chosen, MOST_ROWS)
    every = list_slices(opened.evaluation.test_set)
    shown, page, pages = one_page(every, asked.page, _PAGE_SIZE)
    files = (
        (Candidate(row["id"], row["name"], row["kind"]), opened.predictions(row["id"]))
        for row in chosen
    )
    scores = opened.evaluation.compare_slices(files, shown)
    sliced = [SlicedRow(row=row, slices=scores[row["id"]]) for row in chosen if row["id"] in scores]
    notices = [] if sliced else ["No row has predictions for every item, which slices need."]
    if len(chosen) < len(candidates):
        notices.append(f"These are the best {len(chosen)} of {len(candidates)} rows.")
    if pages > 1:
        notices.append(f"These are {len(shown)} of {counted(len(every), 'slice')}.")
    return Slices(board=board, rows=sliced, page=page, pages=pages, notices=notices)


def _obstacle(opened: OpenBoard) -> str | None:
    split = opened.address.split
    if not opened.sees_gold:
        return f"Scores by slice are only for those who may see the gold of {split}."
    if not opened.evaluation.gold.slices:
        return f"The split {split} has no slices. Name a column of its gold as its slice_column."
    return None


def _table(slices: Slices, raw: bool = False) -> TextTable:
    return slices_table(slices["board"], _by_slice(slices), raw)


def _charts(slices: Slices) -> list[Strips]:
    board = slices["board"]
    title, decimals = board["definitions"][board["metrics"][0]]["title"], decimals_for(board)

    def strip(row: Row, sliced: SliceScore) -> Strip:
        score = sliced["score"]
        text = f"{write_score(score['value'], decimals)} {write_interval(score, decimals)}"
        tone = "entry" if row["kind"] == "entry" else "baseline"
        return Strip(
            row_label(row, board["rows"]),
            score["value"],
            score["low"],
            score["high"],
            text=text,
            tone=tone,
        )

    return [
        interval_chart(
            slice_name(group[0][1]),
            [strip(*line) for line in group],
            head=("System", title),
            description=f"{counted(group[0][1]['items'], 'item')}, "
            f"with {write_level(board['alpha'])} intervals.",
        )
        for group in _by_slice(slices)
    ]


def _by_slice(slices: Slices) -> list[Scored]:
    return group_by_slice((each["row"], each["slices"]) for each in slices["rows"])


ANALYSIS = Analysis(
    name="slices",
    title="Slices",
    parameters=SlicesParameters,
    function=read_slices,
    table=_table,
    charts=_charts,
    has_tab=attrgetter("has_slices"),
)
