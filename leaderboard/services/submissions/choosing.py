"""A team's say over its board: withdrawing a file, and selecting the row that stands for it."""

from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, ForbiddenError
from leaderboard.services.boards.standings import mark_changed, refresh_standings
from leaderboard.services.core.access import Viewer, require_user
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.phases import find_extension, is_open
from leaderboard.services.core.systems import lock_dataset
from leaderboard.services.core.visibility import Access
from leaderboard.services.submissions.eligibility import ClosedError
from leaderboard.services.submissions.listing import open_submission
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import Selection, Submission


def withdraw_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """The file is kept and still counts against the quota. One that it superseded stands again."""
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        if submission.withdrawn_at is None:
            submission.withdrawn_at = access.at
            _record(access, submission, "withdraw", reason)
        changed = mark_changed(session, [submission.split])
    refresh_standings(database, changed)


def select_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """Let the submission's row, with all its runs, stand for its team."""
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        phase, system = submission.phase, submission.variant.system
        if phase is None or phase.counts != "selected" or system.team_id is None:
            raise ConflictError("Teams do not select here: the phase decides which system counts.")
        if submission.withdrawn_at or submission.status == "failed" or submission.curve:
            raise ConflictError(f"Submission {submission.id} makes no row. Select another one.")
        selection = Selection(
            phase_id=phase.id,
            dataset_id=system.dataset_id,
            team_id=system.team_id,
            variant_id=submission.variant_id,
        )
        session.merge(selection)
        _record(access, submission, "select", reason)
        changed = mark_changed(session, [submission.split])
    refresh_standings(database, changed)


def _open_for_change(
    session: Session, viewer: Viewer, submission_id: int
) -> tuple[Access, Submission]:
    """After the deadline only organisers may, or a team could choose with hindsight."""
    access, submission = open_submission(session, viewer, submission_id)
    phase, system = submission.phase, submission.variant.system
    lock_dataset(session, system.dataset_id)
    if access.role.is_organiser:
        return access, submission
    require_user(viewer)
    if not access.owns(system) or system.baseline:
        raise ForbiddenError("Only its team and the organisers may change an entry.")
    if phase and not is_open(phase, access.at, find_extension(session, phase, system.team_id)):
        raise ClosedError(f"The phase {phase.name} has closed. Ask an organiser to do this.")
    return access, submission


def _record(access: Access, submission: Submission, action: str, reason: str) -> None:
    detail = f"Submission {submission.id}: {submission.variant.system.name}."
    record_event(access.session, access.viewer, access.benchmark.id, action, reason, detail)
