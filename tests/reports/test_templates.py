"""The self-contained report, which is drawn by the same macros as the served board."""

from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import leaderboard
from leaderboard.reports.render import render
from tests.browser import assert_well_made
from tests.reports.boards import HOSTILE_NAMES, hostile_board, make_board, small_board

LONG_NAME = "xlm-roberta-large-finetuned_on_everything_with_a_learning_rate_of_3e-5_" * 2


def crowded_board():
    """Lower is better, with a dozen baselines, several metrics and very long names."""
    rng = np.random.default_rng(0)
    gold = rng.normal(3, 1, 200)

    def noisy(names, least):
        return {name: gold + rng.normal(0, least + n / 15, 200) for n, name in enumerate(names)}

    return leaderboard.compare(
        gold,
        noisy([LONG_NAME, "An ensemble of seven models with a long description", "ridge"], 0.5),
        baselines=noisy([f"Baseline {n} {LONG_NAME[: 6 * n]}" for n in range(10)], 0.45),
        task="regression",
        metrics=["rmse", "mae", "pearson"],
        resamples=999,
    ).to_dict()


@pytest.fixture
def show(tmp_path):
    def open_report(page, board):
        path = tmp_path / "report.html"
        path.write_text(render(board, "html"), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    return open_report


def test_the_same_board_gives_the_same_bytes():
    assert render(crowded_board(), "html") == render(crowded_board(), "html")


def test_a_board_without_rows_still_has_a_report():
    assert "There are no entries yet" in render(make_board([]), "html")


@pytest.mark.browser
def test_a_crowded_board_fits_a_laptop_and_a_phone(new_page, show):
    page = show(new_page(color_scheme="dark"), crowded_board())
    expect(page.locator(".board th.against")).to_have_count(12)
    assert page.locator(".scroll").first.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert_well_made(page)


@pytest.mark.browser
def test_names_stay_text(page, show):
    show(page, hostile_board())
    for name in HOSTILE_NAMES[:5]:
        expect(page.locator(".board").get_by_role("rowheader", name=name)).to_be_visible()


@pytest.mark.browser
def test_a_verdict_opens_from_the_keyboard_without_javascript(new_page, show):
    page = show(new_page(java_script_enabled=False), small_board())
    figures = page.locator("[popover]").first
    expect(figures).to_be_hidden()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(figures).to_be_visible()
    for text in ("bert is better than svm", "+0.040", "[+0.010, +0.070]", "0.020", "McNemar"):
        expect(figures).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(figures).to_be_hidden()


@pytest.mark.browser
def test_the_plot_downloads_as_a_file(page, show):
    with show(page, small_board()).expect_download() as download:
        page.get_by_role("link", name="Download the plot as SVG").click()
    assert download.value.suggested_filename == "accuracy.svg"
    assert "lstm" in ElementTree.parse(download.value.path()).getroot().itertext()


@pytest.mark.browser
def test_print_is_dark_on_light_and_fits_the_paper(new_page, show):
    a4 = {"width": 718, "height": 1047}
    page = show(new_page(color_scheme="dark", viewport=a4), small_board())
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert page.evaluate("document.documentElement.scrollWidth") <= a4["width"]
