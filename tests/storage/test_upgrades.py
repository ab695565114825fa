import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import inspect, text

from leaderboard.bundled import MIGRATIONS
from leaderboard.errors import ConflictError
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.upgrades import alembic_config, known_formats, stored_format, upgrade

CURRENT = known_formats()[-1]


@pytest.fixture
def next_version(tmp_path):
    """The migrations of an imagined later release, whose upgrade runs the given lines."""

    def migrations(*lines):
        folder = shutil.copytree(MIGRATIONS, tmp_path / "100% new")
        (folder / "versions" / "9999_next.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = '9999', '{CURRENT}'\n"
            "def upgrade():\n    " + "\n    ".join(lines)
        )
        return folder

    return migrations


@pytest.fixture
def family(tmp_path):
    """An SQLite site with a child row that is deleted along with its parent."""
    with Database.open(Settings(tmp_path / "family")) as database:
        with database.write() as session:
            for statement in (
                "CREATE TABLE parent (id INTEGER PRIMARY KEY, name TEXT)",
                "CREATE TABLE child (parent_id INTEGER REFERENCES parent (id) ON DELETE CASCADE)",
                "INSERT INTO parent VALUES (1, 'kept')",
                "INSERT INTO child VALUES (1)",
            ):
                session.execute(text(statement))
        yield database


def scalar(database, query):
    with database.read() as session:
        return session.scalar(text(query))


def format_of(database):
    with database.read() as session:
        return stored_format(session.connection())


def test_the_migrations_give_exactly_the_models(database):
    with database.engine.begin() as connection:
        command.check(alembic_config(connection))
    assert format_of(database) == CURRENT


def test_altering_a_parent_table_keeps_its_children_and_a_copy(family, next_version):
    migrations = next_version(
        "with op.batch_alter_table('parent', recreate='always') as table:",
        "    table.drop_column('name')",
    )
    upgrade(family.engine, migrations)
    assert format_of(family) == "9999"
    assert scalar(family, "SELECT count(*) FROM child") == 1
    assert scalar(family, "PRAGMA foreign_keys") == 1
    with closing(sqlite3.connect(family.settings.home / f"leaderboard.db.format-{CURRENT}")) as old:
        assert old.execute("SELECT name FROM parent").fetchall() == [("kept",)]


def test_an_upgrade_that_would_orphan_rows_is_undone(family, next_version):
    with pytest.raises(ConflictError, match="rows of child without their parent"):
        upgrade(family.engine, next_version("op.execute('DELETE FROM parent')"))
    assert (format_of(family), scalar(family, "SELECT name FROM parent")) == (CURRENT, "kept")


def test_an_upgrade_that_fails_half_way_changes_nothing(database, next_version):
    with pytest.raises(ZeroDivisionError):
        upgrade(database.engine, next_version("op.drop_table('jobs')", "1 / 0"))
    assert (format_of(database), scalar(database, "SELECT count(*) FROM jobs")) == (CURRENT, 0)


UPGRADE_ON_CUE = """
import sys, pathlib, alembic.command
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.upgrades import upgrade
print(flush=True)
sys.stdin.read()
upgrade(Database(Settings.from_environment()).engine, pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize("existing", [False, True], ids=["new", "existing"])
@pytest.mark.slow
def test_processes_that_start_together_upgrade_once(existing, settings, next_version, tmp_path):
    if not existing and settings.database_url:
        with Database(settings) as database, database.write() as session:
            session.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    elif not existing:
        (settings.home / "leaderboard.db").unlink()
    runs = tmp_path / "runs"
    migrations = next_version(
        f"print('ran', file=open({str(runs)!r}, 'a'), flush=True)",
        "import time; time.sleep(0.5)",
        "op.create_table('later', sa.Column('id', sa.Integer))",
    )
    arguments = [sys.executable, "-c", UPGRADE_ON_CUE, migrations]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen(arguments, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert runs.read_text() == "ran\n"


def test_a_newer_database_is_refused_untouched(database, settings, next_version):
    upgrade(database.engine, next_version("pass"))
    database.close()
    before = {path: path.read_bytes() for path in settings.home.glob("*")}
    with pytest.raises(ConflictError, match=r"format 9999, from a newer version"):
        Database.open(settings)
    assert {path: path.read_bytes() for path in settings.home.glob("*")} == before
    assert format_of(database) == "9999"


@pytest.mark.parametrize("version", [None, "ae1027a6acf", "0001", known_formats()[-1]])
def test_another_programs_database_is_refused_untouched(version, request, tmp_path):
    on_server = request.config.getoption("--postgresql")
    url = request.getfixturevalue("postgresql").create_database() if on_server else None
    with Database(Settings(tmp_path, database_url=url)) as database:
        with database.engine.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE users (name text)")
            if version:
                connection.exec_driver_sql(
                    f"CREATE TABLE alembic_version AS SELECT '{version}' AS version_num"
                )
        before = inspect(database.engine).get_table_names()
        with pytest.raises(ConflictError, match="another program's tables"):
            Database.open(database.settings)
        assert inspect(database.engine).get_table_names() == before
