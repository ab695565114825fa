"""Tables and paragraphs in a fixed number of columns, and a board laid out in them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, zip_longest

from rich.cells import cell_len, chop_cells

from leaderboard.evaluation.schema import Row, Verdict
from leaderboard.reports import paper
from leaderboard.reports.escaping import for_encoding, on_one_line
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.methods import describe_scores, describe_tests
from leaderboard.reports.numbers import decimals_for, write_score
from leaderboard.reports.selection import describe_choices
from leaderboard.reports.slices import slice_tables
from leaderboard.reports.summary import first_few, summarise
from leaderboard.reports.table import Cell, Column, Filled, TextTable, score_column

_GAP = "  "
_JOINT = re.compile(r"(?<=[-_/])")  # Where a name that is too long for a line breaks best.
_NARROWEST_TEXT = 14  # Rather than wrap a name tighter, columns move to a block below.


@dataclass(frozen=True)
class _Strip:
    """One column, as the text that will be printed."""

    title: str
    cells: list[str]
    numeric: bool

    @property
    def widest(self) -> int:
        return max(map(cell_len, [self.title, *self.cells]))

    @property
    def narrowest(self) -> int:
        if not self.numeric:
            return min(self.widest, _NARROWEST_TEXT)
        return max([min(cell_len(self.title), _NARROWEST_TEXT), *map(cell_len, self.cells)])


@dataclass(frozen=True)
class Screen:
    width: int = 80
    encoding: str = "utf-8"

    def paragraph(self, text: str, bullet: str = "") -> list[str]:
        lines = _wrap(self._printable(text), self.width - len(bullet))
        indent = " " * len(bullet)
        return [(indent if index else bullet) + line for index, line in enumerate(lines)]

    def table(self, table: TextTable, key: int = 0) -> list[str]:
        """Nothing is cut: text wraps, and columns that do not fit follow beside column `key`."""
        strips = [
            _Strip(
                self._printable(column.title),
                [self._printable(f"{row[index].text} {row[index].marks}") for row in table.rows],
                column.numeric,
            )
            for index, column in enumerate(table.columns)
        ]
        first, *later = self._blocks(strips, key, table.naming)
        lines = self._lay_out(first)
        for block in later:
            lines += ["", *self._lay_out(_without_blank_rows(block, table.naming))]
        return lines

    def _printable(self, text: str) -> str:
        return for_encoding(on_one_line(text), self.encoding)

    def _blocks(self, strips: list[_Strip], key: int, naming: int) -> Iterator[list[_Strip]]:
        # Names are what a reader looks for, so they keep a third of the screen if they need it.
        reserve = max(0, min(strips[key].widest, self.width // 3) - strips[key].narrowest)
        block = strips[: key + naming]
        for strip in strips[key + naming :]:
            needed = _total([each.narrowest for each in (*block, strip)]) + reserve
            if needed > self.width and len(block) > naming:
                yield block
                block = strips[key : key + naming]
            block.append(strip)
        yield block

    def _widths(self, strips: list[_Strip]) -> list[int]:
        """Take room from the widest column that can spare it, until the table fits."""
        widths = [strip.widest for strip in strips]
        floors = [strip.narrowest for strip in strips]
        widths = [min(width, self.width) for width in widths]
        while _total(widths) > self.width:
            loose = [index for index, width in enumerate(widths) if width > floors[index]]
            titles = [index for index in loose if strips[index].numeric]
            widths[max(titles or loose or range(len(widths)), key=widths.__getitem__)] -= 1
        return widths

    def _lay_out(self, strips: list[_Strip]) -> list[str]:
        widths = self._widths(strips)
        rule = for_encoding("─", self.encoding) * _total(widths)
        lines = [*_row([strip.title for strip in strips], strips, widths), rule]
        for texts in zip(*(strip.cells for strip in strips), strict=True):
            lines += _row(list(texts), strips, widths)
        return lines


def _without_blank_rows(block: list[_Strip], naming: int) -> list[_Strip]:
    """Rows that have nothing beside their name need not be named again."""
    filled = [any(texts) for texts in zip(*(strip.cells for strip in block[naming:]), strict=True)]
    return [replace(strip, cells=list(compress(strip.cells, filled))) for strip in block]


def _total(widths: list[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _row(texts: list[str], strips: list[_Strip], widths: list[int]) -> Iterator[str]:
    wrapped = [_wrap(text, width) for text, width in zip(texts, widths, strict=True)]
    for pieces in zip_longest(*wrapped, fillvalue=""):
        padded = []
        for piece, strip, width in zip(pieces, strips, widths, strict=True):
            padding = " " * (width - cell_len(piece))
            padded.append(padding + piece if strip.numeric else piece + padding)
        yield _GAP.join(padded).rstrip()


def _wrap(text: str, width: int) -> list[str]:
    """Like textwrap, but a wide character counts as two columns and a combining mark as none."""
    if cell_len(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split():
        pieces = [word] if cell_len(word) <= width else _JOINT.split(word)
        for index, piece in enumerate(pieces):
            addition = piece if index else f" {piece}"
            if lines and cell_len(lines[-1] + addition) <= width:
                lines[-1] += addition
            else:
                lines += chop_cells(piece, max(width, 2))
    return lines


_SIGNS: dict[Verdict, str] = {"better": "+", "worse": "-", "inconclusive": "?", "identical": "="}
_SPACED_VERDICTS = 6
_VERDICTS_PER_COLUMN = 26


def table_as_text(table: TextTable, screen: Screen) -> str:
    caption = ["", *screen.paragraph(table.caption)] if table.caption else []
    return "\n".join([*screen.table(table), *caption]) + "\n"


def board_as_text(excerpt: Excerpt, screen: Screen) -> str:
    table = TextTable.of_columns(_columns(excerpt))
    names = next(index for index, column in enumerate(table.columns) if column.title == "System")
    sections = [
        screen.paragraph(summarise(excerpt.board)),
        screen.table(table, key=names) if excerpt.rows else [],
        screen.paragraph(_legend(excerpt)),
        [line for reason in _unranked(excerpt) for line in screen.paragraph(reason)],
        *(table_as_text(each, screen).splitlines() for each in slice_tables(excerpt)),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _columns(excerpt: Excerpt) -> list[Filled]:
    """In order of importance, since the last may have to move to a second block."""
    columns = [paper.rank_column(excerpt), _name_column(excerpt), paper.track_column(excerpt)]
    if excerpt.primary in excerpt.metrics:
        columns += [_metric_column(excerpt, excerpt.primary), paper.interval_column(excerpt)]
    baselines = list(excerpt.letters)
    for start in range(0, len(baselines), _VERDICTS_PER_COLUMN):
        columns.append(_verdict_column(excerpt, baselines[start : start + _VERDICTS_PER_COLUMN]))
    columns += [_metric_column(excerpt, key) for key in excerpt.metrics if key != excerpt.primary]
    if _pooling_matters(excerpt):
        pooled = (row["scores"][excerpt.primary].get("pooled") for row in excerpt.rows)
        columns.append(score_column("Pooled", pooled, decimals_for(excerpt.board)))
    runs = [Cell(str(row["runs"]) if row["runs"] > 1 else "") for row in excerpt.rows]
    attempts = [Cell(str(row.get("attempts") or "") if row["team"] else "") for row in excerpt.rows]
    return [*columns, (Column("Runs", True), runs), (Column("Attempts", True), attempts)]


def _name_column(excerpt: Excerpt) -> Filled:
    column, cells = paper.name_column(excerpt)
    return column, [
        Cell(f"{row['team']}: {cell.text}") if row["team"] not in (None, row["name"]) else cell
        for row, cell in zip(excerpt.rows, cells, strict=True)
    ]


def _metric_column(excerpt: Excerpt, metric: str) -> Filled:
    column, cells = paper.metric_column(excerpt, metric)
    return column, [replace(cell, marks="") for cell in cells]


def _pooling_matters(excerpt: Excerpt) -> bool:
    """Whether scoring all folds together would print other numbers than their mean."""
    decimals = decimals_for(excerpt.board)
    return excerpt.primary in excerpt.metrics and any(
        write_score(score["pooled"], decimals) != write_score(score["value"], decimals)
        for score in (row["scores"][excerpt.primary] for row in excerpt.rows)
        if "pooled" in score
    )


def _verdict_column(excerpt: Excerpt, baselines: list[int]) -> Filled:
    """One sign under each baseline's letter."""
    letters = [excerpt.letters[baseline] for baseline in baselines]
    gap = " " if len(letters) <= _SPACED_VERDICTS else ""

    def signs(row: Row) -> str:
        found = {each["baseline_id"]: _SIGNS[each["verdict"]] for each in row["comparisons"]}
        pairs = zip(baselines, letters, strict=True)
        return gap.join(found.get(baseline, ".").ljust(len(name), ".") for baseline, name in pairs)

    cells = [Cell(signs(row) if row["comparisons"] else "") for row in excerpt.rows]
    return Column(gap.join(letters), numeric=True), cells


def _legend(excerpt: Excerpt) -> str:
    board = excerpt.board
    sentences = [f"Ranked by {describe_scores(board)}.", *describe_choices(board, excerpt.rows)]
    if board["method"]["folds"] and excerpt.primary in excerpt.metrics:
        pooled = "are under Pooled" if _pooling_matters(excerpt) else "are the same"
        sentences.append(f"Scores are means over folds; those of all folds together {pooled}.")
    if not board["definitions"][excerpt.primary]["higher_is_better"]:
        sentences.append("Lower is better.")
    if any(row["rank_range"] and len(set(row["rank_range"])) > 1 for row in excerpt.rows):
        sentences.append("In brackets: the range of ranks that the data allow.")
    if any("sd" in row["scores"][key] for row in excerpt.rows for key in excerpt.metrics):
        sentences.append("After ±: the standard deviation over runs.")
    if excerpt.letters:
        comparisons = [each for row in excerpt.rows for each in row["comparisons"]]
        used = {each["verdict"] for each in comparisons}
        signs = ", ".join(f"{sign} {word}" for word, sign in _SIGNS.items() if word in used)
        sentences.append(
            f"Against each lettered baseline: {signs}, by {describe_tests(board, comparisons)}."
        )
    return " ".join(sentences)


def _unranked(excerpt: Excerpt) -> list[str]:
    """Why a row has no rank, said once for all the rows that it concerns."""
    names = defaultdict(list)
    for row in excerpt.rows:
        if row["unranked"]:
            names[row["unranked"]].append(row_label(row, excerpt.board["rows"]))
    return [f"Unranked ({first_few(rows)}): {reason}" for reason, rows in names.items()]
