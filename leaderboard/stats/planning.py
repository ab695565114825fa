"""Questions asked before an experiment: how good must it be, and how large?"""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.special import ndtri

from leaderboard.errors import InputError
from leaderboard.stats.results import Result
from leaderboard.stats.samples import as_count, check_fraction


@dataclass(frozen=True, kw_only=True)
class CorrectNeeded(Result):
    alpha: float
    one_sided: int | None  # None where not even a perfect score is significant.
    two_sided: int | None


@dataclass(frozen=True, kw_only=True)
class ItemsNeeded(Result):
    difference: float
    alpha: float
    power: float
    items: int


def correct_needed(n: int, baseline: float, *, alpha: float = 0.05) -> CorrectNeeded:
    """The fewest correct items of `n` that beat a known accuracy in the exact binomial test."""
    from scipy.stats import binom

    n = as_count(n, "n", least=1)
    check_fraction(baseline, "baseline")
    check_fraction(alpha, "alpha")

    def fewest(tail: float) -> int | None:
        correct = bisect_left(
            range(n + 1), True, key=lambda k: binom.sf(k - 1, n, baseline) <= tail
        )
        return correct if correct <= n else None

    one_sided, two_sided = fewest(alpha), fewest(alpha / 2)
    return CorrectNeeded(
        title=f"Correct items of {n} needed to beat an accuracy of {baseline:g}",
        alpha=alpha,
        one_sided=one_sided,
        two_sided=two_sided,
        notices=() if two_sided else ("none: not even a perfect score is significant.",),
    )


def items_needed(
    baseline: float,
    system: float,
    *,
    disagreement: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    one_sided: bool = False,
) -> ItemsNeeded:
    """The test-set size that tells two accuracies apart, by the normal approximation.

    `disagreement` is the share of items that exactly one of the two gets right. With it the
    test is McNemar's on shared items; without it, the two-proportion test on separate ones.
    """
    for name, value in {
        "baseline": baseline,
        "system": system,
        "power": power,
        "alpha": alpha,
    }.items():
        check_fraction(value, name)
    if system == baseline:
        raise InputError("No number of items tells equal accuracies apart. Give two that differ.")
    if power < 0.5:
        raise InputError(f"A power of {power:g} would miss most differences. Use 0.5 or more.")
    difference = system - baseline
    if disagreement is None:
        pooled = (baseline + system) / 2
        null_variance = 2 * pooled * (1 - pooled)
        variance = baseline * (1 - baseline) + system * (1 - system)
        title = "Items needed per system, on separate test sets"
        notice = "On shared items far fewer usually do: give the disagreement."
    else:
        _check_disagreement(disagreement, baseline, system)
        null_variance, variance = disagreement, disagreement - difference**2
        title = "Items needed, with both systems on the same items"
        notice = "This is for McNemar's chi-square test; the exact test needs a few more."
    critical = -ndtri(alpha if one_sided else alpha / 2)
    spread = critical * null_variance**0.5 + ndtri(power) * variance**0.5
    return ItemsNeeded(
        title=f"{title} ({'one' if one_sided else 'two'}-sided)",
        difference=difference,
        alpha=alpha,
        power=power,
        items=math.ceil((spread / difference) ** 2),
        notices=(notice,),
    )


def _check_disagreement(disagreement: float, baseline: float, system: float) -> None:
    check_fraction(disagreement, "disagreement")
    least, most = abs(system - baseline), min(baseline + system, 2 - baseline - system)
    if not round(least, 12) <= disagreement <= round(most, 12):
        raise InputError(
            f"With these accuracies the disagreement lies between {least:g} and {most:g}, "
            f"not at {disagreement:g}."
        )
