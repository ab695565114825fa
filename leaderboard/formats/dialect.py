"""Finds what separates a file's columns, or that it has only one."""

import re
from contextlib import suppress

import numpy as np

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.grid import SPACES, WHOLE_LINE, cut
from leaderboard.formats.header import SAMPLE_ROWS, Headings, RowSample, is_prose, share_distinct
from leaderboard.formats.limits import MEGABYTE
from leaderboard.formats.names import role_of
from leaderboard.formats.problems import quoted
from leaderboard.formats.table import Expectation, position_of

# In order of preference: the earlier, the less likely it is to be part of a value.
DELIMITERS = ("\t", ";", ",", "|", SPACES)
_MOST = 0.6


def find_delimiter(data: bytes, name: str, expect: Expectation) -> str:
    head = _head(data)
    lines = _sample(head, WHOLE_LINE, name)
    trials = _trials(head, name)
    if with_ids := [trial for trial in trials if _share_of_ids(trial, expect) > 0.5]:
        return _best(with_ids, expect)
    if headed := [trial for trial in trials if _is_headed(trial, expect)]:
        return _best(headed, expect)
    if expect.share_of_values(lines.columns[0].cells) >= _MOST and not _needs_columns(expect):
        commas = next((trial for trial in trials if trial.delimiter == ","), None)
        if expect.kind == "number" and commas and _are_id_and_integer(commas, name, expect):
            return ","
        return WHOLE_LINE
    tables = [trial for trial in trials if _is_table(trial, expect)]
    return _best(tables, expect) if tables else WHOLE_LINE


def _head(data: bytes) -> bytes:
    end = 0
    for _ in range(SAMPLE_ROWS):
        end = data.find(b"\n", end) + 1 or len(data)
        if end > MEGABYTE:
            break
    return data[:end]


def _sample(head: bytes, delimiter: str, name: str) -> RowSample:
    grid = cut(head, delimiter, name)
    rows = np.flatnonzero(~grid.is_blank())
    firsts = grid.column(rows, 0)
    is_remark = [cell == "#" or cell.startswith(("# ", "```")) for cell in firsts]
    return RowSample(grid, rows if all(is_remark) else rows[np.logical_not(is_remark)])


def _trials(head: bytes, name: str) -> list[RowSample]:
    trials = [_sample(head, mark, name) for mark in DELIMITERS[:-1] if mark.encode() in head]
    if b" " in head:
        with suppress(TooLargeError):  # A long text has more words than a table has columns.
            trials.append(_sample(head, SPACES, name))
    return [trial for trial in trials if trial.share_split]


def _best(candidates: list[RowSample], expect: Expectation) -> str:
    best = max(candidates, key=lambda trial: min(trial.share_split, _MOST))
    if expect.kind == "label" or best.delimiter == "\t":
        return best.delimiter
    # In "ex1 0,5" and "ex1,joy;fear" the mark after the id is the delimiter; the other is part
    # of the value.
    for trial in candidates:
        first = trial.columns[0]
        is_ids = first.shape != "word" and share_distinct(first.cells) > 0.9
        is_earlier = (
            trial.share_split >= _MOST
            and not any(best.delimiter in cell for cell in first.cells)
            and any(trial.delimiter in cell for cell in best.columns[0].cells)
        )
        holds_value = expect.kind == "labels" or trial.delimiter == SPACES
        if is_ids and is_earlier and holds_value:
            return trial.delimiter
    return best.delimiter


def _share_of_ids(trial: RowSample, expect: Expectation) -> float:
    if trial.width == 1:
        return 0.0
    # An id may stand alone in its row, where its set of labels is empty.
    columns = [[row[0] for row in trial.rows], *(column.cells for column in trial.columns[1:])]
    return max(map(expect.count_ids, columns)) / len(trial.rows)


def _is_headed(trial: RowSample, expect: Expectation) -> bool:
    at = Headings(trial, expect).named_header
    if at is None or trial.width == 1:
        return False
    header, below = trial.rows[at], trial.widths[at + 1 :]
    if trial.delimiter == SPACES:  # "gold label" is one name, "id label" two.
        has_id = any(role_of(cell) == "id" for cell in header)
        if not has_id or any(mark in cell for cell in header for mark in DELIMITERS):
            return False
    return not below or max(below) > 1


def _needs_columns(expect: Expectation) -> bool:
    return any(position_of(column) not in (None, 1, -1) for column in expect.columns)


def _is_table(trial: RowSample, expect: Expectation) -> bool:
    """Without a header, this is where labels that hold commas or spaces are told from columns."""
    if trial.share_split < _MOST:
        return False
    if trial.delimiter == "\t" or all(len(row) == 1 for row in trial.rows):
        return True  # The second: one column, with a delimiter at the end of each line.
    first = trial.columns[0]
    if trial.share_regular >= _MOST:
        holds_values = any(expect.share_of_values(c.cells) >= _MOST for c in trial.columns)
        is_prediction = expect.items is not None
        if _needs_columns(expect) or (holds_values and (is_prediction or expect.kind == "number")):
            return True
    if expect.kind == "labels":
        return (
            _starts_with_ids(trial) or _is_wide(trial, expect) or is_prose(trial.columns[-1].cells)
        )
    if trial.delimiter == SPACES:
        if first.shape != "word":
            return share_distinct(first.cells) > 0.75
        has_kind = expect.kind in ("label", "number")
        is_pairs = trial.width == 2 and trial.share_regular > 0.9 and has_kind
        return is_pairs and any(share_distinct(column.cells) > 0.9 for column in trial.columns)
    has_key = any(share_distinct(column.cells) > _MOST for column in trial.columns)
    return trial.share_regular >= _MOST and (has_key or bool(expect.columns or expect.names))


def _starts_with_ids(trial: RowSample) -> bool:
    first = trial.columns[0]
    if first.shape == "number":
        is_clear = trial.share_split == 1 or len(trial.rows) >= 20
        return is_clear and share_distinct(first.cells) > 0.95
    others = {cell for row in trial.rows for cell in row[1:]}
    return share_distinct(first.cells) > 0.75 and others.isdisjoint(first.cells)


def _is_wide(trial: RowSample, expect: Expectation) -> bool:
    """Labels as a header, above numbers."""
    has_numbers = any(column.shape == "number" for column in trial.columns)
    return has_numbers and Headings(trial, expect).find(len(trial.rows))[0] is not None


def _are_id_and_integer(commas: RowSample, name: str, expect: Expectation) -> bool:
    """Whether lines such as "12,5" are an id and a whole number, not one decimal number."""
    pairs = [",".join(row) for row in commas.rows]
    is_pair = [bool(re.fullmatch(r"\d+,(0|[1-9]\d*)", pair)) for pair in pairs]
    if len(commas.rows[0]) == 2 and not re.search(r"\d", pairs[0]):
        return True  # A header in two parts.
    if (
        len(commas.rows[0]) == 1
        or not all(is_pair)
        or share_distinct(commas.columns[0].cells) < 0.9
    ):
        return False
    if len(pairs) >= 20 or expect.columns or expect.ids is not None:
        return True
    raise InputError(
        f"{name}: {quoted(pairs[0])} could be an id and a value, or one number with a decimal "
        "comma. Add a header line: 'id,value' for the first, 'value' for the second."
    )
