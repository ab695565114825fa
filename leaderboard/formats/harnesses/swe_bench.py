"""The report that SWE-bench's run_evaluation writes at its end, as MODEL.RUN_ID.json."""

from collections.abc import Iterator

from leaderboard.formats.harnesses.base import Harness, Log, LogSample, Record

_UNGRADED = {
    "incomplete_ids": "were never submitted",
    "empty_patch_ids": "had an empty patch",
    "error_ids": "ended in an error",
}


def _read(log: Log, records: Iterator[Record]) -> Iterator[LogSample]:
    report = next(records)
    log.require_version("SWE-bench", report.get("schema_version", 2), (2,))
    lists = {key: set(ids) for key, ids in report.items() if key.endswith("_ids")}
    # Predictions count as submitted even for instances that the run was told to leave out.
    submitted, total = lists.pop("submitted_ids", set()), report["total_instances"]
    ids = set().union(*lists.values())
    ids |= submitted if len(ids) < total else set()
    if len(ids) != total:
        log.note(f"it lists {len(ids):,} instances, although it counts {total:,}")
    if causes := [f"{len(lists[key]):,} {why}" for key, why in _UNGRADED.items() if lists.get(key)]:
        log.note(f"of {len(ids):,} instances, {', '.join(causes)}; these count as unresolved")
    model = log.path.stem.rpartition(".")[0].replace("__", "/")
    for id_ in sorted(ids):
        grades = {"resolved": float(id_ in lists["resolved_ids"])}
        yield LogSample((id_,), grades, {"repo": id_.rpartition("-")[0]}, model=model)


HARNESS = Harness(
    name="SWE-bench",
    mark=b'_instances"',
    owns=lambda first: first.keys() >= {"total_instances", "resolved_ids"},
    read=_read,
    id_fields=("instance_id",),
)
