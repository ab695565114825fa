"""A system's answers to its benchmark's fields. Its track decides ranks, so deadlines bind it."""

from collections.abc import Mapping

from sqlalchemy import select

from leaderboard.errors import ConflictError, InputError
from leaderboard.services.boards.store import mark_changed
from leaderboard.services.core.access import Access
from leaderboard.services.core.fields import fill_in, require_filled, track_among
from leaderboard.services.core.phases import find_extension, is_open
from leaderboard.storage.models.benchmarks import Phase
from leaderboard.storage.models.submissions import Submission, System, Variant


def check_fields(
    access: Access, system: System | None, kind: str, given: Mapping[str, str]
) -> None:
    """For an upload, which must not move a system to another track and replace it there."""
    asked = access.benchmark.fields
    values = _values(access, system, kind, given)
    old = track_among(asked, system.fields) if system else None
    if system and old not in (None, track_among(asked, values)):
        raise InputError(
            f"{system.name} is in the track {old}. Give a system of another track another name, "
            "or change the track on the page of one of its submissions."
        )


def set_fields(access: Access, system: System, given: Mapping[str, str]) -> list[int]:
    """Returns the splits whose boards this changes."""
    values = _values(access, system, system.kind, given)
    if values == system.fields:
        return []
    system.fields = values
    has_files = access.session.scalar(select(Variant.id).filter_by(system_id=system.id).limit(1))
    return mark_changed(access.session, system.dataset.splits) if has_files else []


def _values(
    access: Access, system: System | None, kind: str, given: Mapping[str, str]
) -> dict[str, str]:
    asked = access.benchmark.fields
    values = fill_in(asked, system.fields if system else {}, given)
    if kind == "entry":
        require_filled(asked, values)
    if system and track_among(asked, values) != track_among(asked, system.fields):
        _require_open(access, system)
    return values


def _require_open(access: Access, system: System) -> None:
    """Or a team could choose its track with hindsight."""
    files = select(Submission.phase_id).join(Variant).filter_by(system_id=system.id)
    for phase in access.session.scalars(select(Phase).where(Phase.id.in_(files))).all():
        extension = find_extension(access.session, phase, system.team_id)
        if not (access.role.is_organiser or is_open(phase, access.at, extension)):
            raise ConflictError(
                f"{system.name} was entered in the phase {phase.name}, which has closed, so its "
                "track is fixed. Use another name, or ask an organiser to change it."
            )
