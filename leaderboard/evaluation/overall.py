"""Systems matched across datasets, and the board of their mean."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.board import ScoredRow, blank_row, board_order, pair_rows, rank_rows
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.rows import CONTRASTIVE, OUT_OF_COMPETITION, UNOFFICIAL, Candidate
from leaderboard.evaluation.schema import BoardData, Comparison, Definition, Row, Score
from leaderboard.evaluation.significance import Sides, judge_by_family, t_test
from leaderboard.inference.estimates import Pairs, mean_of_pairs, pad_constant_pairs
from leaderboard.inference.ranks import Signatures
from leaderboard.inference.scales import Limits
from leaderboard.reading.gold import Gold

_MOST_NAMED = 6

Match = dict[str, Row]  # One system's row on each dataset that has it.


def system_key(row: Row) -> Hashable:
    """What rows of different datasets share if they are one system. Selected params may differ."""
    params = "best_of" in row or json.dumps(row.get("params", {}), sort_keys=True)
    return row["name"], row["team"], row["automatic"], params


def match_rows(
    datasets: Mapping[str, Iterable[Row]], key: Callable[[Row], Hashable] = system_key
) -> list[Match]:
    matches: defaultdict[Hashable, Match] = defaultdict(dict)
    for dataset, rows in datasets.items():
        for row in rows:
            matches[key(row)][dataset] = row
    return list(matches.values())


def shared_params(match: Match) -> dict[str, Any]:
    """Under selection, only those that were chosen on every dataset."""
    first, *others = match.values()
    return {
        name: value
        for name, value in first.get("params", {}).items()
        if all("best_of" not in row or row["params"].get(name) == value for row in others)
    }


def match_entries(datasets: Mapping[str, Iterable[Row]], by_team: bool) -> list[Match]:
    """`by_team`: one system stands for a team in a track, under any name on each dataset."""
    return match_rows(
        datasets,
        lambda row: (
            row.get("track"),
            standing_team(row, by_team) or (row["kind"], system_key(row)),
        ),
    )


def check_scales(boards: Mapping[str, BoardData], zero: bool = False) -> None:
    """Refuse first metrics that cannot be averaged, or with `zero` that reward an absence."""
    definitions = [board["definitions"][board["metrics"][0]] for board in boards.values()]
    if len({(d["higher_is_better"], d["minimum"], d["maximum"]) for d in definitions}) > 1:
        firsts = ", ".join(f"{board['metrics'][0]} on {name}" for name, board in boards.items())
        raise InputError(
            f"{firsts} differ in scale or direction, so their mean says nothing. "
            "Put a metric of the same kind first in each, or leave a dataset out."
        )
    if zero and not definitions[0]["higher_is_better"]:
        raise InputError(
            f"lower is better for {definitions[0]['title']}, so a zero would reward an absent "
            'entry. Set absent = "unranked".'
        )


def may_share_items(golds: Iterable[Gold]) -> bool:
    """Without ids there is only the size to go by, and taking items for shared is the safe side."""
    return any(
        len(first) == len(second)
        if first.ids is None or second.ids is None
        else (first.ids.positions_in(second.ids) >= 0).any()
        for first, second in combinations(golds, 2)
    )


@np.errstate(all="ignore")
def overall_board(
    boards: Mapping[str, BoardData],
    scored_rows: Mapping[str, Mapping[int, ScoredRow]],
    shared_items: bool,
    by_team: bool = False,
    *,
    by_items: bool = False,
    zero: bool = False,
) -> BoardData:
    """Both are by dataset, and its rows by id. The overall board's own ids count from 1.

    `by_items` weighs datasets by their size. With `zero`, an entry scores 0 on those it lacks.
    """

    def pairing(ours: Sequence[int], theirs: Sequence[int]) -> tuple[Pairs, Signatures]:
        present = [name for name in scored if any(name in known[i] for i in (*ours, *theirs))]
        pairs, signatures = zip(*(pair_rows(scored[n], ours, theirs) for n in present), strict=True)
        units = [boards[dataset]["units"] for dataset in present]
        padded, weighted = pad_constant_pairs(pairs, units, highest - lowest), []
        for dataset, each in zip(present, padded, strict=True):
            weight = weights[dataset] * (len(present) / len(boards))
            # Two zeros differ by nothing, on any items.
            first, second = ([dataset in known[i] for i in side] for side in (ours, theirs))
            error = np.where(np.logical_or.outer(first, second), weight * each.error, 0)
            weighted.append(Pairs(weight * each.difference, error, each.freedom))
        of_ours, of_theirs = map(np.hstack, zip(*signatures, strict=True))
        return mean_of_pairs(weighted, shared_items), (of_ours, of_theirs)

    def order(row: Row) -> tuple[float, int, str]:
        name = standing_team(row, by_team) or row["name"]
        return board_order(row["scores"][key]["value"], direction, row["kind"], name)

    frame = _frame(boards, shared_items)
    if by_items:
        frame["weights"] = "items"
    if zero:
        frame["absent"] = "zero"
    # They average 1.
    weights = {
        name: board["items"] * len(boards) / frame["items"] if by_items else 1.0
        for name, board in boards.items()
    }
    key = frame["metrics"][0]
    direction = 1 if frame["definitions"][key]["higher_is_better"] else -1
    lowest, highest = _range(frame["definitions"][key])
    matches = match_entries(
        {dataset: [each.row for each in by_id.values()] for dataset, by_id in scored_rows.items()},
        by_team,
    )
    known = [_with_scores(match, boards) for match in matches]
    scored = {
        dataset: [by_id[match[dataset]["id"]] if dataset in match else None for match in known]
        for dataset, by_id in scored_rows.items()
    }
    candidates = [_candidate(number, match) for number, match in enumerate(matches, start=1)]
    rows = [
        _row(candidate, match, boards, frame, weights, shared_items)
        for candidate, match in zip(candidates, matches, strict=True)
    ]
    pairable = [
        index
        for index, match in enumerate(known)
        if rows[index]["scores"][key]["value"] is not None
        and all(scored_rows[dataset][row["id"]].profile for dataset, row in match.items())
    ]
    entries = [i for i in pairable if rows[i]["kind"] == "entry"]
    baselines = [i for i in pairable if rows[i]["kind"] != "entry" and not candidates[i].is_perfect]
    baselines.sort(key=lambda index: order(rows[index]))
    if entries and baselines:
        design = Design(alpha=frame["alpha"], one_sided=frame["method"]["one_sided"])
        sides, against = Sides(design, direction), [candidates[index] for index in baselines]
        pairs, signatures = pairing(entries, baselines)
        for position, index in enumerate(entries):
            rows[index]["comparisons"] = _compare(position, against, pairs, signatures, sides)
    board = rank_rows(frame, rows, {index: index for index in pairable}, pairing)
    board["rows"].sort(key=order)
    return board


def standing_team(row: Row, by_team: bool) -> str | None:
    is_aside = row["unranked"] in (UNOFFICIAL, OUT_OF_COMPETITION, CONTRASTIVE)
    stands_for_team = by_team and row["kind"] == "entry" and not is_aside
    return row["team"] if stands_for_team else None


def _with_scores(match: Match, boards: Mapping[str, BoardData]) -> Match:
    return {
        name: row
        for name, row in match.items()
        if row["scores"][boards[name]["metrics"][0]]["value"] is not None
    }


def _frame(boards: Mapping[str, BoardData], shared_items: bool) -> BoardData:
    check_scales(boards)
    first = next(iter(boards.values()))
    own = first["definitions"][first["metrics"][0]]
    tasks = {board["task"] for board in boards.values()}
    alike = len({board["metrics"][0] for board in boards.values()}) == 1
    key = first["metrics"][0] if alike else "mean"
    definition: Definition = {
        **own,
        "title": _title(own["title"]) if alike else "Mean score",
        "signature": "|".join(f"{name}:{board['metrics'][0]}" for name, board in boards.items()),
    }
    if any(b["definitions"][b["metrics"][0]].get("from_subsets") for b in boards.values()):
        definition["from_subsets"] = True
    shared = (
        "Going by their ids, or their sizes where they have none, the datasets may share items. "
        "Their standard errors are therefore added, which is cautious."
    )
    return {
        "task": first["task"] if len(tasks) == 1 else "overall",
        "metrics": [key],
        "definitions": {key: definition},
        "items": sum(board["items"] for board in boards.values()),
        "units": sum(board["units"] for board in boards.values()),
        "unit": first["unit"],
        "alpha": min(board["alpha"] for board in boards.values()),
        "method": {**first["method"], "folds": None, "repeats": None},
        "floor": None,
        "ceiling": None,
        "detectable_difference": None,
        "notices": [shared] if shared_items else [],
        "rows": [],
    }


def _title(own: str) -> str:
    return f"{own} over datasets" if own.startswith("Mean") else f"Mean {own}"


def _range(definition: Definition) -> Limits:
    lowest, highest = definition["minimum"], definition["maximum"]
    return -math.inf if lowest is None else lowest, math.inf if highest is None else highest


def _candidate(number: int, match: Match) -> Candidate:
    first = next(iter(match.values()))
    name = " + ".join(dict.fromkeys(row["name"] for row in match.values()))
    return Candidate(
        number,
        name,
        first["kind"],
        first["team"],
        source=first["source"],
        automatic=first["automatic"],
    )


def _row(
    candidate: Candidate,
    match: Match,
    boards: Mapping[str, BoardData],
    frame: BoardData,
    weights: Mapping[str, float],
    shared_items: bool,
) -> Row:
    known = _with_scores(match, boards)
    lacking = [name for name in boards if name not in known]
    named = ", ".join(lacking) if len(lacking) <= _MOST_NAMED else f"{len(lacking)} of the datasets"
    is_scored = not lacking or bool(known and "absent" in frame and candidate.kind == "entry")
    unknown = Score(value=None, low=None, high=None)
    score = _mean(known, boards, weights, shared_items) if is_scored else unknown
    mean: Row = {
        **blank_row(candidate),
        "runs": min(row["runs"] for row in match.values()),
        "scores": {frame["metrics"][0]: score},
        "row_ids": {name: row["id"] for name, row in match.items()},
        "params": shared_params(match),
    }
    first = next(iter(match.values()))
    if "best_of" in first:
        mean["best_of_by_dataset"] = {name: row["best_of"] for name, row in match.items()}
        mean["params_by_dataset"] = {name: row["params"] for name, row in match.items()}
    if "fields" in first:
        mean["fields"] = first["fields"]
    if "track" in first:
        mean["track"] = first["track"]
    if candidate.kind == "entry":
        if lacking and is_scored:
            mean["notices"] = [f"It has no score on {named}, which counts as 0."]
        reasons = [] if is_scored else [f"It has no score on {named}."]
        reasons += [f"{name}: {row['unranked']}" for name, row in match.items() if row["unranked"]]
        mean["unranked"] = next(iter(reasons), None)
        mean["attempts"] = sum(row.get("attempts", 0) for row in match.values())
    return mean


def _mean(
    match: Match, boards: Mapping[str, BoardData], weights: Mapping[str, float], shared_items: bool
) -> Score:
    """Margins add in quadrature for independent datasets, and plainly where items are shared."""
    scores = [row["scores"][boards[name]["metrics"][0]] for name, row in match.items()]
    values, lows, highs = np.array(
        [[s["value"], s["low"], s["high"]] for s in scores], dtype=float
    ).T
    own = np.array([weights[name] for name in match])
    mean, known = float((own * values).sum() / len(boards)), ~np.isnan(lows)
    if not known.any() or not all(row["runs"] for row in match.values()):
        return Score(value=mean, low=None, high=None)
    # A dataset without an interval is taken to vary, unit for unit, as the others do. If it is
    # perfect, only one unit more is.
    first = boards[next(iter(match))]
    lowest, highest = _range(first["definitions"][first["metrics"][0]])
    units = np.array([boards[name]["units"] for name in match])
    per_unit = math.sqrt(np.mean((((highs - lows) / 2) ** 2 * units)[known]))
    borrowed = per_unit / np.where(np.isin(values, (lowest, highest)), units, np.sqrt(units))
    lows = np.where(known, lows, np.maximum(values - borrowed, lowest))
    highs = np.where(known, highs, np.minimum(values + borrowed, highest))
    below, above = (
        (float(margins.sum()) if shared_items else math.hypot(*margins)) / len(boards)
        for margins in (own * (values - lows), own * (highs - values))
    )
    return Score(value=mean, low=mean - below, high=mean + above)


def _compare(
    system: int, baselines: Sequence[Candidate], pairs: Pairs, signatures: Signatures, sides: Sides
) -> list[Comparison]:
    results = []
    for baseline in range(len(baselines)):
        differing = int(np.count_nonzero(signatures[0][system] != signatures[1][baseline]))
        difference, spread = (
            float(pairs.difference[system, baseline]),
            pairs.spread(system, baseline),
        )
        result = t_test("paired t over datasets", difference, spread, sides, differing)
        results.append(result.resting_on(differing, "item", sides))
    return judge_by_family(results, baselines, sides)
