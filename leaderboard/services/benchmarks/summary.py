"""Benchmarks, with their datasets, phases and boards, as one viewer may see them."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from datetime import datetime

from sqlalchemy import select

from leaderboard.evaluation.schema import Averaging
from leaderboard.services.benchmarks.plans import PhasePlan
from leaderboard.services.core.access import (
    Access,
    Feedback,
    Role,
    Viewer,
    open_benchmark,
    open_benchmarks,
)
from leaderboard.services.core.address import OVERALL, TRAINING_SPLIT, Address
from leaderboard.services.core.fields import SystemField, tracks_of
from leaderboard.services.core.location import usual_split
from leaderboard.services.core.phases import State, board_phases, state_of
from leaderboard.services.scoring.config import ScoringConfig
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Dataset, Phase, Split
from leaderboard.storage.models.submissions import StoredBoard
from leaderboard.tasks.registry import get_task


@dataclass(frozen=True)
class BoardInfo:
    split: str
    phase: str | None
    part: str | None
    feedback: Feedback  # For this viewer.


@dataclass(frozen=True)
class SplitInfo:
    name: str
    items: int
    gold_access: str
    gold_version: int
    boards: list[BoardInfo]


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    title: str
    description: str
    task: str
    metrics: list[str]
    splits: list[SplitInfo]
    usual_split: str  # The one to show this viewer, where none is named.
    file: str | None


@dataclass(frozen=True)
class PhaseInfo(PhasePlan):
    state: State
    released_at: datetime | None


@dataclass(frozen=True)
class BenchmarkInfo:
    name: str
    title: str
    description: str
    terms: str
    visibility: str
    sign_up: str
    overall: list[str]  # The datasets of the board that has this name.
    overall_boards: dict[str, Averaging]
    role: Role
    datasets: list[DatasetInfo]
    phases: list[PhaseInfo]
    fields: list[SystemField]

    @property
    def tracks(self) -> list[str]:
        return tracks_of(self.fields)

    @property
    def has_many_datasets(self) -> bool:
        """Too many for a page to give each a card or a link of its own."""
        return len(self.datasets) > 8


@dataclass(frozen=True)
class SplitData:
    name: str
    items: int
    gold_access: str
    gold_version: int
    corrections: list[tuple[int, str, datetime]]  # Version, reason and time.
    # These follow `gold_access`: even a fingerprint would confirm a guess at the gold.
    fingerprint: str | None = None
    distribution: dict[str, int] | None = None


@dataclass(frozen=True)
class DataInfo:
    dataset: DatasetInfo
    labels: list[str]
    splits: list[SplitData]


def list_benchmarks(database: Database, viewer: Viewer) -> list[BenchmarkInfo]:
    with database.read() as session:
        return [_benchmark_info(access) for access in open_benchmarks(session, viewer)]


def describe_benchmark(database: Database, viewer: Viewer, name: str) -> BenchmarkInfo:
    with database.read() as session:
        return _benchmark_info(open_benchmark(session, viewer, name))


def describe_data(database: Database, viewer: Viewer, address: Address) -> DataInfo:
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        dataset = access.dataset(address.dataset)
        info = _dataset_info(access, dataset)
        splits = [_split_data(access, split) for split in dataset.splits]
        configs = {
            split.name: ScoringConfig.of(split)
            for split in dataset.splits
            if access.sees_gold(split)
        }
        labels = dict.fromkeys(label for split in dataset.splits for label in split.gold.labels)

    def with_distribution(split: SplitData) -> SplitData:
        if split.name not in configs:
            return split
        gold = SplitScorer(database, configs[split.name]).gold(configs[split.name].gold)
        return replace(split, distribution=get_task(info.task).distribution(gold))

    return DataInfo(info, list(labels), [with_distribution(split) for split in splits])


def _benchmark_info(access: Access) -> BenchmarkInfo:
    benchmark = access.benchmark
    return BenchmarkInfo(
        name=benchmark.name,
        title=benchmark.title,
        description=benchmark.description,
        terms=benchmark.terms,
        visibility=benchmark.visibility,
        sign_up=benchmark.sign_up,
        overall=benchmark.overall.get(OVERALL, {}).get("datasets", []),
        overall_boards=benchmark.overall,
        role=access.role,
        fields=benchmark.fields,
        datasets=[_dataset_info(access, dataset) for dataset in benchmark.datasets],
        phases=[_phase_info(phase, access.at) for phase in benchmark.phases],
    )


def _dataset_info(access: Access, dataset: Dataset) -> DatasetInfo:
    splits = [
        SplitInfo(s.name, s.gold.items, s.gold_access, s.gold.number, _boards(access, s))
        for s in dataset.splits
    ]
    task, metrics = dataset.design["task"], dataset.design["metrics"]
    return DatasetInfo(
        dataset.name,
        dataset.title,
        dataset.description,
        task,
        metrics,
        splits,
        usual_split(access, dataset),
        dataset.file,
    )


def _boards(access: Access, split: Split) -> list[BoardInfo]:
    has_board = select(StoredBoard.id).filter_by(split_id=split.id).limit(1)
    if split.name == TRAINING_SPLIT and not access.session.scalar(has_board):
        return []
    parts: list[str | None] = [*split.gold.parts] or [None]
    return [
        BoardInfo(
            split.name, phase.name if phase else None, part, access.feedback(split, phase, part)
        )
        for phase in board_phases(split)
        for part in parts
    ]


def _phase_info(phase: Phase, at: datetime) -> PhaseInfo:
    planned = {each.name: getattr(phase, each.name) for each in fields(PhasePlan)}
    return PhaseInfo(**planned, state=state_of(phase, at), released_at=phase.released_at)


def _split_data(access: Access, split: Split) -> SplitData:
    """A correction's reason may name items and their labels, so it follows the gold too."""
    sees_gold, gold = access.sees_gold(split), split.gold
    corrections = [
        (version.number, version.correction if sees_gold else "", version.created_at)
        for version in split.versions
        if version.correction
    ]
    fingerprint = gold.fingerprint if sees_gold else None
    return SplitData(
        split.name, gold.items, split.gold_access, gold.number, corrections, fingerprint
    )


def every_board(benchmark: BenchmarkInfo) -> list[Address]:
    tracks = [None, *benchmark.tracks]
    return [replace(each, track=track) for each in _whole_boards(benchmark) for track in tracks]


def _whole_boards(benchmark: BenchmarkInfo) -> list[Address]:
    addresses = [
        Address(benchmark.name, dataset.name, board.split, board.phase, board.part)
        for dataset in benchmark.datasets
        for split in dataset.splits
        for board in split.boards
    ]
    known = set(addresses)
    # A dataset without parts is whole in the mean of either part, which leaves no mean of wholes.
    return addresses + [
        Address(benchmark.name, name, split, phase, part)
        for name, board in benchmark.overall_boards.items()
        for split, phase, part in dict.fromkeys(
            (a.split, a.phase, a.part) for a in addresses if a.dataset in board["datasets"]
        )
        if all(
            any(Address(benchmark.name, dataset, split, phase, p) in known for p in (part, None))
            for dataset in board["datasets"]
        )
    ]


def official_phase(benchmark: BenchmarkInfo, datasets: Collection[str]) -> PhaseInfo | None:
    """The released phase that pages lead with, while only post-evaluation phases have followed.

    Those are on its split, or have no deadline. Any other is the competition's next round.
    """
    at = now()
    opened = [
        phase
        for phase in benchmark.phases
        if phase.opens_at <= at and set(datasets) <= set(phase.datasets)
    ]
    for place, phase in reversed(list(enumerate(opened))):
        if phase.released_at and phase.closes_at and phase.closes_at <= at:
            later = opened[place + 1 :]
            is_last = all(each.split == phase.split or not each.closes_at for each in later)
            is_open = all(
                board.feedback == "board"
                for dataset in benchmark.datasets
                for split in dataset.splits
                for board in split.boards
                if dataset.name in datasets and board.phase == phase.name
            )
            return phase if is_last and is_open else None
    return None
