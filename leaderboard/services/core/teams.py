"""Teams. A person has one per benchmark, and stays in it once it has submitted."""

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, NotFoundError, suggest
from leaderboard.services.core.names import clean_name, name_key, numbered
from leaderboard.storage.models.benchmarks import Benchmark
from leaderboard.storage.models.people import Invitation, Membership, Team, new_secret
from leaderboard.storage.models.submissions import System


def lock_people(session: Session, benchmark_id: int) -> None:
    """Changes to a benchmark's people take turns, so that what was checked still holds."""
    # The weaker of PostgreSQL's locks, which lets rows that refer to the benchmark be written.
    session.execute(select(Benchmark.id).filter_by(id=benchmark_id).with_for_update(key_share=True))


def team_named(session: Session, benchmark_id: int, name: str) -> Team | None:
    return session.scalar(
        select(Team).filter_by(benchmark_id=benchmark_id, name_key=name_key(name))
    )


def find_team(session: Session, benchmark_id: int, name: str) -> Team:
    team = team_named(session, benchmark_id, name)
    if team is None:
        names = session.scalars(select(Team.name).filter_by(benchmark_id=benchmark_id))
        raise NotFoundError(f"There is no team {name!r}. {suggest(name, sorted(names))}")
    return team


def free_name(session: Session, benchmark_id: int, name: str, own: Team | None = None) -> str:
    """`name` cleaned, unless a team other than `own` has it."""
    name = clean_name(name, "team name")
    if team_named(session, benchmark_id, name) not in (None, own):
        raise ConflictError(
            f"There is a team {name!r} already. Choose another name, "
            "or ask its members for their invitation link."
        )
    return name


def add_team(session: Session, benchmark_id: int, name: str) -> Team:
    team = Team(benchmark_id=benchmark_id, name=name, name_key=name_key(name))
    session.add(team)
    session.flush()
    session.add(Invitation(benchmark_id=benchmark_id, team_id=team.id))
    return team


def add_team_of_one(session: Session, benchmark_id: int, user_name: str) -> Team:
    return add_team(session, benchmark_id, unused_name(session, benchmark_id, user_name))


def unused_name(session: Session, benchmark_id: int, wanted: str) -> str:
    """With a number if another team has taken it."""
    return next(n for n in numbered(wanted) if team_named(session, benchmark_id, n) is None)


def has_submitted(session: Session, team: Team) -> bool:
    return bool(session.scalar(select(exists().where(System.team_id == team.id))))


def change_team(session: Session, membership: Membership, new: Team) -> None:
    old = session.get_one(Team, membership.team_id, with_for_update=True)
    if old is new:
        return
    if has_submitted(session, old):
        # Moving on would buy a second quota, and carry one team's feedback to another.
        raise ConflictError(
            f"{membership.user.name} is in the team {old.name!r}, which has submitted, "
            "so its members stay. Others can still join it by its invitation link."
        )
    membership.team = new
    settle_after_leaving(session, old)


def settle_after_leaving(session: Session, team: Team) -> None:
    """Whoever left knows the team's link, so it gets a new one. With nothing left, it goes."""
    session.flush()
    has_members = session.scalar(select(exists().where(Membership.team_id == team.id)))
    if has_members or has_submitted(session, team):
        renew_invitation(session, team.benchmark_id, team.id)
    else:
        session.execute(delete(Invitation).filter_by(team_id=team.id))
        session.delete(team)


def find_invitation(session: Session, benchmark_id: int, team_id: int | None) -> Invitation | None:
    """A team's invitation or, for None, the benchmark's own."""
    return session.scalar(select(Invitation).filter_by(benchmark_id=benchmark_id, team_id=team_id))


def renew_invitation(session: Session, benchmark_id: int, team_id: int | None) -> None:
    """The old link stops working."""
    invitation = find_invitation(session, benchmark_id, team_id)
    if invitation is None:
        session.add(Invitation(benchmark_id=benchmark_id, team_id=team_id))
    else:
        invitation.secret = new_secret()


def invitation_of(session: Session, team: Team) -> str:
    return session.scalars(select(Invitation.secret).filter_by(team_id=team.id)).one()
