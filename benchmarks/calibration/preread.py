"""Populations that are read once, for settings where reading each draw would take hours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks.calibration.population import RESAMPLES, Column, Found, Population
from leaderboard.evaluation.board import disclose
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import read_golds
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import as_source
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions


def read_split(gold: Any, task: str = "classification", **reading: Any) -> Evaluation:
    options = ReadingOptions.from_keywords(**reading)
    read = read_golds(task, {"test": (GoldFiles(as_source(gold, "gold")), options)})["test"]
    return Evaluation(Design(task, resamples=RESAMPLES), read, options, automatic=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Preread(Population):
    """Its columns are positions in what was read. Draws take the steps that follow reading."""

    whole: Evaluation
    outputs: Column

    @classmethod
    def of(cls, population: Population) -> "Preread":
        whole = read_split(population.write(population.gold), **population.options)
        systems = (population.first, population.second)
        outputs = [
            whole.read(as_source(population.write(each), "system")).values for each in systems
        ]
        items = np.arange(len(whole.gold))
        return cls(items, items, items + len(items), whole=whole, outputs=np.concatenate(outputs))

    def compare(self, gold: Column, first: Column, second: Column, **options: Any) -> Found:
        design = replace(self.whole.design, **options)
        split = Evaluation(
            design,
            replace(self.whole.gold, ids=None).take(gold),
            self.whole.options,
            automatic=False,
        )
        a, b = ([split.measure(Predictions(self.outputs[items]))] for items in (first, second))
        rows = [Candidate(1, "a", runs=a), Candidate(2, "b", "standard", runs=b)]
        return dict(disclose(split.board(split.score_rows(rows, rows[1:])), gold=True))
