"""`leaderboard demo`: example benchmarks on a site of their own."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leaderboard.cli.serve import port_option, run_server
from leaderboard.reports.escaping import for_terminal
from leaderboard.settings import HOME_FOLDER, Settings

if TYPE_CHECKING:
    from leaderboard.storage.database import Database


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
