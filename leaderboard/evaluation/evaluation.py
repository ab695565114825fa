"""One split under one design: reads predictions, measures them and builds the board."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation import board as notices
from leaderboard.evaluation import breakdowns, rows
from leaderboard.evaluation.board import ScoredRow, pair_placings, place, rank_rows
from leaderboard.evaluation.design import METHOD_VERSION, Design
from leaderboard.evaluation.gold import TestSet, as_admitted
from leaderboard.evaluation.measure import RunStats, finite, measure
from leaderboard.evaluation.predictions import (
    Predictions,
    Run,
    assemble,
    expected_items,
    fold_items,
    repeat_index,
)
from leaderboard.evaluation.rows import Candidate, PooledRuns
from leaderboard.evaluation.schema import (
    BoardData,
    Comparison,
    Definition,
    ItemChanges,
    Method,
    SliceScore,
)
from leaderboard.evaluation.significance import PairTester, judge
from leaderboard.formats.options import ReadingOptions
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.metrics.details import Details
from leaderboard.metrics.names import bind_metric, parse_metric
from leaderboard.reading.gold import Gold
from leaderboard.tasks.registry import get_task


class Evaluation:
    """Files are always read against the whole gold; a `part` scores only its own items."""

    def __init__(
        self, design: Design, gold: Gold, options: ReadingOptions, train: Gold | None = None
    ) -> None:
        self.design, self.gold, self.options, self.train = design, gold, options, train
        self.task = get_task(design.task)
        metrics = {key: bind_metric(self.task, key, gold, options) for key in design.metrics}
        self._whole = TestSet(design, metrics, gold)
        self._items: Integers | None = None
        self.sample = self._whole
        if gold.parts is not None and "ignored" in gold.parts.names:
            self._restrict(np.flatnonzero(gold.parts.codes != gold.parts.names.index("ignored")))

    @property
    def parts(self) -> tuple[str, ...]:
        names = self.gold.parts.names if self.gold.parts else ()
        return ("public", "private") if {"public", "private"} <= set(names) else ()

    @property
    def folds(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.names for column in self.gold.folds)

    @property
    def unit(self) -> str:
        return self.task.unit if self.gold.groups is None else "group"

    def part(self, name: str) -> "Evaluation":
        if self.gold.parts is None or name not in self.parts:
            raise InputError(f"{self.gold.name} has no part {name!r}. {suggest(name, self.parts)}")
        part = copy.copy(self)
        part._restrict(np.flatnonzero(self.gold.parts.codes == self.gold.parts.names.index(name)))
        return part

    def read(
        self,
        source: Source,
        layout: Mapping[str, Any] | None = None,
        fold: int | str | None = None,
        repeat: int | str | None = None,
        admitted: Gold | None = None,
    ) -> Predictions:
        """`admitted` is the gold that the file was written for, if it was corrected since."""
        options = replace(self.options, **(layout or {}))
        gold, origins = self.gold, None
        if admitted is not None:
            gold, origins = as_admitted(admitted, self.gold)
            options = replace(options, unknown_labels="wrong")  # Its label may have been dropped.
        index = repeat_index(gold, repeat)
        items = None if fold is None else fold_items(gold, index, fold)
        try:
            reading = self.task.read_predictions(
                source, gold if items is None else gold.take(items), options
            )
        except InputError as error:
            if not gold.folds:
                raise
            raise type(error)(f"{error}\n{expected_items(gold, index, fold)}") from None
        predictions = Predictions(reading.values, reading.notices, items, index)
        return predictions if origins is None else predictions.carried_over(origins, len(gold))

    def measure(self, *files: Predictions) -> RunStats:
        """Score one run: a whole file, or the files of its folds so far."""
        return measure(self.sample, self._run(files))

    def details(self, *files: Predictions) -> Details:
        run, gold = self._run(files), self.sample.gold
        if run.covered is not None:
            return Details()
        with np.errstate(all="ignore"):
            return self.task.details(gold, run.values, self.options)

    def slices(self, runs: Sequence[Sequence[Predictions]]) -> list[SliceScore]:
        return breakdowns.score_slices(self.sample, [self._run(files) for files in runs])

    def item_qualities(self, files: Sequence[Predictions]) -> Floats:
        """How good one run is on each item, higher being better; NaN in a missing fold."""
        run = self._run(files)
        quality = self.task.item_quality(self.sample.gold, run.values, self.options)
        return np.where(True if run.covered is None else run.covered, quality, np.nan)

    def changes(
        self, system: Sequence[Predictions], baseline: Sequence[Predictions], limit: int = 50
    ) -> ItemChanges:
        gain = self.item_qualities(system) - self.item_qualities(baseline)
        runs = self._run(system), self._run(baseline)
        return breakdowns.changed_items(self.task, self.sample.gold, gain, *runs, limit)

    def automatic_baselines(self) -> list[Candidate]:
        # A board ranked by one class's score has that class as its positive one.
        positive = self.options.positive or parse_metric(self.design.primary).options.get("class")
        options = replace(self.options, positive=positive)
        return rows.automatic_baselines(self.task, self.sample, self.train, options)

    def perfect(self) -> Candidate | None:
        return rows.perfect_row(self.task, self.sample)

    def check_reported(self, contender: Candidate) -> None:
        """Refuse a number that its metric cannot take, such as 78 for 0.78."""
        for key, metric in self.sample.metrics.items():
            score, scale = contender.reported.get(key), metric.scale
            if score is not None and (
                finite(score) is None or not scale.minimum <= score <= scale.maximum
            ):
                raise InputError(
                    f"{contender.name}: {key} cannot be {score:g}. "
                    f"Give it on the scale from {scale.minimum:g} to {scale.maximum:g}."
                )

    @np.errstate(all="ignore")
    def place(
        self, contenders: Sequence[Candidate], baselines: Sequence[Candidate]
    ) -> list[ScoredRow]:
        """Each contender's scores and, for an entry, its comparison with every baseline."""
        for contender in contenders:
            self.check_reported(contender)
        against = [PooledRuns(self.sample, baseline) for baseline in baselines]
        return [place(PooledRuns(self.sample, each), against, self.unit) for each in contenders]

    @np.errstate(all="ignore")
    def contrast(self, system: Candidate, others: Sequence[Candidate]) -> list[Comparison]:
        """Compare any row with any others, which form one family."""
        examiner = PairTester(PooledRuns(self.sample, system), self.unit)
        findings = examiner.examine([PooledRuns(self.sample, other) for other in others])
        return judge(findings, others, examiner.sides)

    def board(self, placings: Sequence[ScoredRow]) -> BoardData:
        return rank_rows(
            self._frame(),
            [placing.row for placing in placings],
            [index for index, placing in enumerate(placings) if placing.profile],
            lambda members: pair_placings([placings[index] for index in members]),
        )

    def _restrict(self, items: Integers) -> None:
        if not len(items):
            raise InputError(f"{self.gold.name}: its Usage column leaves no item to score.")
        self._items, self.sample = items, self._whole.take(items)

    def _run(self, files: Sequence[Predictions]) -> Run:
        run = assemble(files, len(self.gold))
        return run if self._items is None else run.take(self._items)

    def _frame(self) -> BoardData:
        sample, design = self.sample, self.design
        counts = self.task.distribution(sample.gold) if sample.gold.labels else {}
        return BoardData(
            task=design.task,
            metrics=list(design.metrics),
            definitions={
                key: Definition(
                    title=metric.title,
                    signature="|".join(filter(None, [key, metric.signature])),
                    higher_is_better=metric.higher_is_better,
                    minimum=finite(metric.scale.minimum),
                    maximum=finite(metric.scale.maximum),
                )
                for key, metric in sample.metrics.items()
            },
            items=len(sample.gold),
            units=sample.blocks.units,
            unit=self.unit,
            alpha=float(design.alpha),
            method=Method(
                version=METHOD_VERSION,
                interval=design.interval,
                resamples=int(design.resamples),
                one_sided=design.one_sided,
                correction="Holm",
                folds=sample.folds[0].count if sample.folds else None,
                repeats=len(sample.folds) or None,
            ),
            floor=None,
            ceiling=None,
            detectable_difference=None,
            notices=notices.board_notices(sample, self.unit),
            gold_notices=notices.class_notices(sample, counts),
            rows=[],
        )
