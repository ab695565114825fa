"""Submitting to a stored board, and reading it."""

import json
import pickle
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from benchmarks.speed import data, peers, sites
from benchmarks.speed.timing import TOOLS, Cost, Line, apart, best_of, command

if TYPE_CHECKING:
    from leaderboard.evaluation.evaluation import Evaluation

BOARD_ITEMS = 5000  # Enough to fill all blocks, which is the most that a board can cost.
HUGE_BOARD = 10_000
_TURNS = 3


def _submit(path: Path, name: str, times: int) -> Cost:
    """In a new process, so that the first time reads the gold too."""
    import leaderboard

    numbers = count()
    with leaderboard.connect() as site:

        def submit() -> None:
            submission = site.submit("bench", path, system=f"{name}{next(numbers)}")
            assert len(submission.row["comparisons"]) >= 4

        return best_of(times, submit)


def _read_and_align(folder: Path) -> Cost:
    return best_of(1, lambda: peers.read_and_align(folder / "gold.csv", folder / "0.csv"))


def _quickest(costs: list[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.seconds)


def _in_turns(homes: list[Path], measure: Callable[[Path, str], Cost]) -> list[Cost]:
    """The quickest on each site. Taking turns spreads a slow spell of the machine over all."""
    costs: dict[Path, list[Cost]] = {home: [] for home in homes}
    for home in homes * _TURNS:
        sites.enter(home)
        costs[home].append(measure(home, f"{uuid4().hex}-"))
    return [_quickest(each) for each in costs.values()]


def large_files(folder: Path) -> Iterator[Line]:
    homes = {items: folder / str(items) for items in (1_000_000, 10_000_000)}
    for items, home in homes.items():
        sites.enter(home)
        apart(sites.create, home, items)
    million, ten_million = _in_turns(
        list(homes.values()), lambda home, name: apart(_submit, home / "0.csv", name, 1)
    )
    peer = _quickest([apart(_read_and_align, homes[1_000_000]) for _ in range(_TURNS)])
    assert million.megabytes and ten_million.megabytes
    small = ("under 500 MB", million.megabytes < 500)
    yield Line(
        "1M shuffled rows, file to stored verdicts",
        "`csv` module, reading and aligning",
        million,
        peer,
        1 / 2,
        (small,),
    )
    linear = ("the same for memory", ten_million.megabytes <= 12 * million.megabytes)
    yield Line("The same with 10M rows", "1M rows", ten_million, million, 1 / 12, (linear,))


def _page() -> Cost:
    from sqlalchemy import event

    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database
    from leaderboard.web.app import create_app

    with Database.open(Settings.from_environment()) as database:
        client, queries = create_app(database).test_client(), []
        # A new address each time, since the same one would not be drawn again.
        addresses = (f"{sites.BOARD_PAGE}?n={number}" for number in count())
        cost = best_of(30, lambda: client.get(next(addresses)))
        event.listen(database.engine, "before_cursor_execute", lambda *query: queries.append(query))
        assert client.get(next(addresses)).status_code == 200
    return replace(cost, queries=len(queries))


def crowded_board(folder: Path) -> Iterator[Line]:
    growing, sizes = folder / "growing", (10, 100, 1000)
    sites.enter(growing)
    apart(sites.create, growing, BOARD_ITEMS)
    for filled, systems in pairwise((0, *sizes)):
        apart(sites.fill, BOARD_ITEMS, filled, systems)
        shutil.copytree(growing, folder / str(systems))
    ten, hundred, thousand = (folder / str(systems) for systems in sizes)
    submit = (TOOLS / "leaderboard", "submit", "bench", growing / "0.csv", "--system")

    small, large = _in_turns([hundred, thousand], lambda *_: apart(_page))
    same = (f"the same queries ({large.queries}, {small.queries})", large.queries == small.queries)
    yield Line("The board page at 1,000 systems", "at 100", large, small, 1 / 2, (same,))
    small, large = _in_turns([ten, thousand], lambda _, name: command(1, *submit, name))
    yield Line("`leaderboard submit` to a board of 1,000", "a board of 10", large, small, 1 / 3)
    small, large = _in_turns(
        [ten, thousand], lambda home, name: apart(_submit, home / "0.csv", name, 4)
    )
    yield Line("The same in a running process", "a board of 10", large, small, 1 / 3)


def _evaluation() -> "Evaluation":
    from leaderboard.evaluation.design import Design
    from leaderboard.evaluation.evaluation import Evaluation
    from leaderboard.evaluation.gold import read_golds
    from leaderboard.formats.sources import Values
    from leaderboard.reading.gold import GoldFiles
    from leaderboard.reading.options import ReadingOptions

    # Accuracy's exact tests are the quickest to make. Its rows are as large as any metric's.
    design, options = Design(metrics=["accuracy"]), ReadingOptions()
    files = GoldFiles(Values("gold", data.simulate(4, BOARD_ITEMS, ())[0]))
    return Evaluation(design, read_golds(design.task, {"": (files, options)})[""], options)


def _score_crowd(path: Path, systems: int) -> None:
    """Writes each row as the database holds it."""
    from leaderboard.evaluation.rows import Candidate
    from leaderboard.formats.sources import Values

    evaluation, (gold, others) = _evaluation(), data.simulate(4, BOARD_ITEMS)

    def candidate(number: int, labels: data.Labels) -> Candidate:
        run = evaluation.measure(evaluation.read(Values("run", labels)))
        return Candidate(number, f"s{number}", runs=[run])

    baselines = [
        replace(candidate(systems + number, labels), kind="standard")
        for number, labels in enumerate(others[1:])
    ]
    with path.open("wb") as file:
        for first in range(0, systems, 100):
            some = [candidate(n, data.entry(gold, n)) for n in range(first, first + 100)]
            for scored in evaluation.score_rows(some, baselines):
                pickle.dump((json.dumps(scored.row), scored.profile), file)


def _rank(path: Path, systems: int) -> Cost:
    from leaderboard.evaluation.board import ScoredRow

    def rank() -> None:
        with path.open("rb") as file:
            stored = (pickle.load(file) for _ in range(systems))
            rows = [ScoredRow(json.loads(row), profile) for row, profile in stored]
        board = evaluation.board(rows)
        assert json.dumps(board).count('"rank_range": [') == systems

    evaluation = _evaluation()
    return best_of(1, rank)


def huge_board(folder: Path) -> Iterator[Line]:
    apart(_score_crowd, folder / "rows", HUGE_BOARD)
    large, small = (apart(_rank, folder / "rows", size) for size in (HUGE_BOARD, HUGE_BOARD // 10))
    within = ("at most 1 GB", (large.megabytes or 0) * 2**20 <= 10**9)
    work, beside = f"Peak memory to rank {HUGE_BOARD:,} systems", f"{HUGE_BOARD // 10:,} systems"
    yield Line(work, beside, large, small, 0, (within,))
