"""People, and benchmarks that have nothing but people, for the tests of accounts and teams."""

from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import LOCAL_ADMIN, role_in
from leaderboard.services.organisers.people import enrol_user
from leaderboard.storage.models.benchmarks import Benchmark

PASSWORD = "correct horse"


def bare_benchmark(database, name="task", **columns):
    with database.write() as session:
        session.add(Benchmark(name=name, title=name.title(), **columns))
    return name


def organiser_of(database, benchmark, name="olga"):
    viewer = create_user(database, name)
    enrol_user(database, LOCAL_ADMIN, benchmark, name, organiser=True)
    return viewer


def member_of(database, benchmark, name, team=""):
    viewer = create_user(database, name)
    join_benchmark(database, viewer, benchmark=benchmark, team_name=team, accepts_terms=True)
    return viewer


def role_of(database, viewer, benchmark):
    with database.read() as session:
        return role_in(session, viewer, session.query(Benchmark).filter_by(name=benchmark).one().id)
