"""The board of the mean over a benchmark's datasets."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, cast

from leaderboard.errors import NotFoundError
from leaderboard.evaluation import Candidate, ScoredRow, disclose, overall_board
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reading.gold import Gold
from leaderboard.services.boards.builder import UNOFFICIAL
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
    # Where one system stands for each team, it need not have the same name on every dataset.
    by_team = all(each.builder.counts != "all" for each in boards)
    matched: defaultdict[str, dict[int, ScoredRow]] = defaultdict(dict)
    for position, opened in enumerate(boards):
        for scored in opened.scored_rows().values():
            matched[_identity(scored.row, by_team)][position] = scored
    rows = {key: [scored.row for scored in found.values()] for key, found in matched.items()}
    candidates = [
        Candidate(
            number,
            key,
            found[0]["kind"],
            found[0]["team"],
            source=found[0]["source"],
            automatic=found[0]["automatic"],
        )
        for number, (key, found) in enumerate(rows.items(), start=1)
    ]
    datasets = {
        str(opened.address.dataset): (
            opened.board,
            {key: found[i] for key, found in matched.items() if i in found},
        )
        for i, opened in enumerate(boards)
    }
    golds = [each.evaluation.gold for each in boards]
    shared = any(_share_items(*pair) for pair in combinations(golds, 2))
    board = disclose(overall_board(datasets, candidates, shared), gold=False)
    names = {
        key: " + ".join(dict.fromkeys(row["name"] for row in found)) for key, found in rows.items()
    }
    for row in board["rows"]:
        found = rows[row["name"]]
        row["params"] = found[0].get("params", {})
        if row["kind"] == "entry":
            row["attempts"] = sum(each["attempts"] for each in found)
        row["name"] = names[row["name"]]
        for comparison in row["comparisons"]:
            comparison["baseline"] = names[comparison["baseline"]]
    return board


def _identity(row: Row, by_team: bool) -> str:
    """What rows of different datasets share if they are to be one. It sorts as a reader would."""
    if by_team and row["kind"] == "entry" and row["team"] and row["unranked"] != UNOFFICIAL:
        return row["team"]
    rest = digest(row["kind"], row["team"], row["automatic"], row.get("params", {}))
    return f"{row['name']}\0{rest}"


def _share_items(first: Gold, second: Gold) -> bool:
    """Without ids there is only the size to go by, and taking items for shared is the safe side."""
    if first.ids is None or second.ids is None:
        return len(first) == len(second)
    return bool((first.ids.positions_in(second.ids) >= 0).any())
