"""The slow half of applying a plan: reading gold, keeping splits fixed, and scoring ahead.

It stores nothing, so whatever it refuses leaves the benchmark as it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.gold import check_correction, fingerprint, read_golds
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold
from leaderboard.services.benchmarks.load import blaming
from leaderboard.services.benchmarks.plans import BaselinePlan, DatasetPlan, SplitPlan
from leaderboard.services.core.address import TRAINING_SPLIT
from leaderboard.services.scoring.config import RunFile, ScoringConfig, StoredGold, as_json
from leaderboard.services.scoring.scorer import SplitScorer, gold_files, remember_gold
from leaderboard.services.scoring.snapshot import SplitSnapshot, read_snapshot
from leaderboard.splitting.report import describe_splits
from leaderboard.storage.blobs import PackedBlob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, GoldVersion

Blobs = Mapping[File, PackedBlob]


@dataclass(frozen=True)
class StoredSplit:
    version: GoldVersion
    snapshot: SplitSnapshot
    reasons: set[str | None]  # Of its corrections so far.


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


@dataclass(frozen=True)
class PreparedDataset:
    plan: DatasetPlan
    splits: list[PreparedSplit]
    notices: list[str]


def read_stored(session: Session, dataset: Dataset) -> dict[str, StoredSplit]:
    return {
        s.name: StoredSplit(s.gold, read_snapshot(session, s), {v.correction for v in s.versions})
        for s in dataset.splits
    }


def prepare_dataset(
    database: Database,
    plan: DatasetPlan,
    stored: Mapping[str, StoredSplit],
    blobs: Blobs,
    correction: str | None,
) -> PreparedDataset:
    plan = replace(plan, design=plan.design.with_installed_plugins())
    task = plan.design.task
    golds = read_golds(task, {s.name: (gold_files(s.files), s.options) for s in plan.splits})
    versions: dict[str, GoldVersion] = {}
    changes: dict[str, str | None] = {}
    for split in plan.splits:
        gold, name = golds[split.name], split.name
        versions[name], changes[name] = (
            _version_of(split, gold, blobs),
            f"added, {len(gold):,} items",
        )
        if old := stored.get(name):
            with blaming(f"split {name}"):
                reason = correction or _fresh_reason(split, old)
                changes[name] = _succeed(database, plan.design, old, versions[name], gold, reason)
            versions[name] = versions[name] if changes[name] else old.version
        remember_gold(task, StoredGold.of(versions[name]), gold)

    unstored = {blob.sha256: file.data for file, blob in blobs.items()}
    splits = []
    for split in plan.splits:
        config = ScoringConfig.among(plan.design, versions, split.name)
        scorer = SplitScorer(database, config, unstored=unstored)
        splits.append(PreparedSplit(split, versions[split.name], changes[split.name], scorer))
        with blaming(f"split {split.name}"):
            _score_ahead(splits[-1], plan, stored.get(split.name), blobs)

    notices = [notice for split in splits for run in split.new_runs for notice in run.notices]
    if any(changes.values()):
        notices += [notice for gold in golds.values() for notice in gold.notices]
        notices += [f"{plan.name}: {sentence}" for sentence in describe_splits(task, golds)]
    return PreparedDataset(plan, splits, notices)


def _version_of(split: SplitPlan, gold: Gold, blobs: Blobs) -> GoldVersion:
    has_parts = gold.parts is not None and {"public", "private"} <= set(gold.parts.names)
    return GoldVersion(
        number=1,
        fingerprint=fingerprint(gold),
        files=[{"role": role, "name": f.name, "blob": blobs[f].sha256} for role, f in split.files],
        options=as_json(split.options),
        labels=list(gold.labels),
        items=len(gold),
        parts=["public", "private"] if has_parts else [],
    )


def _fresh_reason(split: SplitPlan, old: StoredSplit) -> str | None:
    """A `correction` left in the file has done its work, and excuses no further change."""
    return None if split.correction in old.reasons else split.correction


def _succeed(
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
        return "the same gold, read from other files, with other options or with other labels"
    if not (reason or "").strip():
        raise InputError(
            f"{gold.name} differs from the gold that was added, and a split is fixed. If it is a "
            "correction, say why: with --correction REASON, or with a new `correction` key on the "
            "split. Otherwise add it as a new split."
        )
    relabelled, dropped = check_correction(design.task, scorer.gold(config.gold), gold)
    new.number, new.correction = new.number + 1, reason
    return (
        f"gold corrected to version {new.number}, {relabelled:,} relabelled and {dropped:,} dropped"
    )


def _has_same_content(scorer: SplitScorer, new: GoldVersion) -> bool:
    """Another split may have brought new labels, so the old gold is read with the new label set."""
    old = scorer.config.gold
    try:
        gold = scorer.gold(replace(old, options=replace(old.options, labels=tuple(new.labels))))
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
    if split.plan.name != TRAINING_SPLIT:
        scorer.evaluation(scorer.config.parts[0]).automatic_rows()
    if old:
        split.rescored_id = old.snapshot.split_id
        for each in old.snapshot.files:
            with blaming(f"submission {each.id} could not be scored after this change"):
                scorer.measure((each.file,))


def _prepare_runs(
    split: PreparedSplit, baseline: BaselinePlan, old: StoredSplit | None, blobs: Blobs
) -> None:
    """A run that is stored already is not read again: it may be from before a correction."""

    def identity(seed: int | None, file: RunFile) -> tuple[object, ...]:
        return seed, file.fold, file.repeat, file.blob, *file.layout.values()

    stored = {
        identity(each.seed, each.file): each.id
        for each in (old.snapshot.files if old else [])
        if each.declared and not each.withdrawn
        if old and old.snapshot.rows[each.row_id].name == baseline.name
    }
    runs = [run for run in baseline.runs if run.split == split.plan.name]
    for run in runs:
        blob = blobs[run.file]
        file = split.scorer.config.gold.admit(run.file.name, blob.sha256, {}, run.fold, run.repeat)
        if stored.pop(identity(run.seed, file), None) is None:
            notices = list(split.scorer.read(file).notices)
            split.scorer.measure((file,))
            split.new_runs.append(NewRun(baseline.name, run.seed, file, blob, notices))
    if baseline.is_whole or runs or split.plan.name in baseline.reported:
        split.dropped_runs += stored.values()
