"""Reads a set of labels per item: as a list, as delimited text, or as one number per label."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.lists import split_list
from leaderboard.formats.names import name_key, role_of
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.arrays import indicator_matrix, is_plain
from leaderboard.reading.columns import Columns, ambiguity, choices
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.labels import (
    check_labelled,
    declared_labels,
    implied_labels,
    label_finder,
    numbered,
)
from leaderboard.reading.matrices import check_width, describe_order, labels_by_position
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    PredictionReader,
    Predictions,
    by_position,
)
from leaderboard.reading.values import Cells
from leaderboard.tasks.multilabel.sets import (
    JOINERS,
    SEPARATORS,
    KnownLabels,
    as_sets,
    separator_of,
    sets_of_matrix,
    split_labels,
)

_ROOM_PER_LABEL = 100  # Bytes.
_THRESHOLD = 0.5
_NO_LABELS = ("fold", "split", "seed", "run", "weight")


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    name = files.gold.name
    labels = declared_labels(options.labels, name)
    matrix = indicator_matrix(files.gold) if is_plain(files, options) else None
    if matrix is not None:
        labels = labels_by_position(name, matrix.shape[1], labels)
        return Gold(name, sets_of_matrix(matrix), labels=labels)
    reader = GoldReader.open(files, options, _expectation(labels))
    if reader.value_column is None and (wide := _columns_of_numbers(reader.columns)):
        joined = [at for at in reader.columns.having(None) if _holds_sets(reader.columns, at)]
        if not joined or reader.columns.of_labels(labels):
            return _read_wide_gold(reader, wide, labels, options)
        column = reader.choose(lambda _: joined)
        reader.table.note(
            f"took the labels from column {reader.table.title(column)}, not from "
            f"{reader.table.titles(wide)}; --labels names columns of 0 and 1 instead"
        )
    cells = reader.cells()
    codes, spellings = _spellings(cells)
    separator, known = separator_of(spellings), KnownLabels(labels)
    sets = [known.split(c) if labels else split_labels(c, separator) for c in spellings]
    if (vectors := _as_vectors(sets)) is not None and ((vectors >= 0) & (vectors <= 1)).all():
        labels = labels_by_position(name, vectors.shape[1], labels)
        return reader.finish(_sets_of_vectors(vectors, codes, cells, labels, options), labels)
    if not labels:
        if separator == SEPARATORS[-1]:
            cells.table.note("read spaces as separating labels")
        labels = implied_labels(_count(sets, codes, name), name, cells.table.note)
        check_labelled(labels, name)
        if max(map(len, sets)) == 1:
            _check_not_joined(labels, name)
    if not labels:
        raise InputError(f"{name}: no item has a label. Check the --gold-column.")
    return reader.finish(_encode(sets, codes, cells, labels, unknown_is_wrong=False), labels)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    labels = gold.labels
    matrix = indicator_matrix(source)
    if matrix is not None and matrix.shape[1] == len(labels) and labels[0] == "0":
        return by_position(sets_of_matrix(matrix), source, gold, options)
    reader = PredictionReader.open(source, gold, options, _expectation(labels))
    if reader.value_column is None and (sets := _read_wide_predictions(reader)) is not None:
        return reader.finish(sets)
    is_open = reader.value_column is None
    cells = reader.cells()
    if is_open and (sets := _read_scored_lists(reader, cells)) is not None:
        return reader.finish(sets)
    codes, spellings = _spellings(cells)
    known = KnownLabels(labels)
    lists = list(map(known.split, spellings))
    vectors = _as_vectors(lists)
    if vectors is not None and vectors.shape[1] == len(labels):
        is_labels = vectors.max() > 1 and all(map(known.has, chain.from_iterable(lists)))
        if not is_labels:
            return reader.finish(_sets_of_vectors(vectors, codes, cells, labels, options))
    if vectors is not None and vectors.shape[1] > 2 and np.isin(vectors, (0, 1)).all():
        check_width(source.name, vectors.shape[1], labels)
    return reader.finish(_encode(lists, codes, cells, labels, options.unknown_labels == "wrong"))


def _holds_sets(columns: Columns, at: int) -> bool:
    """Whether some cells are several entries, out of a few that recur."""
    cells = columns.sample(at)
    sets = [split_labels(cell[:1000], SEPARATORS[1]) for cell in cells]
    entries = list(chain.from_iterable(sets))
    is_varied = len(set(map(len, sets)) - {0}) > 1
    return is_varied and 2 * len(set(entries)) <= len(entries) and not columns.is_text(at)


def _check_not_joined(labels: tuple[str, ...], name: str) -> None:
    for label in labels:
        parts = split_labels(label, JOINERS)
        if len(parts) > 1 and not set(parts).isdisjoint(labels):
            raise InputError(
                f"{name}: {quoted(label)} could be one label or several. List the labels with "
                "--labels."
            )


def _read_scored_lists(reader: PredictionReader, cells: Cells) -> Items | None:
    """Zero-shot classifiers list every label for each item, and their scores in the same order."""
    labels = reader.gold.labels
    if not (scored := reader.columns.score_lists(len(labels))):
        return None
    finder = label_finder(labels)
    orders = [[finder.find(text) for text in split_list(cell) or ()] for cell in cells.strings]
    if any(len(order) != len(labels) or set(order) != set(range(len(labels))) for order in orders):
        if reader.columns.roles[cells.column] == "prediction":
            return None
        raise ambiguity(reader.table, [cells.column, *scored], reader.what, reader.option)
    scores = reader.cells_of(reader.columns.only(scored, "scores", reader.option))
    vectors = _as_vectors([split_list(cell) or [] for cell in scores.strings])
    if vectors is None:
        raise InputError(f"{reader.table.name}: give each item one score for each of its labels.")
    vectors = np.take_along_axis(vectors, np.argsort(np.array(orders)), axis=1)
    return sets_of_matrix(_cut(vectors, _is_outside(vectors), scores, reader.options))


def _spellings(cells: Cells) -> tuple[Integers, list[str]]:
    if cells.strings.sizes.max() > _ROOM_PER_LABEL * LABELS.most:
        raise LABELS.refusal(cells.table.name)
    return cells.spellings(bounded=False)


def _expectation(labels: tuple[str, ...]) -> Expectation:
    if not labels:
        return Expectation("labels")
    known = KnownLabels(labels)

    def is_set(cell: str) -> bool:
        found = known.split(cell[:10_000])
        return all(map(known.has, found)) and len(set(found)) == len(found)

    return Expectation("labels", is_set)


def _count(sets: list[list[str]], codes: Integers, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for spellings, rows in zip(sets, np.bincount(codes).tolist(), strict=True):
        for spelling in dict.fromkeys(spellings):
            counts[spelling] += rows
    LABELS.check(len(counts) // 2, name)  # Room for a second spelling of each.
    return counts


def _encode(
    sets: list[list[str]],
    codes: Integers,
    cells: Cells,
    labels: tuple[str, ...],
    unknown_is_wrong: bool,
) -> Items:
    """`sets` are the distinct cells, split; `codes` says which one each row has."""
    spellings = sorted(set(chain.from_iterable(sets)))
    code_of = dict(zip(spellings, cells.find_labels(spellings, labels), strict=True))
    if any(cell.startswith("[") for cell in cells.strings.sample()):
        cells.refuse(
            cells.strings.sizes == 0,
            lambda _: "the list of labels is missing",
            "Write [] for an item without labels.",
        )
    if len(labels) in code_of.values():
        strays = [[label for label in found if code_of[label] == len(labels)] for found in sets]
        has_stray = np.array(list(map(bool, strays)))
        cells.report_unknown(
            has_stray[codes], lambda row: listed(strays[codes[row]]), labels, unknown_is_wrong
        )
    return as_sets(map(code_of.__getitem__, found) for found in sets)[codes]


def _as_vectors(sets: list[list[str]]) -> Floats | None:
    """The cells as rows of numbers, if that is what all of them are."""
    width = len(sets[0])
    if width < 2 or any(len(found) != width for found in sets) or not is_number(sets[0][0]):
        return None
    numbers = read_numbers(Strings.of(chain.from_iterable(sets))).values
    return numbers.reshape(-1, width) if np.isfinite(numbers).all() else None


def _sets_of_vectors(
    vectors: Floats, codes: Integers, cells: Cells, labels: tuple[str, ...], options: ReadingOptions
) -> Items:
    _note_order(cells, labels)
    return sets_of_matrix(_cut(vectors, _is_outside(vectors)[codes], cells, options))[codes]


def _note_order(cells: Cells, labels: tuple[str, ...]) -> None:
    # With only the labels 0 and 1, the numbers might have been meant as those labels.
    if len(labels) == 2 or labels != numbered(len(labels)):
        cells.table.note(describe_order(labels))


def _cut(numbers: Floats, is_outside: Booleans, cells: Cells, options: ReadingOptions) -> Booleans:
    if options.threshold is not None:
        # Zeros and ones are decisions already, whatever the scale of other files' scores.
        return numbers == 1 if np.isin(numbers, (0, 1)).all() else numbers >= options.threshold
    cells.refuse(
        is_outside,
        lambda cell: f"{quoted(cell)} is outside 0 to 1",
        "Give 0 or 1, or a probability. Other scores need a --threshold.",
    )
    if ((numbers > 0) & (numbers < 1)).any():
        cells.table.note(f"counted probabilities from {_THRESHOLD} up as labels")
    return numbers >= _THRESHOLD


def _is_outside(vectors: Floats) -> Booleans:
    return np.asarray((vectors.min(axis=1) < 0) | (vectors.max(axis=1) > 1))


def _read_columns(columns: Sequence[Cells | None], rows: int, options: ReadingOptions) -> Items:
    """One column of numbers per label code. None is a label that no item has."""
    matrix = np.zeros((rows, len(columns)), bool, order="F")
    for code, cells in enumerate(columns):
        if cells is not None:
            numbers = cells.numbers()
            matrix[:, code] = _cut(numbers, (numbers < 0) | (numbers > 1), cells, options)
    return sets_of_matrix(matrix)


def _columns_of_numbers(columns: Columns) -> list[int]:
    """The columns of 0/1 or probabilities, unless another column is named as the labels."""
    found = [at for at in columns.free if _holds_indicators(columns, at)]
    is_named = set(columns.having("label", "gold", "prediction")) - set(found)
    return found if len(found) > 1 and not is_named else []


def _holds_indicators(columns: Columns, at: int) -> bool:
    if name_key(columns.names[at]) in _NO_LABELS:
        return False
    if columns.is_index(at) and (
        columns.table.is_empty(at) or not len(columns.table.columns[at].repeats())
    ):
        return False
    cells = columns.table.columns[at].sample(100)
    numbers = read_numbers(cells).values[cells.sizes > 0]
    # A few other values are faults to refuse, not a reason to overlook the label.
    return bool(
        np.isfinite(numbers).sum() * 2 > len(numbers) and (np.abs(numbers) <= 1).mean() > 0.3
    )


def _read_wide_gold(
    reader: GoldReader, wide: list[int], labels: tuple[str, ...], options: ReadingOptions
) -> Gold:
    """The labels keep the order of their columns."""
    if reader.table.header is None:
        labels = labels_by_position(reader.table.name, len(wide), labels)
        column_of = dict(enumerate(wide))
    else:
        names = [reader.columns.names[at] for at in wide]
        for at in filter(reader.columns.is_index, wide):
            raise InputError(
                f"{reader.table.name}: column {at + 1} marks a label, but has no name. Name it, "
                "or remove it."
            )
        outer = names[0].partition(".")[0] + "."  # From JSON such as {"labels": {"joy": 1}}.
        if role_of(outer) and all(name.startswith(outer) for name in names):
            names = [name.removeprefix(outer) for name in names]
        labels = labels or declared_labels(tuple(dict.fromkeys(names)), reader.table.name)
        column_of = reader.columns.of_labels(labels)
        if others := [at for at in wide if at not in column_of.values()]:
            reader.table.note(f"ignored {reader.table.titles(others)}")
    if not column_of:
        raise InputError(f"{reader.table.name}: no column is named as one of {listed(labels)}.")
    cells = [
        reader.cells_of(reader.columns.claim(column_of[code])) if code in column_of else None
        for code in range(len(labels))
    ]
    return reader.finish(_read_columns(cells, len(reader.table), options), labels)


def _read_wide_predictions(reader: PredictionReader) -> Items | None:
    columns, labels = reader.columns, reader.gold.labels
    numeric = _columns_of_numbers(columns)
    column_of = columns.of_labels(labels)
    if not numeric and set(columns.having("prediction")) - set(column_of.values()):
        return None  # The columns named as labels are then the gold, left in the file.
    if reader.table.header is None and numeric:
        check_width(reader.table.name, len(columns.free), labels)
        column_of = dict(enumerate(columns.free))
        _note_order(reader.cells_of(numeric[0]), labels)
    elif not numeric and (len(column_of) < len(labels) or len(labels) == 1):
        return None
    if absent := [label for code, label in enumerate(labels) if code not in column_of]:
        raise InputError(
            f"{reader.table.name}: no column for {listed(absent)}. Give one column to each label, "
            "named after it; or one column of labels, named 'labels'."
        )
    cells = [reader.cells_of(columns.claim(column_of[code])) for code in range(len(labels))]
    copies = columns.of_labels(labels).values()
    if not any(role_of(columns.names[at]) == "prediction" for at in column_of.values()):
        _check_no_other_answer(reader, list(column_of.values()))
    for at in set(numeric) & set(columns.having(None)) - set(copies):
        marks = read_numbers(reader.table.columns[at]).values
        if np.isin(marks, (0, 1)).all() and marks.any():
            reader.problems.add(
                None,
                f"column {reader.table.title(at)} is not a known label.",
                f"The labels are {listed(labels, 20)}. Remove other columns of 0 and 1.",
            )
    return _read_columns(cells, len(reader.table), reader.options)


def _check_no_other_answer(reader: PredictionReader, taken: list[int]) -> None:
    """Beside sets of labels, or a second column for each label, the first may be the gold."""
    columns, labels = reader.columns, reader.gold.labels
    free = [at for at in columns.free if role_of(columns.names[at]) != "gold"]
    keys = {
        at: name_key(columns.names[at])
        for at in free
        if columns.has_fractions(at) or _holds_indicators(columns, at)
    }
    twins = [next((at for at in keys if name_key(label) in keys[at]), -1) for label in labels]
    rivals = columns.score_lists(len(labels)) + [
        at
        for at in free
        if columns.is_raw_output(at)
        or (at not in keys and columns.holds_values(at) and not reader.table.is_empty(at))
    ]
    if rivals or -1 not in twins:
        raise AmbiguousColumnError(
            f"{reader.table.name}: the predictions could be in {reader.table.titles(taken)} or in "
            f"{reader.table.titles(rivals or twins)}. Remove what is not the predictions"
            + (", or name their one column with --prediction-column." if rivals else "."),
            reader.option,
            choices(reader.table, rivals),
        )
