"""The database that the environment names, for the commands that work on one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leaderboard.storage.database import Database


def open_database(create: bool = False) -> "Database":
    """Imports late, since `--help` and `compare` should not wait for SQLAlchemy."""
    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database

    return Database.open(Settings.from_environment(), create=create)
