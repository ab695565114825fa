"""SQuAD's metrics, ROUGE, error rates and IoU against their fields' scorers, and their files."""

import json
import random

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from leaderboard.formats.sources import File
from tests.outside import oracle
from tests.tasks.tables import refusal
from tests.tasks.texts import Split

WORDS = [
    "the",
    "The",
    "cats",
    "cat",
    "running",
    "runs",
    "ran,",
    "naïve",
    "3.5",
    "don't",
    "a",
    "agreed",
    "dying",
    "東京",
    "U.S.",
]


def texts(seed, count=60):
    rng = random.Random(seed)
    gaps = [" "] * 6 + ["  ", "\t", " \t", "\xa0"]
    return [
        "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.randrange(9)))
        for _ in range(count)
    ]


@pytest.mark.parametrize("stem", [False, True])
def test_rouge_equals_rouge_score(stem):
    names = {"rouge_1": "rouge1", "rouge_2": "rouge2", "rouge_l": "rougeL"}
    scorer = oracle("rouge_score.rouge_scorer").RougeScorer(list(names.values()), stem)
    references, outputs = list(map(list, zip(texts(1), texts(2), strict=True))), texts(3)
    expected = list(map(scorer.score_multi, references, outputs))
    for ours, theirs in names.items():
        found = Split("generation", references).score(outputs, f"{ours}(stem={stem})")
        assert found == pytest.approx(np.mean([each[theirs].fmeasure for each in expected]))


@pytest.mark.parametrize("name", ["wer", "cer"])
def test_error_rates_equal_jiwer(name):
    for references, outputs in ((texts(4), texts(5)), (["", ""], ["a b", "c"])):
        expected = getattr(oracle("jiwer"), name)(references, outputs)
        assert Split("generation", references).score(outputs, name) == pytest.approx(expected)


def test_an_error_rate_takes_the_nearest_reference():
    split = Split("generation", [["a b c d", "x y"], ["e f", "e f g h"]])
    assert split.score(["x z", "e f g"], "wer") == (1 + 1) / (2 + 4)


@pytest.mark.parametrize(
    ("references", "output", "exact", "f1"),
    [
        (["The Eiffel Tower"], "eiffel  tower!", 1, 1),
        (["in Paris, France", "Paris"], "Paris is", 0, 2 / 3),
        (["go go go"], "go", 0, 1 / 2),
        (["state-of-the-art"], "state of art", 0, 0),
        ([], "", 1, 1),
        ([], "Paris", 0, 0),
        (["Paris"], "", 0, 0),
        (["the", "Paris"], "", 0, 0),
    ],
)
def test_squads_rules(references, output, exact, f1):
    split = Split("generation", [references])
    assert split.score([output], "exact_match(normalise=squad)") == exact
    assert split.score([output], "token_f1") == pytest.approx(f1)


def question(id_, *answers):
    given = [{"text": text, "answer_start": 0} for text in answers]
    return {"id": id_, "question": f"What is {id_}?", "answers": given}


SQUAD = {
    "version": "v2.0",
    "data": [
        {"title": "A", "paragraphs": [{"context": "x y", "qas": [question("q1", "x", "y")]}]},
        {
            "title": "B",
            "paragraphs": [{"context": "z", "qas": [question("q2"), question("q3", "z")]}],
        },
    ],
}


@pytest.mark.parametrize("gold", [SQUAD, json.dumps(SQUAD), SQUAD["data"]])
def test_squads_nested_json(gold):
    split = Split("generation", gold, group_column="title")
    assert split.gold.values.tolist() == [("x", "y"), ("",), ("z",)]
    assert list(split.gold.groups) == ["A", "B", "B"]
    assert split.score({"q3": "no", "q2": "", "q1": "Y."}, "token_f1") == pytest.approx(2 / 3)


def test_a_broken_article_is_named():
    broken = {"data": [SQUAD["data"][0], {"title": "B", "paragraphs": [{"context": "z"}]}]}
    assert "item 2 > paragraphs, item 1" in refusal(Split, "generation", json.dumps(broken))


SAID = {"spk1-001": "turn left, now", "spk1-002": "1 2 (three)", "spk2-001": "stop"}
HEARD = {"spk2-001": "", "spk1-001": "turn right, now", "spk1-002": "1 2 (three)"}
LAYOUTS = ["{0} {1}\n", "{1} ({0})\n", "{0}\t{1}\n"]


def written(layout, utterances):
    return "".join(layout.format(*each) for each in utterances.items())


@pytest.mark.parametrize("gold", LAYOUTS)
@pytest.mark.parametrize("system", LAYOUTS)
def test_transcripts_are_matched_by_their_ids(gold, system):
    split = Split("generation", written(gold, SAID))
    assert split.score(written(system, HEARD), "wer") == 2 / 7
    assert "spk2-001" in refusal(split.read, written(system, HEARD).partition("\n")[2])


def test_faults_in_transcripts_are_named():
    lines = [f"a b (utt{n})\n" for n in range(9)]
    assert "line 10" in refusal(Split, "generation", "".join(lines) + "no id here\n")
    assert "repeated" in refusal(Split, "generation", "".join(lines + lines[:1]))
    assert Split("generation", File("ref.trn", b";; note\na b (x-y)\n")).gold.ids[0] == "x-y"


@pytest.mark.parametrize(
    "lines",
    [
        ["H2O is water", "CO2 is a gas", "B-52 is a plane", "MP3 is a format", "H1N1 is a virus"],
        ["Paris (France)", "Rome (Italy)", "Bern (Switzerland)"],
        ["Alien (1979)", "Heat (1995)", "Up (2009)"],
        ["12 apples", "7 pears", "3 plums", "40 figs", "5 dates"],
        ["utt1", "utt2", "utt3"],
    ],
)
def test_texts_that_only_resemble_transcripts_stay_whole(lines):
    gold = Split("generation", "\n".join(lines)).gold
    assert gold.values.tolist() == [(line,) for line in lines]


def test_iou_equals_the_jaccard_index_of_characters():
    rng = random.Random(0)

    def spans():
        starts = rng.sample(range(20), rng.randrange(4))
        return [[start, start + rng.randint(1, 9), rng.choice("XY")] for start in starts]

    def marks(items):
        return [[any(a <= at < b for a, b, _ in item) for at in range(30)] for item in items]

    gold, system = ([spans() for _ in range(60)] for _ in range(2))
    expected = jaccard_score(marks(gold), marks(system), average="samples", zero_division=1)
    assert Split("spans", gold).score(system, "iou") == pytest.approx(expected)
