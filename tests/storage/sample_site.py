"""A small simulated site with a little of everything, and the script that keeps it as a fixture.

When a release brings a new format, `python -m tests.storage.sample_site` adds that format's
database to tests/data, with a record of what it showed. Released ones are never rewritten.
"""

import json
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, select

from leaderboard.formats.sources import File
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.edit import correct_gold
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.boards.frozen import freeze_board
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.maintenance.backups import kept_tables
from leaderboard.services.organisers.actions import extend_phase, release_phase
from leaderboard.services.organisers.announcements import announce
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.edit import select_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.upgrades import known_formats
from tests.outside import ROOT

DATA = ROOT / "tests" / "data"
PASSWORD = "only for this sample"
BOARDS = {
    "practice": Address("sample", "moods", phase="practice"),
    "public": Address("sample", "moods", phase="evaluation", part="public"),
    "private": Address("sample", "moods", phase="evaluation", part="private"),
    "grades": Address("sample", "grades", phase="grading"),
}

_MOODS = ("glad", "sad", "naïve")
_ITEMS = 40
_BENCHMARK = """
name = "sample"
title = "A simulated site"
downloads = [{ file = "train.csv", phase = "practice" }]
pages = [{ title = "Rules", file = "rules.md" }]
fields = [{ name = "method" }]

[datasets.moods]
metrics = ["macro_f1", "accuracy"]
splits.train.gold = "train.csv"
splits.validation = { gold = "validation.csv", gold_access = "everyone" }
splits.test.gold = "test.csv"
baselines = [
    { name = "Word list", kind = "standard", predictions.test = "baseline.csv" },
    { name = "Goal", kind = "target", reported.test.macro_f1 = 0.8 },
]

[datasets.grades]
task = "regression"
splits.test.gold = "grades.csv"

[[phases]]
name = "practice"
split = "validation"
datasets = ["moods"]
opens = "2020-01-01 00:00 UTC"
feedback = "board"
counts = "all"

[[phases]]
name = "evaluation"
split = "test"
datasets = ["moods"]
opens = "2020-01-01 00:00 AoE"
quota = { total = 10, daily = 5 }
feedback = "own"
counts = "selected"

[[phases]]
name = "grading"
split = "test"
datasets = ["grades"]
opens = "2020-01-01 00:00 Europe/Berlin"
"""


def _table(name, values, parts=False):
    usage = [",Public", ",Private"] if parts else ["", ""]
    rows = [f"{name}{i},{value}{usage[i % 2]}\n" for i, value in enumerate(values)]
    return "".join(["id,label,Usage\n" if parts else "id,label\n", *rows]).encode()


def build_site(database, folder):
    """People, phases, runs, a correction and a job that still waits. Returns a member's token."""
    chance = random.Random(1)
    gold = {name: chance.choices(_MOODS, k=_ITEMS) for name in ("train", "validation", "test")}
    grades = [chance.randint(1, 6) for _ in range(_ITEMS)]

    def guess(split, skill):
        labels = [
            each if chance.random() < skill else chance.choice(_MOODS) for each in gold[split]
        ]
        return _table(split, labels)

    def submit(viewer, dataset, split, system, content, **run):
        upload = Upload(File("run.csv", content), system, split=split, **run)
        return admit_submission(database, viewer, Address("sample", dataset), upload)

    for split, labels in gold.items():
        (folder / f"{split}.csv").write_bytes(_table(split, labels, parts=split == "test"))
    (folder / "grades.csv").write_bytes(_table("essay", grades))
    (folder / "baseline.csv").write_bytes(guess("test", 0.4))
    (folder / "rules.md").write_text("One file for each system.", encoding="utf-8")
    (folder / "sample.toml").write_text(_BENCHMARK, encoding="utf-8")
    apply_plan(database, LOCAL_ADMIN, load_plan_file(folder / "sample.toml"))
    organiser, first, second = _enrol_people(database)

    for seed in (1, 2):
        run = {"seed": seed, "params": {"rate": 0.1}, "tags": ("small",), "note": "Simulated"}
        submit(first, "moods", "validation", "Network", guess("validation", 0.8), **run)
    submit(first, "moods", "test", "Network", guess("test", 0.6))
    chosen = submit(first, "moods", "test", "Network", guess("test", 0.8))
    submit(second, "moods", "test", "Rules", guess("test", 0.5), fields={"method": "A list"})
    marks = [round(grade + chance.gauss(0, 1), 2) for grade in grades]
    submit(second, "grades", "test", "Length", _table("essay", marks))
    complete_jobs(database)

    gold["test"][0] = next(mood for mood in _MOODS if mood != gold["test"][0])
    corrected = File("test.csv", _table("test", gold["test"], parts=True))
    test = Address("sample", "moods", split="test")
    correct_gold(database, organiser, test, corrected, "One label was wrong")
    complete_jobs(database)
    _organise(database, organiser, first, chosen.id)
    submit(second, "moods", "validation", "Waiting", guess("validation", 0.5))
    return create_token(database, first)


def _enrol_people(database):
    people = []
    for name, team in (("organiser", None), ("first", "Blue"), ("second", "Green")):
        people.append(create_user(database, name, PASSWORD if name == "first" else None))
        enrol_user(database, LOCAL_ADMIN, "sample", name, team, organiser=team is None)
    return people


def _organise(database, organiser, member, submission_id):
    select_submission(database, member, submission_id)
    extend_phase(
        database, organiser, "sample", "evaluation", "Green", extra_files=2, reason="Outage"
    )
    announce(database, organiser, "sample", "Green has two more files.")
    release_phase(database, organiser, "sample", "grading", "The marks are in")
    freeze_board(database, organiser, BOARDS["grades"], "final", "For the report")


def read_boards(database):
    return {name: read_board(database, LOCAL_ADMIN, address) for name, address in BOARDS.items()}


def count_rows(database):
    with database.read() as session:
        counts = ((table, select(func.count()).select_from(table)) for table in kept_tables())
        return {table.name: session.scalar(count) for table, count in counts}


def ranking(board):
    """What no later method may change: who stands where, with which scores."""
    return [
        [row["name"], row["team"], row["rank"], {m: s["value"] for m, s in row["scores"].items()}]
        for row in board["rows"]
    ]


def keep_as_fixture(folder):
    path = DATA / f"format-{known_formats()[-1]}.db"
    with Database.open(Settings(folder)) as database:
        record = {"token": build_site(database, folder), "rows": count_rows(database)}
        record["boards"] = {name: ranking(board) for name, board in read_boards(database).items()}
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "leaderboard.db")) as connection:
        # Most tables fill a fraction of a page, so small pages make a small file.
        connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute("PRAGMA page_size = 512")
        connection.execute("VACUUM INTO ?", [str(path)])
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    path.with_suffix(".json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keep_as_fixture(Path(scratch))
