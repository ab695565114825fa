"""One zip for any of the datasets, from every surface; and {dataset} in a pattern."""

import io
import json

import pytest
from click.testing import CliRunner
from sqlalchemy import event

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError, QuotaError
from leaderboard.formats.folders import files_in, zip_files
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.entries import admit_entry
from leaderboard.services.submissions.upload import Upload
from leaderboard.services.submissions.zips import Slot, is_entry, sort_zip
from leaderboard.storage.models.submissions import Submission
from tests.services.factories import TASK, add, answers, count, join, phase, scores

FAMILY = """
[datasets."a-{lang}"]
for_each = { lang = ["eng", "deu", "amh"] }
file = "a/{lang}.csv"
metrics = ["accuracy"]
splits.test.gold = "gold.csv"
"""
SLOTS = [Slot("x", "graded", "a/x.csv"), Slot("y", "program", "y"), Slot("z", "ranking", None)]


def zipped(**right):
    files = {f"a/{k}.csv": v if isinstance(v, bytes) else answers(v) for k, v in right.items()}
    return zip_files("entry.zip", files)


def holding(*names, name="entry.zip"):
    return zip_files(name, {each: each.encode() for each in names})


def enter(database, viewer, **right):
    return admit_entry(database, viewer, TASK, Upload(zipped(**right), "bert"), score=True)


@pytest.mark.parametrize("wrapper", ["", "mine/", "runs/final/"])
def test_files_and_folders_are_found_inside_any_wrapping_folder(wrapper):
    names = [wrapper + each for each in ("a/x.csv", "y/1.txt", "y/b/2.txt", "z.tsv.gz", "a/w.csv")]
    held = sort_zip(holding(*names, "README.md", f"__MACOSX/{wrapper}a/._x.csv"), SLOTS)
    assert (held.files["x"].data.decode(), held.files["z"].name) == (names[0], "z.tsv.gz")
    assert list(files_in(held.files["y"])) == ["1.txt", "b/2.txt"]
    assert held.unmatched == ["README.md", names[-1]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["x.csv"], "no dataset's file: it holds 'x.csv'.*'a/x.csv'"),
        (["old/z.csv", "new/z.csv"], "both in 'new/' and in 'old/'"),
        (["z.csv", "z.json"], "'z.csv', 'z.json' for z"),
    ],
)
def test_a_zip_in_doubt_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        sort_zip(holding(*names), SLOTS)


@pytest.mark.parametrize(
    ("task", "file", "expected"),
    [
        ("classification", holding("x.csv", "y.csv"), True),
        ("classification", holding("y.csv", "README.md"), False),
        ("classification", holding("x/1.xml", "y/1.xml", name="book.xlsx"), False),
        ("graded", holding("x/log.json", "y/log.json"), False),
        ("program", holding("x.csv", "y.csv"), False),
    ],
)
def test_a_zip_that_had_a_meaning_keeps_it(task, file, expected):
    assert is_entry(file, [Slot("x", task, None), Slot("y", task, None)]) is expected


def test_a_zip_is_taken_whole_or_not_at_all_and_clears_nothing(database):
    add(database, FAMILY + phase(feedback="board", quota="{ total = 1 }"))
    ada = join(database, "ada")
    with pytest.raises(InputError) as refusal:
        enter(database, ada, eng=answers(9, range(30)), deu=30, amh=b"id,label\ni0,gnu\n", enk=1)
    for said in ("2 of its 3 files", "For a-eng:\na/eng.csv", "For a-amh:\na/amh.csv", "a/enk.csv"):
        assert said in str(refusal.value)
    assert count(database, Submission) == 0

    enter(database, ada, eng=30)
    with pytest.raises(QuotaError, match="For a-eng"):
        enter(database, ada, eng=31, deu=20)
    assert count(database, Submission) == 1
    again = enter(database, ada, eng=30, deu=20)
    assert [each["retry"] for each in again["submissions"]] == [True, False]
    enter(database, ada, amh=10)
    found = [scores(database, dataset=f"a-{lang}") for lang in ("eng", "deu", "amh")]
    assert found == [[("bert", 0.75)], [("bert", 0.5)], [("bert", 0.25)]]


def test_the_command_takes_a_zip_and_a_pattern(database, tmp_path, monkeypatch):
    add(database, FAMILY)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "entry.zip").write_bytes(zipped(eng=30, deu=20, enk=1).data)
    (tmp_path / "one.zip").write_bytes(zipped(eng=40).data)
    for name in ("a-eng", "a-amh", "other"):
        (tmp_path / "runs" / name).mkdir(parents=True)
        (tmp_path / "runs" / name / "svm.csv").write_bytes(answers(10))

    def run(*arguments):
        result = CliRunner().invoke(main, ["submit", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    assert "valid for 2 datasets" in run("task", "entry.zip", "--check").stdout
    assert count(database, Submission) == 0
    said = run("task", "entry.zip").output
    assert "Read each file: took the predictions from" in said
    assert (said.count("a/enk.csv"), said.count("Read "), said.count("0.7500")) == (1, 1, 1)
    assert "Dataset: task/a-amh" in run("task/a-amh", "one.zip").stdout
    spread = run("task", "runs/{dataset}/{system}.csv", "--format", "json")
    assert [(each["dataset"], each["params"]) for each in json.loads(spread.stdout)] == [
        ("a-amh", {}),
        ("a-eng", {}),
        ("pets", {"dataset": "other"}),
    ]
    assert "is a param on pets for 'other'" in spread.stderr


def test_page_api_and_python_take_a_zip(database, client_for, api_for, live_url, tmp_path):
    add(database, FAMILY + phase(feedback="own", quota="{ total = 3, daily = 2 }"))
    ada, entry = join(database, "ada"), zipped(eng=30, deu=20, enk=1)

    def form(**more):
        return {"file": (io.BytesIO(entry.data), entry.name), "system": "bert", **more}

    browser = client_for(ada)
    assert "valid for 2 datasets" in browser.post("/b/task/-/submit", data=form(check="on")).text
    receipt = browser.post("/b/task/-/submit", data=form()).location
    assert "Still to be scored: 2 of 2" in browser.get(receipt).text
    complete_jobs(database)
    assert all(said in browser.get(receipt).text for said in ("0.750", "0.500", "a/enk.csv"))
    assert "on a-eng, a-deu" in browser.get("/b/task/-/submit").text
    assert client_for(join(database, "bob")).get(receipt).status_code == 404

    reply = api_for(ada).post("/api/v1/benchmarks/task/submissions", data=form())
    assert (reply.status_code, reply.json["unmatched"]) == (202, ["a/enk.csv"])
    (path := tmp_path / "entry.zip").write_bytes(entry.data)
    site = leaderboard.connect(live_url, token=create_token(database, ada))
    with site, pytest.warns(UserWarning, match="a/enk.csv"):
        results = [site.submit("task", path, system="bert", check=each) for each in (True, False)]
    assert [each.status for each in results[0].submissions] == ["valid", "valid"]
    assert [each.scores["accuracy"] for each in results[1].submissions] == [0.75, 0.5]
    assert count(database, Submission) == 2


def test_a_zip_opens_its_benchmark_equally_often_however_many_files_it_holds(database):
    add(database, FAMILY + phase())
    ada, statements, counts = join(database, "ada"), [], []
    event.listen(database.engine, "before_cursor_execute", lambda *args: statements.append(args[2]))
    for right in ({"eng": 30}, {"eng": 31, "deu": 31, "amh": 31}):
        statements.clear()
        admit_entry(database, ada, TASK, Upload(zipped(**right), "bert"))
        counts.append([sum(f"FROM {t}" in s for s in statements) for t in ("benchmarks", "splits")])
    assert counts[0] == counts[1] > [0, 0]
