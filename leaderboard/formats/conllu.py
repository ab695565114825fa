"""CoNLL-U: dependency trees over words, some of which share a token."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.formats.conll import (
    CONLLU_ID,
    CONLLU_NAMES,
    DOCUMENT_MARK,
    read_setting,
    sentence_ids,
)
from leaderboard.formats.json import has_list_per_row
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.table import Expectation, Table, columns_of
from leaderboard.formats.text import Content

_FORM, _HEAD, _DEPREL = map(CONLLU_NAMES.index, ("FORM", "HEAD", "DEPREL"))
_REMEDY = "Write CoNLL-U: ten tab-separated columns, and a blank line after each sentence."

_Line = tuple[int, list[str]]  # Its number and its cells.


class Token(NamedTuple):
    """Text as it stands in the sentence, and the words that it holds, if it is a multiword."""

    text: str
    words: tuple[str, ...] = ()


class Tree(NamedTuple):
    """A head for each word, counted from 1 with 0 for the root. Tokens are empty if not given."""

    tokens: tuple[Token, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]


def read(content: Content, expect: Expectation) -> Table | None:
    """A row per sentence: what its comments say, and its basic Tree, without empty nodes."""
    if expect.kind != "tree" or has_list_per_row(content):
        return None
    sentences = list(_sentences(content))
    problems = Problems(content.name)
    trees = [_tree(lines, problems) for lines, _ in sentences]
    problems.refuse_if_any()
    settings = [setting for _, setting in sentences]
    said = columns_of(settings, content.name)
    # A system's own sentences have ids of their own.
    has_ids = expect.items is None and sentence_ids(settings)
    return Table.of(
        content.name,
        said | {"": trees},
        lines=np.array([lines[0][0] for lines, _ in sentences]),
        declared={"id": list(said).index("sent_id") if has_ids else None, "value": len(said)},
    )


def make_token(text: str, words: tuple[str, ...] = ()) -> Token:
    """Spaces are dropped, so that it does not matter whether a tokeniser keeps them."""
    if not text.isalnum():
        text = "".join(c for c in text if unicodedata.category(c) != "Zs")
    return Token(text, words)


def parse_head(text: object) -> int | None:
    return int(text) if isinstance(text, str) and text.isdecimal() and len(text) < 10 else None


def _sentences(content: Content) -> Iterator[tuple[list[_Line], dict[str, str]]]:
    """The lines of each sentence's tokens, and what its comments say."""
    cells_at = _split(content)
    has_documents = any(map(DOCUMENT_MARK.match, content.lines))
    lines: list[_Line] = []
    settings: dict[str, str] = {}
    documents = 0
    for number, line in enumerate([*content.lines, ""], content.first):
        cells = cells_at.get(number)
        # Word numbers start afresh with each sentence, so they show a break that went missing.
        is_first = cells is not None and cells[0].partition("-")[0] == "1"
        if lines and (not line.strip() or (is_first and lines[-1][1][0].isdecimal())):
            yield lines, settings
            lines, settings = [], {}
        if line.startswith("#"):
            documents += bool(DOCUMENT_MARK.match(line))
            settings |= read_setting(line)
        elif cells is not None and "." not in cells[0]:
            lines.append((number, cells))
            if has_documents:
                settings.setdefault("document", str(documents))


def _split(content: Content) -> dict[int, list[str]]:
    problems = Problems(content.name)
    rows: dict[int, list[str]] = {}
    spaced = 0
    for number, line in enumerate(content.lines, content.first):
        if not line.strip() or line.startswith("#"):
            continue
        cells = [cell.strip(" ") for cell in line.strip().split("\t")]
        if len(cells) == 1 and len(line.split()) == len(CONLLU_NAMES):
            cells, spaced = line.split(), spaced + 1
        if len(cells) > _DEPREL and CONLLU_ID.fullmatch(cells[0]):
            rows[number] = cells
        elif not rows and cells[0].upper() == "ID" and cells[_HEAD:][:1] in (["HEAD"], ["head"]):
            content.note(f"read line {number} as the header")
        else:
            problems.add(number, f"{quoted(line)} is no line of CoNLL-U.", _REMEDY)
    problems.refuse_if_any()
    if spaced:
        content.note(f"split {counted(spaced, 'line')} at spaces, for want of tabs")
    return rows


def _tree(rows: Sequence[_Line], problems: Problems) -> Tree:
    words = [(line, cells) for line, cells in rows if "-" not in cells[0]]
    for expected, (line, cells) in enumerate(words, start=1):
        if int(cells[0]) != expected:
            remedy = "Number the words of each sentence from 1, without gaps."
            problems.add(line, f"word {cells[0]} stands where {expected} should.", remedy)
            break
        if parse_head(cells[_HEAD]) is None:
            remedy = "Give every word the number of its head, or 0, in column 7."
            problems.add(
                line, f"the head of {quoted(cells[_FORM])} is {quoted(cells[_HEAD])}.", remedy
            )
    return Tree(
        tuple(_tokens(rows, problems)),
        tuple(parse_head(cells[_HEAD]) or 0 for _, cells in words),
        tuple(cells[_DEPREL] for _, cells in words),
    )


def _tokens(rows: Sequence[_Line], problems: Problems) -> Iterator[Token]:
    at = 0
    while at < len(rows):
        line, cells = rows[at]
        first, _, last = cells[0].partition("-")
        count = max(int(last) - int(first) + 1, 1) if last else 0
        words = [word for _, word in rows[at + 1 : at + 1 + count]]
        if last and (len(words) < count or (words[0][0], words[-1][0]) != (first, last)):
            remedy = "List a multiword token's words straight after it."
            problems.add(line, f"the words of the token {cells[0]} do not follow it.", remedy)
        yield make_token(cells[_FORM], tuple(word[_FORM] for word in words))
        at += 1 + count
