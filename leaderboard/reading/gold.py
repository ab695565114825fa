"""A split's items with their gold values, as every task holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from leaderboard.formats.ids import Ids
from leaderboard.formats.sources import Source
from leaderboard.inference.arrays import Hashes, Integers, Items


@dataclass(frozen=True)
class GoldFiles:
    gold: Source
    inputs: Source | None = None
    references: tuple[Source, ...] = ()


@dataclass(frozen=True, eq=False)
class Categories:
    """A column with few distinct values: a code per item into `names`, in natural order."""

    codes: Integers
    names: tuple[str, ...]

    def take(self, items: Integers) -> "Categories":
        return Categories(self.codes[items], self.names)


@dataclass(frozen=True, eq=False)
class RowKeys:
    """Columns that together tell apart the rows of a gold without ids, and a hash per row."""

    names: tuple[str, ...]
    hashes: Hashes

    def take(self, items: Integers) -> "RowKeys":
        return RowKeys(self.names, self.hashes[items])


@dataclass(frozen=True, eq=False)
class Gold:
    """`values` is the task's own; where it holds label codes, they index `labels`."""

    name: str
    values: Items
    ids: Ids | None = None
    labels: tuple[str, ...] = ()
    groups: Ids | None = None
    folds: tuple[Categories, ...] = ()  # One per repeat.
    slices: Mapping[str, Categories] = field(default_factory=dict)
    parts: Categories | None = None  # From a Usage column: "public", "private" or "ignored".
    texts: Items | None = None  # Each item's input, where the files give it.
    notices: tuple[str, ...] = ()
    keys: RowKeys | None = None

    def __len__(self) -> int:
        return len(self.values)

    def item_name(self, item: int) -> str:
        return self.ids[item] if self.ids is not None else str(item + 1)

    def take(self, items: Integers) -> "Gold":
        return replace(
            self,
            values=self.values[items],
            ids=None if self.ids is None else self.ids.take(items),
            groups=None if self.groups is None else self.groups.take(items),
            folds=tuple(repeat.take(items) for repeat in self.folds),
            slices={name: column.take(items) for name, column in self.slices.items()},
            parts=None if self.parts is None else self.parts.take(items),
            texts=None if self.texts is None else self.texts[items],
            keys=None if self.keys is None else self.keys.take(items),
        )
