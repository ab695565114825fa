"""The board of the mean over a benchmark's datasets."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from leaderboard.errors import NotFoundError
from leaderboard.evaluation.overall import may_share_items, overall_board
from leaderboard.evaluation.schema import BoardData
from leaderboard.services.core.access import Access, SealedError
from leaderboard.services.core.address import OVERALL, Address
from leaderboard.services.core.cache import Recent, digest
from leaderboard.services.core.location import (
    Place,
    find_split,
    likely_splits,
    locate_board,
    usual_split,
)
from leaderboard.services.core.phases import phases_of

if TYPE_CHECKING:
    from leaderboard.services.boards.queries import OpenBoard

_BOARDS: Recent[BoardData] = Recent(4)


def averaged_addresses(access: Access, overall: Address) -> list[Address]:
    if not access.benchmark.overall:
        raise NotFoundError(
            f"{overall.benchmark} has no overall board. Choose one of its datasets."
        )
    places = [_place_in(access, overall, dataset) for dataset in access.benchmark.overall]
    if len({place.phase for place in places}) > 1:
        # One dataset's released test scores must not be averaged with another's practice scores.
        passed_over = [_sealed_after(access, place, overall.split) for place in places]
        if any(passed_over) and not all(passed_over):
            raise next(filter(None, passed_over))
    return [place.address for place in places]


def average_boards(boards: list["OpenBoard"]) -> BoardData:
    """Its row ids count from 1, and are not those of any dataset's board."""
    key = digest([(each.address.dataset, each.key) for each in boards])

    def common(name: str) -> str | None:
        values = {getattr(each.address, name) for each in boards}
        return values.pop() if len(values) == 1 else None

    place = {name: common(name) for name in ("benchmark", "split", "phase", "part")}
    averaged = [
        {name: getattr(each.address, name) for name in ("dataset", "split", "phase", "part")}
        for each in boards
    ]
    board = _BOARDS.get(key, lambda: _combine(boards))
    return cast(BoardData, board | place | {"dataset": OVERALL, "averaged": averaged})


def _place_in(access: Access, asked: Address, dataset: str) -> Place:
    address = replace(asked, dataset=dataset)
    split, *others = likely_splits(access, address, access.role.team_id, access.at)
    if others:
        split = find_split(split.dataset, usual_split(access, split.dataset))
    part = asked.part if split.gold.parts else None
    return locate_board(access, replace(address, split=split.name, part=part), ("board",))


def _sealed_after(access: Access, place: Place, split_name: str | None) -> SealedError | None:
    """The refusal of a board of the same dataset that is newer, but sealed for the viewer."""
    refusals = (
        access.sealed(split, phase, None)
        for split in place.split.dataset.splits
        if split_name in (None, split.name)
        for phase in phases_of(split)
        if place.phase and place.phase.opens_at < phase.opens_at <= access.at
        if access.feedback(split, phase) != "board"
    )
    return next(refusals, None)


def _combine(boards: list["OpenBoard"]) -> BoardData:
    return overall_board(
        {each.board["dataset"]: each.board for each in boards},
        {each.board["dataset"]: each.scored_rows() for each in boards},
        shared_items=may_share_items(each.evaluation.gold for each in boards),
        by_team=all(each.builder.counts != "all" for each in boards),
    )
