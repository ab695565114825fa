"""A backup is an SQLite file, whichever database it came from.

So the migrations that upgrade a site also upgrade an old backup, and no second format exists.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, LargeBinary, Table, func, literal, select

from leaderboard.errors import ConflictError, InputError, UnavailableError
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.engines import explaining_faults, sqlite_path, url_of
from leaderboard.storage.models.base import Base
from leaderboard.storage.models.site import Secret, SentForm
from leaderboard.storage.upgrades import copy_sqlite

# Stands in bytes 68-71 of an SQLite file, and tells a backup from a live database.
_MARK = b"LBbk"
_SQLITE_HEADER = b"SQLite format 3\0"


def write_backup(database: Database, path: Path) -> dict[str, int]:
    """Copy the site as of one moment, blocking nobody. Returns the number of rows by table."""
    with _file_faults(f"Cannot write {path}"):
        _refuse_to_replace_other_files(path)
        # Built beside its place and then renamed, so that a failure spares the previous backup.
        with _scratch_site(path.parent) as (settings, draft):
            with Database.open(settings) as copy, database.read() as old, copy.write() as new:
                counts = _copy_rows(old.connection(), new.connection())
            # A nightly backup of a site that has lost its data must not destroy the remedy.
            if not any(counts.values()) and path.exists() and path.stat().st_size:
                raise ConflictError(
                    f"This site is empty, so the backup in {path} was kept. Check "
                    "LEADERBOARD_HOME and LEADERBOARD_DATABASE_URL, or choose another name."
                )
            _seal(draft)
            draft.replace(path)
    return counts


def restore_backup(settings: Settings, path: Path) -> dict[str, int]:
    """Load a backup into an empty site, whole or not at all. The file is left as it is."""
    with _file_faults(f"Cannot restore {path}"):
        _check_backup(path)
        with Database.open(settings) as database, _scratch_site(None) as (scratch, draft):
            with explaining_faults():
                copy_sqlite(path, draft)
            with Database.open(scratch) as backup, backup.read() as old, database.write() as new:
                if _has_rows(new.connection()):
                    raise ConflictError(
                        "This site already has data, and was left untouched. Point "
                        "LEADERBOARD_HOME or LEADERBOARD_DATABASE_URL at an empty one."
                    )
                return _copy_rows(old.connection(), new.connection())


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)


def _refuse_to_replace_other_files(path: Path) -> None:
    if path.exists() and (header := _header(path)) and header[68:72] != _MARK:
        raise ConflictError(f"{path} exists and is not a backup. Choose another name.")


def _seal(path: Path) -> None:
    with explaining_faults(), closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA application_id = {int.from_bytes(_MARK)}")
        # Without a write-ahead log it is a single file, which can be read from read-only media.
        connection.execute("PRAGMA journal_mode = DELETE")


def _check_backup(path: Path) -> None:
    refusal = InputError(
        f"{path} is not a backup, or is damaged or cut short. Give a file that "
        "`leaderboard backup` wrote."
    )
    if not _header(path).startswith(_SQLITE_HEADER):
        raise refusal
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("SELECT version_num FROM alembic_version, blobs LIMIT 1")
            if connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise refusal
    except sqlite3.Error as error:
        raise refusal from error


@contextmanager
def _scratch_site(parent: Path | None) -> Iterator[tuple[Settings, Path]]:
    """Settings for a temporary SQLite site, and where its file will be."""
    with TemporaryDirectory(prefix=".leaderboard-", dir=parent) as folder:
        settings = Settings(home=Path(folder))
        path = sqlite_path(url_of(settings))
        assert path
        yield settings, path


@contextmanager
def _file_faults(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"{what}: {error.strerror}. Check the path and the disk.") from error


_BATCH = 500


def kept_tables() -> list[Table]:
    """Parents before children. The secret key stays behind, so that a backup cannot sign, and so
    do the answers to forms, which only that key opens.
    """
    left = (Secret.__tablename__, SentForm.__tablename__)
    return [table for table in Base.metadata.sorted_tables if table.name not in left]


def _has_rows(connection: Connection) -> bool:
    firsts = (select(literal(1)).select_from(table).limit(1) for table in kept_tables())
    return any(connection.scalar(first) for first in firsts)


def _copy_rows(source: Connection, target: Connection) -> dict[str, int]:
    """Returns the number of rows by table."""
    return {table.name: _copy_table(table, source, target) for table in kept_tables()}


def _copy_table(table: Table, source: Connection, target: Connection) -> int:
    # One row of bytes may be hundreds of megabytes, so those go one at a time.
    bulky = any(isinstance(column.type, LargeBinary) for column in table.columns)
    every_row = select(table).order_by(*table.primary_key)
    rows = source.execute(every_row.execution_options(yield_per=1 if bulky else _BATCH))
    count = 0
    for batch in rows.mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in batch])
        count += len(batch)
    if count and target.dialect.name == "postgresql":
        _continue_numbering(table, target)
    return count


def _continue_numbering(table: Table, target: Connection) -> None:
    """PostgreSQL's counter has not seen the copied ids, and would hand them out again."""
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        target.execute(select(func.setval(sequence, func.max(column))))
