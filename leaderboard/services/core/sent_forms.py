"""Forms that were sent and their answers, in the database so that all web processes agree."""

from datetime import timedelta

from sqlalchemy import delete, or_, select, update
from sqlalchemy.exc import IntegrityError

from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.site import SentForm

# After this long, whoever began to act on a form is taken to have died.
_LEASE = timedelta(minutes=15)


def find_form(database: Database, key: str) -> SentForm | None:
    with database.read() as session:
        return session.scalar(
            select(SentForm).filter_by(key=key).where(SentForm.expires_at >= now())
        )


def claim_form(database: Database, key: str, browser: str) -> bool:
    """Whether the caller is the one to act on it. That ends what lasted until the next form."""
    is_earlier = (SentForm.last_of == browser) & (SentForm.key != key)
    ended = select(SentForm.key).where(or_(SentForm.expires_at < now(), is_earlier))
    try:
        with database.write() as session:
            session.execute(
                delete(SentForm).where(SentForm.key.in_(ended.with_for_update(skip_locked=True)))
            )
            session.add(SentForm(key=key, expires_at=now() + _LEASE))
    except IntegrityError:
        return False
    return True


def keep_answer(
    database: Database, key: str, answer: bytes, lifetime: timedelta, last_of: str | None
) -> None:
    kept = update(SentForm).values(answer=answer, expires_at=now() + lifetime, last_of=last_of)
    with database.write() as session:
        session.execute(kept.filter_by(key=key))


def release_form(database: Database, key: str) -> None:
    with database.write() as session:
        session.execute(delete(SentForm).filter_by(key=key))
