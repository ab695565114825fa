"""A benchmark as it should be, with its files in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from leaderboard.evaluation.design import Design
from leaderboard.evaluation.schema import Averaging
from leaderboard.formats.sources import File
from leaderboard.reading.options import ReadingOptions
from leaderboard.services.core.fields import SystemField


@dataclass(frozen=True)
class SplitPlan:
    name: str
    gold: File
    inputs: File | None = None
    references: tuple[File, ...] = ()
    options: ReadingOptions = field(default_factory=ReadingOptions)
    gold_access: str = "organisers"
    correction: str | None = None
    scorer: File | None = None  # A scoring program's folder, as a zip.
    carried: File | None = None  # What it takes over from the stored gold; `prepare` fills it in.

    @property
    def files(self) -> list[tuple[str, File]]:
        """Each with its role."""
        inputs = [("inputs", self.inputs)] if self.inputs else []
        references = [("reference", file) for file in self.references]
        carried = [("carried", self.carried)] if self.carried else []
        scorer = [("scorer", self.scorer)] if self.scorer else []
        return [("gold", self.gold), *inputs, *references, *carried, *scorer]


@dataclass(frozen=True)
class RunPlan:
    split: str
    file: File
    seed: int | None = None
    fold: str | None = None
    repeat: int | None = None


def number_runs(split: SplitPlan, files: Sequence[File]) -> tuple[RunPlan, ...]:
    """As `compare` takes a row's files: through the repeats of a cross-validation, seed by seed."""
    repeats = max(len(split.options.fold_column), 1)
    return tuple(
        RunPlan(
            split.name,
            file,
            seed=index // repeats + 1 if len(files) > repeats else None,
            repeat=index % repeats + 1 if repeats > 1 else None,
        )
        for index, file in enumerate(files)
    )


@dataclass(frozen=True)
class BaselinePlan:
    name: str
    kind: str
    runs: tuple[RunPlan, ...] = ()
    # Split to metric to number.
    reported: Mapping[str, dict[str, float]] = field(default_factory=dict)
    standard_errors: Mapping[str, dict[str, float]] = field(default_factory=dict)
    source: str | None = None
    is_whole: bool = True  # Otherwise what is stored for other splits stays.
    ablation_of: str | None = None


@dataclass(frozen=True)
class DatasetPlan:
    name: str
    title: str
    design: Design
    splits: tuple[SplitPlan, ...] = ()
    baselines: tuple[BaselinePlan, ...] = ()
    description: str = ""
    file: str | None = None

    def split(self, name: str) -> SplitPlan:
        return {split.name: split for split in self.splits}[name]

    def with_split(self, new: SplitPlan) -> "DatasetPlan":
        splits = {split.name: split for split in self.splits} | {new.name: new}
        return replace(self, splits=tuple(splits.values()))


@dataclass(frozen=True)
class PhasePlan:
    name: str
    split: str
    datasets: list[str]
    opens_at: datetime
    closes_at: datetime | None
    zone: str
    total_quota: int | None
    daily_quota: int | None
    feedback: str
    counts: str
    contrastive: int
    anonymous: bool
    carry_over: str | None


@dataclass(frozen=True)
class DownloadPlan:
    file: File
    title: str
    access: str
    phase: str | None


@dataclass(frozen=True)
class Frame:
    """All of a benchmark that is not a dataset."""

    title: str
    description: str
    terms: str
    logo: str | None  # A data URL.
    pages: dict[str, str] | None  # Title to Markdown.
    images: dict[str, str] | None  # Their paths, as the Markdown has them, to data URLs.
    require_confirmed_email: bool
    visibility: str
    sign_up: str
    overall: dict[str, Averaging]
    fields: list[SystemField]
    phases: tuple[PhasePlan, ...]
    downloads: tuple[DownloadPlan, ...]


@dataclass(frozen=True)
class Plan:
    """With a frame it is the whole benchmark, and what it omits is removed.

    Without one it amends the datasets that it names, and leaves everything else alone.
    """

    name: str
    datasets: tuple[DatasetPlan, ...]
    frame: Frame | None = None
    revision: int | None = None  # Of the benchmark, where the plan was made from what is stored.

    @property
    def files(self) -> set[File]:
        files = {download.file for download in self.frame.downloads} if self.frame else set()
        for dataset in self.datasets:
            files |= {file for split in dataset.splits for _, file in split.files}
            files |= {run.file for baseline in dataset.baselines for run in baseline.runs}
        return files
