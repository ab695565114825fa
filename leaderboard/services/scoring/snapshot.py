"""One consistent reading of everything that a split's boards are made from."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, TypeVar

from sqlalchemy import JSON, Text, cast, or_, select
from sqlalchemy.orm import Session

from leaderboard.evaluation.schema import Kind
from leaderboard.services.core.address import TRAINING_SPLIT
from leaderboard.services.core.cache import Recent, digest
from leaderboard.services.core.fields import SystemField, answers_to, track_among
from leaderboard.services.core.phases import carried_into, has_ladder, marks_of, phases_of
from leaderboard.services.scoring.config import RunFile, ScoringConfig, StoredGold
from leaderboard.storage.models.benchmarks import Phase, Split
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.submissions import Baseline, Selection, Submission, System, Variant

Value = TypeVar("Value")

_MOST_ROWS = 4096
_CONVERTERS: Recent[Callable[[Any], Any]] = Recent(8)


@dataclass(frozen=True)
class RowInfo:
    """What is known of a row before it has scores."""

    id: int
    system_id: int
    name: str
    params: dict[str, Any]
    team_id: int | None
    team: str | None
    kind: Kind
    source: str | None
    reported: dict[str, float]
    standard_errors: dict[str, float]
    unofficial: bool
    hidden: bool
    team_unofficial: bool = False
    fields: Mapping[str, str] = field(default_factory=dict)
    track: str | None = None
    behind: "RowInfo | None" = None  # The row that this is a pseudonym of.


@dataclass(frozen=True)
class ScoredFile:
    """A scored submission."""

    id: int
    row_id: int
    phase_id: int | None
    received_at: datetime
    sent_at: datetime  # Later than its receipt if the team made it its last file again.
    seed: int | None
    file: RunFile
    tags: list[str]
    declared: bool
    withdrawn: bool
    hidden: bool
    curve: str | None
    climbed: bool | None = None


@dataclass(frozen=True)
class PhaseRules:
    """What decides a board's rows. The defaults are those of a split without phases."""

    name: str = ""
    counts: str = "all"
    contrastive: int = 0
    carry_over: int | None = None  # A phase's id.
    has_ladder: bool = False


@dataclass(frozen=True)
class SplitSnapshot:
    split_id: int
    revision: int
    config: ScoringConfig
    phases: Mapping[int | None, PhaseRules]  # One for each board. None stands for no phase.
    rows: Mapping[int, RowInfo]
    files: list[ScoredFile]  # In order of `sent_at`.
    selected: set[tuple[int, int]]  # Phase and row.
    marks: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # By file.


def read_snapshot(session: Session, split: Split, also: int | None = None) -> SplitSnapshot:
    """`also` is a submission to take as scored already."""
    files = read_scored_files(session, split, also=also)
    phases: dict[int | None, PhaseRules] = {p.id: _rules(split, p) for p in phases_of(split)}
    rows = _read_rows(session, split)
    has_rows = any(not each.curve for each in files) or any(e.reported for e in rows.values())
    if not phases and (has_rows or split.name != TRAINING_SPLIT):
        phases = {None: PhaseRules()}
    selections = select(Selection.phase_id, Selection.variant_id).filter_by(
        dataset_id=split.dataset_id
    )
    return SplitSnapshot(
        split_id=split.id,
        revision=split.revision,
        config=ScoringConfig.of(split),
        phases=phases,
        rows=rows,
        files=files,
        selected={(phase, row) for phase, row in session.execute(selections)},
        marks=_read_marks(session, split),
    )


def _rules(split: Split, phase: Phase) -> PhaseRules:
    earlier = next((each.id for each in carried_into(split, phase)), None)
    return PhaseRules(
        phase.name, phase.counts, phase.contrastive, earlier, has_ladder(split, phase)
    )


def _read_marks(session: Session, split: Split) -> dict[int, tuple[str, ...]]:
    unusual = Submission.by_organiser | (Submission.received_at >= Phase.closes_at)
    files = select(Submission).filter_by(split_id=split.id).join(Phase).where(unusual)
    return {each.id: marks_of(session, each) for each in session.scalars(files).all()}


def run_file_of(submission: Submission) -> RunFile:
    return _run_file(submission, StoredGold.of(submission.gold_version), submission.layout)


def _run_file(row: Any, admitted: StoredGold, layout: Mapping[str, Any]) -> RunFile:
    return RunFile(row.file_name, row.blob, admitted, layout, row.fold, row.repeat)


def _columns(*columns: Any) -> list[Any]:
    """With JSON left as text, a row can be hashed."""
    return [cast(c, Text).label(c.key) if isinstance(c.type, JSON) else c for c in columns]


# Plain rows, since for a thousand systems ORM objects take several times as long.
_FILE_COLUMNS = _columns(*Submission.__table__.columns)
_ROW_COLUMNS = _columns(
    Variant.id, Variant.system_id, Variant.params,
    System.name, System.team_id, System.unofficial, System.hidden, System.fields,
    Team.name.label("team"), Team.unofficial.label("team_unofficial"),
    Baseline.kind, Baseline.source, Baseline.reported, Baseline.standard_errors,
)  # fmt: skip


def _remembering(convert: Callable[[Any], Value], *context: object) -> Callable[[Any], Value]:
    """Few rows change between two readings. The others give the same objects, keys and all.

    `context` is all that `convert` depends on besides its row.
    """
    return _CONVERTERS.get(digest(*context), lambda: lru_cache(_MOST_ROWS)(convert))


def read_scored_files(
    session: Session, split: Split, *, also: int | None = None, rows: Collection[int] | None = None
) -> list[ScoredFile]:
    golds = {version.id: StoredGold.of(version) for version in split.versions}
    query = (
        select(*_FILE_COLUMNS)
        .where(Submission.split_id == split.id)
        .where(or_(Submission.status == "scored", Submission.id == also))
        .order_by(Submission.sent_at, Submission.id)
    )
    if rows is not None:
        query = query.where(Submission.variant_id.in_(rows))
    versions = [(number, gold.key, gold.fingerprint) for number, gold in golds.items()]
    convert = _remembering(partial(_scored_file, golds), "files", versions)
    return list(map(convert, session.execute(query).all()))


def _scored_file(golds: Mapping[int, StoredGold], row: Any) -> ScoredFile:
    return ScoredFile(
        id=row.id,
        row_id=row.variant_id,
        phase_id=row.phase_id,
        received_at=row.received_at,
        sent_at=row.resent_at or row.received_at,
        seed=row.seed,
        file=_run_file(row, golds[row.gold_version_id], json.loads(row.layout)),
        tags=json.loads(row.tags),
        declared=row.declared,
        withdrawn=row.withdrawn_at is not None,
        hidden=row.hidden,
        curve=row.curve,
        climbed=row.climbed,
    )


def _read_rows(session: Session, split: Split) -> dict[int, RowInfo]:
    asked = split.dataset.benchmark.fields
    rows = session.execute(
        select(*_ROW_COLUMNS)
        .select_from(Variant)
        .join(System)
        .outerjoin(Team)
        .outerjoin(Baseline)
        .where(System.dataset_id == split.dataset_id)
        .order_by(Variant.id)
    )
    convert = _remembering(partial(_row_info, split.name, asked), "rows", split.name, asked)
    return {info.id: info for info in map(convert, rows.all())}


def _row_info(split: str, asked: Sequence[SystemField], row: Any) -> RowInfo:
    params, fields = json.loads(row.params), json.loads(row.fields)

    def on_split(numbers: str | None) -> dict[str, float]:
        """A stated number is that of the plain system, not of its variants."""
        by_split: dict[str, dict[str, float]] = json.loads(numbers or "{}")
        return {} if params else by_split.get(split, {})

    return RowInfo(
        id=row.id,
        system_id=row.system_id,
        name=row.name,
        params=params,
        team_id=row.team_id,
        team=row.team,
        kind=row.kind or "entry",
        source=row.source,
        reported=on_split(row.reported),
        standard_errors=on_split(row.standard_errors),
        unofficial=row.unofficial,
        hidden=row.hidden,
        team_unofficial=bool(row.team_unofficial),
        fields=answers_to(asked, fields),
        track=track_among(asked, fields),
    )
