"""Files as tools and shared tasks write them, each of which was once misread."""

import json

import numpy as np
import pandas as pd
import pytest

from leaderboard.formats.sources import File
from tests.tasks.tables import items, read, read_gold, refusal
from tests.tasks.texts import Split

ROWS = range(12)
GOLD = ["cat", "dog", "owl"] * 4
OUTPUT = GOLD[1:] + GOLD[:1]
WORDS = [first + second for first in ("ba", "ko", "mi") for second in ("ln", "rt", "sk", "mp")]


def table(header, row, rows=ROWS):
    fields = ({"n": n, "g": GOLD[n], "p": OUTPUT[n], "word": WORDS[n]} for n in rows)
    lines = (row.format(high=f["n"] // 4, low=f["n"] % 4, odd=f["n"] % 2, **f) for f in fields)
    return "".join(f"{line}\n" for line in (header, *lines))


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"","x"', '"1{n}","{g}"'),
        ('"V1","V2"', '"d{n}","{g}"'),
        ("Column1;Column2", "{word};{g}"),
        ("_c0,_c1", "{n},{g}"),
        ("image,species", "{word}.jpg,{g}"),
        ("id,label,prediction,correct", "{n},{g},{p},{odd}"),
        ("id,reference,label", "{n},as {word} once said,{g}"),
        ("id,answerKey", "{n},{g}"),
    ],
)
def test_gold_labels_under_unusual_headers(header, row):
    assert [label for _, label in items(read_gold(table(header, row)))] == GOLD


def test_an_id_that_begins_like_a_total_is_an_item():
    assert items(read_gold("id,label\na1,0\na2,1\na3,1\nend-of-day,0\n"))[-1] == ("end-of-day", "0")


def test_a_doubt_about_the_gold_is_said():
    assert "not as a header" in read_gold("word,pos\ncat,N\nrun,V\nred,A\ndog,N\n").notices[0]
    assert "not 'odd'" in read_gold(table("id,category,odd", "{n},{g},{odd}")).notices[0]
    assert "--gold-column" in refusal(read_gold, table("id,correct,label", "{n},{odd},{g}"))


def test_the_numbers_that_pandas_writes_as_a_header():
    numbers = [n / 4 for n in ROWS]
    series = pd.Series(numbers).to_csv(index=False)
    assert read(series, series, "regression")[0] == numbers
    assert read(numbers, series.replace("0.0\n", ""), "regression")[0] == numbers
    marks = pd.DataFrame(np.eye(3, dtype=int)[[0, 1, 2, 1]]).to_csv(index=False)
    assert read(marks, marks, "multilabel")[0] == [{"0"}, {"1"}, {"2"}, {"1"}]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("doc_id,sent_id,label", "d{high},{low},{0}"),
        ("word1,word2,label", "a{high},b{low},{0}"),
        ("text,label", "{word},{0}"),
    ],
)
def test_shuffled_rows_follow_the_columns_that_tell_them_apart(header, row):
    gold = table(header, row.replace("0", "g"))
    shuffled = table(header, row.replace("0", "p"), ROWS[::-1])
    values, notices = read(gold, shuffled)
    assert values == OUTPUT
    assert "gold's order" in notices[0]
    assert read(gold, shuffled, by_line=True)[0] == OUTPUT[::-1]
    assert "another order" in refusal(read, gold, shuffled.replace("\n", "\nz", 1))


def test_columns_after_the_gold_values_are_never_compared():
    gold = table("label,agreement", "{g},0.{n}5")
    shuffled = table("label,agreement", "{p},0.{n}5", ROWS[::-1])
    assert read(gold, shuffled)[0] == OUTPUT[::-1]


@pytest.mark.parametrize("name", ["result", "hypothesis", "run1"])
def test_a_label_column_beside_other_labels_may_be_the_gold(name):
    both = table(f"id,label,{name}", "{n},{g},{p}")
    assert "--prediction-column" in refusal(read, table("id,label", "{n},{g}"), both)


def test_whole_scores_beside_other_whole_numbers_may_be_the_gold():
    gold, both = table("id,score", "{n},{low}"), table("id,score,bert", "{n},{low},{high}")
    assert "--prediction-column" in refusal(read, gold, both, "regression")


def test_two_numbered_labels_are_no_decimal_number():
    assert read("a1\t0,1\na2\t2\n", "a1\t2,0\na2\t1,0\n", "multilabel")[0] == [
        {"0", "2"},
        {"0", "1"},
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id,joy,fear,pred_joy,pred_fear\na1,1,0,0,1\na2,0,1,1,1\n",
        "id,joy,fear,prediction\na1,1,0,fear\na2,0,1,joy|fear\n",
    ],
)
def test_label_columns_left_beside_the_predictions_are_not_read(text):
    gold = "id,joy,fear\na1,1,0\na2,0,1\n"
    assert read(gold, text, "multilabel")[0] == [{"fear"}, {"joy", "fear"}]


def test_scores_are_preferred_to_the_decisions_beside_them():
    gold = {"a": 0, "b": 1}
    spark = [
        {"id": id_, "probability": [1 - p, p], "prediction": 0}
        for id_, p in (("a", 0.25), ("b", 0.375))
    ]
    assert read(gold, spark, "scoring")[0] == [0.25, 0.375]
    assert read(gold, "id,prediction,score\na,0,25\nb,0,37\n", "scoring")[0] == [25, 37]
    assert "add up to 1" in refusal(read, gold, {"a": [1.5, 2.5], "b": [0.5, 0.5]}, "scoring")


@pytest.mark.parametrize("name", ["em", "f1", "acc_norm", "passed"])
def test_a_harness_gives_its_grades_beside_answers(name):
    log = [{"doc_id": n, "target": 3, "prediction": 2, name: n % 2} for n in ROWS]
    assert read(log, log, "graded")[0] == [0, 1] * 6


TOKENS = [
    ("Ilka", "NNP", "B-PER"),
    ("left", "VBD", "O"),
    ("Oslo", "NNP", "B-LOC"),
    ("today", "NN", "O"),
]


def columns(row, top="", before="", end="\n"):
    """Four sentences. The system's tags, `p` and `pp`, are wrong on Oslo."""
    rows = (
        row.format(n=n, w=w, pos=pos, g=g, p="O" if n == 3 else g, pp="NN" if n == 3 else pos)
        for n, (w, pos, g) in enumerate(TOKENS, 1)
    )
    return top + (before + "".join(f"{row}\n" for row in rows) + end) * 4


@pytest.mark.parametrize(
    "text",
    [
        columns("{w}\t{p}\t{g}", "token\tsystem\tgold\n"),
        columns("{w}\t{p}\t{g}", "token\tlabel\ttrue_label\n"),
        columns("{w}\t{p}", "Wort\tVorhersage\n"),
        columns("{w} {g} {p}", end="-X- O O\n"),
        columns("{w}\t{p}", '<doc id="1">\n', "<s>\n", "</s>\n") + "</doc>\n",
    ],
)
def test_a_systems_span_tags_are_found(text):
    assert Split("spans", columns("{w}\t{g}")).score(text, "recall") == 0.5


def test_an_empty_inner_layer_is_not_taken_for_the_output():
    split = Split("spans", columns("{w}\t{g}"))
    assert "holds the tags: 3, 4." in refusal(split.read, columns("{n}\t{w}\t{p}\tO"))


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("word\ty_true\ty_pred\n", "{w}\t{pos}\t{pp}"),
        ("Wort\tWortart\n", "{w}\t{0}"),
        ("token\tlang\n", "{w}\t{0}"),
        ("", "{w}\t{0}\t{w}"),
        ("", "{n}\t{w}\t_\t{0}\t_\t_\t0\troot"),
    ],
)
def test_word_classes_are_found_in_gold_and_output(top, row):
    split = Split("tagging", columns(row.replace("{0}", "{pos}"), top))
    assert split.gold.labels == ("NN", "NNP", "VBD")
    assert split.score(columns(row.replace("{0}", "{pp}"), top)) == 0.75


def test_gold_and_output_side_by_side_need_names():
    assert "holds the tags: 2, 3." in refusal(Split, "tagging", columns("{w} {pos} {pp}"))
    both = [{"tokens": ["a", "b"], "true_tags": ["X", "Y"], "pred_tags": ["X", "X"]}] * 2
    assert Split("tagging", both).score(both) == 0.5


@pytest.mark.parametrize(
    "run",
    [
        "qid,docid,docno,score\nq1,7,d2,2.5\nq1,8,d1,1.5\nq2,9,d3,1.5\n",
        "qid Q0 docno rank score tag\nq1 Q0 d2 1 2.5 x\nq1 Q0 d1 2 1.5 x\nq2 Q0 d3 1 1.5 x\n",
        "user_id,item_id,score,prediction\nq1,d2,0,2.5\nq1,d1,1,1.5\nq2,d3,1,1.5\n",
        "query_id,doc_ids\nq1,d2 d1\nq2,d3\n",
        "q1\td2 d1\nq2\td3 d4\n",
        {"q1": [{"docid": "d1", "rank": 2}, {"docid": "d2", "rank": 1}], "q2": ["d3"]},
    ],
)
def test_runs_of_other_tools(run):
    assert Split("ranking", "q1 0 d1 1\nq2 0 d3 1\n").score(run, "mrr") == 0.75


REFERENCES = ["Hello, world.", '"Yes," he said.', "# A heading", "A cat sat.", "Total: 5"]
TEXTS = [*REFERENCES[:3], "A dog sat.", REFERENCES[4]]
FRAME = pd.DataFrame({"lang": "en", "source": list("abcde"), "reference": REFERENCES, "mt": TEXTS})


@pytest.mark.parametrize(
    "outputs",
    [
        json_lines(TEXTS),
        pd.Series(TEXTS).to_csv(),
        FRAME[["mt"]].to_csv(index=False),
        File("outputs.csv", pd.Series(TEXTS).to_csv(index=False, header=False).encode()),
        "My run\n" + FRAME.to_csv(index=False),
        FRAME[::-1].to_csv(index=False),
        [{"label": r, "predict": t} for r, t in zip(REFERENCES, TEXTS, strict=True)],
        [{"answer": r, "predicted_answer": t} for r, t in zip(REFERENCES, TEXTS, strict=True)],
    ],
)
def test_generated_texts_are_found(outputs):
    assert Split("generation", FRAME.to_csv(index=False)).score(outputs, "exact_match") == 0.8


def test_references_inside_inner_objects():
    squad = [{"answers": {"text": ["x", text], "answer_start": [0, 1]}} for text in REFERENCES]
    assert Split("generation", squad).score(TEXTS, "exact_match") == 0.8
    pairs = [{"translation": {"de": "x", "en": text}} for text in REFERENCES]
    split = Split("generation", pairs, gold_column="translation.en")
    assert split.score(TEXTS, "exact_match") == 0.8


@pytest.mark.parametrize(
    ("outputs", "mention"),
    [
        ('<tstset>\n<seg id="1">a</seg>\n<seg id="2">b</seg>\n</doc>\n</tstset>\n', "SGML"),
        ("".join(f"utt{n} a text\n" for n in range(5)), "a tab after each id"),
        ("".join(f"H-{n}\t-0.5\ta text\n" for n in (4, 0, 1, 3, 2)), "out of order"),
        ([{"answer": "a", "model_answer": "b"}] * 5, "--prediction-column"),
        ([{"output": "a b", "response": "c d"}] * 5, "--prediction-column"),
    ],
)
def test_texts_that_would_be_scored_wrongly_are_refused(outputs, mention):
    assert mention in refusal(Split("generation", REFERENCES).read, outputs)
