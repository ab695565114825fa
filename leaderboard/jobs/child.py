"""The process that scores. It stays alive between jobs, to keep its imports and parsed gold.

It reads JSON lines from its parent: the settings, then one claim at a time. It answers each
with a line: its process id, then for each job null, or the outage that left the job open.
"""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

import psutil

_NICENESS = 5


def main() -> None:
    # Ctrl-C and service managers signal a whole group. When to stop is the parent's decision.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pipe, answers = _take_pipes()
    orders: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, orders), daemon=True).start()

    # These take a second to load, during which the above must already hold.
    from leaderboard.errors import UnavailableError
    from leaderboard.logs import configure_logging, occasion
    from leaderboard.services.queue.jobs import Claim
    from leaderboard.services.queue.runner import run_job
    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database

    database = Database(Settings.from_environment(orders.get()))
    configure_logging(database.settings)
    _give_way()
    print(os.getpid(), file=answers)
    while True:
        claim = Claim(**orders.get())
        occasion.set(f"job-{claim.job_id}")
        try:
            run_job(database, claim)
        except UnavailableError as error:
            print(json.dumps(str(error)), file=answers)
        else:
            print("null", file=answers)


def _take_pipes() -> tuple[TextIO, TextIO]:
    """Move them out of the reach of libraries and plug-ins, whose prints are no answers."""
    pipes = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(pipe: TextIO, orders: SimpleQueue[Any]) -> None:
    for line in pipe:
        orders.put(json.loads(line))
    # The pipe closes however the parent ends, even by SIGKILL, and on every platform.
    os._exit(0)


def _give_way() -> None:
    """Pages come first when the processor is short, and the server survives when memory is."""
    with suppress(psutil.Error):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    main()
