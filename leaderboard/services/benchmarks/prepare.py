"""The slow half of applying a plan: reading gold, keeping splits fixed, and scoring ahead.

It stores nothing, so whatever it refuses leaves the benchmark as it was.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.gold import fingerprint, read_golds
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.selection import check_fields_found
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold
from leaderboard.reading.values import conditions
from leaderboard.services.benchmarks.corrections import Lineage, Move, carry_over, has_parts
from leaderboard.services.benchmarks.load import blaming
from leaderboard.services.benchmarks.plans import BaselinePlan, DatasetPlan, SplitPlan
from leaderboard.services.core.address import TRAINING_SPLIT
from leaderboard.services.scoring.config import (
    RunFile,
    ScoringConfig,
    StoredGold,
    as_json,
    system_layout,
)
from leaderboard.services.scoring.scorer import (
    SplitScorer,
    UnreadableGoldError,
    gold_files,
    remember_gold,
)
from leaderboard.services.scoring.snapshot import SplitSnapshot, read_snapshot
from leaderboard.splitting.report import describe_splits
from leaderboard.storage.blobs import PackedBlob, load_blob, pack_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, GoldVersion

Blobs = dict[File, PackedBlob]


@dataclass(frozen=True)
class StoredSplit:
    version: GoldVersion
    snapshot: SplitSnapshot
    reasons: set[str | None]  # Of its corrections so far.
    golds: dict[int, StoredGold]  # Every version by its id, newest first.


@dataclass(frozen=True)
class NewRun:
    baseline: str
    seed: int | None
    file: RunFile
    blob: PackedBlob
    notices: list[str]


@dataclass
class PreparedSplit:
    plan: SplitPlan
    version: GoldVersion  # The stored one, or a new one that is in no session yet.
    change: str | None  # What is new about that version.
    scorer: SplitScorer
    rescored_id: int | None = None  # The split's id, where its stored files were scored anew.
    new_runs: list[NewRun] = field(default_factory=list)
    dropped_runs: list[int] = field(default_factory=list)
    # Where the gold is corrected: how items change parts, and by version, how many a file lacks.
    moves: set[Move] = field(default_factory=set)
    lacking: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class PreparedDataset:
    plan: DatasetPlan
    splits: list[PreparedSplit]
    notices: list[str]


def read_stored(session: Session, dataset: Dataset) -> dict[str, StoredSplit]:
    return {
        split.name: StoredSplit(
            split.gold,
            read_snapshot(session, split),
            {version.correction for version in split.versions},
            {version.id: StoredGold.of(version) for version in reversed(split.versions)},
        )
        for split in dataset.splits
    }


def prepare_dataset(
    database: Database,
    plan: DatasetPlan,
    stored: Mapping[str, StoredSplit],
    blobs: Blobs,
    correction: str | None,
) -> PreparedDataset:
    plan = replace(plan, design=plan.design.with_installed_plugins())
    plan, notices = _with_carried(database, plan, stored, blobs)
    task = plan.design.task
    golds = _stored_golds(database, plan, stored, blobs) or read_golds(
        task, {s.name: (gold_files(s.files), s.options) for s in plan.splits}
    )

    # All versions come first, since a split's automatic baselines rest on the training split's.
    versions: dict[str, GoldVersion] = {}
    changes: dict[str, str | None] = {}
    for split in plan.splits:
        name, gold = split.name, golds[split.name]
        new = _version_of(split, gold, blobs)
        remember_gold(task, StoredGold.of(new), gold)
        if old := stored.get(name):
            with blaming(f"split {name}"):
                reason = correction or _fresh_reason(split, old)
                changes[name] = _number_version(database, plan.design, old, new, gold, reason)
        else:
            changes[name] = f"added, {_size(gold)}, its gold for {split.gold_access}"
        versions[name] = old.version if old and not changes[name] else new

    unstored = {blob.sha256: file.data for file, blob in blobs.items()}
    splits = []
    for split in plan.splits:
        name, old = split.name, stored.get(split.name)
        config = ScoringConfig.among(plan.design, versions, name)
        ranked_id = old.snapshot.split_id if old else None
        scorer = SplitScorer(database, config, unstored=unstored, ranked_id=ranked_id)
        prepared = PreparedSplit(split, versions[name], changes[name], scorer)
        with blaming(f"split {name}"):
            if old and prepared.version.number > old.version.number:
                lineage = _lineage(database, old, golds[name])
                prepared.moves, prepared.lacking = lineage.moves(), lineage.lacking()
            _score_ahead(prepared, plan, old, blobs)
        splits.append(prepared)

    notices += [notice for split in splits for run in split.new_runs for notice in run.notices]
    if any(changes.values()):
        _check_where(plan, golds, stored, notices)
        notices += [notice for gold in golds.values() for notice in gold.notices]
        notices += [f"{plan.name}: {sentence}" for sentence in describe_splits(task, golds)]
    return PreparedDataset(plan, splits, notices)


def _with_carried(
    database: Database, plan: DatasetPlan, stored: Mapping[str, StoredSplit], blobs: Blobs
) -> tuple[DatasetPlan, list[str]]:
    """The plan with the columns that its golds take over, and notices of them. Adds to `blobs`."""
    notices = []
    for split in plan.splits:
        old = stored.get(split.name)
        if old is None or old.snapshot.config.design.task != plan.design.task:
            continue
        with blaming(f"split {split.name}"):
            carried, jobs = _carried(database, split, old, blobs)
        plan = plan.with_split(replace(split, carried=carried))
        if carried:
            blobs[carried] = pack_blob(carried.data)
        if jobs:
            notices.append(
                f"{split.gold.name} has no column for the {' and '.join(jobs)}, so each item "
                "keeps what it had."
            )
    return plan, notices


def _stored_golds(
    database: Database, plan: DatasetPlan, stored: Mapping[str, StoredSplit], blobs: Blobs
) -> dict[str, Gold] | None:
    """Where the plan changes no gold, each keeps the meaning that it was added with."""
    configs = {name: old.snapshot.config for name, old in stored.items()}
    planned = {
        split.name: (
            plan.design.task,
            tuple((role, file.name, blobs[file].sha256) for role, file in split.files),
            as_json(split.options),
        )
        for split in plan.splits
    }
    if planned == {
        name: (config.design.task, config.gold.files, stored[name].version.options)
        for name, config in configs.items()
    }:
        with suppress(UnreadableGoldError):
            return {name: SplitScorer(database, c).gold(c.gold) for name, c in configs.items()}
    return None


def _check_where(
    plan: DatasetPlan, golds: Mapping[str, Gold], stored: Mapping[str, StoredSplit], said: list[str]
) -> None:
    """A new condition's field must be in a gold or a baseline's file, whose notices are `said`."""
    known = {c for old in stored.values() for c in conditions(old.snapshot.config.gold.options)}
    new = [each for split in plan.splits for each in conditions(split.options) if each not in known]
    check_fields_found(new, [*said, *(n for gold in golds.values() for n in gold.notices)])


def _carried(
    database: Database, split: SplitPlan, old: StoredSplit, blobs: Blobs
) -> tuple[File | None, list[str]]:
    """The same gold, read the same way, carries what it did."""
    config = old.snapshot.config
    files = {role: (name, blob) for role, name, blob in config.gold.files}
    is_same_file = files["gold"][1] == blobs[split.gold].sha256
    if not (is_same_file and old.version.options == as_json(split.options)):
        with suppress(UnreadableGoldError):
            return carry_over(SplitScorer(database, config), old.golds, split)
    if "carried" not in files:
        return None, []
    name, blob = files["carried"]
    with database.read() as session:
        return File(name, load_blob(session, blob)), []


def _lineage(database: Database, old: StoredSplit, gold: Gold) -> Lineage:
    return Lineage(SplitScorer(database, old.snapshot.config), old.golds, gold)


def _size(gold: Gold) -> str:
    size = f"{len(gold):,} items"
    if gold.parts is None:
        return size
    counts = np.bincount(gold.parts.codes, minlength=len(gold.parts.names))
    parts = sorted(zip(gold.parts.names, counts, strict=True), reverse=True)
    return f"{size} ({', '.join(f'{count:,} {name}' for name, count in parts)})"


def _version_of(split: SplitPlan, gold: Gold, blobs: Blobs) -> GoldVersion:
    return GoldVersion(
        number=1,
        fingerprint=fingerprint(gold),
        files=[{"role": role, "name": f.name, "blob": blobs[f].sha256} for role, f in split.files],
        options=as_json(split.options),
        labels=list(gold.labels),
        items=len(gold),
        parts=["public", "private"] if has_parts(gold) else [],
    )


def _fresh_reason(split: SplitPlan, old: StoredSplit) -> str | None:
    """A `correction` left in the file has done its work, and excuses no further change."""
    return None if split.correction in old.reasons else split.correction


def _number_version(
    database: Database,
    design: Design,
    old: StoredSplit,
    new: GoldVersion,
    gold: Gold,
    reason: str | None,
) -> str | None:
    """Number `new` after the stored version, and say how they differ; None if not at all."""
    config, new.number = old.snapshot.config, old.version.number
    if config.design.task != design.task:
        if old.snapshot.files:
            raise ConflictError(
                f"The task is {config.design.task}, and files were scored for it. "
                f"For {design.task}, add a dataset with another name."
            )
        return f"read for the task {design.task}"
    if StoredGold.of(new) == config.gold:
        return None
    scorer = SplitScorer(database, config)
    if _has_same_content(scorer, new):
        other_files = set(StoredGold.of(new).files) - set(config.gold.files)
        if {role for role, *_ in other_files} == {"scorer"}:
            return "its scoring program changed"
        return "the same gold, read from other files, with other options or with other labels"
    try:
        scorer.gold(config.gold)
    except UnreadableGoldError:
        if reason or StoredGold.of(new).files == config.gold.files:
            return "the stored gold could not be read, and this one takes its place"
    if not (reason or "").strip():
        raise InputError(
            f"{gold.name} differs from the gold that was added, and a split is fixed. If it is a "
            "correction, say why: with --correction REASON, or with a new `correction` key on the "
            "split. Otherwise add it as a new split."
        )
    done = _lineage(database, old, gold).check()
    new.number, new.correction = new.number + 1, reason
    return f"gold corrected to version {new.number}, {done}, which makes {_size(gold)}"


def _has_same_content(scorer: SplitScorer, new: GoldVersion) -> bool:
    """Another split may have brought new labels, so the old gold is read with the new label set."""
    old = scorer.config.gold
    if old.options.labels != tuple(new.labels):
        old = StoredGold(old.files, replace(old.options, labels=tuple(new.labels)))
    try:
        gold = scorer.gold(old)
    except InputError:
        return False
    return fingerprint(gold) == new.fingerprint


def _score_ahead(
    split: PreparedSplit, plan: DatasetPlan, old: StoredSplit | None, blobs: Blobs
) -> None:
    """Whatever the boards will need is tried now, while a fault can still be refused."""
    scorer = split.scorer
    evaluation = scorer.evaluation()
    for baseline in plan.baselines:
        with blaming(f"baseline {baseline.name!r}"):
            if reported := baseline.reported.get(split.plan.name):
                evaluation.check_reported(Candidate(0, baseline.name, reported=reported))
            _prepare_runs(split, baseline, old, blobs)
    if old and old.snapshot.config.key == scorer.config.key:
        return
    if split.plan.scorer and split.version.parts:
        _require_subsets(split, plan)
    if split.plan.name != TRAINING_SPLIT:
        scorer.evaluation(scorer.config.parts[0]).automatic_rows()
    if old:
        split.rescored_id = old.snapshot.split_id
        short = {old.golds[version] for version, count in split.lacking.items() if count}
        for each in (each for each in old.snapshot.files if each.file.admitted not in short):
            with blaming(f"submission {each.id} could not be scored after this change"):
                scorer.remeasure((each.file,), strict=True)


def _require_subsets(split: PreparedSplit, plan: DatasetPlan) -> None:
    """A part is a subset, so a program that mishandles those would rank by a wrong score."""
    runs = (run for each in plan.baselines for run in each.runs if run.split == split.plan.name)
    entry = next((run.file for run in runs), split.plan.gold)
    evaluation = split.scorer.evaluation()
    try:
        why = evaluation.measure(evaluation.read(entry)).alone
    except InputError as error:
        why = f"{error} Without a baseline, it is tried on the reference itself: add one."
    if why:
        raise InputError(
            "it has a private part, so its scoring program must be able to score subsets, and on "
            f"{entry.name} it could not. {why} Or make the two parts two splits."
        )


def _prepare_runs(
    split: PreparedSplit, baseline: BaselinePlan, old: StoredSplit | None, blobs: Blobs
) -> None:
    """A run that is stored already is not read again: it may be from before a correction."""

    def identity(seed: int | None, file: RunFile) -> tuple[object, ...]:
        layout = (value for key, value in file.layout.items() if key != "system")
        return seed, file.fold, file.repeat, file.blob, *layout

    stored = {
        identity(each.seed, each.file): each.id
        for each in (old.snapshot.files if old else [])
        if each.declared and not each.withdrawn
        if old and old.snapshot.rows[each.row_id].name == baseline.name
    }
    runs = [run for run in baseline.runs if run.split == split.plan.name]
    for run in runs:
        blob = blobs[run.file]
        layout = system_layout(
            split.scorer.config.design, baseline.name, split.plan.options.system_column
        )
        file = split.scorer.config.gold.admit(
            run.file.name, blob.sha256, layout, run.fold, run.repeat
        )
        if stored.pop(identity(run.seed, file), None) is None:
            notices = list(split.scorer.read(file).notices)
            split.scorer.measure((file,))
            split.new_runs.append(NewRun(baseline.name, run.seed, file, blob, notices))
    if baseline.is_whole or runs or split.plan.name in baseline.reported:
        split.dropped_runs += stored.values()
