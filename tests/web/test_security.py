"""The safeguards of every route: cookies, CSRF, headers, redirects, proxies and sizes."""

import io
import re
from dataclasses import replace

import pytest

from leaderboard.errors import UnavailableError
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import ANONYMOUS
from tests.people import PASSWORD, bare_benchmark, member_of
from tests.web.fixtures import log_in_as, make_app

LOGIN = {"name": "ada", "password": PASSWORD}


@pytest.fixture
def ada(database, quick_hashes):
    return create_user(database, "ada", PASSWORD)


@pytest.fixture
def visitor_with(database):
    """An anonymous client of a site with these settings."""

    def visitor(**changes):
        database.settings = replace(database.settings, **changes)
        return log_in_as(make_app(database), ANONYMOUS)

    return visitor


def csrf_token(response):
    return re.search(r'name="csrf_token" value="([^"]+)"', response.text)[1]


def test_every_page_that_takes_a_post_needs_the_csrf_token(app, database, client_for):
    client = client_for(create_user(database, "root", is_admin=True))
    someone_elses = client_for(ANONYMOUS).token()
    client.token()
    rules = [r for r in app.url_map.iter_rules() if r.methods - {"GET", "HEAD", "OPTIONS"}]
    paths = [re.sub("<[^>]+>", "1", r.rule) for r in rules if not r.rule.startswith("/api/")]
    assert {"/login", "/logout", "/users/1/role"} <= set(paths)
    for path in paths:
        for token in ("", someone_elses):
            response = client.post(path, data={"csrf_token": token})
            assert (response.status_code, "out of date" in response.text) == (400, True), path


def test_the_api_ignores_cookies_and_pages_ignore_tokens(ada, client_for, api_for):
    assert client_for(ada).get("/api/v1/me").status_code == 401
    assert api_for(ada).get("/api/v1/me").json["name"] == "ada"
    assert api_for(ada).get("/account").location == "/login?next=/account"


def test_the_cookie_is_hidden_from_scripts_and_other_sites(ada, client):
    cookie = client.post("/login", data=LOGIN).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert "Secure" not in cookie  # Or nobody could log in over plain HTTP on their own machine.


def test_a_copied_cookie_dies_at_logout(app, ada, client):
    client.post("/login", data=LOGIN)
    copy = app.test_client()
    copy.set_cookie("leaderboard", client.get_cookie("leaderboard").value)
    assert copy.get("/account").status_code == 200
    client.post("/logout")
    assert copy.get("/account").status_code == 303


def test_a_csrf_token_from_before_the_login_is_void(ada, client):
    planted = client.token()
    client.post("/login", data=LOGIN)
    assert client.post("/account/tokens", data={"csrf_token": planted}).status_code == 400


@pytest.mark.parametrize("path", ["/login", "/nowhere", "/api/v1/me", "/static/site.css"])
def test_every_answer_has_the_protective_headers(client, path):
    with client.get(path) as response:
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Referrer-Policy"] == "same-origin"
        assert response.cache_control.no_cache


@pytest.mark.parametrize(
    "target",
    [
        *("https://other.test", "//other.test", "///other.test", "/\\other.test", "\\/other.test"),
        *("/\t/other.test", " //other.test", "/\r\nSet-Cookie: a=b", "javascript:alert(1)"),
        *("http:other.test", "other.test", "/a/..//other.test", "/%2e//other.test", "/\n"),
    ],
)
def test_login_never_leads_off_the_site(ada, client, target):
    assert client.post("/login", query_string={"next": target}, data=LOGIN).location == "/"


def test_login_leads_back_to_the_page_that_asked_for_it(ada, client):
    login = client.get("/account?a=b%20c&d=%C3%A9").location
    assert client.post(login, data=LOGIN).location == "/account?a=b%20c&d=%C3%A9"


def guess(client, forwarded_for):
    wrong = {"name": "ada", "password": "guess"}
    return client.post("/login", data=wrong, headers={"X-Forwarded-For": forwarded_for}).status_code


def test_forwarded_headers_count_for_nothing_by_default(ada, client):
    assert [guess(client, f"192.0.2.{n}") for n in range(6)] == [422] * 5 + [429]
    forged = {"X-Forwarded-Prefix": "/forged", "X-Forwarded-Proto": "https"}
    response = client.get("/login", headers=forged)
    assert "/forged" not in response.text
    assert "Strict-Transport-Security" not in response.headers


def test_behind_a_proxy_the_limit_is_per_visitor_and_cannot_be_forged(ada, visitor_with):
    client = visitor_with(trusted_proxies=1)
    assert [guess(client, f"198.51.100.{n}, 192.0.2.1") for n in range(6)] == [422] * 5 + [429]
    assert guess(client, "192.0.2.2") == 422


def test_a_proxy_says_scheme_host_and_prefix(database, visitor_with):
    ada = member_of(database, bare_benchmark(database), "ada")
    client = log_in_as(visitor_with(trusted_proxies=1).application, ada)
    forwarded = {
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "example.org",
        "X-Forwarded-Prefix": "/board",
    }
    response = client.get("/b/task/-/team", headers=forwarded)
    assert 'value="https://example.org/board/invitations/' in response.text
    assert all(url.startswith(("/board/", "#")) for url in addresses_in(response))
    assert {"Secure", "Path=/board"} <= set(response.headers["Set-Cookie"].split("; "))
    assert "Strict-Transport-Security" in response.headers


def addresses_in(response):
    return re.findall(r'(?:href|src|action)="([^"]*)"', response.text)


@pytest.mark.parametrize("passed_on", ["", "/board"])
def test_the_public_address_gives_the_prefix_however_the_proxy_passes_it(visitor_with, passed_on):
    client = visitor_with(public_url="https://example.org/board/")
    assert client.get(f"{passed_on}/account").location == "/board/login?next=/board/account"
    assert "/board/static/site.css" in addresses_in(client.get(f"{passed_on}/login"))


@pytest.mark.parametrize(
    ("target", "reached"),
    [("/board/account", "/board/account"), ("/other-app", "/board/"), ("/board/../x", "/board/")],
)
def test_login_stays_under_the_prefix(ada, visitor_with, target, reached):
    client = visitor_with(public_url="https://example.org/board").application.test_client()
    data = {**LOGIN, "csrf_token": csrf_token(client.get("/board/login"))}
    assert client.post("/board/login", query_string={"next": target}, data=data).location == reached


def test_an_upload_over_the_limit_is_refused_unread(database, ada, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_MAX_FILE_MB", "1")
    client = log_in_as(make_app(database), ada)
    headers = {"Authorization": f"Bearer {create_token(database, ada)}"}
    for path in ("/login", "/api/v1/benchmarks/b/datasets/d/submissions"):
        data = {"file": (io.BytesIO(bytes(3 * 2**20)), "big.csv")}
        response = client.post(path, data=data, headers=headers)
        assert (response.status_code, "limit of 1 MB" in response.text) == (413, True)


def test_what_the_database_cannot_hold_is_refused(ada, client_for, api_for):
    assert client_for(ada).post("/account/tokens", data={"label": "a\0"}).status_code == 422
    assert api_for(ada).get("/api/v1/benchmarks/a%00").status_code == 422
    assert api_for(ada).get(f"/api/v1/submissions/{2**63}").status_code == 404


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        (UnavailableError("No disk."), 503, "unavailable"),
        (KeyError("hunter2"), 500, "internal_server_error"),
    ],
)
def test_a_failure_is_a_page_or_json_and_tells_no_internals(app, error, status, code):
    def fail():
        raise error

    app.testing = False
    app.add_url_rule("/fail", view_func=fail)
    app.add_url_rule("/api/v1/fail", view_func=fail)
    page, reply = app.test_client().get("/fail"), app.test_client().get("/api/v1/fail")
    assert (page.status_code, page.mimetype) == (status, "text/html")
    assert page.headers["X-Request-ID"] in page.text
    assert (reply.status_code, reply.json["error"]["code"]) == (status, code)
    assert "hunter2" not in page.text + reply.text
