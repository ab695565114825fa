"""Reads judgements and runs into one entry per judged query, by trec_eval's rules."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.numbers import read_numbers
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation, Table, no_items
from leaderboard.inference.arrays import Floats
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions, describe_reading
from leaderboard.reading.values import objects
from leaderboard.tasks.ranking.listing import Listing, read_listing

_HIGHEST_GRADE = 10**9
_CASES = frozenset({"lower", "upper", "mixed", "caseless"})
_MOST_PUNCTUATIONS = 8  # With more, as among titles, one could give a judged document away.
_ALIKE_DIGITS = bytes.maketrans(b"23456789", b"11111111")
_FORMS = re.compile(
    r"(?P<float>\d+\.0+|\d(\.\d+)?[eE]\+\d+)|(?P<padded>0\d+)|(?P<whole>\d+)"
    r"|(?P<printed>b?['\"\[(].*|tensor\(.*|np\..*)"
    r"|(?P<joined>([^\s,;|\d]*+\d[^\s,;|]*+[\s,;|]++)+[^\s,;|\d]*+\d[^\s,;|]*+)|(?P<other>.*)",
    re.DOTALL,
)


class Relevant(NamedTuple):
    """A query's documents of grade 1 or more, the highest first."""

    documents: tuple[str, ...]
    grades: tuple[int, ...]


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    qrels = read_listing(files.gold, options, is_run=False)
    table, documents = qrels.table, list(qrels.documents)
    judged = {query: own.tolist() for query, own in qrels.queries.items() if len(own)}
    if not judged:
        raise no_items(table.name)
    problems = Problems(table.name)
    grades = _grades(qrels, problems)
    values = [_relevant(qrels, query, documents, grades, problems) for query in judged]
    problems.refuse_if_any()
    distinct = sum(len({documents[at] for at in own}) for own in judged.values())
    if repeats := len(qrels.documents) - distinct:
        table.note(f"skipped {counted(repeats, 'repeated judgement')}")
    if unjudged := len(qrels.queries) - len(judged):
        table.note(f"left out {counted(unjudged, 'query')} without judgements")
    if hopeless := sum(not relevant.documents for relevant in values):
        table.note(f"every system scores 0 on {counted(hopeless, 'query')} with nothing relevant")
    rows = [[qrels.rows[at] for at in own] for own in judged.values()]
    queries = table.gather(rows, ids=list(judged))
    gold = GoldReader(queries, options, Expectation("ranking")).finish(objects(values))
    examples = _examples(documents)
    marks = _punctuations(examples)
    forms = frozenset([*_forms(examples), *(marks if len(marks) <= _MOST_PUNCTUATIONS else ())])
    return replace(gold, layout=replace(gold.layout, id_forms=forms))


def read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    run = read_listing(source, options, is_run=True)
    problems = Problems(run.table.name)
    documents = objects(run.documents)
    for query, own in run.queries.items():
        if len(set(documents[own].tolist())) < len(own):
            _report_repeats(run, query, problems)
    numbers = _numbers(run, problems)
    problems.refuse_if_any()
    judged = list(gold.ids or ())
    _check_queries(run.table, judged, list(run.queries))

    _check_spelling(run, gold.layout.id_forms)
    scores = _scores(run, numbers)
    rankings, ties = [], 0
    for query in judged:
        own = run.queries.get(query, np.arange(0))
        own = own[np.argsort(-scores[own], kind="stable")]
        ranking, is_tie = documents[own].tolist(), scores[own[1:]] == scores[own[:-1]]
        if is_tie.any():
            ties += int(is_tie.sum())
            edges = np.flatnonzero(np.diff(is_tie, prepend=False, append=False))
            for first, last in edges.reshape(-1, 2).tolist():
                ranking[first : last + 1] = sorted(ranking[first : last + 1], reverse=True)
        rankings.append(tuple(ranking))
    if ties:
        run.table.note(
            f"broke {counted(ties, 'tie')} by document id, descending, as trec_eval does"
        )
    columns = f"from columns {run.table.titles(run.taken)}" if run.taken else "as a list per query"
    reading = describe_reading(run.table.name, columns, "by query")
    return Predictions(objects(rankings), tuple(run.table.notices), reading=reading)


def _numbers(listing: Listing, problems: Problems) -> Floats:
    if not listing.numbers:
        return np.ones(len(listing.documents))
    cells = listing.numbers
    numbers = read_numbers(cells, may_group=listing.table.delimiter == ";")
    problems.add_each(
        np.flatnonzero(~np.isfinite(numbers.values) | numbers.ambiguous),
        lambda row: (listing.place(row), f"{quoted(cells[row])} is not clearly a finite number."),
        "Give every document a number, with a point as its decimal mark.",
    )
    for repair in numbers.repairs:
        listing.table.note(repair)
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


def _relevant(
    qrels: Listing, query: str, documents: list[str], grades: list[int], problems: Problems
) -> Relevant:
    judged: dict[str, int] = {}
    for at in qrels.queries[query].tolist():
        document = documents[at]
        if judged.setdefault(document, grades[at]) != grades[at]:
            fault = f"{quoted(document)} has two grades for the query {quoted(query)}."
            problems.add(qrels.place(at), fault, "Keep one judgement of each.")
    best = sorted((d for d in judged if judged[d] > 0), key=lambda d: (-judged[d], d))
    return Relevant(tuple(best), tuple(judged[document] for document in best))


def _report_repeats(run: Listing, query: str, problems: Problems) -> None:
    seen = set()
    for at in run.queries[query].tolist():
        document = run.documents[at]
        if document in seen:
            fault = f"the query {quoted(query)} lists the document {quoted(document)} again."
            problems.add(run.place(at), fault, "List each document once for a query.")
        seen.add(document)


def _check_queries(run: Table, judged: list[str], answered: list[str]) -> None:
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


def _examples(documents: Iterable[str]) -> list[str]:
    """Of ids that differ only in digits above 0, one shows how all are spelt."""
    firsts: dict[bytes, str] = {}
    for document in documents:
        firsts.setdefault(document.encode().translate(_ALIKE_DIGITS), document)
    return list(firsts.values())


def _forms(documents: Iterable[str]) -> dict[str, str]:
    """The ways in which the ids are spelt, each with an example."""
    found = map(_FORMS.fullmatch, sorted(set(documents), reverse=True))
    forms = {}
    for form in filter(None, found):
        forms[form.lastgroup or ""] = forms[_case(form[0])] = form[0]
    return forms


def _punctuations(documents: Iterable[str]) -> set[str]:
    """What is left of the ids without letters and digits, in brackets: a suffix changes it."""
    return {f"[{marks}]" for marks in set(re.sub(r"[^\W_]+", "", "\n".join(documents)).split("\n"))}


def _case(document: str) -> str:
    if document.lower() == document.upper():
        return "caseless"
    return "lower" if document.islower() else "upper" if document.isupper() else "mixed"


def _check_spelling(run: Listing, judged: frozenset[str]) -> None:
    """An id that a program respelt matches nothing, just as an unjudged document does."""
    examples = _examples(run.documents[:100_000])
    forms = _forms(examples)
    odd = [forms[form] for form in ("float", "printed", "joined") if form in forms.keys() - judged]
    if ("padded" in judged, "padded" in forms) == (True, False) and "whole" not in judged:
        odd += [forms["whole"]] if "whole" in forms else []
    ours, theirs = (_CASES & set(each) for each in (forms, judged))
    if ours and ours.isdisjoint(theirs) and theirs:
        odd.append(forms[min(ours)])
    marks = {form for form in judged if form.startswith("[")}
    if marks and forms and marks.isdisjoint(_punctuations(examples)):
        odd.append(run.documents[0])
    if odd:
        raise InputError(
            f"{run.table.name}: the document {quoted(odd[0])} is not spelt as the collection's "
            "ids are. Write each id as text, in its own case, unchanged and on its own."
        )


def _scores(run: Listing, numbers: Floats) -> Floats:
    """For each row a number that is higher for a better document."""
    if run.meaning == "order":
        run.table.note("there are no scores, so the order of the rows is the ranking")
        return -np.arange(len(run.documents), dtype=float)
    if run.meaning == "rank" or (run.meaning == "either" and _are_ranks(run, numbers)):
        run.table.note("ordered the documents by their ranks, the lowest first")
        return -numbers
    steps = np.concatenate([[], *(np.diff(numbers[rows]) for rows in run.queries.values())])
    if len(steps) > 2 and (steps >= 0).all() and steps.any():
        run.table.note(
            "the scores rise down the file, and the highest ranks first; negate distances"
        )
    # trec_eval 9 holds scores in single precision, which makes ties of near ones.
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(float)


def _are_ranks(run: Listing, numbers: Floats) -> bool:
    """Whether a column without a name holds ranks. Whole numbers could as well be scores."""
    steps = np.concatenate([np.diff(numbers[rows]) for rows in run.queries.values()])
    if (numbers % 1).any() or not len(steps):
        return False
    if (steps <= 0).all():
        run.table.note(
            f"read column {run.taken[-1] + 1} as scores, the highest first, not as ranks"
        )
        return False
    if (steps > 0).all() and all(numbers[rows[0]] in (0, 1) for rows in run.queries.values()):
        return True
    raise InputError(
        f"{run.table.name}: column {run.taken[-1] + 1} could hold ranks or scores. "
        "Head the columns query_id, doc_id and either rank or score."
    )
