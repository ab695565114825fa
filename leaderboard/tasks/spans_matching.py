"""Which predicted spans are right, and in what way the others are wrong."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.inference.arrays import Floats, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.metrics.details import SpanErrors
from leaderboard.tasks.spans_files import Span

MODES = ("conlleval", "strict", "overlap")


@dataclass(frozen=True)
class SpanCounts:
    """[true positives | predicted | gold] spans of each type, per block."""

    types: int
    mode: str = "conlleval"

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        columns, items = [], []
        for item, (passage, spans) in enumerate(zip(gold, predicted, strict=True)):
            wanted, given = self._counting(passage.spans), self._counting(spans)
            right = (_overlapping if self.mode == "overlap" else exact)(wanted, given)
            for part, kind in enumerate((right, given, wanted)):
                columns += [part * self.types + span.label for span in kind]
            items += [item] * (len(right) + len(given) + len(wanted))
        return blocks.tally(np.array(columns, np.intp), 3 * self.types, np.array(items, np.intp))

    def _counting(self, spans: Sequence[Span]) -> Sequence[Span]:
        return [span for span in spans if span.well_formed] if self.mode == "strict" else spans


def exact(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Span]:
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


def span_errors(gold: Items, predicted: Items) -> SpanErrors:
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
