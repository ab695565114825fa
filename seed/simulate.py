"""Write the data of the simulated benchmarks. Run: python seed/simulate.py"""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
from tables import write_table

EVIDENCE_LABELS = np.array(["anecdote", "statistics", "testimony", "none"])
# The textbook's confusion matrix, gold labels in the rows.
EVIDENCE_MATRIX = np.array(
    [[199, 5, 35, 183], [17, 29, 0, 27], [30, 1, 123, 71], [118, 7, 36, 1455]]
)
EVIDENCE_ACCURACIES = {
    "ngrams": 0.76,
    "without-context": 0.745,
    "second-annotation": 0.90,
    "ensemble": 0.815,
    "transformer": 0.808,
    "recurrent": 0.79,
    "keywords": 0.60,
}

ESSAY_GRADES = [1, 1, 2, 2, 3, 3, 3, 3, 4, 4]
ESSAY_GRADERS = {
    "grader-1": [2.6] * 10,
    "grader-2": [1.0, 3.2, 2.0, 2.1, 3.0, 3.1, 2.8, 3.1, 1.2, 4.0],
    "grader-3": [1.5, 2.0, 1.5, 2.5, 2.0, 2.7, 3.3, 3.5, 3.2, 3.6],
}

REVIEW_ADJECTIVES = {
    "negative": ["flimsy", "noisy", "slow", "awkward", "overpriced", "dim", "unreliable"],
    "neutral": ["ordinary", "grey", "adequate", "plain", "standard", "familiar", "average"],
    "positive": ["sturdy", "quiet", "fast", "elegant", "cheap", "bright", "dependable"],
}
REVIEW_NOUNS = ["kettle", "lamp", "printer", "bicycle", "radio", "blender", "camera", "fan"]
REVIEW_SPLITS = {"train": 300, "validation": 200, "test": 800}
REVIEW_ACCURACIES = {
    "word-list": 0.66,
    "heron-1": 0.78,
    "heron-2": 0.845,
    "otter-1": 0.83,
    "lynx-1": 0.79,
    "lynx-2": 0.76,
    "wren-1": 0.72,
    "marten-1": 0.67,
}

SUITE_SIZES = {"arithmetic": 60, "geography": 40, "grammar": 30, "logic": 20}
SUITE_SKILLS = {"small": 0.0, "tuned": 0.15, "large": 0.9}

EMOTION_LANGUAGES = ["amh", "deu", "eng", "hau", "hin"]
# Each team's accuracy, and the datasets that it enters.
EMOTION_TEAMS = {
    "heron": (0.8, ".*"),
    "otter": (0.74, ".*"),
    "lynx": (0.6, "a-.*"),
    "wren": (0.82, ".-(deu|eng)"),
}


def simulate_system(gold, ease, accuracy, random):
    """Right on the easiest items, give or take, so that systems share many of their errors."""
    hardest_first = np.argsort(ease + random.normal(scale=0.7, size=len(gold)))
    predictions = gold.copy()
    for item in hardest_first[: round(len(gold) * (1 - accuracy))]:
        predictions[item] = random.choice(gold[gold != gold[item]])
    return predictions


def write_evidence(random):
    cells = random.permutation(np.repeat(np.arange(EVIDENCE_MATRIX.size), EVIDENCE_MATRIX.flat))
    gold, textbook = (EVIDENCE_LABELS[codes] for codes in np.divmod(cells, len(EVIDENCE_LABELS)))
    ids = np.arange(1, len(gold) + 1)
    write_table("evidence/test.csv", id=ids, label=gold)
    write_table("evidence/runs/textbook.csv", id=ids, prediction=textbook)
    ease = 2.0 * (gold == textbook) + random.normal(scale=0.5, size=len(gold))
    for name, accuracy in EVIDENCE_ACCURACIES.items():
        predictions = simulate_system(gold, ease, accuracy, random)
        write_table(f"evidence/runs/{name}.csv", id=ids, prediction=predictions)


def write_essays():
    ids = range(1, len(ESSAY_GRADES) + 1)
    write_table("essays/test.csv", id=ids, label=ESSAY_GRADES)
    for name, grades in ESSAY_GRADERS.items():
        write_table(f"essays/runs/{name}.csv", id=ids, prediction=grades)


def simulate_review(label, random):
    moods = [label if random.random() < 0.7 else random.choice([*REVIEW_ADJECTIVES]) for _ in "abc"]
    first, second, third = (random.choice(REVIEW_ADJECTIVES[mood]) for mood in moods)
    noun, weeks = random.choice(REVIEW_NOUNS), random.integers(2, 50)
    return f"After {weeks} weeks the {noun} seems {first} and {second} and rather {third}."


def write_reviews(random):
    for split, size in REVIEW_SPLITS.items():
        ids = [f"{split}-{number}" for number in range(1, size + 1)]
        gold = random.choice([*REVIEW_ADJECTIVES], size=size, p=[0.3, 0.25, 0.45])
        texts = [simulate_review(label, random) for label in gold]
        parts = {}
        if split == "test":
            parts["Usage"] = random.permutation(np.resize(["Public", "Private"], size))
            write_table("reviews/test-texts.csv", id=ids, text=texts)
        write_table(f"reviews/{split}.csv", id=ids, text=texts, label=gold, **parts)
        if split == "train":
            continue
        ease = random.normal(size=size)
        for name, accuracy in REVIEW_ACCURACIES.items():
            predictions = simulate_system(gold, ease, accuracy, random)
            write_table(f"reviews/runs/{name}/{split}.csv", id=ids, prediction=predictions)
        predictions = simulate_system(gold, ease, 0.8, random)
        write_table(f"reviews/try-on-{split}.csv", id=ids, prediction=predictions)


def write_suite(random):
    for subtask, size in SUITE_SIZES.items():
        ease = random.normal(random.normal(0.2, 0.4), size=size)
        for model, skill in SUITE_SKILLS.items():
            are_right = ease + skill + random.normal(scale=0.6, size=size) > 0
            records = (
                {"doc_id": at, "doc": {"question": f"Simulated {subtask} {at}"}, "target": "A"}
                | {"filtered_resps": ["A" if is_right else "B"], "acc": int(is_right)}
                for at, is_right in enumerate(are_right)
            )
            folder = Path(__file__).parent / "suite" / "logs" / model
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"samples_{subtask}_2025-01-01T00-00-00.jsonl"
            path.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")


def write_emotions(random):
    for track, language in product("ab", EMOTION_LANGUAGES):
        ids = [f"{language}-{number}" for number in range(1, random.integers(50, 90))]
        values = ["anger", "fear", "joy", "sadness"] if track == "a" else [0, 1, 2, 3]
        gold, ease = random.choice(values, size=len(ids)), random.normal(size=len(ids))
        write_table(f"emotions/{track}/{language}.csv", id=ids, label=gold)
        for team, (accuracy, datasets) in EMOTION_TEAMS.items():
            if re.fullmatch(datasets, f"{track}-{language}"):
                predictions = simulate_system(gold, ease, random.normal(accuracy, 0.05), random)
                name = f"emotions/entries/{team}/track_{track}/pred_{language}.csv"
                write_table(name, id=ids, prediction=predictions)


if __name__ == "__main__":
    write_evidence(np.random.default_rng(1))
    write_essays()
    write_suite(np.random.default_rng(3))
    write_reviews(np.random.default_rng(2))
    write_emotions(np.random.default_rng(4))
