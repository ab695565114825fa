"""A small simulated competition: its files, its people, and ways to act in it."""

import io
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN, Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database
from tests.people import member_of, organiser_of

ITEMS = 100
EVALUATION = Address("cup", "reviews", "test", "evaluation")
BENCHMARK_FILE = """
name = "cup"
title = "Review cup (simulated)"
description = "Tell **good** reviews from bad."
terms = "One team a person."

[datasets.reviews]
metrics = ["accuracy"]

[datasets.reviews.splits]
validation = {{ gold = "validation.csv", gold_access = "members" }}
test = {{ gold = "test.csv", inputs = "texts.csv" }}

[[datasets.reviews.baselines]]
name = "Word list"
predictions = {{ validation = "words-validation.csv", test = "words-test.csv" }}

[[phases]]
name = "practice"
split = "validation"
opens = "2020-01-01 00:00 UTC"
closes = "{opens}"
feedback = "board"

[[phases]]
name = "evaluation"
split = "test"
opens = "{opens}"
closes = "{closes}"
quota = {{ total = 2, daily = 5 }}
feedback = "none"
counts = "selected"

[[downloads]]
file = "sample.csv"
access = "everyone"
"""


def in_days(days):
    return f"{datetime.now(UTC) + timedelta(days=days):%Y-%m-%d %H:%M} UTC"


def labels(split="test", wrong=()):
    """A split's gold as a CSV file, with the other label on the items in `wrong`."""
    rows = [f"{split}{n},{('bad', 'good')[(n % 2) ^ (n in wrong)]}\n" for n in range(ITEMS)]
    return "".join(["id,label\n", *rows]).encode()


def cup_files(opens=-1, closes=1):
    """The evaluation opens and closes this many days from now. Practice lasts until it opens."""
    times = {"opens": in_days(opens), "closes": in_days(closes)}
    return {
        "benchmark.toml": BENCHMARK_FILE.format(**times).encode(),
        "validation.csv": labels("validation"),
        "test.csv": labels(),
        "texts.csv": "".join(
            ["id,text\n", *(f"test{n},Review {n}\n" for n in range(ITEMS))]
        ).encode(),
        "words-validation.csv": labels("validation", wrong=range(60, 100)),
        "words-test.csv": labels(wrong=range(60, 100)),
        "sample.csv": b"id,label\ntest0,good\n",
    }


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def apply_files(database, files):
    source = Archive(files)
    apply_plan(database, LOCAL_ADMIN, load_plan(source.read("benchmark.toml"), source), unseal=True)


@dataclass
class Cup:
    database: Database
    olga: Viewer  # An organiser.
    ann: Viewer  # Of the team Ants.
    bob: Viewer  # Of the team Bees.

    def reschedule(self, **days):
        apply_files(self.database, cup_files(**days))

    def submit(self, viewer, system, wrong=(), **details):
        upload = Upload(File("run.csv", labels(wrong=wrong)), system, **details)
        return submit_and_score(self.database, viewer, Address("cup"), upload)

    def ranks(self, viewer=LOCAL_ADMIN):
        rows = read_board(self.database, viewer, EVALUATION)["rows"]
        return {row["name"]: row["rank"] for row in rows if row["kind"] == "entry"}


@pytest.fixture
def cup(database):
    """The competition in its sealed evaluation phase, with no entries yet."""
    apply_files(database, cup_files())
    teams = [member_of(database, "cup", *pair) for pair in (("ann", "Ants"), ("bob", "Bees"))]
    return Cup(database, organiser_of(database, "cup"), *teams)
