"""How far a split's annotators agree."""

from typing import Annotated

import numpy as np
from typing_extensions import TypedDict

from leaderboard.evaluation.annotators import agreement, shared_items
from leaderboard.evaluation.gold import TestSet
from leaderboard.evaluation.schema import Interval
from leaderboard.reports.numbers import write_level
from leaderboard.reports.table import (
    TextTable,
    interval_columns,
    number_column,
    score_column,
    text_column,
)
from leaderboard.services.analyses.base import Analysis, Parameters, parameter
from leaderboard.services.core.access import Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.core.location import find_split
from leaderboard.services.scoring.config import ScoringConfig, design_of
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.storage.database import Database

_DECIMALS = 3


class AgreementParameters(Parameters):
    """Krippendorff's alpha among the annotators of each split, with its interval."""

    split: Annotated[str | None, parameter("Only this split.")] = None


class LevelAgreement(Interval):
    split: str
    level: str  # Nominal, ordinal or interval.
    items: int  # Those with at least two annotations.
    annotators: int


class Agreement(TypedDict):
    agreement: list[LevelAgreement]
    alpha: float  # Of the intervals.
    notices: list[str]


def read_agreement(
    database: Database, viewer: Viewer, address: Address, asked: AgreementParameters
) -> Agreement:
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        dataset = access.dataset(address.dataset)
        splits = [find_split(dataset, asked.split)] if asked.split else dataset.splits
        annotated = [split for split in splits if split.gold.options.get("annotator_column")]
        configs = {s.name: ScoringConfig.of(s) for s in annotated if access.sees_gold(s)}
        # A config always has labels, so only the options tell whether someone listed them.
        ordered = {split.name for split in annotated if split.gold.options.get("labels")}
        notices = [
            f"Agreement is only for those who may see the gold of {split.name}."
            for split in annotated
            if split.name not in configs
        ]
        alpha = design_of(dataset).alpha
    found = [
        level
        for name, config in configs.items()
        for level in _levels(
            name, SplitScorer(database, config).evaluation().test_set, name in ordered
        )
    ]
    if not (found or notices):
        notices.append("There are no annotators. Name their columns as a split's annotator_column.")
    if any(each["value"] is None for each in found):
        notices.append("Alpha is undefined where every annotation is the same.")
    return Agreement(agreement=found, alpha=alpha, notices=notices)


def _levels(split: str, test_set: TestSet, is_ordered: bool) -> list[LevelAgreement]:
    gold = shared_items(test_set.gold)
    if gold is None or gold.annotations is None:
        return []
    annotators = int((~np.isnan(gold.annotations)).any(axis=0).sum())
    return [
        LevelAgreement(split=split, level=level, items=len(gold), annotators=annotators, **alpha)
        for level, alpha in agreement(test_set, is_ordered).items()
    ]


def _table(found: Agreement, raw: bool = False) -> TextTable:
    rows = found["agreement"]
    columns = [
        text_column("Split", (row["split"] for row in rows)),
        text_column("Level", (row["level"] for row in rows)),
        score_column("Alpha", (row["value"] for row in rows), _DECIMALS),
        *interval_columns(rows, found["alpha"], _DECIMALS, raw=raw),
        number_column("Items", (row["items"] for row in rows)),
        number_column("Annotators", (row["annotators"] for row in rows)),
    ]
    caption = (
        "Krippendorff's alpha, on the items with two annotations or more: 1 is full agreement, and "
        f"0 that of chance. The {write_level(found['alpha'])} jackknife intervals describe these "
        "annotators, not others who might have been asked."
    )
    if any(row["level"] == "ordinal" for row in rows):
        caption += (
            " The ordinal level takes text labels in the order in which the dataset lists them, "
            "and means nothing if they have none."
        )
    return TextTable.of_columns(columns, caption)


ANALYSIS = Analysis(
    name="agreement",
    title="Agreement",
    parameters=AgreementParameters,
    function=read_agreement,
    table=_table,
    has_tab=lambda _: False,  # The data page shows it.
)
