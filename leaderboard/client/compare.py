"""A board from files or arrays: no database, no server."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, Literal

import numpy as np

from leaderboard.client.board import Board
from leaderboard.client.systems import Runs, open_rows, own_gold
from leaderboard.errors import InputError
from leaderboard.evaluation.baselines import GivenRow, given_rows
from leaderboard.evaluation.board import disclose
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import read_golds
from leaderboard.evaluation.rows import Candidate
from leaderboard.evaluation.schema import BoardData
from leaderboard.evaluation.slices import SlicedRun
from leaderboard.formats.folders import read_folder
from leaderboard.formats.selection import check_fields_found
from leaderboard.formats.sources import Source, Values, as_source
from leaderboard.formats.strings import Ids
from leaderboard.metrics.plugins import GivenMetric, offering
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.systems import open_grades
from leaderboard.reading.values import conditions
from leaderboard.reports.summary import all_notices
from leaderboard.tasks.registry import PROGRAM, get_task

Scores = Mapping[str, float | Mapping[str, float]]


def compare(
    gold: Any,
    systems: Mapping[str, Any],
    *,
    task: str = "classification",
    metrics: GivenMetric | Sequence[GivenMetric] = (),
    scorer: str | os.PathLike[str] | None = None,
    baselines: Mapping[str, Any] | None = None,
    sota: Mapping[str, Any] | None = None,
    upper_bound: Any = None,
    reported: Scores | None = None,
    targets: Scores | None = None,
    train: Any = None,
    inputs: Any = None,
    references: Sequence[Any] = (),
    groups: Any = None,
    alpha: float = 0.05,
    one_sided: bool = False,
    resamples: int = 9999,
    interval: Literal["jackknife", "bootstrap"] = "jackknife",
    **reading_options: Any,
) -> Board:
    """Rank `systems` on `gold`, and test each of them against every baseline.

    Gold and predictions are paths, lists, arrays, pandas Series or dicts from id to value.
    `systems`, `baselines` and `sota` map names to predictions, or to `Runs` of them.
    `upper_bound` is predictions, or `{name: predictions}`. `reported` and `targets` map names to
    scores. `groups` names each item's group. The first metric ranks the board and is tested.
    `scorer` is the folder of a scoring program, which takes the place of the task.

    With `gold=None` the task is graded, and a path may be a harness's log, folder or zip.
    """
    # The flags that may repeat are also known by their own, singular names.
    metrics = reading_options.pop("metric", metrics)
    baselines = reading_options.pop("baseline", baselines)
    targets = reading_options.pop("target", targets)
    references = reading_options.pop("reference", references)

    task = task if scorer is None else PROGRAM
    options = ReadingOptions.from_keywords(**reading_options)
    rows = {
        "systems": systems,
        "baselines": baselines or {},
        "sota": sota or {},
        "upper_bound": upper_bound,
        "reported": reported or {},
        "targets": targets or {},
    }
    if gold is None and task not in ("classification", "graded"):
        raise InputError(f"The task {task} needs gold. Only logs of grades are their own.")
    if gold is None or task == "graded":
        task, rows = "graded", open_rows(rows, options)
        gold = own_gold(rows, options) if gold is None else open_grades(gold, "gold", options)
    elif options.system_column is not None and "system_column" in get_task(task).uses:
        rows = open_rows(rows, options, are_grades=False)
    files = GoldFiles(
        _source(gold, "gold", task),
        None if inputs is None else as_source(inputs, "inputs"),
        tuple(as_source(each, "reference") for each in _as_list(references)),
        scorer=None if scorer is None else read_folder(scorer),
    )
    golds = _read_golds(task, files, train, options)
    scored = (
        golds["test"] if groups is None else _grouped(golds["test"], as_source(groups, "groups"))
    )
    with offering(get_task(task), _as_list(metrics)) as names:
        design = Design(task, names, alpha, one_sided, resamples, interval)
        evaluation = Evaluation(design, scored, options, golds.get("train"))
    rows["upper_bound"] = _named_upper_bound(rows["upper_bound"], len(scored))
    notices = [notice for each in golds.values() for notice in each.notices]
    column = scored.layout.value_name
    readings = [f"{scored.name}: took the gold values from column {column!r}."] if column else []
    measured = [
        _measure(evaluation, number, row, notices, readings)
        for number, row in enumerate(given_rows(rows, design.primary), start=1)
    ]
    check_fields_found(conditions(options), notices)
    candidates = [candidate for candidate, _ in measured]
    others = [candidate for candidate in candidates if candidate.kind != "entry"]
    board = disclose(evaluation.board(evaluation.score_rows(candidates, others)), gold=True)
    slices = evaluation.slice_scorer.score(measured)
    for each in board["rows"]:
        if each["id"] in slices:
            each["slices"] = slices[each["id"]]
    notices += evaluation.slice_scorer.notices
    _number_automatic_rows(board)
    board["notices"] = [*dict.fromkeys(notices), *all_notices(board)]
    board["readings"] = list(filter(None, dict.fromkeys(readings)))
    return Board(board)


def _measure(
    evaluation: Evaluation, number: int, row: GivenRow, notices: list[str], readings: list[str]
) -> tuple[Candidate, list[SlicedRun]]:
    """Each file is reduced to its statistics before the next is read. Adds to the two lists."""
    if row.reported is not None:
        return Candidate(number, row.name, row.kind, reported=row.reported), []
    given = row.predictions.runs if isinstance(row.predictions, Runs) else [row.predictions]
    runs, sliced = [], []
    for run, repeat in zip(given, cycle(evaluation.test_set.repeats)):
        predictions = evaluation.read(
            _source(run, row.name, evaluation.task.name), {"system": row.name}, repeat=repeat + 1
        )
        notices += predictions.notices
        readings.append(predictions.reading)
        runs.append(evaluation.measure(predictions))
        sliced.append(evaluation.measure_slices(predictions))
    return Candidate(number, row.name, row.kind, runs=runs), sliced


def _source(given: Any, name: str, task: str) -> Source:
    """A scoring program is given whole folders too."""
    is_path = isinstance(given, str | os.PathLike)
    return read_folder(given) if is_path and task == PROGRAM else as_source(given, name)


def _number_automatic_rows(board: BoardData) -> None:
    """With no stored ids to avoid, they count on from the given rows, the perfect score last."""
    rows = sorted(
        board["rows"],
        key=lambda row: (
            row["id"] < 0,
            row["id"] < 0 and row["kind"] == "upper-bound",
            abs(row["id"]),
        ),
    )
    numbers = {row["id"]: number for number, row in enumerate(rows, start=1)}
    for row in rows:
        row["id"] = numbers[row["id"]]
        for comparison in row["comparisons"]:
            comparison["baseline_id"] = numbers[comparison["baseline_id"]]


def _read_golds(
    task: str, files: GoldFiles, train: Any, options: ReadingOptions
) -> dict[str, Gold]:
    splits = {"test": (files, options)}
    if train is not None:
        # Training data only fits the automatic baselines, so it needs no groups either.
        plain = replace(options.for_another_split(), group_column=None)
        splits["train"] = GoldFiles(as_source(train, "train")), plain
    return read_golds(task, splits)


def _grouped(gold: Gold, groups: Source) -> Gold:
    if not isinstance(groups, Values) or len(groups.values) != len(gold):
        raise InputError(
            f"groups must hold one value for each of the {len(gold):,} gold items. "
            "For a column of the gold file, use group_column."
        )
    values = groups.values.tolist() if isinstance(groups.values, np.ndarray) else groups.values
    if (gap := next((i for i, v in enumerate(values) if v is None or v != v), None)) is not None:
        raise InputError(f"groups, item {gap + 1}: the group is missing. Give every item one.")
    names = Ids.of([str(value) for value in values])
    if groups.ids is None or (gold.ids is None and groups.numbered):
        return replace(gold, groups=names)
    rows = None if gold.ids is None else gold.ids.positions_in(Ids.of(groups.ids))
    if rows is None or (rows < 0).any():
        raise InputError("groups has other ids than the gold. Use its ids, or a list in its order.")
    return replace(gold, groups=names.take(rows))


def _named_upper_bound(given: Any, items: int) -> Mapping[str, Any]:
    """A dict is a name with its predictions, unless it has an entry for every item."""
    if given is None:
        return {}
    return (
        given
        if isinstance(given, Mapping) and len(given) < max(items, 2)
        else {"Upper bound": given}
    )


def _as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
