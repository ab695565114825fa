"""A board from files or arrays: no database, no server."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from leaderboard.client.board import Board
from leaderboard.errors import InputError
from leaderboard.evaluation import Candidate, Design, Evaluation, disclose, read_golds
from leaderboard.evaluation.schema import BoardData, Kind
from leaderboard.formats.ids import Ids
from leaderboard.formats.options import ReadingOptions
from leaderboard.formats.sources import Source, Values, as_source
from leaderboard.metrics.names import metric_key
from leaderboard.metrics.plugins import Metric, offering
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reports.notices import all_notices
from leaderboard.tasks.registry import get_task

Scores = Mapping[str, float | Mapping[str, float]]


class Runs:
    """Several runs of one system, such as one per seed. Their row shows the mean."""

    def __init__(self, runs: Iterable[Any]) -> None:
        self.runs = [] if isinstance(runs, str) else list(runs)
        if not self.runs:
            raise InputError("Runs takes a list with the predictions of at least one run.")


def compare(
    gold: Any,
    systems: Mapping[str, Any],
    *,
    task: str = "classification",
    metrics: str | Metric | Sequence[str | Metric] = (),
    baselines: Mapping[str, Any] | None = None,
    sota: Mapping[str, Any] | None = None,
    upper_bound: Any = None,
    reported: Scores | None = None,
    targets: Scores | None = None,
    train: Any = None,
    inputs: Any = None,
    references: Sequence[Any] = (),
    groups: Any = None,
    alpha: float = 0.05,
    one_sided: bool = False,
    resamples: int = 9999,
    interval: Literal["jackknife", "bootstrap"] = "jackknife",
    **reading_options: Any,
) -> Board:
    """Rank `systems` on `gold`, and test each of them against every baseline.

    Gold and predictions are paths, lists, arrays, pandas Series or dicts from id to value.
    `systems`, `baselines` and `sota` map names to predictions, or to `Runs` of them.
    `upper_bound` is predictions, or `{name: predictions}`. `reported` and `targets` map names to
    scores. `groups` names each item's group. The first metric ranks the board and is tested.
    """
    # The flags that may repeat are also known by their own, singular names.
    metrics = reading_options.pop("metric", metrics)
    baselines = reading_options.pop("baseline", baselines)
    targets = reading_options.pop("target", targets)
    references = reading_options.pop("reference", references)

    options = ReadingOptions.from_keywords(**reading_options)
    files = GoldFiles(
        as_source(gold, "gold"),
        None if inputs is None else as_source(inputs, "inputs"),
        tuple(as_source(each, "reference") for each in _as_list(references)),
    )
    golds = _read_golds(task, files, train, options)
    scored = (
        golds["test"] if groups is None else _grouped(golds["test"], as_source(groups, "groups"))
    )
    with offering(get_task(task), _as_list(metrics)) as names:
        design = Design(task, names, alpha, one_sided, resamples, interval)
        lineup = _Lineup(Evaluation(design, scored, options, golds.get("train")))
    lineup.notices += [notice for each in golds.values() for notice in each.notices]
    lineup.add_systems("entry", systems)
    lineup.add_systems("standard", baselines or {})
    lineup.add_systems("state-of-the-art", sota or {})
    lineup.add_systems("upper-bound", _named_upper_bound(upper_bound, len(scored)))
    lineup.add_numbers("state-of-the-art", reported or {})
    lineup.add_numbers("target", targets or {})
    return Board(lineup.board())


@dataclass
class _Lineup:
    """Gathers a board's rows. Each file is reduced to its measurement before the next is read."""

    evaluation: Evaluation
    contenders: list[Candidate] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add_systems(self, kind: Kind, systems: Mapping[str, Any]) -> None:
        repeats = max(len(self.evaluation.folds), 1)
        for name, given in _by_name(systems, "predictions").items():
            runs = []
            for index, run in enumerate(given.runs if isinstance(given, Runs) else [given]):
                predictions = self.evaluation.read(as_source(run, name), repeat=index % repeats + 1)
                self.notices += predictions.notices
                runs.append(self.evaluation.measure(predictions))
            self._add(Candidate(0, name, kind, runs=runs))

    def add_numbers(self, kind: Kind, numbers: Scores) -> None:
        for name, given in _by_name(numbers, "score").items():
            scores = (
                given if isinstance(given, Mapping) else {self.evaluation.design.primary: given}
            )
            try:
                reported = {metric_key(metric): float(score) for metric, score in scores.items()}
            except (TypeError, ValueError):
                raise InputError(f"{name}: {given!r} is not a score. Give a number.") from None
            self._add(Candidate(0, name, kind, reported=reported))

    def board(self) -> BoardData:
        bounded = any(contender.kind == "upper-bound" for contender in self.contenders)
        perfect = None if bounded else self.evaluation.perfect()
        for automatic in [*self.evaluation.automatic_baselines(), *([perfect] if perfect else [])]:
            taken = any(contender.name == automatic.name for contender in self.contenders)
            self._add(
                replace(automatic, name=f"{automatic.name} (automatic)") if taken else automatic
            )
        baselines = [contender for contender in self.contenders if contender.kind != "entry"]
        board = disclose(
            self.evaluation.board(self.evaluation.place(self.contenders, baselines)), gold=True
        )
        board["notices"] = [*dict.fromkeys(self.notices), *all_notices(board)]
        return board

    def _add(self, contender: Candidate) -> None:
        if any(other.name == contender.name for other in self.contenders):
            raise InputError(f"Two rows are named {contender.name!r}. Rename one of them.")
        self.contenders.append(replace(contender, id=len(self.contenders) + 1))


def _read_golds(
    task: str, files: GoldFiles, train: Any, options: ReadingOptions
) -> dict[str, Gold]:
    splits = {"test": (files, options)}
    if train is not None:
        # Training data only fits the automatic baselines, so it needs none of these columns.
        plain = replace(options, group_column=None, fold_column=(), slice_column=())
        splits["train"] = GoldFiles(as_source(train, "train")), plain
    return read_golds(task, splits)


def _grouped(gold: Gold, groups: Source) -> Gold:
    if not isinstance(groups, Values) or len(groups.values) != len(gold):
        raise InputError(
            f"groups must hold one value for each of the {len(gold):,} gold items. "
            "For a column of the gold file, use group_column."
        )
    values = groups.values.tolist() if isinstance(groups.values, np.ndarray) else groups.values
    if (gap := next((i for i, v in enumerate(values) if v is None or v != v), None)) is not None:
        raise InputError(f"groups, item {gap + 1}: the group is missing. Give every item one.")
    names = Ids.of([str(value) for value in values])
    if groups.ids is None or (gold.ids is None and groups.numbered):
        return replace(gold, groups=names)
    rows = None if gold.ids is None else gold.ids.positions_in(Ids.of(groups.ids))
    if rows is None or (rows < 0).any():
        raise InputError("groups has other ids than the gold. Use its ids, or a list in its order.")
    return replace(gold, groups=names.take(rows))


def _named_upper_bound(given: Any, items: int) -> Mapping[str, Any]:
    """A dict is a name with its predictions, unless it has an entry for every item."""
    if given is None:
        return {}
    return (
        given
        if isinstance(given, Mapping) and len(given) < max(items, 2)
        else {"Upper bound": given}
    )


def _by_name(given: Any, what: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f'Name each row with a dict, as in {{"my system": {what}}}.')
    return {str(name): value for name, value in given.items()}


def _as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
