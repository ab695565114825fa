"""Spans given in JSON as character offsets into a text."""

from typing import Any, NamedTuple

from leaderboard.formats.entries import Entries, identify
from leaderboard.formats.names import find_key, role_of
from leaderboard.formats.problems import Problems, quoted
from leaderboard.tasks.spans_schemes import UNTYPED
from leaderboard.tasks.tagging_columns import Wanted

SPAN_KEYS = ("spans", "entities", "ents", "annotations", "mentions", "label", "labels")
_TEXT = ("text", "sentence", "document", "content", "data")
_START = ("start", "start_offset", "start_char", "char_start", "begin")
_END = ("end", "end_offset", "end_char", "char_end", "stop")
_TYPE = ("label", "type", "entity_group", "entity_type", "entity", "tag", "category", "labels")
_REMEDY = "Count characters from 0, with the end one past the span's last character."


class Offsets(NamedTuple):
    start: int
    end: int
    type: str
    quote: str | None = None  # The span's own text, where the file repeats it.


class Marked(NamedTuple):
    """A text, empty if the file leaves it out, and the spans in it."""

    text: str
    spans: list[Offsets]


def holds_offsets(entries: Entries) -> bool | None:
    """Whether the items are spans and not tags; None where every list is empty."""
    verdict = None
    for entry in entries.entries:
        record = _record(entry.value)
        for spans in record.values() if record else [entry.value]:
            if isinstance(spans, list) and spans:
                if _is_span(spans[0]):
                    return True
                verdict = False
        verdict = False if isinstance(entry.value, str) else verdict
    return verdict


def read_offsets(entries: Entries, wanted: Wanted) -> Entries:
    """Entries of Marked."""
    records = [_record(entry.value) for entry in entries.entries]
    key = _span_key(entries, records, wanted) if any(records) else ""
    problems = Problems(entries.name)
    marked = []
    for entry, record in zip(entries.entries, records, strict=True):
        listing = record.get(key) if record else entry.value
        spans = list(map(_offsets, listing)) if isinstance(listing, list) else [None]
        if None in spans:
            remedy = "Give each item a list, perhaps empty, of [start, end, label]."
            problems.add(entry.place, "this is not a list of spans.", remedy)
        text = record.get(find_key(record, _TEXT) or "")
        marked.append(Marked(text if isinstance(text, str) else "", list(filter(None, spans))))
    problems.refuse_if_any()
    return identify(entries, wanted.options.id_column).with_values(marked)


def check_offsets(spans: list[Offsets], text: str, place: int | str, problems: Problems) -> None:
    for start, end, _, quote in spans:
        if not 0 <= start < end:
            problems.add(place, f"the span from {start} to {end} holds no character.", _REMEDY)
        elif text and end > len(text):
            fault = f"a span ends at {end}, in a text of {len(text):,} characters."
            problems.add(place, fault, _REMEDY)
        elif text and quote is not None and _letters(quote) != _letters(text[start:end]):
            fault = f"{start} to {end} is {quoted(text[start:end])}, not {quoted(quote)}."
            problems.add(place, fault, _REMEDY)


def _letters(text: str) -> str:
    return "".join(text.casefold().split())


def _record(value: Any) -> dict[str, Any]:
    """The item's fields, also from spaCy's [text, {"entities": [...]}]; none for a bare list."""
    match value:
        case dict():
            return value
        case [str() as text, dict() as fields]:
            return {"text": text, **fields}
    return {}


def _span_key(entries: Entries, records: list[dict[str, Any]], wanted: Wanted) -> str:
    if wanted.column is not None:
        return entries.key(wanted.column, wanted.option)
    lists = [(k, v) for record in records for k, v in record.items() if isinstance(v, list)]
    other = {key for key, spans in lists if spans and not _is_span(spans[0])}
    filled = {key for key, spans in lists if spans} - other
    keys = list(dict.fromkeys(key for key, _ in lists if key != "tokens"))
    keys = [key for key in keys if key not in other] or keys
    predicted = [key for key in keys if role_of(key) == "prediction"]
    if predicted and not wanted.is_gold:
        keys = predicted
    elif wanted.is_gold and (named := find_key(keys, SPAN_KEYS)):
        keys = [named]
    elif len(keys) > 1:
        keys = [key for key in keys if key in filled]
    return entries.only(keys, "spans", wanted.option, had_rivals=len(filled) > 1)


def _is_span(value: Any) -> bool:
    # A pair such as ["1999", "O"] is a token with its tag.
    return isinstance(value, dict) or _offsets(value) is not None


def _offsets(span: Any) -> Offsets | None:
    quote = None
    if isinstance(span, dict):
        quote = span.get("text")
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
        int(float(start)), int(float(end)), type_, quote if isinstance(quote, str) else None
    )


def _is_whole(value: Any) -> bool:
    digits = value.removeprefix("-").removesuffix(".0") if isinstance(value, str) else ""
    return digits.isdecimal() and len(digits) < 12
