"""Typed spans in a text, such as named entities."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import one_block
from leaderboard.metrics.base import Option
from leaderboard.metrics.classes import ClassCounter, averaged_metrics, one_class_metrics
from leaderboard.metrics.details import Details, score_classes
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.spans_files import Passage, Span, read_gold, read_predictions, token_bounds
from leaderboard.tasks.spans_matching import MODES, SpanCounts, exact, span_errors
from leaderboard.tasks.tagging_memory import Memory

_UNKNOWN = "(unknown label)"
_LONGEST_REMEMBERED = 30  # In tokens.


def _parse_mode(text: str) -> str:
    if text not in MODES:
        raise ValueError(f"choose from {', '.join(MODES)}.")
    return text


_MODE = {
    "mode": Option(
        "`conlleval` (default): same characters and type, and any tag may open a span. `strict`: "
        "the same, but spans whose tags break their scheme do not count. `overlap`: same type, "
        "one to one, sharing over half of each span's characters.",
        _parse_mode,
    )
}


def _counter(gold: Gold, options: ReadingOptions, mode: str = "conlleval") -> ClassCounter:
    # A span of an unknown type is a false positive, so it needs a column to be counted in.
    types = len(gold.labels) + (options.unknown_labels == "wrong")
    return ClassCounter(
        SpanCounts(types, mode), signature=f"mode:{mode}|scheme:{gold.values[0].scheme}"
    )


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    baselines = [AutomaticBaseline("Nothing found", "trivial", objects(() for _ in gold.values))]
    if gold.texts is None or train.texts is None:
        return baselines
    memory = Memory(train.values, lambda p: ((p.text[s.start : s.end], s.label) for s in p.spans))
    found = objects(tuple(_recall(passage, memory.for_item(passage))) for passage in gold.values)
    learnt = "marks each text that is a span in other sentences, with its most frequent type"
    return [*baselines, AutomaticBaseline("Remembered spans", "trivial", found, learnt=learnt)]


def _recall(passage: Passage, label_of: Callable[[str], int | None]) -> Iterator[Span]:
    """From left to right, the longest run of whole tokens that is remembered."""
    bounds = token_bounds(passage.tokens) or [
        word.span() for word in re.finditer(r"\w+|\S", passage.text)
    ]
    covered = 0
    for at, (start, _) in enumerate(bounds):
        if start < covered:
            continue
        for _, end in reversed(bounds[at : at + _LONGEST_REMEMBERED]):
            if (label := label_of(passage.text[start:end])) is not None:
                yield Span(start, end, label)
                covered = end
                break


def _quality(gold: Gold, predicted: Items, _: ReadingOptions) -> Floats:
    """Each item's F1, which is 1 where there is nothing to find and nothing is found."""
    pairs = zip((passage.spans for passage in gold.values), predicted, strict=True)
    return np.array([2 * len(exact(a, b)) / (len(a) + len(b)) if a or b else 1.0 for a, b in pairs])


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    labels = (*gold.labels, _UNKNOWN)
    totals = SpanCounts(len(labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(
        classes=score_classes(labels, totals), span_errors=span_errors(gold.values, predicted)
    )


def _distribution(gold: Gold) -> dict[str, int]:
    counts = Counter(span.label for passage in gold.values for span in passage.spans)
    return {label: counts[code] for code, label in enumerate(gold.labels)}


def _plain(gold: Gold, spans: Sequence[Span]) -> list[tuple[int, int, str | None]]:
    known = len(gold.labels)
    return [(s.start, s.end, gold.labels[s.label] if s.label < known else None) for s in spans]


def _show(gold: Gold, item: int, spans: Sequence[Span]) -> str:
    text = gold.values[item].text
    shown = (f"{text[a:b] or f'{a}-{b}'} ({label or '?'})" for a, b, label in _plain(gold, spans))
    return "; ".join(shown) or "(none)"


TASK = Task(
    name="spans",
    summary="Typed spans in a text, given as tags or as character offsets.",
    unit="sentence",
    metrics=(*one_class_metrics(_counter, _MODE, pool=True), *averaged_metrics(_counter, _MODE)),
    default_metric="f1",
    read_gold=read_gold,
    read_predictions=read_predictions,
    baselines=_baselines,
    baselines_summary="nothing found; spans remembered from training",
    item_quality=_quality,
    show_gold=lambda gold, item: _show(gold, item, gold.values[item].spans),
    show_prediction=lambda gold, predicted, item: _show(gold, item, predicted[item]),
    details=_details,
    distribution=_distribution,
    perfect=lambda gold: objects(passage.spans for passage in gold.values),
    plain_items=lambda gold, predicted: (
        (_plain(gold, passage.spans), _plain(gold, spans))
        for passage, spans in zip(gold.values, predicted, strict=True)
    ),
)
