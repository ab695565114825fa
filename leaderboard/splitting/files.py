"""The gold files of new splits: every column of the table they came from, with ids and folds."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass

from leaderboard.errors import InputError
from leaderboard.formats.names import name_key
from leaderboard.formats.sources import File
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation
from leaderboard.reading.gold import GoldFiles, GoldTable
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import NUMBERS
from leaderboard.splitting.report import describe_splits
from leaderboard.splitting.splits import Part, SplitRecipe, split_gold
from leaderboard.tasks.registry import get_task

# The tasks that have one row for each item, and what its gold value is.
_EXPECTATIONS = {
    "classification": Expectation("label"),
    "scoring": Expectation("label"),
    "multilabel": Expectation("labels"),
    "regression": NUMBERS,
}


@dataclass(frozen=True)
class SplitFiles:
    files: list[File]
    report: list[str]
    notices: tuple[str, ...]


def split_file(file: File, task: str, options: ReadingOptions, plan: SplitRecipe) -> SplitFiles:
    gold = get_task(task).read_gold(GoldFiles(file), options)
    columns = _named_columns(GoldTable.open(GoldFiles(file), options, _EXPECTATIONS[task]))
    if len(columns[0][1]) != len(gold):
        raise InputError(
            f"{file.name}: cannot tell whether its first line is a header. Give it one."
        )
    parts = split_gold(gold, plan)
    return SplitFiles(
        [_write(name, part, columns, number=gold.ids is None) for name, part in parts.items()],
        describe_splits(task, {name: part.gold for name, part in parts.items()}),
        gold.notices,
    )


def _named_columns(source: GoldTable) -> list[tuple[str, Strings]]:
    table = source.table
    if table.header is not None:
        return list(zip(table.header, table.columns, strict=True))
    values = source.cells().strings

    def name(position: int, cells: Strings) -> str:
        if source.ids is not None and cells.equals(source.ids).all():
            return "id"
        return "label" if cells is values else f"column_{position}"

    return [(name(position, cells), cells) for position, cells in enumerate(table.columns, 1)]


def _write(split: str, part: Part, columns: list[tuple[str, Strings]], number: bool) -> File:
    added: dict[str, Iterable[object]] = {"id": part.rows + 1} if number else {}
    for repeat, folds in enumerate(part.gold.folds, 1):
        added["fold" if len(part.gold.folds) == 1 else f"fold_{repeat}"] = folds.codes + 1
    for name, _ in columns:
        if name_key(name) in map(name_key, added):
            raise InputError(
                f"{part.gold.name} already has a column {name!r}. Rename or remove it."
            )
    # New columns come last, so that positions such as --gold-column 2 still hold.
    cells = [*(cells.take(part.rows) for _, cells in columns), *added.values()]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(name for name, _ in columns), *added])
    writer.writerows(zip(*cells, strict=True))
    return File(f"{split}.csv", text.getvalue().encode())
