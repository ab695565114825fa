"""A file is parsed once, when it is admitted. All later scoring starts from that reading."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import as_admitted, digest
from leaderboard.formats.sources import File
from leaderboard.reading.gold import Gold
from leaderboard.reading.labels import find_label
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.stored import Reading
from leaderboard.services.core.cache import Recent
from leaderboard.services.scoring.config import RunFile
from leaderboard.storage.blobs import check_storable, insert_once
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import StoredReading

# A file that was checked is often submitted next.
PARSED: Recent[Reading] = Recent(4)
# The options by which an organiser says what files mean, whenever they were sent.
_RULINGS = ("positive", "threshold", "missing")


@dataclass(frozen=True)
class Readings:
    """Loads readings where they are stored. `new` has the others, for the caller to store."""

    database: Database
    new: dict[str, dict[str, object]] = field(default_factory=dict)

    def predictions(
        self, evaluation: Evaluation, file: RunFile, admitted: Gold, load: Callable[[], File]
    ) -> Predictions:
        """For the evaluation's gold, which may be a later one than the file's own."""
        reading = self._reading(evaluation, file, admitted, load)
        read, gold = reading.predictions, evaluation.gold
        if _is_ruled_otherwise(evaluation, file, reading):
            # Only readers that still give the admitted reading may apply the new ruling.
            with suppress(InputError):
                again = _parse(evaluation, file, admitted, load).predictions
                if digest(again.values) == digest(read.values):
                    return evaluation.read(load(), file.layout, file.fold, file.repeat, admitted)
        found = (find_label(label, gold.labels) for label in reading.labels)
        codes = np.array([len(gold.labels) if code is None else code for code in (*found, None)])
        read = replace(read, values=evaluation.task.restore(read.values, codes))
        return read if admitted is gold else read.take(as_admitted(admitted, gold)[1])

    def _reading(
        self, evaluation: Evaluation, file: RunFile, admitted: Gold, load: Callable[[], File]
    ) -> Reading:
        key = file.reading_key(evaluation.design.task)
        with self.database.read() as session:
            data = session.scalar(select(StoredReading.data).filter_by(key=key))
        if data is not None:
            reading = Reading.from_bytes(data, file.name)
            if reading.items != _items_of(admitted):
                raise InputError(f"{file.name}: its gold is read as other items than it was.")
            return reading
        reading = PARSED.get(key, lambda: _parse(evaluation, file, admitted, load))
        if key not in self.new and (data := reading.to_bytes()) is not None:
            check_storable(data, f"{file.name}, as it is read")
            self.new[key] = {"blob": file.blob, "line": reading.predictions.reading, "data": data}
        return reading


def _parse(
    evaluation: Evaluation, file: RunFile, admitted: Gold, load: Callable[[], File]
) -> Reading:
    then = copy.copy(evaluation)  # Not made afresh, since today's metrics may not suit that gold.
    then.gold, then.options = admitted, file.admitted.options
    read = then.read(load(), file.layout, file.fold, file.repeat)
    return Reading(read, admitted.labels, _items_of(admitted))


def _items_of(gold: Gold) -> str:
    return digest(len(gold), None if gold.ids is None else gold.ids.hashes)


def _is_ruled_otherwise(evaluation: Evaluation, file: RunFile, reading: Reading) -> bool:
    then, now = file.admitted.options, evaluation.options
    # What counted as an unknown label may have become a known one.
    has_more_labels = not set(evaluation.gold.labels) <= set(reading.labels)
    return (has_more_labels and then.unknown_labels == "wrong") or any(
        getattr(then, name) != getattr(now, name) for name in _RULINGS
    )


def store_readings(session: Session, readings: Mapping[str, Mapping[str, object]]) -> None:
    """Their files must be stored already. One that is there is never replaced."""
    for key, columns in sorted(readings.items()):
        insert_once(session, StoredReading, key=key, **columns)
