"""Every refusal becomes an HTTP answer here: a page for people, JSON for the API."""

import errno
import re
from urllib.parse import urlsplit

from apiflask import HTTPError
from flask import (
    Flask,
    after_this_request,
    flash,
    g,
    jsonify,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from flask_wtf.csrf import CSRFError
from werkzeug import Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from leaderboard import errors
from leaderboard.formats.limits import FILE_SIZE
from leaderboard.reading.options import LAYOUT_OPTIONS
from leaderboard.services.submissions.eligibility import ClosedError
from leaderboard.services.submissions.upload import UploadFields
from leaderboard.web.cache import BusyError
from leaderboard.web.context import (
    API_PREFIX,
    REFRESH_SECONDS,
    current_path,
    current_viewer,
    is_api_request,
)
from leaderboard.web.resends import StillWorkingError
from leaderboard.web.security import local_path

STATUSES: dict[type[errors.LeaderboardError], int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
    errors.QuotaError: 429,
    errors.UnavailableError: 503,
}
_CODES = {status: kind.code for kind, status in STATUSES.items()}
# What sends a form back to its sender.
MISTAKES = (
    errors.InputError,
    errors.ConflictError,
    errors.NotFoundError,
    errors.QuotaError,
    ClosedError,
)
_SEE_DESCRIPTION = f"{API_PREFIX}/openapi.json describes the fields."


def handle_errors(app: Flask) -> None:
    app.register_error_handler(errors.LeaderboardError, _on_refusal)
    app.register_error_handler(OSError, _on_system_error)
    app.register_error_handler(HTTPError, _on_invalid_fields)
    app.register_error_handler(CSRFError, _on_stale_form)
    app.register_error_handler(StillWorkingError, _on_still_working)
    app.register_error_handler(BusyError, _on_busy)
    app.register_error_handler(RequestEntityTooLarge, _on_too_large)
    app.register_error_handler(HTTPException, _on_http_error)


def status_of(error: errors.LeaderboardError) -> int:
    """For the answer that reports it, which also gets a rate limit's Retry-After."""
    if isinstance(error, errors.QuotaError) and (seconds := error.retry_after):

        @after_this_request
        def say_when(response: Response) -> Response:
            response.headers["Retry-After"] = str(seconds)
            return response

    return next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 400)


def for_page(error: errors.LeaderboardError) -> str:
    """Its message without the flags that it offers in brackets, since a page has fields instead."""
    message = re.sub(r" \(--[a-z-]+\)", "", str(error))
    for name in LAYOUT_OPTIONS if request.blueprint == "submissions" else ():
        field = f"the field “{UploadFields.model_fields[name].title}”"
        message = message.replace(f"--{name.replace('_', '-')}", field)
    return message


def _on_refusal(error: errors.LeaderboardError) -> Response:
    if isinstance(error, errors.UnauthenticatedError) and not is_api_request():
        return redirect(_login_url(), 303)
    if is_api_request():
        return _answer(status_of(error), error.code, str(error))
    if request.method == "POST" and request.referrer and isinstance(error, MISTAKES):
        # A lone button has no input to keep, so it is enough to go back to its page.
        flash(for_page(error), "error")
        page = urlsplit(request.referrer)._replace(scheme="", netloc="")
        return redirect(local_path(page.geturl()), 303)
    return _answer(status_of(error), error.code, for_page(error))


def _on_still_working(_: StillWorkingError) -> Response:
    return make_response(render_template("still_working.html"), 202)


def _on_busy(error: BusyError) -> Response:
    response = _on_refusal(error)
    response.headers["Retry-After"] = response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


def _on_system_error(error: OSError) -> Response:
    """Werkzeug spools a large upload to a temporary file."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        raise error
    message = "The server's disk is full, so nothing was stored. Tell an organiser, and try later."
    return _on_refusal(errors.UnavailableError(message))


def _on_invalid_fields(error: HTTPError) -> Response:
    """APIFlask reports {place: {field: [fault, ...]}} for a request that fails its schema."""
    places = error.detail.values() if isinstance(error.detail, dict) else ()
    faults = [
        f"{field}: {text.removeprefix('Value error, ').rstrip('.')}."
        for place in places
        for field, texts in place.items()
        for text in texts
    ]
    return _on_refusal(errors.InputError(" ".join([*faults, _SEE_DESCRIPTION])))


def _on_stale_form(_: CSRFError) -> Response:
    return _answer(400, "bad_request", "This form is out of date, or cookies are turned off.")


def _on_too_large(_: RequestEntityTooLarge) -> Response:
    if (request.content_length or 0) > FILE_SIZE.most:
        return _on_refusal(FILE_SIZE.refusal("The upload"))
    return _on_refusal(errors.TooLargeError("The form holds too much text. Shorten it."))


def _on_http_error(error: HTTPException) -> Response:
    """Unknown addresses, wrong methods and crashes. Flask has logged a crash by now."""
    status = error.code or 500
    code = _CODES.get(status, error.name.lower().replace(" ", "_"))
    message = error.description or ""
    if status == 400 and request.is_json and request.get_json(silent=True) is None:
        message = f"The body is not valid JSON. {_SEE_DESCRIPTION}"
    response = _answer(status, code, message if is_api_request() else "")
    response.headers.extend((name, text) for name, text in error.get_headers() if name == "Allow")
    return response


def _answer(status: int, code: str, message: str) -> Response:
    if is_api_request():
        response = make_response(jsonify(error={"code": code, "message": message}), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
    login_may_help = status in (403, 404) and current_viewer().user_id is None
    page = render_template(
        "error.html",
        status=status,
        message=message,
        login_url=_login_url() if login_may_help else None,
        request_id=g.get("request_id") if status >= 500 else None,
    )
    return make_response(page, status)


def _login_url() -> str:
    """The log-in page, which leads back here. A form cannot be sent again that way."""
    if request.method != "GET":
        return url_for("accounts.log_in")
    return url_for("accounts.log_in", next=current_path())
