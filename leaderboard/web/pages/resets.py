"""A forgotten password: asking for a link, handing one over, and using it."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError
from leaderboard.services.accounts import logins
from leaderboard.services.accounts.mail import Mailer
from leaderboard.web.context import current_database, current_viewer, external_url, visitor_address
from leaderboard.web.identity import remember_login
from leaderboard.web.pages.forms import field, form_page
from leaderboard.web.security import NEVER_STORED

blueprint = Blueprint("resets", __name__)


@blueprint.record_once
def _check_mail_settings(state: BlueprintSetupState) -> None:
    """At start, rather than when the first password is forgotten."""
    Mailer.from_settings(state.app.extensions["database"].settings)


@blueprint.route("/reset", methods=["GET", "POST"])
def ask() -> ResponseReturnValue:
    database = current_database()
    mailer = Mailer.from_settings(database.settings)

    def act() -> ResponseReturnValue:
        if mailer is None:
            raise InputError("This site sends no mail. Ask an organiser for a reset link.")
        logins.mail_reset_links(database, mailer, field("who"), visitor_address(), _link_to)
        flash("If that account has a mail address, a link is on its way to it.", "success")
        return redirect(url_for("accounts.log_in"), 303)

    return form_page("accounts/forgotten.html", act, sends_mail=mailer is not None)


@blueprint.route("/reset/<secret>", methods=["GET", "POST"])
def reset(secret: str) -> ResponseReturnValue:
    database = current_database()

    def act() -> ResponseReturnValue:
        remember_login(logins.reset_password(database, secret, field("password"), field("email")))
        flash("Your password is set. Other log-ins and all API tokens are revoked.", "success")
        return redirect(url_for("accounts.account"), 303)

    return form_page("accounts/reset.html", act, account=logins.read_reset_link(database, secret))


@blueprint.post("/users/<int:user_id>/reset")
def hand_over(user_id: int) -> ResponseReturnValue:
    account, secret = logins.hand_over_reset_link(current_database(), current_viewer(), user_id)
    page = render_template("accounts/reset_link.html", account=account, link=_link_to(secret))
    return page, 201, NEVER_STORED


def _link_to(secret: str) -> str:
    return external_url("resets.reset", secret=secret)
