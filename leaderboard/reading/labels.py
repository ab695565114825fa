"""Which spellings are the same label, and the order in which labels are listed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})(e[+-]?\d{1,3})?", re.ASCII)
# Between two digits a separator carries meaning ("1-2" is not "12"), and so it does at either
# end ("A-" is not "A").
_SEPARATORS = re.compile(r"(?<=[^\s_-])[\s_-]++(?=\D)|(?<=[^\d\s_-])[\s_-]++(?=\d)")
_LOOKALIKES = str.maketrans("‐‑‒–—−‘’", "------''", "\u200b\ufeff\ufe0f\u00ad")
_TRUTHS = {"false": Decimal(0), "true": Decimal(1)}

LONGEST_LABEL = 1000
LabelKey = str | Decimal


def label_key(text: str) -> LabelKey:
    """What is left of a label without its case, spacing, separators and way of spelling."""
    if len(text) > LONGEST_LABEL:
        return text
    text = unicodedata.normalize("NFKC", text).casefold().translate(_LOOKALIKES).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return re.sub(r"[\s_-]+", "-", _SEPARATORS.sub("", text))


def find_label(text: str, labels: Sequence[str]) -> int | None:
    """The position of `text` in `labels`, or of the only label that it is a spelling of."""
    return label_finder(tuple(labels)).find(text)


class LabelFinder:
    def __init__(self, labels: Sequence[str]) -> None:
        self._exact = {label: code for code, label in enumerate(labels)}
        self._by_key: dict[LabelKey, list[int]] = defaultdict(list)
        for code, label in enumerate(labels):
            self._by_key[label_key(label)].append(code)
        # True and false stand for 1 and 0, but only where there are no other labels.
        if self._by_key.keys() <= set(_TRUTHS.values()):
            self._by_key |= {word: self._by_key[number] for word, number in _TRUTHS.items()}
        elif self._by_key.keys() <= _TRUTHS.keys():
            self._by_key |= {number: self._by_key[word] for word, number in _TRUTHS.items()}

    def find(self, text: str) -> int | None:
        for spelling in (text, text.strip()):
            if spelling in self._exact:
                return self._exact[spelling]
        codes = self.resembling(text)
        return codes[0] if len(codes) == 1 else None

    def resembling(self, text: str) -> list[int]:
        return self._by_key.get(label_key(text), [])


@lru_cache(maxsize=16)
def label_finder(labels: tuple[str, ...]) -> LabelFinder:
    return LabelFinder(labels)


def natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels: numbers by value, then words, with "fold2" before "fold10"."""
    return tuple(sorted(set(labels), key=_sort_key))


def _sort_key(label: str) -> tuple[bool, Decimal, str, str]:
    if _NUMBER.fullmatch(label):
        return False, Decimal(label.replace(",", ".")), "", label
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
    return True, Decimal(0), padded, label
