"""Chooses and runs the test that suits a pair of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.evaluation.contenders import Entrant
from leaderboard.evaluation.scores import score_limits, score_spread
from leaderboard.evaluation.verdicts import Finding, Sides, t_finding
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.bootstrap import percentile_limits
from leaderboard.inference.estimates import Estimate, mean_of_runs
from leaderboard.inference.exact import binomial_tail, tango
from leaderboard.inference.pairs import pair_up
from leaderboard.inference.student import Spread, normal_quantile, satterthwaite
from leaderboard.inference.swaps import swap_tests
from leaderboard.metrics.base import AdditiveMetric


@dataclass(frozen=True)
class Examiner:
    """Tests one system against other rows. `unit` is the word for what is resampled."""

    system: Entrant
    unit: str

    @property
    def key(self) -> str:
        return self.system.sample.design.primary

    @property
    def sides(self) -> Sides:
        return Sides(self.system.sample.design, self.system.sample.direction)

    @np.errstate(all="ignore")
    def examine(self, others: Sequence[Entrant]) -> list[Finding]:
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

    def _against(self, other: Entrant) -> Finding:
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
        return Finding(system.value(self.key) - other.value(self.key), "none", notices=(notice,))

    def _paired(self, other: Entrant) -> Finding:
        system, sample = self.system, self.system.sample
        assert system.estimate and other.estimate
        if sorted(run.digest for run in system.runs) == sorted(run.digest for run in other.runs):
            return Finding(0.0, "none", p=1.0, limits=(0.0, 0.0), identical=True)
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

    def _against_number(self, measured: Entrant, number: Entrant, sign: int) -> Finding:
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
            return Finding(difference, "none", notices=("No variation was observed to test.",))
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

    def _pooled_spread(self, other: Entrant) -> Spread:
        """For folds that all differ alike: the items' error, with Nadeau and Bengio's factor."""
        pooled = [
            mean_of_runs([run.metrics[self.key].jackknife for run in entrant.runs], trained=False)
            for entrant in (self.system, other)
        ]
        spread, folds = pair_up(pooled).spread(0, 1), self.system.sample.folds[0].count
        return Spread(spread.error * math.sqrt(1 + folds / (folds - 1)), spread.freedom)

    def _t_name(self, other: Entrant) -> str:
        if self.system.sample.folds:
            return "corrected resampled t"
        several = len(self.system.runs) > 1 or len(other.runs) > 1
        return "t over items and runs" if several else "paired t"

    def _borrowing(self, other: Entrant) -> list[str]:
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

    def _hits(self, entrant: Entrant) -> Integers | None:
        run = entrant.only_run(self.key)
        return run.hits if run else None

    def _swappable(self, entrant: Entrant) -> Floats | None:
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
