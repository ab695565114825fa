"""What the terminal adds to the comparison of two rows: changed items and second opinions."""

from collections.abc import Iterator, Sequence

from leaderboard.evaluation.analyses import CAVEAT
from leaderboard.evaluation.lab_shapes import TwoRows
from leaderboard.evaluation.schema import ChangedItem, SecondOpinion
from leaderboard.formats.problems import counted
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.lab.columns import number_column, text_column
from leaderboard.reports.numbers import write_p
from leaderboard.reports.table import TextTable

_ITEMS_SHOWN = 10


def pair_tables(pair: TwoRows) -> Iterator[TextTable]:
    names = row_label(pair["full"]), row_label(pair["contrasts"][0]["row"])
    if changes := pair["changes"]:
        if changes["fixed"]:
            yield _items_table("Fixed", changes["fixed_items"], changes["fixed"], *names)
        if changes["broken"]:
            yield _items_table("Broken", changes["broken_items"], changes["broken"], *names)
    if pair["second_opinions"]:
        yield _opinions_table(pair["second_opinions"])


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
    caption = f"The first {len(items)} of {counted(count, 'item')}."
    return TextTable.of_columns(columns, caption if count > len(items) else "")


def _opinions_table(opinions: Sequence[SecondOpinion]) -> TextTable:
    columns = [
        text_column("Second opinion", (each["test"] for each in opinions)),
        text_column("Statistic", (each["statistic"] for each in opinions)),
        number_column("p", (each["p"] for each in opinions), lambda p: write_p(p, bare=True)),
    ]
    notices = dict.fromkeys(notice for each in opinions for notice in each["notices"])
    return TextTable.of_columns(columns, " ".join([CAVEAT, *notices]))
