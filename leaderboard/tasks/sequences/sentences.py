"""Reads tagged sentences from a table with a row per token, or with a row per sentence."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.conll import CONLLU_NAMES, are_tags, sentence_ids
from leaderboard.formats.limits import LABELS
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Table, mostly, no_items
from leaderboard.inference.arrays import Integers, Items
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldReader
from leaderboard.reading.labels import declared_labels, implied_labels
from leaderboard.reading.order import lengths_show_order
from leaderboard.reading.predictions import PredictionReader, Predictions
from leaderboard.reading.values import Cells
from leaderboard.tasks.sequences.alignment import Tagged, line_up
from leaderboard.tasks.sequences.columns import (
    TOKEN_NAMES,
    TagColumn,
    Wanted,
    id_column,
)


def gold_sentences(table: Table, wanted: Wanted) -> tuple[GoldReader, Tagged]:
    table, sentences = _divided(table, wanted)
    gold = GoldReader(table, wanted.options, wanted.expect)
    if sentences is None and _is_flat(table):
        raise InputError(
            f"{table.name}: a flat list of tags does not show where sentences end, and "
            "intervals rest on sentences. Give one list of tags for each."
        )
    ignored = set(np.flatnonzero(gold.is_ignored).tolist())
    if sentences is None:
        sentences = _of_items(table, gold.choose_list(partial(_tag_lists, wanted)), ignored)
    if ignored:  # Such a sentence may hold anything, so its words borrow a tag that is scored.
        is_out = np.repeat(gold.is_ignored, sentences.lengths)
        stand_in = "O" if wanted.of_spans else next(iter(sentences.tags.take(~is_out)), "")
        tags = (stand_in if out else tag for tag, out in zip(sentences.tags, is_out, strict=True))
        sentences = replace(sentences, tags=Strings.of(tags))
    if len(sentences.lengths) == 1:
        table.note("there is only one sentence; blank lines or inner lists would divide it")
    return gold, sentences


def predicted_tags(
    table: Table, gold: Gold, wanted: Wanted
) -> tuple[Cells, Gold, Callable[[Items], Predictions]]:
    """A tag for each token, in the gold's order; the gold's sentences that have them; and what
    makes the result of a value for each of these."""
    table, sentences = _divided(table, wanted)
    system = PredictionReader(table, gold, wanted.options, wanted.expect, by_content=True)
    gold = system.gold
    if sentences is None and _is_flat(table):
        tags, lengths = table.columns[len(table.columns) - 1], np.array([len(table)])
        whole = Tagged(
            tags, [""] * len(tags), table.lines, lengths, lengths < 0, lambda _: "the list"
        )
        return tag_cells(table, line_up(table, whole, gold, by_id=False)), gold, system.result
    sentences = sentences or _of_items(table, system.choose_list(partial(_tag_lists, wanted)))
    has_tokens = gold.texts is not None and sentences.has_tokens.any()
    if not (has_tokens or lengths_show_order([len(item.tokens) for item in gold.values])):
        system.check_order()
    sentences = sentences.take(system.ordered(range(len(sentences.lengths))))
    sentences = line_up(table, sentences, gold, by_id=system.ids is not None)
    result = partial(system.result, content="their tokens" if has_tokens else None)
    return tag_cells(table, sentences), gold, result


def tag_cells(table: Table, sentences: Tagged) -> Cells:
    cells = cells_at(table, sentences.tags, sentences.lines)
    LABELS.check(len(cells.spellings(bounded=False)[1]) // 4, table.name)  # A type has four tags.
    return cells


def cells_at(table: Table, texts: Strings, lines: Integers) -> Cells:
    """Texts from inside the table's rows, each with the line or item number to name it by."""
    inner = Table(table.name, None, [texts], lines, table.number_word, table.notices)
    return Cells(inner, 0, Problems(table.name))


def label_codes(cells: Cells, labels: tuple[str, ...], unknown_is_wrong: bool = False) -> Integers:
    """Unlike an item's label, an empty tag is one more that is unknown."""
    codes, spellings = cells.spellings(bounded=False)
    found = np.array(cells.find_labels(spellings, labels), np.intp)[codes]
    if (unknown := found == len(labels)).any():
        cells.report_unknown(
            unknown, lambda at: quoted(cells.strings[at]), labels, unknown_is_wrong
        )
    cells.problems.refuse_if_any()
    return found


def label_set(cells: Cells, declared: tuple[str, ...]) -> tuple[str, ...]:
    name, counts = cells.table.name, cells.counts(bounded=False)
    return declared_labels(declared, name) or implied_labels(counts, name, cells.table.note)


def _divided(table: Table, wanted: Wanted) -> tuple[Table, Tagged | None]:
    """A table with a row per sentence; and the sentences, if it had a row per token."""
    given = table
    if table.delimiter is not None:
        # A list in a row is a sentence's, unless the rows say that they share their sentences.
        ids = id_column(table, wanted)
        has_lists = table.nested_columns() or _spaced_columns(table, wanted)
        if has_lists and (ids is None or not len(table.columns[ids].repeats())):
            return table, None
        breaks = np.flatnonzero(np.diff(table.lines) != 1) + 1  # A workbook's blank rows.
        rows = _ranges([0, *breaks.tolist()], len(table))
        table = replace(table, columns=list(table.columns), blocks=rows)
    if not table.blocks:
        return table, None
    ids = id_column(table, wanted)
    if table.names[:2] == CONLLU_NAMES[:2]:  # Multiword tokens and empty nodes have no tags.
        words = np.flatnonzero([cell.isdecimal() for cell in table.values(0)])
        if not len(words):
            raise no_items(table.name)
        table = table.take(words)
    blocks = np.repeat(np.arange(len(table.blocks)), list(map(len, table.blocks)))
    columns = TagColumn(table, wanted, ids)
    tags = table.columns[at := columns.find()]
    if len(table.blocks) == 1 and _are_sentences(tags, wanted):
        return replace(given, blocks=(), settings=(), declared={"value": at}), None
    of_tokens = columns.find_tokens(at)
    tokens = [""] * len(table) if of_tokens is None else list(table.values(of_tokens))
    if ids is None:
        starts, names = np.flatnonzero(np.diff(blocks, prepend=-1)).tolist(), None
    else:
        starts, names = _starts_by_id(table.values(ids))
    settings = (
        [table.settings[at] for at in blocks[starts]] if wanted.is_gold and table.settings else []
    )
    if names is None and wanted.options.id_column is None:
        names = sentence_ids(settings)
    has_documents = len({said.get("document") for said in settings}) > 1
    if has_documents and wanted.options.group_column is None:
        table.note("it marks documents; --group-column document resamples them whole")
    lines, lengths = table.lines, np.diff(starts, append=len(table))
    table = table.gather(_ranges(starts, len(table)), settings, names)
    has_tokens = np.full(len(starts), of_tokens is not None)
    sentences = Tagged(tags, tokens, lines, lengths, has_tokens, table.place)
    if not wanted.is_gold:
        table = replace(table, declared={**table.declared, "value": at})
    return table, sentences


def _ranges(starts: list[int], end: int) -> list[range]:
    return list(map(range, starts, [*starts[1:], end]))


def _starts_by_id(ids: Sequence[str]) -> tuple[list[int], list[str]]:
    """An id may stand on every row of its sentence, or only on the first."""
    starts, names = [0], [ids[0]]
    for row, id_ in enumerate(ids):
        if id_ not in ("", names[-1]):
            starts.append(row)
            names.append(id_)
    return starts, names


def _are_sentences(cells: Sequence[str], wanted: Wanted) -> bool:
    """Whether most cells hold several tags. A known tag may have a space in it."""
    return mostly(lambda cell: " " in cell and not wanted.knows(cell), cells[:200])


def _spaced_columns(table: Table, wanted: Wanted) -> list[int]:
    """Those in which most cells are several tags."""
    is_spaced = partial(are_tags, expect=wanted.expect)
    return [at for at in range(len(table.columns)) if mostly(is_spaced, table.sample(at, 20))]


def _is_flat(table: Table) -> bool:
    is_list = table.bare and len(table.columns) == 1
    return is_list and all(isinstance(v, str) and " " not in v for v in table.values(0))


def _tag_lists(wanted: Wanted, columns: Columns) -> list[int]:
    """The columns that could hold each sentence's tags."""
    table, tokens = columns.table, columns.called(TOKEN_NAMES)
    others = [at for at in columns.free if columns.roles[at] != "id" and at not in tokens]
    lists = [at for at in others if any(isinstance(value, list) for value in table.values(at))]
    if not lists and table.delimiter is not None:
        lists = [at for at in _spaced_columns(table, wanted) if at in others]
    choices = lists or others
    if wanted.is_gold:
        named = [at for at in columns.called(wanted.names) if at in choices]
        return columns.wholly("gold", among=choices) or named[:1] or choices
    if (predicted := columns.having("prediction", among=choices)) or len(choices) == 1:
        return predicted or choices
    # Any other field could be a copy of the gold's tags, so a choice is left to the user.
    unwanted = columns.called(("pos_tags", "chunk_tags")) + columns.having("gold")
    return [at for at in choices if at not in unwanted]


def _of_items(table: Table, column: int, ignored: Container[int] = ()) -> Tagged:
    at = table.called(TOKEN_NAMES, (at for at in range(len(table.columns)) if at != column))
    tokens = [None] * len(table) if at is None else table.values(at)
    problems = Problems(table.name)
    sentences = []
    for row, (tagged, words) in enumerate(zip(table.values(column), tokens, strict=True)):
        if row in ignored and _are_texts(words):
            tagged = words
        if (parts := _tokens_and_tags(tagged, words)) is None:
            remedy = "Give each sentence as a list of tags, or of [token, tag] pairs."
            problems.add(table.place(row), "this is not a tagged sentence.", remedy)
        elif parts[0] and len(parts[0]) != len(parts[1]):
            fault = f"{len(parts[1])} tags for {len(parts[0])} tokens."
            problems.add(table.place(row), fault, "Give one tag for each token, without padding.")
        else:
            sentences.append(parts)
    problems.refuse_if_any()
    lengths = np.array([len(tags) for _, tags in sentences])
    return Tagged(
        Strings.of(chain.from_iterable(tags for _, tags in sentences)),
        list(chain.from_iterable(words or [""] * len(tags) for words, tags in sentences)),
        np.repeat(table.lines, lengths),
        lengths,
        np.array([bool(words) for words, _ in sentences]),
        table.place,
    )


def _tokens_and_tags(tagged: Any, words: Any) -> tuple[Sequence[str], Sequence[str]] | None:
    tags, tokens = tagged.split() if isinstance(tagged, str) else tagged, []
    if not _are_texts(tags):
        if not isinstance(tags, list) or not all(_are_texts(t) and len(t) > 1 for t in tags):
            return None
        tokens, tags = [word[0] for word in tags], [word[-1] for word in tags]
    if isinstance(words, str):  # Running text gives the tokens only if it is split as they are.
        words = words.split() if len(words.split()) == len(tags) else None
    if words is None:
        return tokens, tags
    return (words, tags) if _are_texts(words) else None


def _are_texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)
