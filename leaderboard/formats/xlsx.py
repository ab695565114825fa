"""Excel workbooks. A sheet is written out as CSV, so that it is read by the same rules."""

import io
import re
import warnings
from dataclasses import replace
from datetime import datetime, time
from typing import Any

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.archives import is_workbook
from leaderboard.formats.delimited import read_delimited, write_csv
from leaderboard.formats.limits import FILE_SIZE, ITEMS, check_columns
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import File
from leaderboard.formats.table import Expectation, Table, no_items
from leaderboard.formats.text import Content

_MOST_ROWS = 2**20  # Excel's own limit.
_EXACT_DIGITS = 15  # Excel rounds longer numbers, so their digits cannot be trusted as an id's.


def read(content: Content, expect: Expectation) -> Table | None:
    file, skip_rows = content.file, content.skip_lines
    if not is_workbook(file):
        return None
    sheets = {title: text for title, text in _sheets(file, skip_rows).items() if text}
    if not sheets:
        raise no_items(file.name)
    chosen = [title for title in sheets if len(sheets) == 1 or _is_headed(sheets[title], expect)]
    if len(chosen) != 1:
        raise InputError(
            f"{file.name}: several sheets hold data ({listed(sheets)}). Keep only the one to read."
        )
    table = read_delimited(sheets.pop(chosen[0]), file.name, expect, ",", skip_rows + 1)
    if sheets:
        content.note(f"read the sheet {quoted(chosen[0])} and skipped {listed(sheets)}")
    return replace(table, line_word="row")


def _is_headed(sheet: bytes, expect: Expectation) -> bool:
    """Whether a row near the top names two columns, as a sheet of notes would not."""
    rows = sheet[:10_000].decode(errors="ignore").replace('"', "").split("\n")[:10]
    return any(sum(map(expect.is_name, row.split(","))) > 1 for row in rows)


def _sheets(file: File, skip_rows: int) -> dict[str, bytes]:
    import openpyxl  # Slow to import, and seldom needed.

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False
            )
            budget = _Budget(file.name)
            return {
                sheet.title: _as_csv(sheet, skip_rows, budget)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except (InputError, MemoryError):
        raise
    except Exception:  # openpyxl lets through whatever a damaged part makes its parsers raise.
        raise InputError(
            f"{file.name}: the workbook is damaged. Save it again as .xlsx, or as CSV."
        ) from None


class _Budget:
    """A few bytes of XML can stand for millions of empty cells or copies of one long text."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows, self.size = min(ITEMS.most + 1000, 2 * _MOST_ROWS), FILE_SIZE.most

    def spend(self, rows: int, size: int) -> None:
        self.rows -= rows
        self.size -= size
        if self.rows < 0:
            raise TooLargeError(f"{self.name}: too many rows for a workbook. Save the data as CSV.")
        if self.size < 0:
            raise FILE_SIZE.refusal(self.name)


def _as_csv(sheet: Any, skip_rows: int, budget: _Budget) -> bytes:
    sheet.reset_dimensions()  # Some programs record too small a size, which would cut the data.
    rows = []
    for row in sheet.iter_rows(min_row=skip_rows + 1):
        cells = ["" if cell.value is None else _as_text(cell) for cell in row]
        budget.spend(1, 8 * len(cells) + sum(map(len, cells)))
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    # A sheet leaves out the empty cells at the end of a row, which CSV has to spell out.
    width = max(map(len, rows), default=0)
    check_columns(width, budget.name)
    budget.spend(0, 8 * width * len(rows))
    return write_csv(row + [""] * (width - len(row)) for row in rows) if width else b""


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        if abs(value) >= 10**_EXACT_DIGITS:
            return f"{value:.{_EXACT_DIGITS - 1}E}"
        if value == int(value):
            # The format 0000 shows 71 as 0071.
            zeros = re.fullmatch("0{2,30}", cell.number_format or "")
            return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return re.sub(r"[\r\n\0]+", " ", str(value))
