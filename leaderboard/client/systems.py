"""The rows of a board whose files may name their own systems, and whose logs may be its gold."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.harnesses.suite import LogTable
from leaderboard.formats.sources import Source, Values, as_source
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.systems import is_opened, open_grades, systems_in

# Baselines come first, so that they can take their systems out of a file of many.
_OPTIONS = ("baselines", "sota", "upper_bound", "systems")


class Runs:
    """Several runs of one system, such as one per seed. Their row shows the mean."""

    def __init__(self, runs: Iterable[Any]) -> None:
        self.runs = [] if isinstance(runs, str) else list(runs)
        if not self.runs:
            raise InputError("Runs takes a list with the predictions of at least one run.")


@dataclass(frozen=True)
class _Row:
    option: str
    name: str
    runs: list[Source]
    path: Path | None
    fallback: str  # Its name where two logs are of one model.


def open_rows(
    given: Mapping[str, Any], options: ReadingOptions, are_grades: bool = True
) -> dict[str, Any]:
    """`compare`'s rows, each as `Runs`, which are open if grades. A `Path` as key names no row.

    From a file of several systems, a row takes the one of its name; else each becomes a row.
    """
    named = [option for option in _OPTIONS if _names_rows(option, given[option])]
    rows: list[_Row] = []
    for option in named:
        for key, each in given[option].items():
            rows += _rows_of(option, key, each, options, rows, are_grades)
    opened: dict[str, Any] = {**given, **{option: {} for option in named}}
    counts = Counter(row.name for row in rows)
    for row in rows:
        name = row.name if counts[row.name] == 1 else row.fallback
        if name in opened[row.option]:
            raise InputError(f"Two rows are named {name!r}. Rename one of them.")
        opened[row.option][name] = Runs(row.runs)
    return opened


def own_gold(rows: Mapping[str, Any], options: ReadingOptions) -> object:
    """The run that lists the most items, so that an unfinished one is what gets the blame."""
    named = (rows[option] for option in _OPTIONS if _names_rows(option, rows[option]))
    runs = [run for each in named for row in each.values() for run in row.runs]
    if not runs:
        raise InputError('Without gold, name at least one log, as in {"ours": path}.')
    gold = (min if options.extra == "ignore" else max)(runs, key=_count_items)
    is_list = isinstance(gold, Values) and not is_opened(gold) and gold.ids is None
    return range(len(gold.values)) if is_list and not isinstance(gold.values[0], dict) else gold


def _names_rows(option: str, given: object) -> bool:
    """An upper bound may also be a dict from id to grade."""
    return isinstance(given, Mapping) and (
        option != "upper_bound" or all(isinstance(v, Runs | os.PathLike) for v in given.values())
    )


def _rows_of(
    option: str,
    key: object,
    given: Any,
    options: ReadingOptions,
    earlier: list[_Row],
    are_grades: bool,
) -> list[_Row]:
    each = given.runs if isinstance(given, Runs) else [given]
    if are_grades:
        runs = [open_grades(run, str(key), options) for run in each]
        systems = systems_in(runs[0], options)
    else:  # Each task opens a file in its own way.
        runs = [as_source(run, str(key)) for run in each]
        systems = _systems_if_readable(runs[0], options)
    path = Path(each[0]).resolve() if isinstance(each[0], str | os.PathLike) else None
    if len(systems) > 1 and (isinstance(key, Path) or str(key) not in systems):
        taken = {r.name for r in earlier if r.path and path and r.path.is_relative_to(path)}
        return [_Row(option, name, runs, path, name) for name in systems if name not in taken]
    if not isinstance(key, Path):
        return [_Row(option, str(key), runs, path, str(key))]
    return [_Row(option, systems[0] if systems else default_name(key), runs, path, str(key))]


def named_systems(path: Path, system_column: str | None = None) -> list[str]:
    """Those that a log or a long table names, for a client that does not know the dataset."""
    # A pipe can be read only once, and that is for the upload.
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
        return []
    return _systems_if_readable(path, ReadingOptions(system_column=system_column))


def _systems_if_readable(given: Path | Source, options: ReadingOptions) -> list[str]:
    try:
        return systems_in(open_grades(given, given.name, options), options)
    except InputError:
        return []  # Whether it is fit for the dataset is its reader's to say.


def name_folders(rows: Mapping[str | Path, list[Path]]) -> dict[str, list[Path]]:
    """For `add`: each unnamed folder becomes a row for each of its models."""
    named: dict[str, list[Path]] = {}
    for key, paths in rows.items():
        for name in (named_systems(key) or [default_name(key)]) if isinstance(key, Path) else [key]:
            if named.setdefault(name, paths) is not paths:
                raise InputError(f"Two rows are named {name!r}. Name them, as NAME=PATH.")
    return named


def default_name(path: Path) -> str:
    """What a row is called where nobody named it."""
    if os.path.isdir(path):  # noqa: PTH112
        return path.resolve().name
    return (Path(path.stem) if path.suffix in (".gz", ".zip") else path).stem


def _count_items(run: Source) -> int:
    if not (isinstance(run, Values) and isinstance(log := run.values, LogTable)):
        return 0
    return log.count_items()
