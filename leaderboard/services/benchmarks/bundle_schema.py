"""The keys of a Codabench bundle's competition.yaml that have a counterpart here."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import dateutil.parser
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

# They change nothing that this site does, so their loss is not worth a line.
_IDLE = {"version", "index", "key", "is_public", "precision", "competition_type"}


def _as_time(value: object) -> datetime:
    """As Codabench reads one: the month before the day, and in UTC."""
    time = dateutil.parser.parse(str(value))
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _as_indexes(value: object) -> object:
    return value if isinstance(value, list) else str(value).split(",")


Instant = Annotated[datetime, BeforeValidator(_as_time)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            raise ValueError("should be a mapping of keys to values.")
        return {str(key): value for key, value in section.items() if value is not None}

    def unused(self, prefix: str = "") -> Iterator[str]:
        """The keys that are set and that nothing here reads, in this section and those below."""
        extra = self.model_extra or {}
        yield from (prefix + key for key, value in extra.items() if value and key not in _IDLE)
        for key in type(self).model_fields:
            for each in value if isinstance(value := getattr(self, key), list) else ():
                if isinstance(each, _Section):
                    yield from each.unused(f"{prefix}{key}.")


class BundlePage(_Section):
    title: str
    file: str


class BundleTask(_Section):
    index: int
    name: str = ""
    description: str = ""
    scoring_program: str | None = None
    reference_data: str | None = None
    input_data: str | None = None
    ingestion_program: str | None = None
    ingestion_only_during_scoring: bool = False


class BundleSolution(_Section):
    name: str | None = None
    tasks: list[int]
    path: str | None = None


class BundlePhase(_Section):
    index: int = 0
    name: str = ""
    start: Instant
    end: Instant | None = None
    tasks: Annotated[list[int], Field(min_length=1)]
    max_submissions: int = 100
    max_submissions_per_day: int = 5
    hide_output: bool = False
    accepts_only_result_submissions: bool = False
    public_data: str | None = None
    starting_kit: str | None = None


class BundleColumn(_Section):
    index: int = 0
    key: str
    title: str = ""
    sorting: Literal["asc", "desc"] = "desc"
    hidden: bool = False
    computation: Literal["avg", "sum", "min", "max", ""] = ""
    computation_indexes: Annotated[list[int], BeforeValidator(_as_indexes)] = []


class BundleBoard(_Section):
    title: str = ""
    hidden: bool = False
    primary_index: int = 0
    submission_rule: Literal[
        "Add", "Add_And_Delete", "Add_And_Delete_Multiple", "Force_Last", "Force_Latest_Multiple",
        "Force_Best",
    ] = "Add"  # fmt: skip
    columns: Annotated[list[BundleColumn], Field(min_length=1)]


class Competition(_Section):
    title: str
    description: str = ""
    image: str | None = None
    terms: str | None = None
    registration_auto_approve: bool = False
    make_input_data_available: bool = False
    pages: list[BundlePage] = []
    tasks: Annotated[list[BundleTask], Field(min_length=1)]
    solutions: list[BundleSolution] = []
    phases: Annotated[list[BundlePhase], Field(min_length=1)]
    leaderboards: Annotated[list[BundleBoard], Field(min_length=1)]
