"""What the API takes and gives. The OpenAPI description is made from these."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from apiflask.fields import UploadFile
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, Json, RootModel, create_model

from leaderboard.evaluation.schema import Averaging, BoardData
from leaderboard.services.core.fields import SystemField
from leaderboard.services.submissions.schema import (
    CheckData,
    EntryData,
    StandingFile,
    SubmissionData,
)
from leaderboard.services.submissions.upload import UploadFields

_LARGEST_OFFSET = 10**9


class _Request(BaseModel):
    # A misspelt `split` must not send a file to the default one.
    model_config = ConfigDict(extra="forbid")


class _Component(BaseModel):
    """The description knows `BenchmarkReply` as `Benchmark`, which here is the stored model."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__name__ = cls.__qualname__ = cls.__name__.removesuffix("Reply")


class _PublicReply(_Component):
    """Filled from a service's dataclass. Only the fields named here become public."""

    model_config = ConfigDict(from_attributes=True)


class PageQuery(_Request):
    offset: int = Field(default=0, ge=0, le=_LARGEST_OFFSET)
    limit: int = Field(default=50, ge=1, le=500)


class SubmissionsQuery(PageQuery):
    split: str | None = None
    phase: str | None = None
    mine: bool = Field(default=False, description="Only those of the caller's team.")


class BoardQuery(_Request):
    split: str | None = None
    phase: str | None = None
    part: str | None = Field(default=None, description="`public` or `private`.")
    track: str | None = Field(default=None, description="Only this track, ranked on its own.")
    select_on: str | None = Field(default=None, description="The split that chooses params.")
    offset: int = Field(default=0, ge=0, le=_LARGEST_OFFSET)
    limit: int | None = Field(default=None, ge=1, description="Without it, every row.")


def _as_form_field(name: str) -> Any:
    """A form holds only text, so several values come as JSON."""
    field = UploadFields.model_fields[name]
    kind: Any = field.annotation
    if container := UploadFields.container(name):
        shape = "object" if container is dict else "array"
        described = Field(None, description=f"{field.description} A JSON {shape}.")
        return Annotated[kind, Json] | None, described
    return kind, Field(field.default, description=field.description)


UploadForm = create_model(
    "UploadForm",
    __base__=_Request,
    file=(UploadFile, ...),
    **{name: _as_form_field(name) for name in UploadFields.model_fields},
)


class JoinRequest(_Request):
    team: str = Field(default="", description="The name of a new team.")
    accept_terms: bool = False


class NotesRequest(_Request):
    note: str | None = Field(default=None, description="Left out, it stays. Empty, it is removed.")
    link: str | None = Field(default=None, description="Likewise.")
    fields: dict[str, str] = Field(default={}, description="Of its system, likewise. JSON only.")


class RenameRequest(_Request):
    system: str
    new_name: str
    team: str | None = Field(default=None, description="Where several use the name.")


class HideRequest(_Request):
    system: str | None = Field(default=None, description="A whole system, or else `ids`.")
    ids: list[int] = Field(default=[], description="Of runs. JSON only.")
    team: str | None = Field(default=None, description="Where several use the name.")
    undo: bool = Field(default=False, description="Show it again.")


class Done(BaseModel):
    done: Literal[True] = True


class Page(BaseModel):
    total: int
    next: str | None = Field(description="The path and query of the next page.")


class RoleReply(_PublicReply):
    is_organiser: bool
    is_member: bool
    is_pending: bool
    is_declined: bool
    has_accepted_terms: bool = Field(description="As they stand now. Join again to accept them.")
    team: str | None = Field(validation_alias=AliasChoices("team", "team_name"))


class ParticipationReply(_PublicReply):
    benchmark: str
    team: str
    status: str
    is_organiser: bool


class Caller(_PublicReply):
    name: str
    is_admin: bool
    benchmarks: list[ParticipationReply]


class BoardPlace(_PublicReply):
    phase: str | None
    part: str | None
    feedback: Literal["none", "ladder", "own", "board"] = Field(
        description="What the caller may see."
    )


class SplitReply(_PublicReply):
    name: str
    items: int
    gold_access: str
    gold_version: int
    boards: list[BoardPlace]


class DatasetReply(_PublicReply):
    name: str
    title: str
    task: str
    metrics: list[str]
    file: str | None = Field(description="Where its predictions lie in an entry's zip.")
    splits: list[SplitReply]


class PhaseReply(_PublicReply):
    name: str
    split: str
    datasets: list[str]
    state: Literal["upcoming", "open", "closed", "released"]
    opens_at: datetime
    closes_at: datetime | None
    total_quota: int | None
    daily_quota: int | None
    feedback: str
    counts: str
    contrastive: int
    anonymous: bool
    carry_over: str | None


class BenchmarkReply(_PublicReply):
    name: str
    title: str
    description: str = Field(description="Markdown.")
    terms: str = Field(description="Markdown.")
    visibility: str
    sign_up: str
    role: RoleReply = Field(description="The caller's.")
    datasets: list[DatasetReply]
    overall: list[str] = Field(description="The datasets whose mean is the board of `overall`.")
    overall_boards: dict[str, Averaging] = Field(description="Each is addressed like a dataset.")
    phases: list[PhaseReply]
    fields: list[SystemField] = Field(description="What is asked with each system.")


class BenchmarkPage(Page):
    results: list[BenchmarkReply]


class Quota(_PublicReply):
    """What the caller's team has left where it may submit now. Null stands for no limit."""

    dataset: str
    split: str
    phase: str | None
    closes_at: datetime | None
    used: int
    total_left: int | None
    daily_left: int | None
    resets_at: datetime | None


class QuotaPage(Page):
    results: list[Quota]


class DownloadReply(_PublicReply):
    name: str = Field(description="What follows `downloads/` in its address.")
    title: str
    phase: str | None
    opens_at: datetime | None = Field(description="Null once it has opened.")
    is_available: bool = Field(description="To the caller, now.")


class DownloadPage(Page):
    results: list[DownloadReply]


class ReceiptReply(_PublicReply):
    id: int
    status: Literal["queued", "running", "scored", "failed"]
    retry: bool = Field(description="This file was there already, and cost no quota.")
    stands: bool | None = Field(description="For the team. Null until scored, or if sealed.")
    standing: list[StandingFile] | None = Field(description="The files that stand for the team.")


class SubmissionPage(Page):
    results: list[SubmissionData]


class BoardPage(BoardData):
    """A board. With `offset` or `limit` it has `total` and `next`, like any page."""

    total: NotRequired[int]
    next: NotRequired[str | None]


# These are the shapes that the commands and Python give too.
class BoardReply(RootModel[BoardPage], _Component):
    pass


class SubmissionReply(RootModel[SubmissionData], _Component):
    pass


class Check(RootModel[CheckData]):
    pass


class Entry(RootModel[EntryData[SubmissionData]]):
    pass


class EntryCheck(RootModel[EntryData[CheckData]]):
    pass


# APIFlask takes the schema of errors only in this form.
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
        }
    },
}
