"""How much a file may hold: by the site's limits, and while it is uploaded by its `Room` too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from leaderboard.errors import InputError, TooLargeError

MEGABYTE = 2**20
_OTHER_COLUMNS = 100  # Beside one for each label: ids, texts and the like.
# Each of these may open a cell or an entry, in one format or another.
_MARKS = bytes(range(1, ord(" "))) + b",;|[{"
# So may these, but most of them stand in running text and cost nothing.
_LIGHT_MARKS, _LIGHT_PER_VALUE = b" \"'", 8
_UNMARKED = bytes(set(range(256)) - set(_MARKS + _LIGHT_MARKS))


@dataclass(frozen=True)
class Room:
    """What predictions for a gold of so many items may hold."""

    items: int
    rows: int
    values: int
    megabytes: int

    def refusal(self, name: str, limit: str) -> TooLargeError:
        return TooLargeError(
            f"{name}: over the limit of {limit} for the gold's {self.items:,} "
            f"item{'s' * (self.items != 1)}. Check that this is the right file, and leave out what "
            "is not scored, such as input texts and other splits. The site's operator can allow "
            f"more; {UPLOAD_FACTOR.variable} multiplies the limit."
        )


_ROOM: ContextVar[Room | None] = ContextVar("room", default=None)


@contextmanager
def within(room: Room | None) -> Iterator[None]:
    """Tightens every reader's checks. They stand where a few bytes could become many objects."""
    token = _ROOM.set(room)
    try:
        yield
    finally:
        _ROOM.reset(token)


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    step: int = 1  # How many of the things counted make one unit.
    in_room: tuple[str, str] | None = None  # The field of a `Room` that tightens it, and its unit.

    @property
    def most(self) -> int:
        units, room = self._setting, _ROOM.get()
        if room and self.in_room:
            units = min(units, getattr(room, self.in_room[0]))
        return units * self.step

    def check(self, count: int, name: str) -> None:
        if count > self.most:
            raise self.refusal(name)

    def refusal(self, name: str) -> TooLargeError:
        units, room = self.most // self.step, _ROOM.get()
        if room and self.in_room and units < self._setting:
            return room.refusal(name, f"{units:,} {self.in_room[1]}")
        return _refusal(name, f"{units:,} {self.unit}", self.variable)

    @property
    def _setting(self) -> int:
        text = os.environ.get(self.variable, "").strip() or str(self.default)
        if not text.isdecimal() or int(text) < 1:
            raise InputError(f"{self.variable} is {text!r}. Set it to a whole number from 1.")
        return int(text)


FILE_SIZE = Limit(
    "LEADERBOARD_MAX_FILE_MB",
    256,
    "MB per file, packed or unpacked",
    MEGABYTE,
    in_room=("megabytes", "MB, packed or unpacked,"),
)
LINE_SIZE = Limit("LEADERBOARD_MAX_LINE_MB", 16, "MB per row of a table", MEGABYTE)
ITEMS = Limit("LEADERBOARD_MAX_ITEMS", 10_000_000, "items", in_room=("rows", "rows"))
ARCHIVE_MEMBERS = Limit("LEADERBOARD_MAX_ARCHIVE_MEMBERS", 1_000, "files in an archive")
LOG_SAMPLES = Limit("LEADERBOARD_MAX_LOG_SAMPLES", 200_000, "samples in an Inspect .eval log")
JSON_DEPTH = Limit("LEADERBOARD_MAX_JSON_DEPTH", 64, "levels of JSON nesting")
LABELS = Limit("LEADERBOARD_MAX_LABELS", 10_000, "labels")
UPLOAD_FACTOR = Limit("LEADERBOARD_UPLOAD_FACTOR", 1, "times an upload's usual room")

LIMITS = (
    *(FILE_SIZE, LINE_SIZE, ITEMS, ARCHIVE_MEMBERS, LOG_SAMPLES, JSON_DEPTH, LABELS),
    UPLOAD_FACTOR,
)


def check_columns(count: int, name: str) -> None:
    if count > (most := LABELS.most + _OTHER_COLUMNS):
        raise _refusal(f"{name}, with {count:,} columns", f"{most:,} columns", LABELS.variable)


def check_values(count: int, name: str, unit: str = "values (cells or JSON entries)") -> None:
    """Only an upload has a limit on these."""
    if (room := _ROOM.get()) and count > room.values:
        raise room.refusal(name, f"{room.values:,} {unit}")


def check_cells(count: int, name: str) -> None:
    """Before sparse records are filled up to a table, which may be far larger than their file."""
    check_values(count, name)
    FILE_SIZE.check(count, name)


def count_values(text: bytes) -> int:
    """Roughly, from the punctuation alone. Outside an upload nothing is counted.

    It counts inside quotes too, since each format has its own idea of where they end.
    """
    if _ROOM.get() is None:
        return 0
    count = 0
    for start in range(0, len(text), MEGABYTE):
        marks = text[start : start + MEGABYTE].translate(None, _UNMARKED)
        full = len(marks.translate(None, _LIGHT_MARKS))
        count += full + (len(marks) - full) // _LIGHT_PER_VALUE
    return count


def _refusal(name: str, limit: str, variable: str) -> TooLargeError:
    return TooLargeError(
        f"{name}: over the limit of {limit}. "
        f"Check that this is the right file; {variable} raises the limit."
    )
