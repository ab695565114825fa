"""A board, or any table, in each of the output formats."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import cast

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.schema import BoardData, Comparison, Row
from leaderboard.metrics.plugins import names_code
from leaderboard.reports.escaping import for_csv, for_markdown, on_one_line
from leaderboard.reports.excerpt import Excerpt, choose, row_label
from leaderboard.reports.numbers import MISSING
from leaderboard.reports.paper import paper_table
from leaderboard.reports.slices import slice_fields, slice_tables
from leaderboard.reports.summary import all_notices, summarise
from leaderboard.reports.table import Cell, Column, TextTable
from leaderboard.reports.terminal import Screen, board_as_text, table_as_text

FORMATS = ("table", "json", "csv", "markdown", "latex", "html")
TABLE_FORMATS = ("table", "csv", "markdown", "latex")
EXTENSIONS = dict(zip(FORMATS, ("txt", "json", "csv", "md", "tex", "html"), strict=True))


def render(
    board: BoardData,
    format: str,
    *,
    rows: Sequence[str | int] | None = None,
    metrics: Sequence[str] | None = None,
    width: int = 80,
    encoding: str = "utf-8",
) -> str:
    """The board as text that ends in a line feed. `width` and `encoding` are a terminal's."""
    _check(format, FORMATS)
    excerpt = choose(board, rows, metrics)
    match format:
        case "table":
            return board_as_text(excerpt, Screen(width, encoding))
        case "json":
            return json.dumps(excerpt.as_board(), indent=2, allow_nan=False) + "\n"
        case "csv":
            return write_csv(board_records(excerpt))
        case "html":
            # Jinja takes longer to import than a small board takes to score.
            from leaderboard.reports.templates import render_html

            return render_html(excerpt)
        case _:
            tables = [paper_table(excerpt), *slice_tables(excerpt)]
            return "\n".join(render_table(table, format) for table in tables)


def render_table(table: TextTable, format: str, *, width: int = 80, encoding: str = "utf-8") -> str:
    _check(format, TABLE_FORMATS)
    if format == "table":
        return table_as_text(table, Screen(width, encoding))
    writers = {"csv": table_as_csv, "markdown": table_as_markdown, "latex": table_as_latex}
    return writers[format](table)


def _check(format: str, known: Sequence[str]) -> None:
    if format not in known:
        raise InputError(f"There is no format {format!r} for this. {suggest(format, known)}")


Field = str | float | None
_ROW_HEADER = ("rank", "rank_best", "rank_worst", "name", "team", "kind", "runs", "unranked")
_COMPARISON_HEADER = ("difference", "low", "high", "test", "p", "p_adjusted", "verdict")


def write_csv(records: Iterable[Sequence[Field]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for record in records:
        writer.writerow(for_csv(field) if isinstance(field, str) else field for field in record)
    return out.getvalue()


def table_as_csv(table: TextTable) -> str:
    header = [column.title for column in table.columns]
    return write_csv([header, *([cell_value(cell) for cell in row] for row in table.rows)])


def board_records(excerpt: Excerpt) -> list[list[Field]]:
    """One line a row, and one value a column: for further analysis, not for reading."""
    baselines = [row for row in excerpt.rows if row["id"] in excerpt.letters]
    header = list(_ROW_HEADER)
    figures = ["low", "high", "sd", *(["pooled"] if excerpt.board["method"]["folds"] else [])]
    for metric in excerpt.metrics:
        name = metric_header(excerpt.board, metric)
        header += [name, *(f"{name} {figure}" for figure in figures)]
    for baseline in baselines:
        header += [f"vs {row_label(baseline)}: {title}" for title in _COMPARISON_HEADER]
    slices = slice_fields(excerpt)
    asked = dict.fromkeys(name for row in excerpt.rows for name in row.get("fields", {}))
    records = (
        [
            *_record(row, excerpt.metrics, figures, baselines),
            *(by_id.get(row["id"]) for by_id in slices.values()),
            *map(row.get("fields", {}).get, asked),
        ]
        for row in excerpt.rows
    )
    return [[*header, *slices, *(f"field {name}" for name in asked)], *records]


def metric_header(board: BoardData, key: str) -> str:
    """The key; but for `module:object`, the plug-in's own name, if no other column has that."""
    title = board["definitions"][key]["title"]
    rivals = [k for k, each in board["definitions"].items() if title in (k, each["title"])]
    return title if names_code(key) and rivals == [key] else key


def cell_value(cell: Cell) -> Field:
    if cell.value is not None:
        return cell.value
    return None if cell.text == MISSING else cell.text


def _record(row: Row, metrics: list[str], figures: list[str], baselines: list[Row]) -> list[Field]:
    record: list[Field] = [row["rank"], *(row["rank_range"] or (None, None))]
    record += [row_label(row), row["team"], row["kind"], row["runs"], row["unranked"]]
    for metric in metrics:
        score = cast(Mapping[str, Field], row["scores"][metric])
        record += [score["value"], *map(score.get, figures)]
    comparisons = {each["baseline_id"]: each for each in row["comparisons"]}
    for baseline in baselines:
        record += _comparison_fields(comparisons.get(baseline["id"]))
    return record


def _comparison_fields(comparison: Comparison | None) -> list[Field]:
    if comparison is None:
        return [None] * len(_COMPARISON_HEADER)
    difference = comparison["difference"]
    return [
        *(difference["value"], difference["low"], difference["high"]),
        *(comparison["test"], comparison["p"], comparison["p_adjusted"], comparison["verdict"]),
    ]


def table_as_markdown(table: TextTable) -> str:
    lines = [
        _markdown_line(for_markdown(column.title) for column in table.columns),
        _markdown_line("---:" if column.numeric else ":---" for column in table.columns),
        *(_markdown_line(map(_markdown_cell, row)) for row in table.rows),
    ]
    if table.caption:
        lines += ["", for_markdown(table.caption)]
    return "\n".join(lines) + "\n"


def _markdown_line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _markdown_cell(cell: Cell) -> str:
    text = for_markdown(cell.text)
    if cell.bold:
        text = f"**{text}**"
    return f"{text}<sup>{for_markdown(cell.marks)}</sup>" if cell.marks else text


_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΣSigma ΦPhi ΩOmega"
)
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{pair[0]: f"$\\{pair[1:]}$" for pair in _GREEK.split()},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r'\texttt{\char34}', "–": "--", "—": "---", "−": "$-$", "±": r"$\pm$", "×": r"$\times$",
    "≤": r"$\leq$", "≥": r"$\geq$", "…": r"\dots{}", "²": "$^2$", "’": "'", "ß": r"\ss{}",
    "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
}  # fmt: skip
# Combining marks, and the commands that set them in every font encoding.
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip
_LIGATURE = re.compile(r"([-',])(?=\1)")


def table_as_latex(table: TextTable) -> str:
    naming, further = range(table.naming), range(table.naming, len(table.columns))
    if not table.across_a_page or len(further) <= table.across_a_page:
        return _latex_float(table)
    count = math.ceil(len(further) / table.across_a_page)
    floats = []
    for part in range(count):
        kept = [
            *naming,
            *further[part * len(further) // count : (part + 1) * len(further) // count],
        ]
        rows = [[row[index] for index in kept] for row in table.rows]
        caption = f"Continued, {part + 1} of {count}." if part else table.caption
        floats.append(_latex_float(TextTable([table.columns[i] for i in kept], rows, caption)))
    return "\n".join(floats)


def _latex_float(table: TextTable) -> str:
    marked = [any(row[index].marks for row in table.rows) for index in range(len(table.columns))]
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit.",
        r"\begin{table}",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{{_alignment(table.columns, marked)}}}",
        r"\toprule",
        _latex_line((Cell(column.title) for column in table.columns), marked),
        r"\midrule",
        *(_latex_line(row, marked) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\box0}}\fi\fi",
        r"\centerline{\box0}",
        *([rf"\caption{{{for_latex(table.caption)}}}"] if table.caption else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def for_latex(text: str) -> str:
    text = unicodedata.normalize("NFC", on_one_line(text))
    # A zero-width space stands in for the break between signs that TeX would join.
    pieces = _LIGATURE.sub("\\1\u200b", text).split("\u200b")
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isascii():
        return character
    apart = unicodedata.normalize("NFD", character)
    letter, mark = apart[0], apart[1:]
    if letter.isascii() and letter.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{letter}}}"
    # pdfLaTeX stops at a character that it does not know; XeLaTeX and LuaLaTeX can set it.
    return rf"{{\ifdefined\Umathcode {character}\else?\fi}}"


def _alignment(columns: Sequence[Column], marked: list[bool]) -> str:
    """Marks get a column of their own, so that the figures beside them stay aligned."""
    return "".join(
        ("r" if column.numeric else "l") + ("@{}l" if has_marks else "")
        for column, has_marks in zip(columns, marked, strict=True)
    )


def _latex_line(cells: Iterable[Cell], marked: list[bool]) -> str:
    fields = []
    for cell, has_marks in zip(cells, marked, strict=True):
        text = for_latex(cell.text)
        fields.append(rf"\textbf{{{text}}}" if cell.bold else text)
        if has_marks:
            fields.append(rf"\textsuperscript{{{for_latex(cell.marks)}}}" if cell.marks else "")
    line = " & ".join(fields)
    # The row before would take a leading bracket or star as its own argument.
    return ("{}" if line.startswith(("[", "*")) else "") + line + r" \\"


def board_as_fragment(excerpt: Excerpt) -> str:
    board = excerpt.board
    slices = "".join(table_as_fragment(table, "", ()) for table in slice_tables(excerpt))
    return table_as_fragment(paper_table(excerpt), summarise(board), all_notices(board)) + slices


def table_as_fragment(table: TextTable, summary: str, notices: Iterable[str]) -> str:
    header = "".join(_html_cell("th", column, Cell(column.title)) for column in table.columns)
    rows = (
        "".join(_html_cell("td", *pair) for pair in zip(table.columns, row, strict=True))
        for row in table.rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    items = "".join(f"<li>{escape(notice)}</li>" for notice in notices)
    # The classes keep MathJax from reading the dollar signs in a name as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(summary)}</p>'
        f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
        f"<p><small>{escape(table.caption)}</small></p><ul>{items}</ul></div>"
    )


def _html_cell(tag: str, column: Column, cell: Cell) -> str:
    text = f"<strong>{escape(cell.text)}</strong>" if cell.bold else escape(cell.text)
    marks = f"<sup>{escape(cell.marks)}</sup>" if cell.marks else ""
    side = "right" if column.numeric else "left"
    return f'<{tag} style="text-align: {side}">{text}{marks}</{tag}>'
