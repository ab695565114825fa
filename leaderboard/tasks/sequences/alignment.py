"""Lines a system's tags up with the gold's tokens, or shows where they slip."""

from collections.abc import Sequence
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.table import Table
from leaderboard.reading.gold import Gold
from leaderboard.reading.order import order_by_content

# A sentence of the gold; its tokens are empty strings where the gold has only tags.
Tokens = tuple[str, ...]

_LONGEST_SHIFT = 3
_SHIFTED_RUN = 2  # This many tokens in a row that stand elsewhere in the gold are no accident.
_UNLIKE_RUN = 6
_REMEDY = "Give one tag for each of the gold's tokens, in their order. Do not cut long sentences."


class Tagged(NamedTuple):
    """A sentence as written. It has no tokens where the file has none."""

    tokens: Tokens
    tags: Sequence[str]
    place: str
    lines: Sequence[int]  # Of each tag: its line, or the number of its item.


def line_up(table: Table, system: list[Tagged], gold: Gold, *, by_id: bool) -> list[Tagged]:
    """Sentences whose tags, end to end, are one for each of the gold's tokens."""
    wanted: list[Tokens] = [sentence.tokens for sentence in gold.values]
    has_tokens = any(map(any, wanted)) and all(s.tokens or not s.tags for s in system)
    if not by_id and has_tokens and (order := order_by_content(_tokens(system), wanted)):
        system = [system[at] for at in order]
        table.note("put the sentences in the gold's order, by their tokens")
    is_divided_alike = [len(sentence.tags) for sentence in system] == list(map(len, wanted))
    if not is_divided_alike:
        if by_id:
            _check_lengths(table, system, wanted, has_tokens)
        _check_breaks_only_differ(table, system, wanted, has_tokens)
    if has_tokens:
        _check_tokens(table, system, wanted, is_divided_alike)
    if not is_divided_alike:
        table.note("its sentence breaks differ from the gold's, which were used instead")
    return system


def _tokens(system: list[Tagged]) -> list[Tokens]:
    return [sentence.tokens for sentence in system]


def _check_breaks_only_differ(
    table: Table, system: list[Tagged], wanted: Sequence[Tokens], has_tokens: bool
) -> None:
    breaks = set(accumulate(len(sentence.tags) for sentence in system))
    gold_breaks = set(accumulate(map(len, wanted)))
    # Without tokens, only breaks that were added or dropped can be told from tags that slipped.
    is_nested = breaks <= gold_breaks or breaks >= gold_breaks
    if max(breaks) == max(gold_breaks) and (has_tokens or is_nested):
        return
    if len(system) == len(wanted):
        _check_lengths(table, system, wanted, has_tokens)
    given, expected = list(chain(*_tokens(system))), list(chain(*wanted))
    at = _first_slip(given, expected) if has_tokens else min(breaks ^ gold_breaks) - 1
    raise InputError(
        f"{table.name}: {counted(max(breaks), 'tag')} in "
        f"{counted(len(system), 'sentence')}, but the gold has "
        f"{counted(len(expected), 'token')} in {len(wanted):,}. They part near "
        f"{_where(table, system, at)}{_gold_has(expected, at)}. {_REMEDY}"
    )


def _check_lengths(
    table: Table, system: list[Tagged], wanted: Sequence[Tokens], has_tokens: bool
) -> None:
    problems = Problems(table.name)
    for sentence, tokens in zip(system, wanted, strict=True):
        count = len(sentence.tags)
        if count != len(tokens):
            at = _first_slip(sentence.tokens, tokens) if has_tokens else count
            named = count < len(tokens) and at < len(tokens) and tokens[at]
            lost = f"; {quoted(tokens[at])} has none" if named else ""
            fault = f"{counted(count, 'tag')} for a sentence of {counted(len(tokens), 'token')}"
            problems.add(sentence.place, f"{fault}{lost}.", _REMEDY)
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
    table: Table, system: list[Tagged], wanted: Sequence[Tokens], is_divided_alike: bool
) -> None:
    given, expected = list(chain(*_tokens(system))), list(chain(*wanted))
    if given == expected:
        return
    differing = [at for at, token in enumerate(given) if token != expected[at]]
    slip = _first_shift(given, expected, differing, strict=not is_divided_alike)
    if slip is None and is_divided_alike:
        slip = _first_misplaced(_tokens(system), wanted)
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


def _where(table: Table, system: list[Tagged], token: int) -> str:
    for sentence in system:
        if 0 <= token < len(sentence.tags):
            if sentence.lines[0] == sentence.lines[-1] and len(sentence.tags) > 1:
                return f"{sentence.place}, token {token + 1}"
            return f"{'item' if table.lines is None else table.line_word} {sentence.lines[token]}"
        token -= len(sentence.tags)
    return "its end"


def _gold_has(expected: Sequence[str], at: int) -> str:
    return f", where the gold has {quoted(expected[at])}" if any(expected[at : at + 1]) else ""
