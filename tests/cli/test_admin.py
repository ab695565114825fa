import re

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.errors import NotFoundError, UnauthenticatedError
from leaderboard.services.accounts.credentials import authenticate_token
from leaderboard.services.accounts.logins import find_login, log_in
from leaderboard.services.accounts.users import find_user
from tests.people import bare_benchmark, role_of

pytestmark = pytest.mark.usefixtures("database", "quick_hashes")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def password_in(result):
    return re.search(r"Password: (\S+)", result.stdout)[1]


def test_each_account_gets_a_password_of_its_own(database):
    ada, bo = (
        password_in(run("user", "add", "ada", "--admin")),
        password_in(run("user", "add", "bo")),
    )
    assert ada != bo
    assert find_login(database, log_in(database, "ada", ada, "here")).is_admin
    assert not find_login(database, log_in(database, "bo", bo, "here")).is_admin
    assert "already" in run("user", "add", "Bo", status=1).stderr


def test_people_given_the_same_team_share_it(database):
    bare_benchmark(database, sign_up="invitation", terms="Be kind.")
    for name, team in [("ada", "Owls"), ("bo", "owls")]:
        run("user", "add", name, "--join", "task", "--team", team)
    ada, bo = (role_of(database, find_user(database, name), "task") for name in ("ada", "bo"))
    assert ada == bo
    assert (ada.is_member, ada.is_organiser, ada.team_name) == (True, False, "Owls")


def test_an_existing_account_gains_a_role_and_keeps_its_password(database):
    password = password_in(run("user", "add", "ada"))
    again = run("user", "add", "ada", "--join", bare_benchmark(database), "--organiser")
    assert "has an account already" in again.stdout
    assert "Password" not in again.stdout
    ada = find_login(database, log_in(database, "ada", password, "here"))
    assert role_of(database, ada, "task").is_organiser


def test_a_refusal_leaves_no_account_behind(database):
    assert "no benchmark 'typo'" in run("user", "add", "ada", "--join", "typo", status=1).stderr
    assert "--join" in run("user", "add", "ada", "--team", "Owls", status=2).stderr
    with pytest.raises(NotFoundError):
        find_user(database, "ada")


def test_token_prints_nothing_else_and_reset_revokes_it(database):
    run("user", "add", "ada")
    printed = run("token", "ada").output
    assert re.fullmatch(r"\S+\n", printed)
    assert authenticate_token(database, printed.strip()).name == "ada"
    log_in(database, "ada", password_in(run("user", "reset", "ada")), "here")
    with pytest.raises(UnauthenticatedError):
        authenticate_token(database, printed.strip())
    assert run("token", "nobody", status=1).stdout == ""
