"""Which spellings are the same label, their order, and the label set that a gold implies."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.problems import listed, quoted

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})(e[+-]?\d{1,3})?", re.ASCII)
# Between two digits a separator carries meaning ("1-2" is not "12"), and so it does at either
# end ("A-" is not "A").
_SEPARATORS = re.compile(r"(?<=[^\s_-])[\s_-]++(?=\D)|(?<=[^\d\s_-])[\s_-]++(?=\d)")
_LOOKALIKES = str.maketrans("‐‑‒–—−‘’", "------''", "\u200b\ufeff\ufe0f\u00ad")
_TRUTHS = {"false": Decimal(0), "true": Decimal(1)}

# Negative, then positive.
PLAIN_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("neg", "pos"),
    ("negative", "positive"),
)
_LONGEST_LABEL = 1000
_STRAY_RATIO = 10
LabelKey = str | Decimal


def label_key(text: str) -> LabelKey:
    """What is left of a label without its case, spacing, separators and way of spelling."""
    if len(text) > _LONGEST_LABEL:
        return text
    text = unicodedata.normalize("NFKC", text).casefold().translate(_LOOKALIKES).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return re.sub(r"[\s_-]+", "-", _SEPARATORS.sub("", text))


def plain_pair(labels: Iterable[str]) -> tuple[str, ...]:
    """The usual names of two classes among which these are, if any."""
    keys = set(map(label_key, labels))
    return next((pair for pair in PLAIN_PAIRS if keys <= set(map(label_key, pair))), ())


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


def numbered(count: int) -> tuple[str, ...]:
    """The names of classes that have only their positions."""
    return tuple(map(str, range(count)))


def _sort_key(label: str) -> tuple[bool, Decimal, str, str]:
    if _NUMBER.fullmatch(label):
        return False, Decimal(label.replace(",", ".")), "", label
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
    return True, Decimal(0), padded, label


def declared_labels(labels: tuple[str, ...], name: str) -> tuple[str, ...]:
    LABELS.check(len(labels), name)
    if len(set(labels)) < len(labels) or not all(label.strip() for label in labels):
        raise InputError(f"--labels is {listed(labels)}. Name each label once, and none empty.")
    return labels


def implied_labels(
    spellings: Counter[str], name: str, note: Callable[[str], None]
) -> tuple[str, ...]:
    """Stray spellings join the usual one. Two that may be meant to differ stay apart."""
    if len(longest := max(spellings, key=len, default="")) > _LONGEST_LABEL:
        raise InputError(
            f"{name}: {quoted(longest)} has over {_LONGEST_LABEL:,} characters, so it "
            "is no label. Name the column of labels with --gold-column."
        )
    alike: dict[LabelKey, Counter[str]] = defaultdict(Counter)
    for spelling, count in sorted(spellings.items()):
        if label := _tidy(spelling):
            alike[label_key(label)][label] += count
    labels = natural_order(label for group in alike.values() for label in _distinct_labels(group))
    LABELS.check(len(labels), name)
    lookalikes: dict[LabelKey, list[str]] = defaultdict(list)
    for label in labels:
        lookalikes[label_key(label.rstrip(".,;") or label)].append(label)
    for group in [group for group in lookalikes.values() if len(group) > 1][:3]:
        note(
            f"{listed(group)} count as different labels. If they are one, correct the file, or "
            "list the right spellings with --labels"
        )
    if len(labels) > 3 and labels == tuple(map(str, range(-1, len(labels) - 1))):
        note("'-1' counts as a label. If it marks items without one, drop them with --where")
    return labels


def check_labelled(labels: tuple[str, ...], name: str) -> None:
    """Corpora mark an item that has no label so. Beside a +, the - is a label like it."""
    marks = [mark for mark in ("-", "?") if mark in labels and (mark, "+" in labels) != ("-", True)]
    if marks and len(labels) - len(marks) > 1:
        raise InputError(
            f"{name}: {quoted(marks[0])} could be a label, or mark an item that has none. Remove "
            "those items, or list it among the --labels."
        )


def _distinct_labels(group: Counter[str]) -> list[str]:
    (usual, most), *others = group.most_common()
    if label_key(usual) in ("true", "false"):
        return [usual]
    # Short labels, such as letters and units, often differ by case alone.
    are_strays = len(usual) > 2 and all(count * _STRAY_RATIO <= most for _, count in others)
    look_the_same = len({unicodedata.normalize("NFKC", label) for label in group}) == 1
    return [usual] if are_strays or look_the_same else list(group)


def _tidy(spelling: str) -> str:
    label = unicodedata.normalize("NFC", spelling.strip())
    return label.partition(".")[0] if re.fullmatch(r"-?\d+\.0+", label) else label
