"""All that a score depends on, as values that outlive their transaction and have a digest."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from leaderboard.evaluation.design import METHOD_VERSION, Design
from leaderboard.reading.options import LAYOUT_OPTIONS, ReadingOptions
from leaderboard.services.core.address import TRAINING_SPLIT
from leaderboard.services.core.cache import digest
from leaderboard.storage.models.benchmarks import Dataset, GoldVersion, Split

_KEPT_OPTIONS = (*LAYOUT_OPTIONS, "by_line")
# The settings of the first format. Any other is left out while it is at its default, so that a
# dataset which does not use it keeps its keys.
_ALWAYS_STORED = frozenset({
    "task", "metrics", "alpha", "one_sided", "resamples", "interval", "plugins", *_KEPT_OPTIONS,
    "gold_column", "group_column", "fold_column", "slice_column", "labels", "positive",
    "threshold", "unknown_labels",
})  # fmt: skip


def options_from(stored: Mapping[str, Any]) -> ReadingOptions:
    return ReadingOptions(**_with_tuples(stored))


def design_of(dataset: Dataset) -> Design:
    return Design(**_with_tuples(dataset.design))


def system_layout(design: Design, system: str, column: object) -> dict[str, str]:
    """Where a file may hold several systems, it is kept with the name of the one that is meant."""
    # Logs name their systems without any `system_column`.
    return {"system": system} if column is not None or design.task == "graded" else {}


def as_json(settings: Design | ReadingOptions) -> dict[str, Any]:
    """As it will come back from the database, so that the two can be compared."""
    stored: dict[str, Any] = json.loads(json.dumps(_in_use(settings)))
    return stored


def _in_use(settings: Design | ReadingOptions) -> dict[str, Any]:
    defaults = {each.name: each.default for each in fields(settings)}
    values = asdict(settings).items()
    return {key: each for key, each in values if key in _ALWAYS_STORED or each != defaults[key]}


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in stored.items()}


@dataclass(frozen=True)
class StoredGold:
    files: tuple[tuple[str, str, str], ...]  # Role, name and blob.
    options: ReadingOptions
    fingerprint: str = field(default="", compare=False)  # Of what it was read as when it was added.

    @classmethod
    def of(cls, version: GoldVersion) -> "StoredGold":
        files = tuple((file["role"], file["name"], file["blob"]) for file in version.files)
        options = replace(options_from(version.options), labels=tuple(version.labels))
        return cls(files, options, version.fingerprint)

    @cached_property
    def key(self) -> str:
        return digest(self.files, _in_use(self.options))

    def admit(
        self, name: str, blob: str, layout: Mapping[str, Any], fold: str | None, repeat: int | None
    ) -> "RunFile":
        # Spelt out in full, so that later changes to the split's options cannot misread the file.
        kept = {key: layout.get(key, getattr(self.options, key)) for key in _KEPT_OPTIONS}
        kept |= layout
        # Where there is only one repeat, naming it must not make another run.
        is_only_repeat = repeat == len(self.options.fold_column) == 1
        return RunFile(name, blob, self, kept, fold, None if is_only_repeat else repeat)


@dataclass(frozen=True)
class RunFile:
    """A prediction file with all that it takes to read it again."""

    name: str
    blob: str
    admitted: StoredGold
    layout: Mapping[str, Any]
    fold: str | None = None
    repeat: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "layout", _with_tuples(self.layout))

    @cached_property
    def key(self) -> str:
        layout = sorted(self.layout.items())
        return digest(self.name, self.blob, self.admitted.key, layout, self.fold, self.repeat)

    def reading_key(self, task: str) -> str:
        return digest(task, self.key)


Run = tuple[RunFile, ...]  # One whole file, or the fold files of one seed and repeat.


@dataclass(frozen=True)
class ScoringConfig:
    design: Design
    gold: StoredGold
    train: StoredGold | None
    gold_version: int
    parts: tuple[str | None, ...]  # (None,) where the gold has no parts.

    @classmethod
    def of(cls, split: Split) -> "ScoringConfig":
        versions = {each.name: each.gold for each in split.dataset.splits}
        return cls.among(design_of(split.dataset), versions, split.name)

    @classmethod
    def among(
        cls, design: Design, versions: Mapping[str, GoldVersion], split: str
    ) -> "ScoringConfig":
        version = versions[split]
        train = versions.get(TRAINING_SPLIT) if split != TRAINING_SPLIT else None
        return cls(
            design=design,
            gold=StoredGold.of(version),
            train=StoredGold.of(train) if train else None,
            gold_version=version.number,
            parts=tuple(version.parts) or (None,),
        )

    @cached_property
    def key(self) -> str:
        return self.key_under(METHOD_VERSION)

    def key_under(self, method_version: int) -> str:
        train = self.train.key if self.train else None
        return digest(method_version, _in_use(self.design), self.gold.key, train, self.gold_version)

    def result_key(self, run: Run, part: str | None) -> str:
        return result_key(self.key, run, part)


def result_key(config_key: str, run: Run, part: str | None) -> str:
    return digest(config_key, part, [file.key for file in run])
