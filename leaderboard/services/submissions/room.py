"""How large an upload may be for its split. It follows from sizes, and from no gold value."""

from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaderboard.formats.limits import FILE_SIZE, MEGABYTE, UPLOAD_FACTOR, Room
from leaderboard.services.scoring.config import options_from
from leaderboard.storage.models.benchmarks import Benchmark, Split
from leaderboard.storage.models.site import Blob


class _Share(NamedTuple):
    rows: int
    values: int
    size: int


# By task: what each item brings, and for how many items more than the split's there is room.
_OF_CELLS = _Share(20, 100, 8_000), 5_000
_OF_TEXTS = _Share(100, 500, 16_000), 5_000
_BY_TASK = {
    **dict.fromkeys(("generation", "tagging", "spans", "parsing", "records"), _OF_TEXTS),
    "graded": (_Share(100, 2_000, 64_000), 5_000),  # Many samples, or logs with whole prompts.
    "ranking": (_Share(2_000, 16_000, 200_000), 500),
    "program": (_Share(2_000, 16_000, 1_000_000), 1_000),  # Its files may be anything.
}
_PER_PROBABILITY = _Share(0, 3, 50)
_PER_MEGABYTE = _Share(100_000, 500_000, 10 * MEGABYTE)  # Of the gold, whose items may be long.
_FOR_OTHER_ROWS = 5


def room_of(session: Session, split: Split) -> Room:
    gold, options = split.gold, options_from(split.gold.options)
    per_item, spare = _BY_TASK.get(split.dataset.design["task"], _OF_CELLS)
    items = max(version.items for version in split.versions)  # A file may predate a correction.
    blobs = [file["blob"] for file in gold.files if file["role"] != "scorer"]
    stored = session.scalar(select(func.sum(Blob.size)).where(Blob.sha256.in_(blobs)))
    shares = [
        (per_item, items + spare),
        (_PER_PROBABILITY, items * max(len(gold.labels), len(options.gold_columns))),
        # Only whole ones, since the last bytes would tell how long the gold's labels are.
        (_PER_MEGABYTE, int(stored or 0) // MEGABYTE),
    ]
    has_other_rows = options.extra == "ignore" or options.where or options.system_column is not None
    factor = UPLOAD_FACTOR.most * (_FOR_OTHER_ROWS if has_other_rows else 1)
    rows, values, size = (factor * sum(share[at] * n for share, n in shares) for at in range(3))
    return Room(gold.items, rows, values, size // MEGABYTE)


def room_of_entry(session: Session, benchmark: Benchmark) -> Room | None:
    """To unzip a file for each dataset. None where the site's limit is the lower."""
    items = megabytes = 0
    for dataset in benchmark.datasets:
        rooms = (room_of(session, split) for split in dataset.splits)
        largest = max(rooms, key=lambda room: room.megabytes)
        items, megabytes = items + largest.items, megabytes + largest.megabytes
        if megabytes * MEGABYTE >= FILE_SIZE.most:
            return None
    return Room(items, rows=0, values=0, megabytes=megabytes)
