"""Tells a table's data from what surrounds it: titles, comments, the header and a footer."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from leaderboard.formats.grid import Grid
from leaderboard.formats.names import is_row_index, name_key, role_of, whole_role
from leaderboard.formats.numbers import is_number
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Integers

SAMPLE_ROWS = 200
_MOST_CELLS = 20_000
_CODE = re.compile(r"\d|\.(jpe?g|png|tiff?|wav|flac|txt|xml|html?|json|pdf)$", re.IGNORECASE)

_MOST_TITLE_ROWS = 30
_DECORATION = re.compile(r"#+\s|#{2,}$|#[-=]{2}|//\s|```|[-=]{3,}$")
_RULE = re.compile(r":?[-=]{3,}:?")
_TOTAL = r"(grand |sub)?totals?|sum|summe|mean|average|avg|count|accuracy|acc|f1|macro|micro|rmse"
_FOOTER = re.compile(
    rf"\W*({_TOTAL}|generated|exported|created|source|notes?|end|done|eof|finished|elapsed|time"
    r"|name|dtype|\d+ (rows?|items?|records?))\b(?![-./][^\W\d]{2})",
    re.IGNORECASE,
)
# What R, Excel, Spark and others call a first column that was given no name.
_FIRST_DEFAULT = re.compile(r"(V|X|Var|col|column|_c|field)[ _]?[01]", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(word|sent|item|entity|choice|option|annotator)_?\d", re.IGNORECASE)
_ENOUGH_DECIMALS = 10
_MISSING = re.compile(r"[+-]?(nan?|n/a|none|null|inf(inity)?|[-?.]|#.*[!?]|#n/a)", re.IGNORECASE)

Shape = Literal["number", "code", "word"]


def shape_of(cell: str) -> Shape:
    """A code, such as "ex41" or "cat.jpg", has digits or a file's suffix, but no spaces."""
    if is_number(cell):
        return "number"
    return "code" if len(cell) < 200 and " " not in cell and _CODE.search(cell) else "word"


def share_distinct(cells: Sequence[str]) -> float:
    return len(set(cells)) / max(len(cells), 1)


def is_prose(cells: Sequence[str]) -> bool:
    """Whether most cells are several words, and unlike each other."""
    wordy = sum(cell.count(" ") > 1 or (" " in cell and len(cell) > 30) for cell in cells)
    return wordy * 2 > len(cells) and share_distinct(cells) > 0.75


def _stem(cell: str) -> str:
    return re.sub(r"\d+", "0", cell) if len(cell) < 200 else cell


class ColumnSample:
    def __init__(self, cells: list[str]) -> None:
        self.cells = cells
        self.counts = Counter(cells)

    def recurs(self, cell: str, copies: int) -> bool:
        """Whether more than `copies` cells are this one, or differ from it only in a number."""
        return self._stems[_stem(cell)] > copies

    @cached_property
    def _stems(self) -> Counter[str]:
        return Counter(map(_stem, self.cells))

    @cached_property
    def shapes(self) -> Counter[Shape]:
        shapes: Counter[Shape] = Counter()
        for cell, count in self.counts.items():
            shapes[shape_of(cell)] += count
        return shapes

    @property
    def shape(self) -> Shape:
        """That of most cells."""
        return self.shapes.most_common(1)[0][0] if self.cells else "word"


class RowSample:
    """The first rows of a delimited file, and what they say about each column."""

    def __init__(self, grid: Grid, rows: Integers) -> None:
        widest = int(grid.widths[rows[:SAMPLE_ROWS]].max(initial=1))
        rows = rows[: min(SAMPLE_ROWS, _MOST_CELLS // widest + 10)]
        self.delimiter = grid.delimiter
        self.rows = [grid.row(row) for row in rows]
        self.widths: list[int] = grid.widths[rows].tolist()

    @cached_property
    def width(self) -> int:
        """That of the rows with the usual number of delimiters, less any empty last columns."""
        split = Counter(width for width in reversed(self.widths) if width > 1)
        usual = split.most_common(1)[0][0] if split else 1
        pairs = zip(self.rows, self.widths, strict=True)
        return max((len(row) for row, width in pairs if width == usual), default=1)

    @cached_property
    def columns(self) -> list[ColumnSample]:
        rows = [row for row in self.rows if len(row) >= min(self.width, 2)]
        return [
            ColumnSample([row[at] for row in rows if at < len(row) and row[at]])
            for at in range(self.width)
        ]

    @property
    def share_split(self) -> float:
        return sum(width > 1 for width in self.widths) / max(len(self.rows), 1)

    @property
    def share_regular(self) -> float:
        return sum(len(row) == self.width for row in self.rows) / max(len(self.rows), 1)


class Headings:
    """Judges a row by how it compares with the columns of the sample."""

    def __init__(self, sample: RowSample, expect: Expectation) -> None:
        self.sample, self.expect = sample, expect

    def find(self, rows: int) -> tuple[int | None, int]:
        """The sample's header row, if any, and its first row of data; `rows` counts the file's."""
        # A first value of 0 is only taken for a header where the file has a row to spare.
        needs_zero = rows == self.expect.items and self.sample.rows[0] == ["0"]
        if self.named_header is not None and not needs_zero:
            return self.named_header, self.named_header + 1
        header, top = None, self.sample.rows[:_MOST_TITLE_ROWS]
        for at, row in enumerate(top):
            # Where only the number of rows can be checked, it has the last word.
            if self.expect.ids is None and rows - at == self.expect.items and len(row) == 1:
                return header, at
            is_one_over = rows - at - 1 == self.expect.items and not self._holds_id(row)
            if is_one_over and len(row) > 1 and _is_numbering(row):
                return at, at + 1
            if self.is_comment(row) or self._is_title(at):
                continue
            if not self._is_unlike_data(row):
                return header, at
            if len(row) >= min(self.sample.width, 2):
                header = at
        return None, 0

    @cached_property
    def named_header(self) -> int | None:
        """Of the rows above the data, that with most names; or a header right below that one."""
        best, most, rows = None, (0, False), self.sample.rows[:_MOST_TITLE_ROWS]
        for at, row in enumerate(rows):
            names = self._count_names(row)
            merit = names, len(row) >= self.sample.width
            is_below = best == at - 1 and merit[1] and self._is_lower_header(row, rows[at - 1])
            if (names and merit > most) or is_below:
                best, most = at, merit
            elif not names and self._is_surely_data(row):
                break
        return best

    def is_comment(self, row: list[str]) -> bool:
        """A row that starts with # is data if it has the form of data."""
        if len(row) > 1 and all(_RULE.fullmatch(cell) for cell in row if cell):
            return True
        if not row or not row[0].startswith(("#", "//", "```", "---", "===")):
            return False
        if self._holds_id(row) or (len(row) == 1 and self._is_value(row[0])):
            return False
        if self.expect.kind == "text" and len(row) == self.sample.width:
            return False
        if self.sample.delimiter == " " and row[0] in ("#", "##", "//"):
            return True
        if _DECORATION.match(row[0]):
            return len(row) != self.sample.width or not self._has_data(row[1:], start=1)
        if not row[0].startswith("#") or _MISSING.fullmatch(row[0]):
            return False
        if self.sample.width == 1:
            return self.expect.is_value is not None and self.expect.ids is None
        return len(row) != self.sample.width and not self._has_data(row)

    def is_footer(self, row: list[str]) -> bool:
        """A closing remark or total. A row that is merely cut short is none."""
        if not row or self._holds_id(row) or self.expect.kind == "text":
            return False
        first = next(cell for cell in row if cell)
        if not _FOOTER.match(first) or shape_of(first) == "code" or self._is_value(first):
            return False
        column = self.sample.columns[0]
        if self.sample.width == 1:
            has_figure = bool(re.search(r"[:=(].*\d|\d.*\)", first[:200]))
            return column.counts[first] <= 1 and (has_figure or column.shape == "number")
        rest = [cell for cell in row[row.index(first) + 1 :] if cell]
        if column.shape == "word" and self.expect.ids is None and row[0]:
            return not rest and " " in first
        if not self._has_data(row):
            return True
        # With an item's form, it takes a bare word for a total, or the gold's ids, to be none.
        is_total = self.expect.ids is not None or re.fullmatch(rf"\W*({_TOTAL})\D*", first.lower())
        return all(map(is_number, rest)) and bool(is_total or not rest)

    def _is_lower_header(self, row: list[str], above: list[str]) -> bool:
        """Spreadsheets put the names of groups of columns above those of the columns."""
        if len(row) < 2 or "id" in map(name_key, above) or self._holds_id(row):
            return False
        columns = self.sample.columns if self._count_names(row) else self.sample.columns[:1]
        are_words = all(shape_of(cell) == "word" and not _MISSING.fullmatch(cell) for cell in row)
        return are_words and any(c.shape != "word" for c in columns) and not self._has_data(row)

    def commented_header(self, row: list[str]) -> list[str] | None:
        """NumPy's savetxt writes the names after "# ". But "# gold labels" is one name."""
        names = row[1:] if row[0] == "#" else []
        is_phrase = whole_role(" ".join(names)) is not None
        fits = len(names) == self.sample.width and sum(map(self._is_name, names)) > 1
        return names if fits and not is_phrase else None

    def _count_names(self, row: list[str]) -> int:
        """How many cells are names of columns, or 0 if the row cannot be the header."""
        if (len(row) == 1) != (self.sample.width == 1) or self._holds_id(row):
            return 0
        if row[0].startswith("#") and len(row) != self.sample.width:
            return 0
        if self._has_default_names(row):
            return len(row)
        names = sum(map(self._is_name, row))
        if len(row) == 1 and (_DECORATION.match(row[0]) or ":" in row[0]):
            return 0
        if len(row) > 1 and (is_row_index(row[0]) or name_key(row[0]) == "id"):
            # The other names may then be numbers, as those of classes are.
            first = self.sample.columns[0]
            if _is_numbering(row[1:]) and first.counts[row[0]] <= 1:
                return names + 1
            if row[0] and names and first.shape != "word":
                return names
        pairs = zip(row, self.sample.columns, strict=False)
        if sum(self._is_name(cell) and column.counts[cell] == 1 for cell, column in pairs) > 2:
            return names  # Another cell may then recur, as TREC's Q0 does.
        if not names or self._has_data(row) or (names == 1 and self._is_weakly_named(row)):
            return 0
        return names

    def _has_default_names(self, row: list[str]) -> bool:
        """Headers that programs make up: R's `V1,V2` and `"",x`, and pandas' `0,1,2`."""
        columns = self.sample.columns
        if len(row) != len(columns) or len(self.sample.rows) < 3:
            return False
        if _is_numbering(row):
            return self._numbers_are_unlike_data(row)
        if len(row) > 1 and not row[0]:
            numbers = columns[0].cells
            is_index = all(map(str.isdecimal, numbers)) and share_distinct(numbers) == 1
            is_alone = len(numbers) == len(self.sample.rows) - 1
            if is_index and is_alone and row[1:] == ["x"]:
                return columns[1].counts["x"] == 1
        names = row if row[0] else row[1:]
        if len(row) < 2 or not _FIRST_DEFAULT.fullmatch(names[0]):
            return False
        prefix, first = names[0][:-1], int(names[0][-1])
        is_series = names == [f"{prefix}{first + at}" for at in range(len(names))]
        return is_series and not columns[-1].recurs(row[-1], 1)

    def _numbers_are_unlike_data(self, row: list[str]) -> bool:
        """A lone 0 above no whole number, as pandas writes 0.0; or a 2 above marks of 0 to 1."""
        below = [cell for cell in self.sample.columns[-1].cells if cell != row[-1]]
        if len(below) != len(self.sample.rows) - 1:
            return False
        if len(row) == 1:
            are_unlike = all(is_number(cell) and not cell.strip("-").isdecimal() for cell in below)
            return are_unlike and len(below) >= _ENOUGH_DECIMALS
        are_marks = all(re.fullmatch(r"[01](\.\d+)?(e-\d+)?", cell) for cell in below)
        return self.expect.kind == "labels" and len(row) > 2 and are_marks

    def _is_weakly_named(self, row: list[str]) -> bool:
        """Words such as `question` and `time` head columns, but they are labels and ids too."""
        if (
            self.expect.columns
            or self.expect.names
            or not any(role_of(cell) in ("text", "other") for cell in row)
        ):
            return False
        has_prose = any(is_prose(column.cells) for column in self.sample.columns)
        return not has_prose and not self._is_unlike_data(row)

    def _is_name(self, cell: str) -> bool:
        return self.expect.is_name(cell) and not is_number(cell) and not self._is_value(cell)

    def _has_data(self, row: list[str], start: int = 0) -> bool:
        """Whether a cell recurs in its column, or is a number or code among others."""
        # A header may recur where files were joined. With one column, only the labels can tell.
        may_recur = len(row) > 1 or self.expect.is_value is not None
        copies = max(self.sample.rows.count(row), 1) if may_recur else 1
        for cell, column in zip(row, self.sample.columns[start:], strict=False):
            if column.recurs(cell, copies):
                return True
            is_name = role_of(cell) is not None or _NUMBERED_NAME.fullmatch(cell)
            if shape_of(cell) == column.shape != "word" and not is_name:
                return True
        return False

    def _is_surely_data(self, row: list[str]) -> bool:
        if self.is_comment(row):
            return False
        if self.sample.width == 1:
            is_phrase = " " in row[0] or ":" in row[0] or self.sample.columns[0].shape == "number"
            return self._is_value(row[0]) or self._has_data(row) or not is_phrase
        return self._holds_id(row) or (len(row) > 1 and self._has_data(row[:1]))

    def _is_title(self, at: int) -> bool:
        row = self.sample.rows[at]
        if self.sample.width == 1 or self._holds_id(row):
            return False
        if self.sample.delimiter == " " and self.sample.columns[0].shape != "word":
            return len(row) != self.sample.width and not self._has_data(row)
        is_alone = self.sample.widths[at] == 1 or " " in row[0]
        is_item = self.expect.kind == "labels" and " " not in row[0]
        return len(row) == 1 and is_alone and not is_item and not self._has_data(row)

    def _is_unlike_data(self, row: list[str]) -> bool:
        """Whether a row without any known name is a header all the same."""
        if self._holds_id(row):
            return False
        if _is_numbering(row):
            first = self.sample.columns[0]
            return first.shapes["number"] == 1 and len(first.cells) > 2
        if self._has_data(row) or (len(row) == 1 and _MISSING.fullmatch(row[0])):
            return False
        if any(map(_stands_out, row, self.sample.columns)):
            return True
        is_prediction = self.expect.items is not None and self.expect.is_cell
        return is_prediction and not any(map(self._is_value, row))

    def _is_value(self, cell: str) -> bool:
        return bool(cell) and self.expect.is_value is not None and self.expect.is_value(cell)

    def _holds_id(self, row: list[str]) -> bool:
        at = self._id_column
        return at is not None and bool(self.expect.count_ids(row[at : at + 1]))

    @cached_property
    def _id_column(self) -> int | None:
        counts = [self.expect.count_ids(column.cells) for column in self.sample.columns]
        return counts.index(max(counts)) if any(counts) else None


def _is_numbering(row: list[str]) -> bool:
    """How pandas heads columns that have no names."""
    return row == [str(at) for at in range(len(row))]


def _stands_out(cell: str, column: ColumnSample) -> bool:
    """A word above a column of numbers or codes."""
    alike = column.shapes[shape_of(cell)]
    is_rare = alike == 1 or alike * 10 < len(column.cells)
    starts_with_letter = cell.lstrip("#")[:1].isalpha()
    return column.shape not in ("word", shape_of(cell)) and is_rare and starts_with_letter
