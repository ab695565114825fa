"""What organisers ask with each system. One field may be the track."""

from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict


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


def write_field(field: SystemField) -> str:
    remarks = [*field["choices"], *["required"] * field["required"], *["track"] * field["track"]]
    return field["name"] + f" ({', '.join(remarks)})" * bool(remarks)
