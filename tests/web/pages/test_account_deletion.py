"""Deleting an account: the results stay, and the name is left nowhere."""

import io
import zipfile

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from leaderboard.cli import main
from leaderboard.errors import UnauthenticatedError
from leaderboard.services.accounts.credentials import authenticate_token, create_token
from leaderboard.services.accounts.deletion import delete_user
from leaderboard.services.accounts.membership import join_benchmark, read_team, rename_team
from leaderboard.services.accounts.resets import hand_over_reset_link
from leaderboard.services.accounts.users import create_user
from leaderboard.services.boards.frozen import freeze_board, read_frozen
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.audit import read_log
from leaderboard.services.organisers.actions import extend_phase
from leaderboard.services.organisers.export import export_benchmark
from leaderboard.services.organisers.people import enrol_user
from leaderboard.storage.models.base import Base
from tests.hosting import EVALUATION
from tests.people import PASSWORD, member_of


def everything_stored(database):
    with database.read() as session:
        tables = Base.metadata.sorted_tables
        return repr([session.execute(select(table)).all() for table in tables]).lower()


@pytest.mark.parametrize("later_name", [None, "Owls", "ZULEIKA's lab"])
def test_results_stay_and_the_name_is_nowhere(cup, later_name):
    database = cup.database
    zuleika = create_user(database, "Zuleika", email="z.dobson@example.org")
    enrol_user(database, LOCAL_ADMIN, "cup", "Zuleika")
    token = create_token(database, zuleika)
    cup.submit(zuleika, "bert", wrong=range(5))
    cup.submit(cup.ann, "svm", wrong=range(20))
    reason = "zuleika asked, from z.dobson@example.org"
    extend_phase(database, cup.olga, "cup", "evaluation", "Zuleika", extra_files=1, reason=reason)
    freeze_board(database, cup.olga, EVALUATION, "final", "For the paper")
    if later_name:
        rename_team(database, zuleika, "cup", later_name)
    assert "zuleika" in everything_stored(database)

    assert CliRunner().invoke(main, ["user", "delete", "zuleika"]).exit_code == 0

    export_benchmark(database, LOCAL_ADMIN, "cup", out := io.BytesIO(), "Check")
    with zipfile.ZipFile(out) as archive:
        exported = repr([(name, archive.read(name)) for name in archive.namelist()]).lower()
    for trace in ("zuleika", "dobson"):
        assert trace not in everything_stored(database) + exported
    assert cup.ranks() == {"bert": 1, "svm": 2}
    frozen = read_frozen(database, LOCAL_ADMIN, "cup", "final").board["rows"]
    teams = {row["name"]: (row["team"], row["rank"]) for row in frozen}
    assert teams["bert"] == ("Owls" if later_name == "Owls" else "Team 4", 1)
    assert teams["svm"] == ("Ants", 2)
    with pytest.raises(UnauthenticatedError):
        authenticate_token(database, token)


@pytest.mark.parametrize("name", ["Ants", "evaluation"])
def test_a_namesake_takes_nothing_of_others_along(cup, name):
    database = cup.database
    cup.submit(cup.ann, "svm")
    extend_phase(database, cup.olga, "cup", "evaluation", "Ants", extra_files=1, reason="Why not")
    freeze_board(database, cup.olga, EVALUATION, "final", "For the paper")
    before = read_log(database, LOCAL_ADMIN, "cup"), read_frozen(database, cup.olga, "cup", "final")
    member_of(database, "cup", name)
    delete_user(database, LOCAL_ADMIN, name)
    assert read_log(database, LOCAL_ADMIN, "cup").events[1:] == before[0].events
    assert read_frozen(database, cup.olga, "cup", "final") == before[1]
    assert read_team(database, cup.ann, "cup").name == "Ants"


def test_an_organiser_leaves_their_acts_but_not_their_name(cup):
    hand_over_reset_link(cup.database, cup.olga, cup.ann.user_id)
    delete_user(cup.database, LOCAL_ADMIN, "olga")
    event = read_log(cup.database, LOCAL_ADMIN, "cup").events[1]
    assert (event.actor, event.action) == ("deleted user", "reset password")
    assert "olga" not in everything_stored(cup.database)


def test_the_page_asks_for_name_and_password_and_the_team_goes_on(cup, client_for):
    ada = create_user(cup.database, "ada", PASSWORD)
    invitation = read_team(cup.database, cup.ann, "cup").invitation
    join_benchmark(cup.database, ada, invitation=invitation, accepts_terms=True)
    browser = client_for(ada)
    tries = (("ada", "a guess"), ("ann", PASSWORD), ("Ada", PASSWORD))
    sent = [browser.post("/account/delete", data={"name": n, "password": p}) for n, p in tries]
    assert [each.status_code for each in sent] == [422, 422, 303]
    assert browser.get("/account").status_code == 303
    team = read_team(cup.database, cup.ann, "cup")
    assert (team.name, [each.name for each in team.members]) == ("Ants", ["ann"])
    assert team.invitation != invitation


def test_the_only_administrator_stays(database, client_for):
    chair = client_for(create_user(database, "chair", PASSWORD, is_admin=True))
    form = {"name": "chair", "password": PASSWORD}
    assert chair.post("/account/delete", data=form).status_code == 409
