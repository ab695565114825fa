"""The pages for people, as a browser uses them."""

import pytest

from leaderboard.services.accounts.credentials import authenticate_token
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.organisers.people import enrol_user
from tests.browser import assert_well_made
from tests.people import PASSWORD, bare_benchmark, member_of, organiser_of, role_of

MARKUP = '"><b id=x>Owls'


def fill(page, button, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    assert_well_made(page)
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def sign_up_and_join(page, name, **fields):
    page.get_by_role("link", name="Make an account").click()
    fill(page, "Sign up", name=name, password=PASSWORD)
    page.get_by_label("I accept the terms").check()
    fill(page, "Ask to join", **fields)


@pytest.mark.browser
def test_from_sign_up_to_a_team_and_a_reset(database, live_url, new_page):
    bare_benchmark(database, sign_up="approval", terms="Be *kind*.")
    create_user(database, "olga", PASSWORD)
    enrol_user(database, LOCAL_ADMIN, "task", "olga", organiser=True)
    ada, bo, olga = new_page(), new_page(), new_page()

    ada.goto(f"{live_url}/b/task/-/join")
    sign_up_and_join(ada, "ada", team=MARKUP)
    assert "once an organiser has approved" in ada.inner_text("main")

    olga.goto(f"{live_url}/b/task/-/people")
    fill(olga, "Log in", name="olga", password=PASSWORD)
    fill(olga, "Approve")

    ada.goto(f"{live_url}/b/task/-/team")
    assert ada.inner_text("h1") == f"Team {MARKUP}"
    assert_well_made(ada)
    bo.goto(ada.input_value("#invitation"))
    sign_up_and_join(bo, "bo")
    olga.reload()
    fill(olga, "Approve")
    ada.reload()
    assert ada.locator("main li").all_inner_texts() == ["ada", "bo"]

    olga.get_by_role("link", name="bo", exact=True).click()
    fill(olga, "Make a reset link")
    bo.goto(olga.input_value("#link"))
    fill(bo, "Set password", password="battery staple")
    fill(bo, "Make a token", label="laptop")
    assert (
        role_of(database, authenticate_token(database, bo.input_value("#token")), "task").team_name
        == MARKUP
    )
    assert_well_made(bo)


def test_a_refused_form_keeps_all_but_the_password(client):
    response = client.post(
        "/signup", data={"name": "ada", "email": "a@b.org", "password": "hunter2"}
    )
    assert response.status_code == 422
    assert all(text in response.text for text in ('value="ada"', 'value="a@b.org"', "has 7"))
    assert "hunter2" not in response.text


def test_sign_up_makes_no_administrator(client):
    client.post("/signup", data={"name": "first", "password": PASSWORD, "is_admin": "1"})
    assert client.get("/users").status_code == 403


def test_changing_the_password_keeps_this_browser_logged_in(database, client_for):
    ada = create_user(database, "ada", PASSWORD)
    here, elsewhere = client_for(ada), client_for(ada)
    here.post("/account/password", data={"old_password": PASSWORD, "password": "battery staple"})
    assert [each.get("/account").status_code for each in (here, elsewhere)] == [200, 303]


def test_a_token_is_shown_once(database, client_for):
    client = client_for(create_user(database, "ada"))
    response = client.post("/account/tokens", data={"label": "laptop"})
    assert ("lb_" in response.text, response.cache_control.no_store) == (True, True)
    account = client.get("/account").text
    assert ("laptop" in account, "lb_" in account) == (True, False)


def test_names_stay_text_on_every_list(database, client_for):
    root = create_user(database, "root", is_admin=True)
    organiser_of(database, bare_benchmark(database))
    member = member_of(database, "task", MARKUP)
    people = "/b/task/-/people"
    for viewer, path in [
        *(
            (root, path)
            for path in ("/users", "/users?search=owl", people, f"{people}/{member.user_id}")
        ),
        *((member, path) for path in ("/account", "/b/task/-/team", "/b/task/-/join")),
    ]:
        text = client_for(viewer).get(path).text
        assert ("&lt;b id=x&gt;" in text, "<b id=x>" in text) == (True, False), path


def test_without_mail_the_page_says_whom_to_ask(client):
    assert "Ask an organiser" in client.get("/reset").text
    assert client.post("/reset", data={"who": "ada"}).status_code == 422
