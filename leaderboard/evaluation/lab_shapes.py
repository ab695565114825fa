"""A lab's analyses as plain data: what `analyse --format json` prints and the pages show."""

from typing import Any, TypedDict

from leaderboard.evaluation.schema import (
    BoardData,
    Comparison,
    ItemChanges,
    Row,
    SecondOpinion,
    SliceScore,
)


class Contrast(TypedDict):
    """One row against the full system. Difference, verdict and counts speak of the full system."""

    row: Row
    comparison: Comparison
    fixed: int | None  # None for those who may not see the gold, and for a bare number.
    broken: int | None


class Ablation(TypedDict):
    board: BoardData
    full: Row
    contrasts: list[Contrast]
    notices: list[str]


class TwoRows(Ablation):
    """An ablation table of one row, with what lies behind it."""

    changes: ItemChanges | None
    second_opinions: list[SecondOpinion]


class SlicedRow(TypedDict):
    row: Row
    slices: list[SliceScore]


class Slices(TypedDict):
    board: BoardData
    rows: list[SlicedRow]
    notices: list[str]  # Where there are no rows, these say why.


class CurvePoint(TypedDict):
    x: float
    mean: float
    sd: float | None  # Over seeds, as are the two below.
    lowest: float
    highest: float
    seeds: int


class Curve(TypedDict):
    parameter: str
    system: str
    team: str | None
    params: dict[str, Any]  # Those that stay fixed along the curve.
    split: str
    phase: str | None
    points: list[CurvePoint]


class Curves(TypedDict):
    metric: str
    curves: list[Curve]
    notices: list[str]


class DatasetResult(TypedDict):
    value: float | None
    comparison: Comparison | None  # The reference system minus this one.


class SystemAcross(TypedDict):
    name: str  # With its team and params.
    results: dict[str, DatasetResult]  # By dataset, where the system has a score.
    mean_rank: float | None  # Among the systems that have a score on every dataset.


class DatasetColumn(TypedDict):
    name: str
    board: BoardData


class Across(TypedDict):
    datasets: list[DatasetColumn]
    reference: str | None
    systems: list[SystemAcross]
    overview: dict[str, Any] | None  # Friedman's test, as `HypothesisTest.to_dict()` gives it.
    notices: list[str]
