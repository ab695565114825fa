"""What the look-up baselines learn: the label that each text most often has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from leaderboard.inference.arrays import Items


class Memory:
    def __init__(self, train: Items, labelled: Callable[[Any], Iterable[tuple[str, int]]]) -> None:
        """`labelled` gives the texts in a training item, each with its label's code."""
        self._labelled = labelled
        self._learnt_from = set(map(id, train))
        self._counts: dict[str, Counter[int]] = defaultdict(Counter)
        self._overall: Counter[int] = Counter()
        for item in train:
            for text, label in labelled(item):
                self._counts[text][label] += 1
                self._overall[label] += 1

    def for_item(self, item: Any) -> Callable[[str], int | None]:
        """A text's most frequent label, if it has one; on a tie, the more frequent overall.

        Without training data the scored gold is what was learnt. An item's own labels are then
        left out, or this baseline would read off the answers and beat every system.
        """
        own = Counter(self._labelled(item) if id(item) in self._learnt_from else ())

        def label_of(text: str) -> int | None:
            if text not in self._counts:
                return None
            count, _, negated = max(
                (count - own[text, label], self._overall[label], -label)
                for label, count in self._counts[text].items()
            )
            return -negated if count else None

        return label_of
