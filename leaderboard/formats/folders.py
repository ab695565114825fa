"""A folder as one file that can be stored and hashed, and back again as files in memory."""

import io
import os
import posixpath
import stat
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from zipfile import ZipFile, ZipInfo

from leaderboard.errors import InputError
from leaderboard.formats.archives import open_zip, read_member
from leaderboard.formats.limits import ARCHIVE_MEMBERS, FILE_SIZE
from leaderboard.formats.problems import quoted
from leaderboard.formats.sources import File, is_folder, read_file

# What systems and tools leave in a folder. It would change the hash, and rescore for nothing.
_LITTER = {"__MACOSX", "__pycache__", ".DS_Store", ".git", ".ipynb_checkpoints"}
_ZIPS_INSIDE = (".npz", ".xlsx", ".pt", ".pth")  # Formats that are zips, and must stay whole.


def read_folder(path: str | os.PathLike[str]) -> File:
    """A file as it is, or a folder as a zip."""
    if not is_folder(path):
        return read_file(path)
    folder = Path(path).expanduser()
    files, size = dict[str, bytes](), 0
    for each in folder.rglob("*"):
        if each.is_file() and _LITTER.isdisjoint((name := each.relative_to(folder)).parts):
            files[name.as_posix()] = data = read_file(each).data
            ARCHIVE_MEMBERS.check(len(files), str(path))
            FILE_SIZE.check(size := size + len(data), str(path))
    return zip_files(f"{folder.resolve().name}.zip", files)


def zip_files(name: str, files: Mapping[str, bytes]) -> File:
    """The same bytes for the same files, on any day and machine."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            member = ZipInfo(path)
            member.create_system, member.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, files[path])
    return File(name, buffer.getvalue())


def files_in(file: File) -> dict[str, bytes]:
    """A zip's files, or else the file itself, under names that stay inside any folder."""
    if not file.data.startswith(b"PK") or file.name.lower().endswith(_ZIPS_INSIDE):
        return {_inside(PureWindowsPath(file.name).name, file): file.data}
    with open_zip(file) as archive:
        for member in archive.infolist():
            if stat.S_ISLNK(member.external_attr >> 16):
                raise InputError(
                    f"{file.name}: {quoted(member.filename)} is a link. Zip the file itself."
                )
    files = {_inside(name, file): data for name, data in unzip(file).items()}
    return {name: data for name, data in files.items() if _LITTER.isdisjoint(name.split("/"))}


def without_wrapper(files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """People zip a folder as often as its contents."""
    tops = {name.partition("/")[:2] for name in files}
    if len(tops) > 1 or not all(slash for _, slash in tops):
        return files
    return {name.partition("/")[2]: data for name, data in files.items()}


def files_under(files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
    """By their paths from that folder."""
    top = f"{folder}/"
    return {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}


def unzip(archive: File) -> dict[str, bytes]:
    """Into memory only: a member's name is a key and a symbolic link is its text, never a path."""
    files = {}
    with open_zip(archive) as opened:
        for member in opened.infolist():
            if member.filename.endswith(("/", "\\")):
                continue
            name = _name_of(member)
            if name in files:
                raise InputError(f"{archive.name} holds {name} twice. Pack it afresh.")
            files[name] = read_member(opened, member)
    return files


def _name_of(member: ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    # Many tools write UTF-8 without saying so, and then zipfile reads it as code page 437.
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    # macOS stores accents apart from their letters, while an editor writes them composed.
    return posixpath.normpath(unicodedata.normalize("NFC", name))


def _inside(name: str, file: File) -> str:
    if PureWindowsPath(name).anchor or name.split("/")[0] in ("", ".", "..") or "\0" in name:
        raise InputError(
            f"{file.name}: the path {quoted(name)} leads outside it. Zip the files from within "
            "their folder."
        )
    return name
