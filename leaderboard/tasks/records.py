"""Any JSON values or table rows, for a plug-in to score.

Each item is held as its JSON text, so a plug-in that changes what it is given spoils nothing.
"""

import json
from collections.abc import Iterator
from typing import Any

from leaderboard.formats.sources import Source
from leaderboard.formats.table import WHOLE_RECORD, Expectation, Number, spell
from leaderboard.inference.arrays import Booleans, Items
from leaderboard.metrics.base import MetricDefinition, item_share
from leaderboard.reading.gold import Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import PredictionReader, Predictions
from leaderboard.reading.systems import system_column
from leaderboard.reading.values import TableReader, objects
from leaderboard.tasks.base import Task

_RECORDS = Expectation("record")
_LONGEST_SHOWN = 500


def _read_gold(files: GoldFiles, options: ReadingOptions) -> Gold:
    reader = GoldReader.open(files, options, _RECORDS)
    return reader.finish(_records(reader))


def _read_predictions(source: Source, gold: Gold, options: ReadingOptions) -> Predictions:
    reader = PredictionReader.open(source, gold, options, _RECORDS)
    at = system_column(reader.table, options)
    return reader.finish(_records(reader, None if at is None else reader.table.names[at]))


def _records(reader: TableReader, left_out: str | None = None) -> Items:
    """The field that an option names; else each item as the file has it."""
    table, rows = reader.table, range(len(reader.table))
    own = range(table.own_width)
    if reader.value_column is not None or table.bare:
        values = table.values(reader.choose(lambda _: []))
    elif WHOLE_RECORD in table.names:
        values = table.values(table.names.index(WHOLE_RECORD))
    elif named := [at for at in own if table.names[at]]:
        values = [{table.names[at]: table.values(at)[row] for at in named} for row in rows]
    elif len(own) > 1:
        values = [[table.values(at)[row] for at in own] for row in rows]
    else:
        values = table.values(0)
    if left_out and reader.value_column is None:
        values = [{key: v for key, v in each.items() if key != left_out} for each in values]
    reader.columns.free.clear()
    return objects(map(_as_json, values))


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        fields = (f"{json.dumps(key)}: {_as_json(each)}" for key, each in value.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    if isinstance(value, Number):  # Python refuses to parse an integer of thousands of digits.
        return str(value) if len(value) < 1000 else json.dumps(float(value))
    return json.dumps(value, default=spell)


def _plain_items(gold: Gold, predicted: Items) -> Iterator[tuple[Any, Any]]:
    return zip(map(json.loads, gold.values), map(json.loads, predicted), strict=True)


def _are_equal(gold: Items, predicted: Items) -> Booleans:
    pairs = zip(gold, predicted, strict=True)
    return objects(a == b or json.loads(a) == json.loads(b) for a, b in pairs).astype(bool)


def _show(record: str) -> str:
    text = spell(json.loads(record)).encode(errors="backslashreplace").decode()
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


TASK = Task(
    name="records",
    summary="Any JSON value or table row per item, handed raw to a plug-in.",
    metrics=(
        MetricDefinition(
            "exact_match",
            "The share of items whose prediction equals the gold in every field.",
            lambda *_: item_share("Exact match", _are_equal),
            is_share=True,
        ),
    ),
    default_metric="exact_match",
    uses=("system_column",),
    gold_reader=_read_gold,
    read_predictions=_read_predictions,
    item_quality=lambda gold, predicted: _are_equal(gold.values, predicted).astype(float),
    show_gold=lambda gold, item: _show(gold.values[item]),
    show_prediction=lambda _, predicted, item: _show(predicted[item]),
    wrong=lambda gold, *_: objects(["null"] * len(gold)),
    perfect=None,  # A prediction need not have the form of the gold.
    plain_items=_plain_items,
)
