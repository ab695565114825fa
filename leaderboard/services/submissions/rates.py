"""Checks and refused files use no quota, yet each is read. So each has a rate limit.

They are counted apart, so that no number of checks stands in the way of a submission.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from leaderboard.errors import InputError, QuotaError, UnavailableError
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.core.throttle import RateLimit, count_attempt, require_attempt_left
from leaderboard.storage.database import Database

MOST, MINUTES = 200, 15


def count_check(database: Database, viewer: Viewer, address: Address) -> None:
    if limit := _limit(database, viewer, address, "check"):
        count_attempt(database, _described("checks"), limit)


@contextmanager
def counting_refusal(database: Database, viewer: Viewer, address: Address) -> Iterator[None]:
    """Counted afterwards, so that a file which is taken costs no further write."""
    limit, what = _limit(database, viewer, address, "refusal"), _described("refused files")
    if limit:
        require_attempt_left(database, what, limit)
    try:
        yield
    except InputError:
        if limit:
            with suppress(QuotaError, UnavailableError):  # The sender needs the file's own fault.
                count_attempt(database, what, limit)
        raise


def _limit(database: Database, viewer: Viewer, address: Address, kind: str) -> RateLimit | None:
    """Organisers have none, and a stranger's file is refused unread."""
    with database.read() as session:
        role = open_benchmark(session, viewer, address.benchmark).role
    is_limited = role.is_member and not role.is_organiser
    return RateLimit(f"{kind} {viewer.user_id}", MOST, MINUTES) if is_limited else None


def _described(what: str) -> str:
    return f"{what}: an account may have {MOST} in {MINUTES} minutes"
