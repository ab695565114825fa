"""The Flask application: pages and API on one database."""

import mimetypes
from importlib.metadata import version

from apiflask import APIFlask
from flask import Flask

from leaderboard.bundled import TEMPLATES
from leaderboard.reports.templates import equip
from leaderboard.storage.database import Database
from leaderboard.web.api import register_api
from leaderboard.web.cache import cache_answers
from leaderboard.web.compression import compress_answers
from leaderboard.web.context import API_PREFIX
from leaderboard.web.errors import handle_errors
from leaderboard.web.identity import identify_viewers
from leaderboard.web.pages import BLUEPRINTS
from leaderboard.web.request_log import log_requests
from leaderboard.web.resends import answer_forms_once
from leaderboard.web.security import guard_requests, respect_proxies


def create_app(database: Database) -> Flask:
    app = APIFlask(
        "leaderboard.web",
        title="Leaderboard",
        version=version("significance-leaderboard"),
        template_folder=str(TEMPLATES),
        spec_path=f"{API_PREFIX}/openapi.json",
        docs_path=None,  # That page would load its scripts from another site.
        json_errors=False,
    )
    app.extensions["database"] = database
    app.secret_key = database.secret_key()
    equip(app.jinja_env)
    # Python's own table over the machine's: Windows' registry often calls a script plain text.
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items():
        mimetypes.add_type(kind, suffix)

    log_requests(app)
    compress_answers(app)
    respect_proxies(app, database.settings)
    identify_viewers(app)
    answer_forms_once(app)
    guard_requests(app)
    handle_errors(app)
    cache_answers(app)

    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    register_api(app)
    return app
