"""Single sign-on through an OpenID Connect provider. Authlib speaks the protocol."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, current_app, redirect, render_template, request, session, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from leaderboard.errors import ForbiddenError, InputError, NotFoundError, UnavailableError
from leaderboard.services.accounts import identities, logins, users
from leaderboard.web.context import current_database, current_viewer, external_url, visitor_address
from leaderboard.web.identity import remember_login
from leaderboard.web.pages.forms import field, form_page, success
from leaderboard.web.security import local_path

blueprint = Blueprint("sign_on", __name__)
log = logging.getLogger(__name__)

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT_SECONDS = 10


@blueprint.record_once
def _register_provider(state: BlueprintSetupState) -> None:
    """Asks the provider nothing yet, so that the site starts while that is down."""
    settings = state.app.extensions["database"].settings
    given = (settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret)
    if not any(given):
        return
    if not all(given):
        raise InputError(
            "Single sign-on needs LEADERBOARD_OIDC_ISSUER, LEADERBOARD_OIDC_CLIENT_ID and "
            "LEADERBOARD_OIDC_CLIENT_SECRET. Set all three, or none."
        )
    issuer = urlsplit(settings.oidc_issuer)
    if issuer.scheme != "https" and not (issuer.scheme == "http" and issuer.hostname in _LOOPBACK):
        raise InputError(
            f"LEADERBOARD_OIDC_ISSUER is {settings.oidc_issuer!r}. "
            "Give the provider's address, starting with https://."
        )
    from authlib.integrations.flask_client import OAuth  # Slow to import, and seldom needed.

    state.app.config["SIGN_ON_HOST"] = issuer.hostname
    state.app.extensions["provider"] = OAuth(state.app).register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret,
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": _TIMEOUT_SECONDS,
        },
    )


@blueprint.get("/login/oidc")
def start() -> ResponseReturnValue:
    return redirect(_set_out(next=local_path(request.args.get("next"))))


@blueprint.route("/account/connect", methods=["GET", "POST"])
def connect() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        logins.prove_owner(database, viewer, field("password"), visitor_address())
        # A link, since the content security policy lets no form lead to another site.
        address = _set_out(connecting=viewer.user_id)
        return render_template("accounts/connect.html", address=address)

    account = users.read_account(database, viewer)
    with _provider():
        return form_page("accounts/connect.html", act, account=account)


@blueprint.get("/login/oidc/callback")
def finish() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    with _provider() as provider:
        purpose = session.pop("sign_on", {})
        token = provider.authorize_access_token()
        if not token.get("userinfo"):
            raise UnavailableError("The provider sent no ID token. Tell an administrator.")
        claims = dict(token["userinfo"])
        if "email" not in claims and "userinfo_endpoint" in provider.server_metadata:
            profile = provider.userinfo(token=token)
            if profile.get("sub") == claims["sub"]:  # OpenID Connect Core, 5.3.2.
                claims = {**claims, **profile, "iss": claims["iss"]}
    is_latest = purpose.get("state") == request.args.get("state")
    if is_latest and viewer.user_id and purpose.get("connecting") == viewer.user_id:
        identities.connect_identity(database, viewer, claims)
        return success("Single sign-on leads to this account.", "accounts.account")
    remember_login(logins.start_login(database, identities.sign_in(database, claims)))
    return redirect(purpose.get("next") or url_for("accounts.account"), 303)


def _set_out(**purpose: object) -> str:
    """The provider's address to send this browser to."""
    with _provider() as provider:
        callback = external_url("sign_on.finish")
        begun = provider.create_authorization_url(callback)
        provider.save_authorize_data(redirect_uri=callback, **begun)
    session["sign_on"] = purpose | {"state": begun["state"]}
    return str(begun["url"])


@contextmanager
def _provider() -> Iterator[Any]:
    """Authlib's client, with its failures in the site's own words."""
    if "provider" not in current_app.extensions:
        raise NotFoundError("This site has no single sign-on.")
    from authlib.common.errors import AuthlibBaseError

    try:
        yield current_app.extensions["provider"]
    except AuthlibBaseError as error:
        # Anyone can put an error's text in the address, so the page does not repeat it.
        log.warning("Single sign-on was refused: %r", str(error))
        raise ForbiddenError("The sign-in was cancelled or is out of date. Try again.") from None
    except OSError as error:
        log.error("Could not reach the single sign-on provider: %r", str(error))
        raise UnavailableError("The sign-in provider does not answer. Try again later.") from None
