"""Readers for tasks with one label or one number per item."""

from leaderboard.formats.numbers import is_number
from leaderboard.formats.options import ReadingOptions
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import label_finder
from leaderboard.tasks.base import Reading
from leaderboard.tasks.tabular_arrays import array_labels, array_numbers, is_plain
from leaderboard.tasks.tabular_cells import find_spelling
from leaderboard.tasks.tabular_gold import GoldTable
from leaderboard.tasks.tabular_labels import (
    check_first_row,
    check_not_real_valued,
    declared_labels,
    implied_labels,
    single_labels,
)
from leaderboard.tasks.tabular_predictions import PredictionTable, check_positions

NUMBERS = Expectation("number", is_number)


def read_label_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    labels = declared_labels(options.labels, files.gold.name)
    if is_plain(files, options) and (coded := array_labels(files.gold, labels)):
        return Gold(files.gold.name, coded[0], labels=coded[1])
    table = GoldTable(files, options, _expect_labels(labels))
    cells = table.cells()
    if labels:
        return table.finish(cells.labels(labels), labels)
    check_not_real_valued(cells)
    labels = implied_labels(single_labels(cells), table.table.name, cells.note)
    codes = cells.labels(labels)
    check_first_row(codes, cells)
    return table.finish(codes, labels)


def read_number_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    if is_plain(files, options) and (numbers := array_numbers(files.gold)) is not None:
        return Gold(files.gold.name, numbers)
    table = GoldTable(files, options, NUMBERS)
    return table.finish(table.cells().numbers())


def read_label_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Reading:
    if coded := array_labels(source, gold.labels):
        return Reading(coded[0], check_positions(source.name, len(coded[0]), gold, options.by_line))
    table = PredictionTable(source, gold, options, _expect_labels(gold.labels))
    return table.finish(table.cells().labels(gold.labels, options.unknown_labels == "wrong"))


def read_number_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Reading:
    if (numbers := array_numbers(source)) is not None:
        return Reading(numbers, check_positions(source.name, len(numbers), gold, options.by_line))
    table = PredictionTable(source, gold, options, NUMBERS)
    return table.finish(table.cells().numbers())


def _expect_labels(labels: tuple[str, ...]) -> Expectation:
    if not labels:
        return Expectation("label")
    finder = label_finder(labels)
    return Expectation("label", lambda cell: find_spelling(cell, finder) is not None)
