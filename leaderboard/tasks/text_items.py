"""What the tasks on sentences, segments and queries share: their gold, and matching it."""

from collections.abc import Sequence
from dataclasses import replace

from leaderboard.errors import InputError
from leaderboard.formats.entries import Entries, Entry
from leaderboard.formats.names import find_key
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.sources import Values
from leaderboard.formats.strings import Ids, OptionalIds, Strings
from leaderboard.formats.table import Column
from leaderboard.reading.gold import Categories, Gold, GoldFiles, categories, read_parts
from leaderboard.reading.labels import natural_order
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.order import check_distinct, match_ids
from leaderboard.reading.values import objects

LABEL_OPTIONS = ("labels", "positive", "threshold", "unknown_labels")


def refuse_options(task: str, options: ReadingOptions, *names: str) -> None:
    """An option that was silently ignored would leave its user trusting another score."""
    unset = ReadingOptions()
    for name in names:
        if getattr(options, name) != getattr(unset, name):
            raise InputError(f"The option {name} does not apply to the task {task}. Leave it out.")


def refuse_references(task: str, files: GoldFiles) -> None:
    if files.references:
        raise InputError(f"Further references are for generation, not {task}. Leave them out.")


def make_gold(
    entries: Entries,
    files: GoldFiles,
    options: ReadingOptions,
    texts: Sequence[str] | None = None,
    labels: tuple[str, ...] = (),
) -> Gold:
    """The entries' values, with the ids, groups, folds, slices and parts that their fields give."""
    problems = Problems(entries.name)
    ids = _gold_ids(entries, files, options, problems)

    def filled(column: Column, option: str) -> list[str]:
        return _cells(entries, entries.key(column, option), problems, required=True)

    groups = (
        None if options.group_column is None else filled(options.group_column, "--group-column")
    )
    folds = [filled(column, "--fold-column") for column in options.fold_column]
    slice_keys = [entries.key(column, "--slice-column") for column in options.slice_column]
    slices = {key: _cells(entries, key, problems, required=False) for key in slice_keys}
    parts = _parts(entries, problems)
    problems.refuse_if_any()
    return Gold(
        entries.name,
        objects(entry.value for entry in entries.entries),
        ids,
        labels,
        None if groups is None else Ids.of(groups),
        tuple(categories(Strings.of(cells)) for cells in folds),
        {key: categories(Strings.of(cells)) for key, cells in slices.items()},
        parts,
        objects(texts) if texts and any(texts) else None,
        tuple(entries.notices),
    )


def _gold_ids(
    entries: Entries, files: GoldFiles, options: ReadingOptions, problems: Problems
) -> Ids | None:
    if not entries.has_ids:
        return None
    is_numbered = isinstance(files.gold, Values) and files.gold.numbered
    ids = (OptionalIds if is_numbered else Ids).of(entry.id or "" for entry in entries.entries)
    if (options.by_line or is_numbered) and len(ids.repeats()):
        return None
    check_distinct(ids, lambda row: entries.entries[row].place, problems)
    return ids


def _cells(entries: Entries, key: str, problems: Problems, *, required: bool) -> list[str]:
    cells = []
    for entry in entries.entries:
        cell = entry.fields.get(key)
        if isinstance(cell, list | dict):
            remedy = "Name a column that has one value for each item."
            problems.add(entry.place, f"{quoted(key)} has several values here.", remedy)
        elif required and cell in (None, ""):
            problems.add(entry.place, f"{quoted(key)} is missing.", "Give it for every item.")
        cells.append("" if cell is None else str(cell).strip())
    return cells


def _parts(entries: Entries, problems: Problems) -> Categories | None:
    key = find_key(entries.field_names(), ["usage"])
    if key is None:
        return None
    cells = Strings.of(str(entry.fields.get(key, "")) for entry in entries.entries)
    return read_parts(cells, lambda row: entries.entries[row].place, problems)


def in_gold_order(
    entries: Entries, gold: Gold, options: ReadingOptions, unit: str, *, verified: bool = False
) -> Entries:
    """One entry per gold item. `verified` says that the caller will check the order by content."""
    if entries.has_ids and gold.ids is not None and not options.by_line:
        problems = Problems(entries.name)
        ids = Ids.of(entry.id or "" for entry in entries.entries)
        rows = match_ids(ids, gold.ids, lambda row: entries.entries[row].place, problems)
        problems.refuse_if_any()
        return replace(entries, entries=[entries.entries[row] for row in rows])
    if not (options.by_line or verified):
        _check_position_is_safe(entries, gold)
    if len(entries.entries) != len(gold):
        raise InputError(
            f"{entries.name}: {counted(len(entries.entries), unit)}, but {gold.name} has "
            f"{len(gold):,}. Give one for each, in the same order, even where it is empty."
        )
    return entries


def _check_position_is_safe(entries: Entries, gold: Gold) -> None:
    if gold.ids is not None and not isinstance(gold.ids, OptionalIds):
        raise InputError(
            f"{entries.name}: the items have no ids, but those of {gold.name} do. Add the ids, "
            "or match by position with --by-line."
        )
    if entries.has_ids:
        if _is_out_of_order(entries.entries):
            raise InputError(
                f"{entries.name}: the ids are out of order, and {gold.name} has none to match "
                "them with. Sort the items, or take them as they stand with --by-line."
            )
        entries.note(f"matched by position, since {gold.name} has no ids")


def _is_out_of_order(entries: Sequence[Entry]) -> bool:
    """Whether the ids are numbers, perhaps after one prefix as in fairseq's H-7, and unsorted."""
    ids = tuple(entry.id or "" for entry in entries)
    prefixes = {id_.rstrip("0123456789") for id_ in ids}
    return len(prefixes) == 1 and natural_order(ids) != ids


def with_sentence_ids(entries: Entries) -> Entries:
    """Take ids from `# sent_id` comments, unless some are missing or repeated."""
    ids = [entry.fields.get("sent_id") for entry in entries.entries]
    if entries.has_ids or not all(isinstance(id_, str) and id_ for id_ in ids):
        return entries
    named = [entry._replace(id=id_) for entry, id_ in zip(entries.entries, ids, strict=True)]
    return replace(entries, entries=named) if len(set(ids)) == len(ids) else entries
