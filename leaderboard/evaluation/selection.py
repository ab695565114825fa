"""Choosing among configurations on another split, and allowing for a leader's luck."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from leaderboard.evaluation.schema import BoardData, Definition, PickedInterval, Row, Score
from leaderboard.inference.distributions import normal_quantile
from leaderboard.inference.scales import wilson

CROWDED = 10  # Ranked entries, from which the leader gets a corrected interval.
_MOST_NAMED = 3


@dataclass
class Choice:
    best_of: dict[int, int] = field(default_factory=dict)  # By kept row: among how many.
    notices: list[str] = field(default_factory=list)


def choose_configurations(board: BoardData, choosing: BoardData) -> Choice:
    """Each system's row that scores best on `choosing`; of equals, the one submitted first.

    No score of `board` has a say, which is what keeps its intervals and tests valid.
    """
    key, split = choosing["metrics"][0], choosing["split"]
    direction = 1 if choosing["definitions"][key]["higher_is_better"] else -1
    tried, choice = _by_system(choosing), Choice()
    for system, rows in _by_system(board).items():
        merits = sorted(
            (-direction * value, row["id"])
            for row in tried.get(system, ())
            if (value := row["scores"][key]["value"]) is not None and not row["unranked"]
        )
        here, name = {row["id"] for row in rows}, rows[0]["name"]
        on_both = [row_id for _, row_id in merits if row_id in here]
        if on_both and on_both[0] == merits[0][1]:
            choice.best_of[on_both[0]] = len(merits)
        elif on_both:
            choice.best_of[on_both[0]] = len(on_both)
            choice.notices.append(
                f"The best configuration of {name} on {split} has no run on {board['split']}, so "
                "the best that has one is shown. Submit it there too."
            )
        elif len(rows) == 1:
            choice.best_of[rows[0]["id"]] = 1
        else:
            choice.notices.append(
                f"{name} is left out, as none of its {len(rows)} configurations has a score on "
                f"{split}. Submit them there with the same params."
            )
        if on_both and (untried := len(here) - len(on_both)):
            choice.notices.append(
                f"Of the configurations of {name}, {untried} could not be chosen, for want of a "
                f"score on {split}."
            )
    return choice


def _by_system(board: BoardData) -> dict[int, list[Row]]:
    systems = defaultdict(list)
    for row in board["rows"]:
        if "system_id" in row:
            systems[row["system_id"]].append(row)
    return systems


def count_configurations(board: BoardData) -> list[tuple[str, int]]:
    """The systems that have several on this board, most first."""
    rows = (row for row in board["rows"] if row["runs"] and not row["automatic"])
    counts = Counter((row["name"], row["team"]) for row in rows)
    return [(name, count) for (name, _), count in counts.most_common() if count > 1]


def with_risk_notice(board: BoardData) -> BoardData:
    if not (several := count_configurations(board)):
        return board
    named = ", ".join(f"{name} ({count})" for name, count in several[:_MOST_NAMED])
    more = f" and {len(several) - _MOST_NAMED} more" if len(several) > _MOST_NAMED else ""
    notice = (
        f"There are several configurations of {named}{more}. Whichever scores best here was "
        "partly lucky, so its score is too high and its verdicts may be false. For a claim, "
        "select on another split (--select-on)."
    )
    return {**board, "notices": [*board["notices"], notice]}


def first_risk_notice(boards: Iterable[BoardData]) -> list[str]:
    """One is enough for a table of several boards."""
    risks = (with_risk_notice({**board, "notices": []})["notices"] for board in boards)
    return next(filter(None, risks), [])


def picked_interval(
    score: Score, definition: Definition, alpha: float, among: int
) -> PickedInterval | None:
    """The best of `among` scores: its limit on the worse side is taken at alpha / (2 among).

    That limit is stretched from the plain one. On a bounded scale it is Wilson's, on the size
    that gives the plain one, so it is exact for a share.
    """
    value, low, high = score["value"], score["low"], score["high"]
    if value is None or low is None or high is None:
        return None
    side = 0 if definition["higher_is_better"] else 1
    limits, lowest, highest = [low, high], definition["minimum"], definition["maximum"]
    plain, wide = normal_quantile(alpha / 2), normal_quantile(alpha / (2 * among))
    limit = limits[side]
    if lowest is not None and highest is not None and limit not in (lowest, highest, value):
        span = highest - lowest
        share, edge = (value - lowest) / span, (limit - lowest) / span
        size = plain**2 * edge * (1 - edge) / (share - edge) ** 2
        limit = lowest + span * wilson(share, size, wide)[side]
    else:
        limit = value + (limit - value) * wide / plain
    limit = limit if lowest is None else max(limit, lowest)
    limits[side] = limit if highest is None else min(limit, highest)
    return PickedInterval(value=value, low=limits[0], high=limits[1], among=among)
