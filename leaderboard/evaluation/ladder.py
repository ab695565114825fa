"""The ladder: a team is shown a score only if it is significantly better than its shown best."""

from dataclasses import dataclass, replace

import numpy as np

from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.rows import Candidate, PooledRuns
from leaderboard.evaluation.significance import PairTester, judge


@dataclass
class Ladder:
    """One team's. Its test is two-sided, also where the board's are not."""

    test_set: TestSet
    best: PooledRuns | None = None

    def __post_init__(self) -> None:
        if (design := self.test_set.design).one_sided:
            self.test_set = replace(self.test_set, design=replace(design, one_sided=False))

    def stand_on(self, run: RunStats) -> None:
        """Take account of a run that was shown before."""
        new, key = self._pooled(run), self.test_set.design.primary
        if new.estimate is None:
            return
        if not self.best or self.test_set.direction * (new.value(key) - self.best.value(key)) > 0:
            self.best = new

    @np.errstate(all="ignore")
    def climbs(self, run: RunStats) -> bool:
        """Whether to show the run. If so, it is the one to beat."""
        new = self._pooled(run)
        if new.estimate is None:  # Its other metrics would be free of charge.
            return False
        if self.best:
            tester = PairTester(new)
            [comparison] = judge(tester.test([self.best]), [self.best.candidate], tester.sides)
            if comparison["verdict"] != "better":
                return False
        self.best = new
        return True

    def _pooled(self, run: RunStats) -> PooledRuns:
        return PooledRuns(self.test_set, Candidate(0, "", runs=[run]))
