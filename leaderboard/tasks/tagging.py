"""A tag per token. Tokens are counted, but sentences are what is resampled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from leaderboard.errors import InputError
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
from leaderboard.reading.labels import find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import Predictions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.classification import LabelCounts
from leaderboard.tasks.tagging_alignment import line_up
from leaderboard.tasks.tagging_columns import Wanted
from leaderboard.tasks.tagging_files import open_tagged, read_tagged
from leaderboard.tasks.tagging_labels import gold_codes, predicted_codes, tag_spellings
from leaderboard.tasks.tagging_memory import Memory
from leaderboard.tasks.text_items import make_gold, refuse_options, refuse_references

_PADDING = "-100"

Codes = tuple[int, ...]


class Sentence(NamedTuple):
    """The tokens are empty strings where the gold has only tags."""

    tokens: tuple[str, ...]
    tags: Codes


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    refuse_options("tagging", options, "threshold")
    refuse_references("tagging", files)
    wanted = Wanted(options, of_spans=False)
    file = read_tagged(open_tagged(files.gold, wanted), wanted)
    spellings = tag_spellings(file)
    if not spellings.counts or (_PADDING in spellings.counts and _PADDING not in options.labels):
        fault = f"the tag {_PADDING} is padding" if spellings.counts else "there are no tags"
        raise InputError(f"{file.name}: {fault}. Give exactly one tag for each word.")
    labels, codes = gold_codes(spellings, file, options.labels)
    sentences = [
        Sentence(
            tagged.tokens or ("",) * len(tagged.tags), tuple(map(codes.__getitem__, tagged.tags))
        )
        for tagged in (entry.value for entry in file.entries)
    ]
    texts = [" ".join(sentence.tokens).strip() for sentence in sentences]
    return make_gold(file.with_values(sentences), files, options, texts, labels)


def _read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    tokens = {token for sentence in gold.values for token in sentence.tokens}
    wanted = Wanted(options, False, lambda tag: find_label(tag, gold.labels) is not None, tokens)
    file = line_up(read_tagged(open_tagged(source, wanted), wanted), gold, options)
    codes = predicted_codes(tag_spellings(file), file, gold.labels, options)
    tags = (tuple(map(codes.__getitem__, entry.value.tags)) for entry in file.entries)
    return Predictions(objects(tags), tuple(file.notices))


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


def _quality(gold: Gold, predicted: Items, _: ReadingOptions) -> Floats:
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
    return [gold.labels[code] if code < len(gold.labels) else None for code in tags]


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
    read_gold=_read_gold,
    read_predictions=_read_predictions,
    baselines=_baselines,
    baselines_summary="majority tag; each word's most frequent training tag",
    item_quality=_quality,
    show_gold=lambda gold, item: _show(gold, item, gold.values[item].tags),
    show_prediction=lambda gold, predicted, item: _show(gold, item, predicted[item]),
    details=_details,
    distribution=lambda gold: dict(zip(gold.labels, _tag_counts(gold).tolist(), strict=True)),
    perfect=lambda gold: _gold_tags(gold.values),
    plain_items=_plain_items,
)
