"""A text per segment, compared with one or more references."""

from leaderboard.reading.gold import Gold
from leaderboard.reading.options import LABEL_OPTIONS, ReadingOptions
from leaderboard.reading.values import objects
from leaderboard.tasks.base import AutomaticBaseline, Task
from leaderboard.tasks.generation.metrics import METRICS, segment_chrf
from leaderboard.tasks.generation.read import read_gold, read_predictions


def _baselines(gold: Gold, _train: Gold, _: ReadingOptions) -> list[AutomaticBaseline]:
    if gold.texts is None:
        return []
    return [AutomaticBaseline("Input copied", "trivial", predictions=gold.texts)]


TASK = Task(
    name="generation",
    summary="A text per segment, compared with one or more references.",
    unit="segment",
    metrics=METRICS,
    default_metric="chrf",
    uses=("references", "system_column"),
    refuses=LABEL_OPTIONS,
    gold_reader=read_gold,
    read_predictions=read_predictions,
    baselines=_baselines,
    wrong=lambda gold, *_: objects([""] * len(gold)),
    baselines_summary="the input copied, where inputs are given",
    item_quality=lambda gold, outputs: segment_chrf(gold.values, outputs),
    show_gold=lambda gold, item: " | ".join(gold.values[item]),
    show_prediction=lambda _, outputs, item: str(outputs[item]),
    perfect=lambda gold: objects(
        next(filter(str.strip, references), "") for references in gold.values
    ),
    plain_items=lambda gold, outputs: zip(map(list, gold.values), outputs, strict=True),
)
