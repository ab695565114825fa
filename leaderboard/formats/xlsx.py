"""Excel workbooks. A sheet's header and data are found as in delimited text."""

import io
import re
import warnings
from dataclasses import replace
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.archives import is_workbook, open_zip, read_member
from leaderboard.formats.delimited import table_of_rows
from leaderboard.formats.limits import FILE_SIZE, ITEMS, check_columns, check_values
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import File
from leaderboard.formats.table import Expectation, Number, Table, no_items
from leaderboard.formats.text import Content

_MOST_ROWS = 2**20  # Excel's own limit.
_VALUES_PER_ELEMENT = 3  # openpyxl takes at least so much longer over one than JSON over an entry.
_IN_A_WORKBOOK = "values (a workbook's cell counts as 6 or more, so save it as CSV)"
_EXACT_DIGITS = 15  # Excel rounds longer numbers, so their digits cannot be trusted as an id's.


def read(content: Content, expect: Expectation) -> Table | None:
    file, skip_rows = content.file, content.skip_lines
    if not is_workbook(file):
        return None
    with open_zip(file) as archive, archive.open("xl/workbook.xml") as stream:
        if b"purl.oclc.org/ooxml/spreadsheetml" in stream.read(4096):
            raise InputError(
                f"{file.name}: this is a Strict Open XML workbook. Save it as an ordinary Excel "
                "workbook (.xlsx), or as CSV."
            )
        _check_elements(archive, file.name)
    sheets = {title: rows for title, rows in _sheets(file, skip_rows).items() if rows}
    if not sheets:
        raise no_items(file.name)
    chosen = [title for title in sheets if len(sheets) == 1 or _is_headed(sheets[title], expect)]
    if len(chosen) != 1:
        raise InputError(
            f"{file.name}: several sheets hold data ({listed(sheets)}). Keep only the one to read."
        )
    table = table_of_rows(sheets.pop(chosen[0]), file.name, expect, skip_rows + 1)
    if sheets:
        content.note(f"read the sheet {quoted(chosen[0])} and skipped {listed(sheets)}")
    return replace(table, line_word="row")


def _check_elements(archive: ZipFile, name: str) -> None:
    """Of all parts, since openpyxl also builds every style and shared text, used or not."""
    elements = 0
    for member in archive.infolist():
        xml = read_member(archive, member).replace(b"\0", b"")  # It may be in UTF-16.
        if b"<!ENTITY" in xml:  # No spreadsheet writes one, and it may stand for any number.
            raise _damaged(name)
        elements += xml.count(b"<") - xml.count(b"</")
        check_values(_VALUES_PER_ELEMENT * elements, name, _IN_A_WORKBOOK)


def _damaged(name: str) -> InputError:
    return InputError(f"{name}: the workbook is damaged. Save it again as .xlsx, or as CSV.")


def _is_headed(sheet: list[list[str]], expect: Expectation) -> bool:
    """Whether a row near the top names two columns, as a sheet of notes would not."""
    return any(sum(map(expect.is_name, ",".join(row).split(","))) > 1 for row in sheet[:10])


def _sheets(file: File, skip_rows: int) -> dict[str, list[list[str]]]:
    import openpyxl  # Slow to import, and seldom needed.

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False
            )
            budget = _Budget(file.name)
            return {
                sheet.title: _rows(sheet, skip_rows, budget)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except (InputError, MemoryError):
        raise
    except Exception:  # openpyxl lets through whatever a damaged part makes its parsers raise.
        raise _damaged(file.name) from None


class _Budget:
    """A few bytes of XML can stand for millions of empty cells or copies of one long text."""

    def __init__(self, name: str) -> None:
        self.name, self.cells = name, 0
        self.rows, self.size = min(ITEMS.most + 1000, 2 * _MOST_ROWS), FILE_SIZE.most

    def spend(self, rows: int, cells: int, text: int = 0) -> None:
        self.rows -= rows
        self.cells += cells
        self.size -= 8 * cells + text
        check_values(self.cells // 2, self.name)  # Each is spent as read, and again as padded.
        if self.rows < 0:
            most = min(ITEMS.most, _MOST_ROWS)
            raise TooLargeError(
                f"{self.name}: over the limit of {most:,} rows, empty ones included. "
                "Delete the rows below the data, or save the data as CSV."
            )
        if self.size < 0:
            raise FILE_SIZE.refusal(self.name)


def _rows(sheet: Any, skip_rows: int, budget: _Budget) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs record too small a size, which would cut the data.
    rows = []
    for row in sheet.iter_rows(min_row=skip_rows + 1):
        cells = ["" if cell.value is None else _as_text(cell) for cell in row]
        budget.spend(1, len(cells), sum(map(len, cells)))
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    # A sheet leaves out the empty cells at the end of a row.
    width = max(map(len, rows), default=0)
    check_columns(width, budget.name)
    budget.spend(0, width * len(rows))
    return [row + [""] * (width - len(row)) for row in rows] if width else []


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        if abs(value) >= 10**_EXACT_DIGITS:
            return Number(f"{value:.{_EXACT_DIGITS - 1}E}")
        if value == int(value):
            # The format 0000 shows 71 as 0071.
            zeros = re.fullmatch("0{2,30}", cell.number_format or "")
            return Number(str(int(value)).zfill(len(zeros[0]) if zeros else 0))
        return Number(value)
    return re.sub(r"[\r\n\0]+", " ", str(value))
