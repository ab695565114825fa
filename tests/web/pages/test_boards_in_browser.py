"""Chromium walks the reader's pages, on the demo's boards and on real ones."""

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import leaderboard
from leaderboard.cli import main
from leaderboard.client.seed import load_benchmark
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from tests.browser import PHONE, assert_fits_phone, assert_well_made
from tests.outside import real_set
from tests.services.factories import add, join, submit
from tests.web.sample_boards import add_words

pytestmark = pytest.mark.browser


def follow(page, name):
    with page.expect_response(lambda response: response.request.is_navigation_request()) as arrived:
        page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    assert arrived.value.status == 200, page.url


def test_every_page_of_a_benchmark(page, database, live_url):
    load_benchmark(database, "evidence")
    page.goto(f"{live_url}/how-to-read")
    assert_well_made(page)
    for name in (
        "Leaderboard", "Evidence classification", "See the board",
        "Who beats whom", "Over time", "Data",
    ):  # fmt: skip
        follow(page, name)
        assert_well_made(page)

    page.goto(f"{live_url}/b/evidence/editorials")
    page.emulate_media(color_scheme="dark")
    follow(page, "Textbook classifier")
    expect(page.get_by_role("img", name="Confusion matrix")).to_be_visible()
    assert_well_made(page)
    follow(page, "Word n-grams")
    expect(page.get_by_role("heading", name="Second opinions")).to_be_visible()
    assert_well_made(page)


def test_reading_needs_no_javascript(new_page, database, live_url):
    load_benchmark(database, "essays")
    page = new_page(java_script_enabled=False)
    page.goto(f"{live_url}/b/essays/grades")
    page.get_by_role("searchbox").fill("grader-2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    follow(page, "grader-2")
    expect(page.get_by_role("img", name="Predicted against gold")).to_be_visible()
    follow(page, "Compare with another")
    page.get_by_label("Against").select_option(label="grader-3")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("heading", name="whether grader-2 is better than")).to_be_visible()


def test_deadlines_sealed_boards_and_errors(new_page, database, live_url):
    add_words(database, phases=True)
    page = new_page(timezone_id="Asia/Tokyo")
    page.goto(f"{live_url}/b/task")
    expect(page.locator("main")).to_contain_text("2999-01-31 23:59 AoE (1 Feb, 20:59 GMT+9 your")
    assert_fits_phone(page)
    for address, heading in (("/b/task/words?split=test", "sealed"), ("/nowhere", "no such page")):
        page.goto(live_url + address)
        expect(page.locator("main")).to_contain_text(heading)
        assert_well_made(page)


@pytest.mark.parametrize(
    ("name", "metric", "finding", "chart"),
    [
        (
            "semeval2018-task12",
            "accuracy",
            "GIST is ahead of every other entry",
            "Confusion matrix",
        ),
        ("wnut17", "f1", "uh_ritual scores best of 7 entries, but", "Boundary and type errors"),
    ],
)
@pytest.mark.slow
def test_a_real_board(page, live_url, name, metric, finding, chart):
    folder, expected = real_set(name)
    gold = ["--gold", str(folder / expected["gold"]), "--gold-access", "everyone"]
    options = ["--task", expected["task"], "--metric", metric]
    assert CliRunner().invoke(main, ["add", "real", *gold, *options]).exit_code == 0
    with leaderboard.connect() as site:
        for system, about in expected["systems"].items():
            if system != "rgtjf":  # Withdrawn.
                site.submit("real", folder / about["file"], system=system)
    page.goto(live_url)
    follow(page, "See the board")
    expect(page.locator(".finding")).to_contain_text(finding)
    assert_fits_phone(page)
    follow(page, finding.split()[0])
    expect(page.get_by_role("heading", name=chart)).to_be_visible()
    assert_well_made(page)


def test_on_a_phone_approve_and_differing_items_are_on_screen(
    new_page, database, live_url, client_for
):
    rows = (f"i{n},{'ab'[n % 2]},{'A long text ' * 9}{n}" for n in range(40))
    gold = "\n".join(["id,label,text", *rows]).encode()
    add(database, top='sign_up = "approval"', gold=gold)
    ids = [
        submit(
            database,
            "".join(["id,label\n", *(f"i{n},{label}\n" for n in range(40))]).encode(),
            f"a system that always says {label}",
        )["row_id"]
        for label in "ab"
    ]
    ada = create_user(database, "Ada", email="ada.with.a.long.address@department.example.org")
    join_benchmark(database, ada, benchmark="task")
    cookie = client_for(join(database, "olga", organiser=True)).get_cookie("leaderboard")
    page = new_page(viewport=PHONE)
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_url}])
    pair = "a={}&b={}".format(*ids)
    for address, parts in (
        ("-/people", "button:text-is('Approve'), button:text-is('Decline')"),
        (f"pets/items?{pair}", "tr:has-text('A long text') > *"),
        (f"pets/compare?{pair}", "tr:has-text('A long text') > *"),
    ):
        page.goto(f"{live_url}/b/task/{address}")
        edges = page.locator(parts).evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().left + e.scrollWidth)"
        )
        assert max(edges) <= PHONE["width"], address
