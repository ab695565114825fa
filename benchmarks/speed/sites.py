"""Sets up and serves the sites that the stored benchmarks use."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.timing import TOOLS

BOARD_PAGE = "/b/bench/bench"


def run(*arguments: object) -> str:
    command = [TOOLS / "leaderboard", *map(str, arguments)]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def create(folder: Path, items: int) -> None:
    """A benchmark with four baselines. 0.csv is left over, to be submitted."""
    data.write_files(folder, items)
    baselines = [f"--baseline={folder / f'{number}.csv'}" for number in range(1, 5)]
    run("add", "bench", "--gold", folder / "gold.csv", *baselines)


def fill(items: int, first: int, last: int) -> None:
    """Submit systems of evenly spread skill. To save minutes, they are ranked only at the end."""
    import numpy as np
    from sqlalchemy import delete, select, update

    from leaderboard.formats.sources import File
    from leaderboard.services.boards.store import mark_changed, refresh_boards
    from leaderboard.services.core.access import LOCAL_ADMIN
    from leaderboard.services.core.address import Address
    from leaderboard.services.submissions.admission import admit_submission
    from leaderboard.services.submissions.upload import Upload
    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database
    from leaderboard.storage.models.benchmarks import Split
    from leaderboard.storage.models.site import Job
    from leaderboard.storage.models.submissions import Submission

    gold = data.simulate(4, items, ())[0]
    with Database.open(Settings.from_environment()) as database:
        for number in range(first, last):
            labels = np.array(data.NAMES)[data.entry(gold, number)].tolist()
            text = "id,label\n" + "".join(f"item-{i},{label}\n" for i, label in enumerate(labels))
            upload = Upload(File("run.csv", text.encode()), f"s{number}")
            admit_submission(database, LOCAL_ADMIN, Address("bench"), upload)
        with database.write() as session:
            session.execute(delete(Job))
            session.execute(update(Submission).values(status="scored"))
            changed = mark_changed(session, session.scalars(select(Split)))
        refresh_boards(database, changed)


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """The address of a real `leaderboard serve` on loopback."""
    command = [TOOLS / "leaderboard", "serve", "--port", "0"]
    with (
        (folder / "serve.log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            address = re.search(
                r"http://127\.0\.0\.1:\d+", server.stdout.readline() if server.stdout else ""
            )
            if not address:
                raise RuntimeError(
                    f"The server did not start: {(folder / 'serve.log').read_text()}"
                )
            yield address[0]
        finally:
            server.terminate()


def enter(folder: Path) -> None:
    """Point this process, and those it starts, at the site in `folder` and at no other."""
    for name in [name for name in os.environ if name.startswith("LEADERBOARD_")]:
        del os.environ[name]
    os.environ["LEADERBOARD_HOME"] = str(folder / "home")
