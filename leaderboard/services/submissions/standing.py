"""Which files stand for a team, as far as a viewer may know.

`boards.builder.counting` decides. This reads its decision off the stored board, so that no page can
say one thing while the board does another.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, joinedload

from leaderboard.services.boards.builder import current
from leaderboard.services.boards.store import mark_changed
from leaderboard.services.core.access import Access
from leaderboard.services.core.fields import track_among
from leaderboard.services.core.phases import carried_into
from leaderboard.services.scoring.snapshot import read_scored_files
from leaderboard.storage.models.benchmarks import Phase
from leaderboard.storage.models.submissions import Submission, System, Variant


@dataclass(frozen=True)
class Standing:
    candidates: list[Submission]  # The current files of the team's official entries.
    files: list[Submission] | None  # Those on the board. None where that would reveal a score.

    def includes(self, submission: Submission) -> bool | None:
        if submission not in self.candidates:
            return False
        return None if self.files is None else submission in self.files


@dataclass(frozen=True)
class Standings:
    """Reads each team's standing once, however many of its files are listed."""

    access: Access
    _known: dict[object, Standing] = field(default_factory=dict)

    def beside(self, submission: Submission) -> Standing | None:
        """That of the file's team in its phase and track. None without one, and for outsiders."""
        system = submission.variant.system
        if not (submission.phase and system.team_id and self.access.answers_for(system)):
            return None
        key = submission.split_id, submission.phase_id, system.team_id, self._track(submission)
        if key not in self._known:
            self._known[key] = self._read(submission, submission.phase)
        return self._known[key]

    def _track(self, submission: Submission) -> str | None:
        return track_among(self.access.benchmark.fields, submission.variant.system.fields)

    def _read(self, submission: Submission, phase: Phase) -> Standing:
        access, split, track = self.access, submission.split, self._track(submission)
        phases = [phase, *carried_into(split, phase)]
        query = (
            select(Submission)
            .join(Variant)
            .join(System)
            .where(Submission.split_id == split.id, Submission.phase_id.in_(p.id for p in phases))
            .where(System.team_id == submission.variant.system.team_id, Submission.curve.is_(None))
            .where(~System.hidden, ~System.unofficial, ~System.baseline.has())
            .options(joinedload(Submission.variant).joinedload(Variant.system))
        )
        entries = {
            each.id: each for each in access.session.scalars(query) if self._track(each) == track
        }
        rows = defaultdict(list)
        row_ids = {each.variant_id for each in entries.values()}
        for each in read_scored_files(access.session, split, rows=row_ids):
            if each.id in entries:
                rows[each.row_id].append(each)
        candidates = [
            entries[each.id] for row in rows.values() for each in current(row) if not each.hidden
        ]
        is_secret = (
            any(each.counts == "best" for each in phases)
            and access.feedback(split, phase) in ("none", "ladder")
            and len({each.variant_id for each in candidates}) > 1
        )
        on_board = [
            each
            for each in candidates
            if access.stands(each, phase) and access.counts(each, each.phase)
        ]
        return Standing(candidates, None if is_secret else on_board)


def make_last(session: Session, submission: Submission, at: datetime) -> list[int]:
    """Let a file count as sent `at` this time. Returns the splits whose boards that changes."""
    is_overtaken = exists().where(
        Submission.variant_id == Variant.id,
        Variant.system_id == System.id,
        System.team_id == submission.variant.system.team_id,
        Submission.split_id == submission.split_id,
        Submission.phase_id == submission.phase_id,
        Submission.sent_at > submission.sent_at,
    )
    if at <= submission.sent_at or not session.scalar(select(is_overtaken)):
        return []
    submission.resent_at = at
    session.flush()
    return mark_changed(session, [submission.split])
