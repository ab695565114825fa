"""Runs the test that suits a pair of rows, and turns each family of tests into verdicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.evaluation.design import Design
from leaderboard.evaluation.measure import finite
from leaderboard.evaluation.rows import Candidate, PooledRuns, score_limits, score_spread
from leaderboard.evaluation.schema import Comparison, Interval, Verdict
from leaderboard.formats.problems import counted
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.distributions import (
    SMALLEST_P,
    Spread,
    binomial_tail,
    normal_quantile,
    satterthwaite,
)
from leaderboard.inference.estimates import Estimate, mean_of_runs, pair_up
from leaderboard.inference.ranks import fewest_differing, holm
from leaderboard.inference.resampling import percentile_limits, swap_tests
from leaderboard.inference.scales import Limits, tango, wilson
from leaderboard.metrics.base import AdditiveMetric

FEW_DIFFERING = 20


@dataclass(frozen=True)
class TestResult:
    """One test, before any correction. The difference is system minus baseline."""

    difference: float
    test: str
    p: float | None = None
    p_at_most: bool = False
    limits: Limits | None = None
    bounds: Limits | None = None  # Each one-sided at alpha.
    effect_size: float | None = None
    identical: bool = False
    decisive: bool = True  # False where too few units differ for any test to be believed.
    notices: tuple[str, ...] = ()

    def noting(self, *notices: str) -> "TestResult":
        return replace(self, notices=self.notices + notices)

    def resting_on(self, differing: int, unit: str, sides: "Sides") -> "TestResult":
        """With the caution that is due when few units tell the two systems apart."""
        few = f"The two differ on only {counted(differing, unit)}"
        if differing < (needed := fewest_differing(sides.design.tail)):
            return replace(self, decisive=False).noting(
                f"{few}. No test can reach this alpha with fewer than {needed}."
            )
        if differing < FEW_DIFFERING:
            return self.noting(f"{few}, so the interval is approximate.")
        return self


@dataclass(frozen=True)
class Sides:
    """Which tails count. `direction` is 1 where higher is better, else -1."""

    design: Design
    direction: int

    def p(self, higher: float, lower: float) -> float:
        """From the two one-sided p-values: that the system scores higher, and lower."""
        if self.design.one_sided:
            return higher if self.direction > 0 else lower
        return min(2 * min(higher, lower), 1.0)


@dataclass(frozen=True)
class PairTester:
    """Tests one system against other rows."""

    system: PooledRuns

    @property
    def key(self) -> str:
        return self.system.test_set.design.primary

    @property
    def sides(self) -> Sides:
        return Sides(self.system.test_set.design, self.system.test_set.direction)

    @np.errstate(all="ignore")
    def test(self, others: Sequence[PooledRuns]) -> list[TestResult]:
        results = [self._against(other) for other in others]
        # The swap tests come last and together, because they share their costliest step.
        waiting = {
            index: statistics
            for index, other in enumerate(others)
            if results[index].test == "paired t"
            and (statistics := self._swappable(other)) is not None
        }
        own, test_set = self._swappable(self.system), self.system.test_set
        if own is not None and isinstance(test_set.primary, AdditiveMetric):
            swaps = swap_tests(
                own,
                list(waiting.values()),
                test_set.primary.score,
                side=test_set.direction if test_set.design.one_sided else 0,
                resamples=test_set.design.resamples,
                seed=test_set.seed,
            )
            for index, swap in zip(waiting, swaps, strict=True):
                test = "exact paired randomisation" if swap.enumerated else "paired randomisation"
                results[index] = replace(
                    results[index], test=test, p=swap.p, p_at_most=swap.at_most
                )
        return results

    @np.errstate(all="ignore")
    def difference(self, other: PooledRuns) -> Interval:
        """The paired difference on a slice, which costs far less than its test."""
        result, test_set = self._against(other), self.system.test_set
        limits = result.limits
        if result.identical:  # To agree on a slice's few items is not to be one system.
            quantile = normal_quantile(test_set.design.tail)
            is_share = self._hits(self.system) is not None
            limits = tango(0, 0, len(test_set.gold), quantile) if is_share else None
        low, high = limits or (None, None)
        return Interval(value=finite(result.difference), low=finite(low), high=finite(high))

    def _against(self, other: PooledRuns) -> TestResult:
        system = self.system
        for pooled in (system, other):
            if pooled.estimate and not pooled.estimate.has_error:
                # A stored row must not hold its own name, which a pseudonym may replace.
                name = "The system" if pooled is self.system else pooled.candidate.name
                alone = f"{name} has no interval, so the two cannot be tested."
                difference = system.value(self.key) - other.value(self.key)
                return TestResult(difference, "none", notices=(alone,))
        if system.estimate and other.estimate:
            known_chance = other.guessed and not other.estimate.test_set_variance
            if known_chance and self._hits(system) is not None:
                return self._against_number(system, other, 1)
            return self._paired(other)
        if system.estimate and not other.runs:
            return self._against_number(system, other, 1)
        if other.estimate and not system.runs:
            return self._against_number(other, system, -1)
        notice = system.missing or other.missing or "These two scores cannot be tested."
        return TestResult(system.value(self.key) - other.value(self.key), "none", notices=(notice,))

    def _paired(self, other: PooledRuns) -> TestResult:
        system, test_set = self.system, self.system.test_set
        assert system.estimate and other.estimate
        if sorted(run.digest for run in system.runs) == sorted(run.digest for run in other.runs):
            same = TestResult(0.0, "none", 1.0, limits=(0.0, 0.0), bounds=(0.0, 0.0))
            return self._allowing_for_unseen(replace(same, identical=True))
        pairs = pair_up([system.estimate, other.estimate])
        differing = int(np.count_nonzero(system.signatures != other.signatures))
        test, spread = self._t_name(other), pairs.spread(0, 1)
        if test_set.folds and math.isinf(spread.error):
            test, spread = "corrected t on pooled items", self._pooled_spread(other)
        result = t_test(test, float(pairs.difference[0, 1]), spread, self.sides, differing)
        per_unit = float(np.linalg.norm(system.estimate.deviations - other.estimate.deviations))
        result = replace(result, effect_size=self._cohens_d(result.difference, per_unit))

        result = self._allowing_for_unseen(result)
        mine, theirs = self._hits(system), self._hits(other)
        if mine is not None and theirs is not None:
            gained, lost = (
                int(np.bitwise_count(a & ~b).sum()) for a, b in ((mine, theirs), (theirs, mine))
            )
            differing = gained + lost
            result = replace(
                result,
                test="exact McNemar",
                p=self.sides.p(
                    binomial_tail(gained, differing, 0.5), binomial_tail(lost, differing, 0.5)
                ),
                limits=tango(
                    gained, lost, len(test_set.gold), normal_quantile(test_set.design.tail)
                ),
                bounds=tango(
                    gained, lost, len(test_set.gold), normal_quantile(test_set.design.alpha)
                ),
            )
        first, second = system.only_run(self.key), other.only_run(self.key)
        if first and second and first.draws is not None and second.draws is not None:
            drawn = percentile_limits(
                first.draws - second.draws, result.difference, test_set.design.tail
            )
            result = replace(result, limits=drawn or result.limits)
        return result.resting_on(differing, test_set.unit, self.sides).noting(
            *self._borrowing(other)
        )

    def _allowing_for_unseen(self, result: TestResult) -> TestResult:
        """Two systems may differ on a share of units too small to show in this test set."""
        test_set = self.system.test_set
        scale, units = test_set.primary.scale, test_set.blocks.units
        _, share = wilson(0.0, units, normal_quantile(test_set.design.alpha))
        if math.isinf(unseen := share * (scale.maximum - scale.minimum)):
            return result
        ends = [result.difference - unseen, result.difference + unseen, *(result.bounds or ())]
        return replace(result, bounds=(min(ends), max(ends)))

    def _against_number(self, pooled: PooledRuns, number: PooledRuns, sign: int) -> TestResult:
        """`sign` is 1 if `pooled` is the system, and -1 if the number is."""
        assert pooled.estimate
        test_set, goal = pooled.test_set, number.value(self.key)
        value, tail, units = pooled.estimate.value, test_set.design.tail, test_set.blocks.units
        limits = score_limits(pooled, self.key, tail)
        own = score_spread(pooled.estimate, test_set.primary)
        # Read from the interval, the error of a perfect score is small but not 0.
        apparent = (limits[1] - limits[0]) / (2 * own.quantile(tail)) if limits else 0.0
        difference = sign * (value - goal)
        if not apparent:
            return TestResult(difference, "none", notices=("No variation was observed to test.",))
        effect = self._cohens_d(difference, math.sqrt(pooled.estimate.test_set_variance))

        if number.candidate.kind != "target" and not number.guessed:
            stated = number.candidate.standard_errors.get(self.key)
            spread = _unpaired_spread(pooled.estimate, apparent, stated)
            result = t_test("unpaired t, approximate", difference, spread, self.sides)
            notice = (
                f"Approximate: {number.candidate.name} is only a reported score, "
                "so the test is unpaired"
                + (
                    " and assumes that it varies as one run of this system does."
                    if stated is None
                    else "."
                )
            )
            return result.resting_on(units, test_set.unit, self.sides).noting(notice)

        result = t_test(
            "one-sample t", difference, Spread(own.error or apparent, own.freedom), self.sides
        )
        low, high = sorted(sign * (limit - goal) for limit in limits or ())
        ends = [
            sign * (end - goal)
            for end in score_limits(pooled, self.key, test_set.design.alpha) or limits or ()
        ]
        result = replace(
            result, limits=(low, high), bounds=(min(ends), max(ends)), effect_size=effect
        )
        if (hits := self._hits(pooled)) is None or not 0 <= goal <= 1:
            return result.resting_on(units, test_set.unit, self.sides)
        items, count = len(test_set.gold), int(np.bitwise_count(hits).sum())
        tails = binomial_tail(count, items, goal), binomial_tail(items - count, items, 1 - goal)
        return replace(result, test="exact binomial", p=self.sides.p(*tails[::sign]))

    def _pooled_spread(self, other: PooledRuns) -> Spread:
        """For folds that all differ alike: the items' error, with Nadeau and Bengio's factor."""
        estimates = [
            mean_of_runs(
                [run.metrics[self.key].jackknife for run in pooled.runs],
                trained=False,
                subset_freedom=pooled.test_set.subset_freedom(self.key),
            )
            for pooled in (self.system, other)
        ]
        spread, folds = pair_up(estimates).spread(0, 1), self.system.test_set.folds[0].count
        return Spread(spread.error * math.sqrt(1 + folds / (folds - 1)), spread.freedom)

    def _t_name(self, other: PooledRuns) -> str:
        if self.system.test_set.folds:
            return "corrected resampled t"
        several = len(self.system.runs) > 1 or len(other.runs) > 1
        if several:
            return "t over items and runs"
        if not (self.system.estimate and self.system.estimate.padding):
            return "paired t"
        return f"paired {'t' if self.system.estimate.subset_freedom else 'z'} over slices"

    def _borrowing(self, other: PooledRuns) -> list[str]:
        return [
            "The system with one run is assumed to vary over seeds as much as the other."
            for single, several in ((self.system, other), (other, self.system))
            if single.estimate and several.estimate
            if single.estimate.trained and single.estimate.runs == 1 < several.estimate.runs
        ]

    def _cohens_d(self, difference: float, error: float) -> float | None:
        """The difference in standard deviations of one unit's difference."""
        test_set = self.system.test_set
        return (
            difference / (error * math.sqrt(test_set.blocks.units))
            if error and not test_set.folds
            else None
        )

    def _hits(self, pooled: PooledRuns) -> Integers | None:
        run = pooled.only_run(self.key)
        return run.hits if run else None

    def _swappable(self, pooled: PooledRuns) -> Floats | None:
        run, metric = pooled.only_run(self.key), pooled.test_set.primary
        return (
            run.statistics
            if run and isinstance(metric, AdditiveMetric) and metric.swappable
            else None
        )


def t_test(
    test: str, difference: float, spread: Spread, sides: Sides, differing: int = 0
) -> TestResult:
    if not math.isfinite(spread.error):
        return TestResult(
            difference, "none", notices=("The errors are unknown or too large to test.",)
        )
    if spread.error == 0:
        # Every unit that differs does so by the same amount, which leaves the sign test.
        agreeing = max(0.5**differing, SMALLEST_P)
        p = sides.p(agreeing if difference > 0 else 1.0, agreeing if difference < 0 else 1.0)
        return TestResult(
            difference, test, p, notices=("No variation was observed in the difference.",)
        )
    limits, bounds = (
        (difference - margin, difference + margin)
        for tail in (sides.design.tail, sides.design.alpha)
        for margin in [spread.quantile(tail) * spread.error]
    )
    p = sides.p(spread.tail(difference), spread.tail(-difference))
    return TestResult(difference, test, p, limits=limits, bounds=bounds)


def _unpaired_spread(estimate: Estimate, error: float, stated: float | None) -> Spread:
    """Against a published number. That is one run, so unless its error is `stated` it gets the
    system's variance over items and all of its variance over seeds."""
    by_runs = estimate.run_variance / estimate.runs
    by_items = max(error**2 - by_runs, estimate.test_set_variance if by_runs else 0.0)
    variance, freedom = satterthwaite(
        (by_items + (by_items if stated is None else stated**2), estimate.freedom),
        (by_runs + (estimate.run_variance if stated is None else 0.0), estimate.runs - 1),
    )
    return Spread(math.sqrt(variance), float(freedom))


def judge_by_family(
    results: Sequence[TestResult], baselines: Sequence[Candidate], sides: Sides
) -> list[Comparison]:
    """Ablations and upper bounds answer other questions, so each is a family of its own."""
    families = [b.kind if b.kind in ("ablation", "upper-bound") else "baseline" for b in baselines]
    judged: dict[int, Comparison] = {}
    for family in set(families):
        members = [index for index, own in enumerate(families) if own == family]
        verdicts = judge([results[i] for i in members], [baselines[i] for i in members], sides)
        judged.update(zip(members, verdicts, strict=True))
    return [judged[index] for index in range(len(results))]


def judge(
    results: Sequence[TestResult], baselines: Sequence[Candidate], sides: Sides
) -> list[Comparison]:
    adjusted = iter(holm([result.p for result in results if result.p is not None]).tolist())
    return [
        _comparison(result, baseline, None if result.p is None else next(adjusted), sides)
        for result, baseline in zip(results, baselines, strict=True)
    ]


def _comparison(
    result: TestResult, baseline: Candidate, adjusted: float | None, sides: Sides
) -> Comparison:
    low, high = result.limits or (None, None)
    if sides.design.one_sided and not result.identical:
        low, high = (low, None) if sides.direction > 0 else (None, high)
    difference = Interval(value=finite(result.difference), low=finite(low), high=finite(high))
    verdict, doubt = _verdict(result, difference, adjusted, sides)
    comparison = Comparison(
        baseline=baseline.name,
        baseline_id=baseline.id,
        kind=baseline.kind,
        difference=difference,
        test=result.test,
        p=result.p,
        p_adjusted=adjusted,
        p_at_most=result.p_at_most or (result.p or 1) <= 2 * SMALLEST_P,
        effect_size=finite(result.effect_size),
        verdict=verdict,
        notices=[*result.notices, *([doubt] if doubt else [])],
    )
    gain = finite(min(sides.direction * end for end in result.bounds)) if result.bounds else None
    return comparison if gain is None else {**comparison, "least_gain": gain}


def _verdict(
    result: TestResult, difference: Interval, adjusted: float | None, sides: Sides
) -> tuple[Verdict, str | None]:
    """A claim needs both a small corrected p and an interval that excludes zero."""
    if result.identical:
        return "identical", None
    if adjusted is None or not result.decisive:
        return "inconclusive", None
    significant = adjusted <= sides.design.alpha
    low, high = difference["low"], difference["high"]
    excludes_zero = (low is not None and low > 0) or (high is not None and high < 0)
    if significant and (excludes_zero or result.limits is None):
        return ("better" if result.difference * sides.direction > 0 else "worse"), None
    if significant:
        return (
            "inconclusive",
            "Borderline: the corrected p is within alpha, but the interval includes zero.",
        )
    if excludes_zero:
        return (
            "inconclusive",
            "Borderline: the interval excludes zero, but the corrected p is above alpha.",
        )
    return "inconclusive", None
