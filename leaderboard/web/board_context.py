"""Which board a page is about, and the addresses that lead on from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flask import current_app, request, url_for

from leaderboard.errors import NotFoundError, suggest
from leaderboard.evaluation.schema import BoardData
from leaderboard.evaluation.selection import count_configurations
from leaderboard.services.benchmarks.summary import (
    BenchmarkInfo,
    BoardInfo,
    DatasetInfo,
    describe_benchmark,
    official_phase,
)
from leaderboard.services.boards.queries import Outline, outline_board
from leaderboard.services.core.address import TRAINING_SPLIT, Address
from leaderboard.web.context import current_database, current_viewer

Link = tuple[str, str]

_COORDINATES = ("split", "phase", "part")
_PLACE = (*_COORDINATES, "track", "select_on")
_ALL_TRACKS = "all tracks"  # No track's name has a space.
_NO_SELECTION = "no split"
# What a reader chose on the board's own page. Changing one keeps the others.
_CHOICES = ("sort", "q", "show", "tag")


@dataclass(frozen=True)
class BoardContext:
    benchmark: BenchmarkInfo
    dataset: DatasetInfo | None  # None on the overall board.
    address: Address

    @property
    def title(self) -> str:
        if self.dataset is None:
            return f"{self.benchmark.title}: {self.address.dataset}"
        alone = len(self.benchmark.datasets) == 1
        return self.benchmark.title if alone else self.dataset.title or self.dataset.name

    @property
    def boards(self) -> list[BoardInfo]:
        if self.dataset is not None:
            return [board for split in self.dataset.splits for board in split.boards]
        names = self.benchmark.overall_boards[str(self.address.dataset)]["datasets"]
        averaged = (each for each in self.benchmark.datasets if each.name in names)
        return [board for each in averaged for board in replace(self, dataset=each).boards]

    @cached_property
    def outline(self) -> Outline:
        return outline_board(current_database(), current_viewer(), self.address)

    def at(self, board: BoardData) -> "BoardContext":
        """Here, with what the address left out filled in from the board that it led to."""
        split, phase, part = board.get("split"), board.get("phase"), board.get("part")
        return replace(self, address=replace(self.address, split=split, phase=phase, part=part))

    def to(self, endpoint: str, **values: Any) -> str:
        """Another page about the same board."""
        here = {key: getattr(self.address, key) for key in ("benchmark", "dataset", *_PLACE)}
        return url_for(endpoint, **here | values)

    def board(self, **changes: Any) -> str:
        kept = {key: request.args.get(key) or None for key in _CHOICES}
        return self.to("boards.board", **kept | changes)

    def row(self, row_id: int) -> str | None:
        return f"{row_id}".join(self._around_row) if self.dataset else None

    @cached_property
    def _around_row(self) -> tuple[str, str]:
        """Building an address for each of a page's rows would take a tenth of its time."""
        path, mark, query = self.to("systems.report", row_id=0).partition("?")
        return path.removesuffix("0"), mark + query

    @cached_property
    def pairs(self) -> str | None:
        """How each pair's address begins. A static site has none: there are too many."""
        if self.dataset is None or current_app.config.get("PUBLISHING"):
            return None
        return self.to("analyses.pair", a="").removesuffix("a=")

    def pair(self, a: int, b: int) -> str | None:
        return self.pairs and f"{self.pairs}a={a}&b={b}"

    def switches(
        self, endpoint: str, board: BoardData | None = None
    ) -> Iterator[tuple[str, str | None, list[Link]]]:
        """For split, phase, part and track, where each applies: the current one, and all links."""
        boards = self.boards
        fixed: dict[str, str | None] = dict.fromkeys((*_COORDINATES, "select_on"))
        for key in _COORDINATES:
            current = getattr(self.address, key)
            names = list(dict.fromkeys(filter(None, (getattr(board, key) for board in boards))))
            if names:
                yield (
                    key,
                    current,
                    [(name, self.to(endpoint, **fixed | {key: name})) for name in names],
                )
            fixed |= {key: current, "select_on": self.address.select_on}
            boards = [board for board in boards if current in (None, getattr(board, key))]
        if tracks := self.benchmark.tracks:
            links = [
                (name or _ALL_TRACKS, self.to(endpoint, track=name)) for name in (None, *tracks)
            ]
            yield "track", self.address.track or _ALL_TRACKS, links
        if self.address.select_on or (board and count_configurations(board)):
            splits = dict.fromkeys(each.split for each in self.boards if each.feedback == "board")
            others = [name for name in splits if name not in (self.address.split, TRAINING_SPLIT)]
            links = [
                (name or _NO_SELECTION, self.to(endpoint, select_on=name))
                for name in (None, *others)
            ]
            if others:
                yield "select on", self.address.select_on or _NO_SELECTION, links


def find_board_context(benchmark: str, dataset: str) -> BoardContext:
    """From the path and the query of this request. Without a split, the likeliest one."""
    info = describe_benchmark(current_database(), current_viewer(), benchmark)
    address = Address(benchmark, dataset, *(request.args.get(key) or None for key in _PLACE))
    overall = info.overall_boards.get(dataset)
    # A download keeps the default of `show` and the API, which scripts rely on.
    if request.blueprint == "boards" and not (address.phase or request.args.get("format")):
        official = official_phase(info, overall["datasets"] if overall else [dataset])
        if official and address.split in (None, official.split):
            address = replace(address, split=official.split, phase=official.name)
    if overall:
        return BoardContext(info, None, address)
    datasets = {each.name: each for each in info.datasets}
    if dataset not in datasets:
        raise NotFoundError(f"{benchmark} has no dataset {dataset!r}. {suggest(dataset, datasets)}")
    if address.split is None:
        splits = {phase.name: phase.split for phase in info.phases}
        address = replace(
            address, split=splits.get(address.phase or "", datasets[dataset].usual_split)
        )
    return BoardContext(info, datasets[dataset], address)
