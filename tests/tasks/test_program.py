"""Scoring programs on Codabench's contract, through `compare`."""

import io
import shutil
import socket
import stat
from zipfile import ZipFile, ZipInfo

import numpy as np
import pytest

import leaderboard
from leaderboard.formats.folders import zip_files
from leaderboard.formats.sources import File
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.program import TASK, run
from leaderboard.tasks.program.files import kept_by
from tests.programs import ACCURACY, GOLD, answers, entry, python_program, write
from tests.tasks.tables import refusal


@pytest.fixture(params=["bubblewrap", "plain"])
def either_way(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(shutil, "which", lambda _: None)
    elif run.sandbox() is None:
        pytest.skip("Bubblewrap cannot run here.")
    return request.param


@pytest.fixture
def compare(tmp_path):
    def compare(program=ACCURACY, system=None, gold=GOLD, metrics="accuracy", **options):
        scorer = write(tmp_path / "scorer", program)
        reference = write(tmp_path / "reference", {"gold.csv": gold})
        systems = {"s": system or entry(answers(6))}
        board = leaderboard.compare(reference, systems, scorer=scorer, metrics=metrics, **options)
        found = board.to_dict()
        row = next(row for row in found["rows"] if row["name"] == "s")
        return row | row["scores"][found["metrics"][0]] | {"board": found}

    return compare


@pytest.mark.slow
def test_a_program_with_fixed_paths_gets_the_interval_of_the_same_function(compare, either_way):
    found = compare(
        metrics=["accuracy", "error_rate(direction=lower)"], baselines={"b": entry(answers(30))}
    )
    same = leaderboard.compare(
        File("gold.csv", GOLD.encode()),
        {"s": File("answer.csv", answers(6).encode())},
        metrics=[lambda gold, predictions: np.mean(gold == predictions)],
        unknown_labels="wrong",
    ).to_dict()
    expected = next(row for row in same["rows"] if row["name"] == "s")["scores"]["lambda"]
    assert found["scores"]["accuracy"] == pytest.approx(expected)
    assert found["scores"]["error_rate(direction=lower)"]["value"] == pytest.approx(0.1)
    assert found["comparisons"][0]["verdict"] == "better"
    said = " ".join(found["board"]["notices"])
    assert ("Bubblewrap is not installed" in said) == (either_way == "plain")


def _npy(values):
    np.save(buffer := io.BytesIO(), np.array(values))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("reference", "given", "without_second"),
    [
        ({"y": b"1\n2\n3\n"}, {"p": b"4\r\n5\r\n6"}, {"y": b"1\n3\n", "p": b"4\r\n6"}),
        (
            {"y.csv": b'id,text\na,"x\ny"\nb,z\nc,w\n'},
            {"p.tsv": b"c\t1\nb\t2\nb\t3\nz\t4\n"},
            {"y.csv": b'id,text\na,"x\ny"\nc,w\n', "p.tsv": b"c\t1\nz\t4\n"},
        ),
        (
            {"y.json": b'{"a": 1, "b": 2, "c": 3}'},
            {"p.jsonl": b'{"id": "b", "v": 1}\n{"id": "c", "v": 1}\n{"id": "a", "v": 0}\n'},
            {
                "y.json": b'{"a": 1,\n"c": 3}',
                "p.jsonl": b'{"id": "c", "v": 1}\n{"id": "a", "v": 0}\n',
            },
        ),
        (
            {"y.csv": b"filename,label\nu,0\nv,1\nw,0\n"},
            {"p.npy": _npy([[1, 2], [3, 4], [5, 6]])},
            {"y.csv": b"filename,label\nu,0\nw,0\n", "p.npy": _npy([[1, 2], [5, 6]])},
        ),
        (
            {"y.conll": b"a B\nb I\n\nc O\n\nd O\n", "README": b"x\ny\nz\n"},
            {"p": b"B\nI\n\nO\n\nB\n"},
            {"y.conll": b"a B\nb I\n\nd O\n", "README": b"x\ny\nz\n", "p": b"B\nI\n\nB\n"},
        ),
    ],
)
def test_a_subset_keeps_each_files_form_and_order(reference, given, without_second):
    scorer = zip_files("s.zip", {"metadata": b"command: 'true'"})
    gold = TASK.read_gold(GoldFiles(zip_files("r.zip", reference), scorer=scorer), ReadingOptions())
    values = TASK.read_predictions(zip_files("e.zip", given), gold, ReadingOptions()).values
    sides = [(items[0].among, items) for items in (gold.values, values)]
    assert [side.keeping(kept_by(items)) for side, items in sides] == [reference, given]
    cut = [side.keeping(kept_by(items[[2, 0]])) for side, items in sides]
    assert cut[0] | cut[1] == without_second


def _changed(old, new):
    return ACCURACY | {"score.awk": ACCURACY["score.awk"].replace(old, new)}


@pytest.mark.parametrize(
    ("program", "text", "why"),
    [
        (ACCURACY, "id,label\n1,heron\n", "could not be matched"),
        (_changed('print "the', 'if (n < 60) exit 1; print "the'), answers(6), "exit status 1"),
        pytest.param(
            _changed('print "the', 'if (n < 60) right = 0; print "the'),
            answers(6),
            "all lower",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_no_interval_is_invented(compare, program, text, why):
    found = compare(program, entry(text), targets={"half": 0.5})
    assert (found["value"] > 0, found["low"], found["rank"]) == (True, None, 1)
    assert why in found["notices"][0]
    assert found["comparisons"][0]["p"] is None


LOOK_AROUND = """import json, os, socket, sys
try:
    socket.create_connection(("127.0.0.1", {port}), 2)
    network = 1
except OSError:
    network = 0
scores = dict(network=network, home=os.path.exists({home!r}), secret="hush" in str(os.environ))
json.dump(scores, open(os.path.join(sys.argv[2], "scores.json"), "w"))
"""


def test_what_is_isolated(compare, either_way, tmp_path, monkeypatch):
    home = write(tmp_path / "home", {"leaderboard.db": ""})
    monkeypatch.setenv("LEADERBOARD_HOME", str(home))
    monkeypatch.setenv("LEADERBOARD_SECRET_KEY", "hush")
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = LOOK_AROUND.format(port=server.getsockname()[1], home=str(home / "leaderboard.db"))
        found = compare(
            python_program(source), gold="one row", metrics=["network", "home", "secret"]
        )
    is_open = either_way == "plain"
    assert [score["value"] for score in found["scores"].values()] == [is_open, is_open, 0]


@pytest.mark.parametrize(
    ("variable", "value", "source"),
    [
        ("LEADERBOARD_JOB_SECONDS", "1", "import time; time.sleep(60)"),
        ("LEADERBOARD_JOB_MEMORY_MB", "40", "import time; x = b'x' * 2**26; time.sleep(60)"),
    ],
)
def test_a_program_is_held_to_the_jobs_limits(
    compare, either_way, monkeypatch, variable, value, source
):
    monkeypatch.setenv(variable, value)
    assert variable in refusal(compare, python_program(source))


def test_a_refusal_does_not_quote_the_program(compare):
    with pytest.raises(leaderboard.InputError, match="exit status 3") as raised:
        compare(system=entry("1,crash\n"))
    assert "heron" not in str(raised.value)
    assert raised.value.__notes__ == ["expected heron"]


@pytest.mark.parametrize(
    ("name", "mode", "mention"),
    [
        ("../ref/gold.csv", stat.S_IFREG, "leads outside"),
        ("/answer.csv", stat.S_IFREG, "leads outside"),
        ("answer.csv", stat.S_IFLNK, "is a link"),
    ],
)
def test_an_entry_holds_no_links_or_outside_paths(compare, name, mode, mention):
    member, buffer = ZipInfo(name), io.BytesIO()
    member.external_attr = mode << 16
    with ZipFile(buffer, "w") as archive:
        archive.writestr(member, "../ref/gold.csv")
    assert mention in refusal(compare, system=File("entry.zip", buffer.getvalue()))


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"program": {"score.py": ""}}, "metadata.yaml"),
        ({"program": {"metadata": "command: 'true'"}}, "wrote no scores.json"),
        (
            {"metrics": "acuracy", "gold": "1,heron", "system": entry("1,heron")},
            "no score 'acuracy'",
        ),
        ({"slice_column": "label"}, "slice_column does not apply"),
    ],
)
def test_a_faulty_set_up_is_refused(compare, options, mention):
    assert mention in refusal(compare, **options)
