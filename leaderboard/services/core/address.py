"""Where a board is, as far as the caller cares to say."""

from dataclasses import dataclass

from leaderboard.errors import InputError

TRAINING_SPLIT = "train"
OVERALL = "overall"  # Stands in a dataset's place for the board of their mean.


@dataclass(frozen=True)
class Address:
    benchmark: str
    dataset: str | None = None
    split: str | None = None
    phase: str | None = None
    part: str | None = None
    track: str | None = None  # Only its entries, ranked among themselves.
    select_on: str | None = None  # One row a system: its best configuration on this split.

    @classmethod
    def parse(cls, text: str, **place: str | None) -> "Address":
        """`text` names the first two fields, and `place` any of the others."""
        benchmark, _, dataset = text.partition("/")
        if not benchmark or "/" in dataset:
            raise InputError(f"{text!r} names no dataset. Write benchmark or benchmark/dataset.")
        return cls(benchmark, dataset or None, **place)


def name_board(address: Address) -> str:
    """`sentiment/test/evaluation/private`. None of these names can hold a slash."""
    track = address.track and f"track-{address.track}"
    steps = address.dataset, address.split, address.phase, address.part, track
    return "/".join(filter(None, steps))
