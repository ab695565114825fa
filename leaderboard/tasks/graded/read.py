"""The items that a gold lists, and the grades of a table or of a harness's logs."""

from dataclasses import replace

import numpy as np

from leaderboard.errors import AmbiguousColumnError, InputError
from leaderboard.formats.harnesses import inspect
from leaderboard.formats.harnesses.suite import SUBTASK, LogTable
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.open import open_table
from leaderboard.formats.problems import counted, listed, quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.strings import OptionalIds, Strings
from leaderboard.formats.table import Expectation, Table
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.reading.arrays import array_numbers
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader, gold_expectation
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import (
    PredictionReader,
    Predictions,
    by_position,
    prediction_expectation,
)
from leaderboard.reading.systems import keep_system, open_grades
from leaderboard.reading.values import LARGEST_NUMBER, NUMBERS, Cells, TableReader
from leaderboard.tasks.graded.rows import Samples, check_one_grading, gather_samples, is_suite
from leaderboard.tasks.graded.values import UNCHOSEN, GradedGold, range_of, summarise

_VERDICTS = ("correct", "iscorrect", "passed", "acc", "accuracy", "exactmatch", "em")
_OTHER_MEASURES = ("accnorm", "f1", "pass", "resolved", "success")
_WORDS = {
    **dict.fromkeys(("correct", "right", "pass", "passed", "true", "yes"), 1.0),
    **dict.fromkeys(("incorrect", "wrong", "fail", "failed", "false", "no"), 0.0),
    **inspect.LETTERS,  # As its tables of results have them.
}
_UNNAMED = "grade"
_MOST_GRADES = 200


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    """The gold only lists the items, so its values are all 0."""
    expect = _with_long_columns(gold_expectation(Expectation(), options), options)
    source = open_grades(files.gold, "gold", replace(options, system_column=None))
    samples = gather_samples(open_table(source, expect), options, expect)
    table, grade_range = samples.items, options.grade_limits
    if samples.ids is not None:
        options = replace(options, id_column=None)  # The table declares them.
    if isinstance(table, LogTable):
        options = _with_log_columns(options, table)
        grade_range = grade_range or table.harness.grade_range
        _note_choices(table, options)
    reader = GoldReader(table, options, expect, files.inputs, has_values=False)
    if isinstance(table, LogTable):
        reader.columns.free.clear()  # None is an item's text.
    gold = reader.finish(np.zeros(len(table)))
    gold = GradedGold(**vars(gold), grade_range=grade_range, questions=samples.questions())
    if gold.ids is not None and table.header is None and len(table.columns) == 1:
        return replace(gold, ids=OptionalIds.of(gold.ids))
    return gold


def read_grades(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    grades = array_numbers(source)
    if grades is not None and not _outside(grades, gold).any():
        values = summarise({_UNNAMED: grades}, np.arange(len(grades)), len(grades))
        return by_position(values, source, gold, options)
    expect = _with_long_columns(prediction_expectation(NUMBERS, gold, options), options)
    table = open_table(open_grades(source, source.name, options), expect, options.skip_lines)
    table = keep_system(table, options)
    try:
        if isinstance(table, LogTable):
            check_one_grading(table)
        samples = gather_samples(table, options, expect)
        _check_questions(samples, gold)
        return _GradeReader(samples, gold, options, replace(expect, is_value=_is_grade)).read()
    except InputError as error:
        if not isinstance(table, LogTable):
            raise
        # That a log is unfinished is the likely cause of what it lacks.
        raise error.reworded("\n".join([str(error), *table.notices[:5]])) from None


class _GradeReader(PredictionReader):
    """Matches the first row of each item, and then reads the grades of all its rows."""

    def __init__(
        self, samples: Samples, gold: Gold, options: ReadingOptions, expect: Expectation
    ) -> None:
        self.samples = samples
        plain = options if samples.ids is None else replace(options, id_column=None)
        super().__init__(samples.items, gold, plain, expect)
        self._set_aside(*samples.claimed)

    def read(self) -> Predictions:
        main, others = self._choose_grades()
        rows, item_of_row = self._samples_of_items()
        grades = {UNCHOSEN: np.full(len(rows), np.nan)}
        if main is not None:
            grades = {self.table.names[main] or _UNNAMED: self._main_grades(rows, main)}
        for at in others:
            grades.setdefault(self.table.names[at], _other_grades(rows, at))
        values = summarise(grades, item_of_row, len(self.table))
        if main is not None:
            first = next(iter(grades))
            values = self._without_ungraded(values, values[first]["samples"], len(rows))
        return self.finish(values)

    def _set_aside(self, *columns: int) -> None:
        self._had_job.update(map(self.columns.claim, columns))

    def _choose_grades(self) -> tuple[int | None, list[int]]:
        """The main grade, unless it is in doubt, and the others that a metric may name."""
        if isinstance(log := self.table, LogTable):
            self._set_aside(*self.columns.free)
            if self.value_column is None and log.main is not None:
                self.value_column = log.column(log.main)
                self._had_job.remove(self.value_column)
            if self.value_column is None and not log.grades:
                raise InputError(f"{log.name}: no item has a grade. Let the harness score them.")
            return self.value_column, [log.column(name) for name in log.grades]
        try:
            main = TableReader.choose(self, _grade_columns)
        except AmbiguousColumnError:
            if not self._further_grades():
                raise
            main = None  # The metrics may all name their columns. One that does not will refuse.
        if main is not None and self.options.prediction_column is None:
            self.check_not_gold(main)
        others = self._further_grades()
        if main is not None and others and self.options.prediction_column is None:
            self.table.note(
                f"the main grade is column {self.table.title(main)}, not "
                f"{self.table.titles(others)}"
            )
        self._set_aside(*others)
        return main, others

    def _further_grades(self) -> list[int]:
        columns = self.columns
        named = [at for at in columns.without_index() if columns.names[at]]
        return list(filter(columns.holds_values, named))[:_MOST_GRADES]

    def _samples_of_items(self) -> tuple[Table, Integers]:
        """The rows of the items that are left in `self.table`, and which item each is of."""
        samples = self.samples
        if self.table is samples.items:
            return samples.rows, samples.item_of_row
        if samples.ids is None or self.ids is None:
            return self.table, np.arange(len(self.table))
        item_of_row = samples.ids.positions_in(self.ids)[samples.item_of_row]
        kept = np.flatnonzero(item_of_row >= 0)
        return samples.rows.take(kept), item_of_row[kept]

    def _main_grades(self, rows: Table, column: int) -> Floats:
        grades = np.full(len(rows), np.nan)
        # A log says that grading failed. In a table, an empty cell may as well be a slip.
        if isinstance(rows, LogTable) and rows.names[column] in rows.grades:
            given = np.flatnonzero([grade is not None for grade in rows.values(column)])
        elif isinstance(rows, LogTable) or self.options.missing != "refuse":
            given = np.flatnonzero(rows.columns[column].sizes)
        else:
            given = np.arange(len(rows))
        if not len(given):
            raise InputError(f"{rows.name}: no item has the grade {rows.title(column)}.")
        ids = self.ids if rows is self.table and not isinstance(rows, LogTable) else None
        if len(given) < len(rows):
            rows, ids = rows.take(given), ids and ids.take(given)
        cells = Cells(rows, column, self.problems, ids)
        grades[given] = found = _read_cells(cells)
        if limits := range_of(self.gold):
            cells.refuse(
                _outside(found, self.gold),
                lambda cell: f"the grade {quoted(cell)} is outside the range",
                f"This dataset's grades run from {limits[0]:g} to {limits[1]:g}.",
            )
        self.problems.refuse_if_any()
        return grades

    def _without_ungraded(self, values: Items, graded: Floats, rows: int) -> Items:
        """Items with no graded sample are left to `missing`."""
        is_graded = graded > 0
        if self.options.missing == "refuse":
            self.problems.add_each(
                np.flatnonzero(~is_graded),
                lambda item: (self.table.place(item), "it has no grade."),
                "Grade these again, or let the dataset say what they count as, with --missing "
                "wrong or --missing VALUE.",
            )
        if ungraded := rows - int(graded.sum()):
            self.table.note(f"{ungraded:,} of its {counted(rows, 'sample')} had no grade")
        if is_graded.all():
            return values
        self._keep(self._in_order(is_graded))
        return values[is_graded]


def _with_long_columns(expect: Expectation, options: ReadingOptions) -> Expectation:
    named = [each for each in (options.sample_column, options.system_column) if each is not None]
    return replace(expect, columns=(*expect.columns, *named))


def _with_log_columns(options: ReadingOptions, log: LogTable) -> ReadingOptions:
    slices = (SUBTASK,) if is_suite(log) and SUBTASK not in options.slice_column else ()
    return replace(
        options,
        slice_column=(*slices, *options.slice_column),
        group_column=options.group_column or log.harness.group,
    )


def _note_choices(log: LogTable, options: ReadingOptions) -> None:
    others = [name for name in log.grades if name != log.main]
    if log.main and others and options.prediction_column is None:
        log.notices.append(
            f"The main grade is {quoted(log.main)}. "
            f"The metric mean(column=NAME) takes another: {listed(others)}."
        )
    if (field := log.harness.apart) and len(found := set(log.values(log.column(field)))) > 1:
        log.note(
            f"it pools the {field}s {listed(sorted(found))}, which {log.harness.name} reports "
            f"apart; --where {field}=NAME keeps one"
        )


def _check_questions(samples: Samples, gold: Gold) -> None:
    """Logs of different tasks number their items alike."""
    log, mine = samples.items, samples.questions()
    if not isinstance(gold, GradedGold) or not isinstance(log, LogTable):
        return
    if mine is None or samples.ids is None or gold.questions is None or gold.ids is None:
        return
    at = samples.ids.positions_in(gold.ids)
    theirs = np.where(at >= 0, gold.questions[at], np.uint64(0))
    if len(differing := np.flatnonzero((mine != theirs) & (mine > 0) & (theirs > 0))):
        raise InputError(
            f"{log.name}, {log.place(int(differing[0]))}: its {log.harness.question} is not that "
            f"of {gold.name}; the questions differ for {len(differing):,} of "
            f"{counted(len(log), 'item')}. Compare logs of one task, on one version of its data."
        )


def _grade_columns(columns: Columns) -> list[int]:
    """A harness also logs the system's answer and the right one, and those are no grades."""
    unexplained = columns.without_index(columns.having(None))
    named = sorted({*columns.called(_VERDICTS), *columns.wholly("score")})
    if not named and (worded := columns.having("score")):  # One word does not settle `z_score`.
        named = sorted([*worded, *filter(columns.holds_values, unexplained)])
    named = list(filter(columns.holds_values, named)) or named
    if found := named or sorted(columns.called(_OTHER_MEASURES)):
        return found
    verdicts = [
        at
        for at in (*columns.having(None), *columns.called(["verdict", "outcome"]))
        if all(_word_grade(cell) is not None for cell in columns.sample(at))
    ]
    # Beside the right answers, a `prediction` is the system's answer.
    answers = [at for at in columns.having("gold", "label") if at not in verdicts]
    if verdicts and answers:
        return verdicts
    others = unexplained if answers else []
    others += columns.wholly("gold") if columns.having("prediction") else []
    return sorted({*verdicts, *filter(columns.holds_values, others), *columns.predicted_values()})


def _word_grade(cell: str) -> float | None:
    return _WORDS.get(cell.strip(), _WORDS.get(cell.strip().lower()))


def _is_grade(cell: str) -> bool:
    return is_number(cell) or _word_grade(cell) is not None


def _as_words(cells: Strings) -> Floats | None:
    """NaN for a cell that is no such word. None unless it is a column of such words."""
    if not any(_word_grade(cell) is not None and not is_number(cell) for cell in cells.sample()):
        return None
    codes, distinct = cells.factorise()
    grades: Floats = np.array(list(map(_word_grade, distinct)), float)[codes]
    return grades


def _read_cells(cells: Cells) -> Floats:
    if cells.table.numbers(cells.column) is not None or (words := _as_words(cells.strings)) is None:
        return cells.numbers()
    cells.refuse(
        np.isnan(words),
        lambda cell: f"{quoted(cell)} is not a grade" if cell else "the value is missing",
        "Write all grades as numbers, or all as words: correct or incorrect, pass or fail.",
    )
    return words


def _other_grades(table: Table, column: int) -> Floats:
    """NaN for what cannot be read. That matters only if a metric names the column."""
    if isinstance(table, LogTable):
        grades = np.array(table.values(column), float)
    elif (typed := table.numbers(column)) is not None:
        grades = typed
    elif (words := _as_words(table.columns[column])) is not None:
        grades = words
    else:
        numbers = read_numbers(table.columns[column])
        grades = np.where(numbers.ambiguous, np.nan, numbers.values)
    return np.where(np.abs(grades) <= LARGEST_NUMBER, grades, np.nan)


def _outside(grades: Floats, gold: Gold) -> Booleans:
    low, high = range_of(gold) or (-np.inf, np.inf)
    return (grades < low) | (grades > high)
