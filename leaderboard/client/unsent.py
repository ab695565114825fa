"""Keeps predictions that a site could not take, and says how to send them later."""

import hashlib
import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leaderboard.errors import UnavailableError
from leaderboard.services.submissions.upload import Upload, parse_value

FOLDER = Path("unsent-predictions")


class AcceptedError(UnavailableError):
    """The server has the file, and went away before it was scored."""


@contextmanager
def saving_unsent(dataset: str, upload: Upload) -> Iterator[None]:
    try:
        yield
    except AcceptedError:
        raise
    except UnavailableError as error:
        raise error.reworded(f"{error}\n{_save(dataset, upload)}") from None


def _save(dataset: str, upload: Upload) -> str:
    """What became of them, for the error. Jobs that fail together get a folder each."""
    fields = upload.model_dump(mode="json", exclude={"file"}, exclude_defaults=True)
    described = json.dumps([dataset, fields]).encode()
    folder = FOLDER / hashlib.sha256(described + upload.file.data).hexdigest()[:12]
    try:
        path = folder.resolve() / Path(upload.file.name).name
        how = _command(dataset, path, fields) or _call(dataset, path, fields)
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(upload.file.data)
        path.with_name(f"{path.name}.how-to-send").write_text(f"{how}\n", encoding="utf-8")
    except OSError as error:
        return f"The predictions could not be saved in {folder} ({error.strerror})."
    return (
        "The predictions are saved. Send them later, with LEADERBOARD_URL and LEADERBOARD_TOKEN "
        f"set if the site is a server:\n  {how}"
    )


def _command(dataset: str, path: Path, fields: dict[str, Any]) -> str | None:
    """None where a flag cannot spell a param, such as a list: it would make another row."""
    for name, value in fields.get("params", {}).items():
        if "=" in name or repr(parse_value(str(value).strip())) != repr(value):
            return None
    words = ["leaderboard", "submit", dataset, str(path)]
    # The checkout may have moved on by then, so its commit must not be taken.
    for name, value in {"commit": "", **fields}.items():
        extra: Any = Upload.model_fields[name].json_schema_extra
        flag = "--" + extra.get("flag", name).replace("_", "-")
        if isinstance(value, dict):
            value = [f"{key}={each}" for key, each in value.items()]
        words += [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]
    return shlex.join(words)


def _call(dataset: str, path: Path, fields: dict[str, Any]) -> str:
    keywords = ", ".join(f"{name}={value!r}" for name, value in {"commit": "", **fields}.items())
    return f"leaderboard.connect().submit({dataset!r}, {str(path)!r}, {keywords})"
