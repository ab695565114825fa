"""The quick half of applying a plan: making the tables match it, and saying what changed."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError
from leaderboard.evaluation.schema import Averaging
from leaderboard.formats.problems import counted
from leaderboard.services.benchmarks.corrections import settle_files
from leaderboard.services.benchmarks.plans import BaselinePlan, DownloadPlan, Frame, PhasePlan
from leaderboard.services.benchmarks.prepare import Blobs, PreparedDataset, PreparedSplit
from leaderboard.services.core.fields import write_field
from leaderboard.services.core.location import find_split
from leaderboard.services.core.phases import write_time
from leaderboard.services.core.systems import ensure_system, ensure_variant
from leaderboard.services.scoring.config import as_json
from leaderboard.storage.blobs import store_blob
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Benchmark, Dataset, Download, Phase, Split
from leaderboard.storage.models.people import Membership
from leaderboard.storage.models.submissions import Baseline, Submission, System

_LONGEST_SHOWN = 60


def store_plan(
    session: Session,
    benchmark: Benchmark,
    frame: Frame | None,
    datasets: list[PreparedDataset],
    blobs: Blobs,
) -> list[str]:
    changes: list[str] = []
    for prepared in datasets:
        changes += _store_dataset(session, benchmark, prepared, blobs, is_whole=frame is not None)
    if frame is not None:
        changes += _keep_datasets(session, benchmark, [each.plan.name for each in datasets])
        if frame.terms != benchmark.terms:
            members = update(Membership).filter_by(benchmark_id=benchmark.id)
            session.execute(members.values(terms_accepted_at=None))
        settings = {k: v for k, v in vars(frame).items() if k not in ("phases", "downloads")}
        altered = list(_store_overall(benchmark, settings.pop("overall")))
        altered += _assign(benchmark, settings, "benchmark")
        doors = f"benchmark: visibility {frame.visibility}, sign_up {frame.sign_up}"
        changes = [*changes, *altered] if benchmark.revision else [doors, *changes]
        changes += _store_phases(session, benchmark, frame.phases)
        changes += _store_downloads(session, benchmark, frame.downloads, blobs)
    session.flush()
    return changes


def _store_dataset(
    session: Session, benchmark: Benchmark, prepared: PreparedDataset, blobs: Blobs, is_whole: bool
) -> Iterator[str]:
    plan, design = prepared.plan, as_json(prepared.plan.design)
    described = {"title": plan.title, "description": plan.description, "file": plan.file}
    dataset = next((each for each in benchmark.datasets if each.name == plan.name), None)
    if dataset is None:
        dataset = Dataset(
            name=plan.name, design=design, position=len(benchmark.datasets), **described
        )
        benchmark.datasets.append(dataset)
        yield f"dataset {plan.name}: added, {plan.design.task} by {', '.join(plan.design.metrics)}"
    yield from _assign(dataset, described, f"dataset {plan.name}")
    for key, value in design.items():
        if dataset.design.get(key) != value:
            yield _describe_change(f"dataset {plan.name}", key, dataset.design.get(key), value)
    dataset.design = design

    names = [split.plan.name for split in prepared.splits]
    for split in [split for split in dataset.splits if split.name not in names]:
        _vacate(session, Submission.split_id == split.id, f"split {split.name} of {plan.name}")
        dataset.splits.remove(split)
        yield f"split {plan.name}/{split.name}: removed"
    for position, each in enumerate(prepared.splits):
        yield from _store_split(session, dataset, each, position, blobs)
    session.flush()
    yield from _store_baselines(session, dataset, prepared, is_whole)
    for each in prepared.splits:
        if each.lacking:
            yield from settle_files(session, find_split(dataset, each.plan.name), each.lacking)


def _store_split(
    session: Session, dataset: Dataset, prepared: PreparedSplit, position: int, blobs: Blobs
) -> Iterator[str]:
    plan, subject = prepared.plan, f"split {dataset.name}/{prepared.plan.name}"
    split = next((each for each in dataset.splits if each.name == plan.name), None)
    if split is None:
        split = Split(name=plan.name, gold_access=plan.gold_access)
        dataset.splits.append(split)
    split.position = position
    if prepared.change:
        for _, file in plan.files:
            store_blob(session, blobs[file])
        split.versions.append(prepared.version)
        yield f"{subject}: {prepared.change}"
    yield from _assign(split, {"gold_access": plan.gold_access}, subject)


def _store_baselines(
    session: Session, dataset: Dataset, prepared: PreparedDataset, is_whole: bool
) -> Iterator[str]:
    row_ids = {}
    for plan in prepared.plan.baselines:
        system = ensure_system(session, dataset, None, plan.name)
        row_ids[plan.name] = ensure_variant(session, system, {}).id
        if change := _describe_baseline(system, plan):
            yield f"baseline {plan.name} of {dataset.name}: {change}"
    for split in prepared.splits:
        yield from _store_runs(session, dataset, split, row_ids)
    if is_whole:
        declared = (
            select(System).filter_by(dataset_id=dataset.id).join(Baseline).where(Baseline.declared)
        )
        for system in session.scalars(declared).all():
            if system.name not in row_ids and system.baseline:
                system.hidden, system.baseline.declared = True, False
                yield f"baseline {system.name} of {dataset.name}: taken off the boards"


def _describe_baseline(system: System, plan: BaselinePlan) -> str | None:
    """Give the system what the plan says of it, and say whether that is new."""
    old = system.baseline
    reported, errors, source = dict(plan.reported), dict(plan.standard_errors), plan.source
    if old and not plan.is_whole:
        reported, errors, source = old.reported | reported, old.standard_errors, old.source
    wanted = (plan.kind, source, reported, errors)
    is_back = system.hidden and not (old and old.declared)
    is_same = (
        old is not None and (old.kind, old.source, old.reported, old.standard_errors) == wanted
    )
    baseline = system.baseline = old or Baseline()
    if plan.is_whole and baseline.ablation_of != plan.ablation_of:
        baseline.ablation_of, is_same = plan.ablation_of, False
    baseline.kind, baseline.source, baseline.reported, baseline.standard_errors = wanted
    baseline.declared = bool(baseline.declared) or plan.is_whole
    if old is None or is_back:
        system.hidden = False
        return f"added, {plan.kind}"
    return None if is_same else "its kind, source or numbers changed"


def _store_runs(
    session: Session, dataset: Dataset, prepared: PreparedSplit, row_ids: dict[str, int]
) -> Iterator[str]:
    split = find_split(dataset, prepared.plan.name)
    subject = f"split {dataset.name}/{split.name}"
    if prepared.dropped_runs:
        dropped = update(Submission).where(Submission.id.in_(prepared.dropped_runs))
        session.execute(dropped.values(withdrawn_at=now()))
        yield f"{subject}: {counted(len(prepared.dropped_runs), 'baseline file')} withdrawn"
    for run in prepared.new_runs:
        submission = Submission(
            variant_id=row_ids[run.baseline],
            split_id=split.id,
            gold_version_id=split.gold.id,
            file_name=run.file.name,
            blob=store_blob(session, run.blob),
            layout=run.file.layout,
            notices=run.notices,
            seed=run.seed,
            fold=run.file.fold,
            repeat=run.file.repeat,
            status="scored",
            declared=True,
        )
        session.add(submission)
    if prepared.new_runs:
        yield f"{subject}: {counted(len(prepared.new_runs), 'baseline file')} scored"


def _keep_datasets(session: Session, benchmark: Benchmark, names: list[str]) -> Iterator[str]:
    for dataset in [dataset for dataset in benchmark.datasets if dataset.name not in names]:
        is_its = Submission.split_id.in_([split.id for split in dataset.splits])
        _vacate(session, is_its, f"dataset {dataset.name}")
        benchmark.datasets.remove(dataset)
        yield f"dataset {dataset.name}: removed"
    if [dataset.name for dataset in benchmark.datasets] != names:
        yield f"datasets: now in the order {', '.join(names)}"
    for dataset in benchmark.datasets:
        dataset.position = names.index(dataset.name)


def _store_overall(benchmark: Benchmark, boards: dict[str, Averaging]) -> Iterator[str]:
    stored, benchmark.overall = benchmark.overall, boards
    for name, board in boards.items():
        if name not in stored:
            yield f"overall board {name}: added, of {counted(len(board['datasets']), 'dataset')}"
        for key, old in stored.get(name, board).items():
            if old != (new := dict(board)[key]):
                yield _describe_change(f"overall board {name}", key, old, new)
    yield from (f"overall board {name}: removed" for name in stored if name not in boards)


def _store_phases(
    session: Session, benchmark: Benchmark, plans: tuple[PhasePlan, ...]
) -> Iterator[str]:
    stored = {phase.name: phase for phase in benchmark.phases}
    for plan in plans:
        phase = stored.pop(plan.name, None)
        if phase is None:
            benchmark.phases.append(Phase(**asdict(plan)))
            opens = write_time(plan.opens_at, plan.zone)
            closes = f" to {write_time(plan.closes_at, plan.zone)}" if plan.closes_at else ""
            yield (
                f"phase {plan.name}: added, on {plan.split} from {opens}"
                f"{closes}, feedback {plan.feedback}, counts {plan.counts}, {_quota(plan)}"
                + f", contrastive {plan.contrastive}" * bool(plan.contrastive)
                + ", anonymous" * plan.anonymous
                + f", carry_over {plan.carry_over}" * bool(plan.carry_over)
            )
            continue
        for split in benchmark.splits:
            if split.name != plan.split or split.dataset.name not in plan.datasets:
                is_its = (Submission.phase_id == phase.id) & (Submission.split_id == split.id)
                _vacate(session, is_its, f"phase {phase.name} on {split.dataset.name}/{split.name}")
        yield from _assign(phase, asdict(plan), f"phase {plan.name}")
    for phase in stored.values():
        _vacate(session, Submission.phase_id == phase.id, f"phase {phase.name}")
        benchmark.phases.remove(phase)
        yield f"phase {phase.name}: removed"


def _quota(plan: PhasePlan) -> str:
    limits = {"in all": plan.total_quota, "a day": plan.daily_quota}
    given = [f"{count} {span}" for span, count in limits.items() if count is not None]
    return f"quota {' and '.join(given)}" if given else "no quota"


def _store_downloads(
    session: Session, benchmark: Benchmark, plans: tuple[DownloadPlan, ...], blobs: Blobs
) -> Iterator[str]:
    stored = {download.name: download for download in benchmark.downloads}
    for position, plan in enumerate(plans):
        blob, subject = blobs[plan.file], f"download {plan.file.name}"
        settings = {"title": plan.title, "access": plan.access, "phase": plan.phase}
        download = stored.pop(plan.file.name, None) or Download(name=plan.file.name, **settings)
        if download.blob != blob.sha256:
            opening = f" once {plan.phase} opens" if plan.phase else ""
            verb = "replaced" if download.blob else "added"
            yield f"{subject}: {verb}, for {plan.access}{opening}"
            download.blob, download.size = store_blob(session, blob), blob.size
        download.position = position
        if download not in benchmark.downloads:
            benchmark.downloads.append(download)
        yield from _assign(download, settings, subject)
    for download in stored.values():
        benchmark.downloads.remove(download)
        yield f"download {download.name}: removed"


def _vacate(session: Session, is_its: ColumnElement[bool], what: str) -> None:
    """Only the baselines' files that came with a plan may go with it."""
    if session.scalar(select(exists().where(is_its, ~Submission.declared))):
        raise ConflictError(f"The {what} has submissions, so it cannot be removed. Put it back.")
    session.execute(delete(Submission).where(is_its))


def _assign(row: object, settings: dict[str, Any], subject: str) -> Iterator[str]:
    zones = getattr(row, "zone", "UTC"), settings.get("zone", "UTC")
    for key, value in settings.items():
        if (old := getattr(row, key)) != value:
            setattr(row, key, value)
            yield _describe_change(subject, key, *map(_in_zone, (old, value), zones))


def _in_zone(value: object, zone: str) -> object:
    return write_time(value, zone) if isinstance(value, datetime) else value


def _describe_change(subject: str, key: str, old: object, new: object) -> str:
    before, after = _show(old), _show(new)
    if len(before + after) > 2 * _LONGEST_SHOWN or "\n" in before + after:
        return f"{subject}: {key} changed"
    return f"{subject}: {key.removesuffix('_at')} changed from {before} to {after}"


def _show(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(each if isinstance(each, str) else write_field(each) for each in value)
    return "nothing" if value in (None, "") else str(value)
