"""SQuAD's nested JSON: articles, which hold paragraphs, which hold questions."""

from collections.abc import Iterator, Sequence
from typing import Any

from leaderboard.errors import InputError

_LEVELS = ("paragraphs", "qas")


def holds_questions(items: Sequence[Any]) -> bool:
    first = items[0] if len(items) else None
    if isinstance(first, dict) and isinstance(first.get("paragraphs"), list):
        first = next(iter(first["paragraphs"]), None)
    return isinstance(first, dict) and isinstance(first.get("qas"), list)


def questions(items: Sequence[Any], name: str) -> list[dict[str, Any]]:
    """A record for each question, with the fields of its paragraph and article."""
    levels = _LEVELS if "paragraphs" in items[0] else _LEVELS[1:]
    return list(_descend(items, levels, {}, name))


def _descend(
    items: Sequence[Any], levels: Sequence[str], outer: dict[str, Any], place: str
) -> Iterator[dict[str, Any]]:
    for number, item in enumerate(items, start=1):
        if not isinstance(item, dict) or (levels and not isinstance(item.get(levels[0]), list)):
            wanted = f"an object with a list {levels[0]!r}" if levels else "an object"
            raise InputError(f"{place}, item {number}: not {wanted}. Keep to SQuAD's layout.")
        if not levels:
            yield item | {key: value for key, value in outer.items() if key not in item}
            continue
        own = {key: value for key, value in item.items() if key not in (*_LEVELS, "id")}
        inner = f"{place}, item {number} > {levels[0]}"
        yield from _descend(item[levels[0]], levels[1:], outer | own, inner)
