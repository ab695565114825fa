"""A benchmark's logo, pages and images."""

import io
import zipfile

import pytest

from leaderboard.errors import InputError
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.document import read_document
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.web.publish import copy_site
from tests.services.factories import GOLD, HEAD

SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="alert(1)">
<script>alert(2)</script><rect width="90" height="40" fill="teal"/></svg>"""
TOP = """
logo = "logo.svg"
description = "![Logo](logo.svg)"
pages = [{ title = "Data", file = "text/data.md" }, { title = "<Rules>", file = "rules.md" }]
"""
FILES = {
    "benchmark.toml": HEAD.format(top=TOP, dataset="", split="").encode(),
    "gold.csv": GOLD,
    "logo.svg": SVG,
    "text/data.md": b'![A "tree"](<img/a tree.svg>) ![Gold](../gold.csv) ![Lost](lost.png)',
    "text/img/a tree.svg": SVG,
    "rules.md": b"![Far](https://example.org/far.png)",
}


def add(database, files=FILES):
    source = Archive(files)
    return apply_plan(database, LOCAL_ADMIN, load_plan(source.read("benchmark.toml"), source))


def test_pages_show_their_own_images_and_no_other_file(database, client):
    unshown = [each.split()[2] for each in add(database).notices if "image" in each]
    assert unshown == ["../gold.csv", "lost.png"]
    home, data, rules = (client.get(f"/b/task{p}").text for p in ("", "/-/pages/1", "/-/pages/2"))
    assert [page.count('src="data:image/svg+xml') for page in (home, data, rules)] == [2, 2, 1]
    assert 'alt="A &#34;tree&#34;"' in data
    assert '<a href="https://example.org/far.png">Far</a>' in rules
    assert "&lt;Rules&gt;</a>" in home
    assert [client.get(f"/b/task/-/pages/{n}").status_code for n in (0, 3)] == [404, 404]


def test_a_downloaded_benchmark_keeps_them(database):
    add(database)
    zipped = read_document(database, LOCAL_ADMIN, "task").zipped()
    with zipfile.ZipFile(io.BytesIO(zipped.data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert add(database, files).changes == []


@pytest.mark.slow
def test_a_static_copy_has_the_pages_and_no_upload_as_a_file(database):
    add(database)
    site = dict(copy_site(database))
    [page] = [site[path] for path in site if path.endswith("pages/1/index.html")]
    assert b"data:image/svg+xml" in page
    assert not any(b"alert(" in content for content in site.values())


def test_one_path_cannot_mean_two_images(database):
    with pytest.raises(InputError, match=r"different images as logo\.svg"):
        add(database, FILES | {"text/data.md": b"![](logo.svg)", "text/logo.svg": b"<svg/>"})


@pytest.mark.browser
@pytest.mark.slow
def test_an_svg_is_drawn_and_runs_nothing(database, live_url, page):
    add(database)
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.goto(f"{live_url}/b/task/-/pages/1")
    assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [90, 90]
    assert dialogs == []
