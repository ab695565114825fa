"""Accounts: signing up, logging in, a forgotten password, and the administrators' list."""

from contextlib import suppress

from flask import Blueprint, flash, redirect, render_template, request
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError, NotFoundError, QuotaError
from leaderboard.services.accounts import (
    confirmation,
    credentials,
    deletion,
    logins,
    membership,
    resets,
    users,
)
from leaderboard.services.accounts.credentials import MIN_PASSWORD_LENGTH
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.accounts.users import list_accounts, set_admin
from leaderboard.services.core.access import Viewer
from leaderboard.web.context import (
    current_database,
    current_path,
    current_viewer,
    external_url,
    visitor_address,
)
from leaderboard.web.identity import forget_login, remember_login
from leaderboard.web.pages.forms import field, form_page, success
from leaderboard.web.security import NEVER_STORED, local_path

blueprint = Blueprint("accounts", __name__)


@blueprint.app_template_global()
def return_path() -> str:
    """Where a visitor who logs in or signs up from this page wants to end up."""
    if request.blueprint in ("accounts", "resets", "sign_on"):
        return local_path(request.args.get("next"))
    return local_path(current_path() if request.method == "GET" else None)


@blueprint.app_template_global()
def password_length() -> int:
    return MIN_PASSWORD_LENGTH


@blueprint.route("/signup", methods=["GET", "POST"])
def sign_up() -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        database = current_database()
        viewer = users.sign_up(
            database, field("name"), field("password"), field("email"), visitor_address()
        )
        remember_login(logins.start_login(database, viewer))
        flash(f"Welcome, {viewer.name}. Your account is ready.", "success")
        _offer_confirmation(viewer)
        return redirect(return_path(), 303)

    return form_page("accounts/sign_up.html", act)


@blueprint.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        remember_login(
            logins.log_in(current_database(), field("name"), field("password"), visitor_address())
        )
        return redirect(return_path(), 303)

    return form_page("accounts/log_in.html", act)


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    forget_login()
    return redirect(local_path(None), 303)


@blueprint.get("/account")
def account() -> ResponseReturnValue:
    return render_template("accounts/account.html", **_overview())


@blueprint.route("/account/password", methods=["GET", "POST"])
def change_password() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        old, new = field("old_password"), field("password")
        remember_login(logins.change_password(database, viewer, old, new, visitor_address()))
        return success("Your password is changed, and other browsers are logged out.", ".account")

    return form_page("accounts/password.html", act, account=users.read_account(database, viewer))


@blueprint.route("/account/email", methods=["GET", "POST"])
def change_email() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        logins.change_email(database, viewer, field("password"), field("email"), visitor_address())
        _offer_confirmation(viewer)
        return success("Your mail address is saved.", ".account")

    return form_page("accounts/email.html", act, account=users.read_account(database, viewer))


@blueprint.post("/account/confirm")
def ask_confirmation() -> ResponseReturnValue:
    return success(_mail_confirmation(current_viewer()), ".account")


@blueprint.route("/account/confirm/<secret>", methods=["GET", "POST"])
def confirm(secret: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        confirmation.confirm_email(database, viewer, secret)
        return success("Your mail address is confirmed.", ".account")

    return form_page("accounts/confirm.html", act, account=users.read_account(database, viewer))


def _offer_confirmation(viewer: Viewer) -> None:
    """For a new address. If no mail can go now, the account page has a button for later."""
    if not users.read_account(current_database(), viewer).is_confirmed:
        with suppress(InputError, QuotaError):
            flash(_mail_confirmation(viewer), "success")


def _mail_confirmation(viewer: Viewer) -> str:
    email = confirmation.mail_confirmation(
        current_database(), viewer, lambda secret: external_url("accounts.confirm", secret=secret)
    )
    return f"A link that confirms the address is on its way to {email}."


@blueprint.route("/account/delete", methods=["GET", "POST"])
def delete() -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        name, password = field("name"), field("password")
        deletion.delete_own_account(database, viewer, name, password, visitor_address())
        forget_login()
        return success("Your account is deleted.", "benchmarks.index")

    return form_page("accounts/delete.html", act, account=users.read_account(database, viewer))


@blueprint.post("/account/tokens")
def create_token() -> ResponseReturnValue:
    def act() -> ResponseReturnValue:
        token = credentials.create_token(current_database(), current_viewer(), field("label"))
        url = external_url("accounts.account").removesuffix("/account")
        return render_template("accounts/token.html", token=token, url=url), 201, NEVER_STORED

    return form_page("accounts/account.html", act, **_overview())


@blueprint.post("/account/tokens/<int:token_id>/revoke")
def revoke_token(token_id: int) -> ResponseReturnValue:
    credentials.revoke_token(current_database(), current_viewer(), token_id)
    return success("The token is revoked.", ".account")


def _overview() -> dict[str, object]:
    database, viewer = current_database(), current_viewer()
    return {
        "account": users.read_account(database, viewer),
        "participations": membership.list_participations(database, viewer),
        "sends_mail": bool(database.settings.smtp_url),
        "tokens": credentials.list_tokens(database, viewer),
    }


reset_pages = Blueprint("resets", __name__)


@reset_pages.record_once
def _check_mail_settings(state: BlueprintSetupState) -> None:
    """At start, rather than when the first password is forgotten."""
    Mailer.from_settings(state.app.extensions["database"].settings)


@reset_pages.route("/reset", methods=["GET", "POST"])
def ask() -> ResponseReturnValue:
    database = current_database()
    mailer = Mailer.from_settings(database.settings)

    def act() -> ResponseReturnValue:
        if mailer is None:
            raise InputError("This site sends no mail. Ask an organiser for a reset link.")
        resets.mail_reset_links(database, mailer, field("who"), visitor_address(), _link_to)
        return success(
            "If that account has a mail address, a link is on its way to it.", "accounts.log_in"
        )

    return form_page("accounts/forgotten.html", act, sends_mail=mailer is not None)


@reset_pages.route("/reset/<secret>", methods=["GET", "POST"])
def reset(secret: str) -> ResponseReturnValue:
    database = current_database()

    def act() -> ResponseReturnValue:
        remember_login(resets.reset_password(database, secret, field("password"), field("email")))
        return success(
            "Your password is set. Other log-ins and all API tokens are revoked.",
            "accounts.account",
        )

    try:
        account = resets.read_reset_link(database, secret)
    except NotFoundError as error:
        sends_mail = Mailer.from_settings(database.settings) is not None
        page = render_template("accounts/forgotten.html", dead_link=error, sends_mail=sends_mail)
        return page, 404
    return form_page("accounts/reset.html", act, account=account)


@reset_pages.post("/users/<int:user_id>/reset")
def hand_over(user_id: int) -> ResponseReturnValue:
    account, secret = resets.hand_over_reset_link(current_database(), current_viewer(), user_id)
    page = render_template("accounts/reset_link.html", account=account, link=_link_to(secret))
    return page, 201, NEVER_STORED


def _link_to(secret: str) -> str:
    return external_url("resets.reset", secret=secret)


admin_pages = Blueprint("admin", __name__)


@admin_pages.get("/users")
def everyone() -> ResponseReturnValue:
    search = request.args.get("search", "")
    accounts = list_accounts(current_database(), current_viewer(), search)
    return render_template("accounts/users.html", accounts=accounts, search=search)


@admin_pages.post("/users/<int:user_id>/role")
def set_role(user_id: int) -> ResponseReturnValue:
    set_admin(current_database(), current_viewer(), user_id, field("role") == "administrator")
    return success("The role is changed.", ".everyone")
