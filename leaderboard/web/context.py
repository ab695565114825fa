"""What a view needs to know about the request it is answering, and how a page renews itself."""

import logging
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import quote

from flask import Response, current_app, g, make_response, request, url_for

from leaderboard.services.core.access import ANONYMOUS, Viewer
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now

log = logging.getLogger(__name__)

API_PREFIX = "/api/v1"
# The key in a request's environment under which the built-in server notes its arrival.
RECEIVED_AT = "leaderboard.received_at"
# No request waits so long behind a proxy. Such a time is in another unit, or from a wrong clock.
_LONGEST_WAIT_SECONDS = 3600
# The built-in server puts a function there, to be called before a long wait: it frees the thread.
STEP_ASIDE = "leaderboard.step_aside"
REFRESH_SECONDS = 2


def current_database() -> Database:
    database: Database = current_app.extensions["database"]
    return database


def current_viewer() -> Viewer:
    viewer: Viewer = g.get("viewer", ANONYMOUS)
    return viewer


def external_url(endpoint: str, **values: str) -> str:
    """A whole address to pass on. With a public address set, the Host header has no say in it."""
    public_url = current_database().settings.public_url
    if public_url is None:
        return url_for(endpoint, _external=True, **values)
    return public_url.rstrip("/") + current_app.url_map.bind("").build(endpoint, values)


def is_api_request() -> bool:
    return request.path.startswith("/api/")


def current_path() -> str:
    query = quote(request.query_string, safe="%&=+")
    return quote(request.script_root + request.path) + (f"?{query}" if query else "")


def visitor_address() -> str:
    return request.remote_addr or "unknown"


def received_at() -> datetime:
    """When the request had arrived whole. A proxy or our server notes it before any wait."""
    # Reading the body first keeps a slow upload from counting as sent when it began.
    request.files  # noqa: B018
    moment: datetime = request.environ.get(RECEIVED_AT) or now()
    if header := current_database().settings.received_at_header:
        with suppress(ValueError):
            seconds = float(request.headers.get(header, "").removeprefix("t="))
            if abs(moment.timestamp() - seconds) < _LONGEST_WAIT_SECONDS:
                return min(moment, datetime.fromtimestamp(seconds, UTC))
        log.warning("The header %s lacks the time in seconds since 1970. Check the proxy.", header)
    return moment


def refreshing(page: str, *, while_: bool) -> Response:
    """Have the browser load the page again shortly, for as long as the condition holds."""
    response = make_response(page)
    if while_:
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response
