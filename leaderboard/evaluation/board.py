"""Scores each row against the baselines, ranks the rows, and says where methods are approximate."""

import math
import struct
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from leaderboard.evaluation.design import METHOD_VERSION
from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.means import weight_notices
from leaderboard.evaluation.measure import finite
from leaderboard.evaluation.rows import FLOOR_KINDS, Candidate, PooledRuns, describe_score
from leaderboard.evaluation.schema import BoardData, Comparison, Definition, Method, Row, Score
from leaderboard.evaluation.selection import CROWDED, picked_interval
from leaderboard.evaluation.significance import PairTester, judge_by_family
from leaderboard.formats.problems import counted, listed
from leaderboard.inference.arrays import Integers
from leaderboard.inference.estimates import Estimate, Pairs, pair_up
from leaderboard.inference.ranks import (
    MOST_REMEMBERED,
    Pairing,
    PairTests,
    Signatures,
    competition_ranks,
    detectable_difference,
    separations,
)
from leaderboard.tasks.base import describe_filled

FEW_UNITS = 30
SMALL_CLASS = 20
DOMINANT_CLASS = 0.8
DOMINANT_UNIT = 0.2
_BLIND_TO_CLASSES = {"accuracy", "error_rate"}
# Value, run variance, the unit of the deviations, runs, deviations, over folds, trained, the
# subsets' degrees of freedom, and the root of the padding.
_HEADER = struct.Struct("<dddII??Bxf")
Disclosed = TypeVar("Disclosed", BoardData, Row)


@dataclass(frozen=True, eq=False)
class ScoredRow:
    """`profile` holds what ranking needs; it is empty for a row that cannot be paired."""

    row: Row
    profile: bytes


@dataclass
class PairMemory:
    """The tests of a board's last ranking, so that the next has to pair only what is new."""

    tests: PairTests = field(default_factory=PairTests)

    def update(self, keys: dict[Hashable, int], pairing: Pairing, alpha: float) -> PairTests:
        tests = self.tests.among(keys, pairing, alpha)
        self.tests = tests if len(keys) <= MOST_REMEMBERED else PairTests()
        return tests


def score_row(pooled: PooledRuns, baselines: Sequence[PooledRuns]) -> ScoredRow:
    candidate, key = pooled.candidate, pooled.test_set.design.primary
    scores = {metric: describe_score(pooled, metric) for metric in pooled.test_set.metrics}
    undefined = f"{pooled.test_set.primary.title} is undefined for these predictions."
    unranked = candidate.unranked or pooled.missing or (None if pooled.estimate else undefined)
    is_entry = candidate.kind == "entry"
    cautions = [] if candidate.automatic else [text for run in pooled.runs for text in run.cautions]
    if is_entry and _is_flawless(pooled):
        cautions.append("Its score is perfect. Check that its file does not hold the gold.")
    row: Row = {
        **blank_row(candidate),
        "runs": max(map(len, pooled.repeats)),
        "unranked": unranked if is_entry else None,
        "scores": scores,
        "comparisons": _compare(pooled, baselines) if is_entry and pooled.estimate else [],
        "notices": [*candidate.notices, *_row_notices(pooled, scores[key])],
        "gold_notices": [*candidate.gold_notices, *dict.fromkeys(cautions)],
    }
    if method := pooled.interval_method(key):
        row["interval"] = method
    return ScoredRow(row, _pack(pooled.estimate, pooled.signatures) if pooled.estimate else b"")


def _is_flawless(pooled: PooledRuns) -> bool:
    metric = pooled.test_set.primary
    best = metric.scale.maximum if metric.higher_is_better else metric.scale.minimum
    value = pooled.value(pooled.test_set.design.primary)
    return math.isclose(value, best, rel_tol=1e-9, abs_tol=1e-12)


def blank_row(candidate: Candidate) -> Row:
    return Row(
        id=candidate.id,
        name=candidate.name,
        team=candidate.team,
        kind=candidate.kind,
        automatic=candidate.automatic,
        source=candidate.source,
        runs=0,
        rank=None,
        rank_range=None,
        unranked=None,
        scores={},
        comparisons=[],
        gap_closed=None,
        notices=[],
    )


def _compare(pooled: PooledRuns, baselines: Sequence[PooledRuns]) -> list[Comparison]:
    key, direction = pooled.test_set.design.primary, pooled.test_set.direction
    testable = [
        baseline
        for baseline in baselines
        if math.isfinite(baseline.value(key))
        and not baseline.missing
        and not baseline.candidate.is_perfect
    ]
    testable.sort(
        key=lambda b: board_order(b.value(key), direction, b.candidate.kind, b.candidate.name)
    )
    tester = PairTester(pooled)
    return judge_by_family(tester.test(testable), [b.candidate for b in testable], tester.sides)


def board_frame(test_set: TestSet) -> BoardData:
    """The board without its rows."""
    design = test_set.design
    return BoardData(
        task=design.task,
        metrics=list(design.metrics),
        definitions={key: _define(test_set, key) for key in test_set.metrics},
        items=len(test_set.gold),
        units=test_set.blocks.units,
        unit=test_set.unit,
        alpha=float(design.alpha),
        method=Method(
            version=METHOD_VERSION,
            interval=design.interval,
            resamples=int(design.resamples),
            one_sided=design.one_sided,
            correction="Holm",
            folds=test_set.folds[0].count if test_set.folds else None,
            repeats=len(test_set.folds) or None,
        ),
        floor=None,
        ceiling=None,
        detectable_difference=None,
        notices=_board_notices(test_set),
        gold_notices=[*_class_notices(test_set), *weight_notices(test_set)],
        rows=[],
    )


def _define(test_set: TestSet, key: str) -> Definition:
    metric = test_set.metrics[key]
    definition = Definition(
        title=metric.title,
        signature="|".join(filter(None, [key, metric.signature])),
        higher_is_better=metric.higher_is_better,
        minimum=finite(metric.scale.minimum),
        maximum=finite(metric.scale.maximum),
    )
    return {**definition, "from_subsets": True} if test_set.subset_freedom(key) else definition


@np.errstate(all="ignore")
def rank_rows(
    frame: BoardData,
    rows: Sequence[Row],
    pairable: Mapping[int, Hashable],
    pairing: Pairing,
    memory: PairMemory | None = None,
) -> BoardData:
    """`frame` with copies of the rows in order, their ranks, and what follows from all of them.

    `pairable` has, by a row's position, all that its pairs depend on.
    """
    key, alpha = frame["metrics"][0], frame["alpha"]
    direction = 1 if frame["definitions"][key]["higher_is_better"] else -1
    rows = [row.copy() for row in rows]
    ranked = [i for i in pairable if rows[i]["kind"] == "entry" and not rows[i]["unranked"]]
    detectable = None
    if ranked:
        keys = _tell_apart({i: pairable[i] for i in ranked})
        tests = (memory or PairMemory()).update(keys, pairing, alpha)
        ranked = [keys[each] for each in tests.keys]
        merit = direction * np.array([rows[i]["scores"][key]["value"] for i in ranked])
        ranges = tests.rank_ranges(direction)
        for i, rank, span in zip(
            ranked, competition_ranks(merit).tolist(), ranges.tolist(), strict=True
        ):
            rows[i]["rank"], rows[i]["rank_range"] = rank, span
            if rank == 1 and len(ranked) >= CROWDED:
                score, definition = rows[i]["scores"][key], frame["definitions"][key]
                if picked := picked_interval(score, definition, alpha, len(ranked)):
                    rows[i]["picked"] = picked
        detectable = detectable_difference(tests.middle_errors(), alpha)
    # A lone entry is measured against the baselines: given ones, or failing those the automatic.
    baselines = [i for i in pairable if rows[i]["kind"] not in ("entry", "upper-bound")]
    for others in ([i for i in baselines if not rows[i]["automatic"]], baselines):
        if detectable is None and ranked and others:
            detectable = detectable_difference(pairing([min(ranked)], others)[0].error[0], alpha)

    rows.sort(
        key=lambda row: board_order(
            row["scores"][key]["value"], direction, row["kind"], row["name"]
        )
    )
    _mark_namesakes(rows)
    floor, ceiling = _best(rows, key, FLOOR_KINDS), _best(rows, key, ("upper-bound",))
    if floor is not None and ceiling is not None and direction * (ceiling - floor) > 0:
        for row in rows:
            if (value := row["scores"][key]["value"]) is not None:
                row["gap_closed"] = finite((value - floor) / (ceiling - floor))
    return {
        **frame,
        "floor": floor,
        "ceiling": ceiling,
        "detectable_difference": finite(detectable),
        "rows": rows,
    }


def _tell_apart(keys: Mapping[int, Hashable]) -> dict[Hashable, int]:
    """Positions by key. Rows may share one, as those with the same predictions do."""
    seen: Counter[Hashable] = Counter()
    positions: dict[Hashable, int] = {}
    for position, key in keys.items():
        positions[key, seen[key]] = position
        seen[key] += 1
    return positions


def board_order(
    value: float | None, direction: int, kind: str, name: str
) -> tuple[float, int, str]:
    """Best first. Among equal scores the ceiling stands above entries, and baselines below."""
    merit = -math.inf if value is None else direction * float(f"{value:.12g}")
    return -merit, {"upper-bound": 0, "entry": 1}.get(kind, 2), name


def _mark_namesakes(rows: Sequence[Row]) -> None:
    """An automatic row gives way to a given one of its name. A team's row is told apart by its
    team, and must not show in the baselines of a board that is sealed."""
    taken = {row["name"] for row in rows if not row["automatic"] and row["team"] is None}
    marked = {
        row["id"]: f"{row['name']} (automatic)"
        for row in rows
        if row["automatic"] and row["name"] in taken
    }
    for row in rows if marked else ():
        row["name"] = marked.get(row["id"], row["name"])
        row["comparisons"] = [
            {**each, "baseline": marked.get(each["baseline_id"], each["baseline"])}
            for each in row["comparisons"]
        ]


def _best(ordered: Sequence[Row], key: str, kinds: Sequence[str]) -> float | None:
    return next((row["scores"][key]["value"] for row in ordered if row["kind"] in kinds), None)


@np.errstate(all="ignore")
def significance_map(
    scored_rows: Sequence[ScoredRow], alpha: float, higher_is_better: bool
) -> list[list[int]]:
    """1 where the row beats the column, -1 where it loses, else 0; by the rank ranges' tests."""
    beats = np.zeros((len(scored_rows), len(scored_rows)), dtype=int)
    if pairable := [index for index, scored in enumerate(scored_rows) if scored.profile]:
        tests = PairTests().among({i: i for i in pairable}, partial(pair_rows, scored_rows), alpha)
        above = separations(tests.strengths)
        beats[np.ix_(pairable, pairable)] = above if higher_is_better else -above
    return cast(list[list[int]], beats.tolist())


def _pack(estimate: Estimate, signatures: Integers) -> bytes:
    # Relative to the largest, deviations fit single precision on any scale.
    unit = float(np.abs(estimate.deviations).max()) or 1.0
    header = _HEADER.pack(
        estimate.value,
        estimate.run_variance,
        unit,
        estimate.runs,
        len(estimate.deviations),
        estimate.over_folds,
        estimate.trained,
        estimate.subset_freedom,
        math.sqrt(estimate.padding),
    )
    return (
        header
        + (estimate.deviations / unit).astype("<f4").tobytes()
        + signatures.astype("<u4").tobytes()
    )


def _unpack(profile: bytes) -> tuple[Estimate, Integers]:
    value, variance, unit, runs, count, folds, trained, freedom, root = _HEADER.unpack_from(profile)
    deviations = np.frombuffer(profile, "<f4", count, _HEADER.size) * np.float64(unit)
    estimate = Estimate(value, deviations, runs, variance, folds, trained, freedom, root**2)
    return estimate, np.frombuffer(profile, "<u4", offset=_HEADER.size + 4 * count)


def pair_rows(
    scored_rows: Sequence[ScoredRow | None], rows: Sequence[int], columns: Sequence[int]
) -> tuple[Pairs, Signatures]:
    """The `Pairing` of rows that have a profile. None is a score of exactly 0."""
    known = {i: _unpack(scored.profile) for i in {*rows, *columns} if (scored := scored_rows[i])}
    like, marks = next(iter(known.values()))
    still = np.zeros_like(like.deviations)
    zero = Estimate(0, still, 1, 0, like.over_folds, False, like.subset_freedom)
    absent = zero, np.zeros_like(marks)

    def gather(members: Sequence[int]) -> tuple[list[Estimate], Integers]:
        estimates, signatures = zip(*(known.get(i, absent) for i in members), strict=True)
        return list(estimates), np.array(signatures)

    ours = gather(rows)
    theirs = ours if columns is rows else gather(columns)
    return pair_up(ours[0], theirs[0]), (ours[1], theirs[1])


def disclose(described: Disclosed, gold: bool) -> Disclosed:
    """A copy whose notices include those that reveal something of the gold, or do not."""
    shown: dict[str, Any] = dict(described)
    revealing: list[str] = shown.pop("gold_notices", [])
    shown["notices"] = [*shown["notices"], *(revealing if gold else [])]
    if "rows" in shown:
        shown["rows"] = [disclose(row, gold) for row in shown["rows"]]
    return cast(Disclosed, shown)


def _board_notices(test_set: TestSet) -> list[str]:
    design, unit, notices = test_set.design, test_set.unit, []
    if test_set.blocks.units < FEW_UNITS:
        notices.append(
            f"With only {counted(test_set.blocks.units, unit)}, fewer than {FEW_UNITS}, "
            "intervals are approximate."
        )
    if design.interval == "bootstrap" and test_set.folds:
        notices.append(
            "Under cross-validation, intervals come from the folds, not from the bootstrap."
        )
    elif design.interval == "bootstrap" and any(map(test_set.subset_freedom, test_set.metrics)):
        notices.append("A function's intervals come from subsets, not from the bootstrap.")
    if len(test_set.gold.folds) and not test_set.folds:
        notices.append(
            f"There is one fold per {unit}, or a single one, so systems are tested by {unit}."
        )
    return notices


def _class_notices(test_set: TestSet) -> list[str]:
    """They count the gold's labels, so they are as secret as the gold."""
    counts = test_set.task.distribution(test_set.gold) if test_set.gold.labels else {}
    notices = []
    small = [label for label, count in counts.items() if 0 < count < SMALL_CLASS]
    if small and set(test_set.metrics) - _BLIND_TO_CLASSES:
        notices.append(
            f"Classes with fewer than {SMALL_CLASS} gold items make intervals approximate: "
            f"{listed(small)}."
        )
    total, commonest = sum(counts.values()), max(counts, key=counts.__getitem__, default="")
    if (
        test_set.design.primary in _BLIND_TO_CLASSES
        and total
        and counts[commonest] > DOMINANT_CLASS * total
    ):
        notices.append(
            f"The class {commonest!r} has {counts[commonest] / total:.0%} of the gold, so accuracy "
            "flatters. Read it against the majority baseline, or rank by macro_f1."
        )
    return notices


def _row_notices(pooled: PooledRuns, score: Score) -> list[str]:
    candidate, test_set, estimate = pooled.candidate, pooled.test_set, pooled.estimate
    if candidate.automatic:
        return []
    notices = []
    if candidate.kind != "entry" and (pooled.missing or score["value"] is None):
        reason = pooled.missing or f"It has no {test_set.primary.title} score."
        notices.append(f"{reason} Entries are not tested against it.")
    if filled := sum(run.filled for run in pooled.runs):
        notices.append(describe_filled(filled))
    if any(len({run.digest for run in runs}) < len(runs) for runs in pooled.repeats):
        notices.append(
            "Some of its runs have identical predictions. Check that the seed takes effect."
        )
    if estimate is None:
        return notices
    if not estimate.has_error:
        alone = "It could not be scored on subsets, so it has no interval and no tests."
        why = next((run.alone for run in pooled.runs if run.alone), "")
        return [*notices, f"{alone} {why}".strip()]
    if score["low"] is None:
        notices.append("No variation was observed, so its score has no interval.")
    if estimate.subset_freedom:
        return [*notices, *_size_notices(pooled, estimate)]
    run = pooled.only_run(test_set.design.primary)
    if test_set.design.interval == "bootstrap" and estimate.runs > 1:
        notices.append("With several runs, its interval is a t interval over items and runs.")
    exact = run is not None and run.hits is not None
    judged_by_units = not exact and not estimate.over_folds and test_set.blocks.units >= FEW_UNITS
    # A squared error's deviations are squares already. Squared again, they would flag every test
    # set that has seen the tail, and those are the ones whose intervals hold.
    power = 1 if test_set.primary.heavy_tailed else 2
    if judged_by_units and estimate.largest_share(power) > DOMINANT_UNIT:
        notices.append(
            f"One {test_set.unit} accounts for over {DOMINANT_UNIT:.0%} of the error in its score, "
            "so its intervals are approximate."
        )
    return notices


def _size_notices(pooled: PooledRuns, estimate: Estimate) -> list[str]:
    key = pooled.test_set.design.primary
    bias = np.mean([run.metrics[key].jackknife.bias for run in pooled.runs])
    if abs(bias) <= max(math.sqrt(estimate.test_set_variance), 1e-12 * abs(estimate.value)):
        return []
    return [
        "Its score changes with the size of the test set, so compare it only with scores on test "
        "sets of this size."
    ]
