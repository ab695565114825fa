"""Deleting an account. Its results stay, and its name goes from all that the site wrote."""

import re
from collections.abc import Callable, Iterable
from copy import deepcopy

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, InputError
from leaderboard.services.accounts.logins import prove_owner
from leaderboard.services.accounts.users import DELETED_USER, require_named
from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core import teams
from leaderboard.services.core.access import Viewer, find_membership, require_admin, require_user
from leaderboard.services.core.audit import record_event
from leaderboard.services.core.names import name_key
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import AuditEvent, Benchmark, FrozenBoard, Split
from leaderboard.storage.models.people import Credential, Membership, Team, User
from leaderboard.storage.models.submissions import System, Variant

# The actions whose detail names a person or their team, and nothing else.
_ABOUT_PEOPLE = {
    "admit", "appoint", "decline", "dismiss", "enrol", "remove", "rename team", "reset password",
}  # fmt: skip


def delete_own_account(
    database: Database, viewer: Viewer, name: str, password: str, ip: str
) -> None:
    """`name` is typed to show that it is meant."""
    user_id = require_user(viewer)
    prove_owner(database, viewer, password, ip)
    if name_key(name) != name_key(viewer.name):
        raise InputError(f"To delete the account, type its name: {viewer.name}.")
    with database.write() as session:
        administrators = session.scalars(select(User.id).filter_by(is_admin=True).with_for_update())
        if list(administrators) == [user_id]:
            raise ConflictError("You are the only administrator. Appoint another first.")
        changed = _delete(session, Viewer(None, DELETED_USER), session.get_one(User, user_id))
    refresh_boards(database, changed)


def delete_user(database: Database, viewer: Viewer, name: str) -> None:
    require_admin(viewer)
    with database.write() as session:
        changed = _delete(session, viewer, require_named(session, name))
    refresh_boards(database, changed)


def _delete(session: Session, viewer: Viewer, user: User) -> list[int]:
    """Returns the splits whose boards are to be made again."""
    splits: list[Split] = []
    # An administrator acts in benchmarks without joining them.
    is_touched = or_(
        Benchmark.id.in_(select(Membership.benchmark_id).filter_by(user_id=user.id)),
        Benchmark.id.in_(select(AuditEvent.benchmark_id).filter_by(actor=user.name)),
    )
    touched = select(Benchmark).where(is_touched).order_by(Benchmark.id)
    for benchmark in session.scalars(touched).all():
        teams.lock_people(session, benchmark.id)
        if _leave(session, benchmark, user):
            splits += benchmark.splits
        detail = "Deleted an account, and took its name out of this log."
        record_event(session, viewer, benchmark.id, "delete account", detail=detail)
    is_theirs = (Credential.user_id == user.id) | (Credential.issuer_id == user.id)
    session.execute(delete(Credential).where(is_theirs))
    session.delete(user)
    return mark_changed(session, splits)


def _leave(session: Session, benchmark: Benchmark, user: User) -> bool:
    """Returns whether their team was renamed."""
    gone = dict.fromkeys(filter(None, (user.name, user.email)), DELETED_USER)
    membership = find_membership(session, user.id, benchmark.id)
    if membership is None:
        _rewrite_log(session, benchmark, user, gone)
        return False
    team, mention = membership.team, re.compile(_as_word(user.name), re.IGNORECASE)
    if is_named_after := bool(mention.search(team.name)):
        new = teams.unused_name(session, benchmark.id, f"Team {team.id}")
        gone |= {team.name: new, f"{user.name} (team {team.name})": f"{DELETED_USER} (team {new})"}
        team.name, team.name_key = new, name_key(new)
    _rewrite_log(session, benchmark, user, gone)
    _rewrite_frozen(session, team, mention)

    session.delete(membership)
    teams.settle_after_leaving(session, team)
    return is_named_after


def _rewrite_log(session: Session, benchmark: Benchmark, user: User, gone: dict[str, str]) -> None:
    """Someone named like a rival team, a phase or a dataset must not take that out of the log."""
    members = select(User.name).join(Membership).filter_by(benchmark_id=benchmark.id)
    people = set(session.scalars(members)) - {user.name}
    team_names = set(session.scalars(select(Team.name).filter_by(benchmark_id=benchmark.id)))
    things = {benchmark.name, *(each.name for each in benchmark.splits)}
    things |= {each.name for each in benchmark.phases} | {each.name for each in benchmark.datasets}
    unmistakable = {name for name in team_names if name_key(name) != user.name_key}
    of_people = _replacer(gone, people | unmistakable | {f"team {name}" for name in team_names})
    of_things = _replacer(gone, people | team_names | things)
    for event in session.scalars(select(AuditEvent).filter_by(benchmark_id=benchmark.id)):
        without_name = of_people if event.action in _ABOUT_PEOPLE else of_things
        event.detail, event.reason = without_name(event.detail), without_name(event.reason)
        if event.actor == user.name:
            event.actor = DELETED_USER


def _rewrite_frozen(session: Session, team: Team, mention: re.Pattern[str]) -> None:
    """Its rows are found by id, as the team may have had another name when they were frozen."""
    its_rows = set(session.scalars(select(Variant.id).join(System).filter_by(team_id=team.id)))
    for frozen in session.scalars(select(FrozenBoard).filter_by(benchmark_id=team.benchmark_id)):
        board = deepcopy(frozen.board)
        renamed = {
            row["team"]: team.name
            for row in board["rows"]
            if its_rows.intersection(row.get("row_ids", {}).values() or [row["id"]])
            if mention.search(row["team"] or "")
        }
        others = {row["team"] for row in board["rows"] if row["team"]} - renamed.keys()
        without_name = _replacer(renamed, others)
        for row in board["rows"]:
            if row["team"] in renamed:
                row["team"], row["name"] = team.name, without_name(row["name"])
        board["notices"] = [without_name(notice) for notice in board["notices"]]
        frozen.board = board


def _replacer(replacements: dict[str, str], kept: Iterable[str]) -> Callable[[str], str]:
    """Replaces whole names, longest first, so that "Ada" leaves a kept "Ada King" alone."""
    table: dict[str, str | None] = {name.lower(): new for name, new in replacements.items()}
    table |= {name.lower(): None for name in kept}
    names = sorted(filter(None, {*replacements, *kept}), key=len, reverse=True)
    pattern = re.compile("|".join(map(_as_word, names)) or "(?!)", re.IGNORECASE)
    return lambda text: pattern.sub(lambda found: table.get(found[0].lower()) or found[0], text)


def _as_word(name: str) -> str:
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
