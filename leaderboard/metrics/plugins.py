"""Metrics from outside the package: the public protocol, and how a name finds one."""

import inspect
import math
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from itertools import count
from types import MappingProxyType
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, quoted
from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import Scale
from leaderboard.metrics.base import (
    DIRECTION,
    AdditiveMetric,
    BoundMetric,
    FunctionMetric,
    MetricDefinition,
    TaskMetrics,
)
from leaderboard.metrics.functions import FunctionCall, check_direction
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions

ENTRY_POINT_GROUP = "leaderboard.metrics"
# Sites may have plug-ins that are older than these built-in metrics, and keep their scores.
_GIVE_WAY = {"token_f1", "rouge_1", "rouge_2", "rouge_l", "wer", "cer", "iou", "pass"}


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Your own metric: numbers that add up over items, and a score of their totals.

    `statistics(gold, prediction)` takes one item and returns a number, or equally many numbers
    for every item. `score(*totals)` takes their sums as floats. Without `score`, the metric is
    the mean of the one statistic. For what does not add up, give `function(gold, predictions)`
    instead, which takes all items. `check(prediction)` sees each item's prediction, and no gold,
    when a file is read; the InputError that it raises refuses the file. Change `version` whenever
    the definition changes.
    """

    name: str
    statistics: Callable[[Any, Any], float | Sequence[float]] | None = None
    score: Callable[..., float] | None = None
    function: Callable[[Any, Any], float] | None = None
    check: Callable[[Any], object] | None = None
    higher_is_better: bool = True
    minimum: float = -math.inf
    maximum: float = math.inf
    tasks: Sequence[str] = ()
    version: str = "1"

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise InputError(
                f"{self.name!r} cannot name a metric. Use lower-case letters, digits and _."
            )
        if self.function is not None:
            if not callable(self.function) or self.statistics or self.score:
                raise InputError(
                    f"Metric {self.name}: function must be one, without statistics or score."
                )
        elif not callable(self.statistics) or not (self.score is None or callable(self.score)):
            raise InputError(f"Metric {self.name}: statistics and score must be functions.")
        if not (self.check is None or callable(self.check)):
            raise InputError(f"Metric {self.name}: check must be a function.")
        if not self.minimum < self.maximum:
            raise InputError(f"Metric {self.name}: minimum must be below maximum.")
        if isinstance(self.tasks, str):
            raise InputError(f"Metric {self.name}: give tasks as a list, [{self.tasks!r}].")


GivenMetric = str | Metric | Callable[[Any, Any], float]

_offered: ContextVar[Mapping[str, Metric]] = ContextVar("offered", default=MappingProxyType({}))


@contextmanager
def offering(task: TaskMetrics, metrics: Iterable[GivenMetric]) -> Iterator[list[str]]:
    """The metrics as names. Inside the block, `find_plugin` knows those given as objects."""
    names = []
    objects: dict[str, Metric] = {}
    built_in = {definition.name for definition in task.metrics}
    for metric in metrics:
        if callable(metric):
            metric = _from_function(metric, taken={*built_in, *objects})
        if isinstance(metric, Metric) and (
            _is_reserved(task, metric.name) or objects.setdefault(metric.name, metric) != metric
        ):
            raise InputError(f"Another metric is already named {metric.name}. Rename yours.")
        names.append(metric.name if isinstance(metric, Metric) else metric)
    token = _offered.set(objects)
    try:
        yield names
    finally:
        _offered.reset(token)


def names_code(text: str) -> bool:
    """Whether looking up this metric would import a module of the writer's choosing."""
    if not re.search(r"\bof\s*=", text):
        return ":" in text.partition("(")[0]
    # The option `of` names metrics in its turn. Only another option's value may hold a colon.
    return ":" in re.sub(r"\b(?!of\b)\w+\s*=[^()|,=]*", "", text)


def _from_function(function: Callable[..., Any], taken: Collection[str] = ()) -> Metric:
    """Named after the function, with a version that follows its source."""
    inner = function.func if isinstance(function, partial) else function
    words = re.findall(r"[a-z][a-z0-9]*|(?<=_)[0-9]+", getattr(inner, "__name__", "").lower())
    stem = "_".join(words).lstrip("0123456789_") or "function"
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    try:
        version = f"{zlib.crc32(inspect.getsource(inner).encode()):08x}"
    except (OSError, TypeError):  # It was typed at a prompt, or is compiled.
        version = "1"
    return Metric(name=next(n for n in names if n not in taken), function=function, version=version)


def find_plugin(task: TaskMetrics, name: str) -> MetricDefinition | None:
    """The metric offered or installed under `name`, or the one at `module:object`."""
    metric = look_up_plugin(task, name)
    if metric is None:
        return None
    if metric.tasks and task.name not in metric.tasks:
        raise InputError(
            f"Metric {name} is for {' and '.join(metric.tasks)}, not for {task.name}. "
            "Choose another metric or task."
        )
    build = partial(_bind, metric, task)
    return MetricDefinition(name, f"The plug-in {metric.name}.", build, {"direction": DIRECTION})


def look_up_plugin(task: TaskMetrics, name: str) -> Metric | None:
    """None for a built-in metric, or a name that nothing has."""
    return None if _is_reserved(task, name) else _offered.get().get(name) or _load(name)


def _is_reserved(task: TaskMetrics, name: str) -> bool:
    return name not in _GIVE_WAY and any(definition.name == name for definition in task.metrics)


def check_predictions(
    metrics: Iterable[Metric], task: TaskMetrics, name: str, gold: Gold, predictions: Items
) -> None:
    """Refuse the file `name` with what the plug-ins' checks say of its items."""
    faults = []
    for check in dict.fromkeys(metric.check for metric in metrics if metric.check):
        for item, (_, prediction) in enumerate(_pairs(task, gold.labels, gold.values, predictions)):
            try:
                check(prediction)
            except InputError as error:
                faults.append((gold.item_name(item), str(error)))
            except Exception as error:  # It saw no gold, so its text gives none away.
                faults.append((gold.item_name(item), f"its check raised {_describe(error)}."))
    problems = Problems(name)
    # The gold's own order is secret: it may be sorted by label.
    for item_name, fault in sorted(faults, key=lambda each: (len(each[0]), each[0])):
        problems.add(f"item {item_name}" if gold.ids is None else f"id {quoted(item_name)}", fault)
    problems.refuse_if_any()


def _load(name: str) -> Metric | None:
    if names_code(name):
        if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
            raise InputError(f"Metric {name}: write module:object, as in my_metrics:cost.")
        targets = {name}
    else:
        targets = {point.value for point in entry_points(group=ENTRY_POINT_GROUP, name=name)}
    if not targets:
        return None
    if len(targets) > 1:
        raise InputError(
            f"Several packages install a metric {name}. Name one: {', '.join(sorted(targets))}."
        )
    point = EntryPoint(name, targets.pop(), ENTRY_POINT_GROUP)
    try:
        found = point.load()
    except Exception as error:  # Importing runs the plug-in's own code, which may raise anything.
        raise InputError(
            f"Metric {name} could not be loaded from the module {point.module}: "
            f"{_describe(error)}. Check the name, and that this module and all that it imports "
            "are installed or on PYTHONPATH."
        ) from error
    if callable(found):
        return _from_function(found)
    if not isinstance(found, Metric):
        raise InputError(
            f"Metric {name} is a {type(found).__name__}. Give a function or a leaderboard.Metric."
        )
    return found


def _bind(
    metric: Metric, task: TaskMetrics, gold: Gold, _: ReadingOptions, direction: str | None = None
) -> BoundMetric:
    described: dict[str, Any] = {
        "title": metric.name,
        "signature": f"plug-in:{metric.name}|version:{metric.version}",
        "scale": Scale.between(metric.minimum, metric.maximum),
        "higher_is_better": direction == "higher" if direction else metric.higher_is_better,
    }
    pairs = partial(_pairs, task, gold.labels)
    if metric.function:
        call = FunctionCall(metric.name, metric.function, pairs, gold.labels)
        bound = FunctionMetric(function=call, score=partial(_in_range, metric), **described)
        # Where no prediction is known to be perfect, the gold itself may pass for one.
        check_direction(bound, gold.values, task.perfect(gold) if task.perfect else gold.values)
        return bound
    return AdditiveMetric(
        **described,
        # Nothing is known about the statistics, so assume that a few items may dominate.
        heavy_tailed=True,
        statistics=partial(_statistics, metric, pairs),
        score=partial(_scores, metric),
    )


def _pairs(
    task: TaskMetrics, labels: tuple[str, ...], gold: Items, predictions: Items
) -> Iterable[tuple[Any, Any]]:
    if task.plain_items:
        return task.plain_items(Gold("", gold, labels=labels), predictions)
    return zip(_plain(gold, labels), _plain(predictions, labels), strict=True)


def _statistics(
    metric: Metric,
    pairs: Callable[[Items, Items], Iterable[tuple[Any, Any]]],
    gold: Items,
    predictions: Items,
    blocks: Blocks,
) -> Floats:
    assert metric.statistics
    try:
        returned = [metric.statistics(*pair) for pair in pairs(gold, predictions)]
    except Exception as error:
        # The exception's own text may quote the gold, and a participant reads this message.
        raise InputError(
            f"Metric {metric.name}: statistics raised {type(error).__name__}. Mend the plug-in; "
            "leaderboard.compare in Python shows the traceback."
        ) from error
    rows = _as_rows(metric, returned)
    return blocks.sum(rows) if metric.score else blocks.sum(rows, np.ones(len(rows)))


def _as_rows(metric: Metric, returned: list[Any]) -> Floats:
    try:
        rows = np.array(returned, dtype=float).reshape(len(returned), -1)
    except (TypeError, ValueError, OverflowError):
        rows = np.empty((0, 0))
    if not rows.size or not np.isfinite(rows).all():
        raise InputError(
            f"Metric {metric.name}: statistics must return equally many finite numbers "
            "for every item."
        )
    if metric.score is None and rows.shape[1] > 1:
        raise InputError(
            f"Metric {metric.name}: statistics returns {rows.shape[1]} numbers. "
            "Give a score function that combines their totals."
        )
    return rows


def _plain(values: Items, labels: tuple[str, ...]) -> list[Any]:
    names = (*labels, None)  # The last code is an unknown label that counts as wrong.
    if labels and values.dtype.kind in "biu":
        return [names[code] for code in values.tolist()]
    return list(values.tolist())


def _scores(metric: Metric, totals: Floats) -> Floats:
    # One call per row, with plain floats: given arrays, an innocent np.max([a, b]) in the
    # plug-in would silently mix the resamples.
    rows = np.asarray(totals, dtype=float).reshape(-1, totals.shape[-1]).tolist()
    return np.array([_score(metric, row) for row in rows]).reshape(totals.shape[:-1])


def _score(metric: Metric, totals: list[float]) -> float:
    try:
        value = float(metric.score(*totals) if metric.score else totals[0] / totals[1])
    except ZeroDivisionError:
        return math.nan
    except Exception as error:
        raise InputError(
            f"Metric {metric.name}: score raised {_describe(error)}. It must take the "
            f"{len(totals)} totals and return one number."
        ) from error
    return _in_range(metric, value)


def _in_range(metric: Metric, value: float) -> float:
    if not math.isfinite(value):
        return math.nan
    rounding = 1e-9 * max(1.0, abs(value))
    if not metric.minimum - rounding <= value <= metric.maximum + rounding:
        raise InputError(
            f"Metric {metric.name}: a score lies outside {metric.minimum:g} to "
            f"{metric.maximum:g}. Mend the score, or its minimum and maximum."
        )
    return value


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
