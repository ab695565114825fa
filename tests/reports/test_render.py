import csv
import io
import json
import re
import shutil
import subprocess
from html import unescape

import pytest
from markdown_it import MarkdownIt

from leaderboard import Board, InputError
from leaderboard.reports.escaping import for_file_name, on_one_line
from leaderboard.reports.render import render, render_table
from leaderboard.reports.table import Cell, Column, TextTable
from tests.outside import require
from tests.reports.boards import HOSTILE_NAMES, hostile_board, make_board, make_row, small_board

TWO_METRICS = ("accuracy", "recall")


def test_latex_has_bold_marks_and_a_caption():
    lines = Board(small_board()).to_latex().splitlines()
    assert r"1 (1--2) & bert & \textbf{0.910} & \textsuperscript{+ab} & [0.890, 0.930] \\" in lines
    assert r"3 & rules & 0.600 & \textsuperscript{+b $-$a} & [0.580, 0.620] \\" in lines
    caption = next(line for line in lines if line.startswith(r"\caption"))
    for fact in ("n = 1,000 items", "exact McNemar", "Holm", r"$\alpha$ = 0.05", "two-sided"):
        assert fact in caption


def typeset(folder, body, packages="booktabs"):
    """What pdfLaTeX printed."""
    require(shutil.which("pdflatex"), "pdflatex is not installed")
    opening = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{opening}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True)
    printed = run.stdout.decode(errors="replace")
    assert run.returncode == 0, printed[-1500:]
    return printed


def test_latex_compiles_whatever_the_names(tmp_path):
    every_sign = "".join(map(chr, [*range(33, 127), *range(0xA1, 0x250), *range(0x391, 0x3CA)]))
    odd = TextTable([Column("[name]")], [[Cell("*star")], [Cell("[1]")]], caption=every_sign)
    tables = [render(hostile_board(), "latex"), render_table(odd, "latex")]
    typeset(tmp_path, "".join(tables))
    assert r"\textbackslash{}input\{secret\} 50\% \&" in tables[0]


@pytest.mark.parametrize(("words", "shrinks"), [(2, False), (40, True)])
def test_only_a_wide_latex_table_shrinks(tmp_path, words, shrinks):
    table = render_table(TextTable([Column("System")], [[Cell("word " * words)]]), "latex")
    measuring = table.replace(r"\centerline", r"\typeout{[\the\wd0]}\centerline")
    width = float(
        re.search(r"\[([\d.]+)pt\]", typeset(tmp_path, measuring, "booktabs,graphicx"))[1]
    )
    assert (width == pytest.approx(345, abs=0.1)) if shrinks else width < 100


def test_markdown_shows_each_name_as_it_was_typed():
    html = MarkdownIt("commonmark").enable("table").render(render(hostile_board(), "markdown"))
    rows = re.findall(r"<tr>\n<td.*?</td>\n<td[^>]*>(.*?)</td>", html)
    assert [unescape(name) for name in rows[:-1]] == list(map(on_one_line, HOSTILE_NAMES))
    assert not any("<" in name for name in rows)


def test_csv_has_unrounded_numbers_and_a_verdict_per_baseline():
    board = make_board([("bert", 0.123456789)], [("svm", 0.5)])
    _, bert = csv.DictReader(io.StringIO(Board(board).to_csv()))
    assert float(bert["accuracy"]) == 0.123456789
    assert float(bert["vs svm: difference"]) == 0.123456789 - 0.5
    assert (bert["rank"], bert["vs svm: verdict"]) == ("1", "worse")


@pytest.mark.parametrize("delimiter", ",;")
def test_csv_holds_no_formula(delimiter):
    records = list(csv.reader(io.StringIO(render(hostile_board(), "csv")), delimiter=delimiter))
    assert len(records) == len(HOSTILE_NAMES) + 2
    assert not [field for record in records for field in record if field.startswith(("=", "@"))]


def test_the_best_follows_the_direction_and_is_never_the_ceiling():
    board = small_board(higher_is_better=False)
    board["rows"].insert(0, make_row(9, "people", 0.1, kind="upper-bound"))
    assert re.findall(r"\*\*(.*?)\*\*", render(board, "markdown")) == ["0.500"]


def test_rows_and_metrics_can_be_chosen():
    board = Board(small_board(metrics=TWO_METRICS))
    text = board.to_markdown(rows=["lstm", "coin"], metrics=["accuracy"])
    assert "| 2 (1–2) | lstm | **0.890**<sup>+a</sup> |" in text
    assert "(a) coin" in text
    assert not re.search("bert|svm|Recall", text)


def test_marks_are_left_out_with_the_metric_that_was_tested():
    text = Board(small_board(metrics=TWO_METRICS)).to_markdown(metrics="recall")
    assert "<sup>" not in text
    assert "Ranked by Accuracy" in text


@pytest.mark.parametrize(
    ("choice", "remedy"), [({"rows": ["bart"]}, "'bert'"), ({"metrics": ["acuracy"]}, "'accuracy'")]
)
def test_a_mistyped_choice_suggests_the_right_one(choice, remedy):
    with pytest.raises(InputError, match=f"Did you mean {remedy}"):
        Board(small_board()).to_latex(**choice)


def test_json_is_the_board_itself_and_a_script_cannot_change_it():
    board = Board(hostile_board())
    board.to_dict()["rows"].clear()
    assert json.loads(render(board.to_dict(), "json")) == hostile_board()


def test_the_methods_sentence_follows_the_design():
    data = small_board()
    assert "95% Wilson confidence intervals" in Board(data).methods()
    data.update(units=40, unit="group", alpha=0.01)
    data["method"].update(interval="bootstrap", one_sided=True)
    for fact in ("1,000 items in 40 groups", "99% percentile bootstrap", "one-sided", "Holm"):
        assert fact in Board(data).methods()


def test_the_methods_sentence_names_only_what_was_done():
    data = small_board()
    data |= {"dataset": "overall", "averaged": []}
    data["rows"][0]["comparisons"][0]["test"] = "none"  # Identical predictions need none.
    assert "by the exact McNemar test" in Board(data).methods()
    assert "Wilson" not in Board(data).methods()


def test_a_board_prints_as_a_table_and_is_safe_in_a_notebook():
    assert str(Board(small_board())) + "\n" == render(small_board(), "table")
    fragment = Board(hostile_board())._repr_html_()
    assert "&lt;b&gt;" in fragment
    assert "<b>" not in fragment


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("../../etc/passwd", "_.._etc_passwd"),
        ("C:\\run 1.csv", "C_run_1.csv"),
        ("NUL.txt", "_NUL.txt"),
        ("..", "_"),
        ("-rf\r\nSet-Cookie: x", "rf_Set-Cookie_x"),
        ("漢" * 200 + ".csv", "漢" * 38 + ".csv"),
    ],
)
def test_file_names_are_one_harmless_component(typed, name):
    assert for_file_name(typed) == name


@pytest.mark.parametrize(
    ("task", "metric", "runs", "words"),
    [
        ("generation", "exact_match", (1, 1), "95% Wilson confidence intervals."),
        ("scoring", "accuracy(threshold=0.3)", (1, 1), "95% Wilson confidence intervals."),
        ("tagging", "accuracy", (1, 1), "95% jackknife confidence intervals."),
        ("classification", "accuracy", (3, 3), "95% jackknife confidence intervals."),
        ("classification", "accuracy", (3, 1), "for one run and jackknife ones for several."),
    ],
)
def test_the_methods_sentence_names_the_interval_of_every_row(task, metric, runs, words):
    data = make_board([("a", 0.9), ("b", 0.8)], metrics=(metric,)) | {"task": task}
    for row, count in zip(data["rows"], runs, strict=True):
        row["runs"] = count
    assert words in Board(data).methods()
