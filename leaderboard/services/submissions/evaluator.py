"""The job that scores a submission. Its result, its status and its board are stored together."""

from datetime import datetime
from functools import partial

from sqlalchemy import update
from sqlalchemy.orm import Session

from leaderboard.services.boards.standings import rank_split
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.queue.jobs import Claim, Handler, finishing
from leaderboard.services.queue.running import complete_job
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.listing import get_submission
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database
from leaderboard.storage.models.jobs import Job
from leaderboard.storage.models.submissions import Submission


def submit_and_score(
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
    received_at: datetime | None = None,
) -> SubmissionData:
    """Admit a file and run its job in this process."""
    receipt = admit_submission(database, viewer, address, upload, received_at)
    if receipt.job_id is not None:
        complete_job(database, receipt.job_id)
    return {**get_submission(database, viewer, receipt.id), "retry": receipt.retry}


def _score(database: Database, claim: Claim) -> None:
    with database.read() as session:
        split_id = session.get_one(Submission, claim.subject_id).split_id
    rank_split(database, split_id, partial(finishing, database, claim), scoring=claim.subject_id)


def _follow(session: Session, job: Job) -> None:
    """A failed submission no longer counts against its team's quota."""
    error = job.reason if job.status == "failed" else None
    following = update(Submission).filter_by(id=job.subject_id)
    session.execute(following.values(status=job.status, error=error))


SCORE = Handler(run=_score, follow=_follow)
