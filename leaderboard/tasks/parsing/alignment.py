"""Pairs a system's words with the gold's, by the rules of the CoNLL 2018 shared task.

Both sides spell the same characters. Ordinary words pair when they cover the same ones. The
words of a multiword token have no characters of their own, so around such tokens words pair by
the longest common subsequence of their lower-cased forms.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leaderboard.errors import InputError

# Real stretches hold a handful of words; pairing takes the product of the two sides' counts.
_MOST_COMPARISONS = 250_000


class Placed(NamedTuple):
    """A word, with the characters of its token counted from the start of the file."""

    form: str
    start: int
    end: int
    in_multiword: bool


def align_words(gold: Sequence[Placed], system: Sequence[Placed], name: str) -> dict[int, int]:
    """The position of the gold word for each system word that has one."""
    partners: dict[int, int] = {}
    g = s = 0
    while g < len(gold) and s < len(system):
        if gold[g].in_multiword or system[s].in_multiword:
            in_gold, in_system = _stretch(gold, system, g, s)
            if len(in_gold) * len(in_system) > _MOST_COMPARISONS:
                raise InputError(
                    f"{name}: the multiword token at {system[s].form[:40]!r} takes in too many "
                    "words to align. Split the text into ordinary tokens."
                )
            forms = [gold[i].form for i in in_gold], [system[i].form for i in in_system]
            partners.update((in_system[j], in_gold[i]) for i, j in _common_subsequence(*forms))
            g, s = in_gold.stop, in_system.stop
        elif gold[g].start == system[s].start and gold[g].end == system[s].end:
            partners[s] = g
            g, s = g + 1, s + 1
        elif gold[g].start <= system[s].start:
            g += 1
        else:
            s += 1
    return partners


def _stretch(
    gold: Sequence[Placed], system: Sequence[Placed], g: int, s: int
) -> tuple[range, range]:
    """The words of both sides under the multiword token here, and under any that it overlaps."""
    opener = gold[g] if gold[g].in_multiword else system[s]
    # An ordinary word that began earlier lies partly outside, and can have no partner.
    first_g = g = g + (not gold[g].in_multiword and gold[g].start < opener.start)
    first_s = s = s + (not system[s].in_multiword and system[s].start < opener.start)
    end = opener.end
    while _is_before(gold, g, end) or _is_before(system, s, end):
        if s == len(system) or (g < len(gold) and gold[g].start <= system[s].start):
            word, g = gold[g], g + 1
        else:
            word, s = system[s], s + 1
        if word.in_multiword:
            end = max(end, word.end)
    return range(first_g, g), range(first_s, s)


def _is_before(words: Sequence[Placed], position: int, end: int) -> bool:
    if position == len(words):
        return False
    word = words[position]
    return word.start < end if word.in_multiword else word.end <= end


def _common_subsequence(gold: list[str], system: list[str]) -> Iterator[tuple[int, int]]:
    gold, system = [form.lower() for form in gold], [form.lower() for form in system]
    # longest[g][s] is the length for gold[g:] and system[s:].
    longest = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for g in range(len(gold) - 1, -1, -1):
        row, below = longest[g], longest[g + 1]
        for s in range(len(system) - 1, -1, -1):
            row[s] = below[s + 1] + 1 if gold[g] == system[s] else max(below[s], row[s + 1])
    g = s = 0
    while g < len(gold) and s < len(system):
        if gold[g] == system[s]:
            yield g, s
            g, s = g + 1, s + 1
        elif longest[g + 1][s] >= longest[g][s + 1]:  # The rules drop the gold word on a tie.
            g += 1
        else:
            s += 1
