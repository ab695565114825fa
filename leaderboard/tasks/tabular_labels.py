"""The label set that a gold file implies."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.inference.arrays import Integers
from leaderboard.reading.labels import LONGEST_LABEL, LabelKey, label_key, natural_order
from leaderboard.tasks.tabular_cells import Cells, single_value

_ENOUGH_TO_JUDGE = 20
_STRAY_RATIO = 10
_LIST = re.compile(r"""\[(['"].*['"]|\d+)\]""")


def declared_labels(labels: tuple[str, ...], name: str) -> tuple[str, ...]:
    LABELS.check(len(labels), name)
    if len(set(labels)) < len(labels) or not all(label.strip() for label in labels):
        raise InputError(f"--labels is {listed(labels)}. Name each label once, and none empty.")
    return labels


def single_labels(cells: Cells) -> Counter[str]:
    """How often each cell occurs, lists of one unpacked. Longer lists belong to another task."""
    codes, spellings = cells.spellings()
    counts: Counter[str] = Counter()
    for cell, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[single_value(cell) if _LIST.fullmatch(cell) else cell] += count
    if lists := sorted(label for label in counts if _LIST.fullmatch(label) and "," in label):
        raise InputError(
            f"{cells.table.name}: the gold values are lists, such as {quoted(lists[0])}. "
            "Use --task multilabel, or give each item one label."
        )
    return counts


def implied_labels(
    spellings: Counter[str], name: str, note: Callable[[str], None]
) -> tuple[str, ...]:
    """Stray spellings join the usual one. Two that may be meant to differ stay apart."""
    if len(longest := max(spellings, key=len, default="")) > LONGEST_LABEL:
        raise InputError(
            f"{name}: {quoted(longest)} has over {LONGEST_LABEL:,} characters, so it "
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
    return labels


def _distinct_labels(group: Counter[str]) -> list[str]:
    (usual, most), *others = group.most_common()
    if label_key(usual) in ("true", "false"):
        return [usual]
    # Short labels, such as letters and units, often differ by case alone.
    are_strays = len(usual) > 2 and all(count * _STRAY_RATIO <= most for _, count in others)
    look_the_same = len({unicodedata.normalize("NFKC", label) for label in group}) == 1
    return [usual] if are_strays or look_the_same else list(group)


def check_not_real_valued(cells: Cells) -> None:
    sample = cells.strings.sample(1000)
    if sum(map(is_number, sample[:50])) < 0.9 * len(sample[:50]):
        return
    numbers = read_numbers(sample).values
    if len(fractions := np.flatnonzero(np.nan_to_num(numbers, posinf=0, neginf=0) % 1)):
        raise InputError(
            f"{cells.table.name}: the gold values are real numbers, such as "
            f"{quoted(sample[int(fractions[0])])}. Use --task regression; or, if they are "
            "classes, list them with --labels."
        )


def check_first_row(codes: Integers, cells: Cells) -> None:
    """An unusual header above labels looks just like an item whose label no other item has."""
    table = cells.table
    if table.header is not None or table.lines is None or table.line_word == "item" or table.bare:
        return
    counts = np.bincount(codes)
    singles = int((counts == 1).sum())
    if counts[codes[0]] > 1 or (cells.ids is None and singles * 4 > len(codes)):
        return
    first = quoted(cells.strings[0])
    if cells.ids is not None and any(map(str.isdigit, cells.ids[0])):
        return
    if singles > 1 or len(codes) < _ENOUGH_TO_JUDGE or is_number(cells.strings[0]):
        cells.note(f"read {first} on {table.place(0)} as an item's label, not as a header")
        return
    raise InputError(
        f"{table.name}, {table.place(0)}: {first} occurs only here, so it could be a header or a "
        f"rare label. If it is a header, give --gold-column {first}; if it is a label, list "
        "all labels with --labels, or add a header that says 'label'."
    )


def _tidy(spelling: str) -> str:
    label = unicodedata.normalize("NFC", spelling.strip())
    return label.partition(".")[0] if re.fullmatch(r"-?\d+\.0+", label) else label
