import csv
import shutil
import subprocess

import pytest

from leaderboard.services.accounts.users import create_user
from tests.browser import assert_well_made
from tests.outside import require
from tests.services.analyses.project import SEALED_PHASE, Project, dataset

HOSTILE = "=<b>50% &_x</b>"
ANALYSES = ["/b/lab/d1/ablation", "/b/lab/d1/slices", "/b/lab/d1/curves", "/b/lab/-/across"]
PAGES = ["/b/lab/d1/runs", *ANALYSES]


@pytest.fixture
def lab(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    lab.submit("full", range(10), tags=("final",), note=HOSTILE, link="https://example.org/log")
    lab.submit(HOSTILE, range(30), kind="ablation")
    lab.submit("full", range(20), dataset="d2")
    for size in (1, 2):
        lab.submit(HOSTILE, range(20 // size), params={"size": size}, curve="size")
    return lab


def test_every_page_shows_names_as_text_and_exports_them_safely(lab, client):
    for address in PAGES:
        page = client.get(address)
        assert page.status_code == 200
        assert "&lt;b&gt;50%" in page.text
        assert "<b>50%" not in page.text
        export = client.get(f"{address}?format=csv").text
        assert f"'{HOSTILE}" in {cell for row in csv.reader(export.splitlines()) for cell in row}
        assert client.get(f"{address}?format=docx").status_code == 422


def test_the_latex_compiles_and_is_the_same_every_time(lab, client, tmp_path):
    require(shutil.which("pdflatex"), "pdflatex is not installed")
    tables = [client.get(f"{address}?format=latex").text for address in PAGES]
    assert tables == [client.get(f"{address}?format=latex").text for address in PAGES]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout.decode(errors="replace")[-1500:]


def test_a_project_without_runs_says_what_is_missing(database, client):
    Project.described(database, dataset("d1", split='gold_access = "everyone"'))
    words = ["No runs match", "--kind ablation", "slice_column", "--curve", "at least two datasets"]
    for address, expected in zip(PAGES, words, strict=True):
        page = client.get(address)
        assert (page.status_code, expected in page.text) == (200, True), address


def test_sealed_analyses_are_refused(database, client_for):
    lab = Project.described(database, dataset("d1"), dataset("d2"), SEALED_PHASE)
    member = lab.member("one")
    lab.submit("bert", range(37), by=member)
    client = client_for(member)
    assert [client.get(address).status_code for address in ANALYSES] == [403, 403, 200, 403]
    assert "0.63" not in client.get("/b/lab/d1/runs?format=csv").text
    assert (
        client.post("/b/lab/d1/runs", data={"action": "hide", "system": "bert"}).status_code == 403
    )


def test_a_visitor_cannot_tidy_and_a_wrong_id_is_not_found(lab, client, client_for):
    assert "Rename" not in client.get("/b/lab/d1/runs").text
    refused = client.post("/b/lab/d1/runs", data={"action": "hide", "system": "full"})
    assert refused.location.startswith("/login")
    admin = client_for(create_user(lab.database, "admin", is_admin=True))
    assert admin.post("/b/lab/d1/runs", data={"action": "hide", "id": 10**30}).status_code == 404
    assert "full" in lab.accuracies()


@pytest.mark.browser
def test_filtering_renaming_and_hiding_in_a_browser(lab, live_url, page):
    create_user(lab.database, "admin", "a long password", is_admin=True)
    page.goto(f"{live_url}/login?next=/b/lab/d1/runs")
    page.fill("[name=name]", "admin")
    page.fill("[name=password]", "a long password")
    page.press("[name=password]", "Enter")
    page.get_by_label("Tags").fill("final")
    page.get_by_role("button", name="Apply").click()
    page.get_by_text("1 run, newest first").wait_for()

    page.get_by_text("Rename or hide a system").click()
    page.get_by_label("System to change").fill("full")
    page.get_by_label("New name").fill("complete")
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("link", name="complete").wait_for()
    page.get_by_role("button", name="Hide", exact=True).click()
    page.get_by_text("No runs match").wait_for()
    assert "complete" not in lab.accuracies()

    page.get_by_label("Also hidden").check()
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Show", exact=True).click()
    page.get_by_text("Shown again").wait_for()
    assert lab.accuracies()["complete"] == 0.9
    for address in PAGES:
        page.goto(live_url + address)
        assert_well_made(page)


def lab_tabs(client, address="/b/lab/d1"):
    page = client.get(address).text
    return [tab for tab in ("Runs", "Ablations", "Slices", "Learning curves") if f">{tab}<" in page]


def test_a_view_has_a_tab_once_it_has_something_to_show(database, client):
    lab = Project.described(database)
    assert lab_tabs(client) == []
    assert lab_tabs(client, "/b/lab/d1/curves") == ["Learning curves"]
    lab.submit("full", range(10))
    assert lab_tabs(client) == ["Runs", "Slices"]
    lab.submit("less", range(30), kind="ablation")
    lab.submit("full", range(20), params={"size": 1}, curve="size")
    assert lab_tabs(client) == ["Runs", "Ablations", "Slices", "Learning curves"]


def test_a_tab_does_not_tell_of_sealed_runs(database, client, client_for):
    lab = Project.described(database, dataset("d1", split='slice_column = "half"'), SEALED_PHASE)
    ann = lab.member("ann")
    lab.submit("full", range(10), by=ann)
    assert lab_tabs(client, "/b/lab/d1?split=test") == []
    assert lab_tabs(client_for(ann), "/b/lab/d1?split=test") == ["Runs"]
