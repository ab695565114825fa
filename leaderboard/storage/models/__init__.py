"""The tables. Importing this package registers every one of them on `Base.metadata`."""

from leaderboard.storage.models import (  # noqa: F401
    benchmarks,
    jobs,
    organisers,
    people,
    results,
    site,
    submissions,
)
