"""Nothing hidden reaches anyone who may not see it, by any route. `twin_sites` says how we know."""

import difflib
import html
import io
import re
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from hashlib import sha256
from itertools import product
from urllib.parse import parse_qsl, urlsplit

import pytest
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import event

from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.boards.state import read_state
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models import base
from tests.web.fixtures import log_in_as, make_app, with_token
from tests.web.route_table import FILES, ROLES, ROWS
from tests.web.twin_sites import TODAY, build_site

pytestmark = pytest.mark.slow

REFUSALS = ("in", "401", "403", "404")
NOT_COMPARED = ("Set-Cookie", "Date", "Content-Length", "ETag")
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
        self.database, self.people, self._keeps_changes = database, twin.people, False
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

    def ask(self, role, method, address, follow=False, tag=None):
        """The response, and whether it changed anything."""
        csrf_token, cookie, environ = self._keys[role]
        client = self.app.test_client()
        client.set_cookie("leaderboard", cookie)
        client.environ_base = {**environ, "HTTP_X_REQUEST_ID": "same"}
        if tag:
            client.environ_base["HTTP_IF_NONE_MATCH"] = tag
        address, form = address.format(**self.names), None
        if method == "POST":
            address, form = _split_form(address, csrf_token)
        before = self._version()
        response = client.open(
            address, method=method, data=form, follow_redirects=follow, buffered=True
        )
        changed = self._version() != before
        if changed and not self._keeps_changes:
            self._saved.backup(self._file)
        return response, changed

    @contextmanager
    def changing(self):
        self._keeps_changes = True
        try:
            yield
        finally:
            self._keeps_changes = False
            self._saved.backup(self._file)

    def _version(self):
        return self._file.execute("PRAGMA data_version").fetchone()

    def show(self, role, method, address):
        """All that the role learns from a request, as text."""
        response, _ = self.ask(role, method, address, follow=method == "POST")
        # A tag tells no more than the body, whose last digits may differ.
        if (tag := response.get_etag()[0]) and not address.startswith("/static/"):
            assert tag == sha256(response.data).hexdigest()[:32]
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


KEPT = [
    *("/b/cup", "/b/cup/topics?split=practice", "/b/cup/topics?split=dev"),
    *("/b/cup/topics/progress?split=practice", "/b/cup/-/downloads", "/b/cup/overall?phase=open"),
    "/api/v1/benchmarks/cup/analyses/runs?all=true",
    "/api/v1/benchmarks/cup/analyses/pair?split=dev&a={row}&b=Words",
]


@pytest.mark.parametrize("role", ["anonymous", "participant"])
def test_what_was_kept_for_others_is_not_given_out(twins, site, role):
    for address in KEPT:
        # An address that no other test has asked for, so that the others come first.
        address += "&" * len(role) if "?" in address else f"?{role}"
        for twin, other in product(twins[:2], ["organiser", "rival"]):
            twin.ask(other, "GET", address)
        assert leak(site, twins[1], role, "GET", address)[0] is None


@pytest.mark.parametrize("role", ["anonymous", "participant"])
def test_sealed_uploads_change_neither_a_tag_nor_the_work_behind_a_304(site, role):
    """The same statements run as after any other write, so timing tells no more than of that."""
    first = {address: site.ask(role, "GET", address)[0] for address in KEPT}
    kept = {address: each for address, each in first.items() if each.status_code == 200}

    def revalidate():
        statements = []

        def note(_connection, _cursor, statement, *_):
            statements.append(statement)

        event.listen(site.database.engine, "before_cursor_execute", note)
        for address, earlier in kept.items():
            tag = earlier.headers.get("ETag")
            assert site.ask(role, "GET", address, tag=tag)[0].status_code == (304 if tag else 200)
        event.remove(site.database.engine, "before_cursor_execute", note)
        return statements

    with site.changing():
        create_token(site.database, site.people["neighbour"])
        usual = revalidate()
        for split in ("test", "dev"):
            route = "/api/v1/benchmarks/cup/datasets/topics/submissions"
            sent, _ = site.ask("rival", "POST", f"{route}?file=good&system=new&split={split}")
            assert sent.status_code == 202
        complete_jobs(site.database)
        assert revalidate() == usual
    assert len(kept) > 5 and not any("standings.board" in each for each in usual)


def test_whatever_changes_a_page_changes_its_key(site):
    """Each action of the table, by the first role that may take it."""

    def key(role):
        return read_state(site.database, site.people[role], "cup").key

    def draw(role):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("leaderboard.web.cache._is_personal", lambda: True)
            return [site.show(role, "GET", address) for address in KEPT[:4] + KEPT[-2:]]

    before = {role: (key(role), draw(role)) for role in ("anonymous", "participant")}
    moved = []
    for row in ROWS:
        actors = [r for r in ("rival", "participant", "organiser") if row.statuses[r] < "400"]
        if row.method == "POST" and actors and re.search("/cup/|/submissions/", row.address):
            with site.changing():
                if site.ask(actors[0], "POST", row.address)[1]:
                    complete_jobs(site.database)
                    for role, (old_key, pages) in before.items():
                        moved.append(key(role) != old_key)
                        assert moved[-1] or draw(role) == pages, (role, row.address)
    assert set(moved) == {True, False}
