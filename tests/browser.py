"""The system's Chromium, and the checks that every page must pass."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from werkzeug.serving import make_server

from tests.outside import ROOT, require

AXE = Path(os.environ.get("AXE_CORE", ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"))
WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def chromium():
    """Per module, as Playwright keeps an event loop running in this thread while it is open."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    require(program, "Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens pages, each with its own cookies. A console error or outside request fails the test."""
    contexts, faults = [], []

    def on_console(message):
        # Chromium logs a page's own 4xx status, which is how a refusal is meant to arrive.
        refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        # It asks for the icon after a page has loaded, by when a test may have shut its server.
        too_late = "net::ERR_" in message.text and message.location["url"].endswith("/icon.svg")
        if message.type == "error" and not refusal and not too_late:
            faults.append(f"{message.location['url']}: {message.text}")

    def on_request(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            faults.append(f"outside request: {request.url}")

    def open_page(**options):
        contexts.append(chromium.new_context(**{"viewport": WIDE, **options}))
        page = contexts[-1].new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@contextmanager
def serving(app, tls=None):
    """The address of a WSGI application, served on a free loopback port."""
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls)
    thread = threading.Thread(target=server.serve_forever, args=(0.05,))
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        thread.join()


def assert_accessible(page):
    require(
        AXE.is_file(), "axe-core is absent: npm install --no-save --prefix .venv/axe axe-core@4"
    )
    # Evaluated, since the content security policy would refuse a script tag.
    page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')} }}")
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
    serious = [
        (violation["id"], [node["html"] for node in violation["nodes"][:3]])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, f"{page.url}: {serious}"


def assert_fits_phone(page):
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(before)
    assert width <= PHONE["width"], f"{page.url} is {width} pixels wide on a phone"


def assert_well_made(page):
    assert_fits_phone(page)
    assert_accessible(page)
