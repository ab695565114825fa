"""A form that is sent twice, by a double click or a reload, acts once and gets one answer.

Each form on a page has a random `form_id`. The first request with that id and content runs the
view, and any other waits for its answer and is given the same. A refusal changed nothing, and is
not kept.
"""

import hashlib
import hmac
import time
import zlib
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from cryptography.fernet import Fernet
from flask import Flask, Response, current_app, g, request, session
from flask.sessions import session_json_serializer as serializer

from leaderboard.errors import UnavailableError
from leaderboard.services.accounts.logins import LOGIN_LIFETIME
from leaderboard.services.core import sent_forms
from leaderboard.services.core.cache import digest
from leaderboard.storage.models.people import new_secret
from leaderboard.web.context import RECEIVED_AT, current_database, is_api_request, received_at

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05
_KEPT_HEADERS = ("Content-Type", "Location", "Cache-Control")
# A page can be reloaded for as long as its reader is logged in. A redirect or download cannot, and
# whoever goes back to its form, later or after sending another, means to act again.
_REDIRECT_LIFETIME = timedelta(minutes=10)


class StillWorkingError(Exception):
    """The first request with this form has not finished."""


@dataclass(frozen=True)
class _Sending:
    key: str
    # An answer may hold a new token or log-in. Only who sends the very same form can open it.
    cipher: Fernet
    browser: str
    session: dict[str, object]


def answer_forms_once(app: Flask) -> None:
    """Call before the CSRF check is added: a log-in replaces the token that its form carried."""
    app.add_template_global(lambda: g.get("form_id") or new_secret(), "new_form_id")
    app.before_request(_claim_or_replay)
    app.after_request(_keep)
    app.teardown_request(_release)


def is_resent() -> bool:
    """A streamed download is not kept, so its view runs again, and must then only download."""
    return "is_resent" in g


def _claim_or_replay() -> Response | None:
    if request.method != "POST" or is_api_request() or not request.form.get("form_id"):
        return None
    request.environ[RECEIVED_AT] = received_at()  # No wait here may make an upload late.
    database, sending = current_database(), _this_sending()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        earlier = sent_forms.find_form(database, sending.key)
        if earlier is None:
            current_app.extensions["csrf"].protect()
            if sent_forms.claim_form(database, sending.key, sending.browser):
                g.sending = sending
                return None
        elif earlier.answer is not None:
            return _replay(sending, earlier.answer)
        time.sleep(_POLL_SECONDS)
    raise StillWorkingError


def _this_sending() -> _Sending:
    files = []
    for name, file in request.files.items(multi=True):
        content = hashlib.file_digest(file.stream, "sha256")  # type: ignore[call-overload]
        files.append((name, file.filename, content.hexdigest()))
        file.stream.seek(0)
    sent = serializer.dumps([request.full_path, list(request.form.items(multi=True)), files])
    secret = hmac.digest(str(current_app.secret_key).encode(), sent.encode(), "sha512")
    cipher = Fernet(urlsafe_b64encode(secret[32:]))
    return _Sending(secret[:32].hex(), cipher, _this_browser(), dict(session))


def _this_browser() -> str:
    return digest(session.get("login") or session.get("csrf_token"))


def _replay(sending: _Sending, sealed: bytes) -> Response | None:
    answer = serializer.loads(zlib.decompress(sending.cipher.decrypt(sealed)).decode())
    if sending.browser not in answer["browsers"]:
        return None  # It has logged out since, or is another's. The CSRF check refuses it.
    if answer["body"] is None:
        g.is_resent = True
        return None
    if answer["session"] not in (None, dict(session)):
        session.clear()
        session.update(answer["session"])
    return Response(answer["body"], answer["status"], answer["headers"])


def _keep(response: Response) -> Response:
    if "sending" not in g or response.status_code >= 400:
        return response
    sending: _Sending = g.pop("sending")
    answer = {
        "status": response.status_code,
        "headers": [each for each in response.headers if each[0] in _KEPT_HEADERS],
        "body": None if response.direct_passthrough else response.get_data(),
        # The second click may come before the first one's cookie has arrived, or after.
        "browsers": [sending.browser, _this_browser()],
        "session": None if dict(session) == sending.session else dict(session),
    }
    sealed = sending.cipher.encrypt(zlib.compress(serializer.dumps(answer).encode()))
    is_page = not (response.location or response.direct_passthrough)
    until = (LOGIN_LIFETIME, None) if is_page else (_REDIRECT_LIFETIME, _this_browser())
    with suppress(UnavailableError):  # The act is done, and its answer must say so.
        sent_forms.keep_answer(current_database(), sending.key, sealed, *until)
    return response


def _release(_error: BaseException | None) -> None:
    if sending := g.pop("sending", None):
        with suppress(UnavailableError):
            sent_forms.release_form(current_database(), sending.key)
