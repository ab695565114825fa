"""Columns that have nothing to do with the score never change it, whatever they are called."""

import json
import random

import pandas as pd
import pytest

from leaderboard.errors import InputError
from leaderboard.tasks.registry import TASKS
from tests.tasks.texts import Split

ITEMS = 12
NAMES = [
    *("pred_std", "std_pred", "prediction_time", "prediction_entropy", "pred_correct", "pred_2"),
    *("correct_pred", "n_predictions", "output_tokens", "output_format", "old_output", "ref_len"),
    *("len_ref", "gold_count", "true_length", "n_correct", "label_noise", "source_label"),
    *("target_lang", "score_var", "z_score", "p_value", "prob_std", "answer_length", "run1"),
]
TAGS, TYPES, PETS = ["N", "V", "A"], ["O", "B-PER", "B-LOC"], ["cat", "dog", "owl"]
WORDS = ["red", "ferry", "pear", "snow", "barn", "wind", "noon"]


def fraction(pick):
    return round(pick.uniform(0.01, 0.99), 2)


def sentence(pick):
    return " ".join(pick.sample(WORDS, 4))


def tree(pick):
    return [["a", 2, pick.choice(TAGS)], ["b", 0, "root"], ["c", pick.choice([1, 2]), "obj"]]


def documents(pick):
    return pick.sample([f"d{n}" for n in range(6)], 3)


def pets(pick):
    return pick.sample(PETS, pick.choice([1, 2]))


def shares(pick):
    return [first := fraction(pick), round(1 - first, 2)]


# The gold's column and a random value of it; the names of a system's column, and its values.
CLEAN = {
    "classification": ("label", lambda pick: pick.choice([0, 1]), ["label", "prediction"], None),
    "multilabel": ("labels", pets, ["labels", "prediction"], None),
    "scoring": ("label", lambda pick: pick.choice([0, 1]), ["score", "prediction"], fraction),
    "regression": ("score", fraction, ["score", "prediction", "bert"], None),
    "graded": ("question", sentence, ["score", "judge"], fraction),
    "generation": ("answer", sentence, ["answer", "prediction", "llama"], None),
    "tagging": ("tags", lambda pick: pick.choices(TAGS, k=3), ["tags", "prediction"], None),
    "spans": ("tags", lambda pick: pick.choices(TYPES, k=3), ["tags", "prediction"], None),
    "parsing": ("tree", tree, ["tree", "prediction"], None),
    "ranking": ("relevant", documents, ["documents", "prediction"], None),
    "probabilities": ("label", lambda pick: pick.choice([0, 1]), ["probabilities"], shares),
}
OTHER_VALUES = [fraction, sentence, lambda pick: pick.randrange(500), lambda p: p.choice([0, 1])]


def written(columns, as_json):
    frame = pd.DataFrame(columns)
    if as_json:
        return frame.to_json(orient="records", lines=True)
    return frame.map(lambda v: json.dumps(v) if isinstance(v, list) else v).to_csv(index=False)


def with_tempting(columns, own_values, pick):
    more = {}
    for name in pick.sample(NAMES, pick.choice([0, 1, 1, 2])):
        values = pick.choice([own_values, own_values, *OTHER_VALUES])
        more[name] = [values(pick) for _ in range(ITEMS)]
    ids, *others = (columns | more).items()
    return dict([ids, *pick.sample(others, len(others))])


def reading(task, gold, system, as_json):
    split = Split(task, written(gold, as_json))
    shown = [split.task.show_gold(split.gold, item) for item in range(ITEMS)]
    values = split.read(written(system, as_json)).values
    # Of several grades, it is the metric that needs one.
    return shown, split.measure(values) if task == "graded" else split.shown(values)


# `records` chooses no column: its plug-in gets them all.
@pytest.mark.parametrize("task", [task for task in TASKS if task != "records"])
def test_the_clean_reading_or_a_refusal(task):
    gold_name, gold_values, names, values = CLEAN[task]
    pick, values, ids = random.Random(task), values or gold_values, [f"q{n}" for n in range(ITEMS)]
    gold = {"id": ids, gold_name: [gold_values(pick) for _ in ids]}
    predicted = [values(pick) for _ in ids]
    expected = reading(task, gold, {"id": ids, names[0]: predicted}, as_json=True)
    accepted = 0
    for _ in range(40):
        system = with_tempting({"id": ids, pick.choice(names): predicted}, values, pick)
        more = with_tempting(gold, gold_values, pick)
        try:
            found = reading(task, more, system, as_json=pick.random() < 0.5)
        except InputError:
            continue
        assert found == expected, (list(more), list(system))
        accepted += 1
    assert accepted >= 8
