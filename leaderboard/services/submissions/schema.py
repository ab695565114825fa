"""A submission as plain JSON: the same from a local site and from a server."""

from typing import Any, Generic, Literal, TypeVar

from typing_extensions import TypedDict  # The only kind that pydantic takes on Python 3.11.

from leaderboard.evaluation.schema import Row
from leaderboard.reports.summary import first_few


class QuotaData(TypedDict):
    """None stands for no limit."""

    total_left: int | None
    daily_left: int | None
    resets_at: str | None


class StandingFile(TypedDict):
    id: int
    system: str
    file_name: str


class SubmissionData(TypedDict):
    id: int
    status: str  # "queued", "running", "scored" or "failed".
    error: str | None
    progress: int | None  # Per cent, while long scoring runs. Lists leave it out.
    output: str | None  # What a scoring program printed, for organisers only. Likewise.
    benchmark: str
    dataset: str
    split: str
    phase: str | None
    system: str
    team: str | None
    kind: str
    row_id: int
    user: str | None
    file_name: str
    received: str
    seed: int | None
    fold: str | None
    repeat: int | None
    params: dict[str, Any]
    fields: dict[str, str]  # Its system's answers to what the benchmark asks.
    tags: list[str]
    note: str | None
    link: str | None
    commit: str | None
    run_seconds: float | None
    memory_mb: float | None
    curve: str | None
    reading: str | None  # Which columns were taken, and how rows were matched. Lists leave it out.
    notices: list[str]
    superseded: bool
    withdrawn: bool
    marks: list[str]  # "by an organiser", "after the deadline".
    hidden: bool
    selected: bool
    # These two are for a team's own entries in a phase, and otherwise None. So they are where a
    # sealed score decides, and `stands` is until the file is scored.
    stands: bool | None  # Whether the board uses this file for the team.
    standing: list[StandingFile] | None  # The files that it uses. Lists leave it out.
    sealed: bool
    withheld: bool  # Sealed by the ladder: not significantly better than the team's shown best.
    part: str | None
    scores: dict[str, float | None] | None  # Of this file alone.
    row: Row | None  # Of all the system's runs. Lists leave it out.
    quota: QuotaData | None  # What its team has left in an open phase. Lists leave it out.
    retry: bool  # In the answer to an upload: the same file was there already.


WITHHELD = "It is not significantly better than your team’s shown best, so its score is withheld."


class CheckData(TypedDict):
    status: Literal["valid"]
    benchmark: str
    dataset: str
    split: str
    phase: str | None
    reading: str
    notices: list[str]


Answer = TypeVar("Answer", SubmissionData, CheckData)


class EntryData(TypedDict, Generic[Answer]):
    """What became of a zip for several datasets."""

    file_name: str
    submissions: list[Answer]  # One for each dataset that it holds.
    unmatched: list[str]  # The files that are no dataset's, and were left out.
    notices: list[str]


def write_standing(submission: SubmissionData) -> str:
    """Which file stands for the submission's team, in a sentence. Empty where none is to be had."""
    files, team = submission["standing"], submission["team"]
    if submission["stands"]:
        return f"This file stands for {team}."
    if files is None:
        is_entry = submission["phase"] and submission["kind"] == "entry"
        is_secret = is_entry and team and submission["sealed"]
        return f"The best system of {team} stands. Which that is, is sealed." if is_secret else ""
    if not files:
        is_waiting = submission["status"] in ("queued", "running") and not submission["withdrawn"]
        return "" if is_waiting else f"No file stands for {team} in this phase."
    named = [f"submission {each['id']} ({each['system']}, {each['file_name']})" for each in files]
    until = "Until this file is scored" if submission["stands"] is None else "Instead of this file"
    return f"{until}, {first_few(named)} {'stands' if len(files) == 1 else 'stand'} for {team}."
