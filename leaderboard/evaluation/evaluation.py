"""One split under one design: reads predictions, measures them and builds the board."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.baselines import automatic_baselines, automatic_predictions, perfect_row
from leaderboard.evaluation.board import (
    PairMemory,
    ScoredRow,
    board_frame,
    pair_rows,
    rank_rows,
    score_row,
)
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.gold import (
    TestSet,
    as_admitted,
    expected_items,
    fold_items,
    repeat_index,
)
from leaderboard.evaluation.items import Differences
from leaderboard.evaluation.measure import RunStats, finite, join_folds, measure
from leaderboard.evaluation.rows import Candidate, PooledRuns
from leaderboard.evaluation.schema import (
    BoardData,
    Comparison,
    ItemChanges,
    Kind,
    SecondOpinion,
    SliceScore,
)
from leaderboard.evaluation.significance import PairTester, judge
from leaderboard.evaluation.slices import SlicedRun, SliceKey, SliceScorer
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.metrics.base import MeanOfParts
from leaderboard.metrics.details import Details
from leaderboard.metrics.means import ItemMean
from leaderboard.metrics.names import bind_metric, plugins_in
from leaderboard.metrics.plugins import check_predictions
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.tasks.base import Task
from leaderboard.tasks.registry import get_task

# A run's files, or an automatic row's predictions, which are of the scored items already.
OneRun = Sequence[Predictions] | Predictions
Automatic = list[tuple[Candidate, ScoredRow]]


class Evaluation:
    """The steps from a file to a board: `read`, `measure`, `score_rows` and `board`.

    `compare` takes them in one go. A stored board keeps what each returns, and repeats only those
    whose input changed. Files are read against the whole gold; a `part` scores only its own items.
    """

    def __init__(
        self,
        design: Design,
        gold: Gold,
        options: ReadingOptions,
        train: Gold | None = None,
        automatic: bool = True,
    ) -> None:
        if train is not None and train.parts is not None and "ignored" in train.parts.names:
            train = train.take(_scored(train))
        self.design, self.gold, self.options, self.train = design, gold, options, train
        self.task = _with_checks(get_task(design.task), design.metrics)
        self.task.check_missing(gold, options)
        metrics = {key: bind_metric(self.task, key, gold, options) for key in design.metrics}
        self._whole = TestSet(design, metrics, gold)
        self._items: Integers | None = None
        self.test_set = self._whole
        self._has_automatic = automatic
        if gold.parts is not None and "ignored" in gold.parts.names:
            self._restrict(_scored(gold))

    @property
    def parts(self) -> tuple[str, ...]:
        names = self.gold.parts.names if self.gold.parts else ()
        return ("public", "private") if {"public", "private"} <= set(names) else ()

    @property
    def folds(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.names for column in self.gold.folds)

    def part(self, name: str) -> "Evaluation":
        if self.gold.parts is None or name not in self.parts:
            raise InputError(f"{self.gold.name} has no part {name!r}. {suggest(name, self.parts)}")
        part = copy.copy(self)
        for of_the_whole in ("_perfect", "_baselines", "slice_scorer"):
            vars(part).pop(of_the_whole, None)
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
            predictions = self.task.read(
                source, gold if items is None else gold.take(items), options
            )
        except InputError as error:
            if not gold.folds:
                raise
            raise error.reworded(f"{error}\n{expected_items(gold, index, fold)}") from None
        self._check(source.name, predictions)
        predictions = replace(predictions, items=items, repeat=index)
        return predictions if origins is None else predictions.take(origins)

    def measure(self, *files: Predictions) -> RunStats:
        """Score one run: a whole file, or the files of its folds so far."""
        return measure(self.test_set, self._run(files))

    @np.errstate(all="ignore")
    def score_rows(
        self, candidates: Sequence[Candidate], baselines: Sequence[Candidate]
    ) -> list[ScoredRow]:
        """Each one's scores and, for an entry, its tests against given and automatic baselines.

        No row depends on another entry, which is why a submission retests none of the others.
        """
        for candidate in candidates:
            self.check_reported(candidate)
        automatic = [each for each, _ in self.automatic_rows({each.kind for each in baselines})]
        against = [PooledRuns(self.test_set, each) for each in [*baselines, *automatic]]
        return [score_row(PooledRuns(self.test_set, each), against) for each in candidates]

    def board(
        self, scored_rows: Sequence[ScoredRow], memory: PairMemory | None = None
    ) -> BoardData:
        """These rows and the automatic ones, ranked."""
        automatic = self.automatic_rows({scored.row["kind"] for scored in scored_rows})
        rows = [*scored_rows, *(scored for _, scored in automatic)]
        return rank_rows(
            board_frame(self.test_set),
            [scored.row for scored in rows],
            {index: scored.profile for index, scored in enumerate(rows) if scored.profile},
            partial(pair_rows, rows),
            memory,
        )

    def automatic_rows(self, beside: Collection[Kind] = ()) -> Automatic:
        """The baselines, and the annotators or, unless `beside` has an upper bound, the gold."""
        if not self._has_automatic:
            return []
        gives_way = "upper-bound" in beside and self.gold.annotations is None
        return [*([] if gives_way else self._perfect), *self._baselines]

    def check_reported(self, candidate: Candidate) -> None:
        """Refuse a number that its metric cannot take, such as 78 for 0.78."""
        for key, metric in self.test_set.metrics.items():
            score, scale = candidate.reported.get(key), metric.scale
            if score is not None and (
                finite(score) is None or not scale.minimum <= score <= scale.maximum
            ):
                raise InputError(
                    f"{candidate.name}: {key} cannot be {score:g}. "
                    f"Give it on the scale from {scale.minimum:g} to {scale.maximum:g}."
                )

    @np.errstate(all="ignore")
    def contrast(self, system: Candidate, others: Sequence[Candidate]) -> list[Comparison]:
        """Compare any row with any others, which form one family."""
        tester = PairTester(PooledRuns(self.test_set, system))
        results = tester.test([PooledRuns(self.test_set, other) for other in others])
        return judge(results, others, tester.sides)

    def details(self, *files: Predictions) -> Details:
        run, gold = self._run(files), self.test_set.gold
        if run.items is not None:
            return Details()
        with np.errstate(all="ignore"):
            return self.task.details(gold, run.values, self.options)

    def slices(
        self, runs: Sequence[Sequence[Predictions]], chosen: Sequence[SliceKey] | None = None
    ) -> list[SliceScore]:
        """Of one row, by itself. By default on each column's largest."""
        return self.compare_slices([(Candidate(0, ""), runs)], chosen).get(0, [])

    def compare_slices(
        self,
        rows: Iterable[tuple[Candidate, Sequence[Sequence[Predictions]]]],
        chosen: Sequence[SliceKey] | None = None,
    ) -> dict[int, list[SliceScore]]:
        """By row id, with each entry's differences from the baselines among them."""
        scorer = SliceScorer(self.test_set, chosen)
        return scorer.score(
            [(row, [scorer.measure(self._run(files)) for files in runs]) for row, runs in rows]
        )

    def measure_slices(self, *files: Predictions) -> SlicedRun:
        return self.slice_scorer.measure(self._run(files)) if self.gold.slices else []

    @cached_property
    def slice_scorer(self) -> SliceScorer:
        return SliceScorer(self.test_set)

    def automatic_run(self, row_id: int) -> Predictions | None:
        """None for a random guess, which has only an expected score."""
        name = next(row.name for row, _ in self.automatic_rows() if row.id == row_id)
        return automatic_predictions(self.test_set, self.train, self.options, name)

    def differences(self, system: OneRun, baseline: OneRun) -> Differences:
        first, second = self._run(system), self._run(baseline)
        qualities = np.stack([self._qualities(first), self._qualities(second)])
        return Differences(self.test_set, self.options, first, second, qualities)

    def changes(self, system: OneRun, baseline: OneRun, limit: int = 50) -> ItemChanges:
        return self.differences(system, baseline).summarise(limit)

    def second_opinions(self, system: OneRun, baseline: OneRun) -> list[SecondOpinion]:
        """They count right items, so they follow `gold_access`."""
        from leaderboard.evaluation.analyses import second_opinions  # A tenth of `compare`'s start.

        pair = self.differences(system, baseline).qualities
        return second_opinions(pair, bool(self.gold.labels), self.design.alpha)

    @cached_property
    def _perfect(self) -> Automatic:
        return self._with_scores(filter(None, [perfect_row(self.test_set)]))

    @cached_property
    def _baselines(self) -> Automatic:
        return self._with_scores(automatic_baselines(self.test_set, self.train, self.options))

    @np.errstate(all="ignore")
    def _with_scores(self, rows: Iterable[Candidate]) -> Automatic:
        return [(row, score_row(PooledRuns(self.test_set, row), [])) for row in rows]

    def _check(self, name: str, predictions: Predictions) -> None:
        metrics = self._whole.metrics.values()
        parts = (p for m in metrics for p in (m.parts if isinstance(m, MeanOfParts) else [m]))
        try:
            for check in filter(None, (part.check for part in parts)):
                check(predictions.values)
        except InputError as error:
            raise error.reworded(f"{name}: {error}") from None

    def _restrict(self, items: Integers) -> None:
        if not len(items):
            raise InputError(f"{self.gold.name}: its Usage column leaves no item to score.")
        self._items, self.test_set = items, self._whole.take(items)

    def _run(self, files: OneRun) -> Predictions:
        if isinstance(files, Predictions):
            return files
        run = join_folds(files, len(self.gold))
        return run if self._items is None else run.take(self._items)

    def _qualities(self, run: Predictions) -> Floats:
        """How good the run is on each item, higher being better."""
        if run.items is not None:
            raise InputError("A run that lacks folds cannot be compared item by item.")
        primary = self.test_set.primary
        primary = primary.parts[0] if isinstance(primary, MeanOfParts) else primary
        # Where an item has several grades, only the metric knows which one counts.
        if run.values.dtype.names and isinstance(primary, ItemMean):
            return self.test_set.direction * primary.values(self.test_set.gold.values, run.values)
        return self.task.item_quality(self.test_set.gold, run.values).astype(float)


def _with_checks(task: Task, metrics: Sequence[str]) -> Task:
    """The task, whose reader also asks the metrics' plug-ins about the items that a file has."""
    plugins = [plugin for key in metrics for plugin in plugins_in(task, key)]

    def read(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
        found = task.read_predictions(source, gold, options)
        predicted = gold if found.items is None else gold.take(found.items)
        check_predictions(plugins, task, source.name, predicted, found.values)
        return found

    return replace(task, read_predictions=read) if any(each.check for each in plugins) else task


def _scored(gold: Gold) -> Integers:
    assert gold.parts is not None
    return np.flatnonzero(gold.parts.codes != gold.parts.names.index("ignored"))
