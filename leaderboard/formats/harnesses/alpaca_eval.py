"""AlpacaEval's annotations.json: a judge's preference for the model over a reference."""

from collections.abc import Iterator

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number

_COSTS = ("price_per_example", "time_per_example")  # The judge's.


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    for record in records:
        preference = number(record.get("preference"))
        preference = 1.5 if preference == 0 else preference  # How early versions wrote a draw.
        win = preference - 1 if preference is not None and 1 <= preference <= 2 else None
        yield LogSample(
            (record["instruction"],),
            {"preference": win} | {key: number(record[key]) for key in _COSTS if key in record},
            record,
            record.get("generator_1") or "",
            record.get("generator_2") or "",
            {"annotator": record.get("annotator") or ""},
        )


HARNESS = Harness(
    name="AlpacaEval",
    mark=b'"instruction"',
    owns=lambda first: (
        "preference" in first and not first.keys().isdisjoint({"output_2", "generator_2"})
    ),
    read=_read,
    id_fields=("instruction",),
    question="reference model",
    grading="annotator",
    grade_range=(0, 1),
)
