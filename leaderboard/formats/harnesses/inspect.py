"""Inspect's logs: one JSON document, or the same in parts in a zip that ends in .eval."""

import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from io import BytesIO
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.archives import read_member, refusing_damage
from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number, parse
from leaderboard.formats.limits import LOG_SAMPLES
from leaderboard.formats.problems import counted, listed, quoted

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_USAGE = ("input_tokens", "output_tokens", "total_tokens", "total_cost")
_HEADERS = ("header.json", "_journal/start.json")  # The first is written when the run ends.
_ZSTANDARD = 93
_QUESTION_LENGTH = 500  # A summary keeps only the start of a long input.


def is_archive(data: bytes) -> bool:
    """By the zip's own directory, which a log that lies in another zip is no part of."""
    if not data.startswith(b"PK") or not any(name.encode() in data for name in _HEADERS):
        return False
    if data.count(b"PK\x01\x02") > LOG_SAMPLES.most:
        return True  # To be refused by that limit, before the directory is read.
    with suppress(zipfile.BadZipFile, ValueError, OSError, NotImplementedError):
        names = set(zipfile.ZipFile(BytesIO(data)).namelist())
        return _HEADERS[1] in names or names >= {_HEADERS[0], "summaries.json"}
    return False


def archived_records(
    log: Log, spend: Callable[[int], None], count: Callable[[bytes], None]
) -> Iterator[Record]:
    """The header, then each sample. `spend` gets a part's size first, and `count` its text."""
    LOG_SAMPLES.check(log.data.count(b"PK\x01\x02"), log.name)
    with refusing_damage(log.name):
        archive = zipfile.ZipFile(BytesIO(log.data))
    # Of two members with one name, the later replaces the earlier.
    members = {member.filename: member for member in archive.infolist()}

    def load(name: str) -> Any:
        spend(members[name].file_size)
        with refusing_damage(log.name):
            text = _unpacked(archive, members[name])
        count(text)
        return parse(text, f"{log.name}, {name}")

    yield {"status": "started"} | load(next(filter(members.__contains__, _HEADERS)))
    whole = [name for name in members if name.startswith("samples/") and name.endswith(".json")]
    # Summaries are a small part of the size, but the early ones lack the counts of tokens.
    summaries = load("summaries.json") if "summaries.json" in members else []
    is_enough = not whole or (summaries and "model_usage" in summaries[0])
    yield from summaries if is_enough else map(load, whole)


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return read_member(archive, member)
    if member.compress_type != _ZSTANDARD:
        raise zipfile.BadZipFile
    # Where zipfile knows Zstandard, it cannot bound its output. So it only hands over the bytes.
    raw: Any = copy(member)
    raw.compress_type, raw.file_size, raw.CRC = zipfile.ZIP_STORED, member.compress_size, None
    with suppress(zstd.ZstdError), zstd.open(archive.open(raw)) as frames:
        data: bytes = frames.read(member.file_size)
        if zlib.crc32(data) == member.CRC:
            return data
    raise zipfile.BadZipFile


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    header = next(records)
    log.require_version("Inspect", header["version"], (1, 2))
    run = header["eval"]
    log.subtask, model = run["task"].rpartition("/")[2], run["model"]
    if header["status"] != "success":
        log.note(f"the run is unfinished: its status is {quoted(header['status'])}")
    if reducers := set(run.get("config", {}).get("epochs_reducer") or ()) - {"mean"}:
        log.note(f"its epochs are read as samples, and not reduced by {listed(sorted(reducers))}")
    # A sample that was run again is logged again.
    latest = {
        (each["id"], each["epoch"]): _sample(each, model)
        for each in header.get("samples") or records
    }
    if not latest:
        raise InputError(
            f"{log.name}: the log holds no samples; its status is {quoted(header['status'])}. "
            "Run it to the end, and without --no-log-samples."
        )
    yield from latest.values()
    if errors := [each.id[0] for each in latest.values() if each.record.get("error")]:
        first = quoted(str(errors[0]))
        log.note(f"{counted(len(errors), 'sample')} ended in an error, first that of id {first}")
    logged = Counter(str(id_) for id_, _ in latest)
    for id_ in run.get("dataset", {}).get("sample_ids") or ():
        if str(id_) not in logged:
            yield LogSample((id_,), {}, {}, model=model)


def _sample(record: Record, model: str) -> LogSample:
    scores = record.get("scores") or ({"score": record["score"]} if record.get("score") else {})
    grades: dict[str, float | None] = {}
    for scorer, score in scores.items():
        if isinstance(value := score["value"], dict):
            grades |= {f"{scorer}.{key}": _grade(each) for key, each in value.items()}
        else:
            grades[scorer] = _grade(value)
    if grades:  # Else a cost would pass for the main grade.
        usages = (record.get("model_usage") or {}).values()
        for key in _USAGE:
            if counts := [usage[key] for usage in usages if usage.get(key) is not None]:
                grades[key] = sum(counts)
        grades |= {key: number(record[key]) for key in ["total_time"] if key in record}
    kept = {key: record.get(key) for key in ("epoch", "target", "metadata", "error")}
    return LogSample((record["id"],), grades, kept, _question(record["input"]), model)


def _grade(value: object) -> float | None:
    if not isinstance(value, str):
        return number(value)
    with suppress(ValueError):
        return number(float(value))
    return LETTERS.get(value, _WORDS.get(value.lower()))


def _question(given: str | list[Record]) -> str:
    """Of a chat, the last message's text: each message also has an id that differs by run."""
    content = given if isinstance(given, str) else given[-1]["content"] if given else ""
    if not isinstance(content, str):
        content = " ".join(part.get("text", "") for part in content)
    return " ".join(content[:_QUESTION_LENGTH].split())


HARNESS = Harness(
    name="Inspect",
    mark=b'"eval"',
    owns=lambda first: "version" in first and isinstance(first.get("eval"), dict),
    read=_read,
    id_fields=("id",),
    question="input",
)
