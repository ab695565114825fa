"""What the frame around a board needs to know, without opening the board."""

from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, or_, select

from leaderboard.services.core.access import Role, Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.core.location import find_split
from leaderboard.services.core.phases import phases_of
from leaderboard.services.core.visibility import Access, open_benchmark
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import Baseline, Submission, System, Variant


@dataclass(frozen=True)
class Outline:
    """Runs and curves are of the whole dataset, and the rest of one board."""

    has_runs: bool
    has_curves: bool
    has_ablations: bool
    has_slices: bool
    sealed_for_participants: bool


def outline_board(database: Database, viewer: Viewer, address: Address) -> Outline:
    """It counts only what the viewer may see. The address has to name its split."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        dataset = access.dataset(address.dataset)
        split = find_split(dataset, str(address.split))
        phase = access.phase(address.phase) if address.phase else None
        is_sliced = bool(split.gold.options.get("slice_column")) and access.sees_gold(split)
        participant = replace(access, role=Role(is_member=True))
        return Outline(
            has_runs=_sees_any(access, dataset.splits),
            has_curves=_sees_any(access, dataset.splits, Submission.curve.is_not(None)),
            has_ablations=_sees_any(
                access, [split], System.baseline.has(Baseline.kind == "ablation"), ~System.hidden
            ),
            has_slices=is_sliced and _sees_any(access, [split]),
            sealed_for_participants=participant.feedback(split, phase, address.part) != "board",
        )


def _sees_any(access: Access, splits: list[Split], *conditions: ColumnElement[bool]) -> bool:
    sealed = [
        phase.id
        for split in splits
        for phase in phases_of(split)
        if access.feedback(split, phase) != "board"
    ]
    # The policy decides. This only spares it the other teams' thousands of sealed files.
    candidates = or_(
        System.team_id.is_(None),
        System.team_id == access.role.team_id,
        Submission.phase_id.is_(None),
        Submission.phase_id.not_in(sealed),
    )
    query = (
        select(Submission.id)
        .join(Variant)
        .join(System)
        .where(Submission.split_id.in_([split.id for split in splits]), candidates, *conditions)
    )
    return any(
        access.sees_submission(access.session.get_one(Submission, found))
        for found in access.session.scalars(query).all()
    )
