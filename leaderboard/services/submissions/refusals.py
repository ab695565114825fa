"""A refusal of an upload, worded for its sender."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from leaderboard.errors import ForbiddenError, InputError, QuotaError
from leaderboard.reading.options import LAYOUT_OPTIONS, OPTIONS
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

_REFUSED_FOR = "The file was refused for"
_Rest = ParamSpec("_Rest")
_Answer = TypeVar("_Answer")

_OF_THE_DATASET = "|".join(
    name.replace("_", "-") for name in ("task", *OPTIONS) if name not in LAYOUT_OPTIONS
)
# A sentence or last clause that names a dataset's option or the server's setting. What is quoted
# comes from the file, and is no remedy.
_NOT_THEIRS = re.compile(
    r"""(?P<start>; |(?<=\.)\s(?=[A-Z-]))([^.;'"\n]|\b's\b)*"""
    rf"(--({_OF_THE_DATASET})\b|LEADERBOARD_\w)[^\n]*?\.(?=\s|$)"
)


def worded_for_sender(
    service: Callable[Concatenate[Database, Viewer, Address, _Rest], _Answer],
) -> Callable[Concatenate[Database, Viewer, Address, _Rest], _Answer]:
    """Its refusals name the dataset, and offer participants only remedies that they can use."""

    @wraps(service)
    def worded(
        database: Database, viewer: Viewer, to: Address, /, *args: _Rest.args, **more: _Rest.kwargs
    ) -> _Answer:
        try:
            return service(database, viewer, to, *args, **more)
        except (InputError, ForbiddenError, QuotaError) as error:
            with database.read() as session:
                access = open_benchmark(session, viewer, to.benchmark)
                dataset, is_organiser = access.dataset(to.dataset).name, access.role.is_organiser
            message = str(error)
            if not is_organiser:
                message = _NOT_THEIRS.sub(lambda found: "." * (found["start"] == "; "), message)
            refused = f"{_REFUSED_FOR} {to.benchmark}/{dataset}."
            raise error.reworded(f"{message}\n{refused}") from None

    return worded


def naming_no_dataset(refusal: str) -> str:
    """One that was worded for its sender, for a list that names the datasets itself."""
    return refusal.rsplit(f"\n{_REFUSED_FOR}", 1)[0]
