"""Simulated systems for the benchmarks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]

# How often the system, and each of four baselines, keeps the gold label instead of guessing.
SKILLS = (0.75, 0.74, 0.70, 0.65, 0.60)
NAMES = ("anecdote", "none", "statistics", "testimony")


def simulate(
    classes: int, items: int, skills: tuple[float, ...] = SKILLS
) -> tuple[Labels, list[Labels]]:
    rng = np.random.default_rng(0)
    gold = rng.integers(classes, size=items)
    return gold, [
        np.where(rng.random(items) < skill, gold, rng.integers(classes, size=items))
        for skill in skills
    ]


def entry(gold: Labels, number: int) -> Labels:
    """One of a crowd of systems whose skills are evenly spread."""
    rng = np.random.default_rng(number + 1)
    is_kept = rng.random(len(gold)) < rng.uniform(0.5, 0.8)
    return np.where(is_kept, gold, rng.integers(4, size=len(gold)))


def write_files(folder: Path, items: int, skills: tuple[float, ...] = SKILLS) -> None:
    """gold.csv, and 0.csv, 1.csv, ... with their rows shuffled."""
    gold, systems = simulate(4, items, skills)
    rng = np.random.default_rng(1)
    folder.mkdir(exist_ok=True)
    for name, labels in {"gold": gold, **dict(enumerate(systems))}.items():
        order = np.arange(items) if name == "gold" else rng.permutation(items)
        rows = zip(order.tolist(), labels[order].tolist(), strict=True)
        with (folder / f"{name}.csv").open("w") as file:
            file.write("id,label\n")
            file.writelines(f"item-{item},{NAMES[label]}\n" for item, label in rows)
