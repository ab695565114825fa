"""NumPy's .npy and Parquet. Each is read as the array or DataFrame that was saved in it."""

import io
import math
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.json import read_values
from leaderboard.formats.limits import FILE_SIZE, ITEMS, check_columns, check_values
from leaderboard.formats.sources import Values
from leaderboard.formats.table import Expectation, Table, no_items
from leaderboard.formats.text import Content

_CELL = 2  # The fewest bytes that a cell takes as text, by which `FILE_SIZE` bounds their number.
_BATCH = 4096


def read_npy(content: Content, expect: Expectation) -> Table | None:
    if not content.data.startswith(np.lib.format.MAGIC_PREFIX):
        return None
    name = content.name
    try:
        array = _array(content.data, name)
    except InputError:
        raise
    except Exception:  # The header is a Python literal, whose parser fails in many ways.
        raise InputError(f"{name}: the NumPy file is damaged. Save it again.") from None
    if array.dtype.names:
        columns = [_listed(array[key]) for key in array.dtype.names]
        rows = zip(*columns, strict=True)
        items = [dict(zip(array.dtype.names, row, strict=True)) for row in rows]
    else:
        items = _listed(array[:, 0] if array.shape[1:] == (1,) and expect.is_cell else array)
    return read_values(Values(name, items), expect)


def _array(data: bytes, name: str) -> np.ndarray[Any, Any]:
    """The header is checked first, since NumPy reserves all the memory that it asks for."""
    stream, npy = io.BytesIO(data), np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name}: it holds pickled objects, which are never loaded. Save numbers, or text "
            "with array.astype(str); lists of unequal length go in JSON."
        )
    if not shape or not math.prod(shape) * dtype.itemsize:
        raise no_items(name)
    ITEMS.check(shape[0], name)
    check_values(math.prod(shape) * _width(dtype), name)
    FILE_SIZE.check(math.prod(shape) * max(dtype.itemsize, _CELL), name)
    array: np.ndarray[Any, Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return np.strings.decode(array) if dtype.kind == "S" else array


def _width(dtype: np.dtype[Any]) -> int:
    """How many values one entry makes, itself and each of its fields."""
    fields = (dtype.base[name] for name in dtype.base.names or ())
    return math.prod(dtype.shape) * (1 + sum(map(_width, fields)))


def _listed(array: np.ndarray[Any, Any]) -> list[Any]:
    listed: list[Any] = (array.astype(str) if array.dtype.kind in "SMm" else array).tolist()
    return listed


def read_parquet(content: Content, expect: Expectation) -> Table | None:
    data, name = content.data, content.name
    # Text may open with these letters too, but goes on with no control character.
    if not (data.startswith(b"PAR1") and (data.endswith(b"\0PAR1") or data[4:5] == b"\x15")):
        return None
    try:
        records = _records(data, name)
    except (InputError, MemoryError):
        raise
    except Exception:  # Arrow's errors derive from several of Python's.
        raise InputError(
            f"{name}: the Parquet file is damaged, cut short or encrypted. Save it again."
        ) from None
    return read_values(Values(name, records), expect)


def _records(data: bytes, name: str) -> list[dict[str, Any]]:
    from pyarrow import BufferReader, parquet  # Slow to import, and seldom needed.

    metadata = parquet.read_metadata(BufferReader(data))
    ITEMS.check(metadata.num_rows, name)
    check_columns(metadata.num_columns, name)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    check_values(sum(c.num_values for c in chunks), name)
    sizes = (max(c.total_uncompressed_size, _CELL * c.num_values) for c in chunks)
    FILE_SIZE.check(sum(sizes), name)

    # One long text may stand for a million cells, so texts stay coded until they are measured.
    coded = {c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"}
    coded -= {c.path_in_schema for c in chunks if any("DELTA" in each for each in c.encodings)}
    file = parquet.ParquetFile(BufferReader(data), read_dictionary=list(coded))
    if len(set(names := file.schema_arrow.names)) < len(names):
        raise InputError(f"{name}: two columns have the same name. Rename or drop one.")
    batches, size = [], 0
    for group in range(len(groups)):
        for batch in file.iter_batches(_BATCH, [group], use_threads=False):
            size += sum(map(_size, batch.columns))
            FILE_SIZE.check(size, name)
            batches.append(batch)
    return [row for batch in batches for row in batch.to_pylist(maps_as_pydicts="strict")]


def _size(array: Any) -> int:
    """Of the texts in an Arrow array, once they are spelt out."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type) and not types.is_primitive(array.type.value_type):
        return compute.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0
    if types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    if types.is_nested(array.type):
        return _size(array.values)
    return 0 if types.is_primitive(array.type) else int(array.nbytes)
