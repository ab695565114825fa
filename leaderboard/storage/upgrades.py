"""Bring a database to this version's format: once, and never without a way back."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, func, inspect, select, text

from leaderboard.bundled import MIGRATIONS
from leaderboard.errors import ConflictError
from leaderboard.storage.engines import explaining_faults, for_reading, sqlite_path

if TYPE_CHECKING:
    from alembic.config import Config

# Any number will do, as long as every version uses the same one.
_ADVISORY_LOCK = 0x4C42_5550
# Every format has these. Alembic's alone proves nothing, since many programs use Alembic.
_OUR_TABLES = {"alembic_version", "benchmarks", "blobs"}


def upgrade(engine: Engine, migrations: Path = MIGRATIONS) -> None:
    formats = known_formats(migrations)
    with explaining_faults():
        with for_reading(engine).connect() as connection:
            if _checked_format(connection, formats) == formats[-1]:
                return
        with _sole_writer(engine) as connection:
            # Another process may have done it all while this one waited for the lock.
            found = _checked_format(connection, formats)
            if found == formats[-1]:
                return
            if found and (path := sqlite_path(engine.url)):
                copy_sqlite(path, path.with_name(f"{path.name}.format-{found}"))
            if not found and not sqlite_path(engine.url):
                _check_encoding(connection)
            _migrate(connection, migrations)


def known_formats(migrations: Path = MIGRATIONS) -> list[str]:
    """Oldest first. Read from file names, so that no ordinary command waits for Alembic to load."""
    return sorted(path.name[:4] for path in (migrations / "versions").glob("[0-9]*.py"))


def stored_format(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def alembic_config(connection: Connection, migrations: Path = MIGRATIONS) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    # Options go through configparser, to which a lone % is a placeholder.
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    return config


def copy_sqlite(source: Path, target: Path) -> None:
    """A private copy as of one moment. Copying the file itself would miss what is in its log."""
    target.unlink(missing_ok=True)
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _checked_format(connection: Connection, formats: list[str]) -> str | None:
    tables = set(inspect(connection).get_table_names())
    found = stored_format(connection) if tables >= _OUR_TABLES else None
    if tables and found is None:
        raise ConflictError(
            "The database holds another program's tables, and was left untouched. "
            "Give Leaderboard an empty one."
        )
    if found is not None and found not in formats:
        raise ConflictError(
            f"The database has format {found}, from a newer version of Leaderboard; this one "
            f"knows up to {formats[-1]}. It was left untouched. Upgrade Leaderboard to open it."
        )
    return found


def _check_encoding(connection: Connection) -> None:
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise ConflictError(
            f"The database's encoding is {encoding}, and names in any script need UTF8. Make one "
            "with `createdb --encoding UTF8 --locale C.UTF-8 --template template0 NAME`."
        )


@contextmanager
def _sole_writer(engine: Engine) -> Iterator[Connection]:
    """One transaction, which other upgraders wait for."""
    with engine.connect() as connection:
        if not sqlite_path(engine.url):
            with connection.begin():
                connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
                yield connection
            return
        driver = connection.connection.driver_connection
        assert driver is not None
        try:
            _switch_to_wal(driver)
            # Altering a table drops and remakes it, which would cascade to its children.
            # The pragma does nothing inside a transaction, so it has to come first.
            driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                yield connection
                _check_foreign_keys(connection)
        finally:
            connection.invalidate()


def _switch_to_wal(driver: sqlite3.Connection) -> None:
    """When two processes switch at once, SQLite fails one of them instead of letting it wait."""
    for _ in range(100):
        try:
            driver.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.1)
        else:
            return
    driver.execute("PRAGMA journal_mode = WAL")


def _migrate(connection: Connection, migrations: Path) -> None:
    from alembic import command

    command.upgrade(alembic_config(connection, migrations), "head")


def _check_foreign_keys(connection: Connection) -> None:
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise ConflictError(
            f"The upgrade would leave rows of {orphan.table} without their {orphan.parent}, "
            "so it was undone. Keep using the previous version, and report this."
        )
