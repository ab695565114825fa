"""Scores each row against the baselines, ranks the rows, and says where methods are approximate."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import finite
from leaderboard.evaluation.rows import FLOOR_KINDS, Candidate, PooledRuns, describe_score
from leaderboard.evaluation.schema import BoardData, Comparison, Row, Score
from leaderboard.evaluation.significance import PairTester, judge_by_family
from leaderboard.formats.problems import counted, listed
from leaderboard.inference.arrays import Integers
from leaderboard.inference.estimates import Estimate
from leaderboard.inference.pairs import Pairs, pair_up
from leaderboard.inference.ranks import (
    competition_ranks,
    detectable_difference,
    rank_ranges,
    separations,
)

FEW_UNITS = 30
SMALL_CLASS = 20
DOMINANT_CLASS = 0.8
DOMINANT_UNIT = 0.2
_BLIND_TO_CLASSES = {"accuracy", "error_rate"}


def board_notices(sample: TestSet, unit: str) -> list[str]:
    design, notices = sample.design, []
    if sample.blocks.units < FEW_UNITS:
        notices.append(
            f"With only {counted(sample.blocks.units, unit)}, fewer than {FEW_UNITS}, "
            "intervals are approximate."
        )
    if design.interval == "bootstrap" and sample.folds:
        notices.append(
            "Under cross-validation, intervals come from the folds, not from the bootstrap."
        )
    if len(sample.gold.folds) and not sample.folds:
        notices.append(
            f"There is one fold per {unit}, or a single one, so systems are tested by {unit}."
        )
    return notices


def class_notices(sample: TestSet, counts: dict[str, int]) -> list[str]:
    """`counts` are the gold's per label, so these notices are as secret as the gold."""
    notices = []
    small = [label for label, count in counts.items() if 0 < count < SMALL_CLASS]
    if small and set(sample.metrics) - _BLIND_TO_CLASSES:
        notices.append(
            f"Classes with fewer than {SMALL_CLASS} gold items make intervals approximate: "
            f"{listed(small)}."
        )
    total, commonest = sum(counts.values()), max(counts, key=counts.__getitem__, default="")
    if (
        sample.design.primary in _BLIND_TO_CLASSES
        and total
        and counts[commonest] > DOMINANT_CLASS * total
    ):
        notices.append(
            f"The class {commonest!r} has {counts[commonest] / total:.0%} of the gold, so accuracy "
            "flatters. Read it against the majority baseline, or rank by macro_f1."
        )
    return notices


def row_notices(entrant: PooledRuns, score: Score, unit: str) -> list[str]:
    contender, sample, estimate = entrant.contender, entrant.sample, entrant.estimate
    if contender.automatic:
        return []
    notices = []
    if contender.kind != "entry" and (entrant.missing or score["value"] is None):
        reason = entrant.missing or f"It has no {sample.primary.title} score."
        notices.append(f"{reason} Entries are not tested against it.")
    if any(len({run.digest for run in runs}) < len(runs) for runs in entrant.repeats):
        notices.append(
            "Some of its runs have identical predictions. Check that the seed takes effect."
        )
    if estimate is None:
        return notices
    if score["low"] is None:
        notices.append("No variation was observed, so its score has no interval.")
    run = entrant.only_run(sample.design.primary)
    if sample.design.interval == "bootstrap" and estimate.runs > 1:
        notices.append("With several runs, its interval is a t interval over items and runs.")
    exact = run is not None and run.hits is not None
    judged_by_units = not exact and not estimate.over_folds and sample.blocks.units >= FEW_UNITS
    # A squared error's deviations are squares already. Squared again, they would flag every sample
    # that has seen the tail, and those are the ones whose intervals hold.
    power = 1 if sample.primary.heavy_tailed else 2
    if judged_by_units and estimate.largest_share(power) > DOMINANT_UNIT:
        notices.append(
            f"One {unit} accounts for over {DOMINANT_UNIT:.0%} of the error in its score, "
            "so its intervals are approximate."
        )
    return notices


# Value, run variance, the unit of the deviations, runs, deviations, over folds, trained.
_HEADER = struct.Struct("<dddII??6x")


@dataclass(frozen=True, eq=False)
class ScoredRow:
    """`profile` holds what ranking needs; it is empty for a row that cannot be paired."""

    row: Row
    profile: bytes


def place(entrant: PooledRuns, baselines: Sequence[PooledRuns], unit: str) -> ScoredRow:
    contender, key = entrant.contender, entrant.sample.design.primary
    scores = {metric: describe_score(entrant, metric) for metric in entrant.sample.metrics}
    undefined = f"{entrant.sample.primary.title} is undefined for these predictions."
    unranked = contender.unranked or entrant.missing or (None if entrant.estimate else undefined)
    is_entry = contender.kind == "entry"
    cautions = (
        [] if contender.automatic else [text for run in entrant.runs for text in run.cautions]
    )
    row: Row = {
        **blank_row(contender),
        "runs": max(map(len, entrant.repeats)),
        "unranked": unranked if is_entry else None,
        "scores": scores,
        "comparisons": _compare(entrant, baselines, unit) if is_entry and entrant.estimate else [],
        "notices": [*contender.notices, *row_notices(entrant, scores[key], unit)],
        "gold_notices": [*contender.gold_notices, *dict.fromkeys(cautions)],
    }
    return ScoredRow(row, _pack(entrant.estimate, entrant.signatures) if entrant.estimate else b"")


def blank_row(contender: Candidate) -> Row:
    return Row(
        id=contender.id,
        name=contender.name,
        team=contender.team,
        kind=contender.kind,
        automatic=contender.automatic,
        source=contender.source,
        runs=0,
        rank=None,
        rank_range=None,
        unranked=None,
        scores={},
        comparisons=[],
        gap_closed=None,
        notices=[],
    )


def _compare(entrant: PooledRuns, baselines: Sequence[PooledRuns], unit: str) -> list[Comparison]:
    key, direction = entrant.sample.design.primary, entrant.sample.direction
    testable = [
        baseline
        for baseline in baselines
        if math.isfinite(baseline.value(key))
        and not baseline.missing
        and not baseline.contender.is_perfect
    ]
    testable.sort(
        key=lambda b: board_order(b.value(key), direction, b.contender.kind, b.contender.name)
    )
    examiner = PairTester(entrant, unit)
    return judge_by_family(
        examiner.examine(testable), [b.contender for b in testable], examiner.sides
    )


def board_order(
    value: float | None, direction: int, kind: str, name: str
) -> tuple[float, int, str]:
    """Best first. Among equal scores the ceiling stands above entries, and baselines below."""
    merit = -math.inf if value is None else direction * float(f"{value:.12g}")
    return -merit, {"upper-bound": 0, "entry": 1}.get(kind, 2), name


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
    )
    return (
        header
        + (estimate.deviations / unit).astype("<f4").tobytes()
        + signatures.astype("<u4").tobytes()
    )


def unpack(placings: Sequence[ScoredRow]) -> tuple[list[Estimate], Integers]:
    """The estimates and block signatures of placings that have a profile."""
    estimates, signatures = [], []
    for placing in placings:
        value, run_variance, unit, runs, count, over_folds, trained = _HEADER.unpack_from(
            placing.profile
        )
        deviations = np.frombuffer(placing.profile, "<f4", count, _HEADER.size) * np.float64(unit)
        estimates.append(Estimate(value, deviations, runs, run_variance, over_folds, trained))
        signatures.append(np.frombuffer(placing.profile, "<u4", offset=_HEADER.size + 4 * count))
    return estimates, np.array(signatures)


# Rows that can be paired, by their positions, to their pairs and block signatures.
Pairing = Callable[[Sequence[int]], tuple[Pairs, Integers]]
Disclosed = TypeVar("Disclosed", BoardData, Row)


def pair_placings(placings: Sequence[ScoredRow]) -> tuple[Pairs, Integers]:
    estimates, signatures = unpack(placings)
    return pair_up(estimates), signatures


@np.errstate(all="ignore")
def rank_rows(
    frame: BoardData, rows: Sequence[Row], pairable: Sequence[int], pairing: Pairing
) -> BoardData:
    """`frame` with copies of the rows in order, their ranks, and what follows from all of them."""
    key, alpha = frame["metrics"][0], frame["alpha"]
    direction = 1 if frame["definitions"][key]["higher_is_better"] else -1
    rows = [row.copy() for row in rows]
    ranked = [i for i in pairable if rows[i]["kind"] == "entry" and not rows[i]["unranked"]]
    detectable = None
    if ranked:
        pairs, signatures = pairing(ranked)
        merit = direction * np.array([rows[i]["scores"][key]["value"] for i in ranked])
        ranges = rank_ranges(direction * separations(pairs, signatures, alpha))
        for i, rank, span in zip(
            ranked, competition_ranks(merit).tolist(), ranges.tolist(), strict=True
        ):
            rows[i]["rank"], rows[i]["rank_range"] = rank, span
        detectable = detectable_difference(pairs.error[np.triu_indices(len(ranked), 1)], alpha)
    # A lone entry is measured against the baselines: given ones, or failing those the automatic.
    baselines = [i for i in pairable if rows[i]["kind"] not in ("entry", "upper-bound")]
    for others in ([i for i in baselines if not rows[i]["automatic"]], baselines):
        if detectable is None and ranked and others:
            detectable = detectable_difference(pairing([ranked[0], *others])[0].error[0], alpha)

    rows.sort(
        key=lambda row: board_order(
            row["scores"][key]["value"], direction, row["kind"], row["name"]
        )
    )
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


def _best(ordered: Sequence[Row], key: str, kinds: Sequence[str]) -> float | None:
    return next((row["scores"][key]["value"] for row in ordered if row["kind"] in kinds), None)


@np.errstate(all="ignore")
def significance_map(
    placings: Sequence[ScoredRow], alpha: float, higher_is_better: bool
) -> list[list[int]]:
    """1 where the row beats the column, -1 where it loses, else 0; by the rank ranges' tests."""
    beats = np.zeros((len(placings), len(placings)), dtype=int)
    if pairable := [index for index, placing in enumerate(placings) if placing.profile]:
        above = separations(*pair_placings([placings[i] for i in pairable]), alpha)
        beats[np.ix_(pairable, pairable)] = above if higher_is_better else -above
    return cast(list[list[int]], beats.tolist())


def disclose(described: Disclosed, gold: bool) -> Disclosed:
    """A copy whose notices include those that reveal something of the gold, or do not."""
    shown: dict[str, Any] = dict(described)
    revealing: list[str] = shown.pop("gold_notices", [])
    shown["notices"] = [*shown["notices"], *(revealing if gold else [])]
    if "rows" in shown:
        shown["rows"] = [disclose(row, gold) for row in shown["rows"]]
    return cast(Disclosed, shown)
