"""A lab's pages: its runs, ablations, slices, learning curves, and systems across datasets."""

import math
from collections.abc import Callable
from io import BytesIO
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from leaderboard.reports.escaping import for_file_name
from leaderboard.reports.excerpt import write_params
from leaderboard.reports.lab.ablation import ablation_table
from leaderboard.reports.lab.across import across_table
from leaderboard.reports.lab.curves import curve_charts, curves_table
from leaderboard.reports.lab.runs import runs_table, states_of
from leaderboard.reports.lab.slices import slice_charts, slices_table
from leaderboard.reports.render import EXTENSIONS, render_table
from leaderboard.reports.table import TextTable
from leaderboard.services.analyses.ablation import likely_full_system, read_ablation
from leaderboard.services.analyses.across import read_across
from leaderboard.services.analyses.curves import read_curves
from leaderboard.services.analyses.runs import RunFilter, list_runs
from leaderboard.services.analyses.slices import read_slices
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.edit import hide_runs, hide_system, may_tidy, rename_system
from leaderboard.services.submissions.upload import parse_params
from leaderboard.web.board_context import find_whereabouts
from leaderboard.web.context import current_database, current_viewer
from leaderboard.web.pages.boards import sealed
from leaderboard.web.pages.forms import field

blueprint = Blueprint("analyses", __name__, url_prefix="/b/<benchmark>")

_RUNS_PER_PAGE = 50


@blueprint.get("/<dataset>/runs")
def runs(benchmark: str, dataset: str) -> ResponseReturnValue:
    here = find_whereabouts(benchmark, dataset)
    address = Address(benchmark, dataset, request.args.get("split") or None)
    found = list_runs(current_database(), current_viewer(), address, _run_filter())
    if "format" in request.args:
        return _download(found, runs_table)
    page = max(1, request.args.get("page", 1, type=int))
    return render_template(
        "analyses/runs.html",
        here=here,
        runs=found[(page - 1) * _RUNS_PER_PAGE :][:_RUNS_PER_PAGE],
        total=len(found),
        page=page,
        pages=math.ceil(len(found) / _RUNS_PER_PAGE),
        may_tidy=may_tidy(here.benchmark.role, bool(here.benchmark.phases)),
        states_of=states_of,
        write_params=write_params,
    )


@blueprint.post("/<dataset>/runs")
def tidy(benchmark: str, dataset: str) -> ResponseReturnValue:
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
    return redirect(_this_page(".runs"))


@blueprint.get("/<dataset>/ablation")
def ablation(benchmark: str, dataset: str) -> ResponseReturnValue:
    here = find_whereabouts(benchmark, dataset)
    database, viewer = current_database(), current_viewer()
    board = read_board(database, viewer, here.address)
    rows = request.args.getlist("row", type=int)
    full = request.args.get("full", likely_full_system(board), type=int)
    found = None if full is None else read_ablation(database, viewer, here.address, full, rows)
    if found and "format" in request.args:
        return _download(found, ablation_table)
    table = found and ablation_table(found)
    return render_template(
        "analyses/ablation.html", here=here.at(board), board=board, ablation=found, table=table
    )


@blueprint.get("/<dataset>/slices")
def slices(benchmark: str, dataset: str) -> ResponseReturnValue:
    here = find_whereabouts(benchmark, dataset)
    rows = request.args.getlist("row", type=int)
    found = read_slices(current_database(), current_viewer(), here.address, rows)
    if "format" in request.args:
        return _download(found, slices_table)
    return render_template(
        "analyses/slices.html",
        here=here.at(found["board"]),
        slices=found,
        figures=slice_charts(found),
        table=slices_table(found),
    )


@blueprint.get("/<dataset>/curves")
def curves(benchmark: str, dataset: str) -> ResponseReturnValue:
    here = find_whereabouts(benchmark, dataset)
    metric = request.args.get("metric")
    found = read_curves(current_database(), current_viewer(), here.address, _run_filter(), metric)
    if "format" in request.args:
        return _download(found, curves_table)
    return render_template(
        "analyses/curves.html", here=here, curves=found, figures=curve_charts(found)
    )


@blueprint.get("/-/across")
def across(benchmark: str) -> ResponseReturnValue:
    database, viewer = current_database(), current_viewer()
    split, phase, part, against = (
        request.args.get(key) or None for key in ("split", "phase", "part", "against")
    )
    found = read_across(database, viewer, Address(benchmark, None, split, phase, part), against)
    if "format" in request.args:
        return _download(found, across_table)
    info = describe_benchmark(database, viewer, benchmark)
    return render_template(
        "analyses/across.html", benchmark=info, across=found, table=across_table(found)
    )


@blueprint.errorhandler(SealedError)
def sealed_board(error: SealedError) -> ResponseReturnValue:
    if "dataset" in (request.view_args or {}):
        return sealed(error)
    return render_template("error.html", status=403, message=str(error)), 403


@blueprint.context_processor
def _template_helpers() -> dict[str, object]:
    return {"this_page": _this_page}


def _this_page(endpoint: str | None = None, **changes: Any) -> str:
    """This address with the reader's choices kept, some of them changed."""
    known = (
        "split",
        "phase",
        "part",
        "system",
        "tag",
        "param",
        "all",
        "page",
        "full",
        "row",
        "metric",
        "against",
    )
    choices: dict[str, Any] = {
        key: values for key in known if (values := [v for v in request.args.getlist(key) if v])
    }
    return url_for(
        endpoint or str(request.endpoint), **choices | changes | (request.view_args or {})
    )


def _run_filter() -> RunFilter:
    def listed(key: str) -> list[str]:
        return [
            each.strip()
            for text in request.args.getlist(key)
            for each in text.split(",")
            if each.strip()
        ]

    return RunFilter(
        request.args.get("system") or None,
        listed("tag"),
        parse_params(listed("param")),
        "all" in request.args,
    )


def _download(data: object, table: Callable[..., TextTable]) -> ResponseReturnValue:
    format = request.args["format"]
    content = render_table(table(data, raw=format == "csv"), format).encode()
    words = [*(request.view_args or {}).values(), str(request.endpoint).removeprefix("analyses.")]
    name = for_file_name(f"{'-'.join(words)}.{EXTENSIONS[format]}")
    return send_file(BytesIO(content), as_attachment=True, download_name=name)
