"""BLEU and chrF against sacrebleu, and the forms that texts come in."""

import random
from itertools import zip_longest

import pytest
import sacrebleu

from leaderboard.formats.sources import File
from leaderboard.tasks.generation import metrics
from tests.outside import real_set
from tests.tasks.tables import refusal, workbook
from tests.tasks.texts import Split

PIECES = [*"aab .,-19$'\n\u00a0中文é😀", " the", " cat", " ", " ", "&amp;", "&quot;", "<skipped>"]
TEXTS = ['"Well, no," she said.', "[1] The ferry leaves at 9", "# of boats: None"]
WITH_IDS = dict(zip(("s1", "s2", "s3"), TEXTS, strict=True))


@pytest.mark.parametrize("seed", range(24))
def test_scores_equal_sacrebleu(seed, monkeypatch):
    monkeypatch.setattr(metrics, "_BATCH", 7)
    rng = random.Random(seed)
    longest, segments = rng.choice([3, 8, 40]), rng.choice([1, 4, 30])

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(0, longest)))

    references = [[text() for _ in range(rng.randint(1, 3))] for _ in range(segments)]
    outputs = [rng.choice([text(), group[0][:20] + text()]) for group in references]
    streams = [list(stream) for stream in zip_longest(*references)]
    split = Split("generation", references)
    expected = {"chrf": sacrebleu.corpus_chrf(outputs, streams).score} | {
        f"bleu(tokenize={name})": sacrebleu.corpus_bleu(outputs, streams, tokenize=name).score
        for name in ("13a", "intl", "zh", "char", "none")
    }
    assert {m: split.score(outputs, m) for m in expected} == pytest.approx(expected, abs=1e-9)


def test_wmt_systems_match_with_both_references():
    folder, expected = real_set("wmt22-de-en")
    second = folder / expected["other"]["second_reference"]
    split = Split("generation", folder / expected["gold"], references=[second])
    assert split.bind("bleu").signature == "nrefs:2|case:mixed|tok:13a|smooth:exp"
    for system in list(expected["systems"].values())[-2:]:
        for metric, score in system["variants"]["both_references"].items():
            assert split.score(folder / system["file"], metric) == pytest.approx(score, abs=1e-9)


def test_exact_match_takes_any_reference_and_may_tokenise():
    split, outputs = (
        Split("generation", [["Oslo", "oslo"], ["a, b"], ["No"]]),
        [" oslo", "a , b", "no"],
    )
    assert split.score(outputs, "exact_match") == 1 / 3
    assert split.score(outputs, "exact_match(tokenize=13a)") == 2 / 3


@pytest.mark.parametrize("name", ["spm", "flores200", "spBLEU-1K"])
def test_a_tokeniser_that_downloads_is_refused(name):
    assert "download" in refusal(Split("generation", TEXTS).bind, f"bleu(tokenize={name})")


@pytest.mark.parametrize("start", range(3))
def test_lines_are_never_taken_for_quotes_json_or_comments(start):
    texts = [*TEXTS[start:], *TEXTS[:start], "one\u2028line\x0c\tstill"]
    split = Split("generation", "\n".join(texts) + "\n\n")
    assert split.gold.values.tolist() == [(text,) for text in texts]
    assert split.read("\r\n".join(texts) + "\r\n\r\n").values.tolist() == texts


def csv(header):
    rows = (f'{id_},"{text.replace(chr(34), chr(34) * 2)}"\n' for id_, text in WITH_IDS.items())
    return header + "".join(reversed(list(rows)))


@pytest.mark.parametrize(
    "system",
    [
        csv("id,prediction\n"),
        csv("ID,Summary\n"),
        File("run.csv", csv("").encode()),
        File("run.txt", csv("").encode()),
        "".join(f"{id_}\t{text}\n" for id_, text in WITH_IDS.items()),
        workbook(data=[("id", "output"), *WITH_IDS.items()]),
        [{"id": i, "source": "a b", "reference": "c d", "bart": t} for i, t in WITH_IDS.items()],
        {id_: [text] for id_, text in WITH_IDS.items()},
    ],
)
def test_texts_with_ids_in_any_form(system):
    assert Split("generation", WITH_IDS).read(system).values.tolist() == TEXTS


def test_a_comma_after_an_id_makes_a_table_but_one_in_a_number_or_sentence_does_not():
    texts = [f"the text {word}" for word in "abcde"]
    split = Split("generation", texts)
    keyed = "".join(f"{at},{text}\n" for at, text in enumerate(texts))
    assert split.read(keyed).values.tolist() == texts
    for form in ("{},500 people came", "199{}, a good year"):
        plain = [form.format(at) for at in range(1, 6)]
        assert split.read("\n".join(plain)).values.tolist() == plain


def test_words_before_a_tab_are_ids_too():
    assert Split("generation", "a\tone two\nb\tthree\n").score("b\tthree\na\tone two\n") == 100


def test_numbered_columns_are_references_and_the_source_is_copied():
    split = Split(
        "generation", "id\tsource\tref1\tref2\n1\tHallo du\tHi you\tHello\n2\tJa\tYes\t\n"
    )
    assert split.gold.values.tolist() == [("Hi you", "Hello"), ("Yes",)]
    assert split.baselines() == {"Input copied": ["Hallo du", "Ja"]}


def test_inputs_make_a_baseline_only_where_they_fit():
    assert Split("generation", TEXTS).baselines() == {}
    assert Split("generation", TEXTS, inputs="a\nb\nc\n").baselines() == {
        "Input copied": list("abc")
    }
    misfit = Split("generation", TEXTS, inputs="a\nb\n")
    assert misfit.baselines() == {}
    assert "2 segments" in misfit.gold.notices[0]


@pytest.mark.parametrize(
    ("gold", "system", "mention"),
    [
        (TEXTS, "a\n\nb\n\n", "4 segments"),
        (TEXTS, ["a", None, "c"], "item 2"),
        (TEXTS, ["a", ["b", "c"], "d"], "not one text"),
        (TEXTS, {"2": "a", "0": "b", "1": "c"}, "out of order"),
        (TEXTS, [{"first": "a b", "second": "c d"}] * 3, "--prediction-column"),
        (WITH_IDS, TEXTS, "--by-line"),
    ],
)
def test_outputs_that_may_not_line_up_are_refused(gold, system, mention):
    assert mention in refusal(Split("generation", gold).read, system)


def test_empty_and_decomposed_outputs_are_scored_as_they_are_with_a_notice():
    notices = Split("generation", TEXTS).notices(["Cafe\u0301", "", "a"])
    assert "1 empty output, from segment 2" in notices
    assert "1 text outside" in notices


def test_by_line_and_a_second_reference_are_honoured():
    assert Split("generation", WITH_IDS, by_line=True).score(TEXTS) == 100
    assert "1 segment for" in refusal(Split, "generation", TEXTS, references=["one line\n"])
