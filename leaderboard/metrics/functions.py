"""A plain function of all gold values and all predictions, called as scikit-learn's expect."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Items
from leaderboard.metrics.base import FunctionMetric


@dataclass(frozen=True, eq=False)
class FunctionCall:
    name: str
    function: Callable[[Any, Any], Any]
    pairs: Callable[[Items, Items], Iterable[tuple[Any, Any]]]  # Each item in plain Python.
    labels: tuple[str, ...]

    def __call__(self, gold: Items, predictions: Items) -> float:
        if all(each.ndim == 1 and each.dtype.kind == "f" for each in (gold, predictions)):
            columns = [gold.copy(), predictions.copy()]
        else:
            plain = zip(*self.pairs(gold, predictions), strict=True)
            columns = [self._column(list(values)) for values in plain]
        try:
            returned = self.function(*columns)
        except ZeroDivisionError:
            return math.nan
        except Exception as error:
            # The exception's own text may quote the gold, and a participant reads this message.
            raise InputError(
                f"Metric {self.name}: the function raised {type(error).__name__}. It must take all "
                "gold values and all predictions; leaderboard.compare shows the traceback."
            ) from error
        try:
            return float(returned)
        except (TypeError, ValueError):
            raise InputError(
                f"Metric {self.name}: the function returned a {type(returned).__name__}. "
                "Make it return one number."
            ) from None

    @cached_property
    def _spellings(self) -> tuple[dict[str, Any], Any]:
        """Of each label, and of an unknown one."""
        if not all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.labels):
            return {label: label for label in self.labels}, ""
        return {label: int(label) for label in self.labels}, min(map(int, self.labels)) - 1

    def _column(self, values: list[Any]) -> Any:
        first, labels = values[0], self.labels
        if labels and isinstance(first, set):
            return np.array([[label in chosen for label in labels] for chosen in values], int)
        if labels and (first is None or isinstance(first, str)):
            spelt, unknown = self._spellings
            return np.array([spelt.get(value, unknown) for value in values])
        return np.array(values) if all(type(value) is float for value in values) else values


def check_direction(metric: FunctionMetric, gold: Items, perfect: Items) -> None:
    """Refuse a metric that prefers the right answers given to the wrong items."""
    best = mixed_up = math.nan
    with suppress(InputError, ValueError), np.errstate(all="ignore"):  # Then there is no telling.
        best, mixed_up = (
            metric.score(metric.function(gold, values))
            for values in (perfect, np.roll(perfect, 1, axis=0))
        )
    gain = mixed_up - best if metric.higher_is_better else best - mixed_up
    if gain > 0 and not math.isclose(best, mixed_up, abs_tol=1e-12):
        said, meant = ("higher", "lower") if metric.higher_is_better else ("lower", "higher")
        raise InputError(
            f"Metric {metric.title} is taken as better when {said}, but the perfect prediction "
            f"scores {meant} than a wrong one. Write (direction={meant}) after its name, or give "
            f"leaderboard.Metric higher_is_better={not metric.higher_is_better}."
        )
