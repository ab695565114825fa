"""A page for each analysis: `analyses/NAME.html` where there is one, or else the generic one."""

from functools import partial, update_wrapper
from io import BytesIO
from typing import Any

from flask import (
    Blueprint,
    Response,
    flash,
    make_response,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError
from leaderboard.evaluation.analyses import CAVEAT
from leaderboard.reports.escaping import for_file_name
from leaderboard.reports.excerpt import write_params
from leaderboard.reports.render import EXTENSIONS
from leaderboard.services.analyses import all_analyses, get_analysis
from leaderboard.services.analyses.base import Analysis, BoardParameters
from leaderboard.services.analyses.runs import states_of
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.edit import (
    hide_runs,
    hide_system,
    may_edit_systems,
    rename_system,
)
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.errors import MISTAKES, for_page, status_of
from leaderboard.web.pages.boards import in_dataset, sealed
from leaderboard.web.pages.forms import field, page_number

blueprint = Blueprint("analyses", __name__, url_prefix="/b/<benchmark>")


@blueprint.record
def _add_pages(state: BlueprintSetupState) -> None:
    state.app.jinja_env.globals["ANALYSES"] = analyses = all_analyses()
    for analysis in analyses:
        rule = f"/{'-' if analysis.of_benchmark else '<dataset>'}/{analysis.page or analysis.name}"
        state.add_url_rule(rule, analysis.name, update_wrapper(partial(_page, analysis), _page))


def _page(
    analysis: Analysis[Any, Any], benchmark: str, dataset: str | None = None, **context: object
) -> Response:
    database, viewer = current_database(), current_viewer()
    here = in_dataset(benchmark, dataset) if dataset else None
    has_board = here is not None and issubclass(analysis.parameters, BoardParameters)
    chosen = _chosen(analysis)
    query = chosen | ({"split": [str(here.address.split)]} if here and has_board else {})

    if "page" in analysis.parameters.model_fields and not request.args.get("format"):
        query["page"] = [str(page_number())]

    def run() -> Any:
        parameters = analysis.parameters.from_query(query)
        return analysis.run(database, viewer, Address(benchmark, dataset), parameters)

    if format := request.args.get("format"):
        found, is_figure = run(), format in analysis.figure_formats
        content = (
            analysis.draw(found, format) if is_figure else analysis.render(found, format).encode()
        )
        name = "-".join(filter(None, [benchmark, dataset, analysis.name]))
        name = for_file_name(f"{name}.{EXTENSIONS.get(format, format)}")
        return send_file(BytesIO(content), as_attachment=True, download_name=name)

    result, error, board = {}, None, None
    try:
        if set(analysis.required) <= set(chosen):
            result = run()
    except InputError as refusal:
        error = for_page(refusal)
    if here and has_board:
        board = result.get("board") or read_board(database, viewer, here.address)
        here = here.at(board)
    page = render_template(
        [f"analyses/{analysis.name}.html", "analyses/analysis.html"],
        analysis=analysis,
        benchmark=here.benchmark if here else describe_benchmark(database, viewer, benchmark),
        here=here,
        board=board,
        chosen=chosen,
        result=result,
        table=result and analysis.table(result, False),
        error=error,
        this_page=partial(_this_page, analysis),
        **context,
    )
    return make_response(page, 422 if error else 200)


def _chosen(analysis: Analysis[Any, Any]) -> dict[str, list[str]]:
    """What the form sent. A page ignores other keys, since every tab's link names the board."""
    chosen = {}
    for each in analysis.parameters.listed():
        texts = request.args.getlist(each.key)
        if each.is_switch:
            texts = [text or "on" for text in texts]
        elif each.repeats and each.metavar not in ("ROW", "METRIC"):  # Typed into one box.
            texts = [piece.strip() for text in texts for piece in text.split(",")]
        if texts := [text for text in texts if text]:
            chosen[each.key] = texts if each.repeats else texts[:1]
    return chosen


def _this_page(analysis: Analysis[Any, Any], **changes: Any) -> str:
    """Its address with the reader's choices kept, some of them changed."""
    kept: dict[str, Any] = {**_chosen(analysis), "page": request.args.get("page")}
    return url_for(f".{analysis.name}", **kept | changes | (request.view_args or {}))


@blueprint.post("/<dataset>/runs")
def tidy(benchmark: str, dataset: str) -> ResponseReturnValue:
    runs = get_analysis("runs")
    try:
        _tidy(benchmark, dataset)
    except MISTAKES as error:
        return _page(runs, benchmark, dataset, refusal=for_page(error)), status_of(error)
    return redirect(_this_page(runs))


def _tidy(benchmark: str, dataset: str) -> None:
    where = current_database(), current_viewer(), Address(benchmark, dataset)
    system, team, action = field("system"), field("team") or None, field("action")
    if action == "rename":
        rename_system(*where, system, field("new_name"), team)
        flash(f"Renamed {system}.", "success")
    else:
        hidden = action != "show"
        if ids := request.form.getlist("id", type=int):
            hide_runs(*where, ids, hidden=hidden)
        else:
            hide_system(*where, system, team, hidden=hidden)
        flash("Hidden. Its files are kept." if hidden else "Shown again.", "success")


@blueprint.errorhandler(SealedError)
def sealed_board(error: SealedError) -> ResponseReturnValue:
    if "dataset" in (request.view_args or {}):
        return sealed(error)
    return render_template("error.html", status=403, message=str(error)), 403


@blueprint.context_processor
def _template_helpers() -> dict[str, object]:
    helpers = (may_edit_systems, page_number, states_of, write_params)
    return {"CAVEAT": CAVEAT, **{each.__name__: each for each in helpers}}
