"""One zip for several datasets: whether a file is one, and which of its files is whose."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from leaderboard.errors import InputError
from leaderboard.formats.archives import real_names
from leaderboard.formats.folders import files_in, files_under, zip_files
from leaderboard.formats.problems import listed, quoted
from leaderboard.formats.sources import File

# A zip of many files is already how one dataset of these tasks is given its predictions.
_TAKE_FOLDERS = ("graded", "program")
_MOST_WRAPPERS = 8


@dataclass(frozen=True)
class Slot:
    """Where a dataset's predictions lie in a zip: at `file`, else under the dataset's name."""

    dataset: str
    task: str
    file: str | None

    @property
    def path(self) -> str:
        return self.file or f"{self.dataset}.*"


@dataclass(frozen=True)
class SortedZip:
    files: dict[str, File]  # By dataset, in the benchmark's order.
    unmatched: list[str]


def is_zip(file: File) -> bool:
    """Not by its bytes alone, which a workbook and an Inspect log share."""
    return file.name.lower().endswith(".zip") and file.data.startswith(b"PK")


def is_entry(file: File, slots: Sequence[Slot]) -> bool:
    """For a file sent to a benchmark, which otherwise is for the first dataset."""
    is_declared = any(slot.file for slot in slots)
    if not is_zip(file) or not (is_declared or slots[0].task not in _TAKE_FOLDERS):
        return False
    if is_declared and len(slots) > 1:
        return True
    found = _find(real_names(files_in(file)), slots)
    return any(len(held) >= (1 if is_declared else 2) for held in found.values())


def sort_zip(file: File, slots: Sequence[Slot]) -> SortedZip:
    expected = f"Name its files as the benchmark does: {listed(slot.path for slot in slots)}."
    if not is_zip(file):
        raise InputError(f"{file.name} is no zip. Zip it, or submit it to its own dataset.")
    members = files_in(file)
    names = real_names(members)
    found = _find(names, slots)
    if not found:
        holds = f"it holds {listed(names)}" if names else "it is empty"
        raise InputError(
            f"{file.name} has no dataset's file: {holds}. {expected} "
            "A zip that is one dataset's predictions goes to that dataset."
        )
    wrapper = min(found, key=len)
    if others := [each for each in found if not each.startswith(wrapper)]:
        raise InputError(
            f"{file.name} has predictions both in {quoted(wrapper)} and in {listed(others)}. "
            "Zip only one of these folders."
        )
    files, taken = {}, set[str]()
    for dataset in (slot.dataset for slot in slots if slot.dataset in found[wrapper]):
        path, *rivals = found[wrapper][dataset]
        if rivals:
            raise InputError(
                f"{file.name} has {listed([path, *rivals])} for {dataset}. Keep one of them."
            )
        own = found[wrapper][dataset][path]
        files[dataset] = _as_file(wrapper, path, {name: members[name] for name in own})
        taken.update(own)
    return SortedZip(files, [name for name in names if name not in taken])


def _find(names: list[str], slots: Sequence[Slot]) -> dict[str, dict[str, dict[str, list[str]]]]:
    """By wrapping folder, dataset, and the file or folder that is its: the members in that."""
    by_path = {slot.file: slot.dataset for slot in slots if slot.file}
    by_name = {slot.dataset for slot in slots if not slot.file}
    deepest = max((path.count("/") + 1 for path in by_path), default=1)
    found: dict[str, dict[str, dict[str, list[str]]]] = {}
    for name in names:
        steps = name.split("/")
        for start in range(min(len(steps), _MOST_WRAPPERS + 1)):
            for end in range(start + 1, min(start + deepest, len(steps)) + 1):
                path = "/".join(steps[start:end])
                stem = PurePosixPath(path.removesuffix(".gz")).stem if end == len(steps) else path
                is_named = end == start + 1 and stem in by_name
                if dataset := by_path.get(path) or (stem if is_named else None):
                    held = found.setdefault("".join(f"{s}/" for s in steps[:start]), {})
                    held.setdefault(dataset, defaultdict(list))[path].append(name)
    return found


def _as_file(wrapper: str, path: str, members: Mapping[str, bytes]) -> File:
    """A folder becomes a zip of its own, as logs and a scoring program's files are sent."""
    if wrapper + path in members:
        return File(path, members[wrapper + path])
    return zip_files(f"{path}.zip", files_under(members, wrapper + path))
