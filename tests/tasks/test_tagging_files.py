"""Column files as shared tasks ship them, for `spans` and `tagging` alike."""

import gzip

import pytest

from tests.tasks.tables import refusal, workbook
from tests.tasks.texts import Split

SENTENCES = [
    [("Ilka", "B-PER"), ("Brandt", "I-PER"), (",", "O"), ('"', "O"), ("Velmora", "B-LOC")],
    [("#Tarn", "B-ORG"), ("Rovers", "I-ORG"), ("#", "O"), ("lost", "O")],
    [("Word", "O"), ("came", "O"), ("from", "O"), ("Oslo", "B-LOC")],
]
TAGS = [[tag for _, tag in sentence] for sentence in SENTENCES]


def layout(row="{token}\t{tag}\n", before="", top="", sentences=SENTENCES, end="\n"):
    return top + "".join(
        before.format(sentence=number)
        + "".join(
            row.format(
                token=token, tag=tag, at=at, sentence=number, quoted=token.replace('"', '""')
            )
            for at, (token, tag) in enumerate(sentence, 1)
        )
        + end
        for number, sentence in enumerate(sentences, 1)
    )


CLEAN = layout()
LAYOUTS = {
    "spaces": layout("{token}   {tag} \r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "header": layout(top="Token\tLabel\n"),
    "title": layout(top="Results of run 3\n\ntoken\ttag\n"),
    "title as wide as a row": layout(top="Final report\n\ntoken\ttag\n"),
    "title alone": layout(top="Final report\n"),
    "tags first": layout("{tag}\t{token}\n", top="tag\tword\n"),
    "remarks": layout("{token}\t{tag}\t\n", top="token\ttag\tseen\n").replace("O\t\n", "O\tx\n", 1),
    "fenced": f"```conll\n{CLEAN}```\n",
    "comments": layout(before="# sent_id = s{sentence}\n# checked\n"),
    "comments among spaces": layout("{token} {tag}\n", before="# checked\n"),
    "conll-2003": layout("{token} NN B-NP {tag}\n", top="-DOCSTART- -X- -X- O\n\n"),
    "multiconer": layout("{token} _ _ {tag}\n", before="# id {sentence}\tdomain=en\n"),
    "numbered": layout("{at}\t{token}\t{tag}\n", before="#\tsource\t[2009]\n"),
    "confidence": layout("{token}\t{tag}\t0.9{at}\n"),
    "csv": layout('"{quoted}","{tag}"\n', end=",\n"),
    "unquoted csv": layout("{token},{tag}\n"),
    "sentence column": layout('{sentence};"{quoted}";{tag}\n', top="Sentence #;Word;Tag\n", end=""),
    "a list beside each token": layout(
        '{sentence};"{quoted}";[{at}, 9];{tag}\n', top="sentence_id;word;range;tag\n", end=""
    ),
    "workbook": workbook(data=[("token", "tag"), *(r for s in SENTENCES for r in (*s, ()))]),
    "pairs": SENTENCES,
    "records": [{"tokens": [t for t, _ in s], "ner_tags": [t for _, t in s]} for s in SENTENCES],
    "slashes": layout("{token}/{tag} "),
}


@pytest.mark.parametrize("task", ["spans", "tagging"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_reads_as_the_clean_file(name, task):
    clean = Split(task, CLEAN)
    assert Split(task, LAYOUTS[name]).gold.values.tolist() == clean.gold.values.tolist()
    assert clean.score(LAYOUTS[name]) == 1


@pytest.mark.parametrize(
    ("system", "notice"),
    [
        (layout("{tag}\n"), ""),
        (TAGS, ""),
        (layout("{tag} "), "each line as a sentence"),
        (layout("{tag}\t{token}\n"), "column 1"),
        (layout("{token} O {tag}\n"), "column 3"),
        (layout("{token}\t{tag}\tO\n", top="word\tprediction\tgold\n"), "'prediction'"),
        (layout(end=""), "sentence breaks differ"),
        ([tag for tags in TAGS for tag in tags], "sentence breaks differ"),
        (CLEAN.replace("Brandt", "[UNK]"), "'[UNK]' for 'Brandt'"),
        (layout(sentences=SENTENCES[::-1]), "gold's order"),
    ],
)
def test_predictions_whose_tags_line_up_are_read_with_a_notice(system, notice):
    split = Split("spans", CLEAN)
    assert split.score(system) == 1
    assert notice in split.notices(system) if notice else not split.notices(system)


@pytest.mark.parametrize(
    ("system", "mention"),
    [
        (CLEAN.replace("Brandt\tI-PER\n", ""), "'Brandt' has none"),
        (CLEAN.replace("Brandt\tI-PER", "Brandt"), "line 2: 1 column"),
        (CLEAN.replace("Ilka\tB-PER\n", "").replace("Velmora", "Vel\tO\nmora"), "out of step"),
        (layout(sentences=[SENTENCES[0], SENTENCES[2], SENTENCES[2]]), "out of step"),
        (layout(sentences=SENTENCES[:2]), "where the gold has 'Word'"),
        ([TAGS[0][:-1], ["O", *TAGS[1]], TAGS[2]], "4 tags for a sentence of 5"),
        (layout("{token} {tag} LABEL_0\n"), "'LABEL_0'"),
        ([{"tags": tags, "bert": tags[::-1]} for tags in TAGS], "--prediction-column"),
    ],
)
@pytest.mark.parametrize("task", ["spans", "tagging"])
def test_predictions_that_slip_are_refused(task, system, mention):
    assert mention in refusal(Split(task, CLEAN).read, system)


def test_two_layers_of_entities_need_a_choice():
    nested = layout("{at}\t{token}\t{tag}\tB-LOC\n")
    assert "holds the tags: 3, 4." in refusal(Split, "spans", nested)
    assert "--prediction-column" in refusal(Split("spans", nested, gold_column=3).read, nested)
    assert Split("spans", nested, gold_column=3, prediction_column=-2).score(nested) == 1


def test_sparse_columns_after_the_span_tags_are_passed_over():
    signed = layout("{at}\t{token}\t{tag}\t-\t-\n").replace("-\n", "ann\n", 2)
    assert Split("spans", CLEAN).score(signed) == Split("spans", signed).score(CLEAN) == 1


def test_a_stray_spelling_in_the_gold_joins_the_usual_one():
    split = Split("spans", [["B-PER", "I-per"]] + [["B-PER", "O"]] * 30)
    assert split.gold.labels == ("PER",)
    assert split.score([["B-PER", "I-PER"]] + [["B-PER", "O"]] * 30) == 1


def test_a_rich_header_names_the_column_for_both_sides():
    hipe = layout("{token}\t{tag}\tO\t_\tNoSpaceAfter\n", top="TOKEN\tCOARSE\tMETO\tNEL\tMISC\n")
    assert Split("spans", hipe).gold.labels == ("LOC", "ORG", "PER")
    assert Split("spans", hipe, gold_column="COARSE").score(hipe) == 1


def test_conllu_gives_its_words_and_their_upos_or_a_named_column():
    rows = ["1-2 du _ _ _", "1 de de ADP P", "2 le le DET D", "2.1 x x X X", "3 pain pain NOUN N"]
    conllu = "# text = du pain\n" + "".join(f"{r} _ _ _ _ _\n".replace(" ", "\t") for r in rows)
    assert Split("tagging", conllu).gold.labels == ("ADP", "DET", "NOUN")
    assert Split("tagging", conllu).score(conllu) == 1
    assert (
        Split("tagging", conllu, gold_column="xpos").score(conllu.replace("\tD\t", "\tN\t"))
        == 2 / 3
    )


def test_documents_comments_and_columns_give_groups_slices_and_folds():
    text = layout("{token}\t{sentence}\t{tag}\n", before="# genre = news\n")
    text = "-DOCSTART- O\n\n" + text.replace("# genre = news\nWord", "# newdoc\nWord")
    gold = Split("spans", text, group_column="document", slice_column="genre", fold_column=2).gold
    assert list(gold.groups) == ["1", "1", "2"]
    assert gold.slices["genre"].names == ("(empty)", "news")
    assert gold.folds[0].codes.tolist() == [0, 1, 2]
    assert "several values" in refusal(Split, "spans", text, group_column=1)


def test_json_sentences_are_matched_by_id():
    split = Split("tagging", dict(zip("abc", TAGS, strict=True)))
    assert split.score({"c": TAGS[2], "a": TAGS[0], "b": TAGS[1]}) == 1
    assert "no prediction for the id 'c'" in refusal(split.read, {"a": TAGS[0], "b": TAGS[1]})


@pytest.mark.parametrize("task", ["spans", "tagging"])
def test_a_row_per_sentence_with_spaces_between_its_tags(task):
    rows = [("id", "tags"), *zip("abc", map(" ".join, TAGS), strict=True)]
    by_id = Split(task, dict(zip("abc", TAGS, strict=True)))
    for table in ("".join(f"{a},{b}\n" for a, b in rows), workbook(data=rows)):
        gold = Split(task, table).gold
        assert (list(gold.ids), gold.values.tolist()) == (list("abc"), by_id.gold.values.tolist())
        assert by_id.score(table) == 1
    untidy = "Run 3\n\n" + "".join(f"{tags};{id_};seen\n" for id_, tags in rows)
    assert by_id.score(untidy.replace("seen", "note", 1)) == 1


def test_ids_in_the_column_of_tags_are_refused():
    assert "not a span tag" in refusal(Split, "spans", LAYOUTS["tags first"], id_column=1)


def test_skip_lines_applies_to_predictions_only():
    assert Split("tagging", CLEAN, skip_lines=1).score("run\t3\n" + CLEAN) == 1
