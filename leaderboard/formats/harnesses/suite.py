"""The logs of a file or folder as one table, with a row for each sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record
from leaderboard.formats.harnesses.folders import LogFolder
from leaderboard.formats.limits import ITEMS, check_cells, check_columns
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.table import Table, no_items

SUBTASK, MODEL, QUESTION = "subtask", "model", "(question)"
_MAIN = "grade"  # Where the subtasks' main grades have different names.


@dataclass(frozen=True, eq=False, kw_only=True)
class LogTable(Table):
    """Its columns are the grades, the harness's ids, the three above, and other fields."""

    harness: Harness
    grades: tuple[str, ...]
    main: str | None

    def column(self, name: str) -> int:
        return self.names.index(name)

    def count_items(self) -> int:
        ids = (self.values(self.column(name)) for name in (SUBTASK, *self.harness.id_fields))
        return len(set(zip(*ids, strict=True)))

    def place(self, row: int) -> str:
        subtask = self.values(self.column(SUBTASK))[row]
        item = ", ".join(
            f"{name} {quoted(str(self.values(self.column(name))[row]))}"
            for name in self.harness.id_fields
        )
        return f"{item} of {quoted(subtask)}" if subtask else item


def read_suite(folder: LogFolder, asked: Sequence[str]) -> LogTable | None:
    """None if it holds no log. `asked` are further fields to keep, such as `doc.category`."""
    columns: dict[str, list[Any]] = {}
    harness, rows, notices = None, 0, list[str]()
    grades, mains = dict[str, None](), list[tuple[str | None, int]]()
    sources = dict[tuple[str, str], str]()
    for found, log, samples in folder.logs({*asked, *(name.partition(".")[0] for name in asked)}):
        if harness not in (None, found):
            raise InputError(
                f"{folder.name}: it holds logs of both {harness.name} and {found.name}. "
                "Give a folder of one harness's logs."
            )
        harness = found
        if not samples:
            raise no_items(log.name)
        _refuse_second_run(log, samples, sources)
        names = list(dict.fromkeys(chain.from_iterable(each.grades for each in samples)))
        if not all(name and isinstance(name, str) for name in names):
            raise InputError(f"{log.name}: a grade has no name. Send it as the harness wrote it.")
        grades |= dict.fromkeys(names)
        check_columns(len(grades), log.name)
        ITEMS.check(rows + len(samples), folder.name)
        check_cells(len(grades) * (rows + len(samples)), log.name)
        for name, values in _columns(harness, log, samples, names, asked).items():
            columns.setdefault(name, [None] * rows).extend(values)
        mains.append((names[0] if names and log.has_main_grade else None, len(samples)))
        rows += len(samples)
        for values in columns.values():
            values += [None] * (rows - len(values))
        notices += log.notices
    if harness is None:
        return None
    main = _main_grade(columns, mains)
    if main == _MAIN:
        each = listed(dict.fromkeys(str(name) for name, _ in mains))
        notices.append(f"{folder.name}: the grade is each subtask's first, among {each}.")
    # A log that does not name its model is that of the only one which the others name.
    if len(models := set(columns[MODEL]) - {""}) == 1:
        columns[MODEL] = [*models] * rows
    table = Table.of(folder.name, columns, notices=notices)
    return LogTable(**vars(table), harness=harness, grades=tuple(grades), main=main)


def _columns(
    harness: Harness, log: Log, samples: list[LogSample], grades: list[str], asked: Sequence[str]
) -> dict[str, list[Any]]:
    columns = {name: [each.id[at] for each in samples] for at, name in enumerate(harness.id_fields)}
    columns[SUBTASK] = [log.subtask] * len(samples)
    columns[MODEL] = [str(each.model) for each in samples]
    columns[QUESTION] = [each.question for each in samples]
    columns |= {name: [each.fields.get(name) for each in samples] for name in samples[0].fields}
    for name in asked:
        values = [_field(each.record, name) for each in samples]
        if name not in columns and any(value is not None for value in values):
            columns[name] = values
    return {name: [each.grades.get(name) for each in samples] for name in grades} | {
        name: values for name, values in columns.items() if name not in grades
    }


def _field(record: Record, path: str) -> Any:
    outer, _, inner = path.partition(".")
    if path not in record and isinstance(record.get(outer), dict):
        return _field(record[outer], inner)
    return record.get(path)


def _main_grade(columns: dict[str, list[Any]], mains: list[tuple[str | None, int]]) -> str | None:
    """Adds a column for it where it is not the same grade in every log."""
    names = {name for name, _ in mains}
    if len(names) == 1 or None in names:
        return None if None in names else names.pop()
    values: list[Any] = []
    for name, rows in mains:
        values += columns[str(name)][len(values) : len(values) + rows]
    columns[_MAIN] = values
    return _MAIN


def _refuse_second_run(
    log: Log, samples: list[LogSample], seen: dict[tuple[str, str], str]
) -> None:
    for model in {str(each.model) for each in samples}:
        if (first := seen.setdefault((model, log.subtask), log.name)) != log.name:
            raise InputError(
                f"{first} and {log.name} are logs of the same task, and nothing in them tells "
                "their models apart. Keep one, or give each as NAME=FILE: different names for "
                "different systems, the same name for runs of one."
            )
