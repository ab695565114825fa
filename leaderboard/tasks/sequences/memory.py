"""What the look-up baselines learn: the label that each text most often has."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from leaderboard.inference.arrays import Items


class Memory:
    def __init__(self, train: Items, labelled: Callable[[Any], Iterable[tuple[str, int]]]) -> None:
        """`labelled` gives the texts in a training item, each with its label's code."""
        self._labelled = labelled
        self._learnt_from = set(map(id, train))
        counts = Counter(chain.from_iterable(map(labelled, train)))
        overall: Counter[int] = Counter()
        for (_, label), count in counts.items():
            overall[label] += count
        # For each text its labels, the least first, each with its count there and overall.
        self.texts: dict[str, list[tuple[int, int, int]]] = {}
        for (text, label), count in sorted(counts.items(), key=lambda each: each[0][1]):
            self.texts.setdefault(text, []).append((label, count, overall[label]))

    def for_item(self, item: Any) -> Callable[[str], int | None]:
        """A text's most frequent label, if it has one; on a tie, the more frequent overall.

        Without training data the scored gold is what was learnt. An item's own labels are then
        left out, or this baseline would read off the answers and beat every system.
        """
        own = Counter(self._labelled(item) if id(item) in self._learnt_from else ())

        def label_of(text: str) -> int | None:
            best, most = None, (0, math.inf)
            for label, count, overall in self.texts.get(text, ()):
                if (standing := (count - own.get((text, label), 0), overall)) > most:
                    best, most = label, standing
            return best

        return label_of
