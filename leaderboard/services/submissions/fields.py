"""A system's answers to its benchmark's fields. Its track decides ranks, so deadlines bind it."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from leaderboard.errors import ConflictError, InputError, suggest
from leaderboard.services.boards.store import mark_changed
from leaderboard.services.core.access import Access
from leaderboard.services.core.fields import SystemField, track_among
from leaderboard.services.core.phases import is_open_for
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
    values = _merge(asked, system.fields if system else {}, given)
    if kind == "entry":
        _require_filled(asked, values)
    is_moved = system and track_among(asked, values) != track_among(asked, system.fields)
    if system and is_moved and not access.role.is_organiser:
        _require_open(access, system)
    return values


def _require_open(access: Access, system: System) -> None:
    """Or a team could choose its track with hindsight."""
    files = select(Submission.phase_id).join(Variant).filter_by(system_id=system.id)
    for phase in access.session.scalars(select(Phase).where(Phase.id.in_(files))).all():
        if not is_open_for(access.session, phase, system.team_id, access.at):
            raise ConflictError(
                f"{system.name} was entered in the phase {phase.name}, which has closed, so its "
                "track is fixed. Use another name, or ask an organiser to change it."
            )


def _merge(
    fields: Sequence[SystemField], known: Mapping[str, str], given: Mapping[str, str]
) -> dict[str, str]:
    """A system's values once `given` is added to the `known`. An empty text removes one."""
    by_name = {field["name"]: field for field in fields}
    for name, value in given.items():
        if name not in by_name:
            remedy = suggest(name, by_name) if by_name else "It asks for none, so leave it out."
            raise InputError(f"This benchmark has no field {name!r}. {remedy}")
        if value and (choices := by_name[name]["choices"]) and value not in choices:
            raise InputError(f"The field {name} cannot be {value!r}. {suggest(value, choices)}")
    return {name: value for name, value in {**known, **given}.items() if value}


def _require_filled(fields: Sequence[SystemField], values: Mapping[str, str]) -> None:
    wanted = [
        field["name"] + f" ({' or '.join(field['choices'])})" * bool(field["choices"])
        for field in fields
        if field["required"] and field["name"] not in values
    ]
    if wanted:
        raise InputError(
            f"This benchmark asks more about each system. Fill in {' and '.join(wanted)} (--field)."
        )
