"""Where gold and predictions come from: a file's bytes, or values in memory."""

import json
import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.limits import FILE_SIZE, ITEMS


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Values:
    """A list or array with one entry per item. A DataFrame's entries are dicts.

    It may also be the `Table` of a file that was read already.
    """

    name: str
    values: Any = field(repr=False)
    ids: list[str] | None = field(default=None, repr=False)
    # The ids are an unnamed integer index, such as pandas leaves on a sample of rows.
    numbered: bool = False


Source = File | Values


def read_file(path: str | os.PathLike[str]) -> File:
    name = Path(path).name or str(path)
    try:
        with Path(path).expanduser().open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            FILE_SIZE.check(size, name)
            # A pipe has no size, so the read itself is bounded too.
            data = stream.read(size or FILE_SIZE.most + 1)
    except (OSError, ValueError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}). Give the path of a file.") from None
    FILE_SIZE.check(len(data), name)
    return File(name, data)


def is_folder(path: object) -> bool:
    # Path.is_dir raises for a name that is too long, and Path.expanduser for an unknown user.
    return isinstance(path, str | os.PathLike) and os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112


def as_source(thing: object, name: str) -> Source:
    """A path, list, array, Series, DataFrame or id-to-value dict. Files keep their own name."""
    if isinstance(thing, File | Values):
        return thing
    if isinstance(thing, str | os.PathLike):
        return read_file(thing)
    source = _as_values(thing, name)
    ITEMS.check(len(source.values), name)
    return source


def to_file(source: Source) -> File:
    """The same source as bytes that can be stored or sent."""
    if isinstance(source, File):
        return source
    values = source.values.tolist() if isinstance(source.values, np.ndarray) else source.values
    document = values if source.ids is None else dict(zip(source.ids, values, strict=True))
    if source.numbered:
        document = {"index": source.ids, "data": values}
    elif len(document) < len(values):
        # An object would lose the repeated ids, which reading must be able to refuse.
        document = [{"id": i, "value": v} for i, v in zip(source.ids or (), values, strict=True)]
    try:
        text = json.dumps(document, separators=(",", ":"), default=plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise not_plain(source.name, error) from None
    return File(f"{source.name}.json", text.encode())


def not_plain(name: str, error: Exception) -> InputError:
    """The refusal for a Python value that JSON could not hold."""
    if isinstance(error, InputError):
        return error
    return InputError(f"{name}: {error}. Give plain text, numbers or lists.")


def plain(value: Any) -> Any:
    """What JSON can hold in place of a NumPy, pandas or other value."""
    if hasattr(value, "tolist") and not isinstance(value, np.longdouble):
        return value.tolist()
    if isinstance(value, Set):
        return sorted(value, key=str)
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _as_values(thing: Any, name: str) -> Values:
    if hasattr(thing, "iloc"):
        return _from_pandas(thing, name)
    if hasattr(thing, "column_names") and hasattr(thing, "with_format"):
        return _from_hugging_face(thing, name)
    if isinstance(thing, Mapping):
        return Values(name, list(thing.values()), [str(key) for key in thing])
    if hasattr(thing, "toarray"):
        thing = thing.toarray()
    if hasattr(thing, "__array__"):
        masked = isinstance(thing, np.ma.MaskedArray)
        array = np.array(thing.tolist()) if masked else np.asarray(thing)
        if array.ndim:
            return Values(name, array)
    elif isinstance(thing, Iterable) and not isinstance(thing, bytes | bytearray | Set):
        return Values(name, list(thing))
    raise InputError(
        f"{name}: a value of type {type(thing).__name__} is not a list of items. "
        "Give a path, a list, an array, a pandas Series or a dict from id to value."
    )


def _from_pandas(thing: Any, name: str) -> Values:
    index = thing.index
    numbered = index.name is None and index.dtype.kind in "iu"
    if thing.ndim == 2:
        if not thing.columns.is_unique:
            raise InputError(f"{name}: two columns have the same name. Rename or drop one.")
        values = thing.rename(columns=str).to_dict("records")
    else:
        # Through objects, nullable integers stay integers and their gaps stay gaps.
        values = thing.to_numpy(None if isinstance(thing.dtype, np.dtype) else object)
    if numbered and np.array_equal(index, np.arange(len(index))):
        return Values(name, values)
    return Values(name, values, [str(key) for key in index], numbered)


def _from_hugging_face(dataset: Any, name: str) -> Values:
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
    return Values(name, records)
