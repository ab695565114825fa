from datetime import timedelta

import pytest
from sqlalchemy import update

from leaderboard.errors import ForbiddenError, InputError, NotFoundError, UnauthenticatedError
from leaderboard.services.accounts import credentials, logins, resets, users
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.organisers.people import change_member, enrol_user
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Credential
from tests.people import PASSWORD, bare_benchmark, member_of, organiser_of

pytestmark = pytest.mark.usefixtures("quick_hashes")


@pytest.fixture
def olga(database):
    bare_benchmark(database, "other")
    return organiser_of(database, bare_benchmark(database, "task"))


@pytest.fixture
def ada(database, olga):
    return member_of(database, "task", "ada")


def link_for(database, issuer, viewer):
    return resets.hand_over_reset_link(database, issuer, viewer.user_id)[1]


def test_a_link_works_once_and_ends_all_that_came_before(database, olga, ada):
    old_login, token = logins.start_login(database, ada), credentials.create_token(database, ada)
    link = link_for(database, olga, ada)
    with pytest.raises(InputError):
        resets.reset_password(database, link, "short", "")
    assert logins.find_login(database, resets.reset_password(database, link, PASSWORD, "")) == ada
    assert logins.find_login(database, logins.log_in(database, "ada", PASSWORD, "here")) == ada
    assert logins.find_login(database, old_login) == ANONYMOUS
    with pytest.raises(UnauthenticatedError):
        credentials.authenticate_token(database, token)
    with pytest.raises(NotFoundError, match="used already"):
        resets.reset_password(database, link, "something else", "")


def test_a_link_is_replaced_by_the_next_and_expires(database, olga, ada):
    first, second = link_for(database, olga, ada), link_for(database, olga, ada)
    with pytest.raises(NotFoundError):
        resets.read_reset_link(database, first)
    assert resets.read_reset_link(database, second).name == "ada"
    with database.write() as session:
        session.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))
    with pytest.raises(NotFoundError):
        resets.read_reset_link(database, second)


# Each gives Ada something that Olga lacks, or ends Olga's say over Ada.
OUT_OF_REACH = {
    "administrator": lambda db, olga, ada: users.set_admin(db, LOCAL_ADMIN, ada.user_id, True),
    "member elsewhere": lambda db, olga, ada: join_benchmark(db, ada, benchmark="other"),
    "organiser elsewhere": lambda db, olga, ada: enrol_user(
        db, LOCAL_ADMIN, "other", "ada", organiser=True
    ),
    "fellow organiser": lambda db, olga, ada: change_member(
        db, olga, "task", ada.user_id, "appoint", ""
    ),
    "removed": lambda db, olga, ada: change_member(db, olga, "task", ada.user_id, "remove", ""),
    "issuer dismissed": lambda db, olga, ada: change_member(
        db, LOCAL_ADMIN, "task", olga.user_id, "dismiss", ""
    ),
}


@pytest.mark.parametrize("change", OUT_OF_REACH)
def test_an_organiser_gains_nothing_by_a_link_old_or_new(database, olga, ada, change):
    made_before = link_for(database, olga, ada)
    OUT_OF_REACH[change](database, olga, ada)
    with pytest.raises(ForbiddenError):
        link_for(database, olga, ada)
    with pytest.raises(NotFoundError):
        resets.reset_password(database, made_before, PASSWORD, "")


def test_an_organiser_cannot_conscript_someone_to_reset_them(database, olga):
    stranger = users.create_user(database, "stranger")
    with pytest.raises(ForbiddenError):
        enrol_user(database, olga, "task", "stranger")
    for change in ("admit", "appoint"):
        with pytest.raises(NotFoundError):
            change_member(database, olga, "task", stranger.user_id, change, "")
    with pytest.raises(ForbiddenError):
        link_for(database, olga, stranger)


def test_participants_reset_nobody_and_administrators_everybody_else(database, olga, ada):
    root = users.create_user(database, "root", is_admin=True)
    for issuer, target in [(ada, member_of(database, "task", "bo")), (ada, ada), (root, root)]:
        with pytest.raises(ForbiddenError):
            link_for(database, issuer, target)
    assert resets.read_reset_link(database, link_for(database, root, olga)).name == "olga"


def test_a_reset_does_not_keep_an_address_that_an_intruder_left(database, olga, ada):
    resets.reset_password(database, link_for(database, olga, ada), PASSWORD, "olga@example.org")
    resets.reset_password(database, link_for(database, olga, ada), PASSWORD, "")
    assert users.read_account(database, ada).email is None
