"""Safeguards that hold for every route, and what is believed of a reverse proxy."""

import re
import ssl
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask_wtf.csrf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import IntegerConverter

from leaderboard.errors import InputError
from leaderboard.formats.limits import FILE_SIZE, MEGABYTE
from leaderboard.settings import Settings
from leaderboard.web.context import current_database

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # Invitations and reset links carry their secret in the address.
    "Referrer-Policy": "same-origin",
    # One address shows each role something else, so no shared cache may keep it.
    "Cache-Control": "private, no-cache",
}
NEVER_STORED = {"Cache-Control": "no-store"}  # For a page that shows a secret once.
# Browsers read a backslash as a slash and skip control characters, so "/\t/host" leaves the site.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")
_PUBLIC_URL = re.compile(r"https?://[\w.:\[\]-]+(?P<prefix>(/[\w.~-]+)*)/?", re.ASCII)
_ROOM_FOR_FORM_FIELDS = MEGABYTE


class _IdConverter(IntegerConverter):
    """A number too long for the database names nothing in it."""

    regex = r"[0-9]{1,18}"


def guard_requests(app: Flask) -> None:
    app.config.update(
        MAX_CONTENT_LENGTH=FILE_SIZE.most + _ROOM_FOR_FORM_FIELDS,
        # A form left open until just before the deadline must still work.
        WTF_CSRF_TIME_LIMIT=None,
        # The token is proof enough. A Referer check fails where a proxy rewrites the host.
        WTF_CSRF_SSL_STRICT=False,
    )
    app.url_map.converters["int"] = _IdConverter
    CSRFProtect(app)
    app.before_request(_refuse_null_characters)
    app.after_request(_add_headers)


def local_path(target: str | None) -> str:
    """`target` if it is a path on this site, else the front page."""
    root = f"{request.script_root}/"
    if target and _LOCAL_PATH.fullmatch(target) and target.startswith(root):
        # "/a/..//host" and "/prefix/../other" both resolve to somewhere else.
        segments = target.partition("?")[0].lower().replace("%2e", ".").split("/")
        if not {".", ".."} & set(segments):
            return target
    return root


def _refuse_null_characters() -> None:
    """PostgreSQL can neither store nor search for one."""
    lists = (*request.args.listvalues(), *request.form.listvalues(), [request.path])
    if any("\0" in text for texts in lists for text in texts):
        raise InputError("The address or a field holds a null character. Remove it.")


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if is_https():
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


def respect_proxies(app: Flask, settings: Settings) -> None:
    wsgi: WSGIApplication = app.wsgi_app
    if prefix := _prefix_of(settings.public_url):
        wsgi = _mounted(wsgi, prefix)
    # Anyone can send X-Forwarded headers, so they count only once the operator says so.
    if settings.trusted_proxies:
        wsgi = ProxyFix(wsgi, x_for=settings.trusted_proxies, x_proto=1, x_host=1, x_prefix=1)
    else:
        wsgi = _by_its_own_scheme(wsgi)
    app.wsgi_app = wsgi  # type: ignore[method-assign, assignment]


def is_https() -> bool:
    public_url = current_database().settings.public_url or ""
    return request.is_secure or public_url.startswith("https://")


def _prefix_of(public_url: str | None) -> str:
    if public_url is None:
        return ""
    if match := _PUBLIC_URL.fullmatch(public_url):
        return match["prefix"]
    raise InputError(
        f"LEADERBOARD_PUBLIC_URL is {public_url!r}. "
        "Give the address of the front page, such as https://example.org/leaderboard."
    )


def _by_its_own_scheme(wsgi: WSGIApplication) -> WSGIApplication:
    """gunicorn believes X-Forwarded-Proto and its like from anyone on the same machine."""

    def direct(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if connection := environ.get("gunicorn.socket"):
            is_tls = isinstance(connection, ssl.SSLSocket)
            environ["wsgi.url_scheme"] = "https" if is_tls else "http"
        return wsgi(environ, start_response)

    return direct


def _mounted(wsgi: WSGIApplication, prefix: str) -> WSGIApplication:
    """`wsgi` under `prefix`, whether or not the proxy takes the prefix off the path."""

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        environ["SCRIPT_NAME"] = prefix
        return wsgi(environ, start_response)

    return mounted
