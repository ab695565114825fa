"""Reads a set of labels per item: as a list, as delimited text, or as one number per label."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import LABELS
from leaderboard.formats.problems import listed
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Integers, Items
from leaderboard.reading.arrays import indicator_matrix, is_plain
from leaderboard.reading.gold import Gold, GoldFiles, GoldTable
from leaderboard.reading.labels import declared_labels, implied_labels, label_finder
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    Predictions,
    PredictionTable,
    by_position,
)
from leaderboard.reading.values import Cells
from leaderboard.tasks.multilabel.sets import (
    SEPARATORS,
    as_sets,
    separator_of,
    sets_of_matrix,
    split_known,
    split_labels,
)
from leaderboard.tasks.multilabel.wide import (
    as_vectors,
    columns_of_numbers,
    labels_by_position,
    read_wide_gold,
    read_wide_predictions,
    sets_of_vectors,
)

_ROOM_PER_LABEL = 100  # Bytes.


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    labels = declared_labels(options.labels, files.gold.name)
    matrix = indicator_matrix(files.gold) if is_plain(files, options) else None
    if matrix is not None:
        labels = labels_by_position(matrix.shape[1], labels, files.gold.name)
        return Gold(files.gold.name, sets_of_matrix(matrix), labels=labels)
    table = GoldTable.open(files, options, _expectation(labels))
    if table.value_column is None and (wide := columns_of_numbers(table.columns)):
        return read_wide_gold(table, wide, labels, options)
    cells = table.cells()
    codes, spellings = _spellings(cells)
    separator, is_known = separator_of(spellings), _known(labels)
    sets = [split_known(c, is_known) if labels else split_labels(c, separator) for c in spellings]
    if (vectors := as_vectors(sets)) is not None and ((vectors >= 0) & (vectors <= 1)).all():
        labels = labels_by_position(vectors.shape[1], labels, table.table.name)
        return table.finish(sets_of_vectors(vectors, codes, cells, labels, options), labels)
    if not labels:
        if separator == SEPARATORS[-1]:
            cells.table.note("read spaces as separating labels")
        labels = implied_labels(
            _count(sets, codes, table.table.name), table.table.name, cells.table.note
        )
    if not labels:
        raise InputError(f"{table.table.name}: no item has a label. Check the --gold-column.")
    return table.finish(_encode(sets, codes, cells, labels, unknown_is_wrong=False), labels)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    labels = gold.labels
    matrix = indicator_matrix(source)
    if matrix is not None and matrix.shape[1] == len(labels) and labels[0] == "0":
        return by_position(sets_of_matrix(matrix), source, gold, options)
    table = PredictionTable.open(source, gold, options, _expectation(labels))
    if table.value_column is None and (sets := read_wide_predictions(table)) is not None:
        return table.finish(sets)
    cells = table.cells()
    codes, spellings = _spellings(cells)
    is_known = _known(labels)
    lists = [split_known(cell, is_known) for cell in spellings]
    vectors = as_vectors(lists)
    if vectors is not None and vectors.shape[1] == len(labels):
        is_labels = vectors.max() > 1 and all(map(is_known, chain.from_iterable(lists)))
        if not is_labels:
            return table.finish(sets_of_vectors(vectors, codes, cells, labels, options))
    if vectors is not None and vectors.shape[1] > 2 and np.isin(vectors, (0, 1)).all():
        labels_by_position(vectors.shape[1], labels, source.name)
    return table.finish(_encode(lists, codes, cells, labels, options.unknown_labels == "wrong"))


def _spellings(cells: Cells) -> tuple[Integers, list[str]]:
    if cells.strings.sizes.max() > _ROOM_PER_LABEL * LABELS.most:
        raise LABELS.refusal(cells.table.name)
    return cells.spellings(bounded=False)


def _known(labels: tuple[str, ...]) -> Callable[[str], bool]:
    finder = label_finder(labels)
    return lru_cache(4 * len(labels))(lambda text: finder.find(text) is not None)


def _expectation(labels: tuple[str, ...]) -> Expectation:
    if not labels:
        return Expectation("labels")
    is_known = _known(labels)

    def is_set(cell: str) -> bool:
        found = split_known(cell[:10_000], is_known)
        return all(map(is_known, found)) and len(set(found)) == len(found)

    return Expectation("labels", is_set)


def _count(sets: list[list[str]], codes: Integers, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for spellings, rows in zip(sets, np.bincount(codes).tolist(), strict=True):
        counts.update(dict.fromkeys(spellings, rows))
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
    strays = [[label for label in labels_ if code_of[label] == len(labels)] for labels_ in sets]
    if any(strays):
        has_stray = np.array(list(map(bool, strays)))
        cells.report_unknown(
            has_stray[codes], lambda row: listed(strays[codes[row]]), labels, unknown_is_wrong
        )
    return as_sets(map(code_of.__getitem__, found) for found in sets)[codes]
