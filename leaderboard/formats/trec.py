"""Judgements and runs: TREC's layouts, tables of query, document and number, and JSON."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from leaderboard.errors import InputError
from leaderboard.formats.entries import (
    Entries,
    Entry,
    Lines,
    lines_as_table,
    note_skipped,
    open_source,
    require_column,
)
from leaderboard.formats.limits import FILE_SIZE
from leaderboard.formats.names import find_key
from leaderboard.formats.numbers import is_number
from leaderboard.formats.problems import Problems, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Column, Expectation, Table, no_items

_QUERY = ("query_id", "qid", "q_id", "topic_id", "topic", "question_id", "query", "user_id", "id")
# Terrier writes both `docno`, the document's name, and `docid`, its number in an index.
_DOCUMENT = (
    *("docno", "doc_id", "document_id", "corpus_id", "passage_id", "pid"),
    *("doc", "document", "item_id"),
)
_GRADE = ("relevance", "rel", "grade", "label", "judgement", "judgment", "score", "rating")
_SCORE = ("prediction", "score", "sim", "similarity")
_RANK = ("rank", "position")
_LISTS = ("documents", "docs", "doc_ids", "ranking", "results", "hits", "relevant", "value")
_TREC_ROW = re.compile(r'\s*[^\s,;"]+\s+[Qq]?[\d.]+\s+\S+\s+[-+]?\d')
_MOST_TITLE_LINES = 3
_SAMPLE = 200
_USUAL_GRADES = 10

# What orders a query's documents. A bare third column may be a score or a rank.
Meaning = Literal["score", "rank", "either", "order"]


@dataclass(frozen=True, eq=False)
class Listing:
    """Rows that each name a query and a document, and the columns that hold them."""

    name: str
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    place: Callable[[int], int | str]
    notices: list[str]
    query: int = 0
    document: int = 1
    number: int | None = None
    meaning: Meaning = "order"
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)  # Of JSON, by query.

    def note(self, repair: str) -> None:
        self.notices.append(f"{self.name}: {repair}.")


def read_listing(
    source: Source,
    *,
    is_run: bool,
    query_column: Column | None,
    number_column: Column | None,
    skip_lines: int = 0,
) -> Listing:
    opened = open_source(source, skip_lines, _QUERY)
    if isinstance(opened, Entries):
        keys = opened.field_names()
        if opened.has_ids or not find_key(keys, _DOCUMENT):
            return _nested(opened, query_column, number_column, is_run)
        listing = _of_records(opened, keys)
    elif isinstance(opened, Lines) and (start := _trec_start(opened)) is not None:
        listing = _of_lines(opened, start)
    else:
        names = (*_QUERY, *_DOCUMENT, *_GRADE, *_SCORE, *_RANK)
        expect = Expectation(columns=(*names, *filter(None, (query_column, number_column))))
        listing = _of_table(opened if isinstance(opened, Table) else lines_as_table(opened, expect))
    return _with_columns(listing, is_run, query_column, number_column)


def _trec_start(lines: Lines) -> int | None:
    """Where rows in TREC's layout start, if there is no header, nor more than a title above."""
    filled = (at for at, line in enumerate(lines.lines) if line.strip() and line[0] != "#")
    for seen, at in enumerate(islice(filled, _MOST_TITLE_LINES + 1)):
        if _TREC_ROW.match(lines.lines[at]):
            # Below other lines, only a 0 or Q0 shows that those were no rows of a table.
            return (at if lines.lines[at].split()[1] in ("0", "Q0") else None) if seen else 0
        words = re.split(r"[\s,;]+", lines.lines[at].strip())
        if find_key(words, _DOCUMENT) or any(re.fullmatch("[Qq]?0", word) for word in words[:2]):
            break
    return None


def _of_lines(lines: Lines, start: int) -> Listing:
    """TREC's own layout, in which anything may follow the sixth column."""
    rows, numbers, comments = [], [], []
    titles = [at for at, line in enumerate(lines.lines[:start], lines.first) if line.strip()]
    note_skipped(lines, titles, "title line")
    for number, line in enumerate(lines.lines[start:], lines.first + start):
        cells = line.split()
        if line.count("\t") >= 3 and " " in line:  # A document's id may hold spaces.
            tabbed = [cell for cell in map(str.strip, line.split("\t")) if cell]
            cells = tabbed if len(tabbed) > 3 and all(map(is_number, tabbed[3:5])) else cells
        if line.startswith("#") and not (len(cells) > 3 and cells[1].upper() in ("Q0", "0")):
            comments.append(number)
        elif cells:
            rows.append(cells[:6])
            numbers.append(number)
    note_skipped(lines, comments, "comment line")
    return Listing(lines.name, ("",) * len(rows[0]), rows, numbers.__getitem__, lines.notices)


def _of_table(table: Table) -> Listing:
    rows: list[Sequence[str]] = list(zip(*table.columns, strict=True))
    if len(table.columns) == 1:  # Where words are all there is, their spaces divide them.
        rows = [row[0].split() for row in rows]
    header = table.header if table.header and len(table.columns) > 1 else ("",) * len(rows[0])
    if len(table.columns) == 2 and _holds_lists(header, rows):
        lines = [at for at, row in enumerate(rows) for _ in row[1].split()]
        rows = [(query, document) for query, cell in rows for document in cell.split()]
        notice = f"{table.name}: read each row as a query with a list of documents."
        notices = [*table.notices, notice]
        return Listing(table.name, ("", ""), rows, lambda at: table.place(lines[at]), notices)
    return Listing(table.name, header, rows, table.place, list(table.notices))


def _holds_lists(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Kaggle's layout. Without a name in the plural, digits tell ids from a title's words."""
    if len({row[0] for row in rows}) < len(rows) or not any(" " in row[1] for row in rows):
        return False
    words = (word for row in rows[:_SAMPLE] for word in row[1].split())
    return bool(find_key(header[1:], _LISTS)) or all(re.search(r"\d", word) for word in words)


def _of_records(records: Entries, keys: list[str]) -> Listing:
    FILE_SIZE.check(len(keys) * len(records.entries), records.name)  # Sparse records swell.
    rows = [[_cell(entry.fields.get(key)) for key in keys] for entry in records.entries]
    return Listing(
        records.name, tuple(keys), rows, lambda row: records.entries[row].place, records.notices
    )


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else str(int(value)) if isinstance(value, bool) else ""


def _with_columns(
    listing: Listing, is_run: bool, query_column: Column | None, number_column: Column | None
) -> Listing:
    name, header = listing.name, listing.header
    option = "--prediction-column" if is_run else "--gold-column"
    number = None if number_column is None else require_column(name, header, number_column, option)
    query = _named(header, _QUERY)
    if query_column is not None:
        query = require_column(name, header, query_column, "--id-column")
    if any(header):
        columns = _by_name(listing, is_run, query, number)
    else:
        columns = _by_position(listing, is_run, query or 0, number)
    problems = Problems(name)
    needed = max(column for column in columns[:3] if column is not None) + 1
    for at, row in enumerate(listing.rows):
        is_long = not is_run and len(row) > len(header)
        if is_long or len(row) < needed or not (row[columns[0]] and row[columns[1]]):
            remedy = "Give every row the same columns, with a query and a document."
            problems.add(listing.place(at), f"{quoted(' '.join(row))} does not fit.", remedy)
    problems.refuse_if_any()
    return Listing(name, header, listing.rows, listing.place, listing.notices, *columns)


_Columns = tuple[int, int, int | None, Meaning]


def _by_name(listing: Listing, is_run: bool, query: int | None, number: int | None) -> _Columns:
    header = listing.header
    document = _named(header, _DOCUMENT)
    if query is None or document is None:
        raise _unclear(listing, is_run)
    if number is None:
        number = _named(header, (*_SCORE, *_RANK) if is_run else _GRADE)
    if number is None and sum(map(bool, header)) > 2:
        raise _unclear(listing, is_run)
    if number is None:
        return query, document, None, "order"
    return query, document, number, "rank" if find_key([header[number]], _RANK) else "score"


def _by_position(listing: Listing, is_run: bool, query: int, number: int | None) -> _Columns:
    others = [at for at in range(len(listing.header)) if at not in (query, number)]
    if not others:
        raise _unclear(listing, is_run)
    # TREC's second column is Q0 in a run, and 0 or the round of judging in qrels.
    seconds = {row[others[0]] for row in listing.rows[:_SAMPLE] if len(row) > others[0]}
    is_unused = len(seconds) == 1 and bool(re.fullmatch(r"[Qq]?[01]", min(seconds)))
    width = len(listing.header)
    is_trec = (width > 3 and is_unused) or (width >= 6 if is_run else width == 4)
    document, *rest = others[1:] if is_trec else others
    if number is not None:
        return query, document, number, "score"
    if rest and not (is_trec and is_unused) and _could_be_lists(listing, query, rest[0]):
        raise InputError(
            f"{listing.name}: each row could be a query with a list of documents, or one document "
            "with its numbers. For lists, put a comma after the query; else add a header."
        )
    if not rest:
        return query, document, None, "order"
    if len(rest) == 1:
        return query, document, rest[0], "either" if is_run else "score"
    if not is_run or not (is_trec or width == 4):
        raise _unclear(listing, is_run)
    return query, document, rest[1], "score" if is_trec else "either"


def _could_be_lists(listing: Listing, query: int, number: int) -> bool:
    """One row for each query, with whole numbers that no grade or first rank would be."""
    rows = [row for row in listing.rows[:_SAMPLE] if len(row) > max(query, number)]
    if len({row[query] for row in rows}) < len(rows):
        return False
    cells = [row[number] for row in rows]
    return all(map(str.isdecimal, cells)) and any(float(cell) > _USUAL_GRADES for cell in cells)


def _named(header: Sequence[str], names: Sequence[str]) -> int | None:
    key = find_key(header, names)
    return None if key is None else header.index(key)


def _unclear(listing: Listing, is_run: bool) -> InputError:
    layout = "query Q0 document rank score tag" if is_run else "query 0 document grade"
    found = listed(listing.header if any(listing.header) else listing.rows[0])
    return InputError(
        f"{listing.name}: cannot tell what the columns hold ({found}). Write '{layout}' on each "
        f"line, or head the columns query_id, doc_id and {'score' if is_run else 'relevance'}."
    )


def _nested(
    queries: Entries, query_column: Column | None, list_column: Column | None, is_run: bool
) -> Listing:
    """Each query with a map from document to number, or with a list of documents."""
    problems = Problems(queries.name)
    rows: list[tuple[str, str, str]] = []
    places: list[int | str] = []
    fields: dict[str, dict[str, Any]] = {}
    for entry in _by_query(queries, query_column, list_column):
        pairs = _pairs(entry.value, is_run)
        if not isinstance(entry.id, str) or pairs is None:
            remedy = 'Write {"query": {"document": number}} or {"query": ["document", ...]}.'
            problems.add(entry.place, "this is not a query with its documents.", remedy)
        elif entry.id in fields:
            problems.add(entry.place, f"the query {quoted(entry.id)} is repeated.", "Keep one.")
        else:
            fields[entry.id] = dict(entry.fields)
            rows += [(entry.id, *pair) for pair in pairs]
            places += [entry.place] * len(pairs)
    problems.refuse_if_any()
    if not rows and not is_run:
        raise no_items(queries.name)
    return Listing(
        queries.name, (), rows, places.__getitem__, queries.notices, 0, 1, 2, "score", fields
    )


def _by_query(
    queries: Entries, query_column: Column | None, list_column: Column | None
) -> Iterator[Entry]:
    if queries.has_ids:
        yield from (entry._replace(fields={}) for entry in queries.entries)
        return
    keys = queries.field_names()
    query = queries.key(query_column, "--id-column") if query_column else find_key(keys, _QUERY)
    held = queries.key(list_column, "the documents") if list_column else find_key(keys, _LISTS)
    for place, _, _, fields in queries.entries:
        if query is None and len(fields) == 1:  # One entry of the map on each line.
            yield from (Entry(place, documents, id_) for id_, documents in fields.items())
        else:
            yield Entry(place, fields.get(held or ""), fields.get(query or ""), fields)


def _pairs(documents: Any, is_run: bool) -> list[tuple[str, str]] | None:
    """Each document with its number. A plain list is best first, or all relevant."""
    if isinstance(documents, dict):
        return [(document, _cell(number)) for document, number in documents.items()]
    documents = [documents] if isinstance(documents, str) else documents
    if not isinstance(documents, list):
        return None
    if all(isinstance(document, str) for document in documents):
        return [(document, str(-at if is_run else 1)) for at, document in enumerate(documents)]
    if is_run and all(_has_only_rank(hit) for hit in documents):
        documents = [hit | {"score": f"-{hit['rank']}"} for hit in documents]
    names = (*_DOCUMENT, "id"), _SCORE if is_run else _GRADE
    pairs = [
        [hit.get(find_key(hit, n) or "") for n in names] if isinstance(hit, dict) else hit
        for hit in documents
    ]
    if all(isinstance(pair, list) and len(pair) == 2 and _cell(pair[0]) for pair in pairs):
        return [(_cell(document), _cell(number)) for document, number in pairs]
    return None


def _has_only_rank(hit: Any) -> bool:
    return isinstance(hit, dict) and "rank" in hit and not find_key(hit, _SCORE)
