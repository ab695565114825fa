"""Copies of boards under permanent addresses, for a paper to cite."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, NotFoundError
from leaderboard.evaluation.gold import LACKS_ITEMS
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.excerpt import write_label
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import (
    Access,
    SealedError,
    Viewer,
    open_as_organiser,
    open_benchmark,
)
from leaderboard.services.core.address import Address, name_board
from leaderboard.services.core.audit import record_event, require_reason
from leaderboard.services.core.location import locate_board
from leaderboard.services.core.names import check_name
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import FrozenBoard, Phase, Split
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.submissions import Submission, System, Variant

_SHORT = ", which lacks items"


@dataclass(frozen=True)
class Frozen:
    name: str
    at: datetime
    board: BoardData


def freeze_board(
    database: Database,
    viewer: Viewer,
    address: Address,
    name: str,
    reason: str,
    anyway: bool = False,
) -> str:
    """Returns what was done, in a sentence. `anyway` is to do without files that failed."""
    with database.read() as session:
        benchmark_id = open_as_organiser(session, viewer, address.benchmark).benchmark.id
        # Asked before the board is read, so that no file can slip between the two.
        waiting = _boards_with_waiting_files(session)
    require_reason(reason)
    check_name(name)
    # Others will read the copy, so it leaves out what only those who see the gold may know.
    board = read_board(database, viewer, address, gold=False)
    with database.write() as session:
        access = open_as_organiser(session, viewer, address.benchmark)
        _require_complete(access, board, waiting)
        places = [locate_board(access, each, ("board",)) for each in _originals(board)]
        lines = [line for p in places for line in failed_files(session, p.split, p.phase)]
        failed = "; ".join(lines)
        if failed and not anyway:
            raise ConflictError(
                f"The copy would lack these for good, as their scoring failed: {failed}. "
                f"{_remedy(lines)}, or freeze it anyway (--anyway)."
            )
        session.refresh(access.benchmark, with_for_update={"key_share": True})
        if session.scalar(select(FrozenBoard.id).filter_by(benchmark_id=benchmark_id, name=name)):
            raise ConflictError(f"A board is frozen as {name!r} for good. Choose another name.")
        session.add(FrozenBoard(benchmark_id=benchmark_id, name=name, board=board))
        frozen = replace(_address(address.benchmark, board), track=address.track)
        done = f"Froze the board {name_board(frozen)} as {name}."
        done += f" It lacks {failed}." if failed else ""
        record_event(session, viewer, benchmark_id, "freeze", reason, done)
        return done


def read_frozen(database: Database, viewer: Viewer, benchmark: str, name: str) -> Frozen:
    with database.read() as session:
        access = open_benchmark(session, viewer, benchmark)
        ours = access.benchmark.id
        stored = session.scalar(select(FrozenBoard).filter_by(benchmark_id=ours, name=name))
        if stored is None:
            raise NotFoundError(f"{benchmark} has no frozen board {name!r}. Check the address.")
        _require_originals(access, stored)
        return Frozen(stored.name, stored.created_at, cast(BoardData, stored.board))


def list_frozen(database: Database, viewer: Viewer, benchmark: str) -> dict[str, datetime]:
    """Their names, and when each was frozen."""
    with database.read() as session:
        ours = open_benchmark(session, viewer, benchmark).benchmark.id
        query = select(FrozenBoard.name, FrozenBoard.created_at).filter_by(benchmark_id=ours)
        return dict(session.execute(query.order_by(FrozenBoard.id)).all())


def protect_frozen(access: Access) -> None:
    """Refuse an organiser's change that has taken the original from under a frozen board."""
    ours = select(FrozenBoard).filter_by(benchmark_id=access.benchmark.id)
    for stored in access.session.scalars(ours).all():
        try:
            _require_originals(access, stored)
        except NotFoundError:
            originals = " and ".join(map(name_board, _originals(stored.board)))
            raise ConflictError(
                f"The frozen board {stored.name} is permanent and rests on {originals}, "
                "which this change would remove. Put it back."
            ) from None


def failed_files(session: Session, split: Split, phase: Phase | None) -> list[str]:
    """The accepted files that a board lacks since their scoring failed, in words."""
    query = (
        select(Submission.id, System.name, Variant.params, Team.name, Submission.error)
        .select_from(Submission)
        .filter_by(split_id=split.id, status="failed", withdrawn_at=None, curve=None)
        .join(Variant)
        .join(System)
        .outerjoin(Team, Team.id == System.team_id)
        .where((Submission.phase_id == (phase.id if phase else None)) | System.baseline.has())
        .order_by(Submission.id)
    )
    return [
        f"submission {number} ({write_label(system, params, team)})"
        + _SHORT * (LACKS_ITEMS in (error or ""))
        for number, system, params, team, error in session.execute(query)
    ]


def _remedy(failed: list[str]) -> str:
    """No retry gives a file the items that it lacks."""
    short = sum(line.endswith(_SHORT) for line in failed)
    if not short:
        return "Retry them on the queue's page"
    others = " and retry the others on the queue's page" * (short < len(failed))
    return f"Have the teams send files with every item{others}"


def _boards_with_waiting_files(session: Session) -> set[tuple[int, int | None]]:
    """Each as its split and phase."""
    places = select(Submission.split_id, Submission.phase_id).filter_by(withdrawn_at=None)
    waiting = places.where(Submission.status.in_(("queued", "running")))
    return {(split_id, phase_id) for split_id, phase_id in session.execute(waiting)}


def _require_complete(
    access: Access, board: BoardData, waiting: set[tuple[int, int | None]]
) -> None:
    """A file that came in just before the deadline must not be left out for good."""
    for address in _originals(board):
        place = locate_board(access, address, ("board",))
        if (place.split.id, place.phase.id if place.phase else None) in waiting:
            raise ConflictError(
                f"Files accepted for {name_board(address)} are not scored yet, and the copy "
                "would lack them for good. Freeze it once `leaderboard serve` or `leaderboard "
                "worker` has scored them."
            )


def _require_originals(access: Access, stored: FrozenBoard) -> None:
    """A copy is sealed for as long as any board is that it was made from."""
    for address in _originals(stored.board):
        place = locate_board(access, address, ("board",))
        if access.mask(place.split, place.phase):
            raise SealedError("This copy has the teams' names, so it is sealed until the release.")


def _originals(board: Mapping[str, Any]) -> list[Address]:
    return [_address(board["benchmark"], place) for place in board.get("averaged", [board])]


def _address(benchmark: str, place: Mapping[str, Any]) -> Address:
    return Address(benchmark, place["dataset"], place["split"], place["phase"], place["part"])
