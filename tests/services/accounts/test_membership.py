from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from leaderboard.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    NotFoundError,
    UnauthenticatedError,
)
from leaderboard.services.accounts import membership
from leaderboard.services.accounts.membership import join_benchmark, read_offer
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import ANONYMOUS, Role
from leaderboard.services.organisers import people
from leaderboard.storage.models.benchmarks import AuditEvent
from leaderboard.storage.models.people import Team
from tests.people import bare_benchmark, member_of, organiser_of, role_of


def team_link(database, viewer):
    return membership.read_team(database, viewer, "task").invitation


def benchmark_link(database, organiser):
    people.renew_benchmark_invitation(database, organiser, "task")
    return people.list_people(database, organiser, "task").invitation


def team_names(database):
    with database.read() as session:
        return sorted(session.scalars(select(Team.name)))


def test_someone_alone_is_a_team_of_one_even_if_their_name_is_taken(database):
    bare_benchmark(database)
    member_of(database, "task", "bo", team="Ada")
    assert role_of(database, member_of(database, "task", "ada"), "task").team_name == "ada 2"


def test_a_team_is_never_joined_by_its_name(database):
    member_of(database, bare_benchmark(database), "ada", team="Owls")
    with pytest.raises(ConflictError, match="invitation link"):
        member_of(database, "task", "bo", team="owls")


def test_joining_needs_an_account_and_the_terms(database):
    olga = organiser_of(database, bare_benchmark(database, terms="Be *kind*."))
    ada = create_user(database, "ada")
    with pytest.raises(UnauthenticatedError):
        join_benchmark(database, ANONYMOUS, benchmark="task", accepts_terms=True)
    for way in ({"benchmark": "task"}, {"invitation": team_link(database, olga)}):
        with pytest.raises(InputError, match="terms"):
            join_benchmark(database, ada, **way)
    assert join_benchmark(database, ada, benchmark="task", accepts_terms=True).is_member
    assert people.read_member(database, olga, "task", ada.user_id).terms_accepted_at is not None


def test_with_approval_only_an_organiser_lets_someone_in(database):
    olga = organiser_of(database, bare_benchmark(database, sign_up="approval"))
    ada, bo = member_of(database, "task", "ada"), create_user(database, "bo")
    assert role_of(database, ada, "task") == Role(is_pending=True)
    with pytest.raises(ForbiddenError):
        people.change_member(database, ada, "task", ada.user_id, "admit", "")
    with pytest.raises(ForbiddenError):
        team_link(database, ada)
    people.change_member(database, olga, "task", ada.user_id, "admit", "known to us")
    assert join_benchmark(database, bo, invitation=team_link(database, ada)).is_pending
    assert (
        join_benchmark(database, bo, invitation=benchmark_link(database, olga)).team_name == "ada"
    )
    with database.read() as session:
        event = session.scalars(select(AuditEvent).filter_by(action="admit")).one()
    assert (event.actor, event.reason) == ("olga", "known to us")


def test_by_invitation_nothing_else_lets_someone_in(database):
    bare_benchmark(database, sign_up="invitation", visibility="members")
    olga, ada = organiser_of(database, "task"), create_user(database, "ada")
    for attempt in (read_offer, join_benchmark):
        with pytest.raises(ForbiddenError, match="by invitation"):
            attempt(database, ada, benchmark="task")
    old, new = benchmark_link(database, olga), benchmark_link(database, olga)
    with pytest.raises(NotFoundError, match="replaced"):
        join_benchmark(database, ada, invitation=old)
    assert read_offer(database, ANONYMOUS, invitation=new).title == "Task"
    assert join_benchmark(database, ada, invitation=new, team_name="Owls").team_name == "Owls"


def test_a_person_has_one_team(database):
    ada = member_of(database, bare_benchmark(database), "ada", team="Owls")
    bo = member_of(database, "task", "bo", team="Larks")
    with pytest.raises(ConflictError, match="one team"):
        join_benchmark(database, bo, benchmark="task", team_name="Wrens")
    assert join_benchmark(database, bo, invitation=team_link(database, ada)).team_name == "Owls"
    assert team_names(database) == ["Owls"]


def test_simultaneous_joins_make_one_team(database):
    bare_benchmark(database)
    ada = create_user(database, "ada")
    with ThreadPoolExecutor(8) as pool:
        roles = set(pool.map(lambda _: join_benchmark(database, ada, benchmark="task"), range(8)))
    assert len(roles) == 1
    assert team_names(database) == ["ada"]


def test_whoever_leaves_cannot_come_back_by_the_old_link(database):
    ada, bo = member_of(database, bare_benchmark(database), "ada"), create_user(database, "bo")
    link = team_link(database, ada)
    join_benchmark(database, bo, invitation=link)
    membership.leave_team(database, bo, "task")
    assert role_of(database, bo, "task").team_name == "bo"
    with pytest.raises(NotFoundError):
        join_benchmark(database, bo, invitation=link)


def test_someone_removed_stays_out_until_admitted_to_their_old_team(database):
    olga = organiser_of(database, bare_benchmark(database))
    ada = member_of(database, "task", "ada", team="Owls")
    people.change_member(database, olga, "task", ada.user_id, "remove", "two accounts")
    assert role_of(database, ada, "task") == Role()
    for way in ({"benchmark": "task"}, {"invitation": benchmark_link(database, olga)}):
        with pytest.raises(ForbiddenError, match="removed"):
            join_benchmark(database, ada, **way)
    people.change_member(database, olga, "task", ada.user_id, "admit", "")
    assert role_of(database, ada, "task").team_name == "Owls"


def test_organisers_are_appointed_per_benchmark_and_not_by_themselves(database):
    olga = organiser_of(database, bare_benchmark(database))
    ada = member_of(database, "task", "ada")
    join_benchmark(database, ada, benchmark=bare_benchmark(database, "other"))
    with pytest.raises(ForbiddenError):
        people.change_member(database, olga, "other", ada.user_id, "appoint", "")
    with pytest.raises(ForbiddenError, match="your own"):
        people.change_member(database, olga, "task", olga.user_id, "dismiss", "")
    people.change_member(database, olga, "task", ada.user_id, "appoint", "")
    assert [role_of(database, ada, name).is_organiser for name in ("task", "other")] == [
        True,
        False,
    ]
