"""The files that an organiser hands out, each opening with its phase."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from leaderboard.errors import ForbiddenError
from leaderboard.formats.sources import File
from leaderboard.services.core.access import (
    Access,
    Viewer,
    find_named,
    open_benchmark,
    require_user,
)
from leaderboard.services.core.phases import phases_of, write_time
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Download, Split
from leaderboard.storage.models.site import Blob


@dataclass(frozen=True)
class DownloadInfo:
    name: str  # In the download's address.
    file_name: str
    title: str
    size: int | None  # Only of a file that the viewer may have.
    access: str
    phase: str | None
    opens_at: datetime | None  # None once it has opened.
    zone: str
    is_available: bool


def list_downloads(database: Database, viewer: Viewer, benchmark: str) -> list[DownloadInfo]:
    with database.read() as session:
        access = open_benchmark(session, viewer, benchmark)
        return [_describe(access, download) for download in downloads_of(access)]


def read_download(database: Database, viewer: Viewer, benchmark: str, name: str) -> File:
    with database.read() as session:
        access = open_benchmark(session, viewer, benchmark)
        download = find_named(downloads_of(access), name, benchmark, "download")
        info = _describe(access, download)
        if info.is_available:
            return File(info.file_name, load_blob(session, download.blob))
    if info.opens_at is not None:
        opens = write_time(info.opens_at, info.zone)
        raise ForbiddenError(f"{info.file_name} opens with the phase {info.phase}, at {opens}.")
    require_user(viewer)
    raise ForbiddenError(f"{info.file_name} is for those who take part. Join {benchmark} first.")


def downloads_of(access: Access) -> list[Download]:
    """Those of the benchmark file, then the splits' own files that it does not list."""
    listed = access.benchmark.downloads
    blobs = {download.blob for download in listed}
    splits = access.benchmark.splits
    hidden = {blob for s in splits if s.gold_access == "organisers" for blob in s.gold.answer_blobs}
    of_splits = [download for split in splits for download in _files_of(access, split)]
    # `inputs` may name the very file that holds the hidden gold.
    return [*listed, *(each for each in of_splits if each.blob not in blobs | hidden)]


def _files_of(access: Access, split: Split) -> list[Download]:
    """Gold that is not hidden, and inputs that a phase calls for. These rows are never stored."""
    phase = next((phase.name for phase in phases_of(split)), None)
    is_open = split.gold_access != "organisers"
    files = {
        file["blob"]: file
        for file in reversed(split.gold.files)
        if is_open or (phase and file["role"] == "inputs")
        if file["role"] != "scorer"
    }
    sizes = select(Blob.sha256, Blob.size).where(Blob.sha256.in_(files))
    size_of = dict(access.session.execute(sizes).all())
    return [
        Download(
            name=f"{split.dataset.name}/{split.name}/{file['role']}/{file['name']}",
            title=f"{split.dataset.title}: {split.name} {file['role']}",
            blob=blob,
            size=size_of[blob],
            access=split.gold_access if is_open else "members",
            phase=phase,
        )
        for blob, file in reversed(files.items())
    ]


def _describe(access: Access, download: Download) -> DownloadInfo:
    phase = access.phase(download.phase) if download.phase else None
    is_available = access.sees_download(download)
    return DownloadInfo(
        name=download.name,
        file_name=download.name.rpartition("/")[2],
        title=download.title,
        size=download.size if is_available else None,
        access=download.access,
        phase=download.phase,
        opens_at=phase.opens_at if phase and access.at < phase.opens_at else None,
        zone=phase.zone if phase else "UTC",
        is_available=is_available,
    )
