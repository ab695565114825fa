"""The tables. Importing this package registers every one of them on `Base.metadata`."""

from leaderboard.storage.models import benchmarks, people, site, submissions  # noqa: F401
