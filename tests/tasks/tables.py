"""Shorthand for reading a gold and a prediction file, and getting plain values back."""

import io
import zipfile

import openpyxl
import pytest

from leaderboard.errors import InputError
from leaderboard.formats.sources import File, as_source
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.registry import get_task


def source(content, name):
    """Text and bytes stand for a file's content."""
    if isinstance(content, str):
        content = content.encode()
    return File(name, content) if isinstance(content, bytes) else as_source(content, name)


def read_gold(content, task="classification", inputs=None, **options):
    files = GoldFiles(source(content, "gold"), None if inputs is None else source(inputs, "inputs"))
    return get_task(task).read_gold(files, ReadingOptions.from_keywords(**options))


def read(gold, predictions, task="classification", **options):
    """The predictions in the gold's order, as plain values, and their notices."""
    gold = read_gold(gold, task, **options)
    reading = get_task(task).read_predictions(
        source(predictions, "pred"), gold, ReadingOptions.from_keywords(**options)
    )
    return plain(reading.values, gold), reading.notices


def plain(values, gold):
    labels = (*gold.labels, "?")
    if values.dtype.names:  # Grades.
        return values[values.dtype.names[0]]["mean"].tolist()
    if values.dtype == object:
        return [{labels[code] for code in codes} for codes in values]
    return values.tolist() if values.dtype.kind == "f" else [labels[code] for code in values]


def items(gold):
    return list(zip(gold.ids or [None] * len(gold), plain(gold.values, gold), strict=True))


def scores(board, name):
    row = next(row for row in board.to_dict()["rows"] if row["name"] == name)
    return {metric: score["value"] for metric, score in row["scores"].items()}


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as raised:
        function(*arguments, **options)
    return str(raised.value)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(number_format=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"] if number_format else ():
            cell.number_format = number_format
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
