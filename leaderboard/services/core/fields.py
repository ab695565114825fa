"""What organisers ask with each system. One field may be the track."""

from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from leaderboard.errors import InputError, suggest


class SystemField(TypedDict):
    name: str
    choices: list[str]  # Without any, it takes text or a link.
    required: bool
    track: bool


def track_field(fields: Sequence[SystemField]) -> SystemField | None:
    return next((field for field in fields if field["track"]), None)


def tracks_of(fields: Sequence[SystemField]) -> list[str]:
    return track["choices"] if (track := track_field(fields)) else []


def answers_to(fields: Sequence[SystemField], values: Mapping[str, str]) -> dict[str, str]:
    """In the benchmark's order, and without what it has stopped asking."""
    return {field["name"]: values[field["name"]] for field in fields if field["name"] in values}


def track_among(fields: Sequence[SystemField], values: Mapping[str, str]) -> str | None:
    track = track_field(fields)
    value = values.get(track["name"]) if track else None
    return value if value in tracks_of(fields) else None


def fill_in(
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


def require_filled(fields: Sequence[SystemField], values: Mapping[str, str]) -> None:
    wanted = [
        field["name"] + f" ({' or '.join(field['choices'])})" * bool(field["choices"])
        for field in fields
        if field["required"] and field["name"] not in values
    ]
    if wanted:
        raise InputError(
            f"This benchmark asks more about each system. Fill in {' and '.join(wanted)} (--field)."
        )


def write_field(field: SystemField) -> str:
    remarks = [*field["choices"], *["required"] * field["required"], *["track"] * field["track"]]
    return field["name"] + f" ({', '.join(remarks)})" * bool(remarks)
