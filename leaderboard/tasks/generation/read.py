"""Reads references, inputs and outputs: a text for each segment."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from leaderboard.errors import InputError
from leaderboard.formats.lists import quoted_list
from leaderboard.formats.names import find_key, role_of
from leaderboard.formats.numbers import is_number
from leaderboard.formats.problems import counted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import ColumnKey, Expectation, Table, mostly, position_of
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions
from leaderboard.reading.values import Candidates, TableReader, asked_ids, objects

_NUMBERED = re.compile(r"[\s_.-]*(\d+|(?<=[\s_.-])[A-Za-z])$")
# Each in order of preference. The first four of two of them leave no doubt.
_REFERENCES = ("references", "reference", "refs", "ref", "gold", "target", "targets", "tgt")
_OUTPUTS = (
    *("prediction", "predictions", "pred", "predicted", "hypothesis", "hyp", "output"),
    *("generated", "generated_text", "generation", "prediction_text", "candidate"),
    *("completion", "response", "mt"),
)
_INPUTS = ("source", "src", "input", "inputs", "prompt", "question", "article", "document")
_EITHER = ("translation", "summary", "answer", "answers", "caption", "output", "label", "value")
# Python's bytes, and what a Hugging Face pipeline returns.
_PRINTED_OBJECT = re.compile(r"""b'.*'|b".*"|\[?\{'\w+_text': .*\}\]?""", re.DOTALL)
# A whole cell, or the texts of SQuAD's answers in one.
_PRINTED = re.compile(
    r"""^(?:\{'text': (?:array\()?)?((?:\[|c?\()(?=['"\]]).*?[\])])"""
    r"""(?:$|,\s+(?:dtype=object\), )?'answer_start')""",
    re.DOTALL,
)
_TEXTS = Expectation("text", names=(*_REFERENCES, *_OUTPUTS, *_INPUTS, *_EITHER, "text"))


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    reader = GoldReader.open(files, options, _TEXTS)
    references = _references(reader)
    _note_decomposed(reader.table, (text for texts in references for text in texts))
    gold = reader.finish(objects(references), texts=_own_inputs(reader.table))
    notices = list(gold.notices)
    # What is said of prediction files does not apply to the gold's own.
    own_options = replace(options, prediction_column=None, skip_lines=0, missing="refuse")
    for source in files.references:
        more = _open(source, gold, own_options, options.gold_column)
        more.option = reader.option
        if options.gold_column is not None and not more.table.bare:
            more.value_column = more.columns.named(options.gold_column, more.option)
        references = list(map(tuple.__add__, references, more.ordered(_references(more))))
        notices += more.notices()
    if empty := sum(not all(map(str.strip, texts)) for texts in references):
        notices.append(f"{gold.name}: a reference is empty for {counted(empty, 'segment')}.")
    if files.inputs is not None:
        try:
            inputs = _open(files.inputs, gold, own_options)
            inputs.option = "a column 'source'"
            texts = inputs.ordered(_texts(inputs, partial(_text_columns, names=_INPUTS)))
            gold = replace(gold, texts=objects(texts))
        except InputError as error:
            # Inputs are first of all for participants, and may be anything, such as recordings.
            notices.append(f"The inputs are neither quoted nor copied as a baseline. {error}")
    return replace(gold, values=objects(references), notices=tuple(notices))


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    reader = _open(source, gold, options)
    texts = _texts(reader, _output_columns)
    if empty := [at for at, text in enumerate(reader.ordered(texts)) if not text.strip()]:
        reader.table.note(
            f"scored {counted(len(empty), 'empty output')}, from segment "
            f"{reader.gold.item_name(empty[0])[:60]}"
        )
    _note_decomposed(reader.table, texts)
    return reader.finish(objects(texts))


def _open(
    source: Source, gold: Gold, options: ReadingOptions, known: ColumnKey | None = None
) -> PredictionReader:
    """Any file that goes with the gold. One that has to have ids is a table."""
    asked = asked_ids(options)
    ids = () if options.by_line or asked is None else (asked,)
    names = _TEXTS.names + ((known,) if isinstance(known, str) and not position_of(known) else ())
    return PredictionReader.open(source, gold, options, replace(_TEXTS, columns=ids, names=names))


def _note_decomposed(table: Table, texts: Iterable[str]) -> None:
    """Left as they are, since normalising them would part the scores from sacrebleu's."""
    if count := sum(not unicodedata.is_normalized("NFC", text) for text in texts):
        table.note(
            f"found {counted(count, 'text')} outside Unicode's composed form (NFC); an accent "
            "matches only one that is saved the same way"
        )


def _own_inputs(table: Table) -> list[str] | None:
    at = table.called(_INPUTS)
    texts = [] if at is None else list(table.values(at))
    # A `source` that many items share is the name of a corpus.
    is_text = all(isinstance(text, str) for text in texts) and 2 * len(set(texts)) > len(texts)
    return list(map(str, texts)) if is_text else None


def _references(reader: TableReader) -> list[tuple[str, ...]]:
    """From one column with a text or a list of them, or from numbered ones such as ref1, ref2."""
    table, columns = reader.table, reader.columns
    stems = {at: _NUMBERED.sub("", table.names[at][:60]) for at in columns.free}
    numbered = [at for at, stem in stems.items() if find_key([stem], _REFERENCES[:4])]
    values: Sequence[Any]
    if reader.value_column is None and len(numbered) > 1:
        reader.value_column = numbered[0]
        rows = zip(*(table.values(columns.claim(at)) for at in numbered), strict=True)
        values = [list(filter(None, row)) or None for row in rows]
    else:
        is_open = reader.value_column is None and not columns.called(_REFERENCES)
        column = reader.choose(partial(_text_columns, names=_REFERENCES))
        if is_open and columns.free and not table.bare:
            table.note(f"took the texts from {table.title(column)}; --gold-column names another")
        values = _values(table, column)
    references = []
    for row, value in enumerate(values):
        # An empty list says that a question has no answer, and SQuAD's answers are objects.
        given = (value or [""]) if isinstance(value, list) else [value]
        texts = [t.get("text") if isinstance(t, dict) else t for t in given if t is not None]
        if not texts or not all(isinstance(text, str) for text in texts):
            remedy = "Give each item a text, or a list of texts."
            reader.problems.add(table.place(row), "no reference.", remedy)
        references.append(tuple(map(str, texts)))
    reader.problems.refuse_if_any()
    return references


def _values(table: Table, column: int) -> Sequence[Any]:
    """pandas prints a column of lists as Python does. R leaves a list of one as its entry."""
    cells = table.values(column)
    if not all(isinstance(cell, str) for cell in cells):
        return cells
    if table.delimiter is None:  # This format could have held lists, so a text is a text.
        if all(cell.startswith(("['", '["')) and quoted_list(cell) for cell in cells):
            table.note("every text looks like a printed list, and is scored with its brackets")
        return cells
    lists = [quoted_list(found[1]) if (found := _PRINTED.match(c)) else None for c in cells]
    if None in lists and not any(cell.startswith('c("') for cell in cells):
        return cells
    return [cell if texts is None else texts for cell, texts in zip(cells, lists, strict=True)]


def _texts(reader: TableReader, candidates: Candidates) -> list[str]:
    column = reader.choose(candidates)  # Choosing may narrow the table.
    values = _values(reader.table, column)
    texts = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    is_printed = all(isinstance(text, str) and _PRINTED_OBJECT.fullmatch(text) for text in texts)
    for row, text in enumerate(texts):
        if is_printed or not isinstance(text, str):
            remedy = 'Give each item one text, and "" where there is none.'
            reader.problems.add(reader.table.place(row), "this is not one text.", remedy)
    return list(map(str, texts))


def _text_columns(columns: Columns, names: tuple[str, ...]) -> list[int]:
    if named := columns.called(names):
        return named[:1]
    # The names of the other sides rule a column out, unless nothing else is left.
    others = {*columns.having("id"), *columns.called(_INPUTS)}
    free = [at for at in columns.without_index() if at not in others]
    choices = sorted(set(free) - set(columns.called(_REFERENCES))) or free
    if len(choices) <= 1:
        return choices
    wordy = [at for at in choices if any(" " in str(v) for v in columns.table.values(at))]
    named = [] if names == _INPUTS else sorted(set(choices) & set(columns.called(_EITHER)))
    is_plain = set(wordy) <= {*named, *columns.called(["text"])}
    # Beside `model_answer`, the column `answer` is the gold that was left in the file.
    titles = columns.names
    has_twin = any(a != b and titles[a].endswith(titles[b]) for a in choices for b in named)
    return named if named and is_plain and not has_twin else wordy or choices


def _output_columns(columns: Columns) -> list[int]:
    """Those named as a system's texts. One named as the gold's may be the gold, left there."""
    if plainly := columns.called(_OUTPUTS[:4]):
        return plainly[:1]
    worded = [at for at in columns.having("prediction") if _is_wording(columns, at)]
    found = sorted({*columns.called(_OUTPUTS), *worded}) or _text_columns(columns, _OUTPUTS)
    gold = columns.gold
    like_golds = columns.called([gold.value_name] if gold.value_name else _EITHER)
    if len(found) != 1 or found != like_golds:
        return found
    explained = columns.called((*gold.names, *_INPUTS, *_REFERENCES))
    others = [at for at in columns.having(None, "label") if at not in (*found, *explained)]
    return found + [at for at in others if _are_alike(columns.sample(found[0]), columns.sample(at))]


def _are_alike(texts: list[str], others: list[str]) -> bool:
    """Whether the others could be texts of that kind, as counts or one model's name could not."""
    if all(map(is_number, others)) or set(others) <= {"true", "false", ""}:
        return all(map(is_number, texts))
    is_wordy = mostly(lambda text: " " in text, texts)
    return any(" " in text for text in others) or (len(set(others)) > 1 and not is_wordy)


def _is_wording(columns: Columns, at: int) -> bool:
    """Unlike `output_length`, `predicted_answer` holds a text."""
    first = columns.table.values(at)[0]
    is_named = role_of(columns.names[at].rpartition("_")[2]) == "label"
    return isinstance(first, str) and (is_named or not is_number(first))
