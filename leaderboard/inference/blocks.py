"""Pools a split's independent units into blocks, so that later steps cost the same at any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.inference.arrays import Floats, Hashes, Integers, Items

MOST_BLOCKS = 2048


@dataclass(frozen=True, eq=False)
class Blocks:
    """Which block each item belongs to. Items of one unit always share a block."""

    of_item: Integers
    count: int
    units: int

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.of_item, minlength=self.count).astype(float)

    def sum(self, *columns: Items) -> Floats:
        """Add up per-item values, given as vectors or matrices: one row per block."""
        vectors = [v for column in columns for v in np.asarray(column).reshape(len(column), -1).T]
        return np.column_stack([np.bincount(self.of_item, v, self.count) for v in vectors])

    def tally(self, codes: Integers, kinds: int, items: Integers | None = None) -> Floats:
        """Count codes from range(kinds) per block.

        `items` says which item each code belongs to, where that is not one code per item.
        """
        cells = (self.of_item if items is None else self.of_item[items]) * kinds
        cells += codes
        counts = np.bincount(cells, minlength=self.count * kinds).reshape(self.count, kinds)
        # Single precision holds these integers exactly and halves the cost of many classes.
        return counts.astype(np.float32 if len(cells) < 2**24 else np.float64)


def blocks_by_position(items: int, seed: int) -> Blocks:
    """Blocks for items that have no ids."""
    if items <= MOST_BLOCKS:
        return Blocks(np.arange(items), items, items)
    # Raw bits, because NumPy may change its shuffles between releases.
    lots = np.random.PCG64(seed).random_raw(items) << np.uint64(items.bit_length())
    order, _ = sort_by_high_bits(lots, items.bit_length())
    return Blocks(order & (MOST_BLOCKS - 1), MOST_BLOCKS, items)


def blocks_by_hash(unit_hashes: Hashes) -> Blocks:
    """Blocks from a well-mixed hash of each item's id or group, whatever the order of rows."""
    order, _ = sort_by_high_bits(unit_hashes, len(unit_hashes).bit_length())
    nearly_sorted = unit_hashes[order]
    settled = np.argsort(nearly_sorted, kind="stable")  # Quick where little is out of place.
    hashes = nearly_sorted[settled]
    unit_of_item = np.zeros(len(hashes), np.intp)
    unit_of_item[order[settled[1:]]] = np.cumsum(hashes[1:] != hashes[:-1])
    units = int(unit_of_item.max(initial=-1)) + 1
    return Blocks(unit_of_item % MOST_BLOCKS, min(units, MOST_BLOCKS), units)


def one_block(items: int) -> Blocks:
    """For totals alone."""
    return Blocks(np.zeros(items, dtype=np.intp), 1, items)


def sort_by_high_bits(hashes: Hashes, low_bits: int) -> tuple[Integers, Hashes]:
    """The rows in the order of all but their hashes' low bits, and those high bits in order.

    Sorting keys that carry their row in the low bits is several times faster than an argsort.
    """
    shift = np.uint64(low_bits)
    keys = hashes >> shift
    keys <<= shift
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    high = keys >> shift
    keys &= np.uint64((1 << low_bits) - 1)
    return keys.view(np.int64), high
