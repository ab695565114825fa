"""Connections to SQLite and PostgreSQL, set up so that a transaction means the same on both."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from leaderboard.errors import InputError, UnavailableError
from leaderboard.settings import Settings

_BUSY_SECONDS = 60
# A query in the URL overrides these. The last four notice within a minute that the server's
# machine is gone, where the system would wait for hours.
_POSTGRESQL_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
_URL_EXAMPLE = "Write it as postgresql://USER:PASSWORD@HOST/NAME, or unset it to use SQLite."

_FULL = "its disk is full. Free some space"
_NO_RIGHTS = (
    "its user lacks rights. Make that user the owner of the database, or "
    "GRANT ALL ON SCHEMA public and on its tables"
)
_SQLITE_FAULTS = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "its disk failed or is full. Check the disk",
    sqlite3.SQLITE_BUSY: "another process keeps it locked. Let that one finish",
    sqlite3.SQLITE_READONLY: "it is read-only. Check the permissions of the data folder",
    sqlite3.SQLITE_CANTOPEN: "its file cannot be opened. Check the data folder",
    sqlite3.SQLITE_CORRUPT: "its file is damaged. Restore a backup",
    sqlite3.SQLITE_NOTADB: "its file is damaged or is not a database. Restore a backup",
}
_POSTGRESQL_FAULTS = {
    "3F000": _NO_RIGHTS,  # No schema that it may use.
    "40P01": "two changes collided. Wait a moment",
    "42501": _NO_RIGHTS,
    "53100": _FULL,
    "57014": "a statement was cancelled. Check the server's statement_timeout",
}
# The class of statements that are too large. Waiting cures none, so their jobs must fail.
_BEYOND_LIMITS = "54"
_UNREACHABLE = (
    "its server cannot be reached, or refuses us. Check that it is running, and the address, "
    "user and password"
)
_TOO_LARGE = "A number is too large to be stored. Give a smaller one."
_UNTRANSLATABLE = (
    "The database's encoding lacks a character of this text. Leave it out, or have the site "
    "restored from a backup into a database in UTF8."
)


class DatabaseFullError(UnavailableError):
    pass


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def url_of(settings: Settings) -> URL:
    if settings.database_url is None:
        return sqlite_url(settings.home / "leaderboard.db")
    try:
        url = make_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        # Neither the text nor the parser's complaint is repeated: both may hold the password.
        raise InputError(f"LEADERBOARD_DATABASE_URL is not a URL. {_URL_EXAMPLE}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        # The rest of such a password is taken for the host, which the driver's errors quote.
        if "@" in (url.host or ""):
            raise InputError(
                f"LEADERBOARD_DATABASE_URL needs %40 for an @ in its password. {_URL_EXAMPLE}"
            )
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sqlite_url(Path(str(url.database)).absolute())
    raise InputError(f"LEADERBOARD_DATABASE_URL names an unsupported database. {_URL_EXAMPLE}")


def sqlite_path(url: URL) -> Path | None:
    return Path(str(url.database)) if url.drivername == "sqlite" else None


def make_engine(url: URL) -> Engine:
    make = partial(
        create_engine,
        url,
        # Parameters would put gold labels and password hashes into logged errors.
        hide_parameters=True,
        json_serializer=_write_json,
        max_overflow=30,
    )
    if sqlite_path(url):
        engine = make(connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None})
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    try:
        options = {key: text for key, text in _POSTGRESQL_OPTIONS.items() if key not in url.query}
        return make(connect_args=options, pool_pre_ping=True)
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs its driver. Install this package with the extra [postgres]."
        ) from error


def _write_json(value: object) -> str:
    """`json` takes five times as long for a crowded board, and is left the rare cases."""
    with suppress(PydanticSerializationError):  # A lone surrogate has to be escaped.
        text = to_json(value)
        if b"NaN" not in text and b"Infinity" not in text:
            return text.decode()
    # PostgreSQL refuses NaN in JSON, so SQLite must not accept what could never be moved.
    return json.dumps(value, allow_nan=False)


def for_reading(engine: Engine) -> Engine:
    """Each transaction sees one moment, so a board is never half old and half new."""
    if sqlite_path(engine.url):
        return engine.execution_options(only_reads=True)
    return engine.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # An acknowledged upload must outlive a power cut, whatever this build's default is.
    connection.execute("PRAGMA synchronous = FULL")


def _begin_sqlite(connection: Connection) -> None:
    # A writer locks before it reads. Otherwise two could both see room in a quota.
    only_reads = connection.get_execution_options().get("only_reads")
    connection.exec_driver_sql("BEGIN" if only_reads else "BEGIN IMMEDIATE")


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Turn failures of disk or server into refusals. Our own mistakes pass through unchanged."""
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error, OverflowError) as error:
        if fault := _describe_fault(error):
            raise (DatabaseFullError if fault == _FULL else UnavailableError)(
                f"The database is unavailable: {fault}, then try again. Nothing was stored."
            ) from error
        if isinstance(error, exc.DataError | OverflowError):
            state = getattr(error.__cause__, "sqlstate", None)
            raise InputError(_UNTRANSLATABLE if state == "22P05" else _TOO_LARGE) from error
        raise


def _describe_fault(error: Exception) -> str | None:
    if isinstance(error, exc.TimeoutError):
        return "all connections to it are in use. Wait a moment"
    cause = getattr(error, "orig", error)
    if isinstance(cause, sqlite3.Error):
        primary_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        return _SQLITE_FAULTS.get(primary_code)
    state = getattr(cause, "sqlstate", None) or ""
    is_outage = isinstance(error, exc.OperationalError | exc.InterfaceError)
    other = _UNREACHABLE if is_outage and not state.startswith(_BEYOND_LIMITS) else None
    return _POSTGRESQL_FAULTS.get(state, other)
