"""Reads spans from tags or from offsets. Either way they become ranges of characters."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Table
from leaderboard.inference.arrays import Integers, Items
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.labels import find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions
from leaderboard.reading.values import Cells, objects
from leaderboard.tasks.sequences.alignment import by_sentence
from leaderboard.tasks.sequences.columns import Wanted
from leaderboard.tasks.sequences.offsets import (
    Offsets,
    check_offsets,
    holds_offsets,
    read_offsets,
    read_texts,
    span_lists,
    with_named_fields,
)
from leaderboard.tasks.sequences.schemes import OUTSIDE, Chunks, Tag, parse_tag
from leaderboard.tasks.sequences.sentences import (
    cells_at,
    gold_sentences,
    label_codes,
    label_set,
    predicted_tags,
    tag_cells,
)

OFFSETS = "offsets"
_SLIPS = (("IOB1", "IOB2"), ("IOE1", "IOE2"))


class Span(NamedTuple):
    start: int
    end: int
    label: int
    well_formed: bool = True


class Passage(NamedTuple):
    """A gold item. For tags, its text is its tokens joined by spaces; for offsets it has none."""

    text: str
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]
    scheme: str


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    wanted = Wanted(options, of_spans=True)
    table = with_named_fields(open_table(files.gold, wanted.expect))
    if holds_offsets(table) is False:
        gold, sentences = gold_sentences(table, wanted)
        tokens = sentences.sentences()
        texts = list(map(_text, tokens))
        roles, types = _parse_tags(tag_cells(gold.table, sentences), options.labels)
        labels = label_set(types, _types(options.labels))
        spans, scheme = _spans_of_tags(roles, types, label_codes(types, labels), labels, tokens)
    else:
        gold = GoldReader(table, options, wanted.expect)
        texts, tokens, scheme = read_texts(table), [()] * len(table), OFFSETS
        offsets = read_offsets(table, gold.choose_list(partial(span_lists, is_gold=True)))
        offsets = [[] if out else own for own, out in zip(offsets, gold.is_ignored, strict=True)]
        types = _checked_types(table, range(len(table)), offsets, texts)
        labels = label_set(types, options.labels)
        spans = _spans_of_offsets(table, offsets, label_codes(types, labels))
    if not labels:
        raise InputError(
            f"{table.name}: it marks no spans. Check that it is the annotated file, or name the "
            "column of tags with --gold-column."
        )
    passages = map(Passage, texts, tokens, spans, repeat(scheme))
    return gold.finish(objects(passages), labels, texts)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    scheme = gold.values[0].scheme
    wanted = Wanted(options, of_spans=True, gold=gold)
    is_lenient = options.unknown_labels == "wrong"
    table = with_named_fields(open_table(source, wanted.expect, options.skip_lines))
    if holds_offsets(table) not in (None, scheme == OFFSETS):
        form = "[start, end, label] for each span" if scheme == OFFSETS else "a tag per token"
        raise InputError(f"{table.name}: this is not in the gold's form. Give {form}.")
    if scheme != OFFSETS:
        tags, gold, result = predicted_tags(table, gold, wanted)
        tokens = [passage.tokens for passage in gold.values]
        roles, types = _parse_tags(tags, gold.labels)
        codes = label_codes(types, gold.labels, is_lenient)
        spans, _ = _spans_of_tags(roles, types, codes, gold.labels, tokens, scheme)
    else:
        by_texts = all(passage.text for passage in gold.values) and all(read_texts(table))
        system = PredictionReader(table, gold, options, wanted.expect, by_content=by_texts)
        texts, result = [passage.text for passage in system.gold.values], system.result
        offsets = read_offsets(table, system.choose_list(partial(span_lists, is_gold=False)))
        rows = system.ordered(range(len(table)))
        system.check_count()
        offsets = [offsets[row] for row in rows]
        types = _checked_types(table, rows, offsets, texts)
        spans = _spans_of_offsets(table, offsets, label_codes(types, gold.labels, is_lenient))
    return result(objects(spans))


def token_bounds(sentences: Sequence[Sequence[str]]) -> tuple[Integers, Integers]:
    """Where each token starts and ends in its text. Where there is no text, it counts as one."""
    lengths = np.fromiter(map(len, sentences), np.intp)
    sizes = np.fromiter(map(len, chain.from_iterable(sentences)), np.intp).clip(min=1)
    steps = sizes + np.repeat(np.fromiter(map(any, sentences), bool), lengths)
    starts = np.cumsum(np.append(0, steps))
    starts = starts[:-1] - np.repeat(starts[np.cumsum(lengths) - lengths], lengths)
    return starts, starts + sizes


def _text(tokens: Sequence[str]) -> str:
    if all(tokens):
        return " ".join(tokens)
    return " ".join(token or "_" for token in tokens) if any(tokens) else ""


def _types(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The label set as span types, also where it is given as tags."""
    tags = [parse_tag(label) for label in labels]
    if "O" not in labels or None in tags:
        return tuple(label for label in labels if label != "O")
    return tuple(dict.fromkeys(tag.type for tag in tags if tag and tag.type))


def _parse_tags(cells: Cells, labels: tuple[str, ...]) -> tuple[Items, Cells]:
    """Each token's role, and the types of those that are inside a span."""
    codes, spellings = cells.spellings(bounded=False)
    parsed = {text: parse_tag(text.strip()) for text in spellings}
    bare = [text for text, tag in parsed.items() if tag is None]
    has_roles = any(tag and tag.role != "O" and len(t) > 1 for t, tag in parsed.items())
    are_types = "O" in parsed or all(find_label(text, labels) is not None for text in bare)
    if bare and (has_roles or not are_types or not all(text[:1].isalpha() for text in bare)):
        cells.refuse(
            np.array([tag is None for tag in parsed.values()])[codes],
            lambda text: f"{quoted(text)} is not a span tag",
            "Write O, or a role and a type, such as B-PER; replace numbers by their tags.",
        )
        cells.problems.refuse_if_any()
    if bare:
        cells.table.note("its tags are bare types, so a run of equal tags is one span")
    if odd := sorted(text for text, tag in parsed.items() if tag == OUTSIDE and text != "O"):
        cells.table.note(f"read {listed(odd)} as 'O'")
    tags = [
        Tag("I", text) if tag is None or (bare and tag != OUTSIDE) else tag
        for text, tag in parsed.items()
    ]
    roles = np.array([tag.role for tag in tags], str)[codes]
    inside = np.flatnonzero(roles != "O")
    types = Strings.of(tag.type for tag in tags).take(codes[inside])
    return roles, cells_at(cells.table, types, cells.table.lines[inside])


def _spans_of_tags(
    roles: Items,
    types: Cells,
    codes: Integers,
    labels: tuple[str, ...],
    tokens: Sequence[Sequence[str]],
    gold_scheme: str | None = None,
) -> tuple[list[tuple[Span, ...]], str]:
    """The spans of each sentence, and the scheme of their tags."""
    # I-per continues B-PER, but two unknown types stay apart.
    kinds = np.zeros(len(roles), np.intp)
    kinds[roles != "O"] = codes + (codes == len(labels)) * types.spellings(bounded=False)[0]
    lengths = list(map(len, tokens))
    sentences = np.repeat(np.arange(len(tokens)), lengths)
    chunks = Chunks(roles, kinds, sentences)
    scheme = chunks.scheme
    # Beside a gold that opens every span with B, opening one with I is a slip and not IOB1.
    if gold_scheme and (not len(codes) or (scheme, gold_scheme) in _SLIPS):
        scheme = gold_scheme
    if gold_scheme not in (None, scheme):
        types.table.note(f"read its tags as {scheme}; the gold's are {gold_scheme}")
    if ill_formed := int((~chunks.well_formed[scheme]).sum()):
        types.table.note(
            f"the tags of {counted(ill_formed, 'span')} break the rules of {scheme}; such spans "
            "count as conlleval reads them, and not at all with mode=strict"
        )
    starts, ends = token_bounds(tokens)
    spans = map(
        cache(Span),  # Most recur in other sentences, and are then made and hashed only once.
        starts[chunks.firsts].tolist(),
        ends[chunks.lasts].tolist(),
        np.minimum(kinds[chunks.firsts], len(labels)).tolist(),
        chunks.well_formed[scheme].tolist(),
    )
    return by_sentence(spans, np.bincount(sentences[chunks.firsts], minlength=len(tokens))), scheme


def _checked_types(
    table: Table, rows: Sequence[int], offsets: list[list[Offsets]], texts: Sequence[str]
) -> Cells:
    """The types of the spans in these rows, once their offsets are seen to fit the gold's texts."""
    problems, given = Problems(table.name), read_texts(table)
    for row, spans, text in zip(rows, offsets, texts, strict=True):
        if text and given[row] and given[row].rstrip().lower() != text.rstrip().lower():
            remedy = "Offsets count in the gold's text. Keep it unchanged, or leave it out."
            fault = f"the text {quoted(given[row], 30)} is not the gold's."
            problems.add(table.place(row), fault, remedy)
        else:
            check_offsets(spans, text, table.place(row), problems)
    problems.refuse_if_any()
    lines = np.repeat(np.take(table.lines, rows), list(map(len, offsets)))
    return cells_at(table, Strings.of(span.type for span in chain(*offsets)), lines)


def _spans_of_offsets(
    table: Table, offsets: list[list[Offsets]], codes: Integers
) -> list[tuple[Span, ...]]:
    labels = iter(codes.tolist())
    distinct = [{Span(span.start, span.end, next(labels)) for span in spans} for spans in offsets]
    if repeats := len(codes) - sum(map(len, distinct)):
        table.note(f"skipped {counted(repeats, 'repeated span')}")
    return [tuple(sorted(spans)) for spans in distinct]
