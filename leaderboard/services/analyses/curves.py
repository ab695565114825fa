"""Learning curves: a score over a numeric parameter, from the runs submitted for one."""

import json
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.lab_shapes import Curve, CurvePoint, Curves
from leaderboard.formats.problems import counted
from leaderboard.metrics.names import metric_key
from leaderboard.services.analyses.runs import RunFilter, list_runs
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.scoring.config import ScoringConfig, design_of
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.storage.database import Database

Files = list[SubmissionData]


def read_curves(
    database: Database,
    viewer: Viewer,
    address: Address,
    wanted: RunFilter,
    metric: str | None = None,
) -> Curves:
    """One curve per parameter, system, setting of its other params, and split."""
    with database.read() as session:
        dataset = open_benchmark(session, viewer, address.benchmark).dataset(address.dataset)
        metrics = design_of(dataset).metrics
        configs = {split.name: ScoringConfig.of(split) for split in dataset.splits}
    key = metric_key(metric) if metric else metrics[0]
    if key not in metrics:
        raise InputError(f"{dataset.name} has no metric {key!r}. {suggest(key, metrics)}")
    curves: dict[str, tuple[Curve, Files]] = {}
    for run in list_runs(database, viewer, Address(address.benchmark, dataset.name), wanted):
        if run["curve"] is not None and (run["scores"] or {}).get(key) is not None:
            curve = _curve_of(run, run["curve"])
            curves.setdefault(json.dumps(curve), (curve, []))[1].append(run)
    notices = []
    for _, (curve, runs) in sorted(curves.items()):
        folds = _folds_to_average(database, configs[curve["split"]], runs)
        for x, seeds in sorted(_by_value_and_seed(runs, curve["parameter"]).items()):
            whole = [files for files in seeds.values() if _has_every_fold(files, folds)]
            if whole:
                curve["points"].append(_point(x, whole, key))
            if len(whole) < len(seeds):
                notices.append(
                    f"{curve['system']} on {curve['split']} at {curve['parameter']}={x}: left out "
                    f"{counted(len(seeds) - len(whole), 'seed')} with folds missing."
                )
    drawn = [curve for _, (curve, _) in sorted(curves.items()) if curve["points"]]
    return Curves(metric=key, curves=drawn, notices=notices)


def _folds_to_average(
    database: Database, config: ScoringConfig, runs: Files
) -> Sequence[Sequence[str]]:
    if not config.gold.options.fold_column:
        return ()
    evaluation = SplitScorer(database, config).evaluation()
    by_fold = next((run for run in runs if run["fold"] is not None), None)
    if by_fold and not evaluation.test_set.folds:
        raise InputError(
            f"Submission {by_fold['id']} is one fold of a leave-one-out split, and the mean of "
            "such scores is not the split's score. Submit each point of a curve as one whole file."
        )
    return evaluation.folds


def _curve_of(run: SubmissionData, parameter: str) -> Curve:
    return Curve(
        parameter=parameter,
        system=run["system"],
        team=run["team"],
        params={name: value for name, value in sorted(run["params"].items()) if name != parameter},
        split=run["split"],
        phase=run["phase"],
        points=[],
    )


def _by_value_and_seed(runs: Files, parameter: str) -> dict[float, dict[int | None, Files]]:
    grouped: defaultdict[float, dict[int | None, Files]] = defaultdict(dict)
    for run in runs:
        grouped[run["params"][parameter]].setdefault(run["seed"], []).append(run)
    return grouped


def _has_every_fold(files: Files, folds: Sequence[Sequence[str]]) -> bool:
    """Otherwise the points of one curve would rest on different items."""
    given = {(file["repeat"] or 1, file["fold"]) for file in files}
    return all(
        (repeat, None) in given or (repeat, fold) in given
        for repeat, names in enumerate(folds, start=1)
        for fold in names
    )


def _point(x: float, seeds: Sequence[Files], metric: str) -> CurvePoint:
    """A seed's folds and repeats are averaged first, so that the spread is that of seeds."""
    scores = [fmean((file["scores"] or {})[metric] or 0.0 for file in files) for files in seeds]
    return CurvePoint(
        x=x,
        mean=fmean(scores),
        sd=stdev(scores) if len(scores) > 1 else None,
        lowest=min(scores),
        highest=max(scores),
        seeds=len(scores),
    )
