"""Prints the speed table as Markdown. Names on the command line choose benchmarks."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import core, pages, rush, stored, suite, tasks
from benchmarks.speed.timing import Cost, Line

BENCHMARKS = (
    core.arrays,
    core.bleu,
    core.start_up,
    tasks.tasks,
    suite.logs,
    stored.large_files,
    stored.crowded_board,
    pages.pages,
    stored.huge_board,
    rush.deadline,
)


def _write_cost(cost: Cost) -> str:
    time = f"{cost.seconds * 1000:.0f} ms" if cost.seconds < 1 else f"{cost.seconds:.3g} s"
    memory = "" if cost.megabytes is None else f", {cost.megabytes:,.0f} MB"
    return time + ("†" if cost.extrapolated else "") + memory


def _write(line: Line) -> str:
    speed_up = line.peer.seconds / line.ours.seconds
    if not line.goal:
        result, goal = f"{line.ours.megabytes:,.0f} MB", ""
    elif line.goal >= 2:
        result, goal = (
            f"{speed_up:,.{1 if speed_up < 100 else 0}f}× faster",
            f"{line.goal:,g}× faster",
        )
    else:
        result, goal = f"{1 / speed_up:.2f}× the time", f"at most {1 / line.goal:g}×"
    goals = "; ".join(filter(None, [goal, *(words for words, _ in line.conditions)]))
    cells = [line.work, _write_cost(line.ours), line.beside, _write_cost(line.peer), result, goals]
    return f"| {' | '.join(cells)} | {'yes' if line.met else '**no**'} |"


def main(names: list[str]) -> None:
    known = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if set(names) - known.keys():
        sys.exit(f"Choose from: {', '.join(known)}.")
    print("| Work | Ours | Beside | Theirs | Result | Goal | Met |\n|---|--:|---|--:|--:|---|---|")
    for name in names or known:
        with TemporaryDirectory() as folder:
            for line in known[name](Path(folder)):
                print(_write(line), flush=True)
    print("\n† Extrapolated from fewer resamples.")


if __name__ == "__main__":
    main(sys.argv[1:])
