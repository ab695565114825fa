"""Files, compressed and keyed by the SHA-256 of their bytes."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from leaderboard.errors import LeaderboardError, TooLargeError
from leaderboard.storage.models.base import Base
from leaderboard.storage.models.site import Blob

# An upload waits for this, and the higher levels take several times as long to save little more.
_COMPRESSION_LEVEL = 1
# PostgreSQL takes 1 GB in, but gives it back as hexadecimal text, which must fit in 1 GB too.
MOST_STORED_MB = 500


class DamagedBlobError(LeaderboardError):
    code = "damaged"

    def __init__(self, sha256: str) -> None:
        super().__init__(
            f"The stored file {sha256[:12]} is missing or damaged. Restore the site from a backup."
        )


@dataclass(frozen=True)
class PackedBlob:
    sha256: str
    size: int
    data: bytes = field(repr=False)


def blob_key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def check_storable(data: bytes, name: str) -> None:
    """On SQLite too, whose backup may be restored to PostgreSQL."""
    if len(data) > MOST_STORED_MB * 2**20:
        raise TooLargeError(
            f"{name}: over the {MOST_STORED_MB} MB that the database can keep of one file, "
            "whatever the site's limit. Leave out what is not scored, or split the dataset."
        )


def pack_blob(content: bytes, name: str = "A file") -> PackedBlob:
    """The slow half of storing a file, to be done before the write transaction opens."""
    data = zlib.compress(content, _COMPRESSION_LEVEL)
    check_storable(data, f"{name}, even compressed")
    return PackedBlob(blob_key(content), len(content), data)


def store_blob(session: Session, blob: PackedBlob) -> str:
    insert_once(session, Blob, sha256=blob.sha256, size=blob.size, data=blob.data)
    return blob.sha256


def insert_once(session: Session, table: type[Base], **columns: object) -> None:
    """Keep the row unless its key is there, also when two transactions bring it at once."""
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.execute(insert(table).values(**columns).on_conflict_do_nothing())


def load_blob(session: Session, sha256: str) -> bytes:
    """The original bytes, and never any others."""
    data = session.scalar(select(Blob.data).filter_by(sha256=sha256))
    with suppress(zlib.error):
        content = zlib.decompress(data or b"")
        if blob_key(content) == sha256:
            return content
    raise DamagedBlobError(sha256)
