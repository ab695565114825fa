"""Lines a system's tags up with the gold's tokens, or shows where they slip."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, pairwise
from typing import TypeVar

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Table
from leaderboard.inference.arrays import Booleans, Integers
from leaderboard.reading.gold import Gold
from leaderboard.reading.order import order_by_content
from leaderboard.reading.values import positions_of

# A sentence of the gold; its tokens are empty strings where the gold has only tags.
Tokens = tuple[str, ...]
_Entry = TypeVar("_Entry")

_LONGEST_SHIFT = 3
_SHIFTED_RUN = 2  # This many tokens in a row that stand elsewhere in the gold are no accident.
_UNLIKE_RUN = 6
_REMEDY = "Give one tag for each of the gold's tokens, in their order. Do not cut long sentences."


@dataclass(frozen=True, eq=False)
class Tagged:
    """Sentences as written, end to end."""

    tags: Strings
    tokens: list[str]  # Of each tag; empty where the file has none.
    lines: Integers  # Of each tag: its line, or the number of its item.
    lengths: Integers
    has_tokens: Booleans  # Of each sentence.
    place: Callable[[int], str]

    def sentences(self) -> list[Tokens]:
        return by_sentence(self.tokens, self.lengths)

    def take(self, order: list[int]) -> "Tagged":
        if order == list(range(len(self.lengths))):
            return self
        rows = positions_of(np.array(order, np.intp), self.lengths)
        return Tagged(
            self.tags.take(rows),
            [self.tokens[row] for row in rows.tolist()],
            self.lines[rows],
            self.lengths[order],
            self.has_tokens[order],
            lambda at: self.place(order[at]),
        )


def by_sentence(flat: Iterable[_Entry], lengths: Integers) -> list[tuple[_Entry, ...]]:
    whole, ends = tuple(flat), np.cumsum(lengths).tolist()
    return [whole[start:end] for start, end in pairwise([0, *ends])]


def line_up(table: Table, system: Tagged, gold: Gold, *, by_id: bool) -> Tagged:
    """Sentences whose tags, end to end, are one for each of the gold's tokens."""
    wanted: list[Tokens] = [sentence.tokens for sentence in gold.values]
    lengths, expected = list(map(len, wanted)), list(chain.from_iterable(wanted))
    has_tokens = any(expected) and bool(system.has_tokens[system.lengths > 0].all())
    if system.lengths.tolist() == lengths and (not has_tokens or system.tokens == expected):
        return system
    if not by_id and has_tokens and (order := order_by_content(system.sentences(), wanted)):
        system = system.take(order)
        table.note("put the sentences in the gold's order, by their tokens")
    is_divided_alike = system.lengths.tolist() == lengths
    if not is_divided_alike:
        if by_id:
            _check_lengths(table, system, wanted, has_tokens)
        _check_breaks_only_differ(table, system, wanted, has_tokens)
    if has_tokens:
        _check_tokens(table, system, wanted, is_divided_alike)
    if not is_divided_alike:
        table.note("its sentence breaks differ from the gold's, which were used instead")
    return system


def _check_breaks_only_differ(
    table: Table, system: Tagged, wanted: Sequence[Tokens], has_tokens: bool
) -> None:
    breaks = set(accumulate(system.lengths.tolist()))
    gold_breaks = set(accumulate(map(len, wanted)))
    # Without tokens, only breaks that were added or dropped can be told from tags that slipped.
    is_nested = breaks <= gold_breaks or breaks >= gold_breaks
    if max(breaks) == max(gold_breaks) and (has_tokens or is_nested):
        return
    if len(system.lengths) == len(wanted):
        _check_lengths(table, system, wanted, has_tokens)
    expected = list(chain(*wanted))
    at = _first_slip(system.tokens, expected) if has_tokens else min(breaks ^ gold_breaks) - 1
    raise InputError(
        f"{table.name}: {counted(max(breaks), 'tag')} in "
        f"{counted(len(system.lengths), 'sentence')}, but the gold has "
        f"{counted(len(expected), 'token')} in {len(wanted):,}. They part near "
        f"{_where(table, system, at)}{_gold_has(expected, at)}. {_REMEDY}"
    )


def _check_lengths(
    table: Table, system: Tagged, wanted: Sequence[Tokens], has_tokens: bool
) -> None:
    problems = Problems(table.name)
    for sentence, (given, tokens) in enumerate(zip(system.sentences(), wanted, strict=True)):
        if (count := len(given)) != len(tokens):
            at = _first_slip(given, tokens) if has_tokens else count
            named = count < len(tokens) and at < len(tokens) and tokens[at]
            lost = f"; {quoted(tokens[at])} has none" if named else ""
            fault = f"{counted(count, 'tag')} for a sentence of {counted(len(tokens), 'token')}"
            problems.add(system.place(sentence), f"{fault}{lost}.", _REMEDY)
    problems.refuse_if_any()


def _first_slip(given: Sequence[str], expected: Sequence[str]) -> int:
    """Where the two stop agreeing for good, passing over a token that is merely spelt otherwise."""
    common = min(len(given), len(expected))
    for at in range(common):
        ahead = range(at + 1, min(at + 4, common))
        if given[at] != expected[at] and all(given[i] != expected[i] for i in ahead):
            return at
    return common


def _check_tokens(
    table: Table, system: Tagged, wanted: Sequence[Tokens], is_divided_alike: bool
) -> None:
    given, expected = system.tokens, list(chain(*wanted))
    if given == expected:
        return
    differing = [at for at, token in enumerate(given) if token != expected[at]]
    slip = _first_shift(given, expected, differing, strict=not is_divided_alike)
    if slip is None and is_divided_alike:
        slip = _first_misplaced(system.sentences(), wanted)
    if slip is not None:
        raise InputError(
            f"{table.name}, {_where(table, system, slip)}: the tokens are out of step from "
            f"{quoted(given[slip])}{_gold_has(expected, slip)}. {_REMEDY}"
        )
    first = differing[0]
    table.note(
        f"matched by position {counted(len(differing), 'token')} spelt otherwise than in the "
        f"gold, from {_where(table, system, first)} "
        f"({quoted(given[first])} for {quoted(expected[first])})"
    )


def _first_shift(
    given: Sequence[str], expected: Sequence[str], differing: Sequence[int], *, strict: bool
) -> int | None:
    """A token lost in one place and gained in another leaves the count right, and tags wrong."""
    for _, group in groupby(enumerate(differing), lambda pair: pair[1] - pair[0]):
        run = [at for _, at in group]
        if strict and len(run) >= _UNLIKE_RUN:
            return run[0]
        for at in run[: len(run) - _SHIFTED_RUN + 1]:
            tokens = given[at : at + _SHIFTED_RUN]
            starts = range(max(at - _LONGEST_SHIFT, 0), at + _LONGEST_SHIFT + 1)
            if any(expected[start : start + _SHIFTED_RUN] == tokens for start in starts):
                return run[0]
    return None


def _first_misplaced(given: Sequence[Tokens], wanted: Sequence[Tokens]) -> int | None:
    """The first token of a sentence that is another of the gold's, and unlike its own."""
    known, start = set(wanted), 0
    for tokens, own in zip(given, wanted, strict=True):
        alike = sum(a.casefold() == b.casefold() for a, b in zip(tokens, own, strict=True))
        if tokens in known and 2 * alike < len(own):
            return start
        start += len(own)
    return None


def _where(table: Table, system: Tagged, token: int) -> str:
    if not 0 <= token < len(system.tokens):
        return "its end"
    ends = np.cumsum(system.lengths)
    sentence = int(np.searchsorted(ends, token, side="right"))
    first, last = ends[sentence] - system.lengths[sentence], ends[sentence] - 1
    if first < last and system.lines[first] == system.lines[last]:
        return f"{system.place(sentence)}, token {token - first + 1}"
    return f"{table.number_word} {system.lines[token]}"


def _gold_has(expected: Sequence[str], at: int) -> str:
    return f", where the gold has {quoted(expected[at])}" if any(expected[at : at + 1]) else ""
