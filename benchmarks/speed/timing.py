"""Times work in a process of its own, so that peak memory is that work's alone."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

_RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
TOOLS = Path(sys.executable).parent


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None
    extrapolated: bool = False
    queries: int | None = None


@dataclass(frozen=True)
class Line:
    """`goal` is the least speed-up over the peer; below 1, it allows us to take longer.

    It is 0 in a row about memory.
    """

    work: str
    beside: str
    ours: Cost
    peer: Cost
    goal: float
    # Further conditions in words, each with whether it held.
    conditions: tuple[tuple[str, bool], ...] = ()

    @property
    def met(self) -> bool:
        quick = self.peer.seconds / self.ours.seconds >= self.goal
        return quick and all(held for _, held in self.conditions)


def apart(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def best_of(
    times: int, work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> Cost:
    seconds = []
    for _ in range(times):
        start = clock()
        work()
        seconds.append(clock() - start)
    return Cost(min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_PER_MB)


def command(times: int, *arguments: object) -> Cost:
    """The quickest of several runs of a whole command."""
    costs = []
    # An installed package has its bytecode, so the first run may write it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    for _ in range(times):
        start = time.perf_counter()
        with subprocess.Popen(
            list(map(str, arguments)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
        ) as process:
            complaints = process.stderr.read().decode() if process.stderr else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{arguments} failed: {complaints}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / _RSS_PER_MB))
    return min(costs, key=lambda cost: cost.seconds)
