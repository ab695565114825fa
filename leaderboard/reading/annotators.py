"""The columns in which annotators gave their own labels or numbers, beside the gold."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, listed
from leaderboard.formats.table import ColumnKey, Table
from leaderboard.inference.arrays import Floats, Items
from leaderboard.reading.values import Cells

OPTION = "--annotator-column"


def is_pattern(column: ColumnKey) -> bool:
    return isinstance(column, str) and bool(re.search(r"[*?]", column))


def find_annotators(table: Table, asked: Sequence[ColumnKey]) -> list[int]:
    found = []
    for column in asked:
        if not is_pattern(column):
            found.append(table.require(column, OPTION))
            continue
        pattern = str(column).casefold()
        fits = [at for at, name in enumerate(table.names) if fnmatchcase(name.casefold(), pattern)]
        if not fits:
            raise InputError(
                f"{table.name}: no column fits {OPTION} {column}. It has {listed(table.names)}."
            )
        found += fits
    if len(set(found)) == 1:
        raise InputError(f"{table.name}: {OPTION} names one column. Give two annotators or more.")
    return list(dict.fromkeys(found))


def read_annotations(
    table: Table, columns: Sequence[int], labels: tuple[str, ...], problems: Problems
) -> Floats:
    """Items by annotators: label codes, or without `labels` numbers. A blank is NaN."""
    annotations = np.full((len(table), len(columns)), np.nan)
    for annotator, at in enumerate(columns):
        if len(rows := np.flatnonzero([bool(cell.strip()) for cell in table.columns[at]])):
            cells = Cells(table.take(rows), at, problems)
            annotations[rows, annotator] = cells.labels(labels) if labels else cells.numbers()
    try:
        problems.refuse_if_any()
    except InputError as error:
        remedy = "Leave a cell blank where an annotator gave nothing."
        remedy += " If the gold lacks a label of theirs, list all with --labels." * bool(labels)
        raise error.reworded(f"{error}\n{remedy}") from None
    if (~np.isnan(annotations)).sum(axis=1).max() < 2:
        raise InputError(f"{table.name}: no item has two annotations. Leave {OPTION} out.")
    return annotations


def consensus(table: Table, annotations: Floats, labels: tuple[str, ...]) -> Items:
    """A gold for a file that has none: each item's commonest label, or its mean."""
    if len(blank := np.flatnonzero(np.isnan(annotations).all(axis=1))):
        raise InputError(
            f"{table.name}, {table.place(int(blank[0]))}: the item has neither gold nor an "
            "annotation. Remove it, or give the file a gold column."
        )
    if not labels:
        table.note("it has no gold column, so the gold is the annotators' mean")
        return np.asarray(np.nanmean(annotations, axis=1))
    table.note(
        "it has no gold column, so the gold is the annotators' majority (of a tie, the first)"
    )
    ordered = np.sort(annotations, axis=1)
    votes = np.column_stack([(ordered == each[:, None]).sum(axis=1) for each in ordered.T])
    return np.asarray(ordered[np.arange(len(ordered)), votes.argmax(axis=1)], np.intp)
