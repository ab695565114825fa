"""HELM's per_instance_stats.json, with what the files beside it say of the run."""

import re
from collections import defaultdict
from collections.abc import Iterator

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number
from leaderboard.formats.problems import counted

_MODEL = re.compile(r"[:,]model(?:_deployment)?=([^,]*)")
# The main statistic is set by HELM's schema, not by the log. This one is the usual choice.
_MAIN = "exact_match"


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    spec = log.neighbour("run_spec.json") or {}
    run = spec.get("name") or log.path.parent.name
    log.subtask = _MODEL.sub("", run)
    model = spec.get("adapter_spec", {}).get("model") or next(iter(_MODEL.findall(run)), "")
    questions = {
        each["id"]: each["input"].get("text", "")
        for each in log.neighbour("instances.json") or ()
        if not each.get("perturbation")
    }
    # Each of a run's metrics writes its own record of an instance.
    trials, perturbed = defaultdict[tuple[str, int], list[Record]](list), 0
    for record in records:
        if record.get("perturbation"):
            perturbed += 1
        else:
            trials[record["instance_id"], record["train_trial_index"]] += record["stats"]
    if perturbed:
        log.note(f"left out {counted(perturbed, 'record')} of perturbed instances")
    log.has_main_grade = any(s["name"]["name"] == _MAIN for each in trials.values() for s in each)
    for (id_, trial), stats in trials.items():
        grades: dict[str, float | None] = {_MAIN: None} if log.has_main_grade else {}
        grades |= {s["name"]["name"]: number(s["mean"]) for s in stats if "mean" in s}
        context = stats[0]["name"] if stats else {}
        record = {"train_trial_index": trial, "sub_split": context.get("sub_split")}
        fields = {"split": context.get("split") or ""}
        yield LogSample((id_,), grades, record, questions.get(id_, ""), model, fields)


HARNESS = Harness(
    name="HELM",
    mark=b'"instance_id"',
    owns=lambda first: (
        first.keys() >= {"instance_id", "train_trial_index"}
        # display_predictions.json has the same keys, with its statistics in a map.
        and isinstance(first.get("stats"), list)
    ),
    read=_read,
    id_fields=("instance_id",),
    question="input",
    apart="split",
)
