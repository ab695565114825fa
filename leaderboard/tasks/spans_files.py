"""Reads spans from tags or from offsets. Either way they become ranges of characters."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.entries import Entries, Lines
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Table
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects
from leaderboard.tasks.spans_offsets import SPAN_KEYS, check_offsets, holds_offsets, read_offsets
from leaderboard.tasks.spans_schemes import OUTSIDE, Tag, detect_scheme, find_chunks, parse_tag
from leaderboard.tasks.tagging_alignment import line_up
from leaderboard.tasks.tagging_columns import Wanted
from leaderboard.tasks.tagging_files import open_tagged, read_tagged
from leaderboard.tasks.tagging_labels import Spellings, gold_codes, predicted_codes, tag_spellings
from leaderboard.tasks.text_items import in_gold_order, make_gold, refuse_options, refuse_references

OFFSETS = "offsets"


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
    refuse_options("spans", options, "positive", "threshold")
    refuse_references("spans", files)
    wanted = Wanted(options, of_spans=True)
    opened = open_tagged(files.gold, wanted, SPAN_KEYS)
    if isinstance(opened, Entries) and holds_offsets(opened) is not False:
        file, labels = _gold_of_offsets(opened, wanted)
    else:
        file, labels = _gold_of_tags(opened, wanted)
    if not labels:
        raise InputError(
            f"{file.name}: it marks no spans. Check that it is the annotated file, or name the "
            "column of tags with --gold-column."
        )
    return make_gold(file, files, options, [entry.value.text for entry in file.entries], labels)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    def knows(text: str) -> bool:
        tag = parse_tag(text) or Tag("I", text)
        return tag == OUTSIDE or find_label(tag.type, gold.labels) is not None

    tokens = {token for passage in gold.values for token in passage.tokens}
    wanted = Wanted(options, True, knows, tokens)
    opened = open_tagged(source, wanted, SPAN_KEYS)
    wants_offsets = gold.values[0].scheme == OFFSETS
    has_offsets = holds_offsets(opened) if isinstance(opened, Entries) else False
    if has_offsets not in (None, wants_offsets):
        form = "JSON with [start, end, label] for each span" if wants_offsets else "a tag per token"
        raise InputError(f"{opened.name}: this is not in the gold's form. Give {form}.")
    if wants_offsets and isinstance(opened, Entries):
        return _predicted_offsets(read_offsets(opened, wanted), gold, options)
    return _predicted_tags(line_up(read_tagged(opened, wanted), gold, options), gold, options)


def token_bounds(tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Each token's characters in the text. Where there is no text, a token counts as one."""
    if not any(tokens):
        return [(at, at + 1) for at in range(len(tokens))]
    ends = accumulate(len(token or "_") + 1 for token in tokens)
    return [(end - 1 - len(token or "_"), end - 1) for token, end in zip(tokens, ends, strict=True)]


def _gold_of_tags(
    opened: Entries | Lines | Table, wanted: Wanted
) -> tuple[Entries, tuple[str, ...]]:
    file = read_tagged(opened, wanted)
    sentences, types = _parse_tags(file, wanted.options.labels)
    labels, codes = gold_codes(types, file, _types(wanted.options.labels))
    sentences = _unified(sentences, codes, len(labels))
    scheme = detect_scheme(sentences)
    passages = []
    for entry, tags in zip(file.entries, sentences, strict=True):
        tokens = entry.value.tokens or ("",) * len(tags)
        text = " ".join(token or "_" for token in tokens) if any(tokens) else ""
        passages.append(Passage(text, tokens, _spans(tags, tokens, scheme, codes), scheme))
    _note_ill_formed(file, (passage.spans for passage in passages), scheme)
    return file.with_values(passages), labels


def _predicted_tags(file: Entries, gold: Gold, options: ReadingOptions) -> Predictions:
    sentences, types = _parse_tags(file, gold.labels)
    codes = predicted_codes(types, file, gold.labels, options)
    sentences = _unified(sentences, codes, len(gold.labels))
    scheme, gold_scheme = detect_scheme(sentences), gold.values[0].scheme
    # Beside a gold that opens every span with B, opening one with I is a slip and not IOB1.
    if not types.counts or (scheme, gold_scheme) in (("IOB1", "IOB2"), ("IOE1", "IOE2")):
        scheme = gold_scheme
    if scheme != gold_scheme:
        file.note(f"read its tags as {scheme}; the gold's are {gold_scheme}")
    spans = objects(
        _spans(tags, passage.tokens, scheme, codes)
        for tags, passage in zip(sentences, gold.values, strict=True)
    )
    _note_ill_formed(file, spans, scheme)
    return Predictions(spans, tuple(file.notices))


def _types(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The label set as span types, also where it is given as tags."""
    tags = [parse_tag(label) for label in labels]
    if "O" not in labels or None in tags:
        return tuple(label for label in labels if label != "O")
    return tuple(dict.fromkeys(tag.type for tag in tags if tag and tag.type))


def _parse_tags(file: Entries, labels: tuple[str, ...]) -> tuple[list[list[Tag]], Spellings]:
    """Each sentence's tags, and the types that they name."""
    spellings = tag_spellings(file)
    parsed = {text: parse_tag(text.strip()) for text in spellings.counts}
    bare = [text for text, tag in parsed.items() if tag is None]
    has_roles = any(tag and tag.role != "O" and len(t) > 1 for t, tag in parsed.items())
    are_types = "O" in parsed or all(find_label(text, labels) is not None for text in bare)
    if bare and (has_roles or not are_types or not all(text[:1].isalpha() for text in bare)):
        problems = Problems(file.name)
        for text in bare:
            remedy = "Write O, or a role and a type, such as B-PER; replace numbers by their tags."
            problems.add(spellings.places[text], f"{quoted(text)} is not a span tag.", remedy)
        problems.refuse_if_any()
    if bare:
        file.note("its tags are bare types, so a run of equal tags is one span")
    if odd := [text for text, tag in parsed.items() if tag == OUTSIDE and text != "O"]:
        file.note(f"read {listed(odd)} as 'O'")
    tags = {
        text: Tag("I", text) if tag is None or (bare and tag != OUTSIDE) else tag
        for text, tag in parsed.items()
    }
    types = Spellings()
    for text, tag in tags.items():
        if tag != OUTSIDE:
            types.add(tag.type, spellings.places[text], spellings.counts[text])
    return [[tags[text] for text in entry.value.tags] for entry in file.entries], types


def _unified(sentences: list[list[Tag]], codes: Mapping[str, int], known: int) -> list[list[Tag]]:
    """Gives each label one spelling, so that I-per continues B-PER."""
    spelling = {code: type_ for type_, code in codes.items() if code < known}
    same = {type_: spelling.get(code, type_) for type_, code in codes.items()}
    if all(type_ == chosen for type_, chosen in same.items()):
        return sentences
    return [[Tag(tag.role, same.get(tag.type, "")) for tag in tags] for tags in sentences]


def _spans(
    tags: Sequence[Tag], tokens: Sequence[str], scheme: str, codes: Mapping[str, int]
) -> tuple[Span, ...]:
    if tags.count(OUTSIDE) == len(tags):
        return ()
    bounds = token_bounds(tokens)
    return tuple(
        Span(bounds[start][0], bounds[end - 1][1], codes[type_], well_formed)
        for start, end, type_, well_formed in find_chunks(tags, scheme)
    )


def _note_ill_formed(file: Entries, items: Iterable[Sequence[Span]], scheme: str) -> None:
    if count := sum(not span.well_formed for spans in items for span in spans):
        file.note(
            f"the tags of {counted(count, 'span')} break the rules of {scheme}; such spans count "
            "as conlleval reads them, and not at all with mode=strict"
        )


def _gold_of_offsets(opened: Entries, wanted: Wanted) -> tuple[Entries, tuple[str, ...]]:
    file = read_offsets(opened, wanted)
    texts = [entry.value.text for entry in file.entries]
    labels, codes = gold_codes(_checked_types(file, texts), file, wanted.options.labels)
    passages = zip(texts, _distinct_spans(file, codes), strict=True)
    return file.with_values(Passage(text, (), spans, OFFSETS) for text, spans in passages), labels


def _predicted_offsets(file: Entries, gold: Gold, options: ReadingOptions) -> Predictions:
    texts = [passage.text for passage in gold.values]
    is_verified = all(texts) and all(entry.value.text for entry in file.entries)
    file = in_gold_order(file, gold, options, "item", verified=is_verified)
    codes = predicted_codes(_checked_types(file, texts), file, gold.labels, options)
    return Predictions(objects(_distinct_spans(file, codes)), tuple(file.notices))


def _checked_types(file: Entries, texts: Sequence[str]) -> Spellings:
    """The types of the spans, once their offsets are seen to fit the gold's texts."""
    problems = Problems(file.name)
    types = Spellings()
    for (place, marked, _, _), text in zip(file.entries, texts, strict=True):
        if text and marked.text and marked.text.rstrip().lower() != text.rstrip().lower():
            remedy = "Offsets count in the gold's text. Keep it unchanged, or leave it out."
            problems.add(place, f"the text {quoted(marked.text, 30)} is not the gold's.", remedy)
        else:
            check_offsets(marked.spans, text, place, problems)
        for span in marked.spans:
            types.add(span.type, place)
    problems.refuse_if_any()
    return types


def _distinct_spans(file: Entries, codes: Mapping[str, int]) -> list[tuple[Span, ...]]:
    given = [entry.value.spans for entry in file.entries]
    distinct = [{Span(s.start, s.end, codes[s.type]) for s in spans} for spans in given]
    if repeats := sum(map(len, given)) - sum(map(len, distinct)):
        file.note(f"skipped {counted(repeats, 'repeated span')}")
    return [tuple(sorted(spans)) for spans in distinct]
