"""Runs a scoring program once, on Codabench's contract: held to limits, and apart from the site."""

import hashlib
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from leaderboard.errors import InputError
from leaderboard.formats.folders import files_in, without_wrapper
from leaderboard.formats.limits import FILE_SIZE, MEGABYTE
from leaderboard.formats.sources import File
from leaderboard.formats.yaml import load_yaml
from leaderboard.progress import report_output
from leaderboard.settings import Settings

METADATA = ("metadata.yaml", "metadata")
_VARIABLES = {
    "$input": "/app/input",
    "$output": "/app/output",
    "$program": "/app/program",
    "$ingestion_program": "/app/program",
    "$hidden": "/app/input/ref",
    "$shared": "/app/shared",
    "$submission_program": "/app/ingested_program",
    "$tmp": "/app/output",
    "$predictions": "/app/input/res",
}
_FOLDERS = ("program", "input/ref", "input/res", "output", "shared", "data", "tmp")
_APP = re.compile(rb"(?<![\w./}-])/app(?![\w.-])")
# What programs need of the system. The rest of /etc may hold the site's own settings.
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
    "/etc/localtime", "/etc/fonts", "/etc/perl", "/etc/R",
)  # fmt: skip
_KEPT_OUTPUT = 16_000  # Its end, where a traceback stands.
_WATCH_SECONDS = 0.1

# The site's settings, and the moment by which all calls for one file must have ended.
_limits: ContextVar[tuple[Settings, float] | None] = ContextVar("limits", default=None)


@contextmanager
def limited_by(settings: Settings, share: float) -> Iterator[None]:
    """All calls meanwhile have this share of a job's time between them."""
    token = _limits.set((settings, time.monotonic() + share * settings.job_seconds))
    try:
        yield
    finally:
        _limits.reset(token)


@dataclass(frozen=True, eq=False)
class Program:
    files: Mapping[str, bytes] = field(repr=False)
    command: list[str]
    version: str

    @classmethod
    def of(cls, archive: File) -> "Program":
        files = without_wrapper(files_in(archive))
        if not (command := command_in(files)):
            raise InputError(
                f"{archive.name} is no scoring program. Give a folder or zip with a file "
                "metadata.yaml that has a line such as `command: python3 score.py $input $output`."
            )
        for variable, folder in _VARIABLES.items():
            command = command.replace(variable, folder)
        try:
            return cls(files, shlex.split(command), hashlib.sha256(archive.data).hexdigest()[:8])
        except ValueError as error:
            raise InputError(
                f"{archive.name}: its command has a fault: {error}. Mend it."
            ) from None

    def run(self, reference: Mapping[str, bytes], entry: Mapping[str, bytes]) -> dict[str, Any]:
        """What it wrote as its scores. No refusal quotes the program, whose words may hold gold."""
        with TemporaryDirectory(prefix="scoring-", ignore_cleanup_errors=True) as temporary:
            root = Path(temporary).resolve()
            app, log = root / "app", root / "log"
            try:
                self._execute(app, log, reference, entry)
                scores = _read_scores(app / "output")
            except InputError as error:
                report_output(output := _tail(log), failed=True)
                error.add_note(output)
                raise
            report_output(f"{_tail(log)}\nScores: {scores}".strip(), failed=False)
        return scores

    def _execute(
        self, app: Path, log: Path, reference: Mapping[str, bytes], entry: Mapping[str, bytes]
    ) -> None:
        settings, deadline = _limits.get() or (Settings.from_environment(), math.inf)
        files, command, seen_as = self.files, self.command, "/app"
        if not (bubblewrap := sandbox()):
            # Only a mount can put a folder at /app, so the program's text is pointed at ours.
            seen_as = app.as_posix()
            files = {name: _relocated(data, seen_as) for name, data in files.items()}
            command = [_relocated(word.encode(), seen_as).decode() for word in command]
        if re.fullmatch(r"python3?(\.\d+)?", command[0]):
            command = [sys.executable, *command[1:]]
        environment = {
            "PATH": os.pathsep.join(
                [str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]
            ),
            "LANG": "C.UTF-8",
            **dict.fromkeys(("HOME", "TMPDIR"), f"{seen_as}/tmp"),
            **dict.fromkeys(("PYTHONUNBUFFERED", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        }
        try:
            _lay_out(app, {"program": files, "input/ref": reference, "input/res": entry})
            with log.open("wb") as output:
                process = psutil.Popen(
                    [*_walls(bubblewrap, app, settings.home), *command] if bubblewrap else command,
                    cwd=app / "program",
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
        except OSError as error:
            raise InputError(
                f"The scoring program could not be started: {error.strerror}. Check the names of "
                "the entry's files, and ask an organiser to check the program's command."
            ) from None
        deadline = min(deadline, time.monotonic() + settings.job_seconds)
        if status := _wait(process, log, settings, deadline):
            raise InputError(
                f"The scoring program failed with exit status {status}. Check that the entry's "
                "files have the names and format that it expects. Organisers can see its output."
            )


def command_in(files: Mapping[str, bytes]) -> str | None:
    name = next((name for name in METADATA if name in files), None)
    metadata = load_yaml(File(name, files[name])) if name else None
    command = metadata.get("command") if isinstance(metadata, dict) else None
    return command.strip() if isinstance(command, str) else None


def sandbox() -> str | None:
    """Bubblewrap's path, if it is installed and may make namespaces here."""
    path = shutil.which("bwrap")
    return path if path and _can_run(path) else None


@cache
def _can_run(bubblewrap: str) -> bool:
    with TemporaryDirectory() as app:
        _lay_out(Path(app), {})
        command = [*_walls(bubblewrap, Path(app), None), "true"]
        return subprocess.run(command, capture_output=True).returncode == 0


def _walls(bubblewrap: str, app: Path, home: Path | None) -> list[str]:
    """No network, no other processes, and no files but the system's, Python's and its own."""
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    shown = dict.fromkeys([*_SYSTEM, sys.base_prefix, sys.prefix, *libraries])
    words = [bubblewrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--proc", "/proc", "--dev", "/dev", "--bind", str(app / "tmp"), "/tmp"]
    words += [word for path in shown for word in ("--ro-bind-try", path, path)]
    if home and home.is_dir() and any(map(home.is_relative_to, shown)):
        words += ["--tmpfs", str(home)]
    # Folder by folder, since Python itself may be installed under /app.
    for folder in ("program", "input", "output", "shared", "data", "tmp"):
        words += ["--bind", str(app / folder), f"/app/{folder}"]
    return [*words, "--chdir", "/app/program", "--"]


def _relocated(data: bytes, app: str) -> bytes:
    return data if b"\0" in data else _APP.sub(lambda _: app.encode(), data)


def _lay_out(app: Path, contents: Mapping[str, Mapping[str, bytes]]) -> None:
    for folder in _FOLDERS:
        (app / folder).mkdir(parents=True)
        for name, data in contents.get(folder, {}).items():
            path = app / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o700 if folder == "program" else 0o600)


def _wait(process: psutil.Popen, log: Path, settings: Settings, deadline: float) -> int:
    family: list[psutil.Process] = [process]
    try:
        while True:
            with suppress(psutil.TimeoutExpired):
                return int(process.wait(_WATCH_SECONDS) or 0)
            size = 0
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                size = sum(each.memory_info().rss for each in family)
            if size > settings.job_memory_mb * MEGABYTE:
                raise _over(f"{settings.job_memory_mb} MB of memory", "JOB_MEMORY_MB")
            if time.monotonic() > deadline:
                raise _over(f"{settings.job_seconds:g} s", "JOB_SECONDS")
            FILE_SIZE.check(log.stat().st_size, "The scoring program's output")
    finally:
        for each in family:
            with suppress(psutil.Error):
                each.kill()
        process.wait()


def _over(limit: str, setting: str) -> InputError:
    return InputError(
        f"The scoring program ran into the job's limit of {limit}. An organiser can retry it "
        f"after raising LEADERBOARD_{setting}."
    )


def _read_scores(output: Path) -> dict[str, Any]:
    """Never through a link, which would be followed outside the sandbox."""
    paths = [output / "scores.json", output / "scores.txt"]
    path = next((each for each in paths if each.is_file() and not each.is_symlink()), None)
    scores = None
    with suppress(ValueError, RecursionError):
        if path and path.stat().st_size <= MEGABYTE:
            data = path.read_bytes()
            scores = json.loads(data) if path is paths[0] else load_yaml(File(path.name, data))
    if not isinstance(scores, dict):
        raise InputError(
            "The scoring program wrote no scores.json or scores.txt with names and numbers. Check "
            "the names and format of the entry's files. Organisers can see the program's output."
        )
    return {str(key): value for key, value in scores.items()}


def _tail(log: Path) -> str:
    with suppress(FileNotFoundError), log.open("rb") as stream:
        stream.seek(max(log.stat().st_size - _KEPT_OUTPUT, 0))
        return stream.read().decode(errors="replace").replace("\0", "").rstrip()
    return ""
