"""One labelled table to seeded splits and folds, with strata in proportion and groups whole."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.names import name_key
from leaderboard.formats.problems import counted
from leaderboard.formats.sources import File
from leaderboard.formats.strings import Ids, Strings
from leaderboard.formats.table import Expectation
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.reading.gold import Categories, Gold, GoldFiles, GoldReader
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.values import NUMBERS
from leaderboard.splitting.report import describe_splits
from leaderboard.tasks.registry import get_task

_NUMERIC_STRATA = 10
# The tasks that have one row for each item, and what its gold value is.
_EXPECTATIONS = {
    "classification": Expectation("label"),
    "scoring": Expectation("label"),
    "multilabel": Expectation("labels"),
    "regression": NUMBERS,
}


@dataclass(frozen=True)
class SplitRecipe:
    """`validation` and `test` are shares. The rest is for training, or is cut into `folds`."""

    validation: float = 0.0
    test: float = 0.0
    folds: int | Literal["loo"] | None = None
    repeats: int = 1
    seed: int = 0
    stratify: bool = True

    def __post_init__(self) -> None:
        if not (min(self.validation, self.test) >= 0 and self.validation + self.test < 1):
            raise InputError(
                "The validation and test shares must leave some items over. Write 20% as 0.2."
            )
        if self.folds is None and len(self.shares) == 1:
            raise InputError("There is nothing to split off. Give --test, --validation or --folds.")
        if self.repeats > 1 and not isinstance(self.folds, int):
            raise InputError(
                "--repeats goes with a number of --folds; leave-one-out has no other order."
            )

    @property
    def shares(self) -> dict[str, float]:
        rest = "train" if self.folds is None else "cross-validation"
        shares = {
            rest: 1 - self.validation - self.test,
            "validation": self.validation,
            "test": self.test,
        }
        return {name: share for name, share in shares.items() if share}


@dataclass(frozen=True)
class Part:
    rows: Integers  # Of the table that was split, in its order.
    gold: Gold  # With the new folds.


@dataclass(frozen=True)
class SplitFiles:
    files: list[File]
    report: list[str]
    notices: tuple[str, ...]


def split_file(file: File, task: str, options: ReadingOptions, recipe: SplitRecipe) -> SplitFiles:
    """Each split's gold file has every column of the table, with ids and folds."""
    gold = get_task(task).read_gold(GoldFiles(file), options)
    columns = _named_columns(GoldReader.open(GoldFiles(file), options, _EXPECTATIONS[task]))
    if len(columns[0][1]) != len(gold):
        raise InputError(
            f"{file.name}: cannot tell whether its first line is a header. Give it one."
        )
    parts = split_gold(gold, recipe)
    return SplitFiles(
        [_write(name, part, columns, number=gold.ids is None) for name, part in parts.items()],
        describe_splits(task, {name: part.gold for name, part in parts.items()}),
        gold.notices,
    )


def split_gold(gold: Gold, recipe: SplitRecipe) -> dict[str, Part]:
    """Items without ids are known by their row numbers, from 1."""
    if gold.ids is None:
        gold = replace(gold, ids=Ids.of(str(row) for row in range(1, len(gold) + 1)))
    places = _deal(gold, np.array(list(recipe.shares.values())), recipe, "splits")
    parts = {}
    for place, name in enumerate(recipe.shares):
        rows = np.flatnonzero(places == place)
        own = gold.take(rows)
        parts[name] = Part(rows, replace(own, folds=_folds(own, recipe) if place == 0 else ()))
    return parts


def _folds(gold: Gold, recipe: SplitRecipe) -> tuple[Categories, ...]:
    if recipe.folds is None:
        return ()
    codes, units = _units(gold)
    if recipe.folds == "loo":
        count, repeats = len(units), [codes]
        _check_enough(gold, count, 2, "folds")
    else:
        count = recipe.folds
        _check_enough(gold, len(units), count, "folds")
        shares = np.full(count, 1 / count)
        repeats = [
            _deal(gold, shares, recipe, f"folds {repeat}") for repeat in range(recipe.repeats)
        ]
    names = tuple(str(fold) for fold in range(1, count + 1))
    return tuple(Categories(folds, names) for folds in repeats)


def _deal(gold: Gold, shares: Floats, recipe: SplitRecipe, occasion: str) -> Integers:
    codes, units = _units(gold)
    _check_enough(gold, len(units), len(shares), "splits")
    strata = _strata(gold) if recipe.stratify else np.zeros(len(gold), np.intp)
    lots = _draw_lots(units, f"{recipe.seed}/{occasion}")
    if gold.groups is None:
        return _deal_items(strata, lots, shares)
    return _deal_groups(strata, codes, lots, shares)


def _draw_lots(names: Strings, occasion: str) -> Floats:
    """A number in [0, 1) per name.

    Hashes stand in for a generator, so that a split depends neither on the order of the rows nor
    on NumPy's release.
    """
    hashes = Strings.of(f"{occasion}/{name}" for name in names).hashes
    return np.asarray((hashes >> np.uint64(11)) / 2.0**53)


def _deal_items(strata: Integers, lots: Floats, shares: Floats) -> Integers:
    """Each item's part. Through stratum after stratum, parts take turns by their shares."""
    sizes = _apportion(len(strata), shares)
    turns = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    takers = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(turns, kind="stable")]
    parts = np.empty(len(strata), np.intp)
    parts[np.lexsort((lots, strata))] = takers
    return parts


def _apportion(total: int, shares: Floats) -> Integers:
    """Whole sizes by largest remainders, none of them 0."""
    sizes: Integers = np.maximum(np.floor(total * shares + 1e-9), 1).astype(np.intp)
    while missing := total - sizes.sum():
        shortfall = total * shares - sizes
        part = (
            shortfall.argmax() if missing > 0 else np.where(sizes > 1, shortfall, np.inf).argmin()
        )
        sizes[part] += np.sign(missing)
    return sizes


def _deal_groups(strata: Integers, groups: Integers, lots: Floats, shares: Floats) -> Integers:
    """Each item's part, given one lot per group. A group goes where it upsets the balance least."""
    stratum_sizes, group_sizes = np.bincount(strata), np.bincount(groups)
    members = np.split(strata[np.argsort(groups, kind="stable")], np.cumsum(group_sizes)[:-1])
    filled = np.zeros((len(shares), len(stratum_sizes)))
    empty = np.ones(len(shares), dtype=bool)
    parts = np.empty(len(group_sizes), np.intp)
    # Small groups tend to come last, where they can even things out. Sorting by size alone would
    # give every seed the same split.
    for left, group in zip(range(len(parts), 0, -1), np.argsort(-group_sizes * lots), strict=True):
        held, counts = np.unique(members[group], return_counts=True)
        # The rise in the chi-square distance between the parts' contents and their shares.
        cost = ((2 * filled[:, held] + counts) * counts / stratum_sizes[held]).sum(axis=1) / shares
        if left == empty.sum():
            cost[~empty] = np.inf
        parts[group] = part = cost.argmin()
        filled[part, held] += counts
        empty[part] = False
    return parts[groups]


def _units(gold: Gold) -> tuple[Integers, Ids]:
    """What is dealt out whole: each item's unit, and the units' names."""
    assert gold.ids is not None
    if gold.groups is None:
        return np.arange(len(gold)), gold.ids
    codes, names = gold.groups.factorise()
    return codes, Ids.of(names)


def _strata(gold: Gold) -> Integers:
    """Labels or sets of labels; for numbers, their deciles."""
    values = gold.values
    if not gold.labels:
        edges = np.quantile(values, np.linspace(0, 1, _NUMERIC_STRATA + 1)[1:-1])
        # A value that fills several deciles, such as a frequent 0, is a stratum of its own.
        values = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    _, strata = np.unique(values, axis=0 if values.ndim > 1 else None, return_inverse=True)
    return strata.ravel()


def _check_enough(gold: Gold, units: int, needed: int, what: str) -> None:
    if units < needed:
        there = counted(units, "item" if gold.groups is None else "group")
        raise InputError(f"{gold.name}: {there} cannot fill {needed} {what}. Ask for fewer.")


def _named_columns(reader: GoldReader) -> list[tuple[str, Strings]]:
    table = reader.table
    if table.header is not None:
        return list(zip(table.header, table.columns, strict=True))
    values = reader.cells().strings

    def name(position: int, cells: Strings) -> str:
        if reader.ids is not None and cells.equals(reader.ids).all():
            return "id"
        return "label" if cells is values else f"column_{position}"

    return [(name(position, cells), cells) for position, cells in enumerate(table.columns, 1)]


def _write(split: str, part: Part, columns: list[tuple[str, Strings]], number: bool) -> File:
    added: dict[str, Iterable[object]] = {"id": part.rows + 1} if number else {}
    for repeat, folds in enumerate(part.gold.folds, 1):
        added["fold" if len(part.gold.folds) == 1 else f"fold_{repeat}"] = folds.codes + 1
    for name, _ in columns:
        if name_key(name) in map(name_key, added):
            raise InputError(
                f"{part.gold.name} already has a column {name!r}. Rename or remove it."
            )
    # New columns come last, so that positions such as --gold-column 2 still hold.
    cells = [*(cells.take(part.rows) for _, cells in columns), *added.values()]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(name for name, _ in columns), *added])
    writer.writerows(zip(*cells, strict=True))
    return File(f"{split}.csv", text.getvalue().encode())
