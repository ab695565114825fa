"""The audit log: who did what to a benchmark, when and why."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.reports.escaping import on_one_line
from leaderboard.services.core.access import Access, Viewer, open_as_organiser
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import AuditEvent

_LONGEST_REASON = 4000


@dataclass(frozen=True)
class Event:
    at: datetime
    actor: str
    action: str
    reason: str
    detail: str


@dataclass(frozen=True)
class AuditLog:
    events: list[Event]
    total: int


def record_event(
    session: Session,
    viewer: Viewer,
    benchmark_id: int,
    action: str,
    reason: str = "",
    detail: str = "",
) -> None:
    """Call this in the action's own transaction, so that neither is kept without the other."""
    if len(reason) > _LONGEST_REASON:
        raise InputError(f"The reason is too long. Use {_LONGEST_REASON} characters at most.")
    session.add(
        AuditEvent(
            benchmark_id=benchmark_id,
            actor=viewer.name,
            action=action,
            reason=on_one_line(reason),
            detail=on_one_line(detail),
        )
    )


def record_act(access: Access, action: str, detail: str, reason: str = "") -> None:
    """An event of the viewer's own, in the benchmark that they have open."""
    record_event(access.session, access.viewer, access.benchmark.id, action, reason, detail)


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason. It is kept in the benchmark's audit log.")


def read_log(
    database: Database, viewer: Viewer, benchmark: str, offset: int = 0, limit: int | None = None
) -> AuditLog:
    """Newest first."""
    with database.read() as session:
        access = open_as_organiser(session, viewer, benchmark)
        is_ours = AuditEvent.benchmark_id == access.benchmark.id
        total = session.scalar(select(func.count()).where(is_ours)) or 0
        newest = select(AuditEvent).where(is_ours).order_by(AuditEvent.id.desc())
        events = [
            Event(each.created_at, each.actor, each.action, each.reason, each.detail)
            for each in session.scalars(newest.offset(min(offset, total)).limit(limit))
        ]
        return AuditLog(events, total)
