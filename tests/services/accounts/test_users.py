from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from leaderboard.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    LeaderboardError,
    NotFoundError,
    QuotaError,
    UnauthenticatedError,
)
from leaderboard.services.accounts import credentials, logins, users
from leaderboard.services.core.access import ANONYMOUS
from leaderboard.services.core.names import clean_email, clean_name
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Attempt, Credential, User
from tests.people import PASSWORD

pytestmark = pytest.mark.usefixtures("quick_hashes")
HERE, THERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def ada(database):
    return users.create_user(database, "Ada", PASSWORD, email="Ada@Example.org")


def outcome(action, *arguments):
    try:
        action(*arguments)
    except LeaderboardError as error:
        return error.code
    return "done"


def expire(database, model):
    with database.write() as session:
        session.execute(update(model).values(expires_at=now() - timedelta(seconds=1)))


@pytest.mark.parametrize("twin", ["ada", " ADA ", "Ａｄａ", "A\u200dda", "Command Line"])
def test_a_name_that_looks_like_another_is_taken(database, ada, twin):
    with pytest.raises(ConflictError, match="taken"):
        users.create_user(database, twin)


@pytest.mark.parametrize(
    "name", ["", " \u200d ", "a" * 65, "a\x1b[31m", "a\u202eb", "a\0", "\ud800"]
)
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError, match="team name"):
        clean_name(name, "team name")


@pytest.mark.parametrize("name", ["李雷", "O'Brien & <sons>", "می\u200cخواهم", "Zoë"])
def test_names_in_any_script_are_kept(name):
    assert clean_name(name, "name") == name


@pytest.mark.parametrize(
    "email", ["ada", "a@b.org\r\nBcc: c@d.org", "a@b.org, c@d.org", "=?utf-8?q?a=0Ab?=@b.org"]
)
def test_only_one_plain_mail_address_is_taken(email):
    with pytest.raises(InputError, match="mail address"):
        clean_email(email)


def test_a_short_password_is_refused(database):
    with pytest.raises(InputError, match="this one has 7"):
        users.create_user(database, "bo", "1234567")


def test_no_secret_is_stored_as_it_is(database, ada):
    secrets = [PASSWORD, credentials.create_token(database, ada), logins.start_login(database, ada)]
    with database.read() as session:
        stored = repr([session.execute(select(*m.__table__.c)).all() for m in (User, Credential)])
    assert "scrypt" in stored
    assert not any(secret in stored for secret in secrets)


def test_a_login_lasts_until_logout_or_expiry(database, ada):
    first, second = (logins.log_in(database, "ada", PASSWORD, HERE) for _ in range(2))
    logins.log_out(database, first)
    assert logins.find_login(database, first) == ANONYMOUS
    assert logins.find_login(database, second) == ada
    expire(database, Credential)
    assert logins.find_login(database, second) == ANONYMOUS


def test_unknown_names_and_accounts_without_password_look_like_wrong_passwords(database, ada):
    users.create_user(database, "robot")
    for name in ("ada", "nobody", "robot"):
        with pytest.raises(InputError, match=r"^The name or the password is wrong\.$"):
            logins.log_in(database, name, "", HERE)


def test_guessing_is_stopped_without_locking_the_owner_out(database, ada):
    guesses = [outcome(logins.log_in, database, "ada", "guess", THERE) for _ in range(6)]
    assert guesses == ["invalid_input"] * 5 + ["over_quota"]
    with pytest.raises(QuotaError, match="15 minutes"):
        logins.log_in(database, "ADA", PASSWORD, THERE)
    assert outcome(logins.log_in, database, "ada", PASSWORD, HERE) == "done"
    expire(database, Attempt)
    assert outcome(logins.log_in, database, "ada", PASSWORD, THERE) == "done"


def test_guessing_from_many_addresses_is_stopped(database, ada):
    guesses = [outcome(logins.log_in, database, "ada", "no", f"192.0.2.{n}") for n in range(31)]
    assert guesses == ["invalid_input"] * 30 + ["over_quota"]


def test_guessing_at_many_accounts_is_stopped(database):
    guesses = [outcome(logins.log_in, database, f"user {n}", "no", HERE) for n in range(101)]
    assert guesses == ["invalid_input"] * 100 + ["over_quota"]


def test_simultaneous_guesses_do_not_slip_through(database, ada):
    with ThreadPoolExecutor(12) as pool:
        guesses = list(
            pool.map(lambda _: outcome(logins.log_in, database, "ada", "no", HERE), range(24))
        )
    assert 1 <= guesses.count("invalid_input") <= 5
    assert set(guesses) == {"invalid_input", "over_quota"}


def test_right_passwords_are_not_counted(database, ada):
    assert {outcome(logins.log_in, database, "ada", PASSWORD, HERE) for _ in range(7)} == {"done"}


def test_a_new_password_logs_other_browsers_out_and_keeps_tokens(database, ada):
    other, token = logins.start_login(database, ada), credentials.create_token(database, ada)
    with pytest.raises(InputError, match="current password"):
        logins.change_password(database, ada, "guess", "battery staple", HERE)
    this = logins.change_password(database, ada, PASSWORD, "battery staple", HERE)
    assert [logins.find_login(database, each) for each in (this, other)] == [ada, ANONYMOUS]
    assert credentials.authenticate_token(database, token) == ada
    assert outcome(logins.log_in, database, "ada", PASSWORD, HERE) == "invalid_input"
    assert outcome(logins.log_in, database, "ada", "battery staple", HERE) == "done"


def test_a_new_mail_address_needs_the_password(database, ada):
    assert outcome(logins.change_email, database, ada, "guess", "x@y.org", HERE) == "invalid_input"
    assert users.read_account(database, ada).email == "ada@example.org"
    logins.change_email(database, ada, PASSWORD, "x@y.org", HERE)
    assert users.read_account(database, ada).email == "x@y.org"


def test_only_its_owner_revokes_a_token(database, ada):
    secret = credentials.create_token(database, ada, "laptop")
    [token] = credentials.list_tokens(database, ada)
    with pytest.raises(NotFoundError):
        credentials.revoke_token(database, users.create_user(database, "bo"), token.id)
    assert credentials.authenticate_token(database, secret) == ada
    credentials.revoke_token(database, ada, token.id)
    with pytest.raises(UnauthenticatedError, match="revoked"):
        credentials.authenticate_token(database, secret)


def test_one_kind_of_secret_does_not_serve_as_another(database, ada):
    assert logins.find_login(database, credentials.create_token(database, ada)) == ANONYMOUS
    with pytest.raises(UnauthenticatedError):
        credentials.authenticate_token(database, logins.start_login(database, ada))


def test_only_another_administrator_changes_that_role(database, ada):
    root = users.create_user(database, "root", is_admin=True)
    token = credentials.create_token(database, ada)
    for viewer in (ada, root):
        with pytest.raises(ForbiddenError):
            users.set_admin(database, viewer, viewer.user_id, not viewer.is_admin)
    users.set_admin(database, root, ada.user_id, True)
    assert credentials.authenticate_token(database, token).is_admin
