"""A finite population of items with two systems' predictions, whose true scores are known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import leaderboard
from leaderboard.formats.sources import File

Column = NDArray[Any]
Found = dict[str, Any]

# Fewer than the product's default, for speed. The test is valid at any number.
RESAMPLES = 999


def board(gold: Any, systems: dict[str, Any], **options: Any) -> Found:
    return dict(leaderboard.compare(gold, systems, resamples=RESAMPLES, **options).to_dict())


def row(found: Found, name: str) -> Found:
    return next(each for each in found["rows"] if each["name"] == name)


def score(found: Found, name: str) -> Found:
    return dict(row(found, name)["scores"][found["metrics"][0]])


def versus(found: Found, name: str, baseline: str) -> Found:
    """Inconclusive where either score is undefined, as on a test set with a single class."""
    absent = {"verdict": "inconclusive", "difference": {"low": None}, "notices": []}
    return next((c for c in row(found, name)["comparisons"] if c["baseline"] == baseline), absent)


def objects(items: Iterable[Any]) -> Column:
    return np.fromiter(items, dtype=object)


def as_list(column: Column) -> Any:
    return column.tolist() if column.dtype == object else column


def by_id(column: Column) -> dict[str, Any]:
    return {f"q{position}": item for position, item in enumerate(column)}


def as_file(column: Column) -> File:
    return File("drawn", "".join(column).encode())


@dataclass(frozen=True, eq=False)
class Population:
    """`write` turns a column of items into what `compare` takes."""

    gold: Column
    first: Column
    second: Column
    options: dict[str, Any] = field(default_factory=dict)
    write: Callable[[Column], Any] = as_list

    def compare(self, gold: Column, first: Column, second: Column, **options: Any) -> Found:
        systems, baselines = {"a": self.write(first)}, {"b": self.write(second)}
        return board(self.write(gold), systems, baselines=baselines, **self.options, **options)

    def draw(self, rng: Generator, size: int) -> tuple[Column, Column, Column]:
        items = rng.integers(len(self.gold), size=size)
        return self.gold[items], self.first[items], self.second[items]

    def draw_interchangeable(self, rng: Generator, size: int) -> tuple[Column, Column, Column]:
        """Two systems that are equally good, because a coin assigns each pair of outputs."""
        gold, first, second = self.draw(rng, size)
        heads = rng.random(size).reshape(-1, *[1] * (first.ndim - 1)) < 0.5
        return gold, np.where(heads, first, second), np.where(heads, second, first)

    @cached_property
    def truth(self) -> tuple[float, float]:
        """The first system's score on the whole population, and its lead over the second."""
        whole = self.compare(self.gold, self.first, self.second)
        first, second = (score(whole, name)["value"] for name in "ab")
        return first, first - second
