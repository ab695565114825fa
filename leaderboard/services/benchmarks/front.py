"""A benchmark's logo, pages and images, which only its own pages need."""

import base64
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from leaderboard.errors import InputError
from leaderboard.formats.limits import MEGABYTE
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.plans import Frame
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.storage.database import Database

_AN_IMAGE = "a PNG, JPEG, GIF, WebP or SVG file of up to 2 MB"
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
    images: dict[str, str]


def image_url(file: File) -> str:
    """A data URL, shown only as an image, where not even an SVG can run or load anything."""
    kind = _IMAGES.get(posixpath.splitext(file.name)[1].lower())
    if kind is None or len(file.data) > 2 * MEGABYTE:
        raise InputError(f"{file.name} cannot be shown. Give {_AN_IMAGE}.")
    return f"data:image/{kind};base64,{base64.b64encode(file.data).decode()}"


def read_images(
    texts: Iterable[tuple[str, str]], read: Callable[[str], File]
) -> dict[str, str] | None:
    """The images that Markdown texts show. Each text comes with the folder that it lies in."""
    images: dict[str, str] = {}
    for folder, text in texts:
        for path in _local_images(text):
            url = None
            with suppress(InputError):  # `unshown_images` tells of it.
                url = image_url(read(posixpath.join(folder, path)))
            if url and images.setdefault(path, url) != url:
                raise InputError(f"two pages show different images as {path}. Rename one.")
    return images or None


def unshown_images(frame: Frame) -> list[str]:
    texts = [frame.description, *(frame.pages or {}).values()]
    paths = dict.fromkeys(path for text in texts for path in _local_images(text))
    return [
        f"The image {path} is not shown. Put it beside its page, as {_AN_IMAGE}."
        for path in paths
        if path not in (frame.images or {})
    ]


def _local_images(text: str) -> Iterator[str]:
    for block in MarkdownIt("js-default").parse(text):
        for address in (str(t.attrs["src"]) for t in block.children or () if t.type == "image"):
            if not address.startswith("/") and not urlsplit(address).scheme:
                yield unquote(address)


def read_front(database: Database, viewer: Viewer, name: str) -> Front:
    with database.read() as session:
        benchmark = open_benchmark(session, viewer, name).benchmark
        return Front(benchmark.logo, benchmark.pages or {}, benchmark.images or {})
