"""A reference or an entry as the files that a program is given, with some rows left out."""

import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from leaderboard.formats.limits import ITEMS
from leaderboard.inference.arrays import Booleans, Integers, Items

_NOT_DATA = re.compile(
    r"(^|/)(__MACOSX/|\.|(readme|licen[cs]e|metadata)(\.\w+)?$)|\.(py|md|html|ya?ml)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class FileRows:
    """A file's rows as they stand in it, and how to make a file of some of them."""

    rows: Sequence[bytes]
    join: Callable[[Sequence[bytes]], bytes]
    has_lines: bool = False  # Only then can the first row be a header.

    def below_header(self) -> "FileRows":
        return FileRows(self.rows[1:], lambda rows: self.join([self.rows[0], *rows]))


def split_rows(name: str, data: bytes, blocks: bool | None) -> FileRows | None:
    """None for what has no rows. With `blocks` a blank line ends a row; None goes by the file."""
    if _NOT_DATA.search(name):
        return None
    if data.startswith(b"\x93NUMPY"):
        return _array_rows(data)
    if b"\0" in data:
        return None
    ITEMS.check(data.count(b"\n"), name)
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(data), list):
            return FileRows(
                [json.dumps(row).encode() for row in document], partial(_enclose, b"[]")
            )
        if isinstance(document, dict):
            pairs = [json.dumps({key: row})[1:-1].encode() for key, row in document.items()]
            return FileRows(pairs, partial(_enclose, b"{}"))
    lines = data.splitlines(keepends=True)
    if name.lower().endswith(".csv"):
        return _line_rows(_quoted_together(lines))
    if blocks or (blocks is None and has_blocks(data)):
        return FileRows(re.findall(rb"(?:[ \t]*\S.*\n?)+(?:[ \t\r]*\n)*", data), b"".join)
    return _line_rows(lines)


def has_blocks(data: bytes) -> bool:
    return re.search(rb"\n[ \t\r]*\n", data.strip()) is not None


def _line_rows(lines: list[bytes]) -> FileRows:
    while lines and not lines[-1].strip():
        lines.pop()
    return FileRows(lines, b"".join, has_lines=True)


def _quoted_together(lines: list[bytes]) -> list[bytes]:
    rows, is_open = list[list[bytes]](), False
    for line in lines:
        if not is_open:
            rows.append([])
        rows[-1].append(line)
        is_open ^= line.count(b'"') % 2 == 1
    return [b"".join(row) for row in rows if row[0].strip()]


def _enclose(brackets: bytes, rows: Sequence[bytes]) -> bytes:
    return brackets[:1] + b",\n".join(rows) + brackets[1:]


def _array_rows(data: bytes) -> FileRows | None:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError):
        return None
    if not array.ndim or not array.nbytes or len(array) > ITEMS.most:
        return None

    def join(rows: Sequence[bytes]) -> bytes:
        buffer = io.BytesIO()
        np.save(buffer, np.frombuffer(b"".join(rows), array.dtype).reshape(-1, *array.shape[1:]))
        return buffer.getvalue()

    return FileRows([array[at : at + 1].tobytes() for at in range(len(array))], join)


@dataclass(frozen=True, eq=False)
class FileSet:
    """`tables` has the files whose rows are items, with each row's item, or -1 for none."""

    files: Mapping[str, bytes]
    size: int  # How many items the reference has.
    tables: Mapping[str, tuple[FileRows, Integers]]
    # Of an entry: why no row can be left out, and the items whose reference files it has no match
    # for, which stay in every subset.
    uncut: str | None = None
    unmatched: Integers = field(default_factory=lambda: np.zeros(0, np.intp))

    def keeping(self, kept: Booleans) -> Mapping[str, bytes]:
        """Rows stay in their file's order. With every item, these are the very bytes that came."""
        if kept.all():
            return self.files
        stays = np.append(kept, True)
        return dict(self.files) | {
            name: table.join([table.rows[at] for at in np.flatnonzero(stays[items]).tolist()])
            for name, (table, items) in self.tables.items()
        }

    def items(self) -> Items:
        texts: list[list[bytes]] = [[] for _ in range(self.size)]
        for table, items in self.tables.values():
            for row, item in zip(table.rows, items.tolist(), strict=True):
                texts[max(item, 0)].append(row.rstrip())
        # All else counts with the first item, so that a change anywhere is a change.
        others = sorted(self.files.keys() - self.tables.keys())
        rest = [self.files[name] for name in others if not _NOT_DATA.search(name)]
        made = (
            Item(self, at, b"\n".join(text), tuple(rest) if at == 0 else ())
            for at, text in enumerate(texts)
        )
        return np.fromiter(made, object, self.size)


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    """Items are hashed by their repr, which therefore holds their content and not their place."""

    among: FileSet = field(repr=False)
    position: int = field(repr=False)
    text: bytes
    rest: tuple[bytes, ...]


def kept_by(items: Items) -> Booleans:
    kept = np.zeros(items[0].among.size, bool)
    kept[[item.position for item in items]] = True
    return kept
