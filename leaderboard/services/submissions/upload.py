"""A prediction file with all that its sender says about it, checked before anything is read."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import Kind
from leaderboard.formats.sources import File, plain
from leaderboard.reading.options import OPTIONS
from leaderboard.services.core.names import clean_name

# Where the browser's form asks for a field. It folds away the last three.
Section = Literal["main", "organisers", "run", "notes", "layout"]

_OF_FLAGS = ("flag", "metavar", "repeats")
_MAX_TEXT = 4000
_MAX_TAGS = 32
_NAMES = {"system": "system's name", "team": "team name", "ablation_of": "full system's name"}
_SEED_NAMES = ("seed", "random_seed", "random_state")
_MAX_INTEGER = 2**63 - 1  # What both databases can hold.
_FROM_ZERO: dict[str, Any] = {"ge": 0, "le": _MAX_INTEGER, "metavar": "N"}
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def _field(section: Section, label: str, help: str, default: Any = None, **options: Any) -> Any:
    """`options` are those of its flag (see `model_options`), and pydantic's limits."""
    extra: dict[str, Any] = {key: options.pop(key) for key in _OF_FLAGS if key in options}
    extra["section"] = section
    return Field(default, title=label, description=help, json_schema_extra=extra, **options)


class UploadFields(BaseModel):
    """The form, the flags of `submit`, the client's keywords and the API are made from these."""

    # A misspelt `split` must not send a file to the default one.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    system: str = _field(
        "main", "System", "Its name on the board. A newer file under it replaces the older.", ...
    )
    split: str | None = _field(
        "main", "Split", "Default: the open phase's, or the only one besides train."
    )
    phase: str | None = _field(
        "main", "Phase", "Default: the open one. Organisers may name one that is closed."
    )
    fields: dict[str, str] = _field(
        "main",
        "Fields",
        "What the benchmark asks about the system, such as its track.",
        {},
        flag="field",
        metavar="NAME=VALUE",
    )
    seed: int | None = _field(
        "run",
        "Seed",
        "Tells runs apart. A row is the mean over its seeds.",
        ge=-_MAX_INTEGER,
        le=_MAX_INTEGER,
        metavar="N",
    )
    fold: str | None = _field(
        "run", "Fold", "The one cross-validation fold that the file predicts."
    )
    repeat: int | None = _field(
        "run", "Repeat", "Which repeat of the cross-validation, from 1.", **_FROM_ZERO
    )
    params: dict[str, Any] = _field(
        "run", "Parameters", "Other params make another row.", {}, flag="param", metavar="K=V"
    )
    curve: str | None = _field(
        "run",
        "Learning curve over",
        "The param that a learning curve varies. Its runs get no row.",
        metavar="PARAM",
    )
    tags: tuple[str, ...] = _field(
        "notes", "Tags", "Words to filter rows and runs by.", (), flag="tag"
    )
    note: str | None = _field("notes", "Note", "Shown to whoever may see this row.")
    link: str | None = _field("notes", "Link", "To code, a paper or a training log.", metavar="URL")
    commit: str | None = _field("notes", "Commit", "Of the code that made the file.")
    run_seconds: float | None = _field(
        "notes", "Run time in seconds", "The run time, as you measured it.", **_FROM_ZERO
    )
    memory_mb: float | None = _field(
        "notes", "Memory in MB", "The peak memory, as you measured it.", **_FROM_ZERO
    )
    id_column: str | int | tuple[str | int, ...] | None = _field(
        "layout",
        "Column of ids",
        'A name, or a position such as 1 or -1. Several together: ["doc", "turn"].',
        metavar="COLUMN",
        repeats=True,
    )
    prediction_column: str | int | None = _field(
        "layout",
        "Column of predictions",
        "A name, or a position such as 1 or -1.",
        metavar="COLUMN",
    )
    sample_column: str | int | None = _field(
        "layout", "Column of samples", "Tells an item's several grades apart.", metavar="COLUMN"
    )
    system_column: str | int | None = _field(
        "layout", "Column of systems", "Only this system's rows count.", metavar="COLUMN"
    )
    skip_lines: int | None = _field(
        "layout", "Lines to skip", "Lines to drop at the top of the file.", **_FROM_ZERO
    )
    team: str | None = _field(
        "organisers", "For the team", "Organisers only, who are held to neither quota nor deadline."
    )
    reason: str = _field(
        "organisers", "Reason", "Why it is submitted for another team, for the audit log.", ""
    )
    kind: Kind | None = _field(
        "organisers", "Kind", "Organisers only: any but entry makes the system a baseline."
    )
    ablation_of: str | None = _field(
        "organisers",
        "Ablation of",
        "Organisers only: makes the system an ablation, and names its full system.",
        metavar="SYSTEM",
    )

    @model_validator(mode="before")
    @classmethod
    def _imply_kind(cls, given: Any) -> Any:
        return {"kind": "ablation", **given} if given.get("ablation_of") else given

    @staticmethod
    def in_section(section: Section) -> list[str]:
        extras: dict[str, Any] = {
            n: f.json_schema_extra for n, f in UploadFields.model_fields.items()
        }
        return [name for name, extra in extras.items() if extra["section"] == section]

    @staticmethod
    def check(**fields: Any) -> None:
        """Refuse what an upload could not say, for fields that are changed later."""
        try:
            UploadFields(system="", **fields)
        except ValidationError as error:
            raise _refusal(error) from None

    @classmethod
    def container(cls, name: str) -> type | None:
        """`dict` or `tuple` for a field of several values, which each surface spells its way."""
        origin = get_origin(cls.model_fields[name].annotation)
        return origin if origin in (dict, tuple) else None

    @field_validator("*", mode="before")
    @classmethod
    def _from_python(cls, value: Any, info: ValidationInfo) -> Any:
        """As scripts give them: NumPy's numbers, any iterable, a fold's number."""
        name = str(info.field_name)
        if hasattr(value, "tolist") and not getattr(value, "ndim", 0):
            value = plain(value)
        if name == "id_column" and value is not None:
            return OPTIONS[name].tidy(_as_columns(value))
        if name == "fields":
            return {
                key: str(each).strip()
                for key, each in _as_json(name, value).items()
                if each is not None
            }
        if cls.container(name) is dict:
            return _as_json(name, value)
        if cls.container(name) is tuple and isinstance(value, Iterable):
            return (value,) if isinstance(value, str) else tuple(value)
        return str(value) if name == "fold" and value is not None else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, value in self:
            if name in _NAMES and len(value or "") > _MAX_TEXT:
                clean_name(value, _NAMES[name])  # Its limit is lower, and is the one to tell.
            for each in value if isinstance(value, tuple) else [value]:
                if isinstance(each, str):
                    _check_text(name, each)
        if self.ablation_of and self.kind != "ablation":
            raise ValueError(f"Only an ablation has a full system. Leave out the kind {self.kind}.")
        if len(self.tags) > _MAX_TAGS:
            raise ValueError(f"There are {len(self.tags)} tags. Give {_MAX_TAGS} at most.")
        if self.link and not re.fullmatch(r"https?://\S+", self.link):
            raise ValueError(f"The link {self.link!r} is no web address. Start it with https://.")
        if not all(name.strip() for name in self.params):
            raise ValueError("Every param needs a name, as in lr=3e-5.")
        if self.curve is not None and type(self.params.get(self.curve)) not in (int, float):
            raise ValueError(
                f"A learning curve over {self.curve!r} needs a number for that param, "
                f"as in {self.curve}=100."
            )
        return self


class Upload(UploadFields):
    file: InstanceOf[File]

    def __init__(self, file: File, system: str, **fields: Any) -> None:
        """None leaves a field unset."""
        given = {name: value for name, value in fields.items() if value is not None}
        given.update(file=file, system=system)
        try:
            super().__init__(**given)
        except ValidationError as error:
            raise _refusal(error) from None

    @classmethod
    def from_texts(cls, file: File, texts: Mapping[str, Any]) -> Self:
        """From a form, which spells its numbers and cannot leave a field out, only empty."""
        given = {"system": ""} | {name: text for name, text in texts.items() if text != ""}
        try:
            return cls(file, **dict(UploadFields.model_validate(given, strict=False)))
        except ValidationError as error:
            raise _refusal(error) from None

    @field_validator("file")
    @classmethod
    def _check_name(cls, file: File) -> File:
        _check_text("file's name", file.name)
        return file

    @property
    def notices(self) -> list[str]:
        return [
            f"The param {name} makes a row of each seed, and the best would be only the luckiest. "
            "Give it as the seed (--seed), so that the runs are averaged."
            for name in self.params
            if name.lower() in _SEED_NAMES
        ]

    @property
    def layout(self) -> dict[str, Any]:
        return self.model_dump(include=set(self.in_section("layout")), exclude_none=True)


def parse_params(pairs: Iterable[str], what: str = "params") -> dict[str, Any]:
    """From texts such as "lr=3e-5". Those of `fields` stay texts."""
    params: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals or name in params:
            raise InputError(f"Cannot use the {what[:-1]} {pair!r}. Give each once, as NAME=VALUE.")
        params[name] = value if what == "fields" else parse_value(value)
    return params


def parse_value(text: str) -> Any:
    """A number or truth value where the text spells one, so that it equals Python's."""
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _as_columns(given: Any) -> Any:
    """A form holds only text, so several come as JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(given) if isinstance(given, str) and given.startswith("[") else given
    return given


def _as_json(name: str, values: Any) -> Any:
    try:
        written = json.dumps(dict(values), default=plain, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            f"The {name} cannot be stored ({error}). Give a dict of finite numbers, text and lists."
        ) from None
    _check_text(name, written)
    return json.loads(written)


def _check_text(name: str, text: str) -> None:
    if len(text) > _MAX_TEXT:
        raise ValueError(f"{name} has {len(text)} characters. Use {_MAX_TEXT} at most.")
    # PostgreSQL stores no NUL, and neither database half of a surrogate pair.
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError(f"{name} holds a character that is not text. Remove it.")


def _refusal(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    if fault["type"] == "value_error":
        return InputError(str(fault["ctx"]["error"]))
    name, value = str(fault["loc"][0]), fault["input"]
    if fault["type"] == "extra_forbidden":
        known = UploadFields.model_fields
        return InputError(f"A submission cannot set {name!r}. {suggest(name, known)}")
    if name == "kind":
        return InputError(f"There is no kind {value!r}. {suggest(str(value), get_args(Kind))}")
    rule = fault["msg"].partition(",")[0].replace("valid integer", "whole number")
    return InputError(f"{rule.replace('Input should', f'{name} must')}, not {value!r}.")
