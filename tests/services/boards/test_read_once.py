"""A stored upload keeps the meaning that it was admitted with, whatever later readers do."""

import gzip
import io
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import update

import leaderboard
from leaderboard.errors import InputError
from leaderboard.evaluation.gold import fingerprint, read_gold_again
from leaderboard.formats import delimited
from leaderboard.formats.folders import zip_files
from leaderboard.formats.sources import File
from leaderboard.reading.columns import Columns
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.stored import Reading
from leaderboard.services.accounts.users import create_user
from leaderboard.services.analyses.reports import read_report
from leaderboard.services.benchmarks.apply import apply_afresh
from leaderboard.services.benchmarks.edit import add_metric, amend_by_options, plan_amendment
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.maintenance.backups import restore_backup, write_backup
from leaderboard.services.maintenance.verify import find_faults
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.edit import withdraw_submission
from leaderboard.services.submissions.queries import get_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import StoredReading
from leaderboard.tasks.base import Task
from tests.reading.test_options import ALL, IDS, records
from tests.services.factories import GOLD, TASK, add, answers, baseline, board, join, scores, submit
from tests.storage.misread_site import FILES
from tests.storage.sample_site import DATA
from tests.tasks.texts import Split
from tests.web.fixtures import log_in_as, make_app, with_token

OLD, UNCLEAR = Address("old"), Address("unclear")


def change_readers(monkeypatch, how="refuse"):
    read = Task.read

    def changed(*arguments):
        if how == "refuse":
            raise InputError("A later reader refuses it.")
        found = read(*arguments)
        return replace(found, values=found.values[::-1])

    monkeypatch.setattr(Task, "read", changed)
    clear_caches()


@pytest.mark.parametrize("task", [*ALL, "ranking"])
def test_a_reading_comes_back_as_it_went(task):
    gold, predicted = ALL.get(task, ([["a"], ["b"], ["a"], ["c"]], [["b", "a"]] * 4))
    if task == "ranking":
        split = Split(task, dict(zip(IDS, gold, strict=True)))
        read = split.read(dict(zip(IDS, predicted, strict=True)))
    else:
        split = Split(task, records("gold", gold, id=IDS))
        read = split.read(records("prediction", predicted, id=IDS))
    back = Reading.from_bytes(Reading(read, split.gold.labels, "").to_bytes(), "").predictions
    values = split.task.restore(back.values, np.arange(len(split.gold.labels) + 1))
    assert (values.dtype, repr(values.tolist())) == (read.values.dtype, repr(read.values.tolist()))
    assert back.reading == read.reading != ""


@pytest.mark.parametrize("how", ["refuse", "misread"])
def test_later_readers_change_nothing(database, monkeypatch, tmp_path, how):
    svm = {"rest": baseline(predictions='{ test = "svm.csv" }'), "svm": answers(24)}
    add(database, **svm)
    submit(database, 30)
    change_readers(monkeypatch, how)
    add_metric(database, LOCAL_ADMIN, TASK, "macro_f1", "")
    assert scores(database) == [("bert", 0.75)]

    # The new label sorts first, so every code moves. Two right answers are lost, and one item.
    gold = GOLD.replace(b"i0,cat", b"i0,ant").replace(b"i1,dog\n", b"")
    add(database, correction="Second look", gold=gold, **svm)
    assert scores(database) == [("bert", 28 / 39)]
    assert list(find_faults(database)) == []

    write_backup(database, tmp_path / "backup")
    restore_backup(Settings(tmp_path / "copy"), tmp_path / "backup")
    with Database.open(Settings(tmp_path / "copy")) as copy:
        add_metric(copy, LOCAL_ADMIN, TASK, "error_rate", "")
        rows = {row["name"]: row["scores"]["error_rate"]["value"] for row in board(copy)["rows"]}
    assert (rows["bert"], rows["svm"]) == (11 / 39, 17 / 39)


def test_an_upload_is_parsed_once(database, monkeypatch):
    add(database)
    calls, read = [], Task.read
    monkeypatch.setattr(Task, "read", lambda *given: calls.append(clear_caches()) or read(*given))
    clear_caches()
    submit(database, 31)
    add_metric(database, LOCAL_ADMIN, TASK, "macro_f1", "")
    assert len(calls) == 1


@pytest.mark.parametrize("way", ["page", "api", "zip", "python"])
def test_no_way_in_parses_a_file_again(database, monkeypatch, tmp_path, way):
    add(database)
    app, ada, parsed, read = make_app(database), join(database, "ada"), [], delimited.read
    monkeypatch.setattr(
        delimited, "read", lambda text, expect: parsed.append(text.data) or read(text, expect)
    )
    clear_caches()
    name, data = "pets.csv", answers(31)
    if way == "python":
        (tmp_path / name).write_bytes(data)
        with leaderboard.connect() as site:
            site.submit("task", tmp_path / name, check=True, commit="")
            site.submit("task", tmp_path / name, commit="")
    else:
        client, path = {
            "page": (log_in_as(app, ada), "/b/task/pets/submit"),
            "api": (with_token(app, ada), "/api/v1/benchmarks/task/datasets/pets/submissions"),
            "zip": (with_token(app, ada), "/api/v1/benchmarks/task/submissions"),
        }[way]
        file = zip_files("all.zip", {name: data}) if way == "zip" else File(name, data)
        client.post(path, data={"system": "pets", "file": (io.BytesIO(file.data), file.name)})
    clear_caches()  # The worker is another process.
    complete_jobs(database)
    clear_caches()
    assert log_in_as(app, ada).get("/submissions/1").status_code == 200
    assert (scores(database), parsed.count(data)) == ([("pets", 31 / 40)], 1)


def test_an_organisers_new_ruling_reaches_stored_files(database):
    add(database, dataset='missing = "wrong"')
    row = submit(database, answers(40, range(30)))["row"]
    assert "10 items had no prediction, and were filled in." in row["notices"]
    add(database, dataset='missing = "cat"')
    assert scores(database) == [("bert", 35 / 40)]
    add(database)
    assert scores(database) == [("bert", 30 / 40)]


def test_verify_finds_a_damaged_reading(database):
    add(database)
    submit(database, 30)
    with database.write() as session:
        session.execute(update(StoredReading).values(data=b"PK\x03\x04"))
    assert "reading of run.csv is damaged" in "".join(find_faults(database))


@pytest.fixture
def released(settings, tmp_path):
    (tmp_path / "old").write_bytes(gzip.decompress((DATA / "misread-0001.db.gz").read_bytes()))
    restore_backup(settings, tmp_path / "old")
    clear_caches()
    with Database.open(settings) as database:
        yield database


def entries(database, address=OLD):
    rows = read_board(database, LOCAL_ADMIN, address)["rows"]
    return {row["name"]: row for row in rows if row["kind"] == "entry"}


def standings(database):
    rows = entries(database).items()
    return {name: (row["rank"], round(row["scores"]["mae"]["value"], 6)) for name, row in rows}


@pytest.mark.parametrize("readers", ["refuse", "take another column"])
def test_what_the_first_version_admitted_stays(released, monkeypatch, readers):
    if readers != "refuse":
        monkeypatch.setattr(Columns, "only", lambda self, found, *_: self.claim(found[-1]))
    stored = {"refused": (1, 0.24375), "clean": (2, 0.4875), "misread": (3, 0.73125)}
    assert standings(released) == stored
    rows = entries(released)
    assert "keeps its stored scores" in rows["refused"]["notices"][0]
    assert rows["refused"]["comparisons"]
    assert not rows["clean"]["notices"]
    assert "'prediction'" in get_submission(released, LOCAL_ADMIN, 1)["reading"]
    assert not [fault for fault in find_faults(released) if fault.startswith("old/")]

    for metric in ("rmse", "mse"):
        add_metric(released, LOCAL_ADMIN, OLD, metric, "")
        unranked = {name: (None, score) for name, (_, score) in stored.items()}
        assert standings(released) == unranked | {"clean": (1, 0.4875)}
    row = entries(released)["refused"]
    assert "outdated" in row["unranked"]
    assert row["scores"]["rmse"]["value"] is None
    assert not [fault for fault in find_faults(released) if fault.startswith("old/")]

    file = File("refused.csv", FILES["refused.csv"].encode())
    submit_and_score(released, LOCAL_ADMIN, OLD, Upload(file, "refused", prediction_column="bert"))
    assert standings(released)["refused"] == (2, 2.4375)


def test_a_kept_file_shows_no_items_and_says_so(released):
    rows, client = (
        entries(released),
        log_in_as(make_app(released), create_user(released, "ada", is_admin=True)),
    )
    for kept in ("refused", "misread"):
        assert read_report(released, LOCAL_ADMIN, OLD, rows[kept]["id"]).details is None
        pair = f"a={rows[kept]['id']}&b={rows['clean']['id']}"
        assert client.get(f"/b/old/old/compare?{pair}").status_code == 200
        assert "whose predictions can be read" in client.get(f"/b/old/old/items?{pair}").text
        assert (
            "no slices or single items" in client.get(f"/b/old/old/systems/{rows[kept]['id']}").text
        )
    assert read_report(released, LOCAL_ADMIN, OLD, rows["clean"]["id"]).details


@pytest.mark.parametrize("readers", ["refuse", "take another column"])
def test_a_stored_gold_keeps_its_column_until_it_is_corrected(released, monkeypatch, readers):
    def mae(name):
        return entries(released, UNCLEAR)[name]["scores"]["mae"]["value"]

    if readers != "refuse":
        monkeypatch.setattr(Columns, "only", lambda self, found, *_: self.claim(found[-1]))
    file = File("new.csv", FILES["clean.csv"].encode())
    submit_and_score(released, LOCAL_ADMIN, UNCLEAR, Upload(file, "new"))
    add_metric(released, LOCAL_ADMIN, UNCLEAR, "rmse", "")
    assert [mae("clean"), mae("new")] == pytest.approx([0.4875] * 2)
    assert list(find_faults(released)) == []

    def amend(dataset):
        return amend_by_options(dataset, {"gold_column": "difficulty"})

    def make_plan():
        return plan_amendment(released, LOCAL_ADMIN, UNCLEAR, amend)

    apply_afresh(released, LOCAL_ADMIN, make_plan, "The wrong column", "")
    assert mae("clean") == pytest.approx(0.73125)


@pytest.mark.parametrize(
    ("task", "text", "settled"),
    [
        ("classification", "a\nb\n-\n" * 8, {"labels": ("-", "a", "b")}),
        ("classification", "0\n" + "3\n5\n" * 6, {"labels": ("0", "3", "5")}),
        ("regression", "0\n" + "3\n5\n" * 6, {"gold_column": 1}),
        ("regression", "id,score,ref_len\na,1.5,7\nb,2.5,9\n", {"gold_column": "ref_len"}),
    ],
)
def test_no_doubt_is_raised_again_about_a_stored_gold(task, text, settled):
    then = Split(task, text, **settled).gold
    files, options = GoldFiles(File("gold", text.encode())), ReadingOptions(labels=then.labels)
    again = read_gold_again(task, files, options, fingerprint(then))
    assert again.values.tolist() == then.values.tolist()


def test_a_withdrawal_reaches_a_board_whose_gold_cannot_be_read(released, monkeypatch):
    def refuse(*_):
        raise InputError("A later reader refuses it.")

    monkeypatch.setattr(Task, "read_gold", refuse)
    withdraw_submission(released, LOCAL_ADMIN, 1, "Sent by mistake")
    assert "last scored" in read_board(released, LOCAL_ADMIN, OLD)["notices"][0]
    assert list(entries(released)) == ["refused", "misread"]
