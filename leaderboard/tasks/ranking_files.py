"""Reads judgements and runs into one entry per judged query, by trec_eval's rules."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.entries import Entries, Entry, shared_fields
from leaderboard.formats.numbers import read_numbers
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import Strings
from leaderboard.formats.trec import Listing, read_listing
from leaderboard.inference.arrays import Floats
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects
from leaderboard.tasks.text_items import LABEL_OPTIONS, make_gold, refuse_options, refuse_references

_HIGHEST_GRADE = 10**9


class Relevant(NamedTuple):
    """A query's documents of grade 1 or more, the highest first."""

    documents: tuple[str, ...]
    grades: tuple[int, ...]


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    refuse_options("ranking", options, "by_line", *LABEL_OPTIONS)
    refuse_references("ranking", files)
    qrels = read_listing(
        files.gold, is_run=False, query_column=options.id_column, number_column=options.gold_column
    )
    problems = Problems(qrels.name)
    grades = _grades(qrels, problems)
    entries = [
        Entry(
            qrels.place(rows[0]),
            _relevant(qrels, rows, grades, problems),
            query,
            qrels.fields.get(query) or shared_fields(qrels.header, [qrels.rows[r] for r in rows]),
        )
        for query, rows in _rows_by_query(qrels).items()
    ]
    problems.refuse_if_any()
    if repeats := len(qrels.rows) - len({(r[qrels.query], r[qrels.document]) for r in qrels.rows}):
        qrels.note(f"skipped {counted(repeats, 'repeated judgement')}")
    if unjudged := sorted(qrels.fields.keys() - {entry.id for entry in entries}):
        qrels.note(f"left out {counted(len(unjudged), 'query')} without judgements")
    if hopeless := sum(not entry.value.documents for entry in entries):
        qrels.note(f"every system scores 0 on {counted(hopeless, 'query')} with nothing relevant")
    return make_gold(Entries(qrels.name, entries, qrels.notices), files, options)


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    run = read_listing(
        source,
        is_run=True,
        query_column=options.id_column,
        number_column=options.prediction_column,
        skip_lines=options.skip_lines,
    )
    problems = Problems(run.name)
    by_query = _rows_by_query(run)
    documents = [row[run.document] for row in run.rows]
    for query, rows in by_query.items():
        _check_listed_once(run, query, rows, problems)
    numbers = _numbers(run, problems)
    problems.refuse_if_any()
    queries = list(gold.ids or ())
    _check_queries(run, queries, [*by_query, *(q for q in run.fields if q not in by_query)])

    scores = _scores(run, numbers, list(by_query.values()))
    rankings, ties = [], 0
    for rows in (by_query.get(query, []) for query in queries):
        ranked = sorted(((scores[row], documents[row]) for row in rows), reverse=True)
        rankings.append(tuple(document for _, document in ranked))
        ties += len(ranked) - len({score for score, _ in ranked})
    if ties:
        run.note(f"broke {counted(ties, 'tie')} by document id, descending, as trec_eval does")
    return Predictions(objects(rankings), tuple(run.notices))


def _rows_by_query(listing: Listing) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for at, row in enumerate(listing.rows):
        rows[row[listing.query]].append(at)
    return rows


def _numbers(listing: Listing, problems: Problems) -> Floats:
    if listing.number is None or not listing.rows:
        return np.ones(len(listing.rows))
    cells = Strings.of(row[listing.number] for row in listing.rows)
    numbers = read_numbers(cells)
    problems.add_each(
        np.flatnonzero(~np.isfinite(numbers.values) | numbers.ambiguous),
        lambda row: (listing.place(row), f"{quoted(cells[row])} is not clearly a finite number."),
        "Give every document a number, with a point as its decimal mark.",
    )
    for repair in numbers.repairs:
        listing.note(repair)
    return numbers.values


def _grades(qrels: Listing, problems: Problems) -> list[int]:
    grades = np.nan_to_num(_numbers(qrels, problems), posinf=0, neginf=0)
    problems.add_each(
        np.flatnonzero((grades % 1 != 0) | (np.abs(grades) > _HIGHEST_GRADE)),
        lambda row: (qrels.place(row), f"the grade is {grades[row]:g}."),
        "Grades are whole numbers, relevant from 1. Check that this is the judgements, not a run.",
    )
    problems.refuse_if_any()
    return [int(grade) for grade in grades.tolist()]


def _relevant(qrels: Listing, rows: list[int], grades: list[int], problems: Problems) -> Relevant:
    judged: dict[str, int] = {}
    for at in rows:
        query, document = qrels.rows[at][qrels.query], qrels.rows[at][qrels.document]
        if judged.setdefault(document, grades[at]) != grades[at]:
            fault = f"{quoted(document)} has two grades for the query {quoted(query)}."
            problems.add(qrels.place(at), fault, "Keep one judgement of each.")
    documents = sorted((d for d in judged if judged[d] > 0), key=lambda d: (-judged[d], d))
    return Relevant(tuple(documents), tuple(judged[document] for document in documents))


def _check_listed_once(run: Listing, query: str, rows: list[int], problems: Problems) -> None:
    seen = set()
    for at in rows:
        document = run.rows[at][run.document]
        if document in seen:
            fault = f"the query {quoted(query)} lists the document {quoted(document)} again."
            problems.add(run.place(at), fault, "List each document once for a query.")
        seen.add(document)


def _check_queries(run: Listing, judged: list[str], answered: list[str]) -> None:
    common = set(judged) & set(answered)
    if not common:
        raise InputError(
            f"{run.name}: none of its queries ({listed(answered, 3)}) is among the gold's "
            f"({listed(judged, 3)}). Check the split, and use its ids exactly as they are."
        )
    if missing := [query for query in judged if query not in common]:
        run.note(f"scored 0 for {counted(len(missing), 'query')} unanswered: {listed(missing, 5)}")
    if extra := [query for query in answered if query not in common]:
        run.note(f"ignored {counted(len(extra), 'query')} not in the gold: {listed(extra, 5)}")


def _scores(run: Listing, numbers: Floats, queries: Sequence[list[int]]) -> list[float]:
    """For each row a number that is higher for a better document."""
    if run.meaning == "order":
        run.note("there are no scores, so the order of the rows is the ranking")
        return [-float(row) for row in range(len(run.rows))]
    if run.meaning == "rank" or (run.meaning == "either" and _are_ranks(run, numbers, queries)):
        run.note("ordered the documents by their ranks, the lowest first")
        return [-rank for rank in numbers.tolist()]
    steps = np.concatenate([[], *(np.diff(numbers[rows]) for rows in queries)])
    if len(steps) > 2 and (steps >= 0).all() and steps.any():
        run.note("the scores rise down the file, and the highest ranks first; negate distances")
    # trec_eval 9 holds scores in single precision, which makes ties of near ones.
    with np.errstate(over="ignore"):
        return list(numbers.astype(np.float32).tolist())


def _are_ranks(run: Listing, numbers: Floats, queries: Sequence[list[int]]) -> bool:
    """Whether a column without a name holds ranks. Whole numbers could as well be scores."""
    steps = np.concatenate([np.diff(numbers[rows]) for rows in queries])
    if (numbers % 1).any() or not len(steps):
        return False
    if (steps <= 0).all():
        run.note(f"read column {(run.number or 0) + 1} as scores, the highest first, not as ranks")
        return False
    if (steps > 0).all() and all(numbers[rows[0]] in (0, 1) for rows in queries):
        return True
    raise InputError(
        f"{run.name}: column {(run.number or 0) + 1} could hold ranks or scores. "
        "Head the columns query_id, doc_id and either rank or score."
    )
