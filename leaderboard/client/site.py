"""`leaderboard.connect()`: the same methods for a local database and for a server."""

import json
import os
import re
import subprocess
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from leaderboard.client.board import AnalysisResult, Board
from leaderboard.client.systems import default_name, named_systems
from leaderboard.client.unsent import saving_unsent
from leaderboard.errors import InputError, NotFoundError
from leaderboard.evaluation.schema import BoardData
from leaderboard.formats.folders import read_folder
from leaderboard.formats.harnesses.folders import read_path
from leaderboard.formats.sources import File, as_source, plain, to_file
from leaderboard.services.analyses import get_analysis
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.schema import CheckData, EntryData, SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.services.submissions.zips import Slot, is_entry, is_zip
from leaderboard.settings import Settings

if TYPE_CHECKING:
    from leaderboard.services.analyses.base import Analysis, Parameters


class Backend(Protocol):
    def submit(self, address: Address, upload: Upload) -> SubmissionData:
        """Waits until the file is scored, or has failed."""

    def check(self, address: Address, upload: Upload) -> CheckData: ...

    def slots(self, benchmark: str) -> list[Slot]: ...

    def submit_entry(self, address: Address, upload: Upload, check: bool) -> EntryData[Any]:
        """A zip for several datasets. Waits like `submit`."""

    def board(self, address: Address) -> BoardData: ...

    def analyse(
        self, analysis: "Analysis[Any, Any]", address: Address, parameters: "Parameters"
    ) -> Any: ...

    def rename(self, address: Address, system: str, new_name: str, team: str | None) -> None: ...

    def hide(
        self, address: Address, system: str | None, ids: list[int], team: str | None, undo: bool
    ) -> None: ...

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
        check: bool = False,
        **fields: Any,
    ) -> SubmissionResult:
        """Store predictions, wait until they are scored, and return the submission.

        `predictions` is a path, list, array, pandas Series or dict from id to value. `fields` are
        the flags of `leaderboard submit`, such as `split`, `seed`, `params` and `tags`. `commit` is
        the current git commit unless given. `check=True` only validates, and costs no quota.

        A zip for several of a benchmark's datasets gives their `submissions`, and `unmatched`.
        If the site is down, the predictions are saved, and the error says how to send them later.
        """
        if isinstance(predictions, str | os.PathLike):
            path = Path(predictions).expanduser()
            predictions = read_upload(self._backend, Address.parse(dataset), path)
            if system is None:
                named = named_systems(path)
                system = named[0] if len(named) == 1 else default_name(path)
        source = as_source(predictions, "predictions")
        if system is None and not isinstance(source, File):
            raise InputError('Name the system that made these predictions, as in system="bert".')
        if fields.get("commit") is None:
            fields["commit"] = current_commit()
        upload = Upload(
            to_file(source), default_name(Path(source.name)) if system is None else system, **fields
        )
        with nullcontext() if check else saving_unsent(dataset, upload):
            return self._send(Address.parse(dataset), upload, check)

    def _send(self, address: Address, upload: Upload, check: bool) -> SubmissionResult:
        if holds_datasets(self._backend, address, upload.file):
            entry = self._backend.submit_entry(address, upload, check)
            for said in [*entry["notices"], *map(_failure, entry["submissions"])]:
                if said:
                    warnings.warn(said, stacklevel=3)
            result = SubmissionResult(_through_json(entry))
            result["submissions"] = list(map(SubmissionResult, result["submissions"]))
            return result
        if check:
            return SubmissionResult(self._backend.check(address, upload))
        submission = self._backend.submit(address, upload)
        if failure := _failure(submission):
            warnings.warn(failure, stacklevel=3)
        return SubmissionResult(_through_json(submission))

    def board(
        self,
        dataset: str,
        *,
        split: str | None = None,
        phase: str | None = None,
        part: str | None = None,
        track: str | None = None,
        select_on: str | None = None,
    ) -> Board:
        """The ranked board. "benchmark/overall" is that of the mean over datasets."""
        address = Address.parse(
            dataset, split=split, phase=phase, part=part, track=track, select_on=select_on
        )
        return Board(self._backend.board(address))

    def runs(self, dataset: str, **filters: Any) -> AnalysisResult:
        """The runs, newest first. Takes `split`, `system`, `tags`, `params` and `all`."""
        analysis = get_analysis("runs")
        return AnalysisResult(analysis, self._run(analysis, dataset, (), filters))

    def rename(self, dataset: str, system: str, new_name: str, *, team: str | None = None) -> None:
        """Give a system another name, on every split."""
        self._backend.rename(Address.parse(dataset), system, new_name, team)

    def hide(
        self,
        dataset: str,
        system: str | None = None,
        *,
        ids: Iterable[int] = (),
        team: str | None = None,
        undo: bool = False,
    ) -> None:
        """Take a system, or the runs with these ids, off boards and analyses. Files are kept."""
        self._backend.hide(Address.parse(dataset), system, list(map(int, ids)), team, undo)

    def analyse(self, name: str, dataset: str, *rows: Any, **options: Any) -> AnalysisResult:
        """What `leaderboard analyse NAME` finds, with its arguments, and its flags as keywords.

        A row is a name or an id. Where there is nothing to show, a refusal says why.
        """
        analysis = get_analysis(name)
        found = self._run(analysis, dataset, rows, options)
        if not analysis.table(found, False).rows:
            raise NotFoundError(" ".join(found["notices"]))
        return AnalysisResult(analysis, found)

    def _run(
        self, analysis: "Analysis[Any, Any]", dataset: str, rows: object, options: object
    ) -> Any:
        arguments, keywords = _through_json([rows, options])
        parameters = analysis.parameters.parse(*arguments, **keywords)
        return _through_json(self._backend.analyse(analysis, Address.parse(dataset), parameters))

    def close(self) -> None:
        self._backend.close()

    def __exit__(self, *_: object) -> None:
        self.close()


def read_upload(site: Backend, address: Address, path: Path) -> File:
    """Of a folder only the logs leave this machine, unless it is for a scoring program."""
    slots = site.slots(address.benchmark) if os.path.isdir(path) else []  # noqa: PTH112
    tasks = [slot.task for slot in slots if not address.dataset or slot.dataset == address.dataset]
    return read_folder(path) if tasks[:1] == ["program"] else read_path(path)


def holds_datasets(site: Backend, address: Address, file: File) -> bool:
    """Whether it is a zip for several datasets. One sent to a named dataset is that dataset's."""
    return not address.dataset and is_zip(file) and is_entry(file, site.slots(address.benchmark))


def _through_json(data: object) -> Any:
    """As to or from a server, for a local site too. That also makes NumPy's numbers plain."""
    return json.loads(json.dumps(data, default=plain))


def _failure(answer: Any) -> str | None:
    has_failed = answer["status"] == "failed"
    return f"Submission {answer['id']} failed: {answer['error']}" if has_failed else None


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
