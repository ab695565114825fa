"""Every task reads the same containers, and gets the same checks of ids and order."""

import json

import pandas as pd
import pytest

from leaderboard.formats.sources import File
from tests.tasks.tables import read, refusal, workbook
from tests.tasks.texts import Split

IDS = ["ex1", "ex2", "ex10", "ex11"]
# Gold values, and predictions that all differ.
VALUES = {
    "classification": (["cat", "dog", "owl", "elk"], ["dog", "cat", "elk", "owl"]),
    "multilabel": ([["a"], ["b"], ["a", "b"], []], [["b"], [], ["a"], ["a", "b"]]),
    "scoring": ([0, 1, 1, 0], [0.25, 0.75, 0.5, 0.125]),
    "probabilities": (list("abab"), [[p, 1 - p] for p in (0.25, 0.75, 0.5, 0.125)]),
    "regression": ([1.5, 2, 3, 4], [1.25, 2.5, 3.5, 0.5]),
    "generation": (["a b", "c d", "e f", "g h"], ["a c", "c e", "e g", "g i"]),
    "tagging": ([["N"], ["V"], ["A"], ["D"]], [["V"], ["N"], ["D"], ["A"]]),
    "spans": ([[[0, 2, "X"]]] * 4, [[[0, end, "X"]] for end in (1, 2, 3, 4)]),
}
CONTAINERS = {
    "records under a key": lambda frame: json.dumps(
        {"config": {"seed": 1}, "samples": frame.to_dict("records")}
    ),
    "lines": lambda frame: frame.to_json(orient="records", lines=True),
    "fenced": lambda frame: f"```json\n{frame.to_json(orient='records')}\n```\n",
    "lists": lambda frame: json.dumps(frame.to_dict("list")),
    "a pair on each line": lambda frame: "".join(
        json.dumps({id_: value}) + "\n" for id_, value in frame.values
    ),
    **{o: lambda frame, o=o: frame.to_json(orient=o) for o in ("columns", "split", "table")},
}
each_task = pytest.mark.parametrize("task", VALUES)


def by_id(values):
    return dict(zip(IDS, values, strict=True))


@each_task
@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(task, container):
    gold, predicted = VALUES[task]
    split = Split(task, by_id(gold))
    frame = pd.DataFrame({"id": IDS[::-1], "prediction": predicted[::-1]})
    found, expected = split.read(CONTAINERS[container](frame)), split.read(by_id(predicted))
    assert split.shown(found.values) == split.shown(expected.values)
    assert len(set(split.shown(found.values))) == len(IDS)


@pytest.mark.parametrize("task", [task for task in VALUES if task != "tagging"])
def test_shuffled_ids_are_refused_where_the_gold_has_none(task):
    gold, predicted = VALUES[task]
    shuffled = dict(reversed(by_id(predicted).items()))
    assert "--by-line" in refusal(Split(task, gold).read, shuffled)
    assert "by position" in Split(task, gold).notices(by_id(predicted))
    by_line = Split(task, gold, by_line=True)
    assert by_line.read(shuffled).values.tolist() == by_line.read(predicted[::-1]).values.tolist()


def test_unsorted_ids_are_no_fault_where_the_texts_show_the_order():
    rows = list(zip((7, 3, 9), ("one a b", "two c d", "three e f"), "xyx", strict=True))
    gold = "text,label\n" + "".join(f"{text},{label}\n" for _, text, label in rows)
    system = "id,text,label\n" + "".join(f"ex{n},{text},{label}\n" for n, text, label in rows)
    assert read(gold, system)[0] == list("xyx")


def test_numbers_that_came_as_numbers_are_not_in_doubt():
    numbers = {"a": 950, "b": 1.007, "c": 12.125}
    for given in (numbers, json.dumps(numbers)):
        assert read(given, given, "regression") == ([950, 1.007, 12.125], ())
    assert "thousands" in refusal(
        read, numbers, {k: str(v) for k, v in numbers.items()}, "regression"
    )


def test_json_ids_stay_as_written():
    gold = '{"id": 7.10, "label": "a"}\n{"id": 7.1, "label": "b"}\n{"id": 1e2, "label": "a"}\n'
    assert list(Split("classification", gold).gold.ids) == ["7.10", "7.1", "1e2"]


def test_a_further_reference_may_be_plain_where_the_gold_names_its_column():
    gold = workbook(s=[("note", "english"), ("x y", "a b"), ("y z", "c d")])
    more = ["e f\ng h\n", File("r.csv", b"note,english\nx y,i j\ny z,k l\n")]
    split = Split("generation", gold, references=more, gold_column="english")
    assert split.gold.values.tolist() == [("a b", "e f", "i j"), ("c d", "g h", "k l")]


@pytest.mark.parametrize(
    ("task", "option"),
    [
        ("classification", {"threshold": 0.3}),
        ("classification", {"references": [["cat"] * 4]}),
        ("scoring", {"unknown_labels": "wrong"}),
        ("regression", {"labels": ["a"]}),
    ],
)
def test_an_option_given_in_vain_gets_a_notice(task, option):
    (notice,) = Split(task, VALUES[task][0], **option).gold.notices
    assert f"{next(iter(option))} does not apply to the task {task}" in notice
