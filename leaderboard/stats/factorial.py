"""Factorial analysis of variance, of any values or of a grid of logged runs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import fdtrc

from leaderboard.errors import InputError
from leaderboard.inference.arrays import Floats, Integers
from leaderboard.inference.ranks import holm
from leaderboard.stats.results import Result, write
from leaderboard.stats.samples import (
    Sample,
    as_count,
    as_values,
    check_choice,
    check_fraction,
    check_varies,
)

_MOST_FACTORS = 12
_MOST_WORK = 2e10  # Values times effects times the squared columns: some seconds.
Term = tuple[str, ...]


@dataclass(frozen=True)
class Effect:
    name: str  # A factor, or an interaction such as "lr:depth".
    sum_of_squares: float
    df: int
    f: float
    p: float
    p_adjusted: float  # By Holm, over all effects.
    partial_eta_squared: float
    reject: bool


@dataclass(frozen=True, kw_only=True)
class FactorialAnova(Result):
    alpha: float
    effects: tuple[Effect, ...]
    residual_sum_of_squares: float
    residual_df: int
    decision: str

    def __str__(self) -> str:
        rows: list[tuple[object, ...]] = [
            ("effect", "squares", "df", "F", "p", "Holm's p", "partial eta2"),
            *(
                (e.name, e.sum_of_squares, e.df, e.f, e.p, e.p_adjusted, e.partial_eta_squared)
                for e in self.effects
            ),
            ("residual", self.residual_sum_of_squares, self.residual_df),
        ]
        width = max(len(str(row[0])) for row in rows)
        lines = [f"{row[0]:<{width}}" + "".join(f"{write(c):>13}" for c in row[1:]) for row in rows]
        lines += [self.decision, *(f"Notice: {text}" for text in self.notices)]
        return "\n  ".join([self.title, *lines])


def factorial_anova(
    values: Sample,
    factors: Mapping[str, Iterable[object]],
    *,
    order: int | None = None,
    alpha: float = 0.05,
) -> FactorialAnova:
    """With type II sums of squares. `factors` gives each factor's level for every value.

    `order` is how many factors an interaction may join: by default all, but 1 where no
    combination of levels is repeated.
    """
    check_fraction(alpha, "alpha")
    scores = as_values(values, "the values", least=3)
    check_varies(scores, "the values")
    if not (isinstance(factors, Mapping) and 1 <= len(factors) <= _MOST_FACTORS):
        raise InputError(f"Give 1 to {_MOST_FACTORS} factors, each by name with its levels.")
    codes = {str(name): _as_codes(each, name, len(scores)) for name, each in factors.items()}
    notices = ["This assumes independent, normal errors with one variance."]
    if order is None:
        is_repeated = len(set(zip(*codes.values(), strict=True))) < len(scores)
        order = len(codes) if is_repeated else 1
        if order < len(codes):
            notices.append("No combination is repeated, so interactions count as error.")
    sizes = range(1, min(as_count(order, "order", least=1), len(codes)) + 1)
    terms = [term for size in sizes for term in combinations(codes, size)]
    centred = scores - scores.mean()
    cells = _cells(codes, terms)
    error, freedom = _residual(centred, cells.values())
    if not freedom or error <= 1e-20 * (centred @ centred):
        raise InputError(
            "The factors account for every value exactly, so there is no spread to use. "
            "Repeat each combination, or give fewer factors or a lower order."
        )
    tests = {}
    for term in terms:
        others = [cells[each] for each in terms if not set(term) <= set(each)]
        before, after = _residual(centred, others), _residual(centred, [*others, cells[term]])
        if df := before[1] - after[1]:
            squares = max(before[0] - after[0], 0.0)
            f = squares / df / (error / freedom)
            tests[":".join(term)] = squares, df, f, float(fdtrc(df, freedom, f))
        else:
            notices.append(f"These combinations cannot tell {':'.join(term)} from other effects.")
    if not tests:
        raise InputError("The factors change together. Vary them separately, or leave one out.")
    adjusted = holm(np.array([test[3] for test in tests.values()])).tolist()
    effects = tuple(
        Effect(name, *test, p, test[0] / (test[0] + error), p <= alpha)
        for (name, test), p in zip(tests.items(), adjusted, strict=True)
    )
    return FactorialAnova(
        title="Factorial ANOVA",
        alpha=alpha,
        effects=effects,
        residual_sum_of_squares=error,
        residual_df=freedom,
        decision=_decide(effects),
        notices=tuple(notices),
    )


def grid_anova(
    runs: Any,
    *,
    metric: str | None = None,
    factors: Sequence[str] = (),
    order: int | None = None,
    alpha: float = 0.05,
) -> FactorialAnova:
    """Which params matter among `site.runs(...)`: by default, all that vary. Seeds are repeats."""
    scored = [run for run in runs.to_dict()["runs"] if run["scores"] and not run["curve"]]
    scored = [run for run in scored if run["params"]]
    if not scored:
        raise InputError("No scored run has params. Submit each with its own, as in --param C=1.")
    for key, remedy in {"split": "split", "system": "system", "team": "search"}.items():
        if len(found := sorted({str(run[key]) for run in scored})) > 1:
            raise InputError(
                f"The runs differ in {key}: {', '.join(found[:8])}. Choose one with --{remedy}."
            )
    if any(run["fold"] or run["repeat"] for run in scored):
        raise InputError("Folds are not independent. Submit the grid to a split without them.")
    metric = metric or next(iter(scored[0]["scores"]))
    check_choice(metric, "metric", list(scored[0]["scores"]))
    names = sorted({name for run in scored for name in run["params"]})
    levels = {name: [str(run["params"].get(name)) for run in scored] for name in names}
    for name in factors:
        check_choice(name, "param", names)
    chosen = factors or [name for name in names if len(set(levels[name])) > 1 and name != "seed"]
    if not chosen:
        raise InputError("Every run has the same params, so none can be shown to matter.")
    values = [run["scores"][metric] for run in scored]
    result = factorial_anova(values, {k: levels[k] for k in chosen}, order=order, alpha=alpha)
    return replace(
        result,
        title=f"Factorial ANOVA of {metric} on {scored[0]['split']}, over {len(scored):,} runs",
        notices=(*result.notices, "The runs share their items, so this speaks of those items."),
    )


def _as_codes(levels: Iterable[object], name: str, size: int) -> Integers:
    given = list(levels)
    if len(given) != size:
        raise InputError(f"The factor {name} has {len(given)} entries for {size} values.")
    for number, level in enumerate(given, 1):
        if level is None or level != level or level == "":
            raise InputError(f"Value {number} has no level of {name}. Give it one.")
    distinct, codes = np.unique(list(map(str, given)), return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"The factor {name} has only one level. Leave it out.")
    return codes


def _cells(codes: Mapping[str, Integers], terms: Sequence[Term]) -> dict[Term, Integers]:
    """For each term, which combination of its factors' levels every value has."""
    cells, columns = dict[Term, Integers](), 0
    for term in terms:
        stacked = np.column_stack([codes[name] for name in term])
        distinct, cell = np.unique(stacked, axis=0, return_inverse=True)
        cells[term], columns = cell.ravel(), columns + len(distinct)
        if math.prod([len(stacked), len(terms), columns, columns]) > _MOST_WORK:
            raise InputError("That is too many combinations. Give fewer factors or a lower order.")
    return cells


def _residual(centred: Floats, cells: Iterable[Integers]) -> tuple[float, int]:
    """The sum of squares that a mean for every cell leaves, and its degrees of freedom."""
    indicators = (cell[:, None] == np.arange(cell.max() + 1) for cell in cells)
    design = np.column_stack([np.ones(len(centred)), *indicators])
    weights, _, rank, _ = np.linalg.lstsq(design, centred, rcond=1e-10)
    residuals = centred - design @ weights
    return float(residuals @ residuals), len(centred) - int(rank)


def _decide(effects: Sequence[Effect]) -> str:
    largest_first = sorted(effects, key=lambda each: -each.sum_of_squares)
    shown, others = (", ".join(e.name for e in largest_first if e.reject == r) for r in (1, 0))
    sentences = [f"The data indicate an effect of: {shown}."] * bool(shown)
    unproven = f"Too little evidence of an effect, which does not prove that none exists: {others}."
    return " ".join(sentences + [unproven] * bool(others))
