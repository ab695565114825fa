"""Reads tagged sentences: column files, a sentence on each line, or JSON."""

from collections import Counter
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.conll import columns_of_table, read_columns
from leaderboard.formats.entries import Entries, Entry, Lines, identify, open_source
from leaderboard.formats.names import find_key, role_of
from leaderboard.formats.problems import Problems
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Table
from leaderboard.tasks.spans_schemes import parse_tag
from leaderboard.tasks.tagging_columns import TOKEN_NAMES, Tagged, Wanted, sentences_of_columns
from leaderboard.tasks.text_items import with_sentence_ids

_SAMPLE = 200


def open_tagged(
    source: Source, wanted: Wanted, record_keys: tuple[str, ...] = ()
) -> Entries | Lines | Table:
    skip_lines = 0 if wanted.is_gold else wanted.options.skip_lines
    return open_source(source, skip_lines, (*TOKEN_NAMES, *wanted.names, *record_keys))


def read_tagged(opened: Entries | Lines | Table, wanted: Wanted) -> Entries:
    """Entries of Tagged."""
    if isinstance(opened, Entries):
        sentences = _of_json(opened, wanted)
    elif isinstance(opened, Table):
        sentences = sentences_of_columns(columns_of_table(opened), wanted)
    else:
        sentences = _of_lines(opened, wanted)
    if wanted.is_gold and len(sentences.entries) == 1:
        sentences.note("there is only one sentence; blank lines or inner lists would divide it")
    return with_sentence_ids(sentences) if wanted.is_gold else sentences


def place_of(entry: Entry, token: int) -> int | str:
    if entry.value.lines:
        return int(entry.value.lines[token])
    place = f"line {entry.place}" if isinstance(entry.place, int) else entry.place
    return f"{place}, token {token + 1}"


def _of_lines(lines: Lines, wanted: Wanted) -> Entries:
    if wanted.column is None and (one_per_line := _sentence_per_line(lines, wanted)):
        lines.note("read each line as a sentence")
        return Entries(lines.name, one_per_line, lines.notices)
    file = read_columns(lines, wanted.count_names, lambda cell: _is_tag(cell, wanted))
    sentences = sentences_of_columns(file, wanted)
    if not wanted.is_gold:
        return sentences
    documents = {block.settings.get("document") for block in file.blocks}
    if len(documents) > 1 and wanted.options.group_column is None:
        sentences.note("it marks documents; --group-column document resamples them whole")
    id_column = wanted.options.id_column
    return sentences if id_column is None or sentences.has_ids else identify(sentences, id_column)


def _is_tag(cell: str, wanted: Wanted) -> bool:
    if wanted.of_spans and parse_tag(cell):
        return True
    return wanted.knows is not None and wanted.knows(cell)


def _sentence_per_line(lines: Lines, wanted: Wanted) -> list[Entry]:
    """Lines such as "O B-LOC I-LOC" or "the/DET cat/NOUN"; nothing for any other file."""
    sample = [line.split() for line in lines.lines[:_SAMPLE] if line.strip()]
    later = {word for words in sample for word in words[1:]}
    is_slashed = bool(later) and all("/" in word[1:-1] for words in sample for word in words)
    # In a column file the rows are equally long, and the first column is not made of tags.
    usual = max(Counter(map(len, sample)).values(), default=0)
    firsts = [words[0] for words in sample]
    starts_with_tags = 2 * sum(w in later or _is_tag(w, wanted) for w in firsts) > len(sample)
    is_divided = any(not line.strip() for line in lines.lines[: len(sample)])
    if not is_slashed and (is_divided or usual >= 0.8 * len(sample) or not starts_with_tags):
        return []
    entries = []
    for number, line in enumerate(lines.lines, lines.first):
        pairs = [word.rpartition("/") if is_slashed else ("", "", word) for word in line.split()]
        tokens = tuple(token for token, _, _ in pairs) if is_slashed else ()
        if pairs:
            entries.append(Entry(number, Tagged(tokens, [tag for _, _, tag in pairs])))
    return entries


def _of_json(entries: Entries, wanted: Wanted) -> Entries:
    values = [entry.value for entry in entries.entries]
    if not entries.has_ids and all(isinstance(v, str) and " " not in v for v in values):
        if wanted.is_gold:
            raise InputError(
                f"{entries.name}: a flat list of tags does not show where sentences end, and "
                "intervals rest on sentences. Give one list of tags for each."
            )
        return Entries(entries.name, [Entry("the list", Tagged((), values))], entries.notices)
    key = _tag_key(entries, wanted) if entries.field_names() else None
    sentences = [
        _of_list(entry.value) if key is None else _of_record(entry, key)
        for entry in entries.entries
    ]
    problems = Problems(entries.name)
    for entry, sentence in zip(entries.entries, sentences, strict=True):
        if sentence is None:
            remedy = "Give each sentence as a list of tags, or of [token, tag] pairs."
            problems.add(entry.place, "this is not a tagged sentence.", remedy)
        elif sentence.tokens and len(sentence.tokens) != len(sentence.tags):
            fault = f"{len(sentence.tags)} tags for {len(sentence.tokens)} tokens."
            problems.add(entry.place, fault, "Give one tag for each token, without padding.")
    problems.refuse_if_any()
    return identify(entries, wanted.options.id_column).with_values(sentences)


def _tag_key(entries: Entries, wanted: Wanted) -> str:
    if wanted.column is not None:
        return entries.key(wanted.column, wanted.option)
    keys = [
        k for k in entries.field_names() if role_of(k) != "id" and not find_key([k], TOKEN_NAMES)
    ]
    lists = [k for k in keys if any(isinstance(e.fields.get(k), list) for e in entries.entries)]
    choices = lists or keys
    predicted = [key for key in choices if role_of(key) == "prediction"]
    if wanted.is_gold:
        named = find_key(choices, wanted.names)
        gold = [key for key in choices if role_of(key) == "gold"]
        choices = gold or ([named] if named else choices)
    elif predicted:
        choices = predicted
    elif len(choices) > 1:
        # Any other field could be a copy of the gold's tags, so a choice is left to the user.
        others = ("pos_tags", "chunk_tags")
        choices = [k for k in choices if not find_key([k], others) and role_of(k) != "gold"]
    return entries.only(choices, "tags", wanted.option, had_rivals=len(lists) > 1)


def _of_record(entry: Entry, key: str) -> Tagged | None:
    sentence = _of_list(entry.fields.get(key))
    tokens = entry.fields.get(find_key(entry.fields, TOKEN_NAMES) or "")
    if sentence is None or tokens is None:
        return sentence
    if isinstance(tokens, str):  # Running text gives the tokens only if it is split as they are.
        words = tuple(tokens.split())
        return sentence._replace(tokens=words) if len(words) == len(sentence.tags) else sentence
    return sentence._replace(tokens=tuple(tokens)) if _are_texts(tokens) else None


def _of_list(words: Any) -> Tagged | None:
    words = words.split() if isinstance(words, str) else words
    if _are_texts(words):
        return Tagged((), words)
    if isinstance(words, list) and all(_are_texts(word) and len(word) > 1 for word in words):
        return Tagged(tuple(word[0] for word in words), [word[-1] for word in words])
    return None


def _are_texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)
