"""The form for an announcement. Readers find them on the benchmark's page."""

import threading

from flask import Blueprint
from flask.typing import ResponseReturnValue

from leaderboard.formats.problems import counted
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.organisers import announcements
from leaderboard.services.organisers.uploads import require_uploader
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.forms import field, form_page, success

blueprint = Blueprint("announcements", __name__, url_prefix="/b/<benchmark>/-/organise/announce")


@blueprint.route("", methods=["GET", "POST"])
def announce(benchmark: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    require_uploader(database, viewer, benchmark)

    def act() -> ResponseReturnValue:
        done = "The announcement is posted."
        if mailing := announcements.announce(database, viewer, benchmark, field("text")):
            # A slow mail server must not hold up the page.
            threading.Thread(target=mailing.send, name="mail").start()
            done += f" Mail is on its way to {counted(len(mailing.recipients), 'member')}."
        return success(done, "benchmarks.benchmark", benchmark=benchmark)

    return form_page(
        "organisers/announce.html",
        act,
        benchmark=describe_benchmark(database, viewer, benchmark),
        announcements=announcements.list_announcements(database, viewer, benchmark),
        sends_mail=bool(database.settings.smtp_url),
    )


@blueprint.post("/<int:number>/retract")
def retract(benchmark: str, number: int) -> ResponseReturnValue:
    announcements.retract_announcement(current_database(), current_viewer(), benchmark, number)
    return success("The announcement is taken down.", ".announce", benchmark=benchmark)
