"""Scores with their uncertainty over items, runs or folds, and the differences of all pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.inference.arrays import Floats
from leaderboard.inference.distributions import Spread, satterthwaite, tail_freedom
from leaderboard.inference.resampling import Jackknife

_NORMAL_FREEDOM = 1e9  # As good as infinite, and it can be combined with others.


@dataclass(frozen=True, eq=False)
class Estimate:
    """`deviations` are per block or per fold, and pair up between the systems of one split."""

    value: float
    deviations: Floats
    runs: int = 1
    run_variance: float = 0.0
    over_folds: bool = False
    # Whether another seed could have given another score. Not so for a rule such as "majority".
    trained: bool = True
    # The degrees of freedom, where the deviations are per subset; 0 otherwise.
    subset_freedom: int = 0
    # Added to the variance of a mean over slices, of which some may happen to show none.
    padding: float = 0.0

    @property
    def has_error(self) -> bool:
        """Not so where a function could not score the subsets, and its score stands alone."""
        return not np.isnan(self.deviations).any()

    @property
    def freedom(self) -> float:
        return self.subset_freedom or max(len(self.deviations) - 1.0, 1.0)

    @property
    def test_set_variance(self) -> float:
        return float(self.deviations @ self.deviations)

    def largest_share(self, power: int) -> float:
        """A single block's share of the deviations' magnitudes, or with power 2 of the variance."""
        sizes = np.abs(self.deviations) ** power
        return float(sizes.max() / sizes.sum()) if sizes.any() else 0.0

    def spread(self, heavy_tailed: bool = False, logarithmic: bool = False) -> Spread:
        freedom = self.freedom
        if heavy_tailed and not self.over_folds and self.test_set_variance:
            shares = self.deviations**2 / self.test_set_variance
            # The logarithm stretches an interval towards the tail already. With one or two degrees
            # of freedom on top, an ordinary test set's would span a factor of ten.
            fewest = min(4.0, freedom) if logarithmic else 1.0
            freedom = max(float(tail_freedom(1.0, shares @ shares, freedom)), fewest)
        variance, combined = satterthwaite(
            (self.test_set_variance + self.padding, freedom),
            (self.run_variance / self.runs, self.runs - 1),
        )
        return Spread(math.sqrt(variance), float(combined))


def mean_of_runs(
    runs: Sequence[Jackknife], trained: bool = True, subset_freedom: int = 0
) -> Estimate:
    values = np.array([run.value for run in runs])
    return Estimate(
        value=float(values.mean()),
        deviations=np.mean([run.deviations for run in runs], axis=0),
        runs=len(runs),
        run_variance=float(values.var(ddof=1)) if len(runs) > 1 else 0.0,
        trained=trained,
        subset_freedom=subset_freedom,
    )


def mean_of_folds(repeats: Sequence[Floats]) -> Estimate:
    """Nadeau and Bengio's variance, which allows for the folds' overlapping training sets."""
    scores = np.concatenate(repeats)
    total, per_repeat = len(scores), len(scores) / len(repeats)
    factor = (1 / total + 1 / (per_repeat - 1)) / (total - 1)
    varies = np.ptp(scores) > 1e-13 * np.abs(scores).max()
    deviations = (scores - scores.mean()) * math.sqrt(factor) if varies else np.zeros(total)
    return Estimate(float(scores.mean()), deviations, over_folds=True)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Matrices in which an entry is about the row's system minus the column's."""

    difference: Floats
    error: Floats
    freedom: Floats

    def spread(self, row: int, column: int) -> Spread:
        return Spread(float(self.error[row, column]), float(self.freedom[row, column]))


def pair_up(rows: Sequence[Estimate], columns: Sequence[Estimate] | None = None) -> Pairs:
    """Each row with each column, or with each row. No pair depends on a third system."""
    columns = rows if columns is None else columns
    variance, freedom = _test_set_part(rows, columns)
    # A difference has twice a score's range, and so four times its padding.
    padding = 2 * np.add.outer([row.padding for row in rows], [each.padding for each in columns])
    if padding.any():
        variance = variance + padding
        freedom = np.where(padding > 0, rows[0].subset_freedom or _NORMAL_FREEDOM, freedom)
    if any(estimate.runs > 1 for estimate in (*rows, *columns)):
        theirs, their_freedom = _run_part(columns, rows)
        variance, freedom = satterthwaite(
            (variance, freedom), _run_part(rows, columns), (theirs.T, their_freedom.T)
        )
    difference = np.subtract.outer([row.value for row in rows], [each.value for each in columns])
    if rows[0].over_folds:
        # A few folds can agree exactly by chance. Their error is then unknown, not 0.
        variance[(variance == 0) & (difference != 0)] = np.inf
    return Pairs(difference, np.sqrt(variance), freedom)


def pad_constant_pairs(datasets: Sequence[Pairs], units: Sequence[int], span: float) -> list[Pairs]:
    """Where a difference shows no variation on a dataset, as on one item, give it one unit's.

    That is the metric's `span` or, where it has none, a usual unit's on the other datasets.
    The error is at least what it would be if each unit's difference had a random sign.
    """
    squares = np.array([pairs.error**2 * n for pairs, n in zip(datasets, units, strict=True)])
    varied = np.isfinite(squares) & (squares > 0)
    usual = np.sqrt(np.where(varied, squares, 0).sum(axis=0) / np.maximum(varied.sum(axis=0), 1))
    padded = []
    for pairs, n in zip(datasets, units, strict=True):
        one_more = (span if math.isfinite(span) else usual) / n
        least = np.maximum(one_more, np.abs(pairs.difference) / math.sqrt(n))
        constant = pairs.error == 0
        freedom = np.where(constant, _NORMAL_FREEDOM, pairs.freedom)
        padded.append(Pairs(pairs.difference, np.where(constant, least, pairs.error), freedom))
    return padded


def mean_of_pairs(datasets: Sequence[Pairs], shared_items: bool) -> Pairs:
    """Pairs on the mean over datasets. Where items are shared, errors may move together."""
    difference = np.mean([pairs.difference for pairs in datasets], axis=0)
    variance, freedom = satterthwaite(*((pairs.error**2, pairs.freedom) for pairs in datasets))
    if not shared_items:
        return Pairs(difference, np.sqrt(variance) / len(datasets), freedom)
    fewest = np.min([np.where(p.error > 0, p.freedom, freedom) for p in datasets], axis=0)
    return Pairs(difference, np.mean([pairs.error for pairs in datasets], axis=0), fewest)


def _test_set_part(rows: Sequence[Estimate], columns: Sequence[Estimate]) -> tuple[Floats, Floats]:
    is_square, most = columns is rows, float(rows[0].freedom)
    x, x_lengths = _unit_vectors(rows)
    y, y_lengths = (x, x_lengths) if is_square else _unit_vectors(columns)
    longer = np.maximum.outer(x_lengths, y_lengths)
    a, b = (each / np.where(longer > 0, longer, 1.0) for each in (x_lengths[:, None], y_lengths))
    a2, b2, ab = a * a, b * b, a * b

    squares = a2 + b2 - 2 * ab * (x @ y.T)
    squares[squares < 1e-13] = 0  # What is left of two equal vectors is rounding noise.
    variance = squares * longer**2
    if rows[0].over_folds or rows[0].subset_freedom:
        return variance, np.full_like(variance, most)

    # Σ(x - y)⁴, expanded so that each term is one matrix product.
    x2 = x * x
    y2 = x2 if is_square else y * y
    x3y = (x2 * x) @ y.T
    xy3 = x3y.T if is_square else x @ (y2 * y).T
    of_rows = a2 * (a2 * np.vecdot(x2, x2)[:, None] - 4 * ab * x3y)
    of_columns = b2 * (b2 * np.vecdot(y2, y2) - 4 * ab * xy3)
    return variance, tail_freedom(squares, of_rows + of_columns + 6 * ab * ab * (x2 @ y2.T), most)


def _unit_vectors(estimates: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """At unit length, fourth powers neither overflow nor vanish, however unlike the scales are."""
    vectors = np.array([estimate.deviations for estimate in estimates], dtype=np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors *= 1 / np.where(lengths > 0, lengths, 1.0)[:, None]
    return vectors, lengths


def _run_part(rows: Sequence[Estimate], columns: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """What the row's runs add to each pair: their own s²/runs, and s² if the column borrows it."""
    runs = np.array([row.runs for row in rows])[:, None]
    run_variance = np.array([row.run_variance for row in rows])[:, None]
    borrows = np.array([column.trained and column.runs == 1 for column in columns])
    variance = run_variance * (1 / runs + borrows)
    return variance, np.broadcast_to(runs - 1.0, variance.shape)
