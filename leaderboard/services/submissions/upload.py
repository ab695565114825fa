"""A prediction file with all that its sender says about it, checked before anything is read."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import Kind
from leaderboard.formats.options import LAYOUT_OPTIONS
from leaderboard.formats.sources import File

KINDS: tuple[str, ...] = get_args(Kind)
_MAX_TEXT = 4000
_MAX_TAGS = 32
_MAX_INTEGER = 2**63 - 1  # What both databases can hold.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Upload:
    file: File
    system: str
    split: str | None = None
    phase: str | None = None
    team: str | None = None
    kind: str | None = None
    seed: int | None = None
    fold: str | None = None
    repeat: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    note: str | None = None
    link: str | None = None
    commit: str | None = None
    run_seconds: float | None = None
    memory_mb: float | None = None
    curve: str | None = None
    layout: Mapping[str, Any] = field(default_factory=dict)
    reason: str = ""  # For the audit log, where an organiser submits for a team.

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in KINDS:
            raise InputError(f"There is no kind {self.kind!r}. {suggest(self.kind, KINDS)}")
        _check_integer("seed", self.seed, -_MAX_INTEGER)
        _check_integer("repeat", self.repeat, 0)
        for name in ("run_seconds", "memory_mb"):
            value = getattr(self, name)
            if value is not None and not (_is_number(value) and 0 <= value < _MAX_INTEGER):
                raise InputError(f"{name} must be a number from 0 up, not {value!r}.")
        self._check_texts()
        self._check_params()
        self._check_layout()

    def _check_texts(self) -> None:
        _check_text("file's name", self.file.name)
        for tag in self.tags:
            _check_text("tag", tag)
        for name in (
            "system",
            "split",
            "phase",
            "team",
            "fold",
            "note",
            "link",
            "commit",
            "reason",
        ):
            _check_text(name, getattr(self, name))
        if len(self.tags) > _MAX_TAGS:
            raise InputError(f"There are {len(self.tags)} tags. Give {_MAX_TAGS} at most.")
        if self.link and not re.fullmatch(r"https?://\S+", self.link):
            raise InputError(f"The link {self.link!r} is no web address. Start it with https://.")

    def _check_params(self) -> None:
        try:
            written = json.dumps(dict(self.params), allow_nan=False, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"The params cannot be stored ({error}). Use finite numbers, text and lists."
            ) from None
        _check_text("list of params", written)
        if not all(isinstance(name, str) and name.strip() for name in self.params):
            raise InputError("Every param needs a name, as in lr=3e-5.")
        if self.curve is not None and not _is_number(self.params.get(self.curve)):
            raise InputError(
                f"A learning curve over {self.curve!r} needs a number for that param, "
                f"as in --param {self.curve}=100."
            )

    def _check_layout(self) -> None:
        for name, value in self.layout.items():
            if name not in LAYOUT_OPTIONS:
                raise InputError(
                    f"A submission cannot set {name!r}. {suggest(name, LAYOUT_OPTIONS)}"
                )
            if name == "skip_lines":
                _check_integer(name, value, 0)
            elif not isinstance(value, int):
                _check_text(name, value)


def parse_params(pairs: Iterable[str]) -> dict[str, Any]:
    """From texts such as "lr=3e-5"."""
    params: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals or name in params:
            raise InputError(f"Cannot use the param {pair!r}. Give each once, as NAME=VALUE.")
        params[name] = parse_value(value)
    return params


def parse_value(text: str) -> Any:
    """A number or truth value where the text spells one, so that it equals Python's."""
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _check_integer(name: str, value: object, least: int) -> None:
    if value is not None and not (type(value) is int and least <= value <= _MAX_INTEGER):
        bound = "from 0 up" if least == 0 else "of at most 63 bits"
        raise InputError(f"{name} must be a whole number {bound}, not {value!r}.")


def _check_text(name: str, value: object) -> None:
    if value is None:
        return
    if not isinstance(value, str):
        raise InputError(f"The {name} must be text, not {value!r}.")
    if len(value) > _MAX_TEXT:
        raise InputError(f"The {name} has {len(value)} characters. Use {_MAX_TEXT} at most.")
    # PostgreSQL stores no NUL, and neither database half of a surrogate pair.
    if re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"The {name} holds a character that is not text. Remove it.")
