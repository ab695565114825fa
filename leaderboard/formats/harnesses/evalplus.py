"""EvalPlus's eval_results.json."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record

_PASSED = {"pass": True, "success": True, "fail": False, "failed": False}
_PASSED |= {"timeout": False, "timed out": False}


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    results = next(records)
    for id_, samples in results["eval"].items():
        log.subtask = log.subtask or id_.rpartition("/")[0]
        for base, plus in _statuses(samples):
            grades = {"base": float(_PASSED[base])}
            if plus is not None:  # Not under --base-only.
                grades["plus"] = float(_PASSED[base] and _PASSED[plus])
            yield LogSample((id_,), grades, {}, results["hash"])


def _statuses(samples: Any) -> list[tuple[Any, Any]]:
    if isinstance(samples, list):
        return [(each["base_status"], each.get("plus_status")) for each in samples]
    # Early versions list each test set's outcomes, as a status and its details.
    pairs = zip_longest(samples["base"], samples["plus"], fillvalue=[None])
    return [(base[0], plus[0]) for base, plus in pairs]


HARNESS = Harness(
    name="EvalPlus",
    mark=b'"eval"',
    owns=lambda first: "hash" in first and isinstance(first.get("eval"), dict),
    read=_read,
    id_fields=("task_id",),
    question="dataset's hash",
)
