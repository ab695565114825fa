"""The one store, and the two kinds of transaction on it."""

import math
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from threading import Lock
from typing import Self

from sqlalchemy import PoolProxiedConnection, exc, text
from sqlalchemy.orm import Session

from leaderboard.errors import NotFoundError, UnavailableError
from leaderboard.settings import Settings
from leaderboard.storage.engines import (
    DatabaseFullError,
    explaining_faults,
    for_reading,
    make_engine,
    sqlite_path,
    url_of,
)
from leaderboard.storage.models.site import Secret
from leaderboard.storage.upgrades import upgrade

_LEAST_FREE_BYTES = 1_000_000
_FULL_SECONDS = 60


class Database:
    def __init__(self, settings: Settings) -> None:
        """Connects only on first use, and checks nothing. `open` is the usual way in."""
        self.settings = settings
        self.engine = make_engine(url_of(settings))
        self._reader = for_reading(self.engine)
        self._full_until = -math.inf
        self._shared: ContextVar[Session | None] = ContextVar("shared", default=None)
        self._watching = Lock()
        self._watcher: tuple[str, PoolProxiedConnection] | None = None

    @classmethod
    def open(cls, settings: Settings, *, create: bool = True) -> Self:
        """The database, created or upgraded if need be."""
        database = cls(settings)
        path = sqlite_path(database.engine.url)
        if path and not path.exists():
            if not create:
                raise NotFoundError(
                    f"There is no data in {path.parent}. Start with `leaderboard add`, "
                    "or set LEADERBOARD_HOME to the folder that has it."
                )
            _create_private_file(path)
        database._upgrade()
        return database

    def _upgrade(self) -> None:
        try:
            upgrade(self.engine)
        except UnavailableError as error:
            # Whoever opens the database is its operator, and may hear what a visitor may not.
            place = sqlite_path(self.engine.url) or "LEADERBOARD_DATABASE_URL"
            detail = str(getattr(error.__cause__, "orig", error.__cause__)).partition("\n")[0]
            raise UnavailableError(f"{error} ({place}: {detail})") from error
        finally:
            # A server may fork next, and a connection must not be shared by two processes.
            self.close()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view that blocks nobody. Nothing done in it is kept."""
        shared = self._shared.get()
        opened = nullcontext(shared) if shared else Session(self._reader, autoflush=False)
        with explaining_faults(), opened as session:
            yield session

    @contextmanager
    def one_read(self) -> Iterator[None]:
        """Within it, this thread's reads share a moment and what they load, until it writes."""
        with self.read() as session:
            token = self._shared.set(session)
            try:
                yield
            finally:
                self._shared.reset(token)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """All or nothing. Keep it short, since SQLite has one writer at a time.

        PostgreSQL has many: lock the row that a decision rests on, with `with_for_update()`.
        """
        if shared := self._shared.get():
            shared.close()  # Its next read begins anew.
        session = Session(self.engine, expire_on_commit=False)
        try:
            with explaining_faults(), session, session.begin():
                yield session
        except DatabaseFullError:
            self._full_until = time.monotonic() + _FULL_SECONDS
            raise

    def is_full(self) -> bool:
        """Whether uploads lack room. PostgreSQL's disk is known only by the writes it refuses."""
        try:
            # An upload passes through the temporary folder.
            places = (sqlite_path(self.engine.url), tempfile.gettempdir())
            free = min(shutil.disk_usage(place).free for place in places if place)
        except OSError:
            return True
        return free < _LEAST_FREE_BYTES or time.monotonic() < self._full_until

    def version(self) -> object:
        """Cheap, and another value once any process has committed anything."""
        if not sqlite_path(self.engine.url):
            with self.read() as session:
                return session.scalar(text("SELECT txid_current_snapshot()::text"))
        # SQLite counts the commits of other connections, so one is kept that makes none.
        with explaining_faults(), self._watching:
            self._watcher = self._watcher or (secrets.token_hex(), self.engine.raw_connection())
            name, connection = self._watcher
            return name, connection.execute("PRAGMA data_version").fetchone()

    def secret_key(self) -> str:
        """Signs cookies. Kept in the database, so that all web processes agree on it."""
        if self.settings.secret_key:
            return self.settings.secret_key
        try:
            with self.write() as session:
                secret = session.get(Secret, "key") or Secret(name="key", value=secrets.token_hex())
                session.add(secret)
        except exc.IntegrityError:
            # Another process started at the same moment, and its key stands.
            return self.secret_key()
        return secret.value

    def close(self) -> None:
        with self._watching:
            if self._watcher:
                self._watcher[1].close()
            self._watcher = None
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _create_private_file(path: Path) -> None:
    """It will hold hidden gold and the secret key. SQLite gives its side files the same mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        raise UnavailableError(
            f"Cannot create {path}: {error.strerror}. Set LEADERBOARD_HOME to a writable folder."
        ) from error
