"""Nothing hidden reaches anyone who may not see it, by any route. `twin_sites` says how we know."""

import difflib
import html
import io
import re
import sqlite3
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import product
from urllib.parse import parse_qsl, urlsplit

import pytest
from jinja2 import FileSystemBytecodeCache

from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models import base
from tests.web.fixtures import log_in_as, make_app, with_token
from tests.web.route_table import FILES, ROLES, ROWS
from tests.web.twin_sites import TODAY, build_site

pytestmark = pytest.mark.slow

REFUSALS = ("in", "401", "403", "404")
NOT_COMPARED = ("Set-Cookie", "Date", "Content-Length")
# CSRF tokens, and the secrets of links and API tokens.
RANDOM = re.compile(r'(?<=name="csrf_token" value=")[^"]+|(?<![0-9a-f])[0-9a-f]{48}(?![0-9a-f])')
# The same terms summed in another order differ in their last bits, so numbers are rounded.
DECIMAL = re.compile(r"\b\d+\.\d+(e-\d+)?")


class StoppedClock(datetime):
    @classmethod
    def now(cls, tz=None):
        return TODAY


class Site:
    """One of the twins. Whatever a request changes is undone after it."""

    def __init__(self, stack, home, **secrets):
        database = stack.enter_context(Database.open(Settings(home=home)))
        twin = build_site(database, **secrets)
        self.app, self.names = make_app(database), twin.names
        # Compiling the templates takes longer than most requests, so the twins do it once.
        self.app.jinja_env.bytecode_cache = FileSystemBytecodeCache(home.parent)
        self._keys = {role: self._keys_of(viewer) for role, viewer in twin.people.items()}
        self._file = stack.enter_context(closing(sqlite3.connect(database.engine.url.database)))
        self._saved = stack.enter_context(closing(sqlite3.connect(":memory:")))
        self._file.backup(self._saved)

    def _keys_of(self, viewer):
        browser = log_in_as(self.app, viewer)
        csrf_token, cookie = browser.token(), browser.get_cookie("leaderboard").value
        return csrf_token, cookie, with_token(self.app, viewer).environ_base

    def ask(self, role, method, address, follow=False):
        """The response, and whether it changed anything."""
        csrf_token, cookie, environ = self._keys[role]
        client = self.app.test_client()
        client.set_cookie("leaderboard", cookie)
        client.environ_base = {**environ, "HTTP_X_REQUEST_ID": "same"}
        address, form = address.format(**self.names), None
        if method == "POST":
            address, form = _split_form(address, csrf_token)
        before = self._version()
        response = client.open(
            address, method=method, data=form, follow_redirects=follow, buffered=True
        )
        if changed := self._version() != before:
            self._saved.backup(self._file)
        return response, changed

    def _version(self):
        return self._file.execute("PRAGMA data_version").fetchone()

    def show(self, role, method, address):
        """All that the role learns from a request, as text."""
        response, _ = self.ask(role, method, address, follow=method == "POST")
        headers = [header for header in response.headers if header[0] not in NOT_COMPARED]
        text = RANDOM.sub("*", f"{response.status}\n{headers}\n{response.data.decode('latin-1')}")
        return DECIMAL.sub(lambda number: f"{float(number[0]):.9f}", text)


def _split_form(address, csrf_token):
    path, _, query = address.partition("?")
    form = dict(parse_qsl(query))
    if "file" in form:
        form["file"] = (io.BytesIO(FILES[form["file"]]), "run.csv")
    return path, form if path.startswith("/api/") else {**form, "csrf_token": csrf_token}


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """A site, its twin for participants, and its twin for outsiders."""
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setattr(base, "datetime", StoppedClock)
        patch.setattr("leaderboard.services.accounts.credentials.HASH_METHOD", "scrypt:256:8:1")
        # The converter orders a PDF's objects at random, so the twins compare all that it is given.
        patch.setattr("vl_convert.svg_to_pdf", str.encode)
        yield [
            Site(stack, tmp_path_factory.mktemp("twin"), hidden=hidden, inside=inside)
            for hidden, inside in [(0, 0), (1, 0), (1, 1)]
        ]


@pytest.fixture(scope="module")
def site(twins):
    return twins[0]


def rule_of(site, method, address):
    path = urlsplit(address.format(**site.names)).path
    return site.app.url_map.bind("").match(path, method, return_rule=True)[0].rule


def test_every_route_is_in_the_table(site):
    routes = {
        (method, rule.rule)
        for rule in site.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    listed = {(row.method, rule_of(site, row.method, row.address)) for row in ROWS}
    assert routes - listed == set(), "Add a row to tests/web/route_table.py"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.method} {row.address}")
def test_each_role_gets_its_status_and_a_refusal_changes_nothing(site, row):
    statuses = {}
    for role in ROLES:
        response, changed = site.ask(role, row.method, row.address)
        to_login = urlsplit(response.location or "").path == "/login"
        statuses[role] = "in" if to_login else str(response.status_code)
        assert not (changed and (row.method == "GET" or statuses[role] in REFUSALS)), role
    assert statuses == row.statuses


def leak(site, twin, role, method, address):
    """What differs between the two sites' answers, and the first site's answer."""
    ours, theirs = site.show(role, method, address), twin.show(role, method, address)
    if ours == theirs:
        return None, ours
    lines = difflib.unified_diff(*(re.split(r"\n|, ?\"", text) for text in (ours, theirs)), n=0)
    return f"{role}: {method} {address}\n" + "\n".join(
        line[:200] for line in list(lines)[2:12]
    ), ours


PLACES = {
    "topics": [
        *("", "split=reserve", "split=future", "split=dev", "split=practice"),
        *("split=practice&part=private", "phase=late"),
    ],
    "moods": ["split=practice", "split=test"],
    "overall": ["", "phase=open&part=private", "phase=sealed"],
}


def every_address(site):
    """Each view of a dataset at each of its boards, and every row and submission by number."""
    rows, submissions = range(-5, site.names["last_row"] + 1), range(1, site.names["last"] + 1)
    for rule in site.app.url_map.iter_rules():
        if "GET" not in rule.methods:
            continue
        path = re.sub(r"<(?:[^:>]+:)?(\w+)>", r"{\1}", rule.rule)
        if rule.arguments == {"benchmark", "dataset"}:
            for dataset, places in PLACES.items():
                yield from (
                    f"{path.format(benchmark='cup', dataset=dataset)}?{at}" for at in places
                )
        elif "/analyses/" in path:
            for dataset, places in PLACES.items():
                yield from (
                    f"{path.format(benchmark='cup')}?dataset={dataset}&{at}" for at in places
                )
        elif "row_id" in rule.arguments:
            for row, at in product(rows, ["split=practice", "split=dev"]):
                yield f"{path.format(benchmark='cup', dataset='topics', row_id=row)}?{at}"
        elif rule.arguments == {"submission_id"}:
            yield from (path.format(submission_id=number) for number in submissions)


def kind_of(address):
    """Links of one kind differ only in a board, a row or a sort key, and one stands for all."""
    url = urlsplit(address)
    query = dict(parse_qsl(url.query))
    return re.sub(r"\d+", "N", url.path), *sorted(
        (key, value if key == "format" else "")
        for key, value in query.items()
        if key not in ("split", "phase", "part")
    )


def assert_no_leaks(site, twin, role, requests):
    """Compares the answers to `requests`, and to each kind of link found on the way."""
    kinds, found = {kind_of(address) for _, address in requests}, []
    for method, address in requests:
        difference, page = leak(site, twin, role, method, address)
        found.append(difference)
        for link in map(html.unescape, re.findall(r'href="(/[^"#]*)', page)):
            if kind_of(link) not in kinds:
                kinds.add(kind_of(link))
                requests.append(("GET", link))
    assert any("format=latex" in address for _, address in requests), "no links were followed"
    if any(found):
        pytest.fail("\n\n".join(filter(None, found)), pytrace=False)


# Whoever holds the reset link is the participant.
TABLE = [(row.method, row.address) for row in ROWS if "{reset}" not in row.address]


def test_a_participant_learns_nothing_hidden(twins, site):
    guessed = [("GET", address) for address in every_address(site)]
    assert_no_leaks(site, twins[1], "participant", TABLE + guessed)


@pytest.mark.parametrize("role", ["anonymous", "removed"])
def test_an_outsider_learns_nothing_hidden_even_of_the_team_they_were_in(twins, site, role):
    assert_no_leaks(site, twins[2], role, [*TABLE])


@pytest.mark.parametrize(
    ("role", "twin", "address"),
    [
        ("organiser", 1, "/b/cup/topics/data"),
        ("organiser", 1, "/b/cup/topics/systems/{row}?split=practice"),
        ("organiser", 1, "/b/cup/topics/compare?split=practice&a={row}&b={rival_row}"),
        ("organiser", 1, "/b/cup/topics/slices?split=practice"),
        ("organiser", 1, "/b/cup/topics/curves"),
        ("organiser", 1, "/b/cup/moods?split=practice"),
        ("organiser", 1, "/b/cup/topics?split=practice&part=private"),
        ("organiser", 1, "/b/cup/topics?split=dev"),
        ("organiser", 1, "/b/cup/topics?phase=sealed"),
        ("organiser", 1, "/b/cup/topics?split=future"),
        ("organiser", 1, "/b/cup/overall?phase=late"),
        ("organiser", 1, "/b/cup/-/frozen/unseen"),
        ("organiser", 1, "/api/v1/benchmarks/cup/analyses/slices?split=practice"),
        ("organiser", 1, "/api/v1/benchmarks/cup/analyses/pair?split=practice&a={row}&b=Words"),
        ("organiser", 1, "/api/v1/benchmarks/cup/analyses/curves"),
        ("organiser", 1, "/api/v1/benchmarks/cup/analyses/runs"),
        ("organiser", 1, "/api/v1/submissions/{sealed}"),
        ("organiser", 1, "/api/v1/submissions/{dropped}"),
        ("participant", 2, "/api/v1/submissions/{own}"),
        ("participant", 2, "/b/cup/topics?split=shared"),
        ("participant", 2, "/b/club"),
    ],
)
def test_those_who_may_see_can_tell_the_twins_apart(twins, site, role, twin, address):
    """Or the tests above would pass on sites that have nothing to hide."""
    difference, page = leak(site, twins[twin], role, "GET", address)
    assert page.startswith("200")
    assert difference
