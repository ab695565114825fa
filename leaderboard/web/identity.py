"""Who is asking: pages go by the session cookie, the API by a bearer token."""

from flask import Flask, g, request, session
from flask.sessions import SecureCookieSessionInterface

from leaderboard.errors import UnauthenticatedError
from leaderboard.services.accounts import logins
from leaderboard.services.accounts.credentials import authenticate_token
from leaderboard.services.core.access import ANONYMOUS, Viewer
from leaderboard.web.context import current_database, current_viewer, is_api_request
from leaderboard.web.security import is_https


class _Cookies(SecureCookieSessionInterface):
    """Cookies that follow how the site is reached, with nothing to set."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return is_https()

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


def identify_viewers(app: Flask) -> None:
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME="leaderboard",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=logins.LOGIN_LIFETIME,
    )
    app.before_request(_identify)
    app.context_processor(lambda: {"viewer": current_viewer()})


def remember_login(secret: str) -> None:
    # Starting afresh drops the CSRF token, which someone else may have planted or seen.
    forget_login()
    session["login"] = secret
    session.permanent = True


def forget_login() -> None:
    if "login" in session:
        logins.log_out(current_database(), session["login"])
    session.clear()


def _identify() -> None:
    if request.endpoint not in ("static", "status.health"):
        g.viewer = _token_viewer() if is_api_request() else _cookie_viewer()


def _cookie_viewer() -> Viewer:
    secret = session.get("login")
    return ANONYMOUS if secret is None else logins.find_login(current_database(), secret)


def _token_viewer() -> Viewer:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    # Basic credentials are meant for a proxy in front of the site. Only reading needs no token.
    if scheme.lower() in ("", "basic") and request.method != "POST":
        return ANONYMOUS
    if scheme.lower() != "bearer":
        raise UnauthenticatedError(
            "This needs an API token. Make one on your account page, and set LEADERBOARD_TOKEN "
            "or send it as `Authorization: Bearer TOKEN`."
        )
    return authenticate_token(current_database(), token.strip())
