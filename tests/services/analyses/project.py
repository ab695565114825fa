"""A small lab project whose every score can be worked out by hand."""

from dataclasses import dataclass

from leaderboard.formats.sources import File
from leaderboard.services.accounts.users import create_user
from leaderboard.services.analyses import get_analysis
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database

ITEMS = 100
GOLD = "id,label,half,fold\n" + "".join(
    f"x{n},{'ab'[n % 2]},{'first' if n < 50 else 'second'},{n % 5}\n" for n in range(ITEMS)
)
TEST = Address("lab", "d1", "test")
SEALED_PHASE = """
[[phases]]
name = "evaluation"
split = "test"
opens = "2020-01-01 00:00 UTC"
feedback = "none"
"""


def analyse(name, database, viewer, address, *rows, **options):
    analysis = get_analysis(name)
    options = {"split": address.split} | options if address.split else options
    return analysis.run(database, viewer, address, analysis.parameters.parse(*rows, **options))


def dataset(name, metric="accuracy", split='gold_access = "everyone", slice_column = "half"'):
    return f"""
[datasets.{name}]
metrics = ["{metric}", "macro_f1"]
splits.train = {{ gold = "gold.csv" }}
splits.test = {{ gold = "gold.csv", {split} }}
"""


@dataclass
class Project:
    database: Database

    @classmethod
    def described(cls, database, *tables):
        text = 'name = "lab"\n' + "".join(tables or [dataset("d1")])
        plan = load_plan(File("analyses.toml", text.encode()), Archive({"gold.csv": GOLD.encode()}))
        apply_plan(database, LOCAL_ADMIN, plan)
        return cls(database)

    def submit(
        self, system, wrong, by=LOCAL_ADMIN, dataset="d1", split="test", items=None, **about
    ):
        """A run that is wrong on exactly the items in `wrong`. Gives its id."""
        lines = (f"x{n},{'ab'[(n + (n in wrong)) % 2]}\n" for n in items or range(ITEMS))
        file = File("run.csv", ("id,prediction\n" + "".join(lines)).encode())
        address = Address("lab", dataset, split)
        return submit_and_score(self.database, by, address, Upload(file, system, **about))["id"]

    def member(self, name):
        viewer = create_user(self.database, name)
        enrol_user(self.database, LOCAL_ADMIN, "lab", name)
        return viewer

    def accuracies(self):
        rows = read_board(self.database, LOCAL_ADMIN, TEST)["rows"]
        return {
            r["name"]: round(r["scores"]["accuracy"]["value"], 9)
            for r in rows
            if not r["automatic"]
        }
