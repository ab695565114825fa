"""The gold of a dataset's splits: the test set that is scored, corrections, and folds."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.design import Design
from leaderboard.formats.strings import batches
from leaderboard.formats.table import ColumnKey, NoColumnError
from leaderboard.inference.arrays import Integers, Items
from leaderboard.inference.blocks import Blocks, blocks_by_hash, blocks_by_position
from leaderboard.inference.resampling import draw_weights
from leaderboard.inference.subsets import subset_freedom
from leaderboard.metrics.base import BoundMetric, FunctionMetric, InfluenceMetric, MeanOfParts
from leaderboard.reading.gold import Gold, GoldFiles
from leaderboard.reading.labels import find_label, natural_order
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import objects, shared_objects
from leaderboard.tasks.base import Task
from leaderboard.tasks.registry import get_task

LACKS_ITEMS = "of the items, which a correction brought back"
_MOST_TRIED = 100  # Columns, each of which costs a reading.
_SPELT_AT_ONCE = 2**17
_PLAIN = {str, int, float, bool, type(None)}


@dataclass(frozen=True, eq=False)
class TestSet:
    """The items that a board scores, with their blocks and folds, and the metrics bound to them."""

    design: Design
    metrics: Mapping[str, BoundMetric]
    gold: Gold

    @property
    def task(self) -> Task:
        return get_task(self.design.task)

    @property
    def unit(self) -> str:
        """The word for what is resampled."""
        return self.task.unit if self.gold.groups is None else "group"

    @property
    def repeats(self) -> range:
        """Of the cross-validation; one without it."""
        return range(max(len(self.gold.folds), 1))

    @property
    def primary(self) -> BoundMetric:
        return self.metrics[self.design.primary]

    @property
    def direction(self) -> int:
        return 1 if self.primary.higher_is_better else -1

    @cached_property
    def seed(self) -> int:
        """Fixed by which items there are, and so by neither their order nor their gold values."""
        return len(self.gold) if self.gold.ids is None else int(self.gold.ids.hashes.sum())

    @cached_property
    def blocks(self) -> Blocks:
        units = self.gold.groups if self.gold.groups is not None else self.gold.ids
        if units is None:
            return blocks_by_position(len(self.gold), self.seed)
        return blocks_by_hash(units.hashes)

    @property
    def items_are_units(self) -> bool:
        return self.blocks.units == len(self.gold)

    @cached_property
    def folds(self) -> tuple[Blocks, ...]:
        """Each repeat's folds as blocks. Empty under leave-one-out, which is tested by item."""
        repeats = []
        for column in self.gold.folds:
            present, fold_of_item = np.unique(column.codes, return_inverse=True)
            if not 1 < len(present) < self.blocks.units:
                return ()
            repeats.append(Blocks(fold_of_item, len(present), len(present)))
        return tuple(repeats)

    @cached_property
    def bootstrap_weights(self) -> Integers:
        return draw_weights(self.blocks.count, self.design.resamples, self.seed)

    def subset_freedom(self, key: str) -> int:
        """0 unless this metric's error comes from subsets."""
        metric = self.metrics[key]
        first = metric.parts[0] if isinstance(metric, MeanOfParts) else metric
        return subset_freedom(self.blocks) if isinstance(first, FunctionMetric) else 0

    def support(self, metric: BoundMetric) -> int:
        """How many independent units a perfect or zero score rests on."""
        if isinstance(metric, InfluenceMetric) and metric.support:
            return max(min(metric.support(self.gold.values), self.blocks.units), 1)
        return self.blocks.units

    def take(self, items: Integers) -> "TestSet":
        return replace(self, gold=self.gold.take(items))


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


def read_gold_again(task_name: str, files: GoldFiles, options: ReadingOptions, known: str) -> Gold:
    """A stored gold, whose fingerprint is `known`.

    Today's readers may doubt its column, or choose another. The fingerprint tells which was taken.
    """

    def read(column: ColumnKey | None) -> Gold:
        return read_golds(task_name, {"": (files, replace(options, gold_column=column))})[""]

    if options.gold_column is not None or not known:
        return read(options.gold_column)
    width = _MOST_TRIED
    with suppress(InputError):
        gold = read(None)
        if fingerprint(gold) == known:
            return gold
        width = min(width, len(gold.layout.names))
    for position in range(1, width + 1):
        try:
            if fingerprint(gold := read(position)) == known:
                return gold
        except NoColumnError:
            break
        except InputError:
            continue
    return read(None)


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
        *([] if gold.annotations is None else [gold.annotations]),
    )


def describe_lack(count: int) -> str:
    return f"The file lacks {count:,} {LACKS_ITEMS}. Send one that covers every item."


def as_admitted(admitted: Gold, current: Gold) -> tuple[Gold, Integers]:
    """The current gold laid out as the older one that a file was written for.

    Also returns where each current item stands in it.
    """
    origins = item_origins(admitted, current)
    if lacking := int((origins < 0).sum()):
        raise InputError(describe_lack(lacking))
    if current.values.dtype == object:
        values = admitted.values.copy()
    else:
        values = np.repeat(current.values[:1], len(admitted), axis=0)
    values[origins] = current.values
    return replace(admitted, values=values, labels=current.labels), origins


def item_origins(old: Gold, new: Gold) -> Integers:
    """Where each of the new gold's items stands in the old one, or -1. Without ids, all or none."""
    if old.ids is not None and new.ids is not None:
        return new.ids.positions_in(old.ids)
    return np.arange(len(new)) if len(new) == len(old) else np.full(len(new), -1)


def repeat_index(gold: Gold, repeat: int | str | None) -> int:
    """Which fold column a file belongs to. People count repeats from 1."""
    repeats = len(gold.folds)
    if not repeats or (repeat is None and repeats == 1):
        return 0
    if not str(repeat).isdecimal() or not 1 <= int(str(repeat)) <= repeats:
        raise InputError(
            f"This split's cross-validation has repeats 1 to {repeats}. "
            "Say with `repeat` which of them the file belongs to."
        )
    return int(str(repeat)) - 1


def fold_items(gold: Gold, repeat: int, fold: int | str) -> Integers:
    if not gold.folds:
        raise InputError(
            f"The file is for fold {fold}, but this split has no folds. "
            "Leave the fold out, or give the split a `fold_column`."
        )
    column = gold.folds[repeat]
    if str(fold) not in column.names:
        raise InputError(
            f"This split has no fold {str(fold)!r}. {suggest(str(fold), column.names)}"
        )
    return np.flatnonzero(column.codes == column.names.index(str(fold)))


def expected_items(gold: Gold, repeat: int, fold: int | str | None) -> str:
    """For a refusal under cross-validation, where a file may merely be for other items."""
    if fold is None:
        return "It was read as predicting all folds. If it predicts one, say which with `fold`."
    of_repeat = f" of repeat {repeat + 1}" if len(gold.folds) > 1 else ""
    return f"It was read as predicting fold {fold}{of_repeat}, so the gold is only that fold's."


def digest(*values: object) -> str:
    """Of arrays, strings, numbers and tuples of them, the same on every machine."""
    hashed = hashlib.sha256()
    for piece in _pieces(values):
        hashed.update(piece)
    return hashed.hexdigest()


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        if value.dtype.kind in "iu" and value.size:
            # Whatever type they came in, equal integers get the same, and the smallest.
            value = value.astype(
                np.result_type(*map(np.min_scalar_type, (value.min(), value.max())))
            )
        yield f"{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, np.ndarray) and value.dtype.names:
        yield from _pieces([value[name] for name in value.dtype.names])
    elif isinstance(value, np.ndarray | tuple | list):
        yield b"("
        for batch in batches(len(value), _SPELT_AT_ONCE):
            yield "".join(_spelt_once(value[batch])).encode("latin-1")
        yield b")"
    else:
        yield ascii(value.item() if isinstance(value, np.generic) else value).encode() + b","


def _spelt_once(values: Items | Sequence[Any]) -> Iterable[str]:
    if not isinstance(values, np.ndarray) or values.dtype != object or values.ndim > 1:
        return _spelt(list(values))
    codes, distinct = shared_objects(values)
    return list(objects(_spelt(distinct))[codes])


def _spelt(values: list[Any]) -> Iterator[str]:
    """Each value's pieces, a character to a byte. All of one type and depth are spelt together."""
    kinds = set(map(type, values))
    if kinds <= _PLAIN:
        return (f"{value!a}," for value in values)
    if len(kinds) > 1:
        of_kind = {kind: _spelt([v for v in values if type(v) is kind]) for kind in kinds}
        return map(next, map(of_kind.__getitem__, map(type, values)))
    if not isinstance(values[0], tuple | list):
        return (b"".join(_pieces(value)).decode("latin-1") for value in values)
    # By identity, since 1, 1.0 and True are equal but spelt apart.
    ids = list(map(id, values))
    distinct = dict(zip(ids, values, strict=True))
    if set(map(type, chain.from_iterable(distinct.values()))) <= _PLAIN:
        texts = {key: _spelt_flat(each) for key, each in distinct.items()}
    else:
        inner = _spelt(list(chain.from_iterable(distinct.values())))
        texts = {key: f"({''.join(islice(inner, len(each)))})" for key, each in distinct.items()}
    return map(texts.__getitem__, ids)


def _spelt_flat(values: Sequence[Any]) -> str:
    if values and isinstance(values[0], str):
        with suppress(TypeError):  # Some are not texts.
            # Texts that need no escapes together need none alone.
            if ascii(whole := "".join(values)) == f"'{whole}'":
                return "('" + "','".join(values) + "',)"
    return "(" + ",".join([*map(ascii, values), ")"])
