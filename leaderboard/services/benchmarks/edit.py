"""Changes to one dataset that come without a benchmark file, such as by `compare`'s options."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.evaluation.baselines import GivenRow, given_rows
from leaderboard.evaluation.design import Design
from leaderboard.formats.folders import read_folder
from leaderboard.formats.harnesses.folders import read_path
from leaderboard.formats.sources import File, read_file
from leaderboard.formats.table import position_of
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.services.benchmarks.apply import Outcome, apply_afresh, preview_plan
from leaderboard.services.benchmarks.load import refuse_code
from leaderboard.services.benchmarks.plans import (
    BaselinePlan,
    DatasetPlan,
    Plan,
    SplitPlan,
    number_runs,
)
from leaderboard.services.core.access import (
    Viewer,
    find_benchmark,
    open_as_organiser,
    open_benchmark,
    require_organiser,
)
from leaderboard.services.core.address import TRAINING_SPLIT, Address
from leaderboard.services.core.location import likely_splits, only_split
from leaderboard.services.core.names import check_name, clean_name
from leaderboard.services.scoring.config import design_of, options_from
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset, Split
from leaderboard.tasks.registry import PROGRAM, get_task


def plan_amendment(
    database: Database,
    viewer: Viewer,
    address: Address,
    amend: Callable[[DatasetPlan], DatasetPlan],
) -> Plan:
    """`amend` gets the dataset as it is stored, or one without splits where it is new."""
    check_name(address.benchmark)
    with database.read() as session:
        benchmark = find_benchmark(session, address.benchmark)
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


def plan_correction(database: Database, viewer: Viewer, address: Address, gold: File) -> Plan:
    with database.read() as session:
        access = open_as_organiser(session, viewer, address.benchmark)
        name = only_split(likely_splits(access, address, None, access.at)).name

    def amend(dataset: DatasetPlan) -> DatasetPlan:
        return dataset.with_split(replace(dataset.split(name), gold=gold))

    return plan_amendment(database, viewer, address, amend)


def correct_gold(
    database: Database,
    viewer: Viewer,
    address: Address,
    gold: File,
    reason: str,
    *,
    check: bool = False,
    unseal: bool = False,
) -> Outcome:
    """With `check`, only say what it would do."""
    if not reason.strip():
        raise InputError("A correction needs a reason, for the audit log. Say what was wrong.")
    make_plan = partial(plan_correction, database, viewer, address, gold)
    if check:
        return preview_plan(database, viewer, make_plan(), reason)
    return apply_afresh(database, viewer, make_plan, correction=reason, reason="", unseal=unseal)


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
        dataset.name,
        dataset.title,
        design_of(dataset),
        splits,
        (),
        dataset.description,
        dataset.file,
    )


def _split_plan(session: Session, split: Split) -> SplitPlan:
    files = [(f["role"], File(f["name"], load_blob(session, f["blob"]))) for f in split.gold.files]
    by_role = dict(files)
    return SplitPlan(
        name=split.name,
        gold=by_role["gold"],
        inputs=by_role.get("inputs"),
        scorer=by_role.get("scorer"),
        references=tuple(file for role, file in files if role == "reference"),
        options=options_from(split.gold.options),
        gold_access=split.gold_access,
    )


def amend_by_options(dataset: DatasetPlan, options: Mapping[str, Any]) -> DatasetPlan:
    """Only what is given changes, so that a second call can add a split or a baseline."""
    settings = _fields_of(Design, options)
    if "scorer" in options:
        settings["task"], scorer = PROGRAM, read_folder(options["scorer"])
        dataset = replace(dataset, splits=tuple(replace(s, scorer=scorer) for s in dataset.splits))
    if settings.get("task", dataset.design.task) != dataset.design.task:
        settings.setdefault("metrics", ())
    dataset = replace(dataset, design=replace(dataset.design, **settings))
    split = _amend_split(dataset, options)
    dataset = dataset.with_split(split)
    if "train" in options:
        train = _training_split(read_file(options["train"]), split, dataset.design.task)
        dataset = dataset.with_split(train)
    rows = given_rows(
        options, dataset.design.primary, lambda name: clean_name(name, "baseline's name")
    )
    return replace(dataset, baselines=tuple(_baseline(split, row) for row in rows))


def _amend_split(dataset: DatasetPlan, options: Mapping[str, Any]) -> SplitPlan:
    stored = {split.name: split for split in dataset.splits}
    scored = [name for name in stored if name != TRAINING_SPLIT]
    is_implied = "gold" not in options and len(scored) == 1
    name = check_name(options.get("split", scored[0] if is_implied else "test"))
    read = read_folder if dataset.design.task == PROGRAM else read_path
    gold = read(options["gold"]) if "gold" in options else None
    if name in stored:
        split = stored[name]
    elif gold:
        like = stored[scored[0]].options if scored else ReadingOptions()
        split = SplitPlan(name, gold, options=like.for_another_split())
    else:
        raise InputError(f"{dataset.name} has no split {name} yet. Give its gold with --gold FILE.")

    given = {
        key: None if value == "" else value
        for key, value in _fields_of(ReadingOptions, options).items()
    }
    return replace(
        split,
        gold=gold or split.gold,
        scorer=read_folder(options["scorer"])
        if "scorer" in options
        else split.scorer or next((each.scorer for each in dataset.splits), None),
        inputs=read_file(options["inputs"]) if "inputs" in options else split.inputs,
        references=tuple(map(read_file, options.get("references", ()))) or split.references,
        options=ReadingOptions.from_keywords(**asdict(split.options) | given),
        gold_access=options.get("gold_access", split.gold_access),
    )


def _training_split(gold: File, like: SplitPlan, task: str) -> SplitPlan:
    """It needs no groups, but where it has them they show what it shares with other splits."""
    options = like.options.for_another_split()
    if not _has_groups(gold, options, task):
        options = replace(options, group_column=None)
    return SplitPlan(TRAINING_SPLIT, gold, options=options, gold_access=like.gold_access)


def _has_groups(gold: File, options: ReadingOptions, task: str) -> bool:
    # In another file, a position may well be that of the labels.
    if options.group_column is None or position_of(options.group_column) is not None:
        return False
    try:
        get_task(task).read_gold(GoldFiles(gold), options)
    except InputError:
        return False
    return True


def _baseline(split: SplitPlan, row: GivenRow) -> BaselinePlan:
    read = read_folder if split.scorer else read_path
    runs = number_runs(split, [read(path) for path in row.predictions or ()])
    reported = {split.name: row.reported} if row.reported else {}
    return BaselinePlan(row.name, row.kind, runs, reported, is_whole=False)


def _fields_of(
    settings: type[Design | ReadingOptions], options: Mapping[str, Any]
) -> dict[str, Any]:
    return {each.name: options[each.name] for each in fields(settings) if each.name in options}
