"""A Hugging Face dataset as records, by its public interface and without importing it."""

from collections.abc import Mapping
from typing import Any

from leaderboard.errors import InputError


def is_dataset(thing: object) -> bool:
    return hasattr(thing, "column_names") and hasattr(thing, "with_format")


def read_records(dataset: Any, name: str) -> list[dict[str, Any]]:
    """Classes stay the numbers that a model predicts. Span tags mean something only by name."""
    if isinstance(dataset, Mapping):
        splits = ", ".join(map(str, dataset))
        raise InputError(f'{name} has the splits {splits}. Give one, as in dataset["test"].')
    features = dataset.features or {}
    media = [column for column, feature in features.items() if hasattr(feature, "decode")]
    records = [dict(record) for record in dataset.with_format(None).remove_columns(media)]
    for column, feature in features.items():
        if hasattr(feature, "names") and any(record[column] == -1 for record in records):
            raise InputError(
                f"{name}: the column {column!r} holds -1, which marks a hidden label. "
                "Use a split that has its labels."
            )
        tags = getattr(getattr(feature, "feature", None), "names", ())
        if "O" in tags:
            for record in records:
                record[column] = [tags[code] if code >= 0 else None for code in record[column]]
    return records
