"""A competition that is set up, edited and entered by forms alone, in Chromium."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from leaderboard.services.accounts.users import create_user
from leaderboard.services.queue.runner import complete_jobs
from tests.browser import PHONE, WIDE, assert_well_made
from tests.people import PASSWORD
from tests.services.factories import GOLD, answers, hours

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def choose(page, label, data, name):
    payload = {"name": name, "mimeType": "text/csv", "buffer": data}
    page.get_by_label(label).first.set_input_files(payload)


def sees(page, text):
    expect(page.locator("main")).to_contain_text(text, timeout=60_000)


def inspect(page, name):
    """SCREENSHOTS names a folder for pictures of the page."""
    assert_well_made(page)
    if folder := os.environ.get("SCREENSHOTS"):
        for size, scheme in ((PHONE, "dark"), (WIDE, "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def log_in(page, url, name):
    page.goto(f"{url}/login")
    page.locator("main [name=name]").fill(name)
    page.locator("main [name=password]").fill(PASSWORD)
    press(page, "Log in")


def test_a_competition_by_forms_alone(database, live_url, new_page):
    create_user(database, "olga", PASSWORD, is_admin=True)
    create_user(database, "ann", PASSWORD)
    olga, ann = new_page(), new_page()
    log_in(olga, live_url, "olga")
    olga.get_by_role("link", name="Start a competition").click()
    olga.get_by_label("Name").fill("pets")
    choose(olga, "Gold of the test set", GOLD, "gold.csv")
    inspect(olga, "new")
    press(olga, "Read the gold")

    olga.get_by_label("Gold column").fill("answer")
    press(olga, "Read again")
    expect(olga.locator(".notice.error")).to_contain_text("answer")
    olga.get_by_label("Gold column").fill("label")
    press(olga, "Read again")
    sees(olga, "40 items in gold.csv, with ids")
    sees(olga, "cat: 20 · dog: 20")
    olga.get_by_label("Metrics", exact=True).fill("accuracy\nmcc")
    olga.get_by_label("Closes").first.fill(f"{hours(80):%Y-%m-%d %H:%M} UTC")
    olga.get_by_label("Files in all").first.fill("5")
    olga.get_by_label("Feedback").first.select_option("board")
    olga.get_by_label("Title").fill("Cats and dogs")
    olga.get_by_label("Description").fill("Tell **cats** from dogs.")
    inspect(olga, "settings")
    press(olga, "Preview")
    sees(olga, "classification by accuracy, mcc")
    sees(olga, "quota 5 in all")
    press(olga, "Create the benchmark")

    olga.get_by_role("link", name="Organise").click()
    olga.get_by_role("link", name="Edit the benchmark").click()
    olga.get_by_label("Reason").fill("A look")
    press(olga, "Preview")
    sees(olga, "Nothing to change")
    olga.go_back()
    olga.get_by_role("link", name="Baselines").click()
    olga.get_by_label("Name").fill("svm")
    choose(olga, "Predictions for test", answers(24), "svm.csv")
    olga.get_by_label("Reason").fill("Something to beat")
    inspect(olga, "edit")
    press(olga, "Preview")
    press(olga, "Apply these changes")

    log_in(ann, live_url, "ann")
    ann.goto(f"{live_url}/b/pets/-/join")
    ann.locator("main form button").first.click()
    for data in (answers(30, range(39)), answers(30)):
        ann.goto(f"{live_url}/b/pets/pets/submit")
        ann.set_input_files(
            "[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": data}
        )
        ann.locator("main [name=system]").fill("bert")
        press(ann, "Submit")
    ann.wait_for_url("**/submissions/*")
    complete_jobs(database)
    ann.goto(f"{live_url}/b/pets/pets")
    expect(ann.get_by_role("row", name="bert").first).to_contain_text("0.750")
    sees(ann, "0.600")

    olga.get_by_role("link", name="Organise").click()
    for text in ("1 with a submission", "3 days", "Items without a prediction"):
        sees(olga, text)
    inspect(olga, "organise")
    with olga.expect_download() as download:
        press(olga, "Download as a zip")
    olga.get_by_role("link", name="Change the benchmark").click()
    choose(olga, "Zip file", download.value.path().read_bytes(), "pets.zip")
    olga.get_by_label("Reason").fill("The same")
    press(olga, "Preview")
    sees(olga, "Nothing to change")
