"""Metrics as people write them: `name`, `name@k` or `name(option=value, option=a|b)`."""

import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from leaderboard.errors import InputError, suggest
from leaderboard.metrics.base import BoundMetric, MetricDefinition, Option, TaskMetrics
from leaderboard.metrics.means import average, mean_over_slices
from leaderboard.metrics.plugins import Metric, find_plugin, look_up_plugin
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions

_WRITTEN = re.compile(r"\s*([\w.:-]+)\s*(?:@\s*(\w+)\s*)?(?:\((.*)\))?\s*", re.DOTALL)
_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=)")  # Any other comma is part of a label.
_AVERAGE = "average"


@dataclass(frozen=True)
class MetricName:
    name: str
    cutoff: str | None
    options: Mapping[str, str]

    def __str__(self) -> str:
        options = ",".join(f"{name}={value}" for name, value in sorted(self.options.items()))
        cutoff = f"@{self.cutoff}" if self.cutoff else ""
        return self.name + cutoff + (f"({options})" if options else "")

    @property
    def parts(self) -> list[str]:
        """The metrics that an average is of."""
        is_average = self.name == _AVERAGE and "of" in self.options
        return list(_split_outside_brackets(self.options["of"], "|")) if is_average else []


def parse_metric(text: str) -> MetricName:
    written = _WRITTEN.fullmatch(text)
    if not written:
        raise InputError(
            f"Cannot read the metric {text!r}. Write name, name@k or name(option=value, ...)."
        )
    options: dict[str, str] = {}
    inside, is_average = (written[3] or "").strip(), written[1] == _AVERAGE
    listed = _split_outside_brackets(inside, ",") if is_average else _NEXT_OPTION.split(inside)
    for option in listed if inside else ():
        name, _, value = (part.strip() for part in option.partition("="))
        if not value or name in options:
            raise InputError(f"In the metric {text!r}, write each option once, as option=value.")
        options[name] = "|".join(choice.strip() for choice in value.split("|"))
    if is_average and "of" in options:
        if re.search(rf"\b{_AVERAGE}\s*\(", options["of"]):
            raise InputError(f"In the metric {text!r}, list all the metrics in one average.")
        options["of"] = "|".join(map(metric_key, _split_outside_brackets(options["of"], "|")))
    return MetricName(written[1], written[2], options)


def _split_outside_brackets(text: str, mark: str) -> Iterator[str]:
    depth = start = 0
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == mark and depth <= 0:
            yield text[start:at]
            start = at + 1
    yield text[start:]


def metric_key(text: str) -> str:
    """The one spelling under which a metric's scores are kept: options sorted, spaces dropped."""
    return str(parse_metric(text))


def bind_metric(task: TaskMetrics, text: str, gold: Gold, options: ReadingOptions) -> BoundMetric:
    """The metric that `text` names, set up for this split."""
    written = parse_metric(text)
    definition = _find(task, written)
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


def plugins_in(task: TaskMetrics, text: str) -> list[Metric]:
    """The plug-in that `text` names, or those that it averages."""
    if task.any_metric:
        return []
    names = (parse_metric(part).name for part in parse_metric(text).parts or [text])
    return list(filter(None, (look_up_plugin(task, name) for name in names)))


def _find(task: TaskMetrics, written: MetricName) -> MetricDefinition:
    known = {definition.name: definition for definition in task.metrics}
    known[_AVERAGE] = MetricDefinition(
        _AVERAGE, "", partial(_bind_average, task, written.parts), {"of": Option("")}
    )
    name = written.name
    find = task.any_metric or partial(find_plugin, task)
    definition = (None if written.parts else find(name)) or known.get(name)
    if definition is None:
        raise InputError(f"The task {task.name} has no metric {name!r}. {suggest(name, known)}")
    return definition


def _bind_average(
    task: TaskMetrics, parts: list[str], gold: Gold, options: ReadingOptions, **_: str
) -> BoundMetric:
    if len(parts) < 2 or len(set(parts)) < len(parts):
        raise InputError("average takes two or more metrics, each once: average(of=A|B|C).")
    return average({part: bind_metric(task, part, gold, options) for part in parts})
