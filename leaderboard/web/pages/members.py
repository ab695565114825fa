"""The organisers' list of a benchmark's people."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from leaderboard.services.organisers import people as members
from leaderboard.web.context import current_database, current_viewer, external_url
from leaderboard.web.pages.forms import field, form_page

blueprint = Blueprint("members", __name__, url_prefix="/b/<benchmark>/-/people")


@blueprint.get("")
def people(benchmark: str) -> ResponseReturnValue:
    found = members.list_people(current_database(), current_viewer(), benchmark)
    link = found.invitation and external_url("teams.invitation", secret=found.invitation)
    return render_template("accounts/people.html", benchmark=benchmark, people=found, link=link)


@blueprint.route("/<int:user_id>", methods=["GET", "POST"])
def member(benchmark: str, user_id: int) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        change, reason = field("change"), field("reason")
        outcome = members.change_member(database, viewer, benchmark, user_id, change, reason)
        return _to_people(benchmark, outcome)

    found = members.read_member(database, viewer, benchmark, user_id)
    return form_page("accounts/member.html", act, benchmark=benchmark, member=found)


@blueprint.post("/invitation")
def renew_invitation(benchmark: str) -> ResponseReturnValue:
    members.renew_benchmark_invitation(current_database(), current_viewer(), benchmark)
    return _to_people(benchmark, "There is a new invitation link. Earlier ones no longer work.")


def _to_people(benchmark: str, message: str) -> ResponseReturnValue:
    flash(message, "success")
    return redirect(url_for(".people", benchmark=benchmark), 303)
