"""Changes to one dataset that come without a benchmark file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.evaluation.design import Design
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import Outcome, apply_afresh
from leaderboard.services.benchmarks.load import refuse_code
from leaderboard.services.benchmarks.plans import DatasetPlan, Plan, SplitPlan
from leaderboard.services.core.access import Viewer, open_benchmark, require_organiser
from leaderboard.services.core.address import Address
from leaderboard.services.core.location import likely_splits, only_split
from leaderboard.services.core.names import check_name
from leaderboard.services.scoring.config import design_of, options_from
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Benchmark, Dataset, Split


def plan_amendment(
    database: Database,
    viewer: Viewer,
    address: Address,
    amend: Callable[[DatasetPlan], DatasetPlan],
) -> Plan:
    """`amend` gets the dataset as it is stored, or one without splits where it is new."""
    check_name(address.benchmark)
    with database.read() as session:
        benchmark = session.scalar(select(Benchmark).filter_by(name=address.benchmark))
        if benchmark is not None:
            require_organiser(session, viewer, benchmark.id)
        datasets = {each.name: each for each in benchmark.datasets} if benchmark else {}
        name = check_name(address.dataset or next(iter(datasets), address.benchmark))
        stored = (
            _plan_of(session, datasets[name])
            if name in datasets
            else DatasetPlan(name, name, Design())
        )
    return Plan(
        address.benchmark, (amend(stored),), revision=benchmark.revision if benchmark else 0
    )


def correct_gold(
    database: Database, viewer: Viewer, address: Address, gold: File, reason: str
) -> Outcome:
    if not reason.strip():
        raise InputError("A correction needs a reason, for the audit log. Say what was wrong.")
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        require_organiser(session, viewer, access.benchmark.id)
        name = only_split(likely_splits(access, address, None, access.at)).name

    def amend(dataset: DatasetPlan) -> DatasetPlan:
        return dataset.with_split(replace(dataset.split(name), gold=gold))

    make_plan = partial(plan_amendment, database, viewer, address, amend)
    return apply_afresh(database, viewer, make_plan, correction=reason, reason="")


def add_metric(
    database: Database, viewer: Viewer, address: Address, metric: str, reason: str
) -> Outcome:
    """It goes last, so the metric that ranks the board stays."""
    refuse_code([metric])
    with database.read() as session:
        open_benchmark(session, viewer, address.benchmark).dataset(address.dataset)

    def amend(dataset: DatasetPlan) -> DatasetPlan:
        design = replace(dataset.design, metrics=(*dataset.design.metrics, metric))
        return replace(dataset, design=design)

    make_plan = partial(plan_amendment, database, viewer, address, amend)
    return apply_afresh(database, viewer, make_plan, correction=None, reason=reason)


def _plan_of(session: Session, dataset: Dataset) -> DatasetPlan:
    splits = tuple(_split_plan(session, split) for split in dataset.splits)
    return DatasetPlan(
        dataset.name, dataset.title, design_of(dataset), splits, (), dataset.description
    )


def _split_plan(session: Session, split: Split) -> SplitPlan:
    files = [(f["role"], File(f["name"], load_blob(session, f["blob"]))) for f in split.gold.files]
    by_role = dict(files)
    return SplitPlan(
        name=split.name,
        gold=by_role["gold"],
        inputs=by_role.get("inputs"),
        references=tuple(file for role, file in files if role == "reference"),
        options=options_from(split.gold.options),
        gold_access=split.gold_access,
    )
