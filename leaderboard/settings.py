"""What an operator can set. The field `job_seconds` is read from LEADERBOARD_JOB_SECONDS."""

import math
import os
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from leaderboard.errors import InputError, suggest

HOME_FOLDER = ".leaderboard"


def find_home() -> Path:
    """The data folder here or in a parent folder; else where a new one belongs."""
    here = Path.cwd()
    candidates = (folder / HOME_FOLDER for folder in (here, *here.parents))
    return next((home for home in candidates if home.is_dir()), here / HOME_FOLDER)


@dataclass(frozen=True)
class Settings:
    """Fields that may hold a password are left out of the repr, which can reach a log."""

    home: Path = field(default_factory=find_home)
    database_url: str | None = field(default=None, repr=False)
    broker_url: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    public_url: str | None = None
    trusted_proxies: int = field(default=0, metadata={"least": 0})
    received_at_header: str | None = None
    smtp_url: str | None = field(default=None, repr=False)
    mail_from: str | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = field(default=None, repr=False)
    log_level: str = field(default="info", metadata={"choices": ("debug", "info", "warning")})
    workers: int = field(default=1, metadata={"least": 0})
    job_seconds: float = 3600
    job_memory_mb: int = 4096
    job_attempts: int = 5
    lease_seconds: float = 20

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        texts = ((each, environment.get(variable_of(each), "").strip()) for each in fields(cls))
        return cls(**{setting.name: _parse(setting, text) for setting, text in texts if text})

    def to_environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {variable_of(each): str(value) for each, value in values if value != each.default}


def variable_of(setting: Field[Any]) -> str:
    return f"LEADERBOARD_{setting.name.upper()}"


def _parse(setting: Field[Any], text: str) -> Any:
    if setting.type is Path:
        return Path(text).expanduser().absolute()
    if setting.type in (int, float):
        return _parse_number(setting, text)
    if choices := setting.metadata.get("choices"):
        if text.lower() not in choices:
            raise InputError(f"{variable_of(setting)} cannot be {text!r}. {suggest(text, choices)}")
        return text.lower()
    return text


def _parse_number(setting: Field[Any], text: str) -> float:
    least = setting.metadata.get("least", 1)
    whole = setting.type is int
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = math.nan
    if not least <= number < math.inf:
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{variable_of(setting)} is {text!r}. Give {kind} of at least {least}.")
    return number
