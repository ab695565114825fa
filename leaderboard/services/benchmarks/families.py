"""Datasets that are written once for many (`for_each`), and patterns that name many at once."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from leaderboard.errors import InputError, suggest

_MOST_DATASETS = 1000


def expand_families(tables: Any) -> Any:
    """Each table with `for_each` as its datasets. A plain table of the same name overrides keys."""
    if not isinstance(tables, dict):
        return tables
    families = {n: t for n, t in tables.items() if isinstance(t, dict) and "for_each" in t}
    plain = {name: table for name, table in tables.items() if name not in families}
    expanded: dict[str, Any] = {}
    made_by: dict[str, str] = {}
    for written, table in tables.items():
        if written not in families:
            expanded.setdefault(written, table)
            continue
        keys = {key: value for key, value in table.items() if key != "for_each"}
        for values in _combinations(written, table["for_each"], _MOST_DATASETS - len(expanded)):
            name = _fill(written, values)
            if name in made_by:
                by = " and ".join(dict.fromkeys([made_by[name], written]))
                raise ValueError(f"the dataset {name} is made twice, by {by}. List it once.")
            made_by[name] = written
            expanded[name] = _fill(_override(keys, plain.get(name, {})), values)
    return expanded


def _combinations(name: str, for_each: Any, room: int) -> list[dict[str, str]]:
    lists = list(for_each.values()) if isinstance(for_each, dict) else []
    if not lists or not all(
        isinstance(each, list) and each and all(type(value) in (str, int) for value in each)
        for each in lists
    ):
        raise ValueError(f'for_each of {name} needs lists of names, as in {{ lang = ["eng"] }}.')
    for key in for_each:
        if f"{{{key}}}" not in name:
            raise ValueError(f"the datasets of {name} would share a name. Put {{{key}}} in it.")
    if math.prod(map(len, lists)) > room:
        raise ValueError(f"{name} makes more than {_MOST_DATASETS:,} datasets in all. List fewer.")
    return [dict(zip(for_each, map(str, values), strict=True)) for values in product(*lists)]


def _fill(written: Any, values: Mapping[str, str]) -> Any:
    """Other braces stay, as those of a description's mathematics must."""
    if isinstance(written, dict):
        return {key: _fill(value, values) for key, value in written.items()}
    if isinstance(written, list):
        return [_fill(each, values) for each in written]
    if isinstance(written, str):
        return re.sub(r"\{([^{}]+)\}", lambda found: values.get(found[1], found[0]), written)
    return written


def _override(usual: Any, own: Any) -> Any:
    if not (isinstance(usual, dict) and isinstance(own, dict)):
        return own
    return usual | {key: _override(usual.get(key), value) for key, value in own.items()}


def select_datasets(patterns: Iterable[str], known: Collection[str]) -> list[str]:
    """Each once. A pattern is a name, in which `*` stands for any characters."""
    chosen = []
    for pattern in patterns:
        found = [name for name in known if fnmatchcase(name, pattern)]
        if not found:
            raise InputError(f"there is no dataset {pattern!r}. {suggest(pattern, known)}")
        chosen += found
    return list(dict.fromkeys(chosen))
