"""The files that lm-evaluation-harness writes with --log_samples."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record, number
from leaderboard.formats.problems import listed

_FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl?")
_NOT_METRICS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"),
    *("doc_hash", "prompt_hash", "target_hash"),
}
# An item's `perplexity` is its log-likelihood, and `bypass` stands in under --predict_only.
_NOT_MEANS = ("perplexity", "bypass")


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    named = _FILE_NAME.match(log.path.name)
    log.subtask = named[1] if named else log.path.stem
    results = (log.neighbour(f"results_{named[2]}.json") if named else None) or {}
    folder = log.path.parent.name
    model = results.get("model_name") or (folder.replace("__", "/") if "__" in folder else "")
    seen, left_out = Counter[object](), dict[str, None]()
    for record in records:
        grades = {}
        for name in record.get("metrics") or [key for key in record if key not in _NOT_METRICS]:
            if name in _NOT_MEANS or isinstance(record[name], list | dict | str):
                left_out[name] = None
            else:
                grades[name] = number(record[name])
        id_ = record["doc_id"]
        seen[id_] += 1
        # Before filters were logged by name, each repeated all the documents.
        fields = {"filter": record.get("filter") or str(seen[id_])}
        yield LogSample(
            (id_,), grades, record, record.get("doc_hash") or _hash(record), model, fields
        )
    if left_out:
        log.note(f"left out {listed(left_out)}, which the harness does not average over items")
    planned = results.get("n-samples", {}).get(log.subtask, {}).get("effective", 0)
    if len(seen) < planned:
        log.note(f"the log is unfinished: it has {len(seen):,} of the run's {planned:,} items")


def _hash(record: Record) -> str:
    """What later versions log as `doc_hash`."""
    text = json.dumps(record["doc"], indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


HARNESS = Harness(
    name="lm-evaluation-harness",
    mark=b'"doc_id"',
    owns=lambda first: (
        "doc_id" in first and ("doc_hash" in first or first.keys() >= {"doc", "filtered_resps"})
    ),
    read=_read,
    id_fields=("doc_id",),
    question="doc_hash",
    grading="filter",
)
