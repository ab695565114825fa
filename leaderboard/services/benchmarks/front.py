"""A benchmark's logo and pages, which only its own page needs."""

import base64
import posixpath
from dataclasses import dataclass

from leaderboard.errors import InputError
from leaderboard.formats.limits import MEGABYTE
from leaderboard.formats.sources import File
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.storage.database import Database

_IMAGES = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".webp": "webp",
    ".svg": "svg+xml",
}


@dataclass(frozen=True)
class Front:
    logo: str | None
    pages: dict[str, str]


def logo_url(file: File) -> str:
    """A data URL, shown only as an image, where not even an SVG can run or load anything."""
    kind = _IMAGES.get(posixpath.splitext(file.name)[1].lower())
    if kind is None or len(file.data) > 2 * MEGABYTE:
        raise InputError(
            f"{file.name} cannot be a logo. Give a PNG, JPEG, GIF, WebP or SVG of up to 2 MB."
        )
    return f"data:image/{kind};base64,{base64.b64encode(file.data).decode()}"


def read_front(database: Database, viewer: Viewer, name: str) -> Front:
    with database.read() as session:
        benchmark = open_benchmark(session, viewer, name).benchmark
        return Front(benchmark.logo, benchmark.pages or {})
