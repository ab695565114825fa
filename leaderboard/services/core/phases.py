"""A split's phases, which of them is open, and times as organisers write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.storage.models.benchmarks import Extension, Phase, Split
from leaderboard.storage.models.submissions import Submission

_WRITTEN = re.compile(r"(\d{4}-\d\d-\d\d)[T ]\s*(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s*(.*)")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?")
_NAMED = {"aoe": timezone(timedelta(hours=-12)), "utc": UTC, "z": UTC}
_ZONES = "AoE, UTC, an offset such as +02:00, or a name such as Europe/Paris"
# Beyond these, converting between zones can overflow.
_YEARS = range(1970, 9000)
BY_ORGANISER, LATE = "by an organiser", "after the deadline"


def parse_time(text: str) -> datetime:
    return parse_zoned_time(text)[0]


def parse_zoned_time(text: str) -> tuple[datetime, str]:
    """The instant, and its zone as written."""
    written = _WRITTEN.fullmatch(text.strip())
    if not written:
        raise InputError(f"Cannot read the time {text!r}. Write it like '2027-01-31 23:59 AoE'.")
    day, clock, zone = written.groups()
    if not zone:
        raise InputError(f"The time {text!r} has no zone. Add {_ZONES}.")
    try:
        local = datetime.fromisoformat(f"{day}T{clock}")
    except ValueError as error:
        raise InputError(f"There is no such time as {text!r}: {error}.") from None
    if local.year not in _YEARS:
        raise InputError(f"The year of {text!r} is out of range. Use {_YEARS[0]} to {_YEARS[-1]}.")
    local = local.replace(tzinfo=find_zone(zone))
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise InputError(f"The clocks change at {text!r}. Write an offset in place of the zone.")
    return local.astimezone(UTC), "UTC" if zone == "Z" else zone


def find_zone(name: str) -> tzinfo:
    if named := _NAMED.get(name.lower()):
        return named
    if offset := _OFFSET.fullmatch(name):
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(distance if offset[1] == "+" else -distance)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"There is no time zone {name!r}. Use {_ZONES}.") from None


def write_time(at: datetime, zone: str = "UTC") -> str:
    return f"{at.astimezone(find_zone(zone)):%Y-%m-%d %H:%M} {zone}"


def day_around(at: datetime, zone: str) -> tuple[datetime, datetime]:
    """The midnights before and after `at` on the zone's clocks, not always 24 hours apart."""
    start = at.astimezone(find_zone(zone)).replace(hour=0, minute=0, second=0, microsecond=0)
    return start.astimezone(UTC), (start + timedelta(days=1)).astimezone(UTC)


State = Literal["upcoming", "open", "closed", "released"]


def phases_of(split: Split) -> list[Phase]:
    """In the order in which they open."""
    dataset = split.dataset
    return [
        phase
        for phase in dataset.benchmark.phases
        if phase.split == split.name and dataset.name in phase.datasets
    ]


def board_phases(split: Split) -> list[Phase | None]:
    """A split without phases has one board, outside any."""
    return [*phases_of(split)] or [None]


def unreleased_up_to(split: Split, phase: Phase) -> list[Phase]:
    """A later phase on the same gold would give away what an earlier one keeps sealed."""
    return [
        other
        for other in phases_of(split)
        if other.opens_at <= phase.opens_at and other.released_at is None
    ]


def carried_into(split: Split, phase: Phase) -> list[Phase]:
    """The phases whose entries reach this one's board, the nearest first."""
    earlier = next((each for each in phases_of(split) if each.name == phase.carry_over), None)
    return [earlier, *carried_into(split, earlier)] if earlier else []


def has_ladder(split: Split, phase: Phase) -> bool:
    """Its own, or an earlier phase's, which holds for it too until that is released."""
    return any(each.feedback == "ladder" for each in unreleased_up_to(split, phase))


def state_of(phase: Phase, at: datetime) -> State:
    if phase.released_at is not None:
        return "released"
    if at < phase.opens_at:
        return "upcoming"
    return "open" if is_open(phase, at) else "closed"


def is_open(phase: Phase, at: datetime) -> bool:
    return phase.opens_at <= at and (phase.closes_at is None or at < phase.closes_at)


def is_open_for(session: Session, phase: Phase, team_id: int | None, at: datetime) -> bool:
    """With the team's extension, which is looked up only where it can matter."""
    if phase.closes_at is None or at < phase.closes_at:
        return phase.opens_at <= at
    deadline = deadline_of(phase, find_extension(session, phase, team_id))
    return deadline is not None and phase.opens_at <= at < deadline


def deadline_of(phase: Phase, extension: Extension | None) -> datetime | None:
    if phase.closes_at and extension and extension.closes_at:
        return max(phase.closes_at, extension.closes_at)
    return phase.closes_at


def find_extension(session: Session, phase: Phase, team_id: int | None) -> Extension | None:
    return None if team_id is None else session.get(Extension, (phase.id, team_id))


def is_late(session: Session, submission: Submission) -> bool:
    """Whether it came after its team's deadline, as that stands now."""
    phase, at = submission.phase, submission.received_at
    if phase is None or phase.closes_at is None or at < phase.closes_at:
        return False
    return not is_open_for(session, phase, submission.variant.system.team_id, at)


def marks_of(session: Session, submission: Submission) -> tuple[str, ...]:
    """How an entry came in, where that was not as a participant's does."""
    return (BY_ORGANISER,) * submission.by_organiser + (LATE,) * is_late(session, submission)


def open_phases(session: Session, split: Split, team_id: int | None, at: datetime) -> list[Phase]:
    """More than one only while the team's extension reaches into the next phase."""
    return [phase for phase in phases_of(split) if is_open_for(session, phase, team_id, at)]
