"""Numbers as people and programs write them."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
from pydantic_core import from_json

from leaderboard.formats.strings import Strings, batches
from leaderboard.inference.arrays import Booleans, Floats

_LONGEST = 400
_LONGEST_PLAIN = 32
_LONGEST_UNGROUPED = len("-999")
_PLAIN_BYTES = b"0123456789+-.eE\n"
_WRAPPED = re.compile(
    r"""\[\s*(.*?)\s*\]|\((.*),\)|'(.*)'|"(.*)"|(?:tensor|array|np\.\w+)\((.*?)(?:, \w+=.*)?\)"""
)
# Minus signs, and the spaces and apostrophes that group thousands. A plain space parts columns.
_TYPESET = str.maketrans("−–\u00a0\u202f\u2009’", "--''''")
_GROUPED_WHOLE = re.compile(r"0|[+-]?[1-9]\d{0,2}(\.\d{3})?")
_UNWRAPPING = "took numbers out of their brackets or quotes"
_TRUTHS = {"true": 1.0, "false": 0.0}


def _convention(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}']\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_WITH_POINT, _WITH_COMMA = _convention(".", ","), _convention(",", ".")


class Numbers(NamedTuple):
    values: Floats  # NaN where a cell is no number.
    ambiguous: Booleans  # Such as "1,234" where nothing in the column says what the comma is.
    repairs: tuple[str, ...] = ()


def unwrap(cell: str) -> str:
    """The value inside a one-element list, or a printed array or tensor."""
    while len(cell) <= _LONGEST and (wrapped := _WRAPPED.fullmatch(cell)):
        inside = wrapped[wrapped.lastindex or 0]
        if "," in inside and cell[0] not in "'\"":
            break
        cell = inside
    return cell


def is_number(cell: str) -> bool:
    return _readings(unwrap(cell)) != (None, None)


def read_numbers(cells: Strings, may_group: bool = False) -> Numbers:
    """The whole column decides whether a comma is a decimal mark or separates thousands.

    `may_group` says that what wrote the cells may have put a point after the thousands.
    """
    clear = np.zeros(len(cells), bool)
    if (values := _plain_numbers(cells, b".")) is not None:
        return Numbers(values, _likely_thousands(cells, values) if may_group else clear)
    proves_comma = any(_readings(cell)[0] is None for cell in cells.sample())
    if proves_comma and (values := _plain_numbers(cells, b",")) is not None:
        return Numbers(values, clear, ("read commas as decimal marks",))
    codes, distinct = cells.factorise()
    numbers = _mixed_numbers(list(distinct))
    return Numbers(numbers.values[codes], numbers.ambiguous[codes], numbers.repairs)


def could_be_grouped(cells: Strings) -> bool:
    """Whether all could be whole numbers, of which some have a point after their thousands."""
    return bool((cells.sizes > _LONGEST_UNGROUPED).any()) and all(
        map(_GROUPED_WHOLE.fullmatch, cells)
    )


def _likely_thousands(cells: Strings, values: Floats) -> Booleans:
    """1.007 beside a bare 950."""
    has_point = cells.sizes > _LONGEST_UNGROUPED
    is_likely = (np.abs(values[~has_point]) >= 100).any() and could_be_grouped(cells)
    return has_point if is_likely else np.zeros(len(cells), bool)


def _plain_numbers(cells: Strings, decimal: bytes) -> Floats | None:
    """The quick way, for a column of nothing but digits, signs, exponents and one decimal mark."""
    if cells.sizes.max(initial=1) > _LONGEST_PLAIN:
        return None
    values = np.empty(len(cells))
    for batch in batches(len(cells)):
        lines = cells[batch].as_lines()
        if lines is None or lines.translate(None, _PLAIN_BYTES.replace(b".", decimal)):
            return None
        try:
            values[batch] = _floats(lines.replace(decimal, b"."))
        except ValueError:
            return None
    return np.copysign(values, -1, out=values, where=cells.start_with("-"))  # JSON's -0 is 0.


def _floats(lines: bytes) -> Floats:
    """Pydantic's parser rounds as `float` does, in half the time, but takes neither +1 nor .5."""
    try:
        return np.array(from_json(b"[%b0]" % lines.replace(b"\n", b",")), float)[:-1]
    except ValueError:
        return np.fromiter(map(float, lines.splitlines()), float)


def _mixed_numbers(written: list[str]) -> Numbers:
    cells = [unwrap(cell) for cell in written]
    if (unwrapped := _plain_numbers(Strings.of(cells), b".")) is not None:
        return Numbers(unwrapped, np.zeros(len(cells), bool), (_UNWRAPPING,) * (cells != written))
    readings = np.array([_readings(cell) for cell in cells], float)
    point, comma = readings[:, 0], readings[:, 1]
    has_comma = np.array(["," in cell for cell in cells])
    has_point = np.array(["." in cell for cell in cells])
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    either = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    # "1,234" and "1.234" are thousands only beside a number that shows that way of grouping.
    if only_comma.any() and not only_point.any():
        values = np.where(np.isnan(comma), point, comma)
        ambiguous = either & has_point & ~(only_comma & has_point).any()
    else:
        values = np.where(np.isnan(point), comma, point)
        ambiguous = either & (only_comma.any() | has_comma & ~(only_point & has_comma).any())
    repairs = {
        "read commas as decimal marks": only_comma.any(),
        "read commas as separators of thousands": (only_point & has_comma).any(),
        _UNWRAPPING: cells != written,
        "read true and false as 1 and 0": any(cell.casefold() in _TRUTHS for cell in cells),
    }
    made = tuple(repair for repair, was_made in repairs.items() if was_made)
    if not made and any("'" in cell or not cell.isascii() for cell in cells):
        made = ("read typeset signs, digits and spaces as plain ones",)
    return Numbers(values, ambiguous, made)


def _readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the decimal mark is a point, and if it is a comma."""
    if len(cell) > _LONGEST:
        return None, None
    if not cell.isascii() and not re.search("[²³¹⁰-⁹]", cell):
        cell = unicodedata.normalize("NFKC", cell.strip().translate(_TYPESET))
    cell = cell.strip()
    if (truth := _TRUTHS.get(cell.casefold())) is not None:
        return truth, truth
    digits = cell.replace("'", "")
    return (
        float(digits.replace(",", "")) if _WITH_POINT.fullmatch(cell) else None,
        float(digits.replace(".", "").replace(",", ".")) if _WITH_COMMA.fullmatch(cell) else None,
    )
