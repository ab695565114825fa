"""A set of labels in one cell, and the arrays that hold a set per item."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from leaderboard.formats.lists import is_list, split_list
from leaderboard.formats.numbers import is_number
from leaderboard.inference.arrays import Booleans, Integers, Items
from leaderboard.reading.labels import label_finder, label_key
from leaderboard.reading.values import objects, positions_of, shared_objects

# In order of preference, since labels hold commas more often than semicolons, and spaces oftenest.
SEPARATORS = (r"[;|\t]", r"[,;|\t]", r"[,;|\s]")
# Marks that join labels in some files, and are part of a label in others.
JOINERS = r"[#+/&:]"


def split_labels(cell: str, separator: str) -> list[str]:
    """The labels in delimited text, a JSON list, or a printed list, tuple, set or array."""
    if (labels := split_list(cell.strip())) is not None:
        return labels
    return [label for part in re.split(separator, cell) if (label := part.strip().strip('"'))]


class KnownLabels:
    def __init__(self, labels: tuple[str, ...]) -> None:
        finder = label_finder(labels)
        self.has = lru_cache(4 * len(labels))(lambda text: finder.find(text) is not None)
        self._exact = frozenset(labels)
        spelt = "".join(f"{label}{label_key(label)}" for label in labels)
        self._marks = [mark for mark in ";,|" if mark not in spelt]

    def split(self, cell: str) -> list[str]:
        """No further than it takes to get known labels."""
        for mark in self._marks:  # The usual case, which needs no search for other spellings.
            if self._exact.issuperset(parts := cell.split(mark)):
                return parts
        return _split_known(cell, self.has)


def _split_known(cell: str, is_known: Callable[[str], bool]) -> list[str]:
    # "2,0" is two labels, though it also spells the number 2.
    if re.fullmatch(r"-?\d+,\d+", cell) and all(map(is_known, cell.split(","))):
        return cell.split(",")
    if is_known(cell):
        return [cell]
    for separator in (JOINERS, *SEPARATORS):
        labels = split_labels(cell, separator)
        if all(map(is_known, labels)):
            return labels
    # Some are unknown. Spaces separate only if that makes sense of any part.
    is_spaced = any(map(is_known, labels)) or all(map(is_number, labels))
    return (
        labels
        if is_spaced and not re.search(SEPARATORS[1], cell)
        else split_labels(cell, SEPARATORS[1])
    )


def separator_of(cells: Sequence[str]) -> str:
    """The first that occurs. If none but spaces do, no item would have two labels without them."""
    plain = [cell for cell in cells if not is_list(cell)]
    found = (mark for mark in SEPARATORS if any(re.search(mark, cell) for cell in plain))
    return next(found, SEPARATORS[0]) if len(plain) * 2 > len(cells) else SEPARATORS[1]


def as_sets(sets: Iterable[Iterable[int]]) -> Items:
    """An array with a sorted tuple of label codes for each item."""
    return objects(map(tuple, map(sorted, map(set, sets))))


def sets_of_matrix(matrix: Booleans) -> Items:
    packed = np.ascontiguousarray(np.packbits(matrix, axis=1))
    rows = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, examples, codes = np.unique(rows, return_index=True, return_inverse=True)
    return as_sets(np.flatnonzero(matrix[row]).tolist() for row in examples)[codes]


def flatten(sets: Items) -> tuple[Integers, Integers]:
    """Every label of every item: the items, and the label codes."""
    kind_of_item, tuples = shared_objects(sets)
    lengths = np.fromiter(map(len, tuples), np.intp, len(tuples))
    codes = np.fromiter(chain.from_iterable(tuples), np.intp)
    items = np.repeat(np.arange(len(sets)), lengths[kind_of_item])
    return items, codes[positions_of(kind_of_item, lengths)]
