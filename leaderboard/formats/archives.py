"""Takes the one real file out of gzip and zip wrappers, within the size limit."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from leaderboard.errors import InputError
from leaderboard.formats.limits import ARCHIVE_MEMBERS, FILE_SIZE, MEGABYTE
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import File

GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_MOST_WRAPPERS = 3
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^/.]|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_PAPERWORK = re.compile(
    r"(^|/)(readme|licen[cs]e|_?metadata|description|_success|_(started|committed)_\d+)(\.\w+)?$",
    re.IGNORECASE,
)
# What the standard library raises for damaged, encrypted or exotic archives.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
)


def unpack(file: File) -> tuple[File, tuple[str, ...]]:
    """The file inside any wrappers, and notices. A workbook stays whole."""
    FILE_SIZE.check(len(file.data), file.name)
    notices: tuple[str, ...] = ()
    for _ in range(_MOST_WRAPPERS + 1):
        if file.data.startswith(GZIP):
            with refusing_damage(file.name), gzip.open(io.BytesIO(file.data)) as stream:
                file = File(file.name, _read_within_limit(stream, file.name))
        elif file.data.startswith(_ZIP) and not is_workbook(file):
            file, skipped = _only_member(file)
            notices += skipped
        else:
            return file, notices
    raise InputError(f"{file.name}: archives are nested too deeply. Send the file itself.")


def is_workbook(file: File) -> bool:
    if not file.data.startswith(_ZIP):
        return False
    with open_zip(file) as archive:
        return "xl/workbook.xml" in archive.namelist()


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """An archive whose members, all together, are within the limits."""
    # Opening makes an object per entry of the directory, so count their signatures first.
    ARCHIVE_MEMBERS.check(file.data.count(b"PK\x01\x02"), file.name)
    with refusing_damage(file.name), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        members = archive.infolist()
        FILE_SIZE.check(sum(member.file_size for member in members), file.name)
        # zipfile cannot bound the output of its other methods.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise InputError(f"{file.name}: unusual compression. Zip it with the default method.")
        yield archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than its stated size, which limits are checked by. A member that lies fails."""
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def real_names(names: Iterable[str]) -> list[str]:
    """Without what systems and editors leave in folders."""
    return [name for name in names if not _LITTER.search(name.replace("\\", "/"))]


def _only_member(file: File) -> tuple[File, tuple[str, ...]]:
    with open_zip(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("/", "\\"))]
        real = real_names(names)
        real = [name for name in real if not _PAPERWORK.search(name)] or real
        if len(real) != 1:
            found = f"{len(real)} files ({listed(real)})" if real else "no file"
            raise InputError(f"{file.name}: the archive holds {found}. Zip exactly one.")
        with archive.open(real[0]) as stream:
            member = File(file.name, _read_within_limit(stream, file.name))
    if len(names) == 1:
        return member, ()
    skipped = listed(name for name in names if name != real[0])
    return member, (f"{file.name}: read {quoted(real[0])} and skipped {skipped}.",)


def _read_within_limit(stream: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    """Measure first and keep nothing, so that a bomb costs no memory."""
    size = 0
    while chunk := stream.read(MEGABYTE):
        size += len(chunk)
        FILE_SIZE.check(size, name)
    stream.seek(0)
    return stream.read(size)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{name}: the archive is damaged, cut short or encrypted. "
            "Pack it again without a password, or send the file itself."
        ) from None
