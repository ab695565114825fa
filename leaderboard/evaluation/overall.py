"""A board of the mean over several datasets."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.board import ScoredRow, blank_row, board_order, pair_placings, rank_rows
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.rows import Candidate
from leaderboard.evaluation.schema import BoardData, Comparison, Definition, Row, Score
from leaderboard.evaluation.significance import Sides, judge_by_family, t_finding
from leaderboard.inference.arrays import Integers
from leaderboard.inference.pairs import Pairs, mean_of_pairs

Datasets = Mapping[str, tuple[BoardData, Mapping[str, ScoredRow]]]


@np.errstate(all="ignore")
def overall_board(
    datasets: Datasets, contenders: Sequence[Candidate], shared_items: bool
) -> BoardData:
    """Each dataset's placings are keyed by the names of `contenders`."""
    frame = _frame({name: board for name, (board, _) in datasets.items()}, shared_items)
    key = frame["metrics"][0]
    rows = [_row(contender, datasets, key, shared_items) for contender in contenders]
    pairable = [
        index
        for index, row in enumerate(rows)
        if row["scores"][key]["value"] is not None
        and all(placings[row["name"]].profile for _, placings in datasets.values())
    ]

    def pairing(members: Sequence[int]) -> tuple[Pairs, Integers]:
        each = [
            pair_placings([placings[rows[i]["name"]] for i in members])
            for _, placings in datasets.values()
        ]
        return mean_of_pairs([pairs for pairs, _ in each], shared_items), np.hstack(
            [s for _, s in each]
        )

    direction = 1 if frame["definitions"][key]["higher_is_better"] else -1
    sides = Sides(Design(alpha=frame["alpha"], one_sided=frame["method"]["one_sided"]), direction)
    entries = [i for i in pairable if rows[i]["kind"] == "entry"]
    baselines = sorted(
        (i for i in pairable if rows[i]["kind"] != "entry" and not contenders[i].is_perfect),
        key=lambda i: board_order(
            rows[i]["scores"][key]["value"], direction, rows[i]["kind"], rows[i]["name"]
        ),
    )
    if entries and baselines:
        pairs, signatures = pairing(baselines + entries)
        against = [contenders[i] for i in baselines]
        for position, index in enumerate(entries, start=len(baselines)):
            rows[index]["comparisons"] = _compare(position, against, pairs, signatures, sides)
    return rank_rows(frame, rows, pairable, pairing)


def _compare(
    system: int, baselines: Sequence[Candidate], pairs: Pairs, signatures: Integers, sides: Sides
) -> list[Comparison]:
    findings = []
    for baseline in range(len(baselines)):
        differing = int(np.count_nonzero(signatures[system] != signatures[baseline]))
        difference, spread = (
            float(pairs.difference[system, baseline]),
            pairs.spread(system, baseline),
        )
        finding = t_finding("paired t over datasets", difference, spread, sides, differing)
        findings.append(finding.resting_on(differing, "item", sides))
    return judge_by_family(findings, baselines, sides)


def _frame(boards: Mapping[str, BoardData], shared_items: bool) -> BoardData:
    first = next(iter(boards.values()))
    definitions = [board["definitions"][board["metrics"][0]] for board in boards.values()]
    if len({(d["higher_is_better"], d["minimum"], d["maximum"]) for d in definitions}) > 1:
        raise InputError(
            f"The first metrics of {', '.join(boards)} differ in scale or direction, so their mean "
            "says nothing. Put a metric of the same kind first in each."
        )
    alike = len({board["metrics"][0] for board in boards.values()}) == 1
    key = first["metrics"][0] if alike else "mean"
    definition: Definition = {
        **definitions[0],
        "title": f"Mean {definitions[0]['title']}" if alike else "Mean score",
        "signature": "|".join(f"{name}:{board['metrics'][0]}" for name, board in boards.items()),
    }
    shared = (
        "Going by their ids, or their sizes where they have none, the datasets may share items. "
        "Their standard errors are therefore added, which is cautious."
    )
    return {
        "task": first["task"]
        if len({board["task"] for board in boards.values()}) == 1
        else "overall",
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


def _row(contender: Candidate, datasets: Datasets, key: str, shared_items: bool) -> Row:
    found = {
        name: (placing.row, placing.row["scores"][board["metrics"][0]])
        for name, (board, placings) in datasets.items()
        if (placing := placings.get(contender.name))
    }
    lacking = [name for name in datasets if name not in found or found[name][1]["value"] is None]
    reasons = [f"It has no score on {', '.join(lacking)}."] if lacking else []
    reasons += [f"{name}: {row['unranked']}" for name, (row, _) in found.items() if row["unranked"]]
    unknown = Score(value=None, low=None, high=None)
    return {
        **blank_row(contender),
        "automatic": contender.automatic or any(row["automatic"] for row, _ in found.values()),
        "runs": min((row["runs"] for row, _ in found.values()), default=0),
        "unranked": (contender.unranked or next(iter(reasons), None))
        if contender.kind == "entry"
        else None,
        "scores": {
            key: unknown if lacking else _mean([s for _, s in found.values()], shared_items)
        },
    }


def _mean(scores: Sequence[Score], shared_items: bool) -> Score:
    """Margins add in quadrature for independent datasets, and plainly where items are shared."""
    values, lows, highs = np.array(
        [[s["value"], s["low"], s["high"]] for s in scores], dtype=float
    ).T
    mean = float(values.mean())
    if np.isnan(lows).any():
        return Score(value=mean, low=None, high=None)
    below, above = (
        (float(margins.sum()) if shared_items else math.hypot(*margins)) / len(scores)
        for margins in (values - lows, highs - values)
    )
    return Score(value=mean, low=mean - below, high=mean + above)
