"""The processes that keep running: `serve`, `worker` and `demo`."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leaderboard.cli.options import open_database
from leaderboard.logs import configure_logging
from leaderboard.reports.escaping import for_terminal
from leaderboard.settings import HOME_FOLDER, Settings

if TYPE_CHECKING:
    from leaderboard.jobs.worker import Loop
    from leaderboard.storage.database import Database

_HOST, _PORT = "127.0.0.1", 8000

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_PORT,
    metavar="N",
    help=f"The port to listen on; 0 takes any free one.  [default: {_PORT}]",
)


@click.command()
@click.option("--host", default=_HOST, show_default=True, help="The address to listen on.")
@port_option
def serve(host: str, port: int) -> None:
    """Serve the pages and the API, and score what is submitted."""

    with open_database(create=True) as database:
        run_server(database, host, port)


@click.command()
def worker() -> None:
    """Score submissions in a process of its own, on Celery if a broker is set."""
    from leaderboard.jobs.worker import in_background, score_jobs
    from leaderboard.storage.database import Database

    settings = Settings.from_environment()
    configure_logging(settings)
    with Database.open(settings) as database:
        if settings.broker_url:
            from leaderboard.jobs.broker import consume_jobs

            consume_jobs(database)
            return
        with _until_stopped(), in_background(database, [score_jobs] * max(settings.workers, 1)):
            click.echo("Waiting for jobs. Press Ctrl-C to stop.", err=True)
            while True:
                time.sleep(60)


def run_server(
    database: "Database",
    host: str = _HOST,
    port: int = _PORT,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM. `on_ready` is given the address, once that is printed."""
    from leaderboard.jobs.worker import in_background
    from leaderboard.web.app import create_app
    from leaderboard.web.server import address_of, listen, serve_app

    configure_logging(database.settings)
    app, loops = create_app(database), _background_loops(database.settings)
    with listen(host, port) as listener, _until_stopped(), in_background(database, loops):
        click.echo(f"Leaderboard is running at {address_of(listener)} (Ctrl-C stops it)")
        if on_ready:
            on_ready(address_of(listener))
        serve_app(app, listener)


def _background_loops(settings: Settings) -> "list[Loop]":
    if settings.broker_url:
        from leaderboard.jobs.broker import check_broker_url, send_jobs

        check_broker_url(settings)
        return [send_jobs]
    from leaderboard.jobs.worker import score_jobs

    return [score_jobs] * settings.workers


@contextmanager
def _until_stopped() -> Iterator[None]:
    """A service manager's SIGTERM is as polite a request as Ctrl-C."""
    # SIGINT is set too, because a script that starts us in the background has it ignored.
    requests = (signal.SIGINT, signal.SIGTERM)
    previous = {each: signal.signal(each, signal.default_int_handler) for each in requests}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)


@click.command()
@port_option
def demo(port: int) -> None:
    """Load example benchmarks and serve them.

    The demo keeps its data apart from yours: in .leaderboard-demo here, or in the folder demo of
    LEADERBOARD_HOME if that is set. Delete that folder to start afresh.
    """
    from leaderboard.storage.database import Database

    with Database.open(demo_settings()) as database:
        _load_missing(database)
        # Passwords change only once the port is ours, so a demo that is running keeps its own.
        run_server(database, port=port, on_ready=partial(_show_the_way_in, database))


def demo_settings() -> Settings:
    """A real site's database, broker, mail server and secret key are all left out."""
    real = Settings.from_environment()
    # Not inside a new .leaderboard, which every folder below here would take for its project's.
    has_home = bool(os.environ.get("LEADERBOARD_HOME", "").strip())
    home = real.home / "demo" if has_home else Path.cwd() / f"{HOME_FOLDER}-demo"
    return Settings(home=home, log_level="debug" if real.log_level == "debug" else "warning")


def _load_missing(database: "Database") -> None:
    """A benchmark is loaded once, so that what a visitor changes in it stays changed."""
    from leaderboard.client.seed import BENCHMARKS, load_benchmark

    for name in BENCHMARKS:
        loaded = database.settings.home / f"{name}.loaded"
        if not loaded.exists():
            click.echo(f"Loading and scoring {name} ...", err=True)
            load_benchmark(database, name)
            loaded.touch()


def _show_the_way_in(database: "Database", _address: str) -> None:
    from leaderboard.client.seed import renew_passwords

    lines = ["", "Anyone can read it. To submit or to organise, log in with one of these:"]
    lines += [f"  {name:<12} {password}" for name, password in renew_passwords(database).items()]
    lines += [
        "",
        "To try commands such as `leaderboard show evidence` on it, set",
        f"  LEADERBOARD_HOME={database.settings.home}",
    ]
    click.echo(for_terminal("\n".join(lines)))
