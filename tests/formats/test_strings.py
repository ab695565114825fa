import csv
import io
import random
import sys

import numpy as np
import pytest

from leaderboard.formats import strings
from leaderboard.formats.grid import cut, cut_words
from leaderboard.formats.numbers import read_numbers
from leaderboard.formats.strings import Ids, Strings

TEXTS = ["", "7", "07", "7.0", "a" * 8, "a" * 9, "é", "e\u0301", "x" * 200, "x" * 199 + "y", "a\0"]


@pytest.mark.parametrize("collide", [False, True])
def test_matching_is_exact_even_where_hashes_collide(collide, monkeypatch):
    if collide:
        monkeypatch.setattr(strings, "_mix", np.zeros_like)
    ids = Ids.of(TEXTS)
    assert list(ids) == TEXTS
    found = Ids.of([*TEXTS[::-1], "a"]).positions_in(ids)
    assert found.tolist() == [*reversed(range(len(TEXTS))), -1]
    twice = Ids.of(TEXTS * 2)
    codes, distinct = twice.factorise()
    assert (len(distinct), list(distinct.take(codes))) == (len(TEXTS), TEXTS * 2)
    assert twice.repeats().tolist() == list(range(len(TEXTS), 2 * len(TEXTS)))


def test_a_hash_depends_on_its_id_alone_and_never_changes():
    assert Ids.of(TEXTS).hashes.tolist() == [Ids.of([text]).hashes[0] for text in TEXTS]
    assert Ids.of(["ex1", "x" * 200]).hashes.tolist() == [6787911967559065825, 10205568089174323286]


def test_hashes_of_similar_ids_are_well_mixed():
    hashes = Ids.of(f"item-{n:08}" for n in range(20_000)).hashes
    shares = np.unpackbits(hashes.view(np.uint8).reshape(-1, 8), axis=1).mean(axis=0)
    assert np.abs(shares - 0.5).max() < 0.015


@pytest.mark.parametrize("delimiter", ",;")
def test_cells_are_those_that_the_csv_module_wrote(delimiter):
    generator = random.Random(delimiter)
    rows = [
        ["".join(generator.choices('aé",;\n', k=generator.randrange(6))) for _ in range(3)]
        for _ in range(500)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    grid = cut(text.getvalue().encode(), delimiter, "file")
    assert list(grid.cells) == [cell for row in rows for cell in row]
    breaks = np.cumsum([0] + [1 + "".join(row).count("\n") for row in rows[:-1]])
    assert grid.lines.tolist() == (breaks + 1).tolist()


@pytest.mark.parametrize("odd", [*TEXTS, "\0", "a\nb", "\n", "é" * 64])
def test_a_long_column_gives_back_its_cells(odd):
    texts = ["a", "", "née"] * 50 + [odd]
    assert list(Strings.of(texts)) == texts


def test_words_are_those_that_python_splits_at_any_kind_of_space():
    spaces = [each for each in map(chr, range(sys.maxunicode)) if each.isspace() and each != "\n"]
    generator = random.Random(0)
    lines = [f"a{space}b" for space in spaces] + [
        "".join(generator.choices('aé"\x01  \t\xa0', k=generator.randrange(8))) for _ in range(500)
    ]
    grid = cut_words("".join(f"{line}\n" for line in lines).encode(), "file", str.split)
    assert [grid.whole_row(at) for at in range(len(grid))] == [line.split() for line in lines]


@pytest.mark.parametrize(
    "odd", ["-0", "-0.0", "+1", ".5", "5.", "007", "1e999", "9" * 32, "1E-400"]
)
def test_numbers_are_bit_for_bit_those_of_float(odd):
    generator = np.random.default_rng(0)
    numbers = (generator.normal(size=1000) * 10.0 ** generator.integers(-320, 300, 1000)).tolist()
    # These lie halfway between two floats, or just beside that.
    ties = ["9007199254740993", "9007199254740993.0", "9007199254740993.00000000000001"]
    texts = [odd, *ties, *map(repr, numbers), *(f"{number:.22e}" for number in numbers)]
    found = read_numbers(Strings.of(texts)).values
    assert found.tobytes() == np.array(list(map(float, texts))).tobytes()
