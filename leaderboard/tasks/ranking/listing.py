"""Finds the queries, documents and numbers of judgements or a run, in any of their layouts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.lists import is_list, split_list
from leaderboard.formats.names import find_key, role_of, whole_role
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import Problems, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation, Number, Table
from leaderboard.formats.trec import DOCUMENT_NAMES, table_of_words
from leaderboard.inference.arrays import Integers
from leaderboard.reading.columns import ambiguity
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import asked_ids, with_selection

_QUERY = ("query_id", "qid", "q_id", "topic_id", "topic", "question_id", "query", "user_id", "id")
_GRADE = ("relevance", "rel", "grade", "label", "judgement", "judgment", "score", "rating")
_SCORE = ("prediction", "pred", "score", "sim", "similarity")
_RANK = ("rank", "position")
_LISTS = ("documents", "docs", "doc_ids", "ranking", "results", "hits", "relevant", "value")
_SAMPLE = 200
_USUAL_GRADES = 10

# What orders a query's documents. A bare third column may be a score or a rank.
Meaning = Literal["score", "rank", "either", "order"]


class Listing(NamedTuple):
    """Documents, each with its number and its row of `table`. A query has their positions."""

    table: Table
    queries: dict[str, Integers]
    documents: Strings
    numbers: Strings | None
    rows: Sequence[int]
    meaning: Meaning = "score"
    taken: tuple[int, ...] = ()  # The columns of queries, documents and numbers, if it has such.

    def place(self, document: int) -> str:
        return self.table.place(self.rows[document])


def read_listing(source: Source, options: ReadingOptions, *, is_run: bool) -> Listing:
    column = options.prediction_column if is_run else options.gold_column
    id_column = asked_ids(options)
    asked = tuple(filter(None, (id_column, column)))
    names = (*_QUERY, *DOCUMENT_NAMES, *_GRADE, *_SCORE, *_RANK)
    expect = with_selection(Expectation("ranking", columns=asked, names=names), options)
    if is_run and expect.id_parts:
        expect = replace(expect, items=0)  # Only the gold must have every part of the id.
    table = open_table(source, expect, options.skip_lines if is_run else 0)
    if table.bare:
        ids = table.values(0) if len(table.columns) > 1 else [None] * len(table)
        return _of_queries(table, ids, table.values(-1), is_run)
    if len(table.columns) == 1 and table.delimiter is not None:
        words = table_of_words(table.name, table.columns[0], table.lines)
        table = replace(words, notices=table.notices)
    query, number = table.called(_QUERY), None
    if id_column is not None:
        is_joined = bool(expect.id_parts) and not table.id_parts  # A run may join them itself.
        query = query if is_joined else table.require(id_column, "--id-column")
    if column is not None:
        number = table.require(column, _option(is_run))
    if table.delimiter is not None and _holds_lists(table):
        table.note("read each row as a query with a list of documents")
        lists = [_documents(cell) if isinstance(cell, str) else cell for cell in table.values(1)]
        return _of_queries(table, table.values(0), lists, is_run)
    if not any(table.names):
        return _of_documents(table, *_by_position(table, query or 0, number, is_run))
    document = table.called(DOCUMENT_NAMES)
    if (
        query is not None
        and document is None
        and (table.delimiter is None or table.nested_columns())
        and (lists_of_queries := _lists(table, number, is_run)) is not None
    ):
        return _of_queries(table, table.values(query), lists_of_queries, is_run)
    if number is None:
        number = _score_column(table, query, document) if is_run else table.called(_GRADE)
    if query is None or document is None or (number is None and sum(map(bool, table.names)) > 2):
        raise _unclear(table, is_run)
    is_rank = number is not None and find_key([table.names[number]], _RANK)
    return _of_documents(table, query, document, number, "rank" if is_rank else "score")


def _lists(table: Table, asked: int | None, is_run: bool) -> Sequence[Any] | None:
    """Each query's documents, with their numbers if a list of those stands beside them."""
    nested, held = table.nested_columns(), asked
    numbers = [at for at in nested if _are_numbers(table, at)]
    others = [at for at in nested if at not in numbers] or nested
    if is_run:  # What is named as the judgements is no part of a run, beside anything else.
        others = [at for at in others if not _is_judged(table.names[at])]
        predicted = [at for at in others if whole_role(table.names[at], _LISTS) == "prediction"]
        others = predicted or [at for at in others if not _are_texts(table, at)] or others
    elif (named := table.called(("relevant", *_LISTS))) is not None:
        others = [named]
    if held is None or (held in numbers and len(others) == 1):
        if len(others) > 1:
            raise ambiguity(table, others, "documents", _option(is_run))
        held = others[0] if others else table.called(_LISTS)
    if held is None:
        return None
    numbers = [at for at in numbers if at != held and not (is_run and _is_judged(table.names[at]))]
    numbers = [asked] if asked in numbers else numbers
    if len(numbers) > 1:
        raise ambiguity(table, numbers, "numbers of the documents", _option(is_run))
    if not numbers:
        return table.values(held)
    key = "rank" if find_key([table.names[numbers[0]].rstrip("s")], _RANK) else "score"
    if key == "score" and "distance" in table.names[numbers[0]].lower():
        key = "rank"  # The lowest comes first.
    table.note(f"took the documents' numbers from {table.title(numbers[0])}")
    return [
        [{"id": document, key: number} for document, number in zip(ids, own, strict=True)]
        if isinstance(ids, list) and isinstance(own, list) and len(ids) == len(own)
        else None
        for ids, own in zip(table.values(held), table.values(numbers[0]), strict=True)
    ]


def _is_judged(name: str) -> bool:
    return role_of(name) in ("gold", "label") or bool(
        re.match(r"relevan|qrel|positive|grade", name.lower())
    )


def _entries(table: Table, column: int) -> list[Any]:
    return [
        entry for cell in table.values(column)[:_SAMPLE] if isinstance(cell, list) for entry in cell
    ]


def _are_numbers(table: Table, column: int) -> bool:
    """Ids may be whole numbers too, so those need a name that says what they are."""
    entries, name = _entries(table, column), table.names[column].lower()
    if not entries or not all(isinstance(entry, str) and is_number(entry) for entry in entries):
        return False
    return not all(map(str.isdecimal, entries)) or bool(
        find_key([name, name[:-1]], (*_GRADE, *_SCORE, *_RANK))
    )


def _are_texts(table: Table, column: int) -> bool:
    return any(isinstance(entry, str) and entry.count(" ") > 2 for entry in _entries(table, column))


def _score_column(table: Table, query: int | None, document: int | None) -> int | None:
    """`score` may be the grades or a first stage's numbers, left beside a system's own."""
    names = table.names
    rivals = [at for at, name in enumerate(names) if whole_role(name) == "prediction"]
    score, rank = table.called((*_SCORE, *_RANK)), table.called(_RANK)
    if not rivals and score is not None and query is not None:
        numeric = [
            at
            for at, name in enumerate(names)
            if at not in (query, document, score, rank)
            and (role_of(name) in (None, "prediction", "score", "probability") or "rank" in name)
            and name
            and not (_is_judged(name) or find_key([name], (*_RANK, *DOCUMENT_NAMES)))
            and all(map(is_number, table.sample(at)))
            and len(set(table.sample(at))) > 1
        ]
        if _is_whole(table, score):  # Only grades would contradict the ranks beside them.
            numeric += [rank] if rank is not None and rank != score else []
        else:
            numeric = [at for at in numeric if role_of(names[at]) or not _is_whole(table, at)]
        rivals = [score, *(at for at in numeric if _disagree(table, query, at, score, at == rank))]
    if len(rivals) > 1:
        raise ambiguity(table, rivals, "scores", _option(is_run=True))
    return rivals[0] if rivals else None


def _is_whole(table: Table, column: int) -> bool:
    return all(map(str.isdecimal, table.sample(column)))


def _disagree(table: Table, query: int, other: int, score: int, is_rank: bool) -> bool:
    """Whether the other column, rising or falling, orders documents as the score does not."""
    others, scores = (read_numbers(table.columns[at]).values for at in (other, score))
    queries = table.columns[query].factorise()[0]

    def contradicts(sign: int) -> bool:
        order = np.lexsort((-scores, sign * others, queries))
        return bool((np.diff(scores[order])[np.diff(queries[order]) == 0] > 0).any())

    return contradicts(1) and (is_rank or contradicts(-1))


def _option(is_run: bool) -> str:
    return "--prediction-column" if is_run else "--gold-column"


def _documents(cell: str) -> list[str]:
    return split_list(cell) or re.findall(r"[^\s,;|\[\]]+", cell)


def _holds_lists(table: Table) -> bool:
    """Kaggle's layout. Without a name in the plural, digits tell ids from a title's words."""
    if len(table.columns) != 2 or len(table.columns[0].repeats()):
        return False
    if table.nested_columns() == [1]:
        return True
    cells = table.columns[1]
    words = (word for cell in cells[:_SAMPLE] for word in _documents(cell))
    are_ids = find_key(table.names[1:], _LISTS) or all(re.search(r"\d", word) for word in words)
    return bool(are_ids) and any(is_list(cell) or len(_documents(cell)) > 1 for cell in cells)


def _by_position(
    table: Table, query: int, number: int | None, is_run: bool
) -> tuple[int, int, int | None, Meaning]:
    width = len(table.columns)
    others = [at for at in range(width) if at not in (query, number)]
    if not others:
        raise _unclear(table, is_run)
    # TREC's second column is Q0 in a run, and 0 or the round of judging in qrels.
    seconds = set(table.values(others[0])[:_SAMPLE])
    is_unused = len(seconds) == 1 and bool(re.fullmatch(r"[Qq]?[01]", min(seconds)))
    is_trec = (width > 3 and is_unused) or (width >= 6 if is_run else width == 4)
    document, *rest = others[1:] if is_trec else others
    if number is not None or not rest:
        return query, document, number, "score"
    if not (is_trec and is_unused) and _could_be_lists(table, query, rest[0]):
        raise InputError(
            f"{table.name}: each row could be a query with a list of documents, or one document "
            "with its numbers. For lists, put a comma after the query; else add a header."
        )
    if len(rest) == 1:
        return query, document, rest[0], "either" if is_run else "score"
    if not is_run or not (is_trec or width == 4):
        raise _unclear(table, is_run)
    return query, document, rest[1], "score" if is_trec else "either"


def _could_be_lists(table: Table, query: int, number: int) -> bool:
    """One row for each query, with whole numbers that no grade or first rank would be."""
    queries, cells = table.values(query)[:_SAMPLE], table.values(number)[:_SAMPLE]
    is_whole = len(set(queries)) == len(queries) and all(map(str.isdecimal, cells))
    return is_whole and any(float(cell) > _USUAL_GRADES for cell in cells)


def _unclear(table: Table, is_run: bool) -> InputError:
    layout = "query Q0 document rank score tag" if is_run else "query 0 document grade"
    found = listed(table.names if any(table.names) else (cells[0] for cells in table.columns))
    return InputError(
        f"{table.name}: cannot tell what the columns hold ({found}). Write '{layout}' on each "
        f"line, or head the columns query_id, doc_id and {'score' if is_run else 'relevance'}."
    )


def _of_documents(
    table: Table, query: int, document: int, number: int | None, meaning: Meaning
) -> Listing:
    """A row for each document of each query."""
    names, documents = _texts(table.values(query)), _texts(table.values(document))
    problems = Problems(table.name)
    problems.add_each(
        np.flatnonzero((names.sizes == 0) | (documents.sizes == 0)),
        lambda row: (table.place(row), "no query or no document."),
        "Give both in every row.",
    )
    problems.refuse_if_any()
    rows, queries = range(len(table)), _rows_of_each(names)
    if number is None:
        return Listing(table, queries, documents, None, rows, "order", (query, document))
    numbers, taken = _texts(table.values(number)), (query, document, number)
    return Listing(table, queries, documents, numbers, rows, meaning, taken)


def _rows_of_each(names: Strings) -> dict[str, Integers]:
    """In the order of their first rows. A query's rows mostly stand together."""
    starts = np.flatnonzero(np.insert(~names[1:].equals(names[:-1]), 0, True))
    numbers: dict[str, int] = {}
    of_stretch = [numbers.setdefault(name, len(numbers)) for name in names.take(starts)]
    codes = np.repeat(of_stretch, np.diff(starts, append=len(names)))
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(numbers, rows, strict=True))


def _of_queries(table: Table, ids: Sequence[Any], lists: Sequence[Any], is_run: bool) -> Listing:
    """A row for each query, with a map from document to number, or a list of documents."""
    problems = Problems(table.name)
    queries: dict[str, Integers] = {}
    pairs: list[tuple[Any, Any]] = []
    rows: list[int] = []
    for row, (query, documents) in enumerate(zip(ids, lists, strict=True)):
        if not isinstance(query, str) or (own := _pairs(documents, is_run)) is None:
            remedy = 'Write {"query": {"document": number}} or {"query": ["document", ...]}.'
            problems.add(table.place(row), "this is not a query with its documents.", remedy)
        elif query in queries:
            problems.add(table.place(row), f"the query {quoted(query)} is repeated.", "Keep one.")
        else:
            queries[str(query)] = np.arange(len(pairs), len(pairs) + len(own))
            pairs += own
            rows += [row] * len(own)
    problems.refuse_if_any()
    hit = lists[0][0] if is_run and isinstance(lists[0], list) and lists[0] else None
    if isinstance(hit, dict) and (key := find_key(hit, _SCORE)):
        for other in (k for k in hit if k != key and role_of(k) in ("score", "probability")):
            table.note(f"ordered the documents by {quoted(key)}, not by {quoted(other)}")
    documents, numbers = (_texts([pair[at] for pair in pairs]) for at in (0, 1))
    return Listing(table, queries, documents, numbers, rows)


def _pairs(documents: Any, is_run: bool) -> list[Any] | None:
    """Each document with its number. A plain list is best first, or all relevant."""
    if isinstance(documents, dict):
        return list(documents.items())
    documents = [documents] if isinstance(documents, str) else documents
    if not isinstance(documents, list):
        return None
    if all(isinstance(document, str) for document in documents):
        return [(document, str(-at if is_run else 1)) for at, document in enumerate(documents)]
    if is_run and all(_has_only_rank(hit) for hit in documents):
        documents = [hit | {"score": f"-{hit['rank']}"} for hit in documents]
    names = (*DOCUMENT_NAMES, "id"), _SCORE if is_run else _GRADE
    pairs = [
        [hit.get(find_key(hit, n) or "") for n in names] if isinstance(hit, dict) else hit
        for hit in documents
    ]
    are_pairs = all(isinstance(p, list) and len(p) == 2 and _text(p[0]) for p in pairs)
    return pairs if are_pairs else None


def _has_only_rank(hit: Any) -> bool:
    return isinstance(hit, dict) and "rank" in hit and not find_key(hit, _SCORE)


def _texts(values: Sequence[Any]) -> Strings:
    is_text = isinstance(values, Strings) or set(map(type, values)) <= {str, Number}
    return Strings.of(values if is_text else map(_text, values))


def _text(value: Any) -> str:
    """True and false are grades. Anything else that is no text is missing."""
    return value if isinstance(value, str) else str(int(value)) if isinstance(value, bool) else ""
