"""The results that HumanEval's evaluate_functional_correctness writes beside the samples."""

from collections.abc import Iterator

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    for record in records:
        log.subtask = log.subtask or str(record["task_id"]).rpartition("/")[0]
        yield LogSample((record["task_id"],), {"passed": number(record.get("passed"))}, record)


HARNESS = Harness(
    name="HumanEval",
    mark=b'"task_id"',
    owns=lambda first: first.keys() >= {"task_id", "result"} and type(first.get("passed")) is bool,
    read=_read,
    id_fields=("task_id",),
)
