"""What an upload may cost follows from the size of its gold."""

import gzip
import io
import json
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from leaderboard.errors import TooLargeError
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.edit import add_metric
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.services.submissions import room
from leaderboard.services.submissions.admission import check_submission
from leaderboard.services.submissions.entries import check_entry
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage import blobs
from leaderboard.storage.models.submissions import StoredReading, Submission
from tests.formats.test_limits import with_sheet
from tests.services.factories import TASK, add, answers, count, join, plan_of, scores, submit
from tests.services.submissions.test_entries import FAMILY
from tests.tasks.tables import workbook, zipped

GOLDS = {
    "classification": answers(40),
    "generation": b"a b\nc d\n",
    "tagging": b"a O\nb B-X\n\nc O\n",
    "parsing": b"1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n\n" * 2,
    "ranking": b"q1 0 d1 1\nq2 0 d2 1\n",
    "graded": b"id\nt/0\nt/1\n",
}
PASSED = b'{"task_id": "t/0", "result": "", "passed": true}\n'


def add_task(database, task, gold=None, options=""):
    text = f'name = "task"\n[datasets.d]\ntask = "{task}"\n{options}\nsplits.test.gold = "gold.csv"'
    apply_plan(database, LOCAL_ADMIN, plan_of(text, gold=gold or GOLDS[task]))


def check(database, data, viewer=LOCAL_ADMIN):
    return check_submission(database, viewer, TASK, Upload(File("run", data), "bert"))


def saved(write, values):
    write(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def as_parquet(column):
    return saved(lambda file, table: parquet.write_table(table, file), pa.table({"label": column}))


def with_part(path, xml):
    with zipfile.ZipFile(io.BytesIO(workbook(s=[("id", "label")]))) as book:
        return zipped({name: book.read(name) for name in book.namelist()} | {path: xml})


@pytest.fixture
def little_room(monkeypatch):
    """Whatever the task: 1,000 rows, 10,000 values and 1 MB, and a little for each item."""
    monkeypatch.setattr(room, "_BY_TASK", {})
    monkeypatch.setattr(room, "_OF_CELLS", (room._Share(1, 10, 1100), 1000))


MANY = b"{}," * 6000
ROWS, VALUES, SIZE = "[0-9,]+ rows", "[0-9,]+ values", "1 MB"
TOO_MUCH = {
    "delimited rows": ("classification", lambda: b"a\n" * 5000, ROWS),
    "delimited cells": ("classification", lambda: (b"a," * 99 + b"\n") * 200, VALUES),
    "own delimiter": ("classification", lambda: b"sep=x\n" + (b"ax" * 99 + b"\n") * 200, VALUES),
    "long cells": ("classification", lambda: b"a" * 2**21, SIZE),
    "json lines": ("classification", lambda: b"{}\n" * 2000, ROWS),
    "json beside": ("classification", lambda: b'{"labels":[0],"x":[%b0]}' % MANY, VALUES),
    "json behind a quote": ("classification", lambda: b'{}\n"\n[%b0]' % MANY, VALUES),
    "sparse json": (
        "classification",
        lambda: json.dumps([{"id": n, f"k{n}": 0} for n in range(500)]).encode(),
        VALUES,
    ),
    "yaml": ("classification", lambda: b"- label: a\n" * 5000, ROWS),
    "gzip": ("classification", lambda: gzip.compress(b"a" * 2**21), SIZE),
    "gzip in zip": ("classification", lambda: zipped({"p": gzip.compress(MANY * 2)}), VALUES),
    "zip": ("classification", lambda: zipped({"p": b"a" * 2**21}), SIZE),
    "npy rows": ("classification", lambda: saved(np.save, np.zeros(2000)), ROWS),
    "npy cells": ("classification", lambda: saved(np.save, np.zeros((40, 500))), VALUES),
    "npy fields": ("classification", lambda: saved(np.save, np.zeros(40, "i1,500i1")), VALUES),
    "parquet rows": ("classification", lambda: as_parquet([0] * 2000), ROWS),
    "parquet lists": ("classification", lambda: as_parquet([[0] * 500] * 40), VALUES),
    "parquet texts": ("classification", lambda: as_parquet(["a" * 2**16] * 40), SIZE),
    "workbook rows": ("classification", lambda: with_sheet(b'<row r="9999"/>'), ROWS),
    "workbook cells": (
        "classification",
        lambda: with_sheet(b'<row><c r="XFD2"/></row>' * 2),
        VALUES,
    ),
    "workbook styles": (
        "classification",
        lambda: with_part("xl/styles.xml", "<a/>" * 4000),
        VALUES,
    ),
    "segments": ("generation", lambda: b"a\n" * 2000, ROWS),
    "conll rows": ("tagging", lambda: b"a O\n" * 5000, ROWS),
    "conll words": ("tagging", lambda: (b"a " * 100 + b"O\n") * 200, VALUES),
    "wide spaces": ("tagging", lambda: ("a\xa0" * 100 + " O\n").encode() * 200, VALUES),
    "conllu": ("parsing", lambda: GOLDS["parsing"] * 600, VALUES),
    "trec": ("ranking", lambda: b"q1 Q0 d1 1 1 run\n" * 5000, ROWS),
    "log": ("graded", lambda: PASSED * 1200, ROWS),
    "log's record": ("graded", lambda: PASSED + b'{"x":[%b0]}' % MANY, VALUES),
    "many logs": (
        "graded",
        lambda: zipped({f"{n}.json": b'{"eval":[%b0]}' % MANY[:900] for n in range(20)}),
        VALUES,
    ),
    "eval log": (
        "graded",
        lambda: zipped({"header.json": b"[%b0]" % MANY, "summaries.json": "[]"}),
        VALUES,
    ),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_every_format_is_bounded_by_the_gold(database, little_room, case):
    task, make, limit = TOO_MUCH[case]
    add_task(database, task)
    with pytest.raises(TooLargeError, match=f"^run: over the limit of {limit}"):
        check(database, make())


def test_a_zip_for_several_datasets_has_the_room_of_them_all(database, little_room):
    add(database, FAMILY)

    def check_zip(megabytes):
        data = zipped({"a/eng.csv": answers(30), "other": bytes(megabytes * 2**20)})
        return check_entry(database, LOCAL_ADMIN, TASK, Upload(File("all.zip", data), "bert"))

    assert check_zip(3)["unmatched"] == ["other"]
    with pytest.raises(TooLargeError, match=r"limit of 4 MB.* for the gold's 160 items"):
        check_zip(4)


def test_a_workbook_cannot_hide_its_size_in_entities(database):
    add(database)
    with pytest.raises(ValueError, match="damaged"):
        check(database, with_part("xl/other.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'))


def test_the_refusal_gives_the_limit_and_a_remedy_for_its_sender(database, monkeypatch):
    add(database)
    ada, data = join(database, "ada"), b"{}\n" * 150_000
    with pytest.raises(TooLargeError) as raised:
        submit(database, data, viewer=ada)
    assert str(raised.value).splitlines()[0] == (
        "run.csv: over the limit of 100,800 rows for the gold's 40 items. Check that this is the "
        "right file, and leave out what is not scored, such as input texts and other splits. "
        "The site's operator can allow more."
    )
    assert count(database, Submission) == 0
    with pytest.raises(TooLargeError, match="LEADERBOARD_UPLOAD_FACTOR"):
        submit(database, data)
    monkeypatch.setenv("LEADERBOARD_MAX_ITEMS", "1000")
    with pytest.raises(TooLargeError, match=r"1,000 items.*LEADERBOARD_MAX_ITEMS"):
        submit(database, data)


@pytest.mark.slow
def test_neither_a_gold_nor_a_stored_file_is_bound(database, little_room, monkeypatch):
    padded = answers(40).replace(b"\n", b"," * 400 + b"\n")
    add(database, gold=padded)
    clear_caches()
    submit(database, 20, "svm")
    with monkeypatch.context() as patch:
        patch.setenv("LEADERBOARD_UPLOAD_FACTOR", "2")
        submit(database, padded)
    with pytest.raises(TooLargeError):
        submit(database, padded + b"\n", "new")
    with database.write() as session:  # As on a site of the first format.
        session.query(StoredReading).delete()
    clear_caches()
    assert submit(database, padded)["retry"]
    add_metric(database, LOCAL_ADMIN, TASK, "macro_f1", "")
    assert scores(database) == [("bert", 1), ("svm", 0.5)]
    assert count(database, StoredReading) == 2


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def with_texts_and_probabilities():
    labels = [f"class {n}" for n in range(500)]
    gold = lines({"id": n, "label": labels[n % 500]} for n in range(2000))
    row = {"text": "Well, it is a review. " * 60, "probabilities": [0.002] * 500}
    return (
        "classification",
        gold,
        "",
        lines({"id": n, "prediction": labels[0], **row} for n in range(2000)),
    )


def deep_run():
    gold = "".join(f"q{q} 0 d1 1\n" for q in range(40))
    run = "".join(f"q{q} Q0 d{d} {d} {-d} run\n" for q in range(200) for d in range(1000))
    return "ranking", gold.encode(), 'extra = "ignore"', run.encode()


def many_samples_with_prompts():
    gold = "id\n" + "".join(f"t/{n}\n" for n in range(164))
    record = {"result": "", "passed": True, "completion": "f(a, [b])\n" * 50}
    log = lines({"task_id": f"t/{n}", **record} for n in range(164) for _ in range(200))
    return "graded", gold.encode(), "", log


def whole_corpus():
    return "classification", answers(40), 'extra = "ignore"', answers(40, range(300_000))


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        with_texts_and_probabilities,
        deep_run,
        many_samples_with_prompts,
        whole_corpus,
    ],
)
def test_what_is_rightly_larger_than_the_gold_is_taken(database, case):
    task, gold, options, data = case()
    add_task(database, task, gold, options)
    assert check(database, data)["status"] == "valid"


def test_a_gold_of_long_items_has_room_for_itself(database, little_room):
    documents = (b"%b O\n" % (b"word" * 100) * 1500 + b"name B-X\n\n") * 2
    add_task(database, "tagging", documents)
    assert check(database, documents)["status"] == "valid"


COSTLY = {
    "9 million lines": lambda: gzip.compress(b'{"id":"i0","label":"cat"}\n' * 100_000) * 90,
    "9 million short lines": lambda: gzip.compress(b"[0]\n" * 100_000) * 90,
    "40 million objects": lambda: (
        gzip.compress(b'{"predictions": %b, "x": [' % json.dumps(["cat"] * 5000).encode())
        + gzip.compress(b"{}," * 1_000_000) * 40
        + gzip.compress(b"{}]}")
    ),
    "650,000 rows of a workbook": lambda: with_sheet(
        b"<row><c><v>1</v></c><c><v>2</v></c></row>" * 650_000
    ),
}
# The caps count from when the gold is read, and in CPU time, which a busy machine does not use up.
CAPPED = """
import pathlib, resource, sys, time
import leaderboard
from leaderboard.errors import TooLargeError

site = leaderboard.connect()
site.submit("task", sys.argv[1], check=True)
pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
resource.setrlimit(resource.RLIMIT_AS, [pages * resource.getpagesize() + 200 * 2**20] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [int(time.process_time()) + 6] * 2)
for path in sys.argv[2:]:
    began = time.process_time()
    try:
        site.submit("task", path, system="bert", commit="")
    except TooLargeError as error:
        print(f"{time.process_time() - began:.2f} s", error)
print("Done.")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps memory by Linux's means")
def test_small_files_that_would_take_gigabytes_are_refused_under_a_cap(database, start, tmp_path):
    gold = answers(5000, range(5000))
    add(database, gold=gold)
    files = {"valid": gold} | {name: make() for name, make in COSTLY.items()}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    process = start("-c", CAPPED, *(tmp_path / name for name in files))
    process.wait_for("Done")
    for name in COSTLY:
        assert f"{name}: over the limit of " in process.output
    assert process.output.count("for the gold's 5,000 items") == len(COSTLY)


def test_what_the_database_could_not_give_back_is_not_stored(database, monkeypatch):
    add(database)
    monkeypatch.setattr(blobs, "MOST_STORED_MB", 1)
    noise = np.random.default_rng(0).bytes(2**20 + 100)
    with pytest.raises(TooLargeError, match="over the 1 MB that the database can keep"):
        submit(database, zipped({"run.csv": answers(30), "README": noise}))
    assert count(database, Submission) == 0
    assert submit(database, answers(30) + b" " * 2**21)["status"] == "scored"
