"""Finds the logs in a file, a folder or a zip, and packs a folder's logs to be stored or sent."""

import codecs
import io
import os
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.archives import (
    GZIP,
    is_workbook,
    open_zip,
    read_member,
    real_names,
    unpack,
)
from leaderboard.formats.harnesses import (
    alpaca_eval,
    evalplus,
    helm,
    humaneval,
    inspect,
    lm_eval,
    mt_bench,
    swe_bench,
)
from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, records
from leaderboard.formats.json import CLOSING_FENCE, OPENING_REMARKS
from leaderboard.formats.limits import FILE_SIZE, ITEMS, check_values, count_values
from leaderboard.formats.sources import File, is_folder, read_file
from leaderboard.formats.text import Content

HARNESSES = tuple(
    each.HARNESS
    for each in (lm_eval, inspect, helm, humaneval, evalplus, swe_bench, alpaca_eval, mt_bench)
)
_SUFFIXES = (".json", ".jsonl", ".eval", ".json.gz", ".jsonl.gz")
_MARKED_WITHIN = 2**16
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What a record of another shape than the harness writes will raise in its module.
_MISFITS = (KeyError, IndexError, TypeError, AttributeError, OverflowError)


@dataclass
class LogFolder:
    """Files by their paths, read one at a time. A file by itself is a folder of one."""

    name: str
    paths: list[PurePosixPath]
    read: Callable[[PurePosixPath], bytes | None]  # None where there is no such file.
    file: File | None = None  # The file or zip that it is, if it is no folder on disk.
    is_file: bool = False
    _spent: int = 0
    _values: int = 0
    used: dict[PurePosixPath, None] = field(default_factory=dict)  # Logs, and files beside them.

    @classmethod
    def on_disk(cls, given: str | os.PathLike[str]) -> "LogFolder":
        # Paths start at the folder's own name, which may be that of a model or a run.
        path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100
        if not is_folder(path):
            file = read_file(given)
            return cls._unzipped(file) or cls._alone(file, path.parent)

        def read(member: PurePosixPath) -> bytes | None:
            return _read_if_there(path.parent / member)

        names = (each.relative_to(path).as_posix() for each in path.rglob("*"))
        return cls(path.name, _possible_logs(path.name, names), read)

    @classmethod
    def in_memory(cls, name: str, files: Mapping[str, bytes]) -> "LogFolder":
        members = {PurePosixPath(name, path): data for path, data in files.items()}
        return cls(name, _possible_logs(name, files), members.get)

    @classmethod
    def of(cls, file: File) -> "LogFolder":
        return cls._unzipped(file) or cls._alone(file)

    @classmethod
    def _alone(cls, file: File, parent: Path | None = None) -> "LogFolder":
        path = PurePosixPath(parent.name if parent else "", file.name)

        def read(member: PurePosixPath) -> bytes | None:
            if member == path:
                return file.data
            return _read_if_there(parent / member.name) if parent else None

        return cls(file.name, [path], read, file, is_file=True)

    @classmethod
    def _unzipped(cls, file: File) -> "LogFolder | None":
        FILE_SIZE.check(len(file.data), file.name)
        is_zip = file.data.startswith(b"PK\x03\x04") and not file.name.endswith(".eval")
        if not is_zip or inspect.is_archive(file.data):
            return None
        with open_zip(file) as archive:
            names = [] if is_workbook(file) else real_names(archive.namelist())
            members = {
                PurePosixPath(name.replace("\\", "/")): read_member(archive, archive.getinfo(name))
                for name in names
                if name.endswith(_SUFFIXES)
            }
        return cls(file.name, sorted(members), members.get, file)

    def logs(self, kept: Collection[str] = ()) -> Iterator[tuple[Harness, Log, list[LogSample]]]:
        """Of each record only the `kept` keys stay: holding whole prompts slows the collector."""
        for path in self.paths:
            log = self._open(path)
            if (found := self._recognise(log)) is None:
                continue
            harness, logged = found
            try:
                read = islice(harness.read(log, logged), ITEMS.most + 1)
                samples = [
                    LogSample(id_, grades, _only(kept, record), asked, model, fields)
                    for id_, grades, record, asked, model, fields in read
                ]
            except _MISFITS as error:
                fault = f"found {error}, or lacked it" if isinstance(error, KeyError) else error
                raise InputError(
                    f"{log.name}: this opens like a log of {harness.name}, but is damaged or of "
                    f"an unknown version ({str(fault)[:100]}). Send it as the harness wrote it."
                ) from None
            ITEMS.check(len(samples), log.name)
            self.used[path] = None
            yield harness, log, samples

    def _open(self, path: PurePosixPath) -> Log:
        def beside(name: str) -> bytes | None:
            if (data := self.read(path.with_name(name))) is not None:
                self.used[path.with_name(name)] = None
                self._count(data)
            return data

        name = self.name if self.is_file else f"{self.name}/{path}" if self.file else str(path)
        file = File(name, self.read(path) or b"")
        if self.file is None:  # All that is unpacked from one file counts towards one limit.
            self._spent = 0
        if file.data.startswith(GZIP):
            file, _ = unpack(file)
            self._spend(len(file.data))
        is_marked = file.data.startswith(_BYTE_ORDER_MARKS)
        return Log(path, name, Content(file).whole_text if is_marked else file.data, beside)

    def _recognise(self, log: Log) -> tuple[Harness, Iterator[Record]] | None:
        if inspect.is_archive(log.data):
            return inspect.HARNESS, inspect.archived_records(log, self._spend, self._count)
        start = log.data[:_MARKED_WITHIN]
        is_json = OPENING_REMARKS.sub(b"", start, count=1).lstrip().startswith((b"{", b"["))
        if not is_json or not any(h.mark in start for h in HARNESSES):
            if log.path.suffix == ".eval" and log.data.startswith(b"PK"):
                raise InputError(
                    f"{log.name}: the log is unfinished or damaged. "
                    "Let the run finish, or copy the log again."
                )
            return None
        self._count(log.data)
        try:
            first, logged = _first_and_rest(log)
        except InputError:
            if self.is_file:
                return None  # It may be a table of another kind, whose reader forgives more.
            raise
        owners = (each for each in HARNESSES if isinstance(first, dict) and each.owns(first))
        harness = next(owners, None)
        return None if harness is None else (harness, chain([first], logged))

    def _spend(self, size: int) -> None:
        self._spent += size
        FILE_SIZE.check(self._spent, self.name)

    def _count(self, text: bytes) -> None:
        """Before each parse, so that many small logs get no more room than a large one."""
        self._values += count_values(text)
        check_values(self._values, self.name)


def _first_and_rest(log: Log) -> tuple[Any, Iterator[Any]]:
    """A log that was pasted or saved again must not pass for a plain table, with other grades."""
    with suppress(InputError):
        return next(logged := records(log.data, log.name), None), logged
    text = CLOSING_FENCE.sub(b"", Content(File(log.name, log.data)).whole_text)
    text = OPENING_REMARKS.sub(lambda found: b"\n" * found[0].count(b"\n"), text, count=1)
    return next(logged := records(text, log.name), None), logged


def _only(keys: Collection[str], record: Record) -> Record:
    return {key: record[key] for key in keys if key in record}


def read_path(path: str | os.PathLike[str]) -> File:
    """A file as it is. A folder as a zip of its logs, with the same bytes for the same logs."""
    if not is_folder(path):
        return read_file(path)
    return pack_logs(LogFolder.on_disk(path), str(path))


def pack_logs(folder: LogFolder, shown_as: str) -> File:
    if not sum(1 for _ in folder.logs()):
        raise no_logs(shown_as)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member in sorted(folder.used):
            data = folder.read(member) or b""
            archive.writestr(zipfile.ZipInfo(str(member)), data, zipfile.ZIP_DEFLATED, 1)
    return File(f"{folder.name}.zip", packed.getvalue())


def no_logs(name: str) -> InputError:
    known = ", ".join(each.name for each in HARNESSES)
    return InputError(
        f"{name}: this folder holds no harness's log. Give the path of a file, or a folder with "
        f"the logs of {known}. The first writes them only with --log_samples."
    )


def _possible_logs(folder: str, names: Iterable[str]) -> list[PurePosixPath]:
    found = real_names(name for name in names if name.endswith(_SUFFIXES))
    return sorted(PurePosixPath(folder, name) for name in found)


def _read_if_there(path: Path) -> bytes | None:
    return read_file(path).data if path.is_file() else None
