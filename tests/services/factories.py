"""A small benchmark named "task", and files that get a chosen number of its items right."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select

from leaderboard.formats.sources import File
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.models.benchmarks import Phase

ITEMS = 40
TASK = Address("task")
HEAD = """
name = "task"
{top}
[datasets.pets]
metrics = ["accuracy"]
{dataset}
[datasets.pets.splits]
test = {{ gold = "gold.csv"{split} }}
"""


def label(item, right=True):
    return ("cat", "dog")[(item + (not right)) % 2]


def answers(right, items=range(ITEMS)):
    """Right on the first `right` items, or on those that it holds; wrong on the others."""
    right = range(right) if isinstance(right, int) else right
    return ("id,label\n" + "".join(f"i{i},{label(i, i in right)}\n" for i in items)).encode()


GOLD = answers(ITEMS)
# The first half is public.
GOLD_WITH_PARTS = (
    b"id,label,Usage\n"
    + "".join(
        f"i{i},{label(i)},{'Public' if i < ITEMS / 2 else 'Private'}\n" for i in range(ITEMS)
    ).encode()
)


def hours(count):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(hours=count)


def phase(name="final", opens=-1, closes=1, split="test", **keys):
    """Times are hours from now, or text. Other keys are TOML."""
    times = {"opens": opens, "closes": closes}
    lines = [f'name = "{name}"', f'split = "{split}"']
    for key, time in times.items():
        if time is not None:
            lines.append(f'{key} = "{time if isinstance(time, str) else hours(time).isoformat()}"')
    lines += [
        f"{key} = {value}" if "{" in value else f'{key} = "{value}"' for key, value in keys.items()
    ]
    return "\n[[phases]]\n" + "\n".join(lines) + "\n"


def baseline(name="svm", **keys):
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    return f'\n[[datasets.pets.baselines]]\nname = "{name}"\n{lines}'


def plan_of(text, **files):
    """`gold=b"..."` is gold.csv."""
    members = {f"{name}.csv": data for name, data in ({"gold": GOLD} | files).items()}
    return load_plan(File("benchmark.toml", text.encode()), Archive(members))


def plan(rest="", top="", dataset="", split="", **files):
    head = HEAD.format(top=top, dataset=dataset, split=f", {split}" if split else "")
    return plan_of(head + rest, **files)


def add(database, rest="", correction=None, unseal=True, **keys):
    return apply_plan(database, LOCAL_ADMIN, plan(rest, **keys), correction, unseal=unseal)


def join(database, name, team=None, organiser=False):
    viewer = create_user(database, name)
    enrol_user(database, LOCAL_ADMIN, "task", name, team, organiser)
    return viewer


def upload(right, system="bert", **keys):
    data = right if isinstance(right, bytes) else answers(right)
    return Upload(File("run.csv", data), system, **keys)


def submit(database, right, system="bert", viewer=LOCAL_ADMIN, at=None, address=TASK, **keys):
    return submit_and_score(database, viewer, address, upload(right, system, **keys), at)


def board(database, viewer=LOCAL_ADMIN, dataset=None, **place):
    return read_board(database, viewer, Address("task", dataset, **place))


def scores(database, viewer=LOCAL_ADMIN, **place):
    """Each entry's name and accuracy, best first."""
    rows = board(database, viewer, **place)["rows"]
    return [(r["name"], r["scores"]["accuracy"]["value"]) for r in rows if r["kind"] == "entry"]


def row_named(data, name):
    [row] = [row for row in data["rows"] if row["name"] == name]
    return row


def set_phase(database, name="final", **columns):
    with database.write() as session:
        stored = session.scalars(select(Phase).filter_by(name=name)).one()
        for column, value in columns.items():
            setattr(stored, column, value)
    return stored.id


def release(database, name="final"):
    set_phase(database, name, released_at=hours(0))


def count(database, model):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(model))
