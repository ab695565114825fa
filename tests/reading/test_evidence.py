"""Other files of the kinds in misread-files.json, and their neighbours that must still be read."""

import io
import json
import zipfile

import pytest

import leaderboard
from leaderboard.errors import AmbiguousColumnError
from leaderboard.formats.sources import File
from tests.tasks.tables import items, read, read_gold, refusal, scores, workbook, zipped
from tests.tasks.texts import Split

ROWS = range(12)
PETS = ["cat", "dog", "owl"] * 4
OUTPUT = PETS[1:] + PETS[:1]
NUMBERS = [n / 16 + 0.125 for n in ROWS]
QRELS = "q1 0 d1 1\nq1 0 d2 0\nq2 0 d3 1\n"


def table(header, row, rows=ROWS):
    def cells(n):
        return {"g": PETS[n], "p": OUTPUT[n], "x": NUMBERS[n], "y": 1 - NUMBERS[n], "odd": n % 2}

    lines = (row.format(n=n, yes="Yes" if n > 4 else "No", **cells(n)) for n in rows)
    return "".join(f"{line}\n" for line in (header, *lines) if line)


LABELS, PRICES, BINARY = (
    table("id,label", "a{n},{g}"),
    table("id,price", "a{n},{y}"),
    table("id,label", "a{n},{odd}"),
)
YES_NO = table("id,label", "a{n},{yes}")
ALIVE = BINARY.replace("label", "alive")


@pytest.mark.parametrize(
    ("task", "gold", "header", "row"),
    [
        ("classification", LABELS, "id,label,model_prediction", "a{n},{g},{p}"),
        ("classification", LABELS, "id,label,note", "a{n},{p},It is a {p} for sure {n}"),
        ("classification", LABELS, "id,parsed,response", "a{n},{p},It is a {p}"),
        ("classification", LABELS, "Who,What\nsample_id,label", "a{n},{p}"),
        ("classification", LABELS, "Item,Label\nsample,animal", "a{n},{p}"),
        ("classification", LABELS, "id,label,raw", "a{n},{p},__label__{p}"),
        ("regression", PRICES, "id,price,confidence", "a{n},{x},{y}"),
        ("regression", PRICES, "id,price,predicted_price", "a{n},{y},{x}"),
        ("regression", PRICES, "id,price,inference_time", "a{n},{x},{y}"),
        ("regression", PRICES, "# id pred true", "a{n} {x} {y}"),
        ("regression", PRICES, "# id,pred,true", "a{n},{x},{y}"),
        ("scoring", BINARY, "id,label,bert", "a{n},{odd},{x}"),
        ("regression", PRICES, "id,price,file,day", "a{n},{x},{n}.png,2024-01-1{odd}"),
        ("regression", PRICES, "id,expected_value", "a{n},{x}"),
        ("scoring", YES_NO, "id,labels,scores", "a{n},['yes' 'no'],[{x} {y}]"),
        ("scoring", BINARY, "id,p_neg,p_pos", "a{n},{y},{x}"),
        ("scoring", BINARY, "id,.pred_0,.pred_1", "a{n},{y},{x}"),
        ("scoring", BINARY, "id,0_pred_proba,1_pred_proba", "a{n},{y},{x}"),
        ("scoring", BINARY, "id,rawPrediction,probability", 'a{n},"[-{x},{x}]","[{y},{x}]"'),
        ("scoring", BINARY, "id,label,probs", 'a{n},{odd},"tensor([{y}, {x}])"'),
    ],
)
def test_the_column_that_is_meant(task, gold, header, row):
    expected = OUTPUT if task == "classification" else NUMBERS
    assert read(gold, table(header, row), task)[0] == expected


@pytest.mark.parametrize(
    ("task", "gold", "header", "row", "columns"),
    [
        ("classification", LABELS, "id,label,gpt4", "a{n},{g},It is a {p}.", ("label", "gpt4")),
        ("classification", LABELS, "id,label,bert", "a{n},{g},LABEL_{odd}", ("label", "bert")),
        ("classification", LABELS, "id,label,llm", "a{n},{g},**{p}**", ("label", "llm")),
        (
            "classification",
            LABELS,
            "id,label,LABEL_0,LABEL_1,LABEL_2",
            "a{n},{g},{x},{y},.1",
            ("label",),
        ),
        ("classification", LABELS, "id,label,ft", "a{n},{g},__label__{odd}", ("label", "ft")),
        ("regression", PRICES, "id,score,prob", "a{n},{y},{x}", ("score", "prob")),
        ("classification", BINARY, "id,label,run2", "a{n},{odd},1", ("label", "run2")),
        ("classification", BINARY, "id,label,prob", "a{n},{odd},{x}", ("label",)),
        ("classification", BINARY, "id,label,logit", "a{n},{odd},{n}", ("label",)),
        ("classification", BINARY, "id,label,bert", "a{n},{odd},{y}", ("label",)),
        ("classification", ALIVE, "id,alive,proba", "a{n},{odd},{x}", ("alive",)),
        ("classification", BINARY, "id,label,llm", "a{n},{odd},{yes}", ("label", "llm")),
        ("scoring", BINARY, "id,label,llm", "a{n},{odd},{yes}", ("label", "llm")),
        ("regression", PRICES, "id,score,llm", "a{n},{y},{x} stars", ("score", "llm")),
        ("regression", PRICES, "id,score,llm", "a{n},{y},${x}", ("score", "llm")),
        ("classification", LABELS, "id,gold", "a{n},{g}", ("gold",)),
        ("scoring", BINARY, "id,y_true", "a{n},{odd}", ("y_true",)),
        ("graded", BINARY, "id,gold", "a{n},{odd}", ("gold",)),
        ("generation", LABELS, "id,reference", "a{n},A {g}", ("reference",)),
        ("classification", BINARY, "id,label,p0,p1", "a{n},{odd},{y},{x}", ("label",)),
        ("classification", BINARY, "id,label,logits", "a{n},{odd},[{y} {x}]", ("label",)),
        ("regression", PRICES, "id,price,gpt4", "a{n},{y},{odd}/5", ("price", "gpt4")),
        ("ranking", QRELS, "qid,docno,score,rank", "q1,d{n},{odd},{n}", ("score", "rank")),
        ("regression", PRICES, "id,price,pred_std", "a{n},{x},{y}", ("price", "pred_std")),
        ("regression", PRICES, "id,price,reply", "a{n},{y},About {x}", ("price", "reply")),
        ("scoring", BINARY, "id,prediction,latency", "a{n},{odd},{x}", ("prediction", "latency")),
        ("scoring", BINARY, "id,verdict,confidence", "a{n},C{odd},{x}", ("confidence",)),
        ("tagging", "a\tN\nb\tV\n", "word\tbert_pred\ttag", "a\tN\tV", ("bert_pred", "tag")),
        ("ranking", QRELS, "qid,docno,score,bm25", "q1,d{n},{odd},{x}", ("score", "bm25")),
        ("ranking", QRELS, "qid,docno,score,t5", "q1,d{n},{x},{odd}.5", ("score", "t5")),
        (
            "ranking",
            QRELS,
            "qid,docno,score,rerank_score",
            "q1,d{n},{x},{odd}",
            ("score", "rerank_score"),
        ),
    ],
)
def test_a_doubt_names_its_option_and_columns(task, gold, header, row, columns):
    with pytest.raises(AmbiguousColumnError) as raised:
        Split(task, gold).read(table(header, row))
    assert (raised.value.option, raised.value.columns) == ("prediction_column", columns)


@pytest.mark.parametrize(
    ("task", "gold", "system", "cause"),
    [
        ("probabilities", "cat\n\ndog\nowl\n", ".5,.5,0\n1,0,0\n\n0,1,0\n", "blank line"),
        ("scoring", BINARY, table("id,prob_negative", "a{n},{y}"), "negative class"),
        ("scoring", BINARY, table("id,label,score", "a{n},{odd},-0.0{n}1"), "confidence"),
        ("generation", PETS, table("", "['A {p}']"), "printed list"),
        ("generation", PETS, table("", "A {p} ||| -{x}"), "|||"),
        ("generation", PETS, table("", "b'A {p}'"), "not one text"),
        (
            "generation",
            PETS,
            table("id\tpred", "{n}\t[{{'generated_text': 'A {p}'}}]"),
            "not one text",
        ),
        ("ranking", QRELS, {"q1": ["2", "1"]}, "not spelt"),
        ("ranking", QRELS, {"q1": ["d2.txt", "d1.txt"]}, "'d2.txt' is not spelt"),
        ("ranking", "q1 0 d_1 1\n", {"q1": ["d_1_0", "d_1#1"]}, "'d_1_0' is not spelt"),
        ("ranking", QRELS, [{"qid": "q1", "gold": ["d1"]}], "cannot tell"),
    ],
)
def test_values_in_another_form_are_refused(task, gold, system, cause):
    assert cause in refusal(Split(task, gold).read, system)


def test_codes_of_classes_compete_unless_they_only_repeat_the_labels():
    def system(shift):
        return "id,label,bert\n" + "".join(f"a{n},{PETS[n]},{n // shift % 3}\n" for n in ROWS)

    assert read(LABELS, system(1))[0] == PETS
    assert "'label', 'bert'" in refusal(read, LABELS, system(2))


def test_a_grade_is_not_chosen_for_one_word():
    split = Split("graded", LABELS)
    assert "'z_score', 'judge'" in refusal(split.score, table("id,z_score,judge", "a{n},{x},{y}"))
    assert "'pred', 'gold'" in refusal(split.score, table("id,pred,gold", "a{n},{n},3"))
    assert "'output', 'verdict'" in refusal(
        split.score, table("id,output,verdict", "a{n},{n},pass")
    )
    assert "'hit'" in refusal(split.score, table("id,pred,gold,hit", "a{n},{n},3,{odd}"))
    assert split.score(table("id,answer,judge", "a{n},{n},right")) == 1
    assert split.score(table("id,prediction,judge_score", "a{n},{n},{odd}")) == 0.5


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("logits", "[0.5 {odd}]"),
        ("prob", "0.{odd}{n:02}"),  # Cut at 0.1.
        ("score", "0.9{n}"),  # The confidence in either label.
        ("confidence", "{x}"),
        ("seconds", "{n}.5"),
    ],
)
def test_labels_that_their_scores_do_not_contradict_are_predictions(name, cell):
    assert read(BINARY, table(f"id,label,{name}", "a{n},{odd}," + cell))[0] == ["0", "1"] * 6


@pytest.mark.parametrize("name", ["true", "y_true"])
def test_the_gold_is_no_score_of_the_class_true(name):
    assert read(BINARY, table(f"id,{name},pred", "a{n},{odd},1"), "scoring")[0] == [1] * 12


def test_predictions_may_copy_the_golds_header():
    values, notices = read(*(table("id,gold_label", row) for row in ("a{n},{g}", "a{n},{p}")))
    assert values == OUTPUT
    assert "'gold_label' is named as the gold" in notices[0]


def test_a_zero_shot_classifiers_scores_are_in_the_order_of_its_labels():
    system = [
        {"labels": [label, *sorted({*PETS} - {label})], "scores": [0.5, 0.25, 0.25]}
        for label in OUTPUT
    ]
    assert read(PETS, system)[0] == OUTPUT
    assert read(PETS, system, "probabilities")[0][0] == [0.25, 0.5, 0.25]
    system[3]["labels"][0] = "fox"
    assert "item 4" in refusal(read, PETS, system)


def test_a_class_of_the_gold_without_a_name_is_refused():
    gold = table("id,cat,,owl", "a{n},{x},{y},0")
    assert "column 3 has no name" in refusal(read_gold, gold, "probabilities")


@pytest.mark.parametrize("form", ["{n}. A {p}", "[{n}] A {p}", "{n}: A {p}"])
def test_numbered_lines_are_not_scored_with_their_numbers(form):
    assert "numbered" in refusal(Split("generation", PETS).read, table("", form))


def test_the_golds_column_is_not_chosen_for_a_word_or_against_the_predictions():
    assert "'price', 'ref_len'" in refusal(
        read_gold, table("id,price,ref_len", "a{n},{y},{n}"), "regression"
    )
    gold, system = table("id,value,price", "a{n},{x},{y}"), table("id,price", "a{n},{x}")
    assert "--gold-column" in refusal(read, gold, system, "regression")
    assert read(gold, system, "regression", gold_column="price")[0] == NUMBERS


@pytest.mark.parametrize(
    "form", ["[{} {} {}]", "[{}. {}. {}.]", "array([{}, {}, {}])", "tensor([{}, {}, {}], dtype=x)"]
)
@pytest.mark.parametrize("id_", ["", "a{n} ", "a{n},", "a{n}\t"])
def test_printed_rows_of_marks(form, id_):
    marks = [[int(n % 3 == 0), int(n % 3 == 1), n % 2] for n in ROWS]
    gold = {f"a{n}": row for n, row in enumerate(marks)} if id_ else marks
    system = "".join(id_.format(n=n) + form.format(*row) + "\n" for n, row in enumerate(marks))
    assert read(gold, system, "multilabel")[0] == read(gold, gold, "multilabel")[0]


def test_joined_labels_are_split_once_they_are_listed():
    gold = "id,labels\na1,joy\na2,joy+fear\na3,fear\n"
    assert "--labels" in refusal(read_gold, gold, "multilabel")
    assert read(gold, gold, "multilabel", labels=["joy", "fear"])[0][1] == {"joy", "fear"}


@pytest.mark.parametrize(
    "run",
    [
        "qid,docs\nq1,['d2' 'd1']\nq2,['d3']\n",
        "qid,docno,score,distance\nq1,d2,.9,.1\nq1,d1,.5,.4\nq2,d3,.2,.3\n",
        "qid,docs\nq1,d2;d1\nq2,d3;d4\n",
        [{"qid": "q1", "gold": ["d1"], "top": ["d2", "d1"]}, {"qid": "q2", "top": ["d3"]}],
        [
            {"qid": "q1", "docs": ["d1", "d2"], "distances": [0.5, 0.25]},
            {"qid": "q2", "docs": ["d3"], "distances": [0.5]},
        ],
        {"q1": {"d1": 1.007, "d2": 950}, "q2": {"d3": 12.125}},
    ],
)
def test_runs(run):
    assert Split("ranking", QRELS).score(run, "mrr") == 0.75


def test_respelt_documents_are_refused_whatever_the_grades():
    for grade in "01":
        split = Split("ranking", f"q1 0 007 1\nq1 0 008 {grade}\n")
        assert "'7'" in refusal(split.read, {"q1": ["7", "8"]})
    assert "'D1'" in refusal(Split("ranking", QRELS).read, {"q1": ["D1"]})
    assert "'d2 d1'" in refusal(Split("ranking", QRELS).read, {"q1": "d2 d1"})
    assert Split("ranking", "q1 0 7.0 1\n").score({"q1": ["8.0", "7.0"]}, "mrr") == 0.5


@pytest.mark.parametrize(
    "cells",
    [
        ("['x', 'y z']", "['w']"),
        ('c(""x"", ""y z"")', "w"),
        ("{'text': ['x', 'y z'], 'answer_start': [1, 2]}", "{'text': [], 'answer_start': []}"),
    ],
)
def test_lists_of_texts_in_cells(cells):
    gold = 'id,references\na1,"{}"\na2,"{}"\n'.format(*cells)
    assert Split("generation", gold).score("id,pred\na1,['y z']\na2,['v']\n", "exact_match") == 0.5


@pytest.mark.parametrize("name", ["index", "row", "line"])
def test_row_numbers_under_a_name_are_no_ids(name):
    gold = table("id,label", "{n},{g}", ROWS[::-1])
    assert "order" in refusal(read, gold, table(f"{name},label", "{n},{p}"))
    own = table(f"{name},label", "{n},{g}", ROWS[::-1])
    assert read(own, table(f"{name},label", "{n},{p}"))[0] == OUTPUT[::-1]


@pytest.mark.parametrize("name", ["{n}.png", "img_{n}_rgb.png", "{n}"])
def test_file_names_in_the_order_of_text_are_refused_where_the_gold_has_no_ids(name):
    system = table("image,label", name + ",{p}", sorted(ROWS, key=str))
    assert "order" in refusal(read, PETS, system)


def test_blank_lines_at_the_same_places_shift_nothing():
    text = "1.5\n\n2.5\n3.5\n"
    assert read(text, text, "regression")[0] == read(text, "1.5\n2.5\n3.5", "regression")[0]


def test_a_first_zero_is_a_value_once_the_column_is_named():
    gold = "0\n" + "3\n5\n" * 6
    assert "header" in refusal(read_gold, gold, "regression")
    assert len(read_gold(gold, "regression", gold_column=1)) == 13
    assert len(read_gold(table("", "{n}"), "regression")) == 12


def test_a_first_zero_among_other_zeros_is_pointed_out():
    gold = "0\n" + "1\n0\n" * 6
    assert "could be the header" in read_gold(gold).notices[0]
    assert not read_gold(gold, gold_column=1).notices + read_gold(gold[2:]).notices


def test_a_dash_is_in_doubt_only_beside_two_labels():
    assert read_gold(["-", "x", "-"]).labels == ("-", "x")
    assert "'?'" in refusal(read_gold, ["?", "x", "y"])
    assert len(read_gold(["?", "x", "y"], labels=["?", "x", "y"])) == 3


def test_a_minus_one_beside_class_numbers_is_pointed_out():
    assert "'-1' counts as a label" in read_gold("label\n-1\n0\n1\n2\n").notices[0]
    assert not read_gold("label\n-1\n0\n1\n").notices


def test_printed_lists_in_json_stay_texts_with_a_notice():
    found = Split("generation", ["a", "b"]).read(["['a']", "['b']"])
    assert found.values.tolist() == ["['a']", "['b']"]
    assert "printed list" in found.notices[0]


@pytest.mark.parametrize("last", ["note 17", "source", "time"])
def test_a_last_row_with_an_items_form_is_an_item(last):
    assert items(read_gold(f"{BINARY}{last},1\n"))[-1] == (last, "1")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stray_carriage_return_ends_no_segment(end):
    split = Split("generation", ["a b", "c d", "e f"])
    assert split.read(f"a\rb{end}c d{end}e f{end}").values.tolist() == ["a\rb", "c d", "e f"]
    assert split.score("a b\rc d\re f\n", "exact_match") == 1


def test_ids_before_a_bar_are_no_words():
    gold, system = (table("", "{n}.wav|A {g}", rows) for rows in (ROWS, ROWS[::-1]))
    assert Split("generation", gold).score(system, "exact_match") == 1


def test_formulas_at_the_start_of_lines_are_text():
    text = "".join(f"{word} is a gas\n" for word in ("H2O", "CO2", "NH3", "CH4", "O2", "N2O"))
    assert Split("generation", text).gold.values[0] == ("H2O is a gas",)


@pytest.mark.parametrize("value", ["", "-1"])
@pytest.mark.parametrize("task", ["classification", "scoring", "regression"])
def test_ignored_rows_have_no_part_in_labels_or_baselines(task, value):
    scored = table("id,label,Usage", "a{n},{odd},Public", range(11))
    ignored = "".join(f"b{n},{value},Ignored\n" for n in range(15))

    def board(gold):
        file = File("gold.csv", gold.encode())
        found = leaderboard.compare(file, {}, task=task, train=file, resamples=199)
        return {row["name"]: scores(found, row["name"]) for row in found.to_dict()["rows"]}

    assert board(scored + ignored) == board(scored)


@pytest.mark.parametrize("odd", [["B-X", "I-X"], ["-1", "-1"], None])
@pytest.mark.parametrize("task", ["tagging", "spans"])
def test_ignored_sentences_have_no_part_in_the_labels(task, odd):
    scored = [{"tokens": ["a", "b"], "tags": ["B-PER", "O"], "Usage": "Public"}] * 2
    ignored = {"tokens": ["c", "d"], "tags": odd, "Usage": "Ignored"}
    assert Split(task, [*scored, ignored]).gold.labels == Split(task, scored).gold.labels


def test_ignored_offsets_have_no_part_in_the_labels():
    gold = [
        {"text": "Ann left", "spans": [[0, 3, label]], "Usage": usage}
        for label, usage in (("PER", "Public"), ("X", "Ignored"))
    ]
    assert Split("spans", gold).gold.labels == ("PER",)


def test_ranking_takes_where_and_compound_ids():
    rows = ["a,1,d1,1,test", "a,2,d2,1,test", "b,1,d3,1,dev"]
    gold = "\n".join(["topic,turn,doc_id,relevance,set", *rows])
    split = Split("ranking", gold, id_column=["topic", "turn"], where="set=test")
    assert list(split.gold.ids) == ["a|1", "a|2"]
    run = (
        "topic,turn,doc_id,score,set\na,1,d1,.5,test\na,1,d9,.9,dev\na,2,d2,.1,test\na,2,d1,.2,test"
    )
    assert (
        split.score(run, "mrr") == split.score({"a|1": ["d1"], "a|2": ["d1", "d2"]}, "mrr") == 0.75
    )


def test_numbers_of_workbooks_and_json_rows_are_not_in_doubt_but_their_texts_are():
    rows = [("a1", 950), ("a2", 1.007), ("a3", 12.125)]
    for given in (workbook(s=rows), json.dumps(rows), rows):
        assert items(read_gold(given, "regression")) == rows
    texts = workbook(s=[(id_, str(number)) for id_, number in rows])
    assert "thousands" in refusal(read_gold, texts, "regression")


def test_a_strict_workbook_is_refused_as_one():
    with zipfile.ZipFile(io.BytesIO(workbook(s=[("id", "label"), ("a1", "x")]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    usual = b"schemas.openxmlformats.org/spreadsheetml/2006/main"
    strict = {
        n: p.replace(usual, b"purl.oclc.org/ooxml/spreadsheetml/main") for n, p in parts.items()
    }
    assert "Strict Open XML" in refusal(read_gold, zipped(strict))


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r'"say \"no\", 5\""', 'say "no", 5"'),
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"a \""b\"""', r"a \"b\""),
    ],
)
def test_a_backslash_escapes_a_quote_only_where_nothing_else_fits(cell, text):
    gold = read_gold(f'id,text,label\na1,{cell},"x"\na2,{cell},"y"\n')
    assert gold.texts.tolist() == [text, text]


def test_a_spans_word_is_checked_only_where_it_shows_a_shift():
    split = Split("spans", [{"text": "Ms Müller left", "spans": [[3, 9, "PER"]]}] * 2)

    def system(start, word):
        return [[{"start": start, "end": start + 6, "label": "PER", "word": word}]] * 2

    assert split.score(system(3, "muller")) == split.score(system(3, "[UNK]")) == 1
    assert "'Müller'" in refusal(split.read, system(4, "Müller"))
