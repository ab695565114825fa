"""The public pages as static files.

They are fetched from the application itself by a reader who has not logged in, so they cannot
hold anything that the server would not give to anyone.
"""

import html
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from werkzeug.exceptions import HTTPException
from werkzeug.http import parse_options_header
from werkzeug.test import TestResponse

from leaderboard.errors import UnavailableError
from leaderboard.reports.escaping import for_file_name
from leaderboard.storage.database import Database
from leaderboard.web.app import create_app

# The blueprints and endpoints that are of use without a server.
_PUBLISHED = {"static", "benchmarks", "boards", "systems.report", "analyses", "frozen", "downloads"}
# What users type has its quotes and angle brackets escaped, so only real attributes match.
_LINK = re.compile(r' (href|src)="(/(?!/)[^"]*)"')


def copy_site(database: Database) -> Iterator[tuple[str, bytes]]:
    """Each file of the site, with its path. Links between them are relative."""
    return _Crawl(database).files()


class _Crawl:
    def __init__(self, database: Database) -> None:
        app = create_app(database)
        app.config["PUBLISHING"] = True
        self._routes = app.url_map.bind("localhost")
        self._client = app.test_client(use_cookies=False)
        self._paths: dict[str, str | None] = {}
        self._taken: set[str] = set()
        self._waiting: deque[tuple[str, TestResponse]] = deque()

    def files(self) -> Iterator[tuple[str, bytes]]:
        self._path_of("/")
        while self._waiting:
            path, response = self._waiting.popleft()
            with response:
                yield path, self._relink(response, path)

    def _relink(self, response: TestResponse, path: str) -> bytes:
        if not _is_page(response):
            return response.get_data()

        def relative(link: re.Match[str]) -> str:
            wanted = urlsplit(html.unescape(link[2]))
            query = urlencode(sorted(parse_qsl(wanted.query)))
            target = self._path_of(f"{wanted.path}?{query}".rstrip("?"))
            if target is None:
                return ""  # The link's text stays, as plain text.
            way = quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{path}")), "/=+")
            return f' {link[1]}="{way}{"#" + quote(wanted.fragment) if wanted.fragment else ""}"'

        return _LINK.sub(relative, response.text).encode()

    def _path_of(self, address: str) -> str | None:
        """Where an address is in the copy. It is fetched the first time that it is asked for."""
        if address not in self._paths:
            self._paths[address] = None
            if (response := self._fetch(address)) is not None:
                self._paths[address] = path = self._claim(_natural_path(address, response))
                self._waiting.append((path, response))
        return self._paths[address]

    def _fetch(self, address: str) -> TestResponse | None:
        try:
            endpoint, _ = self._routes.match(unquote(urlsplit(address).path))
        except HTTPException:
            return None
        if not {endpoint, endpoint.partition(".")[0]} & _PUBLISHED:
            return None
        response = self._client.get(address)
        if response.status_code >= 500:
            raise UnavailableError(f"The page {address} failed, so nothing was published.")
        # The page of a sealed board says why, and leads to the boards that are open.
        is_sealed = response.status_code == 403 and endpoint.startswith("boards.")
        return response if response.status_code == 200 or is_sealed else None

    def _claim(self, wanted: PurePosixPath) -> str:
        """A path of its own, even where the file system ignores case."""
        path, copies = wanted, 1
        while str(path).casefold() in self._taken:
            copies += 1
            path = wanted.with_stem(f"{wanted.stem}-{copies}")
        self._taken.add(str(path).casefold())
        return str(path)


def _natural_path(address: str, response: TestResponse) -> PurePosixPath:
    parts = urlsplit(address)
    path = PurePosixPath(*(for_file_name(unquote(step)) for step in parts.path.split("/") if step))
    if _is_page(response):
        choices = "+".join(f"{key}={value}" for key, value in parse_qsl(parts.query))
        return path / for_file_name(f"{choices or 'index'}.html")
    name = _attachment(response)
    return path / for_file_name(name) if name else path


def _is_page(response: TestResponse) -> bool:
    return response.mimetype == "text/html" and _attachment(response) is None


def _attachment(response: TestResponse) -> str | None:
    disposition, options = parse_options_header(response.headers.get("Content-Disposition"))
    return options.get("filename", "download") if disposition == "attachment" else None
