"""Text is sent compressed, except where its length could give a secret away."""

import gzip

from flask import Flask, Response, g, request

from leaderboard.web.context import current_viewer, is_api_request

_LEVEL = 4  # Higher ones take twice the time to save a tenth more.
_SMALLEST = 1024


def compress_answers(app: Flask) -> None:
    """Call before other hooks that read a response, since the first to register runs last."""
    app.after_request(_compress)


def is_text(response: Response) -> bool:
    kind = response.mimetype or ""
    return kind.startswith("text/") or kind in ("application/json", "image/svg+xml")


def compress(body: bytes) -> bytes:
    return gzip.compress(body, _LEVEL, mtime=0)


def may_compress(response: Response) -> bool:
    """BREACH reads a secret from the lengths of pages that another site has a browser ask for.

    No other site can send a token, and the browser says whether one is behind a request.
    """
    if request.method == "POST" or response.cache_control.no_store:
        return False
    has_secret = not is_api_request() and (current_viewer().user_id or "csrf_token" in g)
    is_own = request.headers.get("Sec-Fetch-Site") in ("same-origin", "none")
    is_safe = not has_secret or (is_own and "Refresh" not in response.headers)
    return is_safe and request.accept_encodings["gzip"] > 0


def _compress(response: Response) -> Response:
    if response.status_code != 200 or response.content_encoding or response.direct_passthrough:
        return response
    if is_text(response) and (response.content_length or 0) >= _SMALLEST:
        response.vary.add("Accept-Encoding")
        if may_compress(response):
            response.set_data(compress(response.get_data()))
            response.content_encoding = "gzip"
    return response
