"""A simulated population for each task. Items vary in difficulty, so systems err together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.population import Column, Population, as_file, by_id, objects

ITEMS = 100_000
SENTENCES = 10_000
TAGS = np.array(["NOUN", "VERB", "DET", "ADJ", "ADP"])


def noisy(rng: Generator, gold: Column, kept: Any, labels: int) -> Column:
    """Each label is kept with probability `kept`, and otherwise guessed."""
    return np.where(rng.random(gold.shape) < kept, gold, rng.integers(labels, size=gold.shape))


def classification(rng: Generator, shares: Column | None = None) -> Population:
    shares = np.array([4, 3, 2, 1]) if shares is None else shares
    gold = rng.choice(len(shares), ITEMS, p=shares / shares.sum())
    ease = rng.beta(2, 1, ITEMS)
    first, second = (noisy(rng, gold, ease**power, len(shares)) for power in (0.8, 1.1))
    return Population(gold, first, second, {"labels": range(len(shares))})


def multilabel(rng: Generator) -> Population:
    gold = rng.random((SENTENCES, 4)) < [0.5, 0.4, 0.3, 0.2]
    hardness = rng.beta(1, 4, (SENTENCES, 1))
    systems = (gold ^ (rng.random(gold.shape) < hardness * factor) for factor in (0.8, 1.1))
    sets = (objects(np.array(list("wxyz"))[r].tolist() for r in m) for m in (gold, *systems))
    return Population(
        next(sets), next(sets), next(sets), {"task": "multilabel", "labels": list("wxyz")}
    )


def scoring(rng: Generator) -> Population:
    gold = (rng.random(ITEMS) < 0.35).astype(int)
    shared = rng.normal(size=ITEMS)
    first, second = (
        1 / (1 + np.exp(-gap * gold - shared - rng.normal(size=ITEMS))) for gap in (2, 1.6)
    )
    return Population(gold, first, second, {"task": "scoring", "labels": [0, 1]})


def probabilities(rng: Generator) -> Population:
    gold = rng.choice(4, ITEMS, p=[0.4, 0.3, 0.2, 0.1])
    right, shared = np.eye(4)[gold], rng.normal(size=(ITEMS, 4))
    first, second = (np.exp(gap * right + shared + rng.normal(size=(ITEMS, 4))) for gap in (3, 2.7))
    return Population(gold, first, second, {"task": "probabilities", "labels": range(4)})


def with_metric(make: Callable[[Generator], Population], metric: str, rng: Generator) -> Population:
    population = make(rng)
    return replace(population, options={**population.options, "metrics": [metric]})


def regression(rng: Generator, tails: float = 1000) -> Population:
    gold, shared = rng.normal(size=ITEMS), rng.standard_t(tails, ITEMS) / 2
    first, second = (gold + shared + rng.standard_t(tails, ITEMS) * noise for noise in (0.5, 0.6))
    return Population(gold, first, second, {"task": "regression"})


def _sentences(make: Callable[[int, float], list[Any]], rng: Generator) -> list[Column]:
    """`make(length, ease)` gives one sentence's gold and its two predictions."""
    made = [make(int(rng.integers(3, 10)), rng.beta(4, 1.2)) for _ in range(SENTENCES)]
    return [objects(column) for column in zip(*made, strict=True)]


def _tagged(
    rng: Generator, tags: Column, shares: list[float], task: str, labels: list[str]
) -> Population:
    def make(length: int, ease: float) -> list[Any]:
        gold = rng.choice(len(tags), length, p=shares)
        versions = [gold, *(noisy(rng, gold, ease**power, len(tags)) for power in (0.8, 1.1))]
        return [tags[codes].tolist() for codes in versions]

    gold, first, second = _sentences(make, rng)
    return Population(gold, first, second, {"task": task, "labels": labels})


def tagging(rng: Generator) -> Population:
    return _tagged(rng, TAGS, [0.35, 0.2, 0.2, 0.15, 0.1], "tagging", TAGS.tolist())


def spans(rng: Generator) -> Population:
    tags = np.array(["O", "B-PER", "I-PER", "B-LOC"])
    return _tagged(rng, tags, [0.7, 0.12, 0.06, 0.12], "spans", ["LOC", "PER"])


def parsing(rng: Generator) -> Population:
    def conllu(heads: Column) -> str:
        words = (
            f"{i}\tw{i}\t_\tX\t_\t_\t{h}\t{'dep' if h else 'root'}\t_\t_\n"
            for i, h in enumerate(heads, 1)
        )
        return "".join(words) + "\n"

    def make(length: int, ease: float) -> list[Any]:
        def tree() -> Column:  # Every word hangs on an earlier one.
            return np.ceil(rng.random(length) * np.arange(length)).astype(int)

        gold = tree()
        versions = [
            gold,
            *(np.where(rng.random(length) < ease**power, gold, tree()) for power in (1.5, 2)),
        ]
        return [conllu(heads) for heads in versions]

    gold, first, second = _sentences(make, rng)
    return Population(gold, first, second, {"task": "parsing"}, as_file)


def ranking(rng: Generator) -> Population:
    def make(length: int, ease: float) -> list[Any]:
        grades = np.append(rng.integers(1, 3), rng.choice(3, length + 4, p=[0.75, 0.15, 0.1]))
        scores = [grades * ease * skill + rng.normal(size=len(grades)) for skill in (1.2, 0.9)]
        return [{f"d{i}": v for i, v in enumerate(values.tolist())} for values in (grades, *scores)]

    gold, first, second = _sentences(make, rng)
    return Population(gold, first, second, {"task": "ranking"}, by_id)


def generation(rng: Generator) -> Population:
    words = np.array(["".join(rng.choice(list("aeioklmnprst"), 3)) for _ in range(200)])

    def make(length: int, ease: float) -> list[Any]:
        gold = rng.integers(200, size=length)
        versions = [gold, *(noisy(rng, gold, ease**power, 200) for power in (1.5, 2))]
        return [" ".join(words[codes]) for codes in versions]

    gold, first, second = _sentences(make, rng)
    return Population(gold, first, second, {"task": "generation"})


def graded(rng: Generator) -> Population:
    ease = rng.normal(size=ITEMS)
    first, second = (
        np.clip(np.rint(mean + ease + rng.normal(size=ITEMS)), 1, 5) for mean in (3.6, 3.4)
    )
    return Population(np.zeros(ITEMS), first, second, {"task": "graded"})


BY_TASK: dict[str, Callable[[Generator], Population]] = {
    make.__name__: make
    for make in (
        classification,
        multilabel,
        scoring,
        regression,
        tagging,
        spans,
        parsing,
        ranking,
        generation,
        graded,
    )
}

HARD: dict[str, Callable[[Generator], Population]] = {
    "macro-F1, 8 classes, rarest 1%": partial(
        classification, shares=np.array([30, 25, 15, 12, 8, 6, 3, 1])
    ),
    "macro-F1, 100 Zipf classes": partial(classification, shares=1 / np.arange(1, 101)),
    "RMSE, errors from t(5)": partial(regression, tails=5),
}
