"""Compound ids, `where`, `missing` and `extra`, for every task."""

import json
import math

import pytest

import leaderboard
from tests.reading.test_every_task import IDS, VALUES
from tests.tasks.tables import refusal
from tests.tasks.texts import Split

TREES = [[["a", 0, "root"], ["b", 1, relation]] for relation in ("obj", "amod", "det", "case")]
ALL = VALUES | {"parsing": (TREES, TREES[::-1]), "graded": ([0] * 4, [1, 0.5, 0.25, 0.75])}
each_task = pytest.mark.parametrize("task", ALL)
FILL = {"graded": 0.125, "scoring": 0.5, "regression": -1}


def records(column, values, **more):
    rows = zip(values, *more.values(), strict=True)
    return "".join(json.dumps(dict(zip([column, *more], row, strict=True))) + "\n" for row in rows)


def plain(task):
    gold, predicted = ALL[task]
    split = Split(task, records("gold", gold, id=IDS))
    return split.shown(split.read(records("prediction", predicted, id=IDS)).values)


@each_task
def test_columns_together_are_the_id(task):
    gold, predicted = ALL[task]
    docs, turns = ["d1", "d1", "d2", "d2"], [1, 2, 1, 2]
    split = Split(task, records("gold", gold, doc=docs, turn=turns), id_column=["doc", "turn"])
    read = split.read(records("prediction", predicted[::-1], turn=turns[::-1], doc=docs[::-1]))
    assert split.shown(read.values) == plain(task)
    assert read.reading.endswith("by the ids in columns 'doc', 'turn'.")
    joined = records("prediction", predicted, id=["d1|1", "d1|2", "d2|1", "d2|2"])
    assert split.shown(split.read(joined).values) == plain(task)
    twice = records("prediction", predicted, doc=docs, turn=[1, 1, 1, 2])
    assert "'d1|1' is repeated" in refusal(split.read, twice)


def test_parts_of_an_id_do_not_run_together():
    split = Split("classification", "a,b,label\nx|y,z,cat\nx,y|z,dog\n", id_column=["a", "b"])
    assert len(set(split.gold.ids)) == 2
    assert "columns 'a', 'b'" in refusal(split.read, "label\ncat\ndog\n")


@each_task
def test_where_keeps_rows_in_each_file_that_has_the_field(task):
    gold, predicted = ALL[task]
    sets = ["dev"] * 4 + ["test"] * 4
    both = records("gold", gold[::-1] + gold, id=IDS * 2, set=sets)
    for where in ("set=test", "set != dev", ["set=test", "set=other"], {"set": "test"}):
        split = Split(task, both, where=where)
        for file in (
            records("prediction", predicted, id=IDS),
            records("prediction", predicted[::-1] + predicted, id=IDS * 2, set=sets),
        ):
            assert split.shown(split.read(file).values) == plain(task)
    assert "no row has set=tset" in refusal(lambda: Split(task, both, where="set=tset"))


def test_a_tag_in_rows_that_where_kept_is_placed_by_its_item_and_not_taken_for_an_id():
    tags = {"s1": ("dev", "O"), "s2": ("test", "B-PER"), "s3": ("test", "Z!")}
    gold = {id_: {"set": set_, "tags": ["O", tag]} for id_, (set_, tag) in tags.items()}
    message = refusal(lambda: Split("spans", json.dumps(gold), where="set=test"))
    assert "item 3: 'Z!' is not a span tag" in message


def test_where_on_a_sentences_comment():
    text = "# lang = en\na X\nb Y\n\n# lang = de\nc Z\n\n# lang = en\nd X\n"
    split = Split("tagging", text, where="lang=en")
    assert [sentence.tokens for sentence in split.gold.values] == [("a", "b"), ("d",)]
    assert split.score(text) == 1


@each_task
def test_extra_ids(task):
    gold, predicted = ALL[task]
    file = records("prediction", [predicted[1], *predicted], id=["ex0", *IDS])
    gold = records("gold", gold, id=IDS)
    assert "'ex0' is not in the gold" in refusal(Split(task, gold).read, file)
    split = Split(task, gold, extra="ignore")
    assert split.shown(split.read(file).values) == plain(task)
    assert "ignored 1 row" in split.notices(file)


def test_an_ignored_row_may_hold_anything():
    split = Split("regression", "id,y\na,1\nb,2\n", extra="ignore")
    assert split.read("id,y\nb,4\nc,n/a\na,3\n").values.tolist() == [3, 4]


@each_task
def test_missing_items(task):
    gold, predicted = ALL[task]
    file = records("prediction", predicted[:0:-1], id=IDS[:0:-1])
    gold = records("gold", gold, id=IDS)
    assert "no prediction for the id 'ex1'" in refusal(Split(task, gold).read, file)
    split = Split(task, gold, missing=FILL.get(task, "wrong"))
    read = split.read(file)
    assert split.shown(read.values)[1:] == plain(task)[1:]
    assert read.filled == 1
    if task in FILL:
        assert float(split.shown(read.values)[0]) == FILL[task]
    else:
        worst = math.log(2**-52) if task == "probabilities" else 0
        quality = split.task.item_quality(split.gold, read.values)
        assert quality[0] == pytest.approx(worst)


@pytest.mark.parametrize(
    ("task", "value", "shown"),
    [("classification", "owl", "owl"), ("generation", "no", "no"), ("tagging", "D", "D")],
)
def test_a_value_to_fill_in(task, value, shown):
    gold, predicted = ALL[task]
    split = Split(task, records("gold", gold, id=IDS), missing=value)
    assert split.shown(split.read(records("output", predicted[1:], id=IDS[1:])).values)[0] == shown


def test_an_empty_cell_is_no_prediction():
    by_id = Split("regression", "id,y\na,1\nb,2\nc,3\n", missing=9)
    assert by_id.read("id,y\nc,\nb,4\n").values.tolist() == [9, 4, 9]
    assert Split("regression", [1, 2, 3], missing=9).read([5, None, 6]).values.tolist() == [5, 9, 6]


@pytest.mark.parametrize("file", ["id,y\n007,1\n8,2\n", "id,y\nx,1\ny,2\n"])
def test_leniency_hides_neither_damaged_ids_nor_a_wrong_file(file):
    split = Split("regression", "id,y\n007,1\n008,2\n", missing=0, extra="ignore")
    assert "not in the gold" in refusal(split.read, file)


@pytest.mark.parametrize(
    ("task", "rule", "words"),
    [
        ("regression", "wrong", "Give a value"),
        ("classification", "emu", "not a known label"),
        ("spans", "X", "takes no value"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_at_once(task, rule, words):
    gold, predicted = ALL[task]
    with pytest.raises(leaderboard.InputError, match=words):
        leaderboard.compare(gold, {"a": predicted}, task=task, missing=rule)


@pytest.mark.parametrize("options", [{}, {"id_column": "question_id", "by_line": True}])
def test_repeated_ids_are_not_independent_items(options):
    rows = "".join(f"q{row // 5},{'ab'[row % 2]}\n" for row in range(40))
    gold = Split("classification", "question_id,label\n" + rows, **options).gold
    assert len(set(gold.groups)) == 8
    assert "repeat" in gold.notices[0]
