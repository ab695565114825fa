"""A tag per token. Tokens are counted, but sentences are what is resampled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.open import open_table
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks, one_block
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, mean_score
from leaderboard.metrics.classes import (
    ClassCounter,
    agreement_metrics,
    averaged_metrics,
    one_class_metrics,
)
from leaderboard.metrics.details import Details, confusion_matrix, score_classes
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.classification import LabelCounts
from leaderboard.tasks.sequences.alignment import by_sentence
from leaderboard.tasks.sequences.columns import Wanted
from leaderboard.tasks.sequences.memory import Memory
from leaderboard.tasks.sequences.sentences import (
    gold_sentences,
    label_codes,
    label_set,
    predicted_tags,
    tag_cells,
)

_PADDING = "-100"

Codes = tuple[int, ...]


class Sentence(NamedTuple):
    """The tokens are empty strings where the gold has only tags."""

    tokens: tuple[str, ...]
    tags: Codes


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    wanted = Wanted(options, of_spans=False)
    gold, sentences = gold_sentences(open_table(files.gold, wanted.expect), wanted)
    cells = tag_cells(gold.table, sentences)
    _, tags = cells.spellings(bounded=False)
    if not tags or (_PADDING in tags and _PADDING not in options.labels):
        fault = f"the tag {_PADDING} is padding" if tags else "there are no tags"
        raise InputError(f"{gold.table.name}: {fault}. Give exactly one tag for each word.")
    labels = label_set(cells, options.labels)
    tokens = sentences.sentences()
    values = map(
        Sentence, tokens, by_sentence(label_codes(cells, labels).tolist(), sentences.lengths)
    )
    return gold.finish(objects(values), labels, [" ".join(words).strip() for words in tokens])


def _read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    wanted = Wanted(options, of_spans=False, gold=gold)
    table = open_table(source, wanted.expect, options.skip_lines)
    cells, gold, result = predicted_tags(table, gold, wanted)
    codes = label_codes(cells, gold.labels, options.unknown_labels == "wrong")
    lengths = np.array([len(sentence.tokens) for sentence in gold.values])
    return result(objects(by_sentence(codes.tolist(), lengths)))


def _gold_tags(sentences: Items) -> Items:
    return objects(sentence.tags for sentence in sentences)


def _flat(tags: Iterable[Codes]) -> Integers:
    return np.fromiter(chain.from_iterable(tags), np.intp)


@dataclass(frozen=True)
class _TokenCounts:
    """A class count of tokens, each in the block of its sentence."""

    labels: int

    def __call__(self, gold: Items, predicted: Items, blocks: Blocks) -> Floats:
        of_token = np.repeat(blocks.of_item, [len(tags) for tags in predicted])
        tokens = Blocks(of_token, blocks.count, blocks.units)
        return LabelCounts(self.labels)(_flat(_gold_tags(gold)), _flat(predicted), tokens)


def _counter(gold: Gold, _: ReadingOptions) -> ClassCounter:
    return ClassCounter(_TokenCounts(len(gold.labels)), signature="counts:tokens")


def _right_and_all(gold: Items, predicted: Items) -> Floats:
    pairs = zip(_gold_tags(gold), predicted, strict=True)
    return np.array([(sum(map(int.__eq__, right, tags)), len(right)) for right, tags in pairs])


def _accuracy(_gold: Gold, _: ReadingOptions) -> AdditiveMetric:
    # No `hits`: the exact methods would take the tokens of a sentence for independent.
    return AdditiveMetric(
        title="Accuracy",
        signature="counts:tokens",
        statistics=lambda gold, predicted, blocks: blocks.sum(_right_and_all(gold, predicted)),
        score=mean_score,
    )


def _quality(gold: Gold, predicted: Items) -> Floats:
    right, tokens = _right_and_all(gold.values, predicted).T
    return np.asarray(right / np.maximum(tokens, 1))


def _tag_counts(gold: Gold) -> Integers:
    return np.bincount(_flat(_gold_tags(gold.values)), minlength=len(gold.labels))


def _baselines(gold: Gold, train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    majority = int(_tag_counts(train).argmax())
    always = objects((majority,) * len(sentence.tags) for sentence in gold.values)
    learnt = f"predicts {gold.labels[majority]!r}"
    baselines = [AutomaticBaseline("Majority tag", "majority", always, learnt=learnt)]
    if gold.texts is None or train.texts is None:
        return baselines
    memory = Memory(train.values, lambda sentence: zip(*sentence, strict=True))
    looked_up = objects(
        tuple(majority if tag is None else tag for tag in map(memory.for_item(s), s.tokens))
        for s in gold.values
    )
    learnt = (
        "gives each word its most frequent tag in other sentences, and new words "
        f"{gold.labels[majority]!r}"
    )
    return [*baselines, AutomaticBaseline("Most frequent tag", "trivial", looked_up, learnt=learnt)]


def _details(gold: Gold, predicted: Items, _: ReadingOptions) -> Details:
    totals = _TokenCounts(len(gold.labels))(gold.values, predicted, one_block(len(gold)))[0]
    return Details(
        classes=score_classes(gold.labels, totals),
        confusion=confusion_matrix(gold.labels, _flat(_gold_tags(gold.values)), _flat(predicted)),
    )


def _names(gold: Gold, tags: Codes) -> list[str | None]:
    return list(map(gold.label, tags))


def _plain_items(gold: Gold, predicted: Items) -> Iterator[tuple[object, object]]:
    for sentence, tags in zip(gold.values, predicted, strict=True):
        yield _names(gold, sentence.tags), _names(gold, tags)


def _show(gold: Gold, item: int, tags: Codes) -> str:
    words = zip(gold.values[item].tokens, _names(gold, tags), strict=True)
    return " ".join(f"{token}/" * bool(token) + (tag or "?") for token, tag in words)


TASK = Task(
    name="tagging",
    summary="A tag per token.",
    unit="sentence",
    metrics=(
        MetricDefinition("accuracy", "The share of tokens with the right tag.", _accuracy),
        *averaged_metrics(_counter),
        *one_class_metrics(_counter),
        *agreement_metrics(_counter),
    ),
    default_metric="accuracy",
    uses=("labels", "positive", "unknown_labels"),
    refuses=("threshold", "references"),
    gold_reader=_read_gold,
    read_predictions=_read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: objects((len(gold.labels),) * len(s.tags) for s in gold.values),
    filler=lambda gold, tag: [[tag] * len(sentence.tags) for sentence in gold.values],
    restore=lambda values, codes: objects(tuple(map(codes.item, tags)) for tags in values),
    baselines_summary="majority tag; each word's most frequent training tag",
    item_quality=_quality,
    show_gold=lambda gold, item: _show(gold, item, gold.values[item].tags),
    show_prediction=lambda gold, predicted, item: _show(gold, item, predicted[item]),
    details=_details,
    distribution=lambda gold: dict(zip(gold.labels, _tag_counts(gold).tolist(), strict=True)),
    perfect=lambda gold: _gold_tags(gold.values),
    plain_items=_plain_items,
)
