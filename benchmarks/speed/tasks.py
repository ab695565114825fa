"""Other tasks and formats than a CSV file of labels, beside their usual scorers or that file."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.timing import TOOLS, Cost, Line, apart, best_of, command

SENTENCES, QUERIES, SEGMENTS, ITEMS = 30_000, 1000, 10_000, 100_000
RETRIEVED, JUDGED = 1000, 100  # Documents for each query.
_TYPES = ("PER", "LOC", "ORG", "MISC")
_SKILLS = (0.9, 0.85)

_PYTREC_EVAL = """
import sys, pytrec_eval
qrels = pytrec_eval.parse_qrel(open(sys.argv[1]))
evaluator = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut.10"})
for path in sys.argv[2:]:
    scores = evaluator.evaluate(pytrec_eval.parse_run(open(path))).values()
    print(sum(each["ndcg_cut_10"] for each in scores) / len(scores))
"""


def _words(rng: np.random.Generator, count: int) -> list[str]:
    """Drawn from 30,000 made-up words by Zipf's law."""
    letters = rng.choice(list("etaoinshrdlucmfwyp"), (30_000, 9)).tolist()
    known = np.array(["".join(word[: 2 + at % 7]) for at, word in enumerate(letters)], object)
    weights = 1 / np.arange(1, len(known) + 1)
    return list(rng.choice(known, count, p=weights / weights.sum()))


def _cuts(rng: np.random.Generator, count: int, mean: int) -> list[tuple[int, int]]:
    """Where each of some sentences starts and ends."""
    return list(pairwise([0, *np.cumsum(1 + rng.poisson(mean - 1, count)).tolist()]))


def _write_conll(folder: Path, sentences: int) -> None:
    """As in CoNLL-2003, a sentence has 15 tokens, and a sixth of them are in names."""
    rng = np.random.default_rng(0)
    cuts = _cuts(rng, sentences, 15)
    count = cuts[-1][1]

    def draw() -> data.Labels:
        kinds = np.where(rng.random(count) < 1 / 6, rng.integers(len(_TYPES), size=count), -1)
        return np.repeat(kinds, rng.geometric(2 / 3, count))[:count]

    gold = draw()
    pairs = zip(_words(rng, count), gold, strict=True)
    words = [word if kind < 0 else word.title() for word, kind in pairs]
    systems = [np.where(rng.random(count) < skill, gold, draw()) for skill in _SKILLS]
    for name, kinds in zip(("gold", "0", "1"), (gold, *systems), strict=True):
        goes_on = np.diff(kinds, prepend=-1) == 0
        goes_on[[start for start, _ in cuts]] = False
        lines = [
            f"{word} O\n" if kind < 0 else f"{word} {'BI'[is_inside]}-{_TYPES[kind]}\n"
            for word, kind, is_inside in zip(words, kinds.tolist(), goes_on.tolist(), strict=True)
        ]
        (folder / f"{name}.conll").write_text("\n".join("".join(lines[a:b]) for a, b in cuts))


def _write_trec(folder: Path, queries: int) -> None:
    rng = np.random.default_rng(0)
    with (
        (folder / "gold.trec").open("w") as qrels,
        (folder / "0.trec").open("w") as first,
        (folder / "1.trec").open("w") as second,
    ):
        for query in range(queries):
            documents = [f"D{id_}" for id_ in rng.choice(10**7, RETRIEVED, replace=False).tolist()]
            grades = rng.choice(4, RETRIEVED, p=(0.6, 0.2, 0.1, 0.1))
            grades[JUDGED:] = 0
            qrels.writelines(f"{query} 0 {documents[at]} {grades[at]}\n" for at in range(JUDGED))
            for run, skill in zip((first, second), _SKILLS, strict=True):
                scores = (10 + skill * grades + rng.normal(size=RETRIEVED)).tolist()
                ranked = enumerate(sorted(zip(scores, documents, strict=True), reverse=True), 1)
                run.writelines(
                    f"{query} Q0 {d} {at} {score:.6f} run\n" for at, (score, d) in ranked
                )


def _write_texts(folder: Path, segments: int) -> None:
    rng = np.random.default_rng(0)
    cuts = _cuts(rng, segments, 20)
    count = cuts[-1][1]
    gold, others = (
        np.array(words, object) for words in np.split(np.array(_words(rng, 2 * count)), 2)
    )
    systems = [np.where(rng.random(count) < skill - 0.3, gold, others) for skill in _SKILLS]
    for name, words in zip(("gold", "0", "1"), (gold, *systems), strict=True):
        (folder / f"{name}.txt").write_text("".join(f"{' '.join(words[a:b])}.\n" for a, b in cuts))


def _write_labels(folder: Path, items: int) -> None:
    """The same rows as CSV and as JSON Lines; and sets of two labels in 20, on average."""
    data.write_files(folder, items, _SKILLS)
    rng = np.random.default_rng(0)
    gold = rng.random((items, 20)) < 0.1
    names = np.array([f"topic-{at}" for at in range(20)])
    for name, skill in zip(("gold", "0", "1"), (1, *_SKILLS), strict=True):
        rows = [row.split(",") for row in (folder / f"{name}.csv").read_text().split()[1:]]
        records = (json.dumps({"id": id_, "label": label}) + "\n" for id_, label in rows)
        (folder / f"{name}.jsonl").write_text("".join(records))
        sets = np.where(rng.random(gold.shape) < skill, gold, rng.random(gold.shape) < 0.1)
        lines = (f"{id_},{';'.join(names[sets[int(id_[5:])]])}\n" for id_, _ in rows)
        (folder / f"{name}.sets.csv").write_text("id,labels\n" + "".join(lines))


def _files(folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{name}.{suffix}" for name in ("gold", "0", "1")]


def _whole(times: int, folder: Path, suffix: str, task: str) -> Cost:
    gold, system, baseline = _files(folder, suffix)
    options = ("--baseline", baseline, "--task", task)
    return command(times, TOOLS / "leaderboard", "compare", gold, system, *options)


def _our_spans(folder: Path) -> Cost:
    import leaderboard

    gold, system, baseline = _files(folder, "conll")
    return best_of(
        3, lambda: leaderboard.compare(gold, {"a": system}, baselines={"b": baseline}, task="spans")
    )


def _seqeval(folder: Path) -> Cost:
    from seqeval.metrics import f1_score

    gold, *systems = (
        [sentence.split()[1::2] for sentence in path.read_text().split("\n\n")]
        for path in _files(folder, "conll")
    )
    return best_of(3, lambda: [f1_score(gold, system) for system in systems])


def _has(oracle: str) -> bool:
    if not (found := find_spec(oracle)):
        print(f"{oracle} is left out: install the extra `oracles`.", file=sys.stderr)
    return bool(found)


def tasks(folder: Path) -> Iterator[Line]:
    if _has("seqeval"):
        apart(_write_conll, folder, SENTENCES)
        work = f"`compare`, spans in {SENTENCES:,} sentences"
        yield Line(work, "seqeval's F1", apart(_our_spans, folder), apart(_seqeval, folder), 4 / 3)

    if _has("pytrec_eval"):
        apart(_write_trec, folder, QUERIES)
        peer = command(3, sys.executable, "-c", _PYTREC_EVAL, *_files(folder, "trec"))
        work = f"nDCG@10, {QUERIES:,} queries of {RETRIEVED:,} documents, whole command"
        yield Line(work, "pytrec_eval", _whole(3, folder, "trec", "ranking"), peer, 1)

    apart(_write_texts, folder, SEGMENTS)
    gold, *systems = _files(folder, "txt")
    peer = command(3, TOOLS / "sacrebleu", gold, "-i", *systems, "-m", "chrf", "-f", "text")
    work = f"chrF, {SEGMENTS:,} segments, whole command"
    yield Line(work, "`sacrebleu`", _whole(3, folder, "txt", "generation"), peer, 1)

    apart(_write_labels, folder, ITEMS)
    plain = _whole(5, folder, "csv", "classification")
    for title, suffix, task in [
        ("Multi-label", "sets.csv", "multilabel"),
        ("JSON Lines", "jsonl", "classification"),
    ]:
        work = f"{title}, {ITEMS:,} items, whole command"
        yield Line(work, "one label in CSV", _whole(5, folder, suffix, task), plain, 1 / 2)
