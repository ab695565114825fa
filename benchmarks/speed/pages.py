"""What a reader's page costs the server, beside a bare Flask route in the same process."""

import multiprocessing
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from itertools import count
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import httpx
import numpy as np

from benchmarks.speed import data, sites
from benchmarks.speed.stored import BOARD_ITEMS
from benchmarks.speed.timing import Cost, Line, apart

SYSTEMS, DATASETS, SLICED_ITEMS, CLIENTS = 100, 60, 200_000, 20
_BUSY_SECONDS = 20
_BARE = "a bare Flask route"
_ABLATED = "".join(f"&row=s{number}" for number in range(1, SYSTEMS))
_DEAREST = (
    "/b/many/-/across?",
    "/b/many/overall?",
    "/b/sliced/d0/slices?",
    f"{sites.BOARD_PAGE}/ablation?full=s0{_ABLATED}",
    f"{sites.BOARD_PAGE}?format=pdf",
)
_OTHERS = (
    *("/", "/b/many", "/b/many/-/overview", "/submissions/10", f"{sites.BOARD_PAGE}/progress"),
    "/api/v1/benchmarks/bench/datasets/bench/board",
    *_DEAREST,
)


def _add(folder: Path, name: str, datasets: int, items: int) -> None:
    """Datasets with eight slices, the same five systems on each, and their mean."""
    import leaderboard

    gold, systems = data.simulate(4, items)
    rows = (f"{item},{data.NAMES[label]},source-{item % 8}\n" for item, label in enumerate(gold))
    (folder / "sliced.csv").write_text("id,label,source\n" + "".join(rows))
    split = '{ gold = "sliced.csv", slice_column = "source", gold_access = "everyone" }'
    lines = [f"datasets.d{number}.splits.test = {split}" for number in range(datasets)]
    lines += ['overall.datasets = ["d*"]'] * (datasets > 1)
    (folder / "benchmark.toml").write_text("\n".join([f'name = "{name}"', *lines]))
    sites.run("add", folder / "benchmark.toml")
    with leaderboard.connect() as site:
        for dataset in range(datasets):
            for number in range(len(systems)):
                labels = np.array(data.NAMES)[systems[(number + dataset) % len(systems)]].tolist()
                answers = {str(item): label for item, label in enumerate(labels)}
                site.submit(f"{name}/d{dataset}", answers, system=f"s{number}")


def _serve(folder: Path, addresses: "SimpleQueue[str]") -> None:
    """As `leaderboard serve` does, with a route under /bare that tells the CPU time."""
    from flask import Flask
    from werkzeug.middleware.dispatcher import DispatcherMiddleware

    from leaderboard.logs import configure_logging
    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database
    from leaderboard.web.app import create_app
    from leaderboard.web.server import address_of, listen, serve_app

    with (folder / "serve.log").open("w") as log, redirect_stderr(log):
        database = Database.open(Settings.from_environment())
        configure_logging(database.settings)
        app, bare = create_app(database), Flask("bare")
        bare.add_url_rule("/", "clock", lambda: str(time.process_time()))
        app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/bare": bare})
        listener = listen("127.0.0.1", 0)
        addresses.put(address_of(listener))
        serve_app(app, listener)


@contextmanager
def _served(folder: Path) -> Iterator[httpx.Client]:
    context = multiprocessing.get_context("spawn")
    addresses = context.SimpleQueue()
    server = context.Process(target=_serve, args=(folder, addresses))
    server.start()
    try:
        with httpx.Client(base_url=addresses.get(), timeout=300, trust_env=False) as client:
            yield client
    finally:
        server.kill()


def _cpu(client: httpx.Client, address: str, times: int) -> float:
    """The server's CPU time for each request, with a share of one for its clock."""
    start = float(client.get("/bare/").text)
    for _ in range(times):
        client.get(address).raise_for_status()
    return (float(client.get("/bare/").text) - start) / times


def _repeated(client: httpx.Client, address: str) -> tuple[Cost, Cost]:
    """With the bare route's, taken in turns."""
    client.get(address)
    turns = [(_cpu(client, address, 50), _cpu(client, "/bare/", 50)) for _ in range(3)]
    ours, bare = zip(*turns, strict=True)
    return Cost(min(ours)), Cost(min(bare))


def _dearest_of(client: httpx.Client, addresses: tuple[str, ...]) -> tuple[Cost, Cost]:
    costs = (_repeated(client, address) for address in addresses)
    return max(costs, key=lambda pair: pair[0].seconds / pair[1].seconds)


def _after_a_change(client: httpx.Client, folder: Path) -> tuple[Cost, Cost]:
    import leaderboard

    ours, bare = [], []
    with leaderboard.connect() as site:
        for number in range(7):
            site.submit("bench", folder / "0.csv", system=f"new{number}")
            bare.append(_cpu(client, "/bare/", 50))
            ours.append(_cpu(client, sites.BOARD_PAGE, 1) - bare[-1])
            assert f"new{number}" in client.get(sites.BOARD_PAGE).text
    return Cost(min(ours)), Cost(min(bare))


def _waits(client: httpx.Client, seconds: float) -> dict[str, Cost]:
    """The 95th percentile for a monitor and a newcomer."""
    waits: dict[str, list[float]] = {"/healthz": [], "/": []}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for address, times in waits.items():
            times.append(client.get(address).raise_for_status().elapsed.total_seconds())
            time.sleep(0.02)
    return {key: Cost(statistics.quantiles(times, n=20)[-1]) for key, times in waits.items()}


def _load(client: httpx.Client, numbers: Iterator[int], done: threading.Event) -> int:
    """Asks for the dearest pages by ever new addresses, so that none is kept. Counts them."""
    served = 0
    with suppress(httpx.TransportError):  # The server is stopped under those who still wait.
        while not done.is_set():
            number = next(numbers)
            served += client.get(f"{_DEAREST[number % len(_DEAREST)]}&n={number}").is_success
    return served


def measure(folder: Path) -> Iterator[Line]:
    numbers, done = count(), threading.Event()
    with ThreadPoolExecutor(CLIENTS) as pool, _served(folder) as client:
        unchanged = _dearest_of(client, (sites.BOARD_PAGE, f"{sites.BOARD_PAGE}/significance"))
        page = client.get(sites.BOARD_PAGE)
        again = client.get(sites.BOARD_PAGE, headers={"If-None-Match": page.headers["ETag"]})
        kilobytes = page.num_bytes_downloaded / 1000
        conditions = (
            (f"at most 40 kB sent ({kilobytes:.0f})", kilobytes <= 40),
            (f"304 when held ({again.status_code})", again.status_code == 304),
        )
        work = f"Server CPU for an unchanged board or significance map of {SYSTEMS} systems"
        yield Line(work, _BARE, *unchanged, 1 / 8, conditions)
        work = "The board's first drawing after a change"
        yield Line(work, _BARE, *_after_a_change(client, folder), 1 / 60)
        work = f"The dearest of {len(_OTHERS)} other anonymous pages, repeated"
        yield Line(work, _BARE, *_dearest_of(client, _OTHERS), 1 / 20)

        calm = _waits(client, _BUSY_SECONDS / 4)
        readers = [pool.submit(_load, client, numbers, done) for _ in range(CLIENTS)]
        try:
            busy = _waits(client, _BUSY_SECONDS)
        finally:
            done.set()
    served = sum(reader.result() for reader in readers)
    for address, name in (("/healthz", "`/healthz`"), ("/", "The index")):
        work = f"{name}, p95 while {CLIENTS} clients load the dearest pages"
        drawn = (f"pages drawn meanwhile ({served})", served > 0)
        yield Line(work, "when calm", busy[address], calm[address], 1 / 5, (drawn,))


def prepare(folder: Path) -> None:
    apart(sites.create, folder, BOARD_ITEMS)
    apart(sites.fill, BOARD_ITEMS, 0, SYSTEMS)
    apart(_add, folder, "many", DATASETS, 1000)
    apart(_add, folder, "sliced", 1, SLICED_ITEMS)


def pages(folder: Path) -> Iterator[Line]:
    sites.enter(folder)
    prepare(folder)
    yield from measure(folder)
