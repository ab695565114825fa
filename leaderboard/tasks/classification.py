"""One label per item."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import is_confidence
from leaderboard.formats.numbers import is_number, read_numbers
from leaderboard.formats.problems import quoted
from leaderboard.formats.sources import Source
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, item_share
from leaderboard.metrics.classes import (
    ClassCounter,
    agreement_metrics,
    averaged_metrics,
    label_code,
    one_class_metrics,
)
from leaderboard.metrics.details import Details, confusion_matrix, score_classes
from leaderboard.reading import matrices
from leaderboard.reading.arrays import array_labels, array_matrix, is_plain
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.labels import (
    check_labelled,
    declared_labels,
    implied_labels,
    label_finder,
    numbered,
)
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions, by_position
from leaderboard.reading.values import Cells, find_spelling, single_value
from leaderboard.tasks.base import UNKNOWN_LABEL, AutomaticBaseline, Task

_FEW_LABELS = 8
_ENOUGH_TO_JUDGE = 20
_ROWS_COMPARED = 1000
_LIKELIEST = (
    "it has a number for each class, so the likeliest class was taken; "
    "--task probabilities scores the numbers themselves"
)
_LIST = re.compile(r"""\[(['"].*['"]|\d+)\]""")


def read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    labels = declared_labels(options.labels, files.gold.name)
    if is_plain(files, options) and (coded := array_labels(files.gold, labels)):
        return Gold(files.gold.name, coded[0], labels=coded[1])
    return read_labels(GoldReader.open(files, options, expect_labels(labels)), labels)


def read_labels(reader: GoldReader, labels: tuple[str, ...]) -> Gold:
    if reader.has_only_annotators:
        return reader.finish_by_consensus(labels or reader.annotators_labels())
    cells = reader.cells()
    if labels:
        return reader.finish(cells.labels(labels), labels)
    _check_not_real_valued(cells)
    labels = implied_labels(_single_labels(cells), reader.table.name, cells.table.note)
    check_labelled(labels, reader.table.name)
    codes = cells.labels(labels)
    _check_first_row(codes, cells)
    return reader.finish(codes, labels)


def _read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    if coded := array_labels(source, gold.labels):
        return by_position(coded[0], source, gold, options)
    matrix = array_matrix(source)
    if matrix is not None and _are_class_scores(matrix):
        notices = matrices.note_order(source.name, matrix, gold.labels, options)
        notices += (f"{source.name}: {_LIKELIEST}.",)
        return by_position(matrix.argmax(axis=1), source, gold, options, *notices)
    reader = PredictionReader.open(source, gold, options, expect_labels(gold.labels))
    if (matrix := _read_class_scores(reader)) is not None:
        reader.table.note(_LIKELIEST)
        return reader.finish(matrix.argmax(axis=1))
    is_open, cells = reader.value_column is None, reader.cells()
    codes = cells.labels(gold.labels, options.unknown_labels == "wrong")
    if is_open and reader.columns.could_be_gold(cells.column):
        _check_follow_scores(reader, cells.column, codes)
    return reader.finish(codes)


def _check_follow_scores(reader: PredictionReader, column: int, codes: Integers) -> None:
    """Labels that are not the best by the scores beside them may be the gold, left in the file."""
    columns, labels = reader.columns, reader.gold.labels
    codes = codes[:: len(codes) // _ROWS_COMPARED + 1]  # As `Table.sample` takes them.
    named = columns.of_labels(labels) or columns.of_labels(numbered(len(labels)))  # As in LABEL_0.
    wide = list(named.values())
    alone = columns.having(None, "score", "probability")
    for chosen in [wide] * (len(wide) > 1) + [[at] for at in alone if columns.is_new(at)]:
        scores = matrices.sample_matrix(reader.table, chosen, _ROWS_COMPARED)
        is_usable = len(scores) == len(codes) and np.isfinite(scores).all()
        if is_usable and _contradict(columns, chosen[0], scores, codes, len(labels)):
            doubt = (
                f"the labels in column {reader.table.title(column)} do not follow the scores in "
                f"{reader.table.title(chosen[0])}, so they may be the gold. If they are the "
                f"predictions, name their column with {reader.option}."
            )
            raise reader.doubted(column, doubt)


def _contradict(columns: Columns, at: int, scores: Floats, codes: Integers, classes: int) -> bool:
    scores, codes = scores[codes < classes], codes[codes < classes]
    if scores.shape[1] == classes:  # In any order of the labels, and they may tie.
        is_best = scores == scores.max(axis=1, keepdims=True)
        return not all(is_best[codes == code].all(axis=0).any() for code in set(codes.tolist()))
    if scores.shape[1] > 1 or classes != 2 or not matrices.no_threshold_gives(codes == 1, scores):
        return False
    if is_confidence(columns.names[at]) or matrices.could_be_confidence(scores):
        return False
    # Without a name that says so, it takes the range of a probability or a logit to be a score.
    low, high = scores.min(), scores.max()
    is_score = (scores % 1).any() and (low < 0 < high or 0 <= low < 0.5 < high <= 1)
    return bool(is_score) or columns.roles[at] is not None


def _read_class_scores(reader: PredictionReader) -> Floats | None:
    """A number for each class, as `predict_proba` gives, where no column holds the labels."""
    columns, labels = reader.columns, reader.gold.labels
    if len(labels) < 2:
        return None
    named = matrices.named_columns(reader, labels) if len(columns.free) > 1 else []
    chosen = named or matrices.unnamed_columns(reader)
    others = [at for at in columns.without_index() if at not in chosen]
    has_labels = any(columns.holds_values(at) or columns.roles[at] == "prediction" for at in others)
    if not chosen or (has_labels and reader.value_column is None):
        return None
    if not _are_class_scores(matrices.sample_matrix(reader.table, chosen)):
        return None
    if not named:
        return matrices.read_unnamed(reader, chosen, labels, reader.options)
    matrix = matrices.read_matrix(reader, named)
    matrices.check_no_class_is_left(reader, matrix)
    return matrix


def _are_class_scores(matrix: Floats) -> bool:
    """Probabilities or logits; not, say, a label beside its confidence."""
    rows = matrix[np.isfinite(matrix).all(axis=1)]
    return bool(len(rows)) and (matrices.add_up_to_one(rows) or bool((rows % 1).any(axis=0).all()))


def expect_labels(labels: tuple[str, ...]) -> Expectation:
    if not labels:
        return Expectation("label")
    finder = label_finder(labels)
    return Expectation("label", lambda cell: find_spelling(cell, finder) is not None)


def _single_labels(cells: Cells) -> Counter[str]:
    """How often each cell occurs, lists of one unpacked. Longer lists belong to another task."""
    counts: Counter[str] = Counter()
    for cell, count in cells.counts().items():
        counts[single_value(cell) if _LIST.fullmatch(cell) else cell] += count
    if lists := sorted(label for label in counts if _LIST.fullmatch(label) and "," in label):
        raise InputError(
            f"{cells.table.name}: the gold values are lists, such as {quoted(lists[0])}. "
            "Use --task multilabel, or give each item one label."
        )
    return counts


def _check_not_real_valued(cells: Cells) -> None:
    sample = cells.strings.sample(1000)
    if sum(map(is_number, sample[:50])) < 0.9 * len(sample[:50]):
        return
    numbers = read_numbers(sample).values
    if len(fractions := np.flatnonzero(np.nan_to_num(numbers, posinf=0, neginf=0) % 1)):
        raise InputError(
            f"{cells.table.name}: the gold values are real numbers, such as "
            f"{quoted(sample[int(fractions[0])])}. Use --task regression; or, if they are "
            "classes, list them with --labels."
        )


def _check_first_row(codes: Integers, cells: Cells) -> None:
    """An unusual header above labels looks just like an item whose label no other item has."""
    table = cells.table
    if table.header is not None or table.line_word == "item" or table.bare:
        return
    counts = np.bincount(codes)
    singles = int((counts == 1).sum())
    if counts[codes[0]] > 1 or (cells.ids is None and singles * 4 > len(codes)):
        return
    first = quoted(cells.strings[0])
    if cells.ids is not None and any(map(str.isdigit, cells.ids[0])):
        return
    if singles > 1 or len(codes) < _ENOUGH_TO_JUDGE or is_number(cells.strings[0]):
        cells.table.note(f"read {first} on {table.place(0)} as an item's label, not as a header")
        return
    raise InputError(
        f"{table.name}, {table.place(0)}: {first} occurs only here, so it could be a header or a "
        f"rare label. If it is a header, give --gold-column {first}; if it is a label, list "
        "all labels with --labels, or add a header that says 'label'."
    )


@dataclass(frozen=True)
class LabelCounts:
    """[true positives | predicted | gold] per block, from one label code per item."""

    labels: int

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        known, codes = self.labels, self.labels + 1  # The last code is an unknown label.
        if known <= _FEW_LABELS:
            # A confusion matrix per block takes one pass over the items instead of three.
            cells = blocks.tally(gold * codes + predicted, known * codes).reshape(-1, known, codes)
            hits = np.einsum("bkk->bk", cells[:, :, :known])
            return np.hstack([hits, cells.sum(axis=1)[:, :known], cells.sum(axis=2)])
        right = np.flatnonzero(gold == predicted)
        hits = blocks.tally(gold[right], known, right)
        return np.hstack(
            [hits, blocks.tally(predicted, codes)[:, :known], blocks.tally(gold, known)]
        )

    def expected(self, gold: Items, shares: Floats, blocks: Blocks) -> Floats:
        in_gold = blocks.tally(gold, self.labels)
        return np.hstack([in_gold * shares, np.outer(blocks.sizes, shares), in_gold])


def _counter(gold: Gold, _: ReadingOptions) -> ClassCounter:
    counts = LabelCounts(len(gold.labels))
    return ClassCounter(counts, counts.expected)


def _share_metric(
    title: str, hits: Callable[[Items, Items], Booleans], higher_is_better: bool
) -> Callable[..., AdditiveMetric]:
    def expected(gold: Items, shares: Floats, blocks: Blocks) -> Floats:
        chances = shares if higher_is_better else 1 - shares
        return np.column_stack([blocks.sum(chances[gold]), blocks.sizes])

    return lambda *_: item_share(title, hits, higher_is_better=higher_is_better, expected=expected)


def _label_counts(gold: Gold) -> Floats:
    return np.bincount(gold.values, minlength=len(gold.labels)).astype(float)


def _baselines(gold: Gold, train: Gold, options: ReadingOptions) -> list[AutomaticBaseline]:
    counts = _label_counts(train)
    majority = int(counts.argmax())
    baselines = [
        AutomaticBaseline(
            "Majority class",
            "majority",
            predictions=np.full(len(gold), majority),
            learnt=f"predicts {gold.labels[majority]!r}",
        ),
        AutomaticBaseline(
            "Uniform random", "trivial", shares=np.full(len(counts), 1 / len(counts))
        ),
        AutomaticBaseline(
            "Random by shares",
            "trivial",
            shares=counts / counts.sum(),
            learnt="guesses each label as often as it occurs",
        ),
    ]
    if options.positive is not None:
        always = np.full(len(gold), label_code(options.positive, gold))
        baselines.append(AutomaticBaseline("Always positive", "trivial", predictions=always))
    return baselines


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    totals = LabelCounts(len(gold.labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(
        classes=score_classes(gold.labels, totals),
        confusion=confusion_matrix(gold.labels, gold.values, predicted),
    )


def _show(gold: Gold, codes: Items, item: int) -> str:
    return gold.label(codes[item]) or UNKNOWN_LABEL


TASK = Task(
    name="classification",
    summary="One label per item.",
    metrics=(
        MetricDefinition(
            "accuracy",
            "The share of items with the right label.",
            _share_metric("Accuracy", np.equal, higher_is_better=True),
            is_share=True,
        ),
        MetricDefinition(
            "error_rate",
            "The share of items with a wrong label.",
            _share_metric("Error rate", np.not_equal, higher_is_better=False),
            is_share=True,
        ),
        *averaged_metrics(_counter),
        *one_class_metrics(_counter),
        *agreement_metrics(_counter),
    ),
    default_metric="macro_f1",
    uses=("annotator_column", "labels", "positive", "unknown_labels", "system_column"),
    gold_reader=read_gold,
    read_predictions=_read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: np.full(len(gold), len(gold.labels)),
    restore=lambda values, codes: codes[values],
    baselines_summary=(
        "majority class; uniform random; random by training shares; "
        "always positive, where a positive class is set"
    ),
    item_quality=lambda gold, predicted: (gold.values == predicted).astype(float),
    show_gold=lambda gold, item: _show(gold, gold.values, item),
    show_prediction=_show,
    details=_details,
    distribution=lambda gold: dict(zip(gold.labels, map(int, _label_counts(gold)), strict=True)),
)
