"""The gold of a dataset's splits: one label set, a fingerprint each, and corrections."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from leaderboard.errors import InputError
from leaderboard.evaluation.digests import digest
from leaderboard.formats.options import ReadingOptions
from leaderboard.inference.arrays import Integers
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import find_label, natural_order
from leaderboard.tasks.registry import get_task


def read_golds(
    task_name: str, splits: Mapping[str, tuple[GoldFiles, ReadingOptions]]
) -> dict[str, Gold]:
    """Read every split, with the labels of all of them as each one's label set."""
    task = get_task(task_name)
    golds = {name: task.read_gold(files, options) for name, (files, options) in splits.items()}
    labels: tuple[str, ...] = ()
    for gold in golds.values():
        known = set(labels)
        labels += tuple(
            label
            for label in gold.labels
            if label not in known and find_label(label, labels) is None
        )
    if any(len(gold.labels) < len(labels) for gold in golds.values()):
        labels = natural_order(labels)  # Otherwise a file's own order of label columns stays.
    for name, (files, options) in splits.items():
        if not options.labels and golds[name].labels != labels:
            golds[name] = task.read_gold(files, replace(options, labels=labels))
    return golds


def fingerprint(gold: Gold) -> str:
    """Of the content, so that saving a file again, or sorting rows with ids, changes nothing."""
    if gold.ids is not None:
        gold = gold.take(np.argsort(gold.ids.hashes))
    columns = [*gold.folds, *([gold.parts] if gold.parts else [])]
    return digest(
        gold.labels,
        gold.values,
        [None if ids is None else ids.hashes for ids in (gold.ids, gold.groups)],
        [(column.names, column.codes) for column in columns],
    )


def check_correction(task_name: str, old: Gold, new: Gold) -> tuple[int, int]:
    """How many items a correction relabels and drops. It may not add any."""
    show, origins = get_task(task_name).show_gold, _origins(old, new)
    relabelled = sum(show(new, item) != show(old, int(origins[item])) for item in range(len(new)))
    return relabelled, len(old) - len(new)


def as_admitted(admitted: Gold, current: Gold) -> tuple[Gold, Integers]:
    """The current gold laid out as the older one that a file was written for.

    Also returns where each current item stands in it.
    """
    origins = _origins(admitted, current)
    if current.values.dtype == object:
        values = admitted.values.copy()
    else:
        values = np.repeat(current.values[:1], len(admitted), axis=0)
    values[origins] = current.values
    return replace(admitted, values=values, labels=current.labels), origins


def _origins(old: Gold, new: Gold) -> Integers:
    if old.ids is None or new.ids is None:
        if len(old) != len(new):
            raise InputError(
                f"{new.name} has {len(new):,} items and the split has {len(old):,}. Without ids in "
                "both, a correction can only relabel. Keep every line, or add a new split."
            )
        return np.arange(len(new))
    origins = new.ids.positions_in(old.ids)
    if len(added := np.flatnonzero(origins < 0)):
        raise InputError(
            f"{new.name} adds {len(added):,} to the split's items, "
            f"first {new.ids[int(added[0])]!r}, "
            "which earlier submissions do not cover. A correction may relabel or drop items; "
            "for more items, add a new split."
        )
    return origins
