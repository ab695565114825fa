"""Creates a benchmark from a plan, or changes one: all of it or nothing."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.evaluation.board import board_frame
from leaderboard.evaluation.overall import check_scales
from leaderboard.formats.problems import counted
from leaderboard.services.benchmarks.front import unshown_images
from leaderboard.services.benchmarks.load import blaming
from leaderboard.services.benchmarks.plans import Plan
from leaderboard.services.benchmarks.prepare import (
    Blobs,
    PreparedDataset,
    PreparedSplit,
    prepare_dataset,
    read_stored,
)
from leaderboard.services.benchmarks.seals import (
    UnsealError,
    leaks_between_phases,
    read_views,
    unsealed,
)
from leaderboard.services.benchmarks.store import store_plan
from leaderboard.services.boards.frozen import protect_frozen
from leaderboard.services.boards.store import (
    RankChange,
    Ranks,
    draft_boards,
    mark_changed,
    rank_changes,
    ranks_on,
    read_ranks,
    refresh_boards,
)
from leaderboard.services.core.access import (
    Viewer,
    find_benchmark,
    open_benchmark,
    require_admin,
    require_organiser,
)
from leaderboard.services.core.address import OVERALL, TRAINING_SPLIT
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.location import find_split
from leaderboard.services.core.phases import is_late, is_open, phases_of
from leaderboard.services.core.systems import lock_datasets
from leaderboard.services.scoring.readings import store_readings
from leaderboard.services.scoring.scorer import SplitScorer, store_rows
from leaderboard.services.scoring.snapshot import read_snapshot
from leaderboard.storage.blobs import pack_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Benchmark, Phase, Split
from leaderboard.storage.models.submissions import Baseline, StoredResult, Submission, Variant

_ATTEMPTS = 5
_ALL_OPEN = datetime.max.replace(tzinfo=UTC)  # A time by which every phase has opened.


class StaleError(ConflictError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Someone changed {name} in the meantime. Look again, then try again.")


@dataclass(frozen=True)
class Outcome:
    benchmark: str
    created: bool
    revision: int  # Of the benchmark before these changes.
    changes: list[str]
    notices: list[str]
    rank_changes: list[RankChange] = field(default_factory=list)
    unsealed: list[str] = field(default_factory=list)  # What it shows, and to whom.
    warnings: list[str] = field(default_factory=list)  # What may well be a slip.


class _PreviewOnlyError(Exception):
    """Undoes a preview's transaction."""


def preview_plan(
    database: Database, viewer: Viewer, plan: Plan, correction: str | None = None
) -> Outcome:
    """The very steps of applying it, undone at the end, so that the two cannot disagree."""
    prepared = _prepare(database, viewer, plan, correction)
    before = read_ranks(database, prepared.rescored)
    with suppress(_PreviewOnlyError), database.write() as session:
        outcome, _ = _store(session, viewer, prepared, reason="", unseal=True)
        splits = [session.get_one(Split, split_id) for split_id in prepared.rescored]
        snapshots = {(s.dataset.name, s.name): read_snapshot(session, s) for s in splits}
        phases = {phase.id: phase.name for split in splits for phase in phases_of(split)}
        raise _PreviewOnlyError
    after: Ranks = {}
    for place, snapshot in snapshots.items():
        scorer = prepared.rescored[snapshot.split_id]
        for new in draft_boards(scorer, snapshot, results=set(), boards=set()).new:
            after |= ranks_on(new, *place, phases[new.phase_id] if new.phase_id else None)
    return replace(outcome, rank_changes=rank_changes(before, after))


def apply_plan(
    database: Database,
    viewer: Viewer,
    plan: Plan,
    correction: str | None = None,
    reason: str = "",
    revision: int | None = None,
    unseal: bool = False,
) -> Outcome:
    """`correction` is the reason why changed gold may replace the old.

    `revision` is that of a preview: the plan is refused if the benchmark has changed since.
    Without `unseal`, so is one that would show anyone what is sealed for them.
    """
    if revision is None:
        return apply_afresh(database, viewer, lambda: plan, correction, reason, unseal)
    return _apply(database, viewer, replace(plan, revision=revision), correction, reason, unseal)


def apply_afresh(
    database: Database,
    viewer: Viewer,
    make_plan: Callable[[], Plan],
    correction: str | None,
    reason: str,
    unseal: bool = False,
) -> Outcome:
    """Starts over where another got in first, as when every job of a sweep begins with `add`."""

    for _ in range(_ATTEMPTS - 1):
        with suppress(StaleError):
            return _apply(database, viewer, make_plan(), correction, reason, unseal)
    return _apply(database, viewer, make_plan(), correction, reason, unseal)


@dataclass(frozen=True)
class _Prepared:
    plan: Plan
    revision: int
    datasets: list[PreparedDataset]
    blobs: Blobs

    @property
    def splits(self) -> list[PreparedSplit]:
        return [split for dataset in self.datasets for split in dataset.splits]

    @property
    def rescored(self) -> dict[int, SplitScorer]:
        """The splits whose stored files were scored anew, by id."""
        return {split.rescored_id: split.scorer for split in self.splits if split.rescored_id}


def _prepare(database: Database, viewer: Viewer, plan: Plan, correction: str | None) -> _Prepared:
    with database.read() as session:
        benchmark = find_benchmark(session, plan.name)
        _authorise(session, viewer, benchmark)
        names = {dataset.name for dataset in plan.datasets}
        known = benchmark.datasets if benchmark else []
        stored = {each.name: read_stored(session, each) for each in known if each.name in names}
    overall = plan.frame.overall if plan.frame else benchmark.overall if benchmark else {}
    for name in names & {OVERALL, *overall}:
        raise InputError(f"The name {name!r} is kept for the overall board. Rename the dataset.")
    blobs = {file: pack_blob(file.data, file.name) for file in plan.files}
    datasets = []
    for dataset in plan.datasets:
        with blaming(f"dataset {dataset.name}"):
            old = stored.get(dataset.name, {})
            datasets.append(prepare_dataset(database, dataset, old, blobs, correction))
    scorers = {each.plan.name: each.splits[0].scorer for each in datasets}
    for name, board in overall.items() if plan.frame else ():
        frames = {d: board_frame(scorers[d].evaluation().test_set) for d in board["datasets"]}
        with blaming(name):
            check_scales(frames, zero=board["absent"] == "zero")
    return _Prepared(plan, benchmark.revision if benchmark else 0, datasets, blobs)


def _authorise(session: Session, viewer: Viewer, benchmark: Benchmark | None) -> None:
    if benchmark is None:
        require_admin(viewer)
    else:
        require_organiser(session, viewer, benchmark.id)


def _apply(
    database: Database,
    viewer: Viewer,
    plan: Plan,
    correction: str | None,
    reason: str,
    unseal: bool,
) -> Outcome:
    prepared = _prepare(database, viewer, plan, correction)
    if plan.revision not in (None, prepared.revision):
        raise StaleError(plan.name)
    before = read_ranks(database, prepared.rescored)
    with database.write() as session:
        outcome, split_ids = _store(session, viewer, prepared, reason, unseal)
    refresh_boards(database, split_ids)
    if moves := rank_changes(before, read_ranks(database, prepared.rescored)):
        _record_moves(database, viewer, outcome.benchmark, moves)
    return replace(outcome, rank_changes=moves)


def _record_moves(database: Database, viewer: Viewer, name: str, moves: list[RankChange]) -> None:
    """An event of its own, as the new ranks are known only once the change has been committed."""
    with database.write() as session:
        benchmark_id = session.scalars(select(Benchmark.id).filter_by(name=name)).one()
        detail = "; ".join(move.describe() for move in moves) + "."
        record_event(session, viewer, benchmark_id, "rank changes", detail=detail)


def _store(
    session: Session, viewer: Viewer, prepared: _Prepared, reason: str, unseal: bool
) -> tuple[Outcome, list[int]]:
    """Also returns the splits whose boards are due."""
    plan, at = prepared.plan, now()
    benchmark = _lock_benchmark(session, viewer, plan.name, prepared.revision)
    views = {moment: read_views(session, benchmark, moment) for moment in (at, _ALL_OPEN)}
    deadlines = {phase.name: phase.closes_at for phase in benchmark.phases}
    known_leaks = leaks_between_phases(benchmark)
    changes = store_plan(session, benchmark, plan.frame, prepared.datasets, prepared.blobs)
    notices = [notice for dataset in prepared.datasets for notice in dataset.notices]
    notices += unshown_images(plan.frame) if plan.frame else []
    warnings = [leak for leak in leaks_between_phases(benchmark) if leak not in known_leaks]
    outcome = Outcome(
        plan.name, benchmark.revision == 0, prepared.revision, changes, notices, warnings=warnings
    )
    splits = benchmark.splits
    if changes and not outcome.created:
        moves = {
            f"{d.plan.name}/{s.plan.name}": s.moves for d in prepared.datasets for s in d.splits
        }
        shown, in_time = (
            unsealed(before, read_views(session, benchmark, moment), moves)
            for moment, before in views.items()
        )
        if shown and not unseal:
            raise UnsealError(shown)
        warnings += [f"Once its phase opens, this shows {e}." for e in in_time if e not in shown]
        for phase in benchmark.phases:
            if deadlines.get(phase.name, phase.closes_at) != phase.closes_at:
                warnings += _after_moving(session, phase, deadlines[phase.name], at)
        outcome = replace(outcome, unsealed=shown, warnings=warnings)
    if changes:
        protect_frozen(open_benchmark(session, viewer, plan.name))
        benchmark.revision += 1
        mark_changed(session, splits)
        _store_results(session, benchmark, prepared.datasets)
        logged = [*changes, *(f"unsealed {each}" for each in outcome.unsealed)]
        _record(session, viewer, benchmark, prepared, logged, reason)
        notices += _entries_outside_phases(session, benchmark) + _gold_handed_out(benchmark)
    due = [split.id for split in splits if changes or split.ranked_revision != split.revision]
    return outcome, due


def _after_moving(
    session: Session, phase: Phase, old: datetime | None, at: datetime
) -> Iterator[str]:
    """What is amiss with a phase whose deadline was `old`."""
    if phase.released_at and is_open(phase, at) and old and old <= at:
        yield (
            f"The phase {phase.name} is released, and this opens it again: teams can submit with "
            "its results in view. For further entries, add a later phase."
        )
    if phase.closes_at and (old is None or phase.closes_at < old):
        files = select(Submission).filter_by(phase_id=phase.id, withdrawn_at=None)
        after = session.scalars(files.where(Submission.received_at >= phase.closes_at))
        if late := sum(is_late(session, file) for file in after.all()):
            yield (
                f"The new deadline of {phase.name} is before {counted(late, 'received file')}. "
                "Such files stay on the board, marked as after the deadline."
            )


def _lock_benchmark(session: Session, viewer: Viewer, name: str, revision: int) -> Benchmark:
    benchmark = session.scalar(
        select(Benchmark).filter_by(name=name).with_for_update(key_share=True)
    )
    _authorise(session, viewer, benchmark)
    if benchmark is None:
        benchmark = Benchmark(name=name, title=name)
        session.add(benchmark)
        try:
            session.flush()
        except IntegrityError:
            raise StaleError(name) from None
    if benchmark.revision != revision:
        raise StaleError(name)
    lock_datasets(session, *(dataset.id for dataset in benchmark.datasets))
    return benchmark


def _store_results(session: Session, benchmark: Benchmark, datasets: list[PreparedDataset]) -> None:
    stored = {dataset.name: dataset for dataset in benchmark.datasets}
    for dataset in datasets:
        for split in dataset.splits:
            split_id = find_split(stored[dataset.plan.name], split.plan.name).id
            store_rows(session, StoredResult, split_id, split.scorer.results)
            store_readings(session, split.scorer.readings)


def _record(
    session: Session,
    viewer: Viewer,
    benchmark: Benchmark,
    prepared: _Prepared,
    changes: list[str],
    reason: str,
) -> None:
    corrections = [
        s.version.correction for s in prepared.splits if s.change and s.version.correction
    ]
    action = "create" if prepared.revision == 0 else "correct gold" if corrections else "change"
    why = "; ".join(dict.fromkeys(filter(None, [reason, *corrections])))
    record_event(session, viewer, benchmark.id, action, why, "; ".join(changes) + ".")


def _entries_outside_phases(session: Session, benchmark: Benchmark) -> list[str]:
    entries = select(Submission.id).filter_by(phase_id=None, curve=None).join(Variant)
    entries = entries.where(Variant.system_id.not_in(select(Baseline.system_id))).limit(1)
    return [
        f"{split.dataset.name}/{split.name} has entries from before it had phases. They are kept, "
        "but stand on no phase's board."
        for split in benchmark.splits
        if phases_of(split) and session.scalar(entries.where(Submission.split_id == split.id))
    ]


def _gold_handed_out(benchmark: Benchmark) -> list[str]:
    """Training data is meant to be; the gold of any other hidden split most likely is not."""
    return [
        f"The download {download.name} is the hidden gold of {split.dataset.name}/{split.name}, "
        f"and hands it out to {download.access}. If that is not meant, remove it from the "
        "downloads."
        for split in benchmark.splits
        if split.gold_access == "organisers" and split.name != TRAINING_SPLIT
        for download in benchmark.downloads
        if download.blob in split.gold.answer_blobs
    ]
