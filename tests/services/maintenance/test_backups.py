import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from leaderboard.cli import main
from leaderboard.errors import ConflictError, InputError, UnavailableError
from leaderboard.services.accounts.users import create_user
from leaderboard.services.maintenance.backups import kept_tables, restore_backup, write_backup
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from tests.jobs.contest import Contest
from tests.storage.sample_site import build_site, count_rows, read_boards


def run(settings, *arguments):
    variables = {"LEADERBOARD_DATABASE_URL": None} | settings.to_environment()
    result = CliRunner().invoke(main, list(map(str, arguments)), env=variables)
    assert result.exit_code == 0, result.output
    return result.output


def every_row(database):
    with database.read() as session:
        ordered = {
            table.name: select(table).order_by(*table.primary_key) for table in kept_tables()
        }
        return {name: session.execute(rows).all() for name, rows in ordered.items()}


def assert_moves_whole(source, target, folder):
    with Database.open(source) as old:
        build_site(old, folder)
        assert "1 benchmark, 8 submissions, 3 users" in run(
            source, "backup", folder / "site.backup"
        )
        assert "8 submissions" in run(target, "restore", folder / "site.backup")
        with Database.open(target) as new:
            assert read_boards(new) == read_boards(old)
            assert every_row(new) == every_row(old)
            # The restored site carries on: it scores what waited, and numbers new rows rightly.
            complete_jobs(old)
            complete_jobs(new)
            assert read_boards(new) == read_boards(old)
            assert create_user(new, "newcomer").user_id == 4
    assert "every result is as recomputed" in run(target, "verify")


@pytest.fixture
def backup(database, tmp_path):
    Contest(database, tmp_path).admit(1)
    write_backup(database, tmp_path / "site.backup")
    return tmp_path / "site.backup"


def test_a_restored_site_is_the_same_site(settings, tmp_path):
    assert_moves_whole(settings, Settings(tmp_path / "new"), tmp_path)


@pytest.mark.servers
@pytest.mark.parametrize("direction", [1, -1], ids=["to PostgreSQL", "to SQLite"])
def test_a_site_moves_to_the_other_database_with_identical_boards(direction, postgresql, tmp_path):
    on_sqlite = Settings(tmp_path / "home")
    on_postgresql = replace(on_sqlite, database_url=postgresql.create_database())
    assert_moves_whole(*(on_sqlite, on_postgresql)[::direction], tmp_path)


def test_a_backup_taken_during_uploads_is_of_one_moment(database, tmp_path):
    contest, enough = Contest(database, tmp_path), threading.Event()
    contest.admit(0)

    def keep_uploading():
        for number in range(1, 1000):
            contest.admit(number)
            if enough.wait(0.005):
                return

    with ThreadPoolExecutor(1) as pool:
        uploader = pool.submit(keep_uploading)
        write_backup(database, tmp_path / "site.backup")
        enough.set()
        uploader.result()
    with closing(sqlite3.connect(tmp_path / "site.backup")) as copy:
        submissions = copy.execute("SELECT id FROM submissions ORDER BY 1").fetchall()
        jobs = copy.execute(
            "SELECT subject_id FROM jobs WHERE kind = 'score' ORDER BY 1"
        ).fetchall()
        assert submissions == jobs != []
        assert copy.execute("SELECT count(*) FROM systems").fetchone() == (len(jobs),)


def test_a_backup_is_one_private_file_without_the_secret_key(database, tmp_path):
    key, folder = database.secret_key(), tmp_path / "backups"
    folder.mkdir()
    create_user(database, "member")
    write_backup(database, folder / "site")
    write_backup(database, folder / "site")
    assert [path.name for path in folder.iterdir()] == ["site"]
    assert key.encode() not in (folder / "site").read_bytes()
    assert os.name != "posix" or (folder / "site").stat().st_mode & 0o077 == 0


def test_a_backup_replaces_nothing_but_a_backup(database, tmp_path):
    Database.open(Settings(tmp_path / "live")).close()
    (tmp_path / "gold.csv").write_text("id,label\n")
    for path in (tmp_path / "gold.csv", tmp_path / "live" / "leaderboard.db"):
        before = path.read_bytes()
        with pytest.raises(ConflictError, match="is not a backup"):
            write_backup(database, path)
        assert path.read_bytes() == before
    with pytest.raises(UnavailableError, match=r"Cannot write.*nowhere"):
        write_backup(database, tmp_path / "nowhere" / "site.backup")


def test_an_empty_site_does_not_replace_a_backup(backup, tmp_path):
    before = backup.read_bytes()
    with Database.open(Settings(tmp_path / "empty")) as empty:
        with pytest.raises(ConflictError, match="site is empty"):
            write_backup(empty, backup)
        write_backup(empty, tmp_path / "another.backup")
    assert backup.read_bytes() == before


def test_restoring_over_data_is_refused(backup, database, settings):
    before = count_rows(database)
    with pytest.raises(ConflictError, match="already has data"):
        restore_backup(settings, backup)
    assert count_rows(database) == before


def test_a_file_that_is_no_whole_backup_is_refused_and_creates_nothing(backup, tmp_path):
    content = backup.read_bytes()
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    for wrong in (b"", b"id,label\n", content[:-5000], (tmp_path / "other.db").read_bytes()):
        backup.write_bytes(wrong)
        with pytest.raises(InputError, match="not a backup, or is damaged"):
            restore_backup(Settings(tmp_path / "new"), backup)
    assert not (tmp_path / "new").exists()


def test_a_backup_from_a_newer_version_is_refused(backup, tmp_path):
    with closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer version"):
        restore_backup(Settings(tmp_path / "new"), backup)
