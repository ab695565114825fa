"""The application, and clients that use it as a given person."""

import re

import pytest
from flask.testing import FlaskClient
from jinja2 import BytecodeCache

from leaderboard.services.accounts import credentials
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.accounts.logins import start_login
from leaderboard.web.app import create_app
from tests.browser import serving


class FormClient(FlaskClient):
    """Sends the CSRF token with every form, as a browser would."""

    def post(self, *arguments, data=None, **options):
        return super().post(
            *arguments, data={"csrf_token": self.token(), **(data or {})}, **options
        )

    def token(self):
        return re.search(r'name="csrf_token" value="([^"]+)"', self.get("/login").text)[1]


class _CompiledTemplates(BytecodeCache):
    """Each test has its own application, which would compile the same templates again."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


_COMPILED = _CompiledTemplates()


def make_app(database):
    app = create_app(database)
    app.testing = True
    app.jinja_env.bytecode_cache = _COMPILED
    return app


def log_in_as(app, viewer):
    """A `FormClient` with the viewer's log-in. An anonymous viewer gets one without."""
    client = FormClient(app, app.response_class)
    if viewer.user_id is not None:
        with client.session_transaction() as session:
            session["login"] = start_login(app.extensions["database"], viewer)
    return client


def with_token(app, viewer):
    client = app.test_client()
    if viewer.user_id is not None:
        token = create_token(app.extensions["database"], viewer)
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


@pytest.fixture
def quick_hashes(monkeypatch):
    """Real scrypt at a low cost, for tests that try many passwords."""
    monkeypatch.setattr(credentials, "HASH_METHOD", "scrypt:256:8:1")


@pytest.fixture
def app(database, quick_hashes):
    return make_app(database)


@pytest.fixture
def client(app):
    """An anonymous visitor."""
    return FormClient(app, app.response_class)


@pytest.fixture
def client_for(app):
    return lambda viewer: log_in_as(app, viewer)


@pytest.fixture
def api_for(app):
    return lambda viewer: with_token(app, viewer)


@pytest.fixture
def live_url(app):
    """`app` on a loopback port. Nothing scores its uploads; the `server` fixture does that."""
    with serving(app) as url:
        yield url
