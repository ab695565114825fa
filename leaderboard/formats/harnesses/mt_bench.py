"""The single-answer judgments of MT-Bench, as FastChat's gen_judgment writes them."""

import re
from collections.abc import Iterator

from leaderboard.errors import InputError
from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number

_FAILED = -1
# In the judge's prompt the first turn's question comes before any answer.
_QUESTION = re.compile(r"(?:\[Question\]|### User:)\n(.{1,200})")


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    for record in records:
        if "model_1" in record:
            raise InputError(
                f"{log.name}: these are MT-Bench's pairwise judgments, which grade no answer by "
                "itself. Judge with --mode single."
            )
        asked = _QUESTION.search(record.get("user_prompt", ""))
        judge = record["judge"]
        yield LogSample(
            (record["question_id"], record["turn"]),
            {"score": None if record["score"] == _FAILED else number(record["score"])},
            record,
            asked[1] if asked else "",
            record["model"],
            {"judge": judge if isinstance(judge, str) else judge[0]},
        )


HARNESS = Harness(
    name="MT-Bench",
    mark=b'"question_id"',
    owns=lambda first: (
        first.keys() >= {"question_id", "judge", "turn"}
        and (first.keys() >= {"model", "score"} or "model_1" in first)
    ),
    read=_read,
    id_fields=("question_id", "turn"),
    group="question_id",
    grading="judge",
    grade_range=(1, 10),
)
