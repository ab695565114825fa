"""One log line per request, under an id that the visitor sees too and can quote."""

import logging
import re
import secrets
import time
from urllib.parse import quote

from flask import Flask, Response, g, request

from leaderboard.logs import occasion

log = logging.getLogger(__name__)

_HEADER = "X-Request-ID"
_PLAIN_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_QUIET_ENDPOINTS = ("static", "status.health")


def log_requests(app: Flask) -> None:
    """Call before anything else registers hooks, so that refused requests have an id too."""
    app.before_request(_begin)
    app.after_request(_record)
    app.teardown_request(_end)


def _begin() -> None:
    # A reverse proxy's id is kept, so that its log and ours can be read side by side.
    given = request.headers.get(_HEADER, "")
    g.request_id = given if _PLAIN_ID.fullmatch(given) else secrets.token_hex(6)
    g.request_began = time.perf_counter()
    occasion.set(g.request_id)


def _record(response: Response) -> Response:
    response.headers[_HEADER] = g.request_id
    quiet = request.endpoint in _QUIET_ENDPOINTS and response.status_code < 400
    log.log(
        logging.DEBUG if quiet else logging.INFO,
        "%s %s %d %.0f ms",
        request.method,
        # Quoted, so that a path cannot forge a line. The query is left out: it may hold anything.
        quote(request.path),
        response.status_code,
        1000 * (time.perf_counter() - g.request_began),
    )
    return response


def _end(_error: BaseException | None) -> None:
    occasion.set("-")
