"""Who is asking, and the one policy on what they may see. Every service asks it first.

Any statistic of a split leaks its labels, so what is sealed is sealed whole: no score, interval,
verdict, order or marker.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeVar, cast, get_args

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload, selectinload

from leaderboard.errors import ForbiddenError, NotFoundError, UnauthenticatedError, suggest
from leaderboard.services.core.cache import digest
from leaderboard.services.core.phases import phases_of, unreleased_up_to, write_time
from leaderboard.storage.models.base import now
from leaderboard.storage.models.benchmarks import Benchmark, Dataset, Download, Phase, Split
from leaderboard.storage.models.people import Membership, User
from leaderboard.storage.models.submissions import StoredBoard, Submission, System


@dataclass(frozen=True)
class Viewer:
    user_id: int | None
    name: str
    is_admin: bool = False


ANONYMOUS = Viewer(None, "anonymous")
# Whoever can open the database is an administrator, with or without an account.
LOCAL_ADMIN = Viewer(None, "command line", is_admin=True)


@dataclass(frozen=True)
class Role:
    """An administrator is an organiser of everything, and an organiser is a member."""

    is_organiser: bool = False
    is_member: bool = False
    team_id: int | None = None
    team_name: str | None = None
    is_pending: bool = False  # Asked to join, and waits for approval.
    has_accepted_terms: bool = False  # As they stand now.
    is_declined: bool = False

    def is_in(self, team_id: int | None) -> bool:
        return team_id is not None and team_id == self.team_id

    def answers_for(self, team_id: int | None) -> bool:
        return self.is_organiser or self.is_in(team_id)


def role_in(session: Session, viewer: Viewer, benchmark_id: int) -> Role:
    membership = find_membership(session, viewer.user_id, benchmark_id)
    if membership is not None and membership.status == "active":
        is_organiser = viewer.is_admin or membership.is_organiser
        team, has_accepted = membership.team, membership.terms_accepted_at is not None
        return Role(is_organiser, True, team.id, team.name, has_accepted_terms=has_accepted)
    if viewer.is_admin:
        return Role(is_organiser=True, is_member=True)
    status = membership.status if membership else None
    return Role(is_pending=status == "pending", is_declined=status == "declined")


def find_membership(session: Session, user_id: int | None, benchmark_id: int) -> Membership | None:
    if user_id is None:
        return None
    return session.scalar(
        select(Membership)
        .filter_by(user_id=user_id, benchmark_id=benchmark_id)
        .options(joinedload(Membership.team))
    )


def require_user(viewer: Viewer) -> int:
    """The id of the viewer's account."""
    if viewer.user_id is None:
        raise UnauthenticatedError("Log in first, or send an API token.")
    return viewer.user_id


def require_organiser(session: Session, viewer: Viewer, benchmark_id: int) -> None:
    if not role_in(session, viewer, benchmark_id).is_organiser:
        require_user(viewer)
        raise ForbiddenError("Only an organiser of this benchmark may do that.")


def needs_confirmation(session: Session, viewer: Viewer, benchmark: Benchmark) -> bool:
    """Whether the benchmark asks for a confirmed mail address that this viewer lacks."""
    return (
        benchmark.require_confirmed_email
        and not role_in(session, viewer, benchmark.id).is_organiser
        and not (viewer.user_id and session.get_one(User, viewer.user_id).confirmed_email)
    )


def require_confirmed(session: Session, viewer: Viewer, benchmark: Benchmark) -> None:
    if needs_confirmation(session, viewer, benchmark):
        raise ForbiddenError(
            f"Taking part in {benchmark.name} needs a confirmed mail address. "
            "Confirm yours on your account page."
        )


def require_admin(viewer: Viewer) -> None:
    if not viewer.is_admin:
        require_user(viewer)
        raise ForbiddenError("Only an administrator of this site may do that.")


Feedback = Literal["none", "ladder", "own", "board"]
LEVELS: tuple[Feedback, ...] = get_args(Feedback)  # The strictest first.


@dataclass(frozen=True)
class Mask:
    """Stands between a viewer and the names of all teams but their own."""

    salt: str
    own_team: int | None


class SealedError(ForbiddenError):
    code = "sealed"


@dataclass(frozen=True)
class Access:
    """What one viewer may see of one benchmark, for the length of a transaction."""

    session: Session
    viewer: Viewer
    benchmark: Benchmark
    role: Role
    at: datetime = field(default_factory=now)
    _boards: dict[tuple[int, int], dict[int, bool]] = field(default_factory=dict)

    def dataset(self, name: str | None) -> Dataset:
        if name is None:
            return self.benchmark.datasets[0]
        return find_named(self.benchmark.datasets, name, self.benchmark.name, "dataset")

    def phase(self, name: str) -> Phase:
        return find_named(self.benchmark.phases, name, self.benchmark.name, "phase")

    def load_splits(self) -> None:
        """Those of all datasets at once, for a caller that would ask for each dataset's in turn."""
        ours = select(Dataset).where(Dataset.id.in_(each.id for each in self.benchmark.datasets))
        with_gold = selectinload(Dataset.splits).selectinload(Split.versions)
        self.session.scalars(ours.options(with_gold)).all()

    def owns(self, system: System) -> bool:
        return self.role.is_in(system.team_id)

    def answers_for(self, system: System) -> bool:
        """Whether the viewer may see the system's files and act in its name."""
        return self.role.answers_for(system.team_id)

    def sees_gold(self, split: Split) -> bool:
        return self._is_among(split.gold_access)

    def sees_download(self, download: Download) -> bool:
        opened = download.phase is None or self.phase(download.phase).opens_at <= self.at
        return self.role.is_organiser or (opened and self._is_among(download.access))

    def feedback(self, split: Split, phase: Phase | None, part: str | None = None) -> Feedback:
        """How much the viewer may see of one board."""
        if self.role.is_organiser or not self.benchmark.phases:
            return "board"
        if phase is None:
            # Perhaps a test split whose phase is yet to be declared: open only if its gold is.
            return "board" if self.sees_gold(split) and not phases_of(split) else "none"
        unreleased = unreleased_up_to(split, phase)
        if self.at < phase.opens_at or (part == "private" and unreleased):
            return "none"
        levels = [cast(Feedback, sealing.feedback) for sealing in unreleased]
        level: Feedback = min(levels, key=LEVELS.index, default="board")
        return "none" if level != "board" and not self.role.is_member else level

    def mask(self, split: Split, phase: Phase | None) -> Mask | None:
        """For a board that has pseudonyms. Each phase has its own, as a release tells them."""
        sealing = unreleased_up_to(split, phase) if phase and not self.role.is_organiser else []
        first = next((each for each in sealing if each.anonymous), None)
        return Mask(digest(first.salt, first.id), self.role.team_id) if first else None

    def sees_score(self, submission: Submission, part: str | None = None) -> bool:
        split, system = submission.split, submission.variant.system
        if self.role.is_organiser:
            return True
        if self.owns(system):
            level = self.feedback(split, submission.phase, part)
            if level in ("own", "board") or (level == "ladder" and submission.climbed):
                return True
        if system.hidden or submission.hidden or submission.withdrawn_at:
            return False
        # A file's name, note, link or number may each tell who sent it, so only its row is shown.
        if not system.baseline and self.mask(split, submission.phase):
            return False
        # A baseline stands on the boards of all phases.
        phases: list[Phase | None] = [*phases_of(split)] if system.baseline else []
        return any(
            self.feedback(split, phase, part) == "board" and self.counts(submission, phase)
            for phase in phases or [submission.phase]
        )

    def sees_submission(self, submission: Submission) -> bool:
        """Whether the viewer may know that it exists, and what was said about it."""
        return self.answers_for(submission.variant.system) or self.sees_score(submission)

    def sealed(self, split: Split, phase: Phase | None, part: str | None) -> SealedError:
        """The refusal for a board whose feedback is too strict."""
        if phase is None:
            return SealedError(f"Only organisers see the results on the split {split.name}.")
        if self.at < phase.opens_at:
            opens = write_time(phase.opens_at, phase.zone)
            return SealedError(f"This board is sealed: the phase {phase.name} opens at {opens}.")
        awaited = [
            each.name
            for each in unreleased_up_to(split, phase)
            if part == "private" or each.feedback != "board"
        ]
        return SealedError(
            f"This board is sealed until the organisers release the phase {' and '.join(awaited)}."
        )

    def _is_among(self, audience: str) -> bool:
        if audience == "everyone":
            return True
        return self.role.is_member if audience == "members" else self.role.is_organiser

    def counts(self, submission: Submission, phase: Phase | None) -> bool:
        """Whether its row is on the board. A team's other rows are its own business."""
        if phase is None or phase.counts == "all":
            return True
        rows = self._rows_on(submission.split_id, phase)
        return submission.curve is None and submission.variant_id in rows

    def stands(self, submission: Submission, phase: Phase) -> bool:
        """Whether its row is on the board for its team, and not only as a contrastive system."""
        rows = self._rows_on(submission.split_id, phase)
        return self.counts(submission, phase) and not rows.get(submission.variant_id)

    def _rows_on(self, split_id: int, phase: Phase) -> dict[int, bool]:
        """Each with whether it is contrastive."""
        if (split_id, phase.id) not in self._boards:
            query = select(StoredBoard.row_ids, StoredBoard.contrastive_ids)
            query = query.filter_by(split_id=split_id, phase_id=phase.id).limit(1)
            ids, contrastive = self.session.execute(query).first() or ((), ())
            rows = dict.fromkeys(ids, False) | dict.fromkeys(contrastive or (), True)
            self._boards[split_id, phase.id] = rows
        return self._boards[split_id, phase.id]


Named = TypeVar("Named", Dataset, Split, Phase, Download)


def find_named(choices: Sequence[Named], name: str, owner: str, what: str) -> Named:
    by_name = {each.name: each for each in choices}
    if name not in by_name:
        raise NotFoundError(f"{owner} has no {what} {name!r}. {suggest(name, by_name)}")
    return by_name[name]


def find_benchmark(session: Session, name: str) -> Benchmark | None:
    """Whoever asks. To show anything of it, use `open_benchmark`."""
    # A session forgets what nobody holds, and would load its datasets and phases again.
    found = session.info["benchmark"] = session.scalar(select(Benchmark).filter_by(name=name))
    return found


def open_benchmark(session: Session, viewer: Viewer, name: str) -> Access:
    benchmark = find_benchmark(session, name)
    if benchmark is None:
        known = [access.benchmark.name for access in open_benchmarks(session, viewer)]
        raise NotFoundError(f"There is no benchmark {name!r}. {suggest(name, known)}")
    if access := find_access(session, viewer, benchmark):
        return access
    if viewer.user_id is None:
        raise UnauthenticatedError(f"{name} is for its members only. Log in, or send an API token.")
    raise ForbiddenError(f"{name} is for its members only. Ask an organiser how to join.")


def open_benchmarks(session: Session, viewer: Viewer) -> list[Access]:
    benchmarks = session.scalars(select(Benchmark).order_by(Benchmark.id)).all()
    return [access for each in benchmarks if (access := find_access(session, viewer, each))]


def find_access(session: Session, viewer: Viewer, benchmark: Benchmark) -> Access | None:
    role = role_in(session, viewer, benchmark.id)
    if benchmark.visibility != "public" and not role.is_member:
        return None
    return Access(session, viewer, benchmark, role)


def open_as_organiser(session: Session, viewer: Viewer, benchmark: str) -> Access:
    access = open_benchmark(session, viewer, benchmark)
    require_organiser(session, viewer, access.benchmark.id)
    return access
