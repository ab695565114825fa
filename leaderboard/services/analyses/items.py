"""Every item on which two rows differ. A pair's page shows only the first few."""

from typing import Annotated, get_args

from typing_extensions import TypedDict

from leaderboard.evaluation.items import Change
from leaderboard.evaluation.schema import BoardData, ChangedItem
from leaderboard.formats.problems import counted
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.table import TextTable, text_column
from leaderboard.services.analyses.base import Analysis, Page, first_run, one_page, parameter
from leaderboard.services.analyses.pair import PairParameters, find_pair
from leaderboard.services.boards.queries import open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_PAGE_SIZE = 50
_UNLISTED = (
    "Items are listed for two rows whose predictions can be read, to those who may see the gold."
)


class ItemsParameters(PairParameters):
    """Every item on which two rows differ, between the first run of each."""

    change: Annotated[
        Change | None, parameter("Only the items that are fixed, broken or both-wrong.")
    ] = None
    page: Page = None


class DifferingItem(ChangedItem):
    change: Change


class DifferingItems(TypedDict):
    board: BoardData
    system: str
    baseline: str
    items: list[DifferingItem]
    total: int
    page: int
    pages: int
    notices: list[str]


def read_items(
    database: Database, viewer: Viewer, address: Address, asked: ItemsParameters
) -> DifferingItems:
    opened = open_board(database, viewer, address, own=True)
    rows = find_pair(opened, asked)
    system, baseline = (row_label(row, opened.board["rows"]) for row in rows)
    first, second = (first_run(opened, row) for row in rows)
    found = DifferingItems(
        board=opened.board,
        system=system,
        baseline=baseline,
        items=[],
        total=0,
        page=1,
        pages=1,
        notices=[_UNLISTED],
    )
    if first is None or second is None:
        return found
    differences = opened.evaluation.differences(first, second)
    changes: tuple[Change, ...] = (asked.change,) if asked.change else get_args(Change)
    every = [(each, item) for each in changes for item in differences.positions(each).tolist()]
    shown, found["page"], found["pages"] = one_page(every, asked.page, _PAGE_SIZE)
    found["items"] = [{"change": each, **differences.describe(item)} for each, item in shown]
    found["total"], found["notices"] = len(every), [] if every else ["There are no such items."]
    return found


def items_table(found: DifferingItems, raw: bool = False) -> TextTable:
    items = found["items"]
    columns = [
        text_column("Item", (item["id"] for item in items)),
        text_column("Change", (item["change"] for item in items)),
        text_column("Gold", (item["gold"] for item in items)),
        text_column(found["system"], (item["system"] for item in items)),
        text_column(found["baseline"], (item["baseline"] for item in items)),
        text_column("Text", (item["text"] for item in items)),
    ]
    share = f"{len(items)} of " if len(items) < found["total"] else ""
    caption = (
        f"{share}{counted(found['total'], 'item')}. Fixed: {found['system']} does better. "
        "Broken: it does worse. Both-wrong: they are equally wrong, in different ways."
    )
    return TextTable.of_columns(columns, caption)


ANALYSIS = Analysis(
    name="items",
    title="Differing items",
    parameters=ItemsParameters,
    function=read_items,
    table=items_table,
    has_tab=lambda _: False,
)
