"""How much a file may hold. Each limit has an environment variable that changes it."""

import os
from dataclasses import dataclass

from leaderboard.errors import InputError, TooLargeError

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    step: int = 1  # How many of the things counted make one unit.

    @property
    def most(self) -> int:
        text = os.environ.get(self.variable, "").strip() or str(self.default)
        if not text.isdecimal() or int(text) < 1:
            raise InputError(f"{self.variable} is {text!r}. Set it to a whole number from 1.")
        return int(text) * self.step

    def check(self, count: int, name: str) -> None:
        if count > self.most:
            raise self.refusal(name)

    def refusal(self, name: str) -> TooLargeError:
        return TooLargeError(
            f"{name}: over the limit of {self.most // self.step:,} {self.unit}. "
            f"Check that this is the right file; {self.variable} raises the limit."
        )


FILE_SIZE = Limit("LEADERBOARD_MAX_FILE_MB", 256, "MB per file, packed or unpacked", MEGABYTE)
LINE_SIZE = Limit("LEADERBOARD_MAX_LINE_MB", 16, "MB per row of a table", MEGABYTE)
ITEMS = Limit("LEADERBOARD_MAX_ITEMS", 10_000_000, "items")
ARCHIVE_MEMBERS = Limit("LEADERBOARD_MAX_ARCHIVE_MEMBERS", 1_000, "files in an archive")
LOG_SAMPLES = Limit("LEADERBOARD_MAX_LOG_SAMPLES", 200_000, "samples in an Inspect .eval log")
JSON_DEPTH = Limit("LEADERBOARD_MAX_JSON_DEPTH", 64, "levels of JSON nesting")
LABELS = Limit("LEADERBOARD_MAX_LABELS", 10_000, "labels")

LIMITS = (FILE_SIZE, LINE_SIZE, ITEMS, ARCHIVE_MEMBERS, LOG_SAMPLES, JSON_DEPTH, LABELS)


def check_columns(count: int, name: str) -> None:
    """A table has room for a column per label, and for ids, texts and the like beside them."""
    if count > LABELS.most + 100:
        raise LABELS.refusal(f"{name}, with {count:,} columns")
