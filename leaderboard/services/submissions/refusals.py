"""A refusal of an upload, worded for its sender and counted for the organisers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from sqlalchemy import update

from leaderboard.errors import (
    ForbiddenError,
    InputError,
    LeaderboardError,
    QuotaError,
    UnavailableError,
)
from leaderboard.reading.options import LAYOUT_OPTIONS, OPTIONS
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.blobs import insert_once
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import RefusalCount

_REFUSED_FOR = "The file was refused for"
_OF_THE_DATASET = "|".join(
    name.replace("_", "-") for name in ("task", *OPTIONS) if name not in LAYOUT_OPTIONS
)
# A sentence or last clause that names a dataset's option or the server's setting. What is quoted
# comes from the file, and is no remedy.
_NOT_THEIRS = re.compile(
    r"""(?P<start>; |(?<=\.)\s(?=[A-Z-]))([^.;'"\n]|\b's\b)*"""
    rf"(--({_OF_THE_DATASET})\b|LEADERBOARD_\w)[^\n]*?\.(?=\s|$)"
)


class Cause(NamedTuple):
    title: str
    code: str  # Of the error.
    words: str = ""  # A pattern for its message.


# The first that fits is counted. Only its key is stored, since a message quotes file and gold.
# A forbidden request, such as one after the deadline, changes nothing and so is not counted.
CAUSES = {
    "quota": Cause("The quota was used up", "over_quota"),
    "size": Cause("The file was too large", "too_large"),
    "unknown ids": Cause("Ids that the gold lacks", "invalid_input", "is not in the gold"),
    "repeated ids": Cause("Repeated ids", "invalid_input", "is repeated from"),
    "missing": Cause("Items without a prediction", "invalid_input", "no prediction for"),
    "labels": Cause("Unknown labels", "invalid_input", "is not a known label"),
    "length": Cause(
        "Too few or too many rows", "invalid_input", "Rows are matched by position, so"
    ),
    "order": Cause("Rows in another order", "invalid_input", "another order|out of order"),
    "columns": Cause(
        "No clear id or prediction column", "invalid_input", "found no column|--prediction-column"
    ),
    "archive": Cause("An archive that could not be used", "invalid_input", r"the archive "),
    "other": Cause("Another fault in the file or form", "invalid_input"),
}


def _count(database: Database, benchmark_id: int, error: LeaderboardError) -> None:
    fitting = (
        k for k, c in CAUSES.items() if c.code == error.code and re.search(c.words, str(error))
    )
    if cause := next(fitting, None):
        key = {"benchmark_id": benchmark_id, "cause": cause}
        # The sender needs the refusal more than the organisers need its count.
        with suppress(UnavailableError), database.write() as session:
            insert_once(session, RefusalCount, files=0, **key)
            session.execute(
                update(RefusalCount).filter_by(**key).values(files=RefusalCount.files + 1)
            )


@contextmanager
def worded_for_sender(
    database: Database, viewer: Viewer, to: Address, upload: Upload
) -> Iterator[None]:
    """Refusals name dataset and split, and offer participants only remedies they can use."""
    try:
        yield
    except (InputError, ForbiddenError, QuotaError) as error:
        with database.read() as session:
            access = open_benchmark(session, viewer, to.benchmark)
            dataset, is_organiser = access.dataset(to.dataset).name, access.role.is_organiser
        message = str(error)
        if not is_organiser:
            _count(database, access.benchmark.id, error)
            message = _NOT_THEIRS.sub(lambda found: "." * (found["start"] == "; "), message)
        # A form chooses a split unasked, and another split's file fails on every id.
        split = f", split {upload.split}" if upload.split else ""
        refused = f"{_REFUSED_FOR} {to.benchmark}/{dataset}{split}."
        raise error.reworded(f"{message}\n{refused}") from None


def naming_no_dataset(refusal: str) -> str:
    """One that was worded for its sender, for a list that names the datasets itself."""
    return refusal.rsplit(f"\n{_REFUSED_FOR}", 1)[0]
