"""The quick way in for plain arrays of numbers, which need no parsing.

Each function gives None for whatever is unusual. The table reader then repairs or refuses it.
"""

import numpy as np

from leaderboard.formats.limits import LABELS
from leaderboard.formats.sources import Source, Values
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import LARGEST_NUMBER

_WIDEST_RANGE = 2**20


def is_plain(files: GoldFiles, options: ReadingOptions) -> bool:
    """Whether nothing but values is asked of the gold."""
    extras = options.fold_column or options.slice_column or options.group_column is not None
    return files.inputs is None and not extras and not options.annotator_column


def array_numbers(source: Source) -> Floats | None:
    return _usable(_column(source))


def array_matrix(source: Source) -> Floats | None:
    return _usable(_matrix(source))


def array_labels(
    source: Source, labels: tuple[str, ...]
) -> tuple[Integers, tuple[str, ...]] | None:
    """Codes into `labels`, or into the array's own values if none are given."""
    array = _column(source)
    if array is None or (array.dtype.kind == "f" and (array != np.rint(array)).any()):
        return None
    low, high = array.min(), array.max()
    if not -_WIDEST_RANGE < float(low) <= float(high) < _WIDEST_RANGE:
        return None
    offsets = array.astype(np.intp)
    if low:
        offsets -= int(low)
    span = int(high) - int(low) + 1
    is_bool = array.dtype.kind == "b"

    def spell(offset: int) -> str:
        number = int(low) + offset
        return ("false", "true")[number] if is_bool else str(number)

    # Where every number in the range is its own code, even counting them is needless.
    if labels and span <= len(labels) and labels[:span] == tuple(map(spell, range(span))):
        return offsets, labels
    present = np.flatnonzero(np.bincount(offsets))
    if len(present) > LABELS.most:
        return None
    spellings = tuple(map(spell, present.tolist()))
    labels = labels or spellings
    code_of = {label: code for code, label in enumerate(labels)}
    if not code_of.keys() >= set(spellings):
        return None
    codes = [code_of[spelling] for spelling in spellings]
    if codes == present.tolist():
        return offsets, labels
    recode = np.zeros(span, np.intp)
    recode[present] = codes
    return recode[offsets], labels


def indicator_matrix(source: Source) -> Booleans | None:
    """A row per item and a column per label, all 0 or 1."""
    if (array := _matrix(source)) is None:
        return None
    matrix: Booleans = array == 1
    return matrix if (matrix | (array == 0)).all() else None


def _usable(array: Items | None) -> Floats | None:
    if array is None:
        return None
    numbers = array.astype(float)
    return numbers if (np.abs(numbers) <= LARGEST_NUMBER).all() else None


def _matrix(source: Source) -> Items | None:
    array = source.values if isinstance(source, Values) and source.ids is None else None
    if not isinstance(array, np.ndarray) or array.ndim != 2 or array.dtype.kind not in "biuf":
        return None
    return array if len(array) and array.shape[1] > 1 else None


def _column(source: Source) -> Items | None:
    if not isinstance(source, Values) or source.ids is not None or not len(source.values):
        return None
    values = source.values
    if isinstance(values, list):
        kinds = set(map(type, values))
        is_numeric = all(issubclass(kind, int | float | np.number) for kind in kinds)
        if not is_numeric or (bool in kinds and len(kinds) > 1):
            return None
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    return array if array.ndim == 1 and array.dtype.kind in "biuf" else None
