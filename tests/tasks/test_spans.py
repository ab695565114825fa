"""Span scores against seqeval, the real WNUT systems and worked cases."""

import random

import pytest

from tests.outside import oracle, real_set
from tests.tasks.tables import refusal
from tests.tasks.texts import Split

TEXT = "Ilka Brandt left Velmora for Tarn"
MARKED = [{"id": "a", "text": TEXT, "spans": [[0, 11, "PER"], [17, 24, "LOC"]]}]


def random_tags(rng, lengths, roles):
    tags = ["O"] * 3 + [f"{role}-{kind}" for role in roles for kind in ("PER", "LOC", "a-b")]
    return [rng.choices(tags, k=length) for length in lengths]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("scheme", "roles"), [("IOB2", "BBI"), ("IOE2", "EEI"), ("IOBES", "BIES"), ("BILOU", "BILU")]
)
def test_scores_equal_seqeval(scheme, roles, seed):
    metrics, schemes = oracle("seqeval.metrics"), oracle("seqeval.scheme")
    rng = random.Random(seed)
    lengths = [rng.randint(1, 12) for _ in range(60)]
    gold, noise = random_tags(rng, lengths, roles), random_tags(rng, lengths, roles)
    system = [
        list(map(rng.choice, zip(g, g, n, strict=True))) for g, n in zip(gold, noise, strict=True)
    ]
    split = Split("spans", gold)
    modes = {"strict": {"mode": "strict", "scheme": getattr(schemes, scheme)}}
    if scheme != "BILOU":  # seqeval's default mode does not know L and U.
        modes["conlleval"] = {}
    for mode, keywords in modes.items():
        for name in ("f1", "precision", "recall"):
            for prefix, average in (("", "micro"), ("macro_", "macro"), ("weighted_", "weighted")):
                expected = getattr(metrics, f"{name}_score")(
                    gold, system, average=average, **keywords
                )
                score = split.score(system, f"{prefix}{name}(mode={mode})")
                assert score == pytest.approx(expected, abs=1e-9)


def test_wnut_systems_match_in_strict_mode():
    folder, expected = real_set("wnut17")
    split = Split("spans", folder / expected["gold"])
    for system in map(expected["systems"].get, ("arcada", "mic-cis", "spinningbytes")):
        values = split.read(folder / system["file"]).values
        for name, score in system["variants"]["strict_iob2"].items():
            assert split.measure(values, f"{name}(mode=strict)") == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER I-PER O B-LOC",
        "B-PER I-PER E-PER O S-LOC",
        "B-PER I-PER L-PER O U-LOC",
        "B-PER M-PER E-PER O S-LOC",
        "I-PER I-PER E-PER O E-LOC",
        "PER-B PER-I PER-I O LOC-B",
        "B_PER I_PER I_PER 0 B_LOC",
        "b-per I-PER i-Per o b-loc",
    ],
)
def test_every_scheme_marks_the_same_spans(tags):
    split = Split("spans", [["B-PER", "I-PER", "I-PER", "O", "B-LOC"]])
    assert split.score([tags.split()], "f1(mode=strict)") == 1


def test_older_schemes_are_well_formed_by_their_own_rules():
    iob1 = [["I-PER", "B-PER", "O", "I-LOC", "I-LOC"]]
    split = Split("spans", iob1)
    assert "mode:strict|scheme:IOB1" in split.bind("f1(mode=strict)").signature
    assert split.score(iob1, "f1(mode=strict)") == 1
    assert split.score([["B-PER", "B-PER", "O", "B-LOC", "I-LOC"]], "f1(mode=strict)") == 1
    assert Split("spans", [["B-PER", "O"]]).score([["I-PER", "O"]], "f1(mode=strict)") == 0


def test_bare_types_and_bare_roles():
    split = Split("spans", [["person-actor", "person-actor", "O", "art-film"]])
    assert split.gold.labels == ("art-film", "person-actor")
    assert split.score([["person-actor", "O", "O", "art-film"]]) == 0.5
    assert Split("spans", [["B", "I", "B", "O"]]).score([["B", "I", "O", "O"]], "recall") == 0.5


@pytest.mark.parametrize("tags", [["0", "1", "2"], ["B-PER", "PER", "O"], ["DET", "NOUN", "VERB"]])
def test_other_tags_are_not_taken_for_spans(tags):
    assert "not a span tag" in refusal(Split, "spans", [tags])


def test_an_unknown_type_is_refused_or_a_false_positive():
    gold, system = [["B-PER", "O"]], [["B-PER", "B-CITY"]]
    assert "'CITY' is not a known label" in refusal(Split("spans", gold).read, system)
    assert Split("spans", gold, unknown_labels="wrong").score(system, "precision") == 0.5
    assert Split("spans", gold, labels=["O", "B-PER", "B-CITY"]).score(system, "precision") == 0.5
    assert "allow others (--labels)" in refusal(Split, "spans", gold, labels=["LOC"])


@pytest.mark.parametrize(
    ("spans", "recall"),
    [
        ([[0, 6, "X"]], 1),
        ([[0, 5, "X"]], 0),  # Exactly half is not over half.
        ([[0, 19, "X"]], 1),
        ([[0, 20, "X"]], 0),
        ([[0, 10, "Y"]], 0),
    ],
)
def test_overlap_needs_the_type_and_over_half_of_each_span(spans, recall):
    split = Split("spans", [[[0, 10, "X"]]], labels=["X", "Y"])
    assert split.score([spans], "recall(mode=overlap)") == recall


def test_overlap_pairs_one_to_one_as_many_as_it_can():
    split = Split("spans", [[[0, 10, "X"], [2, 14, "X"]]])
    assert (
        split.score([[[0, 12, "X"], [0, 7, "X"], [0, 8, "X"]]], "precision(mode=overlap)") == 2 / 3
    )


def test_overlap_of_tags_counts_characters_not_tokens():
    split = Split("spans", [[("Mr", "B-PER"), ("Brandenburg", "I-PER")]])
    assert split.score([["O", "B-PER"]], "f1(mode=overlap)") == 1
    assert split.score([["B-PER", "O"]], "f1(mode=overlap)") == 0


@pytest.mark.parametrize(
    "system",
    [
        {"a": [(0, 11, "PER")]},
        {"a": [("PER", 0, 11), ("PER", 0, 11)]},
        {"a": [{"start": 0, "end": 11, "entity_group": "PER", "score": 0.9}]},
        [(TEXT, {"entities": [(0, 11, "PER")]})],
        f'{{"id": "a", "text": "{TEXT}", "label": [[0, 11, "PER"]], "Comments": []}}\n',
        [{"id": "a", "spans": MARKED[0]["spans"], "predicted": [[0, 11, "per"]]}],
    ],
)
def test_offsets_as_tools_write_them(system):
    assert Split("spans", MARKED).score(system) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("system", "mention"),
    [
        ({"a": [[5, 5, "PER"]]}, "holds no character"),
        ({"a": [[30, 99, "PER"]]}, "33 characters"),
        ({"a": [{"start": 0, "end": 3, "label": "PER", "text": "Ilka"}]}, "'Ilk', not 'Ilka'"),
        ({"a": {"text": "Another text", "spans": []}}, "not the gold's"),
        ({"b": []}, "'b' is not in the gold"),
        ([[[0, 11, "PER"]]], "--by-line"),
        ("Ilka B-PER\n", "not in the gold's form"),
    ],
)
def test_offsets_that_do_not_fit_are_refused(system, mention):
    assert mention in refusal(Split("spans", MARKED).read, system)


def test_details_sort_each_span_into_one_kind():
    gold = [[[0, 2, "A"], [3, 5, "A"], [6, 9, "A"], [10, 13, "A"], [14, 15, "B"]]]
    system = [[[0, 2, "A"], [3, 5, "B"], [6, 7, "A"], [8, 9, "A"], [10, 12, "B"]]]
    details = Split("spans", gold).details(system)
    assert set(details["span_errors"].values()) == {1}
    assert details["classes"][0] == pytest.approx(
        {"label": "A", "support": 4, "precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7}
    )


def test_remembered_spans_are_the_longest_seen_in_training():
    train = Split("spans", "Tarn B-LOC\n\nTarn B-ORG\nRovers I-ORG\n")
    split = Split("spans", "Tarn B-ORG\nRovers I-ORG\nof O\nTarn O\n\nVelmora B-LOC\n")
    assert split.baselines(train) == {
        "Nothing found": ["(none)", "(none)"],
        "Remembered spans": ["Tarn Rovers (ORG); Tarn (LOC)", "(none)"],
    }


def test_without_training_data_a_sentence_does_not_remember_itself():
    split = Split("spans", "Tarn B-LOC\n\nTarn B-LOC\n\nVelmora B-LOC\n")
    assert split.baselines()["Remembered spans"] == ["Tarn (LOC)", "Tarn (LOC)", "(none)"]
