"""`leaderboard.connect()`: the same methods for a local database and for a server."""

import json
import os
import re
import subprocess
import warnings
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from leaderboard.client.board import Board
from leaderboard.client.patterns import stem_of
from leaderboard.errors import InputError
from leaderboard.evaluation.schema import BoardData
from leaderboard.formats.sources import File, as_source, plain, to_file
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.schema import CheckData, SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.settings import Settings


class Backend(Protocol):
    def submit(self, address: Address, upload: Upload) -> SubmissionData:
        """Waits until the file is scored, or has failed."""

    def check(self, address: Address, upload: Upload) -> CheckData: ...

    def board(self, address: Address) -> BoardData: ...

    def close(self) -> None: ...


class SubmissionResult(dict[str, Any]):
    """The JSON of a submission. Its keys are attributes too: `.id`, `.status`, `.row`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def to_dict(self) -> dict[str, Any]:
        return dict(self)


class Site(AbstractContextManager["Site"]):
    """A dataset is addressed as "benchmark/dataset", or as "benchmark" for its first."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def submit(
        self,
        dataset: str,
        predictions: Any,
        *,
        system: str | None = None,
        split: str | None = None,
        phase: str | None = None,
        kind: str | None = None,
        seed: int | None = None,
        fold: int | str | None = None,
        repeat: int | None = None,
        params: Mapping[str, Any] | None = None,
        curve: str | None = None,
        tags: str | Iterable[str] = (),
        note: str | None = None,
        link: str | None = None,
        commit: str | None = None,
        run_seconds: float | None = None,
        memory_mb: float | None = None,
        team: str | None = None,
        reason: str = "",
        check: bool = False,
        **layout: Any,
    ) -> SubmissionResult:
        """Store predictions, wait until they are scored, and return the submission.

        `predictions` is a path, list, array, pandas Series or dict from id to value. `commit` is
        the current git commit unless given. `check=True` only validates, and costs no quota.
        `layout` takes `id_column`, `prediction_column` and `skip_lines`.
        """
        source = as_source(predictions, "predictions")
        if system is None and not isinstance(source, File):
            raise InputError('Name the system that made these predictions, as in system="bert".')
        numbers = {
            "seed": seed,
            "repeat": repeat,
            "run_seconds": run_seconds,
            "memory_mb": memory_mb,
        }
        upload = Upload(
            file=to_file(source),
            system=stem_of(source.name) if system is None else system,
            split=split,
            phase=phase,
            team=team,
            kind=kind,
            fold=None if fold is None else str(fold),
            params=_as_json(params or {}, "params"),
            tags=(tags,) if isinstance(tags, str) else tuple(tags),
            note=note,
            link=link,
            commit=current_commit() if commit is None else commit,
            curve=curve,
            layout={name: value for name, value in layout.items() if value is not None},
            reason=reason,
            **_as_json(numbers, "numbers"),
        )
        address = Address.parse(dataset)
        if check:
            return SubmissionResult(self._backend.check(address, upload))
        submission = self._backend.submit(address, upload)
        if submission["status"] == "failed":
            warnings.warn(
                f"Submission {submission['id']} failed: {submission['error']}", stacklevel=2
            )
        return SubmissionResult(_as_json(submission, "submission"))

    def board(
        self,
        dataset: str,
        *,
        split: str | None = None,
        phase: str | None = None,
        part: str | None = None,
    ) -> Board:
        """The ranked board. "benchmark/overall" is that of the mean over datasets."""
        address = Address.parse(dataset, split=split, phase=phase, part=part)
        return Board(self._backend.board(address))

    def close(self) -> None:
        self._backend.close()

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(url: str | None = None, *, token: str | None = None) -> Site:
    """The server at `url` or LEADERBOARD_URL; without either, the local database."""
    return Site(open_backend(url, token))


def open_backend(url: str | None = None, token: str | None = None) -> Backend:
    # Each is imported only where it is used: a participant never waits for SQLAlchemy.
    if url := url or os.environ.get("LEADERBOARD_URL"):
        from leaderboard.client.remote import RemoteSite

        return RemoteSite(url, token or os.environ.get("LEADERBOARD_TOKEN") or None)
    if token:
        raise InputError("A token is for a server. Give its url too, or set LEADERBOARD_URL.")
    from leaderboard.client.local import LocalSite

    return LocalSite(Settings.from_environment())


def _as_json(values: Mapping[str, Any], what: str) -> dict[str, Any]:
    """A copy with NumPy's numbers, paths and the like made plain."""
    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(values), default=plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The {what} must be a dict of names to plain values: {error}.") from None
    return copy


_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno")
_PATIENCE_SECONDS = 5


def current_commit() -> str | None:
    """Of the git checkout that we run in, with "-dirty" if tracked files were changed since."""
    try:
        status = subprocess.run(_STATUS, capture_output=True, timeout=_PATIENCE_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    if commit is None:
        return None
    is_dirty = any(not line.startswith(b"#") for line in status.splitlines())
    return commit[1].decode() + ("-dirty" if is_dirty else "")
