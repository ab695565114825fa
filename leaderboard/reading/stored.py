"""What a file was read as, in a form that needs none of the readers: JSON and .npy in a zip.

These bytes are stored for good, so every later version must unpack them alike.
"""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaderboard.errors import LeaderboardError
from leaderboard.inference.arrays import Items
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects


class DamagedReadingError(LeaderboardError):
    code = "damaged"


@dataclass(frozen=True, eq=False)
class Reading:
    """`predictions` are in the order of one gold's items, and their codes index its `labels`."""

    predictions: Predictions
    labels: tuple[str, ...]
    items: str  # A digest of that gold's ids, by which to know it again.

    def to_bytes(self) -> bytes | None:
        """None where the values are no plain data, as when a program is handed the file itself."""
        read, values = self.predictions, self.predictions.values
        header = {
            "labels": self.labels,
            "items": self.items,
            "notices": read.notices,
            "reading": read.reading,
            "repeat": read.repeat,
            "filled": read.filled,
        }
        arrays = {} if read.items is None else {"items": read.items}
        if values.dtype == object:
            header |= {"values": values.tolist(), "tuples": isinstance(values.flat[0], tuple)}
        else:
            arrays["values"] = values
        try:
            text = json.dumps(header, separators=(",", ":"))
        except TypeError:
            return None
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo("header.json"), text, zipfile.ZIP_DEFLATED, 1)
            for name, array in arrays.items():
                # An upload waits for this, and fractions hardly shrink.
                method = zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), _npy(array), method, 1)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Reading":
        """Named tuples come back as plain ones."""
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as archive:
                header = json.loads(archive["header.json"])
                values, items = archive.get("values"), archive.get("items")
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, KeyError):
            raise DamagedReadingError(
                f"The stored reading of {name} is damaged. Restore the site from a backup."
            ) from None
        if values is None:
            values = objects(_tuples(header["values"]) if header["tuples"] else header["values"])
        predictions = Predictions(
            values.astype(np.intp) if values.dtype.kind in "iu" else values,
            tuple(header["notices"]),
            None if items is None else items.astype(np.intp),
            header["repeat"],
            header["reading"],
            header["filled"],
        )
        return cls(predictions, tuple(header["labels"]), header["items"])


def _npy(array: Items) -> bytes:
    if array.dtype.kind == "i" and array.min(initial=0) >= 0:
        array = array.astype(np.min_scalar_type(array.max(initial=0)))
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _tuples(values: list[Any]) -> tuple[Any, ...]:
    return tuple([_tuples(value) if type(value) is list else value for value in values])
