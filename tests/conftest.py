"""Fixtures for every layer: a fresh database, and real processes that use it."""

import gc
import os
import shutil
from itertools import count

import pytest

from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from tests.processes import Process

pytest_plugins = [
    "tests.browser",
    "tests.hosting",
    "tests.servers",
    "tests.web.fixtures",
]


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql", action="store_true", help="put each test's database on a throwaway server"
    )


def pytest_collection_modifyitems(config, items):
    """A slow test is worth a second run on PostgreSQL only if it has a database."""
    if config.getoption("--postgresql"):
        items[:] = [
            item
            for item in items
            if "_empty_site" in item.fixturenames or not item.get_closest_marker("slow")
        ]


def pytest_collection_finish():
    """Otherwise the garbage collector walks every imported library again and again."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own site must be out of every test's reach."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LEADERBOARD_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def _empty_site(request, tmp_path_factory):
    """Each test gets a copy of it, which is much quicker than migrating."""
    url = None
    if request.config.getoption("--postgresql"):
        url = request.getfixturevalue("postgresql").create_database()
    settings = Settings(tmp_path_factory.mktemp("empty-home"), database_url=url)
    Database.open(settings).close()
    return settings


@pytest.fixture
def settings(_empty_site, request, tmp_path, monkeypatch):
    """An empty site's settings. They are in the environment too, for commands and `connect()`."""
    home, url = shutil.copytree(_empty_site.home, tmp_path / "home", dirs_exist_ok=True), None
    if _empty_site.database_url:
        postgresql = request.getfixturevalue("postgresql")
        url = postgresql.create_database(like=_empty_site.database_url)
        request.addfinalizer(lambda: postgresql.drop_database(url))
    settings = Settings(home=home, database_url=url)
    for name, value in settings.to_environment().items():
        monkeypatch.setenv(name, value)
    return settings


@pytest.fixture
def database(settings):
    with Database.open(settings) as database:
        yield database


@pytest.fixture
def start(tmp_path):
    """start("-m", "leaderboard", ..., NAME="value") runs Python until the test ends."""
    started, numbers = [], count()

    def start(*arguments, **environment):
        started.append(Process(arguments, environment, tmp_path / f"process-{next(numbers)}.log"))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        print(process.output[-5000:])  # pytest shows this if the test failed


@pytest.fixture
def server(database, start):
    """`leaderboard serve` on `database`, with its worker. Its address is `server.url`."""
    return start("-m", "leaderboard", "serve", "--port", "0")
