"""Reads trees, and restates a system's in terms of the gold's sentences and words."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.conllu import Token, Tree, make_token, parse_head
from leaderboard.formats.names import find_key
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation, Table
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import lengths_show_order, order_by_content
from leaderboard.reading.predictions import PredictionReader, Predictions, prediction_expectation
from leaderboard.reading.values import objects, with_selection
from leaderboard.tasks.parsing.alignment import Placed, align_words

NO_HEAD = -1

_FORMS = ("form", "forms", "token", "tokens", "word", "words", "text")
_HEADS = ("head", "heads")
_RELATIONS = ("deprel", "deprels", "relation", "relations", "dep", "deps", "label", "labels")
_TREES = Expectation("tree", names=_HEADS)


class Attachments(NamedTuple):
    """A system's head and relation for each word of a gold sentence, and its own count of words.

    The head is NO_HEAD where the system has no such word, or its head is none of these words.
    """

    heads: tuple[int, ...]
    relations: tuple[str, ...]
    words: int


def unattached(words: int) -> Attachments:
    return Attachments((NO_HEAD,) * words, ("",) * words, words)


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    expect = with_selection(_TREES, options)
    table = open_table(files.gold, expect)
    trees = _read_trees(table)
    if len(table.columns) == 1:  # Without comments, the option can only mean a system's column.
        options = replace(options, id_column=None)
    texts = [" ".join(token.text for token in tree.tokens) for tree in trees]
    return GoldReader(table, options, expect).finish(objects(trees), texts=texts)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if options.prediction_column is not None:  # A submission may give it for its own file.
        raise InputError(
            "The option prediction_column does not apply to the task parsing. Leave it out."
        )
    expect = prediction_expectation(_TREES, gold, options)
    table = open_table(source, expect, options.skip_lines)
    trees = _read_trees(table)
    system = PredictionReader(table, gold, options, expect, by_content=True)
    gold = system.gold
    has_tokens = all(tree.tokens for tree in [*gold.values, *trees])
    if not has_tokens:
        system.check_count()
        if not lengths_show_order([len(tree.heads) for tree in gold.values]):
            system.check_order()
    rows = system.ordered(range(len(trees)))
    trees, places = [trees[row] for row in rows], list(map(table.place, rows))
    if has_tokens and [t.tokens for t in trees] != [t.tokens for t in gold.values]:
        attachments = _align(_in_text_order(table, trees, places, gold), gold, table.name)
    else:
        attachments = _word_for_word(table.name, trees, places, gold)
    return system.result(objects(attachments), "their text" if has_tokens else None)


def word_forms(tree: Tree) -> list[str]:
    forms = [form for token in tree.tokens for form in token.words or (token.text,)]
    return forms or [""] * len(tree.heads)


def _read_trees(table: Table) -> list[Tree]:
    if (column := table.declared.get("value")) is not None:
        trees = list(table.values(column))
    elif find_key(table.names, _HEADS):
        trees = [_tree_of_json(table.record(row)) for row in range(len(table))]
    else:
        lists = table.nested_columns()
        whole = table.values(-1) if table.bare else [None] * len(table)
        trees = list(map(_tree_of_json, table.values(lists[0]) if len(lists) == 1 else whole))
    problems = Problems(table.name)
    for row, tree in enumerate(trees):
        if tree is None:
            remedy = "Give a list of [form, head, relation], or equally long heads and deprels."
            problems.add(table.place(row), "this is not a parsed sentence.", remedy)
        else:
            _check_tree(tree, table.place(row), problems)
    problems.refuse_if_any()
    return trees


def _check_tree(tree: Tree, place: str, problems: Problems) -> None:
    remedy = "Each sentence must be a tree: one word with the head 0, and no cycle."
    if not all(token.text for token in tree.tokens):
        problems.add(place, "a word of this sentence is empty.", "Give every word its form.")
    elif max(tree.heads, default=0) > len(tree.heads):
        problems.add(place, f"the head {max(tree.heads)} lies outside this sentence.", remedy)
    elif tree.heads.count(0) != 1:
        problems.add(place, f"this sentence has {counted(tree.heads.count(0), 'root')}.", remedy)
    elif _has_cycle(tree.heads):
        problems.add(place, "the heads of this sentence form a cycle.", remedy)


def _has_cycle(heads: Sequence[int]) -> bool:
    visitor = [-1] + [0] * len(heads)  # The word whose climb to the root first passed here.
    for start in range(1, len(visitor)):
        word = start
        while not visitor[word]:
            visitor[word] = start
            word = heads[word - 1]
        if visitor[word] == start:
            return True
    return False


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


def _word_for_word(
    name: str, trees: list[Tree], places: list[str], gold: Gold
) -> Iterator[Attachments]:
    problems = Problems(name)
    for place, tree, wanted in zip(places, trees, gold.values, strict=True):
        if len(tree.heads) != len(wanted.heads):
            problems.add(
                place,
                f"{len(tree.heads)} words where the gold has {len(wanted.heads)}.",
                "Keep the gold's words, or give forms on both sides so that they can be aligned.",
            )
    problems.refuse_if_any()
    return (Attachments(tree.heads, tree.relations, len(tree.heads)) for tree in trees)


def _align(trees: list[Tree], gold: Gold, name: str) -> Iterator[Attachments]:
    gold_words, words = _placed(gold.values), _placed(trees)
    partners = align_words(gold_words, words, name)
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


def _in_text_order(system: Table, trees: list[Tree], places: list[str], gold: Gold) -> list[Tree]:
    given, wanted = list(map(_spelling, trees)), list(map(_spelling, gold.values))
    if "".join(given) != "".join(wanted):
        order = order_by_content(given, wanted)
        if order is None:
            raise _other_text(system.name, places, given, "".join(wanted))
        system.note("put the sentences in the gold's order, by their text")
        return [trees[at] for at in order]
    if _token_texts(trees) != _token_texts(gold.values):
        system.note("its sentences or tokens are its own, and were aligned by their characters")
    return trees


def _other_text(name: str, places: list[str], sentences: list[str], wanted: str) -> InputError:
    given = "".join(sentences)
    at = sum(takewhile(bool, map(str.__eq__, given, wanted)))
    sentence = min(bisect_right(list(accumulate(map(len, sentences))), at), len(sentences) - 1)
    found, expected = (quoted(t[at : at + 20]) if t[at:] else "nothing" for t in (given, wanted))
    return InputError(
        f"{name}, {places[sentence]}: after "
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
