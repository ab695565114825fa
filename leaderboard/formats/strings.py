"""A column of text kept as slices of one buffer, so that a million cells need no million objects.

Cells are hashed and compared eight bytes at a time, across the whole column at once.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import chain
from typing import Self, overload

import numpy as np

from leaderboard.inference.arrays import Booleans, Hashes, Integers
from leaderboard.inference.blocks import sort_by_high_bits

_WORD = 8
# Longer cells are handled one by one, so that one of them cannot set the pace for all.
_LONG = 128
PADDING = bytes(_LONG)
# Working on this many cells at a time keeps the temporary arrays in the processor's cache.
_BATCH = 2**14
_FEW = 100  # Cells for which whole-array steps do not pay.
# Row n keeps the first n bytes of a cell.
_MASKS = (np.tri(_LONG + 1, _LONG, -1, np.uint8) * np.uint8(255)).view("<u8")


class Strings(Sequence[str]):
    def __init__(self, buffer: bytes, starts: Integers, sizes: Integers) -> None:
        """`buffer` is UTF-8 and ends with PADDING, so that words can be read past any cell."""
        self.buffer, self.starts, self.sizes = buffer, starts, sizes

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        if isinstance(strings, Strings):
            return cls(strings.buffer, strings.starts, strings.sizes)
        texts = [*strings, ""]
        buffer = "\0".join(texts).encode(errors="backslashreplace")
        ends = np.flatnonzero(np.frombuffer(buffer, np.uint8) == 0)
        if len(ends) >= len(texts):  # Some hold a zero byte themselves.
            ends = np.cumsum([len(t.encode(errors="backslashreplace")) + 1 for t in texts])[:-1] - 1
        return cls.between(buffer + PADDING, ends)

    @classmethod
    def between(cls, buffer: bytes, ends: Integers) -> Self:
        """The cells that end at these places, with one byte between each and the next."""
        starts = np.zeros_like(ends)
        starts[1:] = ends[:-1] + 1
        return cls(buffer, starts, ends - starts)

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> str | Self:
        if isinstance(index, slice):
            return type(self)(self.buffer, self.starts[index], self.sizes[index])
        return self._bytes(index).decode()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[batch]._decoded() for batch in batches(len(self)))

    def take(self, indices: Integers | Booleans) -> Self:
        return type(self)(self.buffer, self.starts[indices], self.sizes[indices])

    def start_with(self, characters: str) -> Booleans:
        """Whether each cell opens with one of these ASCII characters."""
        firsts = np.frombuffer(self.buffer, np.uint8)[self.starts]
        return np.isin(np.arange(256), list(characters.encode()))[firsts] & (self.sizes > 0)

    def sample(self, most: int = 200) -> Self:
        """Cells spread evenly over the column."""
        return self[:: len(self) // most + 1]

    @cached_property
    def hashes(self) -> Hashes:
        """A well-mixed number per cell. Stored results rest on these, so they may never change."""
        hashes = np.empty(len(self), np.uint64)
        for batch in batches(len(self)):
            cells = self[batch]
            state = _mix(cells.sizes.astype(np.uint64))
            for at, word in enumerate(cells.words().T):
                np.copyto(state, _mix(state ^ word), where=cells.sizes > at * _WORD)
            hashes[batch] = state
        for row in np.flatnonzero(self.sizes > _LONG):
            digest = blake2b(self._bytes(row), digest_size=_WORD).digest()
            hashes[row] = int.from_bytes(digest, "little")
        return hashes

    def equals(self, other: "Strings") -> Booleans:
        """Cell by cell, against a column of the same length."""
        same: Booleans = self.sizes == other.sizes
        for batch in batches(len(self)):
            # Any further words of one side belong to cells that differ in size anyway.
            for mine, theirs in zip(self[batch].words().T, other[batch].words().T, strict=False):
                same[batch] &= mine == theirs
        for row in np.flatnonzero(same & (self.sizes > _LONG)):
            same[row] = self._bytes(row) == other._bytes(row)
        return same

    def factorise(self) -> tuple[Integers, "Strings"]:
        """A code per cell, and the distinct cells that the codes index, in no special order."""
        ordered = np.sort(self.hashes)
        distinct = np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
        codes = np.searchsorted(distinct, self.hashes)
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(self))
        kinds = self.take(examples)
        if self.equals(kinds.take(codes)).all():
            return codes, kinds
        seen: dict[str, int] = {}  # Two different cells share a hash.
        return np.array([seen.setdefault(cell, len(seen)) for cell in self]), Strings.of(seen)

    def counts(self) -> Counter[str]:
        codes, kinds = self.factorise()
        return Counter(dict(zip(kinds, np.bincount(codes).tolist(), strict=True)))

    def repeats(self) -> Integers:
        """The rows whose cell has occurred before."""
        ordered = np.sort(self.hashes)
        if (ordered[1:] != ordered[:-1]).all():
            return np.empty(0, np.intp)
        _, firsts = np.unique(self.factorise()[0], return_index=True)
        return np.delete(np.arange(len(self)), firsts)

    def words(self, most_bytes: int = _LONG) -> Hashes:
        """A row of 64-bit words per cell: its first bytes, and zeros past its end."""
        count = -(-min(int(self.sizes.max(initial=1)), most_bytes) // _WORD)
        size = count * _WORD
        # A view with an element at every byte, so that one gather fetches whole cells.
        windows = np.ndarray(len(self.buffer) - size + 1, f"V{size}", self.buffer, strides=(1,))
        words: Hashes = windows[self.starts].view("<u8").reshape(-1, count)
        words &= np.ascontiguousarray(_MASKS[:, :count]).take(self.sizes, axis=0, mode="clip")
        return words

    def as_lines(self) -> bytes | None:
        """Each cell with a line end; None if any is long, or has one itself, or a zero byte."""
        if self.sizes.max(initial=0) > _LONG:
            return None
        ended = np.column_stack([self.words(), np.full(len(self), ord("\n"), np.uint64)])
        lines = ended.tobytes().translate(None, b"\0")
        return lines if lines.count(b"\n") == len(self) == len(lines) - self.sizes.sum() else None

    def _decoded(self) -> Iterable[str]:
        if len(self) > _FEW and (lines := self.as_lines()):
            return lines[:-1].decode().split("\n")
        edges = zip(self.starts.tolist(), self.sizes.tolist(), strict=True)
        return (self.buffer[start : start + size].decode() for start, size in edges)

    def _bytes(self, index: int | np.intp) -> bytes:
        start = self.starts[index]
        return self.buffer[start : start + self.sizes[index]]


def batches(count: int, size: int = _BATCH) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _mix(values: Hashes) -> Hashes:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014)."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


class Ids(Strings):
    """The names of items: always text, and never rewritten."""

    def positions_in(self, other: "Ids") -> Integers:
        """Where each of these ids stands in `other`, or -1."""
        if not len(other):
            return np.full(len(self), -1)
        if np.array_equal(self.hashes, other.hashes) and self.equals(other).all():
            return np.arange(len(self))
        shift = np.uint64(max(len(self), len(other)).bit_length())
        (my_order, mine), (their_order, theirs) = self._sorted(shift), other._sorted(shift)
        positions = np.empty(len(self), np.intp)
        if np.array_equal(mine, theirs):
            positions[my_order] = their_order
        else:
            nearest = np.searchsorted(theirs, mine).clip(max=len(other) - 1)
            positions[my_order] = np.where(theirs[nearest] == mine, their_order[nearest], -1)
        # A few ids share the start of their hashes. Those are looked up by their text.
        doubtful = np.flatnonzero(~self.equals(other.take(positions)) & (positions >= 0))
        if len(doubtful):
            shared = np.unique(self.hashes[doubtful] >> shift)  # np.isin is several times slower.
            rivals = their_order[
                shared.take(np.searchsorted(shared, theirs), mode="clip") == theirs
            ]
            known = dict(zip(other.take(rivals), rivals.tolist(), strict=True))
            positions[doubtful] = [known.get(id_, -1) for id_ in self.take(doubtful)]
        return positions

    def _sorted(self, shift: np.uint64) -> tuple[Integers, Hashes]:
        if shift not in self._orders:
            self._orders[shift] = sort_by_high_bits(self.hashes, int(shift))
        return self._orders[shift]

    @cached_property
    def _orders(self) -> dict[np.uint64, tuple[Integers, Hashes]]:
        return {}


class OptionalIds(Ids):
    """Never called ids, as with a pandas index. Predictions without them match by position."""
