"""Reads trees, and restates a system's in terms of the gold's sentences and words."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.conllu import Token, Tree, check_tree, make_token, parse_head, read_conllu
from leaderboard.formats.entries import Entries, Lines, identify, open_source
from leaderboard.formats.names import find_key
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.sources import Source
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import order_by_content
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects
from leaderboard.tasks.parsing_alignment import Placed, align_words
from leaderboard.tasks.text_items import (
    LABEL_OPTIONS,
    in_gold_order,
    make_gold,
    refuse_options,
    refuse_references,
    with_sentence_ids,
)

NO_HEAD = -1

_FORMS = ("form", "forms", "token", "tokens", "word", "words", "text")
_HEADS = ("head", "heads")
_RELATIONS = ("deprel", "deprels", "relation", "relations", "dep", "deps", "label", "labels")
_FIXED = ("gold_column", "prediction_column", *LABEL_OPTIONS)


class Attachments(NamedTuple):
    """A system's head and relation for each word of a gold sentence, and its own count of words.

    The head is NO_HEAD where the system has no such word, or its head is none of these words.
    """

    heads: tuple[int, ...]
    relations: tuple[str, ...]
    words: int


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    refuse_options("parsing", options, *_FIXED)
    refuse_references("parsing", files)
    trees = with_sentence_ids(_read_trees(files.gold, replace(options, skip_lines=0)))
    texts = [" ".join(token.text for token in entry.value.tokens) for entry in trees.entries]
    return make_gold(trees, files, options, texts)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    refuse_options("parsing", options, *_FIXED)
    system = _read_trees(source, options)
    has_tokens = all(tree.tokens for tree in [*gold.values, *(e.value for e in system.entries)])
    if system.has_ids or not has_tokens:
        system = in_gold_order(system, gold, options, "sentence", verified=True)
    attachments = _align(system, gold) if has_tokens else _word_for_word(system, gold)
    return Predictions(objects(attachments), tuple(system.notices))


def word_forms(tree: Tree) -> list[str]:
    forms = [form for token in tree.tokens for form in token.words or (token.text,)]
    return forms or [""] * len(tree.heads)


def _read_trees(source: Source, options: ReadingOptions) -> Entries:
    opened = open_source(source, options.skip_lines, _HEADS)
    if isinstance(opened, Lines):
        trees = read_conllu(opened)
        # An id column is then a comment, which a system's own sentences need not have.
        return identify(trees, options.id_column) if _has_id_comment(trees, options) else trees
    if not isinstance(opened, Entries):
        raise InputError(f"{opened.name}: this is a workbook. Save the trees as CoNLL-U.")
    problems = Problems(opened.name)
    parsed = [_tree_of_json(entry.value) for entry in opened.entries]
    for entry, tree in zip(opened.entries, parsed, strict=True):
        if tree is None:
            remedy = "Give a list of [form, head, relation], or equally long heads and deprels."
            problems.add(entry.place, "this is not a parsed sentence.", remedy)
        else:
            check_tree(tree, entry.place, problems)
    problems.refuse_if_any()
    return identify(opened, options.id_column).with_values(parsed)


def _has_id_comment(trees: Entries, options: ReadingOptions) -> bool:
    return options.id_column is not None and bool(trees.field_names())


def _tree_of_json(sentence: Any) -> Tree | None:
    """From words as [form, head, relation], [head, relation] or objects, or from their columns."""
    if isinstance(sentence, dict):
        columns = _named_parts(sentence)
        if isinstance(columns[0], str):  # A text is no list of forms.
            columns = columns[-2:]
        if not all(isinstance(c, list) for c in columns) or len(set(map(len, columns))) > 1:
            return None
        sentence = [list(word) for word in zip(*columns, strict=True)]
    if not isinstance(sentence, list):
        return None
    words = [_named_parts(word) if isinstance(word, dict) else word for word in sentence]
    if not all(isinstance(word, list) and all(isinstance(p, str) for p in word) for word in words):
        return None
    if {len(word) for word in words} not in ({2}, {3}):
        return None
    heads = tuple(head for word in words if (head := parse_head(word[-2])) is not None)
    tokens = tuple(make_token(word[0]) for word in words if len(word) == 3)
    return (
        Tree(tokens, heads, tuple(word[-1] for word in words)) if len(heads) == len(words) else None
    )


def _named_parts(record: dict[str, Any]) -> list[Any]:
    form, head, relation = (find_key(record, names) for names in (_FORMS, _HEADS, _RELATIONS))
    return [*([record[form]] if form else []), record.get(head or ""), record.get(relation or "")]


def _word_for_word(system: Entries, gold: Gold) -> list[Attachments]:
    problems = Problems(system.name)
    for entry, tree in zip(system.entries, gold.values, strict=True):
        if len(entry.value.heads) != len(tree.heads):
            problems.add(
                entry.place,
                f"{len(entry.value.heads)} words where the gold has {len(tree.heads)}.",
                "Keep the gold's words, or give forms on both sides so that they can be aligned.",
            )
    problems.refuse_if_any()
    return [
        Attachments(e.value.heads, e.value.relations, len(e.value.heads)) for e in system.entries
    ]


def _align(system: Entries, gold: Gold) -> Iterator[Attachments]:
    trees = _in_text_order(system, gold)
    gold_words, words = _placed(gold.values), _placed(trees)
    partners = align_words(gold_words, words, system.name)
    attached = {
        partners[word]: (None if head is None else partners.get(head, NO_HEAD), relation)
        for word, (head, relation) in enumerate(_arcs(trees))
        if word in partners
    }
    # A system's word belongs to the gold sentence of its partner, else of its first character.
    ends = list(accumulate(len(_spelling(tree)) for tree in gold.values))
    counts = [0] * len(gold)
    for at, word in enumerate(words):
        counts[
            bisect_right(ends, (gold_words[partners[at]] if at in partners else word).start)
        ] += 1

    first = 0
    for tree, count in zip(gold.values, counts, strict=True):
        own = range(first, first + len(tree.heads))
        arcs = [attached.get(word, (NO_HEAD, "")) for word in own]
        heads = (0 if h is None else h - first + 1 if h in own else NO_HEAD for h, _ in arcs)
        yield Attachments(tuple(heads), tuple(relation for _, relation in arcs), count)
        first = own.stop


def _in_text_order(system: Entries, gold: Gold) -> list[Tree]:
    trees = [entry.value for entry in system.entries]
    given, wanted = list(map(_spelling, trees)), list(map(_spelling, gold.values))
    if "".join(given) != "".join(wanted):
        order = order_by_content(given, wanted)
        if order is None:
            raise _other_text(system, given, "".join(wanted))
        system.note("put the sentences in the gold's order, by their text")
        return [trees[at] for at in order]
    if _token_texts(trees) != _token_texts(gold.values):
        system.note("its sentences or tokens are its own, and were aligned by their characters")
    return trees


def _other_text(system: Entries, sentences: list[str], wanted: str) -> InputError:
    given = "".join(sentences)
    at = sum(takewhile(bool, map(str.__eq__, given, wanted)))
    sentence = min(bisect_right(list(accumulate(map(len, sentences))), at), len(sentences) - 1)
    place = system.entries[sentence].place
    found, expected = (quoted(t[at : at + 20]) if t[at:] else "nothing" for t in (given, wanted))
    return InputError(
        f"{system.name}, {f'line {place}' if isinstance(place, int) else place}: after "
        f"{quoted(given[max(at - 20, 0) : at])} comes {found}, where the gold has {expected}. "
        "Sentences and tokens may differ from the gold's, but they must spell the same text."
    )


def _spelling(tree: Tree) -> str:
    return "".join(map(_characters, tree.tokens))


def _characters(token: Token) -> str:
    # Decomposed, an accent is the same characters however it was saved or the token was cut.
    return unicodedata.normalize("NFD", token.text)


def _token_texts(trees: Iterable[Tree]) -> list[list[str]]:
    return [list(map(_characters, tree.tokens)) for tree in trees]


def _placed(trees: Iterable[Tree]) -> list[Placed]:
    words, start = [], 0
    for token in (token for tree in trees for token in tree.tokens):
        end = start + len(_characters(token))
        words += [Placed(form, start, end, bool(token.words)) for form in token.words or token[:1]]
        start = end
    return words


def _arcs(trees: Sequence[Tree]) -> Iterator[tuple[int | None, str]]:
    """Each word's relation, and its head as a position in the whole file; None for a root."""
    first = 0
    for tree in trees:
        for head, relation in zip(tree.heads, tree.relations, strict=True):
            yield (first + head - 1 if head else None), relation
        first += len(tree.heads)
