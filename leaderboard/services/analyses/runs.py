"""A dataset's runs, narrowed to those that someone is looking for."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_core import from_json
from typing_extensions import TypedDict

from leaderboard.reports.excerpt import matches_search, write_params
from leaderboard.reports.table import TextTable, number_column, score_column, text_column
from leaderboard.services.analyses.base import (
    Analysis,
    Parameters,
    parameter,
)
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.queries import list_submissions
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.services.submissions.upload import parse_params
from leaderboard.storage.database import Database


def _read_params(given: object) -> object:
    """Texts are NAME=VALUE, or one JSON object, which keeps the types of its values."""
    match given:
        case [str(text)] if text.startswith("{"):
            return from_json(text)
        case [*texts]:
            return parse_params(map(str, texts))
    return given


class RunFilter(Parameters):
    search: Annotated[
        str,
        parameter(
            "Only with these words in the system, params, team or tags, in any case.",
            metavar="WORDS",
            examples=["System or team"],
        ),
    ] = ""
    system: Annotated[
        str | None,
        parameter("Only this system; * stands for any text.", metavar="NAME", examples=["bert-*"]),
    ] = None
    tags: Annotated[tuple[str, ...], parameter("Only with this tag.", "tag")] = ()
    params: Annotated[
        dict[str, Any],
        BeforeValidator(_read_params),
        parameter("Only with this param.", "param", "K=V", examples=["lr=0.1"]),
    ] = Field(default={})

    def keeps(self, run: SubmissionData) -> bool:
        return (
            (self.system in (None, run["system"]) or fnmatchcase(run["system"], self.system or ""))
            and matches_search(self.search, run["system"], run["params"], run["team"], run["tags"])
            and set(self.tags) <= set(run["tags"])
            and all(run["params"].get(name) == value for name, value in self.params.items())
        )


class RunsParameters(RunFilter):
    """A dataset's runs, newest first. CSV and JSON add notes, links and commits."""

    split: Annotated[str | None, parameter("Only this split.")] = None
    everything: Annotated[
        bool,
        parameter(
            "Also hidden, superseded and withdrawn runs.", "all", title="Also hidden and superseded"
        ),
    ] = False


class RunList(TypedDict):
    runs: list[SubmissionData]
    notices: list[str]


def list_runs(
    database: Database,
    viewer: Viewer,
    address: Address,
    wanted: RunFilter,
    everything: bool = False,
) -> list[SubmissionData]:
    """Newest first, and of every split unless the address names one."""
    return [
        run
        for run in list_submissions(database, viewer, address, limit=None).submissions
        if wanted.keeps(run)
        and (everything or not (run["hidden"] or run["superseded"] or run["withdrawn"]))
    ]


def read_runs(
    database: Database, viewer: Viewer, address: Address, asked: RunsParameters
) -> RunList:
    runs = list_runs(database, viewer, address, asked, asked.everything)
    return RunList(runs=runs, notices=[] if runs else ["No runs match."])


_DECIMALS = 4
_STATES = ("hidden", "superseded", "withdrawn", "sealed")


def runs_table(found: RunList, raw: bool = False) -> TextTable:
    """Columns that no run fills are left out."""
    runs: Sequence[Mapping[str, Any]] = found["runs"]

    def each(key: str) -> list[Any]:
        return [run[key] for run in runs]

    scores = [own or {} for own in each("scores")]
    metrics = dict.fromkeys(key for own in scores for key in own)
    columns = [
        number_column("Id", each("id"), str),
        text_column("System", each("system")),
        text_column("Team", each("team")),
        text_column("Split", each("split")),
        text_column("Part", each("part")),
        number_column("Seed", each("seed"), str),
        text_column("Fold", each("fold")),
        number_column("Repeat", each("repeat"), str),
        text_column("Params", map(write_params, each("params"))),
        *(score_column(key, (own.get(key) for own in scores), _DECIMALS) for key in metrics),
        text_column("State", (", ".join(states_of(run)) for run in runs)),
        text_column("Tags", map(", ".join, each("tags"))),
        number_column("Seconds", each("run_seconds"), "{:,.1f}".format),
        number_column("MB", each("memory_mb"), "{:,.0f}".format),
    ]
    if raw:
        wordy = ("phase", "curve", "note", "link", "commit", "received")
        columns += [text_column(key.capitalize(), each(key)) for key in wordy]
    return TextTable.of_columns(columns)


def states_of(run: Mapping[str, Any]) -> list[str]:
    """Whatever keeps a run from being an ordinary part of its row."""
    states = [state for state in _STATES if run[state]]
    return [
        *([] if run["status"] == "scored" else [run["status"]]),
        *states,
        *(["curve"] if run["curve"] else []),
    ]


ANALYSIS = Analysis(
    name="runs", title="Runs", parameters=RunsParameters, function=read_runs, table=runs_table
)
