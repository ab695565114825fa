"""A submission as plain JSON: the same from a local site and from a server."""

from typing import Any, Literal

from typing_extensions import TypedDict  # The only kind that pydantic takes on Python 3.11.

from leaderboard.evaluation.schema import Row


class QuotaData(TypedDict):
    """None stands for no limit."""

    total_left: int | None
    daily_left: int | None
    resets_at: str | None


class SubmissionData(TypedDict):
    id: int
    status: str  # "queued", "running", "scored" or "failed".
    error: str | None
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
    tags: list[str]
    note: str | None
    link: str | None
    commit: str | None
    run_seconds: float | None
    memory_mb: float | None
    curve: str | None
    notices: list[str]
    superseded: bool
    withdrawn: bool
    hidden: bool
    selected: bool
    sealed: bool
    part: str | None
    scores: dict[str, float | None] | None  # Of this file alone.
    row: Row | None  # Of all the system's runs. Lists leave it out.
    quota: QuotaData | None  # What its team has left in an open phase. Lists leave it out.
    retry: bool  # In the answer to an upload: the same file was there already.


class CheckData(TypedDict):
    status: Literal["valid"]
    split: str
    phase: str | None
    notices: list[str]
