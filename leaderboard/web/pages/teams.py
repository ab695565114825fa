"""Joining a benchmark, one's team in it, and the organisers' list of its people."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from leaderboard.services.accounts import membership
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.organisers import people as members
from leaderboard.web.context import current_database, current_viewer, external_url
from leaderboard.web.pages.forms import field, form_page, success

blueprint = Blueprint("teams", __name__)


@blueprint.route("/b/<benchmark>/-/join", methods=["GET", "POST"])
def join(benchmark: str) -> ResponseReturnValue:
    return _offer_page(benchmark=benchmark)


@blueprint.route("/invitations/<secret>", methods=["GET", "POST"])
def invitation(secret: str) -> ResponseReturnValue:
    return _offer_page(invitation=secret)


@blueprint.route("/b/<benchmark>/-/team", methods=["GET", "POST"])
def team(benchmark: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def rename() -> ResponseReturnValue:
        membership.rename_team(database, viewer, benchmark, field("team"))
        return success("The team's name is saved.", ".team", benchmark=benchmark)

    mine = membership.read_team(database, viewer, benchmark)
    link = external_url("teams.invitation", secret=mine.invitation)
    return form_page("accounts/team.html", rename, benchmark=benchmark, team=mine, link=link)


@blueprint.post("/b/<benchmark>/-/team/invitation")
def renew_invitation(benchmark: str) -> ResponseReturnValue:
    membership.renew_team_invitation(current_database(), current_viewer(), benchmark)
    return success(
        "The team has a new link. The old one no longer works.", ".team", benchmark=benchmark
    )


@blueprint.post("/b/<benchmark>/-/team/leave")
def leave(benchmark: str) -> ResponseReturnValue:
    membership.leave_team(current_database(), current_viewer(), benchmark)
    return success("You now take part alone.", ".team", benchmark=benchmark)


def _offer_page(benchmark: str = "", invitation: str | None = None) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    offer = membership.read_offer(database, viewer, benchmark=benchmark, invitation=invitation)

    def act() -> ResponseReturnValue:
        role = membership.join_benchmark(
            database,
            viewer,
            benchmark=benchmark,
            invitation=invitation,
            team_name=field("team"),
            accepts_terms=bool(field("accept_terms")),
        )
        if role.is_pending:
            return redirect(url_for(".join", benchmark=offer.benchmark), 303)
        return success(f"You take part in {offer.title}.", ".team", benchmark=offer.benchmark)

    return form_page("accounts/join.html", act, offer=offer)


member_pages = Blueprint("members", __name__, url_prefix="/b/<benchmark>/-/people")


@member_pages.get("")
def people(benchmark: str) -> ResponseReturnValue:
    found = members.list_people(current_database(), current_viewer(), benchmark)
    link = found.invitation and external_url("teams.invitation", secret=found.invitation)
    return render_template("accounts/people.html", benchmark=benchmark, people=found, link=link)


@member_pages.route("/<int:user_id>", methods=["GET", "POST"])
def member(benchmark: str, user_id: int) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()

    def act() -> ResponseReturnValue:
        change, reason = field("change"), field("reason")
        outcome = members.change_member(database, viewer, benchmark, user_id, change, reason)
        if found.status == "pending":
            _tell_applicant(benchmark, found, is_admitted=change == "admit")
        return success(outcome, ".people", benchmark=benchmark)

    found = members.read_member(database, viewer, benchmark, user_id)
    return form_page("accounts/member.html", act, benchmark=benchmark, member=found)


def _tell_applicant(benchmark: str, member: members.Member, is_admitted: bool) -> None:
    """By mail, where there is any. The benchmark's page says it too."""
    mailer = Mailer.from_settings(current_database().settings)
    if mailer and member.email:
        answer = f"Your request to join {benchmark} was {'approved' if is_admitted else 'declined'}"
        page = external_url("benchmarks.benchmark", benchmark=benchmark)
        mailer.send(member.email, answer, f"{answer}.\n\n{page}\n")


@member_pages.post("/invitation")
def renew_link(benchmark: str) -> ResponseReturnValue:
    members.renew_benchmark_invitation(current_database(), current_viewer(), benchmark)
    return success(
        "There is a new invitation link. Earlier ones no longer work.",
        ".people",
        benchmark=benchmark,
    )
