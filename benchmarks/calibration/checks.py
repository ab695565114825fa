"""Every check: an experiment, and the limits that its rates must keep."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from benchmarks.calibration import (
    annotators,
    choices,
    designs,
    functions,
    ladder,
    means,
    real,
    simulated,
    textbook,
)
from benchmarks.calibration.designs import Outcome, claimed, covers
from benchmarks.calibration.population import Population, board, row, score, versus
from benchmarks.calibration.preread import Preread
from benchmarks.real_data import REAL

Limits = tuple[float, float]
Source = Callable[[Generator], Population]

FEW_FALSE = (0.0, 0.067)
COVERED = (0.93, 1.0)
# Scores that take so many values that a test can use all of its alpha.
_CONTINUOUS = ("scoring", "regression", "ranking", "generation")
_PREREAD_FROM = {"multilabel": 2000, "generation": 2000} | dict.fromkeys(
    ("tagging", "spans", "parsing", "ranking"), 200
)


@dataclass(frozen=True)
class Check:
    """An outcome of None leaves that repetition out of its rate. Unlisted rates have no limit."""

    setting: str
    experiment: Callable[[Generator], Outcome]
    limits: Mapping[str, Limits]
    repetitions: int = 2000


@cache
def _population(source: Source, preread: bool = False) -> Population:
    population = source(np.random.default_rng(0))
    return Preread.of(population) if preread else population


def _coverage(population: Population, size: int, rng: Generator, **options: str) -> Outcome:
    value, lead = population.truth
    found = population.compare(*population.draw(rng, size), **options)
    comparison = versus(found, "a", "b")
    warnings = [notice for notice in found["notices"] if not notice.startswith(("a", "b"))]
    warnings += row(found, "a")["notices"]

    def unless_warned(covered: bool, notices: list[str]) -> bool | None:
        return None if any("approximate" in text or "No " in text for text in notices) else covered

    in_score, in_difference = (
        covers(score(found, "a"), value),
        covers(comparison["difference"], lead),
    )
    return {
        "score": unless_warned(in_score, warnings),
        "difference": unless_warned(
            in_difference, warnings + row(found, "b")["notices"] + comparison["notices"]
        ),
        "score, all": in_score,
        "difference, all": in_difference,
    }


def _sampled(source: Source, preread: bool, size: int, rng: Generator) -> Outcome:
    population = _population(source, preread)
    null = population.compare(*population.draw_interchangeable(rng, size))
    return {"false verdicts": claimed(null), **_coverage(population, size, rng)}


def _population_check(name: str, source: Source, size: int) -> Check:
    task = name.split(",")[0]
    coverage = (0.90 if size < 200 else 0.93, 0.97 if size >= 2000 else 1.0)
    false = (0.025 if task in _CONTINUOUS and size >= 200 else 0.0, 0.067)
    limits = {"false verdicts": false, "score": coverage, "difference": coverage}
    preread = size >= _PREREAD_FROM.get(task, math.inf)
    setting = f"{name}, n = {size}" + (" ‡" if preread else "")
    if size >= 2000 and (preread or "Zipf" in name):  # The slowest by far.
        del limits["false verdicts"]
        return Check(
            setting, lambda rng: _coverage(_population(source, preread), size, rng), limits, 1000
        )
    return Check(setting, partial(_sampled, source, preread, size), limits)


def population_checks() -> Iterator[Check]:
    for task, source in simulated.BY_TASK.items():
        for size in (30, 200, 2000):
            yield _population_check(f"{task}, simulated", source, size)
    for (name, source), size in zip(simulated.HARD.items(), (200, 2000, 200), strict=True):
        yield _population_check(f"{name}, simulated", source, size)
    for name, source in real.BY_NAME.items() if REAL.is_dir() else ():
        for size in (200, 2000) if "emoji" in name else (30, 200):
            yield _population_check(name, source, size)


def _parts_as_independent(source: Source, parts: list[str], rng: Generator) -> Outcome:
    population = _population(source)
    gold, first, _ = population.draw(rng, 200)
    found = board(gold, {"a": first}, **(population.options | {"metrics": parts}))
    scores = row(found, "a")["scores"].values()
    margin = math.hypot(*((each["high"] - each["low"]) / 2 for each in scores)) / len(parts)
    mean = sum(each["value"] for each in scores) / len(parts)
    return {"score coverage": abs(mean - population.truth[0]) <= margin}


def metric_checks() -> list[Check]:
    parts = ["roc_auc", "f1", "accuracy"]
    average = partial(simulated.with_metric, simulated.scoring, f"average(of={'|'.join(parts)})")
    settings: list[tuple[str, Source, int]] = [
        ("log loss", simulated.probabilities, 30),
        ("log loss", simulated.probabilities, 200),
        ("WER", partial(simulated.with_metric, simulated.generation, "wer"), 200),
        ("average of AUC, F1 and accuracy", average, 200),
    ]
    return [
        *(
            replace(_population_check(f"{name}, simulated", source, size), repetitions=1000)
            for name, source, size in settings
        ),
        Check(
            "control: average of AUC, F1 and accuracy, parts taken as independent",
            partial(_parts_as_independent, average, parts),
            {"score coverage": (0.0, 0.90)},
            repetitions=500,
        ),
    ]


def design_checks() -> list[Check]:
    def control(least: float) -> Limits:
        return least, 1.0

    false = {"false verdicts": FEW_FALSE}
    both = {**false, "score coverage": COVERED}
    zipf = simulated.HARD["macro-F1, 100 Zipf classes"]
    return [
        Check(
            "equal F1, opposite precision and recall",
            designs.opposite_errors,
            {"false verdicts": (0.0, 0.075)},
        ),
        Check(
            "4% gained, 2% lost, n = 1000",
            designs.power,
            {f"power, {m}": (0.66, 0.77) for m in ("accuracy", "macro_f1")},
        ),
        Check(
            "50 correlated groups",
            designs.groups,
            {**both, "control: groups ignored": control(0.25)},
        ),
        Check(
            "three runs each",
            designs.runs,
            {
                **both,
                "false verdicts, three runs against one": FEW_FALSE,
                "false verdicts, three runs against a reported one": FEW_FALSE,
                "control: one run each": control(0.25),
            },
        ),
        Check(
            "10 × 10 cross-validation",
            designs.cross_validation,
            {"false verdicts": (0.0, 0.07), "control: plain t": control(0.30)},
        ),
        Check(
            "against a number",
            designs.numbers,
            {
                f"false verdicts, {kind}": FEW_FALSE
                for kind in ("target accuracy", "target macro-F1", "reported score")
            }
            | {"control: reported score taken as fixed": control(0.10)},
        ),
        Check(
            "against a random guess",
            designs.guessing,
            {f"p ≤ 0.05, {m}": FEW_FALSE for m in ("accuracy", "macro_f1")},
        ),
        Check("mean of three datasets ‡", partial(designs.overall, shared_items=False), both),
        Check(
            "mean of three datasets that share items ‡",
            partial(designs.overall, shared_items=True),
            {**both, "control: sharing ignored": control(0.10)},
        ),
        Check(
            "rank ranges of 20 near-tied systems",
            designs.rank_ranges,
            {
                "worst row's coverage": COVERED,
                "control: the leader's plain rank is right": (0.0, 0.5),
            },
            repetitions=300,
        ),
        Check(
            "control: bootstrap of macro-F1, 100 Zipf classes, n = 2000",
            lambda rng: {
                "score coverage": _coverage(_population(zipf), 2000, rng, interval="bootstrap")[
                    "score, all"
                ]
            },
            {"score coverage": (0.0, 0.93)},
            repetitions=100,
        ),
    ]


def function_checks() -> Iterator[Check]:
    for name, size in (("median error", 30), ("median error", 200), ("macro-F1", 200)):
        covered = COVERED if size >= 200 else (0.90, 1.0)
        limits = {"score coverage": covered, "difference coverage": covered}
        if name == "median error":
            limits["control: one item left out"] = (0.0, 0.90)
        yield Check(
            f"{name} as a function, n = {size}",
            partial(functions.sampled, name, size),
            {"false verdicts": FEW_FALSE, **limits},
            repetitions=2000 if (name, size) == ("median error", 200) else 1000,
        )


def mean_checks() -> Iterator[Check]:
    def check(
        name: str, experiment: Callable[[Generator], Outcome], control: str, least: float
    ) -> Check:
        limits = {"false verdicts": FEW_FALSE}
        limits |= dict.fromkeys(("score coverage", "difference coverage"), (least, 1.0))
        limits |= {f"control: {control}": (0.0, 0.93)} if control else {}
        return Check(f"padded: {name} ‡", experiment, limits, repetitions=1000)

    added = "variances added"
    yield check("5% pass, n = 30", means.rare_passes, "t", 0.90)
    yield check("judge's 8s and 9s with 3% 1s, n = 30", means.judge_scores, "t", 0.90)
    yield check("the same in 30 groups of 4", partial(means.judge_scores, group=4), "t", 0.90)
    yield check("12 subtasks of 1–230 items, by subtask", means.suite, added, 0.93)
    yield check(
        "12 subtasks of 1–230 items, by items", partial(means.suite, by_items=True), "", 0.93
    )
    for metric in means.SYSTEMS:
        name = f"{metric} by 5 slices of 10–150 items"
        yield check(name, partial(means.sliced, metric=metric), added, 0.93)
    for task, metric in (("graded", "mean"), ("regression", "mae")):
        name = f"{metric} over datasets of 1, 30 and 200 items"
        yield check(name, partial(means.odd_datasets, task=task, metric=metric), added, 0.93)


def ladder_check() -> Check:
    limits = {"accuracy reached": (0.0, 0.57), "control: every score shown": (0.65, 1.0)}
    setting = "ladder: 1,000 submissions that overfit 2,000 coin flips"
    return Check(setting, ladder.overfitting, limits, repetitions=8)


def choice_checks() -> Iterator[Check]:
    yield Check(
        "choice: selection among 20 equal configurations, n = 200",
        choices.selection,
        {
            "false verdicts": FEW_FALSE,
            "score coverage": COVERED,
            "control: false verdicts, chosen on test": (0.10, 1.0),
        },
        repetitions=300,
    )
    yield Check(
        "choice: the leader of 20 tied entries, n = 200",
        choices.leader,
        {"score coverage": COVERED, "control: plain interval": (0.0, 0.90)},
        repetitions=300,
    )
    for metric, items, margin, gained in (
        ("accuracy", 30, 0.05, 0.0),
        ("accuracy", 200, 0.02, 0.03),
        ("macro_f1", 200, 0.02, 0.005),
    ):
        yield Check(
            f"choice: gate on {metric} that is worse by its margin of {margin}, n = {items}",
            partial(choices.gate, items, margin, gained, metric),
            {"false passes": FEW_FALSE, "control: without a margin": (0.5, 1.0)},
            repetitions=1000,
        )


def annotator_checks() -> Iterator[Check]:
    for size in (30, 200):
        rates = ("score coverage", "macro-F1", "nominal alpha", "ordinal alpha", "interval alpha")
        limits = dict.fromkeys(rates, (0.90 if size < 200 else 0.93, 1.0))
        controls = ("control: against the gold", "control: pairs as independent")
        limits |= dict.fromkeys(controls, (0.0, 0.93))
        setting = f"annotators: 3–6 of 10 an item, n = {size} ‡"
        yield Check(setting, partial(annotators.sampled, size), limits, 1000)


def textbook_checks() -> Iterator[Check]:
    limits = dict.fromkeys(("false verdicts", "MANOVA", "Box's M"), FEW_FALSE)
    controls = ("effects uncorrected", "an ANOVA each", "Bartlett's test each")
    limits |= {f"control: {name}": (0.1, 1.0) for name in controls}
    setting = "textbook: factorial ANOVA of a 3 × 2 × 2 grid with 5 seeds and no effect"
    yield Check(setting, textbook.without_effects, limits, 1000)
    limits = dict.fromkeys(("false verdicts", "Pearson", "Spearman", "Kendall"), FEW_FALSE)
    limits |= dict.fromkeys(("slope covered", "r covered"), COVERED)
    limits |= {"control: z for t": (0.067, 1.0), "control: r ± 1.96 errors": (0.0, 0.93)}
    setting = "textbook: regression and correlation of 10 normal pairs"
    yield Check(setting, textbook.pairs, limits, 2000)


def all_checks() -> list[Check]:
    return [
        *population_checks(),
        *metric_checks(),
        *design_checks(),
        *mean_checks(),
        *function_checks(),
        *annotator_checks(),
        *textbook_checks(),
        *choice_checks(),
        ladder_check(),
    ]
