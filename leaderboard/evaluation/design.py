"""The choices that define an evaluation, whatever its data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal

from leaderboard.errors import InputError
from leaderboard.metrics.names import metric_key, plugins_in
from leaderboard.tasks.registry import get_task

# Stored with every result. Raise it when the same files would give other numbers.
METHOD_VERSION = 2

_MOST_RESAMPLES = {"jackknife": 1_000_000, "bootstrap": 100_000}


@dataclass(frozen=True)
class Design:
    task: str = "classification"
    metrics: Sequence[str] = ()
    alpha: float = 0.05
    one_sided: bool = False
    resamples: int = 9999
    interval: Literal["jackknife", "bootstrap"] = "jackknife"
    plugins: Sequence[str] = ()  # The versions that stored scores rest on.

    def __post_init__(self) -> None:
        default = get_task(self.task).default_metric
        keys = dict.fromkeys(metric_key(text) for text in self.metrics or [default])
        object.__setattr__(self, "metrics", tuple(keys))
        if not isinstance(self.alpha, Real) or not 1e-9 <= self.alpha < 0.5:
            raise InputError(f"alpha is {self.alpha!r}. Give a level below 0.5, such as 0.05.")
        if self.interval not in _MOST_RESAMPLES:
            raise InputError(f"interval is {self.interval!r}. Choose jackknife or bootstrap.")
        most = _MOST_RESAMPLES[self.interval]
        if not isinstance(self.resamples, Integral) or not 99 <= self.resamples <= most:
            raise InputError(f"resamples is {self.resamples!r}. Give a number from 99 to {most:,}.")

    def with_installed_plugins(self) -> "Design":
        task = get_task(self.task)
        plugins = ((key, each) for key in self.metrics for each in plugins_in(task, key))
        named = (f"{key} version {each.version}" for key, each in plugins)
        return replace(self, plugins=tuple(named))

    @property
    def primary(self) -> str:
        return self.metrics[0]

    @property
    def tail(self) -> float:
        """The probability in each tail that a test or a difference's interval uses."""
        return self.alpha if self.one_sided else self.alpha / 2
