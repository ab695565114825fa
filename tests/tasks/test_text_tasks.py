"""What holds for each of the tasks on sentences, segments and queries."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.errors import InputError
from leaderboard.formats.sources import as_source, to_file
from leaderboard.inference.blocks import Blocks
from tests.tasks.tables import refusal, scores
from tests.tasks.texts import Split

TAGGED = [[("Ilka", "B-PER"), ("left", "O")], [("for", "O"), ("Oslo", "B-LOC")]]
TREES = [[("Ilka", 2, "nsubj"), ("left", 0, "root")], [("Go", 0, "root"), ("on", 1, "advmod")]]
# Task, gold, another gold for the same items, and predictions.
CASES = {
    "tagging": (
        "tagging",
        TAGGED,
        [[("Ilka", "O"), ("left", "B-LOC")], [("for", "B-PER"), ("Oslo", "O")]],
        np.array([["B-PER", "O"], ["O", "O"]]),
    ),
    "tags": (
        "spans",
        TAGGED,
        [[("Ilka", "O"), ("left", "B-LOC")], [("for", "B-PER"), ("Oslo", "O")]],
        [["B-PER", "O"], ["O", "O"]],
    ),
    "offsets": (
        "spans",
        [[(0, 4, "X")], [(2, 6, "X")]],
        [[], [(1, 2, "X")]],
        [[(np.int64(0), 4, "X")], []],
    ),
    "parsing": (
        "parsing",
        TREES,
        [[("Ilka", 0, "root"), ("left", 1, "acl")], TREES[1]],
        [TREES[0], [("Goon", 0, "root")]],
    ),
    "ranking": (
        "ranking",
        {"a": {"x": 1}, "b": {"y": 2}},
        {"a": {"z": 0}, "b": {"x": 1}},
        {"a": {"x": np.float32(1)}, "b": {"x": 2, "y": 1}},
    ),
    "generation": (
        "generation",
        [["a b c d e", "a b"], ["f g h i"]],
        ["j", "k"],
        ["a b c d\ne", ""],
    ),
}
FILES = {
    "tagging": "token\ttag\n# id = 1\nIlka\tB-PER\nleft\tO\n\nfor\tO\nOslo\tB-LOC\n",
    "tags": "-DOCSTART- O\n\n1 Ilka B-PER\n2 left O\n\n1 for O\n2 Oslo B-LOC\n",
    "offsets": '{"id":1,"text":"abcde","spans":[{"start":0,"end":4,"label":"X"}]}\n'
    '{"id":2,"spans":[]}',
    "parsing": "1-2\tIlkaleft\t_\t_\t_\t_\t_\t_\n1\tIlka\t_\t_\t_\t_\t2\tx\n"
    "2\tleft\t_\t_\t_\t_\t0\tx\n\n1\tGoon\t_\t_\t_\t_\t0\troot\n",
    "ranking": "a 0 x 1\nb 0 y 2\nb 0 x 0\n",
    "generation": "id,text\n1,a b c\n2,d e\n",
}
SCRAPS = [b"", b"\n", b"\t", b" ", b"#", b",", b'"', b"-", b"0", b"9" * 30, b"[]", b"{}", b"null"]
SCRAPS += [b"\xff", b"\n\n", b"\\ud800", b"1e999", "²".encode(), "\u00a0".encode(), b"id", b"O"]

each_case = pytest.mark.parametrize("case", CASES)


@each_case
def test_python_values_score_as_the_file_that_submit_sends(case):
    task, gold, _, system = CASES[case]
    sent = [to_file(as_source(values, "values")) for values in (gold, system)]
    direct = leaderboard.compare(gold, {"s": system}, task=task)
    assert scores(direct, "s") == scores(
        leaderboard.compare(sent[0], {"s": sent[1]}, task=task), "s"
    )
    (score,), (best,) = scores(direct, "s").values(), scores(direct, "Perfect score").values()
    assert 0 < score < best
    assert best in (1, 100)


@each_case
def test_scores_take_any_leading_axes_in_either_precision(case):
    task, gold, _, system = CASES[case]
    split = Split(task, gold)
    for name in {"ranking": ["map"], "generation": ["bleu", "chrf"]}.get(task, [None]):
        metric, blocks = split.bind(name), Blocks(np.arange(2), 2, 2)
        rows = metric.statistics(split.gold.values, split.read(system).values, blocks)
        totals = np.array([[[1, 1], [2, 1], [1, 3]]] * 2) @ rows.astype(np.float64)
        expected = [[float(metric.score(row)) for row in plane] for plane in totals]
        np.testing.assert_allclose(metric.score(totals.astype(np.float32)), expected, rtol=1e-6)


@pytest.mark.parametrize("case", ["tagging", "tags", "offsets", "parsing"])
def test_a_table_may_hold_json_in_its_cells(case):
    task, gold, *_ = CASES[case]
    split = Split(task, dict(zip("ab", gold, strict=True)))
    frame = pd.DataFrame({"id": ["b", "a"], "prediction": gold[::-1]})
    as_json = frame.assign(prediction=frame.prediction.map(json.dumps))
    assert split.score(as_json.to_csv(index=False)) == 1
    assert "line 2: not valid JSON" in refusal(Split, task, frame.to_csv(index=False))


def outcome(split, system):
    try:
        return split.read(system).notices
    except InputError as error:
        return str(error)


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(SCRAPS) + data[at + rng.choice([0, 0, 1, 3, 12, 99]) :]
    return data


@each_case
@pytest.mark.slow
def test_damaged_files_are_read_or_refused_whatever_the_hidden_gold(case):
    task, gold, other_gold, system = CASES[case]
    splits, rng = (Split(task, gold), Split(task, other_gold)), random.Random(case)
    originals = FILES[case].encode(), to_file(as_source(system, "")).data, json.dumps(gold).encode()
    for _ in range(150):
        data = damaged(rng.choice(originals), rng)
        said = outcome(splits[0], data)
        assert said == outcome(splits[1], data)
        if not isinstance(said, str):
            assert 0 <= splits[0].score(data) <= 100
        try:
            as_gold = Split(task, data)
        except InputError:
            continue
        assert 0 <= as_gold.measure(as_gold.task.perfect(as_gold.gold)) <= 100
        as_gold.baselines()


@pytest.mark.parametrize(
    ("case", "option"),
    [
        ("tagging", {"threshold": 0.5}),
        ("tags", {"positive": "PER"}),
        ("parsing", {"gold_column": 7}),
        ("ranking", {"by_line": True}),
        ("generation", {"labels": ["a"]}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(case, option):
    task, gold, *_ = CASES[case]
    assert f"{next(iter(option))} does not apply" in refusal(Split, task, gold, **option)


def test_only_generation_takes_further_references():
    assert "for generation" in refusal(Split, "spans", TAGGED, references=[TAGGED])


@pytest.mark.parametrize(
    ("task", "sentence"),
    [
        ("tagging", lambda words: ["N"] * words),
        ("spans", lambda words: ["B-X"] * words),
        ("parsing", lambda words: [(head, "dep") for head in range(words)]),
    ],
)
def test_shuffled_ids_are_refused_unless_the_sentences_show_their_order(task, sentence):
    alike, unlike = [sentence(2)] * 3, [sentence(words) for words in (1, 2, 3)]
    assert "out of order" in refusal(Split(task, alike).read, dict(zip("201", alike, strict=True)))
    assert Split(task, unlike).score(dict(zip("201", unlike, strict=True))) == 1
