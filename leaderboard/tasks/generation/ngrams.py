"""Counts the n-grams that outputs share with their references, for many segments at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from leaderboard.inference.arrays import Floats, Integers

# A segment as its symbols: a list of words, or a string of characters.
Splitter = Callable[[str], Sequence[str]]


@dataclass(frozen=True, eq=False)
class _Order:
    """The distinct n-grams of one length. Equal n-grams of different segments are distinct."""

    keys: Integers  # Sorted.
    segments: Integers
    counts: Integers  # One row per reference.


class ReferenceNgrams:
    """A trie of the references' n-grams, held as one sorted array per order.

    An n-gram's key is the position of its prefix in the order before, times the size of the
    vocabulary, plus its last symbol. The prefix of a unigram is its segment.
    """

    def __init__(self, references: Sequence[Sequence[str]], split: Splitter, orders: int) -> None:
        self._split = split
        self._segments = len(references)
        texts = [split(text) for text in chain.from_iterable(references)]
        symbols = dict.fromkeys(chain.from_iterable(texts))
        self._vocabulary = {symbol: code for code, symbol in enumerate(symbols, start=1)}
        segment = np.repeat(np.arange(len(references)), [len(group) for group in references])
        reference = np.concatenate([np.arange(len(group)) for group in references])

        # One row per reference and a column per segment; -1 where a segment has fewer.
        self.lengths = np.full((reference.max() + 1, len(references)), -1)
        self.lengths[reference, segment] = [len(text) for text in texts]

        codes, owners = self._encode(texts)
        starts: Integers = np.flatnonzero(codes)
        prefixes, segments = segment[owners[starts]], np.arange(len(references))
        self._orders: list[_Order] = []
        for offset in range(orders):
            starts, keys = self._extend(codes, starts, prefixes, offset)
            distinct, prefixes = np.unique(keys, return_inverse=True)
            segments = segments[distinct // self._base]
            shape = len(self.lengths), len(distinct)
            cells = reference[owners[starts]] * shape[1] + prefixes
            counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
            self._orders.append(_Order(distinct, segments, counts))

    def match(self, outputs: Sequence[str], *, pooled: bool) -> tuple[Integers, Floats]:
        """Each output's length, and its clipped matches by reference, segment and order.

        `pooled` makes one reference of them all, with each n-gram's highest count.
        """
        texts = [self._split(text) for text in outputs]
        codes, owners = self._encode(texts)
        starts: Integers = np.flatnonzero(codes)
        prefixes = owners[starts]
        matches = np.zeros((1 if pooled else len(self.lengths), self._segments, len(self._orders)))
        for offset, order in enumerate(self._orders):
            if not len(order.keys):
                break
            starts, keys = self._extend(codes, starts, prefixes, offset)
            positions = np.searchsorted(order.keys, keys).clip(max=len(order.keys) - 1)
            found = order.keys[positions] == keys
            starts, prefixes = starts[found], positions[found]
            seen = np.bincount(prefixes, minlength=len(order.keys))
            allowed = order.counts.max(axis=0, keepdims=True) if pooled else order.counts
            for row, clipped in enumerate(np.minimum(allowed, seen)):
                matches[row, :, offset] = np.bincount(order.segments, clipped, self._segments)
        return np.array([len(text) for text in texts]), matches

    @property
    def _base(self) -> int:
        return len(self._vocabulary) + 1

    def _encode(self, texts: Sequence[Sequence[str]]) -> tuple[Integers, Integers]:
        """All symbols' codes, and the text of each. 0 ends a text, or is in no reference."""
        symbols = chain.from_iterable(chain(text, ("",)) for text in texts)
        codes = np.fromiter(map(self._vocabulary.get, symbols, repeat(0)), np.int64)
        return codes, np.repeat(np.arange(len(texts)), [len(text) + 1 for text in texts])

    def _extend(
        self, codes: Integers, starts: Integers, prefixes: Integers, offset: int
    ) -> tuple[Integers, Integers]:
        """The starts of the n-grams that go on for another symbol, and their longer keys."""
        following = codes[starts + offset]
        go_on = following > 0
        return starts[go_on], prefixes[go_on] * self._base + following[go_on]
