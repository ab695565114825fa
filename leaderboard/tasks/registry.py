"""The tasks by name. A task's module is imported when the task is first used."""

from importlib import import_module

from leaderboard.errors import InputError, suggest
from leaderboard.tasks.base import Task

TASKS = {
    "classification": "leaderboard.tasks.classification",
    "multilabel": "leaderboard.tasks.multilabel",
    "scoring": "leaderboard.tasks.scoring",
    "probabilities": "leaderboard.tasks.probabilities",
    "regression": "leaderboard.tasks.regression",
    "tagging": "leaderboard.tasks.sequences.tagging",
    "spans": "leaderboard.tasks.sequences.spans",
    "parsing": "leaderboard.tasks.parsing",
    "ranking": "leaderboard.tasks.ranking",
    "generation": "leaderboard.tasks.generation",
    "graded": "leaderboard.tasks.graded",
    "records": "leaderboard.tasks.records",
}
# The task of a dataset with a scoring program. It reads nothing itself, so it is not listed.
PROGRAM = "program"


def get_task(name: str) -> Task:
    modules = TASKS | {PROGRAM: "leaderboard.tasks.program"}
    if name not in modules:
        raise InputError(f"There is no task {name!r}. {suggest(name, TASKS)}")
    task: Task = import_module(modules[name]).TASK
    return task
