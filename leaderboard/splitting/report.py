"""What adding a dataset tells its organiser: how labels are spread, and what splits share."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from leaderboard.formats.problems import counted, listed
from leaderboard.formats.strings import Strings
from leaderboard.reading.gold import Gold
from leaderboard.tasks.registry import get_task

_MOST_LABELS = 12
_EXAMPLES = 3
_CONSEQUENCES = {
    "id": "Training on one leaks the other, unless each merely numbers its own rows.",
    "group": "What is learnt about a group in one will flatter scores on the other.",
    "identical text": "A system can score on these by remembering them.",
}


def describe_splits(task_name: str, golds: Mapping[str, Gold]) -> list[str]:
    """Sentences that reveal gold values, so only for those who may see every split."""
    task = get_task(task_name)
    sentences = [
        _describe_values(name, gold, task.distribution(gold)) for name, gold in golds.items()
    ]
    marks = {name: _identifying_marks(gold) for name, gold in golds.items()}
    for first, second in combinations(golds, 2):
        sentences += _describe_overlap(f"{first} and {second}", marks[first], marks[second])
    for name, gold in golds.items():
        sentences += _describe_fold_overlap(name, gold, marks[name])
    return sentences


def _describe_values(split: str, gold: Gold, counts: Mapping[str, int]) -> str:
    size, total = f"{split}: {counted(len(gold), 'item')}", sum(counts.values())
    if not total:
        return f"{size}."
    if not gold.labels and gold.values.dtype.kind == "f":
        # Unlike each split's own histogram, these can be read side by side.
        least, first, median, third, most = np.quantile(gold.values, [0, 0.25, 0.5, 0.75, 1])
        return (
            f"{size}; from {least:.4g} to {most:.4g}, mean {gold.values.mean():.4g}, "
            f"quartiles {first:.4g}, {median:.4g}, {third:.4g}."
        )
    shown = list(counts)
    if len(shown) > _MOST_LABELS:
        by_size = sorted(counts, key=lambda label: -counts[label])
        shown = [*by_size[: _MOST_LABELS - 1], by_size[-1]]
        size += f", {len(counts):,} labels, of which the commonest and the rarest"
    shares = (f"{label}: {counts[label]:,} ({counts[label] / total:.1%})" for label in shown)
    return f"{size}; {', '.join(shares)}."


def _identifying_marks(gold: Gold) -> dict[str, Strings]:
    texts = None if gold.texts is None else Strings.of(" ".join(str(t).split()) for t in gold.texts)
    marks = {"id": gold.ids, "group": gold.groups, "identical text": texts}
    return {noun: column for noun, column in marks.items() if column is not None}


def _describe_overlap(
    pair: str, first: Mapping[str, Strings], second: Mapping[str, Strings]
) -> Iterator[str]:
    for noun, column in first.items():
        if noun in second:
            shared = column.take(np.isin(column.hashes, second[noun].hashes))
            yield from _describe_shared(pair, noun, shared)


def _describe_fold_overlap(split: str, gold: Gold, marks: Mapping[str, Strings]) -> Iterator[str]:
    for noun, column in marks.items():
        if gold.folds and noun != "id":
            codes, distinct = column.factorise()
            straddles = np.zeros(len(column), dtype=bool)
            for repeat in gold.folds:
                some_fold = np.empty(len(distinct), np.intp)
                some_fold[codes] = repeat.codes
                straddles |= some_fold[codes] != repeat.codes
            yield from _describe_shared(f"The folds of {split}", noun, column.take(straddles))


def _describe_shared(sharers: str, noun: str, shared: Strings) -> Iterator[str]:
    if distinct := list(dict.fromkeys(filter(None, shared))):
        examples = listed(distinct, _EXAMPLES)
        yield f"{sharers} share {counted(len(distinct), noun)} ({examples}). {_CONSEQUENCES[noun]}"
