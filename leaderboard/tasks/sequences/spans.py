"""Typed spans in a text, such as named entities: which are right, and how the others are wrong."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.metrics.base import MetricDefinition, Option, one_of
from leaderboard.metrics.classes import ClassCounter, averaged_metrics, one_class_metrics
from leaderboard.metrics.details import Details, SpanErrors, score_classes
from leaderboard.metrics.means import item_mean
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import UNKNOWN_LABEL, AutomaticBaseline, Task
from leaderboard.tasks.sequences.memory import Memory
from leaderboard.tasks.sequences.passages import (
    OFFSETS,
    Span,
    read_gold,
    read_predictions,
    token_bounds,
)

_LONGEST_REMEMBERED = 30  # In tokens.
_WORD, _BOUNDARY = re.compile(r"\w+|\S"), re.compile(r"[\W_]")


_MODE = {
    "mode": Option(
        "`conlleval` (default): same characters and type, and any tag may open a span. `strict`: "
        "the same, but spans whose tags break their scheme do not count. `overlap`: same type, "
        "one to one, sharing over half of each span's characters.",
        one_of("conlleval", "strict", "overlap"),
    )
}


@dataclass(frozen=True)
class SpanCounts:
    """[true positives | predicted | gold] spans of each type, per block."""

    types: int
    mode: str = "conlleval"

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        wanted, given = self._counting(p.spans for p in gold), self._counting(predicted)
        right = list(map(_overlapping if self.mode == "overlap" else _exact, wanted, given))
        return np.hstack([self._tally(each, blocks) for each in (right, given, wanted)])

    def _counting(self, items: Iterable[Sequence[Span]]) -> list[Sequence[Span]]:
        if self.mode != "strict":
            return list(items)
        return [[span for span in spans if span.well_formed] for spans in items]

    def _tally(self, items: Sequence[Sequence[Span]], blocks: Blocks) -> Floats:
        labels = np.array([span.label for span in chain.from_iterable(items)], np.intp)
        owners = np.repeat(np.arange(len(items)), np.fromiter(map(len, items), np.intp))
        return blocks.tally(labels, self.types, owners)


def _exact(gold: Sequence[Span], predicted: Sequence[Span]) -> Sequence[Span]:
    if not predicted or predicted == gold:
        return predicted
    wanted = {span[:3] for span in gold}
    return [span for span in predicted if span[:3] in wanted]


def _overlapping(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Span]:
    """The most predicted spans that can each have a gold span of their own."""
    pairs = [(g, p) for g, p in _touching(gold, predicted) if _mostly_shared(gold[g], predicted[p])]
    if len({g for g, _ in pairs}) == len({p for _, p in pairs}) == len(pairs):
        return [predicted[p] for _, p in pairs]
    # Only nested spans can compete for a partner.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    rows, columns = np.array(pairs, np.int32).T
    partners = maximum_bipartite_matching(csr_array((np.ones(len(pairs)), (rows, columns))))
    return [predicted[p] for p in np.flatnonzero(partners >= 0).tolist()]


def _mostly_shared(a: Span, b: Span) -> bool:
    shared = min(a.end, b.end) - max(a.start, b.start)
    return a.label == b.label and 2 * shared > max(a.end - a.start, b.end - b.start)


def _touching(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """The positions of each two spans that share a character. Both lists are sorted."""
    open_spans: list[int] = []
    upcoming = 0
    for p, span in enumerate(predicted):
        while upcoming < len(gold) and gold[upcoming].start < span.end:
            open_spans.append(upcoming)
            upcoming += 1
        open_spans = [g for g in open_spans if gold[g].end > span.start]
        yield from ((g, p) for g in open_spans if gold[g].start < span.end)


_KINDS: dict[str, Callable[[Span, Span], bool]] = {
    "correct": lambda a, b: a[:3] == b[:3],
    "wrong_type": lambda a, b: a[:2] == b[:2],
    "wrong_boundary": lambda a, b: a.label == b.label,
    "wrong_type_and_boundary": lambda *_: True,
}


def _span_errors(gold: Items, predicted: Items) -> SpanErrors:
    """Spans that touch are paired one to one, the nearest kinds of match first."""
    counts: Counter[str] = Counter()
    for passage, spans in zip(gold, predicted, strict=True):
        pairs = list(_touching(passage.spans, spans))
        missed, spurious = set(range(len(passage.spans))), set(range(len(spans)))
        for kind, holds in _KINDS.items():
            for g, p in pairs:
                if g in missed and p in spurious and holds(passage.spans[g], spans[p]):
                    missed.remove(g)
                    spurious.remove(p)
                    counts[kind] += 1
        counts.update(missed=len(missed), spurious=len(spurious))
    return SpanErrors(
        correct=counts["correct"],
        wrong_type=counts["wrong_type"],
        wrong_boundary=counts["wrong_boundary"],
        wrong_type_and_boundary=counts["wrong_type_and_boundary"],
        missed=counts["missed"],
        spurious=counts["spurious"],
    )


def _counter(gold: Gold, options: ReadingOptions, mode: str = "conlleval") -> ClassCounter:
    # A span of an unknown type is a false positive, so it needs a column to be counted in.
    types = len(gold.labels) + (options.unknown_labels == "wrong")
    return ClassCounter(
        SpanCounts(types, mode), signature=f"mode:{mode}|scheme:{gold.values[0].scheme}"
    )


def _characters(spans: Sequence[Span]) -> int:
    """How many the spans cover, each counted once."""
    covered = reached = 0
    for span in sorted(spans):
        covered += max(span.end - max(span.start, reached), 0)
        reached = max(reached, span.end)
    return covered


def _ious(gold: Items, predicted: Items) -> Floats:
    def iou(wanted: tuple[Span, ...], given: tuple[Span, ...]) -> float:
        union = _characters(wanted + given)
        return (_characters(wanted) + _characters(given) - union) / union if union else 1.0

    return np.array(list(map(iou, (passage.spans for passage in gold), predicted)))


_IOU = MetricDefinition(
    "iou",
    "The mean over items of the characters marked by both over those marked by either, whatever "
    "their types; 1 where neither marks any.",
    lambda *_: item_mean("IoU", _ious, signature="counts:characters|types:ignored"),
)


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    baselines = [AutomaticBaseline("Nothing found", "trivial", objects(() for _ in gold.values))]
    if gold.texts is None or train.texts is None:
        return baselines
    memory = Memory(train.values, lambda p: ((p.text[s.start : s.end], s.label) for s in p.spans))
    found = objects(_recall(gold.values, memory))
    learnt = "marks each text that is a span in other sentences, with its most frequent type"
    return [*baselines, AutomaticBaseline("Remembered spans", "trivial", found, learnt=learnt)]


def _recall(passages: Items, memory: Memory) -> list[tuple[Span, ...]]:
    """From left to right, the longest run of whole tokens that is remembered."""
    tokens, starts, ends = _tokens(passages)
    # Few tokens open as any remembered text does, and only from those is it worth a search.
    openings = set(map(_opening, memory.texts))
    could_open = cache(lambda token: _opening(token) in openings)
    firsts = np.flatnonzero(np.fromiter(map(could_open, chain.from_iterable(tokens)), bool))
    limits = np.cumsum(list(map(len, tokens)))
    owners = np.searchsorted(limits, firsts, side="right")
    lasts = np.minimum(firsts + _LONGEST_REMEMBERED, limits[owners])
    searches = zip(*np.array([owners, starts[firsts], firsts, lasts]).tolist(), strict=True)
    found: list[tuple[Span, ...]] = [()] * len(passages)
    make, all_ends, known = cache(Span), ends.tolist(), memory.texts
    for owner, own in groupby(searches, itemgetter(0)):
        text, label_of = passages[owner].text, memory.for_item(passages[owner])
        spans, covered = [], 0
        for _, start, first, last in own:
            for end in reversed(all_ends[first:last]) if start >= covered else ():
                if (part := text[start:end]) in known and (label := label_of(part)) is not None:
                    spans.append(make(start, covered := end, label))
                    break
        found[owner] = tuple(spans)
    return found


def _tokens(passages: Items) -> tuple[Sequence[Sequence[str]], Integers, Integers]:
    """Those of each passage; and end to end, where each starts and ends in its text."""
    if passages[0].scheme != OFFSETS:
        tokens = [passage.tokens for passage in passages]
        return tokens, *token_bounds(tokens)
    words = [list(_WORD.finditer(passage.text)) for passage in passages]
    starts, ends = np.array([word.span() for word in chain(*words)], int).reshape(-1, 2).T
    return [[word[0] for word in each] for each in words], starts, ends


def _opening(text: str) -> str:
    """Its letters and digits up to the first other character."""
    return text if text.isalnum() else _BOUNDARY.split(text, maxsplit=1)[0]


def _quality(gold: Gold, predicted: Items) -> Floats:
    """Each item's F1, which is 1 where there is nothing to find and nothing is found."""
    pairs = zip((passage.spans for passage in gold.values), predicted, strict=True)
    return np.array(
        [2 * len(_exact(a, b)) / (len(a) + len(b)) if a or b else 1.0 for a, b in pairs]
    )


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    labels = (*gold.labels, UNKNOWN_LABEL)
    totals = SpanCounts(len(labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(
        classes=score_classes(labels, totals), span_errors=_span_errors(gold.values, predicted)
    )


def _distribution(gold: Gold) -> dict[str, int]:
    counts = Counter(span.label for passage in gold.values for span in passage.spans)
    return {label: counts[code] for code, label in enumerate(gold.labels)}


def _plain(gold: Gold, spans: Sequence[Span]) -> list[tuple[int, int, str | None]]:
    return [(span.start, span.end, gold.label(span.label)) for span in spans]


def _show(gold: Gold, item: int, spans: Sequence[Span]) -> str:
    text = gold.values[item].text
    shown = (f"{text[a:b] or f'{a}-{b}'} ({label or '?'})" for a, b, label in _plain(gold, spans))
    return "; ".join(shown) or "(none)"


TASK = Task(
    name="spans",
    summary="Typed spans in a text, given as tags or as character offsets.",
    unit="sentence",
    metrics=(
        *one_class_metrics(_counter, _MODE, pool=True),
        *averaged_metrics(_counter, _MODE),
        _IOU,
    ),
    default_metric="f1",
    uses=("labels", "unknown_labels"),
    refuses=("positive", "threshold", "references"),
    gold_reader=read_gold,
    read_predictions=read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: objects([()] * len(gold)),
    filler=None,
    restore=lambda values, codes: objects(
        tuple(Span(start, end, codes.item(label), *rest) for start, end, label, *rest in spans)
        for spans in values
    ),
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
