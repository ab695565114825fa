"""Patterns such as runs/{system}/{seed}.csv, which find files and say what each one is."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from leaderboard.client.systems import default_name, named_systems
from leaderboard.errors import InputError
from leaderboard.reading.labels import natural_order
from leaderboard.services.submissions.upload import parse_value

_PLACEHOLDER = re.compile(r"(\{\w+\}|\*)")
_NUMBERS = ("seed", "repeat")
_TEXTS = ("system", "fold", "split")


@dataclass(frozen=True)
class Found:
    path: Path
    fields: dict[str, Any] = field(default_factory=dict)  # Keywords of `Upload`.
    params: dict[str, Any] = field(default_factory=dict)  # Every other placeholder.
    is_named: bool = True  # False for 3.csv as {seed}.csv: its name is not its system's.
    dataset: str | None = None  # What stood for {dataset}. It is a param too, until `placed`.

    def keywords(self, given: dict[str, Any]) -> dict[str, Any]:
        """Those of `Upload`: what the path says, together with what was `given` for all files."""
        for name in [*self.fields.keys() & given, *self.params.keys() & given["params"]]:
            raise InputError(f"Both the pattern and a flag give the {name}. Drop one of them.")
        keywords = given | self.fields | {"params": given["params"] | self.params}
        if "system" not in keywords and not self.is_named:
            raise InputError(f"Name the system of {self.path}, by --system or by {{system}}.")
        return {"system": default_name(self.path)} | keywords

    def placed(self, datasets: Collection[str]) -> "Found":
        """With {dataset} as where it goes if that names one of these, and otherwise as a param."""
        if self.dataset not in datasets:
            return replace(self, dataset=None)
        return replace(self, params={k: v for k, v in self.params.items() if k != "dataset"})

    def by_system(self, system_column: str | None) -> list["Found"]:
        """Itself once for each system that its content names, unless its pattern names one."""
        systems = [] if "system" in self.fields else named_systems(self.path, system_column)
        return [replace(self, fields=self.fields | {"system": each}) for each in systems] or [self]


def find_files(patterns: Sequence[str], folder: Path = Path()) -> tuple[list[Found], list[str]]:
    """The files, and a notice for each that a pattern nearly matched."""
    found, notices = [], []
    for pattern in patterns:
        path = folder / Path(pattern).expanduser()
        # Unlike Path.exists, this does not raise for a name that is too long to be a file.
        if os.path.exists(path) or not _PLACEHOLDER.search(pattern):  # noqa: PTH110
            found.append(Found(path))
            continue
        wildcards, shape = _compile(path.as_posix(), pattern)
        names = [Path(name).as_posix() for name in glob.glob(wildcards)]  # noqa: PTH207
        # Folders, of logs, are meant only where the pattern fits no file.
        names = [name for name in names if Path(name).is_file()] or names
        matches = {name: shape.fullmatch(name) for name in natural_order(names)}
        if not any(matches.values()):
            raise InputError(f"No file matches {pattern}. Check the folder and the file ending.")
        found += [_describe(match) for match in matches.values() if match]
        notices += [
            f"{name} does not fit {pattern}, and is skipped."
            for name, match in matches.items()
            if not match
        ]
    return found, notices


def _compile(path: str, pattern: str) -> tuple[str, re.Pattern[str]]:
    wildcards, expression, seen = "", "", set()
    for position, piece in enumerate(_PLACEHOLDER.split(path)):
        is_text, name = position % 2 == 0, piece[1:-1]
        wildcards += glob.escape(piece) if is_text else "*" * (not wildcards.endswith("*"))
        if is_text:
            expression += re.escape(piece)
        elif piece == "*":
            expression += "[^/]*?"
        elif not name.isidentifier():
            raise InputError(f"In {pattern}, {piece} needs a name, such as {{seed}} or {{lr}}.")
        elif name in seen:
            expression += f"(?P={name})"
        else:
            expression += f"(?P<{name}>{'[0-9]+' if name in _NUMBERS else '[^/]+?'})"
            seen.add(name)
    return wildcards, re.compile(expression)


def _describe(match: re.Match[str]) -> Found:
    name_starts = match.string.rfind("/") + 1
    is_named = all(match.start(name) < name_starts for name in match.groupdict())
    found = Found(Path(match.string), is_named=is_named, dataset=match.groupdict().get("dataset"))
    for name, text in match.groupdict().items():
        if name in _NUMBERS or name in _TEXTS:
            found.fields[name] = int(text) if name in _NUMBERS else text
        else:
            found.params[name] = parse_value(text)
    return found
