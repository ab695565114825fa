"""The site's health for a monitor, and a benchmark's queue for its organisers."""

from dataclasses import asdict

from flask import Blueprint, current_app, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from leaderboard.services.queue.health import HealthCheck
from leaderboard.services.queue.status import read_queue, retry_job
from leaderboard.web.context import current_database, current_viewer, refreshing
from leaderboard.web.pages.forms import success

blueprint = Blueprint("status", __name__)


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    found = current_app.extensions.setdefault("health", HealthCheck(current_database())).run()
    # A stalled queue is no reason for a load balancer to drop a process that can take uploads.
    return jsonify(asdict(found)), 200 if found.status in ("ok", "stalled") else 503


@blueprint.get("/b/<benchmark>/-/queue")
def queue(benchmark: str) -> ResponseReturnValue:
    page = request.args.get("page", 1, type=int)
    found = read_queue(current_database(), current_viewer(), benchmark, page)
    html = render_template("status/queue.html", benchmark=benchmark, queue=found)
    return refreshing(html, while_=bool(found.counts["queued"] or found.counts["running"]))


@blueprint.post("/b/<benchmark>/-/queue/<int:job_id>/retry")
def retry(benchmark: str, job_id: int) -> ResponseReturnValue:
    retry_job(current_database(), current_viewer(), benchmark, job_id)
    return success(f"Job {job_id} is queued again.", ".queue", benchmark=benchmark)
