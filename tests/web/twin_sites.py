"""Simulated sites that differ only in what they must hide.

If a route gives someone the same bytes on two such sites, it has told them nothing hidden: no gold,
score, interval, verdict, order or marker. That holds whatever the route is and however it renders.

`hidden` changes all that participants may not know. `inside` changes what members may know and
outsiders may not. Where scores are visible and gold is not, the change swaps the gold labels "bee"
and "cat": no visible system predicts either, so every visible score stays and every per-class or
per-item view moves.
"""

import random
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import func, select

from leaderboard.formats.sources import File
from leaderboard.services.accounts import credentials, membership, resets
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.boards.frozen import freeze_board
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers import people as members
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.models.site import Job
from leaderboard.storage.models.submissions import Submission, Variant

TODAY = datetime(2030, 6, 1, tzinfo=UTC)
LABELS = ("bee", "cat", "dog", "elk")
ITEMS = 40

CUP = """
name = "cup"
terms = "Play fair."
sign_up = "approval"
overall = { datasets = ["topics", "moods"] }
downloads = [
  { file = "guide.txt" },
  { file = "next-round.txt", access = "everyone", phase = "upcoming" },
]

[datasets.topics]
metrics = ["accuracy", "macro_f1"]
resamples = 199
[datasets.topics.splits]
train = { gold = "train.csv", gold_access = "everyone" }
shared = { gold = "shared.csv", gold_access = "members" }
practice = { gold = "practice.csv", slice_column = "source" }
dev = { gold = "dev.csv", slice_column = "source" }
test = { gold = "test.csv", slice_column = "source" }
future = { gold = "future.csv", inputs = "future.csv" }
reserve = { gold = "reserve.csv" }

[[datasets.topics.baselines]]
name = "Words"
reported = { test = { accuracy = REPORTED } }
[datasets.topics.baselines.predictions]
shared = "words.csv"
practice = "words.csv"
dev = "words.csv"
future = "words.csv"
reserve = "words.csv"

# Without a training split, the automatic baselines are fitted on the hidden gold itself.
[datasets.moods]
metrics = ["accuracy"]
resamples = 199
splits = { practice = { gold = "practice.csv" }, test = { gold = "test.csv" } }

[[phases]]
name = "open"
split = "practice"
opens = "2030-01-01 00:00 UTC"
feedback = "board"

[[phases]]
name = "own"
split = "dev"
datasets = ["topics"]
opens = "2030-01-01 00:00 UTC"
feedback = "own"
counts = "selected"

[[phases]]
name = "sealed"
split = "test"
opens = "2030-01-01 00:00 UTC"
closes = "2030-03-01 00:00 UTC"
feedback = "none"
counts = "best"

# Asks for a board, but must stay as sealed as the unreleased phase before it.
[[phases]]
name = "late"
split = "test"
opens = "2030-04-01 00:00 UTC"
feedback = "board"
counts = "all"

[[phases]]
name = "upcoming"
split = "future"
datasets = ["topics"]
opens = "2031-01-01 00:00 UTC"
feedback = "board"
"""

CLUB = """
name = "club"
title = "TITLE"
visibility = "members"
downloads = [{ file = "guide.txt", access = "everyone" }]
[datasets.topics]
resamples = 199
splits = { test = { gold = "shared.csv", gold_access = "everyone" } }
"""

FAIR = """
name = "fair"
datasets.topics = { resamples = 199, splits = { test = { gold = "train.csv" } } }
"""


@dataclass(frozen=True)
class Twin:
    people: dict  # By role.
    names: dict  # What stands for each {placeholder} of an address.


def build_site(database, *, hidden, inside):
    files = _gold_files(hidden, inside)
    cup = CUP.replace("REPORTED", str(0.5 + hidden / 4))
    for toml in (cup, CLUB.replace("TITLE", f"Club {inside}"), FAIR):
        plan = load_plan(File("benchmark.toml", toml.encode()), Archive(files))
        apply_plan(database, LOCAL_ADMIN, plan)
    people = _people(database)
    names = _submit_all(database, people, hidden, inside)
    complete_jobs(database)
    for name, split, phase in [("seen", "practice", "open"), ("unseen", "test", "sealed")]:
        freeze_board(database, LOCAL_ADMIN, Address("cup", "topics", split, phase), name, "paper")
    ada = people["participant"]
    credentials.create_token(database, ada)
    return Twin(
        people,
        {
            **names,
            **_numbers(database, names),
            "user": ada.user_id,
            "token": credentials.list_tokens(database, ada)[0].id,
            "invitation": membership.read_team(database, ada, "cup").invitation,
            "reset": resets.hand_over_reset_link(database, people["admin"], ada.user_id)[1],
        },
    )


def _numbers(database, submissions):
    with database.read() as session:
        own, listed = (session.get(Submission, submissions[name]) for name in ("own", "listed"))
        return {
            "row": own.variant_id,
            "rival_row": listed.variant_id,
            "last_row": session.scalar(select(func.max(Variant.id))),
            "last": session.scalar(select(func.max(Submission.id))),
            "job": session.scalar(select(func.max(Job.id))),
        }


def predictions(seed, labels=LABELS[2:]):
    """Items come in pairs that every system treats alike, so either can be the public one."""
    return [label for label in _draw(seed, labels, ITEMS // 2) for _ in range(2)]


def table(labels, **columns):
    rows = zip(range(ITEMS), labels, *columns.values(), strict=True)
    lines = [("id", "label", *columns), *rows]
    return "".join(",".join(map(str, line)) + "\n" for line in lines).encode()


def _draw(seed, labels=LABELS, count=ITEMS):
    return random.Random(str(seed)).choices(labels, k=count)


def _swapped(hidden, seed, count=ITEMS):
    common, rare = ("cat", "bee") if hidden else ("bee", "cat")
    return _draw(seed, [common] * 4 + [rare, "dog", "dog", "elk"], count)


def _unbeaten():
    """The best that dogs and elks can do on the public part, which is alike on every site."""
    public = _swapped(0, "public", ITEMS // 2)
    return ["elk" if label == "elk" else "dog" for label in public for _ in range(2)]


def _gold(labels, variant, **columns):
    texts = [f"text {number} of {variant}" for number in range(ITEMS)]
    return table(labels, text=texts, source=_draw(variant, ("web", f"news {variant}")), **columns)


def _gold_files(hidden, inside):
    public = _swapped(hidden, "public", ITEMS // 2)
    private = _draw(("private", hidden), count=ITEMS // 2)
    pairs = [[(a, "Public"), (b, "Private")] for a, b in zip(public, private, strict=True)]
    practice, usage = zip(
        *(item for pair in pairs for item in pair[:: -1 if hidden else 1]), strict=True
    )
    return {
        "train.csv": table([*LABELS, "dog"] * (ITEMS // 5)),
        "shared.csv": _gold(_draw(("shared", inside)), inside),
        "practice.csv": _gold(practice, hidden, Usage=usage),
        "dev.csv": _gold(_swapped(hidden, ("dev", inside)), hidden),
        # Which of the participant's two systems is their best is itself a secret.
        "test.csv": _gold(predictions("ab"[hidden], LABELS), hidden),
        "future.csv": _gold(_draw(("future", hidden)), hidden),
        "reserve.csv": _gold(_draw(("reserve", hidden)), hidden),
        "words.csv": table(predictions("words")),
        "guide.txt": f"Guide {inside}".encode(),
        "next-round.txt": f"Next round {hidden}".encode(),
    }


def _people(database):
    roles = ("outsider", "pending", "removed", "participant", "rival", "neighbour", "organiser")
    people = {role: create_user(database, role) for role in roles}
    for role, benchmark, organises in [
        ("organiser", "cup", True),
        ("organiser", "club", True),
        ("neighbour", "fair", True),  # An organiser, but of something else.
        ("participant", "cup", False),
        ("participant", "club", False),
        ("rival", "cup", False),
    ]:
        members.enrol_user(database, LOCAL_ADMIN, benchmark, role, organiser=organises)
    for role in ("pending", "removed"):
        # These two once belonged, or hope to belong, to the participant's team.
        link = membership.read_team(database, people["participant"], "cup").invitation
        join_benchmark(database, people[role], invitation=link, accepts_terms=True)
    members.change_member(database, LOCAL_ADMIN, "cup", people["removed"].user_id, "remove", "")
    return {
        "anonymous": ANONYMOUS,
        **people,
        "admin": create_user(database, "admin", is_admin=True),
    }


def _submit_all(database, people, hidden, inside):
    """Returns the ids of some submissions."""

    def submit(role, where, system, labels, month=5, **details):
        benchmark, dataset, split = where.split("/")
        upload = Upload(File("run.csv", table(labels)), system, split=split, **details)
        at = TODAY.replace(month=month)
        return admit_submission(database, people[role], Address(benchmark, dataset), upload, at).id

    ids = {"club": submit("participant", "club/topics/test", "a", predictions(inside))}
    for dataset in ("moods", "topics"):
        practice, test = f"cup/{dataset}/practice", f"cup/{dataset}/test"
        # Only a team's last system stands on this board. One that it replaced is told only if it
        # led, which none can after this file.
        submit("rival", practice, "r", _unbeaten(), month=3)
        ids["dropped"] = submit("rival", practice, "early", predictions(hidden), month=4)
        ids["listed"] = submit("rival", practice, "r", predictions("r"))
        submit("participant", practice, "a", predictions("a"))
        for month in (2, 5):
            ids["sealed"] = submit("participant", test, "a", predictions("a", LABELS), month)
            submit("participant", test, "b", predictions("b", LABELS), month)
            ids["rivals"] = submit("rival", test, "r", predictions(hidden, LABELS), month)
    ids["own"] = submit("participant", "cup/topics/dev", "a", predictions("a"))
    submit("rival", "cup/topics/dev", "r", predictions(hidden), note=f"note {hidden}")
    for size in (1, 2):
        curve = {"params": {"size": size}, "curve": "size"}
        submit("participant", "cup/topics/test", "c", predictions(size, LABELS), **curve)
        submit("rival", "cup/topics/dev", "c", predictions((size, hidden)), **curve)
    return ids
