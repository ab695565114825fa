"""Shorthand for scoring the text tasks without the cost of intervals and tests."""

import numpy as np

from leaderboard.inference.blocks import one_block
from leaderboard.metrics.names import bind_metric
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.registry import get_task
from tests.tasks.tables import source


class Split:
    """A gold, given as a file's content, a path or Python values."""

    def __init__(self, task, gold, references=(), inputs=None, **options):
        self.task, self.options = get_task(task), ReadingOptions.from_keywords(**options)
        files = GoldFiles(
            source(gold, "gold"),
            None if inputs is None else source(inputs, "inputs"),
            tuple(source(reference, "reference") for reference in references),
        )
        self.gold = self.task.read_gold(files, self.options)

    def read(self, predictions):
        return self.task.read(source(predictions, "pred"), self.gold, self.options)

    def notices(self, predictions):
        return "\n".join(self.read(predictions).notices)

    def score(self, predictions, metric=None):
        return self.measure(self.read(predictions).values, metric)

    def measure(self, values, metric=None):
        bound = self.bind(metric)
        totals = bound.statistics(self.gold.values, values, one_block(len(self.gold)))
        return float(bound.score(totals.astype(np.float64))[0])

    def bind(self, metric=None):
        return bind_metric(self.task, metric or self.task.default_metric, self.gold, self.options)

    def baselines(self, train=None):
        """Each automatic baseline's predictions, as they are shown."""
        found = self.task.baselines(self.gold, (train or self).gold, self.options)
        return {baseline.name: self.shown(baseline.predictions) for baseline in found}

    def shown(self, values):
        return [self.task.show_prediction(self.gold, values, at) for at in range(len(self.gold))]

    def details(self, predictions):
        return self.task.details(self.gold, self.read(predictions).values, self.options)
