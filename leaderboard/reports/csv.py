"""Tables as CSV, with unrounded numbers and no formulas."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from leaderboard.evaluation.schema import Comparison, Row
from leaderboard.reports.escaping import for_csv
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.numbers import MISSING
from leaderboard.reports.table import Cell, Table

Field = str | float | None
_ROW_HEADER = ("rank", "rank_best", "rank_worst", "name", "team", "kind", "runs", "unranked")
_COMPARISON_HEADER = ("difference", "low", "high", "test", "p", "p_adjusted", "verdict")


def write_csv(records: Iterable[Sequence[Field]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for record in records:
        writer.writerow(for_csv(field) if isinstance(field, str) else field for field in record)
    return out.getvalue()


def table_as_csv(table: Table) -> str:
    header = [column.title for column in table.columns]
    return write_csv([header, *([_field(cell) for cell in row] for row in table.rows)])


def board_as_csv(excerpt: Excerpt) -> str:
    """One line a row, and one value a column: for further analysis, not for reading."""
    baselines = [row for row in excerpt.rows if row["id"] in excerpt.letters]
    header = list(_ROW_HEADER)
    figures = ["low", "high", "sd", *(["pooled"] if excerpt.board["method"]["folds"] else [])]
    for metric in excerpt.metrics:
        header += [metric, *(f"{metric} {figure}" for figure in figures)]
    for baseline in baselines:
        header += [f"vs {row_label(baseline)}: {title}" for title in _COMPARISON_HEADER]
    records = (_record(row, excerpt.metrics, figures, baselines) for row in excerpt.rows)
    return write_csv([header, *records])


def _field(cell: Cell) -> Field:
    if cell.value is not None:
        return cell.value
    return None if cell.text == MISSING else cell.text


def _record(row: Row, metrics: list[str], figures: list[str], baselines: list[Row]) -> list[Field]:
    record: list[Field] = [row["rank"], *(row["rank_range"] or (None, None))]
    record += [row_label(row), row["team"], row["kind"], row["runs"], row["unranked"]]
    for metric in metrics:
        score = cast(Mapping[str, Field], row["scores"][metric])
        record += [score["value"], *map(score.get, figures)]
    comparisons = {each["baseline_id"]: each for each in row["comparisons"]}
    for baseline in baselines:
        record += _comparison_fields(comparisons.get(baseline["id"]))
    return record


def _comparison_fields(comparison: Comparison | None) -> list[Field]:
    if comparison is None:
        return [None] * len(_COMPARISON_HEADER)
    difference = comparison["difference"]
    return [
        *(difference["value"], difference["low"], difference["high"]),
        *(comparison["test"], comparison["p"], comparison["p_adjusted"], comparison["verdict"]),
    ]
