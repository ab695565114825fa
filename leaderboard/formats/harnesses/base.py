"""What a harness's module is given, and what it makes of it."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from pydantic_core import from_json

from leaderboard.errors import InputError
from leaderboard.formats.problems import quoted

Record = dict[str, Any]


class LogSample(NamedTuple):
    """One answer to one item. The samples of an item share its id."""

    id: tuple[Any, ...]  # The values of the harness's `id_fields`.
    grades: Mapping[str, float | None]  # None where grading failed. The first is the main one.
    record: Record  # As it was logged, for the fields that options name.
    question: str = ""  # Equal in two logs that asked the same. Empty where the log does not say.
    model: str = ""
    fields: Mapping[str, str] = {}  # For `where` and slices.


@dataclass
class Log:
    """A file that may be a log. Its harness's module fills in the last three."""

    path: PurePosixPath
    name: str  # As messages give it.
    data: bytes = field(repr=False)
    # The bytes of a file in the same folder, by its name; None if there is none.
    beside: Callable[[str], bytes | None]
    subtask: str = ""
    has_main_grade: bool = True
    notices: list[str] = field(default_factory=list)

    def note(self, finding: str) -> None:
        self.notices.append(f"{self.name}: {finding}.")

    def neighbour(self, name: str) -> Any:
        data = self.beside(name)
        return None if data is None else parse(data, str(self.path.with_name(name)))

    def require_version(self, tool: str, version: object, known: Iterable[int]) -> None:
        if version not in (*(known := list(known)), *map(str, known)):
            raise InputError(
                f"{self.name}: version {quoted(str(version))} of {tool}'s format is unknown; "
                f"only {' and '.join(map(str, known))} can be read. "
                "Upgrade Leaderboard, or write the grades as a table."
            )


@dataclass(frozen=True)
class Harness:
    name: str
    # A key near the start of every such log, which spares parsing other files.
    mark: bytes
    # Whether this is the first record of such a log. A JSON document is one record.
    owns: Callable[[Record], bool]
    read: Callable[[Log, Iterator[Record]], Iterable[LogSample]]
    id_fields: tuple[str, ...]
    question: str = "question"  # What `LogSample.question` is, for a refusal.
    group: str | None = None  # Of the id fields, the one whose items belong together.
    # A field whose values are different gradings of the same answers, and so are never averaged.
    grading: str | None = None
    apart: str | None = None  # A field by which the harness reports its items apart.
    grade_range: tuple[float, float] | None = None


def records(data: bytes, name: str) -> Iterator[Any]:
    """Those of JSON Lines, one at a time; or of a JSON list; or the one that a document is."""
    lines = BytesIO(data)
    first = next(filter(bytes.strip, lines), b"").strip()
    if not (first.startswith(b"{") and first.endswith(b"}")):
        document = parse(data, name)
        yield from document if isinstance(document, list) else [document]
        return
    lines.seek(0)
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            yield parse(line, name, number)


def parse(data: bytes, name: str, line: int = 1) -> Any:
    try:
        return from_json(data, cache_strings="keys")
    except ValueError:
        pass  # The slower parser also takes half of a surrogate pair, which models do write.
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1 if b"\n" in data.rstrip() else 0
        raise InputError(
            f"{name}, line {line}: not valid JSON, so the log is unfinished or damaged. "
            "Let the run finish, or copy the log again."
        ) from None


def number(value: object) -> float | None:
    """None for what is no number, and for NaN."""
    return float(value) if isinstance(value, int | float) and value == value else None
