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
from leaderboard.inference.bootstrap import percentile_limits
from leaderboard.inference.estimates import Estimate, mean_of_runs
from leaderboard.inference.exact import binomial_tail, tango
from leaderboard.inference.holm import holm
from leaderboard.inference.pairs import pair_up
from leaderboard.inference.ranks import fewest_differing
from leaderboard.inference.scales import Limits
from leaderboard.inference.student import SMALLEST_P, Spread, normal_quantile, satterthwaite
from leaderboard.inference.swaps import swap_tests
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


def t_finding(
    test: str, difference: float, spread: Spread, sides: Sides, differing: int = 0
) -> TestResult:
    if not math.isfinite(spread.error):
        return TestResult(difference, "none", notices=("The errors are too large to test.",))
    if spread.error == 0:
        # Every unit that differs does so by the same amount, which leaves the sign test.
        agreeing = max(0.5**differing, SMALLEST_P)
        p = sides.p(agreeing if difference > 0 else 1.0, agreeing if difference < 0 else 1.0)
        return TestResult(
            difference, test, p, notices=("No variation was observed in the difference.",)
        )
    margin = spread.quantile(sides.design.tail) * spread.error
    p = sides.p(spread.tail(difference), spread.tail(-difference))
    return TestResult(difference, test, p, limits=(difference - margin, difference + margin))


def judge_by_family(
    findings: Sequence[TestResult], baselines: Sequence[Candidate], sides: Sides
) -> list[Comparison]:
    """Ablations and upper bounds answer other questions, so each is a family of its own."""
    families = [b.kind if b.kind in ("ablation", "upper-bound") else "baseline" for b in baselines]
    judged: dict[int, Comparison] = {}
    for family in set(families):
        members = [index for index, own in enumerate(families) if own == family]
        verdicts = judge([findings[i] for i in members], [baselines[i] for i in members], sides)
        judged.update(zip(members, verdicts, strict=True))
    return [judged[index] for index in range(len(findings))]


def judge(
    findings: Sequence[TestResult], baselines: Sequence[Candidate], sides: Sides
) -> list[Comparison]:
    adjusted = iter(holm([finding.p for finding in findings if finding.p is not None]).tolist())
    return [
        _comparison(finding, baseline, None if finding.p is None else next(adjusted), sides)
        for finding, baseline in zip(findings, baselines, strict=True)
    ]


def _comparison(
    finding: TestResult, baseline: Candidate, adjusted: float | None, sides: Sides
) -> Comparison:
    low, high = finding.limits or (None, None)
    if sides.design.one_sided and not finding.identical:
        low, high = (low, None) if sides.direction > 0 else (None, high)
    difference = Interval(value=finite(finding.difference), low=finite(low), high=finite(high))
    verdict, doubt = _verdict(finding, difference, adjusted, sides)
    return Comparison(
        baseline=baseline.name,
        baseline_id=baseline.id,
        kind=baseline.kind,
        difference=difference,
        test=finding.test,
        p=finding.p,
        p_adjusted=adjusted,
        p_at_most=finding.p_at_most or (finding.p or 1) <= 2 * SMALLEST_P,
        effect_size=finite(finding.effect_size),
        verdict=verdict,
        notices=[*finding.notices, *([doubt] if doubt else [])],
    )


def _verdict(
    finding: TestResult, difference: Interval, adjusted: float | None, sides: Sides
) -> tuple[Verdict, str | None]:
    """A claim needs both a small corrected p and an interval that excludes zero."""
    if finding.identical:
        return "identical", None
    if adjusted is None or not finding.decisive:
        return "inconclusive", None
    significant = adjusted <= sides.design.alpha
    low, high = difference["low"], difference["high"]
    excludes_zero = (low is not None and low > 0) or (high is not None and high < 0)
    if significant and (excludes_zero or finding.limits is None):
        return ("better" if finding.difference * sides.direction > 0 else "worse"), None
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


@dataclass(frozen=True)
class PairTester:
    """Tests one system against other rows. `unit` is the word for what is resampled."""

    system: PooledRuns
    unit: str

    @property
    def key(self) -> str:
        return self.system.sample.design.primary

    @property
    def sides(self) -> Sides:
        return Sides(self.system.sample.design, self.system.sample.direction)

    @np.errstate(all="ignore")
    def examine(self, others: Sequence[PooledRuns]) -> list[TestResult]:
        findings = [self._against(other) for other in others]
        # The swap tests come last and together, because they share their costliest step.
        waiting = {
            index: statistics
            for index, other in enumerate(others)
            if findings[index].test == "paired t"
            and (statistics := self._swappable(other)) is not None
        }
        own, sample = self._swappable(self.system), self.system.sample
        if own is not None and isinstance(sample.primary, AdditiveMetric):
            results = swap_tests(
                own,
                list(waiting.values()),
                sample.primary.score,
                side=sample.direction if sample.design.one_sided else 0,
                resamples=sample.design.resamples,
                seed=sample.seed,
            )
            for index, result in zip(waiting, results, strict=True):
                test = "exact paired randomisation" if result.enumerated else "paired randomisation"
                findings[index] = replace(
                    findings[index], test=test, p=result.p, p_at_most=result.at_most
                )
        return findings

    def _against(self, other: PooledRuns) -> TestResult:
        system = self.system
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
        system, sample = self.system, self.system.sample
        assert system.estimate and other.estimate
        if sorted(run.digest for run in system.runs) == sorted(run.digest for run in other.runs):
            return TestResult(0.0, "none", p=1.0, limits=(0.0, 0.0), identical=True)
        pairs = pair_up([system.estimate, other.estimate])
        differing = int(np.count_nonzero(system.signatures != other.signatures))
        test, spread = self._t_name(other), pairs.spread(0, 1)
        if sample.folds and math.isinf(spread.error):
            test, spread = "corrected t on pooled items", self._pooled_spread(other)
        finding = t_finding(test, float(pairs.difference[0, 1]), spread, self.sides, differing)
        per_unit = float(np.linalg.norm(system.estimate.deviations - other.estimate.deviations))
        finding = replace(finding, effect_size=self._cohens_d(finding.difference, per_unit))

        mine, theirs = self._hits(system), self._hits(other)
        if mine is not None and theirs is not None:
            gained, lost = (
                int(np.bitwise_count(a & ~b).sum()) for a, b in ((mine, theirs), (theirs, mine))
            )
            differing = gained + lost
            finding = replace(
                finding,
                test="exact McNemar",
                p=self.sides.p(
                    binomial_tail(gained, differing, 0.5), binomial_tail(lost, differing, 0.5)
                ),
                limits=tango(gained, lost, len(sample.gold), normal_quantile(sample.design.tail)),
            )
        first, second = system.only_run(self.key), other.only_run(self.key)
        if first and second and first.draws is not None and second.draws is not None:
            drawn = percentile_limits(
                first.draws - second.draws, finding.difference, sample.design.tail
            )
            finding = replace(finding, limits=drawn or finding.limits)
        return finding.resting_on(differing, self.unit, self.sides).noting(*self._borrowing(other))

    def _against_number(self, measured: PooledRuns, number: PooledRuns, sign: int) -> TestResult:
        """`sign` is 1 if `measured` is the system, and -1 if the number is."""
        assert measured.estimate
        sample, goal = measured.sample, number.value(self.key)
        value, tail = measured.estimate.value, sample.design.tail
        limits = score_limits(measured, self.key, tail)
        own = score_spread(measured.estimate, sample.primary)
        # Read from the interval, the error of a perfect score is small but not 0.
        apparent = (limits[1] - limits[0]) / (2 * own.quantile(tail)) if limits else 0.0
        difference = sign * (value - goal)
        if not apparent:
            return TestResult(difference, "none", notices=("No variation was observed to test.",))
        effect = self._cohens_d(difference, math.sqrt(measured.estimate.test_set_variance))

        if number.contender.kind != "target" and not number.guessed:
            stated = number.contender.standard_errors.get(self.key)
            spread = _unpaired_spread(measured.estimate, apparent, stated)
            finding = t_finding("unpaired t, approximate", difference, spread, self.sides)
            notice = (
                f"Approximate: {number.contender.name} is only a reported score, "
                "so the test is unpaired"
                + (
                    " and assumes that it varies as one run of this system does."
                    if stated is None
                    else "."
                )
            )
            return finding.resting_on(sample.blocks.units, self.unit, self.sides).noting(notice)

        finding = t_finding(
            "one-sample t", difference, Spread(own.error or apparent, own.freedom), self.sides
        )
        low, high = sorted(sign * (limit - goal) for limit in limits or ())
        finding = replace(finding, limits=(low, high), effect_size=effect)
        if (hits := self._hits(measured)) is None:
            return finding.resting_on(sample.blocks.units, self.unit, self.sides)
        items, count = len(sample.gold), int(np.bitwise_count(hits).sum())
        tails = binomial_tail(count, items, goal), binomial_tail(items - count, items, 1 - goal)
        return replace(finding, test="exact binomial", p=self.sides.p(*tails[::sign]))

    def _pooled_spread(self, other: PooledRuns) -> Spread:
        """For folds that all differ alike: the items' error, with Nadeau and Bengio's factor."""
        pooled = [
            mean_of_runs([run.metrics[self.key].jackknife for run in entrant.runs], trained=False)
            for entrant in (self.system, other)
        ]
        spread, folds = pair_up(pooled).spread(0, 1), self.system.sample.folds[0].count
        return Spread(spread.error * math.sqrt(1 + folds / (folds - 1)), spread.freedom)

    def _t_name(self, other: PooledRuns) -> str:
        if self.system.sample.folds:
            return "corrected resampled t"
        several = len(self.system.runs) > 1 or len(other.runs) > 1
        return "t over items and runs" if several else "paired t"

    def _borrowing(self, other: PooledRuns) -> list[str]:
        return [
            "The system with one run is assumed to vary over seeds as much as the other."
            for single, several in ((self.system, other), (other, self.system))
            if single.estimate and several.estimate
            if single.estimate.trained and single.estimate.runs == 1 < several.estimate.runs
        ]

    def _cohens_d(self, difference: float, error: float) -> float | None:
        """The difference in standard deviations of one unit's difference."""
        sample = self.system.sample
        return (
            difference / (error * math.sqrt(sample.blocks.units))
            if error and not sample.folds
            else None
        )

    def _hits(self, entrant: PooledRuns) -> Integers | None:
        run = entrant.only_run(self.key)
        return run.hits if run else None

    def _swappable(self, entrant: PooledRuns) -> Floats | None:
        run, metric = entrant.only_run(self.key), entrant.sample.primary
        return (
            run.statistics
            if run and isinstance(metric, AdditiveMetric) and metric.swappable
            else None
        )


def _unpaired_spread(estimate: Estimate, error: float, stated: float | None) -> Spread:
    """Against a published number. That is one run, so unless its error is `stated` it gets the
    system's variance over items and all of its variance over seeds."""
    by_runs = estimate.run_variance / estimate.runs
    by_items = max(error**2 - by_runs, estimate.test_set_variance if by_runs else 0.0)
    variance, freedom = satterthwaite(
        (by_items + (by_items if stated is None else stated**2), len(estimate.deviations) - 1),
        (by_runs + (estimate.run_variance if stated is None else 0.0), estimate.runs - 1),
    )
    return Spread(math.sqrt(variance), float(freedom))
