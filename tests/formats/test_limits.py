"""Past a limit, a clear refusal in little memory."""

import gzip
import io
import tracemalloc
import zipfile

import pytest

from leaderboard.errors import InputError, TooLargeError
from leaderboard.formats.sources import read_file
from tests.tasks.tables import read, read_gold, workbook, zipped

MEGABYTE = 2**20


def with_sheet(xml):
    with zipfile.ZipFile(io.BytesIO(workbook(s=[("id", "label")]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"</sheetData>", xml + b"</sheetData>")
    return zipped(parts | {"xl/worksheets/sheet1.xml": sheet})


BOMBS = {
    "gzip": (lambda: gzip.compress(b"0\n" * MEGABYTE) * 50, "FILE_MB"),
    "zip": (lambda: zipped({"p.csv": b"0\n" * 8 * MEGABYTE}), "FILE_MB"),
    "gzip in zip": (lambda: zipped({"p.gz": gzip.compress(bytes(MEGABYTE)) * 99}), "FILE_MB"),
    "members": (lambda: zipped({str(n): "" for n in range(1001)}), "ARCHIVE_MEMBERS"),
    "large sheet": (lambda: with_sheet(b" " * 8 * MEGABYTE), "FILE_MB"),
    "far cells": (
        lambda: with_sheet(b'<row><c r="XFD2"/></row>' * 5000),
        "FILE_MB",
    ),
    "far row": (lambda: with_sheet(b'<row r="99999999999"><c><v>1</v></c></row>'), "rows"),
    "depth": (lambda: b"[" * MEGABYTE, "JSON_DEPTH"),
    "depth after a quote": (lambda: b'["\\"",' + b"[" * 64 + b"]" * 65, "JSON_DEPTH"),
    "json items": (lambda: b"[" + b"[]," * 300_000 + b"[]]", "ITEMS"),
    "json lines": (lambda: b"{}\n" * 300_000, "ITEMS"),
    "lines": (lambda: b"a\n" * MEGABYTE, "ITEMS"),
    "one line": (lambda: b"a," * MEGABYTE, "LINE_MB"),
    "columns": (lambda: b"id,label\n" + b"a,b\n" * 300 + b"," * 500_000, "10,100 columns.*LABELS"),
    "labels": (lambda: "\n".join(f"c{n}" for n in range(10_001)), "LABELS"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_bombs_are_refused_in_bounded_memory(bomb, monkeypatch):
    make, limit = BOMBS[bomb]
    data = make()
    for name, value in {"FILE_MB": 4, "LINE_MB": 1, "ITEMS": 20_000}.items():
        monkeypatch.setenv(f"LEADERBOARD_MAX_{name}", str(value))
    read_gold(workbook(s=[("a",), ("b",)]))  # So that no import is measured.
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=limit):
            read_gold(data)
        assert tracemalloc.get_traced_memory()[1] < 20 * MEGABYTE
    finally:
        tracemalloc.stop()


def test_a_file_at_a_limit_is_read(monkeypatch):
    monkeypatch.setenv("LEADERBOARD_MAX_ITEMS", "3")
    monkeypatch.setenv("LEADERBOARD_MAX_LABELS", "2")
    monkeypatch.setenv("LEADERBOARD_MAX_JSON_DEPTH", "1")
    assert read("label\n[\n]\n[\n", '["[", "[", "]"]')[0] == ["[", "[", "]"]
    for too_much in ("a\nb\na\nb\n", [0, 1, 0, 1], [0, 1, 2], '[["a"], ["b"]]'):
        with pytest.raises(TooLargeError):
            read_gold(too_much)


def test_a_large_file_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(256 * MEGABYTE + 1)
    with pytest.raises(TooLargeError, match="256 MB"):
        read_file(tmp_path / "big")


def test_a_faulty_setting_is_named(monkeypatch):
    monkeypatch.setenv("LEADERBOARD_MAX_ITEMS", "lots")
    with pytest.raises(InputError, match="LEADERBOARD_MAX_ITEMS"):
        read_gold([0, 1])
