"""A board as plain data: the shape of `compare`, `show`, `to_dict()` and the API."""

from typing import Any, Literal, NotRequired

# Before Python 3.12, pydantic can describe only this TypedDict for OpenAPI.
from typing_extensions import TypedDict

Kind = Literal[
    "entry", "trivial", "majority", "standard", "state-of-the-art", "target", "ablation",
    "upper-bound",
]  # fmt: skip
Verdict = Literal["better", "worse", "inconclusive", "identical"]
# For a mean of pass-fail grades, of other bounded values, and of other scores on slices.
IntervalMethod = Literal["wilson", "bounded", "padded"]


class Interval(TypedDict):
    value: float | None
    low: float | None
    high: float | None


class Score(Interval):
    sd: NotRequired[float]  # Over runs, where there are several.
    test_set_error: NotRequired[float]  # Beside `sd`: the standard error from the items alone.
    fold_mean: NotRequired[float | None]  # Under cross-validation; equals `value`.
    pooled: NotRequired[float | None]  # Under cross-validation: all folds scored together.


class PickedInterval(Interval):
    among: int  # It allows for being the best of so many.


class Comparison(TypedDict):
    baseline: str
    baseline_id: int
    kind: Kind
    difference: Interval  # System minus baseline. One-sided, the far limit is null.
    test: str
    p: float | None
    p_adjusted: float | None
    p_at_most: bool  # p is the smallest that the test can give: print "p ≤".
    effect_size: float | None
    verdict: Verdict
    notices: list[str]
    # The one-sided lower bound at alpha of the improvement, which a gate holds to its margin.
    least_gain: NotRequired[float]


class SliceDifference(TypedDict):
    baseline: str
    baseline_id: int
    difference: Interval  # Paired, two-sided, and not corrected for the number of slices.


class SliceScore(TypedDict):
    column: str
    slice: str
    items: int
    score: Score
    differences: NotRequired[list[SliceDifference]]  # From the baselines that have predictions.


class Row(TypedDict):
    id: int
    name: str
    team: str | None
    kind: Kind
    automatic: bool
    source: str | None
    runs: int  # 0 where the row is only a number.
    rank: int | None
    rank_range: list[int] | None
    unranked: str | None  # Why an entry has no rank.
    scores: dict[str, Score]  # Every metric of the board; the value is null where unknown.
    comparisons: list[Comparison]  # Of entries only, with the baselines in the board's order.
    gap_closed: float | None  # Share of the way from the floor to the ceiling.
    notices: list[str]
    gold_notices: NotRequired[list[str]]  # Gone after `disclose`.
    interval: NotRequired[IntervalMethod]  # Of the first metric, where it is such a mean.
    slices: NotRequired[list[SliceScore]]  # From `compare`, where the gold has slice columns.
    picked: NotRequired[PickedInterval]  # Of the leader of a crowded board.
    # Stored boards add these.
    best_of: NotRequired[int]  # Under selection: among how many configurations it was chosen.
    best_of_by_dataset: NotRequired[dict[str, int]]  # In its place, on an overall board.
    params_by_dataset: NotRequired[dict[str, dict[str, Any]]]  # Beside that: what was chosen.
    system_id: NotRequired[int]
    row_ids: NotRequired[dict[str, int]]  # On an overall board: its row on each dataset's.
    params: NotRequired[dict[str, Any]]
    tags: NotRequired[list[str]]
    attempts: NotRequired[int]
    submitted: NotRequired[str]
    marks: NotRequired[list[str]]  # "by an organiser", "after the deadline".
    fields: NotRequired[dict[str, str]]  # What the benchmark asks with each system.
    track: NotRequired[str]


class Definition(TypedDict):
    title: str
    signature: str
    higher_is_better: bool
    minimum: float | None
    maximum: float | None
    from_subsets: NotRequired[bool]  # Its error comes from scoring subsets of the items.


class Method(TypedDict):
    version: int
    interval: Literal["jackknife", "bootstrap"]
    resamples: int
    one_sided: bool
    correction: str
    folds: int | None
    repeats: int | None


class Averaging(TypedDict):
    """What an overall board is declared to be."""

    datasets: list[str]
    weights: Literal["equal", "items"]
    absent: Literal["unranked", "zero"]  # What becomes of an entry that lacks a dataset.


class AveragedBoard(TypedDict):
    dataset: str
    split: str
    phase: str | None
    part: str | None


class BoardData(TypedDict):
    task: str
    metrics: list[str]  # The first ranks the board and is the one tested.
    definitions: dict[str, Definition]
    items: int
    units: int
    unit: str  # What is resampled: "item", "sentence", "query" or "group".
    alpha: float
    method: Method
    floor: float | None  # The best trivial or majority baseline.
    ceiling: float | None  # The upper bound.
    detectable_difference: float | None
    notices: list[str]
    gold_notices: NotRequired[list[str]]  # Gone after `disclose`.
    rows: list[Row]
    readings: NotRequired[list[str]]  # From `compare`: how each file was read.
    # Stored boards add these.
    benchmark: NotRequired[str]
    dataset: NotRequired[str]
    split: NotRequired[str]
    phase: NotRequired[str | None]
    part: NotRequired[str | None]
    track: NotRequired[str]  # Where it holds only that track's entries.
    select_on: NotRequired[str]  # The split that chose each system's configuration.
    gold_version: NotRequired[int]
    averaged: NotRequired[list[AveragedBoard]]  # What an overall board is the mean of.
    weights: NotRequired[Literal["items"]]  # Of an overall board, unless they are equal.
    absent: NotRequired[Literal["zero"]]  # Likewise, unless such entries are unranked.


class ChangedItem(TypedDict):
    id: str
    text: str | None
    gold: str
    system: str
    baseline: str


class ItemChanges(TypedDict):
    """Items on which a system does better than a baseline, and worse: counts and the first few."""

    fixed: int
    broken: int
    both_wrong: int  # Equally, but with different answers.
    fixed_items: list[ChangedItem]
    broken_items: list[ChangedItem]
    both_wrong_items: list[ChangedItem]


class SecondOpinion(TypedDict):
    """A textbook test on two runs."""

    test: str
    on: str
    null_hypothesis: str
    statistic: str
    p: float | None
    decision: str
    notices: list[str]
