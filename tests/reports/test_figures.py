"""Figures for a paper, of boards and of analyses."""

import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard import Board
from leaderboard.cli import main
from leaderboard.errors import InputError
from tests.outside import require
from tests.reports.boards import hostile_board
from tests.services.analyses.project import Project, dataset


def texts(svg, kind=None):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text for each in found if kind in (None, each.get("class"))]


def test_the_axis_fits_the_chosen_rows():
    gold = [0, 1] * 1000
    systems = {f"s{n}": [1 - g for g in gold[:n]] + gold[n:] for n in (400, 440, 900)}
    svg = leaderboard.compare(gold, systems).to_svg(rows=["s400", "s440"])
    assert texts(svg, "label") == ["s400", "s440"]
    assert all(0.75 < float(tick) < 0.83 for tick in texts(svg, "tick"))
    assert texts(svg, "mark-label") == ["← floor", "ceiling →"]


def test_a_notebook_shows_the_figure_and_names_stay_text():
    board = Board(hostile_board())
    image = re.search(r'src="data:image/svg\+xml;base64,(.*?)"', board._repr_html_())
    assert base64.b64decode(image[1]).decode() == board.to_svg()
    assert any("<b>" in text for text in texts(board.to_svg()))


@pytest.mark.slow
def test_boards_and_analyses_give_pdfs_a_column_wide(database, client, tmp_path):
    require(shutil.which("pdftotext"), "pdftotext is not installed")
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    lab.submit("full", range(10), run_seconds=90, params={"gamma": 0.001, "kernel": "rbf", "C": 10})
    lab.submit("small", range(30), run_seconds=5, kind="ablation")
    lab.submit("full", range(12), dataset="d2")
    lab.submit("small", range(20), dataset="d2")
    for size in (1, 2, 4):
        lab.submit("full", range(40 // size), params={"size": size}, curve="size")
    names = ("ablation", "slices", "curves", "efficiency", "across")
    for line in ["show lab", "analyse pair lab full small", *(f"analyse {n} lab" for n in names)]:
        result = CliRunner().invoke(main, [*line.split(), "--format", "pdf"])
        assert result.exit_code == 0, (line, result.output)
        (path := tmp_path / f"{line.split()[1]}.pdf").write_bytes(result.stdout_bytes)
        words = subprocess.check_output(["pdftotext", "-bbox", path, "-"], text=True)
        assert '<page width="234.0' in words
        assert ">full" in words, line
        assert all(0 <= float(x) <= 234 for x in re.findall(r'xM..="(.*?)"', words)), line
    assert client.get("/b/lab/d1?format=pdf").data.startswith(b"%PDF")
    with leaderboard.connect() as site:
        found = site.analyse("efficiency", "lab")
        assert client.get("/b/lab/d1/efficiency?format=svg").text == found.to_svg()
        assert "<img" in found._repr_html_()
        with pytest.raises(InputError, match="no chart"):
            site.runs("lab").to_svg()
