"""Several systems' scores on each slice of a split."""

from collections import defaultdict
from operator import attrgetter

from typing_extensions import TypedDict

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
from leaderboard.reports.table import (
    Cell,
    Column,
    TextTable,
    interval_columns,
    number_column,
    text_column,
)
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    Page,
    Rows,
    find_rows,
    one_page,
    trained_rows,
)
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

# Slices are scored on request, from the prediction files.
_USUAL_ROWS = 10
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
    every = list_slices(opened.evaluation.test_set)
    shown, page, pages = one_page(every, asked.page, _PAGE_SIZE)
    sliced = [
        SlicedRow(row=row, slices=slices)
        for row in chosen
        if (slices := opened.evaluation.slices(opened.predictions(row["id"]), shown))
    ]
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


Scored = list[tuple[Row, SliceScore]]


def slices_table(slices: Slices, raw: bool = False) -> TextTable:
    board, groups = slices["board"], _by_slice(slices)
    definition, decimals = board["definitions"][board["metrics"][0]], decimals_for(board)
    cells = []
    for group in groups:
        values = [each["score"]["value"] for _, each in group]
        pick = max if definition["higher_is_better"] else min
        best = write_score(pick((v for v in values if v is not None), default=None), decimals)
        texts = [write_score(value, decimals) for value in values]
        cells += [
            Cell(t, v, bold=v is not None and t == best) for t, v in zip(texts, values, strict=True)
        ]
    lines = [line for group in groups for line in group]
    columns = [
        text_column("Slice", (_name(each) for _, each in lines)),
        number_column("Items", (each["items"] for _, each in lines)),
        text_column("System", (row_label(row) for row, _ in lines)),
        text_column("Team", (row["team"] for row, _ in lines)),
        (Column(definition["title"], numeric=True), cells),
        *interval_columns([each["score"] for _, each in lines], board["alpha"], decimals, raw=raw),
    ]
    caption = (
        f"{definition['title']} by slice, the best of each in bold. The intervals are not "
        "corrected for the number of slices, so read them as leads, not as findings."
    )
    return TextTable.of_columns(columns, caption)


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
            _name(group[0][1]),
            [strip(*line) for line in group],
            head=("System", title),
            description=f"{counted(group[0][1]['items'], 'item')}, "
            f"with {write_level(board['alpha'])} intervals.",
        )
        for group in _by_slice(slices)
    ]


def _by_slice(slices: Slices) -> list[Scored]:
    groups: defaultdict[tuple[str, str], Scored] = defaultdict(list)
    for sliced in slices["rows"]:
        for each in sliced["slices"]:
            groups[each["column"], each["slice"]].append((sliced["row"], each))
    return list(groups.values())


def _name(sliced: SliceScore) -> str:
    return f"{sliced['column']}: {sliced['slice']}"


ANALYSIS = Analysis(
    name="slices",
    title="Slices",
    parameters=SlicesParameters,
    function=read_slices,
    table=slices_table,
    charts=_charts,
    has_tab=attrgetter("has_slices"),
)
