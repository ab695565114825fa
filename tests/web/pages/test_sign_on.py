"""Single sign-on, against a real OpenID Connect provider on loopback."""

import html
import re
from dataclasses import replace

import httpx
import oidc_provider_mock
import pytest

from leaderboard.errors import InputError
from leaderboard.services.accounts.resets import reset_to_random_password
from leaderboard.services.accounts.users import create_user, list_accounts
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.storage.models.people import User
from tests.browser import serving
from tests.people import PASSWORD
from tests.web.fixtures import log_in_as, make_app
from tests.web.pages.test_accounts_by_mail import ask, free_port, smtp  # noqa: F401

pytestmark = pytest.mark.slow

ADDRESS = "ada@example.org"


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # For the provider, which has no TLS.
        with serving(oidc_provider_mock.app(require_nonce=True)) as url:
            yield url


def app_with(database, issuer, secret="secret"):
    client = {"oidc_client_id": "leaderboard", "oidc_client_secret": secret}
    database.settings = replace(database.settings, oidc_issuer=issuer, **client)
    return make_app(database)


@pytest.fixture
def app(database, issuer, quick_hashes):
    return app_with(database, issuer)


@pytest.fixture(scope="module")
def at_provider(issuer):
    """Signs in at the provider's address, and returns the one that it leads back to."""
    with httpx.Client(trust_env=False) as browser:

        def at_provider(address, subject, **claims):
            browser.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
            return browser.post(address, data={"sub": subject}).headers["Location"]

        yield at_provider


@pytest.fixture
def sign_in(app, at_provider):
    """Returns the name of the account that a new browser ends up in."""

    def sign_in(subject, **claims):
        browser = log_in_as(app, ANONYMOUS)
        back = at_provider(browser.get("/login/oidc?next=/how-to-read").location, subject, **claims)
        assert browser.get(back).location == "/how-to-read"
        return re.search("<h1>(.*)</h1>", browser.get("/account").text)[1]

    return sign_in


def local_ada(database, confirmed):
    ada = create_user(database, "ada", PASSWORD, email=ADDRESS)
    with database.write() as session:
        session.get(User, ada.user_id).confirmed_email = ADDRESS if confirmed else None
    return ada


def test_a_newcomer_gets_an_account_and_keeps_it(database, client, sign_in):
    assert "Sign in through 127.0.0.1" in client.get("/login").text
    assert sign_in("1", name="<b>Ada", email=ADDRESS, email_verified=True) == "&lt;b&gt;Ada"
    assert sign_in("1", name="Lovelace", email="other@example.org") == "&lt;b&gt;Ada"
    [account] = list_accounts(database, LOCAL_ADMIN)
    assert (account.email, account.is_confirmed, account.is_admin) == (ADDRESS, True, False)


@pytest.mark.parametrize("here", [True, False])
@pytest.mark.parametrize("there", [True, False, "false", None])
def test_an_address_joins_accounts_only_if_both_sides_confirmed_it(database, sign_in, here, there):
    local_ada(database, confirmed=here)
    name = sign_in("2", preferred_username="ada", email=ADDRESS, email_verified=there)
    assert name == ("ada" if here and there is True else "ada 2")
    if there is not True:
        assert list_accounts(database, LOCAL_ADMIN, "ada 2")[0].email is None


def test_an_address_that_the_provider_gave_to_another_opens_nothing(sign_in):
    assert sign_in("3", name="Ada", email=ADDRESS, email_verified=True) == "Ada"
    assert sign_in("4", name="Adam", email=ADDRESS, email_verified=True) == "Adam"


def test_connecting_needs_the_password_and_a_reset_undoes_it(
    database, client_for, at_provider, sign_in
):
    ada = client_for(local_ada(database, confirmed=False))
    assert ada.post("/account/connect", data={"password": "a guess"}).status_code == 422
    page = ada.post("/account/connect", data={"password": PASSWORD}).text
    assert "Connected to single sign-on" not in ada.get("/account").text
    ada.get(at_provider(html.unescape(re.search(r'href="(http[^"]+)"', page)[1]), "5"))
    assert "Connected to single sign-on" in ada.get("/account").text
    assert sign_in("5") == "ada"
    reset_to_random_password(database, LOCAL_ADMIN, "ada")
    assert sign_in("5") == "user"


def test_no_reset_goes_to_an_address_that_was_not_confirmed(database, client, at_provider, smtp):  # noqa: F811
    client.get(at_provider(client.get("/login/oidc").location, "6", name="Ada"))
    assert client.post("/account/email", data={"email": "typo@example.org"}).status_code == 303
    port, inbox = smtp()
    mail = {"smtp_url": f"smtp://127.0.0.1:{port}", "public_url": "http://localhost"}
    database.settings = replace(database.settings, **mail)
    assert (ask(client, "Ada").status_code, inbox) == (303, [])
    assert client.post("/account/delete", data={"name": "Ada"}).status_code == 303
    assert list_accounts(database, LOCAL_ADMIN) == []


def test_an_answer_works_once_and_only_in_the_browser_that_asked(app, client, at_provider):
    back = at_provider(client.get("/login/oidc").location, "7")
    assert log_in_as(app, ANONYMOUS).get(back).status_code == 403
    assert [client.get(back).status_code for _ in range(2)] == [303, 403]
    assert client.get("/login/oidc/callback?error=access_denied").status_code == 403


def test_a_provider_that_is_down_is_named(database):
    app = app_with(database, f"http://127.0.0.1:{free_port()}")
    assert app.test_client().get("/login/oidc").status_code == 503


@pytest.mark.parametrize(
    ("issuer", "secret", "remedy"),
    [("example.org", "secret", "https://"), ("https://example.org", None, "all three")],
)
def test_unusable_settings_stop_the_start(database, issuer, secret, remedy):
    with pytest.raises(InputError, match=remedy):
        app_with(database, issuer, secret)
