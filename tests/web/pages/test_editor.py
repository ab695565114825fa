"""A benchmark as a zip, and the forms that edit it."""

import io
import re
import shutil
from html import unescape

import pytest
from sqlalchemy import select

from leaderboard.errors import InputError, QuotaError
from leaderboard.formats.folders import zip_files
from leaderboard.formats.sources import File
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.apply import apply_plan, preview_plan
from leaderboard.services.benchmarks.bundles import load_bundle
from leaderboard.services.benchmarks.document import download_benchmark, read_document
from leaderboard.services.benchmarks.edit import amend_by_options, plan_amendment
from leaderboard.services.benchmarks.load import TrustedArchive, load_plan
from leaderboard.services.benchmarks.summary import list_benchmarks
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.organisers.state import read_activity
from leaderboard.services.organisers.uploads import preview_document
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.site import Job, JobStatus
from tests import programs
from tests.services.factories import GOLD, TASK, add, answers, hours, join, phase, submit
from tests.storage.sample_site import DATA

EDIT = "/b/task/-/organise/edit"
EVERYTHING = """
name = "task"
description = "See <b>this</b>.\\n"
terms = "Be fair.\\nCite us.\\n"
logo = "logo.svg"
pages = [{ title = "Rules", file = "rules.md" }]
fields = [{ name = "data", choices = ["closed", "open"], track = true }]
overall.both = { datasets = ["a-*"], weights = "items" }
downloads = [{ file = "svm.csv", phase = "final", access = "everyone" }]
[datasets."a-{lang}"]
for_each = { lang = ["eng", "deu"] }
file = "pred_{lang}.csv"
metrics = ["accuracy", "mcc"]
resamples = 99
id_column = "id"
splits.test = { gold = "gold.csv", labels = ["dog", "cat"] }
baselines = [
  { name = "svm", predictions.test = [{ file = "svm.csv", seed = 7 }, { file = "b/svm.csv" }] },
  { name = "paper", reported.test.accuracy = 0.7, standard_errors.test.accuracy = 0.1 },
]
[[phases]]
name = "final"
split = "test"
opens = "2020-10-25 00:30:15 UTC"
closes = "2020-12-01 23:59 Europe/Paris"
quota = { total = 0 }
contrastive = 2
anonymous = true
[[phases]]
name = "after"
split = "test"
opens = "2021-01-01 00:00 AoE"
carry_over = "final"
"""
FILES = {
    "gold.csv": GOLD,
    "svm.csv": answers(30),
    "b/svm.csv": answers(31),
    "logo.svg": b"<svg/>",
    "rules.md": b"# Rules\r\n",
}


def add_from_shell(database, text, files=FILES):
    plan = load_plan(File("benchmark.toml", text.encode()), TrustedArchive(files))
    apply_plan(database, LOCAL_ADMIN, plan)


def changes_of_round_trip(database, folder, name="task"):
    (folder / "it.zip").write_bytes(download_benchmark(database, LOCAL_ADMIN, name).data)
    return preview_plan(database, LOCAL_ADMIN, load_bundle(folder / "it.zip")[0]).changes


def send(client, address, fields):
    """The changes that the preview lists, once they are applied."""
    revision = re.search(r'name="revision" value="(\d+)"', client.get(address).text)[1]
    preview = client.post(address, data={"revision": revision, "reason": "Why", **fields})
    assert preview.status_code == 200, re.findall(r'role="alert">([^<]*)', preview.text)
    draft = re.search(r'name="draft" value="(\w+)"', preview.text)
    assert not draft or client.post(address, data={"draft": draft[1]}).status_code == 200
    listed = re.search(r'<ul class="prose">(.*?)</ul>', preview.text, re.DOTALL)[1]
    return [unescape(each) for each in re.findall("<li>(.*?)</li>", listed)]


def test_a_round_trip_changes_nothing_and_makes_the_same_benchmark(database, tmp_path):
    add_from_shell(database, EVERYTHING)
    assert changes_of_round_trip(database, tmp_path) == []
    apply_plan(database, LOCAL_ADMIN, load_bundle(tmp_path / "it.zip", "copy")[0])
    first, copy = (read_document(database, LOCAL_ADMIN, name) for name in ("task", "copy"))
    assert (copy.keys | {"name": "task"}, copy.files) == (first.keys, first.files)


def test_a_round_trip_of_what_options_made_changes_nothing(database, tmp_path):
    for name in ("gold.csv", "svm.csv"):
        (tmp_path / name).write_bytes(FILES[name])
    gold, svm = tmp_path / "gold.csv", tmp_path / "svm.csv"
    options = {"gold": gold, "train": gold, "baselines": {"svm": [svm]}, "resamples": 99}
    plan = plan_amendment(database, LOCAL_ADMIN, TASK, lambda old: amend_by_options(old, options))
    apply_plan(database, LOCAL_ADMIN, plan)
    assert changes_of_round_trip(database, tmp_path) == []


def test_a_round_trip_of_a_released_site_changes_nothing(tmp_path):
    shutil.copy(DATA / "format-0001.db", tmp_path / "leaderboard.db")
    with Database.open(Settings(tmp_path)) as database:
        [benchmark] = list_benchmarks(database, LOCAL_ADMIN)
        assert changes_of_round_trip(database, tmp_path, benchmark.name) == []


def test_each_form_changes_what_was_typed_and_nothing_else(database, client_for):
    add_from_shell(database, EVERYTHING)
    olga = client_for(join(database, "olga", organiser=True))
    about = {"about:title": "Pets", "about:terms": "Be fair.\r\nCite us.\r\n"}
    assert send(olga, f"{EDIT}/about", about) == ["benchmark: title changed from task to Pets"]
    page = {"page-2:title": "Data", "page-2:file": "see notes.md"}
    assert len(send(olga, f"{EDIT}/pages", page)) == 1
    assert "see notes.md" in olga.get(f"{EDIT}/pages").text
    assert send(
        olga, f"{EDIT}/phases", {"phase-1:anonymous": "on", "phase-2:quota:daily": "3"}
    ) == ["phase after: daily_quota changed from nothing to 3"]
    baselines = {
        "baseline-2:remove": "on",
        "baseline-3:name": "tree",
        "baseline-3:predictions:test": (io.BytesIO(answers(25)), "../tree.csv"),
    }
    assert send(olga, f"{EDIT}/baselines/a-deu", baselines) == [
        "baseline tree of a-deu: added, standard",
        "split a-deu/test: 1 baseline file scored",
        "baseline paper of a-deu: taken off the boards",
    ]
    downloads = {"download-1:remove": "on", "download-2:file": (io.BytesIO(b"Hi"), "guide.txt")}
    assert send(olga, f"{EDIT}/downloads", downloads) == [
        "download guide.txt: added, for members",
        "download svm.csv: removed",
    ]


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"revision": "0"}, 409, "Someone changed task"),
        ({"phase-1:quota:total": "many"}, 422, "must be a whole number"),
        ({"phase-1:closes": "2030-01-01 10:00"}, 422, "has no zone"),
        ({"phase-2:name": "next"}, 422, "“Opens” is empty"),
    ],
)
def test_a_mistake_is_named(database, client_for, fields, status, words):
    add(database, phase())
    olga = client_for(join(database, "olga", organiser=True))
    answer = olga.post(f"{EDIT}/phases", data={"revision": "1", "reason": "Why", **fields})
    assert (answer.status_code, words in answer.text) == (status, True)
    assert "benchmark.toml" not in answer.text


def test_a_new_competition_takes_no_code_and_no_name_in_use(database, client_for):
    admin = client_for(create_user(database, "root", is_admin=True))

    def start():
        gold = io.BytesIO(GOLD), "gold.csv"
        return admin.post("/new", data={"name": "task", "task": "classification", "test": gold})

    settings = start().location
    assert "names code" in admin.post(settings, data={"scoring:metrics": "math:dist"}).text
    assert (
        "added, classification by" in admin.post(settings, data={"scoring:scorer": "gold.csv"}).text
    )
    add(database)
    assert start().status_code == admin.post(settings, data={"reason": "Why"}).status_code == 409


@pytest.mark.slow
def test_code_from_the_shell_stays_and_no_more_comes(database):
    add_from_shell(
        database,
        'name = "task"\n[datasets.pets]\nsplits.test.gold = "gold.csv"\nresamples = 99\n'
        'metrics = ["sklearn.metrics:accuracy_score"]',
    )
    document = read_document(database, LOCAL_ADMIN, "task")
    assert preview_document(database, LOCAL_ADMIN, document, "Why").outcome.changes == []
    document.keys["datasets"]["pets"]["metrics"] = ["math:dist"]
    with pytest.raises(InputError, match="names code"):
        preview_document(database, LOCAL_ADMIN, document, "Why")


def test_a_scoring_program_stays_and_cannot_be_exchanged(database, tmp_path):
    program = zip_files("s.zip", {name: text.encode() for name, text in programs.ACCURACY.items()})
    add_from_shell(
        database,
        'name = "task"\n[datasets.pets]\nsplits.test.gold = "gold.csv"\nscorer = "s.zip"\n'
        'metrics = ["accuracy"]',
        {"gold.csv": programs.GOLD.encode(), "s.zip": program.data},
    )
    document = read_document(database, LOCAL_ADMIN, "task")
    assert preview_document(database, LOCAL_ADMIN, document, "Why").outcome.changes == []
    assert changes_of_round_trip(database, tmp_path) == []
    document.files[document.keys["datasets"]["pets"]["splits"]["test"]["scorer"]] += b" "
    with pytest.raises(InputError, match="names a program"):
        preview_document(database, LOCAL_ADMIN, document, "Why")


def test_the_state_of_things(database, client_for):
    add(database, phase(opens=-72, closes=30, quota="{ total = 2 }"), top='sign_up = "approval"')
    olga, ada, _ = (
        join(database, "olga", organiser=True),
        join(database, "ada"),
        join(database, "bo"),
    )
    client_for(create_user(database, "eve")).post("/b/task/-/join")
    odd = GOLD.replace(b"i3,dog", b"i3,gnu")
    for data in (odd, odd, GOLD + b"i3,dog\n", GOLD + b"x,dog\n", b"cat\ndog\n"):
        for viewer in (ada, olga):
            with pytest.raises(InputError):
                submit(database, data, viewer=viewer)
    submit(database, 30, viewer=ada, at=hours(-48))
    submit(database, 31, viewer=ada)
    with pytest.raises(QuotaError):
        submit(database, 32, viewer=ada)
    with database.write() as session:
        session.scalars(select(Job)).first().status = JobStatus.FAILED

    state = read_activity(database, olga, "task")

    assert (state.teams, state.submitting, state.applicants, state.failed_jobs) == (2, 1, 1, 1)
    assert (list(state.per_day.values())[-3:], state.deadline.left) == ([1, 0, 1], "29 hours")
    assert state.refusals == [
        ("Unknown labels", 2),
        ("No clear id or prediction column", 1),
        ("The quota was used up", 1),
        ("Repeated ids", 1),
        ("Ids that the gold lacks", 1),
    ]
