"""Lines a system's tags up with the gold's tokens, or shows where they slip."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise

from leaderboard.errors import InputError
from leaderboard.formats.entries import Entries, Entry
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import order_by_content
from leaderboard.tasks.tagging_columns import Tagged
from leaderboard.tasks.tagging_files import place_of
from leaderboard.tasks.text_items import in_gold_order

# A sentence of the gold; its tokens are empty strings where the gold has only tags.
Tokens = tuple[str, ...]

_LONGEST_SHIFT = 3
_SHIFTED_RUN = 2  # This many tokens in a row that stand elsewhere in the gold are no accident.
_UNLIKE_RUN = 6
_REMEDY = "Give one tag for each of the gold's tokens, in their order. Do not cut long sentences."


def line_up(system: Entries, gold: Gold, options: ReadingOptions) -> Entries:
    """One entry of Tagged for each gold sentence, with a tag for each of its tokens."""
    wanted: list[Tokens] = [sentence.tokens for sentence in gold.values]
    has_tokens = any(map(any, wanted)) and all(
        entry.value.tokens or not entry.value.tags for entry in system.entries
    )
    if system.has_ids and gold.ids is not None and not options.by_line:
        system = in_gold_order(system, gold, options, "sentence")
        _check_lengths(system, wanted, has_tokens)
    elif has_tokens and (order := order_by_content(_tokens(system), wanted)):
        system = replace(system, entries=[system.entries[at] for at in order])
        system.note("put the sentences in the gold's order, by their tokens")
    is_divided_alike = [len(entry.value.tags) for entry in system.entries] == list(map(len, wanted))
    if not is_divided_alike:
        _check_breaks_only_differ(system, wanted, has_tokens)
    if has_tokens:
        _check_tokens(system, wanted, is_divided_alike)
    if is_divided_alike:
        return system
    system.note("its sentence breaks differ from the gold's, which were used instead")
    return _divide(system, wanted)


def _tokens(system: Entries) -> list[Tokens]:
    return [entry.value.tokens for entry in system.entries]


def _check_breaks_only_differ(system: Entries, wanted: Sequence[Tokens], has_tokens: bool) -> None:
    breaks = set(accumulate(len(entry.value.tags) for entry in system.entries))
    gold_breaks = set(accumulate(map(len, wanted)))
    # Without tokens, only breaks that were added or dropped can be told from tags that slipped.
    is_nested = breaks <= gold_breaks or breaks >= gold_breaks
    if max(breaks) == max(gold_breaks) and (has_tokens or is_nested):
        return
    if len(system.entries) == len(wanted):
        _check_lengths(system, wanted, has_tokens)
    given, expected = list(chain(*_tokens(system))), list(chain(*wanted))
    at = _first_slip(given, expected) if has_tokens else min(breaks ^ gold_breaks) - 1
    raise InputError(
        f"{system.name}: {counted(max(breaks), 'tag')} in "
        f"{counted(len(system.entries), 'sentence')}, but the gold has "
        f"{counted(len(expected), 'token')} in {len(wanted):,}. They part near "
        f"{_where(system, at)}{_gold_has(expected, at)}. {_REMEDY}"
    )


def _check_lengths(system: Entries, wanted: Sequence[Tokens], has_tokens: bool) -> None:
    problems = Problems(system.name)
    for entry, tokens in zip(system.entries, wanted, strict=True):
        count = len(entry.value.tags)
        if count != len(tokens):
            at = _first_slip(entry.value.tokens, tokens) if has_tokens else count
            named = count < len(tokens) and at < len(tokens) and tokens[at]
            lost = f"; {quoted(tokens[at])} has none" if named else ""
            fault = f"{counted(count, 'tag')} for a sentence of {counted(len(tokens), 'token')}"
            problems.add(entry.place, f"{fault}{lost}.", _REMEDY)
    problems.refuse_if_any()


def _first_slip(given: Sequence[str], expected: Sequence[str]) -> int:
    """Where the two stop agreeing for good, passing over a token that is merely spelt otherwise."""
    common = min(len(given), len(expected))
    for at in range(common):
        ahead = range(at + 1, min(at + 4, common))
        if given[at] != expected[at] and all(given[i] != expected[i] for i in ahead):
            return at
    return common


def _check_tokens(system: Entries, wanted: Sequence[Tokens], is_divided_alike: bool) -> None:
    given, expected = list(chain(*_tokens(system))), list(chain(*wanted))
    if given == expected:
        return
    differing = [at for at, token in enumerate(given) if token != expected[at]]
    slip = _first_shift(given, expected, differing, strict=not is_divided_alike)
    if slip is None and is_divided_alike:
        slip = _first_misplaced(_tokens(system), wanted)
    if slip is not None:
        raise InputError(
            f"{system.name}, {_where(system, slip)}: the tokens are out of step from "
            f"{quoted(given[slip])}{_gold_has(expected, slip)}. {_REMEDY}"
        )
    first = differing[0]
    system.note(
        f"matched by position {counted(len(differing), 'token')} spelt otherwise than in the "
        f"gold, from {_where(system, first)} ({quoted(given[first])} for {quoted(expected[first])})"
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


def _divide(system: Entries, wanted: Sequence[Tokens]) -> Entries:
    tags = [tag for entry in system.entries for tag in entry.value.tags]
    lines = [line for entry in system.entries for line in entry.value.lines]
    bounds = pairwise(accumulate(map(len, wanted), initial=0))
    entries = [
        Entry(f"sentence {number}", Tagged((), tags[start:end], lines[start:end]))
        for number, (start, end) in enumerate(bounds, start=1)
    ]
    return replace(system, entries=entries)


def _where(system: Entries, token: int) -> str:
    for entry in system.entries:
        if 0 <= token < len(entry.value.tags):
            place = place_of(entry, token)
            return f"line {place}" if isinstance(place, int) else place
        token -= len(entry.value.tags)
    return "its end"


def _gold_has(expected: Sequence[str], at: int) -> str:
    return f", where the gold has {quoted(expected[at])}" if any(expected[at : at + 1]) else ""
