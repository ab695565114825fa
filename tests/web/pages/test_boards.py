"""The reader's pages, as HTML."""

import html
import re

import pytest
from sqlalchemy import event

from leaderboard.reports import board_view
from leaderboard.reports.render import EXTENSIONS
from leaderboard.web.markdown import render_markdown
from tests.people import member_of, organiser_of
from tests.web.sample_boards import add_words, enter

BOARD = "/b/task/words"


@pytest.fixture
def rows(database):
    """`careful` has the better accuracy, and `eager` the better recall of `b`."""
    add_words(database)
    wrong = {"careful": range(1, 20, 2), "eager": range(0, 120, 2)}
    for split in ("dev", "test"):
        ids = {name: enter(database, name, items, split) for name, items in wrong.items()}
    return ids


def entries(response):
    return re.findall(r'<tr class="entry.*?class="name">\s*<a[^>]*>([^<]+)', response.text, re.S)


def link(response, text):
    """The address of the link with this text."""
    pattern = rf'<a [^>]*href="([^"]+)"[^>]*>(?:<span[^>]*>[^<]*</span>)?{re.escape(text)}'
    return html.unescape(re.search(pattern, response.text)[1])


def test_a_board_opens_with_its_finding_and_ends_with_its_method(client, rows):
    page = client.get(BOARD)
    assert "careful is ahead of the other entry" in page.text
    assert entries(page) == ["careful", "eager"]
    for fact in ("0.950", "[0.910, 0.973]", "n = 200 items", "Version 1", "Wilson"):
        assert fact in page.text
    assert "The share of items with the right label." in page.text


def test_an_organiser_is_told_which_boards_others_cannot_see(database, client_for):
    add_words(database, phases=True)
    organiser = client_for(organiser_of(database, "task"))
    assert "<b>Sealed.</b>" in organiser.get(f"{BOARD}?split=test").text
    assert "<b>Sealed.</b>" not in organiser.get(f"{BOARD}?split=dev").text


def test_an_empty_board_says_how_to_enter(client, database):
    add_words(database)
    assert "leaderboard submit task/words" in client.get(BOARD).text
    for view in ("significance", "progress", "compare", "data"):
        assert client.get(f"{BOARD}/{view}").status_code == 200


def test_each_state_has_an_address_that_keeps_the_others(client, rows):
    searched = client.get(f"{BOARD}?split=dev&q=e&show=entries")
    address = link(searched, "Recall")
    assert all(part in address for part in ("split=dev", "q=e", "show=entries"))
    assert entries(client.get(address)) == ["eager", "careful"]
    assert entries(client.get(f"{BOARD}?q=EAG")) == ["eager"]
    assert "0 of 6 rows shown" in client.get(f"{BOARD}?q=nobody").text


@pytest.mark.parametrize(
    ("address", "status", "remedy"),
    [
        (f"{BOARD}?sort=acuracy", 422, "Did you mean 'accuracy'"),
        (f"{BOARD}?show=entry", 422, "Did you mean 'entries'"),
        (f"{BOARD}?format=latx", 422, "Did you mean 'latex'"),
        (f"{BOARD}?split=tset", 404, "Did you mean 'test'"),
        (f"{BOARD}?phase=final", 404, "has no phase 'final'"),
        ("/b/task/word", 404, "Did you mean 'words'"),
        (f"{BOARD}/systems/99", 404, "Choose one from the board"),
        (f"{BOARD}/compare?a=1&b=1", 422, "Choose two different ones"),
    ],
)
def test_a_wrong_address_gets_a_remedy(client, rows, address, status, remedy):
    response = client.get(address)
    assert response.status_code == status
    assert remedy in html.unescape(response.text)


def test_a_board_downloads_in_every_format(client, rows):
    for format, extension in EXTENSIONS.items():
        response = client.get(f"{BOARD}?format={format}")
        assert response.headers["Content-Disposition"].endswith(f"task-words-test.{extension}")
        assert "careful" in response.text


def test_a_longer_board_is_paged_and_takes_no_more_queries(client, database, rows, monkeypatch):
    monkeypatch.setattr(board_view, "PAGE_SIZE", 6)
    monkeypatch.setattr("leaderboard.web.cache._STATE_SECONDS", float("inf"))
    statements = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: statements.append(call))

    def queries():
        client.get(BOARD)
        statements.clear()
        client.get(f"{BOARD}?page=1")  # Another address, so it is drawn again.
        return len(statements)

    before = queries()
    for number in range(8):
        enter(database, f"system-{number}", range(20 + number))
    assert queries() == before > 0
    first = client.get(BOARD)
    assert len(entries(first) + entries(client.get(link(first, "Next")))) == 10


def test_items_and_classes_follow_the_gold(client, client_for, database, rows):
    report = f"{BOARD}/systems/{rows['careful']}"
    pair = f"{BOARD}/compare?a={rows['careful']}&b={rows['eager']}"
    assert "Confusion matrix" not in client.get(report).text
    assert "careful is better than eager" in client.get(pair).text
    assert "test-item-" not in client.get(pair).text
    assert re.findall(r"<h2>Gold in (\w+)", client.get(f"{BOARD}/data").text) == ["dev"]

    organiser = client_for(organiser_of(database, "task"))
    assert "Confusion matrix" in organiser.get(report).text
    for text in ("does better on 60 items", "does worse on 10 items", "test-item-", "Second op"):
        assert text in organiser.get(pair).text


def test_a_sealed_board_shows_a_team_only_its_own_scores(client, client_for, database):
    add_words(database, phases=True)
    ann, bob = (member_of(database, "task", name) for name in ("ann", "bob"))
    own = enter(database, "ours", range(13), viewer=ann)
    enter(database, "theirs", range(7), viewer=bob)

    page = client_for(ann).get(f"{BOARD}?split=test")
    assert page.status_code == 403
    assert "0.935" in page.text
    assert "theirs" not in page.text
    report = client_for(ann).get(f"{BOARD}/systems/{own}?split=test").text
    assert "0.935" in report
    assert "Ranked" not in report

    page = client.get(f"{BOARD}?split=test")
    assert "sealed until" in page.text
    assert "0.935" not in page.text
    assert client.get(link(page, "dev")).status_code == 200


def test_a_name_stays_text_in_tables_and_charts(client, database, rows):
    row = enter(database, '<i a="b">', range(2), "dev")
    for view in ("", "/significance", "/progress", "/compare", f"/systems/{row}"):
        text = client.get(f"{BOARD}{view}?split=dev").text
        assert "&lt;i a=&#34;b&#34;&gt;" in text
        assert "<i " not in text


def test_a_members_only_benchmark_is_not_listed(client, client_for, database):
    add_words(database, "secret", visibility="members")
    assert "secret" not in client.get("/").text
    assert "secret" in client_for(organiser_of(database, "secret")).get("/").text


def test_a_description_can_neither_run_nor_load_anything():
    source = "# Title\n<script>x</script> [a](javascript:x) ![b](https://example.org/b.png)"
    tags = re.findall(r"<(\w+)([^>]*)>", render_markdown(source + "\n\n| n |\n|--:|\n| 1 |"))
    assert {name for name, _ in tags} == {
        "h2",
        "p",
        "a",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert {rest for _, rest in tags} == {
        "",
        ' href="https://example.org/b.png"',
        ' class="number"',
    }


def test_the_plot_is_the_pages_and_a_figure_has_a_limit(client, rows, monkeypatch):
    link = re.search(r'href="([^"]+)">Plot as SVG', client.get(f"{BOARD}?q=careful").text)[1]
    plot = client.get(link.replace("&amp;", "&"))
    assert plot.mimetype == "image/svg+xml"
    assert "careful" in plot.text and "eager" not in plot.text

    monkeypatch.setattr("leaderboard.web.pages.boards.MOST_FIGURE_ROWS", 1)
    refused = client.get(f"{BOARD}?format=svg")
    assert refused.status_code == 422 and "at most 1 rows" in refused.text
    assert client.get(f"{BOARD}?format=svg&row=eager").status_code == 200
