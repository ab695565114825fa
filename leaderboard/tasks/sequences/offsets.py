"""Spans given as character offsets into a text."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from leaderboard.formats.names import find_key
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.table import Table, columns_of
from leaderboard.reading.columns import Columns
from leaderboard.tasks.sequences.schemes import UNTYPED

SPAN_KEYS = ("spans", "entities", "ents", "annotations", "mentions", "label", "labels")
_TEXT = ("text", "sentence", "document", "content", "data")
_START = ("start", "start_offset", "start_char", "char_start", "begin")
_END = ("end", "end_offset", "end_char", "char_end", "stop")
_TYPE = ("label", "type", "entity_group", "entity_type", "entity", "tag", "category", "labels")
_FURTHEST = 200
_REMEDY = "Count characters from 0, with the end one past the span's last character."


class Offsets(NamedTuple):
    start: int
    end: int
    type: str
    quote: str | None = None  # The span's own text, where the file repeats it.
    others: tuple[str, ...] = ()  # Its other texts, such as a tokeniser's spelling of it.


def with_named_fields(table: Table) -> Table:
    """spaCy's [text, {"entities": [...]}] as columns. Any other table stays as it is."""
    items: Sequence[Any] = table.values(-1) if table.bare else [None]
    if not all(isinstance(item, list) and list(map(type, item)) == [str, dict] for item in items):
        return table
    records = [{"text": text, **fields} for text, fields in items]
    ids = {"id": table.values(0)} if len(table.columns) > 1 else {}
    columns = columns_of(records, table.name) | ids
    return Table.of(
        table.name, columns, lines=table.lines, line_word=table.number_word, notices=table.notices
    )


def holds_offsets(table: Table) -> bool | None:
    """Whether the items are spans and not tags; None where every list is empty."""
    if table.blocks:
        return False
    values = chain.from_iterable(map(table.values, range(len(table.columns))))
    lists = [value for value in values if isinstance(value, list)]
    if any(spans and _is_span(spans[0]) for spans in lists):
        return True
    return False if any(lists) or not lists else None


def span_lists(columns: Columns, *, is_gold: bool) -> list[int]:
    """The columns that could hold each item's spans."""
    table = columns.table
    lists = {at: [v for v in table.values(at) if isinstance(v, list)] for at in columns.free}
    choices = [at for at in lists if lists[at] and columns.names[at] != "tokens"]
    choices = [at for at in choices if all(_is_span(s[0]) for s in lists[at] if s)] or choices
    if is_gold:
        named = [at for at in columns.called(SPAN_KEYS) if at in choices][:1]
    else:
        named = columns.having("prediction", among=choices)
    return named or [at for at in choices if any(lists[at])] or choices


def read_texts(table: Table) -> list[str]:
    """Empty where the file leaves them out."""
    at = table.called(_TEXT)
    texts = [""] * len(table) if at is None else table.values(at)
    return [text if isinstance(text, str) else "" for text in texts]


def read_offsets(table: Table, column: int) -> list[list[Offsets]]:
    problems = Problems(table.name)
    offsets = []
    for row, listing in enumerate(table.values(column)):
        spans = list(map(_offsets, listing)) if isinstance(listing, list) else [None]
        if None in spans:
            remedy = "Give each item a list, perhaps empty, of [start, end, label]."
            problems.add(table.place(row), "this is not a list of spans.", remedy)
        offsets.append(list(filter(None, spans)))
    problems.refuse_if_any()
    return offsets


def check_offsets(spans: list[Offsets], text: str, place: str, problems: Problems) -> None:
    for start, end, _, given, others in spans:
        quote = (
            given
            if given is not None
            else next((word for word in others if _stands_nearby(word, text, start, end)), None)
        )
        if not 0 <= start < end:
            problems.add(place, f"the span from {start} to {end} holds no character.", _REMEDY)
        elif text and end > len(text):
            fault = f"a span ends at {end}, in a text of {len(text):,} characters."
            problems.add(place, fault, _REMEDY)
        elif text and quote is not None and _letters(quote) != _letters(text[start:end]):
            fault = f"{start} to {end} is {quoted(text[start:end])}, not {quoted(quote)}."
            problems.add(place, fault, _REMEDY)


def _stands_nearby(word: str, text: str, start: int, end: int) -> bool:
    """Whether a text of the span's length is not at its offsets, but a little off them."""
    is_as_long = len(word) - 1 <= end - start <= len(word.encode()) + 1
    nearby = _letters(text[max(start - _FURTHEST, 0) : end + _FURTHEST])
    found, word = _letters(text[start:end]), _letters(word)
    return bool(is_as_long and word) and word in nearby and word not in found


def _letters(text: str) -> str:
    return "".join(text.casefold().split())


def _is_span(value: Any) -> bool:
    # A pair such as ["1999", "O"] is a token with its tag.
    return isinstance(value, dict) or _offsets(value) is not None


def _offsets(span: Any) -> Offsets | None:
    quote = None
    others: tuple[str, ...] = ()
    if isinstance(span, dict):
        quote = span.get("text")
        others = tuple(
            v for k, v in span.items() if type(v) is str and not find_key([k], (*_TYPE, "id"))
        )
        start, end, type_ = (span.get(find_key(span, n) or "") for n in (_START, _END, _TYPE))
        span = [start, end, type_[0] if isinstance(type_, list) and len(type_) == 1 else type_]
    match span:
        case [start, end] | [start, end, None] if _is_whole(start) and _is_whole(end):
            type_ = UNTYPED
        case [start, end, str() as type_] if _is_whole(start) and _is_whole(end):
            pass
        case [str() as type_, start, end] if _is_whole(start) and _is_whole(end):
            pass
        case _:
            return None
    return Offsets(
        int(float(start)), int(float(end)), type_, quote if isinstance(quote, str) else None, others
    )


def _is_whole(value: Any) -> bool:
    digits = value.removeprefix("-").removesuffix(".0") if isinstance(value, str) else ""
    return digits.isdecimal() and len(digits) < 12
