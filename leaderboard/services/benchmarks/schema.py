"""The keys of a benchmark file, and what each may hold."""

import tomllib
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from leaderboard.errors import InputError, suggest
from leaderboard.formats.problems import Problems
from leaderboard.formats.sources import File
from leaderboard.formats.text import read_text
from leaderboard.reading.options import OPTIONS, ReadingOption
from leaderboard.services.benchmarks.families import expand_families
from leaderboard.services.core.address import OVERALL
from leaderboard.services.core.names import check_name
from leaderboard.services.core.phases import parse_zoned_time


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _time_as_text(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def _check_time(text: str) -> str:
    parse_zoned_time(text)
    return text


Name = Annotated[str, AfterValidator(check_name)]
Text = Annotated[str, BeforeValidator(_number_as_text)]  # Labels and columns may be numbers.
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
Time = Annotated[str, BeforeValidator(_time_as_text), AfterValidator(_check_time)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Audience = Literal["organisers", "members", "everyone"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError("should be a table, such as { key = value }.")
        for key, value in table.items():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
            if isinstance(value, str) and "\0" in value:
                raise ValueError(f"{key} holds a NUL character. Remove it.")
        return table


def _type_of(option: ReadingOption) -> Any:
    if option.choices:
        return Literal[option.choices]
    return Texts if option.repeats else {str: Text, int: Count}.get(option.kind, option.kind)


_READING_KEYS: dict[str, Any] = {name: (_type_of(each), None) for name, each in OPTIONS.items()}
_ReadingKeys: Any = create_model("ReadingKeys", __base__=_Table, **_READING_KEYS)


class ReadingTable(_ReadingKeys, _Table):  # type: ignore[misc]
    """Only the keys that were written count: the defaults are those of `ReadingOptions`."""

    def reading_options(self) -> dict[str, Any]:
        written = self.model_dump(include=set(OPTIONS), exclude_unset=True)
        # TOML has no null, so "" is how a split does without an option of its dataset.
        return {key: None if value in ("", [""]) else value for key, value in written.items()}


class SplitTable(ReadingTable):
    gold: str
    scorer: str | None = None
    inputs: str | None = None
    references: Texts = []
    gold_access: Audience = "organisers"
    correction: str | None = None


class RunTable(_Table):
    file: str
    seed: Count | None = None
    fold: Text | None = None
    repeat: Count | None = None


def _as_run(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


Runs = Annotated[list[Annotated[RunTable, BeforeValidator(_as_run)]], BeforeValidator(_as_list)]


class BaselineTable(_Table):
    name: str
    kind: Literal[
        "trivial", "majority", "standard", "state-of-the-art", "target", "ablation", "upper-bound"
    ] = "standard"
    predictions: dict[str, Runs] = {}
    reported: dict[str, dict[str, float]] = {}
    standard_errors: dict[str, dict[str, Annotated[float, Field(gt=0)]]] = {}
    source: str | None = None
    ablation_of: str | None = None


class DatasetTable(ReadingTable):
    title: str | None = None
    description: str = ""
    file: str | None = None
    task: str = "classification"
    scorer: str | None = None
    metrics: Texts = []
    alpha: float | None = None
    one_sided: bool | None = None
    resamples: int | None = None
    interval: Literal["jackknife", "bootstrap"] | None = None
    splits: Annotated[dict[Name, SplitTable], Field(min_length=1)]
    baselines: list[BaselineTable] = []


class QuotaTable(_Table):
    total: Count | None = None
    daily: Count | None = None


class PhaseTable(_Table):
    name: Name
    split: str
    datasets: Texts = []
    opens: Time
    closes: Time | None = None
    quota: QuotaTable = QuotaTable()
    # A forgotten key must not give away a test set, so the default is the strictest.
    feedback: Literal["none", "ladder", "own", "board"] = "none"
    counts: Literal["last", "best", "selected", "all"] = "last"
    contrastive: Count = 0
    anonymous: bool = False
    carry_over: str | None = None


class FieldTable(_Table):
    name: Name
    choices: Texts = []
    required: bool = False
    track: bool = False


class DownloadTable(_Table):
    file: str
    title: str | None = None
    phase: str | None = None
    access: Literal["members", "everyone"] = "members"


class OverallTable(_Table):
    datasets: Texts
    weights: Literal["equal", "items"] = "equal"
    absent: Literal["unranked", "zero"] = "unranked"


def _by_board(table: object) -> object:
    """The keys of `[overall]` itself are those of the board with that name."""
    if not isinstance(table, dict):
        return table
    named = {name: value for name, value in table.items() if isinstance(value, dict)}
    own = {key: value for key, value in table.items() if key not in named}
    if own and OVERALL in named:
        raise ValueError(f"[overall] and [overall.{OVERALL}] are one board. Keep one of them.")
    return ({OVERALL: own} if own else {}) | named


class PageTable(_Table):
    title: str
    file: str


class BenchmarkTable(_Table):
    name: Name
    title: str | None = None
    description: str = ""
    terms: str = ""
    logo: str | None = None
    pages: list[PageTable] = []
    require_confirmed_email: bool = False
    visibility: Literal["public", "members"] = "public"
    sign_up: Literal["open", "invitation", "approval"] | None = None
    datasets: Annotated[
        dict[Name, DatasetTable], Field(min_length=1), BeforeValidator(expand_families)
    ]
    fields: list[FieldTable] = []
    phases: list[PhaseTable] = []
    downloads: list[DownloadTable] = []
    overall: Annotated[dict[Name, OverallTable], BeforeValidator(_by_board)] = {}


def parse_benchmark(file: File) -> BenchmarkTable:
    try:
        written = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{file.name} is not TOML: {error}. `leaderboard init` writes a file to start from."
        ) from None
    return validate(BenchmarkTable, written, file.name)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], written: object, file_name: str) -> Model:
    try:
        return model.model_validate(written)
    except ValidationError as error:
        problems = Problems(file_name)
        for fault in error.errors():
            problems.add(_key_path(fault["loc"]) or None, *_explain(fault))
        problems.refuse_if_any()
        raise


def _key_path(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location)
    path = "".join(steps).removeprefix(".").removesuffix(".[key]")
    return path.replace(f"overall.{OVERALL}", "overall")


def _explain(fault: Mapping[str, Any]) -> tuple[str, str]:
    kind, message = fault["type"], fault["msg"]
    if kind == "missing":
        return "this key is missing.", "Add it."
    if kind == "value_error":
        return message.removeprefix("Value error, "), ""
    if kind == "too_short":
        return f"this needs at least {fault['ctx']['min_length']}.", "Add another."
    return message.replace("Input", "this").replace("dictionary", "table") + ".", ""
