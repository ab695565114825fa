"""Any two rows: an ablation table of one row, with changed items and second opinions."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from leaderboard.errors import InputError
from leaderboard.evaluation.analyses import CAVEAT
from leaderboard.evaluation.schema import (
    ChangedItem,
    ItemChanges,
    Row,
    SecondOpinion,
)
from leaderboard.formats.problems import counted
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.numbers import write_p
from leaderboard.reports.table import TextTable, number_column, text_column
from leaderboard.services.analyses.ablation import (
    Ablation,
    Contrast,
    ablation_charts,
    ablation_notices,
    ablation_table,
)
from leaderboard.services.analyses.base import (
    Analysis,
    BoardParameters,
    RowName,
    find_row,
    first_run,
    is_testable,
    parameter,
)
from leaderboard.services.boards.queries import OpenBoard, open_board
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_ITEMS_SHOWN = 10


class PairParameters(BoardParameters):
    """Any two rows, with the items that SYSTEM fixes and breaks."""

    system: Annotated[RowName, parameter("The row that is judged.", "a", "ROW", positional=True)]
    baseline: Annotated[
        RowName, parameter("The other.", "b", "ROW", positional=True, title="Against")
    ]


class Pair(Ablation):
    changes: ItemChanges | None  # Between the first runs.
    second_opinions: list[SecondOpinion]


def find_pair(opened: OpenBoard, asked: PairParameters) -> tuple[Row, Row]:
    system, baseline = find_row(opened, asked.system), find_row(opened, asked.baseline)
    if system["id"] == baseline["id"]:
        raise InputError("That is the same row twice. Choose two different ones.")
    rows = opened.board["rows"]
    if not system["runs"]:
        raise InputError(
            f"{row_label(system, rows)} is only a number. Put it second, after a row that has runs."
        )
    for row in (system, baseline):
        if not is_testable(opened, row):
            why = row["unranked"] or "It has no complete score on the first metric."
            raise InputError(
                f"{row_label(row, rows)} cannot be compared. {why} Choose another row."
            )

    return system, baseline


def read_pair(database: Database, viewer: Viewer, address: Address, asked: PairParameters) -> Pair:
    opened = open_board(database, viewer, address, own=True)
    system, baseline = find_pair(opened, asked)
    evaluation = opened.evaluation
    [comparison] = evaluation.contrast(
        opened.candidate(system["id"]), [opened.candidate(baseline["id"])]
    )
    contrast = Contrast(row=baseline, comparison=comparison, fixed=None, broken=None)
    changes, opinions = None, []
    first, second = first_run(opened, system), first_run(opened, baseline)
    if first is not None and second is not None:
        changes = evaluation.changes(first, second)
        opinions = evaluation.second_opinions(first, second)
        contrast["fixed"], contrast["broken"] = changes["fixed"], changes["broken"]
    return Pair(
        board=opened.board,
        full=system,
        contrasts=[contrast],
        metrics=opened.board["metrics"][:1],
        notices=[],
        changes=changes,
        second_opinions=opinions,
    )


def _details(pair: Pair) -> Iterator[TextTable | str]:
    [contrast] = pair["contrasts"]
    names = [
        row_label(row, pair["board"]["rows"]) for row in (pair["full"], contrast["row"]) if row
    ]
    if changes := pair["changes"]:
        if changes["fixed"]:
            yield _items_table("Fixed", changes["fixed_items"], changes["fixed"], *names)
        if changes["broken"]:
            yield _items_table("Broken", changes["broken_items"], changes["broken"], *names)
        if count := changes["both_wrong"]:
            yield _items_table("Both wrong", changes["both_wrong_items"], count, *names)
    if pair["second_opinions"]:
        yield _opinions_table(pair["second_opinions"])
    yield f"Verdict on {' against '.join(names)}: {contrast['comparison']['verdict']}."


def _items_table(
    title: str, items: Sequence[ChangedItem], count: int, system: str, baseline: str
) -> TextTable:
    items = items[:_ITEMS_SHOWN]
    columns = [
        text_column(title, (item["id"] for item in items)),
        text_column("Gold", (item["gold"] for item in items)),
        text_column(system, (item["system"] for item in items)),
        text_column(baseline, (item["baseline"] for item in items)),
        text_column("Text", (item["text"] for item in items)),
    ]
    caption = f"The first {len(items)} of {counted(count, 'item')}. `analyse items` lists all."
    return TextTable.of_columns(columns, caption if count > len(items) else "")


def _opinions_table(opinions: Sequence[SecondOpinion]) -> TextTable:
    columns = [
        text_column("Second opinion", (each["test"] for each in opinions)),
        text_column("Statistic", (each["statistic"] for each in opinions)),
        number_column("p", (each["p"] for each in opinions), lambda p: write_p(p, bare=True)),
    ]
    notices = dict.fromkeys(notice for each in opinions for notice in each["notices"])
    return TextTable.of_columns(columns, " ".join([CAVEAT, *notices]))


ANALYSIS = Analysis[PairParameters, Pair](
    name="pair",
    title="Compare two",
    page="compare",
    parameters=PairParameters,
    function=read_pair,
    table=ablation_table,
    charts=ablation_charts,
    details=_details,
    notices=ablation_notices,
    has_tab=lambda _: True,
)
