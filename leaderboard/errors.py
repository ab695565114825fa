"""What the product refuses, and why. Each interface maps these once."""

import copy
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Self


class LeaderboardError(Exception):
    """A refusal whose message names the place, the fault and the remedy."""

    code = "error"

    def reworded(self, message: str) -> Self:
        """The same refusal with all that it carries, as when a caller adds the place."""
        error = copy.copy(self)
        error.args = (message,)
        return error


class InputError(LeaderboardError, ValueError):
    """A file, option or form that cannot be used as it is."""

    code = "invalid_input"


class AmbiguousColumnError(InputError):
    """Several columns could be meant. Any of `columns`, given as `option`, settles it.

    `option` is a flag or its keyword. A column is its name, or else its position from 1.
    """

    def __init__(self, message: str, option: str = "", columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option.removeprefix("--").replace("-", "_")
        self.columns = tuple(columns)


class TooLargeError(InputError):
    code = "too_large"


class NotFoundError(LeaderboardError):
    code = "not_found"


class UnauthenticatedError(LeaderboardError):
    code = "unauthenticated"


class ForbiddenError(LeaderboardError):
    code = "forbidden"


class ConflictError(LeaderboardError):
    """The request contradicts what is already stored."""

    code = "conflict"


class QuotaError(LeaderboardError):
    code = "over_quota"
    retry_after: int | None = None  # Seconds, where a rate limit was reached.


class UnavailableError(LeaderboardError):
    """The disk, database or server failed. Nothing was stored, and a retry is safe."""

    code = "unavailable"


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest known one, else the first few."""
    choices = list(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(choices[:24])}{', ...' if len(choices) > 24 else ''}."
