"""A benchmark that is being set up by form: its first document, and how its gold is read."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass

from leaderboard.errors import ConflictError, InputError
from leaderboard.formats.folders import unzip
from leaderboard.formats.sources import File
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import OPTIONS, ReadingOptions
from leaderboard.services.benchmarks.document import Document, Keys
from leaderboard.services.benchmarks.load import USUAL_NAME, Archive
from leaderboard.services.core.access import Viewer, find_benchmark, require_admin
from leaderboard.services.core.names import check_name
from leaderboard.services.core.phases import write_time
from leaderboard.services.submissions.held import held_file, hold_file
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.tasks.base import Task
from leaderboard.tasks.registry import get_task

_ITEMS_SHOWN = 5
_PHASES = {"dev": {"name": "practice", "feedback": "board"}, "test": {"name": "evaluation"}}


@dataclass(frozen=True)
class GoldSample:
    split: str
    file: str
    size: int
    has_ids: bool
    first: list[tuple[str, str]]  # An item's name and its gold value.
    distribution: dict[str, int]
    notices: tuple[str, ...]


def start_document(
    database: Database, viewer: Viewer, name: str, task: str, golds: Mapping[str, File]
) -> Document:
    """One dataset, with a phase for each of the splits "dev" and "test" that has gold."""
    require_admin(viewer)
    with database.read() as session:
        if find_benchmark(session, check_name(name)):
            raise ConflictError(f"There is a benchmark {name} already. Choose another name.")
    document = Document({"name": name, "sign_up": "open"})
    splits = {split: {"gold": document.attach(split, file)} for split, file in golds.items()}
    document.keys["datasets"] = {name: {"task": get_task(task).name, "splits": splits}}
    opens = write_time(now())
    document.keys["phases"] = [_PHASES[each] | {"split": each, "opens": opens} for each in splits]
    return document


def hold_document(database: Database, viewer: Viewer, document: Document) -> str:
    task_of(document)
    return hold_file(database, viewer, document.zipped())


def held_document(database: Database, viewer: Viewer, ticket: str) -> Document:
    require_admin(viewer)
    files = unzip(held_file(database, viewer, ticket))
    if USUAL_NAME not in files:
        raise InputError("This address is not that of a competition being set up. Start again.")
    return Document(tomllib.loads(files.pop(USUAL_NAME).decode()), files)


def task_of(document: Document) -> Task:
    return get_task(_dataset(document).get("task", "classification"))


def sample_golds(document: Document) -> list[GoldSample]:
    dataset, task, samples = _dataset(document), task_of(document), []
    options = ReadingOptions.from_keywords(**{key: dataset.get(key) for key in OPTIONS})
    for name, split in dataset["splits"].items():
        file = Archive(document.files).read(split["gold"])
        gold = task.read_gold(GoldFiles(file), options)
        items = range(min(len(gold), _ITEMS_SHOWN))
        first = [(gold.item_name(item), task.show_gold(gold, item)) for item in items]
        has_ids, counts = gold.ids is not None, task.distribution(gold)
        samples.append(GoldSample(name, file.name, len(gold), has_ids, first, counts, gold.notices))
    return samples


def _dataset(document: Document) -> Keys:
    dataset: Keys = document.keys["datasets"][document.keys["name"]]
    return dataset
