"""Metrics as people write them: `name`, `name@k` or `name(option=value, option=a|b)`."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass

from leaderboard.errors import InputError, suggest
from leaderboard.metrics.base import BoundMetric, MetricDefinition, TaskMetrics
from leaderboard.metrics.means import mean_over_slices
from leaderboard.metrics.plugins import find_plugin
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions

_WRITTEN = re.compile(r"\s*([\w.:-]+)\s*(?:@\s*(\w+)\s*)?(?:\((.*)\))?\s*", re.DOTALL)
_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=)")  # Any other comma is part of a label.


@dataclass(frozen=True)
class MetricName:
    name: str
    cutoff: str | None
    options: Mapping[str, str]

    def __str__(self) -> str:
        options = ",".join(f"{name}={value}" for name, value in sorted(self.options.items()))
        cutoff = f"@{self.cutoff}" if self.cutoff else ""
        return self.name + cutoff + (f"({options})" if options else "")


def parse_metric(text: str) -> MetricName:
    written = _WRITTEN.fullmatch(text)
    if not written:
        raise InputError(
            f"Cannot read the metric {text!r}. Write name, name@k or name(option=value, ...)."
        )
    options: dict[str, str] = {}
    for option in _NEXT_OPTION.split(written[3]) if (written[3] or "").strip() else ():
        name, _, value = (part.strip() for part in option.partition("="))
        if not value or name in options:
            raise InputError(f"In the metric {text!r}, write each option once, as option=value.")
        options[name] = "|".join(choice.strip() for choice in value.split("|"))
    return MetricName(written[1], written[2], options)


def metric_key(text: str) -> str:
    """The one spelling under which a metric's scores are kept: options sorted, spaces dropped."""
    return str(parse_metric(text))


def bind_metric(task: TaskMetrics, text: str, gold: Gold, options: ReadingOptions) -> BoundMetric:
    """The metric that `text` names, set up for this split."""
    written = parse_metric(text)
    definition = _find(task, written.name)
    settings = {**written.options, **({"k": written.cutoff} if written.cutoff else {})}
    by, keywords = settings.pop("by", None), {}
    for name, value in settings.items():
        if name not in definition.options:
            raise InputError(
                f"The metric {text!r} has no option {name!r}. "
                + suggest(name, [*definition.options, "by"])
            )
        try:
            parsed = definition.options[name].parse(value)
        except ValueError as error:
            raise InputError(
                f"In the metric {text!r}, {name} cannot be {value!r}: {error}"
            ) from None
        keywords[f"{name}_" if keyword.iskeyword(name) else name] = parsed
    metric = definition.build(gold, options, **keywords)
    return metric if by is None else mean_over_slices(metric, by, gold)


def _find(task: TaskMetrics, name: str) -> MetricDefinition:
    built_in = {definition.name: definition for definition in task.metrics}
    definition = built_in.get(name) or find_plugin(task, name)
    if definition is None:
        raise InputError(f"The task {task.name} has no metric {name!r}. {suggest(name, built_in)}")
    return definition
