"""A key for all that a viewer may see of a benchmark, so that what is drawn from it can be kept.

It is made from the rows themselves, so no writer has to announce a change. Sealed rows are left
out: if they moved the key, the time that a page takes would tell of them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, and_, func, literal, or_, select, true, tuple_
from sqlalchemy.orm import joinedload

from leaderboard.services.boards.store import is_neglected
from leaderboard.services.core.access import Access, Role, Viewer, find_access
from leaderboard.services.core.phases import deadline_of, find_extension, phases_of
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

_BENCHMARKS = (
    select(Benchmark)
    .options(joinedload(Benchmark.datasets).joinedload(Dataset.splits).joinedload(Split.versions))
    .order_by(Benchmark.id)
)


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
    query = _BENCHMARKS.filter_by(name=benchmark) if benchmark else _BENCHMARKS
    with database.read() as session:
        found = session.scalars(query).unique().all()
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
            for phase in phases_of(split) or (None,)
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
        benchmark, connection = self.access.benchmark, self.access.session.connection()
        # The revision stands for all that the benchmark file declares.
        yield benchmark.id, benchmark.revision, self.access.role, self.coming, self.neglected
        yield [(phase.released_at, phase.closes_at) for phase in benchmark.phases]
        # Unlike the rows, it never returns to an earlier value. But sealed files raise it too.
        yield [split.revision for split in self.splits if split.id not in self.partly_sealed]
        stored = select(StoredBoard.split_id, StoredBoard.phase_id, StoredBoard.part)
        stored = stored.where(StoredBoard.split_id.in_([split.id for split in self.splits]))
        yield sorted(
            (split, phase or 0, part or "", self.boards.get((split, phase or 0, part)) and key)
            for split, phase, part, key in connection.execute(stored.add_columns(StoredBoard.key))
        )
        for query in self._queries():
            # The driver's own rows: decoding their times and JSON would take most of the time.
            with connection.execute(query) as result:
                yield result.cursor.fetchall()

    def _queries(self) -> Iterator[Select[*tuple[object, ...]]]:
        benchmark, role = self.access.benchmark, self.access.role
        for table in (Announcement, FrozenBoard):
            yield (
                select(table.id, table.created_at)
                .filter_by(benchmark_id=benchmark.id)
                .order_by(table.id)
            )
        yield (
            select(System.__table__, Baseline.__table__)
            .join_from(System, Baseline)
            .where(System.dataset_id.in_([dataset.id for dataset in benchmark.datasets]))
            .order_by(System.id)
        )
        is_visible = or_(
            tuple_(Submission.split_id, func.coalesce(Submission.phase_id, 0)).in_(self.open),
            # A baseline stands on the boards of all phases, and beside a team's own results.
            and_(
                Baseline.system_id.is_not(None),
                Submission.split_id.in_(self.open_splits) if not role.is_member else true(),
            ),
            System.team_id.in_([role.team_id]),
            literal(role.is_organiser),
        )
        yield (
            select(Submission.__table__, System.__table__, Team.name, Team.unofficial, Job.progress)
            .join_from(Submission, Variant)
            .join(System)
            .outerjoin(Team)
            .outerjoin(Baseline)
            .outerjoin(Job, and_(Job.kind == "score", Job.subject_id == Submission.id))
            .where(Submission.split_id.in_([split.id for split in self.splits]), is_visible)
            .order_by(Submission.id, Job.id)
        )
        phases = {phase_id for _, phase_id in self.open}
        for choice in (Extension, Selection) if benchmark.phases else ():
            is_visible = choice.phase_id.in_(phases) | choice.team_id.in_([role.team_id])
            yield select(choice.__table__).where(is_visible).order_by(*choice.__table__.columns)
