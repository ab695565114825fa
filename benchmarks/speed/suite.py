"""`compare` on ten models' logs of a suite the size of MMLU, beside only parsing their lines."""

import hashlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.timing import Cost, Line, apart, best_of

MODELS, SUBTASKS, ITEMS, TEXT_BYTES = 10, 57, 14_000, 5000
_DATE = "2025-01-01T00-00-00.000000"


def _record(subtask: int, item: int, words: list[str], is_right: bool) -> dict[str, object]:
    """As lm-evaluation-harness logs a question with four choices: a prompt for each."""
    start = (subtask * 1000 + item) % (len(words) - TEXT_BYTES)
    prompt = " ".join(words[start : start + TEXT_BYTES // 6])[: TEXT_BYTES // 4]
    doc = {"question": prompt[-120:], "choices": words[start : start + 4], "answer": item % 4}
    digest = hashlib.sha256(json.dumps(doc).encode()).hexdigest()
    return {
        "doc_id": item,
        "doc": doc,
        "target": str(item % 4),
        "arguments": {f"gen_args_{n}": {"arg_0": prompt, "arg_1": " ABCD"[n]} for n in range(4)},
        "resps": [[["-1.38", "False"]]] * 4,
        "filtered_resps": [["-1.38", "False"]] * 4,
        "filter": "none",
        "metrics": ["acc"],
        **dict.fromkeys(("doc_hash", "prompt_hash", "target_hash"), digest),
        "acc": float(is_right),
    }


def _write(folder: Path) -> None:
    random = np.random.default_rng(0)
    words = random.choice(
        ["which", "answer:\n", "theory", "of", "following", "is"], 50_000
    ).tolist()
    ease = random.normal(size=ITEMS)
    for model in range(MODELS):
        is_right = ease + random.normal(size=ITEMS) > -0.05 * model
        (folder / str(model)).mkdir()
        for subtask, grades in enumerate(np.array_split(is_right, SUBTASKS)):
            lines = (
                json.dumps(_record(subtask, at, words, g)) + "\n" for at, g in enumerate(grades)
            )
            path = folder / str(model) / f"samples_subject{subtask}_{_DATE}.jsonl"
            path.write_text("".join(lines), encoding="utf-8")


def _ours(folder: Path) -> Cost:
    import leaderboard

    baseline, *others = sorted(folder.iterdir())
    systems = {path.name: path for path in others}
    return best_of(
        3,
        lambda: leaderboard.compare(None, systems, baselines={"base": baseline}, task="graded"),
        time.process_time,
    )


def _parse(folder: Path) -> Cost:
    def parse_all() -> None:
        for path in folder.glob("*/*.jsonl"):
            with path.open(encoding="utf-8") as lines:
                for line in lines:
                    json.loads(line)

    return best_of(3, parse_all, time.process_time)


def logs(folder: Path) -> Iterator[Line]:
    apart(_write, folder)
    ours = apart(_ours, folder)
    yield Line(
        f"`compare`, {MODELS} models' logs of {ITEMS:,} items, CPU time",
        "`json.loads` on their lines",
        ours,
        apart(_parse, folder),
        1 / 1.5,
        (("under 500 MB", (ours.megabytes or 0) < 500),),
    )
