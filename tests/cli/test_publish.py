import re
from base64 import b64decode
from urllib.parse import unquote

import pytest
from click.testing import CliRunner
from flask import Flask
from playwright.sync_api import expect

from leaderboard.cli import main
from tests.browser import serving
from tests.web.sample_boards import add_words, enter

pytestmark = pytest.mark.slow


@pytest.fixture
def site(database, tmp_path):
    add_words(database, phases=True, about='Not a link: href="/login".')
    enter(database, "in-the-open", range(10), "dev")
    return tmp_path / "some folder" / "site"


def publish(folder):
    return CliRunner().invoke(main, ["publish", str(folder)], catch_exceptions=False)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def everything(folder):
    """Names and contents of all files, with the charts that travel inside links."""
    text = "".join(f"{p.relative_to(folder)}{p.read_text(encoding='utf-8')}" for p in files(folder))
    return text + "".join(b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', text))


def test_only_what_the_public_may_see_is_written_and_every_link_holds(database, site):
    enter(database, "under-seal", range(13))
    add_words(database, "inner-circle", visibility="members")
    assert publish(site).exit_code == 0

    text = everything(site)
    assert "in-the-open" in text
    assert "sealed until" in text
    for secret in ("under-seal", "0.935", "inner-circle", "test-item-", "<form", "csrf"):
        assert secret not in text
    for page in site.rglob("*.html"):
        for target in re.findall(r' (?:href|src)="(?!data:|#)([^"]*)"', page.read_text("utf-8")):
            assert not target.startswith("/")
            assert (page.parent / unquote(target.partition("#")[0])).is_file(), (page, target)


def test_publishing_again_removes_what_is_no_longer_public_and_nothing_else(database, site):
    publish(site)
    (site / "CNAME").write_text("results.example.org")
    outside = site.parent / "notes.txt"
    outside.write_text("mine")
    with (site / ".leaderboard-published").open("a") as manifest:
        manifest.write("../notes.txt\n")

    add_words(database, phases=True, visibility="members")
    assert publish(site).exit_code == 0
    assert "in-the-open" not in everything(site)
    assert not (site / "b").exists()
    assert (site / "CNAME").exists()
    assert outside.exists()


def test_a_file_of_someone_else_is_not_overwritten(database, tmp_path):
    folder = tmp_path / "www"
    folder.mkdir()
    (folder / "index.html").write_text("my home page")
    result = publish(folder)
    assert result.exit_code == 1
    assert "choose another folder" in result.stderr
    assert everything(folder) == "index.htmlmy home page"


@pytest.mark.browser
def test_the_copy_is_read_from_disk_and_under_any_path(page, site):
    publish(site)
    read_a_report(page, (site / "index.html").as_uri())
    files_only = Flask(__name__, static_folder=site, static_url_path="/~lab/past results")
    with serving(files_only) as url:
        read_a_report(page, f"{url}/~lab/past results/index.html")


def read_a_report(page, front_page):
    page.goto(front_page)
    for name in ("See the board", "Sort by Recall", "in-the-open"):
        page.get_by_role("link", name=name).click()
    expect(page.get_by_role("img", name="Confusion matrix")).to_be_visible()
    expect(page.locator(".figures")).to_have_css("display", "flex")
