"""A small simulated competition, for tests of what happens to its uploads."""

import random
from functools import partial

import httpx
from sqlalchemy import func, select

from leaderboard.formats.sources import File
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.queries import get_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.models.site import Job
from tests.processes import PATIENCE_SECONDS, wait_until

ADDRESS = Address("cup", "words")
UPLOAD_PATH = "/api/v1/benchmarks/cup/datasets/words/submissions"
HAZARDOUS = "tests.jobs.hazards:accuracy"

_LABELS = ("noun", "verb", "other")
_GOLD = random.Random(0).choices(_LABELS, k=200)
_BENCHMARK = """
name = "cup"
visibility = "public"

[datasets.words]
metrics = ["{metric}"]
task = "classification"
splits.test.gold = "gold.csv"

[[phases]]
name = "evaluation"
split = "test"
opens = "2020-01-01 00:00 UTC"
quota.total = {quota}
feedback = "board"
counts = "all"
"""


def _table(labels):
    return "".join(["id,label\n", *(f"w{i},{label}\n" for i, label in enumerate(labels))]).encode()


def predictions(number):
    """The file of simulated system `number`: always the same, and unlike any other's."""
    chance = random.Random(number)
    skill = chance.uniform(0.3, 0.9)
    return _table(gold if chance.random() < skill else chance.choice(_LABELS) for gold in _GOLD)


class Contest:
    def __init__(self, database, folder, metric="macro_f1", quota=1000):
        self.database = database
        (folder / "gold.csv").write_bytes(_table(_GOLD))
        (folder / "cup.toml").write_text(_BENCHMARK.format(metric=metric, quota=quota))
        apply_plan(database, LOCAL_ADMIN, load_plan_file(folder / "cup.toml"))
        complete_jobs(database)
        self.member = create_user(database, "member")
        enrol_user(database, LOCAL_ADMIN, "cup", "member")
        self.token = create_token(database, self.member)

    def admit(self, number):
        upload = Upload(File("run.csv", predictions(number)), f"system-{number}")
        return admit_submission(self.database, self.member, ADDRESS, upload)

    def post(self, url, number, content=None):
        return httpx.post(
            url + UPLOAD_PATH,
            data={"system": f"system-{number}"},
            files={"file": ("run.csv", content or predictions(number))},
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # Plain HTTP, so loading certificates would only cost time.
        )

    def submission(self, submission_id):
        return get_submission(self.database, self.member, submission_id)

    def outcome(self, submission_id):
        """The submission, once it is scored or has failed."""
        wait_until(
            lambda: self.submission(submission_id)["status"] in ("scored", "failed"),
            f"submission {submission_id} to end",
        )
        return self.submission(submission_id)

    def jobs(self, **columns):
        with self.database.read() as session:
            chosen = select(Job).filter_by(kind="score", **columns)
            return session.scalars(chosen.order_by(Job.id)).all()

    def count_jobs(self, *statuses):
        with self.database.read() as session:
            return session.scalar(select(func.count()).where(Job.status.in_(statuses)))

    def wait_for_queue(self):
        """For as long as it takes, provided that the queue keeps moving."""
        left = partial(self.count_jobs, "queued", "running")
        while before := left():
            wait_until(lambda before=before: left() < before, "the queue to move")

    def board(self):
        return read_board(self.database, LOCAL_ADMIN, ADDRESS)
