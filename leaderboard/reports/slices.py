"""Rows' scores on each slice, with their differences from the baselines, as a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from leaderboard.evaluation.schema import BoardData, Interval, Row, SliceScore
from leaderboard.metrics.names import parse_metric
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.numbers import (
    best_score,
    decimals_for,
    write_difference,
    write_interval,
    write_score,
)
from leaderboard.reports.selection import describe_selection
from leaderboard.reports.table import (
    Cell,
    Column,
    Filled,
    TextTable,
    interval_columns,
    number_column,
    text_column,
)

Scored = list[tuple[Row, SliceScore]]


def group_by_slice(rows: Iterable[tuple[Row, Sequence[SliceScore]]]) -> list[Scored]:
    groups: defaultdict[tuple[str, str], Scored] = defaultdict(list)
    for row, slices in rows:
        for each in slices:
            groups[each["column"], each["slice"]].append((row, each))
    return list(groups.values())


def slice_name(sliced: SliceScore) -> str:
    return f"{sliced['column']}: {sliced['slice']}"


def _difference_from(sliced: SliceScore, baseline: Row) -> Interval | None:
    found = (
        each for each in sliced.get("differences", ()) if each["baseline_id"] == baseline["id"]
    )
    return next((each["difference"] for each in found), None)


def _shown_slices(excerpt: Excerpt) -> list[Scored]:
    """Those that a board from `compare` carries. They are of its first metric."""
    rows = excerpt.rows if excerpt.primary in excerpt.metrics else []
    return group_by_slice((row, row.get("slices", ())) for row in rows)


def _baselines_of(board: BoardData, groups: Sequence[Scored]) -> list[Row]:
    lines = groups[0] if groups else []
    ids = {each["baseline_id"] for _, sliced in lines for each in sliced.get("differences", ())}
    return [row for row in board["rows"] if row["id"] in ids]


def slice_tables(excerpt: Excerpt) -> list[TextTable]:
    """The table that follows a board's own, if it has slices."""
    return [slices_table(excerpt.board, groups)] if (groups := _shown_slices(excerpt)) else []


def slice_fields(excerpt: Excerpt) -> dict[str, dict[int, float | None]]:
    """For a file with one line a row: each further column's title, and its values by row id."""
    fields: defaultdict[str, dict[int, float | None]] = defaultdict(dict)
    for row, sliced in (line for group in _shown_slices(excerpt) for line in group):
        name = f"{sliced['column']}={sliced['slice']}"
        differences = sliced.get("differences", ())
        intervals: dict[str, Interval] = {name: sliced["score"]}
        intervals |= {f"{name} vs {each['baseline']}": each["difference"] for each in differences}
        for title, interval in intervals.items():
            fields[title][row["id"]] = interval["value"]
            fields[f"{title} low"][row["id"]] = interval["low"]
            fields[f"{title} high"][row["id"]] = interval["high"]
    return fields


def slices_table(board: BoardData, groups: Sequence[Scored], raw: bool = False) -> TextTable:
    key, decimals, alpha = board["metrics"][0], decimals_for(board), board["alpha"]
    title = board["definitions"][key]["title"]
    lines = [line for group in groups for line in group]
    if {sliced["column"] for _, sliced in lines} == {by := parse_metric(key).options.get("by")}:
        title = title.removesuffix(f" by {by}")
    columns = [
        text_column("Slice", (slice_name(each) for _, each in lines)),
        number_column("Items", (each["items"] for _, each in lines)),
        text_column("System", (row_label(row) for row, _ in lines)),
        text_column("Team", (row["team"] for row, _ in lines)),
        (
            Column(title, numeric=True),
            [cell for each in groups for cell in _scores(board, each, decimals)],
        ),
        *interval_columns([each["score"] for _, each in lines], alpha, decimals, raw=raw),
    ]
    baselines = _baselines_of(board, groups)
    for baseline in baselines:
        columns += _difference_columns(board, lines, baseline, raw)
    paired = ", and each entry's paired difference from the baselines" if baselines else ""
    caption = (
        f"{title} by slice, the best of each in bold{paired}. The intervals are not "
        "corrected for the number of slices, so read them as leads, not as findings."
    )
    caption = " ".join([caption, *describe_selection(board, [row for row, _ in lines])])
    return replace(TextTable.of_columns(columns, caption), naming=3)


def _scores(board: BoardData, group: Scored, decimals: int) -> list[Cell]:
    values = [each["score"]["value"] for _, each in group]
    best = write_score(best_score(board, board["metrics"][0], values), decimals)
    texts = [write_score(value, decimals) for value in values]
    return [
        Cell(t, v, bold=v is not None and t == best) for t, v in zip(texts, values, strict=True)
    ]


def _difference_columns(board: BoardData, lines: Scored, baseline: Row, raw: bool) -> list[Filled]:
    title, decimals = f"vs {row_label(baseline, board['rows'])}", decimals_for(board)
    differences = [_difference_from(sliced, baseline) for _, sliced in lines]
    if not raw:
        texts = (
            f"{write_difference(each['value'], decimals)} "
            + write_interval(each, decimals, signed=True)
            if each
            else ""
            for each in differences
        )
        return [(Column(title, numeric=True), [Cell(text.strip()) for text in texts])]
    limits = interval_columns(differences, board["alpha"], decimals, raw=True)
    return [
        number_column(title, (each["value"] if each else None for each in differences)),
        *((replace(column, title=f"{title}: {column.title}"), cells) for column, cells in limits),
    ]
