"""How scores, intervals, p-values and ranks are written, in every format and on every page."""

import math
from collections.abc import Iterable
from statistics import median

from leaderboard.evaluation.schema import BoardData, Interval

MISSING = "–"
_MOST_DECIMALS = 8
_LARGEST_PLAIN = 1e9


def decimals_for(board: BoardData, metric: str | None = None) -> int:
    """Decimals for a metric's column: three figures, or more if the intervals are narrower."""
    metric = metric or board["metrics"][0]
    scores = [row["scores"][metric] for row in board["rows"]]
    sizes = [abs(score["value"]) for score in scores if score["value"]]
    scale = board["definitions"][metric]["maximum"] or (median(sizes) if sizes else 1)
    decimals = 3 - math.ceil(math.log10(abs(scale)))
    widths = [width for score in scores if (width := _width(score))]
    if widths:
        decimals = max(decimals, -math.floor(math.log10(median(widths) / 2)))
    return min(max(decimals, 0), _MOST_DECIMALS)


def best_score(board: BoardData, metric: str, values: Iterable[float | None]) -> float | None:
    pick = max if board["definitions"][metric]["higher_is_better"] else min
    return pick((value for value in values if value is not None), default=None)


def write_score(value: float | None, decimals: int = 3) -> str:
    """`0.910`, `−0.020`, or a dash where there is no value."""
    return MISSING if value is None else _write(value, decimals, sign="-")


def write_difference(value: float | None, decimals: int = 3) -> str:
    """A score with its sign always shown: `+0.020`."""
    return MISSING if value is None else _write(value, decimals, sign="+")


def write_interval(interval: Interval, decimals: int = 3, *, signed: bool = False) -> str:
    """`[0.891, 0.926]`; `≥ 0.005` when one-sided; empty where there is no interval."""
    write = write_difference if signed else write_score
    low, high = interval["low"], interval["high"]
    if low is None:
        return "" if high is None else f"≤ {write(high, decimals)}"
    if high is None:
        return f"≥ {write(low, decimals)}"
    return f"[{write(low, decimals)}, {write(high, decimals)}]"


def write_p(p: float | None, at_most: bool = False, *, bare: bool = False) -> str:
    """`p = 0.014`, `p ≤ 0.0001` or `p < 0.0001`, never 0. `bare` is for a column headed p."""
    if p is None:
        return MISSING
    if at_most:
        # A bound is rounded up, so that it stays true.
        relation, number = "≤", f"{max(math.ceil(round(p * 1e4, 6)), 1) / 1e4:.4f}"
    elif p < 0.0001:
        relation, number = "<", "0.0001"
    else:
        relation, number = "=", f"{p:.4f}" if p < 0.01 else f"{p:.3f}"
    if bare:
        return number if relation == "=" else f"{relation} {number}"
    return f"p {relation} {number}"


def write_rank_range(rank_range: list[int] | None) -> str:
    """`1–3`, or `1` where the rank is certain."""
    if not rank_range:
        return ""
    best, worst = rank_range
    return str(best) if best == worst else f"{best}–{worst}"


def write_level(alpha: float) -> str:
    """The confidence level that goes with alpha: `95%`."""
    return f"{100 * (1 - alpha):.6g}%"


def _width(interval: Interval) -> float | None:
    low, high = interval["low"], interval["high"]
    return None if low is None or high is None else high - low


def _write(value: float, decimals: int, sign: str) -> str:
    too_small = decimals == _MOST_DECIMALS and 0 < abs(value) < 1e-6
    if too_small or abs(value) >= _LARGEST_PLAIN:
        text = f"{value:{sign}.2e}"
    else:
        text = f"{value:{sign}z.{decimals}f}"
    return text.replace("-", "−")
