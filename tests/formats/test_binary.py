"""NumPy and Parquet files give what the values that were saved in them give."""

import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from leaderboard.errors import TooLargeError
from leaderboard.formats.sources import File
from tests.reading.test_every_task import IDS, VALUES, by_id
from tests.tasks.tables import refusal
from tests.tasks.texts import Split


def npy(array, **options):
    buffer = io.BytesIO()
    np.save(buffer, array, **options)
    return File("pred.npy", buffer.getvalue())


def parquet_file(table, **options):
    buffer = io.BytesIO()
    parquet.write_table(pa.table(table), buffer, **options)
    return File("pred.parquet", buffer.getvalue())


@pytest.mark.parametrize("task", VALUES)
def test_parquet_gold_and_predictions(task):
    gold, predicted = VALUES[task]
    expected = Split(task, by_id(gold))
    expected = expected.shown(expected.read(by_id(predicted)).values)
    if task == "spans":
        gold, predicted = (
            [[dict(zip(("start", "end", "label"), s, strict=True)) for s in each] for each in side]
            for side in (gold, predicted)
        )
    split = Split(task, parquet_file({"id": IDS, "gold": gold}))
    frame = pd.DataFrame({"id": IDS, "prediction": predicted}).iloc[[2, 0, 3, 1]]
    for options in ({}, {"row_group_size": 3, "use_dictionary": False, "compression": "zstd"}):
        assert split.shown(split.read(parquet_file(frame, **options)).values) == expected


@pytest.mark.parametrize(
    "task", ["classification", "scoring", "regression", "generation", "tagging"]
)
def test_npy_gold_and_predictions(task):
    gold, predicted = VALUES[task]
    split, expected = Split(task, npy(gold)), Split(task, gold)
    expected = expected.shown(expected.read(predicted).values)
    packed = File("pred.npy.gz", gzip.compress(npy(predicted).data))
    for file in (npy(predicted), packed):
        assert split.shown(split.read(file).values) == expected


def test_shapes_and_types_of_arrays():
    numbers = Split("regression", [1, 2, 3])
    for array in (np.float32([[1], [950], [0.5]]), np.array([1, 950, 0.5], ">f8")):
        assert numbers.read(npy(array)).values.tolist() == [1, 950, 0.5]
    assert "missing" in refusal(numbers.read, npy([1, np.nan, 2]))
    matrix = np.asfortranarray([[0, 1, 1], [1, 0, 0], [0, 0, 0]])
    assert Split("multilabel", matrix).read(npy(matrix)).values.tolist() == [(1, 2), (0,), ()]
    pairs = npy([[0.75, 0.25], [0.5, 0.5], [0.125, 0.875]])
    assert Split("scoring", [0, 1, 1]).read(pairs).values.tolist() == [0.25, 0.5, 0.875]
    records = np.array([("b", b"dog"), ("a", b"cat")], [("id", "U1"), ("label", "S3")])
    assert Split("classification", {"a": "cat", "b": "dog"}).score(npy(records)) == 1


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    file = npy(np.array([Trap()], object), allow_pickle=True)
    assert "pickled" in refusal(Split("regression", [1]).read, file)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("file", [npy([1.0, 2.0]), parquet_file({"y": [1.0, 2.0]})])
def test_a_file_cut_short_is_refused_as_what_it_is(file):
    assert "damaged" in refusal(Split("regression", [1, 2]).read, File("x", file.data[:-9]))


def test_limits_hold_before_unpacking(monkeypatch):
    split = Split("generation", ["a"])
    long = pa.DictionaryArray.from_arrays(np.zeros(4000, np.int32), ["x" * 2**20])
    lists = pa.ListArray.from_arrays([0, 4000], long)
    bombs = [parquet_file({"text": each}, store_schema=False) for each in (long, lists)]
    bombs.append(File("x", npy([1.0]).data.replace(b"(1,), }" + b" " * 11, b"(99,9999999999), }")))
    for file in bombs:
        assert len(file.data) < 2**20
        with pytest.raises(TooLargeError):
            split.read(file)
    monkeypatch.setenv("LEADERBOARD_MAX_ITEMS", "2")
    for file in (npy([1, 2, 3]), parquet_file({"y": [1, 2, 3]})):
        assert "2 items" in refusal(split.read, file)
