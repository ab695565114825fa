"""A key for all that a viewer may see of a benchmark, so that what is drawn from it can be kept.

It is made from the rows themselves, so no writer has to announce a change. Sealed rows are left
out: if they moved the key, the time that a page takes would tell of them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Boolean, bindparam, func, select, tuple_
from sqlalchemy.orm import joinedload

from leaderboard.services.boards.store import is_neglected
from leaderboard.services.core.access import Access, Role, Viewer, find_access
from leaderboard.services.core.phases import board_phases, deadline_of, find_extension
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import (
    Announcement,
    Benchmark,
    Dataset,
    Extension,
    FrozenBoard,
    Split,
)
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.site import Job
from leaderboard.storage.models.submissions import (
    Baseline,
    Selection,
    StoredBoard,
    Submission,
    System,
    Variant,
)

# Built once: that takes longer than running them.
_BENCHMARKS = (
    select(Benchmark)
    .options(joinedload(Benchmark.datasets).joinedload(Dataset.splits).joinedload(Split.versions))
    .order_by(Benchmark.id)
)
_BENCHMARK = _BENCHMARKS.where(Benchmark.name == bindparam("name"))
_STORED_BOARDS = (
    select(StoredBoard.split_id, StoredBoard.phase_id, StoredBoard.part, StoredBoard.key)
    .where(StoredBoard.split_id.in_(bindparam("splits")))
    .order_by(StoredBoard.split_id, StoredBoard.phase_id, StoredBoard.part)
)
_NEWS = [
    select(each.id, each.created_at)
    .where(each.benchmark_id == bindparam("benchmark"))
    .order_by(each.id)
    for each in (Announcement, FrozenBoard)
]
_BASELINES = (
    select(System.__table__, Baseline.__table__)
    .join_from(System, Baseline)
    .join(Dataset)
    .where(Dataset.benchmark_id == bindparam("benchmark"))
    .order_by(System.id)
)
_SUBMISSIONS = (
    select(Submission.__table__, System.__table__, Team.name, Team.unofficial, Job.progress)
    .join_from(Submission, Variant)
    .join(System)
    .outerjoin(Team)
    .outerjoin(Baseline)
    .outerjoin(Job, (Job.kind == "score") & (Job.subject_id == Submission.id))
    .where(Submission.split_id.in_(bindparam("splits")))
    .where(
        tuple_(Submission.split_id, func.coalesce(Submission.phase_id, 0)).in_(bindparam("open"))
        | (Baseline.system_id.is_not(None) & Submission.split_id.in_(bindparam("baselines_of")))
        | (System.team_id == bindparam("team"))
        | bindparam("is_organiser", type_=Boolean)
    )
    .order_by(Submission.id, Job.id)
)
_CHOICES = [
    select(each.__table__)
    .where(each.phase_id.in_(bindparam("open_phases")) | (each.team_id == bindparam("team")))
    .order_by(*each.__table__.columns)
    for each in (Extension, Selection)
]


@dataclass(frozen=True)
class VisibleState:
    key: str
    roles: tuple[Role, ...]  # In each benchmark that the viewer may see.
    until: datetime | None  # When the clock changes it, as a phase opens or closes.
    # False while a team's own results wait for a sealed board, whose arrival will not move the key.
    is_settled: bool
    overall_boards: frozenset[str]
    is_neglected: bool  # Reading a board may mean scoring it again.


def read_state(database: Database, viewer: Viewer, benchmark: str | None) -> VisibleState:
    """Of one benchmark, or of all."""
    query = _BENCHMARK if benchmark else _BENCHMARKS
    with database.read() as session:
        found = session.scalars(query, {"name": benchmark}).unique().all()
        sights = [
            _Sight(access) for each in found if (access := find_access(session, viewer, each))
        ]
        key = hashlib.sha256()
        for sight in sights:
            key.update(repr(list(sight.facts())).encode())
        return VisibleState(
            key.hexdigest(),
            tuple(sight.access.role for sight in sights),
            min((moment for sight in sights for moment in sight.coming), default=None),
            all(sight.is_settled for sight in sights),
            frozenset(name for sight in sights for name in sight.access.benchmark.overall),
            any(sight.neglected for sight in sights),
        )


class _Sight:
    def __init__(self, access: Access) -> None:
        self.access, benchmark, role = access, access.benchmark, access.role
        self.splits = benchmark.splits
        # By split, phase and part. The phase 0 stands for none.
        self.boards = {
            (split.id, phase.id if phase else 0, part): access.feedback(split, phase, part)
            == "board"
            for split in self.splits
            for phase in board_phases(split)
            for part in split.gold.parts or (None,)
        }
        self.open = {place[:2] for place, is_open in self.boards.items() if is_open}
        self.open_splits = {split_id for split_id, _ in self.open}
        self.neglected = [s.id for s in self.splits if s.id in self.open_splits and is_neglected(s)]
        moments = (
            moment
            for phase in benchmark.phases
            for extension in [find_extension(access.session, phase, role.team_id)]
            for moment in (phase.opens_at, phase.closes_at, deadline_of(phase, extension))
        )
        self.coming = [moment for moment in moments if moment and moment > access.at]
        self.partly_sealed = {place[0] for place in self.boards if place[:2] not in self.open}
        self.is_settled = not role.is_member or all(
            split.ranked_revision == split.revision
            for split in self.splits
            if split.id in self.partly_sealed
        )

    def facts(self) -> Iterator[object]:
        benchmark, role = self.access.benchmark, self.access.role
        connection = self.access.session.connection()
        # The revision stands for all that the benchmark file declares.
        yield benchmark.id, benchmark.revision, role, self.coming, self.neglected
        yield [(phase.released_at, phase.closes_at) for phase in benchmark.phases]
        # Unlike the rows, it never returns to an earlier value. But sealed files raise it too.
        yield [split.revision for split in self.splits if split.id not in self.partly_sealed]
        given = {
            "benchmark": benchmark.id,
            "splits": [split.id for split in self.splits],
            "open": sorted(self.open),
            "open_phases": sorted({phase_id for _, phase_id in self.open}),
            # A team's own results stand beside the baselines, even where the board is sealed.
            "baselines_of": [
                s.id for s in self.splits if s.id in self.open_splits or role.is_member
            ],
            "team": role.team_id or 0,
            "is_organiser": role.is_organiser,
        }
        yield [
            (split, phase, part, self.boards.get((split, phase or 0, part)) and key)
            for split, phase, part, key in connection.execute(_STORED_BOARDS, given)
        ]
        for query in (*_NEWS, _BASELINES, _SUBMISSIONS, *(_CHOICES if benchmark.phases else ())):
            # The driver's own rows: decoding their times and JSON would take most of the time.
            with connection.execute(query, given) as result:
                yield result.cursor.fetchall()
