"""`compare`, on arrays and as a whole command."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.real_data import REAL
from benchmarks.speed import data, peers
from benchmarks.speed.timing import TOOLS, Cost, Line, apart, best_of, command

RESAMPLES = 9999


def _ours(classes: int, items: int) -> Cost:
    import leaderboard

    gold, (system, *baselines) = data.simulate(classes, items)
    return best_of(
        7,
        lambda: leaderboard.compare(
            gold, {"a": system}, baselines=dict(zip("bcde", baselines, strict=True))
        ),
    )


def _script(name: str, classes: int, items: int, resamples: int) -> Cost:
    """A script's time is linear in its resamples, so a slow one runs fewer and is scaled up."""
    gold, systems = data.simulate(classes, items)
    cost = best_of(3, lambda: getattr(peers, name)(gold, systems, resamples))
    return replace(
        cost, seconds=cost.seconds * RESAMPLES / resamples, extrapolated=resamples < RESAMPLES
    )


def arrays(_: Path) -> Iterator[Line]:
    for classes, items, goal, resamples in [
        (4, 2000, 3, RESAMPLES),
        (4, 100_000, 150, 999),
        (4, 1_000_000, 700, 499),
        (100, 2000, 2, RESAMPLES),
        (100, 100_000, 20, 999),
    ]:
        peer = apart(_script, "numpy_script", classes, items, resamples)
        work = f"`compare`, {classes} classes, {items:,} items"
        yield Line(work, "NumPy script", apart(_ours, classes, items), peer, goal)
    peer = apart(_script, "scipy_script", 4, 10_000, 99)
    yield Line(
        "`compare`, 4 classes, 10,000 items",
        "SciPy around scikit-learn",
        apart(_ours, 4, 10_000),
        peer,
        5000,
    )


def bleu(_: Path) -> Iterator[Line]:
    if not REAL.is_dir():
        print(f"BLEU is left out: {REAL} is not there.", file=sys.stderr)
        return
    reference = REAL / "wmt22-de-en" / "ref.A.en"
    baseline, *systems = sorted((REAL / "wmt22-de-en" / "systems").iterdir())
    options = ("--baseline", baseline, "--task", "generation", "--metric", "bleu")
    ours = command(3, TOOLS / "leaderboard", "compare", reference, *systems, *options)
    peer = command(
        3,
        TOOLS / "sacrebleu",
        reference,
        "-i",
        baseline,
        *systems,
        "-m",
        "bleu",
        "--paired-ar",
        "-f",
        "text",
    )
    yield Line("BLEU, five WMT systems, whole command", "`sacrebleu --paired-ar`", ours, peer, 3)


def start_up(folder: Path) -> Iterator[Line]:
    apart(data.write_files, folder, 1000)
    files = (folder / "gold.csv", folder / "0.csv", "--baseline", folder / "1.csv")
    ours = command(7, TOOLS / "leaderboard", "compare", *files)
    peer = command(7, sys.executable, "-c", "import sklearn.metrics")
    yield Line(
        "`leaderboard compare`, 1,000 items, whole command",
        "`import sklearn.metrics`",
        ours,
        peer,
        1,
    )
