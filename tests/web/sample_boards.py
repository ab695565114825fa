"""Small stored boards for the tests of the reader's pages and their static copy."""

from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.upload import Upload

ITEMS = 200
TOML = """
name = "{name}"
description = "about.md"
visibility = "{visibility}"

[datasets.words]
metrics = ["accuracy", "recall(class=b)"]
splits.dev = {{ gold = "dev.csv", gold_access = "everyone" }}
splits.test = {{ gold = "test.csv" }}
"""
PHASES = """
[[phases]]
name = "practice"
split = "dev"
opens = "2020-01-01 00:00 UTC"
feedback = "board"
counts = "all"

[[phases]]
name = "final"
split = "test"
opens = "2020-02-01 00:00 UTC"
closes = "2999-01-31 23:59 AoE"
feedback = "own"
counts = "all"
"""


def answers(split, wrong=()):
    """Even items are `a` and odd ones `b`, but for those that are to be wrong."""
    rows = (f"{split}-item-{n},{'ab'[(n + (n in wrong)) % 2]}\n" for n in range(ITEMS))
    return f"id,label\n{''.join(rows)}".encode()


def add_words(database, name="task", *, phases=False, visibility="public", about="About."):
    files = {"dev.csv": answers("dev"), "test.csv": answers("test"), "about.md": about.encode()}
    toml = TOML.format(name=name, visibility=visibility) + (PHASES if phases else "")
    apply_plan(database, LOCAL_ADMIN, load_plan(File("b.toml", toml.encode()), Archive(files)))


def enter(database, system, wrong, split="test", *, viewer=LOCAL_ADMIN, benchmark="task"):
    """Submits and scores, and gives the id of the row."""
    upload = Upload(File("run.csv", answers(split, wrong)), system, split=split)
    return submit_and_score(database, viewer, Address(benchmark), upload)["row_id"]
