"""Rate limits, counted in the database so that they hold across processes and restarts."""

import math
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select

from leaderboard.errors import QuotaError
from leaderboard.services.core.cache import digest
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Attempt


@dataclass(frozen=True)
class RateLimit:
    """At most `most` attempts with this `key` in any `minutes`."""

    key: str
    most: int
    minutes: int


def count_attempt(database: Database, what: str, *limits: RateLimit) -> list[int]:
    """Record an attempt, or refuse it. Returns what `forgive_attempt` takes."""
    attempts = [
        Attempt(key=digest(limit.key), expires_at=now() + timedelta(minutes=limit.minutes))
        for limit in limits
    ]
    # Looking first keeps a flood that is already refused away from the write lock.
    require_attempt_left(database, what, *limits)
    with database.write() as session:
        expired = select(Attempt.id).where(Attempt.expires_at < now())
        session.execute(
            delete(Attempt).where(Attempt.id.in_(expired.with_for_update(skip_locked=True)))
        )
        session.add_all(attempts)
        session.flush()
        ids = [attempt.id for attempt in attempts]
    try:
        # Counting again after the commit means that simultaneous guesses see each other.
        require_attempt_left(database, what, *limits, recorded=1)
    except QuotaError:
        forgive_attempt(database, ids)
        raise
    return ids


def forgive_attempt(database: Database, ids: list[int]) -> None:
    with database.write() as session:
        session.execute(delete(Attempt).where(Attempt.id.in_(ids)))


def require_attempt_left(
    database: Database, what: str, *limits: RateLimit, recorded: int = 0
) -> None:
    with database.read() as session:
        for limit in limits:
            count, first_expiry = session.execute(
                select(func.count(), func.min(Attempt.expires_at)).where(
                    Attempt.key == digest(limit.key), Attempt.expires_at > now()
                )
            ).one()
            if count - recorded >= limit.most:
                seconds = max(math.ceil((first_expiry - now()).total_seconds()), 1)
                wait = "a minute" if seconds <= 60 else f"{math.ceil(seconds / 60)} minutes"
                error = QuotaError(f"Too many {what}. Try again in {wait}.")
                error.retry_after = seconds
                raise error
