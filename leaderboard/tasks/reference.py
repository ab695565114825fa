"""Writes docs/metrics.md from the registry: `python -m leaderboard.tasks.reference`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from leaderboard.metrics.base import MetricDefinition
from leaderboard.tasks.base import Task
from leaderboard.tasks.registry import TASKS, get_task

_INTRODUCTION = """\
<!-- Made from the registry by `python -m leaderboard.tasks.reference`. Do not edit. -->

# Tasks and metrics

Write a metric as `name`, `name@k` or `name(option=value, option=a|b)`. The first one given ranks
the board and is the one tested. BLEU and chrF are on 0-100; other proportions are on 0-1.

Under any task, `NAME(by=COLUMN)` is the unweighted mean of a metric over the values of a slice
column, such as `macro_f1(by=language)`; see [its interval](statistics.md#bounded-means-and-slices).

Likewise, `average(of=A|B|C)` is the plain mean of metrics of one direction and scale, such as
`average(of=roc_auc|f1(threshold=0.4))`. They may be plug-ins, and need not add up over items. Its
interval and its paired t test allow for the parts being scored on the same items.

Every score carries a signature of the choices that move it, such as the label set, the averaging,
the span mode or the tokeniser. Compare scores only where their signatures agree.

Automatic baselines are fitted on the training split, or on the other folds. Without either they
use the scored split's own gold, and say so. The unit is what intervals and tests resample, unless
items are grouped.

See also [files](files.md), [files of the text tasks](text-files.md) and
[your own metric](custom-metrics.md)."""


def metrics_page() -> str:
    tasks = [get_task(name) for name in TASKS]
    overview = _table(
        ("Task", "Predicts", "Unit", "Default metric"),
        ((f"[`{t.name}`](#{t.name})", t.summary, t.unit, f"`{t.default_metric}`") for t in tasks),
    )
    return "\n\n".join([_INTRODUCTION, overview, *map(_section, tasks)]) + "\n"


def _section(task: Task) -> str:
    parts = [
        f"## {task.name}",
        f"Automatic baselines: {task.baselines_summary}.",
        _table(("Metric", "Meaning", "Options"), map(_metric_row, task.metrics)),
    ]
    options = {
        (_written(name), option.summary): None
        for metric in task.metrics
        for name, option in metric.options.items()
    }
    return "\n\n".join([*parts, _table(("Option", "Meaning"), options)] if options else parts)


def _metric_row(metric: MetricDefinition) -> tuple[str, str, str]:
    return f"`{metric.name}`", metric.summary, ", ".join(map(_written, metric.options))


def _written(option: str) -> str:
    return "`@k`" if option == "k" else f"`{option}=`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


if __name__ == "__main__":
    Path("docs/metrics.md").write_text(metrics_page(), encoding="utf-8", newline="\n")
