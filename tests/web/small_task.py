"""A benchmark of eight items with one open phase, for the tests of the API and its client."""

from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.core.access import LOCAL_ADMIN

TOML = """
name = "task"
terms = "Play fair."
downloads = [{ file = "guide.txt" }]

[datasets.words]
metrics = ["accuracy"]
splits = { dev = { gold = "gold.csv" }, test = { gold = "gold.csv" } }

[[phases]]
name = "practice"
split = "dev"
opens = "2020-01-01 00:00 UTC"
quota = { total = 3 }
feedback = "board"
counts = "COUNTS"

[[phases]]
name = "final"
split = "test"
opens = "2020-01-01 00:00 UTC"
closes = "2021-01-01 00:00 UTC"
"""


def answers(wrong=0):
    """A prediction file whose accuracy is 1 - wrong / 8."""
    rows = (f"i{item},{'ab'[(item + (item < wrong)) % 2]}\n" for item in range(8))
    return f"id,label\n{''.join(rows)}".encode()


def add_task(database, counts="all"):
    files = Archive({"gold.csv": answers(), "guide.txt": b"Read me."})
    toml = File("task.toml", TOML.replace("COUNTS", counts).encode())
    apply_plan(database, LOCAL_ADMIN, load_plan(toml, files))
    return "task"
