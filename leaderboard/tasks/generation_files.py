"""Reads references, inputs and outputs: a segment on each line, or a table or JSON with ids."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.entries import (
    Entries,
    Entry,
    Lines,
    find_key,
    identify,
    lines_as_table,
    open_source,
    table_entries,
)
from leaderboard.formats.names import role_of
from leaderboard.formats.numbers import is_number
from leaderboard.formats.options import Column, ReadingOptions
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation, Table
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.tasks.base import Reading
from leaderboard.tasks.text_items import (
    LABEL_OPTIONS,
    in_gold_order,
    make_gold,
    objects,
    order_by_content,
    refuse_options,
)

_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz|\.zip)?$", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|mteval|dataset|(ref|src|tst)set)\b")
_UTTERANCE_ID = re.compile(r"(?=\S{0,99}[A-Za-z_-])(?=\S{0,99}\d)\S{1,100} ")
_KEYED_ROW = re.compile(r"(?=[^\s,;]{0,99}\d)[^\s,;]{1,100}[,;](?![\s\d])")
_MOST_TITLE_LINES = 3
_ENOUGH_IDS = 5
_NUMBERED = re.compile(r"[\s_.-]*(\d+|(?<=[\s_.-])[A-Za-z])$")


class _Side(NamedTuple):
    """Which texts are wanted: their usual names, and the option that names others."""

    names: tuple[str, ...]
    option: str


def _side(names: str, option: str) -> _Side:
    return _Side(tuple(names.split()), option)


_REFERENCES = _side("references reference refs ref gold target targets tgt", "--gold-column")
_OUTPUTS = _side(
    "prediction predictions pred predicted hypothesis hyp output generated generated_text "
    "generation prediction_text candidate completion response mt",
    "--prediction-column",
)
_INPUTS = _side("source src input inputs prompt question article document", "a column 'source'")
_EITHER = ("translation", "summary", "answer", "answers", "caption", "output", "label", "value")
_ALL_NAMES = (*_REFERENCES.names, *_OUTPUTS.names, *_INPUTS.names, *_EITHER, "text")


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    refuse_options("generation", options, *LABEL_OPTIONS)
    extras = (options.group_column, *options.fold_column, *options.slice_column)
    first = _open(files.gold, options.id_column, (options.gold_column, *extras))
    first = first.with_values(_references(first, options.gold_column))
    _note_decomposed(first, (text for entry in first.entries for text in entry.value))
    gold = make_gold(first, files, options, _own_inputs(first))
    references, notices = list(gold.values), list(gold.notices)
    for source in files.references:
        more = _beside(source, gold, options)
        column = options.gold_column if more.field_names() else None
        references = [a + b for a, b in zip(references, _references(more, column), strict=True)]
        notices += more.notices
    if empty := sum(not all(map(str.strip, texts)) for texts in references):
        notices.append(f"{gold.name}: a reference is empty for {counted(empty, 'segment')}.")
    if files.inputs is not None:
        try:
            inputs = _beside(files.inputs, gold, options)
            gold = replace(gold, texts=objects(_texts(inputs, None, _INPUTS)))
        except InputError as error:
            # Inputs are first of all for participants, and may be anything, such as recordings.
            notices.append(f"The inputs are neither quoted nor copied as a baseline. {error}")
    return replace(gold, values=objects(references), notices=tuple(notices))


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Reading:
    entries = _beside(source, gold, options, options.prediction_column, options.skip_lines)
    if gold.ids is None and gold.texts is not None and not options.by_line:
        entries = _in_order_of_inputs(entries, list(gold.texts))
    outputs = _texts(entries, options.prediction_column, _OUTPUTS)
    if empty := [at for at, output in enumerate(outputs) if not output.strip()]:
        entries.note(
            f"scored {counted(len(empty), 'empty output')}, from segment "
            f"{gold.item_name(empty[0])[:60]}"
        )
    _note_decomposed(entries, outputs)
    return Reading(objects(outputs), tuple(entries.notices))


def _in_order_of_inputs(entries: Entries, inputs: list[str]) -> Entries:
    order = order_by_content(_own_inputs(entries) or (), inputs)
    if order is None:
        return entries
    entries.note("put the outputs in the gold's order, by their inputs")
    return replace(entries, entries=[entries.entries[at] for at in order])


def _note_decomposed(entries: Entries, texts: Iterable[str]) -> None:
    """Left as they are, since normalising them would part the scores from sacrebleu's."""
    if count := sum(not unicodedata.is_normalized("NFC", text) for text in texts):
        entries.note(
            f"found {counted(count, 'text')} outside Unicode's composed form (NFC); an accent "
            "matches only one that is saved the same way"
        )


def _beside(
    source: Source, gold: Gold, options: ReadingOptions, column: Column | None = None, skip: int = 0
) -> Entries:
    """The entries of a file that goes with the gold, in its order."""
    id_column = None if options.by_line else options.id_column
    entries = _open(source, id_column, (column,), skip, gold)
    surplus = entries.entries[len(gold) :]
    if surplus and all(isinstance(e.place, int) and e.value == "" for e in surplus):
        # With an empty line further up, that one may be the extra, and all below it shifted.
        kept = entries.entries[: len(gold)]
        if all(entry.value != "" for entry in kept):
            entries = replace(entries, entries=kept)
            entries.note(f"skipped {counted(len(surplus), 'blank line')} at the end")
    return in_gold_order(entries, gold, options, "segment")


def _open(
    source: Source,
    id_column: Column | None,
    columns: Sequence[Column | None],
    skip_lines: int = 0,
    gold: Gold | None = None,
) -> Entries:
    opened = open_source(source, skip_lines, _ALL_NAMES)
    if isinstance(opened, Lines) and not _TABLE_NAME.search(opened.name):
        opened = _json_strings(opened) or opened
    asked = tuple(column for column in (id_column, *columns) if column is not None)
    if isinstance(opened, Lines) and (asked or _is_table(opened, gold)):
        expect = Expectation("text", ids=gold.ids if gold else None, columns=(*asked, *_ALL_NAMES))
        opened = lines_as_table(opened, expect)
    if isinstance(opened, Lines):
        _check_is_plain(opened)
        return _line_by_line(opened, is_gold=gold is None)
    if isinstance(opened, Table):
        if opened.header is None and id_column is None and _opens_with_ids(opened):
            id_column = 1
        opened = table_entries(opened)
    return identify(_flattened(opened), id_column)


def _json_strings(lines: Lines) -> Entries | None:
    """JSON Lines of bare strings, which no single line tells from a quotation."""
    if len(lines.lines) < 2 or not all(line[:1] == '"' == line[-1:] for line in lines.lines):
        return None
    try:
        numbered = enumerate(lines.lines, lines.first)
        entries = [Entry(at, json.loads(line, strict=False)) for at, line in numbered]
    except ValueError:
        return None
    lines.note("every line is in quotes, so each was read as a JSON string")
    return Entries(lines.name, entries, lines.notices)


def _flattened(entries: Entries) -> Entries:
    """An inner object's keys become fields such as `translation.en`. SQuAD's gives its `text`."""

    def fields(entry: Entry) -> Iterator[tuple[str, Any]]:
        for key, value in entry.fields.items():
            if not isinstance(value, dict):
                yield key, value
            elif "text" in value:
                yield key, value["text"]
            else:
                yield from ((f"{key}.{inner}", text) for inner, text in value.items())

    if not any(isinstance(value, dict) for value in entries.entries[0].fields.values()):
        return entries
    return replace(entries, entries=[e._replace(fields=dict(fields(e))) for e in entries.entries])


def _check_is_plain(lines: Lines) -> None:
    """Markup and ids that were scored as words would raise every score."""
    if lines.lines and _MARKUP.match(lines.lines[0]) and any("<seg" in x for x in lines.lines):
        raise InputError(
            f"{lines.name}: this is SGML or XML. Write the text of each <seg> on a line of its own."
        )
    ids = {found[0] for line in lines.lines if (found := _UTTERANCE_ID.match(line))}
    if len(ids) == sum(map(bool, lines.lines)) >= _ENOUGH_IDS:
        raise InputError(
            f"{lines.name}: every line starts with what could be an id, such as "
            f"{quoted(min(ids).strip())}. Put a tab after each id; if they are words of the "
            "texts, give the texts as a JSON list."
        )


def _is_table(lines: Lines, gold: Gold | None) -> bool:
    """Commas and quotes are ordinary in a sentence, so content alone seldom shows a table."""
    filled = [line for line in lines.lines if line.strip()]
    cells = _cells(filled[0]) if filled else []
    named = list(map(_is_name, cells))
    if (all(named) and len(named) > 1) or any(map(_is_header, filled[:_MOST_TITLE_LINES])):
        return True
    is_one_over = gold is not None and len(filled) == len(gold) + 1
    if is_one_over and (named == [True] or cells == ["", "0"]):  # The second is a pandas Series.
        return True
    if filled and all("\t" in line.strip(" ") for line in filled):
        return True
    if not _TABLE_NAME.search(lines.name):
        return _are_keyed_rows(filled)
    # One unquoted sentence per line is plain text under any name.
    firsts = [re.split("[\t,;]", line)[0] for line in filled]
    has_ids = 2 * sum(" " not in cell for cell in firsts) > len(firsts) and firsts != filled
    is_quoted = all(line[0] == '"' == line[-1] for line in filled if "," in line) and any(
        "," in line for line in filled
    )
    return has_ids or is_quoted or any(named) or (gold is not None and gold.ids is not None)


def _are_keyed_rows(lines: list[str]) -> bool:
    """Most have their own id, then a comma that neither a space nor a digit follows."""
    ids = {found[0] for line in lines if (found := _KEYED_ROW.match(line))}
    is_quoted = any(re.search('[,;]".*"$', line[-1000:]) for line in lines[:_ENOUGH_IDS])
    return 2 * len(ids) > len(lines) >= (2 if is_quoted else _ENOUGH_IDS)


def _cells(line: str) -> list[str]:
    return [cell.strip('" ') for cell in re.split("[\t,;]", line)]


def _is_name(cell: str) -> bool:
    return bool(find_key([cell], ("id", *_ALL_NAMES)))


def _is_header(line: str) -> bool:
    """Names of columns, of which one is known. A sentence would have spaces."""
    cells = _cells(line[:1000])
    are_names = " " not in line and all(re.fullmatch(r"[\w-]*", cell) for cell in cells)
    return len(cells) > 1 and are_names and any(map(_is_name, cells))


def _opens_with_ids(table: Table) -> bool:
    firsts, lasts = table.columns[0].sample(), table.columns[-1].sample()
    if len(table.columns) == 1 or any(" " in cell for cell in firsts):
        return False
    return all(re.search(r"\d", cell) for cell in firsts) or any(" " in cell for cell in lasts)


def _line_by_line(lines: Lines, *, is_gold: bool) -> Entries:
    kept = list(lines.lines)
    while is_gold and kept and not kept[-1].strip():
        kept.pop()
    if len(kept) < len(lines.lines):
        lines.note(f"skipped {counted(len(lines.lines) - len(kept), 'blank line')} at the end")
    entries = [Entry(at, line if line.strip() else "") for at, line in enumerate(kept, lines.first)]
    return Entries(lines.name, entries, lines.notices)


def _own_inputs(entries: Entries) -> list[str] | None:
    key = find_key(entries.field_names(), _INPUTS.names)
    texts = [entry.fields.get(key or "") for entry in entries.entries]
    # A `source` that many items share is the name of a corpus.
    is_text = all(isinstance(text, str) for text in texts) and 2 * len(set(texts)) > len(texts)
    return [str(text) for text in texts] if is_text else None


def _references(entries: Entries, column: Column | None) -> list[tuple[str, ...]]:
    """From one field with a text or a list of them, or from numbered ones such as ref1, ref2."""
    keys = [
        k
        for k in entries.field_names()
        if find_key([_NUMBERED.sub("", k[:60])], _REFERENCES.names[:4])
    ]
    if column is None and len(keys) > 1:
        values = [[e.fields[key] for key in keys if e.fields.get(key)] for e in entries.entries]
    else:
        values = _values(entries, column, _REFERENCES)
    problems = Problems(entries.name)
    references = []
    for entry, value in zip(entries.entries, values, strict=True):
        texts = [t for t in (value if isinstance(value, list) else [value]) if t is not None]
        if not texts or not all(isinstance(text, str) for text in texts):
            problems.add(entry.place, "no reference.", "Give each item a text, or a list of texts.")
        references.append(tuple(texts))
    problems.refuse_if_any()
    return references


def _texts(entries: Entries, column: Column | None, side: _Side) -> list[str]:
    problems = Problems(entries.name)
    values = _values(entries, column, side)
    texts = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    for entry, text in zip(entries.entries, texts, strict=True):
        if not isinstance(text, str):
            remedy = 'Give each item one text, and "" where there is none.'
            problems.add(entry.place, "this is not one text.", remedy)
    problems.refuse_if_any()
    return texts


def _values(entries: Entries, column: Column | None, side: _Side) -> list[Any]:
    if not entries.field_names():
        return [entry.value for entry in entries.entries]
    key = _text_key(entries, side) if column is None else entries.key(column, side.option)
    return [entry.fields.get(key) for entry in entries.entries]


def _text_key(entries: Entries, side: _Side) -> str:
    keys, first = entries.field_names(), entries.entries[0]
    if side is _OUTPUTS and (outputs := _output_keys(entries)):
        return entries.only(outputs, "texts", side.option, had_rivals=False)
    if key := find_key(keys, side.names):
        return key
    # The names of the other sides rule a field out, unless nothing else is left.
    free = [key for key in keys if role_of(key) != "id" and first.fields.get(key) != first.id]
    unclaimed = [k for k in free if not find_key([k], (*_REFERENCES.names, *_INPUTS.names))]
    choices = unclaimed or [key for key in free if not find_key([key], _INPUTS.names)]
    if len(choices) > 1:
        wordy = [k for k in choices if any(" " in str(e.fields.get(k)) for e in entries.entries)]
        named = [key for key in choices if side is not _INPUTS and find_key([key], _EITHER)]
        is_plain = all(key in named or find_key([key], ["text"]) for key in wordy)
        # Beside `model_answer`, the field `answer` is the gold that was left in the file.
        has_twin = any(key != name and key.endswith(name) for key in choices for name in named)
        choices = named if named and is_plain and not has_twin else wordy
    return entries.only(choices, "texts", side.option, had_rivals=len(free) > 1)


def _output_keys(entries: Entries) -> list[str]:
    """The fields named as a system's texts. An `output` beside a `response` may be the gold."""
    keys = entries.field_names()
    if plainest := find_key(keys, _OUTPUTS.names[:4]):
        return [plainest]
    fields = entries.entries[0].fields
    return [
        key
        for key in keys
        if find_key([key], _OUTPUTS.names)
        or (role_of(key) == "prediction" and _is_wording(key, fields.get(key)))
    ]


def _is_wording(key: str, value: Any) -> bool:
    """Unlike `output_length`, `predicted_answer` holds a text."""
    is_named = role_of(key.rpartition("_")[2]) == "label"
    return isinstance(value, str) and (is_named or not is_number(value))
